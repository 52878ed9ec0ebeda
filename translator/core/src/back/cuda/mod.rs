//! The CUDA back end: a kernel as one self-contained CUDA C++ file.
//!
//! # Faults
//!
//! A thread that fails a check records it and returns; nothing traps. Barriers and warp operations
//! do not wait for a thread that has returned, and a loop that might is made to watch the stop
//! flag (`waits`).
//!
//! # Speed
//!
//! A branch between two loads keeps them from overlapping, so checks are kept out of the way:
//!
//! 1. [`Variants`] drops the checks that a launch's own shape, lengths and scalars prove.
//! 2. `version` gives an inner loop a twin without branching checks.
//! 3. `gather` moves the remaining checks ahead of the accesses around them.
//! 4. `narrow` computes in 32 bits where the launch proves that 32 bits are enough.

mod abi;
mod claims;
mod counted;
mod dependence;
mod dialect;
mod effects;
mod facts;
mod gather;
mod lines;
mod memory;
mod narrow;
mod premises;
mod registers;
mod signature;
mod variants;
mod version;
mod waits;

pub use self::abi::{LOG_WORDS, LaunchHeader, RECORD_WORDS, STATUS_WORDS, log_lines, read_fault};
use self::claims::Claims;
use self::dialect::Cuda;
pub use self::facts::LaunchFacts;
pub use self::variants::{Variant, Variants};
use super::c::{self, LineMarks, Names};
use crate::analysis::Ranges;
use crate::ir::{Allocation, FloatMode, Kernel, Op, Value};
use crate::passes;

const HEADER: &str = include_str!("gridfold.cuh");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Emits `#line` and asks for line information, so that NVIDIA's tools show the user's source.
    pub line_directives: bool,
}

/// One CUDA file, and how to compile and call it.
#[derive(Clone, Debug)]
pub struct Source {
    pub text: String,
    /// The name of the `extern "C"` kernel.
    pub entry: String,
    /// For NVRTC or nvcc.
    pub flags: Vec<&'static str>,
    /// Where each parameter's bytes start, in the argument words followed by
    /// [`LaunchHeader::words`]. A buffer takes two words, its address and its length in elements,
    /// and a value as many as hold its bytes.
    pub params: Vec<usize>,
    pub can_fault: bool,
    pub prints: bool,
}

/// What a variant assumes of its launches, besides its [`Claims`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Setting {
    /// No buffer that the kernel only reads overlaps one that it writes.
    disjoint: bool,
    /// The blocks are a run of a larger grid's.
    partial: bool,
}

impl Setting {
    fn implies(self, other: Self) -> bool {
        self.partial == other.partial && self.disjoint >= other.disjoint
    }
}

/// The form that serves every launch of a whole grid.
pub fn emit(kernel: &Kernel, options: Options) -> Source {
    let prepared = prepared(kernel.clone(), Setting::default());
    let claims = Claims::of(&prepared.kernel, &Ranges::of(&prepared.kernel, &|_| None));
    print(&prepared, &claims.benign(), &|_| false, Setting::default(), options)
}

/// A kernel that is ready to print.
struct Prepared {
    kernel: Kernel,
    /// Whether a loop has a twin that clamps its indices.
    speculates: bool,
}

/// Rearranges loops, and the checks that could not be proved.
fn prepared(mut kernel: Kernel, setting: Setting) -> Prepared {
    // CUDA has no atomics on a thread's own memory, and needs none.
    passes::expand_atomics(&mut kernel, Allocation::is_local);
    let arrays = memory::Memory::of(&kernel).arrays;
    passes::hoist_loop_bounds(&mut kernel, |alloc| setting.disjoint && !arrays[alloc].is_written);
    let speculates = version::version_loops(&mut kernel);
    registers::roll_up_fills(&mut kernel);
    gather::gather_checks(&mut kernel);
    kernel.assert_valid("gathering checks");
    Prepared { kernel, speculates }
}

/// `is_small` tells which 64-bit parameters and lengths are passed as their low 32 bits.
fn print(
    Prepared { kernel, speculates }: &Prepared,
    benign: &c::Benign,
    is_small: &dyn Fn(Value) -> bool,
    setting: Setting,
    options: Options,
) -> Source {
    let can_fault = kernel.body.any(&|inst| matches!(inst.op, Op::Check { .. }));
    let mut names = Names::default();
    let entry = names.declare_global(&kernel.name);
    let mut memory = memory::Memory::of(kernel);
    let signature = signature::Signature::new(kernel, &mut memory, &mut names, is_small);
    let [tables, arrays] = memory.declare_arrays(&mut names);
    let waits = if can_fault { waits::waiting_loops(kernel) } else { Default::default() };

    let mut prologue = String::from("    GF_SKIP_AFTER_FAULT();\n");
    if setting.partial {
        prologue += "    GF_PART_OF_GRID();\n";
    }
    if !waits.is_empty() {
        prologue += "    uint32_t gf_turns = 0;\n";
    }
    let marks = if options.line_directives { LineMarks::Directives } else { LineMarks::Comments };
    let unrolled = registers::unrolled_loops(kernel);
    let mut dialect = Cuda { kernel, memory: &memory, signature: &signature, waits, unrolled };
    let body = c::body(kernel, benign, &mut dialect, &mut names, marks);
    let head = signature.head(&entry, kernel, *speculates);
    let code = format!("{tables}{head} {{\n{arrays}{prologue}\n{body}}}\n");

    let mut flags = vec![match kernel.float {
        FloatMode::Strict => "--fmad=false",
        FloatMode::Contract => "--fmad=true",
        FloatMode::Fast => "--use_fast_math",
    }];
    let about = format!(
        "// Gridfold generated this file from `{}`, at {}.\n// Compile it with {}.\n\n",
        c::comment_text(&kernel.name),
        c::comment_text(&kernel.locate(kernel.span).to_string()),
        flags[0],
    );
    flags.extend(options.line_directives.then_some("--generate-line-info"));
    Source {
        text: about + &c::used_helpers(&[HEADER, c::ARITHMETIC], &code) + &code,
        entry,
        flags,
        params: signature.offsets(),
        can_fault,
        prints: kernel.body.any(&|inst| matches!(inst.op, Op::Print(..))),
    }
}
