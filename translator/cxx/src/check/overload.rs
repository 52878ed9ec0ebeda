//! Chooses among overloads.

use std::cmp::Ordering;

use gridfold_tree::Span;

use super::Checker;
use super::name::Overloads;
use super::rank::{Conversions, Level, Rank};
use super::value::Operand;
use crate::error::{Error, Result, if_well_formed, refuse, reject};
use crate::syntax::CONSTRUCTOR;
use crate::types::{Arg, Base, DeclId, SignatureId};

/// What the first operand of a call is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    /// An argument like the others.
    None,
    /// The object of `a.f(…)`, which a static function ignores.
    Object,
    /// The left side of an operator: a method's object, or else the first argument.
    Operand,
}

pub struct Call<'c, 'a> {
    pub overloads: &'c Overloads<'a>,
    pub receiver: Receiver,
    pub operands: &'c [Operand<'a>],
    pub conversions: Conversions,
    pub span: Span,
}

pub struct Candidate {
    pub signature: SignatureId,
    /// One for each operand.
    pub ranks: Vec<Rank>,
}

impl<'a> Checker<'a> {
    /// Like [`Self::best_overload`], but some function must fit.
    pub(super) fn resolve(&mut self, call: &Call<'_, 'a>) -> Result<SignatureId> {
        if let Some(best) = self.best_overload(call)? {
            return Ok(best.signature);
        }
        let (decls, mut name) = (&call.overloads.decls, call.overloads.name.to_string());
        if let (CONSTRUCTOR, Some(class)) = (&*name, decls.first().and_then(|&id| self.owner(id))) {
            name = self.classes[class].name.clone();
        }
        if self.frame.is_evaluated && !decls.iter().any(|&id| self.is_on_device(id)) {
            return refuse(
                call.span,
                format!("`{name}` is a function of the host"),
                "mark it `__device__`",
            );
        }
        // The only template that there is can say why it does not fit.
        if let [only] = decls[..] {
            self.candidate(only, call)?;
        }
        let types =
            self.operand_types(&call.operands[usize::from(call.receiver == Receiver::Object)..]);
        reject(
            call.span,
            format!("no `{name}` takes ({types})"),
            "cast the arguments to the types that it declares",
        )
    }

    pub(super) fn operand_types(&self, operands: &[Operand<'a>]) -> String {
        let name = |operand: &Operand<'a>| {
            operand.value().map_or("{…}".into(), |value| self.type_name(value.ty))
        };
        Vec::from_iter(operands.iter().map(name)).join(", ")
    }

    pub(super) fn best_overload(&mut self, call: &Call<'_, 'a>) -> Result<Option<Candidate>> {
        let (mut viable, mut unreadable): (_, Option<Error>) = (Vec::new(), None);
        let mut decls = call.overloads.decls.clone();
        decls.sort();
        decls.dedup();
        for id in decls {
            if self.is_explicit_specialisation(id)
                || self.frame.is_evaluated && !self.is_on_device(id)
            {
                continue;
            }
            self.spend(1)?;
            match if_well_formed(self.candidate(id, call)) {
                Ok(candidate) => viable.extend(candidate.flatten()),
                Err(error) if self.may_take(id, call.operands.len()) => unreadable = Some(error),
                Err(_) => {}
            }
        }
        let mut best = 0;
        for at in 1..viable.len() {
            best = if self.is_better(&viable[at], &viable[best]) { at } else { best };
        }
        let best = (!viable.is_empty()).then(|| viable.remove(best));
        // A function that is not understood might be the better one. A host function is only
        // followed to its launches, so there a wrong choice translates nothing wrongly.
        let has_list = call.operands.iter().any(|operand| matches!(operand, Operand::List(..)));
        let is_unbeatable = |best: &Candidate| {
            let id = self.signatures[best.signature].decl;
            let is_exact = !has_list && best.ranks.iter().all(|rank| rank.level == Level::Exact);
            is_exact && (self.decls[id].header.is_none() || !self.is_on_device(id))
        };
        if let Some(error) = unreadable.filter(|_| !best.as_ref().is_some_and(is_unbeatable)) {
            return Err(error);
        }
        if best.as_ref().is_some_and(|best| !viable.iter().all(|other| self.is_better(best, other)))
        {
            let cause = format!(
                "several `{}` fit ({}) equally well",
                call.overloads.name,
                self.operand_types(call.operands)
            );
            return refuse(call.span, cause, "cast the arguments to the types of one");
        }
        Ok(best)
    }

    /// Whether the count of a function's parameters lets it take that many operands, one of which
    /// may be its object.
    fn may_take(&self, id: DeclId, operands: usize) -> bool {
        let Some(open) = self.decls[id].params else { return true };
        let (mut cursor, mut least, mut most) = (self.cursor.to(open), 0, 0);
        while cursor.eat("(") || cursor.eat(",") {
            let is_empty = cursor.is(")") || cursor.is("void") && cursor.ahead(1) == ")";
            cursor.skip_term_to(&[",", "=", "..."]);
            least += usize::from(!is_empty && !cursor.is("=") && !cursor.is("..."));
            most += if cursor.is("...") { operands } else { usize::from(!is_empty) };
            cursor.skip_term_to(&[","]);
        }
        (least..=most + usize::from(self.owner(id).is_some())).contains(&operands)
    }

    fn candidate(&mut self, id: DeclId, call: &Call<'_, 'a>) -> Result<Option<Candidate>> {
        let is_member = self.owner(id).is_some();
        let has_object =
            call.receiver == Receiver::Object || call.receiver == Receiver::Operand && is_member;
        let (object, args) = call.operands.split_at(has_object.into());
        let Some(signature) = self.instantiate(id, call.overloads.args.as_deref(), args)? else {
            return Ok(None);
        };
        let found = self.signatures[signature];
        let lacks_argument =
            found.params.get(args.len()).is_some_and(|param| param.default.is_none());
        let has_pack = found.args.iter().any(|arg| matches!(arg, Arg::Pack(_)));
        if has_pack && call.overloads.args.is_some() && args.len() > found.params.len() {
            let cause = "a pack cannot be partly written and partly deduced";
            return refuse(call.span, cause, "write all of its arguments, or none");
        } else if lacks_argument || args.len() > found.params.len() && !found.is_variadic {
            return Ok(None);
        }
        let mut ranks = Vec::new();
        for object in object {
            ranks.push(match (object.value(), found.object) {
                (Some(value), Some(wanted)) if !wanted.cv.covers(value.ty.cv) => return Ok(None),
                (Some(_), Some(wanted)) => Rank::of_object(wanted.cv),
                _ => Level::Exact.into(),
            });
        }
        for (arg, param) in args.iter().zip(found.params) {
            let Some(rank) = self.rank(arg, param.ty, call.conversions)? else { return Ok(None) };
            ranks.push(rank);
        }
        ranks.resize(call.operands.len(), Level::Ellipsis.into());
        Ok(Some(Candidate { signature, ranks }))
    }

    /// The instance of a function that these arguments call, if they let it be deduced.
    pub(super) fn instantiate(
        &mut self,
        id: DeclId,
        written: Option<&[Arg<'a>]>,
        args: &[Operand<'a>],
    ) -> Result<Option<SignatureId>> {
        let decl = self.decls[id];
        let (Some(header), Some(params)) = (decl.header, decl.params) else {
            return if written.is_some() {
                Ok(None)
            } else {
                self.with_auto_parameters(id, args).map(Some)
            };
        };
        let (scope, mut deduced) =
            self.bind_unknowns(header, decl.scope, written.unwrap_or_default())?;
        let patterns = self.parameter_patterns(params, scope);
        if !self.deduce_call(&patterns.args, args, &mut deduced) {
            return Ok(None);
        }
        self.require_deduced(header, &deduced, &patterns)?;
        self.signature(id, &deduced).map(Some)
    }

    fn with_auto_parameters(&mut self, id: DeclId, args: &[Operand<'a>]) -> Result<SignatureId> {
        let signature = self.signature(id, &[])?;
        let (generic, mut types) = (self.signatures[signature], Vec::new());
        if args.is_empty() || !generic.params.iter().any(|param| param.ty.is_pattern()) {
            return Ok(signature);
        }
        for (param, arg) in generic.params.iter().zip(args) {
            types.push(match arg.value() {
                Some(value) if param.ty.is_pattern() => self.deduce_auto(param.ty, value)?,
                _ => param.ty,
            });
        }
        Ok(self.with_parameter_types(generic, &types))
    }

    fn is_better(&mut self, a: &Candidate, b: &Candidate) -> bool {
        let has = |order| a.ranks.iter().zip(&b.ranks).any(|(a, b)| a.compare(*b) == order);
        if has(Ordering::Greater) || has(Ordering::Less) {
            return !has(Ordering::Greater);
        }
        let (a, b) = (self.signatures[a.signature], self.signatures[b.signature]);
        let (first, second) = (self.decls[a.decl], self.decls[b.decl]);
        // The user's function replaces the library's, which may not be in their headers.
        if self.is_library(first.at) != self.is_library(second.at)
            && first.header.is_some() == second.header.is_some()
        {
            return self.is_library(second.at);
        }
        let order = match (first.header, second.header) {
            (None, None) => Some(Ordering::Equal),
            (Some(_), Some(_)) => self.template_order(a.decl, b.decl),
            (header, _) => return header.is_none(),
        };
        // They may be two declarations of one function, or a member and the base's that it hides.
        let is_repeated =
            first.scope == second.scope || first.body.is_none() || second.body.is_none();
        match (order, self.owner(a.decl).zip(self.owner(b.decl))) {
            (Some(Ordering::Equal), Some((mine, theirs))) if mine != theirs => {
                self.lineage(mine).contains(&theirs)
            }
            (Some(Ordering::Equal), _) => a.matches(&b) && is_repeated && a.decl < b.decl,
            _ => order == Some(Ordering::Less),
        }
    }

    /// The partial order of function templates, in which the more specialised is the lesser.
    pub(super) fn template_order(&mut self, a: DeclId, b: DeclId) -> Option<Ordering> {
        let (mine, theirs) = (self.declared_patterns(a)?, self.declared_patterns(b)?);
        let bare = |args: &[Arg<'a>]| Vec::from_iter(args.iter().map(|&arg| self.stripped(arg)));
        let (a, b) = (bare(&mine), bare(&theirs));
        let (mut is_covered, mut covers) = (self.matches_args(&b, &a), self.matches_args(&a, &b));
        if covers && is_covered {
            // `T&` is more specialised than `T&&`, and `const T&` than `T&`.
            let narrowness = |arg: &Arg<'a>| match *arg {
                Arg::Type(ty) | Arg::Repeated(&Arg::Type(ty), _) => {
                    let cv = ty.referent()?.cv;
                    Some((matches!(ty.base, Base::Ref(_)), cv.is_const, cv.is_volatile))
                }
                _ => None,
            };
            for (a, b) in
                mine.iter().zip(&theirs).filter_map(|(a, b)| narrowness(a).zip(narrowness(b)))
            {
                is_covered &= a >= b;
                covers &= b >= a;
            }
        }
        match (is_covered, covers) {
            (false, false) => None,
            _ => Some(covers.cmp(&is_covered)),
        }
    }

    /// The types of a function template's parameters.
    fn declared_patterns(&mut self, id: DeclId) -> Option<Vec<Arg<'a>>> {
        let decl = self.decls[id];
        let (scope, _) = self.bind_unknowns(decl.header?, decl.scope, &[]).ok()?;
        Some(self.parameter_patterns(decl.params?, scope).args)
    }

    /// A parameter's type without its reference and its qualifiers.
    fn stripped(&self, arg: Arg<'a>) -> Arg<'a> {
        match arg {
            Arg::Type(ty) => Arg::Type(ty.unreferenced().bare()),
            Arg::Repeated(&each, unknowns) => self.repeated((self.stripped(each), unknowns)),
            _ => arg,
        }
    }
}
