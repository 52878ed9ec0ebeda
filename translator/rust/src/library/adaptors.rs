//! `std::iter`: the adaptors that keep every item. See `iter.rs` for `probe` and `claim`.

impl<I: Iterator> Iterator for &mut I {
    type Item = <I as Iterator>::Item;
    type Token = I::Token;
    fn probe(&mut self) -> Option<I::Token> {
        I::probe(*self)
    }
    fn claim(&mut self, token: I::Token) -> Self::Item {
        I::claim(*self, token)
    }
    fn pass(&mut self, n: usize) {
        if n > 0 {
            I::nth(*self, n - 1);
        }
    }
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        I::nth(*self, n)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn probe_back(&mut self) -> Option<I::Token> {
        I::probe_back(*self)
    }
    fn claim_back(&mut self, token: I::Token) -> Self::Item {
        I::claim_back(*self, token)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        <I as ExactSizeIterator>::len(*self)
    }
}

#[derive(Clone)]
pub struct Map<I, F> {
    inner: I,
    f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;
    type Token = I::Token;
    fn probe(&mut self) -> Option<I::Token> {
        I::probe(&mut self.inner)
    }
    fn claim(&mut self, token: I::Token) -> B {
        (self.f)(I::claim(&mut self.inner, token))
    }
    fn fold<T, G: FnMut(T, B) -> T>(mut self, total: T, mut g: G) -> T {
        let f = &mut self.f;
        I::fold(self.inner, total, |total, item| g(total, f(item)))
    }
    fn has_wrapped(&mut self) -> bool {
        I::has_wrapped(&mut self.inner)
    }
}

impl<I: DoubleEndedIterator, F> DoubleEndedIterator for Map<I, F> {
    fn probe_back(&mut self) -> Option<I::Token> {
        I::probe_back(&mut self.inner)
    }
    fn claim_back(&mut self, token: I::Token) -> Self::Item {
        (self.f)(I::claim_back(&mut self.inner, token))
    }
}

impl<I: ExactSizeIterator, F> ExactSizeIterator for Map<I, F> {
    fn len(&self) -> usize {
        I::len(&self.inner)
    }
}

#[derive(Clone)]
pub struct Copied<I> {
    inner: I,
}

impl<T, I: Iterator<Item = &T>> Iterator for Copied<I> {
    type Item = T;
    type Token = I::Token;
    const COUNTED: bool = I::COUNTED;
    const PURE: bool = I::PURE;
    fn probe(&mut self) -> Option<I::Token> {
        I::probe(&mut self.inner)
    }
    fn claim(&mut self, token: I::Token) -> T {
        *I::claim(&mut self.inner, token)
    }
    fn fold<B, F: FnMut(B, T) -> B>(self, total: B, mut f: F) -> B {
        I::fold(self.inner, total, |total, item| f(total, *item))
    }
    fn nth(&mut self, n: usize) -> Option<T> {
        I::nth(&mut self.inner, n).copied()
    }
    fn pass(&mut self, n: usize) {
        I::pass(&mut self.inner, n)
    }
    fn stride(&mut self, token: I::Token, step: usize) -> (T, bool) {
        let (item, done) = I::stride(&mut self.inner, token, step);
        (*item, done)
    }
    fn keep(&mut self, n: usize) {
        I::keep(&mut self.inner, n)
    }
    fn left(&self) -> usize {
        I::left(&self.inner)
    }
    fn has_wrapped(&mut self) -> bool {
        I::has_wrapped(&mut self.inner)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Copied<I> {
    fn probe_back(&mut self) -> Option<I::Token> {
        I::probe_back(&mut self.inner)
    }
    fn claim_back(&mut self, token: I::Token) -> Self::Item {
        *I::claim_back(&mut self.inner, token)
    }
    fn pass_back(&mut self, n: usize) {
        I::pass_back(&mut self.inner, n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Copied<I> {
    fn len(&self) -> usize {
        I::len(&self.inner)
    }
}

#[derive(Clone)]
pub struct Enumerate<I> {
    inner: I,
    count: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    type Token = I::Token;
    const COUNTED: bool = I::COUNTED;
    const PURE: bool = I::PURE;
    fn probe(&mut self) -> Option<I::Token> {
        I::probe(&mut self.inner)
    }
    fn claim(&mut self, token: I::Token) -> Self::Item {
        let index = self.count;
        self.count += 1;
        (index, I::claim(&mut self.inner, token))
    }
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let item = I::nth(&mut self.inner, n)?;
        self.count += n + 1;
        Some((self.count - 1, item))
    }
    fn pass(&mut self, n: usize) {
        self.count += n;
        I::pass(&mut self.inner, n)
    }
    fn stride(&mut self, token: I::Token, step: usize) -> (Self::Item, bool) {
        let (index, (item, done)) = (self.count, I::stride(&mut self.inner, token, step));
        self.count += step;
        ((index, item), done)
    }
    fn keep(&mut self, n: usize) {
        I::keep(&mut self.inner, n)
    }
    fn left(&self) -> usize {
        I::left(&self.inner)
    }
    fn has_wrapped(&mut self) -> bool {
        I::has_wrapped(&mut self.inner)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn probe_back(&mut self) -> Option<I::Token> {
        I::probe_back(&mut self.inner)
    }
    fn claim_back(&mut self, token: I::Token) -> Self::Item {
        let item = I::claim_back(&mut self.inner, token);
        (self.count + I::len(&self.inner), item)
    }
    fn pass_back(&mut self, n: usize) {
        I::pass_back(&mut self.inner, n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        I::len(&self.inner)
    }
}

#[derive(Clone)]
pub struct Zip<A, B> {
    a: A,
    b: B,
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Token = (A::Token, B::Token);
    const PURE: bool = A::PURE && B::PURE;
    const COUNTED: bool = A::COUNTED && B::COUNTED;
    fn probe(&mut self) -> Option<Self::Token> {
        let a = A::probe(&mut self.a);
        if !B::PURE && a.is_none() {
            return None;
        }
        let b = B::probe(&mut self.b);
        // The first iterator loses an item when only the second has ended.
        if !A::PURE && a.is_some() && b.is_none() {
            A::claim(&mut self.a, payload(a));
        }
        some_if(a.is_some() & (Self::COUNTED | b.is_some()), (payload(a), payload(b)))
    }
    fn claim(&mut self, (a, b): Self::Token) -> Self::Item {
        (A::claim(&mut self.a, a), B::claim(&mut self.b, b))
    }
    fn pass(&mut self, n: usize) {
        if Self::PURE {
            A::pass(&mut self.a, n);
            return B::pass(&mut self.b, n);
        }
        for _ in 0..n {
            let Some(token) = self.probe() else { return };
            self.claim(token);
        }
    }
    fn keep(&mut self, n: usize) {
        A::keep(&mut self.a, n);
        B::keep(&mut self.b, n)
    }
    fn left(&self) -> usize {
        A::left(&self.a)
    }
    fn has_wrapped(&mut self) -> bool {
        A::has_wrapped(&mut self.a) | (A::PURE && B::has_wrapped(&mut self.b))
    }
}

impl<A, B> DoubleEndedIterator for Zip<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    fn probe_back(&mut self) -> Option<Self::Token> {
        if !Self::COUNTED {
            let (a, b) = (A::len(&self.a), B::len(&self.b));
            A::pass_back(&mut self.a, a.saturating_sub(b));
            B::pass_back(&mut self.b, b.saturating_sub(a));
        }
        let (a, b) = (A::probe_back(&mut self.a), B::probe_back(&mut self.b));
        some_if(a.is_some(), (payload(a), payload(b)))
    }
    fn claim_back(&mut self, (a, b): Self::Token) -> Self::Item {
        (A::claim_back(&mut self.a, a), B::claim_back(&mut self.b, b))
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {
    fn len(&self) -> usize {
        A::len(&self.a).min(B::len(&self.b))
    }
}

#[derive(Clone)]
pub struct Rev<I> {
    inner: I,
}

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    type Token = I::Token;
    const PURE: bool = I::PURE;
    fn probe(&mut self) -> Option<I::Token> {
        I::probe_back(&mut self.inner)
    }
    fn claim(&mut self, token: I::Token) -> I::Item {
        I::claim_back(&mut self.inner, token)
    }
    fn pass(&mut self, n: usize) {
        I::pass_back(&mut self.inner, n)
    }
    fn has_wrapped(&mut self) -> bool {
        I::has_wrapped(&mut self.inner)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn probe_back(&mut self) -> Option<I::Token> {
        I::probe(&mut self.inner)
    }
    fn claim_back(&mut self, token: I::Token) -> I::Item {
        I::claim(&mut self.inner, token)
    }
    fn pass_back(&mut self, n: usize) {
        I::pass(&mut self.inner, n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        I::len(&self.inner)
    }
}
