//! Macros: their definition and expansion.

use std::rc::Rc;

use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::ir::Span;

use super::{Preprocessor, header_name};
use crate::error::{Result, refuse};
use crate::lex::lex;
use crate::token::{Kind, Token, spell};
use crate::{library, limits};

pub struct Macro<'a> {
    /// `None` for a macro that takes no parentheses.
    params: Option<Vec<&'a str>>,
    /// The last parameter takes the remaining arguments.
    is_variadic: bool,
    body: Vec<Token<'a>>,
    doubt: Option<u32>,
}

/// Tokens that wait to be scanned for macros.
pub struct Input<'a> {
    /// The next comes last.
    pending: Vec<Pending<'a>>,
    continues_in_file: bool,
}

enum Pending<'a> {
    Token(Token<'a>),
    EndOf(&'a str),
}

impl<'a> Input<'a> {
    pub fn from_files() -> Self {
        Self { pending: Vec::new(), continues_in_file: true }
    }

    fn from_tokens(tokens: &[Token<'a>]) -> Self {
        let pending = tokens.iter().rev().copied().map(Pending::Token).collect();
        Self { pending, continues_in_file: false }
    }
}

impl<'a> Macro<'a> {
    fn parse(rest: &[Token<'a>], doubt: Option<u32>) -> Option<Self> {
        if rest.first().is_none_or(|open| open.text != "(" || open.after_space) {
            return Some(Self { params: None, is_variadic: false, body: rest.to_vec(), doubt });
        }
        let close = rest.iter().position(|token| token.text == ")")?;
        let (mut params, mut is_variadic) = (Vec::new(), false);
        for param in rest[1..close].split(|token| token.text == ",").filter(|_| close > 1) {
            is_variadic = param.last()?.text == "...";
            params.push(if param[0].text == "..." { "__VA_ARGS__" } else { param[0].text });
        }
        Some(Self { params: Some(params), is_variadic, body: rest[close + 1..].to_vec(), doubt })
    }

    fn param(&self, token: &Token<'_>) -> Option<usize> {
        self.params.as_ref()?.iter().position(|&param| param == token.text)
    }
}

impl<'a> Preprocessor<'a> {
    pub(super) fn define(
        &mut self,
        directive: &Token<'a>,
        line: &[Token<'a>],
    ) -> Option<Token<'a>> {
        if let Some((name, rest)) = line.split_first().filter(|(name, _)| name.is_name())
            && let Some(definition) = Macro::parse(rest, self.doubt())
        {
            self.macros.insert(name.text, Rc::new(definition));
            if name.text == "NDEBUG" {
                self.macros
                    .extend(self.macros.get("__no_assert").cloned().map(|off| ("assert", off)));
            }
            return None;
        }
        let remedy = "write `#define NAME value` or `#define NAME(a, b) value`";
        Some(self.marker(Diagnostic::error(directive.span, "this `#define` is malformed", remedy)))
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.macros.contains_key(name) || matches!(name, "__has_include" | "__FILE__" | "__LINE__")
    }

    fn next_raw(&mut self, input: &mut Input<'a>) -> Result<Option<Token<'a>>> {
        loop {
            match input.pending.pop() {
                Some(Pending::EndOf(name)) => drop(self.active.remove(name)),
                Some(Pending::Token(mut token)) => {
                    token.never_expand |= token.is_name() && self.active.contains(token.text);
                    return Ok(Some(token));
                }
                None if input.continues_in_file => return self.next_in_file(),
                None => return Ok(None),
            }
        }
    }

    pub(super) fn next_expanded(&mut self, input: &mut Input<'a>) -> Result<Option<Token<'a>>> {
        while let Some(token) = self.next_raw(input)? {
            if !token.is_name() || token.never_expand {
                return Ok(Some(token));
            }
            let Some(definition) = self.macros.get(token.text).cloned() else {
                return Ok(Some(self.dynamic_macro(token)));
            };
            let mut args = Vec::new();
            if let Some(params) = &definition.params {
                let next = self.next_raw(input)?;
                if next.is_none_or(|next| next.text != "(") {
                    input.pending.extend(next.map(Pending::Token));
                    return Ok(Some(token));
                }
                args = self.arguments(input, &definition, &token)?;
                if args.len() != params.len() {
                    let (name, count) = (token.text, params.len());
                    let cause = format!("the macro `{name}` takes {count} arguments");
                    let remedy = "put parentheses around an argument that holds a comma";
                    return Ok(Some(self.marker(Diagnostic::error(token.span, cause, remedy))));
                }
            }
            let mut tokens = self.substitute(&definition, &args, &token)?;
            let doubt = token.doubt.or(definition.doubt);
            if doubt.is_some() {
                tokens.push(Token::new(Kind::Marker, "", token.span));
                tokens.iter_mut().for_each(|token| token.doubt = doubt);
            }
            if let Some(first) = tokens.first_mut() {
                (first.after_space, first.comment) = (token.after_space, token.comment);
            }
            self.active.insert(token.text);
            input.pending.push(Pending::EndOf(token.text));
            input.pending.extend(tokens.into_iter().rev().map(Pending::Token));
        }
        Ok(None)
    }

    fn dynamic_macro(&mut self, token: Token<'a>) -> Token<'a> {
        let (kind, text) = match token.text {
            "__LINE__" => (Kind::Number, token.span.line.to_string()),
            "__COUNTER__" => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
            "__FILE__" => {
                (Kind::String, quote(&self.unit.paths[token.span.file].to_string_lossy()))
            }
            _ => return token,
        };
        Token { kind, text: self.arena.alloc_str(&text), ..token }
    }

    fn arguments(
        &mut self,
        input: &mut Input<'a>,
        definition: &Macro<'a>,
        name: &Token<'a>,
    ) -> Result<Vec<Vec<Token<'a>>>> {
        let count = definition.params.as_ref().map_or(0, Vec::len);
        let (mut args, mut arg, mut depth) = (Vec::new(), Vec::new(), 0usize);
        loop {
            let Some(token) = self.next_raw(input)? else {
                let cause = format!("the arguments of the macro `{}` never end", name.text);
                return refuse(name.span, cause, "add the missing `)`");
            };
            match token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && !(definition.is_variadic && args.len() + 1 == count) => {
                    args.push(std::mem::take(&mut arg));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            arg.push(token);
        }
        if count > 0 || !args.is_empty() || !arg.is_empty() {
            args.push(arg);
        }
        if definition.is_variadic && args.len() + 1 == count {
            args.push(Vec::new());
        }
        Ok(args)
    }

    fn substitute(
        &mut self,
        definition: &Macro<'a>,
        args: &[Vec<Token<'a>>],
        site: &Token<'a>,
    ) -> Result<Vec<Token<'a>>> {
        let body =
            resolve_va_opt(&definition.body, args.last().is_some_and(|last| !last.is_empty()));
        let mut expanded = vec![None; args.len()];
        let mut out: Vec<Token<'a>> = Vec::new();
        // Whether a `##` came just before, and whether its left operand was empty.
        let (mut pastes, mut left_is_empty) = (false, true);
        let mut tokens = body.iter().peekable();
        while let Some(token) = tokens.next() {
            let here = Token { span: site.span, comment: None, starts_line: false, ..*token };
            let next = tokens.peek().copied();
            let start = out.len();
            if token.text == "##" {
                pastes = true;
                continue;
            } else if token.text == "#"
                && let Some(param) = next.and_then(|next| definition.param(next))
            {
                tokens.next();
                let text = self.arena.alloc_str(&quote(&spell(&args[param])));
                out.push(Token { kind: Kind::String, text, ..here });
                self.spend(out[start].text.len(), site.span)?;
            } else if let Some(param) = definition.param(token) {
                let is_rest = definition.is_variadic && param + 1 == args.len();
                if pastes && is_rest && out.last().is_some_and(|last| last.text == ",") {
                    // GNU's `, ## __VA_ARGS__` drops the comma before nothing.
                    out.truncate(start - usize::from(args[param].is_empty()));
                    pastes = false;
                }
                if pastes || next.is_some_and(|next| next.text == "##") {
                    out.extend(&args[param]);
                } else {
                    if expanded[param].is_none() {
                        expanded[param] = Some(self.expand_all(&args[param], site.span)?);
                    }
                    out.extend(expanded[param].iter().flatten());
                }
                if let Some(first) = out.get_mut(start) {
                    first.after_space = token.after_space;
                }
            } else {
                out.push(here);
            }
            let added = out.len().saturating_sub(start);
            self.spend(added + 1, site.span)?;
            if pastes && !left_is_empty && added > 0 && start > 0 {
                self.paste(&mut out, start)?;
            }
            (left_is_empty, pastes) = (added == 0 && (left_is_empty || !pastes), false);
        }
        Ok(out)
    }

    /// Joins the token at `right` to the one before it, if the two make one token.
    fn paste(&mut self, tokens: &mut Vec<Token<'a>>, right: usize) -> Result<()> {
        let left = tokens[right - 1];
        let text = [left.text, tokens[right].text].concat();
        self.spend(text.len(), left.span)?;
        if let [joined] = lex(self.arena, &text, left.span.file)[..] {
            let doubt = left.doubt.or(tokens.remove(right).doubt);
            let (kind, text) = (joined.kind, joined.text);
            tokens[right - 1] = Token { kind, text, never_expand: false, doubt, ..left };
        }
        Ok(())
    }

    pub(super) fn expand_all(
        &mut self,
        tokens: &[Token<'a>],
        span: Span,
    ) -> Result<Vec<Token<'a>>> {
        if self.depth >= limits::NESTING {
            let cause = format!("macro calls nest more than {} deep", limits::NESTING);
            return refuse(span, cause, "name the inner results");
        }
        self.spend(tokens.len(), span)?;
        self.depth += 1;
        let (mut input, mut out) = (Input::from_tokens(tokens), Vec::new());
        while let Some(token) = self.next_expanded(&mut input)? {
            out.push(token);
        }
        self.depth -= 1;
        Ok(out)
    }

    /// Expands the line of an `#if`, and answers its `defined` and `__has_include`.
    pub(super) fn expand_condition(&mut self, line: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        let (mut input, mut out) = (Input::from_tokens(line), Vec::new());
        while let Some(token) = self.next_expanded(&mut input)? {
            if !matches!(token.text, "defined" | "__has_include") {
                out.push(token);
                continue;
            }
            let mut operand = Vec::from_iter(self.next_raw(&mut input)?);
            if operand.pop_if(|open| open.text == "(").is_some() {
                while let Some(inner) = self.next_raw(&mut input)?.filter(|inner| inner.text != ")")
                {
                    operand.push(inner);
                }
            }
            let operand = spell(&operand);
            let holds = match token.text {
                "defined" => self.is_defined(&operand),
                _ if library::provides(header_name(&operand)) => true,
                _ => self.find_header(&operand, token.span).is_some(),
            };
            out.push(Token::new(Kind::Number, if holds { "1" } else { "0" }, token.span));
        }
        Ok(out)
    }
}

/// Keeps or drops the inside of each `__VA_OPT__(…)`.
fn resolve_va_opt<'a>(body: &[Token<'a>], keep: bool) -> Vec<Token<'a>> {
    let (mut out, mut depth, mut is_inside) = (Vec::with_capacity(body.len()), 0, false);
    for token in body {
        match token.text {
            "__VA_OPT__" => is_inside = true,
            "(" if is_inside && depth == 0 => depth = 1,
            ")" if depth == 1 => (is_inside, depth) = (false, 0),
            text => {
                if is_inside {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                }
                out.extend(Some(token).filter(|_| keep || !is_inside));
            }
        }
    }
    out
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
