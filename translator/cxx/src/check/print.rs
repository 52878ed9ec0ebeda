//! `printf`.

use gridfold_core::ir::Style;
use gridfold_tree::{Expr, ExprKind, Format, Span, Stmt, Ty};

use super::Checker;
use super::value::Value;
use crate::error::{Result, refuse};
use crate::types::{CType, Number};

impl<'a> Checker<'a> {
    /// The arguments of a `printf`. As in CUDA, its value is their number.
    pub(super) fn print(&mut self, span: Span) -> Result<Value<'a>> {
        let text = self.string()?;
        let format = Format::parse_printf(&String::from_utf8_lossy(&text));
        let mut format = format.or_else(|cause| refuse(span, cause, "change the format"))?;
        let (mut args, mut extra, mut count) = (Vec::new(), Vec::new(), 0);
        while self.cursor.eat(",") {
            count += 1;
            let gap = format.gaps.get(args.len()).copied();
            let is_text = gap.is_some_and(|gap| gap.style == Style::CString);
            if is_text && self.starts_string() {
                format.fill(args.len(), &String::from_utf8_lossy(&self.string()?));
                continue;
            }
            let value = self.assignment()?;
            match (gap, self.number_of(value.ty)) {
                (None, _) => extra.push(Stmt::Expr(value.discarded())),
                (Some(_), None) if is_text && self.is_text(value.ty) => {
                    args.push(self.read(value).expr);
                }
                (Some(gap), Some(number))
                    if !is_text && gap.ty.is_float() != number.is_integer() =>
                {
                    args.push(self.read(value).expr.cast(gap.ty.into()));
                }
                _ => {
                    let cause =
                        format!("the format does not suit this `{}`", self.type_name(value.ty));
                    return refuse(
                        value.span(),
                        cause,
                        "use `%d` for integers, `%f` for floats and `%s` for text",
                    );
                }
            }
        }
        if args.len() < format.gaps.len() {
            return refuse(span, "this `printf` has too few arguments", "give one for each `%`");
        }
        let print = Expr::new(ExprKind::Print(format, args), Ty::unit(), span);
        extra.push(Stmt::Expr(print));
        Ok(Value::rvalue(Expr::block(extra, Some(Expr::constant(count, span)), span), Number::Int))
    }

    fn is_text(&self, ty: CType<'a>) -> bool {
        let element = ty.decayed(self.arena).pointee().and_then(|to| self.number_of(to));
        element.is_some_and(|number| number.scalar().size() == 1 && number != Number::Bool)
    }
}
