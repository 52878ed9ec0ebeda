//! Fields, methods, subscripts, and what pointers lead to.

use gridfold_tree::{Expr, ExprKind, Span, Ty};

use super::Checker;
use super::lambda::CAPTURED_OBJECT;
use super::name::Named;
use super::overload::Receiver;
use super::scope::Entity;
use super::value::{Operand, Value, follow, is_simple};
use crate::error::{Result, fatal, refuse, reject};
use crate::syntax::Mark;
use crate::types::{Base, CType, ClassId, Cv};

impl<'a> Checker<'a> {
    /// What follows `object.`.
    pub(super) fn member(&mut self, object: Value<'a>) -> Result<Value<'a>> {
        self.cursor.eat("template");
        let (name, span) = (self.cursor.text(), self.span());
        let missing = |this: &Self| {
            let cause = format!("`{}` has no member `{name}`", this.type_name(object.ty));
            reject(span, cause, "check its spelling")
        };
        let Some(class) = object.ty.class() else { return missing(self) };
        if !matches!(self.cursor.ahead(1), "(" | "<")
            || self.field_path(class, &|field| field.name == name)?.is_some()
                && self.own_members(class, name)?.is_empty()
        {
            let scope = self.class_scope(class)?;
            let is_static = self.lookup_in(scope, name).iter().any(|entity| match *entity {
                Entity::Decl(id) => self.decls[id].marks.has(Mark::Static),
                _ => matches!(entity, Entity::Enumerator(_)),
            });
            if let Some(path) =
                self.field_path(class, &|field| field.name == name)?.filter(|_| !is_static)
            {
                self.cursor.bump();
                return self.select(object, &path);
            }
        }
        let scope = self.class_scope(class)?;
        let is_plain =
            self.cursor.is_identifier() && name != "operator" && self.cursor.ahead(1) != "::";
        if is_plain && self.is_whole(scope, name) && self.lookup_in(scope, name).is_empty() {
            return missing(self);
        }
        match self.name_within(Some(scope))? {
            Named::Functions(overloads) => {
                let operands = self.arguments()?;
                self.call_overloads(&overloads, Some(object), operands, span)
            }
            Named::Value(Entity::Decl(id), ..)
                if let Some(path) = self.field_path(class, &|field| field.decl == Some(id))? =>
            {
                self.select(object, &path)
            }
            Named::Value(entity, at, args) if is_simple(&object.expr) || object.expr.is_place() => {
                self.entity_value(entity, at, &args)
            }
            _ => missing(self).map_err(fatal),
        }
    }

    /// The field at the end of `path`, and its declared type, with the qualifiers of the way there.
    pub(super) fn field_place(
        &mut self,
        mut place: Expr,
        mut ty: CType<'a>,
        path: &[usize],
    ) -> Result<(Expr, CType<'a>)> {
        for &index in path {
            let Some(class) = ty.class() else { break };
            let field = self.layout(class)?.fields[index];
            let is_mutable = field.decl.is_some_and(|id| self.decls[id].marks.has(Mark::Mutable));
            ty = field.ty.with(if is_mutable { ty.cv.without(Cv::CONST) } else { ty.cv });
            place = match place.kind {
                ExprKind::Aggregate(mut parts) if matches!(place.ty, Ty::Tuple(_)) => {
                    parts.swap_remove(index)
                }
                _ => {
                    let position = self.field_positions(class, place.span)?[index];
                    place.field(&self.out.program.structs, position)
                }
            };
        }
        Ok((place, ty))
    }

    pub(super) fn select(&mut self, object: Value<'a>, path: &[usize]) -> Result<Value<'a>> {
        let object = object.with_identity();
        let declared = self.declared_field_type(object.ty, path)?;
        let (place, ty) = self.field_place(object.expr, object.ty, path)?;
        Ok(Value {
            declared: Some(declared),
            is_expiring: object.is_expiring && ty.referent().is_none(),
            is_lvalue: object.is_lvalue || ty.referent().is_some(),
            ..Value::variable(place, ty)
        })
    }

    fn declared_field_type(&mut self, mut ty: CType<'a>, path: &[usize]) -> Result<CType<'a>> {
        for &index in path {
            let Some(class) = ty.class() else { break };
            let field = self.layout(class)?.fields[index];
            ty = field.captured.unwrap_or(field.ty);
        }
        Ok(ty)
    }

    /// The part of an object that is of class `base`.
    pub(super) fn as_base(&mut self, object: Value<'a>, base: CType<'a>) -> Result<Value<'a>> {
        match self.base_path(object.ty, base) {
            Some(path) if !path.is_empty() => self.select(object, &path),
            _ if object.ty.base == base.base => Ok(object),
            _ => self.mismatch(object.ty, base, object.span()),
        }
    }

    /// `*this`, if it is of `class`. In a lambda, the object that it captured comes next.
    pub(super) fn current_object(
        &mut self,
        class: Option<ClassId>,
        span: Span,
    ) -> Option<Value<'a>> {
        let object = self.frame.object.clone()?.at(span);
        if class.is_some_and(|class| self.base_path(object.ty, Base::Class(class).into()).is_some())
        {
            return Some(object);
        }
        match self.field_path(object.ty.class()?, &|field| field.name == CAPTURED_OBJECT).ok()? {
            Some(path) => self.select(object, &path).ok(),
            None => Some(object).filter(|_| class.is_none()),
        }
    }

    /// A field that a method names without `this->`.
    pub(super) fn own_field(
        &mut self,
        class: ClassId,
        name: &str,
        span: Span,
    ) -> Result<Value<'a>> {
        let ty = Base::Class(class).into();
        let object = match self.current_object(Some(class), span) {
            Some(object) => self.as_base(object, ty)?,
            None if !self.frame.is_evaluated => self.placeholder(ty, span)?,
            None => {
                return refuse(
                    span,
                    format!("the field `{name}` needs an object here"),
                    "set it in a constructor, or name the object",
                );
            }
        };
        let path = self.field_path(class, &|field| field.name == name)?;
        self.select(object, &path.unwrap_or_default())
    }

    pub(super) fn subscript(&mut self, base: Value<'a>, index: Value<'a>) -> Result<Value<'a>> {
        let span = base.span();
        if base.ty.class().is_some()
            && let Some(result) =
                self.overloaded("[]", vec![base.clone().into(), index.clone().into()], span)?
        {
            return Ok(result);
        }
        let (base, index) =
            if self.number_of(base.ty).is_some() { (index, base) } else { (base, index) };
        let index = self.integer(index)?;
        if let Some(element) = base.ty.element() {
            return Ok(Value {
                is_lvalue: base.is_lvalue,
                is_expiring: base.is_expiring,
                ..Value::lvalue(base.expr.index(index.expr), element)
            });
        }
        let mut pointer = self.pointer(base, span)?;
        pointer.expr = pointer.expr.offset(index.expr);
        self.dereference(pointer, span)
    }

    fn pointer(&mut self, value: Value<'a>, span: Span) -> Result<Value<'a>> {
        let value = self.plain(value)?;
        if value.ty.pointee().is_some_and(|to| !to.is_void()) {
            return Ok(value);
        }
        reject(
            span,
            format!("`{}` does not lead to a value", self.type_name(value.ty)),
            "cast it to a pointer to one",
        )
    }

    pub(super) fn dereference(&mut self, pointer: Value<'a>, span: Span) -> Result<Value<'a>> {
        if matches!(pointer.ty.base, Base::Function(_)) {
            return Ok(pointer);
        }
        let pointer = self.pointer(pointer, span)?;
        Ok(Value::lvalue(follow(pointer.expr), pointer.ty.pointee().unwrap_or(pointer.ty)))
    }

    pub(super) fn address(&mut self, place: Value<'a>, span: Span) -> Result<Value<'a>> {
        if matches!(place.ty.base, Base::Function(_)) {
            return Ok(place);
        }
        let place = place.with_identity();
        // `&s` of `extern __shared__ T s[]` is the address of its first element.
        if matches!(place.expr.kind, ExprKind::DynamicShared) {
            return Ok(place);
        } else if !place.is_lvalue {
            return refuse(span, "this value has no address", "put it in a variable first");
        }
        let (ty, mutability) = (place.ty.pointer(self.arena), place.ty.cv.mutability());
        match place.expr.kind {
            ExprKind::Deref(pointer) if matches!(pointer.ty, Ty::Ptr(..)) => {
                self.retyped(Value::rvalue(*pointer, ty), ty)
            }
            _ => Ok(Value::rvalue(place.expr.address(mutability), ty)),
        }
    }

    /// `callee(…)`, for a functor, a lambda or a function that was a template argument.
    pub(super) fn call_value(
        &mut self,
        callee: Value<'a>,
        mut operands: Vec<Operand<'a>>,
        span: Span,
    ) -> Result<Value<'a>> {
        if let Base::Function(function) = callee.ty.base {
            let signature = self.signatures[function];
            if operands.len() <= signature.params.len() && self.is_on_device(signature.decl) {
                return self.call(function, Receiver::None, operands, span);
            }
        }
        let (name, types) = (self.type_name(callee.ty), self.operand_types(&operands));
        operands.insert(0, callee.into());
        match self.overloaded("()", operands, span)? {
            Some(result) => Ok(result),
            None => reject(
                span,
                format!("`{name}` cannot be called with ({types})"),
                "give it a `__device__` `operator()` that takes them",
            ),
        }
    }
}
