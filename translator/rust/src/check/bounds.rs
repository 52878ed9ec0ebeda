//! From the syntax of bounds to the obligations that they impose.

use gridfold_tree::Span;

use super::Checker;
use super::annotations::positional;
use super::defs::{DefId, ParamKind, Subject, Syntax, name_of, trait_paths};
use super::frame::Env;
use super::paths::Position;
use super::traits::{Bound, Call};
use super::types::{Head, Ty};
use crate::names::segments;

impl Checker<'_> {
    /// `subject: path`, without what it says of associated types. Gives nothing for a trait that
    /// kernels do not have, such as `Debug`: its bound does no harm, and its methods are refused.
    pub fn lower_trait_ref(&mut self, env: &Env, subject: Ty, path: &syn::Path) -> Option<Bound> {
        let def = self.trait_named(env.scope, path)?;
        let arguments = &path.segments.last()?.arguments;
        if let syn::PathArguments::Parenthesized(call) = arguments {
            let bound = self.callable(env, subject, &call.inputs);
            return Some(match self.defs.get(def).name.as_str() {
                "FnOnce" => Bound { call: Call::Consumes, ..bound },
                "FnMut" => Bound { call: Call::Changes, ..bound },
                _ => bound,
            });
        }
        let written = positional(Some(arguments));
        Some(Bound::new(def, self.lower_arguments(env, def, &[subject], &written, Position::Type)))
    }

    fn callable<'p>(
        &mut self,
        env: &Env,
        subject: Ty,
        params: impl IntoIterator<Item = &'p syn::NamedArg>,
    ) -> Bound {
        let params: Vec<_> =
            params.into_iter().map(|param| self.lower_type(env, &param.ty)).collect();
        let args = vec![subject, self.types.make(Head::Tuple, &params)];
        Bound { call: Call::Reads, ..Bound::new(self.defs.known("FnMut"), args) }
    }

    fn callable_as(&mut self, env: &Env, subject: Ty, pointer: &syn::TypeFnPtr) -> Bound {
        let bound = self.callable(env, subject, &pointer.inputs);
        bound.with_output("Output", self.lower_result(env, &pointer.output))
    }

    /// The type in a `let`. One such as `fn(f32) -> f32` stands for the one function that it is given.
    pub fn lower_variables_type(&mut self, env: &Env, ty: &syn::Type) -> Ty {
        let syn::Type::FnPtr(pointer) = ty else { return self.lower_type(env, ty) };
        let function = self.types.fresh();
        let bound = self.callable_as(env, function, pointer);
        self.require(bound, self.place(env, ty));
        function
    }

    /// As [`Self::lower_trait_ref`], with `Item = T` and `-> T`.
    pub fn lower_bound(&mut self, env: &Env, subject: Ty, path: &syn::Path) -> Option<Bound> {
        let mut bound = self.lower_trait_ref(env, subject, path)?;
        match &path.segments.last()?.arguments {
            syn::PathArguments::Parenthesized(call) => {
                bound.outputs.push(("Output".into(), self.lower_result(env, &call.output)));
            }
            syn::PathArguments::AngleBracketed(list) => {
                for argument in &list.args {
                    if let syn::GenericArgument::AssocType(output) = argument {
                        let ty = self.lower_type(env, &output.ty);
                        bound.outputs.push((name_of(&output.ident), ty));
                    }
                }
            }
            syn::PathArguments::None => {}
        }
        Some(bound)
    }

    /// Hands `each` the bounds that `owner` declares, as `env` instantiates them.
    pub fn each_bound(&mut self, env: &Env, owner: DefId, each: impl Fn(&mut Self, Bound)) {
        let def = self.defs.get(owner);
        for (param, &subject) in def.params.iter().zip(&*env.args) {
            if let ParamKind::Callback(callback) = param.kind {
                let bound = self.callable_as(env, subject, callback);
                each(self, bound);
            }
        }
        for &(subject, path) in &def.predicates {
            let subject = match subject {
                Subject::Param(at) => env.args[at],
                Subject::Type(ty) => self.lower_type(env, ty),
            };
            self.each_bound_in(env, subject, path, &each);
        }
    }

    /// Hands `each` the bound, and then those inside it, as in `Iterator<Item: Copy>`.
    fn each_bound_in(
        &mut self,
        env: &Env,
        subject: Ty,
        path: &syn::Path,
        each: &impl Fn(&mut Self, Bound),
    ) {
        let Some(bound) = self.lower_bound(env, subject, path) else {
            return self.take_for_granted(subject, &segments(path).pop().unwrap_or_default());
        };
        each(self, bound.clone());
        let last = path.segments.last().map(|segment| &segment.arguments);
        let Some(syn::PathArguments::AngleBracketed(list)) = last else { return };
        for argument in &list.args {
            if let syn::GenericArgument::Constraint(constraint) = argument {
                let owner = Bound::new(bound.def, bound.args.clone());
                let output = self.project(owner, &name_of(&constraint.ident), env.blame);
                for path in trait_paths(&constraint.bounds) {
                    self.each_bound_in(env, output, path, each);
                }
            }
        }
    }

    /// Requires what a trait or an impl asks before its members can be used.
    pub fn require_owner(&mut self, owner: DefId, args: &[Ty], span: Span) {
        match self.defs.get(owner).syntax {
            Syntax::Trait => self.require(Bound::new(owner, args.to_vec()), span),
            _ => self.require_own_bounds(owner, args, span),
        }
    }

    pub fn require_own_bounds(&mut self, def: DefId, args: &[Ty], span: Span) {
        self.each_bound(&self.env_of(def, args, span), def, |this, bound| {
            this.require(bound, span)
        });
    }
}
