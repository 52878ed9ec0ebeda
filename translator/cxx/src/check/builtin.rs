//! The few operations from which the library builds the rest, written `__gridfold::name(…)`.

use gridfold_tree::{
    AtomicOp, BinaryOp, Builtin, Const, Expr, ExprKind, Intrinsic, Library, ShuffleMode, Span, Ty,
};

use super::name::Overloads;
use super::value::{Value, follow};
use super::{ANGLES, Checker, PARENS};
use crate::error::{Result, refuse};
use crate::token::Kind;
use crate::types::{Base, CType, Number};

/// The type of a builtin's result.
#[derive(Clone, Copy)]
enum Gives {
    Nothing,
    Number(Number),
    /// That of one of its arguments.
    Argument(usize),
    /// What the first argument points to.
    Pointee,
}

fn intrinsic(name: &str) -> Option<(Intrinsic, Gives)> {
    let (flag, word) = (Gives::Number(Number::Bool), Gives::Number(Number::UInt));
    let atomic = |op| (Intrinsic::Atomic(op), Gives::Pointee);
    let shuffle = |mode| (Intrinsic::Shuffle(mode), Gives::Argument(1));
    Some(match name {
        "lane" => (Intrinsic::Lane, Gives::Number(Number::ULong)),
        "fence" => (Intrinsic::Fence, Gives::Nothing),
        "barrier" => (Intrinsic::Barrier, Gives::Nothing),
        "barrier_count" => (Intrinsic::BarrierCount, word),
        "barrier_and" => (Intrinsic::BarrierAnd, flag),
        "barrier_or" => (Intrinsic::BarrierOr, flag),
        "warp_sync" => (Intrinsic::WarpSync, Gives::Nothing),
        "ballot" => (Intrinsic::Ballot, word),
        "any" => (Intrinsic::Any, flag),
        "all" => (Intrinsic::All, flag),
        "shuffle" => shuffle(ShuffleMode::Index),
        "shuffle_up" => shuffle(ShuffleMode::Up),
        "shuffle_down" => shuffle(ShuffleMode::Down),
        "shuffle_xor" => shuffle(ShuffleMode::Xor),
        "atomic_load" => atomic(AtomicOp::Load),
        "atomic_add" => atomic(AtomicOp::Add),
        "atomic_sub" => atomic(AtomicOp::Sub),
        "atomic_min" => atomic(AtomicOp::Min),
        "atomic_max" => atomic(AtomicOp::Max),
        "atomic_and" => atomic(AtomicOp::And),
        "atomic_or" => atomic(AtomicOp::Or),
        "atomic_xor" => atomic(AtomicOp::Xor),
        "atomic_inc" => atomic(AtomicOp::Inc),
        "atomic_dec" => atomic(AtomicOp::Dec),
        "atomic_swap" => atomic(AtomicOp::Swap),
        "atomic_cas" => atomic(AtomicOp::CompareSwap),
        "is_nan" => (Intrinsic::Library(Library::IsNan), flag),
        "is_infinite" => (Intrinsic::Library(Library::IsInfinite), flag),
        "is_finite" => (Intrinsic::Library(Library::IsFinite), flag),
        "is_negative" => (Intrinsic::Library(Library::IsSignNegative), flag),
        _ => (
            Intrinsic::Math(*Builtin::ALL.iter().find(|builtin| builtin.info().name == name)?),
            Gives::Argument(0),
        ),
    })
}

impl<'a> Checker<'a> {
    /// The library gives each builtin arguments of the right types, so only it may use them. Its
    /// `assert` is a macro, and expands in the user's code.
    pub(super) fn builtin(&mut self) -> Result<Value<'a>> {
        let (at, span, name) = (self.cursor.at, self.span(), self.cursor.ahead(2));
        if !self.is_library(at) && name != "assert" {
            return self.unknown(at);
        }
        self.cursor.advance(3);
        let to = self.cursor.is("<").then(|| self.enclosed(ANGLES, Self::type_id)).transpose()?;
        let mut texts = Vec::new();
        let args = self.separated(PARENS, |this| {
            if this.cursor.peek().kind == Kind::String {
                texts.push(String::from_utf8_lossy(&this.string()?).into_owned());
                return Ok(None);
            }
            this.assignment().map(|value| Some(this.read(value)))
        })?;
        let mut args: Vec<_> = args.into_iter().flatten().collect();
        let expr = match (name, &texts[..], to) {
            ("refuse", [cause, remedy], _) => return refuse(span, cause, remedy),
            ("trap", [message], _) => ExprKind::Panic(message.clone()),
            ("assert", [text], _) if let Some(holds) = args.pop() => ExprKind::Assert(
                self.condition(holds)?.expr.into(),
                format!("assertion failed: {text}"),
            ),
            ("bitcast", _, Some(to)) if let Some(value) = args.pop() => {
                if self.size_and_align(to, span)?.0 != self.size_and_align(value.ty, span)?.0
                    || value.ty.pointee().is_some()
                {
                    return self.mismatch(value.ty, to, span);
                }
                let number = self.number_of(to).filter(|number| !number.is_half());
                let constant = value
                    .constant
                    .zip(number)
                    .map(|(bits, to)| Const::from_bits(to.scalar(), bits.bits()));
                return Ok(Value::rvalue(
                    value.expr.bitcast(self.tree_type(to, span)?).at(span),
                    to,
                )
                .known(constant));
            }
            ("remainder", ..) if let (Some(y), Some(x)) = (args.pop(), args.pop()) => {
                return Ok(Value::rvalue(x.expr.binary(BinaryOp::Rem, y.expr).at(span), x.ty));
            }
            ("active_lanes", ..) => {
                return Ok(Value::rvalue(
                    self.out.convergence.active_lanes(&mut self.out.program, span),
                    Number::UInt,
                ));
            }
            _ => {
                return intrinsic(name).map_or(self.unknown(at + 2), |(intrinsic, gives)| {
                    self.intrinsic(intrinsic, gives, args, span)
                });
            }
        };
        Ok(Value::void(Expr::new(expr, Ty::unit(), span)))
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        gives: Gives,
        args: Vec<Value<'a>>,
        span: Span,
    ) -> Result<Value<'a>> {
        let ty: CType<'a> = match gives {
            Gives::Nothing => Base::Void.into(),
            Gives::Number(number) => number.into(),
            Gives::Argument(index) => args[index].ty,
            Gives::Pointee => args[0].ty.pointee().unwrap_or(args[0].ty).bare(),
        };
        let constants: Option<Vec<_>> = args.iter().map(|arg| arg.constant).collect();
        let constant = match intrinsic {
            Intrinsic::Math(builtin) if builtin.info().exact => {
                constants.map(|args| (builtin.info().eval)(&args))
            }
            _ => None,
        };
        let (tree, args) =
            (self.tree_type(ty, span)?, args.into_iter().map(|arg| arg.expr).collect());
        Ok(Value::rvalue(Expr::intrinsic(intrinsic, args, tree, span), ty).known(constant))
    }

    /// Calls `printf` or `memcpy`, which need to see their arguments as they are written.
    pub(super) fn special_call(
        &mut self,
        overloads: &Overloads<'a>,
        span: Span,
    ) -> Result<Option<Value<'a>>> {
        if !overloads.decls.first().is_some_and(|&id| self.is_library(self.decls[id].at)) {
            return Ok(None);
        }
        match overloads.name {
            "printf" => self.enclosed(PARENS, |this| this.print(span)).map(Some),
            "memcpy" => {
                let args = self.separated(PARENS, Self::assignment)?;
                if let Some(copy) = self.copy_objects(&args, span)? {
                    return Ok(Some(copy));
                }
                self.call_overloads(
                    overloads,
                    None,
                    args.into_iter().map(Into::into).collect(),
                    span,
                )
                .map(Some)
            }
            _ => Ok(None),
        }
    }

    /// A `memcpy` of one whole variable to another is a bit cast, which needs no memory.
    fn copy_objects(&mut self, args: &[Value<'a>], span: Span) -> Result<Option<Value<'a>>> {
        let [to, from, size] = args else { return Ok(None) };
        let whole = |value: &Value<'a>| match value.expr.kind {
            ExprKind::Borrow(_) => Some(follow(value.expr.clone())),
            _ => value.ty.element().map(|_| value.expr.clone()),
        };
        let (Some(to), Some(from), Some(size)) = (whole(to), whole(from), size.constant) else {
            return Ok(None);
        };
        let structs = &self.out.program.structs;
        let fits = |place: &Expr| {
            i128::from(structs.size(&place.ty)) == size.as_int()
                && !structs.holds_pointer(&place.ty)
        };
        if !fits(&to) || !fits(&from) || !self.cursor.is(";") {
            return Ok(None);
        }
        let value = if to.ty == from.ty { from } else { from.bitcast(to.ty.clone()) };
        Ok(Some(Value::void(to.assign(value).at(span))))
    }
}
