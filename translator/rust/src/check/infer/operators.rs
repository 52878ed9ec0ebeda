//! Operators, assignments and casts.

use gridfold_tree::{BinaryOp, CompareOp, Span, UnaryOp};
use quote::{ToTokens, format_ident, quote};

use super::Hint;
use super::extent::{attributes, unwrapped};
use crate::check::body::{Expr, Kind, Operator, Stmt};
use crate::check::traits::{Bound, Goal, Outcome};
use crate::check::types::{Class, Head, Scalar, Ty};
use crate::check::{Checked, Checker};

/// The trait and the method behind an operator.
pub fn trait_of(operator: Operator) -> (String, String) {
    const ARITHMETIC: [&str; 10] =
        ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];
    const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
    match operator {
        Operator::Arithmetic(op) => {
            (ARITHMETIC[op as usize].into(), ARITHMETIC[op as usize].to_lowercase())
        }
        Operator::Update(op) => {
            let (name, method) = trait_of(Operator::Arithmetic(op));
            (name + "Assign", method + "_assign")
        }
        Operator::Compare(op) => {
            let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
            (
                if is_equality { "PartialEq" } else { "PartialOrd" }.into(),
                COMPARISONS[op as usize].into(),
            )
        }
    }
}

fn operator_of(op: &syn::BinOp) -> Option<Operator> {
    macro_rules! table {
        ($($plain:ident $update:ident $op:ident,)* ; $($compare:ident)*) => {
            match op {
                $(syn::BinOp::$plain(_) => Some(Operator::Arithmetic(BinaryOp::$op)),
                syn::BinOp::$update(_) => Some(Operator::Update(BinaryOp::$op)),)*
                $(syn::BinOp::$compare(_) => Some(Operator::Compare(CompareOp::$compare)),)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign Add, Sub SubAssign Sub, Mul MulAssign Mul, Div DivAssign Div,
        Rem RemAssign Rem, BitAnd BitAndAssign And, BitOr BitOrAssign Or, BitXor BitXorAssign Xor,
        Shl ShlAssign Shl, Shr ShrAssign Shr, ; Eq Ne Lt Le Gt Ge
    }
}

impl Checker<'_> {
    pub fn unary(&mut self, unary: &syn::ExprUnary, hint: Hint, span: Span) -> Checked<Expr> {
        let (op, name) = match unary.op {
            syn::UnOp::Neg(_) => (UnaryOp::Neg, "Neg"),
            syn::UnOp::Not(_) => (UnaryOp::Not, "Not"),
            _ => return self.dereference(&unary.expr, span),
        };
        let operand = self.expr(&unary.expr, hint);
        let ty = self.known_type(operand.ty, operand.span)?;
        let ty = match (op, self.types.class(self.behind_ref(ty)), &operand.kind) {
            (UnaryOp::Neg, Some(Class::Int), &Kind::Int(value)) if value > 0 => {
                return Ok(Expr { kind: Kind::Int(-value), ty, span });
            }
            (UnaryOp::Neg, _, &Kind::Huge(value)) if value == i128::MIN.unsigned_abs() => {
                return Ok(Expr { kind: Kind::Int(i128::MIN), ty, span });
            }
            (UnaryOp::Neg, Some(Class::Int | Class::Float | Class::Half), _)
            | (UnaryOp::Not, Some(Class::Int | Class::Bool), _) => self.behind_ref(ty),
            _ => {
                let bound = Bound::new(self.defs.known(name), vec![ty]);
                self.project(bound, "Output", span)
            }
        };
        Ok(Expr { kind: Kind::Unary(op, operand.into()), ty, span })
    }

    fn dereference(&mut self, operand: &syn::Expr, span: Span) -> Checked<Expr> {
        let operand = self.expr(operand, Hint::None);
        let ty = self.known_type(operand.ty, operand.span)?;
        let Some(target) = self.deref_target(ty, span) else {
            let is_pointer = matches!(self.types.head(ty), Head::Pointer(_));
            let remedy = if is_pointer { "index it: `p[0]`" } else { "remove the `*`" };
            return Err(self.error(
                span,
                format!("`{}` cannot be dereferenced", self.show(ty)),
                remedy,
            ));
        };
        Ok(Expr { kind: Kind::Deref(operand.into()), ty: target, span })
    }

    /// The target of a reference, or else the type itself.
    pub fn behind_ref(&self, ty: Ty) -> Ty {
        if matches!(self.types.surface(ty), Head::Ref(_)) { self.types.arg(ty, 0) } else { ty }
    }

    pub fn binary(&mut self, binary: &syn::ExprBinary, span: Span) -> Checked<Expr> {
        let Some(operator) = operator_of(&binary.op) else { return self.logical(binary, span) };
        let left = self.expr(&binary.left, Hint::None);
        let right = self.expr(&binary.right, Hint::None);
        self.apply(operator, left, right, span)
    }

    pub fn apply(
        &mut self,
        operator: Operator,
        left: Expr,
        mut right: Expr,
        span: Span,
    ) -> Checked<Expr> {
        let ty = match operator {
            Operator::Arithmetic(_) => self.types.fresh(),
            Operator::Compare(_) => self.types.scalar(Scalar::Bool),
            Operator::Update(_) => {
                self.require_assignable(&left)?;
                self.types.unit()
            }
        };
        if self.types.head(right.ty) == Head::Never {
            right = self.coerce(right, left.ty);
        }
        if self.types.is_unknown(left.ty) || self.types.is_unknown(right.ty) {
            self.settle();
        }
        self.pursue(Goal::Operator(operator, [left.ty, right.ty, ty]), span);
        Ok(Expr { kind: Kind::Binary(operator, left.into(), right.into()), ty, span })
    }

    fn logical(&mut self, binary: &syn::ExprBinary, span: Span) -> Checked<Expr> {
        let ty = self.types.scalar(Scalar::Bool);
        let left = self.expr_as(&binary.left, ty).into();
        let diverges = self.frame.flow.diverges;
        let right = self.expr_as(&binary.right, ty).into();
        self.frame.flow.diverges = diverges;
        let is_and = matches!(binary.op, syn::BinOp::And(_));
        Ok(Expr {
            kind: if is_and { Kind::And(left, right) } else { Kind::Or(left, right) },
            ty,
            span,
        })
    }

    pub fn solve_operator(&mut self, operator: Operator, types: [Ty; 3], span: Span) -> Outcome {
        let [left, right, result] = types;
        let (mut a, mut b) = (left, right);
        match operator {
            Operator::Arithmetic(_) => (a, b) = (self.behind_ref(a), self.behind_ref(b)),
            Operator::Update(_) => b = self.behind_ref(b),
            Operator::Compare(_) => {
                while self.behind_ref(a) != a && self.behind_ref(b) != b {
                    (a, b) = (self.behind_ref(a), self.behind_ref(b));
                }
            }
        }
        let (op, class) = match (operator, self.types.class(a), self.types.class(b)) {
            _ if self.types.is_unknown(a) => return Outcome::Undecided,
            (Operator::Compare(_), Some(_), other)
                if other.is_some() || self.types.is_unknown(b) =>
            {
                return self.types.unify(a, b).into();
            }
            (_, Some(_), None) if self.types.is_unknown(b) => return Outcome::Undecided,
            (Operator::Arithmetic(op) | Operator::Update(op), Some(class), Some(_)) => (op, class),
            _ => {
                let mut bound =
                    Bound::new(self.defs.known(&trait_of(operator).0), vec![left, right]);
                if let Operator::Arithmetic(_) = operator {
                    bound = bound.with_output("Output", result);
                }
                return self.solve_bound(&bound, span);
            }
        };
        let applies = match op {
            BinaryOp::Shl | BinaryOp::Shr => {
                class == Class::Int && self.types.class(b) == Some(class)
            }
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                matches!(class, Class::Int | Class::Bool) && self.types.unify(a, b)
            }
            _ => !matches!(class, Class::Bool | Class::Char) && self.types.unify(a, b),
        };
        (applies && (matches!(operator, Operator::Update(_)) || self.types.unify(result, a))).into()
    }

    pub fn explain_operator(
        &mut self,
        operator: Operator,
        [left, right, result]: [Ty; 3],
        span: Span,
    ) {
        let symbol = match operator {
            Operator::Arithmetic(op) => op.symbol().to_owned(),
            Operator::Update(op) => format!("{}=", op.symbol()),
            Operator::Compare(op) => op.symbol().to_owned(),
        };
        let classes = [left, right].map(|ty| self.types.class(self.behind_ref(ty)));
        let remedy = match classes {
            [Some(_), Some(_)]
                if [left, right].iter().any(|&ty| self.types.class(ty).is_none()) =>
            {
                "dereference with `*`, and give both sides one type".to_owned()
            }
            [Some(_), Some(_)] if self.types.can_unify(&[left], &[right]) => {
                if !self.types.is_unknown(result) && matches!(operator, Operator::Arithmetic(_)) {
                    self.mismatch(result, left, span);
                    return;
                }
                "convert both sides to an integer type with `as`".into()
            }
            [Some(_), Some(_)] => {
                "give both sides one type, with `as` or a literal such as `2.0`".into()
            }
            _ => format!(
                "implement `{}` in the type's `#[gpu_module]`, or add it as a bound",
                trait_of(operator).0
            ),
        };
        let (left, right) = (self.show(left), self.show(right));
        self.error(span, format!("there is no `{left} {symbol} {right}`"), remedy);
    }

    fn require_assignable(&mut self, place: &Expr) -> Checked<()> {
        let is_part = matches!(place.kind, Kind::Field(..) | Kind::Error);
        if !is_part && !place.is_place() {
            let remedy = "assign to a variable, a field or an element";
            return Err(self.error(place.span, "this cannot be assigned", remedy));
        }
        self.require_mutable(place);
        Ok(())
    }

    pub fn assign(&mut self, assign: &syn::ExprAssign, span: Span) -> Checked<Expr> {
        if is_destructuring(&assign.left) {
            return self.destructure(assign, span);
        }
        let place = self.expr(&assign.left, Hint::None);
        let value = self.expr_as(&assign.right, place.ty);
        self.require_assignable(&place)?;
        Ok(self.unit_expr(Kind::Assign(place.into(), value.into()), span))
    }

    /// `(a, b) = value` is `{ let (x, y) = value; a = x; b = y; }`.
    fn destructure(&mut self, assign: &syn::ExprAssign, span: Span) -> Checked<Expr> {
        self.refuse_cfg(&self.frame.env.clone(), attributes(&assign.left));
        let mut places = Vec::new();
        let tokens = as_pattern(&assign.left, &mut places);
        let pattern = syn::parse::Parser::parse2(syn::Pat::parse_single, tokens);
        let pattern =
            pattern.map_err(|_| self.error(span, "this cannot be assigned", "use `let`"))?;
        let value = self.expr(&assign.right, Hint::None);
        let mark = self.frame.flow.variables.mark();
        let pattern = self.irrefutable(&pattern, value.ty);
        let parts = (0..places.len()).map(|at| self.frame.flow.variables.get(&format!("part{at}")));
        let parts: Vec<_> = parts.collect();
        self.frame.flow.variables.leave(mark);
        let mut stmts = vec![Stmt::binding(pattern, value)];
        for (place, local) in places.into_iter().zip(parts) {
            let (place, Some(local)) = (self.expr(place, Hint::None), local) else { continue };
            self.locals[local.0].name.clear();
            let part =
                Expr { kind: Kind::Local(local), ty: self.locals[local.0].ty, span: place.span };
            let part = self.coerce(part, place.ty);
            self.require_assignable(&place)?;
            stmts.push(Stmt::Expr(self.unit_expr(Kind::Assign(place.into(), part.into()), span)));
        }
        Ok(self.unit_expr(Kind::Block(None, stmts, None), span))
    }

    /// Which casts exist is checked after inference, because a cast decides no type.
    pub fn cast(&mut self, cast: &syn::ExprCast, span: Span) -> Checked<Expr> {
        let ty = self.lower_type(&self.frame.env.clone(), &cast.ty);
        if !matches!(self.types.surface(ty), Head::Scalar(_) | Head::Var(..)) {
            return Ok(self.expr_as(&cast.expr, ty).into_value());
        }
        let operand = self.expr(&cast.expr, Hint::Cast(ty));
        Ok(Expr { kind: Kind::Cast(operand.into()), ty, span })
    }
}

fn is_destructuring(left: &syn::Expr) -> bool {
    use syn::Expr::{Array, Call, Infer, Struct, Tuple};
    matches!(unwrapped(left), Tuple(_) | Array(_) | Struct(_) | Call(_) | Infer(_))
}

/// The left side of an assignment as a pattern that binds `part0`, `part1`, … for its places.
fn as_pattern<'e>(
    left: &'e syn::Expr,
    places: &mut Vec<&'e syn::Expr>,
) -> proc_macro2::TokenStream {
    let mut all = |parts: &mut dyn Iterator<Item = &'e syn::Expr>| -> Vec<_> {
        parts.map(|part| as_pattern(part, places)).collect()
    };
    match unwrapped(left) {
        syn::Expr::Tuple(tuple) => {
            let parts = all(&mut tuple.elems.iter());
            quote!((#(#parts,)*))
        }
        syn::Expr::Array(array) => {
            let parts = all(&mut array.elems.iter());
            quote!([#(#parts,)*])
        }
        syn::Expr::Call(syn::ExprCall { func, args, .. }) => {
            let parts = all(&mut args.iter());
            quote!(#func(#(#parts,)*))
        }
        syn::Expr::Struct(syn::ExprStruct { path, fields, dot2_token, .. }) => {
            let parts = all(&mut fields.iter().map(|field| &field.expr));
            let members = fields.iter().map(|field| &field.member);
            quote!(#path { #(#members: #parts,)* #dot2_token })
        }
        syn::Expr::Infer(_) | syn::Expr::Range(_) => left.to_token_stream(),
        _ => {
            places.push(left);
            format_ident!("part{}", places.len() - 1).into_token_stream()
        }
    }
}
