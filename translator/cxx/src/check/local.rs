//! Declarations inside a function.

use gridfold_tree::{ExprKind, LocalId, Span, Stmt};

use super::scope::Entity;
use super::specifier::Specifiers;
use super::value::{Value, mentions_variable_of};
use super::{Checker, SQUARE};
use crate::error::{Result, refuse};
use crate::syntax::{Mark, Outliner};
use crate::types::{Base, CType, Cv, Len};

impl<'a> Checker<'a> {
    /// Tells `T x`, `T* p` and `T (*p)[4]` from the expressions `T(x)` and `T{x}`.
    pub(super) fn starts_declaration(&mut self) -> Result<bool> {
        if self.cursor.is_attribute() {
            return Ok(true);
        } else if !self.starts_type()? {
            return Ok(false);
        }
        let before = self.cursor;
        self.specifiers()?;
        let after = std::mem::replace(&mut self.cursor, before);
        Ok(match after.text() {
            "(" => match after.to(after.closer() + 1).text() {
                ";" | "=" if after.is_enclosed_name() => true,
                next => matches!(after.ahead(1), "*" | "&") && matches!(next, "[" | "(" | "="),
            },
            text => text != "{",
        })
    }

    /// Reads a declaration up to its semicolon, if one starts here.
    pub(super) fn declaration(&mut self, stmts: &mut Vec<Stmt>) -> Result<bool> {
        match self.cursor.text() {
            "static_assert" => self.static_assert()?,
            "using" | "namespace" | "typedef" => {
                let mut outliner = Outliner::new(self.cursor, "");
                outliner.declaration();
                self.declare(outliner.items, self.scope);
                self.cursor.skip_to(&[";"]);
            }
            _ if self.starts_declaration()? => {
                let start = self.cursor;
                let specifiers = self.specifiers()?;
                let mut words = (start.at..self.cursor.at).map(|at| start.to(at));
                let body = words.find(|word| word.is("{")).filter(|_| self.cursor.is(";"));
                if body.is_some_and(|body| body.to(body.at - 1).is("union")) {
                    return self.anonymous_union(specifiers, stmts).map(|()| true);
                }
                if self.cursor.is("[")
                    || self.cursor.ahead(1) == "[" && !self.cursor.is_identifier()
                {
                    return self.structured_binding(specifiers.ty, stmts).map(|()| true);
                }
                while !self.cursor.is(";") {
                    self.variable(specifiers, stmts)?;
                    if !self.cursor.eat(",") {
                        break;
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `union { … };`, whose fields are variables of the block.
    fn anonymous_union(&mut self, specifiers: Specifiers<'a>, stmts: &mut Vec<Stmt>) -> Result<()> {
        let whole = self.define("__union", specifiers, self.span(), stmts)?;
        if !matches!(whole.expr.kind, ExprKind::Local(_)) {
            let cause =
                "a union without a name must be a thread's own; nvcc ignores `__shared__` on one";
            return refuse(self.span(), cause, "name the variable: `union { … } name;`");
        }
        self.bind_fields(whole)
    }

    fn bind_fields(&mut self, whole: Value<'a>) -> Result<()> {
        let Some(class) = whole.ty.class() else { return Ok(()) };
        for (index, field) in self.layout(class)?.fields.iter().enumerate() {
            let value = self.select(whole.clone(), &[index])?;
            match field.name {
                "" => self.bind_fields(value)?,
                name => {
                    self.bind(self.scope, name, Entity::Variable(value.into(), Some(self.frame.id)))
                }
            }
        }
        Ok(())
    }

    fn static_assert(&mut self) -> Result<()> {
        let span = self.span();
        self.cursor.bump();
        self.expect("(")?;
        let value = self.conditional()?;
        let value = self.condition(value)?;
        let message =
            if self.cursor.eat(",") { self.string()? } else { b"its condition is false".into() };
        if !self.require_constant(&value)?.is_true() {
            let cause = format!("a `static_assert` fails: {}", String::from_utf8_lossy(&message));
            return refuse(span, cause, "choose other template arguments or macros");
        }
        self.expect(")")
    }

    /// One declarator and its initialiser.
    pub(super) fn variable(
        &mut self,
        specifiers: Specifiers<'a>,
        stmts: &mut Vec<Stmt>,
    ) -> Result<Value<'a>> {
        let declarator = self.declarator(specifiers.ty, true)?;
        let Some(at) = declarator.name else { return self.expected("a name") };
        let whole = Specifiers { ty: declarator.ty.with_function_deduced(), ..specifiers };
        self.define(self.cursor.to(at).text(), whole, self.span_at(at), stmts)
    }

    /// Defines a variable. The cursor is at its initialiser.
    fn define(
        &mut self,
        name: &'a str,
        Specifiers { ty, marks, .. }: Specifiers<'a>,
        span: Span,
        stmts: &mut Vec<Stmt>,
    ) -> Result<Value<'a>> {
        let ty = if marks.has(Mark::Constexpr) { ty.with(Cv::CONST) } else { ty };
        if marks.has(Mark::Extern) && !marks.has(Mark::Shared) {
            return refuse(
                span,
                "`extern` inside a function is not supported",
                "declare it outside",
            );
        }
        if [Mark::Shared, Mark::Static, Mark::Constexpr, Mark::Constant]
            .iter()
            .any(|&mark| marks.has(mark))
        {
            let value = self.static_variable(name, ty, marks, span)?;
            self.bind(self.scope, name, Entity::Variable(value.clone().into(), None));
            return Ok(value);
        }
        // The name is the new variable's already in its initialiser, as in `T* p = f(sizeof *p)`.
        let is_complete = !ty.is_pattern()
            && !matches!(ty.base, Base::Ref(_) | Base::RvalueRef(_) | Base::Array(_, Len::Unknown));
        let early = is_complete.then(|| self.add_variable(name, ty, span)).transpose()?;
        if let Some(local) = early {
            self.bind_local(name, Value::variable(self.frame.function.local(local, span), ty));
        }
        let (ty, mut initial) = self.initialiser(ty, span)?;
        let is_fixed = ty.cv == Cv::CONST;
        let constant = initial.as_ref().and_then(|value| value.constant).filter(|_| is_fixed);
        let local = early.map_or_else(|| self.add_variable(name, ty, span), Ok)?;
        if let Some(origin) = initial.as_ref().and_then(|value| self.origin(&value.expr)) {
            let origin = self.frame.function.bind(stmts, "", origin);
            self.frame.origins.insert(local, origin);
        }
        let place = self.frame.function.local(local, span);
        let late = initial.take_if(|value| mentions_variable_of(&value.expr, &place));
        stmts.push(Stmt::Let(local, initial.map(|value| value.expr)));
        if let Some(value) = late {
            self.fill_in_order(place.clone(), value.expr, stmts);
        }
        let value = Value::variable(place, ty).known(constant);
        self.bind_local(name, value.clone());
        Ok(value)
    }

    fn add_variable(&mut self, name: &str, ty: CType<'a>, span: Span) -> Result<LocalId> {
        let tree = self.tree_type(ty, span)?;
        Ok(self.frame.function.add_local(name, tree, span))
    }

    /// What follows `auto` in `auto [a, b] = value`.
    fn structured_binding(&mut self, ty: CType<'a>, stmts: &mut Vec<Stmt>) -> Result<()> {
        let (ty, span) = (self.indirections(ty)?, self.span());
        let names = self.separated(SQUARE, |this| Ok(this.cursor.bump().text))?;
        let (ty, Some(value)) = self.initialiser(ty, span)? else { return self.expected("`=`") };
        let whole =
            Value::variable(self.frame.function.bind(stmts, &names.join("_"), value.expr), ty);
        let fields = whole.ty.class().map(|class| self.layout(class)).transpose()?;
        if !fields.is_some_and(|layout| {
            layout.fields.iter().map(|field| field.name.is_empty()).eq(names.iter().map(|_| false))
        }) {
            return refuse(
                span,
                "these names do not match the fields of a struct",
                "give one for each field, or use indices",
            );
        }
        for (index, name) in names.into_iter().enumerate() {
            let field = self.select(whole.clone(), &[index])?;
            self.bind_local(name, field);
        }
        Ok(())
    }
}
