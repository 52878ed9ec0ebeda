//! Type parameters as their function's body sees them: through their bounds alone.

use gridfold_tree::Span;

use super::{Bound, MAX_TRAIT_DEPTH, Outcome};
use crate::check::Checker;
use crate::check::body::Item;
use crate::check::defs::{DefId, Param, ParamKind, Syntax, trait_paths};
use crate::check::frame::Env;
use crate::check::types::{Head, Ty};

#[derive(Default)]
pub struct Opaque {
    /// As messages show it. Empty for an `impl Trait`.
    name: String,
    /// With all their supertraits.
    bounds: Vec<Bound>,
    /// The associated types that no bound fixes. They are opaque too.
    outputs: Vec<(Item, Ty)>,
}

impl Checker<'_> {
    /// The environment in which the body of `item` is checked.
    pub fn inner_env(&mut self, item: &Item) -> Env {
        let def = self.defs.get(item.def);
        if def.scope.is_library() {
            return self.env_of(item.def, &item.args, Span::default());
        }
        let hide = |(param, &arg): (&Param<'_>, &Ty)| match param.kind {
            ParamKind::Const(..) => arg,
            _ => self.new_opaque(&param.name, arg),
        };
        let args: Vec<_> = def.params.iter().zip(&item.args).map(hide).collect();
        let env = self.env_of(item.def, &args, self.names.span(def.token));
        for owner in def.parent.into_iter().chain([item.def]) {
            if matches!(self.defs.get(owner).syntax, Syntax::Trait) {
                self.declare(Bound::new(owner, args[..def.inherited].to_vec()), env.blame, 0);
            }
            self.each_bound(&env, owner, |this, bound| this.declare(bound, env.blame, 0));
        }
        env
    }

    pub fn opaque_name(&self, opaque: usize) -> &str {
        match self.traits.opaque[opaque].name.as_str() {
            "" => "impl Trait",
            name => name,
        }
    }

    pub fn new_opaque(&mut self, name: &str, ty: Ty) -> Ty {
        self.traits.opaque.push(Opaque { name: name.into(), ..Opaque::default() });
        let revealed = self.types.reveal(ty);
        self.types.make(Head::Opaque(self.traits.opaque.len() - 1), &[revealed])
    }

    /// Records the bound and its supertraits.
    pub fn declare(&mut self, bound: Bound, span: Span, depth: u32) {
        let Head::Opaque(opaque) = self.types.surface(bound.args[0]) else {
            return self.assume(bound);
        };
        let known = &mut self.traits.opaque[opaque].bounds;
        match known.iter_mut().find(|old| old.def == bound.def && old.args == bound.args) {
            Some(old) => {
                old.call = old.call.max(bound.call);
                return old.outputs.extend(bound.outputs);
            }
            None if depth > MAX_TRAIT_DEPTH => return,
            None => known.push(bound.clone()),
        }
        let env = self.env_of(bound.def, &bound.args, span);
        for path in Self::supertrait_paths(&self.defs.get(bound.def)) {
            if let Some(mut parent) = self.lower_bound(&env, bound.args[0], path) {
                let mut inherited = bound.outputs.clone();
                inherited.retain(|(name, _)| self.defs.member(bound.def, name).is_none());
                parent.outputs.extend(inherited);
                self.declare(parent, span, depth + 1);
            }
        }
    }

    fn assume(&mut self, mut bound: Bound) {
        bound.args = bound.args.iter().map(|&ty| self.types.freeze(ty)).collect();
        if self.types.all_concrete(&bound.args).is_some_and(|revealed| revealed != bound.args) {
            self.traits.assumed.push(bound);
        }
    }

    /// `None` unless a `where` clause says just this.
    pub fn solve_by_assumption(&mut self, goal: &Bound, span: Span) -> Option<Outcome> {
        let types = &mut self.types;
        let is_same = |bound: &&Bound| {
            bound.def == goal.def
                && goal.args.iter().map(|&ty| types.freeze(ty)).eq(bound.args.iter().copied())
        };
        let assumed = self.traits.assumed.iter().find(is_same)?.clone();
        let mut revealed = Bound::new(goal.def, self.types.all_concrete(&goal.args)?);
        for (name, wanted) in &goal.outputs {
            match assumed.outputs.iter().find(|output| output.0 == *name) {
                Some(output) if !self.types.unify(output.1, *wanted) => {
                    return Some(Outcome::Fails);
                }
                Some(_) => {}
                None => revealed = revealed.with_output(name, *wanted),
            }
        }
        Some(self.solve_bound(&revealed, span))
    }

    /// The declared bounds of `ty` that are of this trait.
    pub fn declared_bounds(&self, ty: Ty, def: DefId) -> Vec<Bound> {
        let Head::Opaque(opaque) = self.types.surface(ty) else { return Vec::new() };
        self.traits.opaque[opaque].bounds.iter().filter(|bound| bound.def == def).cloned().collect()
    }

    /// `None` if no declared bound fits.
    pub fn solve_by_declaration(
        &mut self,
        opaque: usize,
        goal: &Bound,
        span: Span,
    ) -> Option<Outcome> {
        let mut fitting = self.declared_bounds(goal.args[0], goal.def);
        fitting.retain(|bound| self.types.can_unify(&bound.args, &goal.args));
        if fitting.len() > 1 && !self.types.open_variables(&goal.args).is_empty() {
            return Some(Outcome::Undecided);
        }
        let declared = fitting.first()?;
        self.types.unify_all(&declared.args, &goal.args);
        let holds = goal.outputs.iter().all(|(name, wanted)| {
            let actual = match declared.outputs.iter().find(|output| output.0 == *name) {
                Some(output) => Some(output.1),
                None => self.opaque_output(opaque, declared, name, span),
            };
            actual.is_some_and(|actual| self.types.unify(actual, *wanted))
        });
        Some(holds.into())
    }

    fn opaque_output(
        &mut self,
        opaque: usize,
        bound: &Bound,
        name: &str,
        span: Span,
    ) -> Option<Ty> {
        let Some(member) = self.defs.member(bound.def, name) else {
            return self.inherited_output(bound, name, span);
        };
        let key = Item { def: member, args: bound.args.clone() };
        if let Some(known) = self.traits.opaque[opaque].outputs.iter().find(|known| known.0 == key)
        {
            return Some(known.1);
        }
        let actual = self.types.fresh();
        let plain = Bound::new(bound.def, bound.args.clone()).with_output(name, actual);
        if self.solve_revealed(&plain, span) == Outcome::Fails {
            return None;
        }
        let Some(actual) = self.types.concrete(actual) else { return Some(actual) };
        let output = self.new_opaque(name, actual);
        self.traits.opaque[opaque].outputs.push((key, output));
        if let Syntax::Type(_, Some(bounds)) = self.defs.get(member).syntax {
            let env = self.env_of(bound.def, &bound.args, span);
            for path in trait_paths(bounds) {
                if let Some(bound) = self.lower_bound(&env, output, path) {
                    self.declare(bound, span, 0);
                }
            }
        }
        Some(output)
    }
}
