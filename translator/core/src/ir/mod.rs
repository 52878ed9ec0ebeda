//! The intermediate representation: what one thread of one concrete kernel does.
//!
//! # Shape
//!
//! A [`Kernel`] is one tree of [`Region`]s; every call has been inlined and every aggregate split
//! into scalars. A region is a list of [`Inst`]ructions and an [`Exit`]. The form is SSA: a
//! [`Value`] is defined once, and is visible in the rest of its region and the regions nested
//! there. It leaves a region only as an operand of an exit. Constants and [`Input`]s belong to no
//! region and are visible everywhere.
//!
//! # Arithmetic
//!
//! [`Op::Pure`] never traps and may be moved or repeated freely. Its meaning is [`eval`]: Rust's,
//! in a release build. Division by zero gives an unspecified value, so front ends check first.
//!
//! # Memory
//!
//! A pointer is an [`Allocation`] and a signed offset, and an access takes both as its
//! [`Address`]. The offset is an ordinary value. The allocation is fixed for each access: a pointer
//! that may lead into several carries a tag, and its accesses branch on that. So every back end
//! knows the address space of every access. Buffer parameters may alias one another.
//!
//! An access is not checked by itself. Front ends put an [`Op::Check`] before it, which passes
//! remove only when it cannot fail. A thread that fails a check touches no memory afterwards.
//!
//! # Threads
//!
//! Barriers, warp operations, atomics and fences mean what they mean in CUDA. A thread that has
//! returned counts as arrived at every later barrier.

mod builder;
mod builtin;
mod data;
pub mod eval;
mod format;
mod op;
mod print;
mod rewrite;
mod table;
mod types;
mod validate;
mod value;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::builder::Builder;
pub use self::builtin::{Builtin, BuiltinInfo, Domain};
pub use self::data::{DataType, Field};
pub use self::format::{Align, Format, FormatArg, Gap, Style};
pub use self::op::*;
pub use self::table::{
    AllocId, ExternalId, FaultId, FileId, Id, Label, ParamId, PrintId, Table, Value,
};
pub use self::types::{Const, Type};
pub use self::validate::Invalid;
pub use self::value::{Axis, Input, Origin, Values};
use crate::fault::FaultSite;

/// The number of threads in a warp, on every device.
pub const WARP_SIZE: u32 = 32;
/// The most threads that a block can have.
pub const MAX_BLOCK_THREADS: u32 = 1024;
/// The largest extent of a block along each axis.
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
/// The largest extent of a grid along each axis.
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// The alignment of every whole buffer and of dynamic shared memory, in bytes.
pub const BUFFER_ALIGN: u64 = 128;

/// One concrete kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// The name as the user writes it, with generic arguments: `gemm<f32, 128>`. Untrusted text.
    pub name: String,
    pub span: Span,
    /// The paths that spans refer to. Untrusted text.
    pub files: Table<FileId, String>,
    /// The block shape that every launch must have, if the kernel fixes one.
    pub block: Option<[u32; 3]>,
    /// How many such blocks a GPU's multiprocessor should have the registers for.
    pub resident: Option<u32>,
    /// The launch's axis that has changed places with x, in the inputs and in `block`. Only the CPU
    /// back end makes it another than x.
    pub x_axis: Axis,
    pub float: FloatMode,
    pub params: Table<ParamId, Param>,
    pub allocations: Table<AllocId, Allocation>,
    pub faults: Table<FaultId, FaultSite>,
    pub prints: Table<PrintId, Format>,
    pub values: Values,
    /// Yields nothing.
    pub body: Region,
}

/// A stretch of one source line. Lines and columns count from 1, columns in characters.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub width: u32,
}

/// How freely floating-point arithmetic may be rewritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatMode {
    /// `+ - * /`, `sqrt` and `mul_add` give the same bits on every device.
    #[default]
    Strict,
    /// A multiplication and an addition may be fused.
    Contract,
    /// Also allows flushing denormals, and approximate division, roots and functions.
    Fast,
}

/// One argument of a launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ParamKind {
    /// Passed as its bytes in C layout, and read through [`Input::Param`].
    Value(DataType),
    /// Passed as an address and a length in elements.
    Buffer(AllocId),
    /// A variable at CUDA's file scope: a buffer that holds `initial` unless the caller gives
    /// other contents. Symbols come after all other parameters.
    Symbol { alloc: AllocId, initial: Vec<u8> },
}

/// A stretch of memory that holds elements of one type. Accesses may read it as any type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allocation {
    pub name: String,
    pub element: DataType,
    pub space: Space,
    pub span: Span,
}

/// Where an allocation lives. Lengths are in elements.
///
/// All but global memory is aligned to 16 bytes or to its element, whichever is more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Space {
    /// A buffer given at launch, shared by the whole grid.
    Global { mutable: bool },
    /// One for each block, with unspecified contents at the start.
    Shared { len: u64 },
    /// The block's shared memory that is sized at launch. A kernel has at most one.
    DynamicShared,
    /// One for each thread, with unspecified contents at the start.
    Local { len: u64 },
    /// A read-only table, as little-endian bytes.
    Constant { bytes: Vec<u8> },
}

impl Allocation {
    /// The size in bytes, unless the launch sets it.
    pub fn fixed_size(&self) -> Option<u64> {
        match &self.space {
            Space::Global { .. } | Space::DynamicShared => None,
            Space::Shared { len } | Space::Local { len } => Some(len * self.element.size()),
            Space::Constant { bytes } => Some(bytes.len() as u64),
        }
    }

    pub fn is_global(&self) -> bool {
        matches!(self.space, Space::Global { .. })
    }

    pub fn is_local(&self) -> bool {
        matches!(self.space, Space::Local { .. })
    }
}

impl Kernel {
    /// `file:line` of a span.
    pub fn locate(&self, span: Span) -> impl fmt::Display + '_ {
        let file = self.files.get(span.file).map_or("<unknown>", String::as_str);
        fmt::from_fn(move |f| write!(f, "{file}:{}", span.line))
    }

    /// The compact form that the macro embeds in a program. Only the same version reads it.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("the IR holds nothing that cannot be serialised")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, postcard::Error> {
        postcard::from_bytes(bytes)
    }
}
