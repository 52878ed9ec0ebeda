//! Keeps the mask of the lanes that are on the same path in a local.
//!
//! Lanes that part at a branch or a loop all meet again after it. One that jumps further stops
//! there first, so that the others can take it out of their mask. A lane that leaves the kernel
//! does not, since nothing waits for it.

use gridfold_tree::{BinaryOp, Block, CompareOp, Expr, ExprKind, Function, FunctionId, Intrinsic};
use gridfold_tree::{LabelId, Loop, Program, Span, Stmt, Test, Ty};
use rustc_hash::FxHashSet;

use super::{each_body, take};
use crate::error::{Result, refuse};

pub fn pass_masks(program: &mut Program, marker: FunctionId) -> Result<()> {
    // Callees come before their callers.
    let (mut users, kernel, mut switch) = (FxHashSet::from_iter([marker]), program.kernel, None);
    each_body(program, |id, function, body| {
        if !uses(body, &users) {
            return;
        }
        let (span, is_kernel) = (body.span, id == kernel);
        let local = if is_kernel {
            function.add_local("active", Ty::U32, span)
        } else {
            function.add_param("active", Ty::U32, span)
        };
        let active = function.local(local, span);
        Tracker { function, active, marker, users: &users, is_kernel, switch: &mut switch }
            .rewrite(body);
        if is_kernel {
            *body = Expr::block(
                vec![Stmt::Let(local, Some(Expr::constant(u32::MAX, span)))],
                Some(take(body)),
                span,
            );
        }
        users.insert(id);
    });
    switch.map_or(Ok(()), |span| {
        refuse(
            span,
            "warp-synchronous code inside a `switch` is not supported",
            "use `if`, or give the masks explicitly",
        )
    })
}

fn uses(expr: &Expr, users: &FxHashSet<FunctionId>) -> bool {
    expr.any(&|expr| matches!(expr.kind, ExprKind::Call(id, _) if users.contains(&id)))
}

fn ballot(members: &Expr, vote: Expr) -> Expr {
    let span = vote.span;
    Expr::intrinsic(Intrinsic::Ballot, vec![members.clone(), vote], Ty::U32, span)
}

fn labelled(label: LabelId, stmt: Expr) -> Expr {
    let span = stmt.span;
    Expr::new(
        ExprKind::Block(Block { label: Some(label), stmts: vec![Stmt::Expr(stmt)], value: None }),
        Ty::unit(),
        span,
    )
}

struct Tracker<'t> {
    function: &'t mut Function,
    active: Expr,
    marker: FunctionId,
    users: &'t FxHashSet<FunctionId>,
    is_kernel: bool,
    /// A `switch` that needs the mask, which is not tracked.
    switch: &'t mut Option<Span>,
}

impl Tracker<'_> {
    fn rewrite(&mut self, expr: &mut Expr) {
        let needs_mask = uses(expr, self.users);
        if needs_mask {
            self.expose_branches(expr);
        }
        let is_plain_block = matches!(expr.kind, ExprKind::Block(Block { label: None, .. }));
        if needs_mask || is_plain_block {
            expr.each_child_mut(|child| self.rewrite(child));
        }
        match &mut expr.kind {
            ExprKind::Call(id, _) if *id == self.marker => *expr = self.active.clone(),
            ExprKind::Call(id, args) if self.users.contains(id) => args.push(self.active.clone()),
            ExprKind::Switch(_) if needs_mask => *self.switch = Some(expr.span),
            ExprKind::If { .. } | ExprKind::Loop(_) | ExprKind::Switch(_) | ExprKind::Block(_)
                if !is_plain_block =>
            {
                self.rejoin(expr, needs_mask)
            }
            _ => {}
        }
    }

    /// Turns `&&` and `||` into `if`, and `continue` into leaving a block.
    fn expose_branches(&mut self, expr: &mut Expr) {
        let decided = |value| Expr::constant(value, Span::default());
        match &mut expr.kind {
            ExprKind::And(left, right) => {
                *expr = take(left).branch(take(right), Some(decided(false)))
            }
            ExprKind::Or(left, right) => {
                *expr = take(left).branch(decided(true), Some(take(right)))
            }
            ExprKind::Loop(repeat)
                if repeat.body.any(
                    &|expr| matches!(expr.kind, ExprKind::Continue(label) if label == repeat.label),
                ) =>
            {
                let (label, end) = (repeat.label, self.function.add_label());
                each_mut(&mut repeat.body, &mut |expr| {
                    if matches!(expr.kind, ExprKind::Continue(target) if target == label) {
                        expr.kind = ExprKind::Break(end, None);
                    }
                });
                repeat.body = labelled(end, take(&mut repeat.body));
            }
            _ => {}
        }
    }

    /// Makes a condition leave, in each lane, the mask of the lanes that got the same answer.
    fn split(&mut self, condition: &mut Expr) {
        let (span, mut stmts) = (condition.span, Vec::new());
        let holds = self.function.bind(&mut stmts, "", take(condition));
        let taken = self.function.bind(&mut stmts, "taken", ballot(&self.active, holds.clone()));
        let others = self.active.clone().binary(BinaryOp::Xor, taken.clone());
        stmts.push(Stmt::Expr(
            self.active.clone().assign(holds.clone().branch(taken, Some(others))),
        ));
        *condition = Expr::block(stmts, Some(holds), span);
    }

    fn rejoin(&mut self, expr: &mut Expr, needs_mask: bool) {
        let (span, join) = (expr.span, self.function.add_label());
        let exit = self.function.add_local("exit", Ty::U32, span);
        let (mut stmts, mut jumps) =
            (vec![Stmt::Let(exit, Some(Expr::constant(0u32, span)))], Vec::new());
        let exit = self.function.local(exit, span);
        self.divert(expr, join, &exit, &mut stmts, &mut jumps);
        match &mut expr.kind {
            _ if !needs_mask && jumps.is_empty() => return,
            ExprKind::If { condition, .. } if needs_mask => self.split(condition),
            ExprKind::Loop(repeat) if needs_mask => {
                if let Loop { test: Test::Before(test) | Test::After(test), .. } = &mut **repeat {
                    self.split(test);
                }
            }
            _ => {}
        }
        let before = self.function.bind(&mut stmts, "together", self.active.clone());
        let (mut value, mut branching) = (None, take(expr));
        if !branching.ty.is_unit() {
            let local = self.function.add_local("", branching.ty.clone(), span);
            stmts.push(Stmt::Let(local, None));
            branching = value.insert(self.function.local(local, span)).clone().assign(branching);
        }
        let is = |number: usize| {
            exit.clone().compare(CompareOp::Eq, Expr::constant(number as u32, span))
        };
        stmts.push(Stmt::Expr(if jumps.is_empty() {
            branching
        } else {
            labelled(join, branching)
        }));
        stmts.push(Stmt::Expr(Expr::intrinsic(
            Intrinsic::WarpSync,
            vec![before.clone()],
            Ty::unit(),
            span,
        )));
        stmts.push(Stmt::Expr(self.active.clone().assign(if jumps.is_empty() {
            before
        } else {
            ballot(&before, is(0))
        })));
        stmts.extend(
            jumps
                .into_iter()
                .enumerate()
                .map(|(at, jump)| Stmt::Expr(is(at + 1).branch(jump, None))),
        );
        *expr = Expr::block(stmts, value, span);
    }

    /// Sends each jump that leaves `expr` to `join`, with its number in `exit`.
    fn divert(
        &mut self,
        expr: &mut Expr,
        join: LabelId,
        exit: &Expr,
        locals: &mut Vec<Stmt>,
        jumps: &mut Vec<Expr>,
    ) {
        let mut inner = FxHashSet::from_iter([join]);
        expr.walk(&mut |expr| match &expr.kind {
            ExprKind::Block(block) => inner.extend(block.label),
            ExprKind::Loop(repeat) => drop(inner.insert(repeat.label)),
            ExprKind::Switch(switch) => drop(inner.insert(switch.label)),
            _ => {}
        });
        each_mut(expr, &mut |jump| {
            let (span, mut stmts) = (jump.span, Vec::new());
            match &mut jump.kind {
                ExprKind::Break(label, _) | ExprKind::Continue(label) if !inner.contains(label) => {
                }
                ExprKind::Return(None) if !self.is_kernel => {}
                ExprKind::Return(Some(value)) if !self.is_kernel => {
                    let local = self.function.add_local("result", value.ty.clone(), span);
                    locals.push(Stmt::Let(local, None));
                    let kept = self.function.local(local, span);
                    stmts.push(Stmt::Expr(kept.clone().assign(std::mem::replace(value, kept))));
                }
                _ => return,
            }
            jumps.push(take(jump));
            stmts.push(Stmt::Expr(exit.clone().assign(Expr::constant(jumps.len() as u32, span))));
            *jump = Expr::block(
                stmts,
                Some(Expr::new(ExprKind::Break(join, None), Ty::Never, span)),
                span,
            );
        });
    }
}

/// Visits inner expressions first.
fn each_mut(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    expr.each_child_mut(|child| each_mut(child, visit));
    visit(expr);
}
