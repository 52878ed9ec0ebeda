//! What a declaration outside a function stands for: a type, an enumerator or a variable.

use gridfold_core::ir::eval;
use gridfold_tree::{Const, Expr, ExprKind, Span, Storage, Type};

use super::scope::{Entity, ScopeId, ScopeKind};
use super::specifier::Declarator;
use super::value::Value;
use super::{BRACES, Checker};
use crate::error::{Result, refuse};
use crate::syntax::{DeclKind, Mark, Marks, Position};
use crate::types::{Arg, Base, CType, Cv, DeclId, Len, Number};

pub struct Enum<'a> {
    pub name: &'a str,
    /// The type that holds it.
    pub number: Number,
    pub is_scoped: bool,
    /// Holds the enumerators.
    pub scope: ScopeId,
}

impl<'a> Checker<'a> {
    /// The type that a class, an enum or an alias declares.
    pub(super) fn declared_type(&mut self, id: DeclId, args: &[Arg<'a>]) -> Result<CType<'a>> {
        let id = match self.decls[id].kind {
            DeclKind::Class => self.first_declaration(id),
            DeclKind::Enum => self
                .redeclarations(id)
                .into_iter()
                .find(|&id| self.decls[id].body.is_some())
                .unwrap_or(id),
            _ => id,
        };
        let (decl, (scope, args)) = (self.decls[id], self.bind_args(id, args)?);
        if let Some(&known) = self.known_types.get(&(id, args)) {
            return Ok(known);
        }
        self.trust(decl.first, if decl.kind == DeclKind::Class { decl.at } else { decl.end })?;
        let ty = match decl.kind {
            DeclKind::Class if args.iter().any(Arg::is_pattern) => Base::Pattern(id, args).into(),
            DeclKind::Class => Base::Class(self.new_class((id, args))).into(),
            DeclKind::Enum => self.enumeration(id)?,
            _ => {
                let (declarator, after) = self.declared(id, scope)?;
                self.aliased(declarator, after)?
            }
        };
        self.known_types.insert((id, args), ty);
        Ok(ty)
    }

    /// The type that a typedef names, given the position after its declarator.
    pub(super) fn aliased(
        &mut self,
        declarator: Declarator<'a>,
        after: Position,
    ) -> Result<CType<'a>> {
        let span = self.span_at(after);
        match self.cursor.to(after).text() {
            "(" => Ok(Base::AnyFunction.into()),
            "," | ";"
                if declarator.align > 1
                    && declarator.align > self.size_and_align(declarator.ty, span)?.1 =>
            {
                refuse(
                    span,
                    "a typedef cannot change an alignment",
                    "put the attribute after `struct`",
                )
            }
            "," | ";" => Ok(declarator.ty),
            _ => self.read_at(after, self.scope, |this| this.expected("`;`")),
        }
    }

    /// Reads the type of a variable, a field or an alias. Gives the position after it too.
    pub(super) fn declared(
        &mut self,
        id: DeclId,
        scope: ScopeId,
    ) -> Result<(Declarator<'a>, Position)> {
        let decl = self.decls[id];
        self.read_apart(decl.start, scope, |this| {
            let specifiers = this.specifiers()?;
            // The specifiers must end where the first declarator starts, or one is unknown.
            if decl
                .declarator
                .is_some_and(|at| at > this.cursor.at && !this.cursor.to(at - 1).is(","))
            {
                return this.unknown(this.cursor.at);
            }
            this.cursor.at = decl.declarator.unwrap_or(this.cursor.at);
            let mut declarator = this.declarator(specifiers.ty, decl.declarator.is_some())?;
            declarator.align = declarator.align.max(specifiers.align);
            let _ = decl.args.is_some() && this.cursor.skip_angles();
            Ok((declarator, this.cursor.at))
        })
    }

    fn enumeration(&mut self, id: DeclId) -> Result<CType<'a>> {
        let decl = self.decls[id];
        let is_scoped = matches!(self.cursor.to(decl.start).ahead(1), "class" | "struct");
        let fixed = decl
            .colon
            .map(|colon| self.read_apart(colon + 1, decl.scope, Self::type_id))
            .transpose()?;
        let fixed = fixed.and_then(|ty| self.number_of(ty)).filter(|number| number.is_integer());
        // Until the enum is complete, its enumerators have the types of their initialisers.
        let (draft, mut values) = (self.new_scope(ScopeKind::Block, decl.scope), Vec::new());
        if let Some(body) = decl.body {
            let mut next = (0, None);
            let enumerator = |this: &mut Self| {
                let name = this.cursor.bump().text;
                this.cursor.skip_attributes();
                let (value, ty) = match this.cursor.eat("=") {
                    true => {
                        let value = this.conditional()?;
                        let number = this.number_of(value.ty);
                        let value = this.integer(value)?;
                        (this.require_constant(&value)?.as_int(), number)
                    }
                    false => next,
                };
                let own = ty.filter(|number| holds(*number, value));
                let number = fixed.or(own).unwrap_or_else(|| holder(&[value]));
                this.bind(
                    draft,
                    name,
                    Entity::Arg(Arg::Value(Const::int(number.scalar(), value), number.into())),
                );
                next = (value + 1, Some(number));
                Ok((name, value))
            };
            values = self.read_apart(body, draft, |this| this.separated(BRACES, enumerator))?;
        }
        let number = fixed
            .unwrap_or_else(|| holder(&Vec::from_iter(values.iter().map(|(_, value)| *value))));
        let scope = self.new_scope(ScopeKind::Block, decl.scope);
        let name = decl.declarator.map_or(decl.name, |typedef| self.cursor.to(typedef).text());
        let ty = Base::Enum(self.enums.push(Enum { name, number, is_scoped, scope })).into();
        for (name, value) in values {
            let value = eval::cast(number.scalar(), Const::int(Type::I64, value));
            self.bind(scope, name, Entity::Arg(Arg::Value(value, ty)));
        }
        Ok(ty)
    }

    pub(super) fn enumerator(&mut self, id: DeclId, name: &str) -> Result<Option<Entity<'a>>> {
        let ty = self.declared_type(id, &[])?;
        Ok(self.home_scope(ty).and_then(|scope| self.lookup_in(scope, name).pop()))
    }

    /// A variable of a namespace, a static member, or a variable of the host function being read.
    pub(super) fn global_variable(
        &mut self,
        id: DeclId,
        args: &[Arg<'a>],
        span: Span,
    ) -> Result<Value<'a>> {
        let is_definition = |&id: &DeclId| !self.decls[id].marks.has(Mark::Extern);
        let is_local = self.scopes[self.decls[id].scope].kind == ScopeKind::Block;
        let id = if is_local || self.decls[id].header.is_some() {
            id
        } else {
            self.redeclarations(id).into_iter().rfind(is_definition).unwrap_or(id)
        };
        let (scope, args) = self.bind_args(id, args)?;
        let instance = (id, args);
        if let Some(known) = self.out.variables.get(&instance) {
            return Ok(known.clone().at(span));
        }
        let special = self.decls[id].header.map(|_| self.specialisation(instance)).transpose()?;
        let (id, scope) = special.flatten().unwrap_or((id, scope));
        let decl = self.decls[id];
        self.trust(decl.first, decl.end)?;
        let (declarator, after) = self.declared(id, scope)?;
        let is_const = declarator.ty.cv.is_const || decl.marks.has(Mark::Constexpr);
        let on_device =
            [Mark::Device, Mark::Constant, Mark::Shared].iter().any(|&mark| decl.marks.has(mark));
        let name_span = self.span_at(decl.at);
        let define =
            |this: &mut Self| this.static_variable(decl.name, declarator.ty, decl.marks, name_span);
        let value = match (is_const || on_device).then(|| self.read_apart(after, scope, define)) {
            Some(Ok(value)) => value,
            _ if !self.frame.is_evaluated => {
                return self.host_variable(declarator.ty, after, scope, span);
            }
            Some(Err(error)) => return Err(error),
            None => {
                let cause = format!("`{}` is a variable of the host", decl.name);
                return refuse(
                    span,
                    cause,
                    "pass it as a parameter, or mark it `__device__` or `__constant__`",
                );
            }
        };
        self.out.variables.insert(instance, value.clone());
        Ok(value.at(span))
    }

    /// Only its type is known.
    fn host_variable(
        &mut self,
        mut ty: CType<'a>,
        after: Position,
        scope: ScopeId,
        span: Span,
    ) -> Result<Value<'a>> {
        if ty.is_pattern() {
            let value =
                self.read_apart(after + 1, scope, |this| this.unevaluated(Self::assignment))?;
            ty = self.deduce_auto(ty, &value)?;
        } else if let Base::Array(element, Len::Unknown) = ty.base {
            ty = element.with(ty.cv).pointer(self.arena);
        }
        self.placeholder(ty, span)
    }

    /// A variable of which nothing but the type is known.
    pub(super) fn placeholder(&mut self, ty: CType<'a>, span: Span) -> Result<Value<'a>> {
        let tree = self.tree_type(ty.unreferenced(), span)?;
        Ok(Value::lvalue(
            Expr::new(ExprKind::Panic("this is not a constant".into()), tree, span),
            ty.unreferenced(),
        ))
    }

    /// Defines a variable that exists once. The cursor is at its initialiser.
    pub(super) fn static_variable(
        &mut self,
        name: &'a str,
        ty: CType<'a>,
        marks: Marks,
        span: Span,
    ) -> Result<Value<'a>> {
        let ty = if marks.has(Mark::Constexpr) { ty.with(Cv::CONST) } else { ty };
        if marks.has(Mark::Shared) {
            return self.shared_variable(name, ty, marks, span);
        }
        let has_initialiser = matches!(self.cursor.text(), "=" | "{" | "(");
        let is_on_device = marks.has(Mark::Constant) || marks.has(Mark::Device);
        let is_symbol = !ty.cv.is_const || is_on_device && !has_initialiser;
        if ty.referent().is_some() || !has_initialiser && !is_symbol {
            return refuse(
                span,
                format!("the value of `{name}` is not known here"),
                "define it here, as a `constexpr`",
            );
        }
        let (ty, initial) = self.initialiser(ty, span)?;
        if !is_symbol
            && let Some(constant) = initial.as_ref().and_then(|value| self.try_constant(value))
        {
            return Ok(Value { is_lvalue: true, ..self.named_constant(name, constant, ty, span) });
        } else if matches!(ty.base, Base::Function(_)) {
            return self.filled(ExprKind::Zero, ty, span);
        }
        let tree = self.tree_type(ty, span)?;
        if self.out.program.structs.holds_pointer(&tree) {
            return refuse(
                span,
                "pointers in global variables are not supported",
                "pass the pointer as a parameter",
            );
        }
        let initial = initial.map(|value| self.evaluate(&value.expr)).transpose()?;
        let storage = match initial {
            Some(initial) if !is_symbol => Storage::Constant(initial),
            initial => {
                Storage::Symbol { mutable: !marks.has(Mark::Constant) && !ty.cv.is_const, initial }
            }
        };
        Ok(Value::lvalue(self.add_static(name, tree, storage, span), ty))
    }

    fn shared_variable(
        &mut self,
        name: &str,
        ty: CType<'a>,
        marks: Marks,
        span: Span,
    ) -> Result<Value<'a>> {
        if matches!(self.cursor.text(), "=" | "{" | "(") {
            return refuse(
                span,
                "a `__shared__` variable cannot have an initialiser",
                "assign it in the kernel",
            );
        }
        let is_dynamic = marks.has(Mark::Extern) && matches!(ty.base, Base::Array(_, Len::Unknown));
        // Pointers cannot be stored, so `extern __shared__ char* s[]` is only good for casting.
        let element = ty
            .element()
            .map(|element| if element.pointee().is_some() { Base::Void.into() } else { element });
        let ty = element.filter(|_| is_dynamic).map_or(ty, |element| element.pointer(self.arena));
        let tree = self.tree_type(ty, span)?;
        Ok(if is_dynamic {
            Value::rvalue(Expr::new(ExprKind::DynamicShared, tree, span), ty)
        } else {
            Value::lvalue(self.add_static(name, tree, Storage::Shared, span), ty)
        })
    }
}

/// The type of an enum that states none.
fn holder(values: &[i128]) -> Number {
    let holds_all = |number: &Number| values.iter().all(|&value| holds(*number, value));
    [Number::Int, Number::UInt, Number::Long].into_iter().find(holds_all).unwrap_or(Number::ULong)
}

fn holds(number: Number, value: i128) -> bool {
    number != Number::Bool
        && (number.scalar().min_int()..=number.scalar().max_int()).contains(&value)
}
