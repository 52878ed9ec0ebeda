//! Finds the declarations in a namespace or a class: their names, and where their parts start.
//!
//! It needs no symbol table and never fails, so host code and missing headers do no harm. The
//! checker parses a declaration properly when a kernel reaches it.

use super::{Cursor, Mark, Marks, Position, is_type_word};
use crate::limits;
use crate::token::Kind;

/// The names of members that have none in the source. An operator's name is its symbol.
pub const CONSTRUCTOR: &str = "(constructor)";
pub const DESTRUCTOR: &str = "(destructor)";
pub const CONVERSION: &str = "(conversion)";
/// Precedes each instance that the command line asks for.
pub const REQUEST: &str = "__gridfold_instance";

pub enum Item<'a> {
    Namespace(&'a str, Vec<Item<'a>>),
    /// At the namespace's name.
    UsingNamespace(Position),
    Decl(Decl<'a>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeclKind {
    #[default]
    Variable,
    Function,
    Class,
    Enum,
    /// A `typedef`, or `using name = type`.
    Alias,
    /// `using path;` or `namespace name = path;`, with `start` at the path.
    Using,
    /// `template void f<int>(int);` or `template class C<int>;`.
    Instantiation,
    /// A [`REQUEST`].
    Request,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Decl<'a> {
    pub kind: DeclKind,
    pub name: &'a str,
    pub at: Position,
    pub marks: Marks,
    /// The first token, `template` included.
    pub first: Position,
    /// The `<` of the last `template <…>`.
    pub header: Option<Position>,
    /// The `<` of the one before it, in a member template that is defined outside its class.
    pub outer_header: Option<Position>,
    /// The specifiers.
    pub start: Position,
    pub declarator: Option<Position>,
    /// The `A::` of `A::name`.
    pub qualifier: Option<Position>,
    /// The `<` of `name<…>`, in a specialisation.
    pub args: Option<Position>,
    /// The `(` of a function's parameters.
    pub params: Option<Position>,
    /// The `:` before base classes, member initialisers or an enum's type.
    pub colon: Option<Position>,
    pub body: Option<Position>,
    pub end: Position,
}

pub struct Outliner<'a> {
    pub cursor: Cursor<'a>,
    pub items: Vec<Item<'a>>,
    /// The class whose body this is.
    class: &'a str,
    depth: usize,
}

impl<'a> Outliner<'a> {
    pub fn new(cursor: Cursor<'a>, class: &'a str) -> Self {
        Self { cursor, items: Vec::new(), class, depth: 0 }
    }

    /// Everything from the cursor up to `end`.
    pub fn all(mut self, end: Position) -> Vec<Item<'a>> {
        while self.cursor.at < end {
            let before = self.cursor.at;
            self.declaration();
            if self.cursor.at == before {
                self.cursor.skip();
            }
        }
        self.items
    }

    pub fn declaration(&mut self) {
        let cursor = &mut self.cursor;
        let mut decl = Decl { first: cursor.at, ..Decl::default() };
        match (cursor.text(), cursor.ahead(1)) {
            ("public" | "private" | "protected", ":") => return cursor.advance(2),
            ("inline", "namespace") | ("namespace", _) => return self.namespace(decl),
            ("extern", _) if cursor.ahead(2) == "{" => {
                cursor.advance(2);
                let items = self.braces();
                return self.items.extend(items);
            }
            ("using", "namespace") => {
                self.items.push(Item::UsingNamespace(cursor.at + 2));
                return cursor.skip_simple_statement();
            }
            ("static_assert", _) | ("extern", "template") => return cursor.skip_simple_statement(),
            (REQUEST, _) => {
                cursor.bump();
                decl.start = cursor.at;
                self.name(&mut decl);
                return self.finish(Decl { kind: DeclKind::Request, ..decl });
            }
            _ if cursor.peek().kind == Kind::Marker => return,
            _ => {}
        }
        while cursor.eat("template") {
            if cursor.is("<") {
                decl.outer_header = decl.header.replace(cursor.at);
                cursor.skip_angles();
            } else {
                decl.kind = DeclKind::Instantiation;
            }
        }
        if cursor.eat("using") {
            return self.using(decl);
        }
        decl.start = cursor.at;
        self.specifiers(&mut decl);
        while self.declarator(decl) && self.cursor.eat(",") {}
        self.cursor.eat(";");
    }

    fn finish(&mut self, decl: Decl<'a>) {
        self.cursor.skip_simple_statement();
        self.push(decl);
    }

    fn push(&mut self, decl: Decl<'a>) {
        self.items.push(Item::Decl(Decl { end: self.cursor.at, ..decl }));
    }

    fn braces(&mut self) -> Vec<Item<'a>> {
        let (inside, end) = (self.cursor.to(self.cursor.at + 1), self.cursor.closer());
        self.cursor.skip();
        if self.depth >= limits::NESTING {
            return Vec::new();
        }
        Self { depth: self.depth + 1, ..Self::new(inside, "") }.all(end)
    }

    /// The members of an inline or unnamed namespace count as its parent's.
    fn namespace(&mut self, decl: Decl<'a>) {
        let is_inline = self.cursor.eat("inline");
        self.cursor.bump();
        let (at, mut path) = (self.cursor.at, Vec::new());
        while self.cursor.is_identifier() && path.len() < limits::NESTING {
            path.push(self.cursor.bump().text);
            self.cursor.eat("::");
        }
        if let ([name], true) = (&path[..], self.cursor.eat("=")) {
            self.finish(Decl { kind: DeclKind::Using, name, at, start: self.cursor.at, ..decl });
        } else if self.cursor.is("{") {
            let path = path.into_iter().rev().filter(|_| !is_inline);
            let items = path.fold(self.braces(), |items, name| vec![Item::Namespace(name, items)]);
            self.items.extend(items);
        }
    }

    fn using(&mut self, mut decl: Decl<'a>) {
        self.cursor.eat("typename");
        decl.start = self.cursor.at;
        self.name(&mut decl);
        if self.cursor.eat("=") {
            (decl.kind, decl.start) = (DeclKind::Alias, self.cursor.at);
        } else {
            (decl.kind, decl.qualifier) = (DeclKind::Using, None);
            // `using Base::Base;` in a class.
            let before =
                &self.cursor.tokens[decl.start..self.cursor.at.saturating_sub(1).max(decl.start)];
            if !self.class.is_empty() && before.iter().any(|token| token.text == decl.name) {
                decl.name = CONSTRUCTOR;
            }
        }
        self.cursor.skip_to(&[";"]);
        self.finish(Decl { at: self.cursor.at, ..decl });
    }

    fn specifiers(&mut self, decl: &mut Decl<'a>) {
        let mut has_type = false;
        loop {
            self.cursor.skip_attributes();
            match self.cursor.text() {
                word if let Some(mark) = Mark::parse(word) => decl.marks.add(mark),
                "const" | "volatile" | "\"C\"" | "\"C++\"" => {}
                word if is_type_word(word) => has_type = true,
                "decltype" => {
                    self.cursor.bump();
                    self.cursor.skip();
                    if self.cursor.is("::") {
                        self.name(&mut Decl::default());
                    }
                    has_type = true;
                    continue;
                }
                "struct" | "class" | "union" | "enum" => {
                    self.tag(*decl);
                    has_type = true;
                    continue;
                }
                _ => {
                    let (before, mut probe) = (self.cursor, *decl);
                    if !self.name(&mut probe) {
                        return;
                    }
                    // A name that another follows is a type, or a macro from a missing header.
                    let is_followed = self.cursor.is("*")
                        || self.cursor.peek().is_name() && !self.cursor.is_attribute();
                    if !is_followed
                        && (has_type
                            || self.cursor.is("(")
                                && self.cursor.ahead(1) != "*"
                                && self.cursor.ahead(1) != "&")
                        || probe.name == CONVERSION
                    {
                        return self.cursor = before;
                    }
                    has_type = true;
                    continue;
                }
            }
            self.cursor.bump();
        }
    }

    /// `struct`, `class`, `union` or `enum`, up to the end of its body if it has one.
    pub fn tag(&mut self, outer: Decl<'a>) {
        let mut decl = Decl { start: self.cursor.at, at: self.cursor.at, ..outer };
        let is_enum = self.cursor.bump().text == "enum";
        let _ = is_enum && (self.cursor.eat("class") || self.cursor.eat("struct"));
        self.cursor.skip_attributes();
        self.name(&mut decl);
        self.cursor.eat("final");
        if self.cursor.is(":") {
            decl.colon = Some(self.cursor.at);
            self.cursor.skip_to(&["{", ";"]);
        }
        if self.cursor.is("{") {
            decl.body = Some(self.cursor.at);
            self.cursor.skip();
            self.cursor.skip_attributes();
        }
        if decl.name == CONSTRUCTOR {
            decl.name = self.class;
        }
        // `typedef struct { … } name;` gives the struct that name.
        if decl.name.is_empty() && decl.marks.has(Mark::Typedef) && self.cursor.is_identifier() {
            decl.declarator = Some(self.cursor.at);
        }
        if decl.kind != DeclKind::Instantiation {
            decl.kind = if is_enum { DeclKind::Enum } else { DeclKind::Class };
        }
        if decl.body.is_some() || self.cursor.is(";") && !decl.marks.has(Mark::Friend) {
            self.push(decl);
        } else if decl.marks.has(Mark::Typedef) {
            self.push(Decl { header: None, ..decl });
        }
    }

    /// A qualified name. Gives whether there was one.
    fn name(&mut self, decl: &mut Decl<'a>) -> bool {
        let (cursor, mut owner) = (&mut self.cursor, self.class);
        let first = cursor.at;
        cursor.eat("::");
        loop {
            cursor.eat("template");
            let at = cursor.at;
            let name = if cursor.eat("operator") {
                match cursor.operator_name() {
                    "" | "new" => {
                        cursor.skip_to(&["(", ";"]);
                        CONVERSION
                    }
                    symbol => symbol,
                }
            } else if cursor.eat("~") {
                cursor.bump();
                DESTRUCTOR
            } else if cursor.is_identifier() {
                cursor.bump().text
            } else {
                return at != first;
            };
            (decl.name, decl.at, decl.qualifier) =
                (name, at, Some(first).filter(|&first| first != at));
            decl.args = Some(cursor.at).filter(|_| cursor.skip_angles());
            if !cursor.eat("::") {
                if name == owner && cursor.is("(") {
                    decl.name = CONSTRUCTOR;
                }
                return true;
            }
            owner = name;
        }
    }

    /// Gives whether another declarator may follow.
    fn declarator(&mut self, mut decl: Decl<'a>) -> bool {
        decl.declarator = Some(self.cursor.at);
        let mut after_parentheses = None;
        loop {
            self.cursor.skip_attributes();
            match self.cursor.text() {
                "*" | "&" | "&&" | "const" | "volatile" => {}
                word if let Some(mark) = Mark::parse(word) => decl.marks.add(mark),
                "(" => drop(after_parentheses.get_or_insert(self.cursor.closer() + 1)),
                _ => break,
            }
            self.cursor.bump();
        }
        let is_named = self.name(&mut decl);
        if let Some(after) = after_parentheses {
            self.cursor = self.cursor.to(after);
        } else if !is_named && !self.cursor.is(":") {
            return false;
        }
        if decl.marks.has(Mark::Typedef) {
            decl.kind = DeclKind::Alias;
        } else if self.cursor.is("(") && after_parentheses.is_none() && !self.holds_arguments() {
            if decl.kind == DeclKind::Variable {
                decl.kind = DeclKind::Function;
            }
            self.function(&mut decl);
            self.push(decl);
            return decl.body.is_none();
        }
        self.cursor.skip_term_to(&[",", ";", "__global__"]);
        self.push(decl);
        true
    }

    /// Whether the parentheses here start with a value, as in `const float x(1.5);`.
    fn holds_arguments(&self) -> bool {
        let first = self.cursor.to(self.cursor.at + 1).peek();
        matches!(first.kind, Kind::Number | Kind::String | Kind::Char) || first.text == "-"
    }

    fn function(&mut self, decl: &mut Decl<'a>) {
        let cursor = &mut self.cursor;
        decl.params = Some(cursor.at);
        cursor.skip();
        loop {
            cursor.skip_attributes();
            match cursor.text() {
                "const" | "volatile" | "&" | "&&" | "override" | "final" | "noexcept" | "throw"
                | "(" => cursor.skip(),
                "->" | "requires" => cursor.skip_to(&["{", ";", "="]),
                "=" => {
                    decl.marks.add(if cursor.ahead(1) == "default" {
                        Mark::Defaulted
                    } else {
                        Mark::Deleted
                    });
                    return cursor.skip_to(&[";"]);
                }
                ":" => {
                    decl.colon = Some(cursor.at);
                    while cursor.eat(":") || cursor.eat(",") {
                        cursor.skip_to(&["(", "{", ";"]);
                        cursor.skip();
                    }
                }
                "{" => {
                    decl.body = Some(cursor.at);
                    return cursor.skip();
                }
                _ => return,
            }
        }
    }
}
