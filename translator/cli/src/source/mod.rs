//! Finding kernels in source files, and translating them as far as the typed tree.

mod cargo;
mod cuda;
mod load;
mod modules;
mod rust;
mod scan;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gridfold_core::diagnostic::{Diagnostic, Severity};
use gridfold_core::ir::{self, FileId, Span, Table};
use gridfold_tree::Program;

pub use self::load::load;
use crate::Failure;
use crate::failure::BUG;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    /// Further instances of generic kernels, as in `gemm<float,128>`.
    pub instances: Vec<String>,
    /// Translate only the kernel of this name, with these generic arguments if it has any.
    pub only: Option<String>,
}

/// One kernel as its file defines it.
pub struct Definition {
    pub path: PathBuf,
    pub line: u32,
    pub name: String,
    /// The name with the modules or namespaces around it.
    pub full_name: String,
    /// At least one, though it may be only the reason why there is none.
    pub instances: Vec<Instance>,
}

pub struct Instance {
    pub program: Result<Program, Messages>,
    pub warnings: Messages,
}

/// Diagnostics, with the paths that their spans refer to.
#[derive(Clone, Debug, Default)]
pub struct Messages {
    pub files: Table<FileId, String>,
    pub list: Vec<Diagnostic>,
}

/// What a search of source files meets.
pub enum Found {
    Kernel(Definition),
    /// A file that may hold kernels, and why it cannot be read.
    Unreadable(PathBuf, String),
    /// The search is through with this many more files.
    Progress(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    Cuda,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "rs" => Some(Self::Rust),
            "cu" | "cuh" => Some(Self::Cuda),
            _ => None,
        }
    }
}

/// Reports every kernel in `files`. Those that are in no [`Language`] may serve as headers.
pub fn search(files: &[PathBuf], options: &Options, found: &mut dyn FnMut(Found)) {
    let written_in = |language| -> Vec<&Path> {
        files.iter().map(PathBuf::as_path).filter(|it| Language::of(it) == Some(language)).collect()
    };
    rust::search(&written_in(Language::Rust), options, found);
    cuda::search(&written_in(Language::Cuda), files, options, found);
}

/// `gemm` and `<f32, 128>`.
pub fn split_name(name: &str) -> (&str, &str) {
    let (name, arguments) = name.split_at(name.find('<').unwrap_or(name.len()));
    (name.trim().trim_end_matches("::"), arguments)
}

/// A source file's text for showing its lines, or nothing if it cannot be read.
pub(crate) fn text_of(path: &Path) -> String {
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    gridfold_cxx::decode(&bytes)
}

/// Keeps a bug that one kernel meets from stopping the others.
pub(crate) fn contain<T>(span: Span, work: impl FnOnce() -> T) -> Result<T, Vec<Diagnostic>> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| vec![Diagnostic::error(span, BUG, "please report it, with this kernel")])
}

impl Instance {
    /// The optimised IR.
    pub fn lower(&self, warn: &mut dyn FnMut(&Messages)) -> Result<ir::Kernel, Failure> {
        if !self.warnings.list.is_empty() {
            warn(&self.warnings);
        }
        let program = self.program.as_ref().map_err(|errors| Failure::Refused(errors.clone()))?;
        let span = program.functions[program.kernel].span;
        let lowered = contain(span, || gridfold_rust::compile::optimised(program)).flatten();
        lowered.map_err(|list| Failure::Refused(Messages { files: program.files.clone(), list }))
    }
}

impl Messages {
    /// One error, in a file that no front end has got through.
    fn single(path: &Path, at: proc_macro2::LineColumn, cause: &str, remedy: &str) -> Self {
        let mut files = Table::default();
        let file = files.push(path.display().to_string());
        let span = Span { file, line: at.line as u32, column: at.column as u32 + 1, width: 1 };
        Self { files, list: vec![Diagnostic::error(span, cause, remedy)] }
    }

    pub fn path(&self, span: Span) -> &str {
        self.files.get(span.file).map_or("", String::as_str)
    }

    /// One line for each error.
    pub fn brief(&self) -> String {
        let errors = self.list.iter().filter(|message| message.severity == Severity::Error);
        let line = |Diagnostic { span, cause, remedy, .. }: &Diagnostic| {
            let joint = if remedy.is_empty() { "" } else { ": " };
            format!("{}:{}:{}: {cause}{joint}{remedy}", self.path(*span), span.line, span.column)
        };
        errors.map(line).collect::<Vec<_>>().join("\n")
    }
}
