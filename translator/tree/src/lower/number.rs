//! Arithmetic and conversions on numbers. An `f16` or `bf16` is its bits, and works through `f32`.

use gridfold_core::fault::FaultKind;
use gridfold_core::ir::{BinaryOp, Builtin, CompareOp, Pure, Type, UnaryOp, Value};

use super::Lowerer;
use crate::Ty;

/// The IR's type for a number.
pub fn scalar_type(ty: &Ty) -> Type {
    match ty {
        Ty::Scalar(ty) => *ty,
        Ty::F16 | Ty::Bf16 => Type::U16,
        _ => unreachable!("the tree is well typed, yet {ty:?} is used as a number"),
    }
}

impl Lowerer<'_> {
    /// The number in the type in which it is computed with.
    pub(super) fn widen(&mut self, value: Value, ty: &Ty) -> Value {
        match ty {
            Ty::F16 => self.builtin(Builtin::F16ToF32, &[value]),
            Ty::Bf16 => self.builtin(Builtin::Bf16ToF32, &[value]),
            _ => value,
        }
    }

    /// The reverse of [`Self::widen`].
    pub(super) fn narrow(&mut self, value: Value, ty: &Ty) -> Value {
        match ty {
            Ty::F16 => self.builtin(Builtin::F32ToF16, &[value]),
            Ty::Bf16 => self.builtin(Builtin::F32ToBf16, &[value]),
            _ => value,
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: &Ty, value: Value) -> Value {
        if ty.is_half() {
            self.binary_int(BinaryOp::Xor, value, 0x8000)
        } else {
            self.pure(Pure::Unary(op, value))
        }
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, ty: &Ty, a: Value, b: Value) -> Value {
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            let count = self.cast(Type::U32, b);
            return self.binary(op, a, count);
        }
        let (a, b) = (self.widen(a, ty), self.widen(b, ty));
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && self.ty(a).is_int() {
            self.check_divisor(b);
            let fits = self.quotient_fits(a, b);
            self.check(fits, FaultKind::DivideOverflow);
        }
        let result = self.binary(op, a, b);
        self.narrow(result, ty)
    }

    pub(super) fn check_divisor(&mut self, divisor: Value) {
        let is_nonzero = self.compare_int(CompareOp::Ne, divisor, 0);
        self.check(is_nonzero, FaultKind::DivideByZero);
    }

    /// Whether `a / b` is other than the smallest value over -1.
    pub(super) fn quotient_fits(&mut self, a: Value, b: Value) -> Value {
        let (ty, differs) = (self.ty(a), |known: Option<i128>, to| known.is_some_and(|v| v != to));
        if !ty.is_signed() || differs(self.as_int(a), ty.min_int()) || differs(self.as_int(b), -1) {
            return self.constant(true);
        }
        let a = self.compare_int(CompareOp::Ne, a, ty.min_int());
        let b = self.compare_int(CompareOp::Ne, b, -1);
        self.binary(BinaryOp::Or, a, b)
    }

    pub(super) fn convert(&mut self, value: Value, from: &Ty, to: &Ty) -> Value {
        if from == to {
            return value;
        }
        let mut value = self.widen(value, from);
        if self.ty(value) == Type::Bool && !to.as_scalar().is_some_and(Type::is_int) {
            value = self.cast(if to.is_half() { Type::U8 } else { Type::U32 }, value);
        }
        match to {
            Ty::Scalar(Type::Bool) => self.compare_int(CompareOp::Ne, value, 0),
            Ty::Scalar(to) => self.cast(*to, value),
            _ => {
                // An `f32` holds every integer that an `f16` does not overflow on.
                let is_wide = |ty: Type| ty.is_int() && ty.size() >= 4 && *to == Ty::Bf16;
                let single = if self.ty(value) == Type::F64 || is_wide(self.ty(value)) {
                    let value =
                        if self.ty(value).is_int() { self.fit_double(value) } else { value };
                    let double = self.cast(Type::F64, value);
                    self.round_to_odd(double)
                } else {
                    self.cast(Type::F32, value)
                };
                self.narrow(single, to)
            }
        }
    }

    /// An integer that an `f64` holds exactly, and that rounds to fewer bits as the given one does.
    fn fit_double(&mut self, integer: Value) -> Value {
        if self.ty(integer).size() < 8 {
            return integer;
        }
        let low = self.binary_int(BinaryOp::And, integer, 0x7ff);
        let carry = self.binary_int(BinaryOp::Add, low, 0x7ff);
        let sticky = self.binary(BinaryOp::Or, integer, carry);
        let coarse = self.binary_int(BinaryOp::And, sticky, !0x7ff);
        let double = self.cast(Type::F64, integer);
        let (size, exact) =
            (self.builtin(Builtin::Abs, &[double]), self.number(Type::F64, 1 << 53));
        let is_exact = self.compare(CompareOp::Lt, size, exact);
        self.select(is_exact, integer, coarse)
    }

    /// An `f64` as an `f32` that can be rounded again without the error of rounding twice.
    fn round_to_odd(&mut self, double: Value) -> Value {
        let single = self.cast(Type::F32, double);
        let back = self.cast(Type::F64, single);
        let [exact, rounded] = [double, back].map(|value| self.builtin(Builtin::Abs, &[value]));
        let [grew, shrank] = [CompareOp::Gt, CompareOp::Lt].map(|op| {
            let holds = self.compare(op, rounded, exact);
            self.cast(Type::U32, holds)
        });
        let bits = self.bits_of(single);
        let truncated = self.binary(BinaryOp::Sub, bits, grew);
        let inexact = self.binary(BinaryOp::Or, grew, shrank);
        let odd = self.binary(BinaryOp::Or, truncated, inexact);
        self.as_type(odd, Type::F32)
    }
}
