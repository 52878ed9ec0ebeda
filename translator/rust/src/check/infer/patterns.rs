//! Patterns, with default binding modes.

use gridfold_tree::{Mutability, Span};
use syn::punctuated::Punctuated;

use super::Hint;
use super::expr::member_name;
use crate::check::annotations::mutability;
use crate::check::body::{Expr, Kind, LocalId, Pat, PatKind};
use crate::check::defs::{Scope, name_of};
use crate::check::paths::{Meaning, Position};
use crate::check::types::{Class, Head, Ty};
use crate::check::{Checked, Checker, Reported};
use crate::names::{Namespace, Resolution, Unresolved};

type Parts = Punctuated<syn::Pat, syn::Token![,]>;

/// How a bare name binds: by value, or by a reference of this kind.
type Mode = Option<Mutability>;

/// What the parts of one pattern share.
struct Whole {
    is_refutable: bool,
    /// The variables of the alternative that is being checked.
    bound: Vec<LocalId>,
    /// Those of all alternatives, which share them by name.
    all: Vec<LocalId>,
}

fn is_rest(pattern: &syn::Pat) -> bool {
    match pattern {
        syn::Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, syn::Pat::Rest(_)),
    }
}

impl Checker<'_> {
    /// Checks the pattern, and brings its variables into scope.
    pub fn irrefutable(&mut self, pattern: &syn::Pat, ty: Ty) -> Pat {
        self.whole_pattern(pattern, ty, false)
    }

    /// As [`Self::irrefutable`], for a pattern that may borrow from `value`.
    pub fn pattern_on(&mut self, pattern: &syn::Pat, value: &Expr, is_refutable: bool) -> Pat {
        let pattern = self.whole_pattern(pattern, value.ty, is_refutable);
        if pattern.borrow() == Some(Mutability::Mut) {
            self.require_mutable(value);
        }
        pattern
    }

    fn whole_pattern(&mut self, pattern: &syn::Pat, ty: Ty, is_refutable: bool) -> Pat {
        let mut whole = Whole { is_refutable, bound: Vec::new(), all: Vec::new() };
        let pattern = self.pattern(pattern, ty, None, &mut whole);
        for local in whole.all {
            self.frame.flow.variables.declare(self.locals[local.0].name.clone(), Some(local));
        }
        pattern
    }

    fn pattern(&mut self, pattern: &syn::Pat, ty: Ty, mode: Mode, whole: &mut Whole) -> Pat {
        let span = self.span_of(pattern);
        let kind =
            self.nested_by(3, span, |this| this.pattern_kind(pattern, ty, mode, whole, span));
        let kind = kind.unwrap_or_else(|_| {
            self.bind_after_error(pattern, whole);
            PatKind::Wild
        });
        Pat { kind, ty, span }
    }

    /// Declares the variables of a pattern that has failed, so that their uses raise no more errors.
    fn bind_after_error(&mut self, pattern: &syn::Pat, whole: &mut Whole) {
        struct Finder(Vec<String>);
        impl syn::visit::Visit<'_> for Finder {
            fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
                self.0.push(name_of(&pattern.ident));
            }
        }
        let (mut finder, error) = (Finder(Vec::new()), self.types.error());
        syn::visit::visit_pat(&mut finder, pattern);
        for name in finder.0 {
            whole.all.push(self.new_local(&name, error, true, Span::default()));
        }
    }

    fn pattern_kind(
        &mut self,
        pattern: &syn::Pat,
        ty: Ty,
        mode: Mode,
        whole: &mut Whole,
        span: Span,
    ) -> Checked<PatKind> {
        let env = self.frame.env.clone();
        match pattern {
            syn::Pat::Wild(_) | syn::Pat::Rest(_) => return Ok(PatKind::Wild),
            syn::Pat::Paren(inner) => return Ok(self.pattern(&inner.pat, ty, mode, whole).kind),
            syn::Pat::Or(choice) => return self.alternatives(choice, ty, mode, whole),
            syn::Pat::Ident(name) if !self.names_constant(name, whole, span)? => {
                return self.variable(name, ty, mode, whole);
            }
            syn::Pat::Type(typed) => {
                let declared = self.lower_type(&env, &typed.ty);
                self.equate(ty, declared, span)?;
                return Ok(self.pattern(&typed.pat, declared, mode, whole).kind);
            }
            syn::Pat::Reference(reference) => {
                let target = self.types.fresh();
                let wanted = self.types.reference(mutability(reference.mutability), target);
                self.equate(ty, wanted, span)?;
                return Ok(PatKind::Deref(
                    self.pattern(&reference.pat, target, None, whole).into(),
                ));
            }
            _ => {}
        }
        if self.types.is_unknown(ty) {
            self.settle();
        }
        if let Head::Ref(own) = self.types.surface(ty) {
            let mode = if mode == Some(Mutability::Const) { mode } else { Some(own) };
            return Ok(PatKind::Deref(
                self.pattern(pattern, self.types.arg(ty, 0), mode, whole).into(),
            ));
        }
        match pattern {
            syn::Pat::Ident(name) => self.path_pattern(None, &name.ident.clone().into(), ty, span),
            syn::Pat::Path(path) => self.path_pattern(path.qself.as_ref(), &path.path, ty, span),
            syn::Pat::Lit(literal) => {
                let value = self.literal(&literal.lit, Hint::Type(ty), span)?;
                self.value_pattern(value, ty)
            }
            syn::Pat::Range(range) => self.range_pattern(range, ty, span),
            syn::Pat::Slice(slice) => self.elements(&slice.elems, ty, mode, whole, span),
            syn::Pat::Tuple(tuple) => {
                if self.types.head(ty) != Head::Tuple {
                    let fields: Vec<_> = tuple.elems.iter().map(|_| self.types.fresh()).collect();
                    let own = self.types.make(Head::Tuple, &fields);
                    self.equate(ty, own, span)?;
                }
                self.positional_fields(&tuple.elems, (ty, 0), mode, whole, span)
            }
            syn::Pat::TupleStruct(tuple) => {
                let meaning =
                    self.resolve(&env, tuple.qself.as_ref(), &tuple.path, Position::Value)?;
                let variant = self.matched_variant(meaning, ty, span)?;
                self.positional_fields(&tuple.elems, (ty, variant), mode, whole, span)
            }
            syn::Pat::Struct(named) => self.named_fields(named, ty, mode, whole, span),
            _ => Err(self.error(span, "kernels cannot use this kind of pattern", "write it out")),
        }
    }

    fn equate(&mut self, wanted: Ty, found: Ty, span: Span) -> Checked<()> {
        if self.types.has_error(wanted) {
            return Err(Reported);
        }
        if self.types.unify(wanted, found) {
            return Ok(());
        }
        let (wanted, found) = (self.show(wanted), self.show(found));
        let cause = format!("this pattern is for `{found}`, but the value is `{wanted}`");
        Err(self.error(span, cause, format!("write a pattern for `{wanted}`")))
    }

    /// Whether a bare name is a const or a unit variant, and not a new variable.
    fn names_constant(&mut self, name: &syn::PatIdent, whole: &Whole, span: Span) -> Checked<bool> {
        let text = name_of(&name.ident);
        let is_capital = text.starts_with(char::is_uppercase);
        let is_bare = name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none();
        let scope = match self.frame.env.scope {
            _ if !is_bare || !(whole.is_refutable || is_capital) => return Ok(false),
            Scope::Library(_) => return Ok(is_capital),
            Scope::User(scope) => scope,
        };
        match self.names.resolve_segments(scope, std::slice::from_ref(&text), Namespace::Value) {
            Ok(Resolution::Item { item, .. }) => {
                Ok(!matches!(self.names.item(item).syntax, syn::Item::Fn(_)))
            }
            Ok(Resolution::Variant { .. }) | Err(Unresolved::Ambiguous) => Ok(true),
            Ok(Resolution::Library(_)) | Err(Unresolved::Macro(_)) => Ok(is_capital),
            Err(_) if is_capital && whole.is_refutable => {
                let cause = format!("cannot tell whether `{text}` is a constant or a new variable");
                Err(self.error(
                    span,
                    cause,
                    "mark the constant `#[gpu_device]`, or use a lower-case name",
                ))
            }
            Err(_) => Ok(false),
        }
    }

    fn variable(
        &mut self,
        name: &syn::PatIdent,
        ty: Ty,
        mode: Mode,
        whole: &mut Whole,
    ) -> Checked<PatKind> {
        let (text, span) = (name_of(&name.ident), self.span(name.ident.span()));
        let (by_ref, is_mutable) = match (name.by_ref, name.mutability) {
            (Some(_), token) => (Some(mutability(token)), false),
            (None, Some(_)) => (None, true),
            (None, None) => (mode, false),
        };
        let own = by_ref.map_or(ty, |mutability| self.types.reference(mutability, ty));
        let local = match whole.all.iter().find(|local| self.locals[local.0].name == text) {
            Some(local) if whole.bound.contains(local) => {
                return Err(self.error(span, format!("`{text}` is bound twice"), "rename one"));
            }
            Some(&local) => self.equate(self.locals[local.0].ty, own, span).map(|()| local)?,
            None => {
                let local = self.new_local(&text, own, is_mutable, span);
                whole.all.push(local);
                local
            }
        };
        whole.bound.push(local);
        let inner =
            name.subpat.as_ref().map(|(_, inner)| self.pattern(inner, ty, mode, whole).into());
        Ok(PatKind::Bind { local, by_ref, inner })
    }

    fn alternatives(
        &mut self,
        choice: &syn::PatOr,
        ty: Ty,
        mode: Mode,
        whole: &mut Whole,
    ) -> Checked<PatKind> {
        let (before, mut first, mut cases) = (whole.bound.len(), None, Vec::new());
        for case in &choice.cases {
            whole.bound.truncate(before);
            let case = self.pattern(case, ty, mode, whole);
            let mut bound = whole.bound[before..].to_vec();
            bound.sort();
            if *first.get_or_insert_with(|| bound.clone()) != bound {
                let cause = "the alternatives of this pattern bind different variables";
                self.error(case.span, cause, "bind the same ones in each");
            }
            cases.push(case);
        }
        Ok(PatKind::Or(cases))
    }

    fn path_pattern(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        ty: Ty,
        span: Span,
    ) -> Checked<PatKind> {
        let meaning = self.resolve(&self.frame.env.clone(), qself, path, Position::Value)?;
        let value = self.value_of(meaning, span)?;
        match value.kind {
            Kind::Build { variant, .. } => {
                self.equate(ty, value.ty, span).map(|()| PatKind::Fields(variant, Vec::new()))
            }
            Kind::Nothing => {
                Err(self.error(span, "this is a function", "match its fields: `Name(..)`"))
            }
            _ => self.value_pattern(value, ty),
        }
    }

    fn value_pattern(&mut self, mut value: Expr, ty: Ty) -> Checked<PatKind> {
        // The matched reference has been followed, so that of `b"text"` or of a const must be too.
        let is_sequence = |ty| matches!(self.types.head(ty), Head::Array | Head::Slice);
        if is_sequence(ty) && matches!(self.types.head(value.ty), Head::Ref(_)) {
            let wanted = self.types.reference(Mutability::Const, ty);
            value = self.coerce(value, wanted).wrap(ty, Kind::Deref);
        }
        if self.types.head(ty) == Head::Str {
            return Err(self.error(value.span, "kernels cannot compare strings", "use an enum"));
        }
        self.equate(ty, value.ty, value.span).map(|()| PatKind::Value(value.into()))
    }

    fn range_pattern(&mut self, range: &syn::PatRange, ty: Ty, span: Span) -> Checked<PatKind> {
        let [start, end] = [&range.start, &range.end]
            .map(|bound| bound.as_ref().map(|bound| Box::new(self.expr_as(bound, ty))));
        if matches!(self.types.class(ty), None | Some(Class::Bool | Class::Half)) {
            self.known_type(ty, span)?;
            return Err(self.error(span, "only numbers have range patterns", "use a guard"));
        }
        Ok(PatKind::Range {
            start,
            end,
            is_inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
        })
    }

    fn matched_variant(&mut self, meaning: Meaning, ty: Ty, span: Span) -> Checked<usize> {
        let (own, variant, _) = self.variant_of(meaning, span)?;
        self.equate(ty, own, span).map(|()| variant)
    }

    fn positional_fields(
        &mut self,
        parts: &Parts,
        (ty, variant): (Ty, usize),
        mode: Mode,
        whole: &mut Whole,
        span: Span,
    ) -> Checked<PatKind> {
        let declared = self.fields_of(ty, variant);
        let rest = parts.iter().position(|part| matches!(part, syn::Pat::Rest(_)));
        let given = parts.len() - usize::from(rest.is_some());
        if given > declared.len() || (rest.is_none() && given < declared.len()) {
            let cause =
                format!("this pattern has {given} fields, but the value has {}", declared.len());
            return Err(self.error(span, cause, "match each field, or skip some with `..`"));
        }
        let mut fields = Vec::new();
        for (at, part) in parts.iter().enumerate().filter(|&(at, _)| Some(at) != rest) {
            let at = if rest.is_some_and(|rest| at > rest) {
                at + declared.len() - parts.len()
            } else {
                at
            };
            fields.push((at, self.pattern(part, declared[at].1, mode, whole)));
        }
        Ok(PatKind::Fields(variant, fields))
    }

    fn named_fields(
        &mut self,
        named: &syn::PatStruct,
        ty: Ty,
        mode: Mode,
        whole: &mut Whole,
        span: Span,
    ) -> Checked<PatKind> {
        let env = self.frame.env.clone();
        let meaning = self.resolve(&env, named.qself.as_ref(), &named.path, Position::Struct)?;
        let variant = self.matched_variant(meaning, ty, span)?;
        let (declared, mut fields) = (self.fields_of(ty, variant), Vec::<(usize, Pat)>::new());
        for field in &named.fields {
            self.refuse_cfg(&env, &field.attrs);
            let name = member_name(&field.member);
            let is_new = |at: &usize| fields.iter().all(|field| field.0 != *at);
            let Some(at) = declared.iter().position(|own| own.0 == name).filter(is_new) else {
                return Err(self.no_such_field(ty, &name, &declared, self.span_of(&field.member)));
            };
            fields.push((at, self.pattern(&field.pat, declared[at].1, mode, whole)));
        }
        if named.rest.is_none() && fields.len() < declared.len() {
            self.error(span, "this pattern leaves out some fields", "end it with `..`");
        }
        Ok(PatKind::Fields(variant, fields))
    }

    fn elements(
        &mut self,
        given: &Parts,
        ty: Ty,
        mode: Mode,
        whole: &mut Whole,
        span: Span,
    ) -> Checked<PatKind> {
        let rest = given.iter().position(is_rest);
        let fixed = given.len() - usize::from(rest.is_some());
        if self.types.head(ty) != Head::Slice {
            let (element, len) = (self.types.fresh(), self.types.fresh());
            let own = match rest {
                Some(_) => self.types.make(Head::Array, &[element, len]),
                None => self.types.array(element, fixed),
            };
            self.equate(ty, own, span)?;
        }
        let element = self.types.arg(ty, 0);
        let between = match self.types.args(ty).get(1).map(|&len| self.types.head(len)) {
            None => ty,
            Some(Head::Value(len)) if len >= fixed as i128 => {
                self.types.array(element, len as usize - fixed)
            }
            Some(_) => {
                return Err(self.error(
                    span,
                    "the array may be too short for this",
                    "match fewer elements",
                ));
            }
        };
        let check = |(at, part)| {
            self.pattern(part, if Some(at) == rest { between } else { element }, mode, whole)
        };
        Ok(PatKind::Elements { parts: given.iter().enumerate().map(check).collect(), rest })
    }
}
