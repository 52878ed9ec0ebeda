//! The state of the body that is being checked, and how errors are recorded.

use std::rc::Rc;

use gridfold_core::diagnostic::Diagnostic;
use gridfold_tree::Span;
use quote::ToTokens;
use rustc_hash::FxHashMap;

use super::assumptions::Assumption;
use super::body::{Capture, Item, Label, LocalId};
use super::defs::{DefId, Scope};
use super::traits::Obligation;
use super::types::{Head, Ty};
use super::{Checked, Checker, Reported};

/// How deeply expressions, types and constants may nest, all together. It bounds the stack.
const MAX_DEPTH: u32 = 5000;
/// How many of them one kernel may need. Aliases and impls can multiply the work at each level.
const MAX_STEPS: u32 = 3_000_000;

/// What the names in a piece of syntax mean.
#[derive(Clone)]
pub struct Env {
    /// Whose generic parameters are in scope.
    pub def: Option<DefId>,
    pub args: Rc<[Ty]>,
    pub scope: Scope,
    /// The place to blame for a bound that does not hold.
    pub blame: Span,
}

impl Default for Env {
    fn default() -> Self {
        Self { def: None, args: Rc::default(), scope: Scope::Library(""), blame: Span::default() }
    }
}

#[derive(Default)]
pub struct Frame {
    pub env: Env,
    /// The user's code that led here. Errors in the library are shown there.
    pub origin: Span,
    pub errors: Vec<Diagnostic>,
    pub pending: Vec<Obligation>,
    /// The variables that take a default if nothing decides them: those of literals, and those
    /// that only `!` has flowed into.
    pub defaulted: Vec<Ty>,
    /// The functions and consts that are named, which are checked even if this body fails.
    pub uses: Vec<(Item, Span)>,
    pub assumptions: Vec<Assumption>,
    /// What the closures without `move` change, each with the closure's number.
    pub lent: Vec<(usize, Capture)>,
    /// The closures that change a variable which has been replaced since.
    pub outdated: Vec<(usize, LocalId)>,
    pub flow: Flow,
}

/// The part of a frame that follows the syntax of one function.
#[derive(Default)]
pub struct Flow {
    pub variables: Variables,
    /// The enclosing loops and labelled blocks, innermost last.
    pub targets: Vec<Target>,
    /// The enclosing closures, innermost last.
    pub closures: Vec<OpenClosure>,
    /// What `return` gives. A constant has nothing to return from.
    pub result: Option<Ty>,
    /// Whether control cannot reach this point.
    pub diverges: bool,
}

pub struct Target {
    pub label: Label,
    pub is_loop: bool,
    /// The type of the value that `break` may give.
    pub value: Option<Ty>,
    pub is_left: bool,
}

pub struct OpenClosure {
    /// Variables before this one are captured.
    pub first_local: LocalId,
    pub captures: Vec<Capture>,
}

/// The variables in scope.
#[derive(Default)]
pub struct Variables {
    /// `None` where an item of an inner block hides the variable.
    by_name: FxHashMap<String, Vec<Option<LocalId>>>,
    order: Vec<String>,
}

impl Variables {
    pub fn declare(&mut self, name: String, local: Option<LocalId>) {
        self.by_name.entry(name.clone()).or_default().push(local);
        self.order.push(name);
    }

    pub fn hide(&mut self, is_hidden: impl Fn(&str) -> bool) {
        let hidden: Vec<_> = self.by_name.keys().filter(|name| is_hidden(name)).cloned().collect();
        hidden.into_iter().for_each(|name| self.declare(name, None));
    }

    pub fn get(&self, name: &str) -> Option<LocalId> {
        *self.by_name.get(name)?.last()?
    }

    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// Forgets all that was declared since the mark.
    pub fn leave(&mut self, mark: usize) {
        for name in self.order.drain(mark..) {
            self.by_name.get_mut(&name).and_then(Vec::pop);
        }
    }
}

impl Checker<'_> {
    pub fn error(
        &mut self,
        span: Span,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Reported {
        self.report(Diagnostic::error(span, cause, remedy))
    }

    pub fn report(&mut self, mut diagnostic: Diagnostic) -> Reported {
        if self.has_given_up(diagnostic.span) {
            return Reported;
        }
        diagnostic.span = self.or_origin(diagnostic.span);
        self.frame.errors.push(diagnostic);
        Reported
    }

    /// The library's code has no place of its own.
    pub fn or_origin(&self, span: Span) -> Span {
        if span.line == 0 { self.frame.origin } else { span }
    }

    pub fn env_of(&self, def: DefId, args: &[Ty], blame: Span) -> Env {
        Env { def: Some(def), args: args.into(), scope: self.defs.get(def).scope, blame }
    }

    /// The place of a small node.
    pub fn place(&self, env: &Env, node: &impl ToTokens) -> Span {
        if env.scope.is_library() { env.blame } else { self.names.span_of(node) }
    }

    /// The place of a small node of the current body.
    pub fn span_of(&self, node: &impl ToTokens) -> Span {
        self.place(&self.frame.env, node)
    }

    pub fn span_between(&self, first: proc_macro2::Span, last: proc_macro2::Span) -> Span {
        let is_library = self.frame.env.scope.is_library();
        if is_library { self.frame.env.blame } else { self.names.spans.between(first, last) }
    }

    pub fn span(&self, token: proc_macro2::Span) -> Span {
        self.span_between(token, token)
    }

    /// Whether a limit has been reached. Nothing more is checked then, and nothing more reported.
    pub fn has_given_up(&mut self, span: Span) -> bool {
        let is_over = self.depth > MAX_DEPTH || self.steps > MAX_STEPS || self.types.is_exhausted();
        if is_over && self.limit.is_none() {
            let cause = "this is too complex, or is defined in terms of itself";
            let remedy = "break the cycle, or split it into functions with declared types";
            self.limit = Some(Diagnostic::error(self.or_origin(span), cause, remedy));
        }
        self.limit.is_some()
    }

    /// Runs `work` one level deeper, unless that is too deep.
    pub fn nested<T>(
        &mut self,
        span: Span,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.nested_by(1, span, work)
    }

    /// As [`Self::nested`], for work whose stack frames are as large as `levels` expressions.
    pub fn nested_by<T>(
        &mut self,
        levels: u32,
        span: Span,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.steps = self.steps.saturating_add(1);
        self.depth += levels;
        let result = if self.has_given_up(span) { Err(Reported) } else { work(self) };
        self.depth -= levels;
        result
    }

    /// Runs `work` with inference of its own, and keeps its errors whatever becomes of the caller.
    pub fn in_new_frame<T>(
        &mut self,
        env: Env,
        origin: Span,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let frame = Frame { env, origin: self.or_origin(origin), ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, frame);
        let attempts = std::mem::take(&mut self.traits.attempts);
        let result = self.nested_by(4, origin, work);
        self.traits.attempts = attempts;
        let errors = std::mem::replace(&mut self.frame, outer).errors;
        let result = if errors.is_empty() { result } else { Err(Reported) };
        self.reported.extend(errors);
        result
    }

    /// Ends inference: applies the defaults, and reports what is still undecided.
    pub fn finish_inference(&mut self) -> Checked<()> {
        self.settle();
        let defaulted = std::mem::take(&mut self.frame.defaulted);
        for wants_class in [true, false] {
            for &variable in &defaulted {
                let default = match self.types.surface(variable) {
                    Head::Var(_, Some(class)) => self.default_of(class),
                    Head::Var(_, None) if !wants_class => self.types.unit(),
                    _ => continue,
                };
                self.types.unify(variable, default);
            }
            self.settle();
        }
        let undecided = std::mem::take(&mut self.frame.pending);
        match undecided.first() {
            _ if !self.frame.errors.is_empty() => Err(Reported),
            Some(obligation) => Err(self.needs_annotation(obligation.span)),
            None => {
                self.close_assumptions();
                Ok(())
            }
        }
    }

    pub fn needs_annotation(&mut self, span: Span) -> Reported {
        let remedy = "give a type, as in `let x: f32 = ..`, `sum::<f32>()` or `|x: f32| ..`";
        self.error(span, "the type here cannot be inferred", remedy)
    }
}
