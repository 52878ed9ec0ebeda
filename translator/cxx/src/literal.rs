//! The values of number, character and string tokens.

use gridfold_core::ir::{Const, Type};

use crate::error::{Result, refuse};
use crate::token::Token;
use crate::types::Number;

pub fn number(token: &Token<'_>) -> Result<(Number, Const)> {
    let text = token.text.replace('\'', "").to_ascii_lowercase();
    let value = match text.strip_prefix("0x") {
        Some(hex) if hex.contains('p') => float(hex, hex_float),
        Some(hex) => integer(hex, 16),
        None if text.contains(['.', 'e']) => float(&text, decimal_float),
        None if let Some(binary) = text.strip_prefix("0b") => integer(binary, 2),
        None => integer(&text, if text.starts_with('0') { 8 } else { 10 }),
    };
    let remedy = "check its digits, its suffix and its size";
    value
        .map_or_else(|| refuse(token.span, format!("`{}` is not a number", token.text), remedy), Ok)
}

/// Takes the first type that holds the value, of those that the suffix and the radix allow.
fn integer(text: &str, radix: u32) -> Option<(Number, Const)> {
    use Number::{Int, Long, LongLong, UInt, ULong, ULongLong};
    let (digits, suffix) = text.split_at(text.find(['u', 'l']).unwrap_or(text.len()));
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let types: &[Number] = match (suffix, radix) {
        ("", 10) => &[Int, Long, ULong],
        ("", _) => &[Int, UInt, Long, ULong],
        ("u", _) => &[UInt, ULong],
        ("l", _) => &[Long, ULong],
        ("ul" | "lu", _) => &[ULong],
        ("ll", _) => &[LongLong, ULongLong],
        ("ull" | "llu", _) => &[ULongLong],
        _ => return None,
    };
    let ty = types.iter().find(|ty| value <= ty.scalar().max_int())?;
    Some((*ty, Const::int(ty.scalar(), value)))
}

/// Device code takes `long double` as `double`.
fn float(text: &str, parse: fn(&str, Type) -> Option<f64>) -> Option<(Number, Const)> {
    let ty = if text.ends_with('f') { Number::Float } else { Number::Double };
    let value = parse(text.strip_suffix(['f', 'l']).unwrap_or(text), ty.scalar())?;
    Some((ty, Const::float(ty.scalar(), value)))
}

/// Rounds once, straight to `ty`.
fn decimal_float(text: &str, ty: Type) -> Option<f64> {
    if ty == Type::F32 { text.parse::<f32>().ok().map(f64::from) } else { text.parse().ok() }
}

fn hex_float(text: &str, _: Type) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()? as f64;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, since the whole power may be out of range where the result is not.
    Some(mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

pub fn character(token: &Token<'_>) -> Result<Const> {
    match string(token)?[..] {
        [byte] => Ok(Const::int(Type::I8, byte.into())),
        _ => refuse(token.span, "a character literal must be one byte", "write its number"),
    }
}

/// The bytes between the quotes, in UTF-8.
pub fn string(token: &Token<'_>) -> Result<Vec<u8>> {
    let text = token.text.strip_prefix("u8").unwrap_or(token.text);
    if let Some((tag, rest)) = text.strip_prefix("R\"").and_then(|raw| raw.split_once('(')) {
        return Ok(rest.as_bytes()[..rest.len().saturating_sub(tag.len() + 2)].to_vec());
    }
    let Some(mut rest) =
        text.strip_prefix(['"', '\'']).and_then(|text| text.strip_suffix(['"', '\'']))
    else {
        return refuse(token.span, "wide characters are not supported", "drop the prefix");
    };
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let Some(len) = unescape(escape, &mut bytes) else {
            return refuse(
                token.span,
                "this literal has an unknown escape",
                "write `\\\\` for a backslash",
            );
        };
        rest = &escape[len..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// Appends the escape that follows a backslash, and gives its length.
fn unescape(text: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let first = text.chars().next()?;
    let (skip, radix, most) = match first {
        '0'..='7' => (0, 8, 3),
        'x' => (1, 16, 8),
        'u' => (1, 16, 4),
        'U' => (1, 16, 8),
        _ => {
            let at = "abefnrtv\\'\"?%".find(first)?;
            bytes.push(b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"?%"[at]);
            return Some(1);
        }
    };
    let len = skip + text[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let code = u32::from_str_radix(&text[skip..len], radix).ok()?;
    match first {
        'u' | 'U' => bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes()),
        _ => bytes.push(code.try_into().ok()?),
    }
    Some(len)
}
