//! `std::ops`: the operator traits. Their impls on numbers serve generic code.

/// A number, or a reference to one.
trait ValueOrRef<T> {
    fn value(self) -> T;
}

impl<T> ValueOrRef<T> for T {
    fn value(self) -> T {
        self
    }
}

impl<T> ValueOrRef<T> for &T {
    fn value(self) -> T {
        *self
    }
}

trait ShiftCount {}

impl<T: Integer> ShiftCount for T {}

impl<T: Integer> ShiftCount for &T {}

trait Bits {}

impl<T: Integer> Bits for T {}

impl Bits for bool {}

pub trait Add<Rhs = Self> {
    type Output;
    fn add(self, other: Rhs) -> Self::Output;
}

pub trait AddAssign<Rhs = Self> {
    fn add_assign(&mut self, other: Rhs);
}

impl<T: Number, R: ValueOrRef<T>> Add<R> for T {
    type Output = T;
    fn add(self, other: R) -> T {
        self + other
    }
}

impl<T: Number, R: ValueOrRef<T>> Add<R> for &T {
    type Output = T;
    fn add(self, other: R) -> T {
        self + other
    }
}

impl<T: Number, R: ValueOrRef<T>> AddAssign<R> for T {
    fn add_assign(&mut self, other: R) {
        *self = *self + other;
    }
}

pub trait Sub<Rhs = Self> {
    type Output;
    fn sub(self, other: Rhs) -> Self::Output;
}

pub trait SubAssign<Rhs = Self> {
    fn sub_assign(&mut self, other: Rhs);
}

impl<T: Number, R: ValueOrRef<T>> Sub<R> for T {
    type Output = T;
    fn sub(self, other: R) -> T {
        self - other
    }
}

impl<T: Number, R: ValueOrRef<T>> Sub<R> for &T {
    type Output = T;
    fn sub(self, other: R) -> T {
        self - other
    }
}

impl<T: Number, R: ValueOrRef<T>> SubAssign<R> for T {
    fn sub_assign(&mut self, other: R) {
        *self = *self - other;
    }
}

pub trait Mul<Rhs = Self> {
    type Output;
    fn mul(self, other: Rhs) -> Self::Output;
}

pub trait MulAssign<Rhs = Self> {
    fn mul_assign(&mut self, other: Rhs);
}

impl<T: Number, R: ValueOrRef<T>> Mul<R> for T {
    type Output = T;
    fn mul(self, other: R) -> T {
        self * other
    }
}

impl<T: Number, R: ValueOrRef<T>> Mul<R> for &T {
    type Output = T;
    fn mul(self, other: R) -> T {
        self * other
    }
}

impl<T: Number, R: ValueOrRef<T>> MulAssign<R> for T {
    fn mul_assign(&mut self, other: R) {
        *self = *self * other;
    }
}

pub trait Div<Rhs = Self> {
    type Output;
    fn div(self, other: Rhs) -> Self::Output;
}

pub trait DivAssign<Rhs = Self> {
    fn div_assign(&mut self, other: Rhs);
}

impl<T: Number, R: ValueOrRef<T>> Div<R> for T {
    type Output = T;
    fn div(self, other: R) -> T {
        self / other
    }
}

impl<T: Number, R: ValueOrRef<T>> Div<R> for &T {
    type Output = T;
    fn div(self, other: R) -> T {
        self / other
    }
}

impl<T: Number, R: ValueOrRef<T>> DivAssign<R> for T {
    fn div_assign(&mut self, other: R) {
        *self = *self / other;
    }
}

pub trait Rem<Rhs = Self> {
    type Output;
    fn rem(self, other: Rhs) -> Self::Output;
}

pub trait RemAssign<Rhs = Self> {
    fn rem_assign(&mut self, other: Rhs);
}

impl<T: Number, R: ValueOrRef<T>> Rem<R> for T {
    type Output = T;
    fn rem(self, other: R) -> T {
        self % other
    }
}

impl<T: Number, R: ValueOrRef<T>> Rem<R> for &T {
    type Output = T;
    fn rem(self, other: R) -> T {
        self % other
    }
}

impl<T: Number, R: ValueOrRef<T>> RemAssign<R> for T {
    fn rem_assign(&mut self, other: R) {
        *self = *self % other;
    }
}

pub trait BitAnd<Rhs = Self> {
    type Output;
    fn bitand(self, other: Rhs) -> Self::Output;
}

pub trait BitAndAssign<Rhs = Self> {
    fn bitand_assign(&mut self, other: Rhs);
}

impl<T: Bits, R: ValueOrRef<T>> BitAnd<R> for T {
    type Output = T;
    fn bitand(self, other: R) -> T {
        self & other
    }
}

impl<T: Bits, R: ValueOrRef<T>> BitAnd<R> for &T {
    type Output = T;
    fn bitand(self, other: R) -> T {
        self & other
    }
}

impl<T: Bits, R: ValueOrRef<T>> BitAndAssign<R> for T {
    fn bitand_assign(&mut self, other: R) {
        *self = *self & other;
    }
}

pub trait BitOr<Rhs = Self> {
    type Output;
    fn bitor(self, other: Rhs) -> Self::Output;
}

pub trait BitOrAssign<Rhs = Self> {
    fn bitor_assign(&mut self, other: Rhs);
}

impl<T: Bits, R: ValueOrRef<T>> BitOr<R> for T {
    type Output = T;
    fn bitor(self, other: R) -> T {
        self | other
    }
}

impl<T: Bits, R: ValueOrRef<T>> BitOr<R> for &T {
    type Output = T;
    fn bitor(self, other: R) -> T {
        self | other
    }
}

impl<T: Bits, R: ValueOrRef<T>> BitOrAssign<R> for T {
    fn bitor_assign(&mut self, other: R) {
        *self = *self | other;
    }
}

pub trait BitXor<Rhs = Self> {
    type Output;
    fn bitxor(self, other: Rhs) -> Self::Output;
}

pub trait BitXorAssign<Rhs = Self> {
    fn bitxor_assign(&mut self, other: Rhs);
}

impl<T: Bits, R: ValueOrRef<T>> BitXor<R> for T {
    type Output = T;
    fn bitxor(self, other: R) -> T {
        self ^ other
    }
}

impl<T: Bits, R: ValueOrRef<T>> BitXor<R> for &T {
    type Output = T;
    fn bitxor(self, other: R) -> T {
        self ^ other
    }
}

impl<T: Bits, R: ValueOrRef<T>> BitXorAssign<R> for T {
    fn bitxor_assign(&mut self, other: R) {
        *self = *self ^ other;
    }
}

pub trait Shl<Rhs = Self> {
    type Output;
    fn shl(self, other: Rhs) -> Self::Output;
}

pub trait ShlAssign<Rhs = Self> {
    fn shl_assign(&mut self, other: Rhs);
}

impl<T: Integer, R: ShiftCount> Shl<R> for T {
    type Output = T;
    fn shl(self, other: R) -> T {
        self << other
    }
}

impl<T: Integer, R: ShiftCount> ShlAssign<R> for T {
    fn shl_assign(&mut self, other: R) {
        *self = *self << other;
    }
}

pub trait Shr<Rhs = Self> {
    type Output;
    fn shr(self, other: Rhs) -> Self::Output;
}

pub trait ShrAssign<Rhs = Self> {
    fn shr_assign(&mut self, other: Rhs);
}

impl<T: Integer, R: ShiftCount> Shr<R> for T {
    type Output = T;
    fn shr(self, other: R) -> T {
        self >> other
    }
}

impl<T: Integer, R: ShiftCount> ShrAssign<R> for T {
    fn shr_assign(&mut self, other: R) {
        *self = *self >> other;
    }
}

pub trait Neg {
    type Output;
    fn neg(self) -> Self::Output;
}

impl<T: OneOf<(i8, i16, i32, i64, i128, isize, f32, f64, f16, bf16)>> Neg for T {
    type Output = T;
    fn neg(self) -> T {
        -self
    }
}

impl<T: OneOf<(i8, i16, i32, i64, i128, isize, f32, f64, f16, bf16)>> Neg for &T {
    type Output = T;
    fn neg(self) -> T {
        -self
    }
}

pub trait Not {
    type Output;
    fn not(self) -> Self::Output;
}

impl<T: Bits> Not for T {
    type Output = T;
    fn not(self) -> T {
        !self
    }
}

pub trait Index<I> {
    type Output;
    fn index(&self, index: I) -> &Self::Output;
}

pub trait IndexMut<I>: Index<I> {
    fn index_mut(&mut self, index: I) -> &mut Self::Output;
}

impl<S: Sequence> Index<usize> for S {
    type Output = S::Element;
    fn index(&self, index: usize) -> &S::Element {
        &self[index]
    }
}

impl<S: Sequence> IndexMut<usize> for S {
    fn index_mut(&mut self, index: usize) -> &mut S::Element {
        &mut self[index]
    }
}

pub trait Deref {
    type Target;
    fn deref(&self) -> &Self::Target;
}

pub trait DerefMut: Deref {
    fn deref_mut(&mut self) -> &mut Self::Target;
}

impl<T> Deref for &T {
    type Target = T;
    fn deref(&self) -> &T {
        *self
    }
}

impl<T> Deref for &mut T {
    type Target = T;
    fn deref(&self) -> &T {
        *self
    }
}

impl<T> DerefMut for &mut T {
    fn deref_mut(&mut self) -> &mut T {
        *self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ControlFlow<B, C = ()> {
    Continue(C),
    Break(B),
}

impl<B, C> ControlFlow<B, C> {
    pub fn is_break(&self) -> bool {
        matches!(self, Self::Break(_))
    }
    pub fn is_continue(&self) -> bool {
        !self.is_break()
    }
    pub fn break_value(self) -> Option<B> {
        if let Self::Break(value) = self { Some(value) } else { None }
    }
    pub fn continue_value(self) -> Option<C> {
        if let Self::Continue(value) = self { Some(value) } else { None }
    }
}

pub trait Drop {}

/// The checker takes all three for this one.
pub trait FnMut<Params> {
    type Output;
}

pub trait Fn<Params> {}

pub trait FnOnce<Params> {}
