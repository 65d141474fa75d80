//! Dot products of the elements that are packed in two registers.

use super::number::{Type, WORD, round_to_odd};
use super::rule::{Constants, rule};
use super::{Implied, Mnemonic, Operation};

/// In [`Constants::extra`], the bits that make the elements of each source signed.
const BOTH_SIGNED: u32 = 3;

pub fn operation(mnemonic: &Mnemonic, clamps: bool) -> Option<Operation> {
    let implied = match mnemonic.stem.as_str() {
        "dot2" | "dot4" | "dot8" => Implied::Nothing,
        "dot2c" | "dot4c" | "dot8c" | "dot2acc" => Implied::Accumulator,
        _ => return None,
    };
    let rule = match (mnemonic.source.bits(), mnemonic.result) {
        // Nothing shows whether `clamp` acts on such a sum.
        _ if clamps && mnemonic.source.is_float() => return None,
        (16, Type::F32) => rule!(costly with inputs |a: u32, b: u32, c: f32| {
            of_floats(a, b, c, inputs.constants) as f32
        }),
        (16, Type::F16 | Type::Bf16) => rule!(costly with inputs |a: u32, b: u32, c: f32| {
            round_to_odd(of_floats(a, b, c, inputs.constants))
        }),
        _ if mnemonic.source.is_float() => return None,
        (8, _) if !clamps => rule!(with inputs |a: u32, b: u32, c: i32| {
            c.wrapping_add(of_integers(a, b, 8, inputs.constants.extra) as i32)
        }),
        _ if !clamps => rule!(costly with inputs |a: u32, b: u32, c: i32| {
            let Constants { source, extra, .. } = *inputs.constants;
            c.wrapping_add(of_integers(a, b, source.bits(), extra) as i32)
        }),
        _ => rule!(costly with inputs |a: u32, b: u32, c: u32| {
            let Constants { source, result, extra } = *inputs.constants;
            let sum = of_integers(a, b, source.bits(), extra) + result.extend(c.into()) as i64;
            result.saturate(sum) as u32
        }),
    };
    let signs = if mnemonic.source.is_signed() {
        BOTH_SIGNED
    } else {
        0
    };
    let operation = Operation::new(mnemonic, rule).with_sources([WORD, WORD, mnemonic.result]);
    Some(operation.with_extra(signs).implying(implied))
}

/// No document says how the hardware rounds within the sum, so this leaves it unrounded.
fn of_floats(a: u32, b: u32, c: f32, constants: &Constants) -> f64 {
    let element = |word: u32| constants.source.value(word.into());
    element(a) * element(b) + element(a >> 16) * element(b >> 16) + f64::from(c)
}

#[inline(always)]
fn of_integers(a: u32, b: u32, bits: u32, signs: u32) -> i64 {
    let element = |word: u32, is_signed: u32| {
        let sign = (is_signed & 1) << (bits - 1);
        i64::from((word & ((1 << bits) - 1) ^ sign).wrapping_sub(sign) as i32)
    };
    let mut sum = 0i64;
    for index in 0..32 / bits {
        let shift = index * bits;
        let product = element(a >> shift, signs).wrapping_mul(element(b >> shift, signs >> 1));
        sum = sum.wrapping_add(product);
    }
    sum
}
