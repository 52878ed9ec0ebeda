//! The interface between the runtime and a kernel's generated CPU code.
//!
//! It is `repr(C)`, because `translate run` loads kernels that another `rustc` has built.

use core::ops::Range;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Runs blocks of the launch as core `core_id` of `core_count`, until none is left to claim.
///
/// The runtime calls it from up to `core_count` threads at once. `scratch` is private to the call,
/// aligned to 128 bytes, and holds
/// [`CpuKernel::scratch_bytes`] plus the launch's dynamic shared memory plus [`SCRATCH_SLACK`].
pub type Entry =
    unsafe extern "C" fn(launch: &CoreLaunch, scratch: *mut u8, core_id: u32, core_count: u32);

/// Bytes past the end of the scratch memory that may be read and written, as whole vectors.
pub const SCRATCH_SLACK: usize = 512;

/// Keeps the counters of [`CoreLaunch::homes`] on different cache lines.
pub const HOME_STRIDE: usize = 16;

/// A kernel's CPU code. Generated code defines one as `pub static KERNEL`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CpuKernel {
    /// Needs AVX-512 F, BW, CD, DQ and VL besides what `avx2` needs.
    pub avx512: Option<Entry>,
    /// Needs AVX2, FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
    pub avx2: Option<Entry>,
    pub portable: Entry,
    /// For static shared memory and the threads' state. A multiple of 128.
    pub scratch_bytes: usize,
}

/// A failed check: its site in the IR, where it failed, and its two details.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub site: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub details: [u64; 2],
}

/// What all the cores of one launch share.
#[repr(C)]
#[derive(Debug)]
pub struct CoreLaunch {
    /// The parameters in order. A buffer takes two words: its address, and its length in
    /// elements. A value takes as many words as hold its bytes.
    pub args: *const u64,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    /// The first block to run, by linear index (`x + grid.x * (y + grid.y * z)`).
    pub first_block: u64,
    /// One past the last block to run.
    pub end_block: u64,
    /// How many blocks have been handed out. Starts at zero.
    pub claimed: AtomicU64,
    /// Null, or a counter for each core, [`HOME_STRIDE`] apart, that starts at zero.
    pub homes: *const AtomicU64,
    /// Set by a fault. Cores then take no more blocks, and leave any loop that waits.
    pub stopped: AtomicBool,
    /// Passed to the two functions below.
    pub host: *const (),
    /// Called at most once for a launch.
    pub on_fault: unsafe extern "C" fn(host: *const (), fault: &Fault),
    /// Called for each line that a thread prints, with the bits of its arguments.
    pub on_print: unsafe extern "C" fn(host: *const (), id: u32, args: *const u64, len: usize),
}

impl CoreLaunch {
    /// Takes the next `at_most` blocks or fewer. Blocks are handed out in order, so the lowest
    /// unfinished one is always running.
    #[inline]
    pub fn claim(&self, at_most: u64) -> Option<Range<u64>> {
        let start = self.first_block + self.claimed.fetch_add(at_most, Ordering::Relaxed);
        (start < self.end_block && !self.is_stopped())
            .then(|| start..self.end_block.min(start + at_most))
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// Stops the launch, and reports the fault if it is the first.
    ///
    /// # Safety
    ///
    /// `on_fault` must accept `host`.
    #[cold]
    pub unsafe fn report(&self, fault: &Fault) {
        if !self.stopped.swap(true, Ordering::Relaxed) {
            // SAFETY: the caller's promise.
            unsafe { (self.on_fault)(self.host, fault) }
        }
    }
}
