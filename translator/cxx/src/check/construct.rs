//! Constructors and copies. In the tree, a constructor is a function that returns the object.

use std::collections::VecDeque;

use gridfold_tree::{Expr, ExprKind, Span, Stmt};

use super::Checker;
use super::class::Field;
use super::name::Overloads;
use super::overload::{Call, Receiver};
use super::rank::{Conversions, Level};
use super::value::{Operand, Value, mentions_variable_of, only_value};
use crate::error::{Result, refuse, reject};
use crate::syntax::{CONSTRUCTOR, DESTRUCTOR, DeclKind, Mark, Position};
use crate::types::{Base, CType, ClassId, DeclId, SignatureId};

impl<'a> Checker<'a> {
    /// `T(operands)`.
    pub(super) fn construct(
        &mut self,
        ty: CType<'a>,
        mut operands: Vec<Operand<'a>>,
        span: Span,
    ) -> Result<Value<'a>> {
        let is_copy =
            only_value(&operands).is_some_and(|only| self.base_path(only.ty, ty).is_some());
        if let Some(class) = ty.class().filter(|_| !is_copy) {
            self.refuse_destructor(class, span)?;
            let overloads = &Overloads::new(CONSTRUCTOR, self.own_members(class, CONSTRUCTOR)?);
            let call = Call {
                overloads,
                receiver: Receiver::None,
                operands: &operands,
                conversions: Conversions::Implicit,
                span,
            };
            let is_implicit = self.is_aggregate(class)?
                || overloads.decls.iter().any(|&id| self.is_defaulted_default(id));
            if operands.is_empty() && is_implicit {
                return self.assemble(&mut VecDeque::new(), ty, span);
            } else if let Some(base) = self.inherited_base(ty)?
                && !self.has_better_constructor(&call, base)?
            {
                let base = self.construct(base, operands, span)?;
                return self.assemble(&mut VecDeque::from([base.into()]), ty, span);
            } else if operands.len() > 1 && self.is_aggregate(class)? {
                return self.initialise(Operand::List(operands, span), ty);
            } else if operands.len() != 1 || self.best_overload(&call)?.is_some() {
                let constructor = self.resolve(&call)?;
                return self.call(constructor, Receiver::None, operands, span);
            }
        }
        match (operands.pop(), operands.is_empty()) {
            (None, _) if ty.element().is_some() => self.assemble(&mut VecDeque::new(), ty, span),
            (None, _) if ty.referent().is_none() => self.filled(ExprKind::Zero, ty, span),
            (Some(Operand::Value(only)), true) => {
                self.convert_with(only, ty, Conversions::Explicit)
            }
            (Some(only), true) => self.initialise(only, ty),
            _ => reject(
                span,
                format!("`{}` is made from one value", self.type_name(ty)),
                "give exactly one",
            ),
        }
    }

    /// The base of a class that says `using Base::Base`.
    pub(super) fn inherited_base(&mut self, ty: CType<'a>) -> Result<Option<CType<'a>>> {
        let Some(class) = ty.class() else { return Ok(None) };
        let scope = self.class_scope(class)?;
        let mut usings = self.decls_named(scope, CONSTRUCTOR).into_iter().map(|id| self.decls[id]);
        let Some(using) = usings.find(|decl| decl.kind == DeclKind::Using) else { return Ok(None) };
        match self.bases(class)[..] {
            [base] => Ok(Some(Base::Class(base).into())),
            _ => refuse(
                self.span_at(using.start),
                "a class with several bases cannot inherit constructors",
                "write them out",
            ),
        }
    }

    /// Whether one of the constructors in `call` beats those that are inherited from `base`.
    fn has_better_constructor(&mut self, call: &Call<'_, 'a>, base: CType<'a>) -> Result<bool> {
        let own = &call.overloads.decls;
        let inherited = base.class().map(|base| self.own_members(base, CONSTRUCTOR)).transpose()?;
        let overloads =
            &Overloads::new(CONSTRUCTOR, [own.clone(), inherited.unwrap_or_default()].concat());
        let best = self.best_overload(&Call { overloads, ..*call })?;
        Ok(best.is_some_and(|best| own.contains(&self.signatures[best.signature].decl)))
    }

    /// `T() = default;`.
    fn is_defaulted_default(&self, id: DeclId) -> bool {
        let decl = &self.decls[id];
        decl.marks.has(Mark::Defaulted)
            && decl.params.is_some_and(|open| matches!(self.cursor.to(open).ahead(1), ")" | "void"))
    }

    pub(super) fn refuse_destructor(&mut self, class: ClassId, span: Span) -> Result<()> {
        for id in self.own_members(class, DESTRUCTOR)? {
            let decl = &self.decls[id];
            let is_empty = decl.marks.has(Mark::Defaulted)
                || decl.body.is_some_and(|body| self.cursor.to(body).ahead(1) == "}");
            if !is_empty && self.is_on_device(id) {
                return refuse(
                    span,
                    "destructors are not supported",
                    "do that work in a method, and call it",
                );
            }
        }
        Ok(())
    }

    /// The value of `T x;`, unless that is unspecified.
    pub(super) fn default_value(&mut self, ty: CType<'a>, span: Span) -> Result<Option<Value<'a>>> {
        if ty.referent().is_some() {
            return refuse(
                span,
                "a reference needs an initialiser",
                "bind it where it is declared",
            );
        }
        self.tree_type(ty, span)?;
        let is_needed = self.any_part(ty, &mut |this, class| {
            this.refuse_destructor(class, span)?;
            let constructors = this.own_members(class, CONSTRUCTOR)?;
            let is_written = !this.is_aggregate(class)?
                && !constructors.iter().any(|&id| this.is_defaulted_default(id));
            Ok(is_written || this.layout(class)?.fields.iter().any(|field| field.init.is_some()))
        })?;
        is_needed.then(|| self.construct(ty, Vec::new(), span)).transpose()
    }

    /// Whether `test` holds for a class that `ty` is or contains.
    pub(super) fn any_part(
        &mut self,
        ty: CType<'a>,
        test: &mut dyn FnMut(&mut Self, ClassId) -> Result<bool>,
    ) -> Result<bool> {
        let Some(class) = ty.innermost().class() else { return Ok(false) };
        Ok(test(self, class)? || self.any_field(class, test)?)
    }

    fn any_field(
        &mut self,
        class: ClassId,
        test: &mut dyn FnMut(&mut Self, ClassId) -> Result<bool>,
    ) -> Result<bool> {
        for field in &self.layout(class)?.fields {
            if self.nested(|this| this.any_part(field.ty, test))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the class writes its own copy constructor or copy assignment, as `name` says.
    fn writes_copy(&mut self, class: ClassId, name: &str) -> Result<bool> {
        Ok(self.own_members(class, name)?.into_iter().any(|id| {
            let decl = self.decls[id];
            let is_written =
                decl.header.is_none() && !decl.marks.has(Mark::Defaulted) && self.is_on_device(id);
            is_written
                && self.signature(id, &[]).is_ok_and(|signature| {
                    self.signatures[signature].params.split_first().is_some_and(|(from, rest)| {
                        from.ty.unreferenced().class() == Some(class)
                            && rest.iter().all(|param| param.default.is_some())
                    })
                })
        }))
    }

    /// Refuses an implicit copy that would have to call a field's own.
    pub(super) fn require_plain_copy(
        &mut self,
        class: ClassId,
        name: &str,
        span: Span,
    ) -> Result<()> {
        if self.any_field(class, &mut |this, field| this.writes_copy(field, name))? {
            let remedy = "remove that, or write one for the outer class too";
            return refuse(
                span,
                "copying a class whose field has its own way to copy is not supported",
                remedy,
            );
        }
        Ok(())
    }

    /// A new object from one of the same class.
    pub(super) fn copy(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        let span = value.span();
        if let Some(class) = value.ty.class().filter(|_| value.is_object()) {
            self.any_part(value.ty, &mut |this, part| {
                this.refuse_destructor(part, span).map(|()| false)
            })?;
            let overloads = &Overloads::new(CONSTRUCTOR, self.own_members(class, CONSTRUCTOR)?);
            if self.writes_copy(class, CONSTRUCTOR)? || self.template_copies(overloads, &value)? {
                return self
                    .nested(|this| this.call_overloads(overloads, None, vec![value.into()], span));
            }
            self.require_plain_copy(class, CONSTRUCTOR, span)?;
        }
        Ok(self.read(value))
    }

    /// Whether one of the constructors is a template that fits better than the implicit copy.
    fn template_copies(&mut self, overloads: &Overloads<'a>, value: &Value<'a>) -> Result<bool> {
        if overloads.decls.iter().all(|&id| self.decls[id].header.is_none()) {
            return Ok(false);
        }
        let (operands, span) = (&[value.clone().into()], value.span());
        let (receiver, conversions) = (Receiver::None, Conversions::Standard);
        let best =
            self.best_overload(&Call { overloads, receiver, operands, conversions, span })?;
        Ok(best.is_some_and(|best| {
            best.ranks[0].level == Level::Exact
                && self.decls[self.signatures[best.signature].decl].header.is_some()
                && !self.loses_to_implicit_copy(best.signature)
        }))
    }

    /// For a constructor or an `operator=` that takes its own class. A template wins only by
    /// taking a reference that is not `const`.
    pub(super) fn loses_to_implicit_copy(&self, id: SignatureId) -> bool {
        let signature = self.signatures[id];
        let is_mutable = |ty: CType<'a>| matches!(ty.base, Base::Ref(to) if !to.cv.is_const);
        self.decls[signature.decl].header.is_some()
            && !signature.params.first().is_some_and(|from| is_mutable(from.ty))
    }

    /// The value of a field that nothing else initialises, if it has one.
    pub(super) fn field_default(
        &mut self,
        field: &Field<'a>,
        class: ClassId,
        span: Span,
    ) -> Result<Option<Value<'a>>> {
        let scope = self.class_scope(class)?;
        field.init.map_or(Ok(None), |init| {
            Ok(self.read_at(init, scope, |this| this.initialiser(field.ty, span))?.1)
        })
    }

    /// Declares the new object, and initialises its fields in their order.
    pub(super) fn start_constructor(
        &mut self,
        ty: CType<'a>,
        colon: Option<Position>,
        stmts: &mut Vec<Stmt>,
    ) -> Result<()> {
        let (span, Some(class)) = (self.span(), ty.class()) else {
            return self.expected("a result type");
        };
        let tree = self.tree_type(ty, span)?;
        let local = self.frame.function.add_local("this", tree, span);
        let object = Value::lvalue(self.frame.function.local(local, span), ty);
        stmts.push(Stmt::Let(local, None));
        (self.frame.constructed, self.frame.object) =
            (Some(object.expr.clone()), Some(object.clone()));
        let mut written = colon.map_or(Ok(Vec::new()), |colon| {
            self.read_at(colon, self.scope, |this| this.member_initialisers(class))
        })?;
        if let [(path, at)] = &written[..]
            && path.is_empty()
        {
            return self.initialise_member(object.expr, ty, *at, stmts);
        }
        let (layout, is_bare) = (self.layout(class)?, written.is_empty());
        for (index, field) in layout.fields.iter().enumerate() {
            let mine: Vec<_> =
                written.extract_if(.., |(path, _)| path.first() == Some(&index)).collect();
            for (path, at) in &mine {
                let (place, ty) = self.field_place(object.expr.clone(), ty, path)?;
                self.initialise_member(place, ty, *at, stmts)?;
            }
            if mine.is_empty() && (!layout.is_union || is_bare && field.init.is_some()) {
                let value = if field.init.is_some() {
                    self.field_default(field, class, span)?
                } else {
                    self.default_value(field.ty, span)?
                };
                let (place, _) = self.field_place(object.expr.clone(), ty, &[index])?;
                stmts.extend(value.map(|value| Stmt::Expr(place.assign(value.expr))));
            }
        }
        Ok(())
    }

    fn initialise_member(
        &mut self,
        place: Expr,
        ty: CType<'a>,
        at: Position,
        stmts: &mut Vec<Stmt>,
    ) -> Result<()> {
        let span = self.span_at(at);
        let (_, value) = self.read_at(at, self.scope, |this| this.initialiser(ty, span))?;
        match value.map(|value| value.expr) {
            Some(value) if mentions_variable_of(&value, &place) => {
                self.fill_in_order(place.at(span), value, stmts)
            }
            value => stmts.extend(value.map(|value| Stmt::Expr(place.at(span).assign(value)))),
        }
        Ok(())
    }

    /// For each of `: a(…), Base(…)`, the path to its field and where its initialiser starts.
    fn member_initialisers(&mut self, class: ClassId) -> Result<Vec<(Vec<usize>, Position)>> {
        let mut written = Vec::new();
        while self.cursor.eat(":") || self.cursor.eat(",") {
            let (name, span) = (self.cursor.text(), self.span());
            let path = match self.field_path(class, &|field| field.name == name)? {
                Some(path) => Some(path).inspect(|_| self.cursor.advance(1)),
                None => {
                    let base = self.simple_type()?;
                    self.base_path(Base::Class(class).into(), base)
                }
            };
            let Some(path) = path else {
                return refuse(span, format!("`{name}` is not a field or a base"), "remove it");
            };
            written.push((path, self.cursor.at));
            self.cursor.skip();
        }
        Ok(written)
    }
}
