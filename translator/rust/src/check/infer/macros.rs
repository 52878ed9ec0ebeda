//! The macros of `std` that kernels can use.

use gridfold_core::ir::FormatArg;
use gridfold_tree::{CompareOp, Format, Mutability, Span};
use quote::ToTokens;
use syn::punctuated::Punctuated;

use super::Hint;
use super::extent::unwrapped;
use crate::check::body::{Arm, Expr, Kind, Operator, Pat, PatKind, Stmt};
use crate::check::defs::name_of;
use crate::check::types::{Head, Scalar};
use crate::check::{Checked, Checker};
use crate::names;
use crate::syntax::parse_matches;

fn text_of(expr: &syn::Expr) -> Option<String> {
    match unwrapped(expr) {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// The expression as it was written, or as near as its tokens tell.
fn source_of(expr: &syn::Expr) -> String {
    let mut text = expr.to_token_stream().to_string();
    for (spaced, tight) in
        [(" . ", "."), (" :: ", "::"), (" ,", ","), (" ()", "()"), (" [", "["), ("\n", " ")]
    {
        text = text.replace(spaced, tight);
    }
    text
}

impl Checker<'_> {
    pub fn macro_statement(&mut self, call: &syn::StmtMacro) -> Expr {
        self.refuse_cfg(&self.frame.env.clone(), &call.attrs);
        let checked = self.macro_call(&call.mac);
        let expr =
            checked.unwrap_or_else(|_| self.of_type(Kind::Error, Head::Error, Span::default()));
        self.frame.flow.diverges |= self.types.head(expr.ty) == Head::Never;
        expr
    }

    pub fn macro_call(&mut self, call: &syn::Macro) -> Checked<Expr> {
        let span =
            self.span_between(call.path.segments[0].ident.span(), call.delimiter.span().close());
        let path = names::segments(&call.path).join("::");
        let prefixes = ["::std::", "::core::", "std::", "core::"];
        let name = prefixes.iter().find_map(|prefix| path.strip_prefix(prefix)).unwrap_or(&path);
        let is_users = !self.frame.env.scope.is_library() && self.names.unexpanded.is_defined(call);
        let name = if is_users { "" } else { name };
        match name {
            "matches" => self.matches(call, span),
            "assert" | "assert_eq" | "assert_ne" => self.assertion(name, call, span),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                // Kernels mean what they mean in a release build.
                let diverges = self.frame.flow.diverges;
                self.assertion(&name["debug_".len()..], call, span)?;
                self.frame.flow.diverges = diverges;
                Ok(self.unit_expr(Kind::Block(None, Vec::new(), None), span))
            }
            "panic" | "unreachable" | "unimplemented" | "todo" => self.panic(name, call, span),
            "print" | "println" => self.print(call, name == "println", span),
            "compile_error" if self.frame.env.scope.is_library() => {
                let texts: Vec<_> =
                    self.macro_arguments(call, 2, span)?.iter().filter_map(text_of).collect();
                Err(self.error(span, &texts[0], &texts[1]))
            }
            "vec" => Err(self.error(
                span,
                "kernels cannot allocate",
                "use a fixed-size array: `[0.0; 9]`",
            )),
            _ => {
                let remedy = match name {
                    "format" | "write" | "writeln" | "eprint" | "eprintln" | "dbg" => {
                        "use `println!`"
                    }
                    "cfg" => "define a `const` under each `#[cfg]` and pass it as a parameter",
                    _ => "write its expansion, or a `#[gpu_device]` function",
                };
                Err(self.error(span, format!("kernels cannot use the macro `{path}!`"), remedy))
            }
        }
    }

    fn macro_arguments(
        &mut self,
        call: &syn::Macro,
        least: usize,
        span: Span,
    ) -> Checked<Vec<syn::Expr>> {
        match call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated) {
            Ok(args) if args.len() >= least => Ok(args.into_iter().collect()),
            Ok(_) => Err(self.error(
                span,
                "this macro needs more arguments",
                format!("give at least {least}"),
            )),
            Err(error) => Err(self.error(
                span,
                error.to_string(),
                "give expressions, with commas between them",
            )),
        }
    }

    fn matches(&mut self, call: &syn::Macro, span: Span) -> Checked<Expr> {
        let (value, pattern, guard) = (call.parse_body_with(parse_matches)).map_err(|error| {
            self.error(span, error.to_string(), "write `matches!(value, pattern)`")
        })?;
        let (value, mark) = (self.expr(&value, Hint::None), self.frame.flow.variables.mark());
        let pattern = self.pattern_on(&pattern, &value, true);
        let guard = guard.map(|guard| self.conditions(&guard)).unwrap_or_default();
        self.frame.flow.variables.leave(mark);
        let other = Pat { kind: PatKind::Wild, ty: value.ty, span };
        let arms = vec![
            Arm { pattern, guard, body: self.bool_expr(Kind::Int(1), span) },
            Arm { pattern: other, guard: Vec::new(), body: self.bool_expr(Kind::Int(0), span) },
        ];
        Ok(self.bool_expr(Kind::Match(value.into(), arms), span))
    }

    /// A fault reports a message's text, but does not fill its gaps.
    fn assertion(&mut self, name: &str, call: &syn::Macro, span: Span) -> Checked<Expr> {
        let operands = if name == "assert" { 1 } else { 2 };
        let args = self.macro_arguments(call, operands, span)?;
        let (condition, claim) = if operands == 1 {
            let bool = self.types.scalar(Scalar::Bool);
            (self.expr_as(&args[0], bool), source_of(&args[0]))
        } else {
            let op = if name == "assert_eq" { CompareOp::Eq } else { CompareOp::Ne };
            let (left, right) = (self.expr(&args[0], Hint::None), self.expr(&args[1], Hint::None));
            let claim = format!("{} {} {}", source_of(&args[0]), op.symbol(), source_of(&args[1]));
            (self.apply(Operator::Compare(op), left, right, span)?, claim)
        };
        self.infer_from_message(&args[operands..]);
        let message = match args.get(operands).and_then(text_of) {
            Some(text) if self.frame.env.scope.is_library() => text,
            text => format!("assertion failed: {}", text.unwrap_or(claim)),
        };
        Ok(self.unit_expr(Kind::Assert(condition.into(), message), span))
    }

    /// A message's arguments never run, and may use what kernels lack. Yet they can give a
    /// variable its type.
    fn infer_from_message(&mut self, message: &[syn::Expr]) {
        for arg in message.iter().skip(1) {
            let arg = if let syn::Expr::Assign(named) = arg { &named.right } else { arg };
            let diverges = self.frame.flow.diverges;
            let tried = self.attempt(|this| Some(this.expr(arg, Hint::None)));
            if tried.is_some_and(|value| !matches!(value.kind, Kind::Error)) {
                self.expr(arg, Hint::None);
            }
            self.frame.flow.diverges = diverges;
        }
    }

    fn panic(&mut self, name: &str, call: &syn::Macro, span: Span) -> Checked<Expr> {
        let args = self.macro_arguments(call, 0, span)?;
        self.infer_from_message(&args);
        let text = args.first().and_then(text_of);
        let heading = match name {
            "panic" => "explicit panic",
            "unreachable" => "entered unreachable code",
            _ => "not implemented",
        };
        let message = match text {
            Some(text) if name == "panic" => text,
            Some(text) => format!("{heading}: {text}"),
            None => heading.into(),
        };
        Ok(self.of_type(Kind::Panic(message), Head::Never, span))
    }

    fn print(&mut self, call: &syn::Macro, ends_line: bool, span: Span) -> Checked<Expr> {
        let args = self.macro_arguments(call, usize::from(!ends_line), span)?;
        let Some(template) = args.first().map_or(Some(String::new()), text_of) else {
            return Err(self.error(
                span,
                "the format must be a string literal",
                "write `println!(\"{}\", x)`",
            ));
        };
        let (mut format, gaps) = Format::parse_rust(&template).map_err(|why| {
            self.error(span, why, "see docs/language.md for the formats that kernels have")
        })?;
        format.push_text(if ends_line { "\n" } else { "" });

        // Each argument is evaluated once, however many gaps it fills.
        let (mut stmts, mut given) = (Vec::new(), Vec::new());
        for arg in args.iter().skip(1) {
            let (name, arg) = match arg {
                syn::Expr::Assign(named) => (Some(source_of(&named.left)), &*named.right),
                _ => (None, arg),
            };
            let mut value = self.expr(arg, Hint::None);
            if !matches!(value.kind, Kind::Str(_)) {
                if self.types.head(value.ty) == Head::Slice {
                    value = self.borrow(Mutability::Const, value);
                }
                let (pattern, place) = self.temporary(value.ty, value.span);
                stmts.push(Stmt::binding(pattern, std::mem::replace(&mut value, place)));
            }
            given.push((name, value));
        }
        let mut values = Vec::new();
        for gap in &gaps {
            let value = self.gap_value(gap, &given, call, span)?;
            match &value.kind {
                Kind::Str(text) => format.fill(values.len(), text),
                _ => values.push(value),
            }
        }
        let print = self.unit_expr(Kind::Print(format, values), span);
        Ok(self.unit_expr(Kind::Block(None, stmts, Some(print.into())), span))
    }

    fn gap_value(
        &mut self,
        gap: &FormatArg,
        given: &[(Option<String>, Expr)],
        call: &syn::Macro,
        span: Span,
    ) -> Checked<Expr> {
        let found = match gap {
            FormatArg::Position(at) => given.get(*at),
            FormatArg::Name(name) => given.iter().find(|arg| arg.0.as_ref() == Some(name)),
        };
        if let Some((_, value)) = found {
            return Ok(value.clone());
        }
        if let FormatArg::Name(name) = gap
            && let Ok(mut ident) = syn::parse_str::<syn::Ident>(name)
            && name_of(&ident) == *name
        {
            ident.set_span(call.delimiter.span().join());
            return self.path_expr(None, &ident.into(), span);
        }
        Err(self.error(
            span,
            "the format has more gaps than there are arguments",
            "give one for each",
        ))
    }
}
