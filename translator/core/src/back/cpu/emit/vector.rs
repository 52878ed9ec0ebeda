//! Pure operations on vectors.
//!
//! A 64-bit integer takes two registers, and is slow to multiply. So its low half is computed
//! beside it, and where the ranges show that half to be all of it, only that remains.

use super::{Emitter, Held};
use crate::analysis::Range;
use crate::back::cpu::code::Node;
use crate::ir::{BinaryOp, Builtin, CompareOp, FloatMode, Pure, Type, UnaryOp, Value};

fn is_wide(ty: Type) -> bool {
    ty.is_int() && ty.size() == 8
}

impl Emitter<'_> {
    pub(super) fn vector_pure(&mut self, pure: &Pure, result: Value, member: usize) -> Held {
        let ty = self.ty(result);
        let low = is_wide(ty).then(|| self.low_half(pure, result, member)).flatten();
        let whole = match low {
            Some(low) if self.is_narrow(result) => self.cast(low, ty),
            _ => self.whole(pure, result, member),
        };
        Held::Vector { whole, low, line: self.line_of(pure, result, member) }
    }

    fn whole(&mut self, pure: &Pure, result: Value, member: usize) -> Node {
        let ranges = self.facts.ranges.operands(result);
        match *pure {
            Pure::Compare(op, a, b) if is_wide(self.ty(a)) => {
                if let Some(narrow) = self.narrow_compare(op, [a, b], ranges, member) {
                    return narrow;
                }
            }
            Pure::Cast(to, a) if is_wide(self.ty(a)) && to.is_int() && !is_wide(to) => {
                let low = self.low(a, member);
                return self.cast(low, to);
            }
            Pure::Cast(to, a)
                if is_wide(self.ty(a)) && to.is_float() && ranges[0].within(Range::NATURAL) =>
            {
                let low = self.low(a, member);
                let signed = self.cast(low, Type::I32);
                return self.cast(signed, to);
            }
            Pure::Binary(BinaryOp::Div | BinaryOp::Rem, a, _) if self.ty(a).size() == 4 => {
                if let Some(quick) = self.by_constant(pure, ranges[0], member) {
                    return self.cast(quick, self.ty(a));
                }
            }
            Pure::Select(condition, a, b) if self.ty(a).is_float() => {
                if let Some(name) = self.extreme(condition, [a, b]) {
                    let operands = [a, b].map(|operand| self.vector(operand, member));
                    return self.method(name, &operands);
                }
            }
            _ => {}
        }
        let quick = self.by_scalar(pure, ranges[0], member, false);
        quick.unwrap_or_else(|| self.apply(pure, member, Self::vector))
    }

    /// The one instruction for `if a < b { a } else { b }` or its like, with the same NaNs and zeros.
    fn extreme(&self, condition: Value, arms: [Value; 2]) -> Option<&'static str> {
        let (lesser, greater) = match *self.facts.defs.get(condition)? {
            Pure::Compare(CompareOp::Lt, a, b) | Pure::Compare(CompareOp::Gt, b, a) => (a, b),
            _ => return None,
        };
        let is_min = arms == [lesser, greater];
        (is_min || arms == [greater, lesser]).then_some(if is_min {
            "min_loose"
        } else {
            "max_loose"
        })
    }

    /// The operation on its operands in the given form.
    fn apply(
        &mut self,
        pure: &Pure,
        member: usize,
        form: fn(&mut Self, Value, usize) -> Node,
    ) -> Node {
        let mut operands = Vec::new();
        for (position, operand) in pure.operands().into_iter().enumerate() {
            let is_count =
                position == 1 && matches!(pure, Pure::Binary(BinaryOp::Shl | BinaryOp::Shr, ..));
            operands.push(match self.ty(operand) {
                _ if is_count && self.shape(operand).is_scalar() => self.scalar(operand, member),
                Type::Bool => self.vector(operand, member),
                _ => form(self, operand, member),
            });
        }
        let template = match *pure {
            Pure::Unary(UnaryOp::Neg, _) => "-$".into(),
            Pure::Unary(UnaryOp::Not, _) => "!$".into(),
            Pure::Binary(BinaryOp::Div, a, _) if self.ty(a).is_int() => "$.div_by($)".into(),
            Pure::Binary(BinaryOp::Rem, a, _) if self.ty(a).is_int() => "$.rem_by($)".into(),
            Pure::Binary(op, ..) => format!("$ {} $", op.symbol()),
            Pure::Compare(op, ..) => format!("$.{op:?}($)").to_lowercase(),
            Pure::Select(..) => "$.select($, $)".into(),
            Pure::Cast(to, _) => format!("$.cast::<{to}>()"),
            Pure::Bitcast(to, _) => format!("$.bitcast::<{to}>()"),
            Pure::Call(builtin, _) => {
                let is_loose = self.kernel.float == FloatMode::Fast
                    && matches!(builtin, Builtin::Min | Builtin::Max);
                let name =
                    format!("{}{}", builtin.info().name, if is_loose { "_loose" } else { "" });
                return self.method(&name, &operands);
            }
        };
        self.code.pure(&template, &operands)
    }

    /// The low half of a 64-bit result, if it follows from the low halves of the operands.
    fn low_half(&mut self, pure: &Pure, result: Value, member: usize) -> Option<Node> {
        use BinaryOp::*;
        let ranges = self.facts.ranges.operands(result);
        let [first_fits, second_fits] = ranges.map(|range| range.fits(Type::U32));
        let is_short_shift = ranges[1].within(Range::new(0, 31));
        let follows = match *pure {
            Pure::Cast(_, a) if !self.ty(a).is_float() => return Some(self.low(a, member)),
            Pure::Binary(Div | Rem, ..) => match self.by_constant(pure, ranges[0], member) {
                Some(quick) => return Some(quick),
                None if first_fits && second_fits => {
                    match self.by_scalar(pure, ranges[0], member, true) {
                        Some(quick) => return Some(quick),
                        None => true,
                    }
                }
                None => false,
            },
            Pure::Unary(..)
            | Pure::Select(..)
            | Pure::Binary(Add | Sub | Mul | And | Or | Xor, ..) => true,
            Pure::Binary(Shl, ..) => is_short_shift,
            Pure::Binary(Shr, ..) => is_short_shift && first_fits,
            Pure::Call(Builtin::Min | Builtin::Max, _) => first_fits && second_fits,
            _ => false,
        };
        follows.then(|| self.apply(pure, member, Self::low))
    }

    /// A quotient or remainder by a constant, as a `u32`, without dividing.
    fn by_constant(&mut self, pure: &Pure, dividend: Range, member: usize) -> Option<Node> {
        let &Pure::Binary(op, a, b) = pure else { return None };
        let divisor = u32::try_from(self.kernel.values.as_int(b)?)
            .ok()
            .filter(|&d| (2..1 << 31).contains(&d))?;
        let (low, bits) = (self.low(a, member), divisor.next_power_of_two().ilog2());
        let (scaled, shift) =
            if divisor.is_power_of_two() && dividend.lo >= 0 && op == BinaryOp::Rem {
                let mask = self.splat_constant(divisor - 1);
                return Some(self.code.pure("$ & $", &[low, mask]));
            } else if divisor.is_power_of_two() && dividend.fits(Type::U32) {
                (low, bits)
            } else if dividend.within(Range::NATURAL) {
                // Granlund and Montgomery's reciprocal, which is exact for 31-bit dividends.
                let reciprocal =
                    self.splat_constant(((1u64 << (31 + bits)) / u64::from(divisor) + 1) as u32);
                (self.method("mul_high", &[low, reciprocal]), bits - 1)
            } else {
                return None;
            };
        let (shift, divisor) = (self.constant(shift.into()), self.splat_constant(divisor));
        let quotient = self.code.pure("$ >> $", &[scaled, shift]);
        if op == BinaryOp::Div {
            return Some(quotient);
        }
        let taken = self.code.pure("$ * $", &[quotient, divisor]);
        Some(self.code.pure("$ - $", &[low, taken]))
    }

    /// A quotient or remainder by a divisor that all lanes share, and that only the launch knows.
    /// With `low`, that of the low halves.
    fn by_scalar(
        &mut self,
        pure: &Pure,
        dividend: Range,
        member: usize,
        low: bool,
    ) -> Option<Node> {
        let &Pure::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b) = pure else { return None };
        let is_shared = self.shape(b).is_scalar() && self.kernel.values.as_const(b).is_none();
        if !self.ty(a).is_int() || !is_shared || dividend.lo < 0 {
            return None;
        }
        let divisor = self.scalar(b, member);
        let operands = match low {
            true => [self.low(a, member), self.code.pure("$ as u32", &[divisor])],
            false => [self.vector(a, member), divisor],
        };
        Some(self.method(if op == BinaryOp::Div { "div_all_by" } else { "rem_all_by" }, &operands))
    }

    /// A comparison of 64-bit integers that looks at their low halves only.
    fn narrow_compare(
        &mut self,
        op: CompareOp,
        [a, b]: [Value; 2],
        [x, y]: [Range; 2],
        member: usize,
    ) -> Option<Node> {
        let compare = Pure::Compare(op, a, b);
        if x.fits(Type::U32) && y.fits(Type::U32) {
            return Some(self.apply(&compare, member, Self::low));
        }
        if !matches!(op, CompareOp::Lt | CompareOp::Ge)
            || !self.shape(b).is_scalar()
            || self.ty(a) != Type::U64
        {
            return None;
        }
        // A negative `i32` is past every length, and its low half is past 2^31.
        let ceiling = if x.hi < u32::MAX.into() {
            u32::MAX.into()
        } else if self.signed_source(a).is_some() && y.fits(Type::I64) {
            1 << 31
        } else {
            return None;
        };
        let (low, b, ceiling) = (self.low(a, member), self.scalar(b, member), self.number(ceiling));
        let limit = self.method("min", &[b, ceiling]);
        let limit = self.code.pure("$ as u32", &[limit]);
        let limit = self.splat(limit);
        Some(self.method(if op == CompareOp::Lt { "lt" } else { "ge" }, &[low, limit]))
    }

    /// The `i32` that a value is widened from.
    pub(super) fn signed_source(&self, value: Value) -> Option<Value> {
        self.facts
            .defs
            .int_cast(&self.kernel.values, value)
            .filter(|&from| self.ty(from) == Type::I32)
    }
}
