//! `std::cmp`.

#[derive(Clone, Copy, PartialEq, PartialOrd, Ord)]
pub enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

impl Ordering {
    pub fn is_eq(self) -> bool {
        (self as i32) == 0
    }
    pub fn is_ne(self) -> bool {
        (self as i32) != 0
    }
    pub fn is_lt(self) -> bool {
        (self as i32) < 0
    }
    pub fn is_le(self) -> bool {
        (self as i32) <= 0
    }
    pub fn is_gt(self) -> bool {
        (self as i32) > 0
    }
    pub fn is_ge(self) -> bool {
        (self as i32) >= 0
    }
    pub fn reverse(self) -> Self {
        order(self.is_gt(), self.is_lt())
    }
    pub fn then(self, other: Self) -> Self {
        if self.is_eq() { other } else { self }
    }
    pub fn then_with(self, f: impl FnOnce() -> Self) -> Self {
        if self.is_eq() { f() } else { self }
    }
}

fn order(is_less: bool, is_greater: bool) -> Ordering {
    convert(is_greater as i32 - is_less as i32)
}

/// The discriminant of an enum without fields, or else the position of the variant.
#[intrinsic]
fn tag<T>(value: &T) -> i64 {}

pub fn min<T: Ord>(a: T, b: T) -> T {
    Ord::min(a, b)
}

pub fn max<T: Ord>(a: T, b: T) -> T {
    Ord::max(a, b)
}

pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b).is_le() { a } else { b }
}

pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b).is_gt() { a } else { b }
}

pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}

pub trait PartialEq<Rhs = Self> {
    fn eq(&self, other: &Rhs) -> bool;
    fn ne(&self, other: &Rhs) -> bool {
        !PartialEq::eq(self, other)
    }
}

#[marker]
pub trait Eq: PartialEq {}

pub trait PartialOrd<Rhs = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
    fn lt(&self, other: &Rhs) -> bool {
        PartialOrd::partial_cmp(self, other).is_some_and(Ordering::is_lt)
    }
    fn le(&self, other: &Rhs) -> bool {
        PartialOrd::partial_cmp(self, other).is_some_and(Ordering::is_le)
    }
    fn gt(&self, other: &Rhs) -> bool {
        PartialOrd::partial_cmp(self, other).is_some_and(Ordering::is_gt)
    }
    fn ge(&self, other: &Rhs) -> bool {
        PartialOrd::partial_cmp(self, other).is_some_and(Ordering::is_ge)
    }
}

pub trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;
    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }
    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }
    /// Iterators go by `cmp` alone, with which a derived `PartialOrd` need not agree.
    #[hidden]
    fn is_after(&self, other: &Self) -> bool {
        Ord::cmp(self, other).is_gt()
    }
    #[hidden]
    fn least(self, other: Self) -> Self {
        if Ord::is_after(&self, &other) { other } else { self }
    }
    #[hidden]
    fn greatest(self, other: Self) -> Self {
        if Ord::is_after(&self, &other) { self } else { other }
    }
    fn clamp(self, least: Self, most: Self) -> Self {
        assert!(least <= most, "the bounds of `clamp` are out of order");
        if self < least {
            least
        } else if self > most {
            most
        } else {
            self
        }
    }
}

#[derived]
impl<T> PartialEq for T {
    fn eq(&self, other: &T) -> bool {}
}

#[derived]
impl<T> PartialOrd for T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {}
}

#[derived]
impl<T> Ord for T {
    fn cmp(&self, other: &T) -> Ordering {}
}

impl<T: Primitive> PartialEq for T {
    fn eq(&self, other: &T) -> bool {
        *self == *other
    }
}

impl<T: Primitive> PartialOrd for T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        some_if((self <= other) | (self > other), order(self < other, self > other))
    }
    fn lt(&self, other: &T) -> bool {
        *self < *other
    }
    fn le(&self, other: &T) -> bool {
        *self <= *other
    }
    fn gt(&self, other: &T) -> bool {
        *self > *other
    }
    fn ge(&self, other: &T) -> bool {
        *self >= *other
    }
}

impl<T: Integer> Ord for T {
    fn cmp(&self, other: &T) -> Ordering {
        order(self < other, self > other)
    }
    fn is_after(&self, other: &T) -> bool {
        *self > *other
    }
    fn least(self, other: T) -> T {
        Ord::min(self, other)
    }
    fn greatest(self, other: T) -> T {
        Ord::max(self, other)
    }
    #[intrinsic]
    fn min(self, other: T) -> T {}
    #[intrinsic]
    fn max(self, other: T) -> T {}
    #[intrinsic]
    fn clamp(self, least: T, most: T) -> T {}
}

impl<T: OneOf<(bool, char)>> Ord for T {
    fn cmp(&self, other: &T) -> Ordering {
        order(self < other, self > other)
    }
}

/// `&T` or `&mut T`.
trait Reference {
    type Target;
}

impl<T> Reference for &T {
    type Target = T;
}

impl<T> Reference for &mut T {
    type Target = T;
}

impl<A: Reference, B: Reference> PartialEq<B> for A
where
    A::Target: PartialEq<B::Target>,
{
    fn eq(&self, other: &B) -> bool {
        **self == **other
    }
    fn ne(&self, other: &B) -> bool {
        **self != **other
    }
}

impl<A: Reference, B: Reference> PartialOrd<B> for A
where
    A::Target: PartialOrd<B::Target>,
{
    fn partial_cmp(&self, other: &B) -> Option<Ordering> {
        PartialOrd::partial_cmp(&**self, &**other)
    }
    fn lt(&self, other: &B) -> bool {
        **self < **other
    }
    fn le(&self, other: &B) -> bool {
        **self <= **other
    }
    fn gt(&self, other: &B) -> bool {
        **self > **other
    }
    fn ge(&self, other: &B) -> bool {
        **self >= **other
    }
}

impl<R: Reference> Ord for R
where
    R::Target: Ord,
{
    fn cmp(&self, other: &R) -> Ordering {
        Ord::cmp(&**self, &**other)
    }
    fn is_after(&self, other: &R) -> bool {
        Ord::is_after(&**self, &**other)
    }
}

/// An array or a slice.
trait Sequence {
    type Element;
}

impl<T> Sequence for [T] {
    type Element = T;
}

impl<T, const N: usize> Sequence for [T; N] {
    type Element = T;
}

fn same_elements<A, B>(a: &[A], b: &[B]) -> bool {
    a.len() == b.len() && zip(a, b).all(|(a, b)| a == b)
}

impl<A: Sequence, B: Sequence> PartialEq<B> for A
where
    A::Element: PartialEq<B::Element>,
{
    fn eq(&self, other: &B) -> bool {
        same_elements(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &[A] {
    fn eq(&self, other: &[B; N]) -> bool {
        same_elements(*self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&[B]> for [A; N] {
    fn eq(&self, other: &&[B]) -> bool {
        same_elements(self, *other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &mut [A] {
    fn eq(&self, other: &[B; N]) -> bool {
        same_elements(*self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&mut [B]> for [A; N] {
    fn eq(&self, other: &&mut [B]) -> bool {
        same_elements(self, *other)
    }
}

impl<S: Sequence> PartialOrd for S
where
    S::Element: PartialOrd,
{
    fn partial_cmp(&self, other: &S) -> Option<Ordering> {
        let mut orders = zip(self, other).map(|(a, b)| PartialOrd::partial_cmp(a, b));
        orders
            .find(|order| *order != Some(Ordering::Equal))
            .unwrap_or(Some(self.len().cmp(&other.len())))
    }
}

impl<S: Sequence> Ord for S
where
    S::Element: Ord,
{
    fn cmp(&self, other: &S) -> Ordering {
        let mut orders = zip(self, other).map(|(a, b)| Ord::cmp(a, b));
        orders.find(|order| order.is_ne()).unwrap_or(self.len().cmp(&other.len()))
    }
}

#[derive(Clone, Copy, PartialEq, Default)]
pub struct Reverse<T>(pub T);

impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(&other.0, &self.0)
    }
}

impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&other.0, &self.0)
    }
}
