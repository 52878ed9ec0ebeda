//! Shifts. C++ leaves a count of the width or more undefined, and the IR masks it, but a GPU shifts
//! every bit out. Real code counts on that, in `(1 << lanes) - 1` and in `word << (32 - bits)`.

use gridfold_core::ir::eval;
use gridfold_tree::{
    BinaryOp, Builtin, CompareOp, Const, Expr, Intrinsic, Mutability, Span, Stmt, Ty,
};

use super::Checker;
use super::value::{Value, is_simple};
use crate::error::Result;
use crate::operator::Infix;
use crate::types::Number;

/// Whether the count is a constant below the width, so that a plain shift will do.
pub fn is_within(count: &Value<'_>, shifted: Number) -> bool {
    count.constant.is_some_and(|count| count.bits() < shifted.scalar().bits().into())
}

impl<'a> Checker<'a> {
    /// On promoted integers, of which the left is a `number`.
    pub(super) fn shift(
        &mut self,
        op: BinaryOp,
        number: Number,
        [left, count]: [Value<'a>; 2],
        span: Span,
    ) -> Value<'a> {
        let (ty, mut stmts) = (number.scalar(), Vec::new());
        let known =
            left.constant.zip(count.constant).map(|(bits, by)| match is_within(&count, number) {
                true => eval::binary(op, bits, by),
                false => Const::int(ty, -i128::from(op == BinaryOp::Shr && bits.as_int() < 0)),
            });
        if is_within(&count, number) {
            return Value::rvalue(left.expr.binary(op, count.expr).at(span), number).known(known);
        }
        let (count, last) = (count.expr.cast(Ty::U32), Expr::constant(ty.bits() - 1, span));
        let shifted = if op == BinaryOp::Shr && ty.is_signed() {
            left.expr.binary(
                op,
                Expr::intrinsic(Intrinsic::Math(Builtin::Min), vec![count, last], Ty::U32, span),
            )
        } else {
            let (left, count) =
                (self.repeatable(left.expr, &mut stmts), self.repeatable(count, &mut stmts));
            count
                .clone()
                .compare(CompareOp::Le, last)
                .branch(left.binary(op, count), Some(Expr::int(ty, 0, span)))
        };
        Value::rvalue(after(stmts, shifted.at(span)), number).known(known)
    }

    /// `place <<= count` and `place >>= count`, where the count may be too large.
    pub(super) fn shift_in_place(
        &mut self,
        op: BinaryOp,
        mut place: Value<'a>,
        mut count: Value<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let mut stmts = Vec::new();
        count.expr = self.repeatable(count.expr, &mut stmts);
        if !is_simple(&place.expr) {
            place.expr = self
                .frame
                .function
                .bind(&mut stmts, "place", place.expr.borrow(Mutability::Mut))
                .deref();
        }
        let shifted = self.binary(Infix::Arithmetic(op), place.clone(), count, span)?;
        let shifted = self.convert(shifted, place.ty.bare())?;
        let assigned = self.assign("=", None, place, shifted.into(), span)?;
        Ok(Value::rvalue(after(stmts, assigned.expr), assigned.ty))
    }

    fn repeatable(&mut self, expr: Expr, stmts: &mut Vec<Stmt>) -> Expr {
        if is_simple(&expr) { expr } else { self.frame.function.bind(stmts, "", expr) }
    }
}

fn after(stmts: Vec<Stmt>, value: Expr) -> Expr {
    let span = value.span;
    if stmts.is_empty() { value } else { Expr::block(stmts, Some(value), span) }
}
