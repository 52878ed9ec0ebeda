//! Convolution as a matrix product that gathers the images' patches as it goes.

use gridfold::Result;
use gridfold::prelude::*;

use self::device::{Geometry, Patches};
use super::Layer;
use crate::product::panels::{Panel, multiply_panel};
use crate::product::tiles::{Split, THREADS, multiply_tile};
use crate::product::{Destination, Matrix, Scales, Sizes, Tile, Tiling, plan};
use crate::window::{Divisor, MOST_ELEMENTS, Pixels};

pub(super) fn convolve(
    stream: &Stream,
    layer: &Layer,
    x: View<f32>,
    out: ViewMut<f32>,
) -> Result<()> {
    let &Layer { channels, filters: m, axes: [down, across], weights, bias, .. } = layer;
    let (pixels, k) = (layer.pixels(), weights.len() / m);
    let geometry = Geometry {
        down,
        across,
        channels: channels as u32,
        by_pixels: Divisor::new(pixels as u32),
        by_columns: Divisor::new(across.outputs),
        by_taps: Divisor::new(down.taps * across.taps),
        by_tap_columns: Divisor::new(across.taps),
    };
    let inputs = channels * (down.inputs * across.inputs) as usize;
    layer.in_groups((x, out), MOST_ELEMENTS / inputs.max(pixels), |images, x, mut out| {
        let sizes = Sizes { batch: 1, m, n: images * pixels, k };
        match layer.tiling.unwrap_or_else(|| Tiling::choose(stream, sizes)) {
            Tiling::Tiles(tile, parts) => {
                let (shape, split) = tile.launch(sizes, parts);
                let to = Destination { out, scales: Scales::NONE, bias, columns: pixels };
                to.fill(stream, split.parts, |Destination { mut out, bias, .. }| {
                    let launch = match tile {
                        Tile::Large => conv_tiles::launch::<16, 8>,
                        Tile::Medium => conv_tiles::launch::<8, 8>,
                        Tile::Small => conv_tiles::launch::<4, 4>,
                    };
                    launch(stream, shape, &x, &weights, &bias, &mut out, geometry, sizes, split)
                })
            }
            Tiling::Panels { width, depth } => {
                let (shape, panel) = plan::panels(stream, sizes, [width, depth]);
                conv_panels::launch(
                    stream, shape, &x, &weights, &bias, &mut out, geometry, sizes, panel,
                )
            }
        }
    })
}

#[gpu_module]
mod device {
    use crate::product::Operand;
    use crate::window::{Axis, Divisor, Pixels};

    #[derive(Clone, Copy)]
    pub struct Geometry {
        pub down: Axis,
        pub across: Axis,
        pub channels: u32,
        /// The outputs of a channel, and of one of its rows.
        pub by_pixels: Divisor,
        pub by_columns: Divisor,
        /// The taps of the window, and of one of its rows.
        pub by_taps: Divisor,
        pub by_tap_columns: Divisor,
    }

    /// A line for each output pixel of each image, of the inputs under its window.
    #[derive(Clone, Copy)]
    pub struct Patches<'a> {
        pub images: Pixels<'a>,
        pub geometry: Geometry,
    }

    impl Operand for Patches<'_> {
        fn has_dense_lines(self) -> bool {
            false
        }

        /// What depends on the line is kept apart from what depends on `k`, so that a loop over
        /// either leaves only a few additions for each element.
        fn get(self, line: usize, k: usize) -> f32 {
            let Geometry { down, across, channels, .. } = self.geometry;
            let offset = |plane: u32, y: u32, x: u32| (plane * down.inputs + y) * across.inputs + x;

            let (image, pixel) = self.geometry.by_pixels.divide(line as u32);
            let (row, column) = self.geometry.by_columns.divide(pixel);
            let (top, left) = (down.start(row), across.start(column));

            let (channel, tap) = self.geometry.by_taps.divide(k as u32);
            let (tap_row, tap_column) = self.geometry.by_tap_columns.divide(tap);
            let (dy, dx) = (tap_row * down.dilation, tap_column * across.dilation);

            let at = offset(image * channels, top, left) + offset(channel, dy, dx);
            let is_inside = (top + dy < down.inputs) & (left + dx < across.inputs);
            self.images.get(at, is_inside, 0.0)
        }
    }
}

#[gpu_device]
fn factors<'a>(
    [weights, images]: [&'a [f32]; 2],
    geometry: Geometry,
    sizes: Sizes,
) -> (Matrix<'a>, Patches<'a>) {
    let filters = Matrix {
        data: weights,
        start: 0,
        lines: sizes.m,
        depth: sizes.k,
        has_dense_lines: true,
        is_packed: false,
    };
    (filters, Patches { images: Pixels::new(images), geometry })
}

/// Where a result belongs. The product's columns run through all the images.
#[gpu_device]
fn place(geometry: Geometry, sizes: Sizes, row: usize, column: usize) -> usize {
    let pixels = (geometry.down.outputs * geometry.across.outputs).max(1) as usize;
    column / pixels * (sizes.m * pixels) + column % pixels + row * pixels
}

#[gpu_kernel(block = THREADS, cpu = false, float = "contract", instance(16, 8), instance(8, 8), instance(4, 4))]
fn conv_tiles<const ROWS: usize, const COLUMNS: usize>(
    images: &[f32],
    weights: &[f32],
    bias: &[f32],
    out: &mut [f32],
    geometry: Geometry,
    sizes: Sizes,
    split: Split,
) {
    let factors = |_| factors([weights, images], geometry, sizes);
    let place = |_, row, column| place(geometry, sizes, row, column);
    multiply_tile::<ROWS, COLUMNS, _, _>((sizes, split, Scales::NONE), factors, bias, out, place);
}

#[gpu_kernel(float = "contract")]
fn conv_panels(
    images: &[f32],
    weights: &[f32],
    bias: &[f32],
    out: &mut [f32],
    geometry: Geometry,
    sizes: Sizes,
    panel: Panel,
) {
    let factors = |_| factors([weights, images], geometry, sizes);
    let place = |_, row, column| place(geometry, sizes, row, column);
    multiply_panel((sizes, panel, Scales::NONE), factors, bias, out, place);
}
