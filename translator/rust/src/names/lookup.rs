//! Following a path through modules, imports, globs and links.

use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::ir::Span;
use rustc_hash::FxHashMap;
use syn::ext::IdentExt;

use super::{
    EXPAND_BY_HAND, ItemId, Link, Names, Namespace, Resolution, ScopeId, ScopeKind, Source, library,
};

/// Why a path has no [`Resolution`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    Missing,
    /// Several definitions fit, through globs or under different `cfg`s.
    Ambiguous,
    Module,
    /// The macro of this name may define it.
    Macro(String),
    /// A glob in a block may import it from a crate that has not been read.
    UnreadGlob,
    /// The path leaves the source at hand, as this path from the enclosing unit.
    Outside(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Module(ScopeId),
    Item(ItemId),
    Variant(ItemId, usize),
    Library(String),
    Outside(ScopeId, Vec<String>),
}

/// What a scope has under a name, as seen from another scope.
pub(super) type Question = (ScopeId, String, Namespace, ScopeId);
pub(super) type Found = Result<Target, Unresolved>;

impl Unresolved {
    pub(super) fn explain(&self, span: Span, path: &str) -> Diagnostic {
        let advice = library::advice(path);
        let (cause, remedy) = match self {
            Self::Missing => (format!("cannot find `{path}` in this scope"), advice.as_str()),
            Self::Ambiguous => (
                format!("`{path}` has several definitions"),
                "import one of them by name; the translator does not evaluate `cfg`",
            ),
            Self::Macro(name) => (format!("`{name}!` may define `{path}`"), EXPAND_BY_HAND),
            Self::UnreadGlob => (
                format!("cannot tell whether a `use …::*` in this function imports `{path}`"),
                "import the items by name, or move the `use` out to the module",
            ),
            Self::Module => (format!("`{path}` is a module"), "name an item in it"),
            Self::Outside(_) => (
                format!("cannot find the definition of `{path}`"),
                "kernels can use `#[gpu_device]` items, the items of a `#[gpu_module]`, and the prelude",
            ),
        };
        Diagnostic::error(span, cause, remedy)
    }
}

impl Names<'_> {
    /// Resolves a path given as [`segments`](super::segments).
    pub fn resolve_segments(
        &self,
        scope: ScopeId,
        path: &[String],
        namespace: Namespace,
    ) -> Result<Resolution, Unresolved> {
        let mut search = Search { names: self, asked: FxHashMap::default(), guesses: 0 };
        let (target, rest) = search.path(scope, path, namespace)?;
        match target {
            Target::Item(item) => Ok(Resolution::Item { item, rest }),
            Target::Variant(item, index) => Ok(Resolution::Variant { item, index }),
            Target::Library(path) => Ok(Resolution::Library(path)),
            Target::Module(_) => Err(Unresolved::Module),
            Target::Outside(_, path) => Err(Unresolved::Outside(path)),
        }
    }

    /// Whether the block itself defines or imports `name`, which then hides a variable or a generic
    /// parameter from outside it. A glob whose source has not been read is taken not to.
    pub fn block_defines(&self, block: ScopeId, name: &str, namespace: Namespace) -> bool {
        let mut search = Search { names: self, asked: FxHashMap::default(), guesses: 0 };
        match search.declared(block, name, namespace, block) {
            Ok(Target::Library(path)) => library::is_named_in(&path, namespace),
            Ok(_) | Err(Unresolved::Ambiguous) => true,
            Err(_) => false,
        }
    }

    /// Whether a path in `scope` starts at `std` or its like, and not at a module called `core`.
    fn starts_in_library(&self, scope: ScopeId, path: &[String]) -> bool {
        let is_users = |name: &String| {
            // `use std;` leaves the name as it was.
            let is_itself = |it: &Source| matches!(it, Source::Import(to) if to[..] == path[..1]);
            let scopes = self.lexical_scopes(scope).map(|id| &self.scopes[id.0]);
            scopes.filter_map(|it| it.bindings.get(name)).flatten().any(|it| !is_itself(&it.source))
        };
        path.first().is_some_and(|name| library::root(name).is_some() && !is_users(name))
    }

    fn is_named_in(&self, item: ItemId, namespace: Namespace) -> bool {
        match self.item(item).syntax {
            syn::Item::Fn(_) | syn::Item::Const(_) | syn::Item::Static(_) => {
                namespace == Namespace::Value
            }
            syn::Item::Struct(item) if !matches!(item.fields, syn::Fields::Named(_)) => true,
            _ => namespace == Namespace::Type,
        }
    }

    fn variant(&self, item: ItemId, name: &str) -> Found {
        let syn::Item::Enum(syntax) = self.item(item).syntax else {
            return Err(Unresolved::Missing);
        };
        let index = syntax.variants.iter().position(|variant| variant.ident.unraw() == name);
        index.map(|index| Target::Variant(item, index)).ok_or(Unresolved::Missing)
    }
}

/// One query. Imports may form cycles, so it asks each question only once.
struct Search<'n, 'a> {
    names: &'n Names<'a>,
    /// The answers so far. A question that is still open counts as answered with `Missing`.
    asked: FxHashMap<Question, Found>,
    /// How often such an answer was used. What rests on one holds for this query alone.
    guesses: usize,
}

impl Search<'_, '_> {
    /// Follows `path` as far as an item, and counts the segments that are left.
    fn path(
        &mut self,
        scope: ScopeId,
        path: &[String],
        namespace: Namespace,
    ) -> Result<(Target, usize), Unresolved> {
        let namespace_of =
            |at: usize| if at + 1 == path.len() { namespace } else { Namespace::Type };
        let (mut target, start) = match path {
            [] => return Err(Unresolved::Missing),
            [root, name, ..] if root.is_empty() => (self.external(scope, &path[..2], name), 2),
            [first, ..] => (self.first(scope, first, namespace_of(0))?, 1),
        };
        for (at, name) in path.iter().enumerate().skip(start) {
            if let Target::Item(_) = target {
                return Ok((target, path.len() - at));
            }
            target = self.member(&target, name, namespace_of(at), scope)?;
        }
        Ok((target, 0))
    }

    fn import(&mut self, scope: ScopeId, path: &[String], namespace: Namespace) -> Found {
        match (self.path(scope, path, namespace)?, path.last()) {
            ((target, 0), _) => Ok(target),
            ((Target::Item(item), 1), Some(name)) => self.names.variant(item, name),
            _ => Err(Unresolved::Missing),
        }
    }

    fn first(&mut self, scope: ScopeId, name: &str, namespace: Namespace) -> Found {
        let names = self.names;
        let (module, root) = (names.module_of(scope), names.root_of(scope));
        match name {
            "self" => Ok(Target::Module(module)),
            "super" => self.member(&Target::Module(module), name, namespace, scope),
            "crate" if matches!(names.scopes[root.0].kind, ScopeKind::Module(_)) => {
                Ok(Target::Module(root))
            }
            "crate" | "$crate" => Ok(Target::Outside(root, vec![name.to_owned()])),
            _ => self.lexical(scope, name, namespace),
        }
    }

    fn lexical(&mut self, scope: ScopeId, name: &str, namespace: Namespace) -> Found {
        let module = self.names.module_of(scope);
        for id in self.names.ancestors(scope) {
            match self.declared(id, name, namespace, scope) {
                Err(Unresolved::Missing) if id != module => {}
                Err(Unresolved::Missing) => break,
                found => return found,
            }
        }
        let is_unit = matches!(self.names.scopes[module.0].kind, ScopeKind::Unit(_));
        match library::in_every_scope(name) {
            _ if is_unit && library::root(name).is_none() => {
                Ok(self.outside(module, vec![name.to_owned()], namespace))
            }
            Some(path) => Ok(Target::Library(path)),
            None if namespace == Namespace::Type && !name.starts_with(char::is_uppercase) => {
                Ok(self.external(scope, &[name.to_owned()], name))
            }
            None => Err(Unresolved::Missing),
        }
    }

    /// Another crate.
    fn external(&self, scope: ScopeId, written: &[String], name: &str) -> Target {
        match (library::root(name), self.names.crates.get(name)) {
            (Some(root), _) => Target::Library(root.to_owned()),
            (None, Some(&root)) => Target::Module(root),
            (None, None) => Target::Outside(self.names.root_of(scope), written.to_vec()),
        }
    }

    fn member(&mut self, of: &Target, name: &str, namespace: Namespace, from: ScopeId) -> Found {
        let names = self.names;
        match of {
            &Target::Module(module) if name == "super" => Ok(names
                .parent_module(module)
                .map_or_else(|| Target::Outside(module, vec![name.to_owned()]), Target::Module)),
            &Target::Module(module) => match self.declared(module, name, namespace, from) {
                Err(Unresolved::Missing)
                    if matches!(names.scopes[module.0].kind, ScopeKind::Unit(_)) =>
                {
                    Ok(self.outside(module, vec!["self".to_owned(), name.to_owned()], namespace))
                }
                found => found,
            },
            Target::Library(path) => {
                Ok(Target::Library(library::canonical(&format!("{path}::{name}"))))
            }
            Target::Outside(unit, path) => {
                Ok(self.outside(*unit, [path, &[name.to_owned()][..]].concat(), namespace))
            }
            &Target::Item(item) => names.variant(item, name),
            Target::Variant(..) => Err(Unresolved::Missing),
        }
    }

    /// Follows the unit's link for `path`, if it has one.
    fn outside(&mut self, unit: ScopeId, path: Vec<String>, namespace: Namespace) -> Target {
        let linked = match &self.names.scopes[unit.0].kind {
            ScopeKind::Unit(links) => match links.get(&path.join("::")) {
                Some(Link::Library(path)) => Some(Target::Library(path.clone())),
                Some(Link::Item { unit, path }) => match &path[..] {
                    [name] => self.declared(*unit, name, namespace, *unit).ok(),
                    _ => self.import(*unit, path, namespace).ok(),
                },
                None => None,
            },
            _ => None,
        };
        linked.unwrap_or(Target::Outside(unit, path))
    }

    /// What `scope` itself defines or imports as `name`, of all that `from` may see.
    fn declared(&mut self, scope: ScopeId, name: &str, ns: Namespace, from: ScopeId) -> Found {
        let names = self.names;
        // Privacy depends only on the innermost scope around both.
        let around_both = names.ancestors(scope).find(|&id| names.is_visible(Some(id), from));
        let from = around_both.unwrap_or_else(|| names.root_of(from));
        let question = (scope, name.to_owned(), ns, from);
        if let Some(found) = names.cache.borrow().get(&question) {
            return found.clone();
        }
        if let Some(found) = self.asked.get(&question) {
            self.guesses += 1;
            return found.clone();
        }
        let (guesses, is_first) = (self.guesses, self.asked.is_empty());
        self.asked.insert(question.clone(), Err(Unresolved::Missing));
        let found = self
            .by_name(scope, name, ns, from)
            .unwrap_or_else(|| self.unnamed(scope, name, ns, from));
        if is_first {
            self.asked.clear();
        } else if self.guesses == guesses {
            self.asked.remove(&question);
        } else {
            self.asked.insert(question, found.clone());
            return found;
        }
        // Only globs take time to search.
        if names.scopes[scope.0].globs.iter().any(|glob| names.is_visible(glob.within, from)) {
            names.cache.borrow_mut().insert(question, found.clone());
        }
        found
    }

    /// `None` if no definition or import of that name hides the globs.
    fn by_name(
        &mut self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        from: ScopeId,
    ) -> Option<Found> {
        let names = self.names;
        let (mut candidates, mut is_hidden, mut is_certain) = (Vec::new(), false, false);
        for binding in names.scopes[scope.0].bindings.get(name)? {
            let found = match &binding.source {
                &Source::Item(item) if names.is_named_in(item, namespace) => Ok(Target::Item(item)),
                &Source::Module(id) if namespace == Namespace::Type => Ok(Target::Module(id)),
                Source::UnreadModule if namespace == Namespace::Type => {
                    Ok(Target::Outside(scope, vec![name.to_owned()]))
                }
                Source::Import(path)
                    if namespace == Namespace::Value
                        && library::is_module(path)
                        && names.starts_in_library(scope, path) =>
                {
                    Err(Unresolved::Missing)
                }
                Source::Import(path) => self.import(scope, path, namespace),
                _ => Err(Unresolved::Missing),
            };
            if found != Err(Unresolved::Missing) {
                is_hidden = true;
                is_certain |= !binding.is_conditional;
                candidates.extend(names.is_visible(binding.within, from).then_some(found));
            }
        }
        if is_hidden && !is_certain {
            candidates.push(self.unnamed(scope, name, namespace, from));
            // `only` would drop an import from outside, which here is a rival.
            candidates.retain(|found| *found != Err(Unresolved::Missing));
            if namespace == Namespace::Value && candidates.windows(2).any(|it| it[0] != it[1]) {
                return Some(Err(Unresolved::Ambiguous));
            }
        }
        is_hidden.then(|| only(candidates))
    }

    /// What a name means that `scope` does not visibly define or import.
    fn unnamed(&mut self, scope: ScopeId, name: &str, ns: Namespace, from: ScopeId) -> Found {
        let found = self.by_glob(scope, name, ns, from);
        let is_users = matches!(found, Ok(Target::Item(_)));
        match self.names.unexpanded.definer(scope, name, ns, is_users) {
            Some(suspect) => Err(Unresolved::Macro(suspect.to_owned())),
            None => found,
        }
    }

    fn by_glob(&mut self, scope: ScopeId, name: &str, ns: Namespace, from: ScopeId) -> Found {
        let names = self.names;
        let is_in_crates_block = names.module_of(scope) != scope
            && matches!(names.scopes[names.root_of(scope).0].kind, ScopeKind::Module(_));
        let mut candidates = Vec::new();
        for glob in &names.scopes[scope.0].globs {
            // A glob cannot supply the first name of its own path.
            if !names.is_visible(glob.within, from) || glob.path.first().is_some_and(|n| n == name)
            {
                continue;
            }
            candidates.push(match self.glob_source(scope, &glob.path) {
                Ok(Target::Module(module)) => self.declared(module, name, ns, from),
                Ok(Target::Item(item)) => names.variant(item, name),
                Ok(Target::Library(path)) => {
                    library::in_glob(&path, name).map(Target::Library).ok_or(Unresolved::Missing)
                }
                Ok(Target::Outside(..)) if is_in_crates_block => Err(Unresolved::UnreadGlob),
                _ => Err(Unresolved::Missing),
            });
        }
        only(candidates)
    }

    fn glob_source(&mut self, scope: ScopeId, path: &[String]) -> Found {
        if self.names.starts_in_library(scope, path) {
            return Ok(Target::Library(library::canonical(&path.join("::"))));
        }
        self.import(scope, path, Namespace::Type)
    }
}

/// The one target among the candidates. An import from outside counts only if there is no other,
/// since its namespace is unknown.
fn only(mut candidates: Vec<Found>) -> Found {
    candidates.retain(|found| *found != Err(Unresolved::Missing));
    let is_outside = |found: &Found| matches!(found, Ok(Target::Outside(..)));
    if !candidates.iter().all(is_outside) {
        candidates.retain(|found| !is_outside(found));
    }
    candidates.dedup();
    match candidates.len() {
        0 | 1 => candidates.pop().unwrap_or(Err(Unresolved::Missing)),
        _ => Err(Unresolved::Ambiguous),
    }
}
