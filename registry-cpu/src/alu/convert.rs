//! Conversions between number formats.

use super::number::{Type, WORD, scale_factor, to_bf16, to_f16, to_f16_towards_zero};
use super::rule::{Inputs, Rule, rule};
use super::{Mnemonic, Operation};

pub fn operation(mnemonic: &Mnemonic, clamps: bool) -> Option<Operation> {
    let new = |rule| Operation::new(mnemonic, rule);
    let name = mnemonic.name.as_str();
    if let Some(byte) = name.strip_prefix("cvt_f32_ubyte") {
        let rule = rule!(with inputs |a: u32| (a >> inputs.constants.extra & 0xff) as i32 as f32);
        return Some(new(rule).with_extra(8 * byte.parse::<u32>().ok()?));
    }
    Some(match mnemonic.stem.as_str() {
        "cvt" | "cvt_hi" => new(plain(mnemonic.source, mnemonic.result)),
        // The instruction does this once for each of two bytes.
        "cvt_pk" if mnemonic.result == Type::F32 => new(plain(mnemonic.source, Type::F32)),
        "cvt_flr" | "cvt_floor" => new(rule!(costly |a: f32| floor_of_sum(a, 0.0))),
        "cvt_rpi" | "cvt_nearest" => new(rule!(costly |a: f32| floor_of_sum(a, 0.5))),
        "cvt_off" => new(rule!(|a: i32| a as f32 / 16.0)),
        _ if clamps => return None,
        // AMD's pseudocode and LLVM differ on what becomes of the other half of the result.
        "cvt_scalef32" if mnemonic.result == Type::F16 => return None,
        "cvt_scalef32" | "cvt_scalef32_pk" => scaled(mnemonic),
        "cvt_pk" if mnemonic.result == Type::Unsigned(8) => {
            let rule = rule!(costly |a: f32, byte: u32, old: u32| {
                let shift = byte % 4 * 8;
                old & !(0xff << shift) | u32::from(a.round_ties_even() as u8) << shift
            });
            new(rule)
                .with_sources([Type::F32, WORD, WORD])
                .with_result(WORD)
        }
        "cvt_pk" if matches!(mnemonic.result, Type::Fp8(_)) => {
            let rule = rule!(costly with inputs |a: f32, b: f32| {
                narrow_pair([a.into(), b.into()], 1.0, inputs)
            });
            new(rule).with_result(Type::Unsigned(16))
        }
        _ => new(pair_of_halves(mnemonic)?).with_result(WORD),
    })
}

/// gfx950's conversions between narrow floats and wide ones, which are the narrow times a scale.
/// Only the exponent of the scale counts.
fn scaled(mnemonic: &Mnemonic) -> Operation {
    fn factor(scale: f32) -> f64 {
        scale_factor((scale.to_bits() >> 23) as u8)
    }
    let new = |rule| Operation::new(mnemonic, rule);
    let pair = Type::Unsigned(2 * mnemonic.result.bits() as u8);
    match mnemonic.source {
        Type::F32 => new(rule!(costly with inputs |a: f32, b: f32, scale: f32| {
            narrow_pair([a.into(), b.into()], factor(scale), inputs)
        }))
        .with_result(pair),
        Type::F16 | Type::Bf16 => new(rule!(costly with inputs |halves: u32, scale: f32| {
            let pair = [halves, halves >> 16].map(|half| inputs.constants.source.value(half.into()));
            narrow_pair(pair, factor(scale), inputs)
        }))
        .with_sources([WORD, Type::F32, WORD])
        .with_result(pair),
        // A packed instruction does this once for each of two elements.
        _ => new(rule!(|a: f32, scale: f32| (f64::from(a) * factor(scale)) as f32)).with_source(1, Type::F32),
    }
}

/// Two floats of at most 8 bits side by side, for `pair` divided by `divisor`.
fn narrow_pair(pair: [f64; 2], divisor: f64, inputs: &Inputs<'_>) -> u32 {
    let to = inputs.constants.result;
    let [low, high] = pair.map(|value| match (to, value / divisor) {
        (Type::Fp8(format), value) if inputs.mode.clamps_overflow() && value.is_finite() => {
            to.encode(value.clamp(-format.largest(), format.largest()))
        }
        (_, value) => to.encode(value),
    });
    (low | high << to.bits()) as u32
}

/// The sum is exact. A NaN counts as the infinity with its sign, whatever AMD's pseudocode says.
fn floor_of_sum(value: f32, addend: f64) -> i32 {
    let value = if value.is_nan() {
        f32::INFINITY.copysign(value)
    } else {
        value
    };
    (f64::from(value) + addend).floor() as i32
}

/// A float becomes the nearest integer that fits, towards zero, and NaN becomes zero.
fn plain(from: Type, to: Type) -> Rule {
    use Type::{F64, Signed, Unsigned};
    match (from, to) {
        (F64, Signed(_)) => rule!(|a: f64| a as i32),
        (F64, Unsigned(_)) => rule!(|a: f64| a as u32),
        (F64, _) => rule!(|a: f64| a as f32),
        (Signed(_), F64) => rule!(|a: i32| f64::from(a)),
        (Unsigned(_), F64) => rule!(|a: u32| f64::from(a)),
        (_, F64) => rule!(|a: f32| f64::from(a)),
        (Signed(_) | Unsigned(_), Signed(_) | Unsigned(_)) => rule!(|a: u32| a),
        (Signed(_), _) => rule!(|a: i32| a as f32),
        (Unsigned(_), _) => rule!(|a: u32| a as f32),
        (_, Signed(16)) => rule!(|a: f32| i32::from(a as i16)),
        (_, Unsigned(16)) => rule!(|a: f32| u32::from(a as u16)),
        (_, Signed(_)) => rule!(|a: f32| a as i32),
        (_, Unsigned(_)) => rule!(|a: f32| a as u32),
        _ => rule!(|a: f32| super::float::quiet(a)),
    }
}

/// The conversions that put two results of 16 bits in one register.
fn pair_of_halves(mnemonic: &Mnemonic) -> Option<Rule> {
    macro_rules! both {
        ($type:ty, $convert:expr) => {
            rule!(|a: $type, b: $type| $convert(a) & 0xffff | $convert(b) << 16)
        };
    }
    Some(match mnemonic.name.as_str() {
        "cvt_pkrtz_f16_f32" | "cvt_pk_rtz_f16_f32" => both!(f32, to_f16_towards_zero),
        "cvt_pk_f16_f32" => both!(f32, to_f16),
        "cvt_pk_bf16_f32" => both!(f32, to_bf16),
        "cvt_pk_u16_u32" => both!(u32, |value: u32| value.min(0xffff)),
        "cvt_pk_i16_i32" => both!(i32, |value: i32| value.clamp(-0x8000, 0x7fff)),
        _ => return None,
    })
}
