//! Plain Rust on arrays of lanes, for processors whose vector instructions have no module here.

use core::hint::select_unpredictable;

use super::Convert;
use crate::Isa;
use crate::register::{BitRegister, FloatRegister, IntRegister, MaskRegister, NumberRegister};
use crate::register::{Register, WordRegister, accesses, part, rows};
use crate::scalar::{self, Scalar};

/// The instructions that every processor of the target has.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

/// With this, generated code takes the paths that it takes for AVX-512, on any processor.
const IS_WIDE: bool = cfg!(gridfold_isa = "wide");
const LANES: usize = if IS_WIDE { 16 } else { 4 };

impl Isa for Portable {
    const LANES: usize = LANES;
    const TUNED: bool = IS_WIDE;
    const FUSED: bool = cfg!(any(target_arch = "aarch64", target_feature = "fma"));
    const PERMUTES: bool = IS_WIDE;
    const CHEAP_MASKS: bool = IS_WIDE;

    type Mask = Flags;
    type Int32 = [u32; LANES];
    type Int64 = [u64; LANES];
    type F32 = [f32; LANES];
    type F64 = [f64; LANES];
    type Convert = Self;

    #[inline(never)]
    fn apart<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }

    #[inline]
    fn shared<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }
}

/// Lanes are all ones or all zeros, which compilers vectorise better than `bool`.
type Flags = [i32; LANES];

/// The body, on each lane.
macro_rules! lanes {
    ($args:tt $body:expr) => {
        cfg_select! {
            gridfold_isa = "wide" => lanes!($args $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
            _ => lanes!($args $body; 0 1 2 3),
        }
    };
    ($args:tt $body:expr; $($lane:literal)*) => {
        [$(part!($lane $args $body)),*]
    };
}

const NUMBERS: [u32; LANES] = {
    let (mut numbers, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        numbers[lane] = lane as u32;
        lane += 1;
    }
    numbers
};

/// A condition on each lane, as a mask.
macro_rules! flags {
    ($args:tt $body:expr) => {
        lanes!($args - ($body as i32))
    };
}

impl Register<Portable> for Flags {
    type Lane = bool;

    rows! { whole Portable;
        splat(x: bool) -> Self = [-(x as i32); LANES];
        select(m: Self, a: Self, b: Self) -> Self = lanes!((m, a, b) m & a | !m & b);
        eq(a: Self, b: Self) -> Self = lanes!((a, b) !(a ^ b));
    }
}

macro_rules! registers {
    ($($lane:ident),*) => {$(
        impl Register<Portable> for [$lane; LANES] {
            type Lane = $lane;

            rows! { whole Portable;
                splat(x: $lane) -> Self = [x; LANES];
                select(m: Flags, a: Self, b: Self) -> Self =
                    lanes!((m, a, b) select_unpredictable(m < 0, a, b));
                eq(a: Self, b: Self) -> Flags = flags!((a, b) a == b);
            }
        }
    )*};
}

registers!(u32, u64, f32, f64);

macro_rules! bit_registers {
    ($($lane:ident),*) => {$(
        impl BitRegister<Portable> for [$lane; LANES] {
            rows! { lanes Portable => Self;
                and(a, b) = a & b;
                or(a, b) = a | b;
                xor(a, b) = a ^ b;
            }
        }
    )*};
}

bit_registers!(i32, u32, u64);

impl MaskRegister<Portable> for Flags {
    rows! { whole Portable;
        bits(m: Self) -> u32 = {
            let i = NUMBERS;
            lanes!((m, i) m as u32 & 1 << i).into_iter().fold(0, |bits, bit| bits | bit)
        };
        first(n: u32) -> Self = {
            let i = NUMBERS;
            flags!((i) i < n)
        };
        any(m: Self) -> bool = m.into_iter().fold(0, |any, flag| any | flag) != 0;
        all(m: Self) -> bool = m.into_iter().fold(-1, |all, flag| all & flag) != 0;
    }
}

macro_rules! int_registers {
    ($($lane:ident $signed:ident),*) => {$(
        impl NumberRegister<Portable> for [$lane; LANES] {
            rows! { lanes Portable => Self;
                add(a, b) = a.wrapping_add(b);
                sub(a, b) = a.wrapping_sub(b);
                mul(a, b) = a.wrapping_mul(b);
                min(a, b) = scalar::min(a as $signed, b as $signed) as $lane;
                max(a, b) = scalar::max(a as $signed, b as $signed) as $lane;
            }
            rows! { flags Portable => Flags;
                lt(a, b) = (a as $signed) < b as $signed;
                le(a, b) = a as $signed <= b as $signed;
            }
        }

        impl IntRegister<Portable> for [$lane; LANES] {
            rows! { lanes Portable => Self;
                abs(a) = (a as $signed).unsigned_abs();
                min_unsigned(a, b) = scalar::min(a, b);
                max_unsigned(a, b) = scalar::max(a, b);
                shl(a, count) = a.wrapping_shl(count as u32);
                shr(a, count) = (a as $signed).wrapping_shr(count as u32) as $lane;
                shr_unsigned(a, count) = a.wrapping_shr(count as u32);
                count_ones(a) = a.count_ones() as $lane;
                leading_zeros(a) = a.leading_zeros() as $lane;
            }
            rows! { flags Portable => Flags;
                lt_unsigned(a, b) = a < b;
                le_unsigned(a, b) = a <= b;
            }
        }

        // SAFETY: it is that array.
        unsafe impl WordRegister<Portable> for [$lane; LANES] {
            rows! { whole Portable;
                permute(a: Self, index: [u32; LANES]) -> Self = lanes!((index) a[index as usize % LANES]);
            }

            accesses! { Portable, T;
                load(_isa, p: *const T) -> Self = {
                    let x = p.cast::<[T; LANES]>().read_unaligned();
                    lanes!((x) x.to_word() as $lane)
                };
                store(_isa, p: *mut T, v: Self) =
                    p.cast::<[T; LANES]>().write_unaligned(lanes!((v) T::from_word(v as u64)));
            }
        }
    )*};
}

int_registers!(u32 i32, u64 i64);

macro_rules! float_registers {
    ($($lane:ident),*) => {$(
        impl NumberRegister<Portable> for [$lane; LANES] {
            rows! { lanes Portable => Self;
                add(a, b) = a + b;
                sub(a, b) = a - b;
                mul(a, b) = a * b;
                min(a, b) = scalar::min_loose(a, b);
                max(a, b) = scalar::max_loose(a, b);
            }
            rows! { flags Portable => Flags;
                lt(a, b) = a < b;
                le(a, b) = a <= b;
            }
        }

        impl FloatRegister<Portable> for [$lane; LANES] {
            rows! { lanes Portable => Self;
                neg(a) = -a;
                abs(a) = a.abs();
                div(a, b) = a / b;
                mul_add(a, b, c) = a.mul_add(b, c);
                sqrt(a) = a.sqrt();
                floor(a) = a.floor();
                ceil(a) = a.ceil();
                trunc(a) = a.trunc();
                round_ties_even(a) = a.round_ties_even();
                min_number(a, b) = scalar::min(a, b);
                max_number(a, b) = scalar::max(a, b);
            }
        }
    )*};
}

float_registers!(f32, f64);

/// Conversions, each as `name(operands: lane) -> lane = what a lane becomes`.
macro_rules! conversions {
    ($($name:ident($($arg:ident: $from:ty),*) -> $to:ty = $body:expr;)*) => {
        rows! { whole Portable;
            $($name($($arg: [$from; LANES]),*) -> [$to; LANES] = lanes!(($($arg),*) $body);)*
        }
    };
}

impl Convert<Portable> for Portable {
    rows! { whole Portable;
        lane_numbers() -> [u32; LANES] = NUMBERS;
    }
    conversions! {
        i32_to_i64(a: u32) -> u64 = a as i32 as u64;
        u32_to_u64(a: u32) -> u64 = a as u64;
        u64_to_u32(a: u64) -> u32 = a as u32;
        f32_to_f64(a: f32) -> f64 = a as f64;
        f64_to_f32(a: f64) -> f32 = a as f32;

        i32_to_f32(a: u32) -> f32 = a as i32 as f32;
        u32_to_f32(a: u32) -> f32 = a as f32;
        i64_to_f32(a: u64) -> f32 = a as i64 as f32;
        u64_to_f32(a: u64) -> f32 = scalar::u64_to_f32(a);
        i32_to_f64(a: u32) -> f64 = a as i32 as f64;
        u32_to_f64(a: u32) -> f64 = a as f64;
        i64_to_f64(a: u64) -> f64 = a as i64 as f64;
        u64_to_f64(a: u64) -> f64 = a as f64;

        f32_to_i32(a: f32) -> u32 = a as i32 as u32;
        f32_to_u32(a: f32) -> u32 = a as u32;
        f64_to_i32(a: f64) -> u32 = a as i32 as u32;
        f64_to_u32(a: f64) -> u32 = a as u32;
        f64_to_i64(a: f64) -> u64 = a as i64 as u64;
        f64_to_u64(a: f64) -> u64 = a as u64;

        f32_to_bits(a: f32) -> u32 = a.to_bits();
        f32_from_bits(a: u32) -> f32 = f32::from_bits(a);
        f64_to_bits(a: f64) -> u64 = a.to_bits();
        f64_from_bits(a: u64) -> f64 = f64::from_bits(a);

        f16_to_f32(a: u32) -> f32 = scalar::f16_to_f32(a as u16);
        f32_to_f16(a: f32) -> u32 = scalar::f32_to_f16(a) as u32;

        rsqrt_f32(a: f32) -> f32 = 1.0 / a.sqrt();

        mul_high_i32(a: u32, b: u32) -> u32 = scalar::mul_high(a as i32, b as i32) as u32;
        mul_high_u32(a: u32, b: u32) -> u32 = scalar::mul_high(a, b);
    }
}
