//! The functions that the pseudocode calls and does not define.

use super::value::{Type, Value};
use crate::float::{self, Format};
use crate::gpu::Gpu;

/// `truncates` says that conversions round toward zero.
pub fn call(name: &str, arguments: &[Value], gpu: Gpu, truncates: bool) -> Value {
    let first = arguments[0];
    if let Some((_, to)) = name.split_once("_to_") {
        return convert(arguments, to, gpu, truncates);
    }
    match (name, first.ty) {
        (_, Type::Float(format)) => float_function(name, format, arguments),
        ("signext" | "s_nop", _) => first,
        ("signext_from_bit", _) => match arguments[1].number.min(first.ty.width().into()) {
            0 => Value::integer(0),
            width => first.view(Type::Signed(width as u32)),
        },
        ("twoOverPi", _) => two_over_pi(first.number as usize),
        _ => panic!("no function {name} for integers"),
    }
}

fn float_function(name: &str, format: Format, arguments: &[Value]) -> Value {
    let (x, bits) = (arguments[0].real(), arguments[0].number as u64);
    let with_bits = |bits: u64| Value::from_bits(Type::Float(format), bits.into());
    let result = match name {
        "isNAN" => return Value::flag(x.is_nan()),
        "isSignalNAN" => return Value::flag(format.is_signalling(bits)),
        "isQuietNAN" => return Value::flag(x.is_nan() && !format.is_signalling(bits)),
        "isEven" => return Value::flag(x % 2.0 == 0.0),
        "sign" => return Value::flag(bits & format.sign_bit() != 0),
        "exponent" => return Value::integer(format.exponent_field(bits).into()),
        "frexpExponent" => return Value::integer(frexp(x).1.into()),
        "abs" => return with_bits(bits & !format.sign_bit()),
        "flush" => return with_bits(format.flush(bits)),
        "cvtToQuietNAN" => f64::NAN,
        "trunc" => x.trunc(),
        "floor" => x.floor(),
        "roundTiesEven" => x.round_ties_even(),
        "fract" => x - x.floor(),
        "mantissa" => frexp(x).0,
        "sqrt" => x.sqrt(),
        "log2" => x.log2(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "pow" => x.powf(arguments[1].real()),
        "ldexp" => ldexp(x, arguments[1].number),
        "stickySum" => sticky_sum(x, arguments[1].real()),
        "fma" if format == float::F32 => {
            let [a, b, c] = [0, 1, 2].map(|n| arguments[n].real() as f32);
            a.mul_add(b, c).into()
        }
        "fma" => x.mul_add(arguments[1].real(), arguments[2].real()),
        _ => panic!("no function {name} for floats"),
    };
    Value::float(format, result)
}

/// `to` is the end of a name such as `f32_to_i16` or `f32_to_fp4_scale`.
fn convert(arguments: &[Value], to: &str, gpu: Gpu, truncates: bool) -> Value {
    let from = arguments[0];
    let mut x = from.real();
    let to = match to {
        "snorm" => {
            return Type::Signed(16)
                .saturate((x.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i128);
        }
        "unorm" => return Type::Unsigned(16).saturate((x * 65535.0).round_ties_even() as i128),
        _ => Type::named(to.trim_end_matches("_scale"), gpu)
            .unwrap_or_else(|| panic!("no type {to}")),
    };
    if let Some(scale) = arguments.get(1) {
        // The scale is an E8M0 number. It multiplies what is widened, and divides what is narrowed.
        let factor = match scale.number {
            255 => f64::NAN,
            exponent => ldexp(1.0, exponent - 127),
        };
        x = if to.width() > from.ty.width() {
            x * factor
        } else {
            x / factor
        };
    }
    match to {
        Type::Float(format) if truncates => {
            Value::from_bits(to, format.encode_toward_zero(x).into())
        }
        Type::Float(format) => Value::float(format, x),
        _ => to.saturate(x as i128),
    }
}

/// The sum, with its last bit set if it is not exact. A narrower format then rounds it as if once.
fn sticky_sum(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let (large, small) = if a.abs() > b.abs() { (a, b) } else { (b, a) };
    let error = small - (sum - large);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// C's `frexp`, for a finite `x`.
fn frexp(x: f64) -> (f64, i32) {
    if x == 0.0 {
        return (x, 0);
    }
    let lift = if x.is_subnormal() { 64 } else { 0 };
    let lifted = x * 2f64.powi(lift);
    let exponent = float::F64.exponent_field(lifted.to_bits()) as i32 - 1022;
    let mantissa = f64::from_bits(lifted.to_bits() & !(0x7ff << 52) | 1022 << 52);
    (mantissa, exponent - lift)
}

/// C's `ldexp`. Of its two products only the second can round.
fn ldexp(x: f64, exponent: i128) -> f64 {
    if !x.is_finite() {
        return x;
    }
    let (mantissa, own) = frexp(x);
    let total = (exponent + i128::from(own)).clamp(-1200, 1200) as i32;
    mantissa * 2f64.powi(total / 2) * 2f64.powi(total - total / 2)
}

/// As a float, the 53 bits of 2/π that follow the first `skipped` after the point. Only 1,201 are known.
fn two_over_pi(skipped: usize) -> Value {
    let mut digits = 0u64;
    for position in skipped..skipped + 53 {
        let digit = super::pi::TWO_OVER_PI[..1201].get(position);
        digits = digits << 1 | u64::from(digit == Some(&true));
    }
    Value::float(float::F64, digits as f64)
}
