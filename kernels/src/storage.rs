//! The types that activations, softmax and the norms are stored in.

use gridfold::prelude::*;

use crate::{activation, normalise};

/// `f32`, [`struct@f16`] or [`bf16`]. Operators compute in `f32`, and round each result once.
///
/// On a GPU they take numbers below `f32::MIN_POSITIVE` as zero.
///
/// It cannot be implemented outside this crate.
pub trait Storage: Float + Instances {}

/// Keeps the list of kernels out of the public interface.
pub trait Instances:
    InstanceOf<activation::by_threads>
    + InstanceOf<activation::by_packs>
    + InstanceOf<normalise::cores::norm_rows>
    + InstanceOf<normalise::cores::short_rows>
    + InstanceOf<normalise::cores::softmax_rows>
    + InstanceOf<normalise::gpu::held_rows>
    + InstanceOf<normalise::gpu::long_rows>
{
}

macro_rules! storage {
    ($($ty:ty),*) => {$(
        impl Instances for $ty {}
        impl Storage for $ty {}
    )*};
}
storage!(f32, f16, bf16);
