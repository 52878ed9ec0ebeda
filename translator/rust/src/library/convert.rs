//! `std::convert`.

pub fn identity<T>(value: T) -> T {
    value
}

pub trait From<T> {
    fn from(value: T) -> Self;
}

pub trait Into<T> {
    fn into(self) -> T;
}

impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        From::from(self)
    }
}

impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

impl<T> From<T> for Option<T> {
    fn from(value: T) -> Self {
        Some(value)
    }
}

/// The types that hold every value of `T`.
trait Widens<T> {}

impl<T, U: Widens<T>> From<T> for U {
    fn from(value: T) -> U {
        convert(value)
    }
}

impl Widens<bool> for u8 {}

impl Widens<bool> for i8 {}

impl<T: OneOf<(bool, u8)>> Widens<T> for u16 {}

impl<T: OneOf<(bool, u8, i8)>> Widens<T> for i16 {}

impl<T: OneOf<(bool, char, u8, u16)>> Widens<T> for u32 {}

impl<T: OneOf<(bool, u8, i8, u16, i16)>> Widens<T> for i32 {}

impl<T: OneOf<(bool, char, u8, u16, u32)>> Widens<T> for u64 {}

impl<T: OneOf<(bool, u8, i8, u16, i16, u32, i32)>> Widens<T> for i64 {}

impl<T: OneOf<(bool, char, u8, u16, u32, u64)>> Widens<T> for u128 {}

impl<T: OneOf<(bool, u8, i8, u16, i16, u32, i32, u64, i64)>> Widens<T> for i128 {}

impl<T: OneOf<(bool, u8, u16)>> Widens<T> for usize {}

impl<T: OneOf<(bool, u8, i8, i16)>> Widens<T> for isize {}

impl<T: OneOf<(bool, u8, i8, u16, i16, f16, bf16)>> Widens<T> for f32 {}

impl<T: OneOf<(bool, u8, i8, u16, i16, u32, i32, f16, bf16, f32)>> Widens<T> for f64 {}

impl<T: OneOf<(u8, i8)>> Widens<T> for f16 {}

impl<T: OneOf<(u8, i8)>> Widens<T> for bf16 {}

impl Widens<u8> for char {}

impl<T> From<[T; 2]> for (T, T) {
    fn from([a, b]: [T; 2]) -> Self {
        (a, b)
    }
}

impl<T> From<(T, T)> for [T; 2] {
    fn from((a, b): (T, T)) -> Self {
        [a, b]
    }
}

impl<T> From<[T; 3]> for (T, T, T) {
    fn from([a, b, c]: [T; 3]) -> Self {
        (a, b, c)
    }
}

impl<T> From<(T, T, T)> for [T; 3] {
    fn from((a, b, c): (T, T, T)) -> Self {
        [a, b, c]
    }
}

impl<T> From<[T; 4]> for (T, T, T, T) {
    fn from([a, b, c, d]: [T; 4]) -> Self {
        (a, b, c, d)
    }
}

impl<T> From<(T, T, T, T)> for [T; 4] {
    fn from((a, b, c, d): (T, T, T, T)) -> Self {
        [a, b, c, d]
    }
}

pub trait TryFrom<T> {
    type Error;
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

pub trait TryInto<T> {
    type Error;
    fn try_into(self) -> Result<T, Self::Error>;
}

impl<T, U: TryFrom<T>> TryInto<U> for T {
    type Error = <U as TryFrom<T>>::Error;
    fn try_into(self) -> Result<U, Self::Error> {
        TryFrom::try_from(self)
    }
}

#[derive(Clone, Copy, PartialEq)]
struct OutOfRange;

impl<T: Integer, U: Integer> TryFrom<T> for U {
    type Error = OutOfRange;
    fn try_from(value: T) -> Result<U, OutOfRange> {
        let new = value as U;
        some_if((new as T == value) & ((new < 0) == (value < 0)), new).ok_or(OutOfRange)
    }
}

impl<T, R: Reference<Target = [T]>, const N: usize> TryFrom<R> for [T; N] {
    type Error = OutOfRange;
    fn try_from(slice: R) -> Result<Self, OutOfRange> {
        <&Self>::try_from(&*slice).map(|array| *array)
    }
}

impl<T, const N: usize> TryFrom<&[T]> for &[T; N] {
    type Error = OutOfRange;
    fn try_from(slice: &[T]) -> Result<Self, OutOfRange> {
        (slice.len() == N).then(|| convert(slice)).ok_or(OutOfRange)
    }
}

impl<T, const N: usize> TryFrom<&mut [T]> for &mut [T; N] {
    type Error = OutOfRange;
    fn try_from(slice: &mut [T]) -> Result<Self, OutOfRange> {
        (slice.len() == N).then(|| convert(slice)).ok_or(OutOfRange)
    }
}

pub trait AsRef<T> {
    fn as_ref(&self) -> &T;
}

pub trait AsMut<T> {
    fn as_mut(&mut self) -> &mut T;
}

impl<T, S: Sequence<Element = T>> AsRef<[T]> for S {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T, S: Sequence<Element = T>> AsMut<[T]> for S {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T, R: Reference> AsRef<T> for R
where
    R::Target: AsRef<T>,
{
    fn as_ref(&self) -> &T {
        AsRef::as_ref(&**self)
    }
}

impl<T, U: AsMut<T>> AsMut<T> for &mut U {
    fn as_mut(&mut self) -> &mut T {
        U::as_mut(*self)
    }
}
