//! Old code assumes that a warp's threads run in lockstep. This makes the assumption true.
//!
//! Each `volatile` store that may go to shared memory gets a warp barrier on either side. Those
//! barriers, `__activemask()` and the shuffles without a mask need to know which lanes are on the
//! same path. So the functions that use them carry that mask, and narrow it at every branch.

mod lockstep;
mod track;

use gridfold_core::diagnostic::Diagnostic;
use gridfold_tree::{Expr, ExprKind, Function, FunctionId, Program, Span, Ty};

use crate::error::Result;

#[derive(Default)]
pub struct Convergence {
    /// A function whose calls stand for the mask, until tracking replaces them.
    marker: Option<FunctionId>,
}

impl Convergence {
    /// The lanes that reach this expression together. It may count lanes that have returned.
    pub fn active_lanes(&mut self, program: &mut Program, span: Span) -> Expr {
        let marker = *self.marker.get_or_insert_with(|| {
            let body = Expr::constant(u32::MAX, Span::default());
            program
                .functions
                .push(Function { body, ..Function::new("all_lanes", Ty::U32, Span::default()) })
        });
        Expr::new(ExprKind::Call(marker, Vec::new()), Ty::U32, span)
    }

    pub fn apply(mut self, program: &mut Program) -> Result<Option<Diagnostic>> {
        let warning = lockstep::synchronise(program, &mut self).map(|span| {
            let cause = "this `volatile` store may rely on a warp running in lockstep, \
                so the warp is synchronised around it";
            Diagnostic::warning(
                span,
                cause,
                "write `__syncwarp()` where it is needed, or use shuffles",
            )
        });
        if let Some(marker) = self.marker {
            track::pass_masks(program, marker)?;
        }
        Ok(warning)
    }
}

/// Moves an expression out, leaving `()`.
fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::unit(expr.span))
}

/// Changes each function's body, with the rest of the function at hand.
fn each_body(program: &mut Program, mut change: impl FnMut(FunctionId, &mut Function, &mut Expr)) {
    for id in (0..program.functions.len() as u32).map(FunctionId) {
        let function = &mut program.functions[id];
        let mut body = take(&mut function.body);
        change(id, function, &mut body);
        function.body = body;
    }
}
