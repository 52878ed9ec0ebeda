//! `std::num::Wrapping`. All arithmetic in a kernel wraps, so it only forwards.

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Ord)]
pub struct Wrapping<T>(pub T);

/// What can stand on the right of a `Wrapping<T>`.
trait Operand<T> {
    fn inner(self) -> T;
}

impl<T: Integer> Operand<T> for T {
    fn inner(self) -> T {
        self
    }
}

impl<T> Operand<T> for Wrapping<T> {
    fn inner(self) -> T {
        self.0
    }
}

impl<T> Operand<T> for &Wrapping<T> {
    fn inner(self) -> T {
        self.0
    }
}

impl<T> Not for Wrapping<T> {
    type Output = Self;
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}

impl<T> Neg for Wrapping<T> {
    type Output = Self;
    fn neg(self) -> Self {
        Wrapping(0 - self.0)
    }
}

impl<T, R: Operand<T>> Add<R> for Wrapping<T> {
    type Output = Self;
    fn add(self, other: R) -> Self {
        Wrapping(self.0 + Operand::<T>::inner(other))
    }
}

impl<T, R: Operand<T>> AddAssign<R> for Wrapping<T> {
    fn add_assign(&mut self, other: R) {
        *self = *self + other;
    }
}

impl<T, R: Operand<T>> Sub<R> for Wrapping<T> {
    type Output = Self;
    fn sub(self, other: R) -> Self {
        Wrapping(self.0 - Operand::<T>::inner(other))
    }
}

impl<T, R: Operand<T>> SubAssign<R> for Wrapping<T> {
    fn sub_assign(&mut self, other: R) {
        *self = *self - other;
    }
}

impl<T, R: Operand<T>> Mul<R> for Wrapping<T> {
    type Output = Self;
    fn mul(self, other: R) -> Self {
        Wrapping(self.0 * Operand::<T>::inner(other))
    }
}

impl<T, R: Operand<T>> MulAssign<R> for Wrapping<T> {
    fn mul_assign(&mut self, other: R) {
        *self = *self * other;
    }
}

impl<T, R: Operand<T>> Div<R> for Wrapping<T> {
    type Output = Self;
    fn div(self, other: R) -> Self {
        Wrapping(self.0.wrapping_div(Operand::<T>::inner(other)))
    }
}

impl<T, R: Operand<T>> DivAssign<R> for Wrapping<T> {
    fn div_assign(&mut self, other: R) {
        *self = *self / other;
    }
}

impl<T, R: Operand<T>> Rem<R> for Wrapping<T> {
    type Output = Self;
    fn rem(self, other: R) -> Self {
        Wrapping(self.0.wrapping_rem(Operand::<T>::inner(other)))
    }
}

impl<T, R: Operand<T>> RemAssign<R> for Wrapping<T> {
    fn rem_assign(&mut self, other: R) {
        *self = *self % other;
    }
}

impl<T, R: Operand<T>> BitAnd<R> for Wrapping<T> {
    type Output = Self;
    fn bitand(self, other: R) -> Self {
        Wrapping(self.0 & Operand::<T>::inner(other))
    }
}

impl<T, R: Operand<T>> BitAndAssign<R> for Wrapping<T> {
    fn bitand_assign(&mut self, other: R) {
        *self = *self & other;
    }
}

impl<T, R: Operand<T>> BitOr<R> for Wrapping<T> {
    type Output = Self;
    fn bitor(self, other: R) -> Self {
        Wrapping(self.0 | Operand::<T>::inner(other))
    }
}

impl<T, R: Operand<T>> BitOrAssign<R> for Wrapping<T> {
    fn bitor_assign(&mut self, other: R) {
        *self = *self | other;
    }
}

impl<T, R: Operand<T>> BitXor<R> for Wrapping<T> {
    type Output = Self;
    fn bitxor(self, other: R) -> Self {
        Wrapping(self.0 ^ Operand::<T>::inner(other))
    }
}

impl<T, R: Operand<T>> BitXorAssign<R> for Wrapping<T> {
    fn bitxor_assign(&mut self, other: R) {
        *self = *self ^ other;
    }
}

impl<T, R: Operand<usize>> Shl<R> for Wrapping<T> {
    type Output = Self;
    fn shl(self, other: R) -> Self {
        Wrapping(self.0 << Operand::<usize>::inner(other))
    }
}

impl<T, R: Operand<usize>> ShlAssign<R> for Wrapping<T> {
    fn shl_assign(&mut self, other: R) {
        *self = *self << other;
    }
}

impl<T, R: Operand<usize>> Shr<R> for Wrapping<T> {
    type Output = Self;
    fn shr(self, other: R) -> Self {
        Wrapping(self.0 >> Operand::<usize>::inner(other))
    }
}

impl<T, R: Operand<usize>> ShrAssign<R> for Wrapping<T> {
    fn shr_assign(&mut self, other: R) {
        *self = *self >> other;
    }
}

impl<T: Integer, A: ValueOrRef<Wrapping<T>>> Sum<A> for Wrapping<T> {
    fn sum<I: Iterator<Item = A>>(items: I) -> Self {
        Iterator::fold(items, Wrapping(0), |total: Self, item| total + item)
    }
}

impl<T: Integer, A: ValueOrRef<Wrapping<T>>> Product<A> for Wrapping<T> {
    fn product<I: Iterator<Item = A>>(items: I) -> Self {
        Iterator::fold(items, Wrapping(1), |total: Self, item| total * item)
    }
}
