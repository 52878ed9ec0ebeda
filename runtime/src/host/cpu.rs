//! The `cpu` device: calls a kernel's generated per-core code.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use gridfold_core::fault::FaultRecord;
use gridfold_core::ir::{FaultId, PrintId};
use gridfold_lanes::InstructionSet;
use gridfold_lanes::abi::{CoreLaunch, Entry, Fault, HOME_STRIDE, SCRATCH_SLACK};

use super::{Engine, Job, Scratch};
use crate::launch::Call;
use crate::{Error, ErrorKind, Result};

/// With fewer blocks for each core, the cores share one counter, which is quicker to set up.
const FEWEST_AT_HOME: u64 = 4;

pub(crate) struct Cpu {
    cores: usize,
    set: InstructionSet,
}

impl Cpu {
    /// Uses the named instruction set, or else the best one that this processor has.
    pub(crate) fn new(cores: usize, set: Option<&str>) -> Result<Self> {
        let set = match set {
            None => InstructionSet::best(),
            Some(name) => InstructionSet::from_name(name).ok_or_else(|| {
                Error::invalid(format!(
                    "`{}` is neither a number of cores nor one of the instruction sets \
                     `avx512`, `avx2` and `portable`",
                    name.escape_debug()
                ))
            })?,
        };
        if !set.is_available() {
            let message = format!("this processor does not have `{}`", set.name());
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        Ok(Self { cores, set })
    }

    pub(crate) fn description(&self) -> String {
        format!("{} with {} lanes", std::env::consts::ARCH, self.set.name())
    }
}

impl Engine for Cpu {
    fn load(&self, call: Call) -> Result<Box<dyn Job>> {
        let Some(code) = call.kernel.cpu() else {
            let name = &call.kernel.ir().name;
            return Err(Error::invalid(format!(
                "cannot launch `{name}`: it has no CPU code; remove its option `cpu = false`"
            )));
        };
        let shape = call.shape.clone();
        // A kernel may have been built for fewer sets than the processor has.
        let mut sets = InstructionSet::ALL.into_iter().skip_while(|&set| set != self.set);
        let entry = sets.find_map(|set| set.entry(code)).unwrap_or(code.portable);
        let scratch_bytes = code.scratch_bytes + shape.shared_bytes as usize + SCRATCH_SLACK;
        let shares = shape.block_count().min(self.cores as u64) as u32;
        let has_homes = self.cores > 1 && shape.block_count() >= FEWEST_AT_HOME * self.cores as u64;
        let counters = if has_homes { self.cores * HOME_STRIDE } else { 0 };
        let homes: Vec<_> = (0..counters).map(|_| AtomicU64::new(0)).collect();
        let launch = CoreLaunch {
            args: call.words.as_ptr(),
            grid: shape.grid,
            block: shape.block,
            shared_bytes: shape.shared_bytes,
            first_block: shape.blocks.start,
            end_block: shape.blocks.end,
            claimed: AtomicU64::new(0),
            homes: if has_homes { homes.as_ptr() } else { std::ptr::null() },
            stopped: AtomicBool::new(false),
            host: std::ptr::null(),
            on_fault,
            on_print,
        };
        let reports = Reports { call, fault: OnceLock::new() };
        let mut job = Box::new(CpuJob {
            launch,
            reports: Arc::new(reports),
            homes,
            entry,
            scratch_bytes,
            shares,
        });
        job.launch.host = Arc::as_ptr(&job.reports).cast();
        Ok(job)
    }
}

struct CpuJob {
    launch: CoreLaunch,
    /// Keeps what `launch` points to in place.
    reports: Arc<Reports>,
    homes: Vec<AtomicU64>,
    entry: Entry,
    scratch_bytes: usize,
    shares: u32,
}

/// What the generated code calls back into.
struct Reports {
    call: Call,
    fault: OnceLock<Fault>,
}

// SAFETY: the pointers in `launch` lead into `reports` and `homes`, which the job owns and which
// are `Sync`.
unsafe impl Send for CpuJob {}
// SAFETY: as above.
unsafe impl Sync for CpuJob {}

impl Job for CpuJob {
    fn shares(&self) -> u32 {
        self.shares
    }

    fn is_used_up(&self) -> bool {
        let CoreLaunch { claimed, first_block, end_block, .. } = &self.launch;
        claimed.load(Ordering::Relaxed) >= end_block - first_block
    }

    fn run(&self, share: u32, scratch: &mut Scratch) -> Result<()> {
        // A thread has the same home in every launch.
        let core = if self.homes.is_empty() { share } else { scratch.core };
        let scratch = scratch.reserve(self.scratch_bytes)?;
        // SAFETY: the processor has the entry's instructions, the arguments were bound to this
        // kernel's parameters, and the scratch memory has the size that `Entry` asks for.
        unsafe { (self.entry)(&self.launch, scratch, core, self.shares) };
        let Some(&Fault { site, block, thread, details }) = self.reports.fault.get() else {
            return Ok(());
        };
        let record = FaultRecord { site: FaultId(site), block, thread, details };
        Err(Error::new(ErrorKind::Fault, record.describe(self.reports.call.kernel.ir())))
    }
}

unsafe extern "C" fn on_fault(host: *const (), fault: &Fault) {
    // SAFETY: `host` is the running job's `reports`.
    let reports = unsafe { &*host.cast::<Reports>() };
    reports.fault.get_or_init(|| *fault);
}

unsafe extern "C" fn on_print(host: *const (), id: u32, args: *const u64, len: usize) {
    // SAFETY: `host` is the running job's `reports`, and the kernel passes `len` arguments.
    let (reports, args) =
        unsafe { (&*host.cast::<Reports>(), std::slice::from_raw_parts(args, len)) };
    if let Some(format) = reports.call.kernel.ir().prints.get(PrintId(id)) {
        crate::output::print(&format.render(args));
    }
}
