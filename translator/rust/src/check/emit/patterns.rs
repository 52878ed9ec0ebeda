//! A pattern is a test of a place, and then some variables taken from it.

use gridfold_tree::{self as tree, BinaryOp, CompareOp, ExprKind, Mutability};

use super::Emitter;
use super::places::{borrowed, followed, in_range};
use crate::check::Checked;
use crate::check::body::{Expr, Kind, LocalId, Pat, PatKind};
use crate::check::types::{Head, Scalar, Ty};

/// The most ways in which the alternatives of one guarded pattern may combine.
const MAX_ALTERNATIVES: usize = 64;

/// Whether a guard must be tried for each alternative: they bind variables, or several may match.
pub fn guards_each_alternative(pattern: &Pat) -> bool {
    let are_apart = |a: &Pat, b: &Pat| match (&a.kind, &b.kind) {
        (PatKind::Fields(a, _), PatKind::Fields(b, _)) => a != b,
        (PatKind::Value(a), PatKind::Value(b)) => {
            matches!((&a.kind, &b.kind), (Kind::Int(a), Kind::Int(b)) if a != b)
        }
        _ => false,
    };
    if let PatKind::Or(cases) = &pattern.kind {
        let overlaps = |(at, case)| cases[..at].iter().any(|earlier| !are_apart(earlier, case));
        if !pattern.variables().is_empty() || cases.iter().enumerate().any(overlaps) {
            return true;
        }
    }
    pattern.parts().into_iter().any(guards_each_alternative)
}

/// A part of a pattern, and the place that it is about.
type Part<'b> = (&'b Pat, tree::Expr);

/// Both tests, where none is one that always holds.
fn both(first: Option<tree::Expr>, second: Option<tree::Expr>) -> Option<tree::Expr> {
    match (first, second) {
        (Some(first), Some(second)) => Some(first.and(second)),
        (first, second) => first.or(second),
    }
}

/// Whether naming the place again has no effect and no cost.
fn is_stable(place: &tree::Expr) -> bool {
    match &place.kind {
        ExprKind::Local(_) | ExprKind::Static(_) => true,
        ExprKind::Field(base, _) | ExprKind::Deref(base) => is_stable(base),
        _ => false,
    }
}

impl<'b> Emitter<'_, '_, 'b> {
    /// Evaluates what is matched, and gives a place that may be named many times.
    pub fn subject(
        &mut self,
        value: &'b Expr,
        borrow: Option<Mutability>,
        stmts: &mut Vec<tree::Stmt>,
    ) -> Checked<tree::Expr> {
        let access = borrow.unwrap_or(Mutability::Const);
        let (place, is_slice) = (self.place(value, access)?, self.is_slice(value.ty));
        Ok(if is_stable(&place) {
            place
        } else if is_slice
            || !value.is_place()
            || (borrow.is_none() && self.class(value.ty).is_some())
        {
            self.function.bind(stmts, "", place)
        } else {
            self.function.bind(stmts, "", place.borrow(access)).deref()
        })
    }

    /// Binds a pattern that must match.
    pub fn destructure(
        &mut self,
        pattern: &'b Pat,
        place: tree::Expr,
        stmts: &mut Vec<tree::Stmt>,
    ) -> Checked<()> {
        if !self.covers([pattern])? {
            let remedy = "write `let pattern = value else { return };`, or use `if let`";
            self.cx.error(pattern.span, "this pattern does not match every value", remedy);
        }
        self.bind(pattern, place, stmts)
    }

    /// The parts of a pattern that must all match, with their places.
    fn parts(&mut self, pattern: &'b Pat, place: tree::Expr) -> Checked<Vec<Part<'b>>> {
        Ok(match &pattern.kind {
            PatKind::Bind { inner: Some(inner), .. } => vec![(&**inner, place)],
            PatKind::Deref(inner) => vec![(&**inner, followed(place))],
            PatKind::Fields(variant, fields) => {
                let part = |(at, field): &'b (usize, Pat)| {
                    Ok((field, self.variant_field(pattern.ty, place.clone(), *variant, *at)?))
                };
                fields.iter().map(part).collect::<Checked<_>>()?
            }
            PatKind::Elements { parts, rest } => {
                let part = |(at, part)| Ok((part, self.element_place(&place, at, parts, *rest)?));
                parts.iter().enumerate().map(part).collect::<Checked<_>>()?
            }
            _ => Vec::new(),
        })
    }

    /// What the part at that position of a slice pattern is about.
    fn element_place(
        &mut self,
        place: &tree::Expr,
        at: usize,
        parts: &[Pat],
        rest: Option<usize>,
    ) -> Checked<tree::Expr> {
        let (span, constant) = (place.span, |n: usize| tree::Expr::constant(n as u64, place.span));
        let from_end = |back: usize| match place.ty {
            tree::Ty::Array(_, len) => constant(len as usize - back),
            _ => place.clone().length().binary(BinaryOp::Sub, constant(back)),
        };
        if rest != Some(at) {
            let index = if rest.is_some_and(|rest| at > rest) {
                from_end(parts.len() - at)
            } else {
                constant(at)
            };
            return Ok(in_range(place.clone().index(index)));
        }
        let between = |slice: tree::Expr| {
            in_range(slice.subslice(Some(constant(at)), Some(from_end(parts.len() - at - 1))))
        };
        if self.is_slice(parts[at].ty) {
            return Ok(between(place.clone()));
        }
        let shorter = tree::Ty::reference(Mutability::Mut, self.ty(parts[at].ty, span)?);
        Ok(between(place.clone().as_slice(Mutability::Mut)).cast(shorter).deref())
    }

    /// Whether the place matches. `None` if it always does.
    pub fn test(&mut self, pattern: &'b Pat, place: tree::Expr) -> Checked<Option<tree::Expr>> {
        let mut test = match &pattern.kind {
            PatKind::Or(cases) => {
                let tests = cases.iter().map(|case| self.test(case, place.clone()));
                let tests: Option<Vec<_>> = tests.collect::<Checked<_>>()?;
                return Ok(tests.and_then(|tests| tests.into_iter().reduce(tree::Expr::or)));
            }
            _ => self.own_test(pattern, place.clone())?,
        };
        for (part, place) in self.parts(pattern, place)? {
            test = both(test, self.test(part, place)?);
        }
        Ok(test)
    }

    /// The test without those of the pattern's parts.
    fn own_test(&mut self, pattern: &'b Pat, place: tree::Expr) -> Checked<Option<tree::Expr>> {
        let span = pattern.span;
        Ok(match &pattern.kind {
            PatKind::Fields(variant, _) => self.holds_variant(pattern.ty, place, *variant)?,
            PatKind::Value(value) if self.class(value.ty).is_some() => {
                let value = self.value(value)?;
                Some(self.comparison(CompareOp::Eq, pattern.ty, place, value)?)
            }
            PatKind::Value(value) => {
                let args = vec![
                    borrowed(place, self.is_slice(value.ty), Mutability::Const),
                    self.reference(value, Mutability::Const)?,
                ];
                let (types, bool) = ([value.ty, value.ty], self.cx.types.scalar(Scalar::Bool));
                let is_equal = self.call_trait(["PartialEq", "eq"], &types, args, span)?;
                Some(self.as_declared(is_equal, bool)?)
            }
            PatKind::Range { start, end, is_inclusive } => {
                let below = if *is_inclusive { CompareOp::Le } else { CompareOp::Lt };
                let mut tests = Vec::new();
                for (op, bound) in [(CompareOp::Ge, start), (below, end)] {
                    if let Some(bound) = bound {
                        let bound = self.value(bound)?;
                        tests.push(self.comparison(op, pattern.ty, place.clone(), bound)?);
                    }
                }
                tests.into_iter().reduce(|above, below| above.binary(BinaryOp::And, below))
            }
            PatKind::Elements { parts, rest } if self.is_slice(pattern.ty) => {
                let op = if rest.is_some() { CompareOp::Ge } else { CompareOp::Eq };
                let fixed = parts.len() - usize::from(rest.is_some());
                Some(place.length().compare(op, tree::Expr::constant(fixed as u64, span)))
            }
            _ => None,
        })
    }

    /// Declares the pattern's variables, without values.
    pub fn declare_all(&mut self, pattern: &Pat, stmts: &mut Vec<tree::Stmt>) -> Checked<()> {
        for local in pattern.variables() {
            stmts.push(tree::Stmt::Let(self.declare(local)?, None));
        }
        Ok(())
    }

    /// Declares the variables of a pattern that is known to match.
    pub fn bind(
        &mut self,
        pattern: &'b Pat,
        place: tree::Expr,
        stmts: &mut Vec<tree::Stmt>,
    ) -> Checked<()> {
        if let PatKind::Or(_) = pattern.kind {
            self.declare_all(pattern, stmts)?;
            return self.assign(pattern, place, stmts);
        }
        if let Some((local, value)) = self.bound_value(pattern, &place) {
            stmts.push(tree::Stmt::Let(self.declare(local)?, Some(value)));
        }
        self.parts(pattern, place)?
            .into_iter()
            .try_for_each(|(part, place)| self.bind(part, place, stmts))
    }

    fn bound_value(&self, pattern: &Pat, place: &tree::Expr) -> Option<(LocalId, tree::Expr)> {
        let PatKind::Bind { local, by_ref, .. } = pattern.kind else { return None };
        Some(match by_ref {
            Some(mutability) => {
                (local, borrowed(place.clone(), self.is_slice(pattern.ty), mutability))
            }
            None => (local, place.clone()),
        })
    }

    /// As [`Self::bind`], for variables that have been declared.
    fn assign(
        &mut self,
        pattern: &'b Pat,
        place: tree::Expr,
        stmts: &mut Vec<tree::Stmt>,
    ) -> Checked<()> {
        if let PatKind::Or(cases) = &pattern.kind
            && !pattern.variables().is_empty()
        {
            let mut chain = None;
            for case in cases.iter().rev() {
                let mut own = Vec::new();
                self.assign(case, place.clone(), &mut own)?;
                let own = tree::Expr::block(own, None, case.span);
                chain = Some(match self.test(case, place.clone())? {
                    Some(test) if chain.is_some() => test.branch(own, chain),
                    _ => own,
                });
            }
            stmts.extend(chain.map(tree::Stmt::Expr));
        }
        self.assign_own(pattern, &place, stmts)?;
        self.parts(pattern, place)?
            .into_iter()
            .try_for_each(|(part, place)| self.assign(part, place, stmts))
    }

    fn assign_own(
        &mut self,
        pattern: &Pat,
        place: &tree::Expr,
        stmts: &mut Vec<tree::Stmt>,
    ) -> Checked<()> {
        if let Some((local, value)) = self.bound_value(pattern, place) {
            stmts.push(tree::Stmt::Expr(self.local(local, pattern.span)?.assign(value)));
        }
        Ok(())
    }

    /// Whether the place matches and the guard holds. `setup` comes before that test, and `bindings`
    /// after it.
    pub fn guarded_test(
        &mut self,
        pattern: &'b Pat,
        guard: &'b Expr,
        place: &tree::Expr,
        setup: &mut Vec<tree::Stmt>,
        bindings: &mut Vec<tree::Stmt>,
    ) -> Checked<tree::Expr> {
        if !guards_each_alternative(pattern) {
            let (test, mut early) = (self.test(pattern, place.clone())?, Vec::new());
            self.bind(pattern, place.clone(), &mut early)?;
            let guard = tree::Expr::block(early, Some(self.value(guard)?), guard.span);
            self.bind(pattern, place.clone(), bindings)?;
            return Ok(match test {
                Some(test) => test.and(guard),
                None => guard,
            });
        }
        // The guard is tried with each alternative that matches, in turn.
        self.declare_all(pattern, setup)?;
        let (guard, mut any) = (self.value(guard)?, tree::Expr::constant(false, guard.span));
        for parts in self.combinations(pattern, place.clone())? {
            let (mut test, mut stmts) = (None, Vec::new());
            for (part, place) in parts {
                self.assign_own(part, &place, &mut stmts)?;
                test = both(test, self.own_test(part, place)?);
            }
            let guard = tree::Expr::block(stmts, Some(guard.clone()), guard.span);
            any = both(test, Some(guard)).into_iter().fold(any, tree::Expr::or);
        }
        Ok(any)
    }

    /// For each choice among the alternatives, all the parts of the pattern, outer ones first.
    fn combinations(&mut self, pattern: &'b Pat, place: tree::Expr) -> Checked<Vec<Vec<Part<'b>>>> {
        let mut all = Vec::new();
        if let PatKind::Or(cases) = &pattern.kind {
            for case in cases {
                all.extend(self.combinations(case, place.clone())?);
            }
            return Ok(all);
        }
        all.push(vec![(pattern, place.clone())]);
        for (part, place) in self.parts(pattern, place)? {
            let later = self.combinations(part, place)?;
            if all.len() * later.len() > MAX_ALTERNATIVES {
                let cause = "this guarded pattern has too many alternatives";
                return Err(self.cx.error(pattern.span, cause, "move some of them into the guard"));
            }
            all = all
                .iter()
                .flat_map(|first| later.iter().map(move |next| [&first[..], next].concat()))
                .collect();
        }
        Ok(all)
    }

    pub fn is_empty_enum(&self, ty: Ty) -> bool {
        matches!(self.cx.types.head(ty), Head::Adt(def) if self.cx.defs.get(def).variants().is_empty())
    }

    /// The value of a literal or a const in a pattern, if it is an integer.
    pub fn pattern_integer(&mut self, value: &'b Expr) -> Checked<Option<i128>> {
        if let Kind::Local(_) = value.kind {
            return Err(self.cx.error(
                value.span,
                "a pattern cannot use a variable",
                "compare in a guard",
            ));
        }
        Ok(match self.value(value)?.kind {
            ExprKind::Const(constant) if !constant.ty().is_float() => Some(constant.as_int()),
            _ => None,
        })
    }
}
