//! Operators and casts mean what they mean in Rust, at the edges of every type.

use gridfold::prelude::*;

use crate::{assert_same, noise, on_each_device};

/// Every pair of some values.
fn pairs<T: Copy>(values: &[T]) -> (Vec<T>, Vec<T>) {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip()
}

macro_rules! integer_tests {
    ($($ty:ident)*) => {$(
        mod $ty {
            use super::*;

            #[gpu_device]
            fn results(a: $ty, b: $ty) -> [$ty; 20] {
                let divides = b != 0 && (a != <$ty>::MIN || b != !0 || <$ty>::MIN == 0);
                [
                    a.wrapping_add(b),
                    a.wrapping_sub(b),
                    a.wrapping_mul(b),
                    a.wrapping_neg(),
                    if divides { a / b } else { 1 },
                    if divides { a % b } else { 2 },
                    a / 7 % 3,
                    a.wrapping_shl(b as u32),
                    a.wrapping_shr(b as u32),
                    !a & b | a ^ 5,
                    a.min(b),
                    a.max(b),
                    (a < b) as $ty + 2 * (a.wrapping_add(1) > a) as $ty,
                    a.count_ones() as $ty,
                    a.leading_zeros() as $ty,
                    a.trailing_zeros() as $ty,
                    a.reverse_bits(),
                    a.saturating_add(b),
                    (a as i8 as u64 >> 9) as $ty ^ (b as u16 as i64 >> 3) as $ty,
                    (a as f32 * 1.5) as $ty ^ (b as f64 * -0.75) as $ty,
                ]
            }

            #[gpu_kernel]
            fn apply(a: &[$ty], b: &[$ty], out: &mut [[$ty; 20]]) {
                let i = global_idx().x;
                if i < out.len() {
                    out[i] = results(a[i], b[i]);
                }
            }

            #[test]
            fn operators_match_the_host() {
                let edges = [0, 1, 2, 7, 8, 31, 32, 65, !0, !1, <$ty>::MIN, <$ty>::MIN + 1, <$ty>::MAX];
                let others = noise(1).take(6).map(|bits| bits as $ty);
                let (a, b) = pairs(&edges.into_iter().chain(others).collect::<Vec<_>>());
                let expected: Vec<_> = a.iter().zip(&b).map(|(&a, &b)| results(a, b)).collect();
                on_each_device(|stream| {
                    let (mut out, launch) = (stream.zeros(a.len())?, Launch::cover(a.len(), 50));
                    apply::launch(stream, launch, &stream.upload(&a)?, &stream.upload(&b)?, &mut out)?;
                    assert_same(&stream.download(&out)?, &expected);
                    Ok(())
                });
            }
        }
    )*};
}

mod of {
    use super::*;

    integer_tests!(i8 u16 i32 u32 i64 u64);
}

macro_rules! float_tests {
    ($($name:ident: $ty:ident)*) => {$(
        mod $name {
            use super::*;

            #[gpu_device]
            fn results(a: $ty, b: $ty) -> ([$ty; 16], [i64; 6]) {
                let floats = [
                    a * b + a,
                    a - b * b,
                    a.mul_add(b, -a),
                    a / b,
                    a % b,
                    a.abs().sqrt(),
                    a.floor() + b.ceil(),
                    a.round(),
                    a.round_ties_even() - b.trunc(),
                    if b.is_nan() { a } else { a.copysign(b) },
                    a.min(b) - a.max(b) + 1.0,
                    a as f32 as $ty,
                    if a < b { a } else { b },
                    if a < b { b } else { a },
                    if a > b { a } else { b },
                    if a > b { b } else { a },
                ];
                let order = (a < b) as i64 + 2 * (a != b) as i64 + 4 * (a >= b) as i64;
                (floats, [a as i8 as i64, a as u16 as i64, a as i32 as i64 + a as u32 as i64, a as i64, a as u64 as i64, order])
            }

            #[gpu_kernel]
            fn apply(a: &[$ty], b: &[$ty], floats: &mut [[$ty; 16]], ints: &mut [[i64; 6]]) {
                let i = global_idx().x;
                if i < a.len() {
                    (floats[i], ints[i]) = results(a[i], b[i]);
                }
            }

            fn bits(rows: Vec<[$ty; 16]>) -> Vec<[Option<u64>; 16]> {
                rows.iter().map(|row| row.map(|x| (!x.is_nan()).then_some(x.to_bits().into()))).collect()
            }

            #[test]
            fn strict_arithmetic_has_the_bits_of_the_host() {
                let edges = [0.0, -0.0, 0.5, -2.5, 0.1, 1.0 / 3.0, 300.7, -3e9, 5e18, 2e19, 1e-40];
                let odd = [<$ty>::NAN, <$ty>::INFINITY, <$ty>::MIN, <$ty>::MIN_POSITIVE / 3.0];
                let (a, b) = pairs(&[&edges[..], &odd].concat());
                let expected: (Vec<_>, Vec<_>) = a.iter().zip(&b).map(|(&a, &b)| results(a, b)).unzip();
                on_each_device(|stream| {
                    let (mut floats, mut ints) = (stream.zeros(a.len())?, stream.zeros(a.len())?);
                    let (launch, a, b) = (Launch::cover(a.len(), 64), stream.upload(&a)?, stream.upload(&b)?);
                    apply::launch(stream, launch, &a, &b, &mut floats, &mut ints)?;
                    assert_same(&bits(stream.download(&floats)?), &bits(expected.0.clone()));
                    assert_same(&stream.download(&ints)?, &expected.1);
                    Ok(())
                });
            }
        }
    )*};
}

float_tests!(single: f32 double: f64);

#[gpu_device]
fn through_halves(x: f32) -> [u16; 4] {
    let (h, b) = (f16::from_f32(x), bf16::from_f32(x));
    [
        h.to_bits(),
        b.to_bits(),
        (h * h + h).to_bits(),
        bf16::from_f32(h.to_f32() - b.to_f32() * 3.0).to_bits(),
    ]
}

#[gpu_kernel]
fn halves(x: &[f32], out: &mut [[u16; 4]]) {
    out[global_idx().x] = through_halves(x[global_idx().x]);
}

#[test]
fn half_precision_rounds_as_on_the_host() {
    let scattered = noise(2).map(|bits| f32::from_bits(0x3300_0000 + (bits % 0x1000_0000) as u32));
    let x: Vec<_> = [0.0, -1.0, 1.000_488_3, 1.003_906_3, 6e-8, 255.9]
        .into_iter()
        .chain(scattered)
        .take(256)
        .collect();
    let expected: Vec<_> = x.iter().map(|&x| through_halves(x)).collect();
    on_each_device(|stream| {
        let mut out = stream.zeros(256)?;
        halves::launch(stream, Launch::new(2, 128), &stream.upload(&x)?, &mut out)?;
        assert_same(&stream.download(&out)?, &expected);
        Ok(())
    });
}
