//! The product of a matrix and a vector.

use gridfold::Result;
use gridfold::prelude::*;

use crate::host::{Operator, Target};
use crate::product::{Destination, Scales};
use crate::tile::has_packed_rows;

/// The shape and the options of a [`gemv`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Gemv {
    m: usize,
    k: usize,
    is_transposed: bool,
    scales: Scales,
    target: Option<Target>,
}

impl Gemv {
    /// `y = a · x`, for the shapes `[m]`, `[m, k]` and `[k]`.
    pub fn new(m: usize, k: usize) -> Self {
        Self { m, k, is_transposed: false, scales: Scales::NONE, target: None }
    }

    /// Whether `a` is stored as its transpose, with the shape `[k, m]`.
    pub fn transposed(self, is_transposed: bool) -> Self {
        Self { is_transposed, ..self }
    }

    /// Multiplies the product by `alpha`, which is 1 by default. With 0, `a` and `x` are not read.
    pub fn alpha(mut self, alpha: f32) -> Self {
        self.scales.alpha = alpha;
        self
    }

    /// Adds `beta` times the old `y`. With the default of 0, `y` is not read, so it may hold NaNs.
    pub fn beta(mut self, beta: f32) -> Self {
        self.scales = self.scales.with_beta(beta);
        self
    }

    #[doc(hidden)]
    pub fn tiled_for_gpu(self, is_for_gpu: bool) -> Self {
        Self { target: Some(if is_for_gpu { Target::Gpu } else { Target::Cores }), ..self }
    }
}

/// Computes `y = alpha * a · x + beta * y`.
pub fn gemv(
    stream: &Stream,
    a: &impl Readable<f32>,
    x: &impl Readable<f32>,
    y: &mut impl Writable<f32>,
    shape: Gemv,
) -> Result<()> {
    let (operator, Gemv { m, k, is_transposed, scales, target }) = (Operator("gemv"), shape);
    let a = operator.shaped("a", a, &if is_transposed { [k, m] } else { [m, k] })?;
    let x = operator.shaped("x", x, &[k])?;
    let out = operator.output("y", y, &[m], &[("a", a.addresses()), ("x", x.addresses())])?;
    let to = Destination { out, scales, bias: a.slice(..0), columns: 1 };
    multiply(stream, (a, is_transposed), x, to, target.unwrap_or_else(|| Target::of(stream)))
}

/// Enqueues the product of `x` and a matrix that may be transposed. `to` has no bias.
pub(crate) fn multiply(
    stream: &Stream,
    (a, is_transposed): (View<f32>, bool),
    x: View<f32>,
    to: Destination,
    target: Target,
) -> Result<()> {
    let (m, x) = (to.out.len(), if to.scales.alpha == 0.0 { x.slice(..0) } else { x });
    if m == 0 {
        return Ok(());
    }
    let cores = stream.device().properties().cores;
    let is_aligned = has_packed_rows(a, m);
    let has_strips = is_transposed && target == Target::Gpu && x.len() >= STRIP * IN_FLIGHT;
    let pack = if is_aligned { 4 } else { 1 };
    // A block's shape and results, the shortest part of a sum, and the blocks that fill one core.
    let (block, results, shortest, resident) = match (target, is_transposed) {
        (Target::Gpu, false) => ((warp::SIZE, ROWS), ROWS, 1024, 12),
        (Target::Gpu, true) if !has_strips => ((128, 1), 128, 32, 12),
        (Target::Gpu, true) => {
            // Where one block nearly fills the GPU, that beats adding up the parts of two.
            let resident = if m.div_ceil(STRIP) * 8 >= cores * 7 { 1 } else { 2 };
            ((STRIP / pack, STRIP * pack), STRIP, STRIP * IN_FLIGHT, resident)
        }
        (Target::Cores, false) => ((16, ROWS), ROWS, 16_384, 1),
        (Target::Cores, true) => {
            // A small matrix is shared out by its columns, which saves adding up parts.
            let fewest = if a.len() <= 1 << 21 { cores.min(m / 256).max(1) } else { 1 };
            let width = m.div_ceil(m.div_ceil(1024).max(fewest)).next_multiple_of(16);
            ((width, 1), width, 256, 1)
        }
    };
    let blocks = m.div_ceil(results);
    let wanted = (cores * resident / blocks).max(1);
    let depth = x.len().div_ceil(wanted).max(1).next_multiple_of(shortest);
    let parts = x.len().div_ceil(depth).max(1);
    let shape = Launch::new((blocks, parts), block);
    to.fill(stream, parts, |Destination { mut out, scales, .. }| {
        let y = &mut out;
        match target {
            _ if has_strips => {
                let launch = if is_aligned {
                    down_strips::launch::<4, 4>
                } else {
                    down_strips::launch::<1, 16>
                };
                launch(stream, shape, &a, &x, y, m, depth, scales)
            }
            _ if is_transposed => down_columns::launch(stream, shape, &a, &x, y, m, depth, scales),
            Target::Gpu => along_rows::launch::<32, 8>(stream, shape, &a, &x, y, m, depth, scales),
            Target::Cores => {
                along_rows::launch::<16, 2>(stream, shape, &a, &x, y, m, depth, scales)
            }
        }
    })
}

/// The rows of a block in `along_rows`. On a core they share their loads of `x`.
const ROWS: usize = 4;

/// The sums of `elements(k) * x[k]` for each `k` in the block's part of `x` that falls to this one
/// of `lanes` threads. `pause` is called before each `AT_ONCE` terms, whose loads overlap.
#[gpu_device]
fn partial_sums<const N: usize, const AT_ONCE: usize>(
    (x, depth): (&[f32], usize),
    [lane, lanes]: [usize; 2],
    elements: impl Fn(usize) -> [f32; N],
    pause: impl Fn(),
) -> [f32; N] {
    let (mut front, end) = (block_idx().y * depth, ((block_idx().y + 1) * depth).min(x.len()));
    let mut sums = [[0.0f32; N]; 2];
    let mut add = |i: usize, k: usize| {
        let (elements, factor) = (elements(k), x[k]);
        (0..N).for_each(|j| sums[i % 2][j] += elements[j] * factor);
    };
    while front < end.saturating_sub(AT_ONCE * lanes - 1) {
        pause();
        (0..AT_ONCE).for_each(|i| add(i, front + lane + i * lanes));
        front += AT_ONCE * lanes;
    }
    for i in 0..AT_ONCE {
        if front + lane + i * lanes < end {
            add(i, front + lane + i * lanes);
        }
    }
    std::array::from_fn(|j| sums[0][j] + sums[1][j])
}

/// `LANES` threads for each row: a warp, or the elements of a cache line.
#[gpu_kernel(block = (LANES, ROWS), float = "contract", instance(16, 2), instance(32, 8))]
fn along_rows<const LANES: usize, const AT_ONCE: usize>(
    a: &[f32],
    x: &[f32],
    y: &mut [f32],
    m: usize,
    depth: usize,
    scales: Scales,
) {
    let (lane, row) = (thread_idx().x, block_idx().x * ROWS + thread_idx().y);
    let first = row.min(m - 1) * x.len();
    let [mut sum] =
        partial_sums::<1, AT_ONCE>((x, depth), [lane, LANES], |k| [a[first + k]], || ());
    for step in 0..LANES.ilog2() {
        sum += warp::shuffle_xor(sum, 1 << step);
    }
    if lane == 0 && row < m {
        scales.store(y, block_idx().y * m + row, sum, 0.0);
    }
}

/// The columns of a block in `down_strips`, and the elements that each thread asks for at once.
const STRIP: usize = 32;
const IN_FLIGHT: usize = 16;

/// For a GPU: a block takes a narrow strip of the stored matrix's columns, `N` for each thread, and
/// many rows at a time. So even a few columns fill the GPU, with few parts to add.
#[gpu_kernel(block = (STRIP / N, STRIP * N), float = "contract", instance(4, 4), instance(1, 16))]
fn down_strips<const N: usize, const AT_ONCE: usize>(
    a: &[f32],
    x: &[f32],
    y: &mut [f32],
    m: usize,
    depth: usize,
    scales: Scales,
) {
    let (lane, turn, turns) = (thread_idx().x, thread_idx().y, STRIP * N);
    let (packs, pack) = (cast_slice::<[f32; N]>(a), global_idx().x.min(m / N - 1));
    let sums = shared_array::<[f32; N]>(STRIP * STRIP);
    sums[turn * (STRIP / N) + lane] =
        partial_sums::<N, AT_ONCE>((x, depth), [turn, turns], |k| packs[k * (m / N) + pack], || ());
    sync_threads();
    let (sums, own) = (sums.as_flattened(), turn * (STRIP / N) + lane);
    let column = block_idx().x * STRIP + own;
    if own < STRIP && column < m {
        let quarter =
            |first| (first..turns).step_by(4).map(|turn| sums[turn * STRIP + own]).sum::<f32>();
        let sum = (quarter(0) + quarter(1)) + (quarter(2) + quarter(3));
        scales.store(y, block_idx().y * m + column, sum, 0.0);
    }
}

/// A thread for each column of the stored matrix. A block's threads go down the rows together, so
/// that a core reads memory in order.
#[gpu_kernel(float = "contract")]
fn down_columns(a: &[f32], x: &[f32], y: &mut [f32], m: usize, depth: usize, scales: Scales) {
    let column = global_idx().x;
    let element = |k| [a[k * m + column.min(m - 1)]];
    let [sum] = partial_sums::<1, 4>((x, depth), [0, 1], element, || sync_threads());
    if column < m {
        scales.store(y, block_idx().y * m + column, sum, 0.0);
    }
}
