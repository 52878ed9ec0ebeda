//! How Rust's types are held in the tree.
//!
//! An enum without fields is its discriminant. Any other is a struct: a tag, and then a tuple for
//! each variant. The tag of two variants is a `bool`, so that testing an `Option` costs nothing.

use std::rc::Rc;

use gridfold_tree::{self as tree, CompareOp, Const, ExprKind, Span, Type, UnaryOp};

use super::Emitter;
use crate::check::defs::{Def, DefId, Syntax};
use crate::check::frame::Env;
use crate::check::traits::Bound;
use crate::check::types::{Class, Head, Scalar, Ty};
use crate::check::{Checked, Checker};
use crate::names;
use crate::syntax::{attribute_items, has_c_layout};

/// The integer type in `#[repr(u8)]`.
fn declared_integer(def: &Def<'_>) -> Option<Scalar> {
    let name = |meta: &syn::Meta| Scalar::named(&meta.path().get_ident()?.to_string());
    attribute_items(def.attrs, "repr").iter().filter_map(name).find(|ty| ty.class() == Class::Int)
}

impl Checker<'_> {
    pub(super) fn tree_type(&mut self, ty: Ty, span: Span) -> Checked<tree::Ty> {
        let ty = self.concrete(ty, span)?;
        if let Some(known) = self.output.types.get(&ty) {
            return known.clone();
        }
        let made = self.nested_by(4, span, |this| this.make_tree_type(ty, span));
        self.output.types.insert(ty, made.clone());
        made
    }

    /// What a reference or a pointer leads to, whose layout need not be known yet.
    fn target_type(&mut self, ty: Ty, span: Span) -> Checked<tree::Ty> {
        match self.output.structs.get(&ty) {
            Some(&id) => Ok(tree::Ty::Struct(id)),
            None => self.tree_type(ty, span),
        }
    }

    fn tree_types(&mut self, types: impl IntoIterator<Item = Ty>, span: Span) -> Checked<tree::Ty> {
        Ok(tree::Ty::Tuple(
            types.into_iter().map(|ty| self.tree_type(ty, span)).collect::<Checked<_>>()?,
        ))
    }

    fn make_tree_type(&mut self, ty: Ty, span: Span) -> Checked<tree::Ty> {
        let args = self.types.args(ty);
        Ok(match self.types.head(ty) {
            Head::Scalar(Scalar::F16) => tree::Ty::F16,
            Head::Scalar(Scalar::Bf16) => tree::Ty::Bf16,
            Head::Scalar(scalar) if scalar.is_wide() => {
                tree::Ty::Tuple([tree::Ty::U64, tree::Ty::U64].into())
            }
            Head::Scalar(scalar) => scalar.bits().into(),
            Head::Never => tree::Ty::Never,
            Head::Tuple => self.tree_types(args.iter().copied(), span)?,
            Head::Array => {
                let Head::Value(len) = self.types.head(args[1]) else {
                    return Err(self.needs_annotation(span));
                };
                tree::Ty::array(self.tree_type(args[0], span)?, len as u64)
            }
            Head::Ref(mutability) => match self.types.head(args[0]) {
                Head::Slice => {
                    tree::Ty::slice(mutability, self.target_type(self.types.arg(args[0], 0), span)?)
                }
                Head::Str => tree::Ty::unit(),
                _ => tree::Ty::reference(mutability, self.target_type(args[0], span)?),
            },
            Head::Pointer(mutability) => {
                tree::Ty::pointer(mutability, self.target_type(args[0], span)?)
            }
            Head::Function(_) | Head::Constructor(_) => tree::Ty::unit(),
            Head::Closure(id) => {
                let closure = self.closures[id].clone();
                let held = closure.captures.iter().map(|&one| Ok(self.captured(&closure, one)?.1));
                tree::Ty::Tuple(held.collect::<Checked<_>>()?)
            }
            Head::Adt(def) => self.adt_type(ty, def, span)?,
            _ => {
                let cause = format!("a value of `{}` has no fixed size", self.show(ty));
                return Err(self.error(span, cause, "borrow it with `&`"));
            }
        })
    }

    fn adt_type(&mut self, ty: Ty, id: DefId, span: Span) -> Checked<tree::Ty> {
        let def = self.defs.get(id);
        let destructor = self.defs.known("Drop");
        if !def.scope.is_library() && self.may_hold(Bound::new(destructor, vec![ty]), span) {
            let cause = format!("kernels cannot use `{}`, because it implements `Drop`", def.name);
            return Err(self.error(span, cause, "call a method at the end instead"));
        }
        if !def.scope.is_library()
            && let Some(suspect) = self.names.unexpanded.implementer(&def.name, "Drop")
        {
            let cause = format!("`{suspect}!` may implement `Drop` for `{}`", def.name);
            return Err(self.error(span, cause, names::EXPAND_BY_HAND));
        }
        if let Some(attribute) = def.attrs.iter().find(|it| names::may_set(it, "repr")) {
            let (cause, remedy) =
                ("cannot tell whether this `repr` applies", "remove the `cfg_attr`");
            return Err(self.error(self.names.span_of(attribute), cause, remedy));
        }
        if let Syntax::Enum(item) = def.syntax {
            let env = self.env_of(id, &[], span);
            item.variants.iter().for_each(|variant| self.refuse_cfg(&env, &variant.attrs));
        }
        if def.is_fieldless_enum() {
            return Ok(self
                .discriminants(id)?
                .first()
                .map_or(Type::I32, |first| first.ty())
                .into());
        }
        let (name, align) = (self.show(ty), self.declared_alignment(&def)?);
        let structs = &mut self.output.program.structs;
        let id = *self
            .output
            .structs
            .entry(ty)
            .or_insert_with(|| structs.declare(name, tree::StructKind::Struct));
        let fields = self
            .held_fields(ty, &def, span)
            .inspect_err(|_| _ = self.output.structs.remove(&ty))?;
        self.output.program.structs.define(id, fields, align);
        Ok(tree::Ty::Struct(id))
    }

    fn held_fields(
        &mut self,
        ty: Ty,
        def: &Def<'_>,
        span: Span,
    ) -> Checked<Vec<(String, tree::Ty)>> {
        let Syntax::Enum(item) = def.syntax else {
            let fields = self.fields_of(ty, 0).into_iter();
            return fields.map(|(name, ty)| Ok((name, self.tree_type(ty, span)?))).collect();
        };
        let mut fields = vec![(
            "tag".into(),
            if item.variants.len() == 2 { tree::Ty::BOOL } else { tree::Ty::U32 },
        )];
        for (at, variant) in item.variants.iter().enumerate() {
            let payload = self.fields_of(ty, at).into_iter().map(|field| field.1);
            fields.push((variant.ident.to_string(), self.tree_types(payload, span)?));
        }
        Ok(fields)
    }

    fn declared_alignment(&mut self, def: &Def<'_>) -> Checked<u64> {
        let mut align = 1;
        for meta in attribute_items(def.attrs, "repr") {
            if meta.path().is_ident("packed") {
                let cause = "kernels cannot use packed structs";
                return Err(self.error(self.names.span_of(&meta), cause, "use `#[repr(C)]`"));
            }
            if meta.path().is_ident("align") {
                let bytes = meta
                    .require_list()
                    .and_then(|list| list.parse_args::<syn::LitInt>()?.base10_parse::<u32>());
                let bytes =
                    bytes.ok().filter(|bytes| bytes.is_power_of_two()).ok_or_else(|| {
                        self.error(
                            self.names.span_of(&meta),
                            "this is no alignment",
                            "give a power of two",
                        )
                    })?;
                align = align.max(bytes.into());
            }
        }
        Ok(align)
    }

    /// The discriminant of each variant.
    pub(super) fn discriminants(&mut self, id: DefId) -> Checked<Rc<[Const]>> {
        if let Some(known) = self.output.discriminants.get(&id) {
            return Ok(known.clone());
        }
        let def = self.defs.get(id);
        let Syntax::Enum(item) = def.syntax else { return Ok(Rc::default()) };
        let declared = declared_integer(&def);
        if declared.is_some_and(Scalar::is_wide) {
            let cause = "kernels cannot use enums of 128 bits";
            return Err(self.error(self.names.span(def.token), cause, "use `#[repr(u64)]`"));
        }
        let (ty, mut values) = (self.types.scalar(declared.unwrap_or(Scalar::Isize)), Vec::new());
        for variant in &item.variants {
            let env = Env { def: None, ..self.env_of(id, &[], Span::default()) };
            let value = match &variant.discriminant {
                Some((_, value)) => self.evaluate_integer(&env, value, ty)?,
                None => values.last().map_or(0, |last| last + 1),
            };
            if values.contains(&value) {
                let cause = format!("two variants have the discriminant {value}");
                return Err(self.error(self.names.span(variant.ident.span()), cause, "change one"));
            }
            values.push(value);
        }
        let fits = values.iter().all(|&value| i32::try_from(value).is_ok());
        let held = declared.map_or(if fits { Type::I32 } else { Type::I64 }, Scalar::bits);
        let all: Rc<[_]> = values.into_iter().map(|value| Const::int(held, value)).collect();
        self.output.discriminants.insert(id, all.clone());
        Ok(all)
    }

    /// Whether rustc lays the type out as the tree does.
    pub fn has_known_layout(&mut self, ty: Ty, purpose: Purpose) -> bool {
        let is_fixed = match self.types.head(ty) {
            Head::Scalar(scalar) => return !scalar.is_wide(),
            Head::Array => return self.has_known_layout(self.types.arg(ty, 0), purpose),
            Head::Tuple => false,
            Head::Adt(id) => match self.defs.get(id) {
                // The macros give C's layout to every struct that a kernel's signature can name.
                def if matches!(def.syntax, Syntax::Struct(_)) => {
                    has_c_layout(def.attrs)
                        || def.has_attribute("gpu_device")
                        || (purpose == Purpose::Passing && !def.scope.is_library())
                }
                def => {
                    let is_align = |meta: &syn::Meta| meta.path().is_ident("align");
                    return def.is_fieldless_enum()
                        && !attribute_items(def.attrs, "repr").iter().any(is_align)
                        && (has_c_layout(def.attrs) || declared_integer(&def).is_some());
                }
            },
            _ => return false,
        };
        let fields = self.fields_of(ty, 0);
        let are_alike =
            fields.windows(2).all(|pair| self.types.can_unify(&[pair[0].1], &[pair[1].1]));
        let are_known = |this: &mut Self| {
            Ok(fields.iter().all(|field| this.has_known_layout(field.1, purpose)))
        };
        (is_fixed || (are_alike && purpose == Purpose::Measuring))
            && self.nested_by(4, Span::default(), are_known).unwrap_or(false)
    }
}

/// Why a layout is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// For its size or alignment, which no exchange of like fields can change.
    Measuring,
    /// To read a parameter from the host's bytes.
    Passing,
}

/// How a type tells its variants apart.
pub enum Tagging {
    /// It is a struct, a tuple or an array.
    None,
    Discriminant(Rc<[Const]>),
    /// By a field, among this many variants.
    Field(usize),
}

impl Emitter<'_, '_, '_> {
    pub fn tagging(&mut self, ty: Ty) -> Checked<Tagging> {
        let Head::Adt(id) = self.cx.types.head(ty) else { return Ok(Tagging::None) };
        let def = self.cx.defs.get(id);
        Ok(match def.syntax {
            _ if def.is_fieldless_enum() => Tagging::Discriminant(self.cx.discriminants(id)?),
            Syntax::Enum(item) => Tagging::Field(item.variants.len()),
            _ => Tagging::None,
        })
    }

    /// A value of `ty`, from all the fields of one variant.
    pub fn assemble(
        &mut self,
        ty: Ty,
        variant: usize,
        fields: Vec<tree::Expr>,
        span: Span,
    ) -> Checked<tree::Expr> {
        let held = self.ty(ty, span)?;
        let kind = match self.tagging(ty)? {
            Tagging::None => ExprKind::Aggregate(fields),
            Tagging::Discriminant(values) => ExprKind::Const(values[variant]),
            Tagging::Field(count) => {
                let absent = |field: &tree::FieldDef| {
                    tree::Expr::new(ExprKind::Uninit, field.ty.clone(), span)
                };
                let mut parts: Vec<_> =
                    self.cx.output.program.structs.fields(&held).iter().map(absent).collect();
                parts[0] = tree::Expr::int(
                    if count == 2 { Type::Bool } else { Type::U32 },
                    variant as i128,
                    span,
                );
                parts[1 + variant].kind = ExprKind::Aggregate(fields);
                ExprKind::Aggregate(parts)
            }
        };
        Ok(tree::Expr::new(kind, held, span))
    }

    /// Whether the place holds that variant. `None` if it always does.
    pub fn holds_variant(
        &mut self,
        ty: Ty,
        place: tree::Expr,
        variant: usize,
    ) -> Checked<Option<tree::Expr>> {
        let span = place.span;
        Ok(match self.tagging(ty)? {
            Tagging::None => None,
            Tagging::Discriminant(values) => {
                Some(place.compare(CompareOp::Eq, tree::Expr::constant(values[variant], span)))
            }
            Tagging::Field(2) if variant == 1 => Some(self.field(place, 0)),
            Tagging::Field(2) => Some(self.field(place, 0).unary(UnaryOp::Not)),
            Tagging::Field(_) => Some(
                self.field(place, 0)
                    .compare(CompareOp::Eq, tree::Expr::constant(variant as u32, span)),
            ),
        })
    }

    pub fn variant_field(
        &mut self,
        ty: Ty,
        place: tree::Expr,
        variant: usize,
        field: usize,
    ) -> Checked<tree::Expr> {
        let fields = match self.tagging(ty)? {
            Tagging::Field(_) => self.field(place, 1 + variant),
            _ => place,
        };
        Ok(self.field(fields, field))
    }
}
