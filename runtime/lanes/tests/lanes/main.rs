//! Every operation against scalar Rust, on each instruction set that this processor has.

use gridfold_lanes::prelude::*;
use gridfold_lanes::scalar::Scalar;

/// Defines tests, each of which runs its body once for every instruction set.
macro_rules! tests {
    ($(fn $name:ident($isa:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            fn run<S: Isa>($isa: S) $body
            run(Portable);
            #[cfg(target_arch = "x86_64")]
            {
                Avx2::detect().map_or_else(|| crate::missing("avx2"), run);
                Avx512::detect().map_or_else(|| crate::missing("avx512"), run);
            }
        }
    )*};
}

mod atomics;
mod entries;
mod exact;
mod math;
#[cfg(unix)]
mod memory;
mod shares;

#[cfg(target_arch = "x86_64")]
fn missing(name: &str) {
    let required = std::env::var("GRIDFOLD_REQUIRE").unwrap_or_default();
    assert!(!required.split(',').any(|item| item == name), "{name} is required but missing");
    eprintln!("skipped on {name}, which this processor lacks");
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    /// Uniform from -1 to 1.
    fn signed_unit(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    }
}

/// The vector whose lane `i` is `f(i)`.
fn vector<S: Isa, T: Element<S>>(isa: S, f: impl FnMut(usize) -> T) -> V<S, T> {
    let lanes: Vec<T> = (0..S::LANES).map(f).collect();
    // SAFETY: there is an element for every lane.
    unsafe { isa.load(lanes.as_ptr()) }
}

/// Empty, full, leading, trailing, single and scattered masks, each with its bits.
fn masks<S: Isa>(isa: S) -> Vec<(u32, Mask<S>)> {
    let (all, mut random) = ((1u32 << S::LANES) - 1, Random(7));
    let runs = (0..=S::LANES).flat_map(|n| [all >> n, all << n, 1 << n]);
    runs.chain((0..12).map(|_| random.word() as u32))
        .map(|bits| (bits & all, vector(isa, |i| bits >> i & 1 == 1)))
        .collect()
}

fn is_nan<T: Scalar>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

/// Whether the bits are the same, taking all NaNs as one.
fn same<T: Scalar>(a: T, b: T) -> bool {
    a.to_word() == b.to_word() || is_nan(a) && is_nan(b)
}

type Operation<S, T, U> = fn(V<S, T>, V<S, T>) -> V<S, U>;

/// Applies `op` to the inputs, a vector at a time.
fn map<S: Isa, T: Element<S>, U: Element<S>>(
    isa: S,
    inputs: &[(T, T)],
    op: Operation<S, T, U>,
) -> Vec<U> {
    let mut results = Vec::new();
    for part in inputs.chunks(S::LANES) {
        let v =
            op(vector(isa, |i| part[i % part.len()].0), vector(isa, |i| part[i % part.len()].1));
        // A narrow integer with stray upper bits would differ from itself read back.
        let read_back = vector(isa, |i| v.lane(i));
        assert!(U::FLOAT || v.eq(read_back).all(), "stray bits in {v:?}");
        results.extend((0..part.len()).map(|i| v.lane(i)));
    }
    results
}
