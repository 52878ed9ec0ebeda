//! Blocks, branches and returns.

use gridfold_tree::Span;

use super::expr::build;
use super::{Hint, OK, SOME};
use crate::check::body::{Arm, Condition, Expr, Kind, LocalId, Pat, PatKind, Stmt};
use crate::check::defs::Scope;
use crate::check::types::{Head, Scalar, Ty};
use crate::check::{Checked, Checker, Reported};
use crate::names::{self, Namespace};

/// The operands of a chain of `&&`, if one of them is a `let`. Otherwise the whole.
fn chain(condition: &syn::Expr) -> Vec<&syn::Expr> {
    let (mut parts, mut rest) = (Vec::new(), condition);
    while let syn::Expr::Binary(syn::ExprBinary { left, op: syn::BinOp::And(_), right, .. }) = rest
    {
        parts.push(&**right);
        rest = left;
    }
    parts.push(rest);
    parts.reverse();
    if parts.iter().any(|part| matches!(part, syn::Expr::Let(_))) { parts } else { vec![condition] }
}

/// The hint of a cast does not reach into branches.
fn for_branches(hint: Hint) -> Hint {
    if let Hint::Cast(_) = hint { Hint::None } else { hint }
}

impl Checker<'_> {
    pub fn block_expr(&mut self, expr: &syn::Expr, hint: Hint) -> Checked<Expr> {
        match expr {
            syn::Expr::Block(e) => Ok(self.block(&e.block, e.label.as_ref(), hint)),
            syn::Expr::Unsafe(e) => Ok(self.block(&e.block, None, hint)),
            _ => Err(Reported),
        }
    }

    pub fn block(&mut self, block: &syn::Block, label: Option<&syn::Label>, hint: Hint) -> Expr {
        let span = self.span(block.brace_token.span.open());
        let (mark, scope) = (self.frame.flow.variables.mark(), self.frame.env.scope);
        self.enter_items(block, span);
        let given = label.map(|label| {
            let ty = self.hinted_or_fresh(hint);
            self.open_target(Some(label), false, Some(ty));
            ty
        });
        let entered_diverging = std::mem::take(&mut self.frame.flow.diverges);
        let (mut stmts, mut value) = (Vec::new(), None);
        for (at, stmt) in block.stmts.iter().enumerate() {
            let is_last = at + 1 == block.stmts.len();
            match stmt {
                syn::Stmt::Expr(expr, None) if is_last => value = Some(self.expr(expr, hint)),
                syn::Stmt::Macro(call) if is_last && call.semi_token.is_none() => {
                    value = Some(self.macro_statement(call));
                }
                _ => self.statement(stmt, &mut stmts),
            }
        }
        let head = if self.frame.flow.diverges { Head::Never } else { Head::Tuple };
        let ty = value.as_ref().map_or_else(|| self.types.leaf(head), |value: &Expr| value.ty);
        let mut whole = Expr { kind: Kind::Block(None, stmts, value.map(Box::new)), ty, span };
        if let Some(ty) = given {
            whole = self.close_block(whole, ty);
        }
        self.frame.flow.diverges |= entered_diverging;
        self.frame.flow.variables.leave(mark);
        self.frame.env.scope = scope;
        whole
    }

    fn close_block(&mut self, block: Expr, ty: Ty) -> Expr {
        let block = self.coerce(block, ty);
        let target = self.close_target();
        self.frame.flow.diverges &= !target.is_left;
        block.wrap(ty, |block| Kind::Block(Some(target.label), Vec::new(), Some(block)))
    }

    /// Brings the items that a block declares into scope. They hide outer variables.
    fn enter_items(&mut self, block: &syn::Block, span: Span) {
        let Scope::User(outer) = self.frame.env.scope else { return };
        let inner = self.names.block_scope(outer, block);
        self.frame.env.scope = Scope::User(inner);
        for stmt in &block.stmts {
            let syn::Stmt::Item(item) = stmt else { continue };
            if inner == outer && !matches!(item, syn::Item::Macro(_)) {
                let cause = "kernels cannot declare items inside a macro's arguments";
                self.error(span, cause, "declare them before the macro");
            }
        }
        if inner != outer {
            let hides = |name: &str| self.names.block_defines(inner, name, Namespace::Value);
            self.frame.flow.variables.hide(hides);
        }
    }

    fn statement(&mut self, stmt: &syn::Stmt, stmts: &mut Vec<Stmt>) {
        stmts.push(match stmt {
            syn::Stmt::Local(local) => self.let_statement(local),
            syn::Stmt::Expr(syn::Expr::Verbatim(tokens), Some(_)) if tokens.is_empty() => return,
            syn::Stmt::Expr(expr, Some(_)) => Stmt::Expr(self.expr(expr, Hint::None)),
            syn::Stmt::Expr(expr, None) => {
                let unit = self.types.unit();
                Stmt::Expr(self.expr_as(expr, unit))
            }
            syn::Stmt::Macro(call) => Stmt::Expr(self.macro_statement(call)),
            syn::Stmt::Item(syn::Item::Macro(item)) => {
                let cause = "kernels cannot define macros";
                self.error(self.span_of(&item.mac.path), cause, "write a closure or a function");
                return;
            }
            syn::Stmt::Item(item) => {
                return self.refuse_cfg(&self.frame.env.clone(), names::attributes(item));
            }
        });
    }

    fn let_statement(&mut self, local: &syn::Local) -> Stmt {
        let env = self.frame.env.clone();
        self.refuse_cfg(&env, &local.attrs);
        let (pattern, declared) = match &local.pat {
            syn::Pat::Type(typed) => {
                (&*typed.pat, Some(self.lower_variables_type(&env, &typed.ty)))
            }
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else {
            let (first, ty) =
                (LocalId(self.locals.len()), declared.unwrap_or_else(|| self.types.fresh()));
            let pattern = self.irrefutable(pattern, ty);
            self.locals[first.0..].iter_mut().for_each(|local| local.is_mutable = true);
            return Stmt::Let { pattern, value: None, otherwise: None };
        };
        let value = match declared {
            Some(ty) => self.expr_as(&init.expr, ty),
            None => self.scrutinee(&init.expr),
        };
        let otherwise = init.diverge.as_ref().map(|(_, otherwise)| {
            let (diverges, never) = (self.frame.flow.diverges, self.types.leaf(Head::Never));
            let otherwise = self.expr_as(otherwise, never);
            self.frame.flow.diverges = diverges;
            Box::new(otherwise)
        });
        let pattern = self.pattern_on(pattern, &value, otherwise.is_some());
        Stmt::Let { pattern, value: Some(value), otherwise }
    }

    fn scrutinee(&mut self, expr: &syn::Expr) -> Expr {
        let value = self.expr(expr, Hint::None);
        if self.types.head(value.ty) != Head::Never {
            return value;
        }
        let any = self.types.fresh();
        self.coerce(value, any)
    }

    /// Leaves the variables that they bind in scope.
    pub fn conditions(&mut self, condition: &syn::Expr) -> Vec<Condition> {
        let bool = self.types.scalar(Scalar::Bool);
        let check = |part: &syn::Expr| match part {
            syn::Expr::Let(test) => {
                let value = self.scrutinee(&test.expr);
                Condition { pattern: Some(self.pattern_on(&test.pat, &value, true)), value }
            }
            _ => Condition { pattern: None, value: self.expr_as(part, bool) },
        };
        chain(condition).into_iter().map(check).collect()
    }

    pub fn if_expr(&mut self, branch: &syn::ExprIf, hint: Hint, span: Span) -> Checked<Expr> {
        let (hint, mark) = (for_branches(hint), self.frame.flow.variables.mark());
        let before = self.frame.flow.diverges;
        let conditions = self.conditions(&branch.cond);
        self.frame.flow.diverges = false;
        let mut then = self.block(&branch.then_branch, None, hint);
        self.frame.flow.variables.leave(mark);
        let then_diverges = std::mem::take(&mut self.frame.flow.diverges);
        let mut otherwise = branch.else_branch.as_ref().map(|(_, e)| Box::new(self.expr(e, hint)));
        self.frame.flow.diverges = before || (then_diverges && self.frame.flow.diverges);
        let ty = match &mut otherwise {
            Some(otherwise) => self.join(vec![&mut then, otherwise], hint),
            None => {
                let unit = self.types.unit();
                then = self.try_coerce(then, unit).map_err(|_| {
                    self.error(
                        span,
                        "this `if` gives a value, but has no `else`",
                        "add one, or a `;`",
                    )
                })?;
                unit
            }
        };
        Ok(Expr { kind: Kind::If(conditions, then.into(), otherwise), ty, span })
    }

    pub fn match_expr(&mut self, choice: &syn::ExprMatch, hint: Hint, span: Span) -> Checked<Expr> {
        let (hint, value) = (for_branches(hint), self.scrutinee(&choice.expr));
        let (before, mut all_diverge, mut arms) = (self.frame.flow.diverges, true, Vec::new());
        for arm in &choice.arms {
            self.refuse_cfg(&self.frame.env.clone(), &arm.attrs);
            let mark = self.frame.flow.variables.mark();
            let (pattern, guard) = self.guarded(&arm.pat, &value);
            self.frame.flow.diverges = false;
            arms.push(Arm { pattern, guard, body: self.expr(&arm.body, hint) });
            all_diverge &= self.frame.flow.diverges;
            self.frame.flow.variables.leave(mark);
        }
        self.frame.flow.diverges = before || all_diverge;
        let ty = self.join(arms.iter_mut().map(|arm| &mut arm.body).collect(), hint);
        Ok(Expr { kind: Kind::Match(value.into(), arms), ty, span })
    }

    fn guarded(&mut self, pattern: &syn::Pat, value: &Expr) -> (Pat, Vec<Condition>) {
        match pattern {
            syn::Pat::Guard(guarded) => {
                (self.pattern_on(&guarded.pat, value, true), self.conditions(&guarded.guard))
            }
            _ => (self.pattern_on(pattern, value, true), Vec::new()),
        }
    }

    fn result_type(&mut self, span: Span) -> Checked<Ty> {
        let result = self.frame.flow.result;
        result.ok_or_else(|| self.error(span, "a constant cannot return", "use a `const fn`"))
    }

    pub fn return_expr(&mut self, exit: &syn::ExprReturn, span: Span) -> Checked<Expr> {
        let result = self.result_type(span)?;
        let value = self.exit_value(exit.expr.as_deref(), result, span);
        Ok(self.of_type(Kind::Return(value), Head::Never, span))
    }

    /// `match x { Some(v) => v, None => return None }`, and likewise for `Result`.
    pub fn try_expr(&mut self, attempt: &syn::ExprTry, span: Span) -> Checked<Expr> {
        let value = self.expr(&attempt.expr, Hint::None);
        let (ty, result) = (self.known_type(value.ty, span)?, self.result_type(span)?);
        let head = self.types.head(ty);
        let is_option = head == Head::Adt(self.defs.known("Option"));
        if !is_option && head != Head::Adt(self.defs.known("Result")) {
            let cause = format!("`?` needs an `Option` or a `Result`, not `{}`", self.show(ty));
            return Err(self.error(span, cause, "remove the `?`"));
        }
        let args = self.types.args(ty);
        let returned: Vec<_> = args.iter().map(|_| self.types.fresh()).collect();
        let returned_type = self.types.make(head, &returned);
        if !self.types.unify(returned_type, result) {
            let cause =
                format!("`?` cannot return from a function that gives `{}`", self.show(result));
            return Err(self.error(span, cause, "write `let Some(v) = x else { return };`"));
        }
        let (good, mut caught, mut passed) =
            (if is_option { SOME } else { OK }, Vec::new(), Vec::new());
        if !is_option {
            let (pattern, error) = self.temporary(args[1], span);
            let error = self.call_library("From", "from", vec![error], span)?;
            caught.push((0, pattern));
            passed.push(self.coerce(error, returned[1]));
        }
        let exit = Kind::Return(Some(build(1 - good, passed, result, span).into()));
        let exit = self.of_type(exit, Head::Never, span).wrap(args[0], Kind::Absurd);
        let (pattern, inner) = self.temporary(args[0], span);
        let arm = |variant, fields, body| {
            let pattern = Pat { kind: PatKind::Fields(variant, fields), ty, span };
            Arm { pattern, guard: Vec::new(), body }
        };
        let arms = vec![arm(good, vec![(0, pattern)], inner), arm(1 - good, caught, exit)];
        Ok(Expr { kind: Kind::Match(value.into(), arms), ty: args[0], span })
    }
}
