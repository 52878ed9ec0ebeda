//! Chooses how a matrix product is cut into blocks.

use gridfold::DeviceKind;
use gridfold::prelude::*;

use super::Sizes;
use super::panels::{Panel, ROWS};
use super::tiles::{SLAB, Split, THREAD_COLUMNS, THREAD_ROWS, THREADS};
use crate::host::Target;

/// A way to cut a matrix product, which tests and benchmarks can ask for on any device.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    /// The GPU's, with the summed axis in at most this many parts.
    Tiles(Tile, usize),
    /// That of cores, with panels of at most this many columns, and this much of the summed axis.
    Panels { width: usize, depth: usize },
}

/// The results of one block on a GPU.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    /// 128 by 128.
    Large,
    /// 64 by 128.
    Medium,
    /// 32 by 64.
    Small,
}

impl Tile {
    /// The results of each thread.
    fn share(self) -> [usize; 2] {
        match self {
            Self::Large => [16, 8],
            Self::Medium => [8, 8],
            Self::Small => [4, 4],
        }
    }

    fn extents(self) -> [usize; 2] {
        let [rows, columns] = self.share();
        [rows * THREAD_ROWS, columns * THREAD_COLUMNS]
    }

    /// How many blocks a multiprocessor has the registers for.
    fn resident(self) -> usize {
        32 / self.share()[0]
    }

    fn count(self, Sizes { batch, m, n, .. }: Sizes) -> usize {
        let [height, width] = self.extents();
        batch * m.div_ceil(height) * n.div_ceil(width)
    }

    /// The grid, and the parts of the summed axis.
    pub(crate) fn launch(self, sizes: Sizes, most_parts: usize) -> (Launch, Split) {
        let split = split(sizes.k, most_parts);
        (Launch::new((self.count(sizes), split.parts), THREADS), split)
    }

    /// Roughly the cycles that a product takes on a GPU with that many multiprocessors. The numbers
    /// are fitted to the times of many tilings of each of 29 shapes on an H200.
    fn cycles(self, sizes: Sizes, most_parts: usize, multiprocessors: usize) -> f64 {
        /// Multiply-adds, and bytes of partial sums, for a multiprocessor in a cycle.
        const LANES: f64 = 128.0;
        const BYTES: f64 = 45.0;
        /// What a block's start and end cost, as steps along the summed axis.
        const OVERHEAD: usize = 15;
        const LAUNCH: f64 = 11_000.0;

        // The lanes' share of useful work, and the blocks' worth of time that each wave waits.
        let (efficiency, waiting) = match self {
            Self::Large => (0.98, 0.8),
            Self::Medium => (0.91, 1.2),
            Self::Small => (0.72, 3.0),
        };
        let (Split { parts, depth }, [height, width]) =
            (split(sizes.k, most_parts), self.extents());
        let block = (height * width) as f64 * (depth + OVERHEAD) as f64 / LANES / efficiency;
        let blocks = (self.count(sizes) * parts).div_ceil(multiprocessors);
        let waves = blocks.div_ceil(self.resident());
        let partial_bytes = 8.0 * parts as f64 * (sizes.batch * sizes.m * sizes.n) as f64;
        let adding = LAUNCH + partial_bytes / BYTES / multiprocessors as f64;
        (blocks as f64 + waiting * waves as f64) * block + if parts > 1 { adding } else { 0.0 }
    }

    /// The numbers of parts that just fill a few waves of blocks, or a part of one.
    fn likely_parts(self, sizes: Sizes, multiprocessors: usize) -> impl Iterator<Item = usize> {
        let most = 4 * self.resident();
        let count = self.count(sizes).max(1);
        (0..=most).map(move |blocks| (blocks * multiprocessors / count).max(1))
    }
}

fn split(k: usize, most_parts: usize) -> Split {
    let depth = k.div_ceil(most_parts.max(1)).next_multiple_of(SLAB).max(SLAB);
    Split { parts: k.div_ceil(depth).max(1), depth }
}

impl Tiling {
    pub(crate) fn choose(stream: &Stream, sizes: Sizes) -> Self {
        let device = stream.device();
        match Target::of(stream) {
            Target::Gpu => {
                let cores = device.properties().cores;
                let ways = [Tile::Large, Tile::Medium, Tile::Small].into_iter().flat_map(|tile| {
                    let way = move |parts| (tile.cycles(sizes, parts, cores), tile, parts);
                    tile.likely_parts(sizes, cores).map(way)
                });
                let best = ways.min_by(|a, b| a.0.total_cmp(&b.0));
                let (_, tile, parts) = best.expect("there are tiles");
                Self::Tiles(tile, parts)
            }
            // A quarter of a small scratchpad.
            Target::Cores if device.kind() == DeviceKind::Accel => {
                Self::Panels { width: 64, depth: 64 }
            }
            // Well within a second-level cache.
            Target::Cores => Self::Panels { width: 224, depth: 256 },
        }
    }
}

/// The launch for panels of at most that size.
pub(crate) fn panels(stream: &Stream, sizes: Sizes, [width, depth]: [usize; 2]) -> (Launch, Panel) {
    /// Two vectors of the widest kind run in lockstep.
    const GANG: usize = 32;
    /// Fewer rows do not repay the packing of their panel.
    const FEWEST_ROWS: usize = 48;

    // A panel costs its columns, whether they exist or not, and a pass over the left factor.
    let cost = |width: &usize| sizes.n.div_ceil(*width) * (width + GANG / 2);
    let width = (GANG..=width).step_by(GANG).min_by_key(cost).unwrap_or(GANG);
    // The same for every `k`, since `accel` compiles a kernel for each amount.
    let shared_bytes = width * depth * size_of::<f32>();
    let depth = sizes.k.div_ceil(sizes.k.div_ceil(depth).max(1)).max(1);
    let panels = sizes.batch * sizes.n.div_ceil(width);
    // The fewest cuts across the rows that keep the cores busy for nine tenths of the time.
    let (cores, most_cuts) = (stream.device().properties().cores, (sizes.m / FEWEST_ROWS).max(1));
    let is_even = |cuts: &usize| (cuts * panels).next_multiple_of(cores) * 9 <= cuts * panels * 10;
    let cuts = (1..most_cuts).find(is_even).unwrap_or(most_cuts);
    let height = sizes.m.div_ceil(cuts).next_multiple_of(ROWS);
    let launch = Launch::new(panels * sizes.m.div_ceil(height), width);
    (launch.shared_bytes(shared_bytes), Panel { height, depth })
}
