//! Reads what a function takes and gives.

use super::scope::{Entity, ScopeId, ScopeKind};
use super::value::Value;
use super::{Checker, PARENS};
use crate::error::{Result, refuse};
use crate::syntax::{CONSTRUCTOR, CONVERSION, Mark, Position};
use crate::types::{Arg, Base, CType, ClassId, Cv, DeclId, SignatureId};

#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub decl: DeclId,
    pub args: &'a [Arg<'a>],
    /// In which the template parameters are bound.
    pub scope: ScopeId,
    pub params: &'a [Param<'a>],
    pub is_variadic: bool,
    /// A pattern, if the body decides it.
    pub result: CType<'a>,
    /// The type of `*this`, for a method.
    pub object: Option<CType<'a>>,
}

#[derive(Clone, Copy)]
pub struct Param<'a> {
    pub name: Option<Position>,
    /// The name that finds it, which for one of a pack is not the one in the source.
    pub label: Option<&'a str>,
    /// Keeps its `const`, which matters only in the body.
    pub ty: CType<'a>,
    pub default: Option<Position>,
}

impl Signature<'_> {
    pub fn has_type_of(&self, other: &Self) -> bool {
        self.matches(other) && self.result == other.result
    }

    /// Whether the two can be declarations of one function.
    pub fn matches(&self, other: &Self) -> bool {
        self.object == other.object
            && self
                .params
                .iter()
                .map(|param| param.ty.bare())
                .eq(other.params.iter().map(|param| param.ty.bare()))
    }
}

impl<'a> Checker<'a> {
    pub(super) fn signature(
        &mut self,
        id: DeclId,
        args: &[Option<Arg<'a>>],
    ) -> Result<SignatureId> {
        let decl = self.decls[id];
        let (scope, args) = match decl.header {
            Some(header) => self.bind_template(header, decl.scope, args)?,
            None => (decl.scope, &[][..]),
        };
        if let Some(&known) = self.known_signatures.get(&(id, args)) {
            return Ok(known);
        }
        self.trust(decl.first, decl.body.unwrap_or(decl.end))?;
        let signature = self.read_apart(decl.start, scope, |this| this.read_signature(id, args))?;
        let signature = self.signatures.push(signature);
        self.known_signatures.insert((id, args), signature);
        Ok(signature)
    }

    fn read_signature(&mut self, id: DeclId, args: &'a [Arg<'a>]) -> Result<Signature<'a>> {
        let (decl, scope) = (self.decls[id], self.scope);
        let is_lambda = self.cursor.is("[") && !self.cursor.is_attribute();
        // Host functions are read only for their launches, which unknown types do not hinder.
        let is_host = !self.is_on_device(id);
        let class = self.owner(id).map(|class| CType::from(Base::Class(class)));
        let mut result = match (decl.name, class) {
            _ if is_lambda => Base::Param(0).into(),
            (CONSTRUCTOR, Some(class)) => class,
            (CONVERSION, _) => self.read_at(decl.at + 1, scope, Self::type_id)?,
            _ => self
                .result_type(decl.qualifier.unwrap_or(decl.at))
                .or_else(|error| if is_host { Ok(Base::Void.into()) } else { Err(error) })?,
        };
        let (mut params, mut is_variadic) = (Vec::new(), false);
        if let Some(open) = decl.params {
            self.cursor.at = open;
            let all = self
                .separated(PARENS, if is_host { Self::host_parameter } else { Self::parameter })?;
            is_variadic = all.last().is_some_and(Option::is_none);
            params.extend(all.into_iter().flatten().filter(|param| !param.ty.is_void()));
            self.bind_parameter_packs(open, &params);
        }
        // A function that takes a function is one instance for each.
        for param in
            params.iter_mut().filter(|_| decl.header.is_none() && !decl.marks.has(Mark::Global))
        {
            param.ty = param.ty.with_function_deduced();
        }
        let cv =
            if is_lambda && !self.cursor.eat("mutable") { Cv::CONST } else { self.qualifiers() };
        if matches!(self.cursor.text(), "&" | "&&") {
            return refuse(
                self.span(),
                "methods qualified by `&` or `&&` are not supported",
                "remove it",
            );
        }
        self.cursor.skip_to(&["->", "requires", "{", ";", ":", "="]);
        if self.cursor.eat("->") {
            result = self.in_block(|this| this.trailing_result(&params))?;
        }
        if self.cursor.is("requires") {
            return refuse(
                self.span(),
                "`requires` is not supported",
                "use `std::enable_if` or `if constexpr`",
            );
        }
        let result = if is_host { result } else { result.with_function_deduced() };
        let is_method = decl.name != CONSTRUCTOR && !decl.marks.has(Mark::Static);
        let object = class.filter(|_| is_method).map(|class| class.with(cv));
        let params = self.arena.alloc_slice_copy(&params);
        Ok(Signature { decl: id, args, scope: self.scope, params, is_variadic, result, object })
    }

    /// Moves to a scope in which the packs among the parameters at `open` have names.
    fn bind_parameter_packs(&mut self, open: Position, params: &[Param<'a>]) {
        let mut probe = self.cursor.to(open + 1);
        probe.skip_term_to(&["..."]);
        while probe.eat("...") {
            let len = params.iter().filter(|param| param.name == Some(probe.at)).count();
            if probe.is_identifier() {
                self.scope = self.new_scope(ScopeKind::Block, self.scope);
                self.bind(self.scope, probe.text(), Entity::Parameters(len));
            }
            probe.skip_term_to(&["..."]);
        }
    }

    /// The class of which a declaration is a member.
    pub(super) fn owner(&self, id: DeclId) -> Option<ClassId> {
        let decl = &self.decls[id];
        let scope = self
            .ancestors(decl.scope)
            .find(|&scope| self.scopes[scope].kind != ScopeKind::Template)?;
        self.class_of(scope).filter(|_| !decl.marks.has(Mark::Friend))
    }

    fn result_type(&mut self, name: Position) -> Result<CType<'a>> {
        let ty = self.specifiers()?.ty;
        let ty = self.indirections(ty)?;
        while self.cursor.at < name && Mark::parse(self.cursor.text()).is_some() {
            self.cursor.bump();
        }
        self.cursor.skip_attributes();
        if self.cursor.at == name { Ok(ty) } else { self.unknown(self.cursor.at) }
    }

    fn trailing_result(&mut self, params: &[Param<'a>]) -> Result<CType<'a>> {
        for param in params.iter().filter(|param| !param.ty.is_pattern()) {
            self.bind_placeholder(param)?;
        }
        self.type_id()
    }

    /// Gives a parameter its name and its type, outside its function's body.
    pub(super) fn bind_placeholder(&mut self, param: &Param<'a>) -> Result<()> {
        if let Some(name) = param.label {
            let value =
                Value { declared: Some(param.ty), ..self.placeholder(param.ty, self.span())? };
            self.bind(self.scope, name, Entity::Variable(value.into(), None));
        }
        Ok(())
    }

    /// `None` for `...`.
    pub(super) fn parameter(&mut self) -> Result<Option<Param<'a>>> {
        if self.cursor.eat("...") {
            return Ok(None);
        }
        let ty = self.specifiers()?.ty;
        let declarator = self.declarator(ty, true)?;
        let ty = if self.cursor.is("(") { self.function_suffix() } else { declarator.ty };
        let ty = if matches!(ty.base, Base::Array(..) | Base::AnyFunction) {
            ty.decayed(self.arena)
        } else {
            ty
        };
        let default = self.cursor.eat("=").then_some(self.cursor.at);
        if default.is_some() {
            self.cursor.skip_term_to(&[","]);
        }
        let label = declarator.name.map(|at| match self.cursor.to(at - 1) {
            before if before.is("...") => self.current_element_name(before.ahead(1)),
            before => before.ahead(1),
        });
        Ok(Some(Param { name: declarator.name, label, ty, default }))
    }

    fn host_parameter(&mut self) -> Result<Option<Param<'a>>> {
        let start = self.cursor;
        self.parameter().or_else(|_| {
            self.cursor = start;
            self.cursor.skip_term_to(&[",", "="]);
            let default = self.cursor.eat("=").then_some(self.cursor.at);
            self.cursor.skip_term_to(&[","]);
            Ok(Some(Param { name: None, label: None, ty: Base::Unknown.into(), default }))
        })
    }

    /// The instance of a generic lambda whose `auto` parameters have these types.
    pub(super) fn with_parameter_types(
        &mut self,
        generic: Signature<'a>,
        types: &[CType<'a>],
    ) -> SignatureId {
        let key = &*self.arena.alloc_slice_fill_iter(types.iter().copied().map(Arg::Type));
        let params = generic
            .params
            .iter()
            .enumerate()
            .map(|(at, &param)| Param { ty: *types.get(at).unwrap_or(&param.ty), ..param });
        let instance = Signature { params: self.arena.alloc_slice_fill_iter(params), ..generic };
        *self
            .known_signatures
            .entry((generic.decl, key))
            .or_insert_with(|| self.signatures.push(instance))
    }

    /// `Class::name<args>`.
    pub(super) fn function_name(&self, id: SignatureId) -> String {
        let signature = &self.signatures[id];
        let name = match self.decls[signature.decl].name {
            CONSTRUCTOR => self.type_name(signature.result),
            CONVERSION => format!("to_{}", self.type_name(signature.result)),
            name if name.starts_with(|c: char| c.is_ascii_punctuation() && c != '_') => {
                format!("operator{name}")
            }
            name => name.into(),
        };
        let name = self.instance_name(&name, signature.args);
        self.owner(signature.decl)
            .map_or(name.clone(), |class| format!("{}::{name}", self.classes[class].name))
    }

    pub(super) fn is_on_device(&self, id: DeclId) -> bool {
        let decl = &self.decls[id];
        self.is_library(decl.at)
            || [Mark::Device, Mark::Global, Mark::Constexpr, Mark::Defaulted]
                .iter()
                .any(|&mark| decl.marks.has(mark))
    }

    /// Whether this is `template <> …`.
    pub(super) fn is_explicit_specialisation(&self, id: DeclId) -> bool {
        self.decls[id].header.is_some_and(|header| self.cursor.to(header).ahead(1) == ">")
    }
}
