//! Operands that are likely to show a fault.

use fastrand::Rng;

use crate::float::Format;
use crate::pseudocode::{Type, mask};

/// 64 bits of elements of type `ty`.
pub fn edge_elements(ty: Type, random: &mut Rng) -> u128 {
    fill(ty, || match ty {
        Type::Float(format) => edge_float(format, random),
        _ => edge_integer(ty.width(), random),
    })
}

/// 64 bits of small whole numbers, on which arithmetic never rounds.
pub fn exact_elements(format: Format, random: &mut Rng) -> u128 {
    fill(Type::Float(format), || {
        format.encode(random.i32(-7..=7).into())
    })
}

fn fill(ty: Type, mut element: impl FnMut() -> u64) -> u128 {
    let mut bits = 0;
    for start in (0..64).step_by(ty.width() as usize) {
        bits |= (u128::from(element()) & mask(ty.width())) << start;
    }
    bits & mask(64)
}

fn edge_integer(width: u32, random: &mut Rng) -> u64 {
    let near = random.i64(-2..=2) as u64;
    match random.u32(..9) {
        0 => near,
        1 => random.u64(..70),
        2 => near.wrapping_add(1 << (width - 1)),
        3 => near.wrapping_add(1 << random.u32(..width)),
        4 => random.i64(-300..300) as u64,
        // The width and the offset of a bit field.
        5 => random.u64(..70) << 16 | random.u64(..70),
        // The selectors of a permutation of bytes.
        6 => random.u64(..) & 0x0f0f_0f0f_0f0f_0f0f,
        _ => random.u64(..),
    }
}

fn edge_float(format: Format, random: &mut Rng) -> u64 {
    let least_normal = 1 << format.mantissa_bits;
    let magnitude = match random.u32(..14) {
        0 => 0,
        // Infinity, or else the number beside it, or a signalling NaN.
        1 => format.greatest() + 1,
        2 => format.greatest() + 2 * random.u64(..2),
        3 => format.encode(f64::NAN),
        4 => random.u64(..least_normal) >> random.u32(..format.mantissa_bits),
        5 => least_normal - 1 + random.u64(..3),
        6 => format.encode(f64::from(random.u32(..12)) / 2.0),
        // Around the limits of the integers and of the narrower floats.
        7 => {
            format
                .encode(2f64.powi(random.i32(-26..34)))
                .saturating_sub(1)
                + random.u64(..3)
        }
        // With few digits, so that narrowing it often meets a tie.
        8 => format.encode(random.f64() * 300.0) & !0 << random.u32(..format.mantissa_bits),
        9 => format.encode(random.f64()),
        10 | 11 => format.encode(random.f64() * 20.0),
        _ => random.u64(..),
    };
    magnitude & (format.sign_bit() - 1) | (u64::from(random.bool()) * format.sign_bit())
}

/// Mostly all lanes, and now and then few or none.
pub fn edge_exec(all_lanes: u64, random: &mut Rng) -> u64 {
    all_lanes
        & match random.u32(..32) {
            0 => 0,
            1 => random.u64(..) << 32,
            2..=13 => random.u64(..) | random.u64(..),
            _ => u64::MAX,
        }
}
