//! Places, and the references, slices and pointers that are made from them.

use gridfold_core::fault::FaultKind;
use gridfold_core::ir::{BinaryOp, CompareOp, Type, Value};

use super::pointer::{MAX_ALIGN, Pointer, gcd};
use super::{Flow, Leaf, Lowerer};
use crate::{Checks, Expr, ExprKind, Ty};

#[derive(Clone)]
pub struct Place {
    pub pointer: Pointer,
    pub volatile: bool,
}

impl From<Pointer> for Place {
    fn from(pointer: Pointer) -> Self {
        Self { pointer, volatile: false }
    }
}

impl Place {
    /// The place that lies `bytes` further on.
    pub fn after(mut self, bytes: u64) -> Self {
        self.pointer.shape.bytes = self.pointer.shape.bytes.wrapping_add_unsigned(bytes);
        self
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn place(&mut self, expr: &'a Expr) -> Flow<Place> {
        self.visit(expr, |this| match &expr.kind {
            ExprKind::Local(local) => this.local(*local),
            ExprKind::Static(id) => this.static_place(*id, expr),
            ExprKind::Deref(pointer) => this.pointer(pointer).map(Place::from),
            ExprKind::Field(base, field) => {
                let mut place = this.place(base)?;
                place.pointer.shape.is_retyped |= this.program.structs.is_union(&base.ty);
                Ok(place.after(this.program.structs.fields(&base.ty)[*field].offset))
            }
            ExprKind::Index(base, index) => this.element(base, index, false),
            ExprKind::InRange(inner) => match &inner.kind {
                ExprKind::Index(base, index) => this.element(base, index, true),
                _ => this.temporary(expr),
            },
            ExprKind::Volatile(inner) => Ok(Place { volatile: true, ..this.place(inner)? }),
            _ => this.temporary(expr),
        })
    }

    fn element(&mut self, base: &'a Expr, index: &'a Expr, in_range: bool) -> Flow<Place> {
        let (mut place, len) = if let Ty::Array(_, len) = base.ty {
            let mut place = self.place(base)?;
            self.enter_array(&mut place.pointer, &base.ty);
            (place, self.constant(len))
        } else {
            let (start, len) = self.slice(base)?;
            (start.into(), len)
        };
        let (is_signed, index) =
            (index.ty.as_scalar().is_some_and(Type::is_signed), self.index(index)?);
        match self.program.checks {
            _ if in_range => {}
            Checks::None => {}
            Checks::OnAccess if matches!(base.ty, Ty::Array(..)) => {
                let known = self.as_int(index).zip(self.as_int(len));
                place.pointer.shape.in_bounds &= known.is_some_and(|(index, len)| index < len);
            }
            Checks::EveryIndex | Checks::OnAccess => {
                let ok = self.compare(CompareOp::Lt, index, len);
                let kind = if is_signed { FaultKind::Pointer } else { FaultKind::Index };
                self.check_with(ok, kind, [index, len]);
            }
        }
        let stride = self.size(base.ty.element().expect("the tree is well typed"));
        self.advance(&mut place.pointer, index, stride);
        Ok(place)
    }

    /// Any integer, as a `u64`.
    fn index(&mut self, index: &'a Expr) -> Flow<Value> {
        let index = self.scalar(index)?;
        Ok(self.cast(Type::U64, index))
    }

    pub(super) fn leaf_pointer(&mut self, leaf: Leaf, is_slice: bool) -> Pointer {
        match leaf {
            Leaf::Pointer(pointer) => pointer,
            Leaf::Undefined => self.undefined_pointer(is_slice),
            Leaf::Scalar(_) => unreachable!("the tree is well typed"),
        }
    }

    pub(super) fn pointer(&mut self, expr: &'a Expr) -> Flow<Pointer> {
        let leaf = self.expr(expr)?.pop().unwrap_or(Leaf::Undefined);
        Ok(self.leaf_pointer(leaf, matches!(expr.ty, Ty::Slice(..))))
    }

    /// A slice's start and length.
    pub(super) fn slice(&mut self, expr: &'a Expr) -> Flow<(Pointer, Value)> {
        let mut start = self.pointer(expr)?;
        let len = start.len.take().expect("a slice has a length");
        Ok((start, len))
    }

    /// The bytes by which a pointer of this type moves.
    pub(super) fn stride(&self, pointer: &Ty) -> u64 {
        match pointer.pointee().expect("the tree is well typed") {
            void if void.is_unit() && matches!(pointer, Ty::Ptr(..)) => 1,
            element => self.size(element),
        }
    }

    /// Moves a pointer of type `ty` by any integer.
    pub(super) fn offset(&mut self, mut pointer: Pointer, ty: &Ty, count: Value) -> Pointer {
        let count = self.cast(Type::U64, count);
        self.advance(&mut pointer, count, self.stride(ty));
        pointer.shape.in_bounds = false;
        pointer
    }

    /// Makes a pointer to a place into a `Ref` or a `Ptr`.
    pub(super) fn borrow(&mut self, mut pointer: Pointer, ty: &Ty) -> Flow<Pointer> {
        match ty {
            Ty::Ptr(..) => (pointer.shape.in_bounds, pointer.shape.array) = (false, None),
            Ty::Ref(_, to)
                if !pointer.shape.in_bounds && self.program.checks == Checks::EveryIndex =>
            {
                self.each_object(&pointer, |this, object| {
                    this.check_access(object, &pointer, to);
                    Ok(Vec::new())
                })?;
                pointer.shape.in_bounds = true;
                self.assume_aligned(&mut pointer, self.program.structs.align(to));
            }
            _ => {}
        }
        Ok(pointer)
    }

    pub(super) fn subslice(&mut self, expr: &'a Expr, in_range: bool) -> Flow<Pointer> {
        let ExprKind::Subslice { slice, start, end } = &expr.kind else {
            unreachable!("callers pass a subslice")
        };
        let (mut pointer, len) = self.slice(slice)?;
        let from = start.as_ref().map(|start| self.index(start)).transpose()?;
        let to = end.as_ref().map(|end| self.index(end)).transpose()?;
        if !in_range && self.program.checks != Checks::None {
            let order = from.map(|from| (FaultKind::RangeOrder, [from, to.unwrap_or(len)]));
            for (kind, [a, b]) in
                order.into_iter().chain(to.map(|to| (FaultKind::RangeEnd, [to, len])))
            {
                let ok = self.compare(CompareOp::Le, a, b);
                self.check_with(ok, kind, [a, b]);
            }
        }
        let from = from.unwrap_or_else(|| self.constant(0u64));
        self.advance(&mut pointer, from, self.stride(&slice.ty));
        pointer.len = Some(self.binary(BinaryOp::Sub, to.unwrap_or(len), from));
        Ok(pointer)
    }

    /// A cast between references, slices and pointers.
    pub(super) fn recast(&mut self, mut pointer: Pointer, from: &Ty, to: &Ty) -> Flow<Pointer> {
        let (old, new) = from.pointee().zip(to.pointee()).expect("the tree is well typed");
        if matches!(from, Ty::Ref(..)) && old.element() == Some(new) {
            self.enter_array(&mut pointer, old);
        } else if old != new {
            pointer.shape.array = None;
            pointer.shape.is_retyped |= old.flattened().0 != new.flattened().0;
        }
        match (from, to) {
            (Ty::Slice(..), Ty::Slice(..)) if old == new => {}
            (Ty::Slice(..), Ty::Slice(..)) => {
                let (old_size, new_size) = (self.size(old), self.size(new).max(1));
                pointer.len = pointer.len.map(|len| self.rescale(len, old_size, new_size));
                // An array of a vector's size is promised to be one access.
                let is_vector = matches!(new, Ty::Array(..))
                    && (new_size.is_power_of_two() || new_size.is_multiple_of(MAX_ALIGN));
                let natural = self.program.structs.align(new);
                let align = if is_vector { new_size } else { natural }.min(MAX_ALIGN);
                self.check_alignment(&pointer, align);
                self.assume_aligned(&mut pointer, align);
            }
            (_, Ty::Slice(..)) => {
                let len = match old {
                    Ty::Array(element, len) if **element == *new => *len,
                    _ if old == new => 1,
                    _ => self.size(old) / self.size(new).max(1),
                };
                pointer.len = Some(self.constant(len));
            }
            _ => {
                let is_whole = pointer.len.take().is_none() && self.size(new) <= self.size(old);
                pointer.shape.in_bounds &= is_whole;
                return self.borrow(pointer, to);
            }
        }
        Ok(pointer)
    }

    /// How many whole elements of `new` bytes fit in `len` elements of `old` bytes.
    pub(super) fn rescale(&mut self, len: Value, old: u64, new: u64) -> Value {
        let common = gcd(old, new);
        let scaled = self.scaled(len, old / common, 0);
        self.binary_int(BinaryOp::Div, scaled, (new / common).into())
    }

    /// Records an alignment that has been checked.
    fn assume_aligned(&mut self, pointer: &mut Pointer, align: u64) {
        let align = align.min(MAX_ALIGN);
        if pointer.shape.alignment(0) >= align {
            return;
        }
        if !pointer.shape.bytes.unsigned_abs().is_multiple_of(align) {
            let unit = pointer.shape.divisor();
            pointer.index = self.offset_in(pointer, unit, 0);
            (pointer.shape.unit, pointer.shape.bytes) = (unit, 0);
        }
        pointer.shape.align = align;
    }
}
