//! How well an operand fits a type.

use std::cmp::Ordering;

use super::Checker;
use super::name::Overloads;
use super::overload::{Call, Receiver};
use super::value::{Operand, Value};
use crate::error::{Result, if_well_formed};
use crate::syntax::{CONSTRUCTOR, CONVERSION, Mark};
use crate::types::{Arg, Base, CType, Cv, DeclId, Number, SignatureId};

/// Which conversions may be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversions {
    Standard,
    /// Also constructors and conversion functions.
    Implicit,
    /// Also `explicit` ones.
    Explicit,
}

/// Best first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Exact,
    /// An enum to the type that it states.
    Underlying,
    Promotion,
    Conversion,
    /// A pointer to `void*`.
    Erasure,
    /// A pointer to `bool`.
    Test,
    User,
    Ellipsis,
}

/// The fields after `level` break ties in their order, where both ranks have them. Less is better.
#[derive(Clone, Copy, Default)]
pub struct Rank {
    pub level: Level,
    /// The user's function. Conversions through different ones are equally good.
    via: Option<SignatureId>,
    /// The conversion after that function.
    then: Option<Level>,
    /// How far a class is from its base.
    distance: Option<usize>,
    pointee_qualifiers: Option<u8>,
    is_lvalue_reference: Option<bool>,
    referent_qualifiers: Option<u8>,
}

impl From<Level> for Rank {
    fn from(level: Level) -> Self {
        Self { level, ..Self::default() }
    }
}

impl Rank {
    /// Of the object of a method with these qualifiers.
    pub fn of_object(cv: Cv) -> Self {
        Self { referent_qualifiers: Some(count(cv)), ..Self::default() }
    }

    fn user(via: Option<SignatureId>, then: Level) -> Self {
        Self { via, then: Some(then), ..Level::User.into() }
    }

    pub fn compare(self, other: Self) -> Ordering {
        fn tie<T: Ord>(a: Option<T>, b: Option<T>) -> Ordering {
            a.zip(b).map_or(Ordering::Equal, |(a, b)| a.cmp(&b))
        }
        if self.via.zip(other.via).is_some_and(|(a, b)| a != b) {
            return Ordering::Equal;
        }
        (self.level.cmp(&other.level))
            .then(tie(self.then, other.then))
            .then(tie(self.distance, other.distance))
            .then(tie(self.pointee_qualifiers, other.pointee_qualifiers))
            .then(tie(self.is_lvalue_reference, other.is_lvalue_reference))
            .then(tie(self.referent_qualifiers, other.referent_qualifiers))
    }
}

fn count(cv: Cv) -> u8 {
    u8::from(cv.is_const) + u8::from(cv.is_volatile)
}

/// A conversion function that can be called on some value.
#[derive(Clone, Copy)]
pub struct Converter<'a> {
    pub function: SignatureId,
    pub result: CType<'a>,
    /// Those of `*this`.
    pub qualifiers: u8,
}

impl<'a> Checker<'a> {
    pub(super) fn fits(
        &mut self,
        value: &Value<'a>,
        to: CType<'a>,
        conversions: Conversions,
    ) -> Result<bool> {
        Ok(self.rank(&value.clone().into(), to, conversions)?.is_some())
    }

    pub(super) fn rank(
        &mut self,
        operand: &Operand<'a>,
        to: CType<'a>,
        conversions: Conversions,
    ) -> Result<Option<Rank>> {
        let target = to.unreferenced();
        let takes_rvalue = !matches!(to.base, Base::Ref(_)) || target.cv == Cv::CONST;
        let rank = match operand {
            _ if to.base == Base::Unknown => Some(Level::Exact.into()),
            Operand::Unknown(_) => Some(Level::Exact.into()),
            Operand::Value(value)
                if to.referent().is_some()
                    && (value.ty.base == target.base
                        || self.base_path(value.ty, target).is_some()) =>
            {
                let is_lvalue = value.is_lvalue || value.assigned_place().is_some();
                let binds = if is_lvalue { matches!(to.base, Base::Ref(_)) } else { takes_rvalue };
                let rank = self.standard_rank(value, target.decayed(self.arena));
                rank.filter(|_| binds && target.cv.covers(value.ty.cv))
            }
            Operand::Value(value) if !takes_rvalue => {
                let lender = self.lender(value, target, conversions)?;
                lender.map(|function| Rank::user(Some(function), Level::Exact))
            }
            Operand::Value(value) => self.rank_value(value, target, conversions)?,
            Operand::List(items, _) if takes_rvalue => self.rank_list(operand, items, target)?,
            _ => None,
        };
        Ok(rank.map(|rank| Rank {
            is_lvalue_reference: to.referent().map(|_| matches!(to.base, Base::Ref(_))),
            referent_qualifiers: to.referent().map(|to| count(to.cv)),
            ..rank
        }))
    }

    /// A list fits a number or an array as well as its worst item does.
    fn rank_list(
        &mut self,
        list: &Operand<'a>,
        items: &[Operand<'a>],
        to: CType<'a>,
    ) -> Result<Option<Rank>> {
        if if_well_formed(self.unevaluated(|this| this.initialise(list.clone(), to)))?.is_none() {
            return Ok(None);
        }
        let is_copy =
            matches!(items, [Operand::Value(only)] if self.base_path(only.ty, to).is_some());
        if to.class().is_some() && !is_copy {
            return Ok(Some(Level::User.into()));
        }
        let mut worst = Level::Exact;
        for item in items {
            let rank = self.rank(item, to.element().unwrap_or(to), Conversions::Implicit)?;
            worst = worst.max(rank.map_or(Level::User, |rank| rank.level));
        }
        Ok(Some(worst.into()))
    }

    fn rank_value(
        &mut self,
        value: &Value<'a>,
        to: CType<'a>,
        conversions: Conversions,
    ) -> Result<Option<Rank>> {
        Ok(match self.standard_rank(value, to) {
            rank if conversions == Conversions::Standard => {
                rank.filter(|rank| rank.level < Level::User)
            }
            None => self
                .user_conversion(value, to, conversions)?
                .map(|(function, then)| Rank::user(Some(function), then)),
            rank => rank,
        })
    }

    pub(super) fn standard_rank(&mut self, value: &Value<'a>, to: CType<'a>) -> Option<Rank> {
        let from = value.ty.decayed(self.arena);
        let level = match (from.base, to.base) {
            (Base::Pointer(from), Base::Pointer(to)) => {
                let rank = match () {
                    () if is_similar(*from, *to) => Level::Exact.into(),
                    () if to.is_void() => Level::Erasure.into(),
                    () => self.base_rank(*from, *to)?,
                };
                let pointee_qualifiers = Some(count(to.cv));
                return to.cv.covers(from.cv).then_some(Rank { pointee_qualifiers, ..rank });
            }
            (from, to) if from == to => Level::Exact,
            (_, Base::Pointer(_)) if value.is_null() => Level::Conversion,
            (Base::Pointer(_), Base::Number(Number::Bool)) => Level::Test,
            (Base::Enum(id), _) if self.enums[id].is_scoped => return None,
            (_, Base::Number(to)) => match self.number_of(from)? {
                // In CUDA's headers the half types are classes.
                from if from.is_half() || to.is_half() => {
                    let is_float = from == Number::Float || to == Number::Float;
                    let then = if is_float { Level::Exact } else { Level::Conversion };
                    return Some(Rank::user(None, then));
                }
                from if to == from => Level::Underlying,
                from if to == from.promoted() || (from, to) == (Number::Float, Number::Double) => {
                    Level::Promotion
                }
                _ => Level::Conversion,
            },
            _ => return self.base_rank(from, to),
        };
        Some(level.into())
    }

    fn base_rank(&mut self, derived: CType<'a>, base: CType<'a>) -> Option<Rank> {
        let distance = Some(self.base_path(derived, base)?.len());
        Some(Rank { distance, ..Level::Conversion.into() })
    }

    /// The constructor or conversion function that leads to `to`, and the conversion after it.
    pub(super) fn user_conversion(
        &mut self,
        value: &Value<'a>,
        to: CType<'a>,
        conversions: Conversions,
    ) -> Result<Option<(SignatureId, Level)>> {
        // Each with what decides among them, in order: how it takes the value, how its result
        // fits, and whether it is a template.
        let mut found = Vec::new();
        if let Some(class) = to.class() {
            let mut decls = self.own_members(class, CONSTRUCTOR)?;
            decls.retain(|&id| self.is_allowed(id, conversions));
            let (overloads, operands) =
                (&Overloads::new(CONSTRUCTOR, decls), &[value.clone().into()]);
            let call = Call {
                overloads,
                receiver: Receiver::None,
                operands,
                conversions: Conversions::Standard,
                span: value.span(),
            };
            let best = self.best_overload(&call)?;
            found.extend(best.map(|best| (best.signature, best.ranks[0], Level::Exact)));
        }
        for converter in self.converters(value, Some(to), conversions)? {
            let result = Value::stand_in(converter.result);
            let object =
                Rank { referent_qualifiers: Some(converter.qualifiers), ..Rank::default() };
            let then = self.standard_rank(&result, to);
            found.extend(then.map(|then| (converter.function, object, then.level)));
        }
        let is_template = |id: SignatureId| self.decls[self.signatures[id].decl].header.is_some();
        let beats = |a: &(SignatureId, Rank, Level), b: &(SignatureId, Rank, Level)| {
            let order =
                a.1.compare(b.1).then((a.2, is_template(a.0)).cmp(&(b.2, is_template(b.0))));
            a.0 == b.0 || order.is_lt()
        };
        let best = found.iter().find(|best| found.iter().all(|other| beats(best, other)));
        Ok(best.map(|&(function, _, then)| (function, then)))
    }

    fn is_allowed(&self, id: DeclId, conversions: Conversions) -> bool {
        conversions == Conversions::Explicit || !self.decls[id].marks.has(Mark::Explicit)
    }

    /// The conversion function that refers to an object of type `target`.
    pub(super) fn lender(
        &mut self,
        value: &Value<'a>,
        target: CType<'a>,
        conversions: Conversions,
    ) -> Result<Option<SignatureId>> {
        let all = self.converters(value, None, conversions)?.into_iter();
        let lends = |to: CType<'a>| to.base == target.base && target.cv.covers(to.cv);
        let lenders = all.filter(|converter| converter.result.referent().is_some_and(lends));
        Ok(lenders.min_by_key(|lender| lender.qualifiers).map(|lender| lender.function))
    }

    /// The conversion functions that can be called on `value`. Templates need a `target`.
    pub(super) fn converters(
        &mut self,
        value: &Value<'a>,
        target: Option<CType<'a>>,
        conversions: Conversions,
    ) -> Result<Vec<Converter<'a>>> {
        let Some(class) = value.ty.class().filter(|_| conversions != Conversions::Standard) else {
            return Ok(Vec::new());
        };
        let (mut found, mut hidden) = (Vec::new(), Vec::new());
        for class in self.lineage(class) {
            let mut own = Vec::new();
            for id in self.own_members(class, CONVERSION)? {
                if self.frame.is_evaluated && !self.is_on_device(id) {
                    continue;
                }
                let Some(function) = self.converter_to(id, target)? else { continue };
                let signature = self.signatures[function];
                let cv = signature.object.map_or(Cv::default(), |object| object.cv);
                let result = match signature.result {
                    result if result.is_pattern() => self.function(function, value.span())?.1,
                    result => result,
                };
                if self.is_allowed(id, conversions)
                    && cv.covers(value.ty.cv)
                    && !hidden.contains(&result)
                {
                    found.push(Converter { function, result, qualifiers: count(cv) });
                }
                own.push(result);
            }
            hidden.extend(own);
        }
        Ok(found)
    }

    fn converter_to(
        &mut self,
        id: DeclId,
        target: Option<CType<'a>>,
    ) -> Result<Option<SignatureId>> {
        let decl = self.decls[id];
        let deduced = match (decl.header, target) {
            (None, _) => Vec::new(),
            (_, None) => return Ok(None),
            (Some(header), Some(target)) => {
                let (scope, mut deduced) = self.bind_unknowns(header, decl.scope, &[])?;
                let pattern = self.read_apart(decl.at + 1, scope, Self::type_id)?;
                let [pattern, target] =
                    [pattern, target].map(|ty| Arg::Type(ty.unreferenced().bare()));
                if pattern.is_pattern() && !self.deduce_args(&[pattern], &[target], &mut deduced) {
                    return Ok(None);
                }
                deduced
            }
        };
        if_well_formed(self.signature(id, &deduced))
    }
}

/// Whether two types differ only in their qualifiers, at any depth.
pub fn is_similar<'a>(a: CType<'a>, b: CType<'a>) -> bool {
    a.pointee().zip(b.pointee()).map_or(a.base == b.base, |(a, b)| is_similar(a, b))
}
