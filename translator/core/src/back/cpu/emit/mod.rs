//! Turns a plan into the generated function.

mod atomics;
mod checks;
mod control;
mod layout;
mod lines;
mod memory;
mod prefetch;
mod scalar;
mod squares;
mod threads;
mod values;
mod vector;

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use self::control::Frame;
use self::layout::Layout;
use self::memory::Bulk;
use self::prefetch::Counter;
use self::values::Held;
use super::code::{Body, Code, Node, Writer, comment_text};
use super::plan::{Interior, Phase, Plan};
use super::remarks::Remark;
use crate::analysis::{Defs, MAX_LANES, Ranges, Shapes};
use crate::ir::{AllocId, Axis, Inst, Kernel, Op, Region, Span, Value};

/// The generated items, and what is slow in them.
pub fn items(plan: &Plan, lanes_path: &str) -> (String, BTreeSet<(Span, Remark)>) {
    let kernel = &plan.kernel;
    let (layout, uniform) = (Layout::of(plan), Shapes::default());
    let mut used = FxHashSet::default();
    let interiors = plan.phases.iter().filter_map(Phase::interior).map(|interior| &interior.body);
    for body in interiors.chain([&kernel.body]) {
        body.each_use(&mut |value| used.extend([value]));
    }
    let mut code = Code::default();
    let zero = code.inline("0u64", &[]);
    let mut emitter = Emitter {
        plan,
        kernel,
        layout: &layout,
        code,
        used,
        phases: plan.phases.iter(),
        held: FxHashMap::default(),
        pointers: FxHashMap::default(),
        bypasses: FxHashMap::default(),
        tallies: Vec::new(),
        columns: FxHashMap::default(),
        panel: [[zero; 3]; 2],
        facts: Facts { shapes: &uniform, defs: &plan.defs, ranges: &plan.ranges, interior: None },
        uniform: &uniform,
        gang: Gang { vector: false, members: vec![Member::at([zero; 3], None)] },
        frames: Vec::new(),
        labels: 0,
        counters: Vec::new(),
        for_block: block_level_values(&kernel.body),
        span: kernel.span,
        is_hot: false,
        bulk: Bulk::default(),
        remarks: BTreeSet::new(),
    };
    emitter.function();
    emitter.code.sink_reads();

    let rows = match kernel.block {
        _ if plan.flat => "Long",
        Some([width, ..]) if width <= MAX_LANES / 2 => "Short",
        Some(_) => "Long",
        None if kernel.x_axis == Axis::X => "AsLaunched",
        None => "Long",
    };
    let place = comment_text(&format!("`{}` ({})", kernel.name, kernel.locate(kernel.span)));
    let mut out =
        format!("// Gridfold's CPU form of {place}.\n\nuse {lanes_path}::prelude::*;\n\n");
    let _ = write!(
        out,
        "entries!(run, {scratch}, Rows::{rows});\n\n{tables}\
         /// Runs this core's share of the blocks. The arguments are as `Entry` describes.\n\
         #[inline(always)]\n\
         #[allow(unused, arithmetic_overflow, clippy::all, clippy::pedantic, clippy::nursery)]\n\
         unsafe fn run<S: Isa>(isa: S, launch: &CoreLaunch, scratch: *mut u8, core_id: u32, core_count: u32) {{\n    \
         // SAFETY: a check or a guard comes before each access that is not proved to be in range.\n    \
         unsafe {{\n{body}    }}\n}}\n",
        scratch = layout.scratch_bytes,
        tables = layout::tables(kernel),
        body = emitter.code.print(2)
    );
    (out, emitter.remarks)
}

fn block_level_values(region: &Region) -> FxHashSet<Value> {
    let mut values = FxHashSet::default();
    for inst in region.insts.iter().filter(|inst| !matches!(inst.op, Op::Threads(_))) {
        values.extend(&inst.results);
        values.extend(inst.op.regions().flat_map(block_level_values));
    }
    values
}

/// What is known of the code that is being written.
#[derive(Clone, Copy)]
struct Facts<'a> {
    shapes: &'a Shapes,
    defs: &'a Defs,
    ranges: &'a Ranges,
    interior: Option<&'a Interior>,
}

/// The threads that the current code runs. Outside a phase, the first thread stands for the block.
#[derive(Clone)]
struct Gang {
    /// Each member is a vector of threads, not a single one.
    vector: bool,
    /// They run in lockstep, and at least one of their lanes is active.
    members: Vec<Member>,
}

#[derive(Clone)]
struct Member {
    /// Where its first lane is in the panel.
    position: [Node; 3],
    /// Its active lanes, unless all are.
    mask: Option<Node>,
    /// The address of each of its local arrays.
    locals: Vec<(AllocId, Node)>,
}

impl Member {
    fn at(position: [Node; 3], mask: Option<Node>) -> Self {
        Self { position, mask, locals: Vec::new() }
    }
}

struct Emitter<'a> {
    plan: &'a Plan,
    kernel: &'a Kernel,
    layout: &'a Layout,
    code: Code,
    used: FxHashSet<Value>,
    phases: std::slice::Iter<'a, Phase>,
    /// For each member, or once for all.
    held: FxHashMap<Value, Vec<Held>>,
    pointers: FxHashMap<AllocId, Node>,
    /// For each output, whether its stores bypass the caches.
    bypasses: FxHashMap<AllocId, Node>,
    /// The buffers of which the core may have its own copy, each with its `Tally`.
    tallies: Vec<(AllocId, Node)>,
    /// For each load that walks along rows, the members' buffers.
    columns: FxHashMap<Value, Vec<Node>>,
    /// The origin and the extent of the blocks that run now.
    panel: [[Node; 3]; 2],
    facts: Facts<'a>,
    uniform: &'a Shapes,
    gang: Gang,
    frames: Vec<Frame>,
    labels: u32,
    /// Of the surrounding loops, innermost last.
    counters: Vec<Counter>,
    /// The values that are computed outside the phases.
    for_block: FxHashSet<Value>,
    /// Of the current instruction.
    span: Span,
    /// This is the version of a phase that most threads run.
    is_hot: bool,
    bulk: Bulk,
    remarks: BTreeSet<(Span, Remark)>,
}

impl Writer for Emitter<'_> {
    fn code(&mut self) -> &mut Code {
        &mut self.code
    }
}

impl Emitter<'_> {
    fn function(&mut self) {
        self.code.statement("let lanes = S::LANES as u64", &[]);
        self.bind_launch();
        self.open_tallies();
        let tallest = self.plan.phases.iter().filter_map(Phase::interior);
        let rows = tallest.map(|interior| interior.lockstep.along(Axis::Y)).max().unwrap_or(1);
        let waits = self.kernel.body.any(&|inst| self.polls(inst));
        let (rows, lanes) = (if self.plan.flat { rows } else { 1 }, self.kernel.x_axis);
        if lanes != Axis::X {
            self.code.comment(&format!("Below, x and {} have changed places.", lanes.name()));
        }
        let share = match waits {
            true => format!("frame::Share::block_by_block(launch, {})", lanes as usize),
            false => format!(
                "frame::Share::new(launch, [core_id, core_count], {rows}, {})",
                lanes as usize
            ),
        };
        let share = self.code.inline(&share, &[]);
        let share = self.code.variable("share", share);
        let body = self.body(|this| {
            this.bind_panel();
            this.insts(&this.kernel.body.insts);
        });
        let next = if self.plan.flat { "next_panel" } else { "next_block" };
        self.code.nest(
            &format!("while let Some(panel) = $.{next}()"),
            &[share],
            body,
            Body::default(),
        );
        self.merge_tallies();
        if !self.bypasses.is_empty() {
            self.code.statement("isa.stream_fence()", &[]);
        }
    }

    /// Whether this is a loop that reads what another core may write.
    fn polls(&self, inst: &Inst) -> bool {
        let reads = |inner: &Inst| {
            matches!(inner.op, Op::Atomic { .. })
                && inner.results.iter().any(|old| self.used.contains(old))
        };
        matches!(inst.op, Op::Loop { .. }) && inst.any(&reads)
    }

    fn remark(&mut self, remark: Remark) {
        if self.is_hot {
            self.remarks.insert((self.span, remark));
        }
    }

    fn members(&self) -> std::ops::Range<usize> {
        0..self.gang.members.len()
    }

    fn insts(&mut self, insts: &[Inst]) {
        for inst in insts {
            self.span = inst.span;
            match &inst.op {
                Op::Pure(pure) => self.pure(pure, inst.results[0]),
                Op::Load(address) if inst.results.len() > 1 => {
                    self.load_record(*address, &inst.results)
                }
                Op::Store(address, values) if values.len() > 1 => {
                    self.store_record(*address, values)
                }
                Op::Load(address) if self.load_square(*address, inst.results[0]) => {}
                Op::Store(address, values) if self.store_square(*address, values[0]) => {}
                Op::Load(address) => self.load(*address, inst.results[0]),
                Op::Store(address, values) => self.store(*address, values[0]),
                Op::Atomic { op, address, operands } => {
                    self.atomic(*op, *address, operands, &inst.results)
                }
                Op::Check { ok, site, details } => self.check(*ok, *site, *details),
                Op::Fence => self.code.statement("frame::fence()", &[]),
                Op::Print(id, args) => {
                    let args: Vec<_> = args.iter().map(|&arg| self.bits(arg)).collect();
                    let list = vec!["$"; args.len()].join(", ");
                    self.code
                        .statement(&format!("frame::print(launch, {}, &[{list}])", id.0), &args);
                }
                Op::If { .. } | Op::Block { .. } | Op::Loop { .. } => self.construct(inst),
                Op::Threads(threads) => self.phase(threads, &inst.results),
                Op::Barrier { .. } | Op::Warp { .. } => unreachable!("a schedule has no meetings"),
                Op::External(..) => unreachable!("this back end adds none"),
            }
        }
    }
}
