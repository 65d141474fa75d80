//! The types of a kernel's values, and the inputs of each.

use fastrand::Rng;
use half::{bf16, f16};

/// A number that is not a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// An integer of so many bytes, with or without a sign.
    Integer(usize),
    F16,
    Bf16,
    F32,
    F64,
}

/// A type that `platform.h` defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub name: &'static str,
    pub scalar: Scalar,
    /// The number of its elements, which is 1 unless it is a vector.
    pub length: usize,
}

const fn row(name: &'static str, scalar: Scalar, length: usize) -> Type {
    Type {
        name,
        scalar,
        length,
    }
}

pub const U64: Type = row("u64", Scalar::Integer(8), 1);

const TYPES: [Type; 23] = [
    row("u8", Scalar::Integer(1), 1),
    row("i8", Scalar::Integer(1), 1),
    row("u16", Scalar::Integer(2), 1),
    row("i16", Scalar::Integer(2), 1),
    row("u32", Scalar::Integer(4), 1),
    row("i32", Scalar::Integer(4), 1),
    U64,
    row("i64", Scalar::Integer(8), 1),
    row("u128", Scalar::Integer(16), 1),
    row("i128", Scalar::Integer(16), 1),
    row("f16", Scalar::F16, 1),
    row("bf16", Scalar::Bf16, 1),
    row("f32", Scalar::F32, 1),
    row("f64", Scalar::F64, 1),
    row("u8x4", Scalar::Integer(1), 4),
    row("u16x2", Scalar::Integer(2), 2),
    row("i16x2", Scalar::Integer(2), 2),
    row("u32x2", Scalar::Integer(4), 2),
    row("u32x3", Scalar::Integer(4), 3),
    row("u32x4", Scalar::Integer(4), 4),
    row("f16x2", Scalar::F16, 2),
    row("bf16x2", Scalar::Bf16, 2),
    row("f32x2", Scalar::F32, 2),
];

/// The inputs are one pool of [`POOL_SIZE`] bytes for each of these.
const POOLS: [Scalar; 9] = [
    Scalar::Integer(4),
    Scalar::Integer(1),
    Scalar::Integer(2),
    Scalar::Integer(8),
    Scalar::Integer(16),
    Scalar::F16,
    Scalar::Bf16,
    Scalar::F32,
    Scalar::F64,
];

pub const POOL_SIZE: usize = 16 << 10;

impl Type {
    /// The type with this name, or the types of the class with this name.
    pub fn all_called(name: &str) -> Vec<Self> {
        TYPES.into_iter().filter(|ty| ty.is_called(name)).collect()
    }

    fn is_called(self, name: &str) -> bool {
        match (name, self.scalar, self.length) {
            ("any", ..)
            | ("integer", Scalar::Integer(_), 1)
            | ("word", Scalar::Integer(..=8), 1)
            | ("float", Scalar::F16 | Scalar::F32 | Scalar::F64, 1)
            | ("pair", _, 2) => true,
            _ => self.name == name,
        }
    }

    pub fn element(self) -> Self {
        let name = self
            .name
            .split_once('x')
            .map_or(self.name, |(element, _)| element);
        row(name, self.scalar, 1)
    }

    /// Its size in an array, where a vector of three has a fourth element as padding.
    pub fn stride(self) -> usize {
        self.scalar.size() * self.length.next_power_of_two()
    }

    /// Where the inputs of this type start.
    pub fn pool_offset(self) -> usize {
        POOLS.iter().position(|&pool| pool == self.scalar).unwrap() * POOL_SIZE
    }

    /// The bits of each element of the value that starts `bytes`, or `None` for any NaN.
    pub fn read(self, bytes: &[u8]) -> impl Iterator<Item = Option<u128>> {
        let elements = bytes.chunks(self.scalar.size()).take(self.length);
        elements.map(move |element| self.scalar.read(element))
    }

    /// The value that starts `bytes`, for a report.
    pub fn show(self, bytes: &[u8]) -> String {
        let elements = self.read(bytes).map(|element| match element {
            Some(bits) => format!("{bits:#x}"),
            None => "NaN".to_owned(),
        });
        elements.collect::<Vec<_>>().join(" ")
    }
}

impl Scalar {
    fn size(self) -> usize {
        match self {
            Self::Integer(size) => size,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    fn read(self, bytes: &[u8]) -> Option<u128> {
        let mut wide = [0; 16];
        wide[..bytes.len()].copy_from_slice(bytes);
        let bits = u128::from_le_bytes(wide);
        if self.is_nan(bits) { None } else { Some(bits) }
    }

    fn is_nan(self, bits: u128) -> bool {
        match self {
            Self::Integer(_) => false,
            Self::F16 => f16::from_bits(bits as u16).is_nan(),
            Self::Bf16 => bf16::from_bits(bits as u16).is_nan(),
            Self::F32 => f32::from_bits(bits as u32).is_nan(),
            Self::F64 => f64::from_bits(bits as u64).is_nan(),
        }
    }

    /// The bits of a random value, which is often at an edge.
    fn random(self, rng: &mut Rng) -> u128 {
        let width = self.size() as u32 * 8;
        match self {
            Self::Integer(_) => random_integer(rng, width),
            Self::F16 => random_float(rng, width, 10),
            Self::Bf16 => random_float(rng, width, 7),
            Self::F32 => random_float(rng, width, 23),
            Self::F64 => random_float(rng, width, 52),
        }
    }
}

fn random_integer(rng: &mut Rng, width: u32) -> u128 {
    let any = rng.u128(..) >> (128 - width);
    let near_zero = rng.i128(-1..=1) as u128;
    match rng.u32(0..10) {
        0 => near_zero,
        1 => rng.i128(-4..70) as u128,
        2 => (1u128 << (width - 1)).wrapping_add(near_zero),
        3 => (1u128 << rng.u32(0..width)).wrapping_add(near_zero),
        4 => any >> rng.u32(0..width),
        5 => !(any >> rng.u32(0..width)),
        6 => u128::from_le_bytes([(); 16].map(|()| [0, 0x7f, 0x80, 0xff][rng.usize(0..4)])),
        _ => any,
    }
}

fn random_float(rng: &mut Rng, width: u32, fraction_width: u32) -> u128 {
    let top = (1 << (width - 1 - fraction_width)) - 1;
    let bias = top / 2;
    let all_ones = (1 << fraction_width) - 1;
    let exponent = match rng.u32(0..16) {
        0 | 1 => 0,
        2 => top,
        3 => [1, top - 1][rng.usize(0..2)],
        4..=6 => rng.u128(0..top),
        7 | 8 => (bias + rng.u128(0..66)).min(top - 1),
        _ => bias + rng.u128(0..8) - 3,
    };
    let mut fraction = match rng.u32(0..8) {
        0 | 1 => 0,
        2 => [1, all_ones][rng.usize(0..2)],
        // Few bits make ties, in rounding to an integer or to a narrower float.
        3 | 4 => (rng.u128(..) << rng.u32(0..fraction_width)) & all_ones,
        _ => rng.u128(..) & all_ones,
    };
    // C leaves open what a signalling NaN does, so each NaN is quiet.
    if exponent == top && fraction != 0 {
        fraction |= 1 << (fraction_width - 1);
    }
    u128::from(rng.bool()) << (width - 1) | exponent << fraction_width | fraction
}

/// The pools that kernels take their inputs from.
pub fn random_inputs(rng: &mut Rng) -> Vec<u8> {
    let mut inputs = Vec::new();
    for scalar in POOLS {
        for _ in 0..POOL_SIZE / scalar.size() {
            inputs.extend(&scalar.random(rng).to_le_bytes()[..scalar.size()]);
        }
    }
    inputs
}
