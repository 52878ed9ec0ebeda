//! `std::array`.

pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut f: F) -> [T; N] {
    let mut array: [T; N] = uninitialised();
    for index in 0..N {
        array[index] = f(index);
    }
    array
}

pub type IntoIter<T, const N: usize> = Indexed<[T; N]>;

pub type TryFromSliceError = OutOfRange;

pub fn repeat<T: Clone, const N: usize>(value: T) -> [T; N] {
    from_fn(|_| T::clone(&value))
}

impl<T, const N: usize> [T; N] {
    pub fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        from_fn(|index| f(self[index]))
    }
    pub fn each_ref(&self) -> [&T; N] {
        from_fn(|index| &self[index])
    }
    pub fn each_mut(&mut self) -> [&mut T; N] {
        from_fn(|index| &mut self[index])
    }
    pub fn as_slice(&self) -> &[T] {
        self
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}

impl<T, const N: usize> Source for [T; N] {
    type Item = T;
    fn at(&self, index: usize) -> T {
        self[index]
    }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = Indexed<Self>;
    fn into_iter(self) -> Indexed<Self> {
        Indexed { source: self, indices: 0..N }
    }
}

impl<T, const N: usize> IntoIterator for &[T; N] {
    type Item = &T;
    type IntoIter = Iter<T>;
    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T, const N: usize> IntoIterator for &mut [T; N] {
    type Item = &mut T;
    type IntoIter = IterMut<T>;
    fn into_iter(self) -> IterMut<T> {
        self.iter_mut()
    }
}
