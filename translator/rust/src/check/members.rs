//! Finding the method, const or type that a name means on a type, in rustc's order.

use gridfold_tree::{Mutability, Span};
use rustc_hash::FxHashMap;

use super::body::Item;
use super::defs::{DefId, Defs, Param, ParamKind, Scope, Syntax};
use super::display::closest;
use super::frame::Env;
use super::traits::Bound;
use super::types::{Head, Ty};
use super::{Checked, Checker, Reported};
use crate::names::{ScopeId, library};

/// The user's traits and impls.
#[derive(Default)]
pub struct Index {
    /// The members of traits and of inherent impls.
    by_name: FxHashMap<String, Vec<DefId>>,
    trait_impls: Vec<DefId>,
    /// The library's impls and the user's, for the traits that have been asked about.
    by_trait: FxHashMap<DefId, Vec<DefId>>,
    /// The members that the present search has found to fit only by a guess.
    guessed: Vec<DefId>,
}

impl Index {
    /// Takes in the impls of the types that have been met since the last call.
    fn update(&mut self, defs: &mut Defs<'_>) {
        for id in std::mem::take(&mut defs.unindexed) {
            let owner = defs.user(id);
            if let Syntax::Impl(Some(_), _) = defs.get(owner).syntax {
                self.trait_impls.push(owner);
                self.by_trait.clear();
                continue;
            }
            for &member in &defs.get(owner).members {
                self.by_name.entry(defs.get(member).name.clone()).or_default().push(member);
            }
        }
    }
}

/// One way to use a member: the type of its `self` parameter, or its `Self` type.
#[derive(Clone, Copy)]
enum Subject {
    Receiver(Ty),
    Owner(Ty),
}

/// Lower ranks hide higher ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The type's own, or from a bound of a type parameter.
    Inherent,
    /// Of a trait that is in scope.
    Imported,
    /// Of a trait that may be in scope: a macro cannot see every `use`.
    Possible,
}

/// A method, and how its receiver is adjusted.
pub struct Method {
    /// With the arguments of its trait or impl.
    pub item: Item,
    /// The position in the list of types that was searched.
    pub step: usize,
    pub borrow: Option<Mutability>,
}

impl Checker<'_> {
    pub fn impls_of(&mut self, trait_: DefId) -> Vec<DefId> {
        self.members.update(&mut self.defs);
        if let Some(known) = self.members.by_trait.get(&trait_) {
            return known.clone();
        }
        let (def, library) = (self.defs.get(trait_), self.defs.library);
        let mut impls = self.members.trait_impls.clone();
        impls.retain(|&id| {
            let block = self.defs.get(id);
            matches!(block.syntax, Syntax::Impl(Some(path), _)
                if self.trait_named(block.scope, path) == Some(trait_))
        });
        if def.scope.is_library() {
            impls.extend(library.impls(&def.name).iter().map(|&id| self.defs.entry(id)));
        }
        self.members.by_trait.insert(trait_, impls.clone());
        impls
    }

    /// The members called `name` that code in `scope` may mean. The library never means the user's.
    fn candidates(&mut self, scope: Scope, name: &str) -> Vec<DefId> {
        let mut found = Vec::new();
        for &entry in self.defs.library.owners(name) {
            let owner = self.defs.entry(entry);
            if !matches!(self.defs.get(owner).syntax, Syntax::Impl(Some(_), _)) {
                found.extend(self.defs.member(owner, name));
            }
        }
        if !scope.is_library() {
            self.members.update(&mut self.defs);
            found.retain(|&member| self.defs.get(member).is_public);
            found.extend(self.members.by_name.get(name).into_iter().flatten());
        }
        found
    }

    /// Unifies `member` with the subject. Gives its owner's arguments and `Self`.
    fn fit(&mut self, member: DefId, subject: Subject, span: Span) -> Option<(Vec<Ty>, Ty)> {
        let def = self.defs.get(member);
        let mut args = self.fresh_arguments(member);
        let env = self.env_of(member, &args, span);
        let self_ty = self.self_type(&env).filter(|&ty| !self.types.has_error(ty))?;
        let (own, given) = match (subject, def.syntax) {
            (Subject::Owner(ty), _) => (self_ty, ty),
            (Subject::Receiver(ty), Syntax::Function(signature, _)) => {
                let receiver = signature.inputs.first()?;
                signature.receiver()?;
                (self.lower_param(&env, receiver), ty)
            }
            _ => return None,
        };
        args.truncate(def.inherited);
        self.types.unify(own, given).then_some((args, self_ty))
    }

    fn rank(&mut self, env: &Env, member: DefId, subject: Subject, base: Ty) -> Option<Rank> {
        let owner = self.defs.get(member).parent?;
        let def = self.defs.get(owner);
        // Such a type has only what its traits give it.
        let is_abstract = |this: &Self, ty| {
            matches!(this.types.surface(ty), Head::Opaque(_) | Head::Var(_, Some(_)))
        };
        let guesses = self.types.guesses;
        let rank = self.attempt(|this| {
            let (args, self_ty) = this.fit(member, subject, env.blame)?;
            // A const parameter has its value here, and so fits an impl for just that value.
            let is_for_some = args.len() < this.types.args(self_ty).len();
            this.types.guesses += u64::from(
                is_for_some && matches!(def.syntax, Syntax::Impl(..)) && this.has_const_params(env),
            );
            let rank = if !matches!(def.syntax, Syntax::Trait) {
                (!is_abstract(this, base)).then_some(Rank::Inherent)?
            } else if !this.declared_bounds(self_ty, owner).is_empty()
                || (def.is_marked("inherent")
                    && !is_abstract(this, self_ty)
                    && this.is_own_to_float(self_ty, &this.defs.get(member).name))
            {
                Rank::Inherent
            } else if this.is_in_scope(env, owner) {
                Rank::Imported
            } else {
                Rank::Possible
            };
            this.require_owner(owner, &args, env.blame);
            Some(rank)
        })?;
        self.members.guessed.extend((self.types.guesses != guesses).then_some(member));
        Some(rank)
    }

    fn has_const_params(&self, env: &Env) -> bool {
        let is_const = |param: &Param<'_>| matches!(param.kind, ParamKind::Const(..));
        env.def.is_some_and(|def| self.defs.get(def).params.iter().any(is_const))
    }

    fn is_in_scope(&mut self, env: &Env, trait_: DefId) -> bool {
        let def = self.defs.get(trait_);
        let enclosing = env.def.and_then(|def| self.defs.get(def).parent);
        let implemented = match enclosing.map(|id| self.defs.get(id).syntax) {
            Some(Syntax::Impl(Some(path), _)) => self.trait_named(env.scope, path),
            _ => enclosing,
        };
        env.scope.is_library()
            || (def.scope.is_library() && library::in_every_scope(&def.name).is_some())
            || implemented == Some(trait_)
            || self.trait_at(env.scope, std::slice::from_ref(&def.name)) == Some(trait_)
            || matches!(env.scope, Scope::User(scope) if self.is_imported(scope, trait_))
    }

    /// Whether a `use` in `scope` or around it brings the trait in, under whatever name.
    fn is_imported(&mut self, scope: ScopeId, trait_: DefId) -> bool {
        let (names, name) = (self.names, self.defs.get(trait_).name.clone());
        names.lexical_scopes(scope).any(|scope| {
            let mut paths = names.imports(scope).into_iter().map(|(_, path)| path);
            paths.any(|path| {
                path.last() == Some(&name)
                    && self.trait_at(Scope::User(scope), path) == Some(trait_)
            })
        })
    }

    /// The first of `subjects` that has such a member, and the member. Each subject comes with the
    /// type that it was made from.
    fn pick(
        &mut self,
        env: &Env,
        candidates: &[DefId],
        subjects: &[(Subject, Ty)],
    ) -> Checked<Option<(usize, DefId)>> {
        self.members.guessed.clear();
        let Some((at, found)) = self.first_fit(env, candidates, subjects)? else { return Ok(None) };
        if self.may_be_passed_over(env, found) {
            let others: Vec<_> = candidates.iter().copied().filter(|&it| it != found).collect();
            if let Some((_, other)) = self.first_fit(env, &others, subjects)? {
                return Err(self.ambiguous(env, found, other));
            }
        }
        Ok(Some((at, found)))
    }

    /// Whether rustc may find that the user's member does not apply, is private, or is removed by a
    /// `#[cfg]`.
    fn may_be_passed_over(&self, env: &Env, member: DefId) -> bool {
        let def = self.defs.get(member);
        let (Scope::User(from), Scope::User(own), Some(item)) = (env.scope, def.scope, def.item)
        else {
            return false;
        };
        self.members.guessed.contains(&member)
            || def.is_private && !self.names.shares_privacy(own, from)
            || self.names.is_conditional(item, from)
    }

    /// Whether the type's own impls have a member of that name.
    pub fn has_inherent(&mut self, env: &Env, ty: Ty, name: &str) -> bool {
        self.candidates(env.scope, name).into_iter().any(|member| {
            !self.is_of_trait(member)
                && !self.defs.get(member).scope.is_library()
                && self.attempt(|this| this.fit(member, Subject::Owner(ty), env.blame)).is_some()
        })
    }

    fn is_of_trait(&self, member: DefId) -> bool {
        let owner = self.defs.get(member).parent;
        owner.is_some_and(|owner| matches!(self.defs.get(owner).syntax, Syntax::Trait))
    }

    fn first_fit(
        &mut self,
        env: &Env,
        candidates: &[DefId],
        subjects: &[(Subject, Ty)],
    ) -> Checked<Option<(usize, DefId)>> {
        let mut possible: Option<(usize, DefId)> = None;
        for (at, &(subject, base)) in subjects.iter().enumerate() {
            let rank = |&member: &DefId| Some((self.rank(env, member, subject, base)?, member));
            let mut fitting: Vec<_> = candidates.iter().filter_map(rank).collect();
            fitting.sort_by_key(|&(rank, _)| rank);
            match (&fitting[..], possible) {
                ([], _) => {}
                (&[(_, found), ..], Some((_, earlier))) if found != earlier => {
                    return Err(self.ambiguous(env, earlier, found));
                }
                (_, Some(_)) => {}
                (&[(a, first), (b, second), ..], None) if a == b => {
                    return Err(self.ambiguous(env, first, second));
                }
                (&[(Rank::Possible, found), ..], None) => possible = Some((at, found)),
                (&[(_, found), ..], None) => return Ok(Some((at, found))),
            }
        }
        Ok(possible)
    }

    fn ambiguous(&mut self, env: &Env, a: DefId, b: DefId) -> Reported {
        let name = &self.defs.get(a).name;
        let owners = [a, b].into_iter().filter_map(|def| self.defs.get(def).parent);
        let owner = owners.map(|id| self.defs.get(id).name.clone()).find(|name| !name.is_empty());
        let remedy = match owner {
            Some(owner) => format!("name the one that you mean, as in `{owner}::{name}(..)`"),
            None => {
                "give the type's generic arguments; the translator does not evaluate `cfg`".into()
            }
        };
        self.error(env.blame, format!("several items called `{name}` may apply here"), remedy)
    }

    /// The method for a receiver that can become each of `steps`, in order.
    pub fn find_method(&mut self, env: &Env, steps: &[Ty], name: &str) -> Checked<Method> {
        const BORROWS: [Option<Mutability>; 3] =
            [None, Some(Mutability::Const), Some(Mutability::Mut)];
        let (mut subjects, mut adjustments) = (Vec::new(), Vec::new());
        for (step, &ty) in steps.iter().enumerate() {
            // An inherent method that takes `&self` belongs to the type behind the reference.
            let is_ref = matches!(self.types.surface(ty), Head::Ref(_));
            let base = if is_ref { self.types.arg(ty, 0) } else { ty };
            for borrow in BORROWS {
                if borrow.is_none() && self.types.surface(ty) == Head::Slice {
                    continue;
                }
                adjustments.push((step, borrow));
                let receiver = borrow.map_or(ty, |borrow| self.types.reference(borrow, ty));
                subjects.push((Subject::Receiver(receiver), base));
            }
        }
        let candidates = self.candidates(env.scope, name);
        match self.pick(env, &candidates, &subjects)? {
            Some((at, def)) => {
                let (args, _) = self.fit(def, subjects[at].0, env.blame).ok_or(Reported)?;
                let (step, borrow) = adjustments[at];
                if !self.defs.get(def).scope.is_library() {
                    steps[..=step]
                        .iter()
                        .try_for_each(|&ty| self.refuse_if_std_has(env, ty, name))?;
                }
                for &(subject, _) in &subjects[..at] {
                    let (Subject::Receiver(passed) | Subject::Owner(passed)) = subject;
                    self.assume_no_method(env, passed, name);
                }
                if self.is_of_trait(def) {
                    self.assume_no_inherent(env, subjects[at].1, name);
                }
                Ok(Method { item: Item { def, args }, step, borrow })
            }
            None => Err(self.missing(env, steps, "method", name, !candidates.is_empty())),
        }
    }

    /// The function or const `ty::name`, with its owner's arguments.
    pub fn find_associated(&mut self, env: &Env, ty: Ty, name: &str) -> Checked<Item> {
        let mut candidates = self.candidates(env.scope, name);
        candidates.retain(|&def| !matches!(self.defs.get(def).syntax, Syntax::Type(..)));
        let subject = Subject::Owner(ty);
        let picked = self.pick(env, &candidates, &[(subject, ty)])?;
        let fitted = picked.and_then(|(_, def)| Some((def, self.fit(def, subject, env.blame)?.0)));
        match fitted {
            Some((def, args)) => {
                if !self.defs.get(def).scope.is_library() {
                    self.refuse_if_std_has(env, ty, name)?;
                }
                self.assume_no_inherent(env, ty, name);
                Ok(Item { def, args })
            }
            None => {
                Err(self.missing(env, &[ty], "function or const", name, !candidates.is_empty()))
            }
        }
    }

    /// The associated type `ty::name` of any trait that `ty` has, with the trait's arguments.
    pub fn find_associated_type(&mut self, env: &Env, ty: Ty, name: &str) -> Option<Item> {
        let mut candidates = self.candidates(env.scope, name);
        candidates.retain(|&def| matches!(self.defs.get(def).syntax, Syntax::Type(..)));
        candidates.into_iter().find_map(|def| {
            let owner = self.defs.get(def).parent?;
            let mut args = self.fresh_arguments(owner);
            *args.first_mut()? = ty;
            self.may_hold(Bound::new(owner, args.clone()), env.blame).then_some(Item { def, args })
        })
    }

    fn missing(
        &mut self,
        env: &Env,
        steps: &[Ty],
        kind: &str,
        name: &str,
        exists: bool,
    ) -> Reported {
        let ty = steps.iter().find(|&&ty| !matches!(self.types.surface(ty), Head::Ref(_)));
        let ty = *ty.unwrap_or(&steps[0]);
        let is_capital = |name: &str| name.starts_with(char::is_uppercase);
        let users = self.members.by_name.keys().map(String::as_str);
        let similar = closest(
            name,
            self.defs
                .library
                .member_names()
                .map(|name| name as &str)
                .chain(users)
                .filter(|other| is_capital(other) == is_capital(name)),
        );
        let remedy = match (self.types.surface(ty), name) {
            (Head::Var(_, Some(_)), _) => {
                "give the number a type, as in `2.0f32` or `let x: u32`".into()
            }
            (Head::Str, _) => {
                "kernels have text only in messages: use bytes, as in `b\"text\"`".into()
            }
            (Head::Opaque(_), _) => "add a bound that has it, such as `T: Float`".into(),
            (Head::Adt(def), _) if !self.defs.get(def).scope.is_library() => {
                "its `impl` must be in a `#[gpu_module]`; import a trait inside the function".into()
            }
            (_, "to_vec" | "to_owned" | "to_string" | "concat" | "repeat") => {
                "kernels cannot allocate: copy into a fixed-size array".into()
            }
            (_, "as_ptr" | "as_mut_ptr") => "use `ptr(x)` or `ptr_mut(x)`".into(),
            _ => match similar.filter(|_| !exists) {
                Some(similar) => format!("did you mean `{similar}`?"),
                None => "see docs/language.md for what kernels have".into(),
            },
        };
        let cause = format!("`{}` has no {kind} `{name}` in a kernel", self.show(ty));
        self.error(env.blame, cause, remedy)
    }
}
