//! Classes: their scopes, bases and layout.

use std::rc::Rc;

use super::scope::{Declared, Entity, ScopeId, ScopeKind};
use super::{Checker, Instance};
use crate::error::{Result, fatal, refuse};
use crate::syntax::{CONSTRUCTOR, Decl, DeclKind, Item, Mark, Outliner, Position};
use crate::types::{Base, CType, ClassId, DeclId};

pub struct Class<'a> {
    pub name: String,
    /// Its first declaration.
    pub instance: Instance<'a>,
    /// Its definition and its members, once they are needed.
    pub body: Option<(DeclId, ScopeId)>,
    pub layout: Option<Rc<Layout<'a>>>,
}

pub struct Layout<'a> {
    /// Bases first.
    pub fields: Vec<Field<'a>>,
    pub align: u64,
    pub is_union: bool,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Empty for a base, and for an anonymous struct or union.
    pub name: &'a str,
    pub ty: CType<'a>,
    pub align: u64,
    pub decl: Option<DeclId>,
    /// Its default initialiser.
    pub init: Option<Position>,
    /// In a lambda, the type with which the captured variable was declared.
    pub captured: Option<CType<'a>>,
}

impl<'a> Field<'a> {
    pub fn plain(name: &'a str, ty: CType<'a>) -> Self {
        Self { name, ty, align: 1, decl: None, init: None, captured: None }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn new_class(&mut self, instance: Instance<'a>) -> ClassId {
        let decl = self.decls[instance.0];
        let name = decl.declarator.map_or(decl.name, |typedef| self.cursor.to(typedef).text());
        let name = self.instance_name(if name.is_empty() { "Anonymous" } else { name }, instance.1);
        self.classes.push(Class { name, instance, body: None, layout: None })
    }

    /// The scope in which to look for the functions that go with a type.
    pub(super) fn home_scope(&mut self, ty: CType<'a>) -> Option<ScopeId> {
        match ty.base {
            Base::Class(class) => self.class_scope(class).ok(),
            Base::Enum(id) => Some(self.enums[id].scope),
            _ => None,
        }
    }

    pub(super) fn class_scope(&mut self, class: ClassId) -> Result<ScopeId> {
        Ok(self.class_body(class)?.1)
    }

    fn class_body(&mut self, class: ClassId) -> Result<(DeclId, ScopeId)> {
        if let Some(body) = self.classes[class].body {
            return Ok(body);
        }
        let instance = self.classes[class].instance;
        let Some((id, parent)) =
            self.nested(|this| this.specialisation(instance)).map_err(fatal)?
        else {
            let cause = format!("`{}` is declared but never defined", self.classes[class].name);
            return refuse(self.span(), cause, "name the folder of its header with `-I`");
        };
        let decl = self.decls[id];
        self.trust(decl.first, decl.end)?;
        let bases = decl
            .colon
            .map(|colon| self.read_apart(colon, parent, Self::base_clause).map_err(fatal))
            .transpose()?;
        let scope = self.new_scope(ScopeKind::Class(class), parent);
        for (base, is_dependent) in bases.into_iter().flatten() {
            self.scopes[scope].bases.push(base);
            self.scopes[scope].dependent_bases.extend(is_dependent.then_some(base));
        }
        self.bind_type(scope, decl.name, Base::Class(class).into());
        if let Some(body) = decl.body.map(|body| self.cursor.to(body)) {
            let items = Outliner::new(body.to(body.at + 1), decl.name).all(body.closer());
            self.spend(items.len() as u64)?;
            self.declare(items, scope);
            for id in self.scopes[scope].decls.clone() {
                self.declare_anonymous_fields(id, scope)?;
            }
        }
        Ok(*self.classes[class].body.insert((id, scope)))
    }

    /// `struct { … };` or `union { … };`.
    fn is_anonymous(&self, decl: &Decl<'a>) -> bool {
        decl.kind == DeclKind::Class && decl.name.is_empty() && self.cursor.to(decl.end).is(";")
    }

    /// Lets the methods of a class name the fields of a member that is anonymous.
    fn declare_anonymous_fields(&mut self, member: DeclId, scope: ScopeId) -> Result<()> {
        let decl = self.decls[member];
        let Some(body) = decl.body.filter(|_| self.is_anonymous(&decl)) else { return Ok(()) };
        let body = self.cursor.to(body);
        for item in Outliner::new(body.to(body.at + 1), "").all(body.closer()) {
            let Item::Decl(syntax) = item else { continue };
            let id = self.decls.push(Declared { syntax, scope });
            if syntax.kind == DeclKind::Variable {
                self.bind(scope, syntax.name, Entity::Decl(id));
            }
            self.nested(|this| this.declare_anonymous_fields(id, scope))?;
        }
        Ok(())
    }

    /// Each base, and whether it depends on a template argument.
    fn base_clause(&mut self) -> Result<Vec<(ScopeId, bool)>> {
        let mut bases = Vec::new();
        while self.cursor.eat(":") || self.cursor.eat(",") {
            while matches!(self.cursor.text(), "public" | "protected" | "private") {
                self.cursor.bump();
            }
            if self.cursor.is("virtual") {
                return refuse(self.span(), "virtual bases are not supported", "remove `virtual`");
            }
            let start = self.cursor.at;
            let Some(base) = self.simple_type()?.class() else {
                return self.expected("a base class");
            };
            bases.push((self.class_scope(base)?, self.is_dependent(start)));
        }
        Ok(bases)
    }

    pub(super) fn bases(&mut self, class: ClassId) -> Vec<ClassId> {
        let Ok(scope) = self.class_scope(class) else { return Vec::new() };
        self.scopes[scope].bases.iter().filter_map(|&base| self.class_of(base)).collect()
    }

    /// The class and all its bases, nearest first.
    pub(super) fn lineage(&mut self, class: ClassId) -> Vec<ClassId> {
        let (mut all, mut done) = (vec![class], 0);
        while let Some(&next) = all.get(done) {
            let bases = self.bases(next);
            all.extend(Vec::from_iter(bases.into_iter().filter(|base| !all.contains(base))));
            done += 1;
        }
        all
    }

    /// The functions of that name which the class itself declares.
    pub(super) fn own_members(&mut self, class: ClassId, name: &str) -> Result<Vec<DeclId>> {
        let scope = self.class_scope(class)?;
        let mut members = self.decls_named(scope, name);
        members.retain(|&id| {
            self.decls[id].kind == DeclKind::Function && !self.decls[id].marks.has(Mark::Friend)
        });
        Ok(members)
    }

    /// Whether braces initialise the class field by field.
    pub(super) fn is_aggregate(&mut self, class: ClassId) -> Result<bool> {
        Ok(self
            .own_members(class, CONSTRUCTOR)?
            .iter()
            .all(|&id| self.decls[id].marks.has(Mark::Defaulted)))
    }

    /// Whether C could declare the class.
    pub(super) fn is_plain_data(&mut self, class: ClassId) -> Result<bool> {
        let (id, _) = self.class_body(class)?;
        let is_plain = |field: &Field<'a>| field.decl.is_some() && field.init.is_none();
        Ok(!self.cursor.to(self.decls[id].start).is("class")
            && self.is_aggregate(class)?
            && self.layout(class)?.fields.iter().all(is_plain))
    }

    pub(super) fn layout(&mut self, class: ClassId) -> Result<Rc<Layout<'a>>> {
        if let Some(layout) = &self.classes[class].layout {
            return Ok(layout.clone());
        }
        let (id, scope) = self.class_body(class)?;
        let decl = self.decls[id];
        let bases = self.bases(class).into_iter();
        let mut fields: Vec<_> =
            bases.map(|base| Field::plain("", Base::Class(base).into())).collect();
        for member in self.scopes[scope].decls.clone() {
            fields.extend(self.field(member).map_err(fatal)?);
        }
        let mut align = self.read_apart(decl.start + 1, scope, Self::attributes)?;
        if let Some(body) = decl.body {
            align = align.max(self.read_apart(
                self.cursor.to(body).closer() + 1,
                scope,
                Self::attributes,
            )?);
        }
        let layout =
            Rc::new(Layout { fields, align, is_union: self.cursor.to(decl.start).is("union") });
        Ok(self.classes[class].layout.insert(layout).clone())
    }

    /// The field that a member declares, if it is one.
    fn field(&mut self, id: DeclId) -> Result<Option<Field<'a>>> {
        let decl = self.decls[id];
        if decl.marks.has(Mark::Virtual) {
            return refuse(
                self.span_at(decl.at),
                "virtual functions are not supported",
                "use a template, or a `switch` on a tag",
            );
        } else if self.is_anonymous(&decl) {
            return Ok(Some(Field {
                decl: Some(id),
                ..Field::plain("", self.declared_type(id, &[])?)
            }));
        } else if decl.kind != DeclKind::Variable || decl.marks.has(Mark::Static) {
            return Ok(None);
        }
        let (declarator, after) = self.declared(id, decl.scope)?;
        let init = match self.cursor.to(after).text() {
            "=" | "{" => Some(after),
            "," | ";" => None,
            ":" => {
                return refuse(
                    self.span_at(after),
                    "bit-fields are not supported",
                    "use shifts and masks",
                );
            }
            _ => return self.read_at(after, decl.scope, |this| this.expected("`;`")),
        };
        Ok(Some(Field {
            name: decl.name,
            ty: declarator.ty,
            align: declarator.align,
            decl: Some(id),
            init,
            captured: None,
        }))
    }

    /// The fields that lead from a class, through bases and anonymous members, to one that `fits`.
    pub(super) fn field_path(
        &mut self,
        class: ClassId,
        fits: &dyn Fn(&Field<'a>) -> bool,
    ) -> Result<Option<Vec<usize>>> {
        let layout = self.layout(class)?;
        if let Some(index) = layout.fields.iter().position(fits) {
            return Ok(Some(vec![index]));
        }
        // The fields of an anonymous member are the class's own, and hide those of its bases.
        let mut fields: Vec<_> = layout.fields.iter().enumerate().collect();
        fields.sort_by_key(|(_, field)| field.decl.is_none());
        for (index, field) in fields {
            if let ("", Some(inner)) = (field.name, field.ty.class())
                && let Some(path) = self.nested(|this| this.field_path(inner, fits))?
            {
                return Ok(Some([vec![index], path].concat()));
            }
        }
        Ok(None)
    }

    /// The fields that lead from `derived` to its `base`. There are none from a class to itself.
    pub(super) fn base_path(&mut self, derived: CType<'a>, base: CType<'a>) -> Option<Vec<usize>> {
        let (class, _) = (derived.class()?, base.class()?);
        if derived.base == base.base {
            return Some(Vec::new());
        }
        self.bases(class).first()?;
        self.field_path(class, &|field| field.decl.is_none() && field.ty.base == base.base).ok()?
    }
}
