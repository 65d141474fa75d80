//! What a trial puts in a slice, or in bytes whose meaning it does not know.

use registry_model::leaf::Class;
use registry_model::types::Scalar;

/// The floats that an argument takes, the plainest first.
pub const FLOATS: [f64; 9] = [1.0, 0.0, 0.5, 3.0, -1.0, 1e9, -1e9, f64::INFINITY, f64::NAN];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// All threads that index by these meet at one place.
    Zeros,
    /// 1, 2, 3 and so on, so that the last is one too large for an index.
    Counting,
    /// Below 8, so that indexes are in range and collide.
    Small,
    /// The call's own integers, with which a kernel compares an index.
    OwnIntegers,
    /// -1, the largest unsigned number, or a NaN.
    AllBitsSet,
    /// The ends of the type's range, and the middle.
    Extremes,
    RandomBits,
}

impl Contents {
    /// The plainest first.
    pub const ALL: [Self; 7] = [
        Self::Zeros,
        Self::Counting,
        Self::Small,
        Self::OwnIntegers,
        Self::AllBitsSet,
        Self::Extremes,
        Self::RandomBits,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Zeros => "zeros",
            Self::Counting => "counting from 1",
            Self::Small => "small numbers",
            Self::OwnIntegers => "the call's integers",
            Self::AllBitsSet => "all bits set",
            Self::Extremes => "extremes",
            Self::RandomBits => "random bits",
        }
    }

    /// Fills `bytes`, which are zeros, with numbers of the type `lane`. `integers` are the call's.
    pub fn fill(self, bytes: &mut [u8], lane: Scalar, integers: &[u64], seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = lane.size() as usize;
        match self {
            Self::Zeros => {}
            Self::AllBitsSet => bytes.fill(0xff),
            Self::RandomBits => random.fill(bytes),
            Self::Counting | Self::Small | Self::OwnIntegers | Self::Extremes => {
                for (count, element) in (1..).zip(bytes.chunks_exact_mut(size)) {
                    let bits = match self {
                        Self::Counting => whole_number(lane, count),
                        Self::Small => whole_number(lane, random.u64(..8)),
                        Self::OwnIntegers => {
                            whole_number(lane, *random.choice(integers).unwrap_or(&1))
                        }
                        _ => extreme(lane, &mut random),
                    };
                    element.copy_from_slice(&bits.to_le_bytes()[..size]);
                }
            }
        }
        if lane == Scalar::Bool {
            bytes.iter_mut().for_each(|byte| *byte &= 1);
        }
    }
}

/// The bits of `value` as the float `lane`.
pub fn float_bits(lane: Scalar, value: f64) -> u64 {
    match lane {
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn whole_number(lane: Scalar, value: u64) -> u64 {
    match lane.class() {
        Class::Float => float_bits(lane, value as f64),
        _ => value,
    }
}

fn extreme(lane: Scalar, random: &mut fastrand::Rng) -> u64 {
    if lane.class() == Class::Float {
        return float_bits(lane, FLOATS[random.usize(..FLOATS.len())]);
    }
    let top_bit = 1 << (8 * lane.size() - 1);
    [0, top_bit - 1, top_bit, u64::MAX][random.usize(..4)]
}
