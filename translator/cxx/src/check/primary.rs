//! Primary expressions: literals, names, and conversions that are written like calls.

use gridfold_tree::{Axis, Expr, ExprKind, Intrinsic, LaunchValue, Span, Ty};

use super::cast::Style;
use super::name::{Named, Overloads};
use super::scope::{Entity, GLOBAL};
use super::value::{Operand, Value};
use super::{ANGLES, Checker, PARENS};
use crate::error::{Result, if_well_formed, refuse};
use crate::literal;
use crate::syntax::{Mark, Position, is_type_word};
use crate::token::Kind;
use crate::types::{Arg, Base, CType, Cv, Number};

impl<'a> Checker<'a> {
    pub(super) fn primary(&mut self) -> Result<Value<'a>> {
        let (token, span) = (self.cursor.peek(), self.span());
        let value = match (token.kind, token.text) {
            (Kind::Number, _) => {
                literal::number(token).map(|(ty, constant)| Value::constant(constant, ty, span))?
            }
            (Kind::Char, _) => Value::constant(literal::character(token)?, Number::Char, span),
            _ if self.starts_string() => {
                return self.string().and_then(|bytes| self.text_value(&bytes, span));
            }
            (_, text @ ("true" | "false")) => {
                Value::constant((text == "true").into(), Number::Bool, span)
            }
            (_, "nullptr") => self.filled(ExprKind::Zero, Base::Null.into(), span)?,
            (_, "this") if self.frame.constructed.is_some() && self.gives_this_away() => {
                let cause = "a constructor cannot hand out `this`";
                return refuse(span, cause, "do that in a method, and call it afterwards");
            }
            (_, "this") => match self.current_object(None, span) {
                Some(object) => self.address(object, span)?,
                None => return refuse(span, "there is no `this` here", "use it in a method"),
            },
            (_, "(") if let Some(ellipsis) = self.fold_ellipsis() => return self.fold(ellipsis),
            (_, "(") => return self.enclosed(PARENS, Self::expression),
            (_, "[") => return self.lambda(),
            (_, "__gridfold") => return self.builtin(),
            (_, word) if let Some(style) = Style::parse(word) => {
                self.cursor.bump();
                let ty = self.enclosed(ANGLES, Self::type_id)?;
                let operand = self.enclosed(PARENS, Self::expression)?;
                return self.cast(operand, ty, style, span);
            }
            _ if self.starts_name() => return self.named(),
            (_, word) if is_type_word(word) || matches!(word, "typename" | "decltype") => {
                let ty = self.simple_type()?;
                return self.functional_cast(ty, span);
            }
            (Kind::Name, _) => return self.unknown(self.cursor.at),
            _ => return self.expected("an expression"),
        };
        self.cursor.bump();
        Ok(value)
    }

    /// Whether the `this` at the cursor is used as a pointer. The object is copied when its
    /// constructor ends.
    fn gives_this_away(&self) -> bool {
        self.cursor.ahead(1) != "->" && !self.cursor.to(self.cursor.at - 1).is("*")
    }

    pub(super) fn starts_string(&self) -> bool {
        self.cursor.peek().kind == Kind::String
            || matches!(self.cursor.text(), "__func__" | "__FUNCTION__")
    }

    /// Adjacent string literals, or the function's name.
    pub(super) fn string(&mut self) -> Result<Vec<u8>> {
        if !self.starts_string() {
            return self.expected("a string literal");
        } else if self.cursor.peek().is_name() {
            self.cursor.bump();
            return Ok(self.frame.name.into());
        }
        let mut bytes = Vec::new();
        while self.cursor.peek().kind == Kind::String {
            bytes.extend(literal::string(self.cursor.bump())?);
        }
        Ok(bytes)
    }

    fn functional_cast(&mut self, ty: CType<'a>, span: Span) -> Result<Value<'a>> {
        if self.cursor.is("{") {
            let list = self.operand()?;
            let ty = self.completed(ty, &list)?;
            return self.initialise(list, ty);
        }
        match <[_; 1]>::try_from(self.arguments()?) {
            Ok([Operand::Value(only)]) => self.cast(only, ty, Style::C, span),
            Ok(only) => self.construct(ty, only.into(), span),
            Err(operands) => self.construct(ty, operands, span),
        }
    }

    fn named(&mut self) -> Result<Value<'a>> {
        let (start, span) = (self.cursor.at, self.span());
        match self.name()? {
            Named::Type(ty) => self.functional_cast(ty, span),
            Named::Value(entity, at, args) => self.entity_value(entity, at, &args),
            Named::Functions(overloads) if self.cursor.is("(") => {
                self.call_by_name(overloads, start)
            }
            Named::Functions(_) if self.cursor.is("<<<") => Ok(Value::void(Expr::unit(span))),
            Named::Functions(overloads) => self.function_value(&overloads, span),
            Named::Unknown(at) if at == start && self.cursor.is("(") => {
                self.call_by_name(Overloads::new(self.cursor.to(at).text(), Vec::new()), at)
            }
            Named::Unknown(at) => self.unknown(at),
            Named::Template(_) => self.expected("template arguments"),
            Named::Namespace(_) => self.expected("`::`"),
        }
    }

    /// A function's name that is not called. Its type says which function it is.
    pub(super) fn function_value(
        &mut self,
        overloads: &Overloads<'a>,
        span: Span,
    ) -> Result<Value<'a>> {
        let args: Vec<_> = overloads.args.iter().flatten().copied().map(Some).collect();
        let mut found = Vec::new();
        for &id in &overloads.decls {
            if !self.is_explicit_specialisation(id) {
                found.extend(if_well_formed(self.signature(id, &args))?);
            }
        }
        match found.split_first() {
            Some((&first, rest))
                if rest
                    .iter()
                    .all(|&other| self.signatures[other].matches(&self.signatures[first])) =>
            {
                Ok(Value::rvalue(Expr::unit(span), Base::Function(first)))
            }
            _ => refuse(
                span,
                format!("`{}` does not name one function", overloads.name),
                "wrap the one that is meant in a functor",
            ),
        }
    }

    pub(super) fn entity_value(
        &mut self,
        entity: Entity<'a>,
        at: Position,
        args: &[Arg<'a>],
    ) -> Result<Value<'a>> {
        let (name, span) = (self.cursor.to(at).text(), self.span_at(at));
        match entity {
            Entity::Variable(value, frame)
                if frame.is_none_or(|frame| frame == self.frame.id) || !self.frame.is_evaluated =>
            {
                // An argument of an inlined call stays where it was written.
                Ok(if self.is_library(at) { *value } else { value.at(span) })
            }
            Entity::Variable(value, _) => match value.constant {
                Some(constant) => Ok(self.named_constant(name, constant, value.ty, span)),
                None => refuse(
                    span,
                    format!("`{name}` is not a constant, and cannot be used here"),
                    "make it a `constexpr`, or capture it",
                ),
            },
            Entity::Arg(Arg::Value(constant, ty)) => {
                Ok(self.named_constant(name, constant, ty, span))
            }
            Entity::Arg(Arg::Function(function)) => {
                Ok(Value::rvalue(Expr::unit(span), Base::Function(function)))
            }
            Entity::Enumerator(id) => match self.enumerator(id, name)? {
                Some(entity) => self.entity_value(entity, at, args),
                None => self.unknown(at),
            },
            Entity::Launch(which) => self.launch_value(which, span),
            Entity::Decl(id) => {
                match self.owner(id).filter(|_| !self.decls[id].marks.has(Mark::Static)) {
                    Some(class) => self.own_field(class, self.decls[id].name, span),
                    None => self.global_variable(id, args, span),
                }
            }
            Entity::Arg(_) | Entity::Namespace(_) | Entity::Parameters(_) => refuse(
                span,
                format!("the value of `{name}` is not known"),
                "give it as a template argument",
            ),
        }
    }

    fn launch_value(&mut self, which: LaunchValue, span: Span) -> Result<Value<'a>> {
        let name = if matches!(which, LaunchValue::ThreadIdx | LaunchValue::BlockIdx) {
            "uint3"
        } else {
            "dim3"
        };
        let Some(&id) = self.decls_named(GLOBAL, name).first() else { return self.expected(name) };
        let ty = self.declared_type(id, &[])?.with(Cv::CONST);
        let along = |axis| {
            Expr::intrinsic(Intrinsic::Launch(which, axis), Vec::new(), Ty::U64, span).cast(Ty::U32)
        };
        let parts = [Axis::X, Axis::Y, Axis::Z].map(along).into();
        // `threadIdx.x` needs no struct in the program.
        let tree = if self.cursor.is(".") {
            Ty::Tuple([Ty::U32; 3].into())
        } else {
            self.tree_type(ty, span)?
        };
        Ok(Value::rvalue(Expr::new(ExprKind::Aggregate(parts), tree, span), ty))
    }
}
