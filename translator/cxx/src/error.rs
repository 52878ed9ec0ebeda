//! Why code was not translated.

use std::ops::{Deref, DerefMut};

use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::ir::Span;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub diagnostic: Diagnostic,
    /// Whether C++ rejects the code too. Only then may the error rule out an overload or a
    /// specialisation: one that is merely not understood could be the one that C++ picks.
    pub is_ill_formed: bool,
}

/// Boxed, so that results stay small on the parser's deep stack.
pub type Error = Box<Refusal>;
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(Refusal { diagnostic, is_ill_formed: false })
    }
}

impl Deref for Refusal {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl DerefMut for Refusal {
    fn deref_mut(&mut self) -> &mut Diagnostic {
        &mut self.diagnostic
    }
}

pub fn refuse<T>(span: Span, cause: impl Into<String>, remedy: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(span, cause, remedy).into())
}

/// Refuses what C++ rejects too.
pub fn reject<T>(span: Span, cause: impl Into<String>, remedy: impl Into<String>) -> Result<T> {
    let diagnostic = Diagnostic::error(span, cause, remedy);
    Err(Error::new(Refusal { diagnostic, is_ill_formed: true }))
}

/// `None` for a substitution failure, which is not an error.
pub fn if_well_formed<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_ill_formed => Ok(None),
        result => result.map(Some),
    }
}

/// An error inside a class or a function's body is no substitution failure.
pub fn fatal(mut error: Error) -> Error {
    error.is_ill_formed = false;
    error
}
