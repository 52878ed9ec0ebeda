//! The code that converts a value to another type.

use gridfold_core::ir::eval;
use gridfold_tree::{CompareOp, Const, ExprKind, Span};

use super::Checker;
use super::overload::Receiver;
use super::rank::Conversions;
use super::value::{Value, follow};
use crate::error::{Result, refuse, reject};
use crate::types::{Base, CType, Number, SignatureId};

impl<'a> Checker<'a> {
    /// Reads a value for a built-in operator, through its class's only conversion function.
    pub(super) fn plain(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        let span = value.span();
        let value = match self.plain_converter(&value)? {
            Some(function) => self.call(function, Receiver::Object, vec![value.into()], span)?,
            _ => value,
        };
        Ok(self.read(value))
    }

    pub(super) fn plain_converter(&mut self, value: &Value<'a>) -> Result<Option<SignatureId>> {
        let mut all = self.converters(value, None, Conversions::Implicit)?;
        all.retain(|converter| converter.result.unreferenced().class().is_none());
        let least = all.iter().map(|converter| converter.qualifiers).min();
        all.retain(|converter| Some(converter.qualifiers) == least);
        match all[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.function)),
            _ => {
                let cause = format!("`{}` converts to several types", self.type_name(value.ty));
                refuse(value.span(), cause, "cast it to one of them")
            }
        }
    }

    /// A promoted integer.
    pub(super) fn integer(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        let value = self.plain(value)?;
        match self.number_of(value.ty) {
            Some(number) if number.is_integer() => Ok(self.to_number(value, number.promoted())),
            _ => reject(
                value.span(),
                format!("expected an integer, found `{}`", self.type_name(value.ty)),
                "cast it",
            ),
        }
    }

    pub(super) fn condition(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        self.convert_with(value, Number::Bool.into(), Conversions::Explicit)
    }

    pub(super) fn convert(&mut self, value: Value<'a>, to: CType<'a>) -> Result<Value<'a>> {
        self.convert_with(value, to, Conversions::Implicit)
    }

    /// To a reference type, gives the reference itself.
    pub(super) fn convert_with(
        &mut self,
        value: Value<'a>,
        to: CType<'a>,
        conversions: Conversions,
    ) -> Result<Value<'a>> {
        let span = value.span();
        if let Some(target) = to.referent() {
            let value = self.lent(value.with_identity(), target, conversions)?;
            let is_direct =
                value.ty.base == target.base || self.base_path(value.ty, target).is_some();
            let is_writable = matches!(to.base, Base::Ref(_)) && !target.cv.is_const;
            if is_writable && !(is_direct && value.is_lvalue)
                || is_direct && !target.cv.covers(value.ty.cv)
            {
                return self.mismatch(value.ty, to, span);
            }
            let place = if is_direct {
                self.as_base(value, target)?
            } else {
                self.convert_with(value, target, conversions)?
            };
            let constant = place.constant.filter(|_| target.cv.is_const);
            return Ok(Value::rvalue(place.borrowed(target.cv.mutability()), to).known(constant));
        }
        if self.standard_rank(&value, to).is_none() {
            let Some((function, _)) = self.user_conversion(&value, to, conversions)? else {
                return self.mismatch(value.ty, to, span);
            };
            let receiver = if self.signatures[function].object.is_some() {
                Receiver::Object
            } else {
                Receiver::None
            };
            let converted = self.call(function, receiver, vec![value.into()], span)?;
            return self.nested(|this| this.convert_with(converted, to, Conversions::Standard));
        }
        Ok(match to.base {
            Base::Class(_) => {
                let base = self.as_base(value, to)?;
                self.copy(base)?
            }
            Base::Pointer(_) if value.is_null() => self.filled(ExprKind::Zero, to.bare(), span)?,
            Base::Pointer(target) => {
                let mut pointer = self.read(value);
                if let Some(from) = pointer.ty.pointee().filter(|&from| {
                    self.base_path(from, *target).is_some_and(|path| !path.is_empty())
                }) {
                    let base = self.as_base(Value::lvalue(follow(pointer.expr), from), *target)?;
                    pointer.expr = base.expr.address(target.cv.mutability());
                }
                self.retyped(pointer, to)?
            }
            Base::Number(number) => self.to_number(self.read(value), number),
            _ => self.read(value),
        })
    }

    /// The object of type `target` that a class's conversion function refers to, or else `value`.
    fn lent(
        &mut self,
        value: Value<'a>,
        target: CType<'a>,
        conversions: Conversions,
    ) -> Result<Value<'a>> {
        if self.base_path(value.ty, target).is_some() {
            return Ok(value);
        }
        match self.lender(&value, target, conversions)? {
            Some(function) => {
                let span = value.span();
                self.call(function, Receiver::Object, vec![value.into()], span)
            }
            None => Ok(value),
        }
    }

    pub(super) fn mismatch<T>(&self, from: CType<'a>, to: CType<'a>, span: Span) -> Result<T> {
        if let (Base::Function(_), Base::Function(_)) = (from.base, to.base) {
            let cause = "one pointer cannot be made to hold different functions";
            return refuse(
                span,
                cause,
                "call each in a branch of its own, or choose with `if constexpr`",
            );
        }
        let cause =
            format!("`{}` does not convert to `{}`", self.type_name(from), self.type_name(to));
        reject(span, cause, "pass a value of that type")
    }

    /// A pointer as another type.
    pub(super) fn retyped(&mut self, pointer: Value<'a>, to: CType<'a>) -> Result<Value<'a>> {
        let tree = self.tree_type(to, pointer.span())?;
        Ok(Value::rvalue(pointer.expr.cast(tree), to.bare()))
    }

    /// Converts a number or an enum that has been read; to `bool`, also a pointer.
    pub(super) fn to_number(&self, value: Value<'a>, to: Number) -> Value<'a> {
        let from = self.number_of(value.ty);
        // Out of range C++ leaves it open, and nvcc narrows what it gets in 32 bits. The
        // conversions of the half types saturate.
        let is_single = |from: Number| !from.is_integer() && !from.is_half();
        if from.is_some_and(is_single) && (Number::Char..Number::Int).contains(&to) {
            let wide = if to.scalar().is_signed() { Number::Int } else { Number::UInt };
            return self.to_number(self.to_number(value, wide), to);
        }
        let constant = value.constant.filter(|_| !to.is_half()).map(|constant| match to {
            Number::Bool => {
                eval::compare(CompareOp::Ne, constant, Const::zero(constant.ty())).into()
            }
            _ => eval::cast(to.scalar(), constant),
        });
        match (constant, &value.expr.kind) {
            (Some(constant), ExprKind::Const(_)) => Value::constant(constant, to, value.span()),
            _ => Value::rvalue(value.expr.cast(to.tree()), to).known(constant),
        }
    }
}
