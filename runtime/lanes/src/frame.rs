//! What generated code needs around its phases: its share of the blocks, and fault reports.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use crate::abi::{CoreLaunch, Fault, HOME_STRIDE};

/// How many claims each core makes, about. More of them even out uneven blocks.
const CLAIMS_PER_CORE: u64 = 64;

/// Keeps a table or a local array on cache lines of its own.
#[repr(C, align(64))]
pub struct Aligned<T>(pub T);

/// A box of whole blocks, in threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Panel {
    /// The index of its first block.
    pub block: [u64; 3],
    /// The global index of its first thread.
    pub origin: [u64; 3],
    pub extent: [u64; 3],
}

/// The blocks that one core runs. It claims them as it goes, a run at a time.
pub struct Share<'a> {
    launch: &'a CoreLaunch,
    /// The shape in whose order the blocks are counted.
    grid: [u32; 3],
    block: [u32; 3],
    /// The axis that must still change places with x in each panel.
    turn: usize,
    run: u64,
    /// Without one, it takes its turn at the blocks in their order.
    home: Option<Home>,
    /// The next block, and how many of the claimed run are left from there.
    next: [u64; 3],
    left: u64,
}

impl<'a> Share<'a> {
    /// Prefers runs that cover a multiple of `rows` rows of threads. Lanes follow the launch's axis
    /// `lanes`, which panels call x; they give the launch's x in its place.
    ///
    /// # Safety
    ///
    /// The launch's `homes` are null, or have a counter for each of the cores.
    #[inline]
    pub unsafe fn new(
        launch: &'a CoreLaunch,
        [core, core_count]: [u32; 2],
        rows: u64,
        lanes: usize,
    ) -> Self {
        let (mut share, blocks) =
            (Self::block_by_block(launch, lanes), launch.end_block - launch.first_block);
        // A part of a grid is a run of blocks only in the launch's own order.
        if blocks == launch.grid.into_iter().map(u64::from).product() {
            share.grid.swap(0, lanes);
            share.block.swap(0, lanes);
            share.turn = 0;
        }
        let each = blocks / u64::from(core_count.max(1));
        let run = (each / CLAIMS_PER_CORE).max(1);
        let height = rows.div_ceil(share.block[1].into());
        let band = u64::from(share.grid[0]) * height;
        let banded = run.next_multiple_of(band);
        share.run = if (height > 1 || run >= band) && banded <= each { banded } else { run };
        let has_home = !launch.homes.is_null() && core < core_count;
        share.home = has_home.then_some(Home { own: core, count: core_count, emptied: 0 });
        share
    }

    /// For a kernel whose blocks may wait for earlier ones.
    #[inline]
    pub fn block_by_block(launch: &'a CoreLaunch, lanes: usize) -> Self {
        let (grid, block) = (launch.grid, launch.block);
        Self { launch, grid, block, turn: lanes, run: 1, home: None, next: [0; 3], left: 0 }
    }

    /// The next block.
    #[inline]
    pub fn next_block(&mut self) -> Option<Panel> {
        self.refill()?;
        Some(self.take(1, 1))
    }

    /// As many of the next blocks as form a rectangle.
    #[inline]
    pub fn next_panel(&mut self) -> Option<Panel> {
        self.refill()?;
        let [width, height, _] = self.grid.map(u64::from);
        Some(if self.turn == 2 {
            // A panel is one block deep.
            self.take(1, 1)
        } else if self.next[0] == 0 && self.left >= width {
            self.take(width, (self.left / width).min(height - self.next[1]))
        } else {
            self.take(self.left.min(width - self.next[0]), 1)
        })
    }

    #[inline]
    fn refill(&mut self) -> Option<()> {
        if self.left == 0 {
            (self.next, self.left) = claim(self.launch, &mut self.home, self.grid, self.run)?;
        }
        Some(())
    }

    #[inline]
    fn take(&mut self, columns: u64, rows: u64) -> Panel {
        let ([x, y, z], grid, size) = (self.next, self.grid, self.block);
        let (width, height, depth) = (u64::from(size[0]), u64::from(size[1]), u64::from(size[2]));
        self.left -= columns * rows;
        self.next = if x + columns < grid[0].into() {
            [x + columns, y, z]
        } else if y + rows < grid[1].into() {
            [0, y + rows, z]
        } else {
            [0, 0, z + 1]
        };
        let turned = |[x, y, z]: [u64; 3]| match self.turn {
            0 => [x, y, z],
            1 => [y, x, z],
            _ => [z, y, x],
        };
        Panel {
            block: turned([x, y, z]),
            origin: turned([x * width, y * height, z * depth]),
            extent: turned([columns * width, rows * height, depth]),
        }
    }
}

/// A core's own stretch of the runs. It finds their data in its caches from the last launch, and
/// claims them without a fight for the counter. Then it helps the other cores, one after another.
struct Home {
    own: u32,
    count: u32,
    /// How many stretches it has seen the end of.
    emptied: u32,
}

impl Home {
    fn claim(&mut self, launch: &CoreLaunch, run: u64) -> Option<Range<u64>> {
        let blocks = launch.end_block - launch.first_block;
        let (runs, count) = (blocks.div_ceil(run), u64::from(self.count));
        let start_of = |home: u64| home * (runs / count) + home.min(runs % count);
        while self.emptied < self.count {
            if launch.is_stopped() || launch.claimed.load(Relaxed) >= blocks {
                return None;
            }
            let home = (u64::from(self.own) + u64::from(self.emptied)) % count;
            // SAFETY: `Share::new` was promised a counter for each home.
            let counter = unsafe { &*launch.homes.add(home as usize * HOME_STRIDE) };
            let next = start_of(home) + counter.fetch_add(1, Relaxed);
            if next < start_of(home + 1) {
                let start = launch.first_block + next * run;
                return Some(start..launch.end_block.min(start + run));
            }
            self.emptied += 1;
        }
        launch.claimed.store(blocks, Relaxed);
        None
    }
}

/// The first block of a new run, and its length.
fn claim(
    launch: &CoreLaunch,
    home: &mut Option<Home>,
    grid: [u32; 3],
    run: u64,
) -> Option<([u64; 3], u64)> {
    let blocks = home.as_mut().map_or_else(|| launch.claim(run), |home| home.claim(launch, run))?;
    let [width, height, _] = grid.map(u64::from);
    let row = blocks.start / width;
    Some(([blocks.start % width, row % height, row / height], blocks.end - blocks.start))
}

/// Reports that the thread with global index `(x, y, z)` failed a check, with details `a` and `b`.
///
/// # Safety
///
/// As [`CoreLaunch::report`].
#[cold]
#[inline(never)]
pub unsafe fn fault(launch: &CoreLaunch, site: u32, x: u64, y: u64, z: u64, a: u64, b: u64) {
    let axes = [0, 1, 2].map(|axis| ([x, y, z][axis], u64::from(launch.block[axis])));
    let block = axes.map(|(global, size)| (global / size) as u32);
    let thread = axes.map(|(global, size)| (global % size) as u32);
    // SAFETY: the caller's promise.
    unsafe { launch.report(&Fault { site, block, thread, details: [a, b] }) }
}

/// Prints a line of the format `id`.
///
/// # Safety
///
/// The launch's `on_print` must accept its `host`.
pub unsafe fn print(launch: &CoreLaunch, id: u32, args: &[u64]) {
    // SAFETY: the caller's promise.
    unsafe { (launch.on_print)(launch.host, id, args.as_ptr(), args.len()) }
}

/// The scalar at a byte offset in the launch's arguments.
///
/// # Safety
///
/// The arguments hold a `T` there.
#[inline]
pub unsafe fn argument<T>(launch: &CoreLaunch, offset: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { launch.args.byte_add(offset).cast::<T>().read_unaligned() }
}

/// The memory of the buffer at a byte offset in the launch's arguments.
///
/// # Safety
///
/// The arguments hold a buffer there.
#[inline]
pub unsafe fn buffer(launch: &CoreLaunch, offset: usize, element_size: usize) -> *const [u8] {
    // SAFETY: the caller's promise.
    let [address, len] = unsafe { argument::<[u64; 2]>(launch, offset) };
    core::ptr::slice_from_raw_parts(address as *const u8, len as usize * element_size)
}

#[inline]
pub fn overlap(a: *const [u8], b: *const [u8]) -> bool {
    a.addr() < b.addr() + b.len() && b.addr() < a.addr() + a.len()
}

/// Whether an output is too large to be in the caches when the next kernel reads it.
#[inline]
pub fn outgrows_caches(buffer: *const [u8]) -> bool {
    buffer.len() >= 32 << 20
}

/// Orders this core's earlier accesses before its later ones.
#[inline]
pub fn fence() {
    core::sync::atomic::fence(core::sync::atomic::Ordering::SeqCst);
}
