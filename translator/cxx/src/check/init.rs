//! Initialisers: expressions, parentheses and braces.

use std::collections::VecDeque;

use gridfold_tree::{Const, Expr, ExprKind, Span, Stmt, Ty, Type};

use super::class::Field;
use super::rank::Conversions;
use super::value::{Operand, Value, only_value};
use super::{BRACES, Checker};
use crate::error::{Result, refuse, reject};
use crate::syntax::CONSTRUCTOR;
use crate::types::{Base, CType, ClassId, Cv, Len, Number};

/// What is left of a list in braces.
type Items<'a> = VecDeque<Operand<'a>>;

impl<'a> Checker<'a> {
    /// An expression or a list in braces.
    pub(super) fn operand(&mut self) -> Result<Operand<'a>> {
        if self.cursor.is("{") {
            let span = self.span();
            return Ok(Operand::List(self.list()?, span));
        }
        self.assignment().map(Operand::Value)
    }

    pub(super) fn list(&mut self) -> Result<Vec<Operand<'a>>> {
        self.separated(BRACES, |this| {
            if !this.cursor.eat(".") {
                return this.operand();
            }
            let name = this.cursor.bump().text;
            this.cursor.eat("=");
            Ok(Operand::Designated(name, this.operand()?.into()))
        })
    }

    /// Reads what follows a declarator. Gives the type, completed by it, and the initial value.
    pub(super) fn initialiser(
        &mut self,
        ty: CType<'a>,
        span: Span,
    ) -> Result<(CType<'a>, Option<Value<'a>>)> {
        let (operands, is_direct) = match self.cursor.text() {
            "(" => (self.arguments()?, true),
            "{" => (vec![self.operand()?], true),
            _ if self.cursor.eat("=") => (vec![self.operand()?], false),
            _ => return Ok((ty, self.default_value(ty, span)?)),
        };
        let ty = match (ty.base, &operands[..]) {
            (Base::Array(_, Len::Unknown), [only]) => self.completed(ty, only)?,
            (_, [Operand::Value(value)]) if ty.is_pattern() => self.deduce_auto(ty, value)?,
            (_, [Operand::List(items, _)])
                if let (true, [Operand::Value(value)]) =
                    (ty.is_pattern() && is_direct, &items[..]) =>
            {
                self.deduce_auto(ty, value)?
            }
            _ => ty,
        };
        let value = match <[_; 1]>::try_from(operands) {
            Ok([only]) if !is_direct || only.value().is_none() => self.initialise(only, ty)?,
            Ok(only) => self.construct(ty, only.into(), span)?,
            Err(operands) => self.construct(ty, operands, span)?,
        };
        Ok((ty, Some(value)))
    }

    /// Initialises `place` part by part, so that each initialiser sees the parts before it.
    pub(super) fn fill_in_order(&self, place: Expr, value: Expr, stmts: &mut Vec<Stmt>) {
        let ExprKind::Aggregate(parts) = value.kind else {
            return stmts.push(Stmt::Expr(place.assign(value)));
        };
        for (at, part) in parts.into_iter().enumerate() {
            let inner = match place.ty {
                Ty::Array(..) => place.clone().index(Expr::constant(at as u64, place.span)),
                _ => place.clone().field(&self.out.program.structs, at),
            };
            self.fill_in_order(inner, part, stmts);
        }
    }

    /// An array type with the length that its initialiser gives, if it has none.
    pub(super) fn completed(&mut self, ty: CType<'a>, operand: &Operand<'a>) -> Result<CType<'a>> {
        let Base::Array(element, Len::Unknown) = ty.base else { return Ok(ty) };
        let len = self.count_elements(operand.clone(), *element)?;
        Ok(element.with(ty.cv).array(Len::Known(len), self.arena))
    }

    fn count_elements(&mut self, operand: Operand<'a>, element: CType<'a>) -> Result<u64> {
        match operand {
            Operand::List(ref items, _)
                if let Some(text) = only_value(items)
                    && is_text_for(text, element.array(Len::Unknown, self.arena)) =>
            {
                self.count_elements(text.clone().into(), element)
            }
            Operand::List(items, span) => {
                let (mut items, mut count) = (Items::from(items), 0);
                while !items.is_empty() {
                    self.next_part(&mut items, element, span)?;
                    count += 1;
                }
                Ok(count)
            }
            Operand::Value(Value {
                ty: CType { base: Base::Array(_, Len::Known(len)), .. },
                ..
            }) => Ok(len),
            _ => refuse(operand.span(), "an array needs a list in braces", "write `{…}`"),
        }
    }

    /// `T x = operand`.
    pub(super) fn initialise(&mut self, operand: Operand<'a>, ty: CType<'a>) -> Result<Value<'a>> {
        match operand {
            Operand::Value(text) if is_text_for(&text, ty) => {
                let (span, ExprKind::Aggregate(bytes)) = (text.span(), text.expr.kind) else {
                    return self.expected("a string");
                };
                let byte = |expr| Operand::Value(Value::rvalue(expr, Number::Char));
                self.initialise(Operand::List(bytes.into_iter().map(byte).collect(), span), ty)
            }
            Operand::Value(value) => self.convert(value, ty),
            Operand::List(items, span) => {
                let value =
                    self.nested(|this| this.initialise_with_list(items, ty.unreferenced(), span))?;
                if ty.referent().is_some() { self.convert(value, ty) } else { Ok(value) }
            }
            Operand::Designated(..) | Operand::Unknown(_) => refuse(
                operand.span(),
                "this cannot initialise a value here",
                "give the fields in order",
            ),
        }
    }

    fn initialise_with_list(
        &mut self,
        mut items: Vec<Operand<'a>>,
        ty: CType<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let is_whole =
            only_value(&items).is_some_and(|only| only.ty.base == ty.base || is_text_for(only, ty));
        if !is_whole && self.has_parts(ty)? && self.inherited_base(ty)?.is_none() {
            let mut items = Items::from(items);
            let value = self.assemble(&mut items, ty, span)?;
            return match items.front() {
                Some(extra) => reject(
                    extra.span(),
                    format!("`{}` has no place for this initialiser", self.type_name(ty)),
                    "remove it, or put it in order",
                ),
                None => Ok(value),
            };
        }
        if let Some(class) = ty.class().filter(|_| !items.is_empty()) {
            self.refuse_list_constructor(class)?;
        }
        match items.pop_if(|_| ty.element().is_some()) {
            Some(text) => self.initialise(text, ty),
            None => self.construct(ty, items, span),
        }
    }

    /// Braces prefer a constructor that takes a `std::initializer_list` to every other.
    fn refuse_list_constructor(&mut self, class: ClassId) -> Result<()> {
        for id in self.own_members(class, CONSTRUCTOR)? {
            let Some(open) = self.decls[id].params.filter(|_| self.is_on_device(id)) else {
                continue;
            };
            let mut params = open..self.cursor.to(open).closer();
            if let Some(at) = params.find(|&at| self.cursor.to(at).is("initializer_list")) {
                return self.unknown(at);
            }
        }
        Ok(())
    }

    pub(super) fn has_parts(&mut self, ty: CType<'a>) -> Result<bool> {
        ty.class().map_or(Ok(ty.element().is_some()), |class| self.is_aggregate(class))
    }

    /// An array or an aggregate, from as many items as it has room for.
    pub(super) fn assemble(
        &mut self,
        items: &mut Items<'a>,
        ty: CType<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let tree = self.tree_type(ty, span)?;
        let kind = match ty.base {
            Base::Array(element, Len::Known(len)) => self.elements(items, *element, len, span)?,
            Base::Class(class) => self.fields(items, class, span)?,
            _ => ExprKind::Zero,
        };
        let is_zero = matches!(&kind, ExprKind::Aggregate(parts) if parts.iter().all(is_zero));
        Ok(Value::rvalue(Expr::new(if is_zero { ExprKind::Zero } else { kind }, tree, span), ty))
    }

    fn elements(
        &mut self,
        items: &mut Items<'a>,
        element: CType<'a>,
        len: u64,
        span: Span,
    ) -> Result<ExprKind> {
        let mut parts = Vec::new();
        while (parts.len() as u64) < len && !items.is_empty() {
            parts.push(self.next_part(items, element, span)?);
        }
        if (parts.len() as u64) < len {
            let rest = self.next_part(items, element, span)?;
            if parts.iter().all(is_zero) && is_zero(&rest) {
                return Ok(ExprKind::Zero);
            }
            self.spend(len.saturating_mul(self.out.program.structs.size(&rest.ty) / 16 + 1))?;
            parts.resize(len as usize, rest);
        }
        Ok(ExprKind::Aggregate(parts))
    }

    fn fields(&mut self, items: &mut Items<'a>, class: ClassId, span: Span) -> Result<ExprKind> {
        self.refuse_destructor(class, span)?;
        let (layout, positions) = (self.layout(class)?, self.field_positions(class, span)?);
        let tree = self.tree_type(Base::Class(class).into(), span)?;
        let zeros = self.out.program.structs.fields(&tree);
        let mut parts: Vec<_> =
            zeros.iter().map(|field| Expr::new(ExprKind::Zero, field.ty.clone(), span)).collect();
        if layout.is_union
            && items.is_empty()
            && layout.fields.iter().skip(1).any(|field| field.init.is_some())
        {
            let cause = "only the first field of a union can have a default value";
            return refuse(span, cause, "move that field to the front");
        }
        parts.truncate(if layout.is_union { 1 } else { usize::MAX });
        for ((field, position), _) in layout.fields.iter().zip(positions).zip(0..parts.len()) {
            let is_skipped =
                matches!(items.front(), Some(Operand::Designated(name, _)) if *name != field.name);
            parts[position] = match items
                .pop_front_if(|item| matches!(item, Operand::Designated(..)) && !is_skipped)
            {
                Some(Operand::Designated(_, operand)) => self.initialise(*operand, field.ty)?.expr,
                _ if !is_skipped && !items.is_empty() => self.next_part(items, field.ty, span)?,
                _ => self.absent_field(field, class, span)?,
            };
        }
        Ok(ExprKind::Aggregate(parts))
    }

    fn absent_field(&mut self, field: &Field<'a>, class: ClassId, span: Span) -> Result<Expr> {
        // A default initialiser must not mistake the current object for the new one.
        let outer = self.frame.object.take();
        let value = self.field_default(field, class, span);
        self.frame.object = outer;
        value?.map_or_else(
            || self.next_part(&mut Items::new(), field.ty, span),
            |value| Ok(value.expr),
        )
    }

    /// One element or field. Its own braces may be left out, and without items it is zero.
    fn next_part(&mut self, items: &mut Items<'a>, ty: CType<'a>, span: Span) -> Result<Expr> {
        let Some(item) = items.pop_front() else {
            return Ok(self.initialise(Operand::List(Vec::new(), span), ty)?.expr);
        };
        let is_inside = item.value().is_some_and(|value| !is_text_for(value, ty))
            && self.has_parts(ty)?
            && self.rank(&item, ty, Conversions::Implicit)?.is_none();
        if !is_inside {
            return Ok(self.initialise(item, ty)?.expr);
        }
        items.push_front(item);
        Ok(self.nested(|this| this.assemble(items, ty, span))?.expr)
    }

    /// The bytes of a string literal, as an array with its final zero.
    pub(super) fn text_value(&mut self, bytes: &[u8], span: Span) -> Result<Value<'a>> {
        let ty = CType::from(Number::Char)
            .with(Cv::CONST)
            .array(Len::Known(bytes.len() as u64 + 1), self.arena);
        let parts = bytes
            .iter()
            .chain(&[0])
            .map(|&byte| Expr::constant(Const::int(Type::I8, byte.into()), span));
        Ok(Value::lvalue(
            Expr::new(ExprKind::Aggregate(parts.collect()), self.tree_type(ty, span)?, span),
            ty,
        ))
    }
}

/// Whether `value` is a string literal and `ty` an array that it can fill.
fn is_text_for<'a>(value: &Value<'a>, ty: CType<'a>) -> bool {
    let is_text = value.ty.element().is_some() && matches!(value.expr.kind, ExprKind::Aggregate(_));
    is_text && ty.element().is_some_and(|element| matches!(element.base, Base::Number(_)))
}

fn is_zero(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Zero)
        || matches!(expr.kind, ExprKind::Const(constant) if constant.bits() == 0)
}
