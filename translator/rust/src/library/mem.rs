//! `std::mem`, and the traits that say how values are made and copied.

#[intrinsic]
pub fn size_of<T>() -> usize {}

#[intrinsic]
pub fn align_of<T>() -> usize {}

#[intrinsic]
fn uninitialised<T>() -> T {}

#[intrinsic]
fn all_zero<T>() -> T {}

pub fn zeroed<T: Plain>() -> T {
    all_zero()
}

#[intrinsic]
fn reinterpret<T, U>(value: T) -> U {}

#[intrinsic]
fn convert<T, U>(value: T) -> U {}

pub fn size_of_val<T: Measured>(value: &T) -> usize {
    T::size(value)
}

trait Measured {
    fn size(&self) -> usize;
}

impl<T: Plain> Measured for T {
    fn size(&self) -> usize {
        size_of::<T>()
    }
}

impl<T> Measured for [T] {
    fn size(&self) -> usize {
        self.len() * size_of::<T>()
    }
}

#[intrinsic]
pub fn transmute<T: Plain, U: Plain>(value: T) -> U {}

pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

pub fn take<T: Default>(place: &mut T) -> T {
    replace(place, T::default())
}

pub fn drop<T>(_: T) {}

pub fn forget<T>(_: T) {}

/// Reading one before it is written gives an unspecified value.
#[derive(Clone, Copy)]
pub struct MaybeUninit<T> {
    value: T,
}

impl<T> MaybeUninit<T> {
    pub fn new(value: T) -> Self {
        Self { value }
    }
    pub fn uninit() -> Self {
        uninitialised()
    }
    pub fn write(&mut self, value: T) -> &mut T {
        self.value = value;
        &mut self.value
    }
    pub fn assume_init(self) -> T {
        self.value
    }
    pub fn assume_init_ref(&self) -> &T {
        &self.value
    }
    pub fn assume_init_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

trait Primitive {}

impl<T: Number> Primitive for T {}

impl<T: OneOf<(bool, char)>> Primitive for T {}

pub trait Clone {
    fn clone(&self) -> Self;
    fn clone_from(&mut self, source: &Self) {
        *self = Clone::clone(source);
    }
}

#[derived]
impl<T> Clone for T {
    fn clone(&self) -> T {}
}

impl<T: Primitive> Clone for T {
    fn clone(&self) -> T {
        *self
    }
}

impl<T> Clone for &T {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> Self {
        self.each_ref().map(T::clone)
    }
}

pub trait Default {
    fn default() -> Self;
}

#[derived]
impl<T> Default for T {
    fn default() -> T {}
}

impl<T: Primitive> Default for T {
    fn default() -> T {
        all_zero()
    }
}

impl<T: Default, const N: usize> Default for [T; N] {
    fn default() -> Self {
        [(); N].map(|()| T::default())
    }
}
