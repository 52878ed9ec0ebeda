//! From a function's syntax to its [`Body`], inferring types in the order that rustc does.

mod calls;
mod captures;
mod coercion;
mod control;
mod expr;
mod extent;
mod loops;
mod macros;
mod operators;
mod patterns;
mod places;

use gridfold_tree::Span;

pub use self::operators::trait_of;
use super::body::{Body, Expr, Kind, Local, LocalId, Pat, PatKind};
use super::frame::{Env, Flow};
use super::types::{Head, Scalar, Ty};
use super::{Checked, Checker};

/// The positions of `Some` and `Ok` in the library's enums.
const SOME: usize = 1;
const OK: usize = 0;

/// What the surroundings of an expression say about its type. It guides, and never binds.
#[derive(Clone, Copy)]
pub enum Hint {
    None,
    Type(Ty),
    /// The target of an `as`, which a bare literal takes for its type.
    Cast(Ty),
}

impl Checker<'_> {
    /// Checks a function in `env`, within the current frame's inference.
    pub fn function_body(
        &mut self,
        env: Env,
        signature: &syn::Signature,
        block: &syn::Block,
    ) -> Body {
        let outer_env = std::mem::replace(&mut self.frame.env, env.clone());
        let types = self.lower_signature(&env, signature);
        let flow = Flow { result: Some(types.result), ..Flow::default() };
        let outer_flow = std::mem::replace(&mut self.frame.flow, flow);
        if let Some(token) = signature.asyncness {
            self.error(self.span(token.span), "kernels cannot use `async`", "remove it");
        }
        let mut params = Vec::new();
        for (param, ty) in signature.inputs.iter().zip(types.params) {
            params.push(match param {
                syn::FnArg::Typed(param) => {
                    self.refuse_cfg(&env, &param.attrs);
                    self.irrefutable(&param.pat, ty)
                }
                syn::FnArg::Receiver(receiver) => {
                    let span = self.span(receiver.self_token.span);
                    let local = self.new_local("self", ty, receiver.mutability.is_some(), span);
                    self.frame.flow.variables.declare("self".into(), Some(local));
                    self.binding(local)
                }
            });
        }
        let value = self.block(block, None, Hint::Type(types.result));
        let value = self.coerce(value, types.result);
        (self.frame.env, self.frame.flow) = (outer_env, outer_flow);
        Body { params, result: types.result, value }
    }

    /// Checks a constant of type `ty` as the whole of the current frame.
    pub fn constant_body(&mut self, value: &syn::Expr, ty: Ty) -> Body {
        Body { params: Vec::new(), result: ty, value: self.expr_as(value, ty) }
    }

    /// The type, once all has been learnt that can be. It must be known by now.
    fn known_type(&mut self, ty: Ty, span: Span) -> Checked<Ty> {
        if matches!(self.types.head(ty), Head::Var(..)) {
            self.settle();
        }
        match self.types.head(ty) {
            Head::Error => Err(super::Reported),
            Head::Var(_, None) => {
                let error = self.types.error();
                self.types.unify(ty, error);
                // After an error, too little may be known through no fault of this place.
                let is_first = self.frame.errors.is_empty();
                Err(if is_first { self.needs_annotation(span) } else { super::Reported })
            }
            _ => Ok(self.types.resolve(ty)),
        }
    }

    fn new_local(&mut self, name: &str, ty: Ty, is_mutable: bool, span: Span) -> LocalId {
        self.locals.push(Local { name: name.into(), ty, span, is_mutable });
        LocalId(self.locals.len() - 1)
    }

    /// A variable without a name: the pattern that binds it, and its place.
    fn temporary(&mut self, ty: Ty, span: Span) -> (Pat, Expr) {
        let local = self.new_local("", ty, true, span);
        (self.binding(local), Expr { kind: Kind::Local(local), ty, span })
    }

    fn binding(&self, local: LocalId) -> Pat {
        let Local { ty, span, .. } = self.locals[local.0];
        Pat { kind: PatKind::Bind { local, by_ref: None, inner: None }, ty, span }
    }

    fn of_type(&mut self, kind: Kind, head: Head, span: Span) -> Expr {
        Expr { kind, ty: self.types.leaf(head), span }
    }

    fn unit_expr(&mut self, kind: Kind, span: Span) -> Expr {
        self.of_type(kind, Head::Tuple, span)
    }

    fn bool_expr(&mut self, kind: Kind, span: Span) -> Expr {
        self.of_type(kind, Head::Scalar(Scalar::Bool), span)
    }
}
