//! The integers.

trait OneOf<Choices> {}

trait Number {
    /// The type in which many are summed.
    type Wide;
    const EMPTY_SUM: Self::Wide;
    const UNIT: Self::Wide;
}

impl<T: Integer> Number for T {
    type Wide = T;
    const EMPTY_SUM: T = 0;
    const UNIT: T = 1;
}

trait Integer {
    type Signed;
    type Unsigned;
    type Bytes;
}

impl<T: OneOf<(i8, u8)>> Integer for T {
    type Signed = i8;
    type Unsigned = u8;
    type Bytes = [u8; 1];
}

impl<T: OneOf<(i16, u16)>> Integer for T {
    type Signed = i16;
    type Unsigned = u16;
    type Bytes = [u8; 2];
}

impl<T: OneOf<(i32, u32)>> Integer for T {
    type Signed = i32;
    type Unsigned = u32;
    type Bytes = [u8; 4];
}

impl<T: OneOf<(i64, u64)>> Integer for T {
    type Signed = i64;
    type Unsigned = u64;
    type Bytes = [u8; 8];
}

impl<T: OneOf<(isize, usize)>> Integer for T {
    type Signed = isize;
    type Unsigned = usize;
    type Bytes = [u8; 8];
}

impl<T: OneOf<(i128, u128)>> Integer for T {
    type Signed = i128;
    type Unsigned = u128;
    type Bytes = [u8; 16];
}

impl<T: Integer> T {
    const SIGNED: bool = !(0 as T) < 0;
    pub const BITS: u32 = size_of::<T>() as u32 * 8;
    pub const MAX: T = (!(0 as T::Unsigned) >> T::SIGNED as u32) as T;
    pub const MIN: T = !T::MAX;
    pub fn max_value() -> T {
        T::MAX
    }
    pub fn min_value() -> T {
        T::MIN
    }
}

impl<T: Integer> T {
    #[intrinsic]
    pub fn wrapping_add(self, other: T) -> T {}
    #[intrinsic]
    pub fn wrapping_sub(self, other: T) -> T {}
    #[intrinsic]
    pub fn wrapping_mul(self, other: T) -> T {}
    #[intrinsic]
    pub fn wrapping_div(self, other: T) -> T {}
    #[intrinsic]
    pub fn wrapping_rem(self, other: T) -> T {}
    #[intrinsic]
    pub fn saturating_add(self, other: T) -> T {}
    #[intrinsic]
    pub fn saturating_sub(self, other: T) -> T {}
    #[intrinsic]
    pub fn saturating_mul(self, other: T) -> T {}
    #[intrinsic]
    pub fn div_euclid(self, other: T) -> T {}
    #[intrinsic]
    pub fn rem_euclid(self, other: T) -> T {}
    #[intrinsic]
    pub fn midpoint(self, other: T) -> T {}
    #[intrinsic]
    pub fn pow(self, n: u32) -> T {}
    #[intrinsic]
    pub fn wrapping_pow(self, n: u32) -> T {}
    #[intrinsic]
    pub fn rotate_left(self, n: u32) -> T {}
    #[intrinsic]
    pub fn rotate_right(self, n: u32) -> T {}
    #[intrinsic]
    pub fn count_ones(self) -> u32 {}
    #[intrinsic]
    pub fn leading_zeros(self) -> u32 {}
    #[intrinsic]
    pub fn trailing_zeros(self) -> u32 {}
    #[intrinsic]
    pub fn ilog2(self) -> u32 {}
    #[intrinsic]
    pub fn reverse_bits(self) -> T {}
    #[intrinsic]
    pub fn swap_bytes(self) -> T {}
    #[intrinsic]
    pub fn isqrt(self) -> T {}
    #[intrinsic]
    pub fn abs_diff(self, other: T) -> T::Unsigned {}
}

impl<T: Integer> T {
    pub fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    pub fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    pub fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
    pub fn wrapping_neg(self) -> T {
        0 - self
    }
    pub fn wrapping_shl(self, n: u32) -> T {
        self << n
    }
    pub fn wrapping_shr(self, n: u32) -> T {
        self >> n
    }
    pub fn unbounded_shl(self, n: u32) -> T {
        if n < T::BITS { self << n } else { 0 }
    }
    pub fn unbounded_shr(self, n: u32) -> T {
        if n < T::BITS || T::SIGNED { self >> n.min(T::BITS - 1) } else { 0 }
    }
    pub fn ilog10(self) -> u32 {
        self.ilog(10)
    }
    pub fn ilog(mut self, base: T) -> u32 {
        assert!(self > 0 && base > 1, "a logarithm needs a positive number and a base above 1");
        let mut log = 0;
        while self >= base {
            (self, log) = (self / base, log + 1);
        }
        log
    }
}

impl<T: Integer> T {
    pub fn to_le(self) -> T {
        self
    }
    pub fn to_be(self) -> T {
        self.swap_bytes()
    }
    pub fn from_le(value: T) -> T {
        value
    }
    pub fn from_be(value: T) -> T {
        value.swap_bytes()
    }
    pub fn to_le_bytes(self) -> T::Bytes {
        reinterpret(self)
    }
    pub fn to_ne_bytes(self) -> T::Bytes {
        reinterpret(self)
    }
    pub fn to_be_bytes(self) -> T::Bytes {
        reinterpret(self.swap_bytes())
    }
    pub fn from_le_bytes(bytes: T::Bytes) -> T {
        reinterpret(bytes)
    }
    pub fn from_ne_bytes(bytes: T::Bytes) -> T {
        reinterpret(bytes)
    }
    pub fn from_be_bytes(bytes: T::Bytes) -> T {
        T::from_le_bytes(bytes).swap_bytes()
    }
}

impl<T: Integer> T {
    #[intrinsic]
    fn add_overflows(self, other: T) -> bool {}
    #[intrinsic]
    fn sub_overflows(self, other: T) -> bool {}
    #[intrinsic]
    fn mul_overflows(self, other: T) -> bool {}
    pub fn overflowing_add(self, other: T) -> (T, bool) {
        (self + other, self.add_overflows(other))
    }
    pub fn checked_add(self, other: T) -> Option<T> {
        some_if(!self.add_overflows(other), self + other)
    }
    pub fn overflowing_sub(self, other: T) -> (T, bool) {
        (self - other, self.sub_overflows(other))
    }
    pub fn checked_sub(self, other: T) -> Option<T> {
        some_if(!self.sub_overflows(other), self - other)
    }
    pub fn overflowing_mul(self, other: T) -> (T, bool) {
        (self * other, self.mul_overflows(other))
    }
    pub fn checked_mul(self, other: T) -> Option<T> {
        some_if(!self.mul_overflows(other), self * other)
    }
    pub fn strict_add(self, other: T) -> T {
        self.checked_add(other).expect("`strict_add` overflowed")
    }
    pub fn strict_sub(self, other: T) -> T {
        self.checked_sub(other).expect("`strict_sub` overflowed")
    }
    pub fn strict_mul(self, other: T) -> T {
        self.checked_mul(other).expect("`strict_mul` overflowed")
    }
    pub fn unchecked_add(self, other: T) -> T {
        self + other
    }
    pub fn unchecked_sub(self, other: T) -> T {
        self - other
    }
    pub fn unchecked_mul(self, other: T) -> T {
        self * other
    }
    pub fn overflowing_neg(self) -> (T, bool) {
        T::overflowing_sub(0, self)
    }
    pub fn checked_neg(self) -> Option<T> {
        T::checked_sub(0, self)
    }
    pub fn checked_shl(self, n: u32) -> Option<T> {
        some_if(n < T::BITS, self << n)
    }
    pub fn checked_shr(self, n: u32) -> Option<T> {
        some_if(n < T::BITS, self >> n)
    }
    pub fn overflowing_shl(self, n: u32) -> (T, bool) {
        (self << n, n >= T::BITS)
    }
    pub fn overflowing_shr(self, n: u32) -> (T, bool) {
        (self >> n, n >= T::BITS)
    }
}

impl<T: Integer> T {
    fn can_divide(self, by: T) -> bool {
        by != 0 && !(T::SIGNED && self == T::MIN && by == !0)
    }
    pub fn checked_div(self, by: T) -> Option<T> {
        self.can_divide(by).then(|| self / by)
    }
    pub fn checked_rem(self, by: T) -> Option<T> {
        self.can_divide(by).then(|| self % by)
    }
    pub fn checked_div_euclid(self, by: T) -> Option<T> {
        self.can_divide(by).then(|| self.div_euclid(by))
    }
    pub fn checked_rem_euclid(self, by: T) -> Option<T> {
        self.can_divide(by).then(|| self.rem_euclid(by))
    }
    pub fn saturating_div(self, by: T) -> T {
        if by == 0 || self.can_divide(by) { self / by } else { T::MAX }
    }
    pub fn wrapping_div_euclid(self, by: T) -> T {
        if by == 0 || self.can_divide(by) { self.div_euclid(by) } else { self }
    }
    pub fn wrapping_rem_euclid(self, by: T) -> T {
        if by == 0 || self.can_divide(by) { self.rem_euclid(by) } else { 0 }
    }
    pub fn overflowing_div(self, by: T) -> (T, bool) {
        (self.wrapping_div(by), !self.can_divide(by))
    }
    pub fn overflowing_rem(self, by: T) -> (T, bool) {
        (self.wrapping_rem(by), !self.can_divide(by))
    }
    pub fn checked_ilog2(self) -> Option<u32> {
        (self > 0).then(|| self.ilog2())
    }
    pub fn checked_ilog10(self) -> Option<u32> {
        (self > 0).then(|| self.ilog10())
    }
    pub fn checked_ilog(self, base: T) -> Option<u32> {
        (self > 0 && base > 1).then(|| self.ilog(base))
    }
    pub fn checked_pow(mut self, mut n: u32) -> Option<T> {
        let mut power: T = 1;
        while n > 0 {
            if n % 2 == 1 {
                power = power.checked_mul(self)?;
            }
            n /= 2;
            if n > 0 {
                self = self.checked_mul(self)?;
            }
        }
        Some(power)
    }
    pub fn overflowing_pow(self, n: u32) -> (T, bool) {
        (self.pow(n), self.checked_pow(n).is_none())
    }
    pub fn saturating_pow(self, n: u32) -> T {
        self.checked_pow(n).unwrap_or(if self < 0 && n % 2 == 1 { T::MIN } else { T::MAX })
    }
}

impl<T: OneOf<(i8, i16, i32, i64, i128, isize)>> T {
    #[intrinsic]
    pub fn abs(self) -> T {}
    #[intrinsic]
    pub fn signum(self) -> T {}
    pub fn wrapping_abs(self) -> T {
        self.abs()
    }
    pub fn unsigned_abs(self) -> T::Unsigned {
        self.abs() as _
    }
    pub fn checked_abs(self) -> Option<T> {
        some_if(self != T::MIN, self.abs())
    }
    pub fn saturating_abs(self) -> T {
        self.max(-T::MAX).abs()
    }
    pub fn saturating_neg(self) -> T {
        -self.max(-T::MAX)
    }
    pub fn is_negative(self) -> bool {
        self < 0
    }
    pub fn is_positive(self) -> bool {
        self > 0
    }
    pub fn cast_unsigned(self) -> T::Unsigned {
        self as _
    }
    pub fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self + other as T
    }
    pub fn checked_add_unsigned(self, other: T::Unsigned) -> Option<T> {
        some_if(self + other as T >= self, self + other as T)
    }
    pub fn saturating_add_unsigned(self, other: T::Unsigned) -> T {
        self.checked_add_unsigned(other).unwrap_or(T::MAX)
    }
    pub fn checked_sub_unsigned(self, other: T::Unsigned) -> Option<T> {
        some_if(self - other as T <= self, self - other as T)
    }
    pub fn saturating_sub_unsigned(self, other: T::Unsigned) -> T {
        self.checked_sub_unsigned(other).unwrap_or(T::MIN)
    }
    pub fn overflowing_abs(self) -> (T, bool) {
        (self.abs(), self == T::MIN)
    }
    pub fn checked_isqrt(self) -> Option<T> {
        (self >= 0).then(|| self.isqrt())
    }
    pub fn wrapping_sub_unsigned(self, other: T::Unsigned) -> T {
        self - other as T
    }
}

impl<T: OneOf<(u8, u16, u32, u64, u128, usize)>> T {
    #[intrinsic]
    pub fn div_ceil(self, by: T) -> T {}
    #[intrinsic]
    pub fn next_multiple_of(self, of: T) -> T {}
    #[intrinsic]
    pub fn is_multiple_of(self, of: T) -> bool {}
    #[intrinsic]
    pub fn is_power_of_two(self) -> bool {}
    #[intrinsic]
    pub fn next_power_of_two(self) -> T {}
    #[intrinsic]
    fn mul_high(self, other: T) -> T {}
    pub fn cast_signed(self) -> T::Signed {
        self as _
    }
    pub fn checked_next_power_of_two(self) -> Option<T> {
        some_if(self <= T::MAX / 2 + 1, self.next_power_of_two())
    }
    pub fn checked_next_multiple_of(self, of: T) -> Option<T> {
        self.checked_add((of - self.checked_rem(of)?) % of)
    }
    pub fn wrapping_sub_signed(self, other: T::Signed) -> T {
        self - other as T
    }
    pub fn wrapping_add_signed(self, other: T::Signed) -> T {
        self + other as T
    }
    pub fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        some_if(self.add_overflows(other as T) == (other < 0), self + other as T)
    }
    pub fn saturating_add_signed(self, other: T::Signed) -> T {
        self.checked_add_signed(other).unwrap_or(if other < 0 { 0 } else { T::MAX })
    }
    pub fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        (self + other as T, self.checked_add_signed(other).is_none())
    }
    pub fn checked_sub_signed(self, other: T::Signed) -> Option<T> {
        some_if(self.sub_overflows(other as T) == (other < 0), self - other as T)
    }
    pub fn saturating_sub_signed(self, other: T::Signed) -> T {
        self.checked_sub_signed(other).unwrap_or(if other < 0 { T::MAX } else { 0 })
    }
    pub fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (sum, carried) = self.overflowing_add(other);
        (sum + carry as T, carried | sum.add_overflows(carry as T))
    }
    pub fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (difference, borrowed) = self.overflowing_sub(other);
        (difference - borrow as T, borrowed | (difference < borrow as T))
    }
    pub fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        let (low, carried) = (self * other).overflowing_add(carry);
        (low, self.mul_high(other) + carried as T)
    }
}

impl<T: OneOf<(u8, char)>> T {
    fn is_between(&self, first: u8, last: u8) -> bool {
        (first as u32..=last as u32).contains(&(*self as u32))
    }
    pub fn is_ascii(&self) -> bool {
        self.is_between(0, 127)
    }
    pub fn is_ascii_digit(&self) -> bool {
        self.is_between(b'0', b'9')
    }
    pub fn is_ascii_lowercase(&self) -> bool {
        self.is_between(b'a', b'z')
    }
    pub fn is_ascii_uppercase(&self) -> bool {
        self.is_between(b'A', b'Z')
    }
    pub fn is_ascii_alphabetic(&self) -> bool {
        self.is_ascii_lowercase() | self.is_ascii_uppercase()
    }
    pub fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() | self.is_ascii_digit()
    }
    pub fn is_ascii_hexdigit(&self) -> bool {
        self.is_ascii_digit() | self.is_between(b'a', b'f') | self.is_between(b'A', b'F')
    }
    pub fn is_ascii_whitespace(&self) -> bool {
        matches!(*self as u32, 9 | 10 | 12 | 13 | 32)
    }
    pub fn is_ascii_graphic(&self) -> bool {
        self.is_between(b'!', b'~')
    }
    pub fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
    }
    pub fn is_ascii_control(&self) -> bool {
        matches!(*self as u32, 0..32 | 127)
    }
    pub fn eq_ignore_ascii_case(&self, other: &T) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
    pub fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }
    pub fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }
    pub fn to_ascii_lowercase(&self) -> T {
        if self.is_ascii_uppercase() { (*self as u8 + 32) as T } else { *self }
    }
    pub fn to_ascii_uppercase(&self) -> T {
        if self.is_ascii_lowercase() { (*self as u8 - 32) as T } else { *self }
    }
}

impl char {
    pub const MAX: char = '\u{10ffff}';
    pub fn from_u32(code: u32) -> Option<char> {
        some_if(matches!(code, ..0xd800 | 0xe000..=0x10ffff), convert(code))
    }
    pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "a radix is at most 36");
        let zero = if digit < 10 { b'0' } else { b'a' - 10 };
        some_if(digit < radix, (zero + digit as u8) as char)
    }
    pub fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }
    pub fn to_digit(self, radix: u32) -> Option<u32> {
        assert!((2..=36).contains(&radix), "a radix is from 2 to 36");
        let zero = if self.is_ascii_digit() { '0' as u32 } else { 'a' as u32 - 10 };
        let digit = self.to_ascii_lowercase() as u32 - zero;
        some_if(self.is_ascii_alphanumeric() & (digit < radix), digit)
    }
}

pub type TryFromIntError = OutOfRange;
