//! Convolution with a 3×3 or 5×5 window by Winograd's minimal filtering.
//!
//! Each 4×4 tile of the output depends on a square of inputs, whose side `SPAN` is 6 or 8. After
//! those and the filters are transformed, the convolution is a matrix product for each place in a
//! square, and a last transform gives the output.

use gridfold::Result;
use gridfold::prelude::*;

use super::Layer;
use super::polynomials::{TILE, evaluate_filter, interpolate, weigh_inputs};
use crate::host::Target;
use crate::product::{self, Destination, Layout, Scales, Sizes, bias_of};
use crate::tile::has_packed_rows;
use crate::window::{Axis, Divisor, MOST_ELEMENTS, Pixels};

const BLOCK: usize = 128;

/// How many places a transformed tile has.
fn places(layer: &Layer) -> usize {
    (TILE + layer.axes[0].taps as usize - 1).pow(2)
}

fn tiles_of(layer: &Layer) -> usize {
    layer.axes.iter().map(|axis| (axis.outputs as usize).div_ceil(TILE)).product()
}

/// The elements that the transforms make of one image's input or output, whichever are more.
fn transformed_len(layer: &Layer) -> usize {
    (places(layer) * tiles_of(layer)).saturating_mul(layer.channels.max(layer.filters))
}

pub(super) fn fits(layer: &Layer) -> bool {
    let is_dense = |taps| {
        layer.axes.iter().all(|axis| (axis.taps, axis.stride, axis.dilation) == (taps, 1, 1))
    };
    (is_dense(3) || is_dense(5)) && layer.channels > 0 && transformed_len(layer) <= MOST_ELEMENTS
}

/// Whether the products outweigh the transforms, and the tiles' overhang is small.
pub(super) fn gains(stream: &Stream, layer: &Layer, images: usize) -> bool {
    let fewest_tiles = if Target::of(stream) == Target::Gpu { 128 } else { 32 };
    layer.channels.min(layer.filters) >= 16
        && images * tiles_of(layer) >= fewest_tiles
        && tiles_of(layer) * TILE * TILE <= 2 * layer.pixels()
}

pub(super) fn convolve(
    stream: &Stream,
    layer: &Layer,
    x: View<f32>,
    out: ViewMut<f32>,
) -> Result<()> {
    let &Layer { channels, filters, axes, weights, bias, tiling } = layer;
    let (places, is_small) = (places(layer), axes[0].taps == 3);
    let mut left = stream.unfilled(places * filters * channels)?;
    let launch = if is_small {
        transform_filters::launch::<3, 6>
    } else {
        transform_filters::launch::<5, 8>
    };
    launch(stream, Launch::cover(filters * channels, BLOCK), &weights, &mut left)?;

    // On cores, the transformed images should stay in the last cache, but fill the panels.
    let most_images = match Target::of(stream) {
        Target::Gpu => (1 << 26) / transformed_len(layer),
        Target::Cores => ((1 << 20) / transformed_len(layer)).max(128 / tiles_of(layer)),
    };
    let most_images = most_images.min(MOST_ELEMENTS / transformed_len(layer));
    layer.in_groups((x, out), most_images, |images, x, mut out| {
        let sizes = Sizes { batch: places, m: filters, n: images * tiles_of(layer), k: channels };
        let [down, across] = axes.map(|axis| axis.outputs.div_ceil(TILE as u32));
        let counts = [across, down, images as u32].map(Divisor::new);
        let tiles = |channels: usize| Tiles { axes, channels: channels as u32, counts };

        let mut right = stream.unfilled(places * channels * sizes.n)?;
        let shape = Launch::cover(channels * sizes.n, BLOCK);
        let launch =
            if is_small { transform_inputs::launch::<6> } else { transform_inputs::launch::<8> };
        launch(stream, shape, &x, &mut right, tiles(channels))?;

        let mut sums = stream.unfilled(places * filters * sizes.n)?;
        let to = Destination {
            out: sums.view_mut(),
            scales: Scales::NONE,
            bias: bias.slice(..0),
            columns: sizes.n,
        };
        let factors = [left.view(), right.view()].map(|factor| (factor, Layout::default()));
        product::multiply(stream, factors, to, sizes, tiling)?;

        let shape = Launch::cover(filters * sizes.n, BLOCK);
        let is_aligned = has_packed_rows(out.view(), axes[1].outputs as usize);
        let launch =
            if is_small { transform_outputs::launch::<6> } else { transform_outputs::launch::<8> };
        launch(stream, shape, &sums, &bias, &mut out, tiles(filters), is_aligned)
    })
}

/// Applies `along` to each row of a square, and then to each column. `finish` gets the number and
/// the elements of each column.
///
/// The square waits in shared memory, which keeps the two loops, and so the CPU's code, short.
#[gpu_device]
fn both_ways<const FROM: usize, const TO: usize>(
    element: impl Fn(usize, usize) -> f32,
    along: impl Fn([f32; FROM]) -> [f32; TO],
    mut finish: impl FnMut(usize, [f32; TO]),
) {
    let (square, t) = (shared::<[[[f32; BLOCK]; TO]; FROM]>(), thread_idx().x);
    for row in 0..FROM {
        let transformed = along(std::array::from_fn(|column| element(row, column)));
        for column in 0..TO {
            square[row][column][t] = transformed[column];
        }
    }
    for column in 0..TO {
        finish(column, along(std::array::from_fn(|row| square[row][column][t])));
    }
}

/// Writes a column of a transformed tile as element `i` of a matrix for each of its places.
#[gpu_device]
fn spread<const SPAN: usize>(matrices: &mut [f32], i: usize, column: usize, elements: [f32; SPAN]) {
    let len = matrices.len() / (SPAN * SPAN);
    for row in 0..SPAN {
        matrices[(column * SPAN + row) * len + i] = elements[row];
    }
}

/// A matrix with a row for each channel, and a column for each tile of each image.
#[gpu_device]
#[derive(Clone, Copy)]
struct Tiles {
    axes: [Axis; 2],
    channels: u32,
    /// The tiles across an image and down it, and the images.
    counts: [Divisor; 3],
}

/// For element `i` of that matrix: its channel, its plane among all the images', and the output's
/// row and column at which its tile starts.
#[gpu_device]
fn locate(tiles: Tiles, i: usize) -> [u32; 4] {
    let (rest, column) = tiles.counts[0].divide(i as u32);
    let (rest, row) = tiles.counts[1].divide(rest);
    let (channel, image) = tiles.counts[2].divide(rest);
    [channel, image * tiles.channels + channel, row * TILE as u32, column * TILE as u32]
}

#[gpu_kernel(block = BLOCK, float = "contract", instance(3, 6), instance(5, 8))]
fn transform_filters<const TAPS: usize, const SPAN: usize>(weights: &[f32], matrices: &mut [f32]) {
    let i = global_idx().x;
    if i < matrices.len() / (SPAN * SPAN) {
        let weight = |y, x| weights[(i * TAPS + y) * TAPS + x];
        both_ways(weight, evaluate_filter::<TAPS, SPAN>, |column, elements| {
            spread(matrices, i, column, elements)
        });
    }
}

#[gpu_kernel(block = BLOCK, float = "contract", instance(6), instance(8))]
fn transform_inputs<const SPAN: usize>(images: &[f32], matrices: &mut [f32], tiles: Tiles) {
    let (i, images, [down, across]) = (global_idx().x, Pixels::new(images), tiles.axes);
    if i < matrices.len() / (SPAN * SPAN) {
        let [_, plane, row, column] = locate(tiles, i);
        let (top, left) = (down.start(row), across.start(column));
        let first = (plane * down.inputs + top) * across.inputs + left;
        let input = |dy: usize, dx: usize| {
            let (dy, dx) = (dy as u32, dx as u32);
            let at = first + dy * across.inputs + dx;
            let is_inside = (top + dy < down.inputs) & (left + dx < across.inputs);
            images.get(at, is_inside, 0.0)
        };
        both_ways(input, weigh_inputs::<SPAN>, |column, elements| {
            spread(matrices, i, column, elements)
        });
    }
}

/// `is_aligned` says that each row of a tile is 16 aligned bytes.
#[gpu_kernel(block = BLOCK, float = "contract", instance(6), instance(8))]
fn transform_outputs<const SPAN: usize>(
    sums: &[f32],
    bias: &[f32],
    out: &mut [f32],
    tiles: Tiles,
    is_aligned: bool,
) {
    let (i, len) = (global_idx().x, sums.len() / (SPAN * SPAN));
    if i < len {
        let [filter, plane, top, left] = locate(tiles, i);
        let (bias, [height, width]) =
            (bias_of(bias, filter as usize), tiles.axes.map(|axis| axis.outputs));
        let sum = |column, row| sums[(column * SPAN + row) * len + i];
        both_ways(sum, interpolate::<SPAN>, |dy, row: [f32; TILE]| {
            let (y, row) = (top + dy as u32, row.map(|sum| sum + bias));
            let start = (plane * height + y) * width;
            if y < height && is_aligned {
                cast_slice_mut(out)[((start + left) / TILE as u32) as usize] = row;
            } else if y < height {
                for dx in 0..TILE {
                    let x = left + dx as u32;
                    if x < width {
                        out[(start + x) as usize] = row[dx];
                    }
                }
            }
        });
    }
}
