//! Walks a checked expression, and tells how each of its parts is used.

use std::rc::Rc;

use super::body::{Closure, Condition, Expr, Kind, Operator, Pat, Stmt};

#[derive(Clone, Copy)]
pub enum Use<'e> {
    /// It is copied or moved.
    Value,
    /// It is borrowed, assigned, compared, printed, or looked into.
    Place,
    Matched(&'e Pat),
    Called,
    /// It gives the fields that a struct literal with these lacks.
    Base(&'e [(usize, Expr)]),
}

type Part<'e> = (&'e Expr, Use<'e>);

fn values<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Part<'e>> {
    exprs.into_iter().map(|expr| (expr, Use::Value)).collect()
}

fn tested(conditions: &[Condition]) -> Vec<Part<'_>> {
    let each = conditions.iter();
    each.map(|it| (&it.value, it.pattern.as_ref().map_or(Use::Value, Use::Matched))).collect()
}

fn in_statement(stmt: &Stmt) -> Vec<Part<'_>> {
    match stmt {
        Stmt::Expr(expr) => values([expr]),
        Stmt::Let { pattern, value, otherwise } => {
            let matched = value.iter().map(|value| (value, Use::Matched(pattern)));
            matched.chain(values(otherwise.as_deref())).collect()
        }
    }
}

impl Expr {
    /// Hands `each` this expression and all inside it, the bodies of closures included.
    pub fn visit<'e>(
        &'e self,
        closures: &'e [Rc<Closure>],
        each: &mut impl FnMut(&'e Self, Use<'e>),
    ) {
        let mut waiting = values([self]);
        while let Some((expr, usage)) = waiting.pop() {
            each(expr, usage);
            waiting.extend(expr.parts(closures));
        }
    }

    fn parts<'e>(&'e self, closures: &'e [Rc<Closure>]) -> Vec<Part<'e>> {
        match &self.kind {
            Kind::Error
            | Kind::Int(_)
            | Kind::Huge(_)
            | Kind::Float(_)
            | Kind::Str(_)
            | Kind::Param(_)
            | Kind::Const(_)
            | Kind::Nothing
            | Kind::Local(_)
            | Kind::Panic(_)
            | Kind::Continue(_) => Vec::new(),
            Kind::Field(base, _)
            | Kind::Deref(base)
            | Kind::Borrow(_, base)
            | Kind::Unsize(base) => {
                vec![(base, Use::Place)]
            }
            Kind::Index(place, value)
            | Kind::Assign(place, value)
            | Kind::Binary(Operator::Update(_), place, value) => {
                vec![(place, Use::Place), (value, Use::Value)]
            }
            Kind::Binary(Operator::Compare(_), a, b) => vec![(a, Use::Place), (b, Use::Place)],
            Kind::Binary(_, a, b) | Kind::And(a, b) | Kind::Or(a, b) => values([&**a, b]),
            Kind::Evaluated(value)
            | Kind::Repeat(value)
            | Kind::Absurd(value)
            | Kind::Unary(_, value)
            | Kind::Cast(value)
            | Kind::Assert(value, _) => values([&**value]),
            Kind::Break(_, value) | Kind::Return(value) => values(value.as_deref()),
            &Kind::Closure(id) => values([&closures[id].body.value]),
            Kind::Build { fields, base, .. } => {
                let base = base.iter().map(|base| (&**base, Use::Base(fields)));
                base.chain(values(fields.iter().map(|field| &field.1))).collect()
            }
            Kind::Call(_, args) => values(args),
            Kind::Invoke(callee, args) => [vec![(&**callee, Use::Called)], values(args)].concat(),
            Kind::Print(_, args) => args.iter().map(|arg| (arg, Use::Place)).collect(),
            Kind::Block(_, stmts, value) => {
                let mut parts: Vec<_> = stmts.iter().flat_map(in_statement).collect();
                // The statements before a print hold its arguments.
                if value.as_ref().is_some_and(|value| matches!(value.kind, Kind::Print(..))) {
                    parts.iter_mut().for_each(|part| part.1 = Use::Place);
                }
                [parts, values(value.as_deref())].concat()
            }
            Kind::If(conditions, then, otherwise) => {
                [tested(conditions), values([&**then]), values(otherwise.as_deref())].concat()
            }
            Kind::Match(value, arms) => {
                // Each arm looks at the value, and the walk need go into it only once.
                let mut parts = vec![(&**value, Use::Place)];
                for arm in arms {
                    parts.extend(value.variable().map(|_| (&**value, Use::Matched(&arm.pattern))));
                    parts.extend([tested(&arm.guard), values([&arm.body])].concat());
                }
                parts
            }
            Kind::Loop { conditions, body, until, .. } => {
                [tested(conditions), values([&**body]), values(until.as_deref())].concat()
            }
            Kind::Count(_, _, bounds, body) => values(bounds.iter().chain([&**body])),
        }
    }
}
