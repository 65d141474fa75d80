//! Arithmetic on floats.
//!
//! `f16` is worked out in `f32`, which is wide enough that rounding twice changes no sum, product or
//! root. The GPU's transcendental functions are approximate; here they are all but exact.

use std::f64::consts::TAU;
use std::ops::Add;

use super::number::{Type, WORD, flush, from_f16, power_of_two, round_to_odd, to_f16};
use super::rule::{Inputs, Rule, either, rule};
use super::{Implied, Mnemonic, Operation};

/// A rule for `f64` if `$type` is that, and otherwise for `f32`.
macro_rules! floats {
    ($type:expr, $($rule:tt)*) => { either!($type == Type::F64, f64, f32, $($rule)*) };
}

pub fn operation(mnemonic: &Mnemonic) -> Option<Operation> {
    let new = |rule| Operation::new(mnemonic, rule);
    let ty = mnemonic.source;
    Some(match mnemonic.stem.as_str() {
        "fma" => new(fused(ty)),
        "fmac" => new(fused(ty)).implying(Implied::Accumulator),
        "fmamk" => new(fused(ty)).implying(Implied::Literal(1)),
        "fmaak" => new(fused(ty)).implying(Implied::Literal(2)),
        "fma_mix" | "fma_mixlo" | "fma_mixhi" => new(fused(Type::F32)),
        "fma_legacy" if ty == Type::F16 => new(fused(ty)),
        "mad" => new(unfused(ty)),
        "mac" => new(unfused(ty)).implying(Implied::Accumulator),
        "madmk" => new(unfused(ty)).implying(Implied::Literal(1)),
        "madak" => new(unfused(ty)).implying(Implied::Literal(2)),
        "mad_mix" | "mad_mixlo" | "mad_mixhi" => new(unfused(Type::F32)),
        "mad_legacy" if ty == Type::F16 => new(unfused(ty)),
        "pack" => {
            let rule = rule!(|a: u32, b: u32| a | b << 16);
            new(rule).with_sources([Type::Unsigned(16); 3])
        }
        "ldexp" if ty == Type::F64 => {
            new(rule!(costly |a: f64, b: i32| ldexp(a, b))).with_source(1, Type::Signed(32))
        }
        "ldexp" => {
            let rule =
                rule!(|a: f32, b: i32| (f64::from(a) * power_of_two(b.clamp(-400, 400))) as f32);
            new(rule).with_source(1, Type::Signed(ty.bits() as u8))
        }
        "trig_preop" => {
            new(rule!(costly |a: f64, part: u32| two_over_pi(a, part))).with_source(1, WORD)
        }
        stem => new(plain(stem, ty)
            .or_else(|| choice(stem, ty))
            .or_else(|| transcendental(stem, ty))?),
    })
}

fn plain(stem: &str, ty: Type) -> Option<Rule> {
    Some(match stem {
        "add" => floats!(ty, |a, b| a + b),
        "sub" => floats!(ty, |a, b| a - b),
        "subrev" => floats!(ty, |a, b| b - a),
        "mul" => floats!(ty, |a, b| a * b),
        "mul_legacy" | "mul_dx9_zero" => {
            rule!(|a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
        "floor" => floats!(ty, costly | a | a.floor()),
        "ceil" => floats!(ty, costly | a | a.ceil()),
        "trunc" => floats!(ty, costly | a | a.trunc()),
        "rndne" => floats!(ty, costly | a | a.round_ties_even()),
        "fract" if ty == Type::F64 => rule!(costly |a: f64| fract(a, digits_of(Type::F64))),
        "fract" => rule!(costly with inputs |a: f32| {
            round_once(fract(a.into(), digits_of(inputs.constants.source)), inputs)
        }),
        "frexp_mant" if ty == Type::F64 => rule!(costly |a: f64| frexp(a).0),
        "frexp_mant" => rule!(costly |a: f32| frexp(a.into()).0 as f32),
        "frexp_exp" if ty == Type::F64 => rule!(costly |a: f64| frexp(a).1),
        "frexp_exp" => rule!(costly |a: f32| frexp(a.into()).1),
        _ => return None,
    })
}

/// Minima, maxima and medians.
fn choice(stem: &str, ty: Type) -> Option<Rule> {
    Some(match stem {
        "min" => floats!(ty, with inputs |a, b| min(a, b, inputs)),
        "max" => floats!(ty, with inputs |a, b| max(a, b, inputs)),
        "min3" => rule!(with it |a: f32, b: f32, c: f32| min(min(a, b, it), c, it)),
        "max3" => rule!(with it |a: f32, b: f32, c: f32| max(max(a, b, it), c, it)),
        "minmax" => rule!(with it |a: f32, b: f32, c: f32| max(min(a, b, it), c, it)),
        "maxmin" => rule!(with it |a: f32, b: f32, c: f32| min(max(a, b, it), c, it)),
        "med3" => rule!(with it |a: f32, b: f32, c: f32| {
            if a.is_nan() || b.is_nan() || c.is_nan() {
                min(min(a, b, it), c, it)
            } else {
                // The first that equals the greatest drops out, whatever the sign of a zero.
                let greatest = maximum(maximum(a, b), c);
                maximum(if a == greatest { b } else { a }, if a == greatest || b == greatest { c } else { b })
            }
        }),
        "minimum" => floats!(ty, |a, b| minimum(a, b)),
        "maximum" => floats!(ty, |a, b| maximum(a, b)),
        "minimum3" => rule!(|a: f32, b: f32, c: f32| minimum(minimum(a, b), c)),
        "maximum3" => rule!(|a: f32, b: f32, c: f32| maximum(maximum(a, b), c)),
        "minimummaximum" => rule!(|a: f32, b: f32, c: f32| maximum(minimum(a, b), c)),
        "maximumminimum" => rule!(|a: f32, b: f32, c: f32| minimum(maximum(a, b), c)),
        _ => return None,
    })
}

/// These take and give no subnormal `f32`, whatever the mode. No `f16` is one.
fn transcendental(stem: &str, ty: Type) -> Option<Rule> {
    Some(match (stem, ty) {
        ("rcp", Type::F64) => rule!(|a: f64| 1.0 / a),
        ("rsq", Type::F64) => rule!(|a: f64| 1.0 / a.sqrt()),
        ("sqrt", Type::F64) => rule!(|a: f64| a.sqrt()),
        ("rcp" | "rcp_iflag", _) => rule!(|a: f32| flush(1.0 / flush(a))),
        ("rsq", _) => rule!(|a: f32| (1.0 / f64::from(flush(a)).sqrt()) as f32),
        ("sqrt", _) => rule!(|a: f32| flush(a).sqrt()),
        ("exp", _) => rule!(costly |a: f32| flush(f64::from(a).exp2() as f32)),
        ("log", _) => rule!(costly |a: f32| f64::from(flush(a)).log2() as f32),
        ("sin", _) => rule!(costly |a: f32| if a == 0.0 { a } else { sine_of_turns(a, 0.0) }),
        ("cos", _) => rule!(costly |a: f32| sine_of_turns(a, 0.25)),
        _ => return None,
    })
}

/// `a * b + c`, rounded once.
fn fused(ty: Type) -> Rule {
    match ty {
        Type::F64 => rule!(|a: f64, b: f64, c: f64| a.mul_add(b, c)),
        Type::F16 => rule!(|a: f32, b: f32, c: f32| round_to_odd(wide_fma(a, b, c))),
        _ => rule!(|a: f32, b: f32, c: f32| a.mul_add(b, c)),
    }
}

#[inline(always)]
fn wide_fma(a: f32, b: f32, c: f32) -> f64 {
    f64::from(a) * f64::from(b) + f64::from(c)
}

/// `a * b + c` with the product rounded, and no subnormal number.
fn unfused(ty: Type) -> Rule {
    match ty {
        Type::F16 => rule!(|a: f32, b: f32, c: f32| from_f16(to_f16(a * b)) + c),
        _ => rule!(|a: f32, b: f32, c: f32| flush(flush(flush(a) * flush(b)) + flush(c))),
    }
}

/// What `f32` and `f64` have in common.
pub trait Float: Copy + PartialOrd + Add<Output = Self> {
    fn is_nan(self) -> bool;
    fn is_negative(self) -> bool;
    /// Whether it has the bit that tells a quiet NaN from a signalling one.
    fn has_quiet_bit(self) -> bool;
    fn with_quiet_bit(self) -> Self;
}

macro_rules! implement_float {
    ($($float:ident),*) => {$(
        impl Float for $float {
            #[inline(always)]
            fn is_nan(self) -> bool {
                $float::is_nan(self)
            }

            #[inline(always)]
            fn is_negative(self) -> bool {
                self.is_sign_negative()
            }

            #[inline(always)]
            fn has_quiet_bit(self) -> bool {
                self.to_bits() == self.with_quiet_bit().to_bits()
            }

            #[inline(always)]
            fn with_quiet_bit(self) -> Self {
                Self::from_bits(self.to_bits() | 1 << (Self::MANTISSA_DIGITS - 2))
            }
        }
    )*};
}
implement_float!(f32, f64);

#[inline(always)]
pub fn quiet<F: Float>(value: F) -> F {
    if value.is_nan() {
        value.with_quiet_bit()
    } else {
        value
    }
}

/// The lesser, or NaN if either is. Negative zero is less than zero.
#[inline(always)]
fn minimum<F: Float>(a: F, b: F) -> F {
    let takes_a = a.is_nan() | (a < b) | (a == b) & a.is_negative();
    quiet(if takes_a { a } else { b })
}

#[inline(always)]
fn maximum<F: Float>(a: F, b: F) -> F {
    let takes_a = a.is_nan() | (a > b) | (a == b) & b.is_negative();
    quiet(if takes_a { a } else { b })
}

#[inline(always)]
fn min<F: Float>(a: F, b: F, inputs: &Inputs<'_>) -> F {
    minimum(number_or(a, b, inputs), number_or(b, a, inputs))
}

#[inline(always)]
fn max<F: Float>(a: F, b: F, inputs: &Inputs<'_>) -> F {
    maximum(number_or(a, b, inputs), number_or(b, a, inputs))
}

/// `other` in place of a NaN, unless that signals in IEEE mode.
#[inline(always)]
fn number_or<F: Float>(value: F, other: F, inputs: &Inputs<'_>) -> F {
    let is_passed_over = value.is_nan() & (value.has_quiet_bit() | !inputs.mode.is_ieee());
    if is_passed_over { other } else { value }
}

/// An `f32` that gives the nearest number of the result's type.
fn round_once(value: f64, inputs: &Inputs<'_>) -> f32 {
    match inputs.constants.result {
        Type::F32 => value as f32,
        _ => round_to_odd(value),
    }
}

/// The bits of a float's significand.
fn digits_of(ty: Type) -> i32 {
    match ty {
        Type::F16 => 11,
        Type::F32 => 24,
        _ => 53,
    }
}

/// What lies above the next integer down. It stays below one after rounding to `digits` bits.
fn fract(value: f64, digits: i32) -> f64 {
    minimum(value - value.floor(), 1.0 - power_of_two(-digits))
}

/// The sine of `turns + phase` whole turns, which is exact at the quarters.
fn sine_of_turns(turns: f32, phase: f64) -> f32 {
    let angle = f64::from(turns - turns.round()) + phase;
    let mirrored = if angle.abs() > 0.25 {
        0.5f64.copysign(angle) - angle
    } else {
        angle
    };
    (mirrored * TAU).sin() as f32
}

fn ldexp(mut value: f64, exponent: i32) -> f64 {
    // The inexact step comes last, so that a subnormal result is rounded once.
    let mut left = exponent.clamp(-2200, 2200);
    while left.abs() > 1000 {
        let step = if left > 0 { 1000 } else { -960 };
        value *= power_of_two(step);
        left -= step;
    }
    value * power_of_two(left)
}

/// A fraction from a half to one, and the power of two that makes it `value`.
fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let lift = if value.is_normal() { 0 } else { 64 };
    let bits = (value * power_of_two(lift)).to_bits();
    let fraction = f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52);
    (fraction, (bits >> 52 & 0x7ff) as i32 - 1022 - lift)
}

/// The `part`th run of 53 bits of 2/π, of those that matter in reducing the angle `value`.
fn two_over_pi(value: f64, part: u32) -> f64 {
    const BITS: [u64; 19] = [
        0xa2f9836e4e441529,
        0xfc2757d1f534ddc0,
        0xdb6295993c439041,
        0xfe5163abdebbc561,
        0xb7246e3a424dd2e0,
        0x06492eea09d1921c,
        0xfe1deb1cb129a73e,
        0xe88235f52ebb4484,
        0xe99c7026b45f7e41,
        0x3991d639835339f4,
        0x9c845f8bbdf9283b,
        0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f,
        0x6d367ecf27cb09b7,
        0x4f463f669e5fea2d,
        0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea,
        0x6bfb5fb11f8d5d08,
        0x56033046fc7b6bab,
    ];
    const LAST_BIT: usize = 1200;
    let exponent = (value.to_bits() >> 52 & 0x7ff) as usize;
    let first = (part as usize % 32) * 53 + exponent.saturating_sub(1077);
    let mut run = 0;
    for index in first..first + 53 {
        let word = if index <= LAST_BIT {
            BITS[index / 64]
        } else {
            0
        };
        run = run << 1 | word >> (63 - index % 64) & 1;
    }
    // For the largest angles it is scaled up, so that it does not underflow.
    let lift = if exponent >= 1968 { 128 } else { 0 };
    ldexp(run as f64, lift - 53 - first as i32)
}
