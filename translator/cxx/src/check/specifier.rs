//! Parses types: specifiers, attributes and declarators.

use super::name::Named;
use super::scope::Entity;
use super::{Checker, PARENS, SQUARE};
use crate::error::{Result, refuse, reject};
use crate::limits;
use crate::syntax::{Decl, DeclKind, Mark, Marks, Outliner, Position, is_type_word};
use crate::types::{Arg, Base, CType, Cv, Len, Number};

#[derive(Clone, Copy)]
pub struct Specifiers<'a> {
    pub ty: CType<'a>,
    pub marks: Marks,
    pub align: u64,
}

#[derive(Clone, Copy)]
pub struct Declarator<'a> {
    pub name: Option<Position>,
    pub ty: CType<'a>,
    pub align: u64,
}

impl<'a> Checker<'a> {
    /// Whether a type starts here.
    pub(super) fn starts_type(&mut self) -> Result<bool> {
        match self.cursor.text() {
            "const" | "volatile" | "struct" | "class" | "union" | "enum" => Ok(true),
            "decltype" if !self.starts_name() => Ok(true),
            word if is_type_word(word) || Mark::parse(word).is_some() => Ok(true),
            _ if self.starts_name() => {
                let before = self.cursor;
                let named = self.name();
                self.cursor = before;
                Ok(matches!(named?, Named::Type(_)))
            }
            _ => Ok(false),
        }
    }

    /// Reads a type if one is here and one of `followers` comes after it.
    pub(super) fn type_before(&mut self, followers: &[&str]) -> Result<Option<CType<'a>>> {
        let before = self.cursor;
        if self.starts_type()? {
            let ty = self.type_id()?;
            if followers.contains(&self.cursor.text()) {
                return Ok(Some(ty));
            }
        }
        self.cursor = before;
        Ok(None)
    }

    pub(super) fn type_id(&mut self) -> Result<CType<'a>> {
        let ty = self.specifiers()?.ty;
        Ok(self.declarator(ty, false)?.ty)
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers<'a>> {
        let (mut marks, mut cv, mut align) = (Marks::default(), Cv::default(), 1);
        let (mut words, mut named) = (Vec::new(), None);
        loop {
            align = align.max(self.attributes()?);
            match self.cursor.text() {
                word if let Some(mark) = Mark::parse(word) => marks.add(mark),
                "const" => cv.is_const = true,
                "volatile" => cv.is_volatile = true,
                "\"C\"" | "\"C++\"" => {}
                word if is_type_word(word) && named.is_none() => words.push(word),
                "__int128" => return self.unknown(self.cursor.at),
                _ if named.is_some() || !words.is_empty() => break,
                _ => {
                    named = Some(self.named_type()?);
                    continue;
                }
            }
            self.cursor.bump();
        }
        if words.contains(&"long") && words.contains(&"double") {
            return refuse(self.span(), "a GPU has no `long double`", "write `double`");
        }
        Ok(Specifiers { ty: named.unwrap_or_else(|| builtin_type(&words)).with(cv), marks, align })
    }

    /// A type that can stand before `(` or `{` in an expression.
    pub(super) fn simple_type(&mut self) -> Result<CType<'a>> {
        self.cursor.eat("typename");
        if is_type_word(self.cursor.text()) {
            Ok(builtin_type(&[self.cursor.bump().text]))
        } else {
            self.named_type()
        }
    }

    fn named_type(&mut self) -> Result<CType<'a>> {
        match self.cursor.text() {
            "struct" | "class" | "union" | "enum" => self.tag_type(),
            "decltype" if !self.starts_name() => self.decltype(),
            _ if self.starts_name() => {
                let start = self.cursor.at;
                match self.name()? {
                    Named::Type(ty) => Ok(ty),
                    Named::Unknown(at) => self.unknown(at),
                    Named::Template(_) => self.expected("template arguments"),
                    _ => reject(self.span_at(start), "this is not a type", "name one"),
                }
            }
            _ => self.expected("a type"),
        }
    }

    pub(super) fn decltype(&mut self) -> Result<CType<'a>> {
        self.cursor.bump();
        // A name or a member gives its declared type, and any other object a reference.
        let is_name = self.encloses_name();
        let value = self.unevaluated(|this| this.enclosed(PARENS, Self::expression))?;
        Ok(match () {
            () if is_name => value.declared.unwrap_or(value.ty),
            () if value.is_lvalue || value.assigned_place().is_some() => {
                value.ty.reference(self.arena)
            }
            () if value.is_expiring => Base::RvalueRef(self.arena.alloc(value.ty)).into(),
            () => value.ty,
        })
    }

    /// Whether the parentheses here hold a name or a member, and no other operator.
    fn encloses_name(&self) -> bool {
        let (mut probe, close) = (self.cursor.to(self.cursor.at + 1), self.cursor.closer());
        let mut ends_in_name = false;
        while probe.at < close {
            let follows_cast = probe.at > self.cursor.at + 1 && probe.to(probe.at - 1).is(")");
            ends_in_name = probe.peek().is_name() && !follows_cast;
            if !ends_in_name && !matches!(probe.text(), "::" | "." | "->" | "(" | "[" | "{") {
                return false;
            }
            probe.skip();
            let _ = ends_in_name && probe.skip_angles();
        }
        ends_in_name
    }

    fn tag_type(&mut self) -> Result<CType<'a>> {
        let start = self.cursor.at;
        let mut outliner = Outliner::new(self.cursor, "");
        outliner.tag(Decl { first: start, ..Decl::default() });
        // `using name = struct tag;` ends like a declaration of the tag, and is none.
        let is_aliased = self.cursor.to(start.saturating_sub(1)).is("=")
            && !outliner.cursor.to(outliner.cursor.at - 1).is("}");
        if !is_aliased && !self.tags.contains_key(&(self.scope, start)) {
            self.declare(outliner.items, self.scope);
        }
        if let Some(&id) =
            self.tags.get(&(self.scope, start)).filter(|&&id| self.decls[id].body.is_some())
        {
            self.cursor = outliner.cursor;
            return self.declared_type(id, &[]);
        }
        self.cursor.bump();
        // `struct name` finds the struct even where a typedef or a variable has its name.
        let is_tag = |entity: &Entity<'a>| match *entity {
            Entity::Decl(id) => matches!(self.decls[id].kind, DeclKind::Class | DeclKind::Enum),
            _ => false,
        };
        match self.lookup(self.cursor.text(), is_tag).last() {
            Some(&Entity::Decl(id)) if !matches!(self.cursor.ahead(1), "<" | "::") => {
                self.cursor.bump();
                self.declared_type(id, &[])
            }
            _ => self.nested(Self::named_type),
        }
    }

    /// Reads attributes, and gives the alignment that they ask for.
    pub(super) fn attributes(&mut self) -> Result<u64> {
        let mut align = 1;
        while self.cursor.is_attribute() {
            let mut end = self.cursor;
            end.advance(end.peek().is_name().into());
            end.skip();
            while self.cursor.at < end.at {
                let span = self.span();
                match self.cursor.bump().text.trim_matches('_') {
                    "alignas" | "aligned" | "align" if self.cursor.is("(") => {
                        align = align.max(self.alignment()?)
                    }
                    "aligned" => align = align.max(16),
                    word
                    @ ("packed" | "no_unique_address" | "vector_size" | "mode" | "cleanup") => {
                        return refuse(
                            span,
                            format!("the attribute `{word}` is not supported"),
                            "remove it",
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(align)
    }

    fn alignment(&mut self) -> Result<u64> {
        let span = self.span();
        let align = self.enclosed(PARENS, |this| match this.type_before(&[")"])? {
            Some(ty) => Ok(this.size_and_align(ty, span)?.1),
            None => Ok(this.integer_constant()? as u64),
        })?;
        if !align.is_power_of_two() || align > 1 << 16 {
            return refuse(
                span,
                format!("{align} is not an alignment"),
                "use a power of two up to 65536",
            );
        }
        Ok(align)
    }

    pub(super) fn qualifiers(&mut self) -> Cv {
        let mut cv = Cv::default();
        loop {
            match self.cursor.text() {
                "const" => cv.is_const = true,
                "volatile" => cv.is_volatile = true,
                _ => return cv,
            }
            self.cursor.bump();
        }
    }

    /// Any `*` and `&`.
    pub(super) fn indirections(&mut self, mut ty: CType<'a>) -> Result<CType<'a>> {
        for _ in 0..limits::NESTING {
            ty = match self.cursor.text() {
                "*" => ty.pointer(self.arena),
                "&" => ty.reference(self.arena),
                "&&" if ty.referent().is_some() => ty,
                "&&" => Base::RvalueRef(self.arena.alloc(ty)).into(),
                _ => break,
            };
            self.cursor.bump();
            ty = ty.with(self.qualifiers());
        }
        Ok(ty)
    }

    pub(super) fn declarator(
        &mut self,
        ty: CType<'a>,
        may_be_named: bool,
    ) -> Result<Declarator<'a>> {
        let ty = self.indirections(ty)?;
        let mut align = self.attributes()?;
        let _ = may_be_named && self.cursor.eat("...");
        if self.is_inner_declarator(may_be_named) {
            let inner = self.cursor.at;
            self.cursor.skip();
            let ty =
                if self.cursor.is("(") { self.function_suffix() } else { self.dimensions(ty)? };
            if matches!(ty.base, Base::Array(_, Len::Known(0))) {
                return reject(self.span_at(inner), "this array is empty", "give it a length");
            }
            let read =
                |this: &mut Self| this.enclosed(PARENS, |this| this.declarator(ty, may_be_named));
            return self.read_at(inner, self.scope, read);
        }
        let name = (may_be_named && self.cursor.is_identifier()).then_some(self.cursor.at);
        self.cursor.advance(name.is_some().into());
        let ty = self.dimensions(ty)?;
        align = align.max(self.attributes()?);
        Ok(Declarator { name, ty, align })
    }

    /// Skips the parameters of a function type.
    pub(super) fn function_suffix(&mut self) -> CType<'a> {
        self.cursor.skip();
        Base::AnyFunction.into()
    }

    /// Tells `float (*)[4]` from the conversion `float(*p)`.
    fn is_inner_declarator(&self, may_be_named: bool) -> bool {
        let is_abstract = || self.cursor.ahead(2) == ")" || self.cursor.ahead(2) == "const";
        let is_indirect = self.cursor.is("(") && matches!(self.cursor.ahead(1), "*" | "&");
        is_indirect && (may_be_named || is_abstract())
            || may_be_named && self.cursor.is_enclosed_name()
    }

    pub(super) fn dimensions(&mut self, ty: CType<'a>) -> Result<CType<'a>> {
        if !self.cursor.is("[") || self.cursor.is_attribute() {
            return Ok(ty);
        }
        let span = self.span();
        let len = self.enclosed(SQUARE, |this| {
            if this.cursor.is("]") {
                return Ok(Len::Unknown);
            } else if let Some(Arg::Param(index)) = this.lone_parameter(&["]"]) {
                return Ok(Len::Param(index));
            }
            match u64::try_from(this.integer_constant()?) {
                Ok(len) => Ok(Len::Known(len)),
                Err(_) => reject(span, "the length of this array is negative", "correct it"),
            }
        })?;
        Ok(self.nested(|this| this.dimensions(ty))?.array(len, self.arena))
    }
}

fn builtin_type<'a>(words: &[&str]) -> CType<'a> {
    use Number::*;
    let has = |word| words.contains(&word);
    let signed = |signed, unsigned| if has("unsigned") { unsigned } else { signed };
    let number = match words.iter().filter(|&&word| word == "long").count() {
        _ if has("void") => return Base::Void.into(),
        _ if has("auto") => return Base::Param(0).into(),
        _ if has("bool") => Bool,
        _ if has("float") => Float,
        _ if has("double") => Double,
        _ if has("char") => signed(if has("signed") { SChar } else { Char }, UChar),
        _ if has("short") => signed(Short, UShort),
        0 => signed(Int, UInt),
        1 => signed(Long, ULong),
        _ => signed(LongLong, ULongLong),
    };
    number.into()
}
