//! Reads a function's body into a function of the tree.

use std::mem::replace;

use gridfold_tree::{Expr, ExprKind, Function, FunctionId, Span, Stmt, Ty};

use super::scope::{Entity, ScopeKind};
use super::signature::Signature;
use super::value::Value;
use super::{BRACES, Checker};
use crate::error::{Result, fatal, refuse};
use crate::syntax::{CONSTRUCTOR, Position};
use crate::types::{Base, CType, SignatureId};

/// How many of the calls that led to an error are shown.
const CALLS_SHOWN: usize = 6;

impl<'a> Checker<'a> {
    /// The tree's function for a signature, and its result type. `site` is the call.
    pub(super) fn function(
        &mut self,
        id: SignatureId,
        site: Span,
    ) -> Result<(FunctionId, CType<'a>)> {
        let Some(defined) = self.definition(id) else {
            let cause = format!("`{}` is declared but not defined", self.function_name(id));
            return refuse(site, cause, "include the file that defines it");
        };
        match self.out.functions.get(&defined) {
            Some(Some(known)) => return Ok(*known),
            Some(None) => return refuse(site, "recursion is not supported", "write a loop"),
            None => self.out.functions.insert(defined, None),
        };
        let (signature, name) = (self.signatures[defined], self.function_name(id));
        let decl = self.decls[signature.decl];
        let scope = self.new_scope(ScopeKind::Block, signature.scope);
        let read = |this: &mut Self| this.function_body(signature, name);
        match self.read_apart(decl.body.unwrap_or(decl.end), scope, read) {
            Ok((function, result)) => {
                let known = (self.out.program.functions.push(function), result);
                self.out.functions.insert(defined, Some(known));
                Ok(known)
            }
            Err(mut error) => {
                self.out.functions.remove(&defined);
                if self.is_library(decl.at) {
                    error.span = site;
                } else if site.line > 0 && site != error.span && error.notes.len() < CALLS_SHOWN {
                    error.notes.push((site, "reached through this call".into()));
                }
                Err(fatal(error))
            }
        }
    }

    fn function_body(
        &mut self,
        signature: Signature<'a>,
        name: String,
    ) -> Result<(Function, CType<'a>)> {
        let decl = self.decls[signature.decl];
        let span = self.span_at(decl.at);
        self.trust(decl.first, decl.end)?;
        self.frame.function = Function::new(name, Ty::unit(), span);
        self.frame.function.comments = self.comments(decl.first);
        (self.frame.name, self.frame.result) = (decl.name, signature.result);
        if let Some(object) = signature.object {
            self.frame.object =
                Some(self.add_parameter("this", object.reference(self.arena), span)?);
        }
        for (index, param) in signature.params.iter().enumerate() {
            let at = param.name.unwrap_or(decl.at);
            let name =
                param.label.unwrap_or_else(|| self.arena.alloc_str(&format!("unnamed{index}")));
            let value = self.add_parameter(name, param.ty, self.span_at(at))?;
            // Member initialisers come before the body, and see the parameters too.
            self.read_at(decl.at, self.scope, |this| {
                this.bind_local(name, value);
                Ok(())
            })?;
        }
        let mut stmts = Vec::new();
        if decl.name == CONSTRUCTOR {
            self.start_constructor(signature.result, decl.colon, &mut stmts)?;
        }
        self.enclosed(BRACES, |this| this.statements(&mut stmts))?;
        if let Some(jumps) = self.frame.gotos.first() {
            return jumps.refusal();
        }
        let result =
            if self.frame.result.is_pattern() { Base::Void.into() } else { self.frame.result };
        self.frame.function.result = self.tree_type(result, span)?;
        let value = self.frame.constructed.clone().or_else(|| take_final_return(&mut stmts));
        self.frame.function.body = Expr::block(stmts, value, span);
        Ok((replace(&mut self.frame.function, Function::new("", Ty::unit(), span)), result))
    }

    fn add_parameter(&mut self, name: &str, ty: CType<'a>, span: Span) -> Result<Value<'a>> {
        let tree = self.tree_type(ty, span)?;
        let local = self.frame.function.add_param(name, tree, span);
        Ok(Value::variable(self.frame.function.local(local, span), ty))
    }

    pub(super) fn bind_local(&mut self, name: &'a str, value: Value<'a>) {
        self.bind(self.scope, name, Entity::Variable(value.into(), Some(self.frame.id)));
    }

    /// The user's comment lines at a token.
    pub(super) fn comments(&self, at: Position) -> Vec<String> {
        let comment = self.cursor.to(at).peek().comment.filter(|_| !self.is_library(at));
        comment.into_iter().flat_map(|comment| comment.lines()).map(String::from).collect()
    }
}

fn take_final_return(stmts: &mut Vec<Stmt>) -> Option<Expr> {
    let Some(Stmt::Expr(Expr { kind: ExprKind::Return(value), .. })) = stmts.last_mut() else {
        return None;
    };
    let value = value.take();
    stmts.pop();
    value.map(|value| *value)
}
