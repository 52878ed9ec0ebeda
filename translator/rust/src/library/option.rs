//! `Option` and `Result`.

#[derive(Clone, Copy, PartialEq, PartialOrd, Ord, Default)]
pub enum Option<T> {
    #[default]
    None,
    Some(T),
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Ord)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

/// `Some(value)` or `None`, without a branch.
#[intrinsic]
fn some_if<T>(is_some: bool, value: T) -> Option<T> {}

/// What is in a `Some`. That of a `None` is unspecified.
#[intrinsic]
fn payload<T>(option: Option<T>) -> T {}

impl bool {
    pub fn then<T>(self, f: impl FnOnce() -> T) -> Option<T> {
        if self { Some(f()) } else { None }
    }
    pub fn then_some<T>(self, value: T) -> Option<T> {
        some_if(self, value)
    }
}

impl<T> Option<T> {
    pub fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }
    pub fn is_none(&self) -> bool {
        !self.is_some()
    }
}

impl<T> Option<T> {
    #[intrinsic]
    pub fn expect(self, message: &str) -> T {}
    pub fn unwrap(self) -> T {
        self.expect("called `unwrap` on `None`")
    }
    pub fn unwrap_unchecked(self) -> T {
        self.unwrap()
    }
    pub fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }
    pub fn unwrap_or_else(self, f: impl FnOnce() -> T) -> T {
        if let Some(value) = self { value } else { f() }
    }
    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(T::default)
    }
    pub fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }
    pub fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }
    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        Some(f(self?))
    }
    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Some(value) = self { f(value) } else { default }
    }
    pub fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        if let Some(value) = self { f(value) } else { default() }
    }
    pub fn inspect(self, f: impl FnOnce(&T)) -> Self {
        f(&self?);
        self
    }
    pub fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.map_or(Err(error), Ok)
    }
    pub fn ok_or_else<E, F: FnOnce() -> E>(self, f: F) -> Result<T, E> {
        self.map_or_else(|| Err(f()), Ok)
    }
    pub fn and<U>(self, other: Option<U>) -> Option<U> {
        self.map_or(None, |_| other)
    }
    pub fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        f(self?)
    }
    pub fn filter(self, keep: impl FnOnce(&T) -> bool) -> Self {
        some_if(keep(&self?), payload(self))
    }
    pub fn or(self, other: Self) -> Self {
        if self.is_some() { self } else { other }
    }
    pub fn or_else(self, f: impl FnOnce() -> Self) -> Self {
        if self.is_some() { self } else { f() }
    }
    pub fn xor(self, other: Self) -> Self {
        if self.is_some() && other.is_some() { None } else { self.or(other) }
    }
    pub fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }
}

impl<T> Option<T> {
    pub fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }
    pub fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }
    pub fn take(&mut self) -> Self {
        replace(self, None)
    }
    pub fn take_if(&mut self, test: impl FnOnce(&mut T) -> bool) -> Self {
        if self.as_mut().is_some_and(test) { self.take() } else { None }
    }
    pub fn iter_mut(&mut self) -> Take<Indexed<[&mut T; 1]>> {
        self.as_mut().into_iter()
    }
    pub fn replace(&mut self, value: T) -> Self {
        replace(self, Some(value))
    }
    pub fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        payload(self.as_mut())
    }
    pub fn get_or_insert(&mut self, value: T) -> &mut T {
        self.insert(self.unwrap_or(value))
    }
    pub fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(T::default)
    }
    pub fn get_or_insert_with(&mut self, f: impl FnOnce() -> T) -> &mut T {
        self.insert(self.unwrap_or_else(f))
    }
    pub fn iter(&self) -> Take<Indexed<[&T; 1]>> {
        self.as_ref().into_iter()
    }
}

impl<T, R: Reference<Target = T>> Option<R> {
    pub fn copied(self) -> Option<T> {
        Some(*self?)
    }
    pub fn cloned(self) -> Option<T> {
        Some(T::clone(self?))
    }
}

impl<T: Deref> Option<T> {
    pub fn as_deref(&self) -> Option<&T::Target> {
        self.as_ref().map(T::deref)
    }
    pub fn as_deref_mut(&mut self) -> Option<&mut T::Target> {
        self.as_mut().map(T::deref_mut)
    }
}

impl<T, E> Option<Result<T, E>> {
    pub fn transpose(self) -> Result<Option<T>, E> {
        self.map_or(Ok(None), |result| result.map(Some))
    }
}

impl<T> Option<Option<T>> {
    pub fn flatten(self) -> Option<T> {
        self?
    }
}

impl<A, B> Option<(A, B)> {
    pub fn unzip(self) -> (Option<A>, Option<B>) {
        (self.map(|both| both.0), self.map(|both| both.1))
    }
}

impl<T> IntoIterator for &Option<T> {
    type Item = &T;
    type IntoIter = Take<Indexed<[&T; 1]>>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> IntoIterator for &mut Option<T> {
    type Item = &mut T;
    type IntoIter = Take<Indexed<[&mut T; 1]>>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T, E> IntoIterator for Result<T, E> {
    type Item = T;
    type IntoIter = Take<Indexed<[T; 1]>>;
    fn into_iter(self) -> Self::IntoIter {
        self.ok().into_iter()
    }
}

impl<T> IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = Take<Indexed<[T; 1]>>;
    fn into_iter(self) -> Self::IntoIter {
        once(payload(self)).take(self.is_some() as usize)
    }
}

impl<T, E> Result<T, E> {
    #[intrinsic]
    pub fn expect(self, message: &str) -> T {}
    pub fn unwrap(self) -> T {
        self.expect("called `unwrap` on `Err`")
    }
    pub fn unwrap_err(self) -> E {
        self.err().expect("called `unwrap_err` on `Ok`")
    }
    pub fn or<D>(self, other: Result<T, D>) -> Result<T, D> {
        self.map_or(other, Ok)
    }
    pub fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        self.map(f).unwrap_or_else(default)
    }
    pub fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }
    pub fn is_err(&self) -> bool {
        !self.is_ok()
    }
    pub fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.ok().is_some_and(test)
    }
    pub fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        self.err().is_some_and(test)
    }
    pub fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    pub fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    pub fn inspect(self, f: impl FnOnce(&T)) -> Self {
        self.ok().inspect(f);
        self
    }
    pub fn inspect_err(self, f: impl FnOnce(&E)) -> Self {
        self.err().inspect(f);
        self
    }
    pub fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }
    pub fn or_else<D, F: FnOnce(E) -> Result<T, D>>(self, f: F) -> Result<T, D> {
        self.map_or_else(f, Ok)
    }
    pub fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }
    pub fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }
    pub fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }
    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }
    pub fn unwrap_or_else(self, f: impl FnOnce(E) -> T) -> T {
        match self {
            Ok(value) => value,
            Err(error) => f(error),
        }
    }
    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        Ok(f(self?))
    }
    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.ok().map_or(default, f)
    }
    pub fn map_err<D, F: FnOnce(E) -> D>(self, f: F) -> Result<T, D> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(f(error)),
        }
    }
    pub fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        f(self?)
    }
}

impl<T, E, R: Reference<Target = T>> Result<R, E> {
    pub fn copied(self) -> Result<T, E> {
        Ok(*self?)
    }
    pub fn cloned(self) -> Result<T, E> {
        Ok(T::clone(self?))
    }
}

impl<T, E> Result<Result<T, E>, E> {
    pub fn flatten(self) -> Result<T, E> {
        self?
    }
}

impl<T, E> Result<Option<T>, E> {
    pub fn transpose(self) -> Option<Result<T, E>> {
        self.map_or_else(|error| Some(Err(error)), |option| option.map(Ok))
    }
}

/// What `try_fold` goes on or stops with.
trait Try {
    type Output;
    fn from_output(value: Self::Output) -> Self;
    fn output(self) -> Option<Self::Output>;
}

impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    fn from_output(value: C) -> Self {
        Self::Continue(value)
    }
    fn output(self) -> Option<C> {
        self.continue_value()
    }
}

impl<T> Try for Option<T> {
    type Output = T;
    fn from_output(value: T) -> Self {
        Some(value)
    }
    fn output(self) -> Self {
        self
    }
}

impl<T, E> Try for Result<T, E> {
    type Output = T;
    fn from_output(value: T) -> Self {
        Ok(value)
    }
    fn output(self) -> Option<T> {
        self.ok()
    }
}

/// What `total` makes of the items, unless one of them is `None`.
fn unless_none<I: Iterator<Item = Option<U>>, U, T>(
    items: I,
    total: impl FnOnce(&mut UpToNone<I>) -> T,
) -> Option<T> {
    let mut items = UpToNone { inner: items, is_whole: true };
    let total = total(&mut items);
    some_if(items.is_whole, total)
}

struct UpToNone<I> {
    inner: I,
    is_whole: bool,
}

impl<I: Iterator<Item = Option<U>>, U> Iterator for UpToNone<I> {
    type Item = U;
    fn next(&mut self) -> Option<U> {
        let item = I::next(&mut self.inner)?;
        self.is_whole &= item.is_some();
        item
    }
}

impl<T: Sum<U>, U> Sum<Option<U>> for Option<T> {
    fn sum<I: Iterator<Item = Option<U>>>(items: I) -> Self {
        unless_none(items, |items| T::sum(items))
    }
}

impl<T: Product<U>, U> Product<Option<U>> for Option<T> {
    fn product<I: Iterator<Item = Option<U>>>(items: I) -> Self {
        unless_none(items, |items| T::product(items))
    }
}
