//! Lambdas. Each is a class whose fields are its captures, and whose `operator()` is its body.

use std::rc::Rc;

use gridfold_tree::{Expr, ExprKind};

use super::class::{Field, Layout};
use super::scope::{Declared, Entity, ScopeKind};
use super::value::Value;
use super::{Checker, SQUARE};
use crate::error::{Result, refuse};
use crate::syntax::{Decl, DeclKind, Mark, Position};
use crate::types::{Base, CType, DeclId};

/// The field that holds the object of the method around the lambda.
pub const CAPTURED_OBJECT: &str = "this";

struct Capture<'a> {
    name: &'a str,
    value: Value<'a>,
    by_reference: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn lambda(&mut self) -> Result<Value<'a>> {
        let (start, span) = (self.cursor.at, self.span());
        let mut by_reference = None;
        let listed = self.separated(SQUARE, |this| this.capture(&mut by_reference))?;
        let mut captures: Vec<_> = listed.into_iter().flatten().collect();
        self.cursor.skip_to(&["(", "{"]);
        let params = self.cursor.is("(").then_some(self.cursor.at);
        self.cursor.skip_to(&["{", ";"]);
        if !self.cursor.is("{") {
            return self.expected("the body of a lambda");
        }
        let body = self.cursor.at;
        self.cursor.skip();
        if let Some(by_reference) = by_reference {
            self.capture_used((params, body), by_reference, &mut captures)?;
        }
        captures.extend(self.current_object(None, span).map(|value| Capture {
            name: CAPTURED_OBJECT,
            value,
            by_reference: true,
        }));

        let decl = Decl { at: start, first: start, start, end: self.cursor.at, ..Decl::default() };
        let tag = self.decls.push(Declared {
            syntax: Decl { name: "Lambda", kind: DeclKind::Class, ..decl },
            scope: self.scope,
        });
        let class = self.new_class((tag, &[]));
        let scope = self.new_scope(ScopeKind::Class(class), self.scope);
        let mut call =
            Decl { name: "()", kind: DeclKind::Function, params, body: Some(body), ..decl };
        call.marks.add(Mark::Device);
        self.declare_one(call, scope);
        let (mut fields, mut parts) = (Vec::new(), Vec::new());
        for Capture { name, value, by_reference } in captures {
            let captured = Some(value.declared.unwrap_or(value.ty));
            let ty = if by_reference { value.ty.reference(self.arena) } else { value.ty };
            parts.push(if by_reference {
                value.borrowed(ty.unreferenced().cv.mutability())
            } else {
                self.copy_whole(value)?
            });
            fields.push(Field {
                decl: Some(self.declare_one(Decl { name, ..decl }, scope)),
                captured,
                ..Field::plain(name, ty)
            });
        }
        self.classes[class].body = Some((tag, scope));
        self.classes[class].layout = Some(Rc::new(Layout { fields, align: 1, is_union: false }));
        let ty = CType::from(Base::Class(class));
        let tree = self.tree_type(ty, span)?;
        let padding = self.out.program.structs.fields(&tree);
        let mut all: Vec<_> =
            padding.iter().map(|field| Expr::new(ExprKind::Zero, field.ty.clone(), span)).collect();
        for (part, position) in parts.into_iter().zip(self.field_positions(class, span)?) {
            all[position] = part;
        }
        Ok(Value::rvalue(Expr::new(ExprKind::Aggregate(all), tree, span), ty))
    }

    /// An array is captured whole.
    fn copy_whole(&mut self, value: Value<'a>) -> Result<Expr> {
        Ok(if value.ty.element().is_some() { value.expr } else { self.copy(value)?.expr })
    }

    /// One item between the brackets. `&` or `=` alone sets the default.
    fn capture(&mut self, default: &mut Option<bool>) -> Result<Option<Capture<'a>>> {
        let by_reference = self.cursor.eat("&");
        if self.cursor.eat("this") {
            return Ok(None);
        } else if !self.cursor.is_identifier() && (by_reference || self.cursor.eat("=")) {
            *default = Some(by_reference);
            return Ok(None);
        } else if !self.cursor.is_identifier() {
            return refuse(
                self.span(),
                "this capture is not supported",
                "capture variables by name",
            );
        }
        let name = match self.cursor.text() {
            pack if self.cursor.ahead(1) == "..." => self.current_element_name(pack),
            name => name,
        };
        let value = if self.cursor.ahead(1) == "=" {
            self.cursor.advance(2);
            let value = self.assignment()?;
            let ty = if by_reference {
                value.ty.reference(self.arena)
            } else {
                value.ty.decayed(self.arena)
            };
            let value =
                if by_reference || value.ty.class().is_some() { value } else { self.read(value) };
            Value { declared: Some(ty), ..value }
        } else {
            self.primary()?
        };
        Ok(Some(Capture { name, value, by_reference }))
    }

    /// Captures each variable that the body names. One that it only shadows does no harm.
    fn capture_used(
        &mut self,
        (params, body): (Option<Position>, Position),
        by_reference: bool,
        captures: &mut Vec<Capture<'a>>,
    ) -> Result<()> {
        let params = params.map(|open| self.each_item(open, self.scope, ")", Self::parameter));
        let params = params.into_iter().flatten();
        let hidden: Vec<_> = params.filter_map(|param| param.ok()?.0?.label).collect();
        for at in body..self.cursor.at {
            self.spend(1)?;
            let name = self.cursor.to(at).text();
            let is_member = matches!(self.cursor.to(at - 1).text(), "." | "->" | "::");
            if !self.cursor.to(at).is_identifier() || is_member {
                continue;
            }
            let names = match self.lookup(name, |_| true).pop() {
                Some(Entity::Parameters(len)) => {
                    (0..len).map(|index| self.element_name(name, index)).collect()
                }
                _ => vec![name],
            };
            for name in names.into_iter().filter(|name| !hidden.contains(name)) {
                if !captures.iter().any(|capture| capture.name == name)
                    && let Some(entity) = self.capturable(name)
                {
                    let value = self.entity_value(entity, at, &[])?;
                    captures.push(Capture { name, value, by_reference });
                }
            }
        }
        Ok(())
    }

    fn capturable(&self, name: &str) -> Option<Entity<'a>> {
        self.lookup(name, |_| true).pop().filter(|entity| match entity {
            Entity::Variable(value, Some(frame)) => {
                *frame == self.frame.id && value.constant.is_none()
            }
            Entity::Decl(id) => self.is_capture(*id),
            _ => false,
        })
    }

    /// Whether this is a field of an enclosing lambda.
    fn is_capture(&self, id: DeclId) -> bool {
        self.decls[id].kind == DeclKind::Variable && self.cursor.to(self.decls[id].at).is("[")
    }
}
