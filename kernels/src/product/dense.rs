//! Products of dense matrices.

use gridfold::Result;
use gridfold::prelude::*;

use super::panels::{Panel, multiply_panel};
use super::tiles::{Split, THREADS, multiply_tile};
use super::{Destination, Matrix, Scales, Sizes, Tile, Tiling, plan};
use crate::tile::has_packed_rows;
use crate::transpose;

/// How one factor's matrices are stored.
#[gpu_device]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout {
    pub is_transposed: bool,
    /// One matrix serves the whole batch.
    pub is_shared: bool,
}

/// Enqueues a batch of products whose result is not empty.
pub(crate) fn multiply(
    stream: &Stream,
    [(a, a_layout), (b, b_layout)]: [(View<f32>, Layout); 2],
    to: Destination,
    sizes: Sizes,
    tiling: Option<Tiling>,
) -> Result<()> {
    let tiling = tiling.unwrap_or_else(|| Tiling::choose(stream, sizes));
    let Sizes { m, n, k, .. } = sizes;
    // Panels would use little of each cache line of a transposed `a`, and lose it before the rest.
    let is_large = m * k >= 1 << 16 && n > 32;
    if a_layout.is_transposed && is_large && matches!(tiling, Tiling::Panels { .. }) {
        let mut rows = stream.unfilled(a.len())?;
        for (first, mut matrix) in (0..).step_by(m * k).zip(rows.chunks_mut(m * k)) {
            transpose(stream, &a.slice(first..first + m * k), &mut matrix, [k, m])?;
        }
        let a = (rows.view(), Layout { is_transposed: false, ..a_layout });
        return multiply(stream, [a, (b, b_layout)], to, sizes, Some(tiling));
    }
    let step = |layout: Layout, lines| if layout.is_shared { 0 } else { lines * k };
    let factors = Factors {
        a_step: step(a_layout, m),
        b_step: step(b_layout, n),
        a_is_transposed: a_layout.is_transposed,
        b_is_transposed: b_layout.is_transposed,
        a_is_packed: has_packed_rows(a, if a_layout.is_transposed { m } else { k }),
        b_is_packed: has_packed_rows(b, if b_layout.is_transposed { k } else { n }),
    };
    match tiling {
        Tiling::Tiles(tile, parts) => {
            let (shape, split) = tile.launch(sizes, parts);
            to.fill(stream, split.parts, |Destination { mut out, scales, bias, .. }| {
                let launch = match tile {
                    Tile::Large => tiles::launch::<16, 8>,
                    Tile::Medium => tiles::launch::<8, 8>,
                    Tile::Small => tiles::launch::<4, 4>,
                };
                launch(stream, shape, &a, &b, &bias, &mut out, factors, sizes, split, scales)
            })
        }
        Tiling::Panels { width, depth } => {
            let (shape, panel) = plan::panels(stream, sizes, [width, depth]);
            let Destination { mut out, scales, bias, .. } = to;
            panels::launch(stream, shape, &a, &b, &bias, &mut out, factors, sizes, panel, scales)
        }
    }
}

#[gpu_device]
#[derive(Clone, Copy)]
struct Factors {
    /// From each matrix of the batch to the next.
    a_step: usize,
    b_step: usize,
    a_is_transposed: bool,
    b_is_transposed: bool,
    a_is_packed: bool,
    b_is_packed: bool,
}

#[gpu_device]
fn matrices<'a>(
    [a, b]: [&'a [f32]; 2],
    factors: Factors,
    Sizes { m, n, k, .. }: Sizes,
    product: usize,
) -> (Matrix<'a>, Matrix<'a>) {
    let matrix = |data, step, lines, has_dense_lines, is_packed| Matrix {
        data,
        start: product * step,
        lines,
        depth: k,
        has_dense_lines,
        is_packed,
    };
    (
        matrix(a, factors.a_step, m, !factors.a_is_transposed, factors.a_is_packed),
        matrix(b, factors.b_step, n, factors.b_is_transposed, factors.b_is_packed),
    )
}

/// Left to itself, the compiler gives the middle tile one register too many for a fourth block.
#[gpu_kernel(
    block = THREADS,
    resident = if ROWS == 8 { 4 } else { 0 },
    cpu = false,
    float = "contract",
    instance(16, 8),
    instance(8, 8),
    instance(4, 4)
)]
fn tiles<const ROWS: usize, const COLUMNS: usize>(
    a: &[f32],
    b: &[f32],
    bias: &[f32],
    out: &mut [f32],
    factors: Factors,
    sizes: Sizes,
    split: Split,
    scales: Scales,
) {
    multiply_tile::<ROWS, COLUMNS, _, _>(
        (sizes, split, scales),
        |product| matrices([a, b], factors, sizes, product),
        bias,
        out,
        |product, row, column| (product * sizes.m + row) * sizes.n + column,
    );
}

#[gpu_kernel(float = "contract")]
fn panels(
    a: &[f32],
    b: &[f32],
    bias: &[f32],
    out: &mut [f32],
    factors: Factors,
    sizes: Sizes,
    panel: Panel,
    scales: Scales,
) {
    let factors = |product| matrices([a, b], factors, sizes, product);
    let place = |product, row, column| (product * sizes.m + row) * sizes.n + column;
    multiply_panel((sizes, panel, scales), factors, bias, out, place);
}
