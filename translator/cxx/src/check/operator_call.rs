//! Operators that are calls of operator functions.

use gridfold_tree::{Span, Stmt};

use super::Checker;
use super::name::Overloads;
use super::overload::{Call, Receiver};
use super::rank::{Conversions, Level, Rank};
use super::value::{Operand, Value, is_repeatable, is_simple};
use crate::error::Result;
use crate::operator::Infix;
use crate::syntax::Mark;
use crate::types::{Base, CType, Number};

impl<'a> Checker<'a> {
    pub(super) fn may_overload(&self, ty: CType<'a>) -> bool {
        matches!(
            ty.base,
            Base::Class(_) | Base::Enum(_) | Base::Number(Number::Half | Number::Bfloat)
        )
    }

    /// Calls the operator function that fits, if there is one.
    pub(super) fn overloaded(
        &mut self,
        symbol: &'a str,
        mut operands: Vec<Operand<'a>>,
        span: Span,
    ) -> Result<Option<Value<'a>>> {
        let types: Vec<_> =
            operands.iter().filter_map(|operand| Some(operand.value()?.ty)).collect();
        if !types.iter().any(|&ty| self.may_overload(ty)) {
            return Ok(None);
        }
        let mut entities = self.lookup(symbol, |entity| !self.is_member(entity));
        if let Some(class) = types[0].class() {
            let scope = self.class_scope(class)?;
            // The implicit `=` hides those of the bases.
            if symbol != "=" || !self.decls_named(scope, symbol).is_empty() {
                entities.extend(self.lookup_in(scope, symbol));
            }
        }
        let mut decls = self.functions_among(&entities);
        decls.extend(self.lookup_by_arguments(symbol, &types));
        let overloads = &Overloads::new(symbol, decls);
        let call = Call {
            overloads,
            receiver: Receiver::Operand,
            operands: &operands,
            conversions: Conversions::Implicit,
            span,
        };
        let Some(best) = self.best_overload(&call)? else { return Ok(None) };
        let is_implicit_copy = symbol == "="
            && (self.decls[self.signatures[best.signature].decl].marks.has(Mark::Defaulted)
                || types.get(1).is_some_and(|right| right.base == types[0].base)
                    && (best.ranks[1].level != Level::Exact
                        || self.loses_to_implicit_copy(best.signature)));
        if is_implicit_copy || self.builtin_wins(&operands, &best.ranks)? {
            return Ok(None);
        }
        let mut before = Vec::new();
        if (symbol == "=" || Infix::parse_compound(symbol).is_some())
            && let [Operand::Value(left), Operand::Value(right)] = &mut operands[..]
            && interfere(left, right)
        {
            *right = self.computed_first(right.clone(), &mut before);
        }
        let result = self.call(best.signature, Receiver::Operand, operands, span)?;
        Ok(Some(if before.is_empty() { result } else { self.preceded(before, result) }))
    }

    /// Whether the built-in operator beats a function that takes the operands with these ranks.
    /// It does if it applies, and the function takes no operand more exactly.
    fn builtin_wins(&mut self, operands: &[Operand<'a>], ranks: &[Rank]) -> Result<bool> {
        let values =
            operands.iter().zip(ranks).filter_map(|(operand, rank)| Some((operand.value()?, rank)));
        for (value, rank) in values {
            let is_lost = match value.ty.class() {
                Some(_) => rank.level < Level::User || self.plain_converter(value)?.is_none(),
                None => self.may_overload(value.ty) && rank.level == Level::Exact,
            };
            if is_lost {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The same value, computed by a statement that is added to `stmts`.
    fn computed_first(&mut self, value: Value<'a>, stmts: &mut Vec<Stmt>) -> Value<'a> {
        let (ty, is_lvalue) = (value.ty, value.is_lvalue);
        let reference = self.frame.function.bind(stmts, "", value.borrowed(ty.cv.mutability()));
        Value { is_lvalue, is_expiring: !is_lvalue, ..Value::lvalue(reference.deref(), ty) }
    }

    /// [`Self::overloaded`] for two operands, which it copies only if there may be such a function.
    pub(super) fn overloaded_on(
        &mut self,
        symbol: &'a str,
        left: &Value<'a>,
        right: &Value<'a>,
        span: Span,
    ) -> Result<Option<Value<'a>>> {
        if !self.may_overload(left.ty) && !self.may_overload(right.ty) {
            return Ok(None);
        }
        self.overloaded(symbol, vec![left.clone().into(), right.clone().into()], span)
    }
}

/// Whether it may matter that an assignment's value is computed before its place.
fn interfere(place: &Value<'_>, value: &Value<'_>) -> bool {
    let changes = |a: &Value<'_>, b: &Value<'_>| {
        !is_repeatable(&a.expr) && b.constant.is_none() && !(b.is_lvalue && is_simple(&b.expr))
    };
    changes(place, value) || changes(value, place)
}
