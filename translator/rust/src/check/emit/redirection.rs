//! An index that changes the reference through which its array is reached.
//!
//! In `self.table[self.advance()]`, rustc reads the reference `self.table` after the call.

use gridfold_tree::{self as tree, ExprKind, Mutability};

use super::Emitter;
use crate::check::body::{Expr, Kind, LocalId};
use crate::check::types::Head;
use crate::check::uses::Use;

#[derive(PartialEq)]
enum Step {
    Variable(LocalId),
    Field(usize),
    Element,
    Target,
}

impl Emitter<'_, '_, '_> {
    /// The way from a variable to the place, unless it goes through a call.
    fn route(&self, place: &Expr) -> Option<Vec<Step>> {
        let head = |base: &Expr| self.cx.types.head(base.ty);
        let (base, step) = match &place.kind {
            &Kind::Local(local) => return Some(vec![Step::Variable(local)]),
            Kind::Field(base, at) => (base, Step::Field(*at)),
            Kind::Index(base, _) if head(base) == Head::Array => (base, Step::Element),
            Kind::Deref(base) if matches!(head(base), Head::Ref(_)) => (base, Step::Target),
            _ => return None,
        };
        Some(self.route(base)?.into_iter().chain([step]).collect())
    }

    /// Whether `index` may change a reference on the way to `array`.
    pub fn redirects(&self, index: &Expr, array: &Expr) -> bool {
        let route = self.route(array).unwrap_or_default();
        let Some(last) = route.iter().rposition(|step| *step == Step::Target) else { return false };
        let mut is_changed = false;
        index.visit(&self.cx.closures, &mut |part, usage| {
            let changed = match (&part.kind, usage, self.cx.types.head(part.ty)) {
                (Kind::Assign(place, _) | Kind::Borrow(Mutability::Mut, place), ..) => {
                    self.route(place)
                }
                (_, Use::Value, Head::Ref(Mutability::Mut)) => {
                    self.route(part).map(|route| route.into_iter().chain([Step::Target]).collect())
                }
                _ => None,
            };
            is_changed |= changed.is_some_and(|changed| route[..last].starts_with(&changed));
        });
        is_changed
    }

    /// The same place, which is followed only once all its indices are known.
    pub fn after_its_indices(&mut self, mut place: tree::Expr, access: Mutability) -> tree::Expr {
        let (mut stmts, span) = (Vec::new(), place.span);
        self.bind_indices(&mut place, &mut stmts);
        tree::Expr::block(stmts, Some(place.borrow(access)), span).deref()
    }

    fn bind_indices(&mut self, place: &mut tree::Expr, stmts: &mut Vec<tree::Stmt>) {
        match &mut place.kind {
            ExprKind::Field(base, _) | ExprKind::Deref(base) => self.bind_indices(base, stmts),
            ExprKind::Index(base, index) => {
                self.bind_indices(base, stmts);
                let value = std::mem::replace(&mut **index, tree::Expr::unit(place.span));
                **index = self.function.bind(stmts, "", value);
            }
            _ => {}
        }
    }
}
