//! Times the operators beside PyTorch, after checking every result, and prints a Markdown table.

mod bench;
mod cases;
mod torch;

use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use gridfold::Device;
use gridfold_kernels::__tilings::{Tile, Tiling};
use gridfold_tests::timing::{Result, exit_code};

use self::bench::Bench;
use self::cases::OPERATORS;

/// Times the operators beside PyTorch, which `python3` must be able to import
#[derive(Parser)]
struct Options {
    /// Only these operators
    #[arg(value_parser = PossibleValuesParser::new(OPERATORS.iter().map(|(name, _)| *name)))]
    operators: Vec<String>,
    /// `cpu`, `cpu:4` or `cuda`. PyTorch gets as many cores, or the same GPU
    #[arg(long, default_value = "cpu")]
    device: String,
    /// How many turns each side gets
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// How many times are taken in a turn
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
    /// Times Gridfold without PyTorch, and so without checking its results
    #[arg(long)]
    alone: bool,
    /// Gives GEMM and convolution this tile on a GPU, instead of the one that they would choose
    #[arg(long, value_parser = ["large", "medium", "small"])]
    tile: Option<String>,
    /// With that tile, cuts their sums into this many parts
    #[arg(long, default_value_t = 1, requires = "tile")]
    parts: u8,
}

fn run(options: &Options) -> Result<()> {
    let stream = Device::open(&options.device)?.stream()?;
    let mut bench =
        Bench::start(stream, [options.rounds, options.samples].map(usize::from), options.alone)?;
    bench.tiling = options.tile.as_deref().map(|name| {
        let tile = match name {
            "large" => Tile::Large,
            "medium" => Tile::Medium,
            _ => Tile::Small,
        };
        Tiling::Tiles(tile, options.parts.into())
    });
    for &(name, cases) in OPERATORS {
        if options.operators.is_empty() || options.operators.iter().any(|chosen| chosen == name) {
            bench.operator = name;
            cases(&mut bench)?;
        }
    }
    bench.finish()
}

fn main() -> ExitCode {
    exit_code(run(&Options::parse()))
}
