//! The kernel itself: its generic arguments, its options and its parameters.

use gridfold_core::ir::{MAX_BLOCK, MAX_BLOCK_THREADS};
use gridfold_tree::{Checks, Span};

use super::body::Item;
use super::defs::{Def, ParamKind, Syntax};
use super::emit::Purpose;
use super::frame::Env;
use super::paths::Position;
use super::types::{Head, Scalar, Ty};
use super::{Checked, Checker, Reported};
use crate::names::ItemId;
use crate::options::KernelOptions;

impl Checker<'_> {
    pub fn kernel(
        &mut self,
        item: ItemId,
        options: &KernelOptions,
        instance: &[syn::GenericArgument],
    ) -> Checked<()> {
        let id = self.defs.user(item);
        let def = self.defs.get(id);
        let span = self.names.span(def.token);
        self.frame.origin = span;
        let Syntax::Function(signature, Some(_)) = def.syntax else {
            return Err(self.error(
                span,
                "only a function can be a kernel",
                "remove `#[gpu_kernel]`",
            ));
        };
        if instance.is_empty() && !def.params.is_empty() {
            let remedy = "list them, as in `#[gpu_kernel(instance(f32, 128))]`";
            return Err(self.error(span, "a generic kernel needs its instantiations", remedy));
        }
        let outside = Env { def: None, ..self.env_of(id, &[], span) };
        let written: Vec<_> = instance.iter().collect();
        let args = self.lower_arguments(&outside, id, &[], &written, Position::Type);
        self.require_own_bounds(id, &args, span);
        self.finish_inference()?;
        if args.iter().any(|&ty| self.types.has_error(ty)) {
            return Err(Reported);
        }
        let args = self.types.all_concrete(&args).ok_or_else(|| self.needs_annotation(span))?;

        let env = self.env_of(id, &args, span);
        self.check_signature(&env, signature);
        let block = self.block_shape(&env, &options.block);
        let resident = match (&options.resident, block) {
            (Some(blocks), Ok(Some(shape))) => self.resident_blocks(&env, blocks, shape),
            _ => Ok(None),
        };
        let name = self.instance_name(&env, &def);
        let kernel = self.function(Item { def: id, args }, span)?;
        self.complete(vec![kernel], span)?;
        let program = &mut self.output.program;
        (program.name, program.kernel, program.block) = (name, kernel, block?);
        (program.resident, program.float) = (resident?, options.float);
        program.checks = if options.unchecked { Checks::None } else { Checks::EveryIndex };
        Ok(())
    }

    /// `gemm<f32, 128, true>`.
    fn instance_name(&mut self, env: &Env, def: &Def<'_>) -> String {
        let mut shown = Vec::new();
        for (param, &arg) in def.params.iter().zip(&*env.args) {
            let ty = if let ParamKind::Const(ty, _) = param.kind {
                self.lower_type(env, ty)
            } else {
                arg
            };
            shown.push(match (self.types.head(ty), self.types.head(arg)) {
                (Head::Scalar(Scalar::Bool), Head::Value(value)) => (value != 0).to_string(),
                _ => self.show(arg),
            });
        }
        if shown.is_empty() {
            def.name.clone()
        } else {
            format!("{}<{}>", def.name, shown.join(", "))
        }
    }

    fn check_signature(&mut self, env: &Env, signature: &syn::Signature) {
        let types = self.lower_signature(env, signature);
        for (param, &ty) in signature.inputs.iter().zip(&types.params) {
            if !self.can_be_passed(ty) {
                let cause = format!("a kernel cannot take `{}`", self.show(ty));
                let remedy = match self.types.head(ty) {
                    Head::Ref(_) => {
                        "take `&[T]` or `&mut [T]`, where `T` is `Plain`, or take a value"
                    }
                    _ => {
                        "take numbers, arrays, `#[repr(C)]` structs or `#[repr(u32)]` enums without fields"
                    }
                };
                self.error(self.names.span_of(param), cause, remedy);
            }
        }
        let unit = self.types.unit();
        if !self.types.unify(types.result, unit) {
            let remedy = "write the result to a `&mut [T]` parameter";
            self.error(self.names.span_of(&signature.output), "a kernel returns nothing", remedy);
        }
    }

    fn can_be_passed(&mut self, ty: Ty) -> bool {
        match self.types.head(ty) {
            _ if self.types.has_error(ty) => true,
            Head::Ref(_) => {
                let target = self.types.arg(ty, 0);
                self.types.head(target) == Head::Slice && self.is_plain(self.types.arg(target, 0))
            }
            _ => self.has_known_layout(ty, Purpose::Passing),
        }
    }

    fn block_shape(&mut self, env: &Env, extents: &[syn::Expr]) -> Checked<Option<[u32; 3]>> {
        let (usize, mut shape, mut span) =
            (self.types.scalar(Scalar::Usize), [1; 3], Span::default());
        for ((extent, slot), most) in extents.iter().zip(&mut shape).zip(MAX_BLOCK) {
            span = self.names.span_of(extent);
            let value = self.evaluate_integer(env, extent, usize)?;
            *slot =
                u32::try_from(value).ok().filter(|n| (1..=most).contains(n)).ok_or_else(|| {
                    let cause = format!("a block cannot have an extent of {value} here");
                    self.error(span, cause, format!("give 1 to {most}"))
                })?;
        }
        let threads: u32 = shape.iter().product();
        if threads > MAX_BLOCK_THREADS {
            let remedy = format!("give it at most {MAX_BLOCK_THREADS}");
            return Err(self.error(span, format!("this block has {threads} threads"), remedy));
        }
        Ok((!extents.is_empty()).then_some(shape))
    }

    fn resident_blocks(
        &mut self,
        env: &Env,
        blocks: &syn::Expr,
        shape: [u32; 3],
    ) -> Checked<Option<u32>> {
        /// No multiprocessor holds more blocks, or more threads.
        const MOST: [u32; 2] = [32, 2048];
        let usize = self.types.scalar(Scalar::Usize);
        let value = self.evaluate_integer(env, blocks, usize)?;
        let most = MOST[0].min(MOST[1] / shape.iter().product::<u32>());
        let count = u32::try_from(value).ok().filter(|&count| count <= most);
        count.map(|count| (count > 0).then_some(count)).ok_or_else(|| {
            let cause = format!("{value} such blocks cannot be resident on a multiprocessor");
            self.error(self.names.span_of(blocks), cause, format!("give at most {most}"))
        })
    }
}
