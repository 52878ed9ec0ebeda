//! A kernel, and the functions and variables that it reaches.

use gridfold_core::define_ids;
use gridfold_core::ir::{FileId, FloatMode, Span, Table};

use crate::{Expr, Structs, Ty};

define_ids! {
    #[derive(Default)]
    FunctionId;
    StaticId;
    /// A parameter or a variable, within one function.
    LocalId;
    /// A block, a loop or a switch, within one function.
    LabelId;
}

/// One concrete kernel.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// With generic arguments: `gemm<f32, 128>`.
    pub name: String,
    /// The paths that spans refer to.
    pub files: Table<FileId, String>,
    pub block: Option<[u32; 3]>,
    pub resident: Option<u32>,
    pub float: FloatMode,
    pub checks: Checks,
    /// The kernel's function. Each slice, pointer or reference among its parameters is a buffer,
    /// and an empty buffer is a null pointer. A struct that holds pointers becomes one parameter
    /// for each field, named `outer.field`. Anything else is passed by value.
    pub kernel: FunctionId,
    pub functions: Table<FunctionId, Function>,
    pub structs: Structs,
    pub statics: Table<StaticId, Static>,
}

/// When an index is compared with a length. Division and assertions are always checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Checks {
    /// As in Rust: each `Index` and `Subslice` against its own length. What a `Ptr` leads to is
    /// checked against its whole object, when it is accessed or a reference to it is taken.
    #[default]
    EveryIndex,
    /// For C: only accesses are checked, against the whole object. So `&a[N]` is no fault.
    OnAccess,
    /// `unchecked`: neither bounds nor alignment.
    None,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// The comment above it, one line each, without comment marks.
    pub comments: Vec<String>,
    pub params: Vec<LocalId>,
    pub result: Ty,
    pub locals: Table<LocalId, Local>,
    /// The user's name for each label, where there is one.
    pub labels: Table<LabelId, Option<String>>,
    /// Its value is the result. A C function that ends without `return` gives an unspecified one.
    pub body: Expr,
}

/// Every local can be assigned and borrowed. Names need not be unique, and a temporary's is empty.
#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub ty: Ty,
    pub span: Span,
}

/// A variable that exists once, however often its function is called.
#[derive(Clone, Debug)]
pub struct Static {
    pub name: String,
    pub ty: Ty,
    pub storage: Storage,
    pub span: Span,
}

/// Initial values use no local, and are computed as by [`evaluate`](crate::evaluate).
#[derive(Clone, Debug)]
pub enum Storage {
    /// `__shared__`, or one call site of `shared()`.
    Shared,
    /// A named constant or table: Rust's `const`, C's `constexpr` or enumerator.
    Constant(Expr),
    /// A `__device__` (mutable) or `__constant__` variable, whose contents the launch may
    /// replace. Without an initial value it holds zeros.
    Symbol { mutable: bool, initial: Option<Expr> },
}
