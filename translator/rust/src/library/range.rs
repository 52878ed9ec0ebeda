//! `std::ops`: the range types.

#[derive(Clone, PartialEq, Default)]
pub struct Range<T> {
    pub start: T,
    pub end: T,
}

#[derive(Clone, PartialEq)]
pub struct RangeInclusive<T> {
    start: T,
    end: T,
    /// Whether `start` or `end` has wrapped round.
    wrapped: bool,
}

#[derive(Clone, PartialEq)]
pub struct RangeFrom<T> {
    pub start: T,
}

#[derive(Clone, Copy, PartialEq)]
pub struct RangeTo<T> {
    pub end: T,
}

#[derive(Clone, Copy, PartialEq)]
pub struct RangeToInclusive<T> {
    pub end: T,
}

#[derive(Clone, Copy, PartialEq)]
pub struct RangeFull;

impl<T> Range<T> {
    pub fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item < self.end)
    }
    pub fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

impl<T> RangeInclusive<T> {
    pub fn new(start: T, end: T) -> Self {
        Self { start, end, wrapped: false }
    }
    pub fn into_inner(self) -> (T, T) {
        (self.start, self.end)
    }
    pub fn start(&self) -> &T {
        &self.start
    }
    pub fn end(&self) -> &T {
        &self.end
    }
    pub fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item <= self.end) & !self.wrapped
    }
    pub fn is_empty(&self) -> bool {
        !((self.start <= self.end) & !self.wrapped)
    }
}

impl<T> RangeFrom<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item
    }
}

impl<T> RangeTo<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item < self.end
    }
}

impl<T> RangeToInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item <= self.end
    }
}

/// `start + step`, and whether that passed the largest `T`.
fn advance<T>(start: T, step: usize) -> (T, bool) {
    let is_huge = step > !(0 as T::Unsigned) as usize;
    (start + step as T, is_huge | (start > T::MAX - step as T))
}

impl<T: Integer> Iterator for Range<T> {
    type Item = T;
    type Token = ();
    const PURE: bool = true;
    const COUNTED: bool = T::BITS <= usize::BITS;
    fn probe(&mut self) -> Option<()> {
        some_if(self.start < self.end, ())
    }
    fn claim(&mut self, _: ()) -> T {
        let item = self.start;
        self.start += 1;
        item
    }
    fn pass(&mut self, n: usize) {
        let (next, wrapped) = advance(self.start, n);
        self.start = if wrapped { T::MAX } else { next };
    }
    fn stride(&mut self, _: (), step: usize) -> (T, bool) {
        let (item, (next, wrapped)) = (self.start, advance(self.start, step));
        self.start = next;
        (item, wrapped)
    }
    fn nth(&mut self, n: usize) -> Option<T> {
        self.pass(n);
        self.start = self.start.min(self.end);
        self.next()
    }
    fn count(self) -> usize {
        self.len()
    }
    fn keep(&mut self, n: usize) {
        self.end = self.start + n.min(self.len()) as T;
    }
    fn left(&self) -> usize {
        self.len()
    }
}

impl<T: Integer> DoubleEndedIterator for Range<T> {
    fn probe_back(&mut self) -> Option<()> {
        some_if(self.start < self.end, ())
    }
    fn claim_back(&mut self, _: ()) -> T {
        self.end -= 1;
        self.end
    }
    fn nth_back(&mut self, n: usize) -> Option<T> {
        self.pass_back(n);
        self.end = self.end.max(self.start);
        self.next_back()
    }
    fn pass_back(&mut self, n: usize) {
        // The length of a range of 128-bit integers may not fit a `usize`.
        let is_long = T::BITS > usize::BITS
            && self.start < self.end
            && (self.end - self.start) as u128 > n as u128;
        self.end -= if is_long { n } else { n.min(self.len()) } as T;
    }
}

impl<T: Integer> ExactSizeIterator for Range<T> {
    fn len(&self) -> usize {
        if self.start < self.end { (self.end - self.start) as T::Unsigned as usize } else { 0 }
    }
}

impl<T: Integer> Iterator for RangeInclusive<T> {
    type Item = T;
    type Token = ();
    const PURE: bool = true;
    fn probe(&mut self) -> Option<()> {
        some_if((self.start <= self.end) & !self.wrapped, ())
    }
    fn claim(&mut self, _: ()) -> T {
        let item = self.start;
        (self.start, self.wrapped) = (item + 1, item == T::MAX);
        item
    }
    fn pass(&mut self, n: usize) {
        let (next, wrapped) = advance(self.start, n);
        (self.start, self.wrapped) = (next, self.wrapped | wrapped);
    }
    fn has_wrapped(&mut self) -> bool {
        replace(&mut self.wrapped, false)
    }
}

impl<T: Integer> DoubleEndedIterator for RangeInclusive<T> {
    fn probe_back(&mut self) -> Option<()> {
        self.probe()
    }
    fn claim_back(&mut self, _: ()) -> T {
        let item = self.end;
        (self.end, self.wrapped) = (item - 1, item == T::MIN);
        item
    }
    fn pass_back(&mut self, n: usize) {
        self.wrapped |= (n > !(0 as T::Unsigned) as usize) | (self.end < T::MIN + n as T);
        self.end -= n as T;
    }
}

impl<T: Integer> ExactSizeIterator for RangeInclusive<T> {
    fn len(&self) -> usize {
        if self.is_empty() { 0 } else { (self.end - self.start) as T::Unsigned as usize + 1 }
    }
}

impl<T: Integer> Iterator for RangeFrom<T> {
    type Item = T;
    type Token = ();
    const PURE: bool = true;
    fn probe(&mut self) -> Option<()> {
        Some(())
    }
    fn claim(&mut self, _: ()) -> T {
        let item = self.start;
        self.start += 1;
        item
    }
    fn pass(&mut self, n: usize) {
        self.start += n as T;
    }
}

/// The ranges that pick a part of a slice.
trait SliceRange {
    /// The half-open range that is meant in a slice of `len` elements.
    fn within(self, len: usize) -> Range<usize>;
}

impl SliceRange for Range<usize> {
    fn within(self, _: usize) -> Range<usize> {
        self
    }
}

impl SliceRange for RangeInclusive<usize> {
    fn within(self, _: usize) -> Range<usize> {
        self.start..self.end.saturating_add(1)
    }
}

impl SliceRange for RangeFrom<usize> {
    fn within(self, len: usize) -> Range<usize> {
        self.start..len
    }
}

impl SliceRange for RangeTo<usize> {
    fn within(self, _: usize) -> Range<usize> {
        0..self.end
    }
}

impl SliceRange for RangeToInclusive<usize> {
    fn within(self, _: usize) -> Range<usize> {
        0..self.end.saturating_add(1)
    }
}

impl SliceRange for RangeFull {
    fn within(self, len: usize) -> Range<usize> {
        0..len
    }
}
