//! The integer expression of an `#if`.

use gridfold_core::ir::{Const, Span, Type, UnaryOp, eval};

use crate::error::{Result, refuse};
use crate::operator::Infix;
use crate::token::{Kind, Token};
use crate::{limits, literal};

/// Whether the condition holds. Macros have been expanded, so each remaining name is 0.
pub fn evaluate(tokens: &[Token<'_>], span: Span) -> Result<bool> {
    let mut reader = Reader { tokens, span, depth: 0 };
    let value = reader.conditional(true)?;
    if !reader.tokens.is_empty() || tokens.iter().any(|token| token.doubt.is_some()) {
        return reader.fail();
    }
    Ok(value.is_true())
}

struct Reader<'t, 'a> {
    tokens: &'t [Token<'a>],
    span: Span,
    depth: usize,
}

fn truth(holds: bool) -> Const {
    i64::from(holds).into()
}

/// Everything is an `i64`, unless one side is a `u64`.
fn balance(a: Const, b: Const) -> (Const, Const) {
    let ty = a.ty().max(b.ty());
    (eval::cast(ty, a), eval::cast(ty, b))
}

impl Reader<'_, '_> {
    fn fail<T>(&self) -> Result<T> {
        let remedy = "define the macros that it uses with `-D`, or name their headers with `-I`";
        refuse(self.span, "cannot evaluate this `#if`", remedy)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens.first().is_some_and(|token| token.text == text);
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Const>) -> Result<Const> {
        self.depth += 1;
        let value = if self.depth > limits::NESTING { self.fail() } else { read(self) };
        self.depth -= 1;
        value
    }

    /// Only a part that `counts` may not divide by zero.
    fn conditional(&mut self, counts: bool) -> Result<Const> {
        let condition = self.binary(0, counts)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(|this| this.conditional(counts && condition.is_true()))?;
        if !self.eat(":") {
            return self.fail();
        }
        let otherwise = self.nested(|this| this.conditional(counts && !condition.is_true()))?;
        let (then, otherwise) = balance(then, otherwise);
        Ok(if condition.is_true() { then } else { otherwise })
    }

    fn binary(&mut self, above: u8, counts: bool) -> Result<Const> {
        let mut left = self.nested(|this| this.unary(counts))?;
        while let Some((op, level)) = self.tokens.first().and_then(|token| Infix::parse(token.text))
            && level > above
        {
            self.tokens = &self.tokens[1..];
            let is_decided = op == if left.is_true() { Infix::Or } else { Infix::And };
            let right = self.binary(level, counts && !is_decided)?;
            let (a, b) = balance(left, right);
            left = match op {
                Infix::And => truth(a.is_true() && b.is_true()),
                Infix::Or => truth(a.is_true() || b.is_true()),
                Infix::Compare(op) => truth(eval::compare(op, a, b)),
                _ if op.divides() && counts && !b.is_true() => return self.fail(),
                Infix::Arithmetic(shift) if op.shifts() => eval::binary(shift, left, right),
                Infix::Arithmetic(op) => eval::binary(op, a, b),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, counts: bool) -> Result<Const> {
        let Some((token, rest)) = self.tokens.split_first() else { return self.fail() };
        self.tokens = rest;
        let mut operand = || self.nested(|this| this.unary(counts));
        Ok(match (token.kind, token.text) {
            (_, "+") => operand()?,
            (_, "-") => eval::unary(UnaryOp::Neg, operand()?),
            (_, "~") => eval::unary(UnaryOp::Not, operand()?),
            (_, "!" | "not") => truth(!operand()?.is_true()),
            (_, "(") => {
                let value = self.conditional(counts)?;
                if self.eat(")") { value } else { return self.fail() }
            }
            (Kind::Name, name) => truth(name == "true"),
            (Kind::Char, _) => eval::cast(Type::I64, literal::character(token)?),
            (Kind::Number, text) => match literal::number(token)?.1 {
                value if value.ty().is_float() => return self.fail(),
                value if text.contains(['u', 'U']) || value.ty() == Type::U64 => {
                    eval::cast(Type::U64, value)
                }
                value => eval::cast(Type::I64, value),
            },
            _ => return self.fail(),
        })
    }
}
