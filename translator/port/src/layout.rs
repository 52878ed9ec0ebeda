//! Formats the printed text. Comments pass through the formatter as macro calls.

use std::mem::discriminant;

use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr};

/// Stands for an empty line, as an item or a statement.
pub const BLANK: &str = "__blank!();";

/// Stands for the comment at that position in the file's list.
pub fn comment_marker(position: usize) -> String {
    format!("__comment!({position});")
}

/// A statement that calls a macro. It is written as a function's call, to be formatted as one.
pub fn macro_call(name: &str, args: &[String]) -> String {
    format!("__macro_{name}({});", args.join(", "))
}

/// An expression that Rust does not take for a place, as it would what is left of `-(-x)`.
pub fn as_value(text: String) -> String {
    fn is_place(expr: &Expr) -> bool {
        match expr {
            Expr::Paren(inner) => is_place(&inner.expr),
            Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)),
            _ => matches!(expr, Expr::Path(_) | Expr::Field(_) | Expr::Index(_)),
        }
    }
    if syn::parse_str(&text).is_ok_and(|expr| is_place(&expr)) {
        format!("({{ {text} }})")
    } else {
        text
    }
}

pub fn lay_out(text: &str, comments: &[String]) -> syn::Result<String> {
    let mut file = syn::parse_file(text)?;
    Parentheses.visit_file_mut(&mut file);
    let mut out = String::new();
    for line in prettyplease::unparse(&file).lines() {
        let code = line.trim_start();
        let indent = &line[..line.len() - code.len()];
        let comment = code.strip_prefix("__comment!(").and_then(|rest| rest.strip_suffix(");"));
        if code == BLANK {
            if out.is_empty() || out.ends_with("\n\n") || out.ends_with("{\n") {
                continue;
            }
        } else if let Some(position) = comment.and_then(|position| position.parse::<usize>().ok()) {
            out += format!("{indent}// {}", plain(&comments[position])).trim_end();
        } else if let Some(call) = code.strip_prefix("__macro_") {
            out += &format!("{indent}{}", call.replacen('(', "!(", 1));
        } else {
            out += line;
        }
        out.push('\n');
    }
    Ok(out)
}

/// The text without what would end a comment, or what rustc rejects in one.
fn plain(comment: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    comment.replace(is_unsafe, " ")
}

/// Removes parentheses, which the formatter puts back where they are needed. For the reader's
/// sake, they stay around an `if` in arithmetic, and inside shifts and bitwise operators.
struct Parentheses;

impl VisitMut for Parentheses {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Paren(paren) = expr {
            *expr = std::mem::replace(&mut paren.expr, Expr::PLACEHOLDER);
        }
        visit_mut::visit_expr_mut(self, expr);
        join_else_if(expr);
        match expr {
            Expr::Binary(outer) => {
                for operand in [&mut *outer.left, &mut *outer.right] {
                    if is_unclear(&outer.op, operand) {
                        parenthesise(operand);
                    }
                }
            }
            Expr::Cast(cast) if matches!(*cast.expr, Expr::If(_)) => parenthesise(&mut cast.expr),
            _ => {}
        }
    }
}

fn is_unclear(op: &BinOp, operand: &Expr) -> bool {
    use BinOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
    let is_bitwise = matches!(op, BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_));
    match operand {
        Expr::Binary(inner) => is_bitwise && discriminant(&inner.op) != discriminant(op),
        Expr::If(_) => is_bitwise || matches!(op, Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_)),
        _ => false,
    }
}

fn parenthesise(operand: &mut Expr) {
    let expr = Box::new(std::mem::replace(operand, Expr::PLACEHOLDER));
    let paren_token = syn::token::Paren::default();
    *operand = Expr::Paren(syn::ExprParen { attrs: Vec::new(), paren_token, expr });
}

/// Turns `else { if … }` into `else if …`.
fn join_else_if(expr: &mut Expr) {
    if let Expr::If(syn::ExprIf { else_branch: Some((_, otherwise)), .. }) = expr
        && let Expr::Block(block) = &mut **otherwise
        && let [syn::Stmt::Expr(inner @ Expr::If(_), None)] = &mut block.block.stmts[..]
    {
        **otherwise = std::mem::replace(inner, Expr::PLACEHOLDER);
    }
}
