//! `std::iter`: the traits. The adaptors are in `adaptors.rs`, `skipping.rs` and `searching.rs`.
//!
//! An `Option<Item>` built in two branches would hide a loop's counter from the optimiser. So `next`
//! is split in two: `probe` tests for an item without a branch, and `claim` takes it. A `for` loop
//! calls those, and becomes `while start < end { .. start += 1 }` once they are inlined. An iterator
//! defines either `next` or that pair.

pub trait Iterator {
    type Item;
    /// What `probe` hands to `claim`.
    #[hidden]
    type Token = Self::Item;
    /// Whether nobody can tell when an item is passed over.
    #[hidden]
    const PURE: bool = false;
    /// Whether it is pure, and has `left` and `keep`.
    #[hidden]
    const COUNTED: bool = false;

    #[hidden]
    fn probe(&mut self) -> Option<Self::Token> {
        Iterator::next(self)
    }
    #[hidden]
    fn claim(&mut self, token: Self::Token) -> Self::Item {
        token
    }
    /// Drops up to `n` items. It does not tell whether it met the end, after which an iterator that
    /// is not pure may go on. `nth` does.
    #[hidden]
    fn pass(&mut self, n: usize) {
        for _ in 0..n {
            let Some(token) = Iterator::probe(self) else { return };
            Iterator::claim(self, token);
        }
    }
    /// Drops all but the first `n` items of a counted iterator, so that one test ends a loop.
    #[hidden]
    fn keep(&mut self, n: usize) {}
    /// How many items a counted iterator has.
    #[hidden]
    fn left(&self) -> usize {
        0
    }
    /// Whether a counter has wrapped round, after which `self` must not be used again. A `for` loop
    /// asks at the end of its body, so that the test at its start is a plain comparison.
    #[hidden]
    fn has_wrapped(&mut self) -> bool {
        false
    }
    /// Claims an item and drops `step - 1` more. Gives `true` if `self` must not be used again.
    #[hidden]
    fn stride(&mut self, token: Self::Token, step: usize) -> (Self::Item, bool) {
        let item = Iterator::claim(self, token);
        Iterator::pass(self, step - 1);
        (item, false)
    }

    #[required]
    fn next(&mut self) -> Option<Self::Item> {
        let token = Iterator::probe(self)?;
        Some(Iterator::claim(self, token))
    }
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if Self::PURE {
            Iterator::pass(self, n);
        } else {
            for _ in 0..n {
                Iterator::next(self)?;
            }
        }
        Iterator::next(self)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        compile_error!("kernels have no `size_hint`", "use `len()`")
    }
    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        Map { inner: self, f }
    }
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { inner: self, count: 0 }
    }
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        let mut both = Zip { a: self, b: IntoIterator::into_iter(other) };
        if Zip::<Self, U::IntoIter>::COUNTED {
            both.keep(Iterator::left(&both.a).min(Iterator::left(&both.b)));
        }
        both
    }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain { a: self, b: IntoIterator::into_iter(other), in_second: false }
    }
    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        Rev { inner: self }
    }
    fn take(mut self, n: usize) -> Take<Self> {
        if Self::COUNTED {
            Iterator::keep(&mut self, n);
        }
        Take { inner: self, taken: 0, n }
    }
    fn skip(mut self, mut n: usize) -> Skip<Self> {
        if Self::PURE {
            Iterator::pass(&mut self, n);
            n = 0;
        }
        Skip { inner: self, n }
    }
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "the step of `step_by` is zero");
        StepBy { inner: self, step, owed: 0, done: false, aligned: false }
    }
    fn copied<T>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Copied { inner: self }
    }
    fn cloned<T: Clone>(self) -> impl Iterator
    where
        Self: Iterator<Item = &T>,
    {
        Iterator::map(self, |item| Clone::clone(item))
    }
    fn inspect<F: FnMut(&Self::Item)>(self, mut f: F) -> impl Iterator {
        Iterator::map(self, move |item| {
            f(&item);
            item
        })
    }
    fn filter<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> Filter<Self, P> {
        Filter { inner: self, keep }
    }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        FilterMap { inner: self, f }
    }
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(mut self, mut f: F) -> impl Iterator {
        from_fn(move || f(Iterator::next(&mut self)?))
    }
    fn scan<S, B, F>(self, mut state: S, mut f: F) -> impl Iterator
    where
        F: FnMut(&mut S, Self::Item) -> Option<B>,
    {
        Iterator::map_while(self, move |item| f(&mut state, item))
    }
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> TakeWhile<Self, P> {
        TakeWhile { inner: self, keep, done: false }
    }
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, mut skip: P) -> impl Iterator {
        let mut started = false;
        Iterator::filter(self, move |item| {
            started = started || !skip(item);
            started
        })
    }
    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        Flatten { outer: Fuse { inner: self, done: false }, front: None, back: None }
    }
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> Flatten<Map<Self, F>> {
        Flatten {
            outer: Fuse { inner: Map { inner: self, f }, done: false },
            front: None,
            back: None,
        }
    }
    fn fuse(self) -> Fuse<Self> {
        Fuse { inner: self, done: false }
    }
    fn peekable(self) -> Peekable<Self> {
        Peekable { inner: self, peeked: None }
    }
    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        Cycle { first: Clone::clone(&self), inner: self }
    }
    fn unzip<A, B>(self) -> (A, B) {
        compile_error!("kernels cannot allocate", "fill arrays: `std::array::from_fn(|i| ..)`")
    }
    fn partition<B, F: FnMut(&Self::Item) -> bool>(self, test: F) -> (B, B) {
        compile_error!("kernels cannot allocate", "go over the items twice, with `filter`")
    }
    fn collect<B: FromIterator<Self::Item>>(self) -> B {
        FromIterator::from_iter(self)
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, mut f: F) -> B {
        for item in self {
            total = f(total, item);
        }
        total
    }
    fn try_fold<B, F, R>(&mut self, mut total: B, mut f: F) -> R
    where
        F: FnMut(B, Self::Item) -> R,
        R: Try<Output = B>,
    {
        for item in self {
            let step = f(total, item);
            let Some(next) = R::output(step) else { return step };
            total = next;
        }
        Try::from_output(total)
    }
    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()>>(&mut self, mut f: F) -> R {
        Iterator::try_fold(self, (), |(), item| f(item))
    }
    fn reduce<F>(mut self, f: F) -> Option<Self::Item>
    where
        F: FnMut(Self::Item, Self::Item) -> Self::Item,
    {
        let first = Iterator::next(&mut self)?;
        Some(Iterator::fold(self, first, f))
    }
    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        Iterator::fold(self, (), |(), item| f(item))
    }
    fn count(self) -> usize {
        Iterator::fold(self, 0, |count, _| count + 1)
    }
    fn last(self) -> Option<Self::Item> {
        Iterator::fold(self, None, |_, item| Some(item))
    }
    fn sum<S: Sum<Self::Item>>(self) -> S {
        Sum::sum(self)
    }
    fn product<P: Product<Self::Item>>(self) -> P {
        Product::product(self)
    }
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        for item in self {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        for item in self {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }
    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        for (index, item) in Iterator::enumerate(self) {
            if test(item) {
                return Some(index);
            }
        }
        None
    }
    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>
    where
        Self: DoubleEndedIterator + ExactSizeIterator,
    {
        let len = ExactSizeIterator::len(self);
        Some(len - 1 - Iterator::rev(self).position(test)?)
    }
    fn any<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        for item in self {
            if test(item) {
                return true;
            }
        }
        false
    }
    fn all<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        !Iterator::any(self, |item| !test(item))
    }
    fn eq<I: IntoIterator>(self, other: I) -> bool {
        let mut other = IntoIterator::into_iter(other);
        for a in self {
            let Some(b) = Iterator::next(&mut other) else { return false };
            if a != b {
                return false;
            }
        }
        Iterator::next(&mut other).is_none()
    }
    fn ne<I: IntoIterator>(self, other: I) -> bool {
        !Iterator::eq(self, other)
    }
    fn partial_cmp<I: IntoIterator>(self, other: I) -> Option<Ordering> {
        first_difference(self, other, |a, b| PartialOrd::partial_cmp(&a, &b))
    }
    fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering {
        payload(first_difference(self, other, |a, b| Some(Ord::cmp(&a, &b))))
    }
    fn lt<I: IntoIterator>(self, other: I) -> bool {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_lt)
    }
    fn le<I: IntoIterator>(self, other: I) -> bool {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_le)
    }
    fn gt<I: IntoIterator>(self, other: I) -> bool {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_gt)
    }
    fn ge<I: IntoIterator>(self, other: I) -> bool {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_ge)
    }
    fn is_sorted(self) -> bool {
        Iterator::is_sorted_by(self, |a, b| a <= b)
    }
    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut in_order: F) -> bool {
        let Some(mut last) = Iterator::next(&mut self) else { return true };
        Iterator::all(&mut self, |item| in_order(&replace(&mut last, item), &item))
    }
    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K>(self, key: F) -> bool {
        Iterator::map(self, key).is_sorted()
    }
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        Iterator::reduce(self, |a, b| Ord::least(a, b))
    }
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        Iterator::reduce(self, |a, b| Ord::greatest(a, b))
    }
    fn min_by<F>(self, mut order: F) -> Option<Self::Item>
    where
        F: FnMut(&Self::Item, &Self::Item) -> Ordering,
    {
        Iterator::reduce(self, |a, b| if order(&a, &b).is_gt() { b } else { a })
    }
    fn max_by<F>(self, mut order: F) -> Option<Self::Item>
    where
        F: FnMut(&Self::Item, &Self::Item) -> Ordering,
    {
        Iterator::reduce(self, |a, b| if order(&a, &b).is_gt() { a } else { b })
    }
    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        let keyed = Iterator::map(self, |item| (key(&item), item));
        Some(keyed.reduce(|a, b| if Ord::is_after(&a.0, &b.0) { b } else { a })?.1)
    }
    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        let keyed = Iterator::map(self, |item| (key(&item), item));
        Some(keyed.reduce(|a, b| if Ord::is_after(&a.0, &b.0) { a } else { b })?.1)
    }
}

/// The order of the first items that differ, or else that of the lengths.
fn first_difference<A: Iterator, B: IntoIterator>(
    ours: A,
    theirs: B,
    mut compare: impl FnMut(A::Item, B::Item) -> Option<Ordering>,
) -> Option<Ordering> {
    let mut theirs = IntoIterator::into_iter(theirs);
    for a in ours {
        let Some(b) = Iterator::next(&mut theirs) else { return Some(Ordering::Greater) };
        let found = compare(a, b)?;
        if found.is_ne() {
            return Some(found);
        }
    }
    Some(order(Iterator::next(&mut theirs).is_some(), false))
}

pub trait DoubleEndedIterator: Iterator {
    #[hidden]
    fn probe_back(&mut self) -> Option<Self::Token> {
        DoubleEndedIterator::next_back(self)
    }
    #[hidden]
    fn claim_back(&mut self, token: Self::Token) -> Self::Item {
        token
    }
    #[hidden]
    fn pass_back(&mut self, n: usize) {
        for _ in 0..n {
            let Some(token) = DoubleEndedIterator::probe_back(self) else { return };
            DoubleEndedIterator::claim_back(self, token);
        }
    }
    #[required]
    fn next_back(&mut self) -> Option<Self::Item> {
        let token = DoubleEndedIterator::probe_back(self)?;
        Some(DoubleEndedIterator::claim_back(self, token))
    }
    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        if Self::PURE {
            DoubleEndedIterator::pass_back(self, n);
        } else {
            for _ in 0..n {
                DoubleEndedIterator::next_back(self)?;
            }
        }
        DoubleEndedIterator::next_back(self)
    }
    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, f: F) -> B {
        Iterator::rev(self).fold(total, f)
    }
    fn try_rfold<B, F, R>(&mut self, total: B, f: F) -> R
    where
        F: FnMut(B, Self::Item) -> R,
        R: Try<Output = B>,
    {
        Iterator::rev(self).try_fold(total, f)
    }
    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> {
        Iterator::rev(self).find(test)
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        let (least, most) = Iterator::size_hint(self);
        assert!(most == Some(least), "the `size_hint` of an `ExactSizeIterator` is not exact");
        least
    }
}

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = <I as Iterator>::Item;
    type IntoIter = I;
    fn into_iter(self) -> I {
        self
    }
}

pub trait FromIterator<A> {
    fn from_iter<I: IntoIterator<Item = A>>(items: I) -> Self;
}

pub trait Sum<A = Self> {
    fn sum<I: Iterator<Item = A>>(items: I) -> Self;
}

pub trait Product<A = Self> {
    fn product<I: Iterator<Item = A>>(items: I) -> Self;
}

impl<T: Number, A: ValueOrRef<T>> Sum<A> for T {
    fn sum<I: Iterator<Item = A>>(items: I) -> T {
        let wide = |item| convert::<T, T::Wide>(ValueOrRef::value(item));
        convert(Iterator::fold(items, T::EMPTY_SUM, |total, item| total + wide(item)))
    }
}

impl<T: Number, A: ValueOrRef<T>> Product<A> for T {
    fn product<I: Iterator<Item = A>>(items: I) -> T {
        let wide = |item| convert::<T, T::Wide>(ValueOrRef::value(item));
        convert(Iterator::fold(items, T::UNIT, |total, item| total * wide(item)))
    }
}

pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    Iterator::zip(IntoIterator::into_iter(a), b)
}

pub fn chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(a: A, b: B) -> impl Iterator {
    Iterator::chain(IntoIterator::into_iter(a), b)
}

pub fn empty<T>() -> impl Iterator<Item = T> {
    None::<T>.into_iter()
}

pub fn once<T>(item: T) -> Indexed<[T; 1]> {
    [item].into_iter()
}

pub fn once_with<T, F: FnOnce() -> T>(mut f: F) -> impl Iterator {
    (0..1).map(move |_| f())
}

pub fn repeat<T: Clone>(item: T) -> impl Iterator {
    from_fn(move || Some(Clone::clone(&item)))
}

pub fn repeat_n<T: Clone>(item: T, n: usize) -> impl Iterator {
    (0..n).map(move |_| Clone::clone(&item))
}

pub fn repeat_with<T, F: FnMut() -> T>(mut f: F) -> impl Iterator {
    from_fn(move || Some(f()))
}

pub fn successors<T, F: FnMut(&T) -> Option<T>>(mut next: Option<T>, mut f: F) -> impl Iterator {
    from_fn(move || {
        let item = next?;
        next = f(&item);
        Some(item)
    })
}

pub fn from_fn<T, F: FnMut() -> Option<T>>(f: F) -> FromFn<F> {
    FromFn { f }
}
