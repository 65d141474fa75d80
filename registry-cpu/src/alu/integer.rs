//! Arithmetic on integers and bits.

use super::number::{Type, WORD};
use super::rule::{Constants, LaneNumber, Rule, either, rule};
use super::{Implied, Mnemonic, Operation};

/// A rule for `i32` if `$type` is signed, and otherwise for `u32`.
macro_rules! integers {
    ($type:expr, $($rule:tt)*) => { either!($type.is_signed(), i32, u32, $($rule)*) };
}

pub fn operation(mnemonic: &Mnemonic) -> Option<Operation> {
    let new = |rule| Operation::new(mnemonic, rule);
    let (stem, ty) = (mnemonic.stem.as_str(), mnemonic.source);
    if ty.bits() == 64 {
        return wide(mnemonic);
    }
    Some(match stem {
        "cndmask" => new(rule!(|a: u32, b: u32, takes_b: bool| if takes_b {
            b
        } else {
            a
        }))
        .implying(Implied::Flags),
        "add_co_ci" | "addc_co" => {
            new(rule!(|a: u32, b: u32, carry: bool| add(a, b, carry))).implying(Implied::Flags)
        }
        "sub_co_ci" | "subb_co" => {
            new(rule!(|a: u32, b: u32, borrow: bool| subtract(a, b, borrow)))
                .implying(Implied::Flags)
        }
        "subrev_co_ci" | "subbrev_co" => {
            new(rule!(|a: u32, b: u32, borrow: bool| subtract(b, a, borrow)))
                .implying(Implied::Flags)
        }
        "mad" | "mad_legacy" => new(multiply_add(mnemonic.result)).with_source(2, mnemonic.result),
        "sad" if ty.bits() == 32 => new(rule!(|a: u32, b: u32, c: u32| a
            .abs_diff(b)
            .wrapping_add(c))),
        "sad" => {
            let rule = rule!(costly with inputs |a: u32, b: u32, c: u32| {
                c.wrapping_add(sum_of_differences(a, b, inputs.constants.source))
            });
            new(rule).with_sources([WORD; 3]).with_result(WORD)
        }
        "sad_hi" | "msad" | "lerp" => new(on_bytes(stem))
            .with_sources([WORD; 3])
            .with_result(WORD),
        _ => new(arithmetic(stem, ty)
            .or_else(|| logic(stem))
            .or_else(|| bit_fields(stem, ty))?),
    })
}

/// The operations that `clamp` keeps from wrapping around.
pub fn saturating(mnemonic: &Mnemonic) -> Option<Operation> {
    macro_rules! saturating {
        (|$a:ident, $b:ident, $c:pat_param| $value:expr) => {
            rule!(costly with inputs |a: u32, b: u32, c: u32| {
                let Constants { source, result, .. } = *inputs.constants;
                let wide = |ty: Type, word: u32| ty.extend(word.into()) as i64;
                let ($a, $b, $c) = (wide(source, a), wide(source, b), wide(result, c));
                let saturated = result.saturate($value);
                (saturated as u32, saturated != $value)
            })
        };
    }
    let rule = match mnemonic.stem.as_str() {
        _ if mnemonic.result.bits() > 32 => return None,
        "add" | "add_co" => saturating!(|a, b, _| a + b),
        "sub" | "sub_co" => saturating!(|a, b, _| a - b),
        "subrev" | "subrev_co" => saturating!(|a, b, _| b - a),
        "mul" => saturating!(|a, b, _| a * b),
        "mad" | "mad_legacy" => saturating!(|a, b, c| a * b + c),
        "min" | "max" => return operation(mnemonic),
        _ => return None,
    };
    Some(Operation::new(mnemonic, rule).with_source(2, mnemonic.result))
}

fn wide(mnemonic: &Mnemonic) -> Option<Operation> {
    let new = |rule| Operation::new(mnemonic, rule);
    Some(match mnemonic.stem.as_str() {
        "mov" => new(rule!(|a: u64| a)),
        "lshlrev" => new(rule!(|by: u32, a: u64| a.wrapping_shl(by))).with_source(0, WORD),
        "lshrrev" => new(rule!(|by: u32, a: u64| a.wrapping_shr(by))).with_source(0, WORD),
        "ashrrev" => new(rule!(|by: u32, a: i64| a.wrapping_shr(by))).with_source(0, WORD),
        "lshl_add" => new(rule!(
            |a: u64, by: u32, c: u64| (a << (by & 7)).wrapping_add(c)
        ))
        .with_source(1, WORD),
        _ => return None,
    })
}

fn multiply_add(result: Type) -> Rule {
    match result {
        Type::Unsigned(64) => {
            rule!(|a: u32, b: u32, c: u64| u64::from(a).wrapping_mul(b.into()).overflowing_add(c))
        }
        // The flag is the 65th bit of the sum.
        Type::Signed(64) => rule!(|a: i32, b: i32, c: i64| {
            let (sum, overflows) = i64::from(a).wrapping_mul(b.into()).overflowing_add(c);
            (sum, (sum < 0) != overflows)
        }),
        _ => rule!(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c)),
    }
}

fn arithmetic(stem: &str, ty: Type) -> Option<Rule> {
    Some(match stem {
        "add" => rule!(|a: u32, b: u32| a.wrapping_add(b)),
        "sub" => rule!(|a: u32, b: u32| a.wrapping_sub(b)),
        "subrev" => rule!(|a: u32, b: u32| b.wrapping_sub(a)),
        "add3" => rule!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "add_co" => rule!(|a: u32, b: u32| add(a, b, false)),
        "sub_co" => rule!(|a: u32, b: u32| subtract(a, b, false)),
        "subrev_co" => rule!(|a: u32, b: u32| subtract(b, a, false)),
        "mul" | "mul_lo" => rule!(|a: u32, b: u32| a.wrapping_mul(b)),
        "mul_hi" => integers!(ty, |a, b| (i64::from(a).wrapping_mul(b.into()) >> 32)
            as u32),
        "xad" => rule!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "lshl_add" => rule!(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        "add_lshl" => rule!(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),
        "min" => integers!(ty, |a, b| a.min(b)),
        "max" => integers!(ty, |a, b| a.max(b)),
        "min3" => integers!(ty, |a, b, c| a.min(b).min(c)),
        "max3" => integers!(ty, |a, b, c| a.max(b).max(c)),
        "minmax" => integers!(ty, |a, b, c| a.min(b).max(c)),
        "maxmin" => integers!(ty, |a, b, c| a.max(b).min(c)),
        "med3" => integers!(ty, |a, b, c| a.min(b).max(a.max(b).min(c))),
        _ => return None,
    })
}

fn on_bytes(stem: &str) -> Rule {
    const BYTE: Type = Type::Unsigned(8);
    match stem {
        "sad_hi" => {
            rule!(|a: u32, b: u32, c: u32| { c.wrapping_add(sum_of_differences(a, b, BYTE) << 16) })
        }
        // A byte of zero in `b` is left out.
        "msad" => rule!(|a: u32, b: u32, c: u32| {
            let counted = b.to_le_bytes().map(|byte| if byte == 0 { 0 } else { 0xff });
            c.wrapping_add(sum_of_differences(a & u32::from_le_bytes(counted), b, BYTE))
        }),
        // The mean of each pair of bytes, which the lowest bit of `c`'s byte rounds up.
        _ => rule!(|a: u32, b: u32, c: u32| {
            let odd = a ^ b;
            (a & b) + (odd >> 1 & 0x7f7f_7f7f) + (odd & c & 0x0101_0101)
        }),
    }
}

fn logic(stem: &str) -> Option<Rule> {
    Some(match stem {
        "mov" | "accvgpr_mov" | "accvgpr_read" | "accvgpr_write" => rule!(|a: u32| a),
        "not" => rule!(|a: u32| !a),
        "and" => rule!(|a: u32, b: u32| a & b),
        "or" => rule!(|a: u32, b: u32| a | b),
        "xor" => rule!(|a: u32, b: u32| a ^ b),
        "xnor" => rule!(|a: u32, b: u32| !(a ^ b)),
        "or3" => rule!(|a: u32, b: u32, c: u32| a | b | c),
        "xor3" => rule!(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or" => rule!(|a: u32, b: u32, c: u32| a & b | c),
        "bfi" => rule!(|mask: u32, a: u32, b: u32| a & mask | b & !mask),
        "bitop3" => rule!(with inputs |a: u32, b: u32, c: u32| {
            by_truth_table(inputs.constants.extra, [a, b, c])
        }),
        _ => return None,
    })
}

fn bit_fields(stem: &str, ty: Type) -> Option<Rule> {
    Some(match stem {
        "lshlrev" if ty.bits() == 16 => rule!(|by: u32, a: u32| a << (by & 15)),
        "lshrrev" | "ashrrev" if ty.bits() == 16 => integers!(ty, |by, a| a >> (by & 15)),
        "lshlrev" => rule!(|by: u32, a: u32| a.wrapping_shl(by)),
        "lshrrev" | "ashrrev" => integers!(ty, |by, a| a >> (by & 31)),
        "lshl_or" => rule!(|a: u32, by: u32, c: u32| a.wrapping_shl(by) | c),
        "alignbit" => rule!(|a: u32, b: u32, by: u32| (join(a, b) >> (by & 31)) as u32),
        "alignbyte" => rule!(|a: u32, b: u32, by: u32| (join(a, b) >> (8 * (by & 3))) as u32),
        "perm" => rule!(|a: u32, b: u32, selectors: u32| permute(join(a, b), selectors)),
        "bfm" => rule!(|width: u32, start: u32| low_bits(width).wrapping_shl(start)),
        "bfe" => integers!(ty, |a, start, width| {
            let unused = 32 - (width & 31);
            if unused == 32 {
                0
            } else {
                a >> (start & 31) << unused >> unused
            }
        }),
        "bfrev" => rule!(|a: u32| a.reverse_bits()),
        "bcnt" => rule!(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        "mbcnt_lo" => rule!(|mask: u32, b: u32, lane: LaneNumber| {
            (u64::from(mask) & lanes_below(lane))
                .count_ones()
                .wrapping_add(b)
        }),
        "mbcnt_hi" => rule!(|mask: u32, b: u32, lane: LaneNumber| {
            (join(mask, 0) & lanes_below(lane))
                .count_ones()
                .wrapping_add(b)
        }),
        "ffbh" | "cls" if ty.is_signed() => rule!(|a: i32| found((a ^ a >> 31).leading_zeros())),
        "ffbh" | "clz" => rule!(|a: u32| found(a.leading_zeros())),
        "ffbl" | "ctz" => rule!(|a: u32| found(a.trailing_zeros())),
        _ => return None,
    })
}

#[inline(always)]
fn add(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b);
    let total = sum.wrapping_add(carry.into());
    (total, (sum < a) | (total < sum))
}

#[inline(always)]
fn subtract(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    let difference = a.wrapping_sub(b);
    let total = difference.wrapping_sub(borrow.into());
    (total, (a < b) | (difference < total))
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
fn low_bits(count: u32) -> u32 {
    !u32::MAX.wrapping_shl(count)
}

#[inline(always)]
fn lanes_below(LaneNumber(lane): LaneNumber) -> u64 {
    !u64::MAX.wrapping_shl(lane)
}

/// A search for a bit gives all ones if there is none.
#[inline(always)]
fn found(position: u32) -> u32 {
    if position == 32 { u32::MAX } else { position }
}

#[inline(always)]
fn by_truth_table(table: u32, [a, b, c]: [u32; 3]) -> u32 {
    let mut result = 0;
    for row in 0..8 {
        let matches = |word: u32, bit: u32| if row & bit != 0 { word } else { !word };
        if table >> row & 1 != 0 {
            result |= matches(a, 4) & matches(b, 2) & matches(c, 1);
        }
    }
    result
}

#[inline(always)]
fn permute(bytes: u64, selectors: u32) -> u32 {
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        // The sign of one of the four halves.
        8..12 => ((bytes >> (16 * (selector - 8))) as i16 >> 15) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

fn sum_of_differences(a: u32, b: u32, element: Type) -> u32 {
    let at = |word: u32, shift: u32| element.extend((word >> shift).into()) as u32;
    let shifts = (0..32).step_by(element.bits() as usize);
    shifts
        .map(|shift| at(a, shift).abs_diff(at(b, shift)))
        .sum()
}
