//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use gridfold_core::ir;

use crate::tree::Form;

const TREE_HELP: &str = "\
Examples:
  translate src --out generated                    CUDA and CPU code for every kernel
  translate src --out generated --emit ptx,ir      other forms; PTX needs NVRTC, but no GPU
  translate src --out generated --emit accel --target sunway --block 256
  translate src --out generated --check            fail if `generated` is out of date
  translate cuda --out generated -I include -D N=4 --instance 'gemm<float,128>'
  translate run --help                             how to run one kernel

Exit status: 0 success; 1 a kernel was refused, faulted or failed a check; 2 wrong usage.";

const RUN_HELP: &str = "\
There is one ARG for each of the kernel's parameters:
  a buffer    FILE.npy, zeros:N, a list such as '[1, 2, 3]', null,
              or @parameter for the same memory again
  a scalar    a number, true or false
  a struct    JSON, as in '{\"x\": 1.5, \"tags\": [1, 2]}'

Examples:
  translate run saxpy.rs --kernel saxpy --device cpu --grid 4 --block 256 \\
      --out results -- 2.5 x.npy zeros:1000
  translate run scan.cu --kernel 'scan<int>' --device check --grid 2 --block 64 -- x.npy @input";

const REPORT_HELP: &str = "\
Examples:
  GRIDFOLD_PROFILE=trace.json cargo run --release    record any program, or `translate run`
  translate report trace.json                        write trace.html";

/// Translates GPU kernels, written in Rust or CUDA C++, for GPUs, CPUs and accelerators
#[derive(Parser)]
#[command(name = "translate", version, after_help = TREE_HELP)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub tree: TreeOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run one kernel, without a host program
    #[command(after_help = RUN_HELP)]
    Run(Box<RunOptions>),
    /// Show a trace from GRIDFOLD_PROFILE as one HTML page
    #[command(after_help = REPORT_HELP)]
    Report(ReportOptions),
    /// List the devices of this machine
    Devices,
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct ReportOptions {
    /// The file that GRIDFOLD_PROFILE named
    pub trace: PathBuf,
    /// The page to write [default: the trace's name, with .html]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Where the program was built [default: this folder, those above it, and the trace's]
    #[arg(long, value_name = "DIR")]
    pub source: Option<PathBuf>,
}

#[derive(Args)]
pub struct TreeOptions {
    /// Files, or folders to search for .rs, .cu and .cuh files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The folder in which to mirror the tree
    #[arg(long, required = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The forms to write
    #[arg(long, value_delimiter = ',', default_value = "cuda,cpu", value_name = "FORM")]
    pub emit: Vec<Form>,
    /// Write nothing, and fail if a generated file is missing or out of date
    #[arg(long)]
    pub check: bool,
    /// The chip for `--emit accel`: generic, sunway, cambricon, ascend, or a profile's .toml file
    #[arg(long, value_name = "PROFILE", default_value = "generic")]
    pub target: String,
    /// Fit the accelerator form to blocks of this shape, unless the kernel fixes its own
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = block)]
    pub block: Option<[u32; 3]>,
    /// Let the accelerator form take buffers that overlap, by sending them through its cache
    #[arg(long)]
    pub may_overlap: bool,
    /// Put `#line` in the CUDA and accelerator forms, so that debuggers show the kernel's source
    #[arg(long)]
    pub line_info: bool,
    /// Say where the CPU form keeps a gather, a scalar loop or a check in a loop, and why
    #[arg(long)]
    pub remarks: bool,
    /// Print the outcome for each kernel as JSON
    #[arg(long)]
    pub json: bool,
    /// Write a migration report in Markdown: each kernel's status, and the blockers ranked
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Instantiate a generic kernel, as in 'gemm<float,128>'
    #[arg(long = "instance", value_name = "NAME<ARGS>")]
    pub instances: Vec<String>,
    #[command(flatten)]
    pub preprocessor: Preprocessor,
}

#[derive(Args)]
pub struct Preprocessor {
    /// Search this folder for CUDA headers
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Define a macro for CUDA files
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = define)]
    pub defines: Vec<(String, String)>,
}

#[derive(Args)]
pub struct RunOptions {
    /// The .rs, .cu, .cuh or C++ file that defines the kernel
    pub file: PathBuf,
    /// The kernel, with its generic arguments if it has any. NAME@LINE picks an overload
    #[arg(long, value_name = "NAME")]
    pub kernel: String,
    /// cpu, check, cuda, accel, or another name from `translate devices`
    #[arg(long)]
    pub device: String,
    /// The number of blocks
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    pub grid: [usize; 3],
    /// The number of threads in a block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    pub block: [usize; 3],
    /// The size of dynamic shared memory
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub shared_bytes: usize,
    /// The contents of a __constant__ or __device__ variable
    #[arg(long = "symbol", value_name = "NAME=FILE.npy", value_parser = symbol)]
    pub symbols: Vec<(String, PathBuf)>,
    #[command(flatten)]
    pub preprocessor: Preprocessor,
    /// Then time this many more launches on the same buffers
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub repeat: u32,
    /// Write each mutable buffer to DIR/<parameter>.npy, instead of printing a summary
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the median time as JSON
    #[arg(long)]
    pub json: bool,
    /// The kernel's arguments. After `--`, none is taken for an option
    #[arg(value_name = "ARG")]
    pub arguments: Vec<String>,
}

fn extent(text: &str) -> Result<[usize; 3], &'static str> {
    const FORM: &str = "write one to three whole numbers, as in `256` or `16,16`";
    let mut sizes = [1; 3];
    for (axis, size) in text.split(',').enumerate() {
        *sizes.get_mut(axis).ok_or(FORM)? = size.trim().parse().map_err(|_| FORM)?;
    }
    Ok(sizes)
}

fn block(text: &str) -> Result<[u32; 3], &'static str> {
    let block = extent(text)?.map(|size| u32::try_from(size).unwrap_or(u32::MAX));
    is_legal_block(block)
        .then_some(block)
        .ok_or("a block has 1 to 1024 threads, 64 at most along z")
}

pub fn is_legal_block(block: [u32; 3]) -> bool {
    block.iter().zip(ir::MAX_BLOCK).all(|(size, max)| (1..=max).contains(size))
        && block.iter().product::<u32>() <= ir::MAX_BLOCK_THREADS
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    if name.is_empty() || text.contains(['\n', '\r']) {
        return Err("write `NAME` or `NAME=VALUE`, on one line");
    }
    Ok((name.to_owned(), value.to_owned()))
}

fn symbol(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = text.split_once('=').ok_or("write `NAME=FILE.npy`")?;
    Ok((name.to_owned(), file.into()))
}
