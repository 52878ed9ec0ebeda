//! Two-dimensional convolution.
//!
//! It is the product of the weights, with a row for each filter, and the images' patches, with a
//! column for each output pixel. `patches` gathers those as the product needs them. A 1×1 window's
//! patches are the images themselves, and for a 3×3 or 5×5 window `winograd` needs fewer
//! multiplications.

mod patches;
mod polynomials;
mod winograd;

use gridfold::Result;
use gridfold::prelude::*;

use crate::host::Operator;
use crate::product::{self, Destination, Layout, Scales, Sizes, Tiling};
use crate::window::{Axis, MOST_ELEMENTS, Window};

/// The shape and the options of a [`conv2d`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Conv2d {
    input: [usize; 4],
    filters: usize,
    window: Window,
    winograd: Option<bool>,
    tiling: Option<Tiling>,
}

impl Conv2d {
    /// For an input of the shape `[images, channels, height, width]`. The weights have the shape
    /// `[filters, channels, window height, window width]`, and the output has a channel for each
    /// filter and the height and width of [`Window::output_size`].
    pub fn new(input: [usize; 4], filters: usize, window: Window) -> Self {
        Self { input, filters, window, winograd: None, tiling: None }
    }

    /// Whether a 3×3 or 5×5 window with a stride and a dilation of 1 goes through Winograd's
    /// transform. By default it does where that is faster.
    ///
    /// The transform needs a quarter or a sixth of the multiplications. Its rounding errors are
    /// several times larger, and an infinity or a NaN in the input reaches whole 4×4 tiles.
    pub fn winograd(self, is_used: bool) -> Self {
        Self { winograd: Some(is_used), ..self }
    }

    #[doc(hidden)]
    pub fn tiling(self, tiling: Option<Tiling>) -> Self {
        Self { tiling, ..self }
    }
}

/// A convolution whose shapes agree, and whose output is not empty.
#[derive(Clone, Copy)]
struct Layer<'a> {
    channels: usize,
    filters: usize,
    axes: [Axis; 2],
    weights: View<'a, f32>,
    /// Empty if there is none.
    bias: View<'a, f32>,
    tiling: Option<Tiling>,
}

impl Layer<'_> {
    /// Of one channel of the output.
    fn pixels(&self) -> usize {
        self.axes[0].outputs as usize * self.axes[1].outputs as usize
    }

    /// Calls `run` for each group of at most `most` images, with their number, input and output.
    fn in_groups(
        &self,
        (x, mut out): (View<f32>, ViewMut<f32>),
        most: usize,
        mut run: impl FnMut(usize, View<f32>, ViewMut<f32>) -> Result<()>,
    ) -> Result<()> {
        let outputs = self.filters * self.pixels();
        let images = out.len() / outputs;
        let (inputs, group) = (x.len() / images, images.div_ceil(images.div_ceil(most.max(1))));
        for (first, out) in (0..).step_by(group).zip(out.chunks_mut(group * outputs)) {
            let count = out.len() / outputs;
            run(count, x.slice(first * inputs..(first + count) * inputs), out)?;
        }
        Ok(())
    }

    fn is_pointwise(&self) -> bool {
        self.axes.iter().all(|axis| (axis.taps, axis.stride, axis.padding) == (1, 1, 0))
    }
}

/// Slides each filter over each image, as a neural network's layer does: the weights are not
/// flipped. The padding counts as zeros. `bias` has a number to add for each filter.
///
/// ```
/// use gridfold::prelude::*;
/// use gridfold_kernels::{Conv2d, Window, conv2d};
///
/// let stream = Device::best()?.stream()?;
/// let x = stream.upload(&[1.0, 2.0, 4.0, 8.0, 16.0, 32.0])?;
/// let (weights, bias) = (stream.upload(&[-1.0, 1.0])?, stream.upload(&[0.5])?);
/// let mut out = stream.zeros(4)?;
/// let shape = Conv2d::new([1, 1, 2, 3], 1, Window::new([1, 2]));
/// conv2d(&stream, &x, &weights, Some(bias.view()), &mut out, shape)?;
/// assert_eq!(stream.download(&out)?, [1.5, 2.5, 8.5, 16.5]);
/// # Ok::<(), gridfold::Error>(())
/// ```
pub fn conv2d(
    stream: &Stream,
    x: &impl Readable<f32>,
    weights: &impl Readable<f32>,
    bias: Option<View<f32>>,
    out: &mut impl Writable<f32>,
    shape: Conv2d,
) -> Result<()> {
    let (operator, Conv2d { input, filters, window, winograd, tiling }) =
        (Operator("conv2d"), shape);
    let ([images, channels, height, width], [window_height, window_width]) = (input, window.size);
    let x = operator.shaped("x", x, &input)?;
    let axes = window.axes(operator, [height, width])?;
    let weights =
        operator.shaped("weights", weights, &[filters, channels, window_height, window_width])?;
    let bias = match &bias {
        Some(bias) => operator.shaped("bias", bias, &[filters])?,
        None => weights.slice(..0),
    };
    let inputs = [("x", x), ("weights", weights), ("bias", bias)]
        .map(|(name, view)| (name, view.addresses()));
    let [rows, columns] = axes.map(|axis| axis.outputs as usize);
    let out = operator.output("out", out, &[images, filters, rows, columns], &inputs)?;
    if out.is_empty() {
        return Ok(());
    }
    let largest = (x.len() / images).max(weights.len() / filters);
    if largest > MOST_ELEMENTS {
        let cause =
            format!("one image or filter has {largest} elements, but the limit is {MOST_ELEMENTS}");
        return Err(operator.refusal(cause));
    }

    let layer = Layer { channels, filters, axes, weights, bias, tiling };
    if winograd::fits(&layer) && winograd.unwrap_or_else(|| winograd::gains(stream, &layer, images))
    {
        winograd::convolve(stream, &layer, x, out)
    } else if layer.is_pointwise() && layer.pixels() >= 512 {
        // With smaller images, a product for each would leave much of its last block empty.
        let sizes = Sizes { batch: images, m: filters, n: layer.pixels(), k: channels };
        let shared = Layout { is_shared: true, is_transposed: false };
        let to = Destination { out, scales: Scales::NONE, bias, columns: sizes.n };
        product::multiply(stream, [(weights, shared), (x, Layout::default())], to, sizes, tiling)
    } else {
        patches::convolve(stream, &layer, x, out)
    }
}
