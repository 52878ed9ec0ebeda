//! Template parameters and arguments.

use super::name::Named;
use super::scope::{Entity, ScopeId, ScopeKind};
use super::value::Value;
use super::{ANGLES, Checker};
use crate::error::{Result, fatal, refuse, reject};
use crate::syntax::Position;
use crate::types::{Arg, Base, CType, DeclId, Unknowns};

pub struct TemplateParam<'a> {
    name: &'a str,
    /// Where the type of a value parameter starts.
    value_type: Option<Position>,
    pub default: Option<Position>,
    is_pack: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn template_params(&self, header: Position) -> Result<Vec<TemplateParam<'a>>> {
        let (mut cursor, mut params) = (self.cursor.to(header + 1), Vec::new());
        while !cursor.is(">") {
            if cursor.eat("template") {
                cursor.skip_angles();
            }
            let start = cursor;
            cursor.skip_term_to(&[",", ">", "=", "..."]);
            let is_type = matches!(start.text(), "typename" | "class") && cursor.at <= start.at + 2;
            let is_pack = cursor.eat("...");
            cursor.skip_term_to(&[",", ">", "="]);
            // The name is last, but for `T (*name)(T)`.
            let pointer = (start.at..cursor.at)
                .find(|&at| cursor.to(at).is("(") && cursor.to(at).ahead(1) == "*");
            let last = cursor.to(pointer.map_or(cursor.at - 1, |at| at + 2));
            let is_named =
                last.at > start.at && last.is_identifier() && !cursor.to(last.at - 1).is("::");
            let default = cursor.eat("=").then_some(cursor.at);
            cursor.skip_term_to(&[",", ">"]);
            let name = if is_named { last.text() } else { "" };
            params.push(TemplateParam {
                name,
                value_type: (!is_type).then_some(start.at),
                default,
                is_pack,
            });
            if !cursor.eat(",") {
                break;
            }
        }
        if params.len() > Unknowns::BITS as usize {
            let cause = format!("this template has more than {} parameters", Unknowns::BITS);
            return refuse(self.span_at(header), cause, "gather some in a struct");
        }
        Ok(params)
    }

    pub(super) fn template_args(&mut self) -> Result<Vec<Arg<'a>>> {
        let elements = self.elements_between(ANGLES, Self::template_arg)?;
        Ok(elements.into_iter().map(|element| self.repeated(element)).collect())
    }

    /// Reads a name that stands for a value still to be deduced, or for a template.
    pub(super) fn lone_parameter(&mut self, followers: &[&str]) -> Option<Arg<'a>> {
        let before = self.cursor;
        let arg = match self.starts_name().then(|| self.name()) {
            Some(Ok(Named::Value(Entity::Arg(arg @ Arg::Param(_)), ..))) => Some(arg),
            Some(Ok(Named::Template(template))) => Some(Arg::Template(template)),
            _ => None,
        };
        let arg = arg.filter(|_| followers.contains(&self.cursor.text()));
        if arg.is_none() {
            self.cursor = before;
        }
        arg
    }

    pub(super) fn template_arg(&mut self) -> Result<Arg<'a>> {
        const FOLLOWERS: &[&str] = &[",", ">", "..."];
        if let Some(ty) = self.type_before(FOLLOWERS)? {
            if mentions_function(ty) {
                let cause = "a function's type cannot be a template argument";
                return refuse(self.span(), cause, "pass the function itself, or a functor");
            }
            return Ok(Arg::Type(ty));
        } else if let Some(arg) = self.lone_parameter(FOLLOWERS) {
            return Ok(arg);
        }
        let value = self.evaluated(true, Self::conditional)?;
        Ok(match value.ty.base {
            Base::Function(function) => Arg::Function(function),
            _ => Arg::Value(self.require_constant(&value)?, value.ty.bare()),
        })
    }

    /// Makes a scope in which the parameters at `header` stand for their arguments. Fills the gaps
    /// with defaults, and converts values to their parameters' types.
    pub(super) fn bind_template(
        &mut self,
        header: Position,
        parent: ScopeId,
        given: &[Option<Arg<'a>>],
    ) -> Result<(ScopeId, &'a [Arg<'a>])> {
        let params = self.template_params(header)?;
        let (scope, mut args) = (self.new_scope(ScopeKind::Template, parent), Vec::new());
        for (param, given) in params.iter().zip(self.slots(&params, given)?) {
            let arg = match (given, param.default) {
                (Some(arg), _) => arg,
                (None, _) if param.is_pack => Arg::Pack(&[]),
                (None, Some(default)) => self.read_apart(default, scope, |this| {
                    this.in_angles = true;
                    this.template_arg()
                })?,
                (None, None) => {
                    let cause = format!("the template argument `{}` is not known", param.name);
                    return reject(self.span(), cause, "write it out, between `<` and `>`");
                }
            };
            let arg = self.fit_arg(arg, param, scope)?;
            self.bind(scope, param.name, Entity::Arg(arg));
            args.push(arg);
        }
        self.scopes[scope].args = self.arena.alloc_slice_copy(&args);
        Ok((scope, self.scopes[scope].args))
    }

    /// One entry for each parameter. A pack takes the rest, unless they come packed.
    fn slots(
        &self,
        params: &[TemplateParam<'a>],
        mut given: &[Option<Arg<'a>>],
    ) -> Result<Vec<Option<Arg<'a>>>> {
        let mut slots = Vec::new();
        for param in params {
            slots.push(match given.first().copied().flatten() {
                Some(first) if param.is_pack && !matches!(first, Arg::Pack(_)) => {
                    let rest = Vec::from_iter(std::mem::take(&mut given).iter().flatten().copied());
                    Some(Arg::Pack(self.arena.alloc_slice_copy(&rest)))
                }
                Some(Arg::Repeated(..)) => {
                    let cause = "a pack cannot be deduced from parameters that are no pack";
                    return refuse(self.span(), cause, "write the parameters out");
                }
                _ => given.split_off_first().copied().flatten(),
            });
        }
        if !given.is_empty() {
            let remedy = format!("give {}", params.len());
            return reject(self.span(), "there are too many template arguments", remedy);
        }
        Ok(slots)
    }

    /// Checks an argument's kind, and converts a value to its parameter's type.
    fn fit_arg(
        &mut self,
        arg: Arg<'a>,
        param: &TemplateParam<'a>,
        scope: ScopeId,
    ) -> Result<Arg<'a>> {
        let span = self.span();
        Ok(match (arg, param.value_type) {
            (Arg::Pack(args), _) => {
                self.spend(args.len() as u64)?;
                let args = args.iter().map(|&arg| self.fit_arg(arg, param, scope));
                let args = args.collect::<Result<Vec<_>>>()?;
                Arg::Pack(self.arena.alloc_slice_copy(&args))
            }
            (Arg::Value(value, from), Some(at)) => {
                let to = self.read_apart(at, scope, Self::type_id)?.bare();
                let to = if to.is_pattern() { from } else { to };
                let value = self.convert(Value::constant(value, from, span), to)?;
                Arg::Value(self.require_constant(&value)?, to)
            }
            (Arg::Repeated(..), _)
            | (Arg::Type(_) | Arg::Template(_), None)
            | (Arg::Param(_) | Arg::Function(_), Some(_)) => arg,
            (_, value_type) => {
                // What looks like the type of a constant may be a concept.
                let wanted = match value_type {
                    Some(at) => self
                        .read_apart(at, scope, Self::type_id)
                        .map_err(fatal)
                        .and(Ok("a constant"))?,
                    None => "a type",
                };
                let cause = format!("the template argument `{}` must be {wanted}", param.name);
                return reject(span, cause, "correct it");
            }
        })
    }

    /// Binds a declaration's template parameters, if it has any.
    pub(super) fn bind_args(
        &mut self,
        id: DeclId,
        args: &[Arg<'a>],
    ) -> Result<(ScopeId, &'a [Arg<'a>])> {
        let decl = self.decls[id];
        let given: Vec<_> = args.iter().copied().map(Some).collect();
        decl.header
            .map_or(Ok((decl.scope, &[])), |header| self.bind_template(header, decl.scope, &given))
    }

    /// A scope in which the parameters at `header` are `known`, or else still to be deduced. Gives
    /// the deductions so far with it.
    pub(super) fn bind_unknowns(
        &mut self,
        header: Position,
        parent: ScopeId,
        known: &[Arg<'a>],
    ) -> Result<(ScopeId, Vec<Option<Arg<'a>>>)> {
        let params = self.template_params(header)?;
        let scope = self.new_scope(ScopeKind::Template, parent);
        let deduced = self.slots(&params, &Vec::from_iter(known.iter().copied().map(Some)))?;
        for (index, param) in params.iter().enumerate() {
            let mut unknown = if param.value_type.is_some() {
                Arg::Param(index)
            } else {
                Arg::Type(Base::Param(index).into())
            };
            if param.is_pack {
                unknown = Arg::Pack(self.arena.alloc([self.repeated((unknown, 1 << index))]));
            }
            self.bind(scope, param.name, Entity::Arg(deduced[index].unwrap_or(unknown)));
        }
        Ok((scope, deduced))
    }
}

/// Function types are not told apart.
fn mentions_function(ty: CType<'_>) -> bool {
    let inner = ty.pointee().or(ty.referent()).or(ty.element());
    inner.map_or(ty.base == Base::AnyFunction, mentions_function)
}
