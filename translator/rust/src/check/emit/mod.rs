//! From checked bodies to the typed tree, once all their types are known.
//!
//! What only the final types can tell is checked here: the range of literals, which casts exist, and
//! whether patterns cover every value.

mod calls;
mod constants;
mod control;
mod coverage;
mod expr;
mod functions;
mod intrinsics;
mod layout;
mod operators;
mod patterns;
mod places;
mod redirection;
mod wide;

use gridfold_core::ir::Table;
use gridfold_tree as tree;
use rustc_hash::FxHashMap;
use tree::{FunctionId, Span};

pub use self::layout::Purpose;
use super::body::{self, Item, Label, LocalId};
use super::defs::DefId;
use super::types::Ty;
use super::{Checked, Checker, Reported};

/// The program so far, and what each of its parts was made from.
#[derive(Default)]
pub struct Output {
    pub program: tree::Program,
    functions: FxHashMap<functions::Source, FunctionId>,
    progress: Table<FunctionId, functions::Progress>,
    /// `None` while it is being evaluated.
    constants: FxHashMap<Item, Option<Checked<tree::Expr>>>,
    types: FxHashMap<Ty, Checked<tree::Ty>>,
    /// The structs that are defined, or being defined. A field may point to its own struct.
    structs: FxHashMap<Ty, tree::StructId>,
    discriminants: FxHashMap<DefId, std::rc::Rc<[tree::Const]>>,
}

/// Writes one function of the tree.
struct Emitter<'c, 'a, 'b> {
    cx: &'c mut Checker<'a>,
    function: tree::Function,
    /// Where each variable lives.
    places: FxHashMap<LocalId, tree::Expr>,
    /// The value of each variable that never changes, in case a constant needs it.
    definitions: FxHashMap<LocalId, &'b body::Expr>,
    labels: FxHashMap<usize, tree::LabelId>,
    callees: Vec<FunctionId>,
    /// The variable that is being initialised, which names any memory that its value allocates.
    initialising: Option<LocalId>,
}

impl<'c, 'a, 'b> Emitter<'c, 'a, 'b> {
    fn new(cx: &'c mut Checker<'a>, function: tree::Function) -> Self {
        let (places, definitions, labels, callees) = Default::default();
        Self { cx, function, places, definitions, labels, callees, initialising: None }
    }

    fn concrete(&mut self, ty: Ty, span: Span) -> Checked<Ty> {
        self.cx.concrete(ty, span)
    }

    fn ty(&mut self, ty: Ty, span: Span) -> Checked<tree::Ty> {
        self.cx.tree_type(ty, span)
    }

    fn field(&self, base: tree::Expr, index: usize) -> tree::Expr {
        base.field(&self.cx.output.program.structs, index)
    }

    /// Gives the variable a new local.
    fn declare(&mut self, local: LocalId) -> Checked<tree::LocalId> {
        let body::Local { ty, span, .. } = self.cx.locals[local.0];
        let ty = self.ty(ty, span)?;
        // The library's names would take the place of the user's in generated code.
        let name = if span.line == 0 { "" } else { &self.cx.locals[local.0].name };
        let id = self.function.add_local(name, ty, span);
        self.places.insert(local, self.function.local(id, span));
        Ok(id)
    }

    fn new_label(&mut self, label: &Label) -> tree::LabelId {
        let id = self.function.labels.push(label.name.clone());
        self.labels.insert(label.id, id);
        id
    }

    fn label(&mut self, label: &Label, span: Span) -> Checked<tree::LabelId> {
        let known = self.labels.get(&label.id).copied();
        known.ok_or_else(|| self.cx.error(span, "a constant cannot leave a loop", "use a `const`"))
    }

    /// The value, if it has the type that was inferred from a trait. rustc has not seen the impl.
    fn as_declared(&mut self, value: tree::Expr, declared: Ty) -> Checked<tree::Expr> {
        if value.ty == self.ty(declared, value.span)? {
            return Ok(value);
        }
        let cause =
            format!("the impl that is used here does not give `{}`", self.cx.show(declared));
        Err(self.cx.error(value.span, cause, "define it as the trait declares it"))
    }
}

impl Checker<'_> {
    fn concrete(&mut self, ty: Ty, span: Span) -> Checked<Ty> {
        self.types.concrete(ty).ok_or_else(|| {
            let is_first = self.frame.errors.is_empty() && !self.types.has_error(ty);
            if is_first { self.needs_annotation(span) } else { Reported }
        })
    }
}
