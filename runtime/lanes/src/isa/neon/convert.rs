//! Conversions. The instructions saturate just as `as` does.

use core::arch::aarch64::*;
use core::arch::asm;

use super::{Portable, bits};
use crate::isa::Convert;
use crate::register::{halves, part, rows};

type Int32 = uint32x4_t;
type Int64 = [uint64x2_t; 2];
type F32 = float32x4_t;
type F64 = [float64x2_t; 2];

#[inline]
fn i64_to_f32(a: i64) -> f32 {
    a as f32
}

/// Converts a lane at a time, since going through `f64` would round twice.
macro_rules! to_f32 {
    ($a:ident as $int:ty, $convert:expr) => {{
        let a: [$int; 4] = bits!($a);
        bits!([$convert(a[0]), $convert(a[1]), $convert(a[2]), $convert(a[3])])
    }};
}

impl Convert<Portable> for Portable {
    rows! { whole Portable;
        lane_numbers() -> Int32 = bits!([0u32, 1, 2, 3]);

        i32_to_i64(a: Int32) -> Int64 =
            bits!([vmovl_s32(vget_low_s32(bits!(a))), vmovl_high_s32(bits!(a))]);
        u32_to_u64(a: Int32) -> Int64 = [vmovl_u32(vget_low_u32(a)), vmovl_high_u32(a)];
        u64_to_u32(a: Int64) -> Int32 = vmovn_high_u64(vmovn_u64(a[0]), a[1]);
        f32_to_f64(a: F32) -> F64 = [vcvt_f64_f32(vget_low_f32(a)), vcvt_high_f64_f32(a)];
        f64_to_f32(a: F64) -> F32 = vcvt_high_f32_f64(vcvt_f32_f64(a[0]), a[1]);

        i32_to_f32(a: Int32) -> F32 = vcvtq_f32_s32(bits!(a));
        u32_to_f32(a: Int32) -> F32 = vcvtq_f32_u32(a);
        i64_to_f32(a: Int64) -> F32 = to_f32!(a as i64, i64_to_f32);
        u64_to_f32(a: Int64) -> F32 = to_f32!(a as u64, crate::scalar::u64_to_f32);
        i32_to_f64(a: Int32) -> F64 = Self::i64_to_f64(Self, Self::i32_to_i64(Self, a));
        u32_to_f64(a: Int32) -> F64 = Self::u64_to_f64(Self, Self::u32_to_u64(Self, a));
        i64_to_f64(a: Int64) -> F64 = halves!((a) vcvtq_f64_s64(bits!(a)));
        u64_to_f64(a: Int64) -> F64 = halves!((a) vcvtq_f64_u64(a));

        f32_to_i32(a: F32) -> Int32 = bits!(vcvtq_s32_f32(a));
        f32_to_u32(a: F32) -> Int32 = vcvtq_u32_f32(a);
        f64_to_i32(a: F64) -> Int32 =
            bits!(vqmovn_high_s64(vqmovn_s64(vcvtq_s64_f64(a[0])), vcvtq_s64_f64(a[1])));
        f64_to_u32(a: F64) -> Int32 =
            vqmovn_high_u64(vqmovn_u64(vcvtq_u64_f64(a[0])), vcvtq_u64_f64(a[1]));
        f64_to_i64(a: F64) -> Int64 = bits!(halves!((a) vcvtq_s64_f64(a)));
        f64_to_u64(a: F64) -> Int64 = halves!((a) vcvtq_u64_f64(a));

        f32_to_bits(a: F32) -> Int32 = bits!(a);
        f32_from_bits(a: Int32) -> F32 = bits!(a);
        f64_to_bits(a: F64) -> Int64 = bits!(a);
        f64_from_bits(a: Int64) -> F64 = bits!(a);

        // These two instructions are in every processor, though arithmetic on `f16` is not.
        f16_to_f32(a: Int32) -> F32 = {
            let wide: F32;
            asm!("fcvtl {0:v}.4s, {1:v}.4h", lateout(vreg) wide, in(vreg) vmovn_u32(a),
                options(pure, nomem, nostack));
            wide
        };
        f32_to_f16(a: F32) -> Int32 = {
            let narrow: uint16x4_t;
            asm!("fcvtn {0:v}.4h, {1:v}.4s", lateout(vreg) narrow, in(vreg) a,
                options(pure, nomem, nostack));
            vmovl_u16(narrow)
        };

        rsqrt_f32(a: F32) -> F32 = vdivq_f32(vdupq_n_f32(1.0), vsqrtq_f32(a));

        mul_high_i32(a: Int32, b: Int32) -> Int32 = {
            let (a, b): (int32x4_t, int32x4_t) = (bits!(a), bits!(b));
            let low = vmull_s32(vget_low_s32(a), vget_low_s32(b));
            vuzp2q_u32(bits!(low), bits!(vmull_high_s32(a, b)))
        };
        mul_high_u32(a: Int32, b: Int32) -> Int32 = {
            let low = vmull_u32(vget_low_u32(a), vget_low_u32(b));
            vuzp2q_u32(bits!(low), bits!(vmull_high_u32(a, b)))
        };
    }
}
