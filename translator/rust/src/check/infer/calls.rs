//! Calls, method calls and closures.

use std::rc::Rc;

use gridfold_tree::Span;
use syn::punctuated::Punctuated;
use syn::visit::Visit;

use super::Hint;
use super::expr::build;
use super::extent::unwrapped;
use crate::check::annotations::{Signature, positional_in};
use crate::check::body::{Body, Closure, Expr, Item, Kind, LocalId};
use crate::check::defs::{Syntax, name_of};
use crate::check::frame::{Env, OpenClosure};
use crate::check::paths::Position;
use crate::check::traits::{Bound, Goal};
use crate::check::types::{Head, Ty};
use crate::check::{Checked, Checker, Reported};

type Arguments = Punctuated<syn::Expr, syn::Token![,]>;

/// Whether only the function's body tells its result's type.
fn hides_result(signature: &syn::Signature) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_return_type(&signature.output);
    finder.0
}

impl Checker<'_> {
    /// What a value of this type takes and gives, if it can be called.
    pub fn call_signature(&mut self, ty: Ty, span: Span) -> Option<Signature> {
        let args = self.types.args(ty);
        match self.types.surface(ty) {
            Head::Ref(_) => self.call_signature(args[0], span),
            Head::Closure(_) => {
                Some(Signature { params: self.types.args(args[0]).to_vec(), result: args[1] })
            }
            Head::Constructor(variant) => {
                let params = self.fields_of(args[0], variant).into_iter().map(|field| field.1);
                Some(Signature { params: params.collect(), result: args[0] })
            }
            Head::Function(def) => match self.defs.get(def).syntax {
                Syntax::Function(signature, _) => {
                    Some(self.lower_signature(&self.env_of(def, &args, span), signature))
                }
                _ => None,
            },
            Head::Opaque(_) => {
                let callable = self.defs.known("FnMut");
                let bound = self.declared_bounds(ty, callable).pop()?;
                self.signature_in(&bound)
            }
            _ => None,
        }
    }

    fn signature_in(&mut self, bound: &Bound) -> Option<Signature> {
        let is_known = self.types.head(bound.args[1]) == Head::Tuple;
        let params = is_known.then(|| self.types.args(bound.args[1]).to_vec())?;
        Some(Signature { params, result: bound.outputs.first()?.1 })
    }

    pub fn call(&mut self, call: &syn::ExprCall, hint: Hint, span: Span) -> Checked<Expr> {
        let callee = match &*call.func {
            syn::Expr::Path(name) => {
                self.path_expr(name.qself.as_ref(), &name.path, self.extent(&call.func))
            }
            other => Ok(self.expr(other, Hint::None)),
        };
        let Ok((ty, callee)) = callee.and_then(|f| Ok((self.known_type(f.ty, f.span)?, f))) else {
            return Err(self.discard(&call.args));
        };
        let Some(Signature { params, result }) = self.call_signature(ty, span) else {
            let cause = format!("`{}` cannot be called", self.show(ty));
            self.error(callee.span, cause, "call a function or a closure");
            return Err(self.discard(&call.args));
        };
        let args = self.arguments(&call.args, &params, result, hint, span)?;
        match (&callee.kind, self.types.head(ty)) {
            (Kind::Nothing, Head::Constructor(variant)) => Ok(build(variant, args, result, span)),
            (Kind::Nothing, Head::Function(def)) => {
                self.call_item(Item { def, args: self.types.args(ty).to_vec() }, args, result, span)
            }
            _ => {
                let callee = self.called(callee);
                Ok(Expr { kind: Kind::Invoke(callee.into(), args), ty: result, span })
            }
        }
    }

    pub fn method_call(&mut self, call: &syn::ExprMethodCall, hint: Hint) -> Checked<Expr> {
        let receiver = self.expr(&call.receiver, Hint::None);
        self.call_on(receiver, call, hint)
    }

    fn call_on(&mut self, receiver: Expr, call: &syn::ExprMethodCall, hint: Hint) -> Checked<Expr> {
        let span = self.span_between(call.method.span(), call.paren_token.span.close());
        let Ok((item, receiver)) = self.method_of(receiver, call) else {
            return Err(self.discard(&call.args));
        };
        let function = self.types.make(Head::Function(item.def), &item.args);
        let Signature { params, result } = self.call_signature(function, span).ok_or(Reported)?;
        let mut args = vec![self.coerce(receiver, params[0])];
        self.use_item(&item, span);
        args.extend(self.arguments(&call.args, &params[1..], result, hint, span)?);
        self.call_item(item, args, result, span)
    }

    /// The method, and the receiver as the method takes it.
    fn method_of(&mut self, receiver: Expr, call: &syn::ExprMethodCall) -> Checked<(Item, Expr)> {
        let env = Env { blame: self.span(call.method.span()), ..self.frame.env.clone() };
        self.settle();
        let mut steps = self.deref_steps(receiver.ty, receiver.span)?;
        let (derefs, last) = (steps.len(), steps[steps.len() - 1]);
        if self.types.has_error(last) {
            return Err(Reported);
        }
        if self.types.surface(last) == Head::Array {
            steps.push(self.types.make(Head::Slice, &[self.types.arg(last, 0)]));
        }
        let method = self.find_method(&env, &steps, &name_of(&call.method))?;
        let mut receiver = self.follow(receiver, &steps[..derefs.min(method.step + 1)]);
        if method.step == derefs {
            receiver = receiver.wrap(steps[derefs], Kind::Unsize);
        }
        if let Some(mutability) = method.borrow {
            receiver = self.borrow(mutability, receiver);
        }
        let Item { def, args: inherited } = method.item;
        let written = call.turbofish.as_ref().map(positional_in).unwrap_or_default();
        let args = self.lower_arguments(&env, def, &inherited, &written, Position::Value);
        Ok((Item { def, args }, receiver))
    }

    /// Closures come last, so that the other arguments can tell their parameters' types.
    fn arguments(
        &mut self,
        given: &Arguments,
        params: &[Ty],
        result: Ty,
        hint: Hint,
        span: Span,
    ) -> Checked<Vec<Expr>> {
        if given.len() != params.len() {
            let types: Vec<_> = params.iter().map(|&ty| self.show(ty)).collect();
            let cause = format!(
                "this call has the wrong number of arguments: {}, not {}",
                given.len(),
                params.len()
            );
            self.error(span, cause, format!("give `({})`", types.join(", ")));
            return Err(self.discard(given));
        }
        let (start, mut wanted) = (self.types.snapshot(), params.to_vec());
        if matches!(hint, Hint::Type(ty) if !self.types.is_unknown(ty) && self.types.unify(ty, result))
        {
            wanted.iter_mut().for_each(|ty| *ty = self.types.freeze(*ty));
            self.types.roll_back(start);
        }
        let mut args: Vec<_> = params.iter().map(|_| None).collect();
        for closures in [false, true] {
            for (at, arg) in given.iter().enumerate() {
                if matches!(unwrapped(arg), syn::Expr::Closure(_)) != closures {
                    continue;
                }
                if closures || self.types.is_unknown(params[at]) {
                    self.settle();
                }
                let mut arg = self.expr(arg, Hint::Type(wanted[at]));
                if wanted[at] != params[at] {
                    arg = self.try_coerce(arg, wanted[at]).unwrap_or_else(|arg| *arg);
                }
                args[at] = Some(self.coerce(arg, params[at]));
            }
        }
        Ok(args.into_iter().flatten().collect())
    }

    fn call_item(&mut self, item: Item, args: Vec<Expr>, ty: Ty, span: Span) -> Checked<Expr> {
        let Some(callee) = self.expanded(&item, span)? else {
            return Ok(Expr { kind: Kind::Call(item, args), ty, span });
        };
        let result = self.types.arg(callee.ty, 1);
        if !self.types.unify(result, ty) {
            return Err(self.mismatch(ty, result, span));
        }
        Ok(Expr { kind: Kind::Invoke(callee.into(), args), ty, span })
    }

    /// A path that is not being called.
    pub fn path_value(&mut self, path: &syn::ExprPath, span: Span) -> Checked<Expr> {
        let value = self.path_expr(path.qself.as_ref(), &path.path, span)?;
        let (Kind::Nothing, Head::Function(def)) = (&value.kind, self.types.head(value.ty)) else {
            return Ok(value);
        };
        let item = Item { def, args: self.types.args(value.ty).to_vec() };
        Ok(self.expanded(&item, span)?.unwrap_or(value))
    }

    /// A function that returns `impl Trait`, as a closure. The caller needs that type now, so the
    /// body is checked as a part of the caller.
    fn expanded(&mut self, item: &Item, span: Span) -> Checked<Option<Expr>> {
        let def = self.defs.get(item.def);
        if !matches!(def.syntax, Syntax::Function(signature, _) if hides_result(signature)) {
            return Ok(None);
        }
        self.settle();
        let item =
            if def.scope.is_library() { item } else { &self.implementation(item.clone(), span)? };
        let Syntax::Function(signature, Some(block)) = self.defs.get(item.def).syntax else {
            return Err(self.needs_annotation(span));
        };
        let (env, origin) = (self.inner_env(item), self.or_origin(span));
        let outer = std::mem::replace(&mut self.frame.origin, origin);
        let body = self.nested_by(8, span, |this| Ok(this.function_body(env, signature, block)));
        self.frame.origin = outer;
        let closure = Closure { body: body?.into(), captures: Vec::new(), is_move: true };
        Ok(Some(self.closure_value(closure, span)))
    }

    /// A call of a method of one of the library's traits.
    pub fn call_library(
        &mut self,
        owner: &str,
        name: &str,
        args: Vec<Expr>,
        span: Span,
    ) -> Checked<Expr> {
        let def = self.defs.known_member(owner, name);
        let item = Item { def, args: self.fresh_arguments(def) };
        let function = self.types.make(Head::Function(def), &item.args);
        let Signature { params, result } = self.call_signature(function, span).ok_or(Reported)?;
        let args = args.into_iter().zip(params).map(|(arg, ty)| self.coerce(arg, ty)).collect();
        self.use_item(&item, span);
        self.settle();
        Ok(Expr { kind: Kind::Call(item, args), ty: result, span })
    }

    /// The signature that a pending `F: Fn(..)` asks of the closure.
    fn expected_signature(&mut self, hint: Hint, arity: usize) -> Option<Signature> {
        let Hint::Type(ty) = hint else { return None };
        if self.types.head(ty) == Head::Error {
            return Some(Signature { params: vec![ty; arity], result: ty });
        }
        let (ty, callable) = (self.types.reveal(ty), self.defs.known("FnMut"));
        let bound = self.frame.pending.iter().find_map(|obligation| match &obligation.goal {
            Goal::Holds(bound)
                if bound.def == callable && self.types.reveal(bound.args[0]) == ty =>
            {
                Some(bound.clone())
            }
            _ => None,
        })?;
        self.signature_in(&bound).filter(|signature| signature.params.len() == arity)
    }

    pub fn closure(&mut self, closure: &syn::ExprClosure, hint: Hint, span: Span) -> Checked<Expr> {
        if closure.asyncness.is_some() {
            return Err(self.error(span, "kernels cannot use `async`", "remove it"));
        }
        let expected = self.expected_signature(hint, closure.inputs.len());
        let result = match (&closure.output, &expected) {
            (syn::ReturnType::Type(_, ty), _) => self.lower_type(&self.frame.env.clone(), ty),
            (_, Some(signature)) => signature.result,
            (_, None) => self.types.fresh(),
        };
        let flow = &mut self.frame.flow;
        let (mark, targets) = (flow.variables.mark(), std::mem::take(&mut flow.targets));
        let outer = (flow.result.replace(result), std::mem::take(&mut flow.diverges));
        flow.closures
            .push(OpenClosure { first_local: LocalId(self.locals.len()), captures: Vec::new() });
        let mut params = Vec::new();
        for (at, input) in closure.inputs.iter().enumerate() {
            let ty = expected.as_ref().map_or_else(|| self.types.fresh(), |own| own.params[at]);
            params.push(self.irrefutable(input, ty));
        }
        let value = self.expr_as(&closure.body, result);
        let flow = &mut self.frame.flow;
        flow.variables.leave(mark);
        (flow.targets, (flow.result, flow.diverges)) = (targets, outer);
        let captures = flow.closures.pop().ok_or(Reported)?.captures;
        let body = Rc::new(Body { params, result, value });
        Ok(self.closure_value(Closure { body, captures, is_move: closure.capture.is_some() }, span))
    }

    fn closure_value(&mut self, closure: Closure, span: Span) -> Expr {
        let params: Vec<_> = closure.body.params.iter().map(|param| param.ty).collect();
        let (id, params) = (self.closures.len(), self.types.make(Head::Tuple, &params));
        let ty = self.types.make(Head::Closure(id), &[params, closure.body.result]);
        let lent = closure.captures.iter().filter(|it| it.is_changed && !closure.is_move);
        self.frame.lent.extend(lent.map(|&capture| (id, capture)));
        self.closures.push(closure.into());
        Expr { kind: Kind::Closure(id), ty, span }
    }
}
