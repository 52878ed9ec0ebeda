//! The declarations of one class, and the choice among its specialisations.

use super::scope::ScopeId;
use super::{Checker, Instance};
use crate::error::{Result, if_well_formed, refuse};
use crate::syntax::{DeclKind, Position};
use crate::types::{Arg, Base, CType, DeclId};

impl<'a> Checker<'a> {
    /// The first declaration of the class that `id` declares or specialises.
    pub(super) fn first_declaration(&self, id: DeclId) -> DeclId {
        self.redeclarations(id)
            .into_iter()
            .find(|&other| self.decls[other].args.is_none())
            .unwrap_or(id)
    }

    /// The declarations of one class, enum or variable, and of its specialisations.
    pub(super) fn redeclarations(&self, id: DeclId) -> Vec<DeclId> {
        let decl = self.decls[id];
        if decl.name.is_empty() {
            return vec![id];
        }
        let mut all = self.decls_named(decl.scope, decl.name);
        all.retain(|&other| {
            self.decls[other].kind == decl.kind
                && self.is_library(self.decls[other].at) == self.is_library(decl.at)
        });
        all
    }

    pub(super) fn template_of(&self, ty: CType<'a>) -> Option<Instance<'a>> {
        match ty.base {
            Base::Pattern(template, args) => Some((template, args)),
            Base::Class(class) => Some(self.classes[class].instance)
                .filter(|(id, _)| self.decls[*id].header.is_some()),
            _ => None,
        }
    }

    /// The definitions that stand outside the class's scope, as in `struct outer::name`.
    fn outside_definitions(&mut self, primary: DeclId) -> Vec<DeclId> {
        let home = self.decls[primary].scope;
        let mut all = self.outside.get(self.decls[primary].name).cloned().unwrap_or_default();
        all.retain(|&other| {
            let decl = self.decls[other];
            let is_special = decl.kind == self.decls[primary].kind && decl.args.is_some();
            is_special && self.qualifying_scope(other, decl.scope).ok() == Some(Some(home))
        });
        all
    }

    /// The definition that an instance of a class or a variable uses, and the scope of its template arguments.
    pub(super) fn specialisation(
        &mut self,
        (primary, args): Instance<'a>,
    ) -> Result<Option<(DeclId, ScopeId)>> {
        let (mut general, mut matching, mut unreadable) = (None, Vec::new(), None);
        for id in [self.redeclarations(primary), self.outside_definitions(primary)].concat() {
            let decl = self.decls[id];
            match (decl.header, decl.args) {
                _ if decl.kind == DeclKind::Class && decl.body.is_none() => {}
                (Some(header), Some(written)) => {
                    self.trust(decl.first, decl.at)?;
                    let found = self.match_specialisation((primary, args), header, written);
                    match if_well_formed(found) {
                        Ok(Some(Some((scope, pattern)))) => matching.push((id, scope, pattern)),
                        Ok(_) => {}
                        Err(error) => unreadable = Some(error),
                    }
                }
                _ => general = Some(id),
            }
        }
        if let Some(&(id, scope, _)) =
            matching.iter().find(|(id, ..)| self.is_explicit_specialisation(*id))
        {
            return Ok(Some((id, scope)));
        } else if let Some(error) = unreadable {
            return Err(error);
        }
        let is_best =
            |pattern| matching.iter().all(|(.., other)| self.matches_args(other, pattern));
        match (matching.iter().find(|(.., pattern)| is_best(pattern)), general) {
            (Some(&(id, scope, _)), _) => Ok(Some((id, scope))),
            (None, _) if !matching.is_empty() => {
                let cause = format!(
                    "several specialisations of `{}` fit equally well",
                    self.decls[primary].name
                );
                refuse(self.span(), cause, "add one for exactly these arguments")
            }
            (None, Some(id)) => Ok(Some((id, self.bind_args(id, args)?.0))),
            (None, None) => Ok(None),
        }
    }

    /// Deduces a specialisation's parameters, and confirms that they give the instance back.
    fn match_specialisation(
        &mut self,
        (primary, args): Instance<'a>,
        header: Position,
        written: Position,
    ) -> Result<Option<(ScopeId, Vec<Arg<'a>>)>> {
        let parent = self.decls[primary].scope;
        let (unknowns, mut deduced) = self.bind_unknowns(header, parent, &[])?;
        let patterns = self.patterns(written, unknowns, ">", Self::template_arg);
        if !self.deduce_args(&patterns.args, args, &mut deduced) {
            return Ok(None);
        }
        self.require_deduced(header, &deduced, &patterns)?;
        let (scope, _) = self.bind_template(header, parent, &deduced)?;
        let spelled = self.read_apart(written, scope, Self::template_args)?;
        Ok((self.bind_args(primary, &spelled)?.1 == args).then_some((scope, patterns.args)))
    }
}
