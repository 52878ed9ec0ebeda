//! The parser and type checker, which are one pass: C++ cannot be parsed without knowing names.
//!
//! The outline of a unit fills the scopes with declarations that nobody has read yet. Each is read
//! from its tokens when a kernel first reaches it, and a template is read again for each list of
//! arguments. So every type is concrete when an expression is parsed, and the result is the typed
//! tree itself.

mod builtin;
mod call;
mod cast;
mod class;
mod construct;
mod convert;
mod deduce;
mod definition;
mod expr;
mod function;
mod global;
mod goto;
mod init;
mod kernel;
mod lambda;
mod launch;
mod local;
mod member;
mod name;
mod operator_call;
mod operators;
mod output;
mod overload;
mod pack;
mod pattern;
mod primary;
mod print;
mod range;
mod rank;
mod scope;
mod shift;
mod signature;
mod specialisation;
mod specifier;
mod stmt;
mod template;
mod unsupported;
mod value;

use std::mem::replace;

use bumpalo::Bump;
use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::ir::Table;
use gridfold_tree::{Expr, Function, LabelId, LocalId, Span, Ty};
use rustc_hash::FxHashMap;

use self::class::Class;
use self::global::Enum;
use self::output::Output;
use self::pack::Element;
use self::scope::{Declared, GLOBAL, Scope, ScopeId};
use self::signature::Signature;
use self::value::Value;
use crate::error::{Result, refuse};
use crate::limits;
use crate::preprocess::Unit;
use crate::syntax::{Cursor, Outliner, Position};
use crate::types::{Arg, Base, CType, ClassId, DeclId, EnumId, SignatureId};

/// A declaration, with its template arguments if it takes any.
type Instance<'a> = (DeclId, &'a [Arg<'a>]);

pub struct Checker<'a> {
    arena: &'a Bump,
    unit: &'a Unit<'a>,
    /// The positions of the tokens that carry a doubt, in order.
    doubts: Vec<Position>,

    cursor: Cursor<'a>,
    scope: ScopeId,
    /// Whether a `>` here closes a list of template arguments.
    in_angles: bool,
    frame: Frame<'a>,

    scopes: Table<ScopeId, Scope<'a>>,
    decls: Table<DeclId, Declared<'a>>,
    classes: Table<ClassId, Class<'a>>,
    enums: Table<EnumId, Enum<'a>>,
    signatures: Table<SignatureId, Signature<'a>>,
    /// By name: the members that are defined outside their class or namespace.
    outside: FxHashMap<&'a str, Vec<DeclId>>,
    /// By the position of their keyword: the classes and enums that a specifier defines.
    tags: FxHashMap<(ScopeId, Position), DeclId>,
    known_types: FxHashMap<Instance<'a>, CType<'a>>,
    known_signatures: FxHashMap<Instance<'a>, SignatureId>,
    known_definitions: FxHashMap<SignatureId, SignatureId>,
    /// The names that were found to be types, with the position after each.
    known_names: FxHashMap<(ScopeId, Position), (CType<'a>, Position)>,

    out: Output<'a>,
    budget: Budget,
}

/// The function whose body is being read, or a stand-in for an expression outside any.
struct Frame<'a> {
    id: u64,
    function: Function,
    /// What `__func__` gives.
    name: &'a str,
    /// `*this`.
    object: Option<Value<'a>>,
    /// In a constructor, the object that every `return` gives.
    constructed: Option<Expr>,
    result: CType<'a>,
    /// For a variable that holds an address as an integer, the pointer that it came from.
    origins: FxHashMap<LocalId, Expr>,
    /// Where `break` and `continue` go.
    targets: Targets,
    gotos: Vec<goto::Jumps<'a>>,
    /// False in host code and under `sizeof`, where only types and constants matter.
    is_evaluated: bool,
    /// What stands for the spans of the library, whose own are empty.
    site: Span,
}

#[derive(Clone, Copy, Default)]
struct Targets {
    on_break: Option<LabelId>,
    on_continue: Option<LabelId>,
}

/// How much of each limit the current kernel has used.
#[derive(Default)]
struct Budget {
    steps: u64,
    depth: usize,
    operators: usize,
    frames: u64,
    /// Once a limit is passed everything fails, even where errors only rule out an overload.
    failure: Option<Diagnostic>,
}

impl Frame<'_> {
    fn new(id: u64) -> Self {
        Self {
            id,
            function: Function::new("", Ty::unit(), Span::default()),
            name: "",
            object: None,
            constructed: None,
            result: Base::Void.into(),
            origins: FxHashMap::default(),
            targets: Targets::default(),
            gotos: Vec::new(),
            is_evaluated: true,
            site: Span::default(),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn new(arena: &'a Bump, unit: &'a Unit<'a>) -> Self {
        let cursor = Cursor::new(arena, &unit.tokens);
        let mut this = Self {
            arena,
            unit,
            doubts: (0..unit.tokens.len()).filter(|&at| unit.tokens[at].doubt.is_some()).collect(),
            cursor,
            scope: GLOBAL,
            in_angles: false,
            frame: Frame::new(0),
            scopes: Table::from_iter([Scope::global()]),
            decls: Table::default(),
            classes: Table::default(),
            enums: Table::default(),
            signatures: Table::default(),
            outside: FxHashMap::default(),
            tags: FxHashMap::default(),
            known_types: FxHashMap::default(),
            known_signatures: FxHashMap::default(),
            known_definitions: FxHashMap::default(),
            known_names: FxHashMap::default(),
            out: Output::default(),
            budget: Budget::default(),
        };
        this.declare(Outliner::new(cursor, "").all(unit.tokens.len() - 1), GLOBAL);
        this
    }

    /// Starts afresh on a kernel, or on a host function.
    fn reset(&mut self) {
        self.out = Output::default();
        self.budget = Budget { frames: self.budget.frames, ..Budget::default() };
    }

    fn span(&self) -> Span {
        self.span_at(self.cursor.at)
    }

    fn span_at(&self, at: Position) -> Span {
        let span = self.cursor.to(at).peek().span;
        if span.line == 0 { self.frame.site } else { span }
    }

    fn is_library(&self, at: Position) -> bool {
        self.cursor.to(at).peek().span.line == 0
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.cursor.text() {
            "" => "the end of the file".into(),
            text => format!("`{text}`"),
        };
        let remedy = "correct it; if it is valid C++, write it more plainly";
        refuse(self.span(), format!("expected {what}, found {found}"), remedy)
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.cursor.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// Refuses tokens that a failed directive may have changed.
    fn trust(&self, start: Position, end: Position) -> Result<()> {
        let first = self.doubts.get(self.doubts.partition_point(|&at| at < start));
        match first.filter(|&&at| at < end).and_then(|&at| self.unit.tokens[at].doubt) {
            Some(problem) => Err(self.unit.problems[problem as usize].clone().into()),
            None => Ok(()),
        }
    }

    fn exceed<T>(&mut self, cause: String, remedy: &str) -> Result<T> {
        let failure = Diagnostic::error(self.span(), cause, remedy);
        Err(self.budget.failure.get_or_insert(failure).clone().into())
    }

    fn spend(&mut self, steps: u64) -> Result<()> {
        self.budget.steps = self.budget.steps.saturating_add(steps);
        if self.budget.steps > limits::STEPS || self.budget.failure.is_some() {
            let cause = format!("this kernel takes more than {} steps to check", limits::STEPS);
            return self
                .exceed(cause, "look for a template that multiplies itself, or split the kernel");
        }
        Ok(())
    }

    /// Every cycle of the parser goes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.budget.depth >= limits::DEPTH {
            let cause =
                format!("code, calls and templates nest more than {} deep here", limits::DEPTH);
            return self
                .exceed(cause, "look for a definition that refers to itself, or flatten the code");
        }
        self.budget.depth += 1;
        let result = read(self);
        self.budget.depth -= 1;
        result
    }

    /// Reads from another place, and comes back.
    fn read_at<T>(
        &mut self,
        at: Position,
        scope: ScopeId,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let saved = (self.cursor, self.scope, self.in_angles);
        (self.cursor, self.scope, self.in_angles) = (self.cursor.to(at), scope, false);
        let result = self.nested(read);
        (self.cursor, self.scope, self.in_angles) = saved;
        result
    }

    /// Reads outside the current function. An error in the library is put where it was used.
    fn in_new_frame<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.frames += 1;
        let (span, operators) = (self.span(), self.budget.operators);
        let saved = replace(&mut self.frame, Frame::new(self.budget.frames));
        let result = read(self);
        (self.frame, self.budget.operators) = (saved, operators);
        result.map_err(|mut error| {
            if error.span.line == 0 {
                error.span = span;
            }
            error
        })
    }

    /// Reads part of a declaration, which cannot see the current function.
    fn read_apart<T>(
        &mut self,
        at: Position,
        scope: ScopeId,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.in_new_frame(|this| this.read_at(at, scope, read))
    }

    fn unevaluated<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.evaluated(false, read)
    }

    fn evaluated<T>(
        &mut self,
        is_evaluated: bool,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let saved = replace(&mut self.frame.is_evaluated, is_evaluated);
        let result = read(self);
        self.frame.is_evaluated = saved;
        result
    }

    /// Reads between two brackets.
    fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        let saved = replace(&mut self.in_angles, open == "<");
        let result = self.nested(read);
        self.in_angles = saved;
        let value = result?;
        self.expect(close)?;
        Ok(value)
    }

    /// Reads a list between two brackets, with commas.
    fn separated<T>(
        &mut self,
        brackets: [&str; 2],
        read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let elements = self.elements_between(brackets, read)?;
        elements.into_iter().map(|element| self.known_element(element)).collect()
    }

    /// Like [`Self::separated`], but packs may still be unknown.
    fn elements_between<T>(
        &mut self,
        brackets: [&str; 2],
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<Element<T>>> {
        self.enclosed(brackets, |this| {
            let (mut items, before, mut most) = (Vec::new(), this.budget.operators, 0);
            while !this.cursor.is(brackets[1]) {
                items.extend(this.list_item(brackets[1], &mut read)?);
                most = most.max(replace(&mut this.budget.operators, before));
                if !this.cursor.eat(",") {
                    break;
                }
            }
            this.budget.operators = most.max(before);
            Ok(items)
        })
    }
}

const PARENS: [&str; 2] = ["(", ")"];
const SQUARE: [&str; 2] = ["[", "]"];
const BRACES: [&str; 2] = ["{", "}"];
const ANGLES: [&str; 2] = ["<", ">"];
