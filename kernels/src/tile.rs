//! Tiles: stretches of a row that a GPU's threads hold in their registers.
//!
//! The threads along x of a block hold one tile. They are either the whole block, or a power of two
//! up to a warp. Each warp holds a stretch of its own, in *packs* of 16 bytes or of one element that
//! go round its lanes. A thread asks for all its packs before it uses any, which keeps the memory busy.

use gridfold::prelude::{Plain, View};

pub(crate) use self::on_device::*;

/// Whether each row of a view starts at a multiple of 16 bytes, if the rows have this length.
pub(crate) fn has_packed_rows<T: Plain>(view: View<'_, T>, row: usize) -> bool {
    row.is_multiple_of(PACK_BYTES / size_of::<T>())
        && view.addresses().start.is_multiple_of(PACK_BYTES)
}

#[gridfold::gpu_module]
mod on_device {
    use gridfold::prelude::*;

    use crate::device::block_reduce;
    use crate::device::collective::reduce_lanes;

    /// How many elements a thread holds.
    pub const HELD: usize = 32;
    /// How many it holds of a short row, so that the row has several threads and none does idle work.
    pub const HELD_OF_SHORT: usize = 8;
    pub const PACK_BYTES: usize = 16;

    /// How threads hold their tiles. As flags these are constants in a GPU's code.
    #[derive(Clone, Copy, Default)]
    pub struct Layout {
        /// Whether every tile starts and ends at a multiple of 16 bytes, in all of the buffers.
        pub is_packed: bool,
        pub is_short: bool,
    }

    impl Layout {
        pub fn held(self) -> usize {
            if self.is_short { HELD_OF_SHORT } else { HELD }
        }
    }

    /// A thread's share of a tile.
    #[derive(Clone, Copy)]
    pub struct Share {
        /// Only the first `layout.held()` are in use.
        pub values: [f32; HELD],
        pub layout: Layout,
        /// The elements in a pack.
        pub pack: usize,
        /// The packs in the whole tile.
        packs: usize,
    }

    impl Share {
        /// Values from beyond the end of `tile` are `filler`.
        pub fn load<T: Float>(tile: &[T], layout: Layout, filler: f32) -> Self {
            let pack = if layout.is_packed { PACK_BYTES / size_of::<T>() } else { 1 };
            let mut share = Self { values: [filler; HELD], layout, pack, packs: tile.len() / pack };
            match pack {
                4 => share.load_packs::<T, 4>(tile),
                8 => share.load_packs::<T, 8>(tile),
                _ => share.load_packs::<T, 1>(tile),
            }
            share
        }

        /// `tile` has the length and the type of the one that was loaded.
        pub fn store<T: Float>(&self, tile: &mut [T]) {
            match self.pack {
                4 => self.store_packs::<T, 4>(tile),
                8 => self.store_packs::<T, 8>(tile),
                _ => self.store_packs::<T, 1>(tile),
            }
        }

        /// The values in use, filler included.
        pub fn iter(&self) -> impl Iterator<Item = f32> {
            self.values.into_iter().take(self.layout.held())
        }

        /// Replaces each value with `new` of it and its index.
        pub fn update(&mut self, new: impl Fn(f32, usize) -> f32) {
            for i in 0..self.layout.held() {
                self.values[i] = new(self.values[i], i);
            }
        }

        /// Where `values[i]` lies in the tile. It grows with `i`.
        pub fn position(&self, i: usize) -> usize {
            self.pack_position(i / self.pack) * self.pack + i % self.pack
        }

        /// How many of the values are elements, and not filler.
        pub fn count(&self) -> usize {
            let packs_left = self.packs.saturating_sub(self.pack_position(0));
            (packs_left.div_ceil(tile_lanes()) * self.pack).min(self.layout.held())
        }

        /// The sum of `term` of each value that is an element.
        pub fn sum_of(&self, term: impl Fn(f32) -> f32) -> f32 {
            let mut sum = 0.0;
            for i in 0..self.layout.held() {
                if self.pack_position(i / self.pack) < self.packs {
                    sum += term(self.values[i]);
                }
            }
            sum
        }

        /// The number in the tile of this thread's `nth` pack.
        fn pack_position(&self, nth: usize) -> usize {
            let (warp, lane) = (thread_idx().x / warp::SIZE, thread_idx().x % warp::SIZE);
            warp * warp::SIZE * (self.layout.held() / self.pack) + lane + nth * tile_lanes()
        }

        fn load_packs<T: Float, const N: usize>(&mut self, tile: &[T]) {
            let packs = cast_slice::<[T; N]>(tile);
            let mut stored = [T::from_f32(self.values[0]); HELD];
            for nth in 0..self.layout.held() / N {
                if let Some(&pack) = packs.get(self.pack_position(nth)) {
                    stored[nth * N..][..N].copy_from_slice(&pack);
                }
            }
            self.update(|_, i| stored[i].to_f32());
        }

        fn store_packs<T: Float, const N: usize>(&self, tile: &mut [T]) {
            let packs = cast_slice_mut::<[T; N]>(tile);
            for nth in 0..self.layout.held() / N {
                if let Some(pack) = packs.get_mut(self.pack_position(nth)) {
                    *pack = std::array::from_fn(|i| T::from_f32(self.values[nth * N + i]));
                }
            }
        }
    }

    /// How many lanes of a warp work on one tile.
    pub fn tile_lanes() -> usize {
        block_dim().x.min(warp::SIZE)
    }

    /// The length of a full tile of a long row.
    pub fn tile_len() -> usize {
        block_dim().x * HELD
    }

    /// Combines a value from each thread of the tile, and gives the result to each.
    pub fn tile_reduce<T: Plain>(value: T, combine: impl Fn(T, T) -> T) -> T {
        if block_dim().x > warp::SIZE {
            block_reduce(value, combine)
        } else {
            reduce_lanes(value, tile_lanes(), tile_lanes(), &combine)
        }
    }
}
