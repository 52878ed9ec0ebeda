//! How the rows of a matrix are shared out among blocks.

use gridfold::prelude::*;

pub(crate) use self::on_device::Split;
use crate::tile::{HELD, HELD_OF_SHORT, Layout, has_packed_rows};

#[gpu_module]
mod on_device {
    use std::ops::Range;

    use gridfold::prelude::*;

    use crate::tile::Layout;

    /// Each row is cut into parts, and each part goes to the threads along x of some block.
    #[derive(Clone, Copy)]
    pub struct Split {
        pub rows: usize,
        pub columns: usize,
        /// The length of every part but a row's last.
        pub span: usize,
        /// How many parts a row has: one at least.
        pub parts: usize,
        /// Whether `parts` is more than 1. As a flag it is a constant in a GPU's code.
        pub is_cut: bool,
        pub layout: Layout,
    }

    impl Split {
        /// The number of this thread's part, counted through all the rows.
        pub fn slot(self) -> usize {
            block_idx().x * block_dim().y + thread_idx().y
        }

        pub fn row(self) -> usize {
            if self.is_cut { self.slot() / self.parts } else { self.slot() }
        }

        /// The number of this thread's part in its row.
        pub fn part(self) -> usize {
            if self.is_cut { self.slot() % self.parts } else { 0 }
        }

        /// The last block may have more rows of threads than there are parts left.
        pub fn is_idle(self) -> bool {
            block_dim().y > 1 && self.row() >= self.rows
        }

        /// Where this thread's part lies in a row.
        pub fn in_row(self) -> Range<usize> {
            let start = self.part() * self.span;
            start..if self.is_idle() { start } else { self.columns.min(start + self.span) }
        }

        /// Where this thread's part lies in the matrix.
        pub fn elements(self) -> Range<usize> {
            let first = if self.is_idle() { 0 } else { self.row() * self.columns };
            first + self.in_row().start..first + self.in_row().end
        }
    }
}

/// A split, and the launch that goes with it.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub split: Split,
    pub launch: Launch,
}

impl Plan {
    /// The longest row that one block of a GPU holds in its registers.
    pub(crate) const LONGEST_HELD: usize = 1024 * HELD;
    /// The threads of a block that takes a part of a longer row.
    pub(crate) const PART_THREADS: usize = 256;
    /// What such a block holds at once.
    pub(crate) const TILE: usize = Self::PART_THREADS * HELD;

    /// Parts of at most `span` elements, for blocks that take one with each row of their threads.
    pub(crate) fn new([rows, columns]: [usize; 2], span: usize, block: (usize, usize)) -> Self {
        let parts = columns.div_ceil(span.max(1)).max(1);
        let split =
            Split { rows, columns, span, parts, is_cut: parts > 1, layout: Layout::default() };
        let blocks = (rows * parts).div_ceil(block.1);
        Self { split, launch: Launch::cover((blocks.saturating_mul(block.0), block.1), block) }
    }

    /// For a GPU, with each part one tile. Only rows that no block can hold are cut.
    pub(crate) fn tiles(shape: [usize; 2]) -> Self {
        const SMALL_BLOCK: usize = 128;
        let columns = shape[1];
        if columns > Self::LONGEST_HELD {
            return Self::new(shape, Self::TILE, (Self::PART_THREADS, 1));
        }
        let layout = Layout { is_short: columns <= warp::SIZE * HELD_OF_SHORT, is_packed: false };
        let threads = columns.div_ceil(layout.held());
        let block = if threads <= warp::SIZE {
            (threads.next_power_of_two(), SMALL_BLOCK / threads.next_power_of_two())
        } else {
            (threads.next_multiple_of(warp::SIZE), 1)
        };
        let Self { split, launch } = Self::new(shape, columns, block);
        Self { split: Split { layout, ..split }, launch }
    }

    /// Lets threads move 16 bytes at a time, if the shape and all of these views allow it.
    pub(crate) fn packed_for<T: Plain>(mut self, views: &[View<'_, T>]) -> Self {
        let Split { columns, span, .. } = self.split;
        self.split.layout.is_packed =
            views.iter().all(|&view| has_packed_rows(view, columns) && has_packed_rows(view, span));
        self
    }
}
