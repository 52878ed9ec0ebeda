//! What is said about a name that nothing declares.

use gridfold_core::diagnostic::Diagnostic;

use super::Checker;
use crate::error::{Error, Result, refuse};
use crate::syntax::Position;

/// How many missing headers an error mentions.
const OMENS_SHOWN: usize = 3;

/// Features that are refused by name: the names, the cause and the remedy. A `*` matches any end.
const FEATURES: &[(&str, &str, &str)] = &[
    (
        "tex1D* tex2D* tex3D* texCubemap* texture cudaTextureObject_t surf1D* \
         surf2D* surf3D* surface cudaSurfaceObject_t CUtexObject CUsurfObject",
        "textures and surfaces are not supported",
        "pass the data as a buffer, and clamp or interpolate by hand",
    ),
    (
        "cub thrust",
        "cub and thrust are not supported",
        "use warp shuffles or `cooperative_groups::reduce`",
    ),
    (
        "nvcuda wmma __float_to_tf32",
        "wmma (tensor cores) is not supported",
        "multiply tiles with plain loops",
    ),
    (
        "asm __asm __asm__ __cvta_*",
        "inline PTX is not supported",
        "use the intrinsic that does the same",
    ),
    (
        "curand*",
        "cuRAND is not supported",
        "pass random numbers in a buffer, or write the generator out",
    ),
    (
        "cuda __pipeline_* __mbarrier_* memcpy_async",
        "this part of libcu++ is not supported",
        "use `cuda::atomic_ref` or `atomicAdd`, plain copies and `__syncthreads()`",
    ),
    (
        "cudaStream* cudaDevice* cudaEvent* cudaGraph* cudaLaunch* cudaGet* \
         cudaPeek* cudaError* cudaMemcpy* cudaMalloc* cudaFree*",
        "device-side launches and runtime calls are not supported",
        "launch from the host",
    ),
    (
        "__int128 __int128_t __uint128_t",
        "128-bit integers are not supported",
        "use two 64-bit halves, and `__umul64hi`",
    ),
    (
        "new delete malloc free alloca",
        "kernels cannot allocate",
        "use a fixed-size array, or pass a buffer",
    ),
    (
        "initializer_list",
        "`std::initializer_list` is not supported",
        "take a reference to an array",
    ),
    ("clock clock64", "the device's clock is not supported", "time the launch from the host"),
    (
        "throw try dynamic_cast typeid",
        "exceptions and run-time types are not supported",
        "use `assert`, or a tag",
    ),
    (
        "this_cluster cluster_group",
        "thread block clusters are not supported",
        "exchange data through a buffer",
    ),
    (
        "__fadd_r* __fsub_r* __fmul_r* __fdiv_r* __fsqrt_r* __frcp_r* __fmaf_r* \
         __dadd_r* __dsub_r* __dmul_r* __ddiv_r* __dsqrt_r* __drcp_r* __fma_r*",
        "arithmetic with directed rounding is not supported",
        "round to nearest, with the `_rn` form",
    ),
];

impl Checker<'_> {
    /// The refusal of the feature that this name belongs to, if it belongs to one.
    pub(super) fn unsupported(&self, at: Position) -> Option<Error> {
        let name = self.cursor.to(at).text();
        let fits = |pattern: &str| {
            pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
        };
        let (_, cause, remedy) = FEATURES.iter().find(|(names, ..)| names.split(' ').any(fits))?;
        Some(Diagnostic::error(self.span_at(at), *cause, *remedy).into())
    }

    pub(super) fn unknown<T>(&self, at: Position) -> Result<T> {
        let (name, span) = (self.cursor.to(at).text(), self.span_at(at));
        let namespace = self.cursor.to(at).name_start();
        if let Some(error) = self.unsupported(namespace).or_else(|| self.unsupported(at)) {
            return Err(error);
        } else if !self.cursor.to(at).is_identifier() {
            return refuse(
                span,
                format!("`{name}` is not expected here"),
                "correct it; if it is valid C++, write it more plainly",
            );
        }
        let remedy = "name the folder of its header with `-I`, or define it with `-D`";
        let mut error = Diagnostic::error(span, format!("`{name}` is not declared"), remedy);
        for &omen in self.unit.omens.iter().take(OMENS_SHOWN) {
            let problem = &self.unit.problems[omen as usize];
            error.notes.push((problem.span, problem.cause.clone()));
        }
        Err(error.into())
    }
}
