//! The exact builtins on plain numbers, for values that are the same in every lane.

use core::fmt::Debug;
use core::ops::{Add, Mul};

use crate::Isa;

/// A type that a lane can hold.
pub trait Scalar: Copy + Debug + PartialOrd + 'static {
    const BITS: u32 = 8 * size_of::<Self>() as u32;
    const FLOAT: bool = false;
    /// Whether this is a signed integer.
    const SIGNED: bool = false;

    /// The bits, zero-extended.
    fn to_word(self) -> u64;
    /// The value with the low bits of `word`. A `bool` is true unless its byte is zero.
    fn from_word(word: u64) -> Self;
}

/// An integer or a float. Integers wrap.
pub trait Numeric: Scalar {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
    fn magnitude(self) -> Self;
}

pub trait Integer: Numeric {
    fn to_i128(self) -> i128;
    /// Zero for a zero divisor.
    fn quotient(self, divisor: Self) -> Self;
}

pub trait Real: Numeric + Add<Output = Self> + Mul<Output = Self> {
    /// How many bits of the significand are stored.
    const FRACTION_BITS: u32;

    fn nearest(x: f64) -> Self;
    fn to_f64(self) -> f64;
    fn fused(self, b: Self, c: Self) -> Self;
}

/// Defines small methods, one to a row.
macro_rules! methods {
    ($($name:ident $params:tt -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $params -> $result {
            $body
        }
    )*};
}

impl Scalar for bool {
    methods! {
        to_word(self) -> u64 = self as u64;
        from_word(word: u64) -> Self = word as u8 != 0;
    }
}

macro_rules! integers {
    ($($int:ident $unsigned:ident),*) => {$(
        impl Scalar for $int {
            const SIGNED: bool = $int::MIN != 0;

            methods! {
                to_word(self) -> u64 = self as $unsigned as u64;
                from_word(word: u64) -> Self = word as $int;
            }
        }

        impl Numeric for $int {
            methods! {
                plus(self, other: Self) -> Self = self.wrapping_add(other);
                minus(self, other: Self) -> Self = self.wrapping_sub(other);
                least(self, other: Self) -> Self = if other < self { other } else { self };
                greatest(self, other: Self) -> Self = if other > self { other } else { self };
                magnitude(self) -> Self = self.abs_diff(0) as $int;
            }
        }

        impl Integer for $int {
            methods! {
                to_i128(self) -> i128 = self as i128;
                quotient(self, divisor: Self) -> Self =
                    if divisor == 0 { 0 } else { self.wrapping_div(divisor) };
            }
        }
    )*};
}

integers!(i8 u8, i16 u16, i32 u32, i64 u64, u8 u8, u16 u16, u32 u32, u64 u64);

macro_rules! reals {
    ($($float:ident $word:ident),*) => {$(
        impl Scalar for $float {
            const FLOAT: bool = true;

            methods! {
                to_word(self) -> u64 = self.to_bits() as u64;
                from_word(word: u64) -> Self = $float::from_bits(word as $word);
            }
        }

        impl Numeric for $float {
            methods! {
                plus(self, other: Self) -> Self = self + other;
                minus(self, other: Self) -> Self = self - other;
                least(self, other: Self) -> Self = {
                    let tie = if self == other { other.to_bits() } else { 0 };
                    let least = if other < self || self.is_nan() { other } else { self };
                    $float::from_bits(least.to_bits() | tie)
                };
                greatest(self, other: Self) -> Self = {
                    let tie = if self == other { other.to_bits() } else { !0 };
                    let greatest = if other > self || self.is_nan() { other } else { self };
                    $float::from_bits(greatest.to_bits() & tie)
                };
                magnitude(self) -> Self = self.abs();
            }
        }

        impl Real for $float {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            methods! {
                nearest(x: f64) -> Self = x as $float;
                to_f64(self) -> f64 = self as f64;
                fused(self, b: Self, c: Self) -> Self = self.mul_add(b, c);
            }
        }
    )*};
}

reals!(f32 u32, f64 u64);

/// On floats, ignores a NaN operand, and takes -0 as less than +0.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn min<T: Numeric>(a: T, b: T) -> T {
    a.least(b)
}

/// On floats, ignores a NaN operand, and takes +0 as greater than -0.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn max<T: Numeric>(a: T, b: T) -> T {
    a.greatest(b)
}

/// Gives `b` if they are equal or either is NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn min_loose<T: Numeric>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// Gives `b` if they are equal or either is NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn max_loose<T: Numeric>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// Wraps on the smallest signed integer.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn abs<T: Numeric>(a: T) -> T {
    a.magnitude()
}

/// Wraps, and gives zero for a zero divisor.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn div_by<T: Integer>(a: T, b: T) -> T {
    a.quotient(b)
}

/// Gives `a` for a zero divisor.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn rem_by<T: Integer>(a: T, b: T) -> T {
    a.minus(T::from_word(a.quotient(b).to_word().wrapping_mul(b.to_word())))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn count_ones<T: Integer>(a: T) -> T {
    T::from_word(a.to_word().count_ones() as u64)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn leading_zeros<T: Integer>(a: T) -> T {
    T::from_word((a.to_word().leading_zeros() - (64 - T::BITS)) as u64)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn trailing_zeros<T: Integer>(a: T) -> T {
    T::from_word(min(a.to_word().trailing_zeros(), T::BITS) as u64)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn reverse_bits<T: Integer>(a: T) -> T {
    T::from_word(a.to_word().reverse_bits() >> (64 - T::BITS))
}

/// The upper half of the double-width product.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn mul_high<T: Integer>(a: T, b: T) -> T {
    T::from_word((a.to_i128().wrapping_mul(b.to_i128()) >> T::BITS) as u64)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn mul_add<T: Real>(a: T, b: T, c: T) -> T {
    a.fused(b, c)
}

/// Rounds as [`V::mul_add_loose`](crate::V::mul_add_loose) does on the same instruction set.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn mul_add_loose<S: Isa, T: Real>(_: S, a: T, b: T, c: T) -> T {
    if S::FUSED { a.fused(b, c) } else { a * b + c }
}

/// Functions for which computing in `f64` is exact. The compiler narrows them again.
macro_rules! through_f64 {
    ($($name:ident($($arg:ident),*);)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name<T: Real>($($arg: T),*) -> T {
            T::nearest(f64::$name($($arg.to_f64()),*))
        }
    )*};
}

through_f64! {
    sqrt(a);
    floor(a);
    ceil(a);
    trunc(a);
    round(a);
    round_ties_even(a);
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn copysign<T: Real>(a: T, b: T) -> T {
    let sign = 1 << (T::BITS - 1);
    T::from_word(a.to_word() & !sign | b.to_word() & sign)
}

/// What the exponent of an `f32` exceeds that of an equal `f16` by, in place.
const REBIAS: u32 = (127 - 15) << 23;

#[inline]
pub fn f16_to_f32(a: u16) -> f32 {
    let (sign, rest) = ((a as u32 & 0x8000) << 16, a as u32 & 0x7fff);
    let magnitude = match rest {
        ..0x0400 => (rest as f32 / (1 << 24) as f32).to_bits(),
        0x0400..0x7c00 => (rest << 13) + REBIAS,
        0x7c00 => 0x7f80_0000,
        _ => 0x7fc0_0000 | rest << 13,
    };
    f32::from_bits(sign | magnitude)
}

/// Rounds to nearest, ties to even.
#[inline]
pub fn f32_to_f16(a: f32) -> u16 {
    let (sign, rest) = (a.to_bits() >> 16 & 0x8000, a.to_bits() & 0x7fff_ffff);
    let magnitude = match rest {
        // The last place of 0.5 is that of a subnormal `f16`, so the addition does the rounding.
        ..0x3880_0000 => (a.abs() + 0.5).to_bits() - 0.5f32.to_bits(),
        0x3880_0000..0x4780_0000 => (rest - REBIAS + 0xfff + (rest >> 13 & 1)) >> 13,
        0x4780_0000..=0x7f80_0000 => 0x7c00,
        _ => 0x7e00 | rest >> 13 & 0x3ff,
    };
    (sign | magnitude) as u16
}

/// `a as f32`. LLVM 22's vectoriser drops the high half of several of those, if they are signs.
#[inline]
pub fn u64_to_f32(a: u64) -> f32 {
    // Halving keeps a lost bit as the last, so the result is still rounded once.
    let is_large = (a as i64) < 0;
    let signed = if is_large { a >> 1 | a & 1 } else { a } as i64 as f32;
    if is_large { signed + signed } else { signed }
}

#[inline]
pub fn bf16_to_f32(a: u16) -> f32 {
    f32::from_bits((a as u32) << 16)
}

/// Rounds to nearest, ties to even.
#[inline]
pub fn f32_to_bf16(a: f32) -> u16 {
    let bits = a.to_bits();
    let rounded = if a.is_nan() { bits | 0x40_0000 } else { bits + 0x7fff + (bits >> 16 & 1) };
    (rounded >> 16) as u16
}
