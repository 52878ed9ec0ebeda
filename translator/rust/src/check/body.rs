//! A checked body: every name is resolved, every adjustment is explicit, and every node has a type,
//! which may hold variables until the whole body has been seen.

use std::rc::Rc;

use gridfold_tree::{BinaryOp, CompareOp, Format, Mutability, Span, UnaryOp};

use super::defs::DefId;
use super::types::Ty;

/// A variable, among those of all bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalId(pub usize);

/// A loop or a labelled block, among those of all bodies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub id: usize,
    pub name: Option<String>,
}

pub struct Local {
    pub name: String,
    pub ty: Ty,
    pub span: Span,
    pub is_mutable: bool,
}

/// A function or a const, with all its generic arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub def: DefId,
    pub args: Vec<Ty>,
}

pub struct Body {
    pub params: Vec<Pat>,
    pub result: Ty,
    pub value: Expr,
}

/// A closure, or one call's copy of a function that returns `impl Trait`.
pub struct Closure {
    pub body: Rc<Body>,
    pub captures: Vec<Capture>,
    pub is_move: bool,
}

#[derive(Clone, Copy)]
pub struct Capture {
    pub local: LocalId,
    /// Whether the closure may change the variable itself, as opposed to what it leads to.
    pub is_changed: bool,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Arithmetic(BinaryOp),
    /// `+=` and its relatives.
    Update(BinaryOp),
    Compare(CompareOp),
}

/// Operators, `Deref` and `Index` call a trait's method where their operands' types need it.
#[derive(Clone)]
pub enum Kind {
    Error,
    /// An integer, a `bool` or a `char`.
    Int(i128),
    /// An integer above `i128::MAX`.
    Huge(u128),
    /// The digits, which are rounded only once the type is known.
    Float(String),
    Str(String),
    /// The value of a const parameter.
    Param(Ty),
    Const(Item),
    /// `const { .. }`.
    Evaluated(Box<Expr>),
    /// A function or a constructor, which its type identifies.
    Nothing,
    Local(LocalId),
    /// A struct, a variant, a tuple or an array. Fields come with their positions, in the order of
    /// their evaluation. The base gives the rest.
    Build {
        variant: usize,
        fields: Vec<(usize, Expr)>,
        base: Option<Box<Expr>>,
    },
    Repeat(Box<Expr>),
    Closure(usize),

    Field(Box<Expr>, usize),
    Deref(Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Borrow(Mutability, Box<Expr>),
    /// The place of an array, as a slice.
    Unsize(Box<Expr>),
    /// An expression that never finishes, as any type.
    Absurd(Box<Expr>),

    Unary(UnaryOp, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),

    Call(Item, Vec<Expr>),
    /// A call of a closure or of a function value.
    Invoke(Box<Expr>, Vec<Expr>),
    Assert(Box<Expr>, String),
    Panic(String),
    Print(Format, Vec<Expr>),

    Block(Option<Label>, Vec<Stmt>, Option<Box<Expr>>),
    /// All the conditions must hold, from left to right.
    If(Vec<Condition>, Box<Expr>, Option<Box<Expr>>),
    Match(Box<Expr>, Vec<Arm>),
    /// Repeats while all the conditions hold, or until the `bool` after the body does.
    Loop {
        label: Label,
        conditions: Vec<Condition>,
        body: Box<Expr>,
        until: Option<Box<Expr>>,
    },
    /// `for pattern in start..end`.
    Count(Label, Box<Pat>, Box<[Expr; 2]>, Box<Expr>),
    Break(Label, Option<Box<Expr>>),
    Continue(Label),
    Return(Option<Box<Expr>>),
}

#[derive(Clone)]
pub enum Stmt {
    Let { pattern: Pat, value: Option<Expr>, otherwise: Option<Box<Expr>> },
    Expr(Expr),
}

#[derive(Clone)]
pub struct Condition {
    /// Without one, the value is a `bool`.
    pub pattern: Option<Pat>,
    pub value: Expr,
}

#[derive(Clone)]
pub struct Arm {
    pub pattern: Pat,
    pub guard: Vec<Condition>,
    pub body: Expr,
}

#[derive(Clone)]
pub struct Pat {
    pub kind: PatKind,
    /// Of the place that is matched.
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone)]
pub enum PatKind {
    Wild,
    Bind {
        local: LocalId,
        by_ref: Option<Mutability>,
        inner: Option<Box<Pat>>,
    },
    Deref(Box<Pat>),
    /// A variant, a struct or a tuple, and some of its fields by position.
    Fields(usize, Vec<(usize, Pat)>),
    /// A literal or a const.
    Value(Box<Expr>),
    Range {
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        is_inclusive: bool,
    },
    Or(Vec<Pat>),
    /// An array or a slice. `rest` is the position of `..` among the parts, whose own pattern
    /// matches all that lies between the others.
    Elements {
        parts: Vec<Pat>,
        rest: Option<usize>,
    },
}

impl Expr {
    /// An expression around this one, at the same place in the source.
    pub fn wrap(self, ty: Ty, kind: impl FnOnce(Box<Self>) -> Kind) -> Self {
        let span = self.span;
        Self { kind: kind(Box::new(self)), ty, span }
    }

    /// The value of this expression, which is no longer a place.
    pub fn into_value(self) -> Self {
        let ty = self.ty;
        self.wrap(ty, |value| Kind::Block(None, Vec::new(), Some(value)))
    }

    /// The variable that this is, or is a field of.
    pub fn variable(&self) -> Option<LocalId> {
        match &self.kind {
            Kind::Local(local) => Some(*local),
            Kind::Field(base, _) => base.variable(),
            _ => None,
        }
    }

    pub fn is_place(&self) -> bool {
        match &self.kind {
            Kind::Local(_) | Kind::Deref(_) | Kind::Index(..) => true,
            Kind::Field(base, _) | Kind::Unsize(base) => base.is_place(),
            _ => false,
        }
    }
}

impl Stmt {
    pub fn binding(pattern: Pat, value: Expr) -> Self {
        Self::Let { pattern, value: Some(value), otherwise: None }
    }
}

impl Pat {
    /// The patterns directly inside this one.
    pub fn parts(&self) -> Vec<&Self> {
        match &self.kind {
            PatKind::Bind { inner: Some(inner), .. } | PatKind::Deref(inner) => vec![inner],
            PatKind::Fields(_, fields) => fields.iter().map(|(_, field)| field).collect(),
            PatKind::Or(parts) | PatKind::Elements { parts, .. } => parts.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn variables(&self) -> Vec<LocalId> {
        let mut all: Vec<_> = self.parts().into_iter().flat_map(Self::variables).collect();
        if let PatKind::Bind { local, .. } = self.kind {
            all.push(local);
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The strongest way in which a variable borrows from the matched place itself.
    pub fn borrow(&self) -> Option<Mutability> {
        let own = match self.kind {
            PatKind::Bind { by_ref, .. } => by_ref,
            PatKind::Deref(_) => return None,
            _ => None,
        };
        strongest(self.parts().into_iter().filter_map(Self::borrow).chain(own))
    }
}

pub fn strongest(borrows: impl Iterator<Item = Mutability>) -> Option<Mutability> {
    borrows.max_by_key(|&borrow| borrow == Mutability::Mut)
}
