//! Comparisons. A condition is the set of outcomes for which it holds.

use std::cmp::Ordering;

use super::number::{Type, WORD};
use super::rule::rule;
use super::{Mnemonic, Operation};

/// A bit each for less, equal, greater and unordered.
#[derive(Clone, Copy)]
pub struct Condition(u32);

impl Condition {
    /// Reads the word after `cmp`, such as `nge`.
    pub fn parse(word: &str) -> Option<Self> {
        const BY_BITS: [&str; 16] = [
            "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
            "nlt", "tru",
        ];
        let word = match word {
            "ne" => "lg",
            "t" => "tru",
            other => other,
        };
        let bits = BY_BITS.iter().position(|&name| name == word)?;
        Some(Self(bits as u32))
    }

    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let counts = |bit: u32| self.0 & bit != 0;
        let (less, equal, greater) = (a < b, a == b, a > b);
        let unordered = !(less | equal | greater);
        less & counts(1) | equal & counts(2) | greater & counts(4) | unordered & counts(8)
    }
}

pub fn operation(mnemonic: &Mnemonic) -> Option<Operation> {
    macro_rules! comparing {
        ($type:ty) => {
            rule!(with inputs |a: $type, b: $type| Condition(inputs.constants.extra).holds(a, b))
        };
    }
    let (_, word) = mnemonic.stem.split_once('_')?;
    if word == "class" {
        // It takes the bits, so that nothing is flushed or made quiet on the way.
        let bits = Type::Unsigned(mnemonic.source.bits() as u8);
        let rule = rule!(costly with inputs |value: u64, classes: u32| {
            classes >> class_of(value, inputs.constants.source) & 1 != 0
        });
        let classes = if bits.bits() == 16 { bits } else { WORD };
        let operation = Operation::new(mnemonic, rule).with_sources([bits, classes, WORD]);
        return Some(operation.with_result(WORD));
    }
    let rule = match mnemonic.source {
        Type::F64 => comparing!(f64),
        Type::Signed(64) => comparing!(i64),
        Type::Unsigned(64) => comparing!(u64),
        Type::Signed(_) => comparing!(i32),
        Type::Unsigned(_) => comparing!(u32),
        _ => comparing!(f32),
    };
    let operation = Operation::new(mnemonic, rule).with_result(WORD);
    Some(operation.with_extra(Condition::parse(word)?.0))
}

/// 0 and 1 for a signalling and a quiet NaN. Then, from 2 to 9, the infinity, the normal numbers,
/// the subnormal ones and the zero that are negative, and the positive ones in reverse.
fn class_of(bits: u64, ty: Type) -> u32 {
    let mantissa_bits = match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    };
    let sign = 1 << (ty.bits() - 1);
    let magnitude = bits & (sign - 1);
    let infinity = (sign - 1) >> mantissa_bits << mantissa_bits;
    let rank = match magnitude.cmp(&infinity) {
        Ordering::Greater => return (bits >> (mantissa_bits - 1) & 1) as u32,
        Ordering::Equal => 3,
        Ordering::Less if magnitude >> mantissa_bits > 0 => 2,
        Ordering::Less => u32::from(magnitude > 0),
    };
    if bits & sign != 0 { 5 - rank } else { 6 + rank }
}
