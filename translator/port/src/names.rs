//! Turns C++'s names into Rust's.

use rustc_hash::FxHashSet;

/// Rust's keywords, and the names in scope that printed code uses or that a pattern would match.
const RESERVED: &str = "_ abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self Self static struct super trait true try type typeof unsafe unsized \
    use virtual where while yield bool char str f16 bf16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 \
    isize usize None Some Ok Err Option Clone Copy Plain Ptr PtrMut std core gridfold warp kernel \
    ptr ptr_mut shared dynamic_shared thread_idx block_idx block_dim grid_dim global_idx rsqrt \
    erf erfc sync_threads sync_threads_count sync_threads_and sync_threads_or thread_fence \
    atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_swap \
    atomic_cas atomic_inc atomic_dec atomic_load atomic_store mul_high_u64 mul_high_i64";

/// The methods of std's traits that every printed struct has.
const TRAIT_METHODS: &str =
    "clone clone_from clone_into to_owned into try_into borrow borrow_mut type_id";

const OPERATORS: &[(&str, &str)] = &[
    ("+=", "add_assign"),
    ("-=", "sub_assign"),
    ("*=", "mul_assign"),
    ("/=", "div_assign"),
    ("==", "eq"),
    ("!=", "ne"),
    ("<=", "le"),
    (">=", "ge"),
    ("<<", "shl"),
    (">>", "shr"),
    ("++", "increment"),
    ("--", "decrement"),
    ("[]", "at"),
    ("()", "call"),
    ("->", "arrow"),
    ("+", "add"),
    ("-", "sub"),
    ("*", "mul"),
    ("/", "div"),
    ("%", "rem"),
    ("&", "and"),
    ("|", "or"),
    ("^", "xor"),
    ("!", "not"),
    ("<", "lt"),
    (">", "gt"),
    ("=", "assign"),
];

/// The names that are taken in one namespace.
#[derive(Clone)]
pub struct Names(FxHashSet<String>);

impl Default for Names {
    fn default() -> Self {
        Self(RESERVED.split_whitespace().map(String::from).collect())
    }
}

impl Names {
    /// For a struct's methods, which a call might otherwise find in a trait that it has.
    pub fn of_methods() -> Self {
        let mut names = Self::default();
        names.0.extend(TRAIT_METHODS.split_whitespace().map(String::from));
        names
    }

    /// Takes the name if it is free, and otherwise one like it.
    pub fn take(&mut self, wanted: &str) -> String {
        let base = identifier(wanted);
        let numbered = (2u32..).map(|number| format!("{base}_{number}"));
        let mut names = [base.clone(), format!("{base}_")].into_iter().chain(numbered);
        let name = names.find(|name| !self.0.contains(name)).expect("some number is free");
        self.0.insert(name.clone());
        name
    }

    pub fn release(&mut self, name: &str) {
        self.0.remove(name);
    }
}

/// `gemm<float, 128>` gives `gemm_float_128`, and `operator+` gives `add`.
fn identifier(name: &str) -> String {
    let mut name = name.to_owned();
    for (symbol, word) in OPERATORS {
        name = name.replace(&format!("operator{symbol}"), &format!("{word} "));
    }
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    // Names that start with two underscores are this printer's markers.
    let name = words.join("_");
    let name = if name.starts_with("__") { name.trim_start_matches('_') } else { &name };
    match name.chars().next() {
        None => "value".into(),
        Some('0'..='9') => format!("_{name}"),
        Some(_) => name.into(),
    }
}

/// What follows the last `::` outside angle brackets.
pub fn unqualified(name: &str) -> &str {
    let (mut depth, mut start) = (0, 0);
    for (at, c) in name.char_indices() {
        match c {
            '<' => depth += 1,
            '>' => depth -= 1,
            ':' if depth == 0 => start = at + 1,
            _ => {}
        }
    }
    &name[start..]
}
