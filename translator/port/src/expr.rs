//! Expressions.

use gridfold_core::ir::eval;
use gridfold_tree::Mutability::{self, Mut};
use gridfold_tree::{BinaryOp, CompareOp, Const, Expr, ExprKind, Ty, Type, UnaryOp};

use crate::function::{Body, Form, owner};
use crate::intrinsic::{global_index, launch_value};
use crate::place::{Access, is_volatile, mutability};
use crate::types::literal;

/// The value of a literal, after any casts of it.
pub fn constant(expr: &Expr) -> Option<Const> {
    let ty = expr.ty.as_scalar()?;
    match &expr.kind {
        ExprKind::Const(constant) => Some(*constant),
        ExprKind::Zero | ExprKind::Uninit => Some(Const::zero(ty)),
        ExprKind::Unary(UnaryOp::Neg, inner) => Some(eval::unary(UnaryOp::Neg, constant(inner)?)),
        ExprKind::Cast(inner) => {
            let inner = constant(inner)?;
            let is_nonzero = eval::compare(CompareOp::Ne, inner, Const::zero(inner.ty()));
            Some(if ty == Type::Bool { is_nonzero.into() } else { eval::cast(ty, inner) })
        }
        _ => None,
    }
}

fn is_null(pointer: &Expr) -> bool {
    match &pointer.kind {
        ExprKind::Zero | ExprKind::Uninit => true,
        ExprKind::Cast(inner) => is_null(inner) || inner.ty.pointee().is_none(),
        _ => false,
    }
}

/// Whether Rust takes the expression's type from its surroundings, as it does for `1 + 2`.
pub fn is_flexible(expr: &Expr) -> bool {
    use ExprKind as E;
    match &expr.kind {
        _ if matches!(expr.ty, Ty::Scalar(Type::Bool) | Ty::F16 | Ty::Bf16 | Ty::Struct(_)) => {
            false
        }
        E::Zero | E::Uninit | E::Aggregate(_) | E::Repeat(_) => true,
        E::Unary(_, a) | E::Binary(BinaryOp::Shl | BinaryOp::Shr, a, _) => is_flexible(a),
        E::Binary(_, a, b) | E::If { then: a, otherwise: Some(b), .. } => {
            is_flexible(a) && is_flexible(b)
        }
        E::Block(block) => block.label.is_some() || block.value.as_deref().is_none_or(is_flexible),
        E::Cast(_) if expr.ty.pointee().is_some() => is_null(expr),
        E::Cast(inner) if inner.ty == expr.ty => is_flexible(inner),
        _ => constant(expr).is_some() || expr.ty == Ty::Never,
    }
}

/// A `bool` that has only been made into a number.
fn as_truth(number: &Expr) -> Option<&Expr> {
    match &number.kind {
        _ if number.ty == Ty::BOOL => Some(number),
        ExprKind::Cast(inner) if number.ty.as_scalar().is_some() => as_truth(inner),
        _ => None,
    }
}

impl Body<'_, '_> {
    /// The value. With `pin`, the text alone says what its type is.
    pub fn expr(&mut self, expr: &Expr, pin: bool) -> String {
        match constant(expr) {
            Some(constant) => literal(constant, pin),
            None if expr.ty.pointee().is_some() => self.cursor(expr, mutability(&expr.ty), pin),
            None => self.unconverted(expr, pin),
        }
    }

    /// The value as an element or a field.
    pub fn stored(&mut self, expr: &Expr, pin: bool) -> String {
        match constant(expr) {
            _ if expr.ty != Ty::BOOL => self.expr(expr, pin),
            Some(truth) => literal(eval::cast(Type::U8, truth), pin),
            None => format!("({} as u8)", self.expr(expr, true)),
        }
    }

    /// As [`Self::expr`], for all but what [`Self::cursor`] spells.
    pub fn unconverted(&mut self, expr: &Expr, pin: bool) -> String {
        use ExprKind as E;
        let ty = &expr.ty;
        match &expr.kind {
            E::Const(bits) => format!("{}::from_bits({:#06x})", self.file.ty(ty), bits.bits()),
            E::Zero | E::Uninit => self.file.zero(ty, pin),
            E::Aggregate(parts) => self.aggregate(parts, ty, pin),
            E::Repeat(element) => {
                let len = if let Ty::Array(_, len) = ty { *len } else { 0 };
                format!("[{}; {len}]", self.stored(element, pin))
            }
            E::Local(_)
            | E::Static(_)
            | E::Deref(_)
            | E::Field(..)
            | E::Index(..)
            | E::Volatile(_) => self.read(expr),
            E::Distance(a, b) => self.distance(a, b, ty),
            E::Unary(UnaryOp::Not, operand) if *ty == Ty::BOOL => self.negation(operand),
            E::Unary(UnaryOp::Not, operand) => format!("(!{})", self.expr(operand, pin)),
            E::Unary(_, operand) if let E::Unary(UnaryOp::Neg, inner) = &operand.kind => {
                self.expr(inner, pin)
            }
            E::Unary(_, operand)
                if ty.as_scalar().is_some_and(|ty| ty.is_int() && !ty.is_signed()) =>
            {
                format!("{}.wrapping_neg()", self.expr(operand, true))
            }
            E::Unary(_, operand) => format!("(-{})", self.expr(operand, pin)),
            E::Binary(op, a, b) => match global_index(expr) {
                Some(index) => format!("({index} as {})", self.file.ty(ty)),
                None => {
                    let left = self.expr(a, pin && is_flexible(expr));
                    format!("({left} {} {})", op.symbol(), self.right_operand(*op, b))
                }
            },
            E::Compare(op, a, b) => self.comparison(*op, a, b),
            E::And(a, b) => format!("({} && {})", self.expr(a, false), self.expr(b, false)),
            E::Or(a, b) => format!("({} || {})", self.expr(a, false), self.expr(b, false)),
            E::Cast(operand) if !ty.is_unit() => self.conversion(operand, ty, pin),
            E::Bitcast(operand) => self.bitcast(operand, ty),
            E::Call(function, args) => self.call(*function, args),
            E::Intrinsic(intrinsic, args) => self.intrinsic(*intrinsic, args, ty),
            E::Len(_)
            | E::Subslice { .. }
            | E::InRange(_)
            | E::Borrow(_)
            | E::Offset(..)
            | E::DynamicShared => {
                self.file.refuse(expr.span, "this is Rust already", "use the source as it is")
            }
            _ => self.control(expr, pin),
        }
    }

    pub fn right_operand(&mut self, op: BinaryOp, operand: &Expr) -> String {
        // Nothing gives a shift's count its type.
        let is_small = constant(operand).is_some_and(|count| count.bits() < 64);
        self.expr(operand, matches!(op, BinaryOp::Shl | BinaryOp::Shr) && !is_small)
    }

    /// Whether the place is read and written by atomics.
    pub fn is_atomic(&self, place: &Expr) -> bool {
        let is_word = place.ty.as_scalar().is_some_and(|ty| ty.size() >= 4);
        is_word && is_volatile(place) && owner(place).is_none()
    }

    fn read(&mut self, place: &Expr) -> String {
        if self.is_atomic(place) {
            return format!("atomic_load({})", self.reference(place, Mutability::Const));
        }
        let mut text = self.place(place, Access::Read);
        // No atomic is this narrow, and a plain read could be moved out of a loop that waits on it.
        if is_volatile(place)
            && owner(place).is_none()
            && self.file.program.structs.size(&place.ty) < 4
        {
            text = format!("({{ thread_fence(); {text} }})");
        }
        if self.holds_byte(place) { format!("({text} != 0)") } else { text }
    }

    /// A `whole` of zeros, with the value of a `part` written over its start.
    fn written_over(&mut self, value: &str, part: &Ty, whole: &Ty) -> String {
        let (name, zero) =
            (self.scoped(|this| this.bind_unseen("whole")), self.file.zero(whole, true));
        let write =
            format!("PtrMut::to(&mut {name}).cast::<{}>()[0] = {value};", self.file.stored(part));
        format!("({{ let mut {name} = {zero}; {write} {name} }})")
    }

    fn aggregate(&mut self, parts: &[Expr], ty: &Ty, pin: bool) -> String {
        if let (true, [first]) = (self.file.program.structs.is_union(ty), parts) {
            let value = self.stored(first, false);
            return self.written_over(&value, &first.ty, ty);
        }
        let pins = |position| {
            pin && (matches!(ty, Ty::Tuple(_)) || (position == 0 && ty.element().is_some()))
        };
        let values: Vec<_> =
            parts.iter().enumerate().map(|(at, part)| self.stored(part, pins(at))).collect();
        match ty {
            Ty::Struct(id) => self.file.struct_literal(*id, values),
            Ty::Array(..)
                if parts.len() > 4
                    && parts.iter().all(|part| {
                        constant(part).is_some() && constant(part) == constant(&parts[0])
                    }) =>
            {
                format!("[{}; {}]", values[0], values.len())
            }
            Ty::Array(..) => format!("[{}]", values.join(", ")),
            _ => format!("({})", values.into_iter().map(|value| value + ",").collect::<String>()),
        }
    }

    fn distance(&mut self, a: &Expr, b: &Expr, ty: &Ty) -> String {
        let [a, b] = self.cursors(a, b);
        format!("({a}.offset_from({b}) as {})", self.file.ty(ty))
    }

    /// Two pointers as cursors of one type.
    fn cursors(&mut self, a: &Expr, b: &Expr) -> [String; 2] {
        let both_write = mutability(&a.ty) == Mut && mutability(&b.ty) == Mut;
        [a, b].map(|pointer| {
            self.cursor(pointer, if both_write { Mut } else { Mutability::Const }, true)
        })
    }

    fn comparison(&mut self, op: CompareOp, a: &Expr, b: &Expr) -> String {
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        let [left, right] = if a.ty.pointee().is_none() {
            match as_truth(a).zip(as_truth(b)).filter(|_| is_equality) {
                Some((a, b)) => [a, b].map(|truth| self.expr(truth, false)),
                None => [self.expr(a, is_flexible(a) && is_flexible(b)), self.expr(b, false)],
            }
        } else if is_equality && (is_null(a) || is_null(b)) {
            return self.truth(if is_null(a) { b } else { a }, op == CompareOp::Ne);
        } else {
            self.cursors(a, b)
        };
        format!("({left} {} {right})", op.symbol())
    }

    /// Whether a number is other than zero, or a pointer other than null; or else the opposite.
    fn truth(&mut self, operand: &Expr, holds: bool) -> String {
        if let Some(truth) = as_truth(operand) {
            return if holds { self.expr(truth, false) } else { self.negation(truth) };
        }
        match &operand.kind {
            ExprKind::Cast(inner) if operand.ty.pointee().and(inner.ty.pointee()).is_some() => {
                self.truth(inner, holds)
            }
            _ if operand.ty.pointee().is_some() => {
                let test = match self.named(operand, Form::Slice) {
                    Some(slice) => slice + ".is_empty()",
                    None => self.expr(operand, true) + ".is_null()",
                };
                if holds { format!("(!{test})") } else { test }
            }
            _ => {
                let (value, zero) = (self.expr(operand, true), self.file.zero(&operand.ty, false));
                format!("({value} {} {zero})", if holds { "!=" } else { "==" })
            }
        }
    }

    pub fn negation(&mut self, condition: &Expr) -> String {
        let is_ordered = |ty: &Ty| ty.as_scalar().is_some_and(Type::is_int);
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.expr(inner, false),
            ExprKind::Cast(inner) => self.truth(inner, false),
            ExprKind::Compare(op, a, b)
                if is_ordered(&a.ty) || matches!(op, CompareOp::Eq | CompareOp::Ne) =>
            {
                self.comparison(op.negated(), a, b)
            }
            _ if condition.is_place() && self.holds_byte(condition) => {
                format!("({} == 0)", self.place(condition, Access::Read))
            }
            _ => format!("(!{})", self.expr(condition, false)),
        }
    }

    fn conversion(&mut self, operand: &Expr, to: &Ty, pin: bool) -> String {
        let is_int = |ty: &Ty| ty.as_scalar().is_some_and(Type::is_int);
        let size = |ty: &Ty| ty.as_scalar().map_or(0, Type::size);
        if operand.ty == *to || operand.ty == Ty::Never {
            return self.expr(operand, pin);
        } else if *to == Ty::BOOL {
            return self.truth(operand, true);
        } else if is_int(to) && is_int(&operand.ty) {
            let narrows = size(to) <= size(&operand.ty);
            if let Some(index) = launch_value(operand)
                .filter(|_| size(to) >= 4)
                .or(global_index(operand).filter(|_| narrows))
            {
                return format!("({index} as {})", self.file.ty(to));
            } else if let ExprKind::Distance(a, b) = &operand.kind {
                return self.distance(a, b, to);
            } else if let ExprKind::Cast(inner) = &operand.kind
                && narrows
                && is_int(&inner.ty)
            {
                return self.conversion(inner, to, pin);
            }
        }
        if let (true, Some(number)) =
            (to.is_half(), constant(operand).filter(|c| c.ty().is_float()))
        {
            return format!(
                "{}::from_{}({})",
                self.file.ty(to),
                number.ty(),
                literal(number, false)
            );
        }
        let value = self.expr(operand, true);
        self.convert(value, &operand.ty, to)
    }

    /// Converts the text of a number or a pointer to another number, other than a `bool`.
    pub fn convert(&mut self, value: String, from: &Ty, to: &Ty) -> String {
        let name = self.file.ty(to);
        match (from, to) {
            _ if from == to => value,
            (Ty::Ptr(..) | Ty::Ref(..), _) => format!("({value}.addr() as {name})"),
            (Ty::F16 | Ty::Bf16, _) => self.convert(value + ".to_f32()", &Ty::F32, to),
            (Ty::Scalar(Type::Bool), Ty::Scalar(Type::F32 | Type::F64) | Ty::F16 | Ty::Bf16) => {
                self.convert(format!("({value} as u8)"), &Ty::U8, to)
            }
            (Ty::Scalar(from), Ty::F16 | Ty::Bf16) => {
                let is_wide = *from == Type::F64 || (from.is_int() && *to == Ty::Bf16);
                let via = if is_wide { Type::F64 } else { Type::F32 };
                format!("{name}::from_{via}({})", self.convert(value, &(*from).into(), &via.into()))
            }
            _ => format!("({value} as {name})"),
        }
    }

    fn bitcast(&mut self, operand: &Expr, to: &Ty) -> String {
        let bits = |ty: &Ty| match ty {
            Ty::Scalar(Type::Bool) => None,
            Ty::Scalar(ty) => Some((Ty::from(ty.unsigned()), ty.is_float())),
            Ty::F16 | Ty::Bf16 => Some((Type::U16.into(), true)),
            _ => None,
        };
        let (value, name) = (self.stored(operand, true), self.file.stored(to));
        let structs = &self.file.program.structs;
        match (bits(&operand.ty), bits(to)) {
            (Some((word, from_float)), Some((_, to_float))) => {
                let (value, from) =
                    if from_float { (value + ".to_bits()", &word) } else { (value, &operand.ty) };
                if to_float {
                    format!("{name}::from_bits({})", self.convert(value, from, &word))
                } else {
                    self.convert(value, from, to)
                }
            }
            // The operand may lie where the other type could not.
            _ if structs.align(&operand.ty) < structs.align(to) => {
                self.written_over(&value, &operand.ty, to)
            }
            _ => {
                let read = format!("Ptr::to(&({value})).cast::<{name}>()[0]");
                if *to == Ty::BOOL { format!("({read} != 0)") } else { read }
            }
        }
    }
}
