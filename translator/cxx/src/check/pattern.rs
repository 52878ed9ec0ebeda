//! Reads parameters and arguments before the template's own are known, as patterns to deduce from.

use super::Checker;
use super::pack::Element;
use super::scope::ScopeId;
use crate::error::{Error, Result, fatal};
use crate::syntax::Position;
use crate::types::Arg;

pub struct Patterns<'a> {
    pub args: Vec<Arg<'a>>,
    /// Why one of them is [`Arg::OPAQUE`]. Mostly it needs the unknowns' values.
    unread: Option<Error>,
}

impl<'a> Checker<'a> {
    /// Reads the list that opens at `open`, and goes on after an item that cannot be read.
    pub(super) fn each_item<T>(
        &mut self,
        open: Position,
        scope: ScopeId,
        close: &str,
        mut read: fn(&mut Self) -> Result<T>,
    ) -> Vec<Result<Element<T>>> {
        let (mut cursor, mut items) = (self.cursor.to(open + 1), Vec::new());
        while !cursor.is(close) {
            let mut is_expansion = false;
            let item = self.read_apart(cursor.at, scope, |this| {
                (this.in_angles, is_expansion) = (close == ">", this.ellipsis(close).is_some());
                let elements = this.list_item(close, &mut read)?;
                let is_whole = this.cursor.is(",") || this.cursor.is(close);
                if is_whole { Ok(elements) } else { this.expected(&format!("`{close}`")) }
            });
            // Nothing says how many places such a pack takes.
            let is_lost = is_expansion && item.is_err();
            match item {
                Ok(elements) => items.extend(elements.into_iter().map(Ok)),
                Err(error) => items.push(Err(error)),
            }
            cursor.skip_term_to(&[",", close]);
            if is_lost || !cursor.eat(",") {
                break;
            }
        }
        items
    }

    pub(super) fn patterns(
        &mut self,
        open: Position,
        scope: ScopeId,
        close: &str,
        read: fn(&mut Self) -> Result<Arg<'a>>,
    ) -> Patterns<'a> {
        let mut patterns = Patterns { args: Vec::new(), unread: None };
        for item in self.each_item(open, scope, close, read) {
            patterns.args.push(item.map_or_else(
                |error| {
                    patterns.unread.get_or_insert(error);
                    Arg::OPAQUE
                },
                |element| self.repeated(element),
            ));
        }
        patterns
    }

    pub(super) fn repeated(&self, (arg, unknowns): Element<Arg<'a>>) -> Arg<'a> {
        if unknowns == 0 { arg } else { Arg::Repeated(self.arena.alloc(arg), unknowns) }
    }

    /// The types of the function parameters at `open`.
    pub(super) fn parameter_patterns(&mut self, open: Position, scope: ScopeId) -> Patterns<'a> {
        self.patterns(open, scope, ")", |this| {
            Ok(this.parameter()?.map_or(Arg::OPAQUE, |param| Arg::Type(param.ty)))
        })
    }

    /// Refuses to leave a parameter open that a pattern might have settled, had it been read.
    pub(super) fn require_deduced(
        &self,
        header: Position,
        deduced: &[Option<Arg<'a>>],
        patterns: &Patterns<'a>,
    ) -> Result<()> {
        let Some(error) = &patterns.unread else { return Ok(()) };
        let params = self.template_params(header)?;
        let mut open = params.iter().zip(deduced).filter(|(_, arg)| arg.is_none());
        if open.any(|(param, _)| param.default.is_none()) {
            Err(fatal(error.clone()))
        } else {
            Ok(())
        }
    }
}
