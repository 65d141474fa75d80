//! The digits of `printf`'s numbers, in lower case and before padding.

use super::format::Conversion;

pub struct Number {
    /// The sign and the base, after which any zeros of padding go.
    pub prefix: String,
    pub digits: String,
    /// Whether the flag `0` applies.
    pub may_have_zeros: bool,
}

pub fn integer(conversion: &Conversion, word: u64) -> Number {
    let unused = 64 - conversion.bits;
    let unsigned = word << unused >> unused;
    let signed = ((word << unused) as i64) >> unused;
    let (prefix, mut digits) = match conversion.letter {
        b'd' | b'i' if signed < 0 => ("-", signed.unsigned_abs().to_string()),
        b'd' | b'i' => (conversion.plus_sign, signed.to_string()),
        b'u' => ("", unsigned.to_string()),
        b'o' => ("", format!("{unsigned:o}")),
        _ if conversion.is_alternate && unsigned != 0 => ("0x", format!("{unsigned:x}")),
        _ => ("", format!("{unsigned:x}")),
    };
    if let Some(precision) = conversion.precision {
        digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
    }
    if conversion.letter == b'o' && conversion.is_alternate && !digits.starts_with('0') {
        digits.insert(0, '0');
    }
    Number {
        prefix: prefix.to_owned(),
        digits,
        may_have_zeros: conversion.precision.is_none(),
    }
}

pub fn real(conversion: &Conversion, value: f64) -> Number {
    let mut prefix = match value.is_sign_negative() {
        true => "-".to_owned(),
        false => conversion.plus_sign.to_owned(),
    };
    let magnitude = value.abs();
    if !value.is_finite() {
        return Number {
            prefix,
            digits: if value.is_nan() { "nan" } else { "inf" }.to_owned(),
            may_have_zeros: false,
        };
    }
    let precision = conversion.precision.unwrap_or(6);
    let mut spelling = match conversion.letter.to_ascii_lowercase() {
        b'f' => fixed(magnitude, precision),
        b'e' => scientific(magnitude, precision).0,
        b'g' => general(magnitude, precision.max(1), conversion.is_alternate),
        _ => {
            prefix += "0x";
            hexadecimal(magnitude, conversion.precision)
        }
    };
    if conversion.is_alternate && !spelling.significand.contains('.') {
        spelling.significand.push('.');
    }
    Number {
        prefix,
        digits: spelling.significand + &spelling.exponent,
        may_have_zeros: true,
    }
}

struct Spelling {
    significand: String,
    exponent: String,
}

impl Spelling {
    fn drop_trailing_zeros(&mut self) {
        if self.significand.contains('.') {
            let kept = self.significand.trim_end_matches('0').trim_end_matches('.');
            self.significand.truncate(kept.len());
        }
    }
}

fn fixed(magnitude: f64, precision: usize) -> Spelling {
    Spelling {
        significand: format!("{magnitude:.precision$}"),
        exponent: String::new(),
    }
}

/// Also gives the power of ten.
fn scientific(magnitude: f64, precision: usize) -> (Spelling, isize) {
    let text = format!("{magnitude:.precision$e}");
    let (significand, power) = text.split_once('e').expect("`{:e}` writes an exponent");
    let power: isize = power.parse().expect("the exponent is an integer");
    let spelling = Spelling {
        significand: significand.to_owned(),
        exponent: format!("e{power:+03}"),
    };
    (spelling, power)
}

fn general(magnitude: f64, significant_digits: usize, keeps_zeros: bool) -> Spelling {
    let (mut spelling, power) = scientific(magnitude, significant_digits - 1);
    if power >= -4
        && let Ok(precision) = usize::try_from(significant_digits as isize - 1 - power)
    {
        spelling = fixed(magnitude, precision);
    }
    if !keeps_zeros {
        spelling.drop_trailing_zeros();
    }
    spelling
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> Spelling {
    const FRACTION_DIGITS: usize = 13;
    let bits = magnitude.to_bits();
    let fraction = bits & ((1 << 52) - 1);
    let (significand, power) = match (bits >> 52) as i32 {
        0 if fraction == 0 => (0, 0),
        0 => (fraction, -1022),
        biased => (1 << 52 | fraction, biased - 1023),
    };
    let wanted = precision.unwrap_or(FRACTION_DIGITS);
    let kept = wanted.min(FRACTION_DIGITS);
    // A double holds the significand exactly, so it can do the rounding.
    let dropped = (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64;
    let rounded = (significand as f64 / dropped).round_ties_even() as u64;
    let digits = format!("{rounded:0count$x}", count = kept + 1);
    let (whole, fraction) = digits.split_at(1);
    let point = if wanted == 0 { "" } else { "." };
    let mut spelling = Spelling {
        significand: format!("{whole}{point}{fraction:0<wanted$}"),
        exponent: format!("p{power:+}"),
    };
    if precision.is_none() {
        spelling.drop_trailing_zeros();
    }
    spelling
}
