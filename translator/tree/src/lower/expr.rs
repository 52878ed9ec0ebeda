//! Expressions as values.

use gridfold_core::ir::{BinaryOp, CompareOp, Const, Exit, Type, Value};

use super::bulk::Source;
use super::flow::{Jump, literal};
use super::layout::{Kind, Part};
use super::number::scalar_type;
use super::object::is_text;
use super::{Flow, Leaf, Lowerer, Stop};
use crate::{Expr, ExprKind, Mutability, Ty, Update, Yields};

impl<'a> Lowerer<'a> {
    pub(super) fn expr(&mut self, expr: &'a Expr) -> Flow {
        self.visit(expr, |this| this.value(expr))
    }

    /// The value of a number.
    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Flow<Value> {
        match self.expr(expr)?.first() {
            Some(leaf) => Ok(self.leaf_value(leaf, scalar_type(&expr.ty))),
            None => Err(Stop::Left(Exit::Unreachable)),
        }
    }

    /// Evaluates an expression for its effects. A place is not read.
    pub(super) fn discard(&mut self, expr: &'a Expr) -> Flow<()> {
        if expr.is_place() { self.place(expr).map(drop) } else { self.expr(expr).map(drop) }
    }

    fn value(&mut self, expr: &'a Expr) -> Flow {
        use ExprKind as E;
        let ty = &expr.ty;
        let leaf = match &expr.kind {
            E::Const(constant) => Leaf::Scalar(self.constant(*constant)),
            E::Zero => return self.zero(ty),
            E::Uninit => return self.undefined(ty),
            E::Aggregate(parts) => return self.aggregate(parts, ty),
            E::Repeat(element) => {
                let (element, count) = (self.expr(element)?, self.parts(ty)?.len());
                return Ok(element.into_iter().cycle().take(count).collect());
            }

            E::InRange(inner) if matches!(inner.kind, E::Subslice { .. }) => {
                Leaf::Pointer(self.subslice(inner, true)?)
            }
            E::InRange(inner) if !matches!(inner.kind, E::Index(..)) => return self.expr(inner),
            E::Local(_)
            | E::Static(_)
            | E::Deref(_)
            | E::Field(..)
            | E::Index(..)
            | E::Volatile(_)
            | E::InRange(_) => {
                let place = self.place(expr)?;
                return self.load(&place, ty);
            }

            E::Borrow(place) => {
                let is_const =
                    matches!(ty, Ty::Ref(Mutability::Const, _) | Ty::Ptr(Mutability::Const, _));
                let place = if is_const && is_text(place) {
                    self.text_literal(place)?
                } else {
                    self.place(place)?
                };
                Leaf::Pointer(self.borrow(place.pointer, ty)?)
            }
            E::Offset(pointer, count) => {
                let (start, count) = (self.pointer(pointer)?, self.scalar(count)?);
                Leaf::Pointer(self.offset(start, &pointer.ty, count))
            }
            E::Distance(a, b) => {
                let (x, y) = (self.pointer(a)?, self.pointer(b)?);
                Leaf::Scalar(self.distance(&x, &y, self.stride(&a.ty).max(1))?)
            }
            E::Len(slice) => Leaf::Scalar(self.slice(slice)?.1),
            E::Subslice { .. } => Leaf::Pointer(self.subslice(expr, false)?),
            E::DynamicShared => {
                let element = ty.pointee().expect("the tree is well typed");
                Leaf::Pointer(self.dynamic_shared(element, matches!(ty, Ty::Slice(..)))?)
            }

            E::Unary(op, operand) => {
                let value = self.scalar(operand)?;
                Leaf::Scalar(self.unary(*op, &operand.ty, value))
            }
            E::Binary(op, a, b) => {
                let (x, y) = (self.scalar(a)?, self.scalar(b)?);
                Leaf::Scalar(self.arithmetic(*op, &a.ty, x, y))
            }
            E::Compare(op, a, b) => Leaf::Scalar(self.comparison(*op, a, b)?),
            E::And(a, b) => return self.short_circuit(a, b, false),
            E::Or(a, b) => return self.short_circuit(a, b, true),
            E::Cast(operand) => return self.conversion(operand, ty),
            E::Bitcast(operand) => return self.bitcast(operand, ty),

            E::Assign { place, value } => return self.assign(place, value, ty),
            E::Update(update) => return self.update(update),
            _ => return self.effect(expr),
        };
        Ok(vec![leaf])
    }

    /// Calls and control flow. Apart from `value`, to keep the frames of deep nests small.
    fn effect(&mut self, expr: &'a Expr) -> Flow {
        use ExprKind as E;
        let ty = &expr.ty;
        let value = match &expr.kind {
            E::Call(function, args) => self.call(expr, &self.program.functions[*function], args)?,
            E::Intrinsic(intrinsic, args) => self.intrinsic(*intrinsic, args, ty)?,
            E::Print(format, args) => self.print(format, args)?,
            E::Assert(condition, message) => {
                let holds = self.scalar(condition)?;
                self.assert(holds, message);
                Vec::new()
            }
            E::Panic(message) => {
                self.fault(message);
                return Err(Stop::Left(Exit::Unreachable));
            }
            E::Block(block) => self.block(block, ty)?,
            E::If { condition, then, otherwise } => {
                self.conditional(condition, |this, holds| {
                    this.value_as(if holds { Some(then) } else { otherwise.as_deref() }, ty)
                })?
            }
            E::Loop(repeat) => self.repeat(repeat)?,
            E::Switch(switch) => self.switch(switch)?,
            E::Break(label, value) => self.leave(Jump::Break(*label), value.as_deref())?,
            E::Continue(label) => self.leave(Jump::Continue(*label), None)?,
            E::Return(value) => self.leave(Jump::Return, value.as_deref())?,
            _ => unreachable!("`value` takes the other kinds"),
        };
        if value.is_empty() || ty.is_unit() { self.undefined(ty) } else { Ok(value) }
    }

    fn leave(&mut self, jump: Jump, value: Option<&'a Expr>) -> Flow {
        let value = value.map(|value| self.expr(value)).transpose()?;
        self.jump(jump, value.unwrap_or_default())
    }

    pub(super) fn zero(&mut self, ty: &Ty) -> Flow {
        let parts = self.parts(ty)?;
        let zero = |part: &Part| match part.kind {
            Kind::Scalar(ty) => Leaf::Scalar(self.constant(Const::zero(ty))),
            kind => Leaf::Pointer(self.null(kind == Kind::Slice)),
        };
        Ok(parts.iter().map(zero).collect())
    }

    fn aggregate(&mut self, parts: &'a [Expr], ty: &Ty) -> Flow {
        let mut value = Vec::new();
        for part in parts {
            value.append(&mut self.expr(part)?);
        }
        match parts {
            [first] if self.program.structs.is_union(ty) => self.reinterpret(&value, &first.ty, ty),
            _ => {
                assert_eq!(value.len(), self.parts(ty)?.len(), "an aggregate has all its parts");
                Ok(value)
            }
        }
    }

    fn comparison(&mut self, op: CompareOp, a: &'a Expr, b: &'a Expr) -> Flow<Value> {
        if a.ty.pointee().is_some() {
            let (x, y) = (self.pointer(a)?, self.pointer(b)?);
            return self.compare_pointers(op, &x, &y);
        }
        let (x, y) = (self.scalar(a)?, self.scalar(b)?);
        let is_ordered_bool = a.ty == Ty::BOOL && !matches!(op, CompareOp::Eq | CompareOp::Ne);
        let [x, y] = [x, y].map(|value| {
            if is_ordered_bool { self.cast(Type::U8, value) } else { self.widen(value, &a.ty) }
        });
        Ok(self.compare(op, x, y))
    }

    fn conversion(&mut self, operand: &'a Expr, to: &Ty) -> Flow {
        let from = &operand.ty;
        if from == to || to.is_unit() || *from == Ty::Never {
            return self.value_as(Some(operand), to);
        }
        let leaf = match (from.pointee(), to.pointee()) {
            (Some(_), Some(_)) => {
                let pointer = self.pointer(operand)?;
                Leaf::Pointer(self.recast(pointer, from, to)?)
            }
            (Some(_), None) if *to == Ty::BOOL => {
                let pointer = self.pointer(operand)?;
                let is_null = self.is_null(&pointer);
                Leaf::Scalar(self.not(is_null))
            }
            (Some(_), None) => {
                let pointer = self.pointer(operand)?;
                let address = self.made_up_address(&pointer);
                Leaf::Scalar(self.convert(address, &Ty::U64, to))
            }
            (None, Some(_)) if literal(operand) == Some(false) => return self.zero(to),
            (None, Some(_)) => {
                let remedy = "move a pointer by an offset, as in `(char*)p + bytes`";
                return Err(self.refuse("an integer cannot be made into a pointer", remedy));
            }
            (None, None) => {
                let value = self.scalar(operand)?;
                Leaf::Scalar(self.convert(value, from, to))
            }
        };
        Ok(vec![leaf])
    }

    fn bitcast(&mut self, operand: &'a Expr, to: &Ty) -> Flow {
        let value = self.expr(operand)?;
        if [&operand.ty, to].iter().any(|ty| self.program.structs.holds_pointer(ty)) {
            let cause = "the bytes of a pointer cannot be read as another type";
            return Err(self.refuse(cause, "keep an index into a buffer instead"));
        }
        self.reinterpret(&value, &operand.ty, to)
    }

    fn assign(&mut self, place: &'a Expr, value: &'a Expr, ty: &Ty) -> Flow {
        let source = if ty.is_unit() {
            self.source_before(value, place)?
        } else {
            Source::Value(self.expr(value)?)
        };
        let target = self.place(place)?;
        self.write(&target, &place.ty, &source)?;
        match source {
            Source::Value(value) if !ty.is_unit() => Ok(value),
            _ => Ok(Vec::new()),
        }
    }

    fn update(&mut self, Update { op, place, value, via, yields }: &'a Update) -> Flow {
        let (ty, operand) = (&place.ty, self.scalar(value)?);
        let target = self.place(place)?;
        let old = self.load(&target, ty)?.remove(0);
        let new = if ty.pointee().is_some() {
            let (pointer, count) =
                (self.leaf_pointer(old.clone(), false), self.cast(Type::U64, operand));
            let count = if *op == BinaryOp::Sub { self.negate(count) } else { count };
            Leaf::Pointer(self.offset(pointer, ty, count))
        } else {
            let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
            let operand = if is_shift { operand } else { self.convert(operand, &value.ty, via) };
            let before = self.leaf_value(&old, scalar_type(ty));
            let before = self.convert(before, ty, via);
            let after = self.arithmetic(*op, via, before, operand);
            Leaf::Scalar(self.convert(after, via, ty))
        };
        self.store(&target, ty, std::slice::from_ref(&new))?;
        Ok(match yields {
            Yields::Nothing => Vec::new(),
            Yields::Old => vec![old],
            Yields::New => vec![new],
        })
    }
}
