//! Checks and times one case after another.

use gridfold::DeviceKind;
use gridfold::prelude::*;
use gridfold_kernels::__tilings::Tiling;
use gridfold_tests::random;
use gridfold_tests::timing::{Result, Turn, take_turns, timed};

use crate::torch::{Element, Torch};

/// On a GPU a time is the mean of so many calls between two events. One more call goes ahead of
/// them, so that the GPU does not wait for the host.
const CALLS_PER_SAMPLE: usize = 10;
/// A longer input repeats itself, so each side can make it on its device. A prime fits no shape.
const PERIOD: usize = 1_000_003;

/// One row of the table.
pub struct Case<'a> {
    /// What tells it from the operator's other cases.
    pub label: String,
    /// The same work in Python, from `torch`, its functional interface `F`, and the inputs' names.
    pub torch: &'a str,
    pub output_len: usize,
    /// The floating-point operations, if those limit its speed and memory does not.
    pub flops: Option<usize>,
}

pub struct Bench {
    /// The operator whose cases are running.
    pub operator: &'static str,
    /// Replaces the choice that matrix products make.
    pub tiling: Option<Tiling>,
    stream: Stream,
    /// Without it, results are not checked.
    torch: Option<Torch>,
    rounds: usize,
    samples: usize,
    /// The size of the next case's inputs.
    input_bytes: usize,
    wrong: Vec<String>,
}

impl Bench {
    pub fn start(stream: Stream, [rounds, samples]: [usize; 2], is_alone: bool) -> Result<Self> {
        let device = stream.device().properties();
        let mut torch = (!is_alone).then(|| Torch::start(device, CALLS_PER_SAMPLE)).transpose()?;
        match &mut torch {
            Some(torch) => println!("{device}; PyTorch {}\n", torch.version()?),
            None => println!("{device}; results are not checked\n"),
        }
        println!("| Operator | Case | PyTorch, ms | Gridfold, ms | Ratio | Rate |");
        println!("|---|---|---:|---:|---:|---:|");
        Ok(Self {
            operator: "",
            tiling: None,
            stream,
            torch,
            rounds,
            samples,
            input_bytes: 0,
            wrong: Vec::new(),
        })
    }

    /// Chooses between the sizes for a CPU and those for a GPU.
    pub fn sized<T>(&self, cpu: T, gpu: T) -> T {
        if self.stream.device().kind() == DeviceKind::Cuda { gpu } else { cpu }
    }

    /// An input of the next case, with numbers from -1 up to 1. PyTorch knows it as `name`.
    pub fn input<T: Element + Float>(&mut self, name: &str, shape: &[usize]) -> Result<Buffer<T>> {
        let seed = name.bytes().map(u64::from).sum();
        let values = random::floats(seed, PERIOD).map(T::from_f32);
        self.given(name, shape, &Vec::from_iter(values))
    }

    /// As [`Self::input`], with a real and an imaginary part.
    pub fn complex_input(&mut self, name: &str, shape: &[usize]) -> Result<Buffer<[f32; 2]>> {
        let parts = Vec::from_iter(random::floats(1, 2 * PERIOD));
        self.given(name, shape, parts.as_chunks().0)
    }

    fn given<T: Element>(
        &mut self,
        name: &str,
        shape: &[usize],
        pattern: &[T],
    ) -> Result<Buffer<T>> {
        let len = shape.iter().product();
        let pattern = &pattern[..pattern.len().min(len)];
        self.torch.as_mut().map(|torch| torch.define(name, shape, pattern)).transpose()?;
        self.input_bytes += len * size_of::<T>();
        let (pattern, mut input) = (self.stream.upload(pattern)?, self.stream.zeros(len)?);
        for mut period in input.chunks_mut(pattern.len()) {
            self.stream.copy(&pattern.slice(..period.len()), &mut period)?;
        }
        Ok(input)
    }

    /// Checks one call on a zeroed output against PyTorch in `f64`, times both, and prints the row.
    pub fn run<T: Element>(
        &mut self,
        case: Case<'_>,
        mut call: impl FnMut(&Stream, &mut Buffer<T>) -> gridfold::Result<()>,
    ) -> Result<()> {
        let stream = &self.stream;
        let mut out = stream.zeros(case.output_len)?;
        call(stream, &mut out)?;
        let bytes = std::mem::take(&mut self.input_bytes) + case.output_len * size_of::<T>();
        let (work, unit) = case.flops.map_or((bytes, "GB/s"), |flops| (flops, "GFLOP/s"));
        let rate = |time: f64| format!("{:.0} {unit}", work as f64 / time / 1e6);
        print!("| `{}` | {} | ", self.operator, case.label);
        let Some(torch) = &mut self.torch else {
            let mut turns = [turn(stream, || call(stream, &mut out))];
            let time = take_turns(&mut turns, self.rounds, self.samples)?[0];
            println!("| {time:.4} | | {} |", rate(time));
            return Ok(());
        };
        let error = torch.error(case.torch, &stream.download(&out)?)?;
        if error <= T::TOLERANCE {
            let theirs = Box::new(|samples| torch.time(case.torch, samples));
            let mut turns = [theirs, turn(stream, || call(stream, &mut out))];
            let times = take_turns(&mut turns, self.rounds, self.samples)?;
            let (theirs, ours) = (times[0], times[1]);
            println!("{theirs:.4} | {ours:.4} | {:.2} | {} |", theirs / ours, rate(ours));
        } else {
            println!("| wrong by {error:.1e} | | |");
            self.wrong.push(format!("{} {}", self.operator, case.label));
        }
        torch.forget()
    }

    pub fn finish(self) -> Result<()> {
        match self.wrong.is_empty() {
            true => Ok(()),
            false => Err(format!("wrong results from {}", self.wrong.join("; ")).into()),
        }
    }
}

/// Gridfold's turn: by the device's events on a GPU, and from the call to its completion elsewhere.
fn turn<'a>(stream: &'a Stream, mut call: impl FnMut() -> gridfold::Result<()> + 'a) -> Turn<'a> {
    if stream.device().kind() != DeviceKind::Cuda {
        return timed(move || Ok(call().and_then(|()| stream.sync())?));
    }
    let mut sample = move || {
        call()?;
        let start = stream.record();
        (0..CALLS_PER_SAMPLE).try_for_each(|_| call())?;
        Ok(stream.record().elapsed_since(&start)?.as_secs_f64() * 1e3 / CALLS_PER_SAMPLE as f64)
    };
    Box::new(move |samples| (0..samples).map(|_| sample()).collect())
}

/// A label such as `4096×1024 f32`.
pub fn label<T: Element>(shape: &[usize]) -> String {
    let sizes: Vec<_> = shape.iter().map(usize::to_string).collect();
    format!("{} {}", sizes.join("×"), T::NAME)
}
