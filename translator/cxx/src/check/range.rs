//! Range `for` loops, over arrays and over classes with `begin` and `end`.

use gridfold_tree::{CompareOp, Expr, LabelId, Loop, Span, Stmt, Test, Ty};

use super::Checker;
use super::name::Overloads;
use super::stmt::repeat;
use super::value::{Operand, Value};
use crate::error::{Result, refuse};
use crate::operator::Infix;
use crate::types::{Base, CType, ClassId, Cv, Len};

/// The name and the declared type of a loop's variable.
type Variable<'a> = (&'a str, CType<'a>);

impl<'a> Checker<'a> {
    /// What follows `for (` in `for (T x : range)`.
    pub(super) fn range_loop(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        let ty = self.specifiers()?.ty;
        let declarator = self.declarator(ty, true)?;
        let Some(name) = declarator.name else { return self.expected("a name") };
        let variable = (self.cursor.to(name).text(), declarator.ty);
        self.expect(":")?;
        let (span, range) = (self.span(), self.range()?);
        self.expect(")")?;
        let (ty, mutability) = (range.ty, range.ty.cv.mutability());
        match (ty.base, ty.class()) {
            (Base::Array(element_ty, Len::Known(len)), _) => {
                let array = self.frame.function.bind(stmts, "", range.borrowed(mutability)).deref();
                let index = self.frame.function.add_local("index", Ty::U64, span);
                let element = array.index(self.frame.function.local(index, span));
                let element_ty = element_ty.with(ty.cv);
                let (label, body) = self.body_with(variable, Value::lvalue(element, element_ty))?;
                let bounds = [0, len].map(|bound| Expr::constant(bound, span));
                stmts.push(Stmt::Expr(self.frame.function.range_loop(label, index, bounds, body)));
                Ok(())
            }
            (_, Some(class)) => {
                let object =
                    self.frame.function.bind(stmts, "", range.borrowed(mutability)).deref();
                self.iterator_loop(variable, (Value::lvalue(object, ty), class), span, stmts)
            }
            _ => {
                let cause = format!("a range `for` cannot go over `{}`", self.type_name(ty));
                refuse(span, cause, "count with an index")
            }
        }
    }

    /// A value, or a list in braces as an array.
    fn range(&mut self) -> Result<Value<'a>> {
        match self.operand()? {
            Operand::Value(value) => Ok(value),
            Operand::List(items, span)
                if let Some(&Operand::Value(Value { ty: first, .. })) = items.first() =>
            {
                let ty = first
                    .decayed(self.arena)
                    .with(Cv::CONST)
                    .array(Len::Known(items.len() as u64), self.arena);
                self.initialise(Operand::List(items, span), ty)
            }
            _ => self.expected("an array"),
        }
    }

    /// `for (auto at = range.begin(), end = range.end(); at != end; ++at)`.
    fn iterator_loop(
        &mut self,
        variable: Variable<'a>,
        (range, class): (Value<'a>, ClassId),
        span: Span,
        stmts: &mut Vec<Stmt>,
    ) -> Result<()> {
        let scope = self.class_scope(class)?;
        let methods = ["begin", "end"].map(|name| self.lookup_in(scope, name));
        let are_methods = methods.iter().all(|found| !found.is_empty());
        let mut bound = |name, methods: &[_]| {
            let (decls, object, operands) = if are_methods {
                (self.functions_among(methods), Some(range.clone()), Vec::new())
            } else {
                (self.lookup_by_arguments(name, &[range.ty]), None, vec![range.clone().into()])
            };
            if decls.is_empty() {
                let cause = format!("`{}` has no `{name}` function", self.type_name(range.ty));
                return refuse(span, cause, "give it `begin` and `end`, or count with an index");
            }
            let value =
                self.call_overloads(&Overloads::new(name, decls), object, operands, span)?;
            let ty = value.ty.decayed(self.arena).bare();
            let value = self.convert(value, ty)?;
            Ok(Value::variable(self.frame.function.bind(stmts, name, value.expr), ty))
        };
        let (at, end) = (bound("begin", &methods[0])?, bound("end", &methods[1])?);
        let goes_on = self.binary(Infix::Compare(CompareOp::Ne), at.clone(), end, span)?;
        let test = Test::Before(self.condition(goes_on)?.expr);
        let step = Some(self.prefix("++", at.clone(), span)?.discarded());
        let element = self.prefix("*", at, span)?;
        let (label, body) = self.body_with(variable, element)?;
        stmts.push(repeat(Loop { label, test, body, step }, span));
        Ok(())
    }

    /// Reads the loop's body, in which the variable is made from `element`.
    fn body_with(
        &mut self,
        (name, ty): Variable<'a>,
        element: Value<'a>,
    ) -> Result<(LabelId, Expr)> {
        let span = element.span();
        let ty = if ty.is_pattern() { self.deduce_auto(ty, &element)? } else { ty };
        let (element, mut stmts) = (self.convert(element, ty)?, Vec::new());
        let place = self.frame.function.bind(&mut stmts, name, element.expr);
        self.bind_local(name, Value::variable(place, ty));
        let (label, body) = self.loop_body()?;
        stmts.push(Stmt::Expr(body));
        Ok((label, Expr::block(stmts, None, span)))
    }
}
