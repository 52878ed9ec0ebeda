//! Moves `i++` and `++i` out of a statement: `a[i++] = v;` becomes `a[i] = v; i += 1;`.

use gridfold_tree::{Expr, ExprKind, LocalId, Stmt, Ty, Update, Yields};
use rustc_hash::FxHashSet;

use crate::expr::constant;
use crate::function::{Variable, owner};
use crate::place::mentions;

pub fn separate(body: &mut Expr) {
    let mut borrowed = FxHashSet::default();
    body.walk(&mut |expr| {
        if let ExprKind::Borrow(place) = &expr.kind {
            borrowed.extend(owner(place));
        }
    });
    visit(body, &borrowed);
}

fn visit(expr: &mut Expr, borrowed: &FxHashSet<LocalId>) {
    expr.each_child_mut(|child| visit(child, borrowed));
    let ExprKind::Block(block) = &mut expr.kind else { return };
    for mut stmt in std::mem::take(&mut block.stmts) {
        let mut steps = Vec::new();
        if let Stmt::Expr(whole) | Stmt::Let(_, Some(whole)) = &mut stmt
            && !whole.any(&|part| may_skip(part) || borrows_step(part))
        {
            let original = whole.clone();
            let is_free = |local| {
                !borrowed.contains(&local) && mentions(&original, Variable::Local(local)) == 1
            };
            whole.each_child_mut(|child| take_steps(child, &is_free, &mut steps));
        }
        let (before, after): (Vec<_>, _) =
            steps.into_iter().partition(|step| step.yields == Yields::New);
        block.stmts.extend(before.into_iter().map(statement));
        block.stmts.push(stmt);
        block.stmts.extend(after.into_iter().map(statement));
    }
}

/// Whether the expression may leave one of its parts, or what follows it, unevaluated.
fn may_skip(expr: &Expr) -> bool {
    use ExprKind as E;
    matches!(
        expr.kind,
        E::If { .. } | E::And(..) | E::Or(..) | E::Block(_) | E::Loop(_) | E::Switch(_)
    ) || expr.ty == Ty::Never
}

/// A reference to the value of `i++` must not become one to `i`.
fn borrows_step(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Borrow(value) if matches!(value.kind, ExprKind::Update(_)))
}

fn take_steps(expr: &mut Expr, is_free: &impl Fn(LocalId) -> bool, steps: &mut Vec<Update>) {
    if let ExprKind::Update(update) = &expr.kind
        && let ExprKind::Local(local) = update.place.kind
        && update.yields != Yields::Nothing
        && constant(&update.value).is_some()
        && is_free(local)
    {
        steps.push((**update).clone());
        *expr = update.place.clone();
    } else {
        expr.each_child_mut(|child| take_steps(child, is_free, steps));
    }
}

fn statement(step: Update) -> Stmt {
    let (span, step) = (step.place.span, Update { yields: Yields::Nothing, ..step });
    Stmt::Expr(Expr::new(ExprKind::Update(step.into()), Ty::unit(), span))
}
