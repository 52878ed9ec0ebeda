//! `std::marker`.

#[marker]
pub trait Copy: Clone {}

#[marker]
pub trait Sized {}

#[marker]
pub trait Send {}

#[marker]
pub trait Sync {}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Ord)]
pub struct PhantomData<T>;
