//! The pseudocode's values and operators.

use crate::float::{self, Format};
use crate::gpu::Gpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    /// So many bits that are no number yet, as a register's are.
    Bits(u32),
    Unsigned(u32),
    Signed(u32),
    Float(Format),
}

/// Integer arithmetic is exact, and a result is cut to size only where the pseudocode names a
/// type. That lets `clamp` saturate there instead.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub ty: Type,
    /// An integer itself, or the encoding of a float.
    pub number: i128,
}

pub fn mask(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

impl Type {
    /// Reads a name such as `u24` or `bf16`.
    pub fn named(name: &str, gpu: Gpu) -> Option<Self> {
        let format = match name {
            "f64" => float::F64,
            "f32" => float::F32,
            "f16" => float::F16,
            "bf16" => float::BF16,
            "fp8" if gpu.processor == "gfx942" => float::FP8_FNUZ,
            "bf8" if gpu.processor == "gfx942" => float::BF8_FNUZ,
            "fp8" => float::FP8,
            "bf8" => float::BF8,
            "fp6" => float::FP6,
            "bf6" => float::BF6,
            "fp4" => float::FP4,
            _ => {
                let (letters, width) = name.split_at(name.find(char::is_numeric)?);
                let width = width.parse().ok()?;
                return match letters {
                    "b" | "m" | "iu" => Some(Self::Bits(width)),
                    "u" => Some(Self::Unsigned(width)),
                    "i" => Some(Self::Signed(width)),
                    _ => None,
                };
            }
        };
        Some(Self::Float(format))
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Bits(width) | Self::Unsigned(width) | Self::Signed(width) => width,
            Self::Float(format) => format.width(),
        }
    }

    pub fn format(self) -> Option<Format> {
        match self {
            Self::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The number of this integer type that is nearest to `number`.
    pub fn saturate(self, number: i128) -> Value {
        let number = match self {
            Self::Signed(width) => number.clamp(-1 << (width - 1), mask(width - 1) as i128),
            _ => number.clamp(0, mask(self.width()) as i128),
        };
        Value { ty: self, number }
    }
}

impl Value {
    /// What the low bits of `bits` mean as `ty`.
    pub fn from_bits(ty: Type, bits: u128) -> Self {
        let number = match ty {
            Type::Signed(width) => (bits as i128) << (128 - width) >> (128 - width),
            _ => (bits & mask(ty.width())) as i128,
        };
        Self { ty, number }
    }

    pub fn raw(bits: u128) -> Self {
        Self::from_bits(Type::Bits(128), bits)
    }

    pub fn integer(number: i128) -> Self {
        let ty = Type::Signed(32);
        Self { ty, number }
    }

    pub fn flag(is_set: bool) -> Self {
        Self::from_bits(Type::Bits(1), is_set.into())
    }

    pub fn float(format: Format, number: f64) -> Self {
        Self::from_bits(Type::Float(format), format.encode(number).into())
    }

    pub fn bits(self) -> u128 {
        self.number as u128 & mask(self.ty.width())
    }

    pub fn real(self) -> f64 {
        match self.ty {
            Type::Float(format) => format.decode(self.number as u64),
            _ => self.number as f64,
        }
    }

    /// A float is converted to another float, and stays signalling. Anything else keeps its bits.
    pub fn view(self, ty: Type) -> Self {
        match (self.ty, ty) {
            (Type::Float(from), Type::Float(to)) if from != to => {
                if from.is_signalling(self.number as u64) {
                    Self::from_bits(ty, u128::from(to.greatest()) + 2)
                } else {
                    Self::float(to, self.real())
                }
            }
            _ => Self::from_bits(ty, self.number as u128),
        }
    }

    pub fn unary(self, operator: &str) -> Self {
        let number = match (operator, self.ty) {
            ("-", Type::Float(format)) => self.number ^ i128::from(format.sign_bit()),
            ("-", _) => -self.number,
            ("~", _) => !self.number,
            ("!", _) => return Self::flag(self.number == 0),
            _ => self.number,
        };
        Self { number, ..self }
    }

    pub fn binary(self, operator: &str, other: Self) -> Self {
        match (self.ty.format(), other.ty.format()) {
            (None, None) => self.integer_binary(operator, other),
            (Some(left), Some(right)) if right.width() > left.width() => {
                float_binary(right, self.real(), operator, other.real())
            }
            (Some(format), _) | (_, Some(format)) => {
                float_binary(format, self.real(), operator, other.real())
            }
        }
    }

    fn integer_binary(self, operator: &str, other: Self) -> Self {
        let (a, b) = (self.number, other.number);
        let number = match operator {
            "==" => return Self::flag(a == b),
            "!=" | "<>" => return Self::flag(a != b),
            "<" => return Self::flag(a < b),
            "<=" => return Self::flag(a <= b),
            ">" => return Self::flag(a > b),
            ">=" => return Self::flag(a >= b),
            "&&" => return Self::flag(a != 0 && b != 0),
            "||" => return Self::flag(a != 0 || b != 0),
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a.div_euclid(b),
            "%" => a.rem_euclid(b),
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "<<" => a << b,
            ">>" => a >> b,
            _ => panic!("no operator {operator} for integers"),
        };
        let ty = if other.ty.width() > self.ty.width() {
            other.ty
        } else {
            self.ty
        };
        Self { ty, number }
    }
}

/// An `f64` has more than twice the digits of the other formats, so rounding twice does no harm.
fn float_binary(format: Format, a: f64, operator: &str, b: f64) -> Value {
    match operator {
        "+" => Value::float(format, a + b),
        "-" => Value::float(format, a - b),
        "*" => Value::float(format, a * b),
        "/" => Value::float(format, a / b),
        "**" => Value::float(format, a.powf(b)),
        "==" => Value::flag(a == b),
        "!=" => Value::flag(a != b),
        "<>" => Value::flag(a.partial_cmp(&b).is_some_and(|order| order.is_ne())),
        "<" => Value::flag(a < b),
        "<=" => Value::flag(a <= b),
        ">" => Value::flag(a > b),
        ">=" => Value::flag(a >= b),
        _ => panic!("no operator {operator} for floats"),
    }
}
