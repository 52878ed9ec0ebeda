//! From the typed tree to the IR.
//!
//! Lowering walks the tree as the kernel would run it, entering each call. A value of any type is
//! a flat list of [`Leaf`]s: scalars and pointers. A variable is an *object*, whose leaves are
//! kept in *cells* that hold SSA values. A pointer knows the objects that it may lead into, so an
//! access through it is a read or write of cells, or of one allocation.
//!
//! Some things are known too late: that a loop assigns a cell, or that an array is indexed by a
//! variable and needs memory. The walk assumes the best, and notes such [`Facts`] as it meets
//! them. It is repeated until it learns nothing new, which usually takes two or three walks.

mod access;
mod bulk;
mod cells;
mod constant;
mod emit;
mod expr;
mod facts;
mod flow;
mod indexed;
mod intrinsic;
mod join;
mod layout;
mod library;
mod loops;
mod memory;
mod number;
mod object;
mod params;
mod place;
mod pointer;
mod print;

use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::fault::FaultSite;
use gridfold_core::ir::{AllocId, Exit, FaultId, Inst, Kernel, Region, Span, Value};
use rustc_hash::FxHashMap;

use self::cells::Cells;
use self::facts::{Facts, ObjectId};
use self::flow::{Frame, Target};
use self::join::Departure;
use self::object::Object;
use self::pointer::Pointer;
use crate::{Expr, Function, Program};

/// The most expressions and scalars that one walk may visit.
const MAX_STEPS: u64 = 2_000_000;
/// How deep expressions may nest, counting through calls.
const MAX_DEPTH: u32 = 4_000;
/// How deep the IR's regions may nest. Later stages recurse over them on an ordinary stack.
const MAX_REGION_DEPTH: u32 = 256;
const MAX_WALKS: u32 = 64;
/// Enough for [`MAX_DEPTH`] in an unoptimised build. Only the part in use takes memory.
const STACK_BYTES: usize = 256 << 20;

/// The kernel as IR, not yet optimised.
pub fn lower(program: &Program) -> Result<Kernel, Vec<Diagnostic>> {
    let span = program.functions[program.kernel].span;
    let walks = || {
        let mut facts = Facts::new();
        for _ in 0..MAX_WALKS {
            let outcome = Lowerer::new(program, &mut facts, Mode::Translate, span).kernel();
            if !facts.take_news() {
                return outcome;
            }
        }
        let cause = "this kernel passes pointers through too many variables in its loops";
        Err(vec![Diagnostic::error(span, cause, "keep indices instead of pointers")])
    };
    on_large_stack(span, walks).map_err(|error| vec![error])?
}

/// Runs a constant expression, loops and calls included, and gives its value as a `Const` or as
/// `Aggregate`s of them. `scope` holds its locals and labels, if it has any.
pub fn evaluate(
    program: &Program,
    scope: Option<&Function>,
    expr: &Expr,
) -> Result<Expr, Diagnostic> {
    on_large_stack(expr.span, || constant::evaluate(program, scope, expr))?
}

/// Runs `work` on a stack that recursion over any tree within the limits fits in.
pub fn on_large_stack<T: Send>(
    span: Span,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Diagnostic> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            let cause = format!("the translator could not start a thread: {error}");
            Diagnostic::error(span, cause, "raise the limits on threads and address space")
        })?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Translate,
    /// Every value must be a constant, so branches are taken and loops are run.
    Evaluate,
}

/// One scalar or one pointer of a value.
#[derive(Clone, Debug, PartialEq)]
enum Leaf {
    /// Never assigned, so any value will do.
    Undefined,
    Scalar(Value),
    Pointer(Pointer),
}

type Leaves = Vec<Leaf>;

/// Why the walk does not go on to the next expression.
enum Stop {
    /// The current region ends here.
    Left(Exit),
    /// A limit was passed, and the walk is over.
    Abandoned,
}

type Flow<T = Leaves> = Result<T, Stop>;

/// The state of one walk.
struct Lowerer<'a> {
    program: &'a Program,
    facts: &'a mut Facts,
    mode: Mode,
    kernel: Kernel,
    /// The region being written.
    insts: Vec<Inst>,
    span: Span,
    objects: FxHashMap<ObjectId, Object>,
    cells: Cells,
    frames: Vec<Frame<'a>>,
    targets: Vec<Target>,
    /// What each `Break` hands over. Until the walk ends, its one operand is an index into this.
    departures: Vec<Departure>,
    sites: FxHashMap<FaultSite, FaultId>,
    tables: FxHashMap<Vec<u8>, AllocId>,
    /// The arrays that are in memory apart from their objects, by where they start.
    moved_arrays: FxHashMap<(ObjectId, u64), AllocId>,
    errors: Vec<Diagnostic>,
    steps: u64,
    depth: u32,
}

impl<'a> Lowerer<'a> {
    fn new(program: &'a Program, facts: &'a mut Facts, mode: Mode, span: Span) -> Self {
        let mut lowerer = Self {
            program,
            facts,
            mode,
            kernel: Kernel::default(),
            insts: Vec::new(),
            span,
            objects: FxHashMap::default(),
            cells: Cells::default(),
            frames: Vec::new(),
            targets: Vec::new(),
            departures: Vec::new(),
            sites: FxHashMap::default(),
            tables: FxHashMap::default(),
            moved_arrays: FxHashMap::default(),
            errors: Vec::new(),
            steps: 0,
            depth: 0,
        };
        lowerer.create_lasting_objects();
        lowerer
    }

    fn kernel(mut self) -> Result<Kernel, Vec<Diagnostic>> {
        let exit = match self.kernel_body() {
            Ok(_) | Err(Stop::Left(Exit::Return)) => Exit::default(),
            Err(Stop::Left(exit)) => exit,
            Err(Stop::Abandoned) => {
                self.facts.take_news();
                return Err(self.errors);
            }
        };
        let mut body = Region { insts: std::mem::take(&mut self.insts), exit };
        self.complete(&mut body, 0);
        self.check_memory_limits();
        if !self.errors.is_empty() {
            return Err(self.errors);
        }
        let &Program { ref name, ref files, block, resident, float, .. } = self.program;
        let span = self.program.functions[self.program.kernel].span;
        let (name, files) = (name.clone(), files.clone());
        Ok(Kernel { name, span, files, block, resident, float, body, ..self.kernel })
    }

    /// Gives each `Break` its operands, and holds regions to their limit of depth.
    fn complete(&mut self, region: &mut Region, depth: u32) {
        for inst in &mut region.insts {
            if depth == MAX_REGION_DEPTH && inst.op.regions().next().is_some() {
                self.span = inst.span;
                let cause = format!("branches and loops nest more than {depth} deep here");
                self.refuse(cause, "flatten them, or look the value up in a table");
                inst.op.regions_mut().for_each(|inner| *inner = Region::default());
                return;
            }
            inst.op.regions_mut().for_each(|inner| self.complete(inner, depth + 1));
        }
        if let Exit::Break(_, values) = &mut region.exit {
            let departure = std::mem::take(&mut self.departures[values[0].0 as usize]);
            region.insts.extend(departure.insts);
            *values = departure.values;
        }
    }

    /// Reports an error at the current expression. The walk goes on after the current region.
    fn refuse(&mut self, cause: impl Into<String>, remedy: impl Into<String>) -> Stop {
        let mut error = Diagnostic::error(self.span, cause, remedy);
        if !self.errors.iter().any(|old| (old.span, &old.cause) == (error.span, &error.cause)) {
            let calls = self.frames.iter().skip(1).rev().filter(|frame| frame.call != self.span);
            for frame in calls.take(4) {
                error = error.with_note(frame.call, "reached from this call");
            }
            self.errors.push(error);
        }
        Stop::Left(Exit::Unreachable)
    }

    fn abandon(&mut self, cause: impl Into<String>, remedy: impl Into<String>) -> Stop {
        self.refuse(cause, remedy);
        Stop::Abandoned
    }

    fn spend(&mut self, steps: u64) -> Flow<()> {
        self.steps = self.steps.saturating_add(steps);
        match self.mode {
            _ if self.steps <= MAX_STEPS => Ok(()),
            Mode::Translate => Err(self.abandon(
                format!("with every call inlined, this kernel has over {MAX_STEPS} operations"),
                "use loops in place of repeated calls, and pass large arrays by reference",
            )),
            Mode::Evaluate => Err(self.abandon(
                format!("this constant takes over {MAX_STEPS} steps to compute"),
                "compute it on the host, and pass it as an argument",
            )),
        }
    }

    /// Runs `work` as one step of the walk, at the place of `expr`.
    fn visit<T>(&mut self, expr: &Expr, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.span;
        if expr.span.line != 0 {
            self.span = expr.span;
        }
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            let cause = format!("expressions and calls nest more than {MAX_DEPTH} deep here");
            return Err(self.abandon(cause, "split the expression into statements"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.span = outer;
        result
    }
}
