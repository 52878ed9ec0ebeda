//! A position among a unit's tokens.

use bumpalo::Bump;

use super::is_keyword;
use crate::token::{Kind, Token};

/// The index of a token.
pub type Position = usize;

/// Never moves past the last token, which is a [`Kind::End`].
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub tokens: &'a [Token<'a>],
    /// For each opening bracket the position of its closer, and for other tokens their own.
    closers: &'a [Position],
    /// The same for each `<` that may open template arguments.
    angles: &'a [Position],
    pub at: Position,
}

impl<'a> Cursor<'a> {
    pub fn new(arena: &'a Bump, tokens: &'a [Token<'a>]) -> Self {
        let closers = arena.alloc_slice_fill_iter(0..tokens.len());
        let mut open: Vec<Position> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            match (token.text, open.last().map(|&open| tokens[open].text)) {
                ("(" | "[" | "{", _) => open.push(at),
                (")", Some("(")) | ("]", Some("[")) | ("}", _) => {
                    // A `}` also closes what was left open inside it, which keeps an error local.
                    while let Some(opener) = open.pop() {
                        let is_match = token.text != "}" || tokens[opener].text == "{";
                        closers[opener] = if is_match { at } else { at - 1 };
                        if is_match {
                            break;
                        }
                    }
                }
                _ => {}
            }
        }
        open.into_iter().for_each(|opener| closers[opener] = tokens.len() - 1);
        Self { tokens, closers, angles: match_angles(arena, tokens, closers), at: 0 }
    }

    #[must_use]
    pub fn to(self, at: Position) -> Self {
        Self { at: at.min(self.tokens.len() - 1), ..self }
    }

    pub fn peek(&self) -> &'a Token<'a> {
        &self.tokens[self.at]
    }

    pub fn text(&self) -> &'a str {
        self.peek().text
    }

    pub fn ahead(&self, by: usize) -> &'a str {
        self.to(self.at + by).text()
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == text
    }

    pub fn is_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    pub fn is_identifier(&self) -> bool {
        self.peek().is_name() && !is_keyword(self.text())
    }

    /// Whether this is `(name)`.
    pub fn is_enclosed_name(&self) -> bool {
        self.is("(") && self.to(self.at + 1).is_identifier() && self.ahead(2) == ")"
    }

    pub fn advance(&mut self, by: usize) {
        *self = self.to(self.at + by);
    }

    pub fn bump(&mut self) -> &'a Token<'a> {
        let token = self.peek();
        self.advance(1);
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.advance(found.into());
        found
    }

    pub fn closer(&self) -> Position {
        self.closers[self.at]
    }

    /// The start of the qualified name whose last part is here.
    pub fn name_start(&self) -> Position {
        let mut at = self.at;
        while at >= 2 && self.to(at - 1).is("::") && self.to(at - 2).is_identifier() {
            at -= 2;
        }
        at
    }

    /// The operator here and its length in tokens, with a split `>>` or `>>=` joined again.
    pub fn operator(&self) -> (&'a str, usize) {
        let next = self.to(self.at + 1).peek();
        match (self.text(), next.text) {
            (">", ">") if !next.after_space => (">>", 2),
            (">", ">=") if !next.after_space => (">>=", 2),
            (text, _) => (text, 1),
        }
    }

    /// Skips one token, or a whole pair of brackets.
    pub fn skip(&mut self) {
        *self = self.to(self.closer() + 1);
    }

    /// Skips to the first of `stops` outside brackets, or to the end of the enclosing ones.
    pub fn skip_to(&mut self, stops: &[&str]) {
        while !stops.contains(&self.text())
            && !matches!(self.text(), ")" | "]" | "}")
            && !self.is_end()
        {
            self.skip();
        }
    }

    /// Like [`Self::skip_to`], but also steps over what look like template arguments.
    pub fn skip_term_to(&mut self, stops: &[&str]) {
        while !stops.contains(&self.text())
            && !matches!(self.text(), ")" | "]" | "}")
            && !self.is_end()
        {
            let is_name = self.peek().is_name();
            self.skip();
            if is_name {
                self.skip_angles();
            }
        }
    }

    /// Skips `<…>`, if it is here and closes within the declaration.
    pub fn skip_angles(&mut self) -> bool {
        let closer = self.angles[self.at];
        let closes = closer != self.at;
        if closes {
            *self = self.to(closer + 1);
        }
        closes
    }

    pub fn is_attribute(&self) -> bool {
        matches!(
            (self.text(), self.ahead(1)),
            ("alignas" | "__attribute__" | "__declspec", "(") | ("[", "[")
        )
    }

    pub fn skip_attributes(&mut self) {
        while self.is_attribute() {
            self.advance(self.peek().is_name().into());
            self.skip();
        }
    }

    /// Skips one statement without understanding it.
    pub fn skip_statement(&mut self) {
        // The `if` and `do` statements whose bodies are being skipped.
        let mut open = Vec::new();
        loop {
            self.skip_attributes();
            match self.text() {
                _ if self.is_identifier() && self.ahead(1) == ":" => {
                    self.advance(2);
                    continue;
                }
                word @ ("if" | "for" | "while" | "switch" | "do") => {
                    open.push(word);
                    self.bump();
                    self.eat("constexpr");
                    if word != "do" {
                        self.skip();
                    }
                    continue;
                }
                "{" => self.skip(),
                _ => self.skip_simple_statement(),
            }
            loop {
                match open.pop() {
                    None => return,
                    Some("if") if self.eat("else") => break,
                    Some("do") => self.skip_simple_statement(),
                    Some(_) => {}
                }
            }
        }
    }

    pub fn skip_simple_statement(&mut self) {
        self.skip_to(&[";"]);
        self.eat(";");
    }

    /// The name after `operator`, without the keyword. It is empty for a conversion function.
    pub fn operator_name(&mut self) -> &'a str {
        let (name, len) = match (self.text(), self.ahead(1)) {
            ("(", ")") => ("()", 2),
            ("[", "]") => ("[]", 2),
            ("new" | "delete", _) => ("new", 1),
            _ if self.peek().is_name() || self.is("::") => ("", 0),
            _ => self.operator(),
        };
        self.advance(len);
        name
    }
}

/// Pairs `<` with `>` inside one pair of brackets and one statement. Only a `<` after a name nests.
fn match_angles<'a>(arena: &'a Bump, tokens: &[Token<'_>], closers: &[Position]) -> &'a [Position] {
    let angles = arena.alloc_slice_fill_iter(0..tokens.len());
    // For each bracket around this token: where it closes, and how many were open before it.
    let (mut open, mut brackets) = (Vec::new(), Vec::<(Position, usize)>::new());
    for (at, token) in tokens.iter().enumerate() {
        let floor = brackets.last().map_or(0, |&(_, floor)| floor);
        match token.text {
            "(" | "[" | "{" => brackets.push((closers[at], open.len())),
            "<" => open.push(at),
            ">" => {
                while let Some(opener) = (open.len() > floor).then(|| open.pop()).flatten() {
                    angles[opener] = at;
                    if opener > 0 && tokens[opener - 1].is_name() {
                        break;
                    }
                }
            }
            ";" | ")" | "]" | "}" => open.truncate(floor),
            _ => {}
        }
        while let Some((_, floor)) = brackets.pop_if(|(closer, _)| *closer <= at) {
            open.truncate(floor);
        }
    }
    angles
}
