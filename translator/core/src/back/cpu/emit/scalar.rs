//! Pure operations on scalars: on uniform values, and on the first lanes of those with a step.

use super::Emitter;
use crate::back::cpu::code::Node;
use crate::ir::{BinaryOp, Builtin, Pure, Type, UnaryOp, Value};

impl Emitter<'_> {
    pub(super) fn scalar_pure(&mut self, pure: &Pure, result: Value, member: usize) -> Node {
        let mut operands: Vec<_> =
            pure.operands().into_iter().map(|v| self.scalar(v, member)).collect();
        let ty = self.ty(result);
        let template = match *pure {
            Pure::Unary(UnaryOp::Neg, _) if ty.is_int() => "$.wrapping_neg()".into(),
            Pure::Unary(UnaryOp::Neg, _) => "-$".into(),
            Pure::Unary(UnaryOp::Not, _) => "!$".into(),
            Pure::Binary(op, _, b) if ty.is_int() => self.integer(op, b),
            Pure::Binary(op, ..) => format!("$ {} $", op.symbol()),
            Pure::Compare(op, ..) => format!("$ {} $", op.symbol()),
            Pure::Select(..) => "if $ { $ } else { $ }".into(),
            Pure::Cast(Type::F32, a) if self.ty(a) == Type::U64 => "scalar::u64_to_f32($)".into(),
            Pure::Cast(to, a) => {
                // The first lane may be inactive, and just below zero.
                if !self.shape(a).is_scalar() && self.ty(a) == Type::U32 && to.size() == 8 {
                    operands[0] = self.code.pure("$ as i32", &operands);
                }
                format!("$ as {to}")
            }
            Pure::Bitcast(to, _) if to.is_float() => {
                operands[0] = self.code.pure(&format!("$ as {}", to.unsigned()), &operands);
                format!("{to}::from_bits($)")
            }
            Pure::Bitcast(to, _) => {
                operands[0] = self.code.pure("$.to_bits()", &operands);
                format!("$ as {to}")
            }
            Pure::Call(builtin, _) => return self.scalar_call(builtin, &operands),
        };
        self.code.pure(&template, &operands)
    }

    fn integer(&self, op: BinaryOp, b: Value) -> String {
        let is_plain_divisor = self.kernel.values.as_int(b).is_some_and(|divisor| divisor > 0);
        match op {
            BinaryOp::Add => "$.wrapping_add($)".into(),
            BinaryOp::Sub => "$.wrapping_sub($)".into(),
            BinaryOp::Mul => "$.wrapping_mul($)".into(),
            BinaryOp::Shl => "$.wrapping_shl($)".into(),
            BinaryOp::Shr => "$.wrapping_shr($)".into(),
            BinaryOp::Div if !is_plain_divisor => "scalar::div_by($, $)".into(),
            BinaryOp::Rem if !is_plain_divisor => "scalar::rem_by($, $)".into(),
            op => format!("$ {} $", op.symbol()),
        }
    }

    fn scalar_call(&mut self, builtin: Builtin, operands: &[Node]) -> Node {
        let info = builtin.info();
        let list = vec!["$"; operands.len()].join(", ");
        if builtin == Builtin::MulAddLoose {
            self.code.pure(&format!("scalar::mul_add_loose(isa, {list})"), operands)
        } else if info.exact {
            self.code.pure(&format!("scalar::{}({list})", info.name), operands)
        } else {
            // The vector function, so that a result does not depend on the operand's shape.
            let operands: Vec<_> = operands.iter().map(|&operand| self.splat(operand)).collect();
            let result = self.method(info.name, &operands);
            self.code.pure("$.first()", &[result])
        }
    }

    pub(super) fn method(&mut self, name: &str, operands: &[Node]) -> Node {
        let list = vec!["$"; operands.len() - 1].join(", ");
        self.code.pure(&format!("$.{name}({list})"), operands)
    }
}
