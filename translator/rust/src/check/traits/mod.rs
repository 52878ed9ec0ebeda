//! Obligations: what must hold of a body's types, and what follows for its variables.

mod opaque;
mod select;

use gridfold_core::diagnostic::Diagnostic;
use gridfold_tree::Span;
use rustc_hash::FxHashMap;

use super::Checker;
use super::body::{Item, Operator};
use super::defs::{DefId, Subject};
use super::types::{Head, Ty};

/// How deeply traits may depend on one another.
const MAX_TRAIT_DEPTH: u32 = 40;

/// `args[0]: Trait<args[1..], outputs..>`.
#[derive(Clone)]
pub struct Bound {
    pub def: DefId,
    pub args: Vec<Ty>,
    /// Associated types, of the trait or of its supertraits.
    pub outputs: Vec<(String, Ty)>,
    /// Which of the three traits of closures is meant. All of them have one `def`.
    pub call: Call,
}

/// What a call does to the closure. A later kind serves wherever an earlier one is wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Consumes,
    Changes,
    Reads,
}

impl Bound {
    pub fn new(def: DefId, args: Vec<Ty>) -> Self {
        Self { def, args, outputs: Vec::new(), call: Call::Changes }
    }

    pub fn with_output(mut self, name: &str, ty: Ty) -> Self {
        self.outputs.push((name.into(), ty));
        self
    }
}

#[derive(Clone)]
pub enum Goal {
    Holds(Bound),
    /// The operands and the result. Numbers need no trait, and infer more than one could.
    Operator(Operator, [Ty; 3]),
}

/// A goal that could not be decided yet.
pub struct Obligation {
    pub goal: Goal,
    pub span: Span,
    /// Nothing new can be learnt until one of these variables is bound.
    waits_for: Vec<Ty>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Holds,
    Undecided,
    Fails,
}

impl From<bool> for Outcome {
    fn from(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }
}

#[derive(Default)]
pub struct Traits {
    /// What is known of each opaque type.
    opaque: Vec<opaque::Opaque>,
    /// The `where` clauses on types that hold opaque ones, such as `&T: Add`.
    assumed: Vec<Bound>,
    /// The impl for each trait and list of arguments.
    selected: FxHashMap<Item, Item>,
    /// The number of enclosing calls of [`Checker::attempt`].
    pub attempts: u32,
    depth: u32,
    /// Makes every goal fail until the outermost has, so that a cycle costs little.
    has_overflowed: bool,
}

impl Checker<'_> {
    pub fn require(&mut self, bound: Bound, span: Span) {
        self.pursue(Goal::Holds(bound), span);
    }

    /// Decides the goal now, or as soon as that is possible.
    pub fn pursue(&mut self, goal: Goal, span: Span) {
        let (inputs, outputs) = match &goal {
            Goal::Holds(bound) => (&bound.args[..], bound.outputs.iter().map(|o| o.1).collect()),
            Goal::Operator(_, types) => (&types[..2], vec![types[2]]),
        };
        if !inputs.iter().any(|&ty| self.types.has_error(ty)) {
            match self.solve(&goal, span) {
                Outcome::Holds => return,
                Outcome::Undecided => {
                    let waits_for = self.types.open_variables(inputs);
                    return self.frame.pending.push(Obligation { goal, span, waits_for });
                }
                // Nobody reads the errors of an attempt.
                Outcome::Fails if self.traits.attempts > 0 => {
                    return self.frame.errors.push(Diagnostic::error(span, "", ""));
                }
                Outcome::Fails => self.explain_failure(&goal, span),
            }
        }
        let error = self.types.error();
        for ty in outputs.into_iter().chain(inputs.iter().copied().skip(1)) {
            self.types.unify(ty, error);
        }
    }

    fn solve(&mut self, goal: &Goal, span: Span) -> Outcome {
        self.traits.has_overflowed |= self.traits.depth >= MAX_TRAIT_DEPTH;
        if self.traits.has_overflowed {
            return Outcome::Fails;
        }
        self.traits.depth += 1;
        let outcome = match goal {
            Goal::Holds(bound) => self.solve_bound(bound, span),
            &Goal::Operator(operator, types) => self.solve_operator(operator, types, span),
        };
        self.traits.depth -= 1;
        self.traits.has_overflowed &= self.traits.depth > 0;
        outcome
    }

    /// Learns all that the pending obligations can tell.
    pub fn settle(&mut self) {
        loop {
            let types = &self.types;
            let is_ready = |o: &mut Obligation| o.waits_for.iter().any(|&v| types.resolve(v) != v);
            let ready: Vec<_> = self.frame.pending.extract_if(.., is_ready).collect();
            if ready.is_empty() {
                return;
            }
            ready.into_iter().for_each(|Obligation { goal, span, .. }| self.pursue(goal, span));
        }
    }

    /// What `work` gives if it causes no error. Everything that it has inferred is undone.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (start, errors) = (self.types.snapshot(), self.frame.errors.len());
        let pending = std::mem::take(&mut self.frame.pending);
        self.traits.attempts += 1;
        let result = work(self).inspect(|_| self.settle());
        self.traits.attempts -= 1;
        self.frame.pending = pending;
        self.types.roll_back(start);
        let is_clean = self.frame.errors.drain(errors..).count() == 0;
        result.filter(|_| is_clean)
    }

    pub fn may_hold(&mut self, bound: Bound, span: Span) -> bool {
        let tried = self.attempt(|this| {
            this.require(bound, span);
            Some(())
        });
        tried.is_some()
    }

    /// An associated type.
    pub fn project(&mut self, bound: Bound, name: &str, span: Span) -> Ty {
        let output = self.types.fresh();
        self.require(bound.with_output(name, output), span);
        output
    }

    /// The paths of a trait's supertraits.
    fn supertrait_paths<'p>(def: &super::defs::Def<'p>) -> Vec<&'p syn::Path> {
        let of_self = def.predicates.iter().filter(|p| matches!(p.0, Subject::Param(0)));
        of_self.map(|&(_, path)| path).collect()
    }

    /// Whether the trait or one of its supertraits has a member of that name.
    pub fn inherits(&mut self, def: DefId, name: &str) -> bool {
        let (mut seen, mut next) = (vec![def], 0);
        while let Some(&def) = seen.get(next) {
            if self.defs.member(def, name).is_some() {
                return true;
            }
            let def = self.defs.get(def);
            for path in Self::supertrait_paths(&def) {
                let parent = self.trait_named(def.scope, path);
                seen.extend(parent.filter(|parent| !seen.contains(parent)));
            }
            next += 1;
        }
        false
    }

    /// A member of the trait or of a supertrait, with the arguments of the trait that declares it.
    pub fn find_in_trait(&mut self, mut bound: Bound, name: &str, span: Span) -> Option<Item> {
        for _ in 0..MAX_TRAIT_DEPTH {
            if let Some(def) = self.defs.member(bound.def, name) {
                return Some(Item { def, args: bound.args });
            }
            let env = self.env_of(bound.def, &bound.args, span);
            let path =
                Self::supertrait_paths(&self.defs.get(bound.def)).into_iter().find(|path| {
                    self.trait_named(env.scope, path).is_some_and(|def| self.inherits(def, name))
                })?;
            bound = self.lower_trait_ref(&env, bound.args[0], path)?;
        }
        None
    }

    fn explain_failure(&mut self, goal: &Goal, span: Span) {
        let bound = match goal {
            Goal::Holds(bound) => bound,
            &Goal::Operator(operator, types) => {
                return self.explain_operator(operator, types, span);
            }
        };
        let (def, ty) = (self.defs.get(bound.def), self.show(bound.args[0]));
        let name = self.show_applied(&def.name, &bound.args[1..]);
        let is_users = matches!(self.types.head(bound.args[0]), Head::Adt(def)
            if !self.defs.get(def).scope.is_library());
        let (cause, remedy) = match def.name.as_str() {
            "FnMut" => (
                format!("`{ty}` cannot be called with `{}` here", self.show(bound.args[1])),
                "give a closure or a function with these parameters and the expected result".into(),
            ),
            "Plain" => (
                format!("`{ty}` is not `Plain`"),
                "use numbers, arrays of them, or a `#[repr(C)]` struct that derives `Plain`".into(),
            ),
            "Atomic" | "AtomicInteger" => (
                format!("this atomic operation does not exist for `{ty}`"),
                "use a 32- or 64-bit integer, or a float for all but the bitwise ones".into(),
            ),
            "FromIterator" if !is_users => (
                "kernels cannot allocate".into(),
                "fill an array: `std::array::from_fn(|i| ..)`".into(),
            ),
            "From" | "Into" => {
                (format!("`{ty}` does not implement `{name}`"), "convert numbers with `as`".into())
            }
            _ if !bound.outputs.is_empty()
                && self.may_hold(Bound::new(bound.def, bound.args.clone()), span) =>
            {
                let (output, wanted) = &bound.outputs[0];
                let cause = format!("the `{output}` of `{ty}` is not `{}`", self.show(*wanted));
                (cause, "convert it, or change the expected type".into())
            }
            _ if is_users => (
                format!("`{ty}` does not implement `{name}`"),
                "implement it in the type's `#[gpu_module]`, or derive it below `#[gpu_device]`"
                    .into(),
            ),
            _ => (
                format!("`{ty}` does not implement `{name}`"),
                format!("use a type that is `{name}`"),
            ),
        };
        self.error(span, cause, remedy);
    }
}
