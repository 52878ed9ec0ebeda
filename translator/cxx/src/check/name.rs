//! Parses a name, with its qualifiers and template arguments, and says what it stands for.

use super::Checker;
use super::scope::{Entity, GLOBAL, ScopeId};
use crate::error::{Result, reject};
use crate::syntax::{DeclKind, Position};
use crate::types::{Arg, Base, CType, DeclId};

pub enum Named<'a> {
    Namespace(ScopeId),
    Type(CType<'a>),
    /// A class or alias template without its arguments.
    Template(DeclId),
    Functions(Overloads<'a>),
    /// A variable or a constant, with the position of its name and its template arguments.
    Value(Entity<'a>, Position, Vec<Arg<'a>>),
    Unknown(Position),
}

/// The functions that a name may mean.
#[derive(Clone)]
pub struct Overloads<'a> {
    pub name: &'a str,
    pub decls: Vec<DeclId>,
    /// The template arguments, if any were written.
    pub args: Option<Vec<Arg<'a>>>,
    pub is_qualified: bool,
}

impl<'a> Overloads<'a> {
    pub fn new(name: &'a str, decls: Vec<DeclId>) -> Self {
        Self { name, decls, args: None, is_qualified: false }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn starts_name(&self) -> bool {
        let after_type = || self.cursor.to(self.cursor.to(self.cursor.at + 1).closer() + 1);
        self.cursor.is_identifier()
            || self.cursor.is("::")
            || self.cursor.is("decltype") && after_type().is("::")
    }

    pub(super) fn name(&mut self) -> Result<Named<'a>> {
        let key = (self.scope, self.cursor.at);
        if let Some(&(ty, end)) = self.known_names.get(&key) {
            self.cursor.at = end;
            return Ok(Named::Type(ty));
        }
        let within = self.cursor.eat("::").then_some(GLOBAL);
        let named = self.name_within(within)?;
        if let Named::Type(ty) = named {
            self.known_names.insert(key, (ty, self.cursor.at));
        }
        Ok(named)
    }

    pub(super) fn name_within(&mut self, mut within: Option<ScopeId>) -> Result<Named<'a>> {
        loop {
            let named = self.name_part(within)?;
            if !self.cursor.is("::") || matches!(named, Named::Unknown(_)) {
                return Ok(named);
            }
            within = Some(self.scope_named(named)?);
            self.cursor.bump();
        }
    }

    pub(super) fn scope_named(&mut self, named: Named<'a>) -> Result<ScopeId> {
        match named {
            Named::Namespace(scope) => Ok(scope),
            Named::Type(CType { base: Base::Class(class), .. }) => self.class_scope(class),
            Named::Type(CType { base: Base::Enum(id), .. }) => Ok(self.enums[id].scope),
            Named::Unknown(at) => self.unknown(at),
            _ => reject(
                self.span(),
                "what stands before `::` has no members",
                "name a class, an enum or a namespace",
            ),
        }
    }

    pub(super) fn namespace_name(&mut self) -> Result<Option<ScopeId>> {
        Ok(if let Named::Namespace(scope) = self.name()? { Some(scope) } else { None })
    }

    /// One name between `::`s.
    pub(super) fn name_part(&mut self, within: Option<ScopeId>) -> Result<Named<'a>> {
        self.cursor.eat("template");
        let at = self.cursor.at;
        if self.cursor.is("decltype") {
            return self.decltype().map(Named::Type);
        } else if !self.cursor.is_identifier() {
            return self.expected("a name");
        }
        let name = match self.cursor.bump().text {
            "operator" => self.cursor.operator_name(),
            name => name,
        };
        // Before `::`, only namespaces and types count.
        let is_qualifier = self.cursor.is("::");
        let found = match within {
            Some(scope) => self.lookup_in(scope, name),
            None => self.lookup(name, |entity| !is_qualifier || !self.is_value(entity)),
        };
        let found = self.pack_element(at, found)?;
        if found.is_empty() && within.is_some_and(|scope| self.is_whole(scope, name)) {
            let cause = format!("there is no member `{name}` here");
            return reject(self.span_at(at), cause, "check its spelling");
        }
        let named = self.interpret(name, at, found, within.is_some())?;
        self.with_arguments(named)
    }

    /// Whether this is a class, and would have the member if C++'s has. The library leaves out
    /// members of the classes in its namespaces.
    pub(super) fn is_whole(&self, scope: ScopeId, member: &str) -> bool {
        self.class_of(scope).is_some_and(|class| {
            let decl = &self.decls[self.classes[class].instance.0];
            !self.is_library(decl.at) || decl.scope == GLOBAL || member == "type"
        })
    }

    fn is_value(&self, entity: &Entity<'a>) -> bool {
        match *entity {
            Entity::Decl(id) => {
                matches!(self.decls[id].kind, DeclKind::Variable | DeclKind::Function)
            }
            Entity::Namespace(_) | Entity::Arg(Arg::Type(_) | Arg::Template(_) | Arg::Pack(_)) => {
                false
            }
            _ => true,
        }
    }

    fn interpret(
        &mut self,
        name: &'a str,
        at: Position,
        found: Vec<Entity<'a>>,
        is_qualified: bool,
    ) -> Result<Named<'a>> {
        let Some(last) = found.last().cloned() else { return Ok(Named::Unknown(at)) };
        let id = match last {
            Entity::Decl(id) => id,
            Entity::Namespace(scope) => return Ok(Named::Namespace(scope)),
            Entity::Arg(Arg::Type(ty)) => return Ok(Named::Type(ty)),
            Entity::Arg(Arg::Template(id)) => return Ok(Named::Template(id)),
            _ => return Ok(Named::Value(last, at, Vec::new())),
        };
        let decl = self.decls[id];
        let functions = |this: &mut Self| {
            Named::Functions(Overloads {
                is_qualified,
                ..Overloads::new(name, this.functions_among(&found))
            })
        };
        Ok(match decl.kind {
            DeclKind::Class if decl.header.is_some() => Named::Template(self.first_declaration(id)),
            DeclKind::Alias if decl.header.is_some() => Named::Template(id),
            DeclKind::Class | DeclKind::Enum | DeclKind::Alias => {
                Named::Type(self.declared_type(id, &[])?)
            }
            DeclKind::Function => functions(self),
            DeclKind::Variable if decl.header.is_some() => {
                Named::Value(Entity::Decl(self.first_declaration(id)), at, Vec::new())
            }
            DeclKind::Using => match self.read_apart(decl.start, decl.scope, Self::name)? {
                Named::Functions(_) => functions(self),
                named => named,
            },
            _ => Named::Value(last, at, Vec::new()),
        })
    }

    pub(super) fn functions_among(&mut self, entities: &[Entity<'a>]) -> Vec<DeclId> {
        let mut functions = Vec::new();
        for entity in entities {
            let Entity::Decl(id) = *entity else { continue };
            let decl = self.decls[id];
            if decl.kind == DeclKind::Function {
                functions.push(id);
            } else if decl.kind == DeclKind::Using
                && let Ok(Named::Functions(used)) =
                    self.read_apart(decl.start, decl.scope, Self::name)
            {
                functions.extend(used.decls);
            }
        }
        functions
    }

    /// Reads the template arguments that follow, if `named` is a template.
    fn with_arguments(&mut self, named: Named<'a>) -> Result<Named<'a>> {
        if !self.cursor.is("<") {
            return Ok(named);
        }
        let template = match named {
            Named::Template(template) => template,
            Named::Type(CType { base: Base::Param(index), .. }) => {
                let args = self.template_args()?;
                return Ok(Named::Type(
                    Base::Applied(index, self.arena.alloc_slice_copy(&args)).into(),
                ));
            }
            // Inside a class template, its own name also names the template.
            Named::Type(ty) if let Some((template, _)) = self.template_of(ty) => template,
            Named::Functions(set)
                if set.decls.iter().any(|&id| self.decls[id].header.is_some()) =>
            {
                return Ok(Named::Functions(Overloads {
                    args: Some(self.template_args()?),
                    ..set
                }));
            }
            Named::Value(Entity::Decl(id), at, _) if self.decls[id].header.is_some() => {
                return Ok(Named::Value(Entity::Decl(id), at, self.template_args()?));
            }
            _ => return Ok(named),
        };
        let args = self.template_args()?;
        self.declared_type(template, &args).map(Named::Type)
    }
}
