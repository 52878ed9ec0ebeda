//! Explicit casts.

use gridfold_tree::{BinaryOp, Expr, ExprKind, Mutability, Span, Stmt, Ty};

use super::Checker;
use super::rank::{Conversions, is_similar};
use super::value::{Value, follow, is_repeatable};
use crate::error::{Result, refuse};
use crate::types::{Base, CType};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Converts if it can, and otherwise reinterprets. `const_cast` does no more.
    C,
    Static,
    Reinterpret,
}

impl Style {
    pub fn parse(word: &str) -> Option<Self> {
        match word {
            "static_cast" => Some(Self::Static),
            "const_cast" => Some(Self::C),
            "reinterpret_cast" => Some(Self::Reinterpret),
            _ => None,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn cast(
        &mut self,
        value: Value<'a>,
        to: CType<'a>,
        style: Style,
        span: Span,
    ) -> Result<Value<'a>> {
        if let Some(target) = to.referent() {
            let is_lvalue = matches!(to.base, Base::Ref(_));
            let is_expiring = !is_lvalue && value.is_object();
            let place = self.cast_place(value.with_identity(), target, style, span)?;
            return Ok(Value { is_lvalue, is_expiring, ..place });
        } else if to.is_void() {
            return Ok(Value::void(Expr::block(vec![Stmt::Expr(value.discarded())], None, span)));
        } else if to.class().is_some() {
            return self.construct(to.bare(), vec![value.into()], span);
        }
        if value.ty.class().is_some() && self.fits(&value, to, Conversions::Explicit)? {
            return self.convert_with(value, to, Conversions::Explicit);
        }
        let value = self.plain(value)?;
        match (value.ty.pointee(), to.pointee(), self.number_of(to)) {
            (Some(from), Some(target), _)
                if style == Style::Static && !self.are_related(from, target) =>
            {
                self.mismatch(value.ty, to, span)
            }
            (Some(from), Some(target), _) if style != Style::Reinterpret => {
                self.cast_pointer(value, from, target, span)
            }
            (Some(_), Some(_), _) => self.retyped(value, to),
            (_, Some(_), _) if value.is_null() => self.filled(ExprKind::Zero, to, span),
            (_, Some(_), _) if self.number_of(value.ty).is_some() => {
                self.pointer_from_address(value, to, span)
            }
            (from, _, Some(number))
                if self.number_of(value.ty).is_some() || from.is_some() && number.is_integer() =>
            {
                Ok(Value { ty: to.bare(), ..self.to_number(value, number) })
            }
            _ => self.convert(value, to),
        }
    }

    /// Whether `static_cast` turns a pointer to one into a pointer to the other.
    fn are_related(&mut self, a: CType<'a>, b: CType<'a>) -> bool {
        a.is_void()
            || b.is_void()
            || is_similar(a, b)
            || self.base_path(a, b).or(self.base_path(b, a)).is_some()
    }

    /// `(T*)((size_t)p & ~3)` is `p`, moved by the difference between the two numbers.
    fn pointer_from_address(
        &mut self,
        address: Value<'a>,
        to: CType<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let Some(origin) = self.origin(&address.expr) else {
            return refuse(
                span,
                "an integer cannot become a pointer",
                "keep the pointer, and add offsets to it as a `char*`",
            );
        };
        let distance = self
            .read(address)
            .expr
            .cast(Ty::I64)
            .binary(BinaryOp::Sub, origin.clone().cast(Ty::I64));
        let moved = origin.cast(Ty::pointer(Mutability::Const, Ty::U8)).offset(distance);
        self.retyped(Value::rvalue(moved, to), to)
    }

    /// The one pointer from which an integer was computed, if there is exactly one.
    pub(super) fn origin(&self, integer: &Expr) -> Option<Expr> {
        use ExprKind::{Binary, Cast, Local};
        match &integer.kind {
            Cast(pointer) if matches!(pointer.ty, Ty::Ptr(..)) => {
                is_repeatable(pointer).then(|| (**pointer).clone())
            }
            Cast(inner) => self.origin(inner),
            Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, a, b) => {
                self.origin(a).xor(self.origin(b))
            }
            Binary(BinaryOp::Sub, a, _) => self.origin(a),
            Local(local) => self.frame.origins.get(local).cloned(),
            _ => None,
        }
        .filter(|_| matches!(integer.ty, Ty::U64 | Ty::I64))
    }

    fn cast_pointer(
        &mut self,
        pointer: Value<'a>,
        from: CType<'a>,
        target: CType<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let to = target.pointer(self.arena);
        if self.base_path(from, target).is_some() {
            let base = self.convert(pointer, target.with(from.cv).pointer(self.arena))?;
            return self.retyped(base, to);
        }
        if self.base_path(target, from).is_some_and(|path| path.iter().any(|&index| index > 0)) {
            return refuse(
                span,
                "casting from a base other than the first is not supported",
                "make it the first base",
            );
        }
        self.retyped(pointer, to)
    }

    fn cast_place(
        &mut self,
        value: Value<'a>,
        target: CType<'a>,
        style: Style,
        span: Span,
    ) -> Result<Value<'a>> {
        if value.ty.base == target.base {
            return Ok(Value::lvalue(value.expr, target));
        }
        let to = target.reference(self.arena);
        if style != Style::Reinterpret && self.fits(&value, to, Conversions::Explicit)? {
            return Ok(Value::result(
                self.convert_with(value, to, Conversions::Explicit)?.expr,
                to,
            ));
        }
        let pointer = self.address(value, span)?;
        let pointer = self.cast(pointer, target.pointer(self.arena), style, span)?;
        Ok(Value::lvalue(follow(pointer.expr), target))
    }
}
