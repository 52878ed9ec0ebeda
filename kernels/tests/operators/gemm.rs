use gridfold::Result;
use gridfold::prelude::*;
use gridfold_kernels::__tilings::Tiling;
use gridfold_kernels::{Gemm, Gemv, gemm, gemv};

use crate::support::{
    assert_close, assert_refused, large, on_every_device, output, random, upload_at,
};
use crate::tilings::tilings;

#[derive(Clone, Copy, Debug)]
struct Case {
    batch: usize,
    sizes: [usize; 3],
    transposed: [bool; 2],
    shared: [bool; 2],
    alpha: f32,
    beta: f32,
    /// The NaNs ahead of each factor, which is aligned if they are four.
    offset: usize,
}

impl Case {
    fn new(sizes: [usize; 3]) -> Self {
        Self {
            batch: 1,
            sizes,
            transposed: [false; 2],
            shared: [false; 2],
            alpha: 1.0,
            beta: 0.0,
            offset: 1,
        }
    }

    fn shape(self) -> Gemm {
        let [m, n, k] = self.sizes;
        (Gemm::new(m, n, k).batch(self.batch).alpha(self.alpha).beta(self.beta))
            .transposed_a(self.transposed[0])
            .transposed_b(self.transposed[1])
            .shared_a(self.shared[0])
            .shared_b(self.shared[1])
    }

    fn expected(self, [a, b, c]: &[Vec<f32>; 3]) -> Vec<f64> {
        let [m, n, k] = self.sizes;
        let element = |at: usize| {
            let (product, i, j) = (at / n / m, at / n % m, at % n);
            let (a, b) =
                (&a[product * m * k % a.len().max(1)..], &b[product * k * n % b.len().max(1)..]);
            let term = |p: usize| {
                let a = a[if self.transposed[0] { p * m + i } else { i * k + p }];
                let b = b[if self.transposed[1] { j * k + p } else { p * n + j }];
                f64::from(a) * f64::from(b)
            };
            let sum: f64 = (0..k).map(term).sum();
            f64::from(self.alpha) * sum + f64::from(self.beta) * f64::from(c[at])
        };
        (0..c.len()).map(element).collect()
    }

    /// `run` gets `a`, `b` and an unaligned `c`. With a `beta` of 0, `c` holds NaNs.
    fn check(
        self,
        stream: &Stream,
        run: impl FnOnce(View<f32>, View<f32>, &mut ViewMut<f32>) -> Result<()>,
    ) -> Result<()> {
        let ([m, n, k], count) = (self.sizes, |shared| if shared { 1 } else { self.batch });
        let lens =
            [count(self.shared[0]) * m * k, count(self.shared[1]) * k * n, self.batch * m * n];
        let values = [0, 1, 2].map(|i| random(i as u64, lens[i]));
        let [a, b] = [0, 1].map(|i| upload_at(stream, &values[i], self.offset));
        let (a, b) = (a?, b?);
        let got = output(stream, (lens[2], 1), |c| {
            if self.beta != 0.0 {
                stream.upload_into(&values[2], c)?;
            }
            run(a.slice(self.offset..), b.slice(self.offset..), c)
        })?;
        assert_close(self, &got, &self.expected(&values), (1e-6 + 2e-7 * k as f64, 1e-6));
        Ok(())
    }

    fn check_gemm(self, stream: &Stream, tiling: Option<Tiling>) -> Result<()> {
        println!("{tiling:?}");
        self.check(stream, |a, b, c| gemm(stream, &a, &b, c, self.shape().tiling(tiling)))
    }
}

const TRANSPOSES: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];

#[test]
fn gemm_matches_a_host_loop() {
    on_every_device(|stream| {
        for sizes in [[0, 0, 0], [0, 3, 2], [3, 0, 2], [3, 2, 0], [1, 1, 1], [1, 9, 5], [9, 1, 5]] {
            for transposed in [[false, true], [true, false]] {
                Case { transposed, beta: 0.5, ..Case::new(sizes) }.check_gemm(stream, None)?;
            }
        }
        let small = Case::new([5, 7, 3]);
        Case { batch: 0, ..small }.check_gemm(stream, None)?;
        Case { batch: 3, shared: [true, false], ..small }.check_gemm(stream, None)?;
        Case { batch: 3, shared: [false, true], ..small }.check_gemm(stream, None)?;
        let sizes = large(stream, [[1030, 517, 300], [101, 210, 270], [13, 35, 17]]);
        Case::new(sizes).check_gemm(stream, None)?;
        let sizes = large(stream, [[300, 33, 9001], [257, 33, 256], [2, 3, 4]]);
        Case { batch: 2, transposed: [true, false], ..Case::new(sizes) }.check_gemm(stream, None)
    });
}

#[test]
fn every_tiling_of_gemm_matches_a_host_loop() {
    on_every_device(|stream| {
        for (i, (tiling, [height, width])) in tilings(stream).into_iter().enumerate() {
            // Nearly a whole block, with a short slab and a full one.
            let whole =
                Case { transposed: [i % 2 == 0; 2], ..Case::new([height - 1, width - 2, 9]) };
            whole.check_gemm(stream, Some(tiling))?;
            // Aligned factors, of which the second has a line too many for packs.
            let aligned = Case { offset: 4, sizes: [height - 4, width - 1, 12], ..whole };
            aligned.check_gemm(stream, Some(tiling))?;
            // `check` is slow, and the larger tiles differ only within a block.
            if height <= 32 {
                let scaled = Case { alpha: -0.5, beta: 2.0, ..Case::new([height + 1, 3, 8]) };
                Case { transposed: [true, false], ..scaled }.check_gemm(stream, Some(tiling))?;
                Case { batch: 2, sizes: [2, width + 1, 2], ..scaled }
                    .check_gemm(stream, Some(tiling))?;
                Case { sizes: [5, 6, 35], transposed: [false, true], ..scaled }
                    .check_gemm(stream, Some(tiling))?;
            }
            if let Some(sizes) = large(stream, [Some([300, 270, 131]), Some([53, 70, 41]), None]) {
                for transposed in TRANSPOSES {
                    let odd = Case { batch: 2, transposed, beta: 1.0, ..Case::new(sizes) };
                    odd.check_gemm(stream, Some(tiling))?;
                    Case { offset: 4, sizes: sizes.map(|size| size / 4 * 4), ..odd }
                        .check_gemm(stream, Some(tiling))?;
                }
            }
        }
        Ok(())
    });
}

#[test]
fn gemv_matches_a_host_loop() {
    on_every_device(|stream| {
        let [wide, tall] = large(
            stream,
            [[[3, 300_001], [9001, 700]], [[3, 40_001], [1100, 300]], [[3, 2100], [133, 41]]],
        );
        for [m, k] in [[0, 0], [0, 3], [3, 0], [1, 1], [5, 33], [6, 256], [36, 530], wide, tall] {
            for (i, [is_transposed, is_for_gpu]) in TRANSPOSES.into_iter().enumerate() {
                let (alpha, beta) = if (i + m) % 2 == 0 { (-0.5, 2.0) } else { (1.0, 0.0) };
                let shape = Gemv::new(m, k).transposed(is_transposed).alpha(alpha).beta(beta);
                let case = Case {
                    transposed: [is_transposed, false],
                    alpha,
                    beta,
                    offset: if m % 4 == 0 { 4 } else { 1 },
                    ..Case::new([m, 1, k])
                };
                case.check(stream, |a, x, y| {
                    gemv(stream, &a, &x, y, shape.tiled_for_gpu(is_for_gpu))
                })?;
            }
        }
        Ok(())
    });
}

#[test]
fn with_an_alpha_of_zero_the_factors_are_not_read() {
    on_every_device(|stream| {
        let (nans, mut c) = (stream.upload(&[f32::NAN; 4])?, stream.upload(&[1.0, 2.0, 3.0, 4.0])?);
        gemm(stream, &nans, &nans, &mut c, Gemm::new(2, 2, 2).alpha(0.0).beta(2.0))?;
        gemv(stream, &nans, &nans.slice(..1), &mut c, Gemv::new(4, 1).alpha(0.0).beta(2.0))?;
        assert_eq!(stream.download(&c)?, [4.0, 8.0, 12.0, 16.0]);
        Ok(())
    });
}

#[test]
fn wrong_arguments_are_refused() {
    on_every_device(|stream| {
        let (a, b, mut c) = (stream.zeros(6)?, stream.zeros(12)?, stream.zeros(8)?);
        assert_refused(
            gemm(stream, &a, &b, &mut c, Gemm::new(2, 4, 4).transposed_a(true)),
            "cannot run `gemm`: `a` has 6 elements, but its shape [4, 2] has 8",
        );
        let batch = Gemm::new(2, 4, 3).batch(2).shared_a(true);
        assert_refused(gemm(stream, &a, &b, &mut c, batch), "its shape [2, 3, 4] has 24");
        assert_refused(gemm(stream, &a, &b, &mut c, Gemm::new(1 << 40, 1, 1 << 40)), "overflows");
        assert_refused(gemv(stream, &a, &b, &mut c, Gemv::new(2, 3)), "`x` has 12 elements");
        let (read, mut written) = c.aliased();
        let square = Gemm::new(2, 4, 2);
        assert_refused(
            gemm(stream, &a.slice(..4), &read, &mut written, square),
            "`c` overlaps `b`",
        );
        Ok(())
    });
}
