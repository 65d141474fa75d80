//! Number formats, random data and comparisons. Expected values are worked out in `f64`.

use std::cell::RefCell;
use std::fmt::Debug;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

/// An element of an array.
pub trait Number: Pod {
    fn nearest(value: f64) -> Self;
    fn value(self) -> f64;
}

macro_rules! numbers {
    ($($type:ty: $nearest:expr;)*) => {$(
        impl Number for $type {
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }

            fn value(self) -> f64 {
                self.into()
            }
        }
    )*};
}

numbers! {
    f16: f16::from_f64;
    bf16: bf16::from_f64;
    f32: |value| value as f32;
    f64: |value| value;
    i8: |value: f64| value.round() as i8;
    i32: |value: f64| value.round() as i32;
}

/// A float of 8 bits, with so many bits of fraction and this bias. Only finite codes are made.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Fp8<const FRACTION: u8, const BIAS: i32>(pub u8);

/// The formats of the Open Compute Project.
pub type E4m3 = Fp8<3, 7>;
pub type E5m2 = Fp8<2, 15>;
/// The format of gfx942, in which the code of minus zero is the NaN.
pub type E4m3Fnuz = Fp8<3, 8>;

// SAFETY: it is a `u8`.
unsafe impl<const FRACTION: u8, const BIAS: i32> Zeroable for Fp8<FRACTION, BIAS> {}
// SAFETY: it is a `u8`.
unsafe impl<const FRACTION: u8, const BIAS: i32> Pod for Fp8<FRACTION, BIAS> {}

impl<const FRACTION: u8, const BIAS: i32> Number for Fp8<FRACTION, BIAS> {
    fn nearest(value: f64) -> Self {
        const FINITE_IN_ALL_FORMATS: Range<u8> = 0..0x7c;
        let distance = |code: &u8| (Self(*code).value() - value.abs()).abs();
        let codes = FINITE_IN_ALL_FORMATS;
        let code = codes.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        match code.unwrap() {
            code if code != 0 && value < 0.0 => Self(code | 0x80),
            code => Self(code),
        }
    }

    fn value(self) -> f64 {
        let exponent = i32::from((self.0 & 0x7f) >> FRACTION);
        let fraction = f64::from(self.0 % (1 << FRACTION)) / f64::from(1 << FRACTION);
        let size = match exponent {
            0 => fraction * 2_f64.powi(1 - BIAS),
            _ => (1.0 + fraction) * 2_f64.powi(exponent - BIAS),
        };
        if self.0 < 0x80 { size } else { -size }
    }
}

thread_local! {
    /// Each test has a thread of its own, so its data are the same in every run.
    static RANDOM: RefCell<fastrand::Rng> = const { RefCell::new(fastrand::Rng::with_seed(1)) };
}

/// Values of `range` that a `T` holds exactly.
pub fn random_in<T: Number>(len: usize, range: Range<f64>) -> Vec<f64> {
    let mut values = Vec::new();
    for _ in 0..len {
        let share = RANDOM.with_borrow_mut(fastrand::Rng::f64);
        values.push(T::nearest(range.start + share * (range.end - range.start)).value());
    }
    values
}

/// Values between -1 and 1 that a `T` holds exactly.
pub fn random<T: Number>(len: usize) -> Vec<f64> {
    random_in::<T>(len, -1.0..1.0)
}

/// Elements of random bits.
pub fn random_bits<T: Pod>(len: usize) -> Vec<T> {
    let mut elements = vec![T::zeroed(); len];
    RANDOM.with_borrow_mut(|random| random.fill(bytemuck::cast_slice_mut(&mut elements)));
    elements
}

/// The numbers below `len`, in random order.
pub fn shuffled(len: usize) -> Vec<u32> {
    let mut numbers: Vec<u32> = (0..len as u32).collect();
    RANDOM.with_borrow_mut(|random| random.shuffle(&mut numbers));
    numbers
}

/// Shows only the first difference, as the arrays are long.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found, expected, "at {index}");
    }
}

/// An error is measured against the value and the mean size of all, since a sum may cancel.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let mean_size = expected.iter().map(|value| value.abs()).sum::<f64>() / expected.len() as f64;
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= tolerance * (expected.abs() + mean_size);
        assert!(is_close, "at {index}: {found}, and not {expected}");
    }
}
