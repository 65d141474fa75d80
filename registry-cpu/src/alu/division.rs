//! The helpers of a correctly rounded division: scale, multiply and add, and mend special cases.

use super::number::{Type, power_of_two};
use super::rule::rule;
use super::{Implied, Mnemonic, Operation};

/// What scaling needs to know of a float format.
struct Format {
    /// The exponents of the operands may differ by less than this.
    widest_gap: i32,
    /// The power of two by which they are scaled.
    scale: i32,
    /// The biased exponents from which a denominator's inverse may be subnormal, and up to which
    /// a numerator's last bits may be lost.
    huge_exponent: i32,
    tiny_exponent: i32,
    biased_exponent: fn(f64) -> i32,
}

const SINGLE: Format = Format {
    widest_gap: 96,
    scale: 64,
    huge_exponent: 253,
    tiny_exponent: 24,
    biased_exponent: |value| ((value as f32).to_bits() >> 23 & 0xff) as i32,
};

const DOUBLE: Format = Format {
    widest_gap: 768,
    scale: 128,
    huge_exponent: 2045,
    tiny_exponent: 53,
    biased_exponent: |value| (value.to_bits() >> 52 & 0x7ff) as i32,
};

pub fn operation(mnemonic: &Mnemonic) -> Option<Operation> {
    let new = |rule| Operation::new(mnemonic, rule);
    Some(match (mnemonic.stem.as_str(), mnemonic.source) {
        ("div_scale", Type::F32) => new(rule!(costly |a: f32, below: f32, above: f32| {
            let (scaled, scales_back) = SINGLE.scale(a.into(), below.into(), above.into());
            (scaled as f32, scales_back)
        })),
        ("div_scale", _) => new(rule!(costly |a: f64, below: f64, above: f64| {
            DOUBLE.scale(a, below, above)
        })),
        ("div_fmas", Type::F32) => {
            new(rule!(costly |a: f32, b: f32, c: f32, scales: bool| fmas_f32(a, b, c, scales)))
                .implying(Implied::Vcc)
        }
        ("div_fmas", _) => {
            new(rule!(costly |a: f64, b: f64, c: f64, scales: bool| fmas_f64(a, b, c, scales)))
                .implying(Implied::Vcc)
        }
        ("div_fixup" | "div_fixup_legacy", Type::F64) => {
            new(rule!(costly |a: f64, below: f64, above: f64| fix_up(a, below, above, Type::F64)))
        }
        ("div_fixup" | "div_fixup_legacy", _) => {
            new(rule!(costly with inputs |a: f32, below: f32, above: f32| {
                fix_up(a.into(), below.into(), above.into(), inputs.constants.source) as f32
            }))
        }
        _ => return None,
    })
}

/// The quotient that the steps before gave, with its sign, or else that of a special case.
fn fix_up(quotient: f64, below: f64, above: f64, ty: Type) -> f64 {
    let is_plain = |operand: f64| operand.is_finite() && operand != 0.0;
    if !is_plain(below) || !is_plain(above) {
        return above / below;
    }
    let underflows = match ty {
        Type::F32 => SINGLE.gap(below, above) < -150,
        Type::F64 => DOUBLE.gap(below, above) < -1075,
        _ => false,
    };
    let magnitude = match quotient {
        _ if underflows => 0.0,
        // The steps before give NaN where the quotient overflows.
        _ if quotient.is_nan() => f64::INFINITY,
        _ => quotient,
    };
    magnitude.copysign(below.signum() * above.signum())
}

impl Format {
    fn gap(&self, below: f64, above: f64) -> i32 {
        (self.biased_exponent)(above) - (self.biased_exponent)(below)
    }

    /// `operand`, which is `below` or `above`, scaled so that no step of the division leaves the
    /// normal numbers; and whether the quotient must be scaled back.
    #[inline]
    fn scale(&self, operand: f64, below: f64, above: f64) -> (f64, bool) {
        // AMD's pseudocode asks whether results are subnormal, but GPUs compare exponents.
        let gap = self.gap(below, above);
        let (below_exponent, up) = ((self.biased_exponent)(below), self.scale);
        let has_tiny_quotient = gap <= -self.widest_gap;
        let (for_below, for_above) = if gap >= self.widest_gap {
            (up, 0)
        } else if below_exponent >= self.huge_exponent {
            (-up, if has_tiny_quotient { 0 } else { -up })
        } else if has_tiny_quotient {
            (0, up)
        } else if below_exponent == 0 || (self.biased_exponent)(above) <= self.tiny_exponent {
            (up, up)
        } else {
            (0, 0)
        };
        let scaled = match operand {
            _ if below == 0.0 || above == 0.0 => f64::NAN,
            _ if operand == below => operand * power_of_two(for_below),
            _ => operand * power_of_two(for_above),
        };
        (scaled, for_below != for_above)
    }

    /// The factor that undoes [`Self::scale`], for a quotient of about `estimate`.
    fn scale_back(&self, estimate: f64) -> f64 {
        // AMD's pseudocode has a fixed factor, with which no division would be right.
        power_of_two(if estimate.abs() >= 2.0 {
            self.scale
        } else {
            -self.scale
        })
    }
}

// Without the instruction, `mul_add` is the C library's, which MinGW's rounds twice.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn fmas_f32(a: f32, b: f32, c: f32, scales: bool) -> f32 {
    if !scales {
        return a.mul_add(b, c);
    }
    let sum = add_to_odd(f64::from(a) * f64::from(b), c.into());
    (sum * SINGLE.scale_back(c.into())) as f32
}

/// The exact sum, or else its neighbour whose last bit is set, so that it can be rounded again.
fn add_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let (larger, smaller) = if a.abs() > b.abs() { (a, b) } else { (b, a) };
    let lost = smaller - (sum - larger);
    let is_even = sum.to_bits() & 1 == 0;
    if is_even && lost > 0.0 {
        sum.next_up()
    } else if is_even && lost < 0.0 {
        sum.next_down()
    } else {
        sum
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn fmas_f64(a: f64, b: f64, c: f64, scales: bool) -> f64 {
    let sum = a.mul_add(b, c);
    if !scales {
        return sum;
    }
    // A subnormal quotient is rounded only once, so what `sum` has lost breaks a tie.
    let factor = DOUBLE.scale_back(c);
    let lost = a.mul_add(b, c - sum);
    let excess = sum - sum * factor / factor;
    let is_tie = factor < 1.0 && excess.abs() == power_of_two(DOUBLE.scale - 1075);
    if is_tie && lost != 0.0 && (lost > 0.0) == (excess > 0.0) {
        (sum + excess) * factor
    } else {
        sum * factor
    }
}
