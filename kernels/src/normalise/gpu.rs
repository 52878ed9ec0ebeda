//! For a GPU: a row that fits in a block's registers is read once, and a longer one twice.
//!
//! Each thread summarises its own values, so that one reduction of the summaries is enough.

use gridfold::Result;
use gridfold::prelude::*;

use super::{Form, Job, exp};
use crate::Storage;
use crate::split::{Plan, Split};
use crate::tile::{Layout, Share, tile_len, tile_reduce};

pub(super) fn enqueue<T: Storage>(stream: &Stream, job: Job<'_, T>) -> Result<()> {
    let Job { form, x, weight, bias, mut out, shape: shape @ [rows, columns] } = job;
    let views = [x, weight, bias, out.view()];
    if columns <= Plan::LONGEST_HELD {
        let Plan { split, launch } = Plan::tiles(shape).packed_for(&views);
        return held_rows::launch::<T>(stream, launch, form, &x, &weight, &bias, &mut out, split);
    }
    // With rows enough for the GPU, a block takes a whole one, and rereads it from the L2 cache.
    let cores = stream.device().properties().cores;
    let plan = if rows >= 2 * cores {
        Plan::new(shape, columns, (4 * Plan::PART_THREADS, 1))
    } else {
        let span = columns.div_ceil((8 * cores).div_ceil(rows)).next_multiple_of(Plan::TILE);
        Plan::new(shape, span, (Plan::PART_THREADS, 1))
    };
    let Plan { split, launch } = plan.packed_for(&views);
    let mut of_parts = stream.unfilled(if split.is_cut { rows * split.parts } else { 0 })?;
    let stages = if split.is_cut { &[false, true][..] } else { &[true] };
    stages.iter().try_for_each(|&writes| {
        let (out, of_parts) = (&mut out, &mut of_parts);
        long_rows::launch::<T>(
            stream, launch, form, &x, &weight, &bias, out, split, of_parts, writes,
        )
    })
}

/// What the output needs to know of some elements of a row.
#[gpu_device]
#[derive(Clone, Copy, Plain)]
pub struct Summary {
    count: f32,
    /// The maximum for softmax, the mean for LayerNorm, and zero for RMSNorm.
    centre: f32,
    /// The sum, over the distances from the centre, of their exponentials or their squares.
    sum: f32,
}

/// The summary of no elements. Softmax's centre is finite, so that masked elements give no NaNs.
#[gpu_device]
fn nothing(form: Form) -> Summary {
    Summary { count: 0.0, centre: if form.is_softmax { f32::MIN } else { 0.0 }, sum: 0.0 }
}

#[gpu_device]
fn merge(form: Form, a: Summary, b: Summary) -> Summary {
    if form.is_softmax {
        let centre = a.centre.max(b.centre);
        Summary {
            centre,
            sum: a.sum * exp(a.centre - centre) + b.sum * exp(b.centre - centre),
            ..a
        }
    } else if form.is_centred {
        let (count, gap) = (a.count + b.count, b.centre - a.centre);
        // The division is approximate, and must not move the mean of a constant row.
        let shift = if a.count == 0.0 { gap } else { gap * (b.count / count) };
        // In this order, an empty side adds nothing even if the square of the gap overflows.
        Summary { count, centre: a.centre + shift, sum: a.sum + b.sum + a.count * shift * gap }
    } else {
        Summary { sum: a.sum + b.sum, ..a }
    }
}

/// A thread's share of a tile. For softmax, it has the exponentials of the distances from its centre.
#[gpu_device]
struct Held {
    share: Share,
    summary: Summary,
}

#[gpu_device]
fn hold<T: Float>(form: Form, tile: &[T], layout: Layout) -> Held {
    let filler = if form.is_softmax { f32::NEG_INFINITY } else { 0.0 };
    let mut share = Share::load(tile, layout, filler);
    let mut summary = nothing(form);
    if form.is_softmax {
        let pivot = share.iter().fold(summary.centre, f32::max);
        share.update(|value, _| exp(value - pivot));
        summary = Summary { centre: pivot, sum: share.iter().sum(), ..summary };
    } else if form.is_centred {
        let (pivot, count) = (share.values[0], share.count() as f32);
        let centre = pivot + share.sum_of(|value| value - pivot) / count.max(1.0);
        let sum = share.sum_of(|value| (value - centre) * (value - centre));
        summary = Summary { count, centre, sum };
    } else {
        summary.sum = share.iter().map(|value| value * value).sum();
    }
    Held { share, summary }
}

/// The output for what is held. `weight` and `bias` are whole rows, of which the tile is `in_row`.
#[gpu_device]
fn rescale<T: Float>(
    form: Form,
    Held { mut share, summary }: Held,
    of_row: Summary,
    (weight, bias): (&[T], &[T]),
    in_row: std::ops::Range<usize>,
) -> Share {
    if form.is_softmax {
        let scale = exp(summary.centre - of_row.centre) / of_row.sum;
        share.update(|value, _| value * scale);
        return share;
    }
    let scale = rsqrt(of_row.sum / weight.len() as f32 + form.epsilon);
    let weights = Share::load(&weight[in_row.clone()], share.layout, 0.0).values;
    let centre = if form.is_centred { of_row.centre } else { 0.0 };
    share.update(|value, i| (value - centre) * scale * weights[i]);
    if form.is_centred {
        let biases = Share::load(&bias[in_row], share.layout, 0.0).values;
        share.update(|value, i| value + biases[i]);
    }
    share
}

#[gpu_kernel(cpu = false, float = "fast", instance(f32), instance(f16), instance(bf16))]
pub fn held_rows<T: Float>(
    form: Form,
    x: &[T],
    weight: &[T],
    bias: &[T],
    out: &mut [T],
    split: Split,
) {
    let held = hold(form, &x[split.elements()], split.layout);
    let of_row = tile_reduce(held.summary, |a, b| merge(form, a, b));
    rescale(form, held, of_row, (weight, bias), split.in_row()).store(&mut out[split.elements()]);
}

/// Rows that are cut take two launches. The first leaves the summaries `of_parts`, and the second
/// `writes` the output.
#[gpu_kernel(cpu = false, float = "fast", instance(f32), instance(f16), instance(bf16))]
pub fn long_rows<T: Float>(
    form: Form,
    x: &[T],
    weight: &[T],
    bias: &[T],
    out: &mut [T],
    split: Split,
    of_parts: &mut [Summary],
    writes: bool,
) {
    let (x, out) = (&x[split.elements()], &mut out[split.elements()]);
    let combine = |a, b| merge(form, a, b);
    let own = if split.is_cut && writes {
        let of_row = &of_parts[split.row() * split.parts..][..split.parts];
        of_row
            .iter()
            .skip(thread_idx().x)
            .step_by(block_dim().x)
            .copied()
            .fold(nothing(form), combine)
    } else {
        let of_tiles = x.chunks(tile_len()).map(|tile| hold(form, tile, split.layout).summary);
        of_tiles.fold(nothing(form), combine)
    };
    let summary = tile_reduce(own, combine);
    if writes {
        // Backwards, since what was read last is the likeliest to be in a cache.
        for tile in (0..x.len().div_ceil(tile_len())).rev() {
            let (start, end) = (tile * tile_len(), x.len().min((tile + 1) * tile_len()));
            let held = hold(form, &x[start..end], split.layout);
            let in_row = split.in_row().start + start..split.in_row().start + end;
            rescale(form, held, summary, (weight, bias), in_row).store(&mut out[start..end]);
        }
    } else if thread_idx().x == 0 {
        of_parts[split.slot()] = summary;
    }
}
