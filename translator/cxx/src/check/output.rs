//! The program that is being built for one kernel, and C++'s types as that program sees them.

use gridfold_core::diagnostic::Diagnostic;
use gridfold_tree::{Const, Expr, ExprKind, FunctionId, Program, Span, Static, StaticId, Storage};
use gridfold_tree::{StructId, StructKind, Ty};
use rustc_hash::FxHashMap;

use super::class::Layout;
use super::value::Value;
use super::{Checker, Instance};
use crate::converge::Convergence;
use crate::error::{Result, refuse};
use crate::limits;
use crate::types::{Arg, Base, CType, ClassId, Len, Number, SignatureId};

#[derive(Default)]
pub struct Output<'a> {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    /// With their result types. `None` while the body is being read.
    pub functions: FxHashMap<SignatureId, Option<(FunctionId, CType<'a>)>>,
    pub variables: FxHashMap<Instance<'a>, Value<'a>>,
    pub convergence: Convergence,
    constants: FxHashMap<(&'a str, Const), StaticId>,
    /// With the tree's position of each field, once the struct is defined.
    structs: FxHashMap<ClassId, (StructId, Option<Vec<usize>>)>,
    /// Structs that only pointers lead to so far. They wait, so that types can form cycles.
    undefined: Vec<ClassId>,
    defining: usize,
}

impl<'a> Checker<'a> {
    pub(super) fn tree_type(&mut self, ty: CType<'a>, span: Span) -> Result<Ty> {
        let tree = self.translate_type(ty, true, span)?;
        while self.out.defining == 0
            && let Some(class) = self.out.undefined.pop()
        {
            self.define_struct(class, span)?;
        }
        if self.out.program.structs.size(&tree) > limits::TYPE_BYTES {
            let cause =
                format!("`{}` is over {} MiB", self.type_name(ty), limits::TYPE_BYTES >> 20);
            return refuse(span, cause, "pass it as a buffer");
        }
        Ok(tree)
    }

    fn translate_type(&mut self, ty: CType<'a>, needs_size: bool, span: Span) -> Result<Ty> {
        Ok(match ty.base {
            Base::Void | Base::Function(_) => Ty::unit(),
            Base::Null => Ty::pointer(ty.cv.mutability(), Ty::unit()),
            Base::Number(number) => number.tree(),
            Base::Enum(id) => self.enums[id].number.tree(),
            Base::Pointer(to) => {
                Ty::pointer(to.cv.mutability(), self.translate_type(*to, false, span)?)
            }
            Base::Ref(to) | Base::RvalueRef(to) => {
                Ty::reference(to.cv.mutability(), self.translate_type(*to, false, span)?)
            }
            Base::Array(element, Len::Known(len)) => {
                Ty::array(self.translate_type(*element, needs_size, span)?, len)
            }
            Base::Class(class) if needs_size => Ty::Struct(self.define_struct(class, span)?),
            Base::Class(class) => Ty::Struct(self.declare_struct(class)?),
            Base::Array(..) => {
                return refuse(
                    span,
                    "the length of this array is not known",
                    "write it between the brackets",
                );
            }
            Base::AnyFunction => {
                return refuse(
                    span,
                    "function pointers are not supported",
                    "pass the function as a template argument",
                );
            }
            Base::Unknown | Base::Param(_) | Base::Pattern(..) | Base::Applied(..) => {
                return refuse(span, "this type cannot be deduced", "write it out");
            }
        })
    }

    fn declare_struct(&mut self, class: ClassId) -> Result<StructId> {
        if let Some((id, _)) = self.out.structs.get(&class) {
            return Ok(*id);
        }
        let kind =
            if self.layout(class)?.is_union { StructKind::Union } else { StructKind::Struct };
        let id = self.out.program.structs.declare(&self.classes[class].name, kind);
        self.out.structs.insert(class, (id, None));
        self.out.undefined.push(class);
        Ok(id)
    }

    fn define_struct(&mut self, class: ClassId, span: Span) -> Result<StructId> {
        let id = self.declare_struct(class)?;
        if self.out.structs[&class].1.is_none() {
            self.out.defining += 1;
            let positions = self.nested(|this| this.lay_out(class, id, span));
            self.out.defining -= 1;
            self.out.structs.insert(class, (id, Some(positions?)));
        }
        Ok(id)
    }

    /// Adds padding where C++ lays a field out otherwise than the tree does: after `alignas`, and
    /// for an empty class, which takes a byte unless it is a base.
    fn lay_out(&mut self, class: ClassId, id: StructId, span: Span) -> Result<Vec<usize>> {
        let layout = self.layout(class)?;
        self.refuse_shared_address(&layout, span)?;
        let (mut fields, mut positions, mut end, mut align) =
            (Vec::new(), Vec::new(), 0u64, layout.align);
        // Where the tail padding of the base before starts, if the ABI puts later fields there.
        let mut reusable = None;
        for field in &layout.fields {
            let ty = self.translate_type(field.ty, true, span)?;
            let structs = &self.out.program.structs;
            let (size, natural) =
                (structs.size(&ty).min(limits::TYPE_BYTES + 1), structs.align(&ty));
            if layout.is_union && structs.holds_pointer(&ty) {
                return refuse(
                    span,
                    "a union cannot hold a pointer",
                    "keep the pointer in a field of its own",
                );
            }
            if reusable.is_some_and(|from: u64| from.next_multiple_of(natural) < end) {
                let remedy = "make the base a field, or order its fields from small to large";
                return refuse(
                    span,
                    "a field in the padding of a base class is not supported",
                    remedy,
                );
            }
            let data = structs.fields(&ty).last().map(|last| last.offset + structs.size(&last.ty));
            let padding = |at: usize, len| (format!("padding{at}"), Ty::array(Ty::U8, len));
            let offset = end.next_multiple_of(natural.max(field.align));
            if offset > end.next_multiple_of(natural) {
                fields.push(padding(fields.len(), offset - end));
            }
            positions.push(fields.len());
            let name = if field.name.is_empty() {
                format!("base{}", fields.len())
            } else {
                field.name.into()
            };
            fields.push((name, ty));
            let filler =
                if size == 0 && field.decl.is_some() { empty_size(field.ty, natural) } else { 0 };
            fields.extend((filler > 0).then(|| padding(fields.len(), filler)));
            end = if layout.is_union { 0 } else { offset + size + filler };
            align = align.max(field.align);
            reusable = match field.ty.class() {
                Some(base) if field.decl.is_none() && !self.is_plain_data(base)? => {
                    data.map(|data| offset + data)
                }
                _ => None,
            };
        }
        self.out.program.structs.define(id, fields, align);
        Ok(positions)
    }

    /// Two objects of one class need different addresses, which moves one of them off an empty base.
    fn refuse_shared_address(&mut self, layout: &Layout<'a>, span: Span) -> Result<()> {
        if layout.fields.first().is_none_or(|first| first.decl.is_some()) {
            return Ok(());
        }
        let mut first = Vec::new();
        self.classes_at_start(layout, span, &mut first)?;
        if (1..first.len()).any(|at| first[..at].contains(&first[at])) {
            let cause = "a class that starts with two objects of one empty class is not supported";
            return refuse(span, cause, "put another field first");
        }
        Ok(())
    }

    fn classes_at_start(
        &mut self,
        layout: &Layout<'a>,
        span: Span,
        all: &mut Vec<ClassId>,
    ) -> Result<()> {
        for field in &layout.fields {
            let Some(class) = field.ty.innermost().class() else { break };
            all.push(class);
            let inner = self.layout(class)?;
            self.nested(|this| this.classes_at_start(&inner, span, all))?;
            let tree = self.translate_type(field.ty, true, span)?;
            if field.decl.is_some() || self.out.program.structs.size(&tree) > 0 {
                break;
            }
        }
        Ok(())
    }

    /// The tree's position of each of a class's fields.
    pub(super) fn field_positions(&mut self, class: ClassId, span: Span) -> Result<Vec<usize>> {
        self.tree_type(Base::Class(class).into(), span)?;
        Ok(self.out.structs[&class].1.clone().unwrap_or_default())
    }

    pub(super) fn size_and_align(&mut self, ty: CType<'a>, span: Span) -> Result<(u64, u64)> {
        let ty = ty.unreferenced();
        if ty.pointee().is_some() {
            return Ok((8, 8));
        }
        let tree = self.tree_type(ty, span)?;
        let structs = &self.out.program.structs;
        let (size, align) = (structs.size(&tree), structs.align(&tree));
        Ok((if size == 0 { empty_size(ty, align) } else { size }, align))
    }

    pub(super) fn add_static(&mut self, name: &str, ty: Ty, storage: Storage, span: Span) -> Expr {
        let id = self.out.program.statics.push(Static {
            name: name.into(),
            ty: ty.clone(),
            storage,
            span,
        });
        Expr::new(ExprKind::Static(id), ty, span)
    }

    /// A constant that keeps its name in the tree.
    pub(super) fn named_constant(
        &mut self,
        name: &'a str,
        constant: Const,
        ty: CType<'a>,
        span: Span,
    ) -> Value<'a> {
        let mut value = Value::constant(constant, ty, span);
        if span.line > 0 && span != self.frame.site {
            let (statics, ty) = (&mut self.out.program.statics, value.expr.ty.clone());
            let storage = Storage::Constant(value.expr.clone());
            let add = || statics.push(Static { name: name.into(), ty, storage, span });
            value.expr.kind =
                ExprKind::Static(*self.out.constants.entry((name, constant)).or_insert_with(add));
        }
        value
    }

    /// The type as C++ spells it.
    pub(super) fn type_name(&self, ty: CType<'a>) -> String {
        let name = match ty.base {
            Base::Void => "void".into(),
            Base::Null => "nullptr_t".into(),
            Base::Number(number) => number.name().into(),
            Base::Enum(id) => self.enums[id].name.into(),
            Base::Class(class) => self.classes[class].name.clone(),
            Base::Pointer(to) => {
                return self.type_name(*to) + if ty.cv.is_const { "* const" } else { "*" };
            }
            Base::Ref(to) => self.type_name(*to) + "&",
            Base::RvalueRef(to) => self.type_name(*to) + "&&",
            Base::Array(element, Len::Known(len)) => format!("{}[{len}]", self.type_name(*element)),
            Base::Array(element, _) => self.type_name(*element) + "[]",
            Base::Function(function) => self.function_name(function),
            Base::AnyFunction => "function".into(),
            Base::Unknown | Base::Param(_) | Base::Pattern(..) | Base::Applied(..) => "auto".into(),
        };
        let word = |holds, word| if holds { word } else { "" };
        [word(ty.cv.is_const, "const "), word(ty.cv.is_volatile, "volatile "), &name].concat()
    }

    /// `name<args>`, cut short before nested instances make it huge.
    pub(super) fn instance_name(&self, name: &str, args: &[Arg<'a>]) -> String {
        let spell = |arg: &Arg<'a>| match *arg {
            Arg::Type(ty) => self.type_name(ty).chars().take(120).collect(),
            Arg::Value(value, ty) if ty == Number::Bool.into() => value.to_string(),
            Arg::Value(value, _) => value.as_int().to_string(),
            Arg::Function(function) => {
                let function = &self.signatures[function];
                self.instance_name(self.decls[function.decl].name, function.args)
            }
            Arg::Template(template) => self.decls[template].name.into(),
            Arg::Param(_) | Arg::Pack(_) | Arg::Repeated(..) => "auto".into(),
        };
        if args.is_empty() {
            name.into()
        } else {
            format!("{name}<{}>", Vec::from_iter(Arg::flatten(args).iter().map(spell)).join(", "))
        }
    }
}

/// The size in C++ of what takes no room in the tree: an empty class, or an array of them.
fn empty_size(ty: CType<'_>, align: u64) -> u64 {
    match ty.base {
        Base::Array(element, Len::Known(len)) => {
            len.saturating_mul(empty_size(*element, align)).min(limits::TYPE_BYTES + 1)
        }
        _ => align,
    }
}
