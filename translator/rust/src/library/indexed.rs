//! `std::slice`: the iterators, which all count positions.

impl<R: SliceRef> IntoIterator for R {
    type Item = R::ElementRef;
    type IntoIter = Indexed<R>;
    fn into_iter(self) -> Indexed<R> {
        Indexed { source: self, indices: 0..self.len() }
    }
}

/// What has an item at each position.
trait Source {
    type Item;
    fn at(&self, index: usize) -> Self::Item;
}

impl<R: SliceRef> Source for R {
    type Item = R::ElementRef;
    fn at(&self, index: usize) -> R::ElementRef {
        element_at(*self, index)
    }
}

/// Parts of `size` elements, `stride` apart. Unless they are `EXACT`, the last may be shorter.
#[derive(Clone)]
struct Pieces<R, const EXACT: bool> {
    slice: R,
    stride: usize,
    size: usize,
}

impl<R, const EXACT: bool> Source for Pieces<R, EXACT> {
    type Item = R;
    fn at(&self, index: usize) -> R {
        let start = index * self.stride;
        let size = if EXACT { self.size } else { self.size.min(self.slice.len() - start) };
        part_of(self.slice, start, start + size)
    }
}

fn chunks_of<R, const EXACT: bool>(slice: R, size: usize) -> Indexed<Pieces<R, EXACT>> {
    assert!(size != 0, "the size of a chunk is zero");
    let count = if EXACT { slice.len() / size } else { slice.len().div_ceil(size) };
    Indexed { source: Pieces { slice, stride: size, size }, indices: 0..count }
}

fn chunks_from_the_end<R>(slice: R, size: usize) -> impl Iterator {
    let ends = (0..slice.chunks(size).len()).map(move |index| slice.len() - index * size);
    ends.map(move |end| part_of(slice, end.saturating_sub(size), end))
}

#[derive(Clone)]
struct Indexed<S> {
    source: S,
    indices: Range<usize>,
}

pub type Iter<T> = Indexed<&[T]>;

pub type IterMut<T> = Indexed<&mut [T]>;

pub type Windows<T> = Indexed<Pieces<&[T], true>>;

pub type Chunks<T> = Indexed<Pieces<&[T], false>>;

pub type ChunksMut<T> = Indexed<Pieces<&mut [T], false>>;

pub type ChunksExact<T> = Indexed<Pieces<&[T], true>>;

pub type ChunksExactMut<T> = Indexed<Pieces<&mut [T], true>>;

impl<R> Indexed<Pieces<R, true>> {
    pub fn remainder(&self) -> R {
        let Pieces { slice, size, .. } = self.source;
        part_of(slice, slice.len() / size * size, slice.len())
    }
    pub fn into_remainder(self) -> R {
        self.remainder()
    }
}

impl<T> Indexed<&[T]> {
    pub fn as_slice(&self) -> &[T] {
        part_of(self.source, self.indices.end - self.indices.len(), self.indices.end)
    }
}

impl<T> Indexed<&mut [T]> {
    pub fn into_slice(self) -> &mut [T] {
        part_of(self.source, self.indices.end - self.indices.len(), self.indices.end)
    }
}

impl<S: Source> Iterator for Indexed<S> {
    type Item = S::Item;
    type Token = ();
    const PURE: bool = true;
    const COUNTED: bool = true;
    fn probe(&mut self) -> Option<()> {
        self.indices.probe()
    }
    fn claim(&mut self, _: ()) -> S::Item {
        S::at(&self.source, self.indices.claim(()))
    }
    fn pass(&mut self, n: usize) {
        self.indices.pass(n)
    }
    fn stride(&mut self, _: (), step: usize) -> (S::Item, bool) {
        let (index, done) = self.indices.stride((), step);
        (S::at(&self.source, index), done)
    }
    fn count(self) -> usize {
        self.indices.len()
    }
    fn keep(&mut self, n: usize) {
        self.indices.keep(n)
    }
    fn left(&self) -> usize {
        self.indices.len()
    }
}

impl<S: Source> DoubleEndedIterator for Indexed<S> {
    fn probe_back(&mut self) -> Option<()> {
        self.indices.probe_back()
    }
    fn claim_back(&mut self, _: ()) -> S::Item {
        S::at(&self.source, self.indices.claim_back(()))
    }
    fn pass_back(&mut self, n: usize) {
        self.indices.pass_back(n)
    }
}

impl<S: Source> ExactSizeIterator for Indexed<S> {
    fn len(&self) -> usize {
        self.indices.len()
    }
}
