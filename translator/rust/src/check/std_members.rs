//! Where the library's types have other members of their own than the real ones have.
//!
//! A type's own member hides a trait's of that name. So a call of a user's trait means something
//! else if only one of the two has the member. The lists are those of Rust 1.95 and `half` 2.7.

use super::frame::Env;
use super::types::{Class, Head, Scalar, Ty};
use super::{Checked, Checker};
use crate::names::library::is_listed;

const INTEGER: &str = "strict_div strict_div_euclid strict_rem strict_rem_euclid strict_neg \
    strict_shl strict_shr strict_pow unchecked_shl unchecked_shr overflowing_div_euclid \
    overflowing_rem_euclid from_str_radix";

const SIGNED: &str = "strict_add_unsigned strict_sub_unsigned strict_abs unchecked_neg \
    overflowing_add_unsigned overflowing_sub_unsigned";

const UNSIGNED: &str = "strict_add_signed strict_sub_signed checked_signed_diff \
    overflowing_sub_signed carrying_mul_add";

const FLOAT: &str = "DIGITS MIN_10_EXP MAX_10_EXP classify";

const HALF: &str = "RADIX MANTISSA_DIGITS MIN_EXP MAX_EXP MAX_SUBNORMAL";

const CHAR: &str = "MIN MAX_LEN_UTF8 MAX_LEN_UTF16 REPLACEMENT_CHARACTER UNICODE_VERSION \
    decode_utf16 from_u32_unchecked escape_unicode escape_debug escape_default len_utf8 len_utf16 \
    encode_utf8 encode_utf16 is_alphabetic is_lowercase is_uppercase is_whitespace is_alphanumeric \
    is_control is_numeric to_lowercase to_uppercase";

const SLICE: &str = "as_ptr as_mut_ptr as_ptr_range as_mut_ptr_range as_chunks_unchecked \
    as_chunks_unchecked_mut as_rchunks as_rchunks_mut rchunks_exact rchunks_exact_mut chunk_by \
    chunk_by_mut split_at_unchecked split_at_mut_unchecked split split_mut split_inclusive \
    split_inclusive_mut rsplit rsplit_mut splitn splitn_mut rsplitn rsplitn_mut align_to \
    align_to_mut split_off split_off_mut split_off_first split_off_first_mut split_off_last \
    split_off_last_mut get_disjoint_unchecked_mut element_offset sort_by_cached_key to_vec repeat \
    concat join connect";

const BYTES: &str = "is_ascii eq_ignore_ascii_case make_ascii_uppercase make_ascii_lowercase \
    to_ascii_uppercase to_ascii_lowercase escape_ascii trim_ascii trim_ascii_start trim_ascii_end \
    utf8_chunks";

const OPTION: &str = "as_pin_ref as_pin_mut as_slice as_mut_slice";

const RESULT: &str = "as_deref as_deref_mut expect_err unwrap_unchecked unwrap_err_unchecked \
    iter iter_mut";

/// The members of `Float` that `f32` and `f64` have only through it.
const ADDED_TO_REALS: &str = "ZERO ONE from_f32 from_f64 to_f32 to_f64";

/// The members of `Float` that `f16` and `bf16` have without it.
const OWN_TO_HALVES: &str = "ZERO ONE INFINITY NEG_INFINITY NAN MIN MAX MIN_POSITIVE EPSILON \
    from_f32 from_f64 to_f32 to_f64 is_nan is_infinite is_finite is_sign_negative \
    is_sign_positive signum copysign min max clamp";

impl Checker<'_> {
    /// Whether the float has this member of `Float` as its own.
    pub fn is_own_to_float(&self, ty: Ty, name: &str) -> bool {
        match self.types.class(ty) {
            Some(Class::Half) => is_listed(OWN_TO_HALVES, name),
            _ => !is_listed(ADDED_TO_REALS, name),
        }
    }

    /// Refuses a user's member if the real type has one of its own that the library lacks.
    pub fn refuse_if_std_has(&mut self, env: &Env, ty: Ty, name: &str) -> Checked<()> {
        let ty = self.behind_ref(ty);
        if !self.lacking(ty).iter().any(|list| is_listed(list, name)) {
            return Ok(());
        }
        let cause =
            format!("this means the `{name}` of `{}` itself, which kernels lack", self.show(ty));
        Err(self.error(env.blame, cause, format!("name your trait, as in `Trait::{name}(..)`")))
    }

    fn lacking(&self, ty: Ty) -> &'static [&'static str] {
        let is_byte = |ty| self.types.surface(ty) == Head::Scalar(Scalar::U8);
        match self.types.surface(ty) {
            Head::Scalar(Scalar::U8) => &[INTEGER, UNSIGNED, "escape_ascii"],
            Head::Scalar(scalar) => match scalar.class() {
                Class::Int if scalar.bits().is_signed() => &[INTEGER, SIGNED],
                Class::Int => &[INTEGER, UNSIGNED],
                Class::Float => &[FLOAT, "abs_sub"],
                Class::Half => &[FLOAT, HALF],
                Class::Char => &[CHAR],
                Class::Bool => &[],
            },
            Head::Slice if is_byte(self.types.arg(ty, 0)) => &[SLICE, BYTES],
            Head::Slice => &[SLICE],
            Head::Adt(def) if self.defs.get(def).scope.is_library() => {
                match self.defs.get(def).name.as_str() {
                    "Option" => &[OPTION],
                    "Result" => &[RESULT],
                    "Wrapping" => &["reverse_bits"],
                    _ => &[],
                }
            }
            _ => &[],
        }
    }
}
