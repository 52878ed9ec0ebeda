//! Finding the impl that makes a bound hold.

use gridfold_tree::{Mutability, Span};

use super::{Bound, Outcome};
use crate::check::Checker;
use crate::check::annotations::Signature;
use crate::check::body::Item;
use crate::check::defs::{DefId, Syntax};
use crate::check::types::{Class, Head, Ty};

/// How deeply structs may nest in a `Plain` type.
const MAX_PLAIN_DEPTH: u32 = 32;
/// How deeply a type is looked into for a trait that is not checked.
const MAX_SURE_DEPTH: u32 = 4;

impl Checker<'_> {
    pub fn solve_bound(&mut self, bound: &Bound, span: Span) -> Outcome {
        let (def, subject) = (self.defs.get(bound.def), bound.args[0]);
        if def.is_marked("marker") {
            self.take_for_granted(subject, &def.name);
            return Outcome::Holds;
        }
        if self.types.is_unknown(subject) {
            return Outcome::Undecided;
        }
        let Head::Opaque(opaque) = self.types.surface(subject) else {
            let assumed = self.solve_by_assumption(bound, span);
            return assumed.unwrap_or_else(|| self.solve_by_type(bound, span));
        };
        if let Some(outcome) = self.solve_by_declaration(opaque, bound, span) {
            return outcome;
        }
        match self.solve_by_impl(bound, span) {
            // A trait that kernels do not have may have promised it, as a supertrait.
            Outcome::Fails if self.traits.attempts == 0 => self.solve_revealed(bound, span),
            outcome => outcome,
        }
    }

    /// Lets a bound hold that is not checked here, such as `Copy` or `Debug`. If the choice of a
    /// method rests on it, it counts as a guess unless the type plainly has the trait.
    pub fn take_for_granted(&mut self, ty: Ty, trait_: &str) {
        if self.traits.attempts > 0 && !self.surely_has(ty, trait_, MAX_SURE_DEPTH) {
            self.types.guesses += 1;
        }
    }

    fn surely_has(&mut self, ty: Ty, trait_: &str, depth: u32) -> bool {
        let has_own = match self.types.surface(ty) {
            _ if matches!(trait_, "Sized" | "Send" | "Sync") => return true,
            Head::Value(_) => return true,
            Head::Scalar(_) | Head::Var(_, Some(_)) => {
                let is_float = matches!(self.types.class(ty), Some(Class::Float | Class::Half));
                return matches!(trait_, "Copy" | "Debug" | "Display")
                    || !is_float && matches!(trait_, "Eq" | "Hash");
            }
            Head::Ref(Mutability::Const) | Head::Pointer(_) if trait_ == "Copy" => return true,
            Head::Opaque(_) => {
                let def = self.defs.in_library("", trait_);
                return def.is_some_and(|def| !self.declared_bounds(ty, def).is_empty());
            }
            Head::Tuple | Head::Array => true,
            Head::Adt(def) => self.defs.get(def).derives(trait_),
            _ => false,
        };
        has_own
            && depth > 0
            && self.types.args(ty).iter().all(|&arg| self.surely_has(arg, trait_, depth - 1))
    }

    pub fn solve_revealed(&mut self, bound: &Bound, span: Span) -> Outcome {
        let mut revealed = bound.clone();
        revealed.args[0] = self.types.reveal(bound.args[0]);
        self.solve_bound(&revealed, span)
    }

    fn solve_by_type(&mut self, bound: &Bound, span: Span) -> Outcome {
        let (def, subject) = (self.defs.get(bound.def), bound.args[0]);
        match if def.scope.is_library() { def.name.as_str() } else { "" } {
            "Plain" => self.is_plain(subject).into(),
            "OneOf" => {
                let mut choices = self.types.args(bound.args[1]).to_vec();
                choices.retain(|&choice| self.types.can_unify(&[choice], &[subject]));
                match choices[..] {
                    [] => Outcome::Fails,
                    [only] => self.types.unify(only, subject).into(),
                    _ => Outcome::Undecided,
                }
            }
            "FnMut" => {
                let Some(Signature { params, result }) = self.call_signature(subject, span) else {
                    return Outcome::Fails;
                };
                let params = self.types.make(Head::Tuple, &params);
                let result =
                    if self.types.head(result) == Head::Never { None } else { Some(result) };
                let mut results = bound.outputs.iter().zip(result);
                (self.types.unify(params, bound.args[1])
                    && results.all(|(output, result)| self.types.unify(output.1, result)))
                .into()
            }
            _ => self.solve_by_impl(bound, span),
        }
    }

    /// Whether every bit pattern is a value of the type, as far as it is known.
    pub fn is_plain(&mut self, ty: Ty) -> bool {
        self.is_plain_to(ty, MAX_PLAIN_DEPTH)
    }

    fn is_plain_to(&mut self, ty: Ty, depth: u32) -> bool {
        match self.types.head(ty) {
            _ if depth == 0 => false,
            Head::Scalar(scalar) => {
                !scalar.is_wide() && !matches!(scalar.class(), Class::Bool | Class::Char)
            }
            Head::Array => self.is_plain_to(self.types.arg(ty, 0), depth - 1),
            Head::Adt(def) => {
                let def = self.defs.get(def);
                matches!(def.syntax, Syntax::Struct(_))
                    && !def.scope.is_library()
                    && self
                        .fields_of(ty, 0)
                        .iter()
                        .all(|field| self.is_plain_to(field.1, depth - 1))
            }
            Head::Var(..) | Head::Error => true,
            _ => false,
        }
    }

    fn solve_by_impl(&mut self, bound: &Bound, span: Span) -> Outcome {
        let chosen = match self.select(bound, span) {
            Ok(chosen) => chosen,
            Err(outcome) => return outcome,
        };
        for (name, wanted) in &bound.outputs {
            let actual =
                match (self.defs.member(chosen.def, name), self.defs.member(bound.def, name)) {
                    (Some(own), _) => self.type_member(own, &chosen.args, span),
                    (None, Some(default)) => self.type_member(default, &bound.args, span),
                    (None, None) => self.inherited_output(bound, name, span),
                };
            if !actual.is_some_and(|actual| self.types.unify(actual, *wanted)) {
                return Outcome::Fails;
            }
        }
        Outcome::Holds
    }

    fn type_member(&mut self, member: DefId, args: &[Ty], span: Span) -> Option<Ty> {
        let def = self.defs.get(member);
        let Syntax::Type(Some(ty), _) = def.syntax else { return None };
        (def.params.len() == args.len())
            .then(|| self.lower_type(&self.env_of(member, args, span), ty))
    }

    /// An associated type that a supertrait declares.
    pub fn inherited_output(&mut self, bound: &Bound, name: &str, span: Span) -> Option<Ty> {
        let found = self.find_in_trait(Bound::new(bound.def, bound.args.clone()), name, span)?;
        let owner = self.defs.get(found.def).parent?;
        Some(self.project(Bound::new(owner, found.args), name, span))
    }

    /// The one impl that can apply, with its arguments. Its own bounds are required.
    pub fn select(&mut self, bound: &Bound, span: Span) -> Result<Item, Outcome> {
        let frozen: Vec<_> = bound.args.iter().map(|&ty| self.types.freeze(ty)).collect();
        let key = Item { def: bound.def, args: frozen };
        if let Some(known) = self.traits.selected.get(&key) {
            return Ok(known.clone());
        }
        let is_known = self.types.open_variables(&key.args).is_empty();
        let mut candidates = self.impls_of(bound.def);
        candidates.retain(|&id| self.attempt(|this| this.match_impl(id, bound, span)).is_some());
        if candidates.len() > 1 {
            candidates.retain(|&id| self.attempt(|this| this.confirm(id, bound, span)).is_some());
        }
        let &[only] = &candidates[..] else {
            return Err(if candidates.is_empty() { Outcome::Fails } else { Outcome::Undecided });
        };
        self.assume_no_impl_for_default(bound, span);
        let (errors, pending) = (self.frame.errors.len(), self.frame.pending.len());
        let args = self.confirm(only, bound, span);
        let is_clean = self.frame.errors.drain(errors..).count() == 0;
        let args = args.filter(|_| is_clean).ok_or(Outcome::Fails)?;
        let chosen =
            Item { def: only, args: args.iter().map(|&ty| self.types.freeze(ty)).collect() };
        let is_final = is_known && self.types.open_variables(&chosen.args).is_empty();
        // Outside an attempt, what has been inferred and required stays so.
        if self.traits.attempts == 0 || (is_final && self.frame.pending.len() == pending) {
            self.traits.selected.insert(key, chosen.clone());
        }
        Ok(chosen)
    }

    fn confirm(&mut self, id: DefId, bound: &Bound, span: Span) -> Option<Vec<Ty>> {
        let args = self.match_impl(id, bound, span)?;
        self.require_own_bounds(id, &args, span);
        Some(args)
    }

    /// The impl's arguments, if its header fits the bound.
    fn match_impl(&mut self, id: DefId, bound: &Bound, span: Span) -> Option<Vec<Ty>> {
        let (def, subject) = (self.defs.get(id), bound.args[0]);
        let Syntax::Impl(Some(path), self_ty) = def.syntax else { return None };
        if def.is_marked("derived") && !self.is_derived(subject, bound.def) {
            return None;
        }
        let args = self.fresh_arguments(id);
        let env = self.env_of(id, &args, span);
        let self_ty = self.lower_type(&env, self_ty);
        let is_opaque = matches!(self.types.surface(subject), Head::Opaque(_));
        if (is_opaque && !self.types.is_unknown(self_ty))
            || self.types.has_error(self_ty)
            || !self.types.unify(self_ty, subject)
        {
            return None;
        }
        let header = self.lower_trait_ref(&env, self_ty, path)?;
        self.types.unify_all(&header.args, &bound.args).then_some(args)
    }

    fn is_derived(&self, ty: Ty, trait_: DefId) -> bool {
        match self.types.surface(ty) {
            Head::Tuple => true,
            Head::Adt(def) => self.defs.get(def).derives(&self.defs.get(trait_).name),
            Head::Closure(_) | Head::Function(_) | Head::Constructor(_) => {
                self.defs.get(trait_).name == "Clone"
            }
            _ => false,
        }
    }
}
