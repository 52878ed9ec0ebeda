//! `printf` and `assert`, as Rust's macros.

use gridfold_core::ir::{Align, Gap, Style};
use gridfold_tree::{Expr, ExprKind, Format, Ty};

use crate::function::Body;
use crate::layout::macro_call;

fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// A format that prints just this text.
pub fn message(text: &str) -> String {
    format!("{:?}", escaped(text))
}

/// The nearest Rust format, and whether it always writes the same text as C's.
fn placeholder(gap: &Gap) -> (String, bool) {
    let decimals = format!(".{}", gap.precision.unwrap_or(6));
    let cased = |letter: &str| if gap.upper { letter.to_uppercase() } else { letter.into() };
    let (kind, is_exact) = match gap.style {
        Style::CInteger(16) => (cased("x"), gap.precision.is_none() && !gap.alternate),
        Style::CInteger(8) => ("o".into(), gap.precision.is_none() && !gap.alternate),
        Style::CInteger(_) => (String::new(), gap.precision.is_none()),
        Style::CFixed => (decimals, true),
        Style::CExponent => (decimals + &cased("e"), false),
        _ => (String::new(), false),
    };
    let flags = [
        (gap.align == Some(Align::Left) && gap.width > 0, "<".into()),
        (gap.sign == Some('+'), "+".into()),
        (gap.alternate && matches!(gap.style, Style::CInteger(16)), "#".into()),
        (gap.zero && gap.width > 0, "0".into()),
        (gap.width > 0, gap.width.to_string()),
        (true, kind),
    ];
    let spec: String =
        flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
    (
        if spec.is_empty() { "{}".into() } else { format!("{{:{spec}}}") },
        is_exact && gap.sign != Some(' '),
    )
}

impl Body<'_, '_> {
    pub fn print_statement(&mut self, format: &Format, args: &[Expr]) -> String {
        let (mut text, mut values, mut is_exact) = (escaped(&format.text[0]), Vec::new(), true);
        for ((gap, arg), after) in format.gaps.iter().zip(args).zip(&format.text[1..]) {
            let (placeholder, exact) = placeholder(gap);
            (text, is_exact) = (text + &placeholder + &escaped(after), is_exact && exact);
            values.push(match &arg.kind {
                _ if gap.style == Style::CString => {
                    let cause = "a Rust kernel cannot print the text that a pointer leads to";
                    self.file.refuse(arg.span, cause, "put the text in the format")
                }
                ExprKind::Cast(single) if single.ty == Ty::F32 && arg.ty == Ty::F64 => {
                    self.expr(single, true)
                }
                _ if arg.ty == Ty::F32 => self.expr(arg, true),
                _ => self.expr(&arg.clone().cast(gap.ty.into()), true),
            });
        }
        let (name, text) =
            text.strip_suffix('\n').map_or(("print", &*text), |line| ("println", line));
        values.insert(0, format!("{text:?}"));
        let remark = "Rust has no exact match for the C format here, so the text may differ.";
        let remark = if is_exact { String::new() } else { self.file.comment(remark) };
        remark + &macro_call(name, &values)
    }
}
