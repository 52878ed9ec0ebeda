//! `std::slice`. Its iterators are in `indexed.rs`.

/// `&[T]` or `&mut [T]`.
trait SliceRef {
    type ElementRef;
}

impl<T> SliceRef for &[T] {
    type ElementRef = &T;
}

impl<T> SliceRef for &mut [T] {
    type ElementRef = &mut T;
}

/// `&slice[index]`, without a check.
#[intrinsic]
fn element_at<R: SliceRef>(slice: R, index: usize) -> R::ElementRef {}

/// `&slice[start..end]`, without a check.
#[intrinsic]
fn part_of<R>(slice: R, start: usize, end: usize) -> R {}

pub fn from_ref<T>(value: &T) -> &[T] {
    convert::<&T, &[T; 1]>(value)
}

pub fn from_mut<T>(value: &mut T) -> &mut [T] {
    convert::<&mut T, &mut [T; 1]>(value)
}

/// What `get` takes.
trait SliceIndex<R> {
    type Output;
    fn pick(self, slice: R) -> Option<Self::Output>;
}

impl<R: SliceRef> SliceIndex<R> for usize {
    type Output = R::ElementRef;
    fn pick(self, slice: R) -> Option<R::ElementRef> {
        some_if(self < slice.len(), element_at(slice, self))
    }
}

impl<R, I: SliceRange> SliceIndex<R> for I {
    type Output = R;
    fn pick(self, slice: R) -> Option<R> {
        let Range { start, end } = self.within(slice.len());
        some_if((start <= end) & (end <= slice.len()), part_of(slice, start, end))
    }
}

impl<T> [T] {
    #[intrinsic]
    pub fn len(&self) -> usize {}
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> [T] {
    pub fn iter(&self) -> Iter<T> {
        Indexed { source: self, indices: 0..self.len() }
    }
    pub fn iter_mut(&mut self) -> IterMut<T> {
        Indexed { source: self, indices: 0..self.len() }
    }
    pub fn windows(&self, size: usize) -> Windows<T> {
        assert!(size != 0, "the size of a window is zero");
        let indices = 0..self.len().saturating_sub(size - 1);
        Indexed { source: Pieces { slice: self, stride: 1, size }, indices }
    }
    pub fn array_windows<const N: usize>(&self) -> impl Iterator<Item = &[T; N]> {
        self.windows(N).map(convert)
    }
    pub fn rchunks(&self, size: usize) -> impl Iterator {
        chunks_from_the_end(self, size)
    }
    pub fn rchunks_mut(&mut self, size: usize) -> impl Iterator {
        chunks_from_the_end(self, size)
    }
    pub fn chunks(&self, size: usize) -> Chunks<T> {
        chunks_of(self, size)
    }
    pub fn chunks_mut(&mut self, size: usize) -> ChunksMut<T> {
        chunks_of(self, size)
    }
    pub fn chunks_exact(&self, size: usize) -> ChunksExact<T> {
        chunks_of(self, size)
    }
    pub fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<T> {
        chunks_of(self, size)
    }
}

impl<T> [T] {
    pub fn get<I: SliceIndex<&[T]>>(&self, index: I) -> Option<I::Output> {
        index.pick(self)
    }
    pub fn get_mut<I: SliceIndex<&mut [T]>>(&mut self, index: I) -> Option<I::Output> {
        index.pick(self)
    }
    pub fn get_unchecked<I: SliceIndex<&[T]>>(&self, index: I) -> I::Output {
        index.pick(self).expect("the index of `get_unchecked` is out of range")
    }
    pub fn get_unchecked_mut<I: SliceIndex<&mut [T]>>(&mut self, index: I) -> I::Output {
        index.pick(self).expect("the index of `get_unchecked_mut` is out of range")
    }
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        indices: [usize; N],
    ) -> Result<[&mut T; N], ()> {
        let are_apart =
            (0..N).all(|at| indices[at] < self.len() && !indices[..at].contains(&indices[at]));
        are_apart.then(|| indices.map(|index| element_at(self, index))).ok_or(())
    }
    pub fn first(&self) -> Option<&T> {
        self.get(0)
    }
    pub fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }
    pub fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }
    pub fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len() - 1)
    }
    pub fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        (&self[..mid], &self[mid..])
    }
    pub fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        (&mut self[..mid], &mut self[mid..])
    }
    pub fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
        self.get(..mid).zip(self.get(mid..))
    }
    pub fn split_at_mut_checked(&mut self, mid: usize) -> Option<(&mut [T], &mut [T])> {
        self.get_mut(..mid).zip(self.get_mut(mid..))
    }
    pub fn split_first(&self) -> Option<(&T, &[T])> {
        self.first().zip(self.get(1..))
    }
    pub fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        self.first_mut().zip(self.get_mut(1..))
    }
    pub fn split_last(&self) -> Option<(&T, &[T])> {
        self.last().zip(self.get(..self.len() - 1))
    }
    pub fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        self.last_mut().zip(self.get_mut(..self.len() - 1))
    }
}

impl<T> [T] {
    pub fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
        self.try_into().ok()
    }
    pub fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        self.try_into().ok()
    }
    pub fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        self.first_chunk().zip(self.get(N..))
    }
    pub fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        self.first_chunk_mut().zip(self.get_mut(N..))
    }
    pub fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        self.get(..self.len() - N).zip(self.last_chunk())
    }
    pub fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        self.get_mut(..self.len() - N).zip(self.last_chunk_mut())
    }
    pub fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        self.get_mut(self.len() - N..).map(convert)
    }
    pub fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        self.get(..N).map(convert)
    }
    pub fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        self.get_mut(..N).map(convert)
    }
    pub fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        self.get(self.len() - N..).map(convert)
    }
    pub fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        (convert(self), &self[self.len() / N * N..])
    }
    pub fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        (convert(self), &mut self[self.len() / N * N..])
    }
}

impl<T, const N: usize> [[T; N]] {
    pub fn as_flattened(&self) -> &[T] {
        convert(self)
    }
    pub fn as_flattened_mut(&mut self) -> &mut [T] {
        convert(self)
    }
}

impl<T> [T] {
    pub fn swap(&mut self, a: usize, b: usize) {
        swap(&mut self[a], &mut self[b])
    }
    pub fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            self.swap(index, self.len() - 1 - index);
        }
    }
    pub fn fill(&mut self, value: T) {
        self.fill_with(|| T::clone(&value))
    }
    pub fn fill_with(&mut self, mut f: impl FnMut() -> T) {
        for element in self {
            *element = f();
        }
    }
    pub fn copy_from_slice(&mut self, source: &[T]) {
        assert!(self.len() == source.len(), "the slices of `copy_from_slice` differ in length");
        for index in 0..self.len() {
            *element_at(self, index) = *element_at(source, index);
        }
    }
    pub fn clone_from_slice(&mut self, source: &[T]) {
        assert!(self.len() == source.len(), "the slices of `clone_from_slice` differ in length");
        zip(self, source).for_each(|(to, from)| T::clone_from(to, from))
    }
    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "the slices of `swap_with_slice` differ in length");
        zip(self, other).for_each(|(a, b)| swap(a, b))
    }
    pub fn copy_within<R: SliceRange>(&mut self, range: R, to: usize) {
        let range = range.within(self.len());
        let pairs = zip(&mut self[to..][..range.len()], &self[range]);
        let copy = |(to, from): (&mut T, &T)| *to = *from;
        if to <= range.start { pairs.for_each(copy) } else { pairs.rev().for_each(copy) }
    }
    pub fn rotate_left(&mut self, by: usize) {
        self[..by].reverse();
        self[by..].reverse();
        self.reverse()
    }
    pub fn rotate_right(&mut self, by: usize) {
        self.rotate_left(self[by..].len())
    }
}

impl<T> [T] {
    pub fn contains(&self, value: &T) -> bool {
        self.iter().any(|element| element == value)
    }
    pub fn starts_with(&self, start: &[T]) -> bool {
        self.get(..start.len()).is_some_and(|own| own == start)
    }
    pub fn ends_with(&self, end: &[T]) -> bool {
        self.get(self.len() - end.len()..).is_some_and(|own| own == end)
    }
    pub fn strip_prefix<P: Sequence<Element = T>>(&self, start: &P) -> Option<&[T]> {
        self.starts_with(start).then(|| &self[start.len()..])
    }
    pub fn strip_suffix<P: Sequence<Element = T>>(&self, end: &P) -> Option<&[T]> {
        self.ends_with(end).then(|| &self[..self.len() - end.len()])
    }
    pub fn is_sorted_by_key<K>(&self, key: impl FnMut(&T) -> K) -> bool {
        self.iter().is_sorted_by_key(key)
    }
    pub fn is_sorted(&self) -> bool {
        self.is_sorted_by(|a, b| a <= b)
    }
    pub fn is_sorted_by(&self, mut in_order: impl FnMut(&T, &T) -> bool) -> bool {
        self.windows(2).all(|pair| in_order(&pair[0], &pair[1]))
    }
    pub fn sort_by(&mut self, mut order: impl FnMut(&T, &T) -> Ordering) {
        self.sort_with(|a, b| order(a, b).is_lt())
    }
    /// An insertion sort, which suits the few elements that one thread has.
    fn sort_with(&mut self, mut is_less: impl FnMut(&T, &T) -> bool) {
        for end in 1..self.len() {
            let (value, mut at) = (self[end], end);
            while at > 0 && is_less(&value, &self[at - 1]) {
                self[at] = self[at - 1];
                at -= 1;
            }
            self[at] = value;
        }
    }
    pub fn sort(&mut self)
    where
        T: Ord,
    {
        self.sort_with(PartialOrd::lt)
    }
    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.sort_with(|a, b| key(a) < key(b))
    }
    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort()
    }
    pub fn sort_unstable_by(&mut self, order: impl FnMut(&T, &T) -> Ordering) {
        self.sort_by(order)
    }
    pub fn sort_unstable_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        self.sort_by_key(key)
    }
    pub fn select_nth_unstable_by(
        &mut self,
        at: usize,
        order: impl FnMut(&T, &T) -> Ordering,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_by(order);
        self.split_around(at)
    }
    pub fn select_nth_unstable_by_key<K: Ord>(
        &mut self,
        at: usize,
        key: impl FnMut(&T) -> K,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_by_key(key);
        self.split_around(at)
    }
    fn split_around(&mut self, at: usize) -> (&mut [T], &mut T, &mut [T]) {
        (&mut self[..at], &mut self[at], &mut self[at + 1..])
    }
    pub fn select_nth_unstable(&mut self, at: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.sort();
        self.split_around(at)
    }
    /// Finds the last of several equal elements.
    pub fn binary_search_by(&self, mut order: impl FnMut(&T) -> Ordering) -> Result<usize, usize> {
        let (mut first, mut len) = (0, self.len());
        if len == 0 {
            return Err(0);
        }
        while len > 1 {
            let half = len / 2;
            first += if order(&self[first + half]).is_gt() { 0 } else { half };
            len -= half;
        }
        let found = order(&self[first]);
        if found.is_eq() { Ok(first) } else { Err(first + found.is_lt() as usize) }
    }
    pub fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|element| Ord::cmp(element, value))
    }
    pub fn binary_search_by_key<K: Ord>(
        &self,
        value: &K,
        mut key: impl FnMut(&T) -> K,
    ) -> Result<usize, usize> {
        self.binary_search_by(|element| Ord::cmp(&key(element), value))
    }
    pub fn partition_point(&self, mut is_before: impl FnMut(&T) -> bool) -> usize {
        let search = self.binary_search_by(|element| {
            let before = is_before(element);
            order(before, !before)
        });
        search.unwrap_or_else(identity)
    }
}
