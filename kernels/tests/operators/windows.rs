//! Convolution and pooling.

use gridfold::Result;
use gridfold::prelude::*;
use gridfold_kernels::__tilings::Tiling;
use gridfold_kernels::{Conv2d, Window, avg_pool2d, conv2d, max_pool2d};

use crate::support::{assert_close, assert_refused, large, on_every_device, output, random};
use crate::tilings::tilings;

/// The size, stride, padding and dilation of a window.
#[derive(Clone, Copy, Debug)]
struct Slide([[usize; 2]; 4]);

impl Slide {
    const UNEVEN: Self = Self([[2, 3], [3, 2], [2, 1], [2, 3]]);

    fn square(size: usize, stride: usize, padding: usize) -> Self {
        Self([size, stride, padding, 1].map(|both| [both; 2]))
    }

    fn window(self) -> Window {
        let [size, stride, padding, dilation] = self.0;
        Window::new(size).stride(stride).padding(padding).dilation(dilation)
    }

    /// For each output pixel, the input pixel under each tap, if it is not in the padding.
    fn patches(self, image: [usize; 2]) -> Vec<Vec<Option<usize>>> {
        let [size, stride, padding, dilation] = self.0;
        let [rows, columns] = [0, 1].map(|i| {
            let last = image[i] + 2 * padding[i] - (size[i] - 1) * dilation[i] - 1;
            let inside = |at: usize| at.checked_sub(padding[i]).filter(|&at| at < image[i]);
            let taps =
                |start| Vec::from_iter((0..size[i]).map(|tap| inside(start + tap * dilation[i])));
            Vec::from_iter((0..=last).step_by(stride[i]).map(taps))
        });
        assert_eq!(self.window().output_size(image), Some([rows.len(), columns.len()]));
        let patch = |ys: &[Option<usize>], xs: &[Option<usize>]| {
            ys.iter().flat_map(|&y| xs.iter().map(move |&x| Some(y? * image[1] + x?))).collect()
        };
        rows.iter().flat_map(|ys| columns.iter().map(|xs| patch(ys, xs))).collect()
    }
}

/// The output starts `offset` elements into its buffer, and there is a bias if that is odd.
fn check_conv(
    stream: &Stream,
    (input, filters, slide): ([usize; 4], usize, Slide),
    offset: usize,
    options: impl Fn(Conv2d) -> Conv2d,
) -> Result<()> {
    let [images, channels, height, width] = input;
    let (patches, taps) = (slide.patches([height, width]), slide.0[0][0] * slide.0[0][1]);
    let (x, weights) = (random(1, input.iter().product()), random(2, filters * channels * taps));
    let bias = (offset % 2 == 1).then(|| random(3, filters));
    let mut expected = Vec::new();
    for (image, filter) in (0..images * filters).map(|plane| (plane / filters, plane % filters)) {
        expected.extend(patches.iter().map(|patch| {
            let mut sum = bias.as_ref().map_or(0.0, |bias| f64::from(bias[filter]));
            for channel in 0..channels {
                let plane = &x[(image * channels + channel) * height * width..];
                for (pixel, &weight) in
                    patch.iter().zip(&weights[(filter * channels + channel) * taps..])
                {
                    sum += pixel.map_or(0.0, |pixel| f64::from(plane[pixel]) * f64::from(weight));
                }
            }
            sum
        }));
    }
    let (x, weights) = (stream.upload(&x)?, stream.upload(&weights)?);
    let bias = bias.map(|bias| stream.upload(&bias)).transpose()?;
    let shape = options(Conv2d::new(input, filters, slide.window()));
    let got = output(stream, (expected.len(), offset), |out| {
        conv2d(stream, &x, &weights, bias.as_ref().map(Buffer::view), out, shape)
    })?;
    // Winograd's transform of a 5×5 window rounds 3.6 times as much as that of a 3×3 one.
    let unit = if taps == 25 { 1.4e-5 } else { 4e-6 };
    assert_close(shape, &got, &expected, (unit * ((channels * taps) as f64).sqrt(), 1e-6));
    Ok(())
}

#[test]
fn conv2d_matches_a_host_loop() {
    on_every_device(|stream| {
        let (same, point) = (Slide::square(3, 1, 1), Slide::square(1, 1, 0));
        let cases = [
            ([0, 2, 4, 4], 3, same),
            ([2, 0, 4, 4], 3, same),
            ([2, 2, 4, 4], 0, same),
            ([1, 2, 0, 3], 2, Slide::square(2, 1, 1)),
            ([1, 1, 1, 1], 1, point),
            ([2, 3, 5, 4], 2, Slide::square(1, 2, 0)),
            ([1, 1, 3, 3], 2, Slide([[3, 1], [usize::MAX, 1], [0, 4], [1, usize::MAX]])),
            (large(stream, [[3, 40, 23, 24], [3, 9, 23, 24], [1, 2, 16, 32]]), 3, point),
            large(
                stream,
                [
                    ([5, 3, 99, 101], 70, Slide::square(7, 2, 3)),
                    ([2, 6, 29, 31], 13, Slide::square(7, 2, 3)),
                    ([1, 1, 9, 9], 2, Slide::square(7, 2, 3)),
                ],
            ),
            large(
                stream,
                [([9, 33, 28, 30], 40, same), ([2, 16, 15, 16], 17, same), ([1, 2, 5, 5], 2, same)],
            ),
        ];
        let check = |(i, case)| check_conv(stream, case, i, |shape| shape);
        cases.into_iter().enumerate().try_for_each(check)
    });
}

#[test]
fn every_tiling_of_conv2d_matches_a_host_loop() {
    on_every_device(|stream| {
        for (tiling, [height, _]) in tilings(stream) {
            let options = |shape: Conv2d| shape.tiling(Some(tiling));
            check_conv(stream, ([3, 2, 14, 16], 3, Slide::UNEVEN), 1, options)?;
            if let Some(input) = large(stream, [Some([5, 9, 40, 33]), Some([2, 3, 20, 9]), None]) {
                check_conv(stream, (input, height + 1, Slide::UNEVEN), 0, options)?;
            }
        }
        Ok(())
    });
}

#[test]
fn winograd_matches_a_host_loop() {
    on_every_device(|stream| {
        let uneven = Slide([[3, 3], [1, 1], [0, 3], [1, 1]]);
        // The first has aligned rows, and the CPU takes the third in several groups of images.
        let groups = large(stream, [[3, 64, 56, 56], [3, 1, 300, 300], [1, 1, 3, 3]]);
        let cases = [
            ([2, 3, 5, 8], 2, Slide::square(3, 1, 1)),
            ([2, 2, 7, 5], 3, uneven),
            (groups, 2, uneven),
            ([1, 2, 6, 8], 2, Slide::square(5, 1, 2)),
            (
                large(stream, [[9, 64, 27, 27], [2, 20, 27, 27], [1, 1, 5, 9]]),
                3,
                Slide([[5, 5], [1, 1], [0, 4], [1, 1]]),
            ),
        ];
        // So many of the GPU's tiles would take `check` too long.
        let tiling = large(stream, [None, None, Some(Tiling::Panels { width: 32, depth: 64 })]);
        let check =
            |(i, case)| check_conv(stream, case, i, |shape| shape.winograd(true).tiling(tiling));
        cases.into_iter().enumerate().try_for_each(check)
    });
}

#[test]
fn pooling_matches_a_host_loop() {
    on_every_device(|stream| {
        let cases = [
            ([0, 3, 4, 4], Slide::square(2, 2, 0)),
            ([1, 2, 0, 0], Slide::square(2, 1, 1)),
            ([1, 1, 1, 1], Slide::square(1, 1, 0)),
            ([1, 5, 7, 9], Slide::square(2, 2, 0)),
            ([0, 3, 7, 7], Slide::square(7, 1, 0)),
            ([3, 3, 7, 7], Slide::square(7, 1, 0)),
            ([1, 2, 7, 7], Slide::square(7, 9, 1)),
            ([2, 3, 9, 11], Slide::UNEVEN),
            ([1, 2, 6, 37], Slide::square(3, 1, 1)),
            (
                large(stream, [[9, 31, 112, 111], [2, 7, 57, 112], [1, 7, 19, 35]]),
                Slide::square(3, 2, 1),
            ),
        ];
        for (shape @ [images, channels, height, width], slide) in cases {
            let mut values = random(1, shape.iter().product());
            values.iter_mut().skip(10).step_by(97).for_each(|value| *value = f32::NAN);
            let (x, patches) = (stream.upload(&values)?, slide.patches([height, width]));
            let expected = |padding: f64, reduce: fn(Vec<f64>) -> f64| {
                let planes = (0..images * channels).map(|plane| &values[plane * height * width..]);
                let under = |plane: &[f32], patch: &[Option<usize>]| {
                    reduce(
                        patch.iter().map(|at| at.map_or(padding, |at| plane[at].into())).collect(),
                    )
                };
                Vec::from_iter(
                    planes.flat_map(|plane| patches.iter().map(move |patch| under(plane, patch))),
                )
            };
            let (place, window) = ((images * channels * patches.len(), 1), slide.window());

            let got = output(stream, place, |out| max_pool2d(stream, &x, out, shape, window))?;
            // A positive NaN is the largest in this order.
            let max = |under: Vec<f64>| under.into_iter().max_by(f64::total_cmp).unwrap();
            assert_close(("max", shape), &got, &expected(f64::NEG_INFINITY, max), (0.0, 0.0));

            let got = output(stream, place, |out| avg_pool2d(stream, &x, out, shape, window))?;
            let mean = |under: Vec<f64>| under.iter().sum::<f64>() / under.len() as f64;
            assert_close(("mean", shape), &got, &expected(0.0, mean), (3e-7, 0.0));
        }
        Ok(())
    });
}

#[test]
fn wrong_arguments_are_refused() {
    on_every_device(|stream| {
        let (x, weights, mut out) = (stream.zeros(32)?, stream.zeros(54)?, stream.zeros(12)?);
        let (input, window) = ([1, 2, 4, 4], Window::new([3, 3]));
        let mut conv = |bias, window| {
            conv2d(stream, &x, &weights, bias, &mut out, Conv2d::new(input, 3, window))
        };
        conv(None, window)?;
        for (window, text) in [
            (window.stride([1, 0]), "cannot run `conv2d`: the window's stride [1, 0] has a zero"),
            (window.dilation([1, 2]), "the window spans [3, 5], but the padded image is [4, 4]"),
            (window.padding([usize::MAX, 0]), "has over 2147483647 pixels"),
            (window.padding([1, 1]), "`out` has 12 elements, but its shape [1, 3, 4, 4] has 48"),
            (Window::new([2, 3]), "`weights` has 54 elements, but its shape [3, 2, 2, 3] has 36"),
        ] {
            assert_refused(conv(None, window), text);
        }
        assert_refused(conv(Some(x.slice(..2)), window), "`bias` has 2 elements");
        assert_refused(
            max_pool2d(stream, &x, &mut out, input, window),
            "`max_pool2d`: `out` has 12",
        );
        assert_refused(avg_pool2d(stream, &x, &mut out, input, Window::new([0, 1])), "size [0, 1]");
        assert_eq!(Window::new([5, 1]).output_size([4, 4]), None);
        Ok(())
    });
}
