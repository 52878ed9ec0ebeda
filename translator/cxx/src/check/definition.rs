//! Finds the body that goes with a function's declaration.

use std::cmp::Ordering;

use super::Checker;
use super::deduce::same_arg;
use super::scope::{Declared, GLOBAL, ScopeId};
use super::value::Value;
use crate::error::Result;
use crate::syntax::{Decl, DeclKind, Mark};
use crate::types::{Arg, DeclId, SignatureId};

impl<'a> Checker<'a> {
    /// The signature of the definition: an explicit specialisation, the declaration itself, or
    /// another in its scope or outside.
    pub(super) fn definition(&mut self, id: SignatureId) -> Option<SignatureId> {
        if let Some(&known) = self.known_definitions.get(&id) {
            return Some(known);
        }
        let own = self.signatures[id].decl;
        let decl = self.decls[own];
        let mut all = self.decls_named(decl.scope, decl.name);
        all.extend(self.outside.get(decl.name).into_iter().flatten());
        if let Some(parent) =
            self.scopes[decl.scope].parent.filter(|_| decl.marks.has(Mark::Friend))
        {
            all.extend(self.decls_named(parent, decl.name));
        }
        all.push(own);
        all.retain(|&other| {
            self.decls[other].kind == DeclKind::Function && self.decls[other].body.is_some()
        });
        // A specialisation belongs to a template that was declared before it.
        all.retain(|&other| {
            !self.is_explicit_specialisation(other) || self.decls[other].at >= decl.at
        });
        all.sort_by_key(|&other| (!self.is_explicit_specialisation(other), other != own));
        let found = all
            .into_iter()
            .find_map(|other| if other == own { Some(id) } else { self.redefinition(id, other) })?;
        self.known_definitions.insert(id, found);
        Some(found)
    }

    /// The instance of `other` that is the function `id`, if it has one.
    fn redefinition(&mut self, id: SignatureId, other: DeclId) -> Option<SignatureId> {
        let wanted = self.signatures[id];
        let is_special = self.is_explicit_specialisation(other);
        let other = if self.decls[other].qualifier.is_some() {
            self.adopt(wanted.decl, other).ok()??
        } else {
            other
        };
        let decl = self.decls[other];
        if decl.header.is_some() != self.decls[wanted.decl].header.is_some() {
            return None;
        }
        if let Some(written) = decl.args {
            let written = self.read_apart(written, decl.scope, Self::template_args).ok()?;
            written
                .iter()
                .zip(Arg::flatten(wanted.args))
                .all(|(&a, b)| same_arg(a, b))
                .then_some(())?;
        }
        let args: Vec<_> = wanted.args.iter().filter(|_| !is_special).copied().map(Some).collect();
        let found = self.signature(other, &args).ok()?;
        let is_same = self.signatures[found].has_type_of(&wanted);
        (is_same && !(is_special && self.specialises_another(id, found))).then_some(found)
    }

    /// Whether an explicit specialisation with the type of `wanted` is of another instance, or of a
    /// more specialised template.
    fn specialises_another(&mut self, wanted: SignatureId, special: SignatureId) -> bool {
        let (own, special) = (self.signatures[wanted].decl, self.signatures[special]);
        let (decl, Decl { at, args, .. }) = (self.decls[own], self.decls[special.decl].syntax);
        let written = args.and_then(|at| self.read_apart(at, decl.scope, Self::template_args).ok());
        let operands: Vec<_> =
            special.params.iter().map(|param| Value::stand_in(param.ty).into()).collect();
        self.decls_named(decl.scope, decl.name).into_iter().any(|other| {
            let is_rival = self.decls[other].at < at && !self.is_explicit_specialisation(other);
            (other == own || is_rival && self.template_order(other, own) == Some(Ordering::Less))
                && matches!(self.instantiate(other, written.as_deref(), &operands),
                    Ok(Some(id)) if id != wanted && self.signatures[id].has_type_of(&special))
        })
    }

    /// A copy of `A::name(…) {…}` as if it stood where `declared` does, if `A` is that scope.
    fn adopt(&mut self, declared: DeclId, id: DeclId) -> Result<Option<DeclId>> {
        let (declared, outside) = (self.decls[declared], self.decls[id]);
        // Those of the class's definition, which may be a partial specialisation.
        let class_args = self.scopes[declared.scope].parent.map(|around| self.scopes[around].args);
        let (class_header, header) = match declared.header {
            Some(_) => (outside.outer_header, outside.header),
            None => (outside.header, None),
        };
        let bind = |this: &mut Self, parent: ScopeId| match (class_header, class_args) {
            (Some(header), Some(args)) if this.cursor.to(header).ahead(1) != ">" => {
                let args: Vec<_> = args.iter().copied().map(Some).collect();
                this.bind_template(header, parent, &args).map(|(scope, _)| scope)
            }
            _ => Ok(parent),
        };
        let around = bind(self, outside.scope)?;
        if self.qualifying_scope(id, around)? != Some(declared.scope) {
            return Ok(None);
        }
        let syntax = Decl { header, marks: declared.marks, ..outside.syntax };
        let scope = bind(self, declared.scope)?;
        Ok(Some(self.decls.push(Declared { syntax, scope })))
    }

    /// The `A` of a declaration `A::name`, as the scope `around` sees it.
    pub(super) fn qualifying_scope(
        &mut self,
        id: DeclId,
        around: ScopeId,
    ) -> Result<Option<ScopeId>> {
        let decl = self.decls[id];
        self.read_apart(decl.qualifier.unwrap_or(decl.at), around, |this| {
            let mut within = this.cursor.eat("::").then_some(GLOBAL);
            while this.cursor.at < decl.at {
                let part = this.name_part(within)?;
                within = Some(this.scope_named(part)?);
                this.expect("::")?;
                this.cursor.eat("template");
            }
            Ok(within)
        })
    }
}
