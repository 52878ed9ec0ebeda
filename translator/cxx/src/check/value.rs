//! An expression of the tree, with what C++ knows about it.

use std::mem::replace;

use gridfold_tree::{Const, Expr, ExprKind, Intrinsic, Mutability, Span, Stmt, Ty, Yields};

use super::Checker;
use crate::error::{Result, refuse};
use crate::types::{Base, CType, Number};

#[derive(Clone)]
pub struct Value<'a> {
    pub expr: Expr,
    /// Never a reference.
    pub ty: CType<'a>,
    pub is_lvalue: bool,
    /// An rvalue that is some object itself, as what `std::move` gives.
    pub is_expiring: bool,
    /// An assignment or a prefix `++` or `--`, which nothing has read yet.
    pub is_assignment: bool,
    /// Its value, if that is a scalar known now, and evaluating it has no effect.
    pub constant: Option<Const>,
    /// For a field or a reference variable, the type that `decltype` gives.
    pub declared: Option<CType<'a>>,
}

/// An argument or an initialiser.
#[derive(Clone)]
pub enum Operand<'a> {
    Value(Value<'a>),
    /// `{a, b}`.
    List(Vec<Operand<'a>>, Span),
    /// `.name = a`, within a list.
    Designated(&'a str, Box<Operand<'a>>),
    /// In host code, an argument that could not be read. It fits every parameter.
    Unknown(Span),
}

impl<'a> Operand<'a> {
    pub fn span(&self) -> Span {
        match self {
            Self::Value(value) => value.span(),
            Self::List(_, span) | Self::Unknown(span) => *span,
            Self::Designated(_, operand) => operand.span(),
        }
    }

    pub fn value(&self) -> Option<&Value<'a>> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

pub fn only_value<'o, 'a>(operands: &'o [Operand<'a>]) -> Option<&'o Value<'a>> {
    if let [only] = operands { only.value() } else { None }
}

impl<'a> From<Value<'a>> for Operand<'a> {
    fn from(value: Value<'a>) -> Self {
        Self::Value(value)
    }
}

impl<'a> Value<'a> {
    pub fn rvalue(expr: Expr, ty: impl Into<CType<'a>>) -> Self {
        Self {
            expr,
            ty: ty.into(),
            is_lvalue: false,
            is_expiring: false,
            is_assignment: false,
            constant: None,
            declared: None,
        }
    }

    pub fn lvalue(expr: Expr, ty: CType<'a>) -> Self {
        Self { is_lvalue: true, ..Self::rvalue(expr, ty) }
    }

    pub fn void(expr: Expr) -> Self {
        Self::rvalue(expr, Base::Void)
    }

    pub fn constant(constant: Const, ty: impl Into<CType<'a>>, span: Span) -> Self {
        Self::rvalue(Expr::constant(constant, span), ty).known(Some(constant))
    }

    /// What a call gives, whose result is declared as `ty`.
    pub fn result(expr: Expr, ty: CType<'a>) -> Self {
        match ty.base {
            Base::Ref(to) => Self::lvalue(follow(expr), *to),
            Base::RvalueRef(to) => Self { is_expiring: true, ..Self::rvalue(follow(expr), *to) },
            Base::Class(_) => Self::rvalue(expr, ty),
            _ => Self::rvalue(expr, ty.bare()),
        }
    }

    /// Like [`Self::result`], but only its type and category mean anything.
    pub fn stand_in(ty: CType<'a>) -> Self {
        let value = Self::rvalue(Expr::unit(Span::default()), ty.unreferenced());
        let is_expiring = matches!(ty.base, Base::RvalueRef(_));
        Self { is_lvalue: matches!(ty.base, Base::Ref(_)), is_expiring, ..value }
    }

    /// What the name of a variable or a field gives, which is declared as `ty`.
    pub fn variable(place: Expr, ty: CType<'a>) -> Self {
        match ty.referent() {
            Some(to) => Self { declared: Some(ty), ..Self::lvalue(follow(place), to) },
            None => Self::lvalue(place, ty),
        }
    }

    #[must_use]
    pub fn known(self, constant: Option<Const>) -> Self {
        Self { constant, ..self }
    }

    #[must_use]
    pub fn at(mut self, span: Span) -> Self {
        self.expr.span = span;
        if let ExprKind::Deref(inner) | ExprKind::Field(inner, _) = &mut self.expr.kind {
            inner.span = span;
        }
        self
    }

    pub fn span(&self) -> Span {
        self.expr.span
    }

    /// The place to read or write. A thread's own `volatile` variables need no care.
    pub fn accessed(self) -> Expr {
        if !self.is_lvalue || !self.ty.cv.is_volatile || is_private(&self.expr) {
            return self.expr;
        }
        let (ty, span) = (self.expr.ty.clone(), self.span());
        Expr::new(ExprKind::Volatile(self.expr.into()), ty, span)
    }

    /// Whether this names an object that exists already.
    pub fn is_object(&self) -> bool {
        self.is_lvalue || self.is_expiring
    }

    /// The place that an assignment or `++x` has changed. The tree has these as plain values.
    pub fn assigned_place(&self) -> Option<&Expr> {
        match &self.expr.kind {
            ExprKind::Assign { place, .. } => Some(&**place),
            ExprKind::Update(update) if update.yields == Yields::New => Some(&update.place),
            _ => None,
        }
        .filter(|place| self.is_assignment && is_repeatable(place))
    }

    /// An assignment as the lvalue that C++ takes it for.
    #[must_use]
    pub fn with_identity(self) -> Self {
        let Some(place) = self.assigned_place().cloned() else { return self };
        let ty = self.ty;
        Self::lvalue(place, ty).after(vec![Stmt::Expr(self.discarded())])
    }

    /// The same lvalue, once some statements have run.
    #[must_use]
    pub fn after(self, stmts: Vec<Stmt>) -> Self {
        let (span, ty) = (self.span(), self.ty);
        let reference = self.borrowed(ty.cv.mutability());
        Self::lvalue(Expr::block(stmts, Some(reference), span).deref(), ty)
    }

    /// A reference to this. A temporary is copied first, even if the tree has it as a place.
    pub fn borrowed(self, mutability: Mutability) -> Expr {
        let (span, is_object) = (self.span(), self.is_object());
        match self.expr.kind {
            ExprKind::Deref(inner)
                if is_object && inner.ty == Ty::reference(mutability, self.expr.ty.clone()) =>
            {
                *inner
            }
            _ if is_object || !self.expr.is_place() => self.expr.borrow(mutability),
            _ => Expr::block(Vec::new(), Some(self.expr), span).borrow(mutability),
        }
    }

    /// As a statement, whose value nobody needs.
    pub fn discarded(self) -> Expr {
        discard(self.expr)
    }

    pub fn is_null(&self) -> bool {
        let is_zero = matches!(self.expr.kind, ExprKind::Const(constant) if !constant.is_true());
        self.ty.base == Base::Null
            || is_zero
                && matches!(self.ty.base, Base::Number(number) if (Number::Int..=Number::ULongLong).contains(&number))
    }
}

/// What a pointer or a reference leads to.
pub fn follow(pointer: Expr) -> Expr {
    match pointer.kind {
        ExprKind::Borrow(place) => *place,
        _ => pointer.deref(),
    }
}

/// `c ? a : b` and `a, b` are built as places, which most uses only read.
fn without_references(mut expr: Expr) -> Expr {
    if let ExprKind::Deref(choice) = &mut expr.kind
        && let (Ty::Ref(..), ExprKind::If { then, otherwise: Some(otherwise), .. }) =
            (&choice.ty, &mut choice.kind)
    {
        for side in [then, otherwise] {
            **side = without_references(follow(replace(side, Expr::unit(expr.span))));
        }
        expr.kind = replace(&mut choice.kind, ExprKind::Zero);
    } else if let ExprKind::Deref(comma) = &mut expr.kind
        && let (Ty::Ref(..), ExprKind::Block(block)) = (&comma.ty, &mut comma.kind)
        && let (None, Some(last)) = (block.label, &mut block.value)
    {
        **last = without_references(follow(replace(last, Expr::unit(expr.span))));
        expr.kind = replace(&mut comma.kind, ExprKind::Zero);
    }
    expr
}

/// Whether an expression names the variable that `place` is, or is a field of.
pub fn mentions_variable_of(expr: &Expr, place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Field(whole, _) => mentions_variable_of(expr, whole),
        ExprKind::Local(local) => {
            expr.any(&|part| matches!(&part.kind, ExprKind::Local(used) if used == local))
        }
        _ => false,
    }
}

fn is_private(place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Field(base, _) | ExprKind::Index(base, _) => is_private(base),
        kind => matches!(kind, ExprKind::Local(_)),
    }
}

fn discard(mut expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Assign { .. } => {}
        ExprKind::Update(ref mut update) => update.yields = Yields::Nothing,
        ExprKind::Block(ref mut block) if block.label.is_none() => {
            let last = block.value.take().filter(|value| !is_simple(value));
            block.stmts.extend(last.map(|value| Stmt::Expr(discard(*value))));
            if let [Stmt::Expr(only)] = &block.stmts[..] {
                return only.clone();
            }
        }
        // `a += b;` on a class gives a reference, which must not be read.
        ExprKind::Deref(reference) if matches!(reference.ty, Ty::Ref(..)) => return *reference,
        _ => return expr,
    }
    Expr { ty: Ty::unit(), ..expr }
}

/// Whether an expression is cheap and has no effect, so that it may be repeated or dropped.
pub fn is_simple(expr: &Expr) -> bool {
    use Intrinsic::Launch;
    match &expr.kind {
        ExprKind::Const(_) | ExprKind::Zero | ExprKind::Local(_) | ExprKind::Static(_) => true,
        ExprKind::Intrinsic(Launch(..), _) => true,
        ExprKind::Deref(inner) => matches!(inner.ty, Ty::Ref(..)) && is_simple(inner),
        ExprKind::Field(inner, _) | ExprKind::Borrow(inner) | ExprKind::Cast(inner) => {
            is_simple(inner)
        }
        ExprKind::Aggregate(parts) => {
            parts.iter().all(|part| !matches!(part.kind, ExprKind::Field(..)) && is_simple(part))
        }
        _ => false,
    }
}

/// Whether evaluating an expression changes nothing.
pub fn is_repeatable(expr: &Expr) -> bool {
    use ExprKind::{Assign, Call, Intrinsic, Update};
    !expr.any(&|part| match &part.kind {
        Intrinsic(_, args) => !args.is_empty(),
        kind => matches!(kind, Assign { .. } | Update(_) | Call(..)),
    })
}

impl<'a> Checker<'a> {
    /// A value whose contents are unspecified, or are all zeros.
    pub(super) fn filled(
        &mut self,
        kind: ExprKind,
        ty: CType<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        if let (ExprKind::Zero, Some(number)) = (&kind, self.number_of(ty))
            && !number.is_half()
        {
            return Ok(Value::constant(Const::zero(number.scalar()), ty.bare(), span));
        }
        Ok(Value::rvalue(Expr::new(kind, self.tree_type(ty, span)?, span), ty))
    }

    /// The arithmetic type of a number or an enum.
    pub(super) fn number_of(&self, ty: CType<'a>) -> Option<Number> {
        match ty.base {
            Base::Number(number) => Some(number),
            Base::Enum(id) => Some(self.enums[id].number),
            _ => None,
        }
    }

    /// Reads an lvalue. An array becomes a pointer to its first element.
    pub(super) fn read(&self, value: Value<'a>) -> Value<'a> {
        let (ty, constant) = (value.ty.decayed(self.arena), value.constant);
        match value.ty.element() {
            Some(element) => Value::rvalue(value.expr.decay(element.cv.mutability()), ty),
            None => Value::rvalue(without_references(value.accessed()), ty).known(constant),
        }
    }

    /// Runs an expression now, giving constants or aggregates of them.
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Expr> {
        use ExprKind::{Aggregate, Const, Zero};
        if !expr.any(&|part| !matches!(part.kind, Const(_) | Zero | Aggregate(_))) {
            return Ok(expr.clone());
        }
        self.spend(200)?;
        Ok(gridfold_tree::evaluate(&self.out.program, Some(&self.frame.function), expr)?)
    }

    /// The value of a scalar, if it can be known now.
    pub(super) fn try_constant(&mut self, value: &Value<'a>) -> Option<Const> {
        self.number_of(value.ty).filter(|number| !number.is_half())?;
        if value.constant.is_some()
            || value.expr.any(&|part| matches!(part.kind, ExprKind::Local(_) | ExprKind::Panic(_)))
        {
            return value.constant;
        }
        if let ExprKind::Const(constant) = self.evaluate(&value.expr).ok()?.kind {
            Some(constant)
        } else {
            None
        }
    }

    pub(super) fn require_constant(&mut self, value: &Value<'a>) -> Result<Const> {
        let remedy = "use a literal, a macro, a `constexpr` or a template argument";
        self.try_constant(value)
            .map_or_else(|| refuse(value.span(), "this must be a constant", remedy), Ok)
    }

    pub(super) fn integer_constant(&mut self) -> Result<i128> {
        let value = self.evaluated(true, Self::conditional)?;
        let value = self.integer(value)?;
        Ok(self.require_constant(&value)?.as_int())
    }
}
