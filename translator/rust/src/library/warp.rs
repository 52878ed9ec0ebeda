//! `gridfold::warp`.

pub const SIZE: usize = 32;

const EVERY_LANE: u32 = 0xffff_ffff;

#[intrinsic]
pub fn lane() -> usize {}

#[intrinsic]
fn sync_of(members: u32) {}

#[intrinsic]
fn ballot_of(members: u32, predicate: bool) -> u32 {}

#[intrinsic]
fn any_of(members: u32, predicate: bool) -> bool {}

#[intrinsic]
fn all_of(members: u32, predicate: bool) -> bool {}

#[intrinsic]
fn shuffle_of<T>(members: u32, value: T, operand: usize, width: usize) -> T {}

#[intrinsic]
fn shuffle_up_of<T>(members: u32, value: T, operand: usize, width: usize) -> T {}

#[intrinsic]
fn shuffle_down_of<T>(members: u32, value: T, operand: usize, width: usize) -> T {}

#[intrinsic]
fn shuffle_xor_of<T>(members: u32, value: T, operand: usize, width: usize) -> T {}

pub fn shuffle<T>(value: T, operand: usize) -> T {
    shuffle_of(EVERY_LANE, value, operand, SIZE)
}

pub fn shuffle_up<T>(value: T, operand: usize) -> T {
    shuffle_up_of(EVERY_LANE, value, operand, SIZE)
}

pub fn shuffle_down<T>(value: T, operand: usize) -> T {
    shuffle_down_of(EVERY_LANE, value, operand, SIZE)
}

pub fn shuffle_xor<T>(value: T, operand: usize) -> T {
    shuffle_xor_of(EVERY_LANE, value, operand, SIZE)
}

pub fn ballot(predicate: bool) -> u32 {
    ballot_of(EVERY_LANE, predicate)
}

pub fn any(predicate: bool) -> bool {
    any_of(EVERY_LANE, predicate)
}

pub fn all(predicate: bool) -> bool {
    all_of(EVERY_LANE, predicate)
}

pub fn sync() {
    sync_of(EVERY_LANE)
}

pub fn members(mask: u32) -> Members {
    Members { mask, width: SIZE }
}

#[derive(Clone, Copy)]
pub struct Members {
    mask: u32,
    width: usize,
}

impl Members {
    pub fn width(self, width: usize) -> Self {
        assert!(
            width.is_power_of_two() && width <= SIZE,
            "a warp's width is a power of two up to 32"
        );
        Self { mask: self.mask, width }
    }
    pub fn shuffle<T>(self, value: T, operand: usize) -> T {
        shuffle_of(self.mask, value, operand, self.width)
    }
    pub fn shuffle_up<T>(self, value: T, operand: usize) -> T {
        shuffle_up_of(self.mask, value, operand, self.width)
    }
    pub fn shuffle_down<T>(self, value: T, operand: usize) -> T {
        shuffle_down_of(self.mask, value, operand, self.width)
    }
    pub fn shuffle_xor<T>(self, value: T, operand: usize) -> T {
        shuffle_xor_of(self.mask, value, operand, self.width)
    }
    pub fn ballot(self, predicate: bool) -> u32 {
        ballot_of(self.mask, predicate)
    }
    pub fn any(self, predicate: bool) -> bool {
        any_of(self.mask, predicate)
    }
    pub fn all(self, predicate: bool) -> bool {
        all_of(self.mask, predicate)
    }
    pub fn sync(self) {
        sync_of(self.mask)
    }
}
