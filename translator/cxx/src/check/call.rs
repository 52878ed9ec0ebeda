//! Calls: passing the arguments, and reading short functions in place.

use gridfold_tree::{Expr, ExprKind, Span};

use super::name::Overloads;
use super::overload::{Call, Receiver};
use super::rank::Conversions;
use super::scope::ScopeKind;
use super::signature::Signature;
use super::value::{Operand, Value, is_simple};
use super::{Checker, PARENS};
use crate::error::{Result, refuse, reject};
use crate::syntax::{CONSTRUCTOR, Mark, Position};
use crate::types::SignatureId;

impl<'a> Checker<'a> {
    pub(super) fn arguments(&mut self) -> Result<Vec<Operand<'a>>> {
        self.separated(PARENS, Self::operand)
    }

    /// `name(…)`, where the name may be a method of the current object.
    pub(super) fn call_by_name(
        &mut self,
        mut overloads: Overloads<'a>,
        at: Position,
    ) -> Result<Value<'a>> {
        let span = self.span_at(at);
        if let Some(value) = self.special_call(&overloads, span)? {
            return Ok(value);
        }
        let operands = match self.arguments() {
            Err(_) if overloads.decls.is_empty() => return self.unknown(at),
            operands => operands?,
        };
        let owner = overloads.decls.first().and_then(|&id| self.owner(id));
        if !overloads.is_qualified && owner.is_none() {
            let types: Vec<_> =
                operands.iter().filter_map(|operand| Some(operand.value()?.ty)).collect();
            overloads.decls.extend(self.lookup_by_arguments(overloads.name, &types));
        }
        if overloads.decls.is_empty() {
            return self.unknown(at);
        }
        let object = owner.and_then(|class| self.current_object(Some(class), span));
        self.call_overloads(&overloads, object, operands, span)
    }

    pub(super) fn call_overloads(
        &mut self,
        overloads: &Overloads<'a>,
        object: Option<Value<'a>>,
        mut operands: Vec<Operand<'a>>,
        span: Span,
    ) -> Result<Value<'a>> {
        let receiver = if object.is_some() { Receiver::Object } else { Receiver::None };
        operands.splice(..0, object.map(Operand::Value));
        let call = Call {
            overloads,
            receiver,
            operands: &operands,
            conversions: Conversions::Implicit,
            span,
        };
        let signature = self.resolve(&call)?;
        self.call(signature, receiver, operands, span)
    }

    pub(super) fn call(
        &mut self,
        id: SignatureId,
        receiver: Receiver,
        operands: Vec<Operand<'a>>,
        span: Span,
    ) -> Result<Value<'a>> {
        let signature = self.signatures[id];
        let decl = self.decls[signature.decl];
        if decl.marks.has(Mark::Deleted) {
            let cause = format!("`{}` is deleted", self.function_name(id));
            return reject(span, cause, "call another function");
        } else if !self.frame.is_evaluated && !signature.result.is_pattern() {
            let expr = self.placeholder(signature.result, span)?.expr;
            return Ok(Value { expr, ..Value::stand_in(signature.result) });
        } else if decl.marks.has(Mark::Global) || signature.is_variadic {
            return refuse(
                span,
                format!("`{}` cannot be called here", self.function_name(id)),
                "call a `__device__` function with fixed parameters",
            );
        }
        let mut args = self.pass(signature, receiver, operands, span)?;
        if decl.marks.has(Mark::Defaulted)
            && let (CONSTRUCTOR, Some(class)) = (decl.name, signature.result.class())
            && let Some(from) = args.pop()
        {
            self.require_plain_copy(class, CONSTRUCTOR, span)?;
            return Ok(self.read(Value::variable(from.expr, from.ty)));
        }
        let constants =
            decl.marks.has(Mark::Constexpr) && args.iter().all(|arg| arg.constant.is_some());
        if (constants || self.is_library(decl.at)) && self.can_inline(signature, &args) {
            let value = self.inline(signature, args.clone(), span)?;
            if value.constant.is_some() || self.is_library(decl.at) {
                return Ok(value);
            }
        }
        let (function, result) = self.function(id, span)?;
        let ty = self.tree_type(result, span)?;
        let call = |args| {
            Value::result(Expr::new(ExprKind::Call(function, args), ty.clone(), span), result)
        };
        let known = constants.then(|| call(args.iter().map(literal).collect()));
        let constant = known.and_then(|known| self.try_constant(&known));
        Ok(call(args.into_iter().map(|arg| arg.expr).collect()).known(constant))
    }

    /// The object and the arguments, converted to the parameters' types, then the defaults.
    fn pass(
        &mut self,
        signature: Signature<'a>,
        receiver: Receiver,
        operands: Vec<Operand<'a>>,
        span: Span,
    ) -> Result<Vec<Value<'a>>> {
        let (mut operands, mut args) = (operands.into_iter(), Vec::new());
        let has_object = receiver == Receiver::Object
            || receiver == Receiver::Operand && signature.object.is_some();
        match (signature.object, if has_object { operands.next() } else { None }) {
            (Some(wanted), Some(Operand::Value(object))) => {
                let object = self.as_base(object.with_identity(), wanted)?;
                args.push(Value::rvalue(
                    object.borrowed(wanted.cv.mutability()),
                    wanted.reference(self.arena),
                ));
            }
            (Some(_), _) => {
                return refuse(span, "this method needs an object", "write `object.method(…)`");
            }
            (None, Some(Operand::Value(object)))
                if !is_simple(&object.expr) && !object.expr.is_place() =>
            {
                return refuse(
                    span,
                    "this static function ignores its object",
                    "write `Class::function(…)`",
                );
            }
            (None, _) => {}
        }
        for param in signature.params {
            let operand = match (operands.next(), param.default) {
                (Some(operand), _) => operand,
                (None, Some(default)) => self.read_at(default, signature.scope, Self::operand)?,
                (None, None) => return refuse(span, "this call lacks an argument", "add it"),
            };
            args.push(self.initialise(operand, param.ty)?);
        }
        Ok(args)
    }

    /// Whether the body is one `return`, in which each argument can stand for its parameter.
    fn can_inline(&self, signature: Signature<'a>, args: &[Value<'a>]) -> bool {
        let Some(body) = self.decls[signature.decl].body.map(|body| self.cursor.to(body)) else {
            return false;
        };
        let mut end = body.to(body.at + 1);
        end.skip_simple_statement();
        let tokens = &body.tokens[body.at..end.at];
        let count = |text| tokens.iter().filter(|token| token.text == text).count();
        let is_straight = ["?", "&&", "||", "..."].into_iter().all(|text| count(text) == 0);
        let (object, args) = args.split_at(signature.object.is_some().into());
        body.ahead(1) == "return"
            && end.at == body.closer()
            && object.iter().all(|object| is_simple(&object.expr))
            && signature.params.iter().zip(args).all(|(param, arg)| {
                let is_used_once = param.name.is_some_and(|name| count(body.to(name).text()) == 1);
                arg.constant.is_some() || is_simple(&arg.expr) || is_straight && is_used_once
            })
    }

    /// This makes `sqrtf(x)` one node of the tree, and lets a `constexpr` function recurse.
    fn inline(
        &mut self,
        signature: Signature<'a>,
        args: Vec<Value<'a>>,
        span: Span,
    ) -> Result<Value<'a>> {
        let decl = self.decls[signature.decl];
        self.trust(decl.first, decl.end)?;
        let scope = self.new_scope(ScopeKind::Block, signature.scope);
        let mut args = args.into_iter().map(|arg| {
            let expr = if arg.constant.is_some() && !is_simple(&arg.expr) {
                literal(&arg)
            } else {
                arg.expr
            };
            Value::variable(expr, arg.ty).known(arg.constant)
        });
        let object = signature.object.and_then(|_| args.next());
        let outer = (
            std::mem::replace(&mut self.frame.object, object),
            std::mem::replace(&mut self.frame.site, span),
        );
        let value = self.read_at(decl.body.unwrap_or(decl.end) + 2, scope, |this| {
            for (param, arg) in signature.params.iter().zip(args) {
                if let Some(name) = param.label {
                    this.bind_local(name, arg);
                }
            }
            let (result, value) = this.returned(signature.result)?;
            Ok(Value::result(value.expr, result).known(value.constant))
        });
        (self.frame.object, self.frame.site) = outer;
        value
    }
}

/// A constant argument, without the variables that it was computed from.
fn literal(arg: &Value<'_>) -> Expr {
    let Some(constant) = arg.constant else { return arg.expr.clone() };
    let expr = Expr::constant(constant, arg.span());
    arg.ty.referent().map_or(expr.clone(), |to| expr.borrow(to.cv.mutability()))
}
