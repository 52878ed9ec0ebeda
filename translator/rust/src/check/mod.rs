//! The type checker: a kernel's syntax in, the typed tree out.
//!
//! Each function is checked once for each list of generic arguments, when something first needs it.
//! [`infer`] turns its syntax into a [`body`], as rustc would type it, and [`emit`] turns that into
//! the tree once every type is known. Constants are emitted and evaluated in the middle of that,
//! whenever a type depends on them. `std` and the prelude are ordinary Rust in the [`library`](crate::library).
//!
//! Borrows, moves and privacy are left to rustc.

mod annotations;
mod assignment;
mod assumptions;
mod body;
mod bounds;
mod defs;
mod derive;
mod display;
mod emit;
mod frame;
mod infer;
mod kernel;
mod members;
mod moves;
mod paths;
mod std_members;
mod traits;
mod types;
mod uses;

use gridfold_core::diagnostic::Diagnostic;
use gridfold_tree::Program;
use rustc_hash::FxHashSet;

pub(crate) use self::assumptions::{Absence, Namer, absences};
use self::defs::Defs;
use self::frame::Frame;
use self::types::Types;
use crate::library::Library;
use crate::names::{ItemId, Names, ScopeId};
use crate::options::KernelOptions;

/// Checks the kernel `item` and all that it reaches, with the arguments of one `instance(…)`.
///
/// The errors are all that were found, in source order.
pub fn kernel(
    names: &Names<'_>,
    item: ItemId,
    options: &KernelOptions,
    instance: &[syn::GenericArgument],
) -> Result<Program, Vec<Diagnostic>> {
    let mut checker = Checker::new(names);
    let outcome = checker.kernel(item, options, instance);
    checker.has_given_up(checker.frame.origin);
    let Checker { mut reported, frame, output, limit, .. } = checker;
    reported.extend(frame.errors.into_iter().chain(limit));
    if outcome.is_ok() && reported.is_empty() {
        return Ok(Program { files: names.spans.files(), ..output.program });
    }
    if reported.is_empty() {
        reported.push(Diagnostic::error(
            frame.origin,
            "this kernel cannot be checked",
            "compile it with rustc to see why",
        ));
    }
    // A generic function's mistakes are found once for each instantiation.
    let mut seen = FxHashSet::default();
    reported.retain(|error| seen.insert((error.span, error.cause.clone())));
    reported.sort_by_key(|error| error.span);
    Err(reported)
}

/// An error that has been recorded already.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

struct Checker<'a> {
    names: &'a Names<'a>,
    defs: Defs<'a>,
    types: Types,
    traits: traits::Traits,
    members: members::Index,
    locals: Vec<body::Local>,
    closures: Vec<std::rc::Rc<body::Closure>>,
    label_count: usize,
    /// The body that is being checked.
    frame: Frame,
    /// How deeply the checker has recursed, over all frames.
    depth: u32,
    /// How often it has recursed.
    steps: u32,
    /// The limit that has stopped it. No attempt can take this error back.
    limit: Option<Diagnostic>,
    /// The errors of finished frames.
    reported: Vec<Diagnostic>,
    output: emit::Output,
    /// The unit whose assumptions are being gathered, and those of its finished bodies.
    assumed: Option<(ScopeId, Vec<assumptions::Assumption>)>,
}

impl<'a> Checker<'a> {
    fn new(names: &'a Names<'a>) -> Self {
        Self {
            names,
            members: members::Index::default(),
            defs: Defs::new(names, names.library.get_or_init(Library::new)),
            types: Types::default(),
            traits: traits::Traits::default(),
            locals: Vec::new(),
            closures: Vec::new(),
            label_count: 0,
            frame: Frame::default(),
            depth: 0,
            steps: 0,
            limit: None,
            reported: Vec::new(),
            output: emit::Output::default(),
            assumed: None,
        }
    }
}
