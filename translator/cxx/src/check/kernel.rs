//! Finds a unit's kernels, and checks each instance into a program.

use std::mem::take;

use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::ir::{FileId, Table};
use gridfold_tree::{Checks, FloatMode, Program};

use super::Checker;
use super::name::Named;
use crate::error::{Result, refuse};
use crate::syntax::{Decl, DeclKind, Mark};
use crate::token::spell;
use crate::types::{DeclId, SignatureId};
use crate::unit::{Found, Instance};

impl<'a> Checker<'a> {
    /// Each kernel definition whose qualified name is `wanted`. A template has the instances that
    /// the command line names, and `with_launches` those that the unit launches.
    pub fn kernels(
        &mut self,
        files: &Table<FileId, String>,
        wanted: &dyn Fn(&str) -> bool,
        with_launches: bool,
    ) -> Vec<Found> {
        let of_kind =
            |kind| self.decls.iter().filter(move |(_, decl)| decl.kind == kind).map(|(id, _)| id);
        let is_kernel =
            |&id: &DeclId| self.decls[id].marks.has(Mark::Global) && self.decls[id].body.is_some();
        let kernels: Vec<_> = of_kind(DeclKind::Function).filter(is_kernel).collect();
        let requests: Vec<_> = of_kind(DeclKind::Request).collect();
        let is_template = |this: &Self, id| {
            this.decls[id].header.is_some() && !this.is_explicit_specialisation(id)
        };
        let templates = kernels.iter().filter(|&&id| {
            with_launches && is_template(self, id) && wanted(&self.qualified_name(id))
        });
        let launched = self.launched_instances(templates.map(|&id| self.decls[id].name).collect());
        let mut found = Vec::new();
        for id in kernels {
            let (decl, name) = (self.decls[id], self.qualified_name(id));
            self.reset();
            let signatures = match () {
                () if !wanted(&name) => Vec::new(),
                () if is_template(self, id) => self.template_instances(id, &requests, &launched),
                () => vec![self.only_signature(id)],
            };
            let instances = signatures
                .into_iter()
                .map(|signature| self.instance(id, signature, files))
                .collect();
            found.push(Found {
                extent: decl.first..decl.end,
                span: self.span_at(decl.at),
                name,
                instances,
            });
        }
        found
    }

    fn only_signature(&mut self, id: DeclId) -> Result<SignatureId> {
        let decl = self.decls[id];
        if let Some(qualifier) = decl.qualifier
            && let Named::Functions(declared) =
                self.read_apart(qualifier, decl.scope, Self::name)?
            && let [declared] = declared.decls[..]
        {
            return self.signature(declared, &[]);
        }
        self.signature(id, &[])
    }

    fn template_instances(
        &mut self,
        id: DeclId,
        requests: &[DeclId],
        launched: &[SignatureId],
    ) -> Vec<Result<SignatureId>> {
        let (decl, name) = (self.decls[id], self.qualified_name(id));
        let mut instances = Vec::new();
        for request in requests {
            let request = self.decls[*request];
            let Some(args) = request.args else { continue };
            let spelled = spell(&self.cursor.tokens[request.start..args]).replace(' ', "");
            if spelled == name || spelled == decl.name {
                let args = self.read_apart(args, decl.scope, Self::template_args);
                let read = args.and_then(|args| {
                    self.signature(id, &Vec::from_iter(args.into_iter().map(Some)))
                });
                instances.push(read.or_else(|error| self.launched_as(id, &request).ok_or(error)));
            }
        }
        instances.extend(
            launched
                .iter()
                .filter(|&&instance| self.decls[self.signatures[instance].decl].at == decl.at)
                .map(|&instance| Ok(instance)),
        );
        if instances.is_empty() {
            // A launch cannot be read if the parameters cannot, and then that is the real cause.
            let mut params =
                decl.params.zip(decl.body).into_iter().flat_map(|(start, end)| start..end);
            instances.extend(params.find_map(|at| self.unsupported(at)).map(Err));
        }
        instances
    }

    /// The launched instance whose name the request repeats. A name is not always valid C++: it
    /// has numbers for enumerators, and may leave out namespaces.
    fn launched_as(&mut self, id: DeclId, request: &Decl<'a>) -> Option<SignatureId> {
        let decl = self.decls[id];
        let asked = spell(&self.cursor.tokens[request.args?..request.end]).replace([' ', ';'], "");
        let launched = self.launched_instances([decl.name].into_iter().collect());
        launched.into_iter().find(|&instance| {
            let instance = &self.signatures[instance];
            self.decls[instance.decl].at == decl.at
                && self.instance_name("", instance.args).replace(' ', "") == asked
        })
    }

    fn instance(
        &mut self,
        id: DeclId,
        signature: Result<SignatureId>,
        files: &Table<FileId, String>,
    ) -> Instance {
        let decl = self.decls[id];
        let (mut name, span) = (self.qualified_name(id), self.span_at(decl.at));
        if let Ok(signature) = signature {
            name = self.instance_name(&name, self.signatures[signature].args);
        }
        if let Some((start, end)) = decl.args.zip(decl.params) {
            name += &spell(&self.cursor.tokens[start..end]).replace(" >", ">");
        }
        self.reset();
        let program = signature.and_then(|signature| {
            self.read_apart(decl.at, decl.scope, |this| this.program(signature))
        });
        let program =
            self.budget.failure.take().map_or(program.map_err(|error| error.diagnostic), Err);
        let program =
            program.map(|program| Program { name: name.clone(), files: files.clone(), ..program });
        let program = program.map_err(|error| {
            if error.span.line == 0 { Diagnostic { span, ..error } } else { error }
        });
        let mut warnings = take(&mut self.out.warnings);
        if program.is_ok() {
            warnings.extend(
                self.unit
                    .guess
                    .iter()
                    .filter(|(at, _)| *at < decl.end)
                    .map(|(_, warning)| warning.clone()),
            );
        }
        Instance { name, files: files.clone(), program, warnings }
    }

    fn program(&mut self, signature: SignatureId) -> Result<Program> {
        let span = self.span();
        let (kernel, result) = self.function(signature, span)?;
        if !result.is_void() {
            return refuse(
                span,
                "a kernel cannot return a value",
                "make it `void`, and write to a buffer",
            );
        }
        // nvcc fuses multiplications and additions unless it is told not to.
        let mut program = Program {
            kernel,
            float: FloatMode::Contract,
            checks: Checks::OnAccess,
            ..take(&mut self.out.program)
        };
        self.out.warnings.extend(take(&mut self.out.convergence).apply(&mut program)?);
        Ok(program)
    }
}
