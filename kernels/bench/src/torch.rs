//! PyTorch, in a process of its own that `torch_peer.py` drives.

use std::process::Command;

use gridfold::prelude::*;
use gridfold::{DeviceKind, Properties};
use gridfold_tests::timing::{Result, Script};

const PEER: &str = include_str!("../torch_peer.py");

/// A number that PyTorch has too.
pub trait Element: Plain {
    /// Its name in the table.
    const NAME: &str;
    const DTYPE: &str;
    /// The error that a result may have, as a share of its largest element.
    const TOLERANCE: f64;
}

macro_rules! elements {
    ($($ty:ident $dtype:literal $tolerance:literal),*) => {$(
        impl Element for $ty {
            const NAME: &str = stringify!($ty);
            const DTYPE: &str = $dtype;
            const TOLERANCE: f64 = $tolerance;
        }
    )*};
}
elements!(f32 "float32" 5e-5, f16 "float16" 1e-3, bf16 "bfloat16" 8e-3);
elements!(u64 "int64" 0.0, usize "int64" 0.0);

type Complex = [f32; 2];
elements!(Complex "complex64" 1e-6);

fn bytes_of<T: Element>(values: &[T]) -> &[u8] {
    // SAFETY: the same memory; an `Element` is a number, which has no padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

pub struct Torch(Script);

impl Torch {
    /// Starts it on the same GPU, or with as many threads as the device has cores.
    pub fn start(device: &Properties, calls_per_sample: usize) -> Result<Self> {
        let name = match device.kind {
            DeviceKind::Cuda => &device.name,
            DeviceKind::Cpu => "cpu",
            _ => return Err("PyTorch can be compared only with `cpu` and `cuda`".into()),
        };
        let mut command = Command::new("python3");
        command.args(["-c", PEER, name, &device.cores.to_string(), &calls_per_sample.to_string()]);
        // PyTorch allocates each result. These keep freed memory in the process, and on huge pages,
        // as Gridfold's buffers are. Otherwise its times would mostly be those of page faults.
        let malloc = ["mmap_max=0", "trim_threshold=68719476736", "hugetlb=1"];
        command.env("GLIBC_TUNABLES", malloc.map(|set| format!("glibc.malloc.{set}")).join(":"));
        Script::start(&mut command).map(Self)
    }

    pub fn version(&mut self) -> Result<String> {
        self.0.ask("version", &[])
    }

    /// Gives expressions a tensor called `name`, which is `pattern` over and over.
    pub fn define<T: Element>(&mut self, name: &str, shape: &[usize], pattern: &[T]) -> Result<()> {
        let request = format!("define\t{name}\t{shape:?}\t{}\t{}", T::DTYPE, pattern.len());
        self.0.ask(&request, bytes_of(pattern)).map(drop)
    }

    /// How far `got` is from `expression` evaluated in `f64`, as a share of its largest element.
    pub fn error<T: Element>(&mut self, expression: &str, got: &[T]) -> Result<f64> {
        let request = format!("error\t{expression}\t{}\t{}", T::DTYPE, got.len());
        Ok(self.0.ask(&request, bytes_of(got))?.parse()?)
    }

    /// The milliseconds that `expression` takes, so many times.
    pub fn time(&mut self, expression: &str, samples: usize) -> Result<Vec<f64>> {
        self.0.numbers(&format!("time\t{expression}\t{samples}"), &[])
    }

    /// Frees the tensors.
    pub fn forget(&mut self) -> Result<()> {
        self.0.ask("forget", &[]).map(drop)
    }
}
