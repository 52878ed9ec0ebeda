//! Which variables a closure moves out of. rustc captures those by value, even without `move`.

use gridfold_tree::Span;

use super::Checker;
use super::body::{Closure, Expr, Kind, LocalId, Pat, PatKind};
use super::traits::Bound;
use super::types::{Head, Ty};
use super::uses::Use;

impl Checker<'_> {
    /// Where the closure moves the variable, or a part of it. The library moves nothing.
    pub fn consumption(&mut self, closure: &Closure, local: LocalId) -> Option<Span> {
        let ty = self.locals[local.0].ty;
        if self.locals[local.0].span.line == 0 || self.is_copy(ty) {
            return None;
        }
        let (closures, mut found) = (self.closures.clone(), None);
        closure.body.value.visit(&closures, &mut |part, usage| {
            let is_moved = match part.kind {
                Kind::Closure(id) => {
                    closures[id].is_move && closures[id].captures.iter().any(|it| it.local == local)
                }
                _ => part.variable() == Some(local) && self.moves(part, usage),
            };
            found = found.or(is_moved.then_some(part.span));
        });
        found
    }

    fn moves(&mut self, place: &Expr, usage: Use<'_>) -> bool {
        match usage {
            Use::Place => false,
            Use::Value => !self.is_copy(place.ty),
            Use::Matched(pattern) => self.binds_by_move(pattern),
            Use::Called => match self.types.surface(place.ty) {
                Head::Closure(id) => self.consumes_a_capture(&self.closures[id].clone()),
                _ => false,
            },
            Use::Base(given) => {
                let fields = self.fields_of(place.ty, 0).into_iter().enumerate();
                let mut taken = fields.filter(|(at, _)| given.iter().all(|field| field.0 != *at));
                taken.any(|(_, (_, ty))| !self.is_copy(ty))
            }
        }
    }

    fn binds_by_move(&mut self, pattern: &Pat) -> bool {
        match pattern.kind {
            PatKind::Bind { by_ref: None, .. } => !self.is_copy(pattern.ty),
            PatKind::Deref(_) => false,
            _ => pattern.parts().into_iter().any(|part| self.binds_by_move(part)),
        }
    }

    fn consumes_a_capture(&mut self, closure: &Closure) -> bool {
        closure.captures.iter().any(|capture| self.consumption(closure, capture.local).is_some())
    }

    /// Whether a use leaves a value of the type where it is. A `&mut` is borrowed again, so it does.
    pub fn is_copy(&mut self, ty: Ty) -> bool {
        let (args, copy) = (self.types.args(ty), self.defs.known("Copy"));
        match self.types.surface(ty) {
            Head::Opaque(_) => !self.declared_bounds(ty, copy).is_empty(),
            Head::Adt(def) if !self.defs.get(def).derives("Copy") => {
                let bound = Bound::new(copy, vec![ty]);
                self.attempt(|this| this.select(&bound, Span::default()).ok()).is_some()
            }
            Head::Adt(_) | Head::Tuple | Head::Array => args.iter().all(|&arg| self.is_copy(arg)),
            Head::Closure(id) => {
                let closure = self.closures[id].clone();
                closure.captures.iter().all(|capture| match closure.is_move {
                    true => self.is_copy(self.locals[capture.local.0].ty),
                    false => {
                        !capture.is_changed && self.consumption(&closure, capture.local).is_none()
                    }
                })
            }
            _ => true,
        }
    }
}
