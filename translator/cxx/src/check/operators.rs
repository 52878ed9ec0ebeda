//! What operators mean: overloads first, then C++'s built-in rules.

use gridfold_core::ir::eval;
use gridfold_tree::{BinaryOp, Const, Expr, ExprKind, Span, Ty, UnaryOp, Update, Yields};

use super::Checker;
use super::rank::Conversions;
use super::shift::is_within;
use super::value::{Operand, Value};
use crate::error::{Result, reject};
use crate::operator::Infix;
use crate::types::{CType, Number};

impl<'a> Checker<'a> {
    fn inapplicable<T>(&self, symbol: &str, types: &[CType<'a>], span: Span) -> Result<T> {
        let types: Vec<_> = types.iter().map(|&ty| format!("`{}`", self.type_name(ty))).collect();
        let remedy =
            "cast the operands, or name the folder of the header that defines it with `-I`";
        reject(span, format!("`{symbol}` is not defined for {}", types.join(" and ")), remedy)
    }

    pub(super) fn prefix(
        &mut self,
        symbol: &'a str,
        operand: Value<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        if self.may_overload(operand.ty)
            && let Some(result) = self.overloaded(symbol, vec![operand.clone().into()], span)?
        {
            return Ok(result);
        }
        let (op, operand) = match symbol {
            "*" => return self.dereference(operand, span),
            "&" => return self.address(operand, span),
            "++" => return self.step(BinaryOp::Add, operand, Yields::New, span),
            "--" => return self.step(BinaryOp::Sub, operand, Yields::New, span),
            "!" => (UnaryOp::Not, self.condition(operand)?),
            "~" => (UnaryOp::Not, self.integer(operand)?),
            _ => {
                let operand = self.plain(operand)?;
                let Some(number) = self.number_of(operand.ty) else {
                    return self.inapplicable(symbol, &[operand.ty], span);
                };
                (UnaryOp::Neg, self.to_number(operand, number.promoted()))
            }
        };
        Ok(match (operand.constant.map(|constant| eval::unary(op, constant)), &operand.expr.kind) {
            _ if symbol == "+" => operand,
            (Some(constant), ExprKind::Const(_)) => Value::constant(constant, operand.ty, span),
            (constant, _) => {
                Value::rvalue(operand.expr.unary(op).at(span), operand.ty).known(constant)
            }
        })
    }

    pub(super) fn logical(
        &mut self,
        op: Infix,
        left: Value<'a>,
        right: Value<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        if let Some(result) = self.overloaded_on(op.symbol(), &left, &right, span)? {
            return Ok(result);
        }
        let (left, right) = (self.condition(left)?, self.condition(right)?);
        let is_decided = |known: &Const| known.is_true() == (op == Infix::Or);
        let constant = left.constant.filter(is_decided).or(left.constant.and(right.constant));
        let expr =
            if op == Infix::And { left.expr.and(right.expr) } else { left.expr.or(right.expr) };
        Ok(Value::rvalue(expr.at(span), Number::Bool).known(constant))
    }

    pub(super) fn binary(
        &mut self,
        op: Infix,
        left: Value<'a>,
        right: Value<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        if let Some(result) = self.overloaded_on(op.symbol(), &left, &right, span)? {
            return Ok(result);
        }
        let (left, right) = (self.plain(left)?, self.plain(right)?);
        let Some([via, right_via]) = self.operand_numbers(op, left.ty, right.ty) else {
            return self.on_pointers(op, left, right, span);
        };
        let (left, right) = (self.to_number(left, via), self.to_number(right, right_via));
        let constants = left
            .constant
            .zip(right.constant)
            .filter(|(_, b)| !(op.divides() && via.is_integer()) || b.is_true());
        Ok(match op {
            Infix::Arithmetic(shift) if op.shifts() => self.shift(shift, via, [left, right], span),
            Infix::Compare(op) => {
                Value::rvalue(left.expr.compare(op, right.expr).at(span), Number::Bool)
                    .known(constants.map(|(a, b)| eval::compare(op, a, b).into()))
            }
            Infix::Arithmetic(op) => Value::rvalue(left.expr.binary(op, right.expr).at(span), via)
                .known(constants.map(|(a, b)| eval::binary(op, a, b))),
            Infix::And | Infix::Or => return self.logical(op, left, right, span),
        })
    }

    /// The types to which an operator converts two numbers, if it takes them.
    fn operand_numbers(&self, op: Infix, left: CType<'a>, right: CType<'a>) -> Option<[Number; 2]> {
        use BinaryOp::{Add, Div, Mul, Sub};
        let (a, b) = (self.number_of(left)?, self.number_of(right)?);
        let takes_floats =
            matches!(op, Infix::Compare(_) | Infix::Arithmetic(Add | Sub | Mul | Div));
        let types = if op.shifts() { [a.promoted(), b.promoted()] } else { [a.common(b); 2] };
        (takes_floats || a.is_integer() && b.is_integer()).then_some(types)
    }

    fn on_pointers(
        &mut self,
        op: Infix,
        left: Value<'a>,
        right: Value<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let is_integer = |this: &Self, value: &Value<'a>| {
            this.number_of(value.ty).is_some_and(Number::is_integer)
        };
        let (is_pointer, types) = (left.ty.pointee().is_some(), [left.ty, right.ty]);
        match op {
            Infix::Arithmetic(BinaryOp::Add)
                if is_integer(self, &left) && right.ty.pointee().is_some() =>
            {
                self.on_pointers(op, right, left, span)
            }
            Infix::Arithmetic(op @ (BinaryOp::Add | BinaryOp::Sub))
                if is_pointer && is_integer(self, &right) =>
            {
                let by = self.integer(right)?.expr;
                let by =
                    if op == BinaryOp::Sub { by.cast(Ty::I64).unary(UnaryOp::Neg) } else { by };
                Ok(Value::rvalue(left.expr.offset(by), left.ty))
            }
            Infix::Arithmetic(BinaryOp::Sub) | Infix::Compare(_)
                if let Some(ty) =
                    self.common_type(&left, &right)?.filter(|ty| ty.pointee().is_some()) =>
            {
                let (left, right) = (self.convert(left, ty)?.expr, self.convert(right, ty)?.expr);
                Ok(match op {
                    Infix::Compare(op) => {
                        Value::rvalue(left.compare(op, right).at(span), Number::Bool)
                    }
                    _ => Value::rvalue(
                        Expr::new(ExprKind::Distance(left.into(), right.into()), Ty::I64, span),
                        Number::Long,
                    ),
                })
            }
            _ => self.inapplicable(op.symbol(), &types, span),
        }
    }

    /// The type to which both branches of `?:` convert.
    fn common_type(&mut self, a: &Value<'a>, b: &Value<'a>) -> Result<Option<CType<'a>>> {
        let (first, second) = (a.ty.decayed(self.arena), b.ty.decayed(self.arena));
        if first == second {
            return Ok(Some(first));
        } else if let Some((a, b)) = self.number_of(first).zip(self.number_of(second)) {
            return Ok(Some(a.common(b).into()));
        }
        for (value, to) in [(b, first), (a, second)] {
            if self.fits(value, to, Conversions::Implicit)? {
                return Ok(Some(to));
            }
        }
        Ok(None)
    }

    pub(super) fn choose(
        &mut self,
        condition: Value<'a>,
        mut then: Value<'a>,
        mut otherwise: Value<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let holds = condition.constant.map(|constant| constant.is_true());
        if then.is_lvalue && otherwise.is_lvalue {
            if self.base_path(then.ty, otherwise.ty).is_some() {
                then = self.as_base(then, otherwise.ty)?;
            } else if self.base_path(otherwise.ty, then.ty).is_some() {
                otherwise = self.as_base(otherwise, then.ty)?;
            }
        }
        if then.is_lvalue && otherwise.is_lvalue && then.ty.base == otherwise.ty.base {
            let ty = then.ty.with(otherwise.ty.cv);
            return Ok(match holds {
                Some(holds) => Value { ty, ..if holds { then } else { otherwise } },
                None => {
                    let [then, otherwise] =
                        [then, otherwise].map(|side| side.expr.borrow(ty.cv.mutability()));
                    Value::lvalue(condition.expr.branch(then, Some(otherwise)).at(span).deref(), ty)
                }
            });
        }
        let Some(ty) = self.common_type(&then, &otherwise)? else {
            return self.inapplicable("?:", &[then.ty, otherwise.ty], span);
        };
        if let Some(holds) = holds {
            return self.convert(if holds { then } else { otherwise }, ty);
        }
        let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
        Ok(Value::rvalue(condition.expr.branch(then.expr, Some(otherwise.expr)).at(span), ty))
    }

    fn writable(&self, place: Value<'a>, span: Span) -> Result<Expr> {
        let place = place.with_identity();
        if !place.is_lvalue || place.ty.cv.is_const || place.ty.element().is_some() {
            let cause = format!("this `{}` cannot be assigned", self.type_name(place.ty));
            return reject(
                span,
                cause,
                "assign to a variable, an element or a field that is not `const`",
            );
        }
        Ok(place.accessed())
    }

    /// `=`, or with `op` a compound assignment.
    pub(super) fn assign(
        &mut self,
        symbol: &'a str,
        op: Option<BinaryOp>,
        left: Value<'a>,
        right: Operand<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        if (self.may_overload(left.ty)
            || right.value().is_some_and(|right| self.may_overload(right.ty)))
            && let Some(result) =
                self.overloaded(symbol, vec![left.clone().into(), right.clone()], span)?
        {
            return Ok(result);
        }
        let ty = left.ty.bare();
        let value = match (op, right) {
            (Some(op), Operand::Value(right)) => {
                return self.update(op, left, right, Yields::New, span);
            }
            (Some(_), _) => return self.inapplicable(symbol, &[ty], span),
            (None, Operand::Value(right)) if right.ty.base == ty.base => self.read(right),
            (None, right) => self.initialise(right, ty)?,
        };
        if let Some(class) = ty.class() {
            self.require_plain_copy(class, "=", span)?;
        }
        if let ExprKind::Local(local) = left.expr.kind {
            self.frame.origins.remove(&local);
        }
        let (tree, place) = (value.expr.ty.clone(), self.writable(left, span)?);
        let assigned = Value::rvalue(Expr { ty: tree, ..place.assign(value.expr) }, ty);
        Ok(Value { is_assignment: true, ..assigned })
    }

    /// `++` and `--`.
    pub(super) fn step(
        &mut self,
        op: BinaryOp,
        place: Value<'a>,
        yields: Yields,
        span: Span,
    ) -> Result<Value<'a>> {
        self.update(op, place, Value::constant(1.into(), Number::Int, span), yields, span)
    }

    fn update(
        &mut self,
        op: BinaryOp,
        place: Value<'a>,
        value: Value<'a>,
        yields: Yields,
        span: Span,
    ) -> Result<Value<'a>> {
        let (ty, tree, value) = (place.ty.bare(), place.expr.ty.clone(), self.plain(value)?);
        let (via, value) =
            match (self.operand_numbers(Infix::Arithmetic(op), ty, value.ty), self.number_of(ty)) {
                // CUDA declares `half& operator+=(half&, const half&)`.
                (Some(_), Some(half)) if half.is_half() => {
                    (tree.clone(), self.to_number(value, half))
                }
                (Some([via, _]), _)
                    if Infix::Arithmetic(op).shifts() && !is_within(&value, via) =>
                {
                    return self.shift_in_place(op, place, value, span);
                }
                (Some([via, right]), _) => (via.tree(), self.to_number(value, right)),
                _ if ty.pointee().is_some() && matches!(op, BinaryOp::Add | BinaryOp::Sub) => {
                    (tree.clone(), self.integer(value)?)
                }
                _ => return self.inapplicable(&format!("{}=", op.symbol()), &[ty, value.ty], span),
            };
        let update =
            Update { op, place: self.writable(place, span)?, value: value.expr, via, yields };
        let updated = Value::rvalue(Expr::new(ExprKind::Update(update.into()), tree, span), ty);
        Ok(Value { is_assignment: true, ..updated })
    }
}
