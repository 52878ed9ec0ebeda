//! The library's `#[intrinsic]` functions, by name.

use gridfold_tree::{self as tree, AtomicOp, Axis, BinaryOp, Builtin, ExprKind, Intrinsic};
use gridfold_tree::{LaunchValue, Library, Mutability, ShuffleMode, Span};

use super::Emitter;
use super::layout::{Purpose, Tagging};
use super::places::{borrowed, in_range};
use crate::check::body::{Expr, Item, Kind};
use crate::check::types::Ty;
use crate::check::{Checked, Reported};

/// The functions that are one of the tree's intrinsics, with the same arguments.
fn same_in_tree(name: &str) -> Option<Intrinsic> {
    macro_rules! table {
        ($($wrap:expr => { $($name:literal $value:expr),* })*) => {
            match name {
                $($($name => Some($wrap($value)),)*)*
                _ => Builtin::ALL.iter().find(|row| row.info().name == name).map(|&row| Intrinsic::Math(row)),
            }
        };
    }
    use {AtomicOp as A, Intrinsic as I, Library as L, ShuffleMode as S};
    table! {
        std::convert::identity => {
            "lane" I::Lane, "thread_fence" I::Fence, "sync_threads" I::Barrier,
            "sync_threads_count" I::BarrierCount, "sync_threads_and" I::BarrierAnd,
            "sync_threads_or" I::BarrierOr, "sync_of" I::WarpSync, "ballot_of" I::Ballot,
            "any_of" I::Any, "all_of" I::All
        }
        I::Shuffle => {
            "shuffle_of" S::Index, "shuffle_up_of" S::Up, "shuffle_down_of" S::Down,
            "shuffle_xor_of" S::Xor
        }
        I::Atomic => {
            "atomic_load" A::Load, "atomic_store" A::Store, "atomic_swap" A::Swap,
            "atomic_cas" A::CompareSwap, "atomic_add" A::Add, "atomic_sub" A::Sub,
            "atomic_min" A::Min, "atomic_max" A::Max, "atomic_and" A::And, "atomic_or" A::Or,
            "atomic_xor" A::Xor, "atomic_inc" A::Inc, "atomic_dec" A::Dec
        }
        I::Library => {
            "clamp" L::Clamp, "signum" L::Signum, "div_euclid" L::DivEuclid,
            "rem_euclid" L::RemEuclid, "midpoint" L::Midpoint, "pow" L::Pow, "wrapping_pow" L::Pow,
            "abs_diff" L::AbsDiff, "div_ceil" L::DivCeil, "next_multiple_of" L::NextMultipleOf,
            "is_multiple_of" L::IsMultipleOf, "is_power_of_two" L::IsPowerOfTwo,
            "next_power_of_two" L::NextPowerOfTwo, "ilog2" L::Ilog2, "isqrt" L::Isqrt,
            "rotate_left" L::RotateLeft, "rotate_right" L::RotateRight, "swap_bytes" L::SwapBytes,
            "saturating_add" L::SaturatingAdd, "saturating_sub" L::SaturatingSub,
            "saturating_mul" L::SaturatingMul, "wrapping_div" L::WrappingDiv,
            "wrapping_rem" L::WrappingRem, "add_overflows" L::AddOverflows,
            "sub_overflows" L::SubOverflows, "mul_overflows" L::MulOverflows, "powi" L::Powi,
            "recip" L::Recip, "fract" L::Fract, "log" L::Log, "to_degrees" L::ToDegrees,
            "to_radians" L::ToRadians, "is_nan" L::IsNan, "is_infinite" L::IsInfinite,
            "is_finite" L::IsFinite, "is_normal" L::IsNormal, "is_sign_negative" L::IsSignNegative
        }
    }
}

fn launch_value(name: &str) -> Option<LaunchValue> {
    Some(match name {
        "thread_idx" => LaunchValue::ThreadIdx,
        "block_idx" => LaunchValue::BlockIdx,
        "block_dim" => LaunchValue::BlockDim,
        "grid_dim" => LaunchValue::GridDim,
        "global_idx" => LaunchValue::GlobalIdx,
        _ => return None,
    })
}

impl<'b> Emitter<'_, '_, 'b> {
    /// The intrinsics that need an argument's value now. `None` for the others.
    pub fn intrinsic_of_syntax(
        &mut self,
        item: &Item,
        args: &'b [Expr],
        whole: &Expr,
    ) -> Checked<Option<tree::Expr>> {
        let (span, def) = (whole.span, self.cx.defs.get(item.def));
        let array = match (def.name.as_str(), args) {
            ("shared_array", [len]) => {
                let ty = tree::Ty::array(self.ty(item.args[0], span)?, self.length(len)?);
                self.shared(ty, span)
            }
            ("local_array", [value, len]) => {
                let value = self.value(value)?;
                let ty = tree::Ty::array(value.ty.clone(), self.length(len)?);
                tree::Expr::new(ExprKind::Repeat(value.into()), ty, span)
            }
            ("expect", [value, message]) => return self.expect(value, message, span).map(Some),
            _ => return Ok(None),
        };
        Ok(Some(array.as_slice(Mutability::Mut)))
    }

    fn length(&mut self, len: &'b Expr) -> Checked<u64> {
        if let ExprKind::Const(len) = self.evaluated(len)?.kind {
            Ok(len.bits())
        } else {
            Err(Reported)
        }
    }

    fn shared(&mut self, ty: tree::Ty, span: Span) -> tree::Expr {
        let name = self.initialising.map_or("shared", |local| &self.cx.locals[local.0].name).into();
        let memory = tree::Static { name, ty: ty.clone(), storage: tree::Storage::Shared, span };
        tree::Expr::new(ExprKind::Static(self.cx.output.program.statics.push(memory)), ty, span)
    }

    /// `Option::expect` and `Result::expect`, whose message becomes the fault's.
    fn expect(&mut self, value: &'b Expr, message: &Expr, span: Span) -> Checked<tree::Expr> {
        let Kind::Str(message) = &message.kind else {
            return Err(self.cx.error(
                message.span,
                "the message must be a string literal",
                "write it here",
            ));
        };
        let (mut stmts, held) = (Vec::new(), self.value(value)?);
        let held = self.function.bind(&mut stmts, "", held);
        let good = usize::from(self.cx.types.args(value.ty).len() == 1);
        let is_good = self.holds_variant(value.ty, held.clone(), good)?.ok_or(Reported)?;
        let check = ExprKind::Assert(is_good.into(), message.clone());
        stmts.push(tree::Stmt::Expr(tree::Expr::new(check, tree::Ty::unit(), span)));
        Ok(tree::Expr::block(stmts, Some(self.variant_field(value.ty, held, good, 0)?), span))
    }

    pub fn intrinsic(
        &mut self,
        item: &Item,
        args: Vec<tree::Expr>,
        result: Ty,
        span: Span,
    ) -> Checked<tree::Expr> {
        let (ty, def) = (self.ty(result, span)?, self.cx.defs.get(item.def));
        if def.parent.is_some() && self.is_wide(item.args[0]) {
            return self.call_wide(&def.name, &item.args, args, span);
        }
        if let Some(intrinsic) = same_in_tree(&def.name) {
            if matches!(intrinsic, Intrinsic::Shuffle(_))
                && self.cx.output.program.structs.holds_pointer(&ty)
            {
                return Err(self.cx.error(
                    span,
                    "a reference cannot be shuffled",
                    "shuffle an index",
                ));
            }
            return Ok(tree::Expr::intrinsic(intrinsic, args, ty, span));
        }
        if let Some(value) = launch_value(&def.name) {
            let along = |axis| {
                tree::Expr::intrinsic(
                    Intrinsic::Launch(value, axis),
                    Vec::new(),
                    tree::Ty::U64,
                    span,
                )
            };
            return self.assemble(result, 0, [Axis::X, Axis::Y, Axis::Z].map(along).into(), span);
        }
        let mut args = args.into_iter();
        let mut next = || args.next().ok_or(Reported);
        let node = |kind| tree::Expr::new(kind, ty.clone(), span);
        let value = match def.name.as_str() {
            "wrapping_add" => next()?.binary(BinaryOp::Add, next()?),
            "wrapping_sub" => next()?.binary(BinaryOp::Sub, next()?),
            "wrapping_mul" => next()?.binary(BinaryOp::Mul, next()?),
            "convert" => self.convert(next()?.at(span), item.args[0], result)?,
            "cast" | "cast_mut" | "as_const" | "to" | "addr" | "ptr" | "ptr_mut" | "cast_slice"
            | "cast_slice_mut" | "from_f32" | "from_f64" | "to_f32" | "to_f64" => {
                node(ExprKind::Cast(next()?.into()))
            }
            "reinterpret" | "to_bits" | "from_bits" => next()?.bitcast(ty),
            "transmute" => {
                item.args.iter().try_for_each(|&ty| self.require_known_layout(ty, span))?;
                let (value, structs) = (next()?, &self.cx.output.program.structs);
                if structs.size(&value.ty) != structs.size(&ty) {
                    return Err(self.cx.error(span, "these types differ in size", "use `as`"));
                }
                value.bitcast(ty)
            }
            "null" | "all_zero" => node(ExprKind::Zero),
            "uninitialised" => node(ExprKind::Uninit),
            "offset" => next()?.offset(next()?),
            "offset_from" => node(ExprKind::Distance(next()?.into(), next()?.into())),
            "same_address" => next()?.compare(tree::CompareOp::Eq, next()?),
            "lower_address" => next()?.compare(tree::CompareOp::Lt, next()?),
            "len" => next()?.length(),
            "element_at" => {
                let element = in_range(next()?.index(next()?).at(span));
                let is_mutable = matches!(ty, tree::Ty::Ref(Mutability::Mut, _));
                borrowed(
                    element,
                    false,
                    if is_mutable { Mutability::Mut } else { Mutability::Const },
                )
            }
            "part_of" => in_range(next()?.subslice(Some(next()?), Some(next()?)).at(span)),
            "dynamic_shared" => node(ExprKind::DynamicShared),
            "shared" => {
                let memory = self.ty(item.args[0], span)?;
                self.shared(memory, span).borrow(Mutability::Mut)
            }
            "some_if" => {
                let (is_some, value) = (next()?, next()?);
                node(ExprKind::Aggregate(vec![
                    is_some,
                    tree::Expr::unit(span),
                    tree::Expr::tuple(vec![value], span),
                ]))
            }
            "payload" => {
                let option = self.field(next()?, 2);
                self.field(option, 0)
            }
            "tag" => match self.tagging(item.args[0])? {
                Tagging::Field(_) => self.field(next()?.deref(), 0).cast(ty),
                // Tags are only compared, and those of a `u64` must keep their order.
                Tagging::Discriminant(all) if all.iter().any(|it| it.ty() == tree::Type::U64) => {
                    let sign = tree::Expr::constant(i64::MIN, span);
                    next()?.deref().cast(ty).binary(BinaryOp::Xor, sign)
                }
                _ => next()?.deref().cast(ty),
            },
            name @ ("size_of" | "align_of") => {
                self.measure(item.args[0], name == "size_of", span)?
            }
            name => {
                let cause = format!("`{name}` cannot be used as a value");
                return Err(self.cx.error(span, cause, "call it directly"));
            }
        };
        Ok(value.at(span))
    }

    fn require_known_layout(&mut self, ty: Ty, span: Span) -> Checked<()> {
        if self.cx.has_known_layout(ty, Purpose::Measuring) {
            return Ok(());
        }
        let cause = format!("only rustc knows the layout of `{}`", self.cx.show(ty));
        Err(self.cx.error(span, cause, "use a `#[repr(C)]` struct of numbers"))
    }

    fn measure(&mut self, ty: Ty, is_size: bool, span: Span) -> Checked<tree::Expr> {
        let held = self.ty(ty, span)?;
        if self.is_wide(ty) {
            return Ok(tree::Expr::constant(size_of::<u128>() as u64, span));
        }
        self.require_known_layout(ty, span)?;
        let structs = &self.cx.output.program.structs;
        Ok(tree::Expr::constant(
            if is_size { structs.size(&held) } else { structs.align(&held) },
            span,
        ))
    }
}
