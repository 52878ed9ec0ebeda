//! Reductions along rows.
//!
//! A long row is cut into parts, and their results are reduced as a shorter row. The order of the
//! additions depends only on the shape, the alignment and the kind of device.

use gridfold::Result;
use gridfold::prelude::*;

use crate::host::{Operator, Target};
use crate::split::{Plan, Split};
use crate::strides::{STRETCH, THREADS, stride_reduce};
use crate::tile::{Share, tile_reduce};

/// Writes the sum of each row of `x`, which has the shape `[rows, columns]`, to `out`.
///
/// An empty row gives zero. For the sum of everything, make it one row.
pub fn reduce_sum(
    stream: &Stream,
    x: &impl Readable<f32>,
    out: &mut impl Writable<f32>,
    shape: [usize; 2],
) -> Result<()> {
    reduce(Operator("reduce_sum"), Reduction::Sum, stream, x.view(), out.view_mut(), shape)
}

/// Writes the least element of each row of `x`, which has the shape `[rows, columns]`, to `out`.
///
/// A row with a NaN gives a NaN, and an empty one positive infinity.
pub fn reduce_min(
    stream: &Stream,
    x: &impl Readable<f32>,
    out: &mut impl Writable<f32>,
    shape: [usize; 2],
) -> Result<()> {
    reduce(Operator("reduce_min"), Reduction::Min, stream, x.view(), out.view_mut(), shape)
}

/// Writes the greatest element of each row of `x`, which has the shape `[rows, columns]`, to `out`.
///
/// A row with a NaN gives a NaN, and an empty one negative infinity.
pub fn reduce_max(
    stream: &Stream,
    x: &impl Readable<f32>,
    out: &mut impl Writable<f32>,
    shape: [usize; 2],
) -> Result<()> {
    reduce(Operator("reduce_max"), Reduction::Max, stream, x.view(), out.view_mut(), shape)
}

/// Writes the column of the greatest element of each row of `x`, which has the shape
/// `[rows, columns]`, to `out`.
///
/// A NaN counts as greater than any number, and the first of equals wins. Empty rows are refused.
pub fn argmax(
    stream: &Stream,
    x: &impl Readable<f32>,
    out: &mut impl Writable<usize>,
    shape: [usize; 2],
) -> Result<()> {
    let operator = Operator("argmax");
    let x = operator.shaped("x", x, &shape)?;
    let columns = operator.output("out", out, &shape[..1], &[("x", x.addresses())])?;
    if x.is_empty() && !columns.is_empty() {
        return Err(operator.refusal("a row without elements has no greatest"));
    }
    let mut values = stream.unfilled(shape[0])?;
    in_stages(stream, Reduction::Argmax, (x, None), (values.view_mut(), columns), shape)
}

fn reduce(
    operator: Operator,
    reduction: Reduction,
    stream: &Stream,
    x: View<'_, f32>,
    mut out: ViewMut<'_, f32>,
    shape: [usize; 2],
) -> Result<()> {
    let x = operator.shaped("x", &x, &shape)?;
    let out = operator.output("out", &mut out, &shape[..1], &[("x", x.addresses())])?;
    in_stages(stream, reduction, (x, None), (out, stream.unfilled(0)?.view_mut()), shape)
}

/// Only `Argmax` has columns beside its values. Those of the first stage are implied.
fn in_stages(
    stream: &Stream,
    reduction: Reduction,
    (x, x_columns): (View<'_, f32>, Option<View<'_, usize>>),
    (mut out, mut out_columns): (ViewMut<'_, f32>, ViewMut<'_, usize>),
    shape: [usize; 2],
) -> Result<()> {
    let target = Target::of(stream);
    let Plan { split, launch } = match target {
        Target::Gpu => Plan::tiles(shape).packed_for(&[x]),
        Target::Cores if shape[1] <= SHORT_ROW => Plan::new(shape, SHORT_ROW, (1, 1)),
        Target::Cores => Plan::new(shape, STRETCH, (THREADS, 1)),
    };
    let none = stream.unfilled(0)?;
    let x_columns = x_columns.unwrap_or(none.view());
    let stage = |out: &mut ViewMut<'_, f32>, columns: &mut ViewMut<'_, usize>| match target {
        Target::Gpu => {
            by_tiles::launch(stream, launch, reduction, &x, &x_columns, out, columns, split)
        }
        Target::Cores if shape[1] <= SHORT_ROW => {
            let launch = Launch::cover(shape[0], ROWS_IN_BLOCK);
            by_threads::launch(stream, launch, reduction, &x, &x_columns, out, columns, shape[1])
        }
        Target::Cores => {
            by_strides::launch(stream, launch, reduction, &x, &x_columns, out, columns, split)
        }
    };
    if !split.is_cut {
        return stage(&mut out, &mut out_columns);
    }
    let mut values = stream.unfilled(split.rows * split.parts)?;
    let mut columns = stream.unfilled(out_columns.len() * split.parts)?;
    stage(&mut values.view_mut(), &mut columns.view_mut())?;
    let of_parts = (values.view(), Some(columns.view()));
    in_stages(stream, reduction, of_parts, (out, out_columns), [split.rows, split.parts])
}

/// For cores: the sum of each [`STRETCH`] elements of each row.
pub(crate) fn sums_of_stretches(
    stream: &Stream,
    x: View<'_, f32>,
    sums: &mut Buffer<f32>,
    shape: [usize; 2],
) -> Result<()> {
    let Plan { split, launch } = Plan::new(shape, STRETCH, (THREADS, 1));
    let mut none = stream.unfilled(0)?;
    let (x_columns, mut columns) = none.aliased();
    by_strides::launch(stream, launch, Reduction::Sum, &x, &x_columns, sums, &mut columns, split)
}

/// On cores, a row up to this length goes to one thread.
pub(crate) const SHORT_ROW: usize = 64;
#[gpu_device]
pub(crate) const ROWS_IN_BLOCK: usize = 256;

#[gpu_device]
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum Reduction {
    Sum,
    Min,
    Max,
    Argmax,
}

/// A result so far. Only `Argmax` keeps the position in the part.
#[gpu_device]
#[derive(Clone, Copy, Plain)]
struct Best {
    value: f32,
    position: u32,
}

#[gpu_device]
fn identity(reduction: Reduction) -> Best {
    let value = match reduction {
        Reduction::Sum => 0.0,
        Reduction::Min => f32::INFINITY,
        Reduction::Max | Reduction::Argmax => f32::NEG_INFINITY,
    };
    Best { value, position: 0 }
}

/// Takes in an element that lies after those of `best`.
#[gpu_device]
fn absorb(reduction: Reduction, best: Best, value: f32, position: usize) -> Best {
    let choose = |wins: bool| if wins | value.is_nan() { value } else { best.value };
    match reduction {
        Reduction::Sum => Best { value: best.value + value, ..best },
        Reduction::Min => Best { value: choose(value < best.value), ..best },
        Reduction::Max => Best { value: choose(value > best.value), ..best },
        Reduction::Argmax if (value <= best.value) | best.value.is_nan() => best,
        Reduction::Argmax => Best { value, position: position as u32 },
    }
}

/// Combines the results of two threads, whose elements are interleaved.
#[gpu_device]
fn merge(reduction: Reduction, a: Best, b: Best) -> Best {
    let is_swapped = reduction == Reduction::Argmax && b.position < a.position;
    let (first, last) = if is_swapped { (b, a) } else { (a, b) };
    absorb(reduction, first, last.value, last.position as usize)
}

/// Calls `body` with `reduction` as a constant, so that its loops do not ask which it is.
#[gpu_device]
fn specialised(reduction: Reduction, body: impl Fn(Reduction) -> Best) -> Best {
    match reduction {
        Reduction::Sum => body(Reduction::Sum),
        Reduction::Min => body(Reduction::Min),
        Reduction::Max => body(Reduction::Max),
        Reduction::Argmax => body(Reduction::Argmax),
    }
}

/// Stores the result of part `slot`, which starts at element `start` of `x` and at `column`.
#[gpu_device]
fn record(
    best: Best,
    (slot, start, column): (usize, usize, usize),
    x_columns: &[usize],
    (out, out_columns): (&mut [f32], &mut [usize]),
) {
    out[slot] = best.value;
    if !out_columns.is_empty() {
        let position = best.position as usize;
        out_columns[slot] =
            if x_columns.is_empty() { column + position } else { x_columns[start + position] };
    }
}

#[gpu_kernel(cpu = false)]
fn by_tiles(
    reduction: Reduction,
    x: &[f32],
    x_columns: &[usize],
    out: &mut [f32],
    out_columns: &mut [usize],
    split: Split,
) {
    let share = Share::load(&x[split.elements()], split.layout, identity(reduction).value);
    let best = specialised(reduction, |reduction| {
        let take = |best, i| absorb(reduction, best, share.values[i], share.position(i));
        tile_reduce((0..split.layout.held()).fold(identity(reduction), take), |a, b| {
            merge(reduction, a, b)
        })
    });
    if thread_idx().x == 0 && !split.is_idle() {
        let place = (split.slot(), split.elements().start, split.in_row().start);
        record(best, place, x_columns, (out, out_columns));
    }
}

#[gpu_kernel(block = THREADS)]
fn by_strides(
    reduction: Reduction,
    x: &[f32],
    x_columns: &[usize],
    out: &mut [f32],
    out_columns: &mut [usize],
    split: Split,
) {
    let part = &x[split.elements()];
    let best = specialised(reduction, |reduction| {
        let own = |len| (thread_idx().x..len).step_by(THREADS);
        // A NaN is noted beside an extreme, which then takes one instruction for each element.
        let take = |(best, magnitude): (Best, u32), i| {
            let value: f32 = part[i];
            let pick = |wins| Best { value: if wins { value } else { best.value }, ..best };
            let best = match reduction {
                Reduction::Min => pick(value < best.value),
                Reduction::Max => pick(value > best.value),
                _ => return (absorb(reduction, best, value, i), 0),
            };
            (best, magnitude.max(value.abs().to_bits()))
        };
        // Where the order is free, a core reads two halves at once, which is quicker than one stream.
        let is_halved = reduction != Reduction::Argmax && part.len() == STRETCH;
        let (mut best, magnitude) = if is_halved {
            own(STRETCH / 2)
                .fold((identity(reduction), 0), |best, i| take(take(best, i), i + STRETCH / 2))
        } else {
            own(part.len()).fold((identity(reduction), 0), take)
        };
        if magnitude > f32::INFINITY.to_bits() {
            best.value = f32::NAN;
        }
        if reduction == Reduction::Argmax {
            return stride_reduce(best, |a, b| merge(reduction, a, b));
        }
        let combine = |value, other| absorb(reduction, Best { value, position: 0 }, other, 0).value;
        Best { value: stride_reduce(best.value, combine), position: 0 }
    });
    if thread_idx().x == 0 {
        let place = (split.slot(), split.elements().start, split.in_row().start);
        record(best, place, x_columns, (out, out_columns));
    }
}

#[gpu_kernel(block = ROWS_IN_BLOCK)]
fn by_threads(
    reduction: Reduction,
    x: &[f32],
    x_columns: &[usize],
    out: &mut [f32],
    out_columns: &mut [usize],
    columns: usize,
) {
    let row = global_idx().x;
    if row < out.len() {
        let best = specialised(reduction, |reduction| {
            let take = |best, i| absorb(reduction, best, x[row * columns + i], i);
            (0..columns).fold(identity(reduction), take)
        });
        record(best, (row, row * columns, 0), x_columns, (out, out_columns));
    }
}
