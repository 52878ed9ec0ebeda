//! Places, and references to them.

use gridfold_tree::{self as tree, ExprKind, Mutability, Span};

use super::Emitter;
use crate::check::body::{Expr, Kind, LocalId};
use crate::check::types::{Head, Scalar, Ty};
use crate::check::{Checked, Reported};

/// A reference to a place. The place of a slice is the slice itself.
pub fn borrowed(place: tree::Expr, is_slice: bool, mutability: Mutability) -> tree::Expr {
    match (place.ty.element(), place.kind) {
        (Some(element), kind) if is_slice => {
            let ty = tree::Ty::slice(mutability, element.clone());
            tree::Expr { kind, ..place }.cast(ty)
        }
        (_, ExprKind::Deref(inner))
            if inner.ty == tree::Ty::reference(mutability, place.ty.clone()) =>
        {
            *inner
        }
        (_, kind) => tree::Expr { kind, ..place }.borrow(mutability),
    }
}

/// The place that a reference leads to.
pub fn followed(reference: tree::Expr) -> tree::Expr {
    if let tree::Ty::Ref(..) = reference.ty { reference.deref() } else { reference }
}

/// The value apart from any place that it was read from, as `&*r` is from `r`.
fn temporary(value: tree::Expr) -> tree::Expr {
    let span = value.span;
    if value.is_place() { tree::Expr::block(Vec::new(), Some(value), span) } else { value }
}

/// An `Index` or a `Subslice` that needs no check.
pub fn in_range(access: tree::Expr) -> tree::Expr {
    let (ty, span) = (access.ty.clone(), access.span);
    tree::Expr::new(ExprKind::InRange(access.into()), ty, span)
}

impl<'b> Emitter<'_, '_, 'b> {
    /// The place and the type that are left once every reference has been followed.
    pub fn behind_refs(&self, mut value: tree::Expr, mut ty: Ty) -> (tree::Expr, Ty) {
        while let Head::Ref(_) = self.cx.types.head(ty) {
            (value, ty) = (followed(value), self.cx.types.arg(ty, 0));
        }
        (value, ty)
    }

    pub fn is_slice(&self, ty: Ty) -> bool {
        self.cx.types.head(ty) == Head::Slice
    }

    pub fn reference(&mut self, place: &'b Expr, mutability: Mutability) -> Checked<tree::Expr> {
        if self.cx.types.head(place.ty) == Head::Str {
            return Ok(tree::Expr::unit(place.span));
        }
        Ok(borrowed(self.place(place, mutability)?, self.is_slice(place.ty), mutability))
    }

    pub fn local(&mut self, local: LocalId, span: Span) -> Checked<tree::Expr> {
        if let Some(place) = self.places.get(&local) {
            return Ok(place.clone().at(span));
        }
        match self.definitions.get(&local) {
            Some(value) => self.evaluated(value),
            // Its declaration has failed.
            None if !self.cx.frame.errors.is_empty() => Err(Reported),
            None => {
                let cause = format!(
                    "`{}` is not known until the kernel runs",
                    self.cx.locals[local.0].name
                );
                Err(self.cx.error(span, cause, "use a constant here"))
            }
        }
    }

    /// The expression where a place is wanted, which will be changed if `access` says so.
    pub fn place(&mut self, expr: &'b Expr, access: Mutability) -> Checked<tree::Expr> {
        let place = match &expr.kind {
            &Kind::Local(local) => self.local(local, expr.span)?,
            Kind::Field(base, index) => {
                let base = self.place(base, access)?;
                self.field(base, *index)
            }
            Kind::Unsize(array) => self.place(array, access)?.as_slice(access),
            Kind::Deref(base) if matches!(self.cx.types.head(base.ty), Head::Ref(_)) => {
                // To write through a `&mut` that an overloaded `[]` or `*` gives, take its `_mut` form.
                let is_unique = self.cx.types.head(base.ty) == Head::Ref(Mutability::Mut);
                followed(self.place(base, if is_unique { access } else { Mutability::Const })?)
            }
            Kind::Deref(base) => {
                self.overloaded_place(["Deref", "deref"], base, None, expr, access)?
            }
            Kind::Index(base, index) => self.element(base, index, expr, access)?,
            // A const is a new value at each use, which only a change can show.
            Kind::Const(_) if access == Mutability::Const => self.value(expr)?,
            _ => temporary(self.value(expr)?),
        };
        Ok(place.at(expr.span))
    }

    fn element(
        &mut self,
        base: &'b Expr,
        index: &'b Expr,
        whole: &Expr,
        access: Mutability,
    ) -> Checked<tree::Expr> {
        match (self.cx.types.head(base.ty), self.cx.types.head(index.ty)) {
            (Head::Pointer(_), _) => Ok(self
                .place(base, Mutability::Const)?
                .offset(self.value(index)?)
                .at(whole.span)
                .deref()),
            (Head::Array, Head::Scalar(Scalar::Usize)) if self.redirects(index, base) => {
                let element = self.place(base, access)?.index(self.value(index)?).at(whole.span);
                Ok(self.after_its_indices(element, access))
            }
            (Head::Array | Head::Slice, Head::Scalar(Scalar::Usize)) => {
                Ok(self.place(base, access)?.index(self.value(index)?))
            }
            (head @ (Head::Array | Head::Slice), Head::Adt(def))
                if self.cx.defs.get(def).scope.is_library() =>
            {
                let place = self.place(base, access)?;
                let slice = if head == Head::Array { place.as_slice(access) } else { place };
                self.part(slice, index, whole.span)
            }
            _ => self.overloaded_place(["Index", "index"], base, Some(index), whole, access),
        }
    }

    /// `slice[range]`.
    fn part(&mut self, slice: tree::Expr, range: &'b Expr, span: Span) -> Checked<tree::Expr> {
        let mut stmts = Vec::new();
        let slice = self.function.bind(&mut stmts, "", slice);
        let args = vec![self.value(range)?, slice.clone().length()];
        let bounds = self.call_trait(["SliceRange", "within"], &[range.ty], args, span)?;
        let bounds = self.function.bind(&mut stmts, "", bounds);
        let (start, end) = (self.field(bounds.clone(), 0), self.field(bounds, 1));
        Ok(tree::Expr::block(stmts, Some(slice.subslice(Some(start), Some(end)).at(span)), span))
    }

    fn overloaded_place(
        &mut self,
        [owner, method]: [&str; 2],
        base: &'b Expr,
        index: Option<&'b Expr>,
        whole: &Expr,
        access: Mutability,
    ) -> Checked<tree::Expr> {
        let (mut types, mut args) = (vec![base.ty], vec![self.reference(base, access)?]);
        if let Some(index) = index {
            types.push(index.ty);
            args.push(self.value(index)?);
        }
        let reference = match access {
            Mutability::Const => self.call_trait([owner, method], &types, args, whole.span),
            Mutability::Mut => self.call_trait(
                [&format!("{owner}Mut"), &format!("{method}_mut")],
                &types,
                args,
                whole.span,
            ),
        };
        let declared = self.cx.types.reference(access, whole.ty);
        self.as_declared(reference?, declared).map(followed)
    }
}
