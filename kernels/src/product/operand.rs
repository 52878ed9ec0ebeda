//! How the kernels of a matrix product see its factors and its result.

use gridfold::prelude::*;

#[gpu_module]
mod device {
    use gridfold::prelude::*;

    /// A factor of a product, as lines that each run along the summed axis: the rows of the left
    /// factor, or the columns of the right one.
    pub trait Operand: Copy {
        /// Whether a line's elements are neighbours in memory. Otherwise the lines are.
        fn has_dense_lines(self) -> bool;

        /// Element `k` of a line. A line past the last gives numbers that mean nothing.
        fn get(self, line: usize, k: usize) -> f32;

        /// Whether [`get_four`](Self::get_four) is one load.
        fn is_packed(self) -> bool {
            false
        }

        /// That element and its next three neighbours in memory, from a multiple of four on.
        fn get_four(self, line: usize, k: usize) -> [f32; 4] {
            let (along, across) = if self.has_dense_lines() { (1, 0) } else { (0, 1) };
            std::array::from_fn(|i| self.get(line + i * across, k + i * along))
        }
    }

    /// A dense matrix that starts at `data[start]`.
    #[derive(Clone, Copy)]
    pub struct Matrix<'a> {
        pub data: &'a [f32],
        pub start: usize,
        pub lines: usize,
        pub depth: usize,
        pub has_dense_lines: bool,
        /// Whether each stored row starts at a multiple of 16 bytes.
        pub is_packed: bool,
    }

    impl Operand for Matrix<'_> {
        fn has_dense_lines(self) -> bool {
            self.has_dense_lines
        }

        fn get(self, line: usize, k: usize) -> f32 {
            let line = line.min(self.lines - 1);
            let (line_step, k_step) =
                if self.has_dense_lines { (self.depth, 1) } else { (1, self.lines) };
            self.data[self.start + line * line_step + k * k_step]
        }

        fn is_packed(self) -> bool {
            self.is_packed
        }

        /// Only for a packed matrix.
        fn get_four(self, line: usize, k: usize) -> [f32; 4] {
            let at = if self.has_dense_lines {
                line.min(self.lines - 1) * (self.depth / 4) + k / 4
            } else {
                (line / 4).min(self.lines / 4 - 1) + k * (self.lines / 4)
            };
            cast_slice::<[f32; 4]>(self.data)[self.start / 4 + at]
        }
    }

    /// A batch of products of `m` by `k` and `k` by `n` matrices.
    #[derive(Clone, Copy, Debug)]
    pub struct Sizes {
        pub batch: usize,
        pub m: usize,
        pub n: usize,
        pub k: usize,
    }

    /// A result becomes `alpha * sum + beta * old`.
    #[derive(Clone, Copy, Debug)]
    pub struct Scales {
        pub alpha: f32,
        pub beta: f32,
        /// Whether `beta` is not zero, as a flag that a GPU's code is specialised to.
        pub reads_old: bool,
    }

    impl Scales {
        /// Leaves the sums as they are.
        pub const NONE: Self = Self { alpha: 1.0, beta: 0.0, reads_old: false };

        pub fn with_beta(self, beta: f32) -> Self {
            Self { beta, reads_old: beta != 0.0, ..self }
        }

        /// Puts `sum` in `out[at]`, with `bias` added.
        pub fn store(self, out: &mut [f32], at: usize, sum: f32, bias: f32) {
            let old = if self.reads_old { out[at] } else { 0.0 };
            out[at] = self.alpha * sum + (self.beta * old + bias);
        }
    }

    /// What is added to a row of the result. An empty `bias` adds nothing.
    pub fn bias_of(bias: &[f32], row: usize) -> f32 {
        if row < bias.len() { bias[row] } else { 0.0 }
    }
}

pub(crate) use self::device::{Matrix, Operand, Scales, Sizes, bias_of};
