//! `std::iter`: the adaptors that cannot tell whether an item exists without computing it.

#[derive(Clone)]
pub struct Filter<I, P> {
    inner: I,
    keep: P,
}

impl<I: Iterator, P> Iterator for Filter<I, P> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        I::find(&mut self.inner, &mut self.keep)
    }
    fn fold<B, F: FnMut(B, I::Item) -> B>(mut self, total: B, mut f: F) -> B {
        let keep = &mut self.keep;
        I::fold(self.inner, total, |total, item| if keep(&item) { f(total, item) } else { total })
    }
}

impl<I: DoubleEndedIterator, P> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        I::rfind(&mut self.inner, &mut self.keep)
    }
}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    inner: I,
    f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;
    fn fold<T, G: FnMut(T, B) -> T>(mut self, total: T, mut g: G) -> T {
        let f = &mut self.f;
        I::fold(self.inner, total, |total, item| f(item).map_or(total, |item| g(total, item)))
    }
    fn next(&mut self) -> Option<B> {
        I::find_map(&mut self.inner, &mut self.f)
    }
}

impl<I: DoubleEndedIterator, F> DoubleEndedIterator for FilterMap<I, F> {
    fn next_back(&mut self) -> Option<Self::Item> {
        Iterator::rev(&mut self.inner).find_map(&mut self.f)
    }
}

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    inner: I,
    keep: P,
    done: bool,
}

impl<I: Iterator, P> Iterator for TakeWhile<I, P> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        if self.done {
            return None;
        }
        let item = I::next(&mut self.inner)?;
        self.done = !(self.keep)(&item);
        some_if(!self.done, item)
    }
}

#[derive(Clone)]
pub struct Chain<A, B> {
    a: A,
    b: B,
    in_second: bool,
}

impl<A: Iterator, B: Iterator> Iterator for Chain<A, B> {
    type Item = A::Item;
    fn fold<T, F: FnMut(T, A::Item) -> T>(self, total: T, mut f: F) -> T {
        let total = if self.in_second { total } else { A::fold(self.a, total, &mut f) };
        B::fold(self.b, total, f)
    }
    fn next(&mut self) -> Option<A::Item> {
        if !self.in_second
            && let Some(item) = A::next(&mut self.a)
        {
            return Some(item);
        }
        self.in_second = true;
        B::next(&mut self.b)
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator> DoubleEndedIterator for Chain<A, B> {
    fn next_back(&mut self) -> Option<A::Item> {
        B::next_back(&mut self.b).or_else(|| A::next_back(&mut self.a))
    }
}

#[derive(Clone)]
pub struct Fuse<I> {
    inner: I,
    done: bool,
}

impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        let item = if self.done { None } else { I::next(&mut self.inner) };
        self.done = item.is_none();
        item
    }
    fn fold<B, F: FnMut(B, I::Item) -> B>(self, total: B, f: F) -> B {
        if self.done { total } else { I::fold(self.inner, total, f) }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let item = if self.done { None } else { I::next_back(&mut self.inner) };
        self.done = item.is_none();
        item
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {
    fn len(&self) -> usize {
        if self.done { 0 } else { I::len(&self.inner) }
    }
}

/// An item of the iterator, which is forgotten once it has none.
fn next_or_clear<I, T>(items: &mut Option<I>, next: impl FnOnce(&mut I) -> Option<T>) -> Option<T> {
    let item = next(items.as_mut()?);
    if item.is_none() {
        *items = None;
    }
    item
}

#[derive(Clone)]
pub struct Flatten<I: Iterator> {
    outer: Fuse<I>,
    front: Option<<I::Item as IntoIterator>::IntoIter>,
    back: Option<<I::Item as IntoIterator>::IntoIter>,
}

impl<I: Iterator> Iterator for Flatten<I> {
    type Item = <I::Item as IntoIterator>::Item;
    /// Two nested loops, where `next` would be one that keeps track of both.
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, mut f: F) -> B {
        let mut each = |total, items: <I::Item as IntoIterator>::IntoIter| {
            Iterator::fold(items, total, &mut f)
        };
        let total = self.front.map_or(total, |items| each(total, items));
        let total =
            self.outer.fold(total, |total, next| each(total, IntoIterator::into_iter(next)));
        self.back.map_or(total, |items| each(total, items))
    }
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.front.as_mut().and_then(Iterator::next) {
                return Some(item);
            }
            let Some(next) = self.outer.next() else {
                self.front = None;
                return next_or_clear(&mut self.back, Iterator::next);
            };
            self.front = Some(IntoIterator::into_iter(next));
        }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Flatten<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.back.as_mut().and_then(DoubleEndedIterator::next_back) {
                return Some(item);
            }
            let Some(next) = self.outer.next_back() else {
                self.back = None;
                return next_or_clear(&mut self.front, DoubleEndedIterator::next_back);
            };
            self.back = Some(IntoIterator::into_iter(next));
        }
    }
}

#[derive(Clone)]
pub struct Peekable<I: Iterator> {
    inner: I,
    peeked: Option<Option<I::Item>>,
}

impl<I: Iterator> Peekable<I> {
    pub fn peek(&mut self) -> Option<&I::Item> {
        self.peeked.get_or_insert_with(|| I::next(&mut self.inner)).as_ref()
    }
    pub fn peek_mut(&mut self) -> Option<&mut I::Item> {
        self.peeked.get_or_insert_with(|| I::next(&mut self.inner)).as_mut()
    }
    pub fn next_if_eq<T>(&mut self, expected: &T) -> Option<I::Item> {
        self.next_if(|item| item == expected)
    }
    pub fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if test(self.peek()?) { self.next() } else { None }
    }
}

impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.peeked.take().unwrap_or_else(|| I::next(&mut self.inner))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {
    fn len(&self) -> usize {
        match self.peeked {
            Some(None) => 0,
            peeked => I::len(&self.inner) + peeked.is_some() as usize,
        }
    }
}

#[derive(Clone)]
pub struct Cycle<I> {
    first: I,
    inner: I,
}

impl<I: Iterator> Iterator for Cycle<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        I::next(&mut self.inner).or_else(|| {
            self.inner = Clone::clone(&self.first);
            I::next(&mut self.inner)
        })
    }
}

#[derive(Clone)]
pub struct FromFn<F> {
    f: F,
}

impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        (self.f)()
    }
}
