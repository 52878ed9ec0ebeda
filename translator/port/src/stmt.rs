//! Statements, blocks and jumps.

use gridfold_tree::{AtomicOp, Block, Expr, ExprKind, LabelId, Mutability, Stmt, Test, Ty};

use crate::expr::{constant, is_flexible};
use crate::function::Body;
use crate::layout::{BLANK, macro_call};
use crate::prepare::has_effects;
use crate::print::message;

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break(LabelId),
    Continue(LabelId),
}

/// A Rust loop or labelled block that is being printed.
pub struct Label {
    /// What becomes a `break` from it.
    leaves: Jump,
    is_loop: bool,
    name: String,
    is_used: bool,
}

fn jump_of(expr: &Expr) -> Option<Jump> {
    match expr.kind {
        ExprKind::Break(label, _) => Some(Jump::Break(label)),
        ExprKind::Continue(label) => Some(Jump::Continue(label)),
        _ => None,
    }
}

pub fn takes(expr: &Expr, jump: Jump) -> bool {
    expr.any(&|expr| jump_of(expr) == Some(jump))
}

/// Whether the expression never finishes, in a way that rustc sees too.
pub fn diverges(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Break(..) | ExprKind::Continue(_) | ExprKind::Return(_) | ExprKind::Panic(_) => {
            true
        }
        ExprKind::Block(block) => {
            let is_left = block.label.is_some_and(|label| takes(expr, Jump::Break(label)));
            !is_left && (all_diverge(&block.stmts) || block.value.as_deref().is_some_and(diverges))
        }
        ExprKind::If { then, otherwise: Some(otherwise), .. } => {
            diverges(then) && diverges(otherwise)
        }
        ExprKind::Loop(repeat) => {
            is_endless(&repeat.test) && !takes(expr, Jump::Break(repeat.label))
        }
        _ => false,
    }
}

pub fn all_diverge(stmts: &[Stmt]) -> bool {
    stmts.iter().rev().any(|stmt| matches!(stmt, Stmt::Expr(expr) if diverges(expr)))
}

pub fn is_endless(test: &Test) -> bool {
    match test {
        Test::Always => true,
        Test::Before(test) | Test::After(test) => constant(test).is_some_and(|test| test.is_true()),
    }
}

/// Whether the source seems to have had an empty line between the statements.
fn starts_paragraph(before: &Stmt, stmt: &Stmt) -> bool {
    use Stmt::{Comment, Expr, Let};
    match (before, stmt) {
        (Comment(_), _) => false,
        (_, Comment(_)) => true,
        (Expr(before) | Let(_, Some(before)), Expr(next) | Let(_, Some(next))) => {
            next.span.file == before.span.file && next.span.line > last_line(before) + 1
        }
        _ => false,
    }
}

/// The line on which a statement ends, if each closing brace has a line of its own.
fn last_line(expr: &Expr) -> u32 {
    let mut last = expr.span.line;
    expr.each_child(|child| last = last.max(last_line(child)));
    let has_braces =
        matches!(expr.kind, ExprKind::If { .. } | ExprKind::Loop(_) | ExprKind::Switch(_));
    last + u32::from(has_braces && last > expr.span.line)
}

impl Body<'_, '_> {
    /// Prints `work` inside a loop or a block, and gives its label too if anything named it.
    pub fn labelled(
        &mut self,
        leaves: Jump,
        is_loop: bool,
        name: &str,
        work: impl FnOnce(&mut Self) -> String,
    ) -> (String, String) {
        let same = self.labels.iter().filter(|label| label.name.starts_with(name)).count();
        let name = if same == 0 { name.into() } else { format!("{name}_{}", same + 1) };
        self.labels.push(Label { leaves, is_loop, name, is_used: false });
        let text = self.scoped(work);
        let label = self.labels.pop().filter(|label| label.is_used);
        (label.map(|label| format!("'{}:", label.name)).unwrap_or_default(), text)
    }

    /// Statements that `jump` leaves, in a labelled block if they take it.
    pub fn leavable(
        &mut self,
        jump: Jump,
        name: &str,
        work: impl FnOnce(&mut Self) -> String,
    ) -> String {
        match self.labelled(jump, false, name, work) {
            (label, text) if label.is_empty() => text,
            (label, text) => format!("{label} {{ {text} }}"),
        }
    }

    pub fn jump(&mut self, jump: Jump, value: Option<&Expr>) -> String {
        let value = value.map(|value| self.expr(value, true)).unwrap_or_default();
        let find = |jump| self.labels.iter().rposition(|label| label.leaves == jump);
        let (word, position) = match (jump, find(jump)) {
            (Jump::Continue(label), None) => ("continue", find(Jump::Break(label))),
            (_, position) => ("break", position),
        };
        let position = position.expect("a jump names a label around it");
        let is_innermost = position + 1 == self.labels.len();
        let label = &mut self.labels[position];
        if label.is_loop && is_innermost {
            return format!("{word} {value};");
        }
        label.is_used = true;
        format!("{word} '{} {value};", label.name)
    }

    /// All that stands between the function's braces.
    pub fn contents(&mut self) -> String {
        let (body, result) = (&self.function.body, &self.function.result);
        if result.is_unit() { self.statement(body) } else { self.tail(body) }
    }

    /// The end of a function that has a result. A last `return` becomes a value.
    fn tail(&mut self, expr: &Expr) -> String {
        let result = &self.function.result;
        match &expr.kind {
            ExprKind::Return(Some(value)) => self.expr(value, false),
            ExprKind::Block(Block { label: None, stmts, value }) => self.scoped(|this| {
                let end = stmts.iter().rposition(|stmt| !matches!(stmt, Stmt::Comment(_)));
                match (value, end.map(|end| (end, &stmts[end]))) {
                    (Some(value), _) => this.statements(stmts) + &this.tail(value),
                    (None, Some((end, Stmt::Expr(last)))) => {
                        this.statements(&stmts[..end])
                            + &this.statements(&stmts[end + 1..])
                            + &this.tail(last)
                    }
                    _ => this.statements(stmts) + &this.unspecified(),
                }
            }),
            ExprKind::If { condition, then, otherwise: Some(otherwise) } if diverges(expr) => {
                let (condition, then) = (self.expr(condition, false), self.tail(then));
                if_else(&condition, &then, Some(self.tail(otherwise)))
            }
            _ if expr.ty == *result => self.expr(expr, false),
            _ if diverges(expr) => self.statement(expr),
            _ => self.statement(expr) + &self.unspecified(),
        }
    }

    /// What a function gives when it ends without `return`.
    fn unspecified(&mut self) -> String {
        self.expr(
            &Expr::new(ExprKind::Zero, self.function.result.clone(), self.function.span),
            false,
        )
    }

    pub fn statements(&mut self, stmts: &[Stmt]) -> String {
        let mut text = String::new();
        for (position, stmt) in stmts.iter().enumerate() {
            if position > 0 && starts_paragraph(&stmts[position - 1], stmt) {
                text += BLANK;
            }
            text += &match stmt {
                Stmt::Let(local, value) => self.declare(*local, value.as_ref()),
                Stmt::Expr(expr) => self.statement(expr),
                Stmt::Comment(line) => self.file.comment(line),
            };
        }
        text
    }

    /// The expression for its effects. A block needs no braces, since no name is shadowed.
    pub fn statement(&mut self, expr: &Expr) -> String {
        use ExprKind as E;
        match &expr.kind {
            E::Block(block) => {
                let contents = |this: &mut Self| {
                    this.counted_loop(block).unwrap_or_else(|| {
                        let stmts = this.statements(&block.stmts);
                        stmts
                            + &block
                                .value
                                .as_ref()
                                .map(|value| this.statement(value))
                                .unwrap_or_default()
                    })
                };
                match block.label {
                    Some(label) => self.leavable(Jump::Break(label), "block", contents),
                    None => self.scoped(contents),
                }
            }
            E::If { condition, then, otherwise } => {
                let (condition, then) = (self.expr(condition, false), self.statement(then));
                let otherwise = otherwise.as_deref().map(|arm| self.statement(arm));
                if_else(&condition, &then, otherwise.filter(|text| !text.is_empty()))
            }
            E::And(a, b) => if_else(&self.expr(a, false), &self.statement(b), None),
            E::Or(a, b) => if_else(&self.negation(a), &self.statement(b), None),
            E::Loop(repeat) => self.repeat(repeat),
            E::Switch(switch) => self.switch(switch),
            E::Break(label, value) => self.jump(Jump::Break(*label), value.as_deref()),
            E::Continue(label) => self.jump(Jump::Continue(*label), None),
            E::Return(Some(value)) if value.ty.is_unit() => self.statement(value) + "return;",
            E::Return(Some(value)) => format!("return {};", self.expr(value, false)),
            E::Return(None) if self.function.result.is_unit() => "return;".into(),
            E::Return(None) => format!("return {};", self.unspecified()),
            E::Assign { place, value } => self.assign(place, value),
            E::Update(update) => {
                let value = self.right_operand(update.op, &update.value);
                format!("{} {}= {value};", self.target(&update.place), update.op.symbol())
            }
            E::Print(format, args) => self.print_statement(format, args),
            E::Assert(holds, text) => {
                macro_call("assert", &[self.expr(holds, false), message(text)])
            }
            E::Panic(text) => macro_call("panic", &[message(text)]),
            E::Call(function, args) => self.call(*function, args) + ";",
            E::Intrinsic(intrinsic, args) => self.intrinsic(*intrinsic, args, &expr.ty) + ";",
            _ if has_effects(expr) => {
                let mut text = String::new();
                expr.each_child(|child| text += &self.statement(child));
                text
            }
            _ => String::new(),
        }
    }

    pub fn assign(&mut self, place: &Expr, value: &Expr) -> String {
        if self.is_atomic(place) {
            let pointer = place.clone().borrow(Mutability::Mut);
            return self.atomic(AtomicOp::Store, &pointer, std::slice::from_ref(value)) + ";";
        }
        let value = if self.holds_byte(place) {
            self.stored(value, false)
        } else {
            self.expr(value, false)
        };
        format!("{} = {value};", self.target(place))
    }

    /// A block, a branch or any statement, where an expression is needed.
    pub fn control(&mut self, expr: &Expr, pin: bool) -> String {
        match &expr.kind {
            _ if expr.ty.is_unit() || expr.ty == Ty::Never => {
                format!("({{ {} }})", self.statement(expr))
            }
            // The braces around a place make a copy of it, which a reference may lead to.
            ExprKind::Block(Block { label: None, stmts, value: Some(value) })
                if stmts.is_empty() && !value.is_place() =>
            {
                self.expr(value, pin)
            }
            ExprKind::Block(block) => {
                let contents = |this: &mut Self| {
                    let stmts = this.statements(&block.stmts);
                    stmts
                        + &block
                            .value
                            .as_ref()
                            .map(|value| this.expr(value, pin))
                            .unwrap_or_default()
                };
                let (label, text) = match block.label {
                    Some(label) => self.labelled(Jump::Break(label), false, "block", contents),
                    None => (String::new(), self.scoped(contents)),
                };
                format!("({label} {{ {text} }})")
            }
            ExprKind::If { condition, then, otherwise: Some(otherwise) } => {
                let (condition, first) =
                    (self.expr(condition, false), self.expr(then, pin && is_flexible(then)));
                let second = self.expr(otherwise, pin && then.ty == Ty::Never);
                format!("(if {condition} {{ {first} }} else {{ {second} }})")
            }
            _ => format!("({{ {} }})", self.statement(expr)),
        }
    }
}

pub fn if_else(condition: &str, then: &str, otherwise: Option<String>) -> String {
    let otherwise = otherwise.map(|text| format!("else {{ {text} }}")).unwrap_or_default();
    format!("if {condition} {{ {then} }} {otherwise}")
}
