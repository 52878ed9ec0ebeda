//! Tokens.

use gridfold_core::ir::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or a keyword.
    Name,
    Number,
    Char,
    String,
    Punct,
    /// Stands where a directive failed, so that the code around it is refused.
    Marker,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// For the body of a macro, the place where the macro was used.
    pub span: Span,
    pub starts_line: bool,
    pub after_space: bool,
    /// The name of a macro, met inside that macro's own expansion.
    pub never_expand: bool,
    /// The comments above this token, and at the end of the line that it starts.
    pub comment: Option<&'a &'a str>,
    /// An index into the unit's problems: why this token cannot be trusted.
    pub doubt: Option<u32>,
}

impl<'a> Token<'a> {
    pub fn new(kind: Kind, text: &'a str, span: Span) -> Self {
        let (starts_line, after_space, never_expand) = (false, true, false);
        Self {
            kind,
            text,
            span,
            starts_line,
            after_space,
            never_expand,
            comment: None,
            doubt: None,
        }
    }

    pub fn is_name(&self) -> bool {
        self.kind == Kind::Name
    }
}

/// The tokens as one line of source.
pub fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.after_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}
