//! Parameter packs. A pattern before `...` is read once for each element, in a scope that says which.

use gridfold_tree::{Const, Expr, Span, Type};

use super::scope::{Entity, ScopeKind};
use super::value::Value;
use super::{Checker, PARENS};
use crate::error::{Result, refuse, reject};
use crate::operator::Infix;
use crate::syntax::Position;
use crate::types::{Arg, Number, Unknowns};

/// One reading of a pattern, and what the packs in it have revealed.
#[derive(Clone, Copy, Default)]
pub struct Expansion {
    index: usize,
    len: Option<usize>,
    unknowns: Unknowns,
}

/// One reading of a pattern, with the packs in it that are still to be deduced.
pub type Element<T> = (T, Unknowns);

enum Side<'a> {
    Pack(Vec<Value<'a>>),
    Single(Value<'a>),
}

impl<'a> Checker<'a> {
    /// The name of one parameter of a pack.
    pub(super) fn element_name(&self, pack: &str, index: usize) -> &'a str {
        self.arena.alloc_str(&format!("{pack}__{index}"))
    }

    /// The name of the parameter that a pack stands for here.
    pub(super) fn current_element_name(&self, pack: &str) -> &'a str {
        let expansion = self.ancestors(self.scope).find_map(|scope| self.scopes[scope].expansion);
        self.element_name(pack, expansion.unwrap_or_default().index)
    }

    /// If `found` is a pack, the element that it stands for here.
    pub(super) fn pack_element(
        &mut self,
        at: Position,
        found: Vec<Entity<'a>>,
    ) -> Result<Vec<Entity<'a>>> {
        let Some(len) = found.last().and_then(Entity::pack_len) else { return Ok(found) };
        let (name, span) = (self.cursor.to(at).text(), self.span_at(at));
        let scope =
            self.ancestors(self.scope).find(|&scope| self.scopes[scope].expansion.is_some());
        let Some(expansion) = scope.and_then(|scope| self.scopes[scope].expansion.as_mut()) else {
            let remedy = "put `...` after it, in a list of arguments or in a fold";
            return refuse(span, format!("the pack `{name}` cannot be expanded here"), remedy);
        };
        let index = expansion.index;
        if *expansion.len.get_or_insert(len) != len || index >= len {
            return reject(span, "the packs here differ in length", "expand each on its own");
        }
        Ok(match found.last() {
            Some(Entity::Arg(Arg::Pack(args))) => vec![Entity::Arg(match args[index] {
                Arg::Repeated(pattern, unknowns) => {
                    expansion.unknowns |= unknowns;
                    *pattern
                }
                arg => arg,
            })],
            _ => self.lookup(self.element_name(name, index), |_| true),
        })
    }

    /// Reads a pattern for each element. Gives `false` and one reading if it names no pack.
    fn expand<T>(
        &mut self,
        read: &mut impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(bool, Vec<Element<T>>)> {
        let (start, outer, mut elements) = (self.cursor, self.scope, Vec::new());
        loop {
            let (index, scope) = (elements.len(), self.new_scope(ScopeKind::Block, outer));
            self.scopes[scope].expansion = Some(Expansion { index, ..Expansion::default() });
            (self.cursor, self.scope) = (start, scope);
            let element = self.nested(&mut *read);
            self.scope = outer;
            let Expansion { len, unknowns, .. } = self.scopes[scope].expansion.unwrap_or_default();
            if len == Some(0) {
                return Ok((true, elements));
            }
            elements.push((element?, unknowns));
            if len.is_none_or(|len| len == elements.len()) {
                return Ok((len.is_some(), elements));
            }
        }
    }

    /// The `...` that makes a pattern of the item at the cursor, in a list that `close` ends.
    pub(super) fn ellipsis(&self, close: &str) -> Option<Position> {
        let mut probe = self.cursor;
        loop {
            probe.skip_term_to(&[",", close, "..."]);
            if !probe.is("...") || probe.at == self.cursor.at {
                return None;
            } else if !probe.to(probe.at - 1).is("sizeof") {
                return Some(probe.at);
            }
            probe.bump();
        }
    }

    /// What one item of a list stands for: itself, or the elements of its packs.
    pub(super) fn list_item<T>(
        &mut self,
        close: &str,
        read: &mut impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<Element<T>>> {
        let Some(ellipsis) = self.ellipsis(close) else { return Ok(vec![(read(self)?, 0)]) };
        let (is_pack, elements) = self.expand(&mut |this| {
            let element = read(this)?;
            if this.cursor.at < ellipsis { this.expected("`...`") } else { Ok(element) }
        })?;
        if !is_pack {
            let cause = "this `...` follows no pack of a template";
            return refuse(self.span_at(ellipsis), cause, "declare one, as `class... Types`");
        }
        self.cursor.at = ellipsis;
        self.cursor.skip_term_to(&[",", close]);
        Ok(elements)
    }

    /// Refuses an element whose packs are still to be deduced.
    pub(super) fn known_element<T>(&self, (element, unknowns): Element<T>) -> Result<T> {
        if unknowns == 0 { Ok(element) } else { self.unknown_length() }
    }

    fn unknown_length<T>(&self) -> Result<T> {
        refuse(self.span(), "the length of this pack is not known", "write its arguments out")
    }

    /// What follows `sizeof...`.
    pub(super) fn pack_size(&mut self, span: Span) -> Result<Value<'a>> {
        let name = self.enclosed(PARENS, |this| Ok(this.cursor.bump().text))?;
        let pack = self.lookup(name, |_| true).pop();
        let is_known = |args: &[Arg<'a>]| !args.iter().any(|arg| matches!(arg, Arg::Repeated(..)));
        match pack.as_ref().and_then(Entity::pack_len) {
            _ if matches!(pack, Some(Entity::Arg(Arg::Pack(args))) if !is_known(args)) => {
                self.unknown_length()
            }
            Some(len) => {
                Ok(Value::constant(Const::int(Type::U64, len as i128), Number::ULong, span))
            }
            None => refuse(span, format!("`{name}` is not a pack"), "remove the `...`"),
        }
    }

    /// The `...` of the fold expression that starts at the cursor's `(`, if it is one.
    pub(super) fn fold_ellipsis(&self) -> Option<Position> {
        let mut probe = self.cursor.to(self.cursor.at + 1);
        loop {
            probe.skip_term_to(&["..."]);
            if !probe.is("...") {
                return None;
            }
            let before = probe.to(probe.at - 1);
            let is_operator = |text| matches!(text, "(" | ",") || Infix::parse(text).is_some();
            if is_operator(before.text()) || before.text().ends_with('=') {
                return Some(probe.at);
            }
            probe.bump();
        }
    }

    /// `(a op ...)`, `(... op b)` or `(a op ... op b)`.
    pub(super) fn fold(&mut self, ellipsis: Position) -> Result<Value<'a>> {
        let (open, close, span) = (self.cursor.at, self.cursor.closer(), self.span_at(ellipsis));
        let (has_left, has_right) = (open + 1 < ellipsis, ellipsis + 1 < close);
        let is_shift = self.cursor.to(ellipsis.saturating_sub(2)).operator().1 == 2;
        let operator = if has_left { ellipsis - 1 - usize::from(is_shift) } else { ellipsis + 1 };
        let (symbol, len) = self.cursor.to(operator).operator();
        let op = Infix::parse(symbol).map(|(op, _)| op);
        if op.is_none() && symbol != "," {
            let cause = format!("a fold over `{symbol}` is not supported");
            return refuse(span, cause, "fold over a comma, as in `((sum += values), ...)`");
        }
        let left = has_left.then(|| self.fold_side(open + 1, operator)).transpose()?;
        let right = has_right.then(|| self.fold_side(ellipsis + 1 + len, close)).transpose()?;
        self.cursor = self.cursor.to(close + 1);
        let (mut values, from_right) = match (left, right) {
            (Some(Side::Pack(pack)), None) => (pack, true),
            (None, Some(Side::Pack(pack))) => (pack, false),
            (Some(Side::Pack(pack)), Some(Side::Single(last))) => {
                ([pack, vec![last]].concat(), true)
            }
            (Some(Side::Single(first)), Some(Side::Pack(pack))) => {
                ([vec![first], pack].concat(), false)
            }
            _ => return refuse(span, "a fold needs a pack on exactly one side", "correct it"),
        };
        if from_right {
            values.reverse();
        }
        let mut values = values.into_iter();
        let Some(mut total) = values.next() else {
            return match op {
                None => Ok(Value::void(Expr::unit(span))),
                Some(op @ (Infix::And | Infix::Or)) => {
                    Ok(Value::constant((op == Infix::And).into(), Number::Bool, span))
                }
                _ => reject(span, "this fold is over an empty pack", "give it a first value"),
            };
        };
        for value in values {
            self.take_operator(0)?;
            let (left, right) = if from_right { (value, total) } else { (total, value) };
            total = match op {
                Some(op @ (Infix::And | Infix::Or)) => self.logical(op, left, right, span)?,
                Some(op) => self.binary(op, left, right, span)?,
                None => self.sequence(left, vec![(span, right)])?,
            };
        }
        Ok(total)
    }

    fn fold_side(&mut self, start: Position, end: Position) -> Result<Side<'a>> {
        let (is_pack, elements) = self.read_at(start, self.scope, |this| {
            this.expand(&mut |this| {
                let value = this.unary()?;
                if this.cursor.at == end { Ok(value) } else { this.expected("`...`") }
            })
        })?;
        let values = elements.into_iter().map(|element| self.known_element(element));
        let mut values = values.collect::<Result<Vec<_>>>()?;
        Ok(values.pop_if(|_| !is_pack).map_or(Side::Pack(values), Side::Single))
    }
}
