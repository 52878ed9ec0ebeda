//! `goto`, forwards and outwards. It leaves a labelled block that ends at its label.

use gridfold_tree::{Block, Expr, ExprKind, LabelId, Span, Stmt, Ty};

use super::Checker;
use crate::error::{Result, refuse};

/// The jumps to a label that has not come yet.
pub struct Jumps<'a> {
    name: &'a str,
    label: LabelId,
    count: usize,
    first: Span,
}

impl Jumps<'_> {
    pub fn refusal<T>(&self) -> Result<T> {
        let cause = "a `goto` backwards or into a block is not supported";
        refuse(self.first, cause, "write a loop, or use a flag")
    }

    fn count_in(&self, stmt: &Stmt) -> usize {
        let mut count = 0;
        if let Stmt::Expr(expr) = stmt {
            expr.walk(&mut |part| {
                count +=
                    usize::from(matches!(part.kind, ExprKind::Break(to, _) if to == self.label))
            });
        }
        count
    }
}

impl Checker<'_> {
    pub(super) fn goto(&mut self) -> Result<Expr> {
        let (span, name) = (self.span(), self.cursor.ahead(1));
        self.cursor.advance(2);
        self.expect(";")?;
        let pending = &mut self.frame.gotos;
        let at = pending.iter().position(|jumps| jumps.name == name).unwrap_or_else(|| {
            let label = self.frame.function.labels.push(Some(name.into()));
            pending.push(Jumps { name, label, count: 0, first: span });
            pending.len() - 1
        });
        pending[at].count += 1;
        Ok(Expr::new(ExprKind::Break(pending[at].label, None), Ty::Never, span))
    }

    /// Reads `name:`, and wraps the statements since the first jump to it.
    pub(super) fn label(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        let name = self.cursor.text();
        self.cursor.advance(2);
        let Some(jumps) = self.frame.gotos.extract_if(.., |jumps| jumps.name == name).next() else {
            return Ok(());
        };
        self.spend(stmts.len() as u64)?;
        let start = stmts.iter().position(|stmt| jumps.count_in(stmt) > 0).unwrap_or(0);
        if stmts[start..].iter().map(|stmt| jumps.count_in(stmt)).sum::<usize>() != jumps.count {
            return jumps.refusal();
        }
        // A jump may pass only variables without an initialiser, which stay visible after it.
        let mut skipped = stmts.split_off(start);
        stmts.extend(skipped.extract_if(.., |stmt| matches!(stmt, Stmt::Let(_, None))));
        let block = Block { label: Some(jumps.label), stmts: skipped, value: None };
        stmts.push(Stmt::Expr(Expr::new(ExprKind::Block(block), Ty::unit(), jumps.first)));
        Ok(())
    }
}
