//! Reads host code, only to learn with which arguments it launches kernel templates.
//!
//! Host code uses headers that are missing, so nothing here fails: a statement that cannot be read
//! is skipped, and its launches are not found.

use rustc_hash::FxHashSet;

use super::name::{Named, Overloads};
use super::overload::{Call, Receiver};
use super::rank::Conversions;
use super::scope::ScopeKind;
use super::value::Operand;
use super::{ANGLES, Checker, PARENS};
use crate::error::Result;
use crate::limits::NESTING;
use crate::syntax::{
    Cursor, Decl, DeclKind, Item, Mark, Outliner, Position, is_keyword, is_type_word,
};
use crate::types::{Base, CType, ClassId, DeclId, SignatureId};

/// How many instances of host functions one unit may have read.
const INSTANCES: usize = 2_000;

struct Search<'a> {
    /// The kernel templates, and the host templates that lead to them.
    leads: FxHashSet<&'a str>,
    /// Each function to read, and each kernel instance that was found.
    reached: Vec<SignatureId>,
}

impl Search<'_> {
    fn reach(&mut self, function: SignatureId) {
        if self.reached.len() < INSTANCES && !self.reached.contains(&function) {
            self.reached.push(function);
        }
    }
}

impl<'a> Checker<'a> {
    /// The definitions of the instances that the unit launches, takes the address of, or
    /// instantiates explicitly.
    pub(super) fn launched_instances(&mut self, kernels: FxHashSet<&'a str>) -> Vec<SignatureId> {
        let mut search = Search { leads: kernels, reached: Vec::new() };
        if search.leads.is_empty() {
            return Vec::new();
        }
        for id in self.find_leads(&mut search.leads) {
            self.reset();
            // What cannot be read launches nothing that we could translate.
            let _ =
                self.in_new_frame(|this| this.unevaluated(|this| this.start_from(id, &mut search)));
        }
        let (mut functions, mut classes, mut launched) = (0, 0, Vec::new());
        while functions < search.reached.len() || classes < self.classes.len().min(INSTANCES) {
            self.reset();
            let Some(&function) = search.reached.get(functions) else {
                self.reach_members(ClassId(classes as u32), &mut search);
                classes += 1;
                continue;
            };
            functions += 1;
            let Some(defined) = self.definition(function) else { continue };
            let decl = self.decls[self.signatures[defined].decl];
            if decl.marks.has(Mark::Global) && !launched.contains(&defined) {
                launched.push(defined);
            }
            if self.mentions(&decl, &search.leads) {
                let scope = self.new_scope(ScopeKind::Block, self.signatures[defined].scope);
                let walk = |this: &mut Self| {
                    this.unevaluated(|this| this.walk_function(defined, &mut search))
                };
                let _ = self.read_apart(decl.body.unwrap_or(decl.end), scope, walk);
            }
        }
        launched
    }

    fn mentions(&self, decl: &Decl<'a>, names: &FxHashSet<&str>) -> bool {
        let start = if decl.kind == DeclKind::Instantiation { Some(decl.at) } else { decl.body };
        start.is_some_and(|start| {
            self.cursor.tokens[start..decl.end].iter().any(|token| names.contains(token.text))
        })
    }

    /// Adds the templates that use a lead to the leads. Gives the other declarations that use one.
    fn find_leads(&self, leads: &mut FxHashSet<&'a str>) -> Vec<DeclId> {
        let (mut rest, mut starts) = (
            Vec::from_iter(self.decls.iter().filter(|(_, decl)| !self.is_library(decl.at))),
            Vec::new(),
        );
        for _ in 0..NESTING {
            let users: Vec<_> =
                rest.extract_if(.., |(_, decl)| self.mentions(decl, leads)).collect();
            if users.is_empty() {
                break;
            }
            for (id, decl) in users {
                if decl.header.is_none() || self.is_explicit_specialisation(id) {
                    starts.push(id);
                } else {
                    leads.insert(decl.name);
                    leads.extend(decl.qualifier.map(|class| self.cursor.to(class).text()));
                }
            }
        }
        starts.sort();
        starts
    }

    fn start_from(&mut self, id: DeclId, search: &mut Search<'a>) -> Result<()> {
        let decl = self.decls[id];
        let named = |this: &mut Self| {
            this.read_at(decl.qualifier.unwrap_or(decl.at), decl.scope, Self::name)
        };
        match (decl.kind, decl.params) {
            (DeclKind::Class, _) => drop(self.declared_type(id, &[])?),
            (DeclKind::Instantiation, None) => drop(named(self)?),
            (DeclKind::Instantiation, Some(params))
                if let Named::Functions(overloads) = named(self)? =>
            {
                let mut operands = Vec::new();
                for param in self.each_item(params, decl.scope, ")", Self::parameter) {
                    let value = param
                        .ok()
                        .and_then(|(param, _)| param)
                        .and_then(|param| self.placeholder(param.ty, self.span()).ok());
                    operands.push(value.map_or(Operand::Unknown(self.span()), Operand::Value));
                }
                self.reach_call(&overloads, &operands, search)?;
            }
            _ if decl.qualifier.is_some()
                && let Ok(Named::Functions(overloads)) = named(self) =>
            {
                overloads
                    .decls
                    .iter()
                    .filter_map(|&id| self.signature(id, &[]).ok())
                    .for_each(|found| search.reach(found));
            }
            _ => {
                let scope = self.new_scope(ScopeKind::Block, decl.scope);
                self.read_at(decl.params.unwrap_or(decl.end), scope, |this| {
                    this.walk_plain_function(search)
                })?;
            }
        }
        Ok(())
    }

    /// A function that is no template, from its parameters on. Their types may be unknown.
    fn walk_plain_function(&mut self, search: &mut Search<'a>) -> Result<()> {
        let params = self.each_item(self.cursor.at, self.scope, ")", Self::parameter);
        for param in params.into_iter().filter_map(|param| param.ok()?.0) {
            let _ = self.bind_placeholder(&param);
        }
        self.cursor.skip_to(&["{"]);
        self.walk_block(search)
    }

    fn walk_function(&mut self, function: SignatureId, search: &mut Search<'a>) -> Result<()> {
        for param in self.signatures[function].params {
            let _ = self.bind_placeholder(param);
        }
        self.walk_block(search)
    }

    fn reach_members(&mut self, class: ClassId, search: &mut Search<'a>) {
        let decl = self.decls[self.classes[class].instance.0];
        if (search.leads.contains(decl.name) || self.mentions(&decl, &search.leads))
            && let Some(scope) = self.home_scope(Base::Class(class).into())
        {
            for id in self.scopes[scope].decls.clone() {
                if self.decls[id].kind == DeclKind::Function
                    && let Ok(member) = self.signature(id, &[])
                {
                    search.reach(member);
                }
            }
        }
    }

    fn walk_block(&mut self, search: &mut Search<'a>) -> Result<()> {
        let end = self.cursor.closer();
        self.cursor.bump();
        let mut starts_statement = true;
        while self.cursor.at < end {
            let here = self.cursor;
            if starts_statement {
                self.declare_host_variables();
            }
            starts_statement = matches!(here.text(), ";" | "{" | ":")
                || here.is("(") && here.to(here.at - 1).is("for");
            if here.is("{") {
                self.nested(|this| this.in_block(|this| this.walk_block(search)))?;
            } else if here.is("if")
                && here.ahead(1) == "constexpr"
                && self.is_known_false(here.at + 2)
            {
                self.cursor.advance(2);
                self.cursor.skip();
                self.cursor.skip_statement();
            } else {
                if search.leads.contains(here.text()) {
                    let _ = self.read_at(self.cursor.name_start(), self.scope, |this| {
                        this.follow_lead(search)
                    });
                }
                self.cursor.bump();
            }
        }
        self.cursor = self.cursor.to(end + 1);
        Ok(())
    }

    fn is_known_false(&mut self, at: Position) -> bool {
        self.read_at(at, self.scope, |this| this.enclosed(PARENS, Self::integer_constant))
            .is_ok_and(|value| value == 0)
    }

    /// Declares what the statement here declares, to be read only if a launch needs it.
    fn declare_host_variables(&mut self) {
        let word = self.cursor.text();
        let is_specifier = is_type_word(word)
            || Mark::parse(word).is_some()
            || matches!(word, "const" | "using" | "struct" | "enum");
        if !self.cursor.peek().is_name() || is_keyword(word) && !is_specifier {
            return;
        }
        let mut outliner = Outliner::new(self.cursor, "");
        outliner.declaration();
        outliner.items.retain_mut(|item| {
            let Item::Decl(decl) = item else { return true };
            if decl.kind == DeclKind::Function {
                decl.kind = DeclKind::Variable;
            }
            decl.declarator != Some(decl.start)
        });
        self.declare(outliner.items, self.scope);
    }

    fn follow_lead(&mut self, search: &mut Search<'a>) -> Result<()> {
        let Named::Functions(overloads) = self.name()? else { return Ok(()) };
        if self.cursor.eat("<<<") {
            let is_end = |at: Cursor<'a>| {
                at.is_end()
                    || at.is(";")
                    || [0, 1, 2, 3].map(|by| at.ahead(by)) == [">", ">", ">", "("]
            };
            while !is_end(self.cursor) {
                self.cursor.skip();
            }
            self.cursor.advance(3);
        }
        if self.cursor.is("(") {
            let (span, open) = (self.span(), self.cursor.at);
            let operands = self.each_item(open, self.scope, ")", Self::host_argument).into_iter();
            let operands: Vec<_> = operands
                .map(|operand| operand.map_or(Operand::Unknown(span), |(known, _)| known))
                .collect();
            if self.reach_call(&overloads, &operands, search).is_ok() {
                return Ok(());
            }
        }
        if let Base::Function(function) = self.function_value(&overloads, self.span())?.ty.base {
            search.reach(function);
        }
        Ok(())
    }

    /// An argument, or a stand-in for a pointer that cannot be read but spells out its type.
    fn host_argument(&mut self) -> Result<Operand<'a>> {
        let start = self.cursor;
        self.read_at(start.at, self.scope, |this| {
            Ok((this.unevaluated(Self::operand)?, this.cursor))
        })
        .or_else(|error| {
            let mut end = start;
            end.skip_term_to(&[",", ")"]);
            let ty = self.spelled_pointer(start, end).ok_or(error)?;
            Ok((Operand::Value(self.placeholder(ty, self.span())?), end))
        })
        .map(|(operand, end)| {
            self.cursor = end;
            operand
        })
    }

    /// The type of `(T*)…`, of `static_cast<T*>(…)` and its like, or of a tensor's `….data_ptr<T>()`.
    fn spelled_pointer(&mut self, start: Cursor<'a>, end: Cursor<'a>) -> Option<CType<'a>> {
        let mut read = |at, brackets| {
            self.read_at(at, self.scope, |this| {
                Ok((this.enclosed(brackets, Self::type_id)?, this.cursor.at))
            })
            .ok()
        };
        let accessor = (start.at..end.at).rfind(|&at| start.to(at).is("data_ptr"));
        let cast = match start.text() {
            "(" => read(start.at, PARENS),
            "static_cast" | "reinterpret_cast" | "const_cast" => read(start.at + 1, ANGLES),
            _ => None,
        };
        match cast {
            Some((ty, _)) => ty.pointee().map(|_| ty),
            None => {
                let (element, after) = read(accessor? + 1, ANGLES)?;
                (after + 2 == end.at).then(|| element.pointer(self.arena))
            }
        }
    }

    fn reach_call(
        &mut self,
        overloads: &Overloads<'a>,
        operands: &[Operand<'a>],
        search: &mut Search<'a>,
    ) -> Result<()> {
        let call = Call {
            overloads,
            receiver: Receiver::None,
            operands,
            conversions: Conversions::Implicit,
            span: self.span(),
        };
        self.resolve(&call).map(|function| search.reach(function))
    }
}
