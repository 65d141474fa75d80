//! Floating-point formats, from their definitions in IEEE 754 and in OCP's specifications.

/// How a format spends its highest encodings.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Specials {
    /// The highest exponent is for infinities and NaNs.
    Ieee,
    /// The highest magnitude is NaN, and there is no infinity.
    HighestIsNan,
    /// Negative zero is NaN, there is no infinity, and the bias is one more.
    NegativeZeroIsNan,
    /// All are numbers.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    exponent_bits: u32,
    pub mantissa_bits: u32,
    specials: Specials,
}

pub const F64: Format = Format::new(11, 52, Specials::Ieee);
pub const F32: Format = Format::new(8, 23, Specials::Ieee);
pub const F16: Format = Format::new(5, 10, Specials::Ieee);
pub const BF16: Format = Format::new(8, 7, Specials::Ieee);
pub const FP8: Format = Format::new(4, 3, Specials::HighestIsNan);
pub const BF8: Format = Format::new(5, 2, Specials::Ieee);
pub const FP8_FNUZ: Format = Format::new(4, 3, Specials::NegativeZeroIsNan);
pub const BF8_FNUZ: Format = Format::new(5, 2, Specials::NegativeZeroIsNan);
pub const FP6: Format = Format::new(2, 3, Specials::None);
pub const BF6: Format = Format::new(3, 2, Specials::None);
pub const FP4: Format = Format::new(2, 1, Specials::None);

impl Format {
    const fn new(exponent_bits: u32, mantissa_bits: u32, specials: Specials) -> Self {
        Self {
            exponent_bits,
            mantissa_bits,
            specials,
        }
    }

    pub fn width(self) -> u32 {
        1 + self.exponent_bits + self.mantissa_bits
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
            + i32::from(self.specials == Specials::NegativeZeroIsNan)
    }

    pub fn exponent_field(self, bits: u64) -> u64 {
        (bits & (self.sign_bit() - 1)) >> self.mantissa_bits
    }

    /// The encoding of the greatest finite number.
    pub fn greatest(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.sign_bit() - (1 << self.mantissa_bits) - 1,
            Specials::HighestIsNan => self.sign_bit() - 2,
            _ => self.sign_bit() - 1,
        }
    }

    pub fn is_signalling(self, bits: u64) -> bool {
        self.decode(bits).is_nan() && bits >> (self.mantissa_bits - 1) & 1 == 0
    }

    /// Zero in place of a subnormal number.
    pub fn flush(self, bits: u64) -> u64 {
        match self.exponent_field(bits) {
            0 => bits & self.sign_bit(),
            _ => bits,
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self.width() {
            64 => return f64::from_bits(bits),
            32 => return f32::from_bits(bits as u32).into(),
            _ => {}
        }
        let magnitude = bits & (self.sign_bit() - 1);
        let is_negative = bits & self.sign_bit() != 0;
        let size = match self.specials {
            Specials::Ieee if magnitude == self.greatest() + 1 => f64::INFINITY,
            Specials::NegativeZeroIsNan if is_negative && magnitude == 0 => f64::NAN,
            _ if magnitude > self.greatest() => f64::NAN,
            _ => {
                let exponent = self.exponent_field(bits).max(1);
                let significand = magnitude - ((exponent - 1) << self.mantissa_bits);
                let scale = exponent as i32 - self.bias() - self.mantissa_bits as i32;
                significand as f64 * 2f64.powi(scale)
            }
        };
        if is_negative { -size } else { size }
    }

    /// The nearest encoding; of two, the even one.
    pub fn encode(self, number: f64) -> u64 {
        match self.width() {
            64 => number.to_bits(),
            32 => (number as f32).to_bits().into(),
            _ => self.encode_with(number, f64::round_ties_even),
        }
    }

    pub fn encode_toward_zero(self, number: f64) -> u64 {
        let greatest = self.decode(self.greatest());
        if number.is_finite() {
            self.encode_with(number.clamp(-greatest, greatest), f64::trunc)
        } else {
            self.encode(number)
        }
    }

    fn encode_with(self, number: f64, round: fn(f64) -> f64) -> u64 {
        let sign = u64::from(number.is_sign_negative()) * self.sign_bit();
        let mut magnitude = u64::MAX;
        if number.is_finite() {
            let exponent =
                (F64.exponent_field(number.to_bits()) as i32 - 1023).max(1 - self.bias());
            let significand = round(number.abs() / 2f64.powi(exponent - self.mantissa_bits as i32));
            magnitude =
                (((exponent + self.bias() - 1) as u64) << self.mantissa_bits) + significand as u64;
        }
        let is_too_big = magnitude > self.greatest();
        match self.specials {
            Specials::NegativeZeroIsNan if is_too_big => self.sign_bit(),
            Specials::NegativeZeroIsNan if magnitude == 0 => 0,
            Specials::None if is_too_big => sign | self.greatest(),
            _ if number.is_nan() => sign | (self.sign_bit() - 1),
            _ if is_too_big => sign | (self.greatest() + 1),
            _ => sign | magnitude,
        }
    }
}

#[test]
fn formats_have_their_published_limits() {
    let limits = [
        (F16, 65504.0, 2f64.powi(-24)),
        (FP8, 448.0, 2f64.powi(-9)),
        (BF8, 57344.0, 2f64.powi(-16)),
        (FP8_FNUZ, 240.0, 2f64.powi(-10)),
        (BF8_FNUZ, 57344.0, 2f64.powi(-17)),
        (FP6, 7.5, 0.125),
        (BF6, 28.0, 0.0625),
        (FP4, 6.0, 0.5),
    ];
    for (format, greatest, least) in limits {
        assert_eq!(format.decode(format.greatest()), greatest);
        assert_eq!(format.decode(1), least);
        for bits in 0..=format.greatest() {
            assert_eq!(format.encode(format.decode(bits)), bits);
        }
    }
}
