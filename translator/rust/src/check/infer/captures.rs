//! What closures capture.
//!
//! A closure here captures whole variables, and refers to those that it changes. rustc captures
//! less: it follows a reference that is in a field. The two differ only if that field is replaced
//! while the closure lives. [`moves`](crate::check::moves) finds what a closure consumes.

use gridfold_tree::Span;

use crate::check::Checker;
use crate::check::body::{Capture, Expr, Kind, LocalId};
use crate::check::traits::Call;
use crate::check::types::{Head, Ty};

/// How deeply a closure is looked for in the type of an iterator or a struct.
const MAX_DEPTH: u32 = 6;

impl Checker<'_> {
    /// A use of the variable, which every enclosing closure from outside it then captures.
    pub fn use_local(&mut self, local: LocalId, span: Span) -> Expr {
        for closure in &mut self.frame.flow.closures {
            if local < closure.first_local && !closure.captures.iter().any(|c| c.local == local) {
                closure.captures.push(Capture { local, is_changed: false });
            }
        }
        let ty = self.locals[local.0].ty;
        let is_held = |&&(closure, _): &&(usize, LocalId)| self.holds_closure(ty, closure, 0);
        if let Some(&(_, replaced)) = self.frame.outdated.iter().find(is_held) {
            let name = &self.locals[replaced.0].name;
            let cause =
                format!("this closure changes `{name}`, which was replaced after it was made");
            self.error(span, cause, "give the closure a variable of its own, or write `move`");
        }
        Expr { kind: Kind::Local(local), ty, span }
    }

    fn holds_closure(&self, ty: Ty, closure: usize, depth: u32) -> bool {
        let holds = |&arg: &Ty| self.holds_closure(arg, closure, depth + 1);
        self.types.head(ty) == Head::Closure(closure)
            || depth < MAX_DEPTH && self.types.args(ty).iter().any(holds)
    }

    /// The closure as a call uses it.
    pub fn called(&mut self, callee: Expr) -> Expr {
        let call = match self.types.surface(callee.ty) {
            // The library's closures never outlive what they refer to.
            _ if self.frame.env.scope.is_library() => Call::Changes,
            Head::Closure(id) if self.closures[id].captures.iter().any(|it| it.is_changed) => {
                Call::Changes
            }
            Head::Opaque(_) => {
                let callable = self.defs.known("FnMut");
                let bounds = self.declared_bounds(callee.ty, callable);
                bounds.iter().map(|bound| bound.call).max().unwrap_or(Call::Changes)
            }
            _ => Call::Reads,
        };
        match call {
            // If it is `Copy` too, each call starts from the same state.
            Call::Consumes => return callee.into_value(),
            Call::Changes => self.note_change(&callee),
            Call::Reads => {}
        }
        callee
    }

    /// Tells the enclosing closures that they may change the variable that holds this place.
    pub fn note_change(&mut self, place: &Expr) {
        match &place.kind {
            Kind::Field(base, _) | Kind::Index(base, _) => self.note_change(base),
            Kind::Local(local) => {
                let captures = self.frame.flow.closures.iter_mut().flat_map(|c| &mut c.captures);
                captures.for_each(|capture| capture.is_changed |= capture.local == *local);
            }
            _ => {}
        }
    }

    /// Notes that `place`, which lies in the variable, is assigned or borrowed mutably.
    pub fn note_replacement(&mut self, local: LocalId, place: &Expr) {
        for (closure, capture) in self.frame.lent.clone() {
            if capture.local == local && self.uses_reference_in(closure, place) {
                self.frame.lent.retain(|it| (it.0, it.1.local) != (closure, local));
                self.frame.outdated.push((closure, local));
            }
        }
    }

    /// Whether the closure names a reference that lies in `place`.
    fn uses_reference_in(&self, closure: usize, place: &Expr) -> bool {
        let mut is_used = false;
        self.closures[closure].body.value.visit(&self.closures, &mut |part, _| {
            is_used |= matches!(self.types.head(part.ty), Head::Ref(_)) && lies_in(part, place);
        });
        is_used
    }
}

/// Whether `part` is the same variable or field as `whole`, or a field of it.
fn lies_in(part: &Expr, whole: &Expr) -> bool {
    is_same(part, whole) || matches!(&part.kind, Kind::Field(base, _) if lies_in(base, whole))
}

fn is_same(a: &Expr, b: &Expr) -> bool {
    match (&a.kind, &b.kind) {
        (Kind::Local(a), Kind::Local(b)) => a == b,
        (Kind::Field(a, i), Kind::Field(b, j)) => i == j && is_same(a, b),
        _ => false,
    }
}
