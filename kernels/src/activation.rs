//! Activation functions, applied to each element.

use gridfold::Result;
use gridfold::prelude::*;

use crate::host::{Operator, Target};
use crate::tile::{PACK_BYTES, has_packed_rows};
use crate::{Storage, device};

/// Writes [`device::relu`] of each element of `x` to `out`. It works in place.
pub fn relu<T: Storage>(
    stream: &Stream,
    x: &impl Readable<T>,
    out: &mut impl Writable<T>,
) -> Result<()> {
    activate(Operator("relu"), Function::Relu, stream, x.view(), out.view_mut())
}

/// Writes [`device::gelu`] of each element of `x` to `out`. It works in place.
pub fn gelu<T: Storage>(
    stream: &Stream,
    x: &impl Readable<T>,
    out: &mut impl Writable<T>,
) -> Result<()> {
    activate(Operator("gelu"), Function::Gelu, stream, x.view(), out.view_mut())
}

/// Writes [`device::silu`] of each element of `x` to `out`. It works in place.
pub fn silu<T: Storage>(
    stream: &Stream,
    x: &impl Readable<T>,
    out: &mut impl Writable<T>,
) -> Result<()> {
    activate(Operator("silu"), Function::Silu, stream, x.view(), out.view_mut())
}

fn activate<T: Storage>(
    operator: Operator,
    function: Function,
    stream: &Stream,
    x: View<'_, T>,
    mut out: ViewMut<'_, T>,
) -> Result<()> {
    let mut out = operator.output_in_place(&mut out, &[x.len()], x, &[])?;
    // On a GPU, packs take all but the last few elements.
    let pack = PACK_BYTES / size_of::<T>();
    let packs = if Target::of(stream) == Target::Gpu { x.len() / pack } else { 0 };
    let (mut body, mut rest) = out.split_at_mut(packs * pack);
    if packs > 0 {
        let x = x.slice(..packs * pack);
        let is_aligned = has_packed_rows(x, pack) && has_packed_rows(body.view(), pack);
        let launch = Launch::cover(packs, PACKS);
        by_packs::launch::<T>(stream, launch, function, &x, &mut body, is_aligned)?;
    }
    let launch = Launch::cover(rest.len(), BLOCK);
    by_threads::launch::<T>(stream, launch, function, &x.slice(packs * pack..), &mut rest)
}

#[gpu_device]
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Function {
    Relu,
    Gelu,
    Silu,
}

/// The function of each of `values`.
#[gpu_device]
fn apply<T: Float, const N: usize>(function: Function, values: [T; N]) -> [T; N] {
    let values = values.map(T::to_f32);
    let results = match function {
        Function::Relu => values.map(device::relu),
        Function::Gelu => values.map(device::gelu),
        Function::Silu => values.map(device::silu),
    };
    results.map(T::from_f32)
}

const BLOCK: usize = 1024;
const PACKS: usize = 256;

#[gpu_kernel(block = BLOCK, float = "contract", instance(f32), instance(f16), instance(bf16))]
pub fn by_threads<T: Float>(function: Function, x: &[T], out: &mut [T]) {
    let i = global_idx().x;
    if i < x.len() {
        [out[i]] = apply(function, [x[i]]);
    }
}

/// A thread takes 16 bytes, which lie together if `is_aligned`. More would leave a longer tail.
#[gpu_kernel(block = PACKS, cpu = false, float = "fast", instance(f32), instance(f16), instance(bf16))]
pub fn by_packs<T: Float>(function: Function, x: &[T], out: &mut [T], is_aligned: bool) {
    match PACK_BYTES / size_of::<T>() {
        4 => apply_to_pack::<T, 4>(function, x, out, is_aligned),
        _ => apply_to_pack::<T, 8>(function, x, out, is_aligned),
    }
}

#[gpu_device]
fn apply_to_pack<T: Float, const N: usize>(
    function: Function,
    x: &[T],
    out: &mut [T],
    is_aligned: bool,
) {
    let (i, packs) = (global_idx().x, x.len() / N);
    if i < packs && is_aligned {
        cast_slice_mut::<[T; N]>(out)[i] = apply(function, cast_slice::<[T; N]>(x)[i]);
    } else if i < packs {
        let results: [T; N] = apply(function, std::array::from_fn(|j| x[j * packs + i]));
        (0..N).for_each(|j| out[j * packs + i] = results[j]);
    }
}
