//! Deduces template arguments, and `auto`, by matching types against patterns.

use bumpalo::Bump;
use gridfold_tree::{Const, Type};

use super::Checker;
use super::value::{Operand, Value};
use crate::error::{Result, refuse};
use crate::types::{Arg, Base, CType, Len, Number, Unknowns};

/// For each template parameter, its argument once that is known.
type Deduced<'a> = [Option<Arg<'a>>];

fn record<'a>(deduced: &mut Deduced<'a>, index: usize, arg: Arg<'a>) -> bool {
    deduced.get_mut(index).is_some_and(|slot| same_arg(*slot.get_or_insert(arg), arg))
}

fn length<'a>(len: u64) -> Arg<'a> {
    Arg::Value(Const::int(Type::U64, len.into()), Number::ULong.into())
}

/// Deduces one element of each of the `unknowns` from each item.
fn deduce_pack<'a, T>(
    arena: &'a Bump,
    unknowns: Unknowns,
    items: impl Iterator<Item = T>,
    deduced: &mut Deduced<'a>,
    mut deduce: impl FnMut(T, &mut Deduced<'a>) -> bool,
) -> bool {
    let packs = (0..deduced.len()).filter(|index| unknowns >> index & 1 == 1);
    let mut packs: Vec<_> = packs.map(|index| (index, deduced[index].take(), Vec::new())).collect();
    for item in items {
        if !deduce(item, deduced) {
            return false;
        }
        for (index, _, elements) in &mut packs {
            let Some(element) = deduced[*index].take() else { return false };
            elements.push(element);
        }
    }
    packs.into_iter().all(|(index, earlier, elements)| {
        deduced[index] = earlier;
        record(deduced, index, Arg::Pack(arena.alloc_slice_copy(&elements)))
    })
}

/// Values are the same if their numbers are, since a pattern's are not converted yet.
pub fn same_arg<'a>(a: Arg<'a>, b: Arg<'a>) -> bool {
    match (a, b) {
        (Arg::Value(a, _), Arg::Value(b, _)) => a.as_int() == b.as_int(),
        (Arg::Pack(a), Arg::Pack(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| same_arg(a, b))
        }
        _ => a == b,
    }
}

impl<'a> Checker<'a> {
    /// Either list may be the shorter, since parameters have defaults.
    pub(super) fn deduce_args(
        &self,
        patterns: &[Arg<'a>],
        args: &[Arg<'a>],
        deduced: &mut Deduced<'a>,
    ) -> bool {
        let args = Arg::flatten(args);
        let mut args = args.iter();
        for pattern in Arg::flatten(patterns) {
            if let Arg::Repeated(&pattern, unknowns) = pattern {
                return deduce_pack(self.arena, unknowns, args, deduced, |&arg, deduced| {
                    let arg = if let Arg::Repeated(&each, _) = arg { each } else { arg };
                    self.deduce_arg(pattern, arg, deduced)
                });
            } else if args.next().is_some_and(|&arg| !self.deduce_arg(pattern, arg, deduced)) {
                return false;
            }
        }
        !args.any(|arg| matches!(arg, Arg::Repeated(..)))
    }

    /// Like [`Self::deduce_args`], for lists that leave nothing out.
    fn deduce_all(
        &self,
        patterns: &[Arg<'a>],
        args: &[Arg<'a>],
        deduced: &mut Deduced<'a>,
    ) -> bool {
        let (patterns, args) = (Arg::flatten(patterns), Arg::flatten(args));
        let fits = match patterns.last() {
            Some(Arg::Repeated(..)) => patterns.len() <= args.len() + 1,
            _ => patterns.len() == args.len(),
        };
        fits && self.deduce_args(&patterns, &args, deduced)
    }

    fn deduce_arg(&self, pattern: Arg<'a>, arg: Arg<'a>, deduced: &mut Deduced<'a>) -> bool {
        match (pattern, arg) {
            (_, Arg::Repeated(..)) => false,
            _ if pattern == Arg::OPAQUE => true,
            _ if arg == Arg::OPAQUE => pattern.is_pattern(),
            (Arg::Param(index), _) => record(deduced, index, arg),
            (Arg::Type(pattern), Arg::Type(ty)) => self.deduce(pattern, ty, deduced),
            _ => same_arg(pattern, arg),
        }
    }

    fn deduce(&self, pattern: CType<'a>, ty: CType<'a>, deduced: &mut Deduced<'a>) -> bool {
        match (pattern.base, ty.base) {
            (Base::Param(index), _) => {
                let rest = CType { cv: ty.cv.without(pattern.cv), ..ty };
                ty.cv.covers(pattern.cv) && record(deduced, index, Arg::Type(rest))
            }
            (Base::Array(element, wanted), Base::Array(found, len)) => {
                let fits = match (wanted, len) {
                    (Len::Param(index), Len::Known(len)) => record(deduced, index, length(len)),
                    (Len::Param(index), Len::Param(other)) => {
                        record(deduced, index, Arg::Param(other))
                    }
                    _ => wanted == len,
                };
                fits && self.deduce(element.with(pattern.cv), found.with(ty.cv), deduced)
            }
            _ if pattern.cv != ty.cv => false,
            (Base::Pointer(pattern), Base::Pointer(to))
            | (Base::Ref(pattern), Base::Ref(to))
            | (Base::RvalueRef(pattern), Base::RvalueRef(to)) => {
                self.deduce(*pattern, *to, deduced)
            }
            (Base::Pattern(template, patterns), _) => {
                self.template_of(ty).is_some_and(|(found, args)| {
                    found == template && self.deduce_all(patterns, args, deduced)
                })
            }
            (Base::Applied(index, patterns), Base::Applied(other, args)) => {
                record(deduced, index, Arg::Param(other))
                    && self.deduce_all(patterns, args, deduced)
            }
            (Base::Applied(index, patterns), _) => {
                self.template_of(ty).is_some_and(|(found, args)| {
                    record(deduced, index, Arg::Template(found))
                        && self.deduce_args(patterns, args, deduced)
                })
            }
            _ => pattern == ty,
        }
    }

    /// Deduces from the arguments of a call.
    pub(super) fn deduce_call(
        &mut self,
        patterns: &[Arg<'a>],
        operands: &[Operand<'a>],
        deduced: &mut Deduced<'a>,
    ) -> bool {
        let mut operands = operands.iter();
        patterns.iter().enumerate().all(|(at, &pattern)| match pattern {
            Arg::Repeated(&Arg::Type(pattern), unknowns) if at + 1 == patterns.len() => {
                deduce_pack(self.arena, unknowns, &mut operands, deduced, |operand, deduced| {
                    self.deduce_operand(pattern, operand, deduced)
                })
            }
            Arg::Type(pattern) => {
                operands.next().is_none_or(|operand| self.deduce_operand(pattern, operand, deduced))
            }
            _ => true,
        })
    }

    /// A list in braces says something only about an array.
    fn deduce_operand(
        &mut self,
        pattern: CType<'a>,
        operand: &Operand<'a>,
        deduced: &mut Deduced<'a>,
    ) -> bool {
        match (operand, pattern.unreferenced().base) {
            _ if !pattern.is_pattern() => true,
            (Operand::Value(value), _) => self.deduce_from(pattern, value, deduced),
            (Operand::List(items, _), Base::Array(element, len)) if !items.is_empty() => {
                items.iter().all(|item| self.deduce_operand(*element, item, deduced))
                    && !matches!(len, Len::Param(index) if !record(deduced, index, length(items.len() as u64)))
            }
            _ => true,
        }
    }

    /// Deduces from one argument of a call, which may gain qualifiers and become a base class.
    pub(super) fn deduce_from(
        &mut self,
        pattern: CType<'a>,
        value: &Value<'a>,
        deduced: &mut Deduced<'a>,
    ) -> bool {
        let (pattern, ty) = match pattern.base {
            Base::RvalueRef(&CType { base: Base::Param(index), cv })
                if value.is_lvalue && !cv.is_const =>
            {
                return record(deduced, index, Arg::Type(value.ty.reference(self.arena)));
            }
            Base::Ref(to) | Base::RvalueRef(to) => (*to, value.ty.with(to.cv)),
            _ => (pattern.bare(), value.ty.decayed(self.arena)),
        };
        let (pattern, ty) = match (pattern.pointee(), ty.pointee()) {
            (Some(pattern), Some(to)) => (pattern, to.with(pattern.cv)),
            _ => (pattern, ty),
        };
        let bases = match (pattern.base, ty.class()) {
            (Base::Pattern(..) | Base::Applied(..), Some(class)) => self.lineage(class),
            _ => return self.deduce(pattern, ty, deduced),
        };
        bases.into_iter().any(|base| {
            let mut trial = deduced.to_vec();
            let fits = self.deduce(pattern, CType { base: Base::Class(base), ..ty }, &mut trial);
            if fits {
                deduced.copy_from_slice(&trial);
            }
            fits
        })
    }

    /// Whether whatever fits `specific` also fits `general`.
    pub(super) fn matches_args(&self, general: &[Arg<'a>], specific: &[Arg<'a>]) -> bool {
        self.deduce_args(general, specific, &mut [None; Unknowns::BITS as usize])
    }

    /// The type of a variable or a result that is declared with `auto`.
    pub(super) fn deduce_auto(
        &mut self,
        pattern: CType<'a>,
        value: &Value<'a>,
    ) -> Result<CType<'a>> {
        let mut deduced = [None];
        match (self.deduce_from(pattern, value, &mut deduced), deduced) {
            (true, [Some(Arg::Type(ty))]) => Ok(self.substitute(pattern, ty)),
            _ => refuse(value.span(), "`auto` cannot be deduced from this", "write the type out"),
        }
    }

    fn substitute(&self, pattern: CType<'a>, ty: CType<'a>) -> CType<'a> {
        let whole = match pattern.base {
            Base::Pointer(to) => self.substitute(*to, ty).pointer(self.arena),
            Base::RvalueRef(to) if ty.referent().is_none() => {
                Base::RvalueRef(self.arena.alloc(self.substitute(*to, ty))).into()
            }
            Base::Ref(to) | Base::RvalueRef(to) => self.substitute(*to, ty).reference(self.arena),
            _ => ty,
        };
        whole.with(pattern.cv)
    }
}
