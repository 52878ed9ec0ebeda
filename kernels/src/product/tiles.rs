//! A matrix product for GPUs: each block sums a tile of the result in registers.
//!
//! The summed axis is cut into slabs. While a block multiplies one slab out of shared memory, the
//! next is on its way from global memory into registers, and from there into a second buffer.

use gridfold::prelude::*;

#[gpu_module]
mod device {
    use gridfold::prelude::*;

    use crate::product::{Operand, Scales, Sizes, bias_of};

    /// Four warps in a square, each with its lanes in 4 rows of 8.
    pub const THREADS: usize = 128;
    pub const THREAD_ROWS: usize = 8;
    pub const THREAD_COLUMNS: usize = 16;
    /// The extent of a slab along the summed axis.
    pub const SLAB: usize = 8;
    /// Moves each row of a slab on by four banks.
    const PADDING: usize = 4;

    /// How the summed axis is shared among blocks. The sums of each part go to a result of their own.
    #[derive(Clone, Copy, Debug)]
    pub struct Split {
        pub parts: usize,
        pub depth: usize,
    }

    /// One factor's slabs in shared memory: two buffers of `SLAB` rows, with a place for each line.
    struct Slabs<'a, O> {
        operand: O,
        first_line: usize,
        lines: usize,
        buffers: &'a mut [f32],
        /// The thread's share of the next slab.
        fetched: &'a mut [f32],
    }

    /// The line at a place in a slab's row. Four neighbouring places hold lines that lie 8 apart, so
    /// a thread reads them at once, and yet its neighbours have the neighbouring results to store.
    fn line_at(place: usize) -> usize {
        place / 32 * 32 + place % 4 * 8 + place % 32 / 4
    }

    impl<O: Operand> Slabs<'_, O> {
        /// The line, the place and the row of the `i`th element that this thread fetches. A warp
        /// reads whole sectors of global memory, and writes to 32 different banks.
        fn share(&self, i: usize) -> (usize, usize, usize) {
            let t = thread_idx().x;
            let (warp, lane) = (t / 32, t % 32);
            match (self.is_packed(), self.operand.has_dense_lines()) {
                (false, true) => {
                    let (place, group) = (t / SLAB, i / 2 * 32);
                    (line_at(place) + i % 2 * 4 + group, place + i % 2 * 16 + group, t % SLAB)
                }
                (false, false) => {
                    let group = i / 2 * 32;
                    (lane + group, lane % 8 * 4 + lane / 8 + group, warp + i % 2 * 4)
                }
                (true, true) => {
                    let (place, group) = (t / 2, i / 4 * 64);
                    (line_at(place) + group, place + group, t % 2 * 4 + i % 4)
                }
                (true, false) => {
                    let group = warp / 2 * 32 + i / 4 * 64;
                    let place = lane % 2 * 16 + lane % 8 / 2 + i % 4 * 4;
                    (group + lane % 8 * 4 + i % 4, group + place, warp % 2 * 4 + lane / 8)
                }
            }
        }

        /// Whether the thread's share is fetched in packs of four.
        fn is_packed(&self) -> bool {
            self.operand.is_packed() && self.fetched.len().is_multiple_of(4)
        }

        /// Starts to read the slab from `front` on. Rows from `end` on become zeros.
        fn fetch(&mut self, front: usize, end: Option<usize>) {
            for i in 0..self.lines * SLAB / THREADS {
                let (line, _, row) = self.share(i);
                let (line, k) = (self.first_line + line, front + row);
                let exists = end.is_none_or(|end| k < end);
                if !self.is_packed() {
                    self.fetched[i] = if exists { self.operand.get(line, k) } else { 0.0 };
                } else if i % 4 == 0 {
                    let pack = if exists { self.operand.get_four(line, k) } else { [0.0; 4] };
                    self.fetched[i / 4 * 4..][..4].copy_from_slice(&pack);
                }
            }
        }

        fn start_of(&self, buffer: usize, row: usize) -> usize {
            buffer * (SLAB * (self.lines + PADDING)) + row * (self.lines + PADDING)
        }

        fn stash(&mut self, buffer: usize) {
            for i in 0..self.lines * SLAB / THREADS {
                let (_, place, row) = self.share(i);
                self.buffers[self.start_of(buffer, row) + place] = self.fetched[i];
            }
        }

        /// Reads the thread's part of a row.
        fn read(&self, buffer: usize, row: usize, part: Part, out: &mut [f32]) {
            let quads = cast_slice::<[f32; 4]>(self.buffers);
            let first = (buffer * SLAB + row) * ((self.lines + PADDING) / 4) + part.first;
            for i in 0..out.len() / 4 {
                let quad = quads[first + i * part.step];
                out[4 * i..][..4].copy_from_slice(&quad);
            }
        }
    }

    /// The lines that a thread has results in, as groups of four places.
    #[derive(Clone, Copy)]
    struct Part {
        first: usize,
        step: usize,
    }

    impl Part {
        fn line(self, i: usize) -> usize {
            line_at(4 * self.first) + line_at(i / 4 * 4 * self.step + i % 4)
        }
    }

    /// Computes the block's tile, of `ROWS` by `COLUMNS` results for each thread. `factors` gives
    /// the operands of a product in the batch, and `place` where in `out` its row and column belong.
    pub fn multiply_tile<const ROWS: usize, const COLUMNS: usize, L: Operand, R: Operand>(
        (sizes, split, scales): (Sizes, Split, Scales),
        factors: impl Fn(usize) -> (L, R),
        bias: &[f32],
        out: &mut [f32],
        place: impl Fn(usize, usize, usize) -> usize,
    ) {
        let Sizes { batch, m, n, k } = sizes;
        let height = ROWS * THREAD_ROWS;
        let width = COLUMNS * THREAD_COLUMNS;
        let (down, across, block) = (m.div_ceil(height), n.div_ceil(width), block_idx().x);
        let (top, left) = (block % down * height, block / down % across * width);
        let (product, part) = (block / down / across, block_idx().y);
        let (a, b) = factors(product);
        let mut a = Slabs {
            operand: a,
            first_line: top,
            lines: height,
            buffers: shared_array(2 * SLAB * (height + PADDING)),
            fetched: local_array(0.0, height * SLAB / THREADS),
        };
        let mut b = Slabs {
            operand: b,
            first_line: left,
            lines: width,
            buffers: shared_array(2 * SLAB * (width + PADDING)),
            fetched: local_array(0.0, width * SLAB / THREADS),
        };

        // Each four lanes form a square, which halves the time of a 16-byte read of shared memory.
        let (warp, lane) = (thread_idx().x / 32, thread_idx().x % 32);
        let rows = Part { first: warp / 2 * ROWS + lane / 16 * 2 + lane % 2, step: 4 };
        let columns = Part { first: warp % 2 * 2 * COLUMNS + lane / 2 % 8, step: 8 };

        // The first slab is the one that may be short, so that the loop tests no element.
        let (start, end) = (part * split.depth, ((part + 1) * split.depth).min(k));
        let mut front = (start + (end + SLAB - 1) % SLAB + 1).min(end);
        a.fetch(start, Some(front));
        b.fetch(start, Some(front));
        let (mut sums, mut buffer) = ([[0.0f32; COLUMNS]; ROWS], 0);
        loop {
            a.stash(buffer);
            b.stash(buffer);
            sync_threads();
            let is_last = front >= end.saturating_sub(SLAB - 1);
            if !is_last {
                a.fetch(front, None);
                b.fetch(front, None);
            }
            // Each row is read while the one before it is multiplied.
            let (mut down, mut across) = ([[0.0; ROWS]; 2], [[0.0; COLUMNS]; 2]);
            a.read(buffer, 0, rows, &mut down[0]);
            b.read(buffer, 0, columns, &mut across[0]);
            for row in 0..SLAB {
                if row + 1 < SLAB {
                    a.read(buffer, row + 1, rows, &mut down[(row + 1) % 2]);
                    b.read(buffer, row + 1, columns, &mut across[(row + 1) % 2]);
                }
                for i in 0..ROWS {
                    for j in 0..COLUMNS {
                        // Back and forth, so that each step shares a register with the last.
                        let j = if i % 2 == 0 { j } else { COLUMNS - 1 - j };
                        sums[i][j] += down[row % 2][i] * across[row % 2][j];
                    }
                }
            }
            if is_last {
                break;
            }
            (front, buffer) = (front + SLAB, buffer ^ 1);
        }

        let out_at = |row, column| part * (batch * m * n) + place(product, row, column);
        for i in 0..ROWS {
            let row = top + rows.line(i);
            let bias = bias_of(bias, row);
            // A row's loads come before its stores, since none may pass one.
            for j in 0..COLUMNS {
                let column = left + columns.line(j);
                sums[i][j] = scales.alpha * sums[i][j] + bias;
                if scales.reads_old {
                    let old = if row < m && column < n { out[out_at(row, column)] } else { 0.0 };
                    sums[i][j] += scales.beta * old;
                }
            }
            for j in 0..COLUMNS {
                let column = left + columns.line(j);
                if row < m && column < n {
                    out[out_at(row, column)] = sums[i][j];
                }
            }
        }
    }
}

pub(crate) use self::device::{SLAB, Split, THREAD_COLUMNS, THREAD_ROWS, THREADS, multiply_tile};
