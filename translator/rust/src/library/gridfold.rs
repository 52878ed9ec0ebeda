//! Gridfold's prelude, as `runtime/src/kernel` declares it to rustc.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Idx3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

pub trait Plain: Copy {}

trait Atomic {}

impl<T: OneOf<(i32, u32, i64, u64, isize, usize, f32, f64)>> Atomic for T {}

trait AtomicInteger {}

impl<T: OneOf<(i32, u32, i64, u64, isize, usize)>> AtomicInteger for T {}

#[intrinsic]
pub fn thread_idx() -> Idx3 {}

#[intrinsic]
pub fn block_idx() -> Idx3 {}

#[intrinsic]
pub fn block_dim() -> Idx3 {}

#[intrinsic]
pub fn grid_dim() -> Idx3 {}

#[intrinsic]
pub fn global_idx() -> Idx3 {}

#[intrinsic]
pub fn sync_threads() {}

#[intrinsic]
pub fn sync_threads_count(predicate: bool) -> u32 {}

#[intrinsic]
pub fn sync_threads_and(predicate: bool) -> bool {}

#[intrinsic]
pub fn sync_threads_or(predicate: bool) -> bool {}

#[intrinsic]
pub fn thread_fence() {}

#[intrinsic]
pub fn atomic_add<T: Atomic>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_sub<T: Atomic>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_min<T: Atomic>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_max<T: Atomic>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_swap<T: Atomic>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_and<T: AtomicInteger>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_or<T: AtomicInteger>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_xor<T: AtomicInteger>(place: &mut T, value: T) -> T {}

#[intrinsic]
pub fn atomic_cas<T: Atomic>(place: &mut T, expected: T, new: T) -> T {}

#[intrinsic]
pub fn atomic_inc(place: &mut u32, limit: u32) -> u32 {}

#[intrinsic]
pub fn atomic_dec(place: &mut u32, limit: u32) -> u32 {}

#[intrinsic]
pub fn atomic_load<T: Atomic>(place: &T) -> T {}

#[intrinsic]
pub fn atomic_store<T: Atomic>(place: &mut T, value: T) {}

#[intrinsic]
pub fn shared<T: Plain>() -> &mut T {}

#[intrinsic]
pub fn shared_array<T: Plain>(len: usize) -> &mut [T] {}

#[intrinsic]
pub fn local_array<T>(value: T, len: usize) -> &mut [T] {}

#[intrinsic]
pub fn dynamic_shared<T: Plain>() -> &mut [T] {}

#[intrinsic]
pub fn cast_slice<U: Plain>(slice: &[impl Plain]) -> &[U] {}

#[intrinsic]
pub fn cast_slice_mut<U: Plain>(slice: &mut [impl Plain]) -> &mut [U] {}

#[intrinsic]
pub fn ptr<T>(slice: &[T]) -> Ptr<T> {}

#[intrinsic]
pub fn ptr_mut<T>(slice: &mut [T]) -> PtrMut<T> {}

pub fn dynamic_shared_at<T: Plain>(byte_offset: usize, len: usize) -> &mut [T] {
    &mut cast_slice_mut(&mut dynamic_shared::<u8>()[byte_offset..])[..len]
}

/// `Ptr<T>` or `PtrMut<T>`.
trait Cursor {}

impl<T> Cursor for Ptr<T> {}

impl<T> Cursor for PtrMut<T> {}

impl<P: Cursor> P {
    #[intrinsic]
    pub fn null() -> P {}
    #[intrinsic]
    pub fn offset(self, count: isize) -> P {}
    #[intrinsic]
    pub fn offset_from(self, origin: P) -> isize {}
    #[intrinsic]
    pub fn addr(self) -> usize {}
    #[intrinsic]
    fn same_address(self, other: P) -> bool {}
    #[intrinsic]
    fn lower_address(self, other: P) -> bool {}
    pub fn is_null(self) -> bool {
        !convert::<P, bool>(self)
    }
}

impl<T> Ptr<T> {
    #[intrinsic]
    pub fn to(place: &T) -> Self {}
    #[intrinsic]
    pub fn cast<U>(self) -> Ptr<U> {}
    #[intrinsic]
    pub fn cast_mut(self) -> PtrMut<T> {}
}

impl<T> PtrMut<T> {
    #[intrinsic]
    pub fn to(place: &mut T) -> Self {}
    #[intrinsic]
    pub fn cast<U>(self) -> PtrMut<U> {}
    #[intrinsic]
    pub fn as_const(self) -> Ptr<T> {}
}

impl<T> Index<isize> for Ptr<T> {
    type Output = T;
    fn index(&self, index: isize) -> &T {
        &(*self)[index]
    }
}

impl<T> Index<isize> for PtrMut<T> {
    type Output = T;
    fn index(&self, index: isize) -> &T {
        &(*self)[index]
    }
}

impl<T> IndexMut<isize> for PtrMut<T> {
    fn index_mut(&mut self, index: isize) -> &mut T {
        &mut (*self)[index]
    }
}

impl<P: Cursor> Clone for P {
    fn clone(&self) -> P {
        *self
    }
}

impl<P: Cursor> PartialEq for P {
    fn eq(&self, other: &P) -> bool {
        self.same_address(*other)
    }
}

impl<P: Cursor> PartialOrd for P {
    fn partial_cmp(&self, other: &P) -> Option<Ordering> {
        Some(order(self < other, self > other))
    }
    fn lt(&self, other: &P) -> bool {
        self.lower_address(*other)
    }
    fn gt(&self, other: &P) -> bool {
        other.lower_address(*self)
    }
    fn le(&self, other: &P) -> bool {
        !other.lower_address(*self)
    }
    fn ge(&self, other: &P) -> bool {
        !self.lower_address(*other)
    }
}
