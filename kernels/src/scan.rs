//! Prefix sums along rows.

use gridfold::Result;
use gridfold::prelude::*;

use crate::device::collective::scan_lanes;
use crate::device::{block_scan, warp_reduce};
use crate::host::{Operator, Target};
use crate::reduce::{ROWS_IN_BLOCK, SHORT_ROW, sums_of_stretches};
use crate::split::{Plan, Split};
use crate::strides::STRETCH;
use crate::tile::{Share, tile_lanes};

/// Writes to each element of `out` the sum of its row of `x` up to and including that column. `x`
/// has the shape `[rows, columns]`. It works in place.
///
/// Long rows carry their sums in `f64`, so rounding errors do not grow along them. On a GPU, a row of
/// more than 32,768 elements may differ in its last bits between runs.
pub fn scan(
    stream: &Stream,
    x: &impl Readable<f32>,
    out: &mut impl Writable<f32>,
    shape: [usize; 2],
) -> Result<()> {
    let operator = Operator("scan");
    let x = operator.shaped("x", x, &shape)?;
    let mut out = operator.output_in_place(out, &shape, x, &[])?;
    match Target::of(stream) {
        _ if x.is_empty() => Ok(()),
        Target::Gpu => on_gpu(stream, x, out, shape),
        Target::Cores if shape[1] <= SHORT_ROW => {
            let launch = Launch::cover(shape[0].div_ceil(ROWS_IN_BLOCK), 1);
            short_rows::launch(stream, launch, &x, &mut out, shape)
        }
        Target::Cores => on_cores(stream, x, out, shape),
    }
}

/// Reads `x` once: each tile publishes its sum, and adds up those of the tiles before it.
fn on_gpu(
    stream: &Stream,
    x: View<'_, f32>,
    mut out: ViewMut<'_, f32>,
    shape: [usize; 2],
) -> Result<()> {
    // With tiles twice as long, a block spends less of its time looking back.
    let plan = match shape[1] {
        ..=Plan::LONGEST_HELD => Plan::tiles(shape),
        _ => Plan::new(shape, 2 * Plan::TILE, (2 * Plan::PART_THREADS, 1)),
    };
    let Plan { split, launch } = plan.packed_for(&[x, out.view()]);
    let mut notices = stream.zeros(if split.is_cut { split.rows * split.parts } else { 0 })?;
    by_tiles::launch(stream, launch, &x, &mut out, &mut notices, split)
}

/// A core scans a row alone, unless there are too few. Then it first scans the sums of their parts.
fn on_cores(
    stream: &Stream,
    x: View<'_, f32>,
    mut out: ViewMut<'_, f32>,
    shape: [usize; 2],
) -> Result<()> {
    let is_enough = shape[0] >= stream.device().properties().cores;
    let Plan { split, launch } =
        Plan::new(shape, if is_enough { shape[1] } else { STRETCH }, (1, 1));
    let mut carries = stream.unfilled(if split.is_cut { split.rows * split.parts } else { 0 })?;
    if split.is_cut {
        sums_of_stretches(stream, x, &mut carries, shape)?;
        let (sums, carries) = carries.aliased();
        on_cores(stream, sums, carries, [split.rows, split.parts])?;
    }
    in_order::launch(stream, launch, &x, &mut out, &carries, split)
}

/// One thread goes through many rows, whose sums a core overlaps.
#[gpu_kernel(block = 1)]
fn short_rows(x: &[f32], out: &mut [f32], [rows, columns]: [usize; 2]) {
    let first = block_idx().x * ROWS_IN_BLOCK;
    for row in first..rows.min(first + ROWS_IN_BLOCK) {
        let mut sum = 0.0;
        for at in row * columns..(row + 1) * columns {
            sum += x[at];
            out[at] = sum;
        }
    }
}

/// One thread goes through a part. `carries` has the row's sum up to the end of each part.
#[gpu_kernel(block = 1)]
fn in_order(x: &[f32], out: &mut [f32], carries: &[f32], split: Split) {
    /// The elements of a run are summed by themselves, so that they do not wait for the carry.
    const RUN: usize = 8;
    let (x, out) = (&x[split.elements()], &mut out[split.elements()]);
    let mut carry = if split.part() > 0 { f64::from(carries[split.slot() - 1]) } else { 0.0 };
    let mut scan_run = |start: usize, len: usize| {
        let (before, mut sum) = (carry as f32, -0.0);
        for i in 0..len {
            sum += x[start + i];
            out[start + i] = before + sum;
        }
        carry += f64::from(sum);
    };
    let rest = x.len() % RUN;
    (0..x.len() - rest).step_by(RUN).for_each(|start| scan_run(start, RUN));
    scan_run(x.len() - rest, rest);
}

#[gpu_kernel(cpu = false)]
fn by_tiles(x: &[f32], out: &mut [f32], notices: &mut [u64], split: Split) {
    let add = |a: f32, b: f32| a + b;
    let mut share = Share::load(&x[split.elements()], split.layout, 0.0);
    let (pack, values) = (share.pack, &mut share.values);
    // A warp scans its stretch in rounds of one pack for each lane.
    let mut of_warp = 0.0;
    for i in 0..split.layout.held() {
        values[i] += if i % pack > 0 { values[i.max(1) - 1] } else { -0.0 };
        if i % pack == pack - 1 {
            let round = scan_lanes(values[i], 0.0, tile_lanes(), tile_lanes(), &add);
            (0..pack).for_each(|back| values[i - back] += of_warp + round.exclusive);
            of_warp += round.total;
        }
    }
    if block_dim().x > warp::SIZE {
        let is_last = warp::lane() == warp::SIZE - 1;
        let in_tile = block_scan(if is_last { of_warp } else { 0.0 }, 0.0, add);
        let mut before = in_tile.exclusive;
        if split.is_cut {
            let before_tile = shared::<f32>();
            if thread_idx().x < warp::SIZE {
                let of_row = &mut notices[split.row() * split.parts..][..=split.part()];
                let sum = look_back(of_row, in_tile.total.into());
                if thread_idx().x == 0 {
                    *before_tile = sum as f32;
                }
            }
            sync_threads();
            before += *before_tile;
        }
        share.update(|value, _| before + value);
    }
    share.store(&mut out[split.elements()]);
}

// A tile's notice is zero at first, and then an `f64` whose last two bits say what it is the sum of.
// So one atomic access moves both, and needs no fence.
const KINDS: u64 = 3;
const OF_TILE: u64 = 1;
const THROUGH_TILE: u64 = 2;

/// The sum of all tiles before the one whose notice is the last. A warp calls it.
#[gpu_device]
fn look_back(notices: &mut [u64], of_tile: f64) -> f64 {
    let (own, lane) = (notices.len() - 1, warp::lane());
    if lane == 0 {
        atomic_store(&mut notices[own], of_tile.to_bits() & !KINDS | OF_TILE);
    }
    let (mut before, mut nearest) = (0.0, 1);
    loop {
        // Ahead of the row lies a sum of zero.
        let mut notice = if nearest + lane > own { THROUGH_TILE } else { 0 };
        while notice == 0 {
            notice = atomic_load(&notices[own - nearest - lane]);
        }
        let complete = warp::ballot(notice & KINDS == THROUGH_TILE);
        let is_needed = lane <= complete.trailing_zeros() as usize;
        let sum = if is_needed { f64::from_bits(notice & !KINDS) } else { 0.0 };
        before += warp_reduce(sum, |a, b| a + b);
        if complete != 0 {
            break;
        }
        nearest += warp::SIZE;
    }
    if lane == 0 {
        atomic_store(&mut notices[own], (before + of_tile).to_bits() & !KINDS | THROUGH_TILE);
    }
    before
}

#[cfg(test)]
mod tests {
    use super::*;

    #[gpu_kernel(block = 32, cpu = false)]
    fn last_tile(notices: &mut [u64], before: &mut [f64]) {
        before[thread_idx().x] = look_back(notices, 0.5);
    }

    /// Only a GPU has so many tiles in flight, and then only by chance.
    #[test]
    fn a_tile_looks_back_to_the_nearest_complete_sum() -> Result<()> {
        let stream = Device::open("check")?.stream()?;
        for (complete, expected) in
            [(None, 100.0), (Some(99), 1e3), (Some(67), 1032.0), (Some(3), 1096.0)]
        {
            let mut notices = [1f64.to_bits() | OF_TILE; 101];
            complete.inspect(|&tile: &usize| notices[tile] = 1e3f64.to_bits() | THROUGH_TILE);
            let (mut notices, mut before) = (stream.upload(&notices)?, stream.zeros(32)?);
            last_tile::launch(&stream, Launch::new(1, 32), &mut notices, &mut before)?;
            assert_eq!(stream.download(&before)?, [expected; 32]);
            assert_eq!(
                stream.download(&notices)?[100],
                f64::to_bits(expected + 0.5) | THROUGH_TILE
            );
        }
        Ok(())
    }
}
