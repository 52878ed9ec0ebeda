//! The grammar of expressions, from the comma down to the postfix operators.

use gridfold_tree::{BinaryOp, Const, Expr, Span, Stmt, Type, Yields};

use super::cast::Style;
use super::value::Value;
use super::{Checker, PARENS, SQUARE};
use crate::error::{Result, refuse};
use crate::limits;
use crate::operator::Infix;
use crate::types::Number;

impl<'a> Checker<'a> {
    pub(super) fn expression(&mut self) -> Result<Value<'a>> {
        let (first, mut rest) = (self.assignment()?, Vec::new());
        while self.cursor.is(",") {
            let span = self.span();
            self.cursor.bump();
            rest.push((span, self.assignment()?));
        }
        self.sequence(first, rest)
    }

    /// The comma operator. Each of the `rest` comes with the place of its comma.
    pub(super) fn sequence(
        &mut self,
        mut value: Value<'a>,
        rest: Vec<(Span, Value<'a>)>,
    ) -> Result<Value<'a>> {
        let mut before = Vec::new();
        for (span, next) in rest {
            value = match self.overloaded_on(",", &value, &next, span)? {
                Some(result) => result,
                None => {
                    before.push(Stmt::Expr(value.discarded()));
                    next
                }
            };
        }
        Ok(if before.is_empty() { value } else { self.preceded(before, value) })
    }

    /// The same value, once some statements have run.
    pub(super) fn preceded(&self, stmts: Vec<Stmt>, value: Value<'a>) -> Value<'a> {
        if value.is_lvalue && value.ty.element().is_none() && !value.ty.cv.is_volatile {
            return value.after(stmts);
        }
        let (span, value) = (value.span(), self.read(value));
        Value::rvalue(Expr::block(stmts, Some(value.expr), span), value.ty)
    }

    pub(super) fn assignment(&mut self) -> Result<Value<'a>> {
        let left = self.conditional()?;
        let (symbol, len) = self.cursor.operator();
        let op = Infix::parse_compound(symbol);
        if symbol != "=" && op.is_none() {
            return Ok(left);
        }
        let span = self.take_operator(len)?;
        let right = self.nested(Self::operand)?;
        self.assign(symbol, op, left, right, span)
    }

    pub(super) fn take_operator(&mut self, len: usize) -> Result<Span> {
        self.budget.operators += 1;
        if self.budget.operators > limits::OPERATORS {
            return self.exceed(
                format!("this expression has more than {} operators", limits::OPERATORS),
                "split it",
            );
        }
        let span = self.span();
        self.cursor.advance(len);
        Ok(span)
    }

    pub(super) fn conditional(&mut self) -> Result<Value<'a>> {
        let condition = self.binary_above(0)?;
        if !self.cursor.is("?") {
            return Ok(condition);
        }
        let (condition, span) = (self.condition(condition)?, self.span());
        let holds = condition.constant.map(Const::is_true);
        let then =
            self.unless(holds == Some(false), |this| this.enclosed(["?", ":"], Self::expression))?;
        let otherwise = self.unless(holds == Some(true), Self::assignment)?;
        self.choose(condition, then, otherwise, span)
    }

    /// Reads an operand, only for its type if it `is_dead`.
    fn unless(
        &mut self,
        is_dead: bool,
        read: impl FnOnce(&mut Self) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        self.nested(|this| if is_dead { this.unevaluated(read) } else { read(this) })
    }

    fn binary_above(&mut self, floor: u8) -> Result<Value<'a>> {
        let mut left = self.unary()?;
        loop {
            let (symbol, len) = self.cursor.operator();
            let closes = self.in_angles && self.cursor.is(">");
            let Some((op, level)) =
                Infix::parse(symbol).filter(|&(_, level)| level > floor && !closes)
            else {
                return Ok(left);
            };
            let span = self.take_operator(len)?;
            left = if matches!(op, Infix::And | Infix::Or) && left.ty.class().is_some() {
                let right = self.binary_above(level)?;
                self.logical(op, left, right, span)?
            } else if let Infix::And | Infix::Or = op {
                let left = self.condition(left)?;
                let is_decided =
                    left.constant.is_some_and(|constant| constant.is_true() == (op == Infix::Or));
                let right = self.unless(is_decided, |this| this.binary_above(level))?;
                if is_decided { left } else { self.logical(op, left, right, span)? }
            } else {
                let right = self.binary_above(level)?;
                self.binary(op, left, right, span)?
            };
        }
    }

    pub(super) fn unary(&mut self) -> Result<Value<'a>> {
        self.nested(|this| match this.cursor.text() {
            word @ ("+" | "-" | "!" | "not" | "~" | "compl" | "*" | "&" | "++" | "--") => {
                let symbol = match word {
                    "not" => "!",
                    "compl" => "~",
                    _ => word,
                };
                let span = this.take_operator(1)?;
                let operand = this.unary()?;
                this.prefix(symbol, operand, span)
            }
            "sizeof" | "alignof" | "__alignof__" | "__alignof" => this.size_of(),
            "(" if this.fold_ellipsis().is_none() => {
                let (before, span) = (this.cursor, this.span());
                this.cursor.bump();
                let Some(ty) = this.type_before(&[")"])? else {
                    this.cursor = before;
                    return this.postfix();
                };
                this.cursor.bump();
                if this.cursor.is("{") {
                    let list = this.operand()?;
                    return this.initialise(list, ty);
                }
                let operand = this.unary()?;
                this.cast(operand, ty, Style::C, span)
            }
            _ => this.postfix(),
        })
    }

    fn size_of(&mut self) -> Result<Value<'a>> {
        let (span, is_size, before) =
            (self.span(), self.cursor.bump().text == "sizeof", self.cursor);
        if self.cursor.eat("...") {
            return self.pack_size(span);
        }
        let ty = match if self.cursor.eat("(") { self.type_before(&[")"])? } else { None } {
            Some(ty) => self.expect(")").map(|()| ty)?,
            None => {
                self.cursor = before;
                self.unevaluated(Self::unary)?.ty
            }
        };
        let (size, align) = self.size_and_align(ty, span)?;
        Ok(Value::constant(
            Const::int(Type::U64, if is_size { size } else { align }.into()),
            Number::ULong,
            span,
        ))
    }

    fn postfix(&mut self) -> Result<Value<'a>> {
        let mut value = self.primary()?;
        loop {
            value = match self.cursor.text() {
                "[" => {
                    self.take_operator(0)?;
                    let index = self.enclosed(SQUARE, Self::expression)?;
                    self.subscript(value, index)?
                }
                "(" => {
                    let span = self.take_operator(0)?;
                    let operands = self.separated(PARENS, Self::operand)?;
                    self.call_value(value, operands, span)?
                }
                "." => {
                    self.take_operator(1)?;
                    self.member(value)?
                }
                "->" => {
                    let span = self.take_operator(1)?;
                    while let Some(next) =
                        self.overloaded("->", vec![value.clone().into()], span)?
                    {
                        self.take_operator(0)?;
                        value = next;
                    }
                    let object = self.dereference(value, span)?;
                    self.member(object)?
                }
                symbol @ ("++" | "--") => {
                    let span = self.take_operator(1)?;
                    let dummy = Value::constant(0.into(), Number::Int, span);
                    match self.overloaded(symbol, vec![value.clone().into(), dummy.into()], span)? {
                        Some(result) => result,
                        None => self.step(
                            if symbol == "++" { BinaryOp::Add } else { BinaryOp::Sub },
                            value,
                            Yields::Old,
                            span,
                        )?,
                    }
                }
                "<<<" => {
                    return refuse(
                        self.span(),
                        "device-side launches are not supported",
                        "launch from the host",
                    );
                }
                _ => return Ok(value),
            };
        }
    }
}
