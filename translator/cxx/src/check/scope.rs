//! Scopes, and the search for a name through them.

use std::ops::Deref;

use gridfold_core::define_ids;
use gridfold_tree::LaunchValue;
use rustc_hash::FxHashMap;

use super::Checker;
use super::pack::Expansion;
use super::value::Value;
use crate::error::Result;
use crate::syntax::{Decl, DeclKind, Item, Mark, Position};
use crate::types::{Arg, Base, CType, ClassId, DeclId, Number};

define_ids! {
    ScopeId;
}

pub const GLOBAL: ScopeId = ScopeId(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind<'a> {
    Namespace(&'a str),
    Class(ClassId),
    /// Holds template arguments.
    Template,
    Block,
}

pub struct Scope<'a> {
    pub kind: ScopeKind<'a>,
    pub parent: Option<ScopeId>,
    /// Each entity with the position from which it is visible.
    names: FxHashMap<&'a str, Vec<(Position, Entity<'a>)>>,
    /// Its declarations, in order.
    pub decls: Vec<DeclId>,
    /// The scopes of a class's bases.
    pub bases: Vec<ScopeId>,
    /// Those of them that depend on a template argument.
    pub dependent_bases: Vec<ScopeId>,
    /// Each `using namespace`, and its position.
    usings: Vec<(ScopeId, Position)>,
    /// The arguments that a template's scope holds.
    pub args: &'a [Arg<'a>],
    /// For the scope in which the pattern before a `...` is read.
    pub expansion: Option<Expansion>,
}

/// What a name can stand for.
#[derive(Clone)]
pub enum Entity<'a> {
    Decl(DeclId),
    Namespace(ScopeId),
    /// Of this enum.
    Enumerator(DeclId),
    /// A template argument, an enumerator whose value is known, or a class's own name.
    Arg(Arg<'a>),
    /// With the frame that it lives in, or `None` if all can see it.
    Variable(Box<Value<'a>>, Option<u64>),
    Launch(LaunchValue),
    /// A function's parameter pack of this length. Each of its parameters has a name of its own.
    Parameters(usize),
}

impl Entity<'_> {
    pub fn pack_len(&self) -> Option<usize> {
        match *self {
            Self::Arg(Arg::Pack(args)) => Some(args.len()),
            Self::Parameters(len) => Some(len),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub syntax: Decl<'a>,
    pub scope: ScopeId,
}

impl<'a> Deref for Declared<'a> {
    type Target = Decl<'a>;

    fn deref(&self) -> &Decl<'a> {
        &self.syntax
    }
}

impl<'a> Scope<'a> {
    fn new(kind: ScopeKind<'a>, parent: Option<ScopeId>) -> Self {
        let (names, decls, bases, dependent_bases, usings) = Default::default();
        Self {
            kind,
            parent,
            names,
            decls,
            bases,
            dependent_bases,
            usings,
            args: &[],
            expansion: None,
        }
    }

    pub fn global() -> Self {
        let mut scope = Self::new(ScopeKind::Namespace(""), None);
        for (name, value) in [
            ("threadIdx", LaunchValue::ThreadIdx),
            ("blockIdx", LaunchValue::BlockIdx),
            ("blockDim", LaunchValue::BlockDim),
            ("gridDim", LaunchValue::GridDim),
        ] {
            scope.names.insert(name, vec![(0, Entity::Launch(value))]);
        }
        for (name, number) in [("__half", Number::Half), ("__nv_bfloat16", Number::Bfloat)] {
            scope.names.insert(name, vec![(0, Entity::Arg(Arg::Type(number.into())))]);
        }
        scope
    }
}

impl<'a> Checker<'a> {
    pub(super) fn new_scope(&mut self, kind: ScopeKind<'a>, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope::new(kind, Some(parent)))
    }

    pub(super) fn in_block<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.scope;
        self.scope = self.new_scope(ScopeKind::Block, outer);
        let result = read(self);
        self.scope = outer;
        result
    }

    pub(super) fn bind(&mut self, scope: ScopeId, name: &'a str, entity: Entity<'a>) {
        let from = match entity {
            _ if self.class_of(scope).is_some() => 0,
            Entity::Decl(id) | Entity::Enumerator(id) => self.decls[id].at,
            Entity::Variable(..) => self.cursor.at,
            _ => 0,
        };
        self.scopes[scope].names.entry(name).or_default().push((from, entity));
    }

    pub(super) fn bind_type(&mut self, scope: ScopeId, name: &'a str, ty: CType<'a>) {
        self.bind(scope, name, Entity::Arg(Arg::Type(ty)));
    }

    /// `scope` and those around it.
    pub(super) fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    pub(super) fn class_of(&self, scope: ScopeId) -> Option<ClassId> {
        if let ScopeKind::Class(class) = self.scopes[scope].kind { Some(class) } else { None }
    }

    pub(super) fn is_member(&self, entity: &Entity<'a>) -> bool {
        matches!(*entity, Entity::Decl(id) if self.owner(id).is_some())
    }

    /// The declarations of that name in exactly this scope, wherever they stand.
    pub(super) fn decls_named(&self, scope: ScopeId, name: &str) -> Vec<DeclId> {
        let entities = self.scopes[scope].names.get(name).into_iter().flatten();
        entities
            .filter_map(|(_, entity)| if let Entity::Decl(id) = entity { Some(*id) } else { None })
            .collect()
    }

    pub(super) fn declare(&mut self, items: Vec<Item<'a>>, scope: ScopeId) {
        for item in items {
            match item {
                Item::Namespace(name, items) => {
                    let inner = match self.scopes[scope].names.get(name).and_then(|all| all.last())
                    {
                        Some(&(_, Entity::Namespace(inner))) => inner,
                        _ => {
                            let inner = self.new_scope(ScopeKind::Namespace(name), scope);
                            self.bind(scope, name, Entity::Namespace(inner));
                            inner
                        }
                    };
                    self.declare(items, inner);
                }
                // The namespace may be in a missing header. Then its names are unknown where used.
                Item::UsingNamespace(at) => {
                    if let Ok(Some(used)) = self.read_apart(at, scope, Self::namespace_name) {
                        self.scopes[scope].usings.push((used, at));
                    }
                }
                Item::Decl(syntax) => drop(self.declare_one(syntax, scope)),
            }
        }
    }

    pub(super) fn declare_one(&mut self, syntax: Decl<'a>, scope: ScopeId) -> DeclId {
        let id = self.decls.push(Declared { syntax, scope });
        self.scopes[scope].decls.push(id);
        if matches!(syntax.kind, DeclKind::Class | DeclKind::Enum) {
            self.tags.insert((scope, syntax.start), id);
        }
        if let (DeclKind::Enum, Some(body)) = (syntax.kind, syntax.body)
            && !matches!(self.cursor.to(syntax.start).ahead(1), "class" | "struct")
        {
            let mut cursor = self.cursor.to(body);
            while cursor.eat("{") || cursor.eat(",") {
                self.bind(scope, cursor.text(), Entity::Enumerator(id));
                cursor.skip_to(&[","]);
            }
        }
        match syntax.kind {
            DeclKind::Instantiation | DeclKind::Request => {}
            _ if syntax.qualifier.is_some() => {
                self.outside.entry(syntax.name).or_default().push(id)
            }
            _ => self.bind(scope, syntax.name, Entity::Decl(id)),
        }
        id
    }

    /// What a scope itself declares under `name`, before the cursor unless it is a class.
    fn own(&self, scope: ScopeId, name: &str) -> impl Iterator<Item = Entity<'a>> {
        let all = self.scopes[scope].names.get(name).into_iter().flatten();
        all.filter(|(from, _)| *from <= self.cursor.at).map(|(_, entity)| entity.clone())
    }

    /// Adds the namespaces that `scope` uses, directly or not.
    fn add_usings(&self, scope: ScopeId, used: &mut Vec<ScopeId>) {
        for &(namespace, at) in &self.scopes[scope].usings {
            if at < self.cursor.at && !used.contains(&namespace) {
                used.push(namespace);
                self.add_usings(namespace, used);
            }
        }
    }

    /// `scope::name`. Of several entities the last counts, unless they are functions.
    pub(super) fn lookup_in(&self, scope: ScopeId, name: &str) -> Vec<Entity<'a>> {
        let (mut used, mut found) = (Vec::new(), self.lookup_member(scope, name, &[]));
        self.add_usings(scope, &mut used);
        if found.is_empty() || scope == GLOBAL {
            found.splice(..0, used.into_iter().flat_map(|namespace| self.own(namespace, name)));
        }
        found
    }

    fn lookup_member(&self, scope: ScopeId, name: &str, skipped: &[ScopeId]) -> Vec<Entity<'a>> {
        let (mut pending, mut seen) = (vec![scope], Vec::new());
        while let Some(scope) = pending.pop() {
            let found: Vec<_> = self.own(scope, name).collect();
            if !found.is_empty() {
                return found;
            }
            if !self.scopes[scope].bases.is_empty() && !seen.contains(&scope) {
                seen.push(scope);
                pending.extend(
                    self.scopes[scope].bases.iter().rev().filter(|base| !skipped.contains(base)),
                );
            }
        }
        Vec::new()
    }

    /// An unqualified name: the entities that are `wanted`, in the nearest scope that has any.
    pub(super) fn lookup(
        &self,
        name: &str,
        wanted: impl Fn(&Entity<'a>) -> bool,
    ) -> Vec<Entity<'a>> {
        let mut used = Vec::new();
        for scope in self.ancestors(self.scope) {
            self.add_usings(scope, &mut used);
            // A used namespace's names appear in the nearest namespace around both.
            let here =
                used.iter().filter(|&&used| self.ancestors(used).any(|outer| outer == scope));
            let mut found: Vec<_> = here.flat_map(|&used| self.own(used, name)).collect();
            found.extend(self.lookup_member(scope, name, &self.scopes[scope].dependent_bases));
            found.retain(&wanted);
            if !found.is_empty() {
                return found;
            }
        }
        // C++ does not look into a dependent base, but some compilers do when all else fails.
        let classes = self.ancestors(self.scope).filter(|&scope| self.class_of(scope).is_some());
        let mut inherited = classes.map(|class| {
            self.lookup_member(class, name, &[]).into_iter().filter(&wanted).collect::<Vec<_>>()
        });
        inherited.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Whether the tokens from `start` to the cursor name a template parameter, or something that
    /// a template declares.
    pub(super) fn is_dependent(&self, start: Position) -> bool {
        let scopes: Vec<_> = self.ancestors(self.scope).map(|scope| &self.scopes[scope]).collect();
        let outermost = scopes.iter().rposition(|scope| scope.kind == ScopeKind::Template);
        scopes[..outermost.map_or(0, |at| at + 1)].iter().any(|scope| {
            (start..self.cursor.at).any(|at| scope.names.contains_key(self.cursor.to(at).text()))
        })
    }

    /// The functions that the types of a call's arguments bring in: their friends, and the members
    /// of their namespaces.
    pub(super) fn lookup_by_arguments(&mut self, name: &str, types: &[CType<'a>]) -> Vec<DeclId> {
        let in_template =
            self.ancestors(self.scope).any(|scope| self.scopes[scope].kind == ScopeKind::Template);
        let mut found = Vec::new();
        for ty in self.associated_types(types) {
            let Some(home) = self.home_scope(ty) else { continue };
            for scope in self.ancestors(home) {
                let is_namespace = matches!(self.scopes[scope].kind, ScopeKind::Namespace(_));
                found.extend(self.decls_named(scope, name).into_iter().filter(|&id| {
                    let decl = &self.decls[id];
                    let is_visible = is_namespace && (in_template || decl.at < self.cursor.at);
                    decl.kind == DeclKind::Function && (is_visible || decl.marks.has(Mark::Friend))
                }));
                if is_namespace {
                    break;
                }
            }
        }
        found
    }

    /// The classes and enums that these types lead to, with their bases and template arguments.
    fn associated_types(&mut self, types: &[CType<'a>]) -> Vec<CType<'a>> {
        let (mut pending, mut all) = (types.to_vec(), Vec::new());
        while let Some(ty) = pending.pop().map(|ty| ty.unreferenced().innermost().bare()) {
            pending.extend(ty.pointee());
            if all.contains(&ty) {
                continue;
            }
            all.push(ty);
            let Some(class) = ty.class() else { continue };
            all.extend(
                self.lineage(class).into_iter().skip(1).map(|base| CType::from(Base::Class(base))),
            );
            for arg in Arg::flatten(self.classes[class].instance.1) {
                if let Arg::Type(ty) = arg {
                    pending.push(ty);
                }
            }
        }
        all
    }

    /// `outer::inner::name`.
    pub(super) fn qualified_name(&self, decl: DeclId) -> String {
        let mut path = vec![self.decls[decl].name];
        for scope in self.ancestors(self.decls[decl].scope).filter(|&scope| scope != GLOBAL) {
            if let ScopeKind::Namespace(name) = self.scopes[scope].kind {
                path.insert(0, name);
            }
        }
        path.join("::")
    }
}
