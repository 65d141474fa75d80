//! The types of operands, and the number formats that Rust lacks.
//!
//! The conversions of 16-bit floats have no branch that a compiler cannot turn into a choice, so
//! that loops over lanes vectorise.

/// The type of an operand, as a mnemonic's suffix names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    F16,
    Bf16,
    F32,
    F64,
    Fp8(Fp8),
    Tiny(Tiny),
    /// An integer of so many bits.
    Signed(u8),
    /// An integer of so many bits, or bits with no meaning.
    Unsigned(u8),
}

/// A whole register that is taken as it is.
pub const WORD: Type = Type::Unsigned(32);

/// A float of 8 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fp8 {
    pub mantissa_bits: u8,
    pub flavour: Fp8Flavour,
}

/// A float of 4 or 6 bits. It has no infinity and no NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiny {
    exponent_bits: u8,
    mantissa_bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fp8Flavour {
    /// The Open Compute Project's.
    Ocp,
    /// gfx942's: a bias that is larger by one, no infinity, and NaN in place of negative zero.
    Fnuz,
}

impl Type {
    /// Reads one word of a mnemonic, such as `f16` or `u24`.
    pub fn parse(word: &str, flavour: Fp8Flavour) -> Option<Self> {
        let fp8 = |mantissa_bits| {
            Self::Fp8(Fp8 {
                mantissa_bits,
                flavour,
            })
        };
        let tiny = |exponent_bits, mantissa_bits| {
            Self::Tiny(Tiny {
                exponent_bits,
                mantissa_bits,
            })
        };
        Some(match word {
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "f32" | "xf32" => Self::F32,
            "f64" => Self::F64,
            "fp8" => fp8(3),
            "bf8" => fp8(2),
            "fp6" => tiny(2, 3),
            "bf6" => tiny(3, 2),
            "fp4" => tiny(2, 1),
            _ => match word.split_at_checked(1)? {
                // A modifier says whether `iu8` is signed.
                ("i", bits) => Self::Signed(bits.trim_start_matches('u').parse().ok()?),
                ("u" | "b", bits) => Self::Unsigned(bits.parse().ok()?),
                _ => return None,
            },
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
            Self::Fp8(_) => 8,
            Self::Tiny(format) => (1 + format.exponent_bits + format.mantissa_bits).into(),
            Self::Signed(bits) | Self::Unsigned(bits) => bits.into(),
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Signed(_) | Self::Unsigned(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    /// The low bits of `bits` as an integer of this type, extended to 64 bits.
    #[inline]
    pub fn extend(self, bits: u64) -> u64 {
        match self {
            Self::Signed(width) => ((bits << (64 - width)) as i64 >> (64 - width)) as u64,
            Self::Unsigned(width) => bits << (64 - width) >> (64 - width),
            _ => bits,
        }
    }

    /// The number that the low bits of `bits` stand for.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => from_f16(bits as u32).into(),
            Self::Bf16 => from_bf16(bits as u32).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            Self::Fp8(format) => format.decode(bits as u8).into(),
            Self::Tiny(format) => format.decode(bits as u8),
            Self::Signed(_) | Self::Unsigned(_) => self.extend(bits) as i64 as f64,
        }
    }

    /// The bits of the nearest number of this type. An integer wraps around.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F16 => to_f16(round_to_odd(value)).into(),
            Self::Bf16 => to_bf16(round_to_odd(value)).into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            Self::Fp8(format) => format.encode(round_to_odd(value)).into(),
            Self::Tiny(format) => format.encode(value).into(),
            Self::Signed(_) | Self::Unsigned(_) => value as i64 as u64,
        }
    }

    /// The nearest integer of this type, which has at most 32 bits.
    pub fn saturate(self, value: i64) -> i64 {
        let bits = self.bits();
        if self.is_signed() {
            value.clamp(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
        } else {
            value.clamp(0, (1 << bits) - 1)
        }
    }
}

const F32_INFINITY: u32 = 0x7f80_0000;
const F32_MAGNITUDE: u32 = 0x7fff_ffff;
/// What lies between the exponents of an `f32` and an `f16`, in its place in an `f32`.
const F16_REBIAS: u32 = (127 - 15) << 23;

/// The low half of `bits` as an `f16`. A signalling NaN stays one.
#[inline(always)]
pub fn from_f16(bits: u32) -> f32 {
    let magnitude = bits & 0x7fff;
    let wide = if magnitude >= 0x7c00 {
        F32_INFINITY | magnitude << 13
    } else if magnitude < 0x400 {
        (magnitude as i32 as f32 / (1 << 24) as f32).to_bits()
    } else {
        (magnitude << 13).wrapping_add(F16_REBIAS)
    };
    f32::from_bits(wide | (bits & 0x8000) << 16)
}

/// The nearest `f16`, with ties to even.
#[inline(always)]
pub fn to_f16(value: f32) -> u32 {
    let magnitude = value.to_bits() & F32_MAGNITUDE;
    let narrow = if magnitude > F32_INFINITY {
        0x7e00 | magnitude >> 13 & 0x3ff
    } else if magnitude >= 65536f32.to_bits() {
        0x7c00
    } else if magnitude < F16_REBIAS + (1 << 23) {
        // The last bit of 0.5 is worth the smallest subnormal, so the addition does the rounding.
        let sum = f32::from_bits(magnitude) + 0.5;
        sum.to_bits().wrapping_sub(0.5f32.to_bits())
    } else {
        let half_or_less = 0xfff + (magnitude >> 13 & 1);
        magnitude
            .wrapping_sub(F16_REBIAS)
            .wrapping_add(half_or_less)
            >> 13
    };
    narrow | value.to_bits() >> 16 & 0x8000
}

/// The next `f16` towards zero.
#[inline(always)]
pub fn to_f16_towards_zero(value: f32) -> u32 {
    let nearest = to_f16(value);
    nearest.wrapping_sub((from_f16(nearest).abs() > value.abs()).into())
}

#[inline(always)]
pub fn from_bf16(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

/// The nearest `bf16`, with ties to even.
#[inline(always)]
pub fn to_bf16(value: f32) -> u32 {
    let bits = value.to_bits();
    if value.is_nan() {
        bits >> 16 | 0x40
    } else {
        bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16
    }
}

/// The `f32` that equals `value`, or else the neighbour whose last bit is set. Rounding that to a
/// narrower format gives what rounding `value` once would give.
#[inline(always)]
pub fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let is_larger = f64::from(nearest).abs() > value.abs();
    let is_smaller = f64::from(nearest).abs() < value.abs();
    let truncated = nearest.to_bits().wrapping_sub(is_larger.into());
    f32::from_bits(truncated | u32::from(is_larger | is_smaller))
}

/// Zero in place of a subnormal `f32`.
#[inline(always)]
pub fn flush(value: f32) -> f32 {
    if value.to_bits() & F32_INFINITY == 0 {
        0f32.copysign(value)
    } else {
        value
    }
}

/// Two to the power of `exponent`, which is from -1022 to 1023.
#[inline]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// What a scale of 8 bits multiplies by. It is only an exponent.
#[inline]
pub fn scale_factor(exponent: u8) -> f64 {
    match exponent {
        u8::MAX => f64::NAN,
        _ => power_of_two(i32::from(exponent) - 127),
    }
}

/// The size of a float of at most 8 bits, from its code without the sign.
#[inline]
fn magnitude_of(code: u8, mantissa_bits: u8, bias: i32) -> f64 {
    let exponent = i32::from(code >> mantissa_bits);
    let fraction = code & ((1 << mantissa_bits) - 1);
    let steps = fraction | u8::from(exponent > 0) << mantissa_bits;
    f64::from(steps) * power_of_two(exponent.max(1) - bias - i32::from(mantissa_bits))
}

/// The reverse of [`magnitude_of`], with ties to even. The code may be too large for its format.
fn nearest_code(value: f64, mantissa_bits: u8, bias: i32) -> i32 {
    let mantissa_bits = i32::from(mantissa_bits);
    // Every format overflows below this.
    let magnitude = if value.abs() < 1e9 { value.abs() } else { 1e9 };
    let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(1 - bias);
    let steps = (magnitude * power_of_two(mantissa_bits - exponent)).round_ties_even();
    ((exponent + bias - 1) << mantissa_bits) + steps as i32
}

impl Tiny {
    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign_bit(self) -> u8 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    /// The number in the low bits of `code`.
    #[inline]
    fn decode(self, code: u8) -> f64 {
        let magnitude = magnitude_of(
            code & (self.sign_bit() - 1),
            self.mantissa_bits,
            self.bias(),
        );
        if code & self.sign_bit() == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    /// The nearest code, with ties to even. What is too large, or NaN, becomes the largest number.
    fn encode(self, value: f64) -> u8 {
        let code = nearest_code(value, self.mantissa_bits, self.bias());
        let sign = if value.is_sign_negative() {
            self.sign_bit()
        } else {
            0
        };
        sign | code.min((self.sign_bit() - 1).into()) as u8
    }
}

impl Fp8 {
    fn bias(self) -> i32 {
        (1 << (6 - self.mantissa_bits)) - i32::from(self.flavour == Fp8Flavour::Ocp)
    }

    /// The largest finite number.
    pub fn largest(self) -> f64 {
        let code = match (self.flavour, self.mantissa_bits) {
            (Fp8Flavour::Fnuz, _) => 0x7f,
            (Fp8Flavour::Ocp, 2) => 0x7b,
            (Fp8Flavour::Ocp, _) => 0x7e,
        };
        self.decode(code).into()
    }

    pub fn decode(self, code: u8) -> f32 {
        match (self.flavour, self.mantissa_bits) {
            (Fp8Flavour::Ocp, 2) => return from_f16(u32::from(code) << 8),
            (Fp8Flavour::Ocp, _) if code & 0x7f == 0x7f => return f32::NAN,
            (Fp8Flavour::Fnuz, _) if code == 0x80 => return f32::NAN,
            _ => {}
        }
        let magnitude = magnitude_of(code & 0x7f, self.mantissa_bits, self.bias()) as f32;
        if code & 0x80 == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    /// The nearest code, with ties to even. What is too large becomes infinite, or else NaN.
    pub fn encode(self, value: f32) -> u8 {
        let code = nearest_code(value.into(), self.mantissa_bits, self.bias());
        let sign = u8::from(value.is_sign_negative()) << 7;
        match self.flavour {
            Fp8Flavour::Fnuz if code > 0x7f => 0x80,
            Fp8Flavour::Fnuz if code == 0 => 0,
            Fp8Flavour::Ocp if self.mantissa_bits == 2 && !value.is_nan() => {
                sign | code.min(0x7c) as u8
            }
            _ => sign | code.min(0x7f) as u8,
        }
    }
}
