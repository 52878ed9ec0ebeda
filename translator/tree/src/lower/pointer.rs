//! Pointers as lowering knows them, and their arithmetic.

use std::ops::Range;
use std::rc::Rc;

use gridfold_core::ir::{BinaryOp, CompareOp, Input, Type, Value};

use super::facts::ObjectId;
use super::{Flow, Lowerer};
use crate::Ty;

/// No access needs more alignment than this, in bytes.
pub const MAX_ALIGN: u64 = 16;

/// A reference, a slice or a pointer. It is `index * unit + bytes` bytes into its object.
///
/// Keeping the unit apart lets `x[i]` use `i` as it is, and shows most alignments without a check.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub shape: Shape,
    /// A `u32`: the id of the object.
    pub tag: Value,
    /// A `u64` in which a negative number wraps. It is the constant 0 if the unit is 0.
    pub index: Value,
    /// A slice's length.
    pub len: Option<Value>,
}

/// What is known of a pointer without running the kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// The objects that it may lead into, in order. An undefined pointer has none.
    pub objects: Rc<[ObjectId]>,
    pub unit: u64,
    pub bytes: i64,
    /// The alignment of the address without `bytes`.
    pub align: u64,
    /// Whether all that it leads to is known to lie in the object.
    pub in_bounds: bool,
    /// The outermost array without pointers that it was taken from, and so stays in while in bounds.
    pub array: Option<Rc<Extent>>,
    /// Whether it may see its object's bytes as another type, by a cast or through a union.
    pub is_retyped: bool,
}

/// A stretch of an object.
#[derive(Debug, PartialEq)]
pub struct Extent {
    pub start: u64,
    pub size: u64,
    pub ty: Ty,
}

impl Extent {
    pub fn bytes(&self) -> Range<u64> {
        self.start..self.start + self.size
    }
}

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The alignment that a multiple of `bytes` has.
pub fn alignment_of(bytes: u64) -> u64 {
    1 << (bytes | MAX_ALIGN).trailing_zeros()
}

impl Shape {
    /// The least shape to which pointers of both shapes can be brought.
    pub fn join(&self, other: &Self) -> Self {
        if self == other || other.objects.is_empty() {
            return self.clone();
        } else if self.objects.is_empty() {
            return other.clone();
        }
        let mut objects = [&*self.objects, &*other.objects].concat();
        objects.sort_unstable();
        objects.dedup();
        let unit = gcd(gcd(self.unit, other.unit), self.bytes.abs_diff(other.bytes));
        let bytes = i128::from(self.bytes).checked_rem_euclid(unit.into());
        let bytes = bytes.map_or(self.bytes, |bytes| bytes as i64);
        let align = |shape: &Self| shape.align.min(alignment_of(shape.bytes.abs_diff(bytes)));
        let (align, in_bounds) = (align(self).min(align(other)), self.in_bounds && other.in_bounds);
        let array = self.array.clone().filter(|_| self.array == other.array);
        let is_retyped = self.is_retyped || other.is_retyped;
        Self { objects: objects.into(), unit, bytes, align, in_bounds, array, is_retyped }
    }

    /// The shape, given that the pointer leads into that object.
    pub fn only(&self, object: ObjectId) -> Self {
        Self { objects: [object].into(), ..self.clone() }
    }

    /// The alignment of the address that is `further` bytes on.
    pub fn alignment(&self, further: u64) -> u64 {
        self.align.min(alignment_of(further.wrapping_add_signed(self.bytes)))
    }

    /// The greatest number that is known to divide the offset; 0 if the offset is 0.
    pub fn divisor(&self) -> u64 {
        gcd(self.unit, self.bytes.unsigned_abs())
    }

    /// The offset, if it is a constant.
    pub fn fixed_offset(&self) -> Option<i64> {
        (self.unit == 0).then_some(self.bytes)
    }
}

impl Lowerer<'_> {
    /// A pointer to the start of an object.
    pub(super) fn start_of(&mut self, object: ObjectId, align: u64) -> Pointer {
        let (objects, in_bounds) = ([object].into(), object != ObjectId::NULL);
        let shape =
            Shape { objects, unit: 0, bytes: 0, align, in_bounds, array: None, is_retyped: false };
        Pointer { shape, tag: self.constant(object.0), index: self.constant(0u64), len: None }
    }

    pub(super) fn null(&mut self, is_slice: bool) -> Pointer {
        let null = self.start_of(ObjectId::NULL, MAX_ALIGN);
        Pointer { len: is_slice.then_some(null.index), ..null }
    }

    pub(super) fn undefined_pointer(&mut self, is_slice: bool) -> Pointer {
        let mut pointer = self.null(is_slice);
        pointer.shape.objects = Rc::default();
        pointer
    }

    /// Notes that the pointer, which leads to the array `ty`, is about to lead into it.
    pub(super) fn enter_array(&self, Pointer { shape, .. }: &mut Pointer, ty: &Ty) {
        if let (None, Some(start @ 0..)) = (&shape.array, shape.fixed_offset())
            && !self.program.structs.holds_pointer(ty)
        {
            let extent = Extent { start: start as u64, size: self.size(ty), ty: ty.clone() };
            shape.array = Some(extent.into());
        }
    }

    /// Moves a pointer by `count`, a `u64`, times `stride` bytes.
    pub(super) fn advance(&mut self, pointer: &mut Pointer, count: Value, stride: u64) {
        let shape = &mut pointer.shape;
        let fixed = self.as_int(count).map(|count| i128::from(count as i64) * i128::from(stride));
        // Larger offsets stay in the index, so that `bytes` cannot overflow.
        if let Some(bytes) = fixed.and_then(|by| i32::try_from(by).ok()) {
            shape.bytes += i64::from(bytes);
        } else if stride != 0 {
            let unit = gcd(shape.unit, stride);
            let before = self.scaled(pointer.index, shape.unit / unit, 0);
            let further = self.scaled(count, stride / unit, 0);
            pointer.index = self.binary(BinaryOp::Add, before, further);
            (shape.unit, shape.align) = (unit, shape.align.min(alignment_of(stride)));
        }
    }

    /// The offset, less `less` bytes, in a unit that divides it.
    pub(super) fn offset_in(&mut self, pointer: &Pointer, unit: u64, less: i64) -> Value {
        let bytes = i128::from(pointer.shape.bytes) - i128::from(less);
        self.scaled(pointer.index, pointer.shape.unit / unit, bytes / i128::from(unit))
    }

    /// The same pointer in a shape that its own has been joined into.
    pub(super) fn conform(&mut self, pointer: &Pointer, shape: &Shape) -> Pointer {
        let index = if shape.unit == 0 || pointer.shape.objects.is_empty() {
            self.constant(0u64)
        } else {
            self.offset_in(pointer, shape.unit, shape.bytes)
        };
        Pointer { shape: shape.clone(), index, ..*pointer }
    }

    /// A `u64` that `value` gives for the object that the pointer leads into.
    pub(super) fn by_object(
        &mut self,
        pointer: &Pointer,
        mut value: impl FnMut(&mut Self, ObjectId) -> Value,
    ) -> Value {
        let Some((&last, others)) = pointer.shape.objects.split_last() else {
            return self.constant(0u64);
        };
        let last = value(self, last);
        others.iter().fold(last, |otherwise, &object| {
            let then = value(self, object);
            if then == otherwise {
                return then;
            }
            let here = self.compare_int(CompareOp::Eq, pointer.tag, object.0.into());
            self.select(here, then, otherwise)
        })
    }

    /// A `bool`. An empty buffer counts as null.
    pub(super) fn is_null(&mut self, pointer: &Pointer) -> Value {
        let presence = self.by_object(pointer, |this, object| match this.buffer(object) {
            Some(alloc) => this.input(Input::Len(alloc)),
            None => this.constant(u64::from(object != ObjectId::NULL)),
        });
        self.compare_int(CompareOp::Eq, presence, 0)
    }

    /// A number that stands for the address: objects lie far apart, and alignment is true.
    pub(super) fn made_up_address(&mut self, pointer: &Pointer) -> Value {
        let start = self.by_object(pointer, |this, object| {
            let skew = this.skew(object);
            this.binary_int(BinaryOp::Add, skew, i128::from(object.0) << 40)
        });
        let (is_null, zero) = (self.is_null(pointer), self.constant(0u64));
        let (start, offset) = (self.select(is_null, zero, start), self.offset_in(pointer, 1, 0));
        self.binary(BinaryOp::Add, start, offset)
    }

    /// Both offsets as `i64`s from one origin, and their unit.
    fn common_offsets(&mut self, a: &Pointer, b: &Pointer) -> Flow<([Value; 2], u64)> {
        if let (&[x], &[y]) = (&*a.shape.objects, &*b.shape.objects)
            && x != y
            && self.buffer(x).and(self.buffer(y)).is_some()
        {
            return Err(self.refuse(
                "pointers into two different buffers cannot be compared or subtracted",
                "decide this on the host, and pass the answer as an argument",
            ));
        }
        let shape = a.shape.join(&b.shape);
        let offsets = [a, b].map(|pointer| {
            let index = self.conform(pointer, &shape).index;
            self.cast(Type::I64, index)
        });
        Ok((offsets, shape.unit))
    }

    pub(super) fn compare_pointers(
        &mut self,
        op: CompareOp,
        a: &Pointer,
        b: &Pointer,
    ) -> Flow<Value> {
        if !matches!(op, CompareOp::Eq | CompareOp::Ne) {
            let ([x, y], _) = self.common_offsets(a, b)?;
            return Ok(self.compare(op, x, y));
        }
        let is_literal_null = |pointer: &Pointer| *pointer.shape.objects == [ObjectId::NULL];
        let equal = if is_literal_null(a) || is_literal_null(b) {
            self.is_null(if is_literal_null(a) { b } else { a })
        } else {
            let ([x, y], _) = self.common_offsets(a, b)?;
            let same_offset = self.compare(CompareOp::Eq, x, y);
            let mut same_object = self.compare(CompareOp::Eq, a.tag, b.tag);
            if [a, b].iter().any(|pointer| pointer.shape.objects.contains(&ObjectId::NULL)) {
                let (x, y) = (self.is_null(a), self.is_null(b));
                let both_null = self.binary(BinaryOp::And, x, y);
                same_object = self.binary(BinaryOp::Or, same_object, both_null);
            }
            self.binary(BinaryOp::And, same_object, same_offset)
        };
        Ok(if op == CompareOp::Eq { equal } else { self.not(equal) })
    }

    /// How many elements of `stride` bytes `a` lies after `b`.
    pub(super) fn distance(&mut self, a: &Pointer, b: &Pointer, stride: u64) -> Flow<Value> {
        let ([x, y], unit) = self.common_offsets(a, b)?;
        let (units, common) = (self.binary(BinaryOp::Sub, x, y), gcd(unit, stride));
        let scaled = self.binary_int(BinaryOp::Mul, units, (unit / common).into());
        Ok(self.binary_int(BinaryOp::Div, scaled, (stride / common).into()))
    }
}
