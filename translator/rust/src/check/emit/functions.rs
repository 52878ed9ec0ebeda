//! The program's functions: one for each instantiation and each closure, built when it is reached.

use gridfold_tree::{self as tree, FunctionId, Mutability, Span};
use rustc_hash::FxHashSet;

use super::Emitter;
use crate::check::body::{Body, Capture, Closure, Item, PatKind};
use crate::check::defs::Syntax;
use crate::check::traits::{Bound, Outcome};
use crate::check::{Checked, Checker, Reported};

/// Limits that only generic recursion reaches.
const MAX_TYPE_DEPTH: u32 = 48;
const MAX_FUNCTIONS: usize = 20_000;

/// A closure refers to unchanged variables larger than this, and copies the rest.
const MAX_COPIED_BYTES: u64 = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Item(Item),
    Closure(usize),
}

pub enum Progress {
    /// With the place in the user's code that first needed it.
    Wanted(Source, Span),
    Building,
    Built {
        callees: Vec<FunctionId>,
        is_sound: bool,
    },
}

impl Checker<'_> {
    /// The impl's own version of a trait's member. Anything else is its own implementation.
    pub fn implementation(&mut self, item: Item, span: Span) -> Checked<Item> {
        let def = self.defs.get(item.def);
        let is_trait = |&owner: &_| matches!(self.defs.get(owner).syntax, Syntax::Trait);
        let Some(owner) = def.parent.filter(is_trait) else { return Ok(item) };
        let (inherited, own) = item.args.split_at(def.inherited);
        let bound = Bound::new(owner, inherited.iter().map(|&ty| self.types.reveal(ty)).collect());
        let mut chosen = match self.select(&bound, span) {
            Ok(chosen) => chosen,
            Err(Outcome::Undecided) => return Err(self.needs_annotation(span)),
            Err(_) => {
                self.require(bound, span);
                return Err(Reported);
            }
        };
        self.settle();
        let block = self.defs.get(chosen.def);
        let has_default =
            matches!(def.syntax, Syntax::Function(_, Some(_)) | Syntax::Const(_, Some(_)))
                && (block.scope.is_library() || !def.is_marked("required"));
        chosen.args.extend(own);
        // The library's own members are not the user's to replace.
        let member = self.defs.member(chosen.def, &def.name);
        match member.filter(|_| def.is_public || block.scope.is_library()) {
            Some(def) if self.defs.get(def).params.len() == chosen.args.len() => {
                Ok(Item { def, args: chosen.args })
            }
            None if block.has_macro_members => {
                let cause = format!("a macro in this impl may define `{}`", def.name);
                Err(self.error(self.names.span(block.token), cause, "write out its members"))
            }
            None if has_default => Ok(item),
            _ => {
                let cause = format!("this impl has no `{}` like its trait's", def.name);
                Err(self.error(
                    self.names.span(block.token),
                    cause,
                    "define it as the trait declares it",
                ))
            }
        }
    }

    /// The implementation of `item`, with all its arguments known.
    pub(super) fn instance(&mut self, item: &Item, span: Span) -> Checked<Item> {
        let concrete = |this: &mut Self, Item { def, args }: &Item| {
            let args = args.iter().map(|&ty| this.concrete(ty, span)).collect::<Checked<_>>()?;
            Ok(Item { def: *def, args })
        };
        let item = concrete(self, item)?;
        let item = self.implementation(item, span)?;
        concrete(self, &item)
    }

    /// The function for an [instance](Self::instance). [`Self::complete`] builds it.
    pub fn function(&mut self, item: Item, span: Span) -> Checked<FunctionId> {
        let is_deep = item.args.iter().any(|&ty| self.types.depth(ty) > MAX_TYPE_DEPTH);
        if is_deep || self.output.progress.len() > MAX_FUNCTIONS {
            return Err(self.error(span, "kernels cannot use recursion", "write a loop"));
        }
        Ok(self.want(Source::Item(item), span))
    }

    pub(super) fn want(&mut self, source: Source, span: Span) -> FunctionId {
        let (origin, output) = (self.or_origin(span), &mut self.output);
        *output.functions.entry(source).or_insert_with_key(|source| {
            output.progress.push(Progress::Wanted(source.clone(), origin));
            output.program.functions.push(tree::Function::new("", tree::Ty::unit(), origin))
        })
    }

    /// Builds these functions and all that they call.
    pub fn complete(&mut self, mut wanted: Vec<FunctionId>, span: Span) -> Checked<()> {
        let (mut seen, mut all_are_sound) = (FxHashSet::default(), true);
        while let Some(id) = wanted.pop() {
            if !seen.insert(id) {
                continue;
            }
            let progress =
                match std::mem::replace(&mut self.output.progress[id], Progress::Building) {
                    Progress::Wanted(source, origin) => self.build(id, &source, origin),
                    Progress::Building => {
                        let cause = "this constant calls a function that needs its value";
                        return Err(self.error(span, cause, "break the cycle"));
                    }
                    built => built,
                };
            if let Progress::Built { callees, is_sound } = &progress {
                wanted.extend(callees.iter().rev());
                all_are_sound &= is_sound;
            }
            self.output.progress[id] = progress;
        }
        if all_are_sound { Ok(()) } else { Err(Reported) }
    }

    fn build(&mut self, id: FunctionId, source: &Source, origin: Span) -> Progress {
        let mut callees = Vec::new();
        let function = self.in_new_frame(Default::default(), origin, |this| {
            let (name, span, body, closure) = match source {
                Source::Item(item) => {
                    let body = this.check_item(item).inspect_err(|_| callees = this.salvage())?;
                    let def = this.defs.get(item.def);
                    (
                        this.show_applied(&def.name, &item.args),
                        this.frame.env.blame,
                        body.into(),
                        None,
                    )
                }
                Source::Closure(id) => {
                    let closure = this.closures[*id].clone();
                    ("closure".into(), closure.body.value.span, closure.body.clone(), Some(closure))
                }
            };
            let result = this.tree_type(body.result, span)?;
            let mut emitter = Emitter::new(this, tree::Function::new(name, result, span));
            let emitted = emitter.function(&body, closure.as_deref());
            callees = emitter.callees;
            emitted.map(|()| emitter.function)
        });
        let is_sound =
            function.map(|function| self.output.program.functions[id] = function).is_ok();
        Progress::Built { callees, is_sound }
    }

    /// Checks a function or a const as the whole of the current frame.
    pub fn check_item(&mut self, item: &Item) -> Checked<Body> {
        let (def, env) = (self.defs.get(item.def), self.inner_env(item));
        self.frame.env = env.clone();
        self.refuse_cfg_twins(item);
        let body = match def.syntax {
            Syntax::Function(signature, _)
                if def.parent.is_some_and(|p| self.defs.get(p).is_marked("derived")) =>
            {
                let block = self.derived_body(&def.name, item.args[0]);
                self.function_body(env, signature, &block)
            }
            Syntax::Function(signature, Some(block)) => self.function_body(env, signature, block),
            Syntax::Const(ty, Some(value)) => {
                let ty = self.lower_type(&env, ty);
                self.constant_body(value, ty)
            }
            _ => {
                return Err(self.error(
                    env.blame,
                    format!("`{}` has no body", def.name),
                    "give it one",
                ));
            }
        };
        self.finish_inference()?;
        self.check_assignment(&body);
        Ok(body)
    }

    /// A member under `#[cfg]` may be absent, and a default or a namesake would then take its place.
    fn refuse_cfg_twins(&mut self, item: &Item) {
        let def = self.defs.get(item.def);
        if def.parent.is_some() {
            self.refuse_cfg(&self.frame.env.clone(), def.attrs);
        }
    }

    /// The user's functions that a body with errors calls. They may have errors of their own.
    fn salvage(&mut self) -> Vec<FunctionId> {
        let (errors, mut found) = (self.frame.errors.len(), Vec::new());
        for (item, span) in std::mem::take(&mut self.frame.uses) {
            if let Ok(item) = self.instance(&item, span)
                && !self.defs.get(item.def).scope.is_library()
            {
                found.extend(self.function(item, span));
            }
        }
        self.frame.errors.truncate(errors);
        found
    }

    /// Whether the closure holds a reference to the variable, and the type of what it holds.
    ///
    /// A copy of a variable that the closure does not change is as good as a reference. It also
    /// stays right when the variable is a reference that is pointed elsewhere later, which rustc
    /// allows because it captures only the target.
    pub(super) fn captured(
        &mut self,
        closure: &Closure,
        capture: Capture,
    ) -> Checked<(bool, tree::Ty)> {
        let local = &self.locals[capture.local.0];
        let ty = self.tree_type(local.ty, local.span)?;
        let structs = &self.output.program.structs;
        let is_large = structs.size(&ty) > MAX_COPIED_BYTES && !structs.holds_pointer(&ty);
        let mut by_ref = !closure.is_move && (capture.is_changed || is_large);
        // The variable may be given a new value, or be gone, by the time that such a closure runs.
        if by_ref && let Some(span) = self.consumption(closure, capture.local) {
            if capture.is_changed {
                let name = &self.locals[capture.local.0].name;
                let cause = format!("this closure both changes `{name}` and moves out of it");
                return Err(self.error(span, cause, "write `move` before the closure"));
            }
            by_ref = false;
        }
        Ok((by_ref, if by_ref { tree::Ty::reference(Mutability::Mut, ty) } else { ty }))
    }
}

impl<'b> Emitter<'_, '_, 'b> {
    fn function(&mut self, body: &'b Body, closure: Option<&Closure>) -> Checked<()> {
        if let Some(closure) = closure {
            self.receive_captures(closure)?;
        }
        let mut stmts = Vec::new();
        for param in &body.params {
            let id = if let PatKind::Bind { local, by_ref: None, inner: None } = param.kind {
                self.declare(local)?
            } else {
                let ty = self.ty(param.ty, param.span)?;
                let id = self.function.add_local("", ty, param.span);
                self.destructure(param, self.function.local(id, param.span), &mut stmts)?;
                id
            };
            self.function.params.push(id);
        }
        let (value, span) = (self.value(&body.value)?, body.value.span);
        self.function.body =
            if stmts.is_empty() { value } else { tree::Expr::block(stmts, Some(value), span) };
        Ok(())
    }

    /// A closure's first parameter refers to a tuple of its captures.
    fn receive_captures(&mut self, closure: &Closure) -> Checked<()> {
        let held = closure.captures.iter().map(|&capture| self.cx.captured(closure, capture));
        let held = held.collect::<Checked<Vec<_>>>()?;
        let tuple = tree::Ty::Tuple(held.iter().map(|(_, ty)| ty.clone()).collect());
        let span = self.function.span;
        let param = self.function.add_param("", tree::Ty::reference(Mutability::Mut, tuple), span);
        for (at, (capture, (by_ref, _))) in closure.captures.iter().zip(held).enumerate() {
            let field = self.field(self.function.local(param, span).deref(), at);
            self.places.insert(capture.local, if by_ref { field.deref() } else { field });
        }
        Ok(())
    }

    pub fn closure(&mut self, id: usize, span: Span) -> Checked<tree::Expr> {
        let (closure, mut fields) = (self.cx.closures[id].clone(), Vec::new());
        for &capture in &closure.captures {
            let place = self.local(capture.local, span)?;
            let (by_ref, _) = self.cx.captured(&closure, capture)?;
            fields.push(if by_ref { place.borrow(Mutability::Mut) } else { place });
        }
        Ok(tree::Expr::tuple(fields, span))
    }
}
