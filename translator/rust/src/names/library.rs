//! The names that `gridfold` and `std` provide, and their one spelling.

use super::Namespace;

/// The functions that `gridfold::prelude` offers to kernels.
pub const FUNCTIONS: &str = "thread_idx block_idx block_dim grid_dim global_idx \
    shared shared_array local_array dynamic_shared dynamic_shared_at \
    ptr ptr_mut cast_slice cast_slice_mut \
    sync_threads sync_threads_count sync_threads_and sync_threads_or thread_fence \
    atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_swap \
    atomic_cas atomic_load atomic_store atomic_inc atomic_dec rsqrt erf erfc";

const OTHER_PRELUDE: &str = "warp Idx3 Ptr PtrMut f16 bf16 Plain Float Real \
    Device Stream Event Launch Buffer Pinned Unified View ViewMut Readable Writable InstanceOf";

const WARP: &str = "SIZE lane shuffle shuffle_up shuffle_down shuffle_xor ballot any all sync \
    members Members";

const PRIMITIVES: &str =
    "bool char str i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64";

const STD_PRELUDE: &str = "Option Some None Result Ok Err Box Vec String ToString ToOwned \
    Clone Copy Send Sync Sized Unpin Drop Fn FnMut FnOnce Default From Into TryFrom TryInto \
    AsRef AsMut PartialEq Eq PartialOrd Ord Iterator IntoIterator DoubleEndedIterator \
    ExactSizeIterator Extend FromIterator drop size_of size_of_val align_of align_of_val";

const FLOAT_CONSTS: &str = "PI TAU E SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 FRAC_PI_2 \
    FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8 FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI FRAC_1_SQRT_2 \
    EULER_GAMMA GOLDEN_RATIO";

const OPS: &str = "Add Sub Mul Div Rem Neg Not BitAnd BitOr BitXor Shl Shr AddAssign SubAssign \
    MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign \
    Index IndexMut Deref DerefMut Range RangeInclusive RangeFrom RangeTo RangeFull \
    RangeToInclusive ControlFlow";

const HINT: &str =
    "black_box spin_loop cold_path select_unpredictable assert_unchecked unreachable_unchecked";

const ITER: &str = "chain empty from_fn once once_with repeat repeat_n repeat_with successors zip \
    Sum Product Chain Copied Cycle Enumerate Filter FilterMap Flatten Fuse Map Peekable Rev Skip \
    StepBy Take TakeWhile Zip";

/// Whether `name` is one of the words of `list`.
pub fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

pub fn is_primitive(name: &str) -> bool {
    is_listed(PRIMITIVES, name)
}

/// The library that a crate's name stands for.
pub fn root(name: &str) -> Option<&'static str> {
    match name {
        "gridfold" => Some("gridfold"),
        "std" | "core" | "alloc" => Some("std"),
        "half" => Some("half"),
        _ => None,
    }
}

/// Whether `path` is a module at the top of `std`, such as `std::ptr`.
pub fn is_module(path: &[String]) -> bool {
    matches!(path, [first, _] if root(first) == Some("std"))
}

/// Whether a canonical path names something in the namespace, going by its spelling.
pub fn is_named_in(path: &str, namespace: Namespace) -> bool {
    let name = path.rsplit("::").next().unwrap_or(path);
    let is_capitalised = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    let is_type = is_capitalised
        || is_primitive(name)
        || root(name).is_some()
        || is_listed("warp consts f16 bf16", name);
    is_type == (namespace == Namespace::Type)
}

/// The one spelling of a library path:
///
/// - Gridfold's names have no `prelude`: `gridfold::shared`, `gridfold::warp::SIZE`,
///   `gridfold::f16::from_f32`;
/// - primitive types and std's prelude stand bare: `f32`, `f32::MAX`, `f32::consts::PI`, `Option`,
///   `Some`, `size_of`, `Default::default`;
/// - the rest of `std` and `core` begins with `std`: `std::cmp::min`, `std::ops::Add`.
pub fn canonical(path: &str) -> String {
    let mut names: Vec<&str> = path.split("::").collect();
    names[0] = root(names[0]).unwrap_or(names[0]);
    match names[..] {
        ["gridfold", "prelude" | "kernel", ..] => drop(names.remove(1)),
        ["half", "f16" | "bf16", ..] => names[0] = "gridfold",
        ["std", name, ..] if is_primitive(name) => drop(names.remove(0)),
        ["std", "fmt" | "io" | "thread", ..] => {}
        ["std", _, name, ..] if is_primitive(name) || is_listed(STD_PRELUDE, name) => {
            names.drain(..2);
        }
        _ => {}
    }
    if let ["Option", "Some" | "None"] = names[..] {
        names.remove(0);
    }
    names.join("::")
}

/// What `name` means where nothing defines or imports it.
pub fn in_every_scope(name: &str) -> Option<String> {
    let is_bare = is_primitive(name) || is_listed(STD_PRELUDE, name);
    root(name).or(is_bare.then_some(name)).map(str::to_owned)
}

/// What `use module::*` brings in as `name`.
pub fn in_glob(module: &str, name: &str) -> Option<String> {
    let lists: &[&str] = match module {
        "gridfold" => &[FUNCTIONS, OTHER_PRELUDE],
        "gridfold::warp" => &[WARP],
        "f32::consts" | "f64::consts" => &[FLOAT_CONSTS],
        "f32" | "f64" => &["consts"],
        "std::ops" => &[OPS],
        "std::cmp" => &["min max min_by max_by min_by_key max_by_key Ordering Reverse"],
        "std::array" => &["from_fn from_ref from_mut repeat IntoIter TryFromSliceError"],
        "std::convert" => &["identity"],
        "std::hint" => &[HINT],
        "std::iter" => &[ITER],
        "std::num" => &["Wrapping TryFromIntError"],
        "std::cmp::Ordering" => &["Less Equal Greater"],
        "std::mem" => &["swap replace take forget transmute zeroed MaybeUninit"],
        _ => &[],
    };
    lists.iter().any(|list| is_listed(list, name)).then(|| format!("{module}::{name}"))
}

/// What to write for a name that nothing defines. It may be CUDA's, or the prelude's.
pub fn advice(name: &str) -> String {
    const FROM_CUDA: &[(&str, &str)] = &[
        ("threadIdx", "thread_idx()"),
        ("blockIdx", "block_idx()"),
        ("blockDim", "block_dim()"),
        ("gridDim", "grid_dim()"),
        ("warpSize", "warp::SIZE"),
        ("__syncthreads", "sync_threads()"),
        ("__syncwarp", "warp::sync()"),
        ("__threadfence", "thread_fence()"),
        ("__shfl_down_sync", "warp::shuffle_down(value, delta)"),
        ("atomicAdd", "atomic_add(&mut x[i], value)"),
        ("printf", "println!(…)"),
    ];
    const METHODS: &str = "sqrt exp sin cos tanh floor ceil abs min max";
    let is_method = |name: &&str| is_listed(METHODS, name);
    let method = [Some(name), name.strip_suffix('f')].into_iter().flatten().find(is_method);
    match (FROM_CUDA.iter().find(|row| row.0 == name), method) {
        (Some((_, ours)), _) => format!("write `{ours}`"),
        (_, Some(method)) => format!("use the method: `x.{method}(…)`"),
        _ if in_glob("gridfold", name).is_some() => "add `use gridfold::prelude::*;`".into(),
        _ => "check its spelling, or import it".into(),
    }
}
