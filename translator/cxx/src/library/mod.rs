//! CUDA's headers and the standard ones that kernels use, written in C++ over a few builtins.
//!
//! Every unit starts with all of it. Its functions are device functions without being marked. One
//! whose body is a single `return` is read in place, and leaves no call in the tree.

pub const PATH: &str = "<CUDA library>";

pub const TEXT: &str = concat!(
    include_str!("language.cuh"),
    include_str!("vectors.cuh"),
    include_str!("std.cuh"),
    include_str!("math.cuh"),
    include_str!("intrinsics.cuh"),
    include_str!("packed.cuh"),
    include_str!("conversions.cuh"),
    include_str!("threads.cuh"),
    include_str!("half.cuh"),
    include_str!("groups.cuh"),
);

const HEADERS: &str = "assert.h float.h limits.h math.h stddef.h stdint.h stdio.h stdlib.h \
    string.h time.h algorithm array cassert cfloat climits cmath cstddef \
    cstdint cstdio cstdlib cstring limits type_traits utility \
    builtin_types.h cooperative_groups.h cooperative_groups/reduce.h \
    cooperative_groups/scan.h cuComplex.h cuda/atomic cuda.h cuda_bf16.h \
    cuda_fp16.h cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h \
    device_functions.h device_launch_parameters.h driver_types.h \
    math_constants.h math_functions.h vector_functions.h vector_types.h";

/// Whether the library stands in for this header.
pub fn provides(header: &str) -> bool {
    let header = header.strip_prefix("cuda/std/").unwrap_or(header);
    HEADERS.split(' ').any(|known| known == header)
}
