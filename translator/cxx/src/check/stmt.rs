//! Statements.

use std::mem::replace;

use gridfold_tree::{Arm, Expr, ExprKind, LabelId, Loop, Span, Stmt, Switch, Test, Ty};

use super::cast::Style;
use super::value::{Operand, Value};
use super::{BRACES, Checker, PARENS, Targets};
use crate::error::{Result, refuse};
use crate::types::{Base, CType};

impl<'a> Checker<'a> {
    /// Up to the closing brace.
    pub(super) fn statements(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        while !self.cursor.is("}") {
            self.statement(stmts)?;
        }
        Ok(())
    }

    fn statement(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        stmts.extend(self.comments(self.cursor.at).into_iter().map(Stmt::Comment));
        if self.cursor.is("[") {
            self.cursor.skip_attributes();
        }
        let (span, outer) = (self.span(), replace(&mut self.budget.operators, 0));
        let expr = self.nested(|this| match this.cursor.text() {
            "{" => this.body().map(Some),
            "if" => this.scoped(span, Self::if_statement).map(Some),
            "for" => this.scoped(span, Self::for_loop).map(Some),
            "while" | "do" => this.scoped(span, Self::while_loop).map(Some),
            "switch" => this.scoped(span, Self::switch).map(Some),
            "break" | "continue" | "return" => this.jump().map(Some),
            "case" | "default" => refuse(
                span,
                "a `case` inside another statement is not supported",
                "put it directly in its `switch`",
            ),
            "goto" => this.goto().map(Some),
            _ if this.cursor.is_identifier() && this.cursor.ahead(1) == ":" => {
                this.label(stmts)?;
                this.statement(stmts).map(|()| None)
            }
            _ => this.simple_statement(stmts).map(|()| None),
        })?;
        self.budget.operators = outer;
        stmts.extend(expr.map(Stmt::Expr));
        Ok(())
    }

    /// A declaration, an expression or nothing, and its semicolon.
    fn simple_statement(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        if !self.cursor.is(";") && !self.declaration(stmts)? {
            stmts.push(Stmt::Expr(self.expression()?.discarded()));
        }
        self.expect(";")
    }

    /// Reads statements in a scope of their own. One that declares nothing needs no block.
    fn scoped(
        &mut self,
        span: Span,
        read: fn(&mut Self, &mut Vec<Stmt>) -> Result<()>,
    ) -> Result<Expr> {
        let mut stmts = Vec::new();
        self.in_block(|this| read(this, &mut stmts))?;
        Ok(match <[_; 1]>::try_from(stmts) {
            Ok([Stmt::Expr(only)]) => only,
            Ok(only) => Expr::block(only.into(), None, span),
            Err(stmts) => Expr::block(stmts, None, span),
        })
    }

    /// One statement, as a block.
    pub(super) fn body(&mut self) -> Result<Expr> {
        let (span, mut stmts) = (self.span(), Vec::new());
        self.in_block(|this| match this.cursor.is("{") {
            true => this.enclosed(BRACES, |this| this.statements(&mut stmts)),
            false => this.statement(&mut stmts),
        })?;
        Ok(Expr::block(stmts, None, span))
    }

    fn test(&mut self) -> Result<Value<'a>> {
        let value = self.expression()?;
        self.condition(value)
    }

    fn if_condition(&mut self, stmts: &mut Vec<Stmt>) -> Result<Value<'a>> {
        let value = self.subject(stmts)?;
        self.condition(value)
    }

    /// The inside of `if (…)`, `while (…)` or `switch (…)`, which may declare variables.
    fn subject(&mut self, stmts: &mut Vec<Stmt>) -> Result<Value<'a>> {
        let mut probe = self.cursor;
        probe.skip_to(&[";"]);
        if probe.is(";") {
            self.simple_statement(stmts)?;
        }
        if !self.starts_declaration()? {
            return self.expression();
        }
        let specifiers = self.specifiers()?;
        self.variable(specifiers, stmts)
    }

    fn if_statement(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        let span = self.span();
        self.cursor.bump();
        let is_constexpr = self.cursor.eat("constexpr");
        let condition = self.enclosed(PARENS, |this| this.if_condition(stmts))?;
        if is_constexpr {
            let holds = self.require_constant(&condition)?.is_true();
            let mut branch = |this: &mut Self, is_taken| match is_taken {
                true => this.body().map(|body| stmts.push(Stmt::Expr(body))),
                false => {
                    this.cursor.skip_statement();
                    Ok(())
                }
            };
            branch(self, holds)?;
            return if self.cursor.eat("else") { branch(self, !holds) } else { Ok(()) };
        }
        let then = self.body()?;
        let otherwise = match self.cursor.eat("else") {
            true if self.cursor.is("if") => {
                Some(self.nested(|this| this.scoped(span, Self::if_statement))?)
            }
            true => Some(self.body()?),
            false => None,
        };
        stmts.push(Stmt::Expr(Expr {
            ty: Ty::unit(),
            span,
            ..condition.expr.branch(then, otherwise)
        }));
        Ok(())
    }

    pub(super) fn loop_body(&mut self) -> Result<(LabelId, Expr)> {
        let label = self.frame.function.add_label();
        let outer = replace(
            &mut self.frame.targets,
            Targets { on_break: Some(label), on_continue: Some(label) },
        );
        let body = self.body()?;
        self.frame.targets = outer;
        Ok((label, body))
    }

    fn while_loop(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        let span = self.span();
        let (test, (label, body)) = if self.cursor.bump().text == "while" {
            let mut declared = Vec::new();
            let mut test = self.enclosed(PARENS, |this| this.if_condition(&mut declared))?;
            // The body uses the variable, so it is declared outside and assigned in the test.
            if let Some(Stmt::Let(local, Some(value))) = declared.pop() {
                stmts.push(Stmt::Let(local, None));
                declared.push(Stmt::Expr(self.frame.function.local(local, span).assign(value)));
                test = Value::rvalue(Expr::block(declared, Some(test.expr), span), test.ty);
            }
            (loop_test(test, Test::Before), self.loop_body()?)
        } else {
            let body = self.loop_body()?;
            self.expect("while")?;
            let test = self.enclosed(PARENS, Self::test)?;
            self.expect(";")?;
            (loop_test(test, Test::After), body)
        };
        stmts.push(repeat(Loop { label, test, body, step: None }, span));
        Ok(())
    }

    fn for_loop(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        let span = self.span();
        self.cursor.bump();
        self.expect("(")?;
        let mut probe = self.cursor;
        probe.skip_to(&[";"]);
        if !probe.is(";") {
            return self.range_loop(stmts);
        }
        self.simple_statement(stmts)?;
        let test =
            if self.cursor.is(";") { Test::Always } else { loop_test(self.test()?, Test::Before) };
        self.expect(";")?;
        let step = if self.cursor.is(")") { None } else { Some(self.expression()?.discarded()) };
        self.expect(")")?;
        let (label, body) = self.loop_body()?;
        stmts.push(repeat(Loop { label, test, body, step }, span));
        Ok(())
    }

    fn switch(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        let span = self.span();
        self.cursor.bump();
        let value = self.enclosed(PARENS, |this| this.subject(stmts))?;
        let (value, label) = (self.integer(value)?, self.frame.function.add_label());
        let outer = self.frame.targets;
        self.frame.targets.on_break = Some(label);
        let arms = self.in_block(|this| this.enclosed(BRACES, |this| this.arms(value.ty)))?;
        self.frame.targets = outer;
        let switch = ExprKind::Switch(Switch { label, value: value.expr, arms }.into());
        stmts.push(Stmt::Expr(Expr::new(switch, Ty::unit(), span)));
        Ok(())
    }

    fn arms(&mut self, ty: CType<'a>) -> Result<Vec<Arm>> {
        let mut arms = Vec::new();
        while !self.cursor.is("}") {
            let mut arm = Arm { cases: Vec::new(), is_default: false, body: Vec::new() };
            while let label @ ("case" | "default") = self.cursor.text() {
                arm.body.extend(self.comments(self.cursor.at).into_iter().map(Stmt::Comment));
                self.cursor.bump();
                if label == "case" {
                    let value = self.conditional()?;
                    let value = self.cast(value, ty, Style::C, self.span())?;
                    arm.cases.push(self.require_constant(&value)?);
                }
                arm.is_default |= label == "default";
                self.expect(":")?;
            }
            while !matches!(self.cursor.text(), "case" | "default" | "}") {
                self.statement(&mut arm.body)?;
            }
            arms.push(arm);
        }
        Ok(arms)
    }

    fn jump(&mut self) -> Result<Expr> {
        let (span, targets) = (self.span(), self.frame.targets);
        let kind = match (self.cursor.bump().text, targets.on_break, targets.on_continue) {
            ("break", Some(label), _) => ExprKind::Break(label, None),
            ("continue", _, Some(label)) => ExprKind::Continue(label),
            ("return", ..) if self.cursor.is(";") => {
                let is_bare = self.frame.result.is_void() || self.frame.result.is_pattern();
                let unspecified = (!is_bare)
                    .then(|| self.filled(ExprKind::Uninit, self.frame.result, span))
                    .transpose()?;
                ExprKind::Return(
                    self.frame
                        .constructed
                        .clone()
                        .or(unspecified.map(|value| value.expr))
                        .map(Box::new),
                )
            }
            ("return", ..) => {
                let (result, value) = self.returned(self.frame.result)?;
                self.frame.result = result;
                ExprKind::Return(Some(value.expr.into()))
            }
            (word, ..) => {
                return refuse(span, format!("this `{word}` is outside any loop"), "remove it");
            }
        };
        self.expect(";")?;
        Ok(Expr::new(kind, Ty::Never, span))
    }

    /// What follows `return`, as the result type, which it may settle.
    pub(super) fn returned(&mut self, result: CType<'a>) -> Result<(CType<'a>, Value<'a>)> {
        let operand =
            if self.cursor.is("{") { self.operand()? } else { Operand::Value(self.expression()?) };
        let result = match operand.value() {
            Some(value) if result.is_pattern() => self.deduce_auto(result, value)?,
            _ => result,
        };
        let value = match operand {
            // A library function such as `__syncthreads` drops what its builtin gives.
            Operand::Value(value) if result.is_void() && value.ty.base != Base::Void => {
                let span = value.span();
                self.cast(value, result, Style::C, span)?
            }
            // A variable is built in the result's place, and a parameter is moved there.
            Operand::Value(value)
                if let (&ExprKind::Local(local), Some(_)) = (&value.expr.kind, result.class())
                    && value.is_lvalue
                    && value.ty.base == result.base =>
            {
                let is_expiring = self.frame.function.params.contains(&local);
                self.convert(Value { is_lvalue: false, is_expiring, ..value }, result)?
            }
            operand => self.initialise(operand, result)?,
        };
        Ok((result, value))
    }
}

pub(super) fn repeat(repeat: Loop, span: Span) -> Stmt {
    Stmt::Expr(Expr::new(ExprKind::Loop(repeat.into()), Ty::unit(), span))
}

fn loop_test(condition: Value<'_>, test: fn(Expr) -> Test) -> Test {
    if condition.constant.is_some_and(|constant| constant.is_true()) {
        Test::Always
    } else {
        test(condition.expr)
    }
}
