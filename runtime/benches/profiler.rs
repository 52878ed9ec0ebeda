//! What the profiler costs a program, on `GRIDFOLD_DEVICE`, or else on the CPU and any GPU.
//!
//! `cargo bench -p gridfold --bench profiler`. Each row times the same launches without a profiler,
//! again without, and with one, in turns whose order rotates. The second shows the machine's noise.

use std::time::{Duration, Instant};

use gridfold::prelude::*;
use gridfold::{Profiler, Result};

/// About how long one timing takes, and one row.
const TIMING: Duration = Duration::from_millis(3);
const ROW: Duration = Duration::from_secs(4);
const FEWEST_TURNS: usize = 12;
/// Fewer than the profiler times of a kernel in any case. Twice as many are more.
const FIRST_LAUNCHES: usize = 700;
/// The profiler times every launch that is longer than this, on any device.
const LONG_SECONDS: f64 = 250e-6;

#[gpu_kernel]
fn churn(x: &mut [u32], rounds: u32) {
    let mut value = x[global_idx().x];
    for _ in 0..rounds {
        value = value.wrapping_mul(0x9e37_79b1) ^ (value >> 15);
    }
    x[global_idx().x] = value;
}

#[derive(Clone, Copy)]
struct Case {
    launch: Launch,
    rounds: u32,
    waits_for_each: bool,
}

#[derive(Clone, Copy)]
struct Timings {
    /// For one of the first launches.
    first: f64,
    later: f64,
}

struct Program {
    stream: Stream,
    x: Buffer<u32>,
    case: Case,
}

impl Program {
    /// For one launch.
    fn seconds(&mut self, launches: usize) -> Result<f64> {
        let start = Instant::now();
        for _ in 0..launches {
            churn::launch(&self.stream, self.case.launch, &mut self.x, self.case.rounds)?;
            if self.case.waits_for_each {
                self.stream.sync()?;
            }
        }
        self.stream.sync()?;
        Ok(start.elapsed().as_secs_f64() / launches as f64)
    }

    /// `typical` is about how long a launch takes.
    fn timings(&mut self, is_profiled: bool, typical: f64) -> Result<Timings> {
        let _profiler = is_profiled.then(|| Profiler::start(self.stream.device())).transpose()?;
        let launches = (TIMING.as_secs_f64() / typical).max(8.0) as usize;
        self.seconds(1)?;
        let first = self.seconds(launches.min(FIRST_LAUNCHES))?;
        if typical < LONG_SECONDS {
            (0..2).try_for_each(|_| self.seconds(FIRST_LAUNCHES).map(drop))?;
        }
        Ok(Timings { first, later: self.seconds(launches)? })
    }
}

fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn row(device: &Device, case: Case) -> Result<()> {
    let stream = device.stream()?;
    let mut program = Program { x: stream.zeros(device.properties().cores * 256)?, stream, case };
    // The first launch may compile the kernel.
    let typical = program.seconds(1).and_then(|_| program.seconds(100))?;
    let (start, mut turns) = (Instant::now(), Vec::new());
    while turns.len() < FEWEST_TURNS || start.elapsed() < ROW {
        let mut turn = [Timings { first: 0.0, later: 0.0 }; 3];
        for place in (0..3).map(|step| (step + turns.len()) % 3) {
            turn[place] = program.timings(place == 2, typical)?;
        }
        turns.push(turn);
    }
    let more = |ratio: fn(&[Timings; 3]) -> f64| 100.0 * (median(turns.iter().map(ratio)) - 1.0);
    println!(
        "| {:.1} | {} | {:+.1}% | {:+.1}% | {:+.1}% |",
        1e6 * median(turns.iter().map(|[off, ..]| off.later)),
        if case.waits_for_each { "yes" } else { "no" },
        more(|[off, again, _]| again.later / off.later),
        more(|[off, _, on]| on.first / off.first),
        more(|[off, _, on]| on.later / off.later),
    );
    Ok(())
}

fn table(name: &str) -> Result<()> {
    let device = Device::open(name)?;
    println!("\n{device}: {}\n", device.properties());
    println!("| Launch, µs | Waits for each | Off again | On, first launches | On, later |");
    println!("|---:|---|---:|---:|---:|");
    let (tiny, all_cores) = (Launch::new(1, 32), Launch::new(device.properties().cores, 256));
    for (launch, rounds) in [(tiny, 0), (all_cores, 1000), (all_cores, 4000), (all_cores, 40_000)] {
        for waits_for_each in [false, true] {
            row(&device, Case { launch, rounds, waits_for_each })?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    if let Ok(name) = std::env::var("GRIDFOLD_DEVICE") {
        return table(&name);
    }
    table("cpu")?;
    match Device::open("cuda") {
        Ok(_) => table("cuda")?,
        Err(error) => println!("\nnot measured: {error}"),
    }
    Ok(())
}
