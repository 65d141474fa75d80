//! What the programs share, to hold the results of kernels against plain Rust.

use std::fmt::Debug;

use half::{bf16, f16};
use registry_runtime::bytemuck::Pod;
use registry_runtime::{Buffer, Stream};

pub struct Bench {
    pub stream: Stream,
}

impl Bench {
    pub fn equal<T: Pod + PartialEq + Debug>(&self, kernel: &str, found: &Buffer<T>, expected: &[T]) {
        assert_eq!(self.stream.download(found).unwrap(), expected, "{kernel}");
        println!("{kernel}");
    }

    /// For sums, whose order differs, and for functions that are not correctly rounded.
    pub fn close(&self, kernel: &str, found: &Buffer<f32>, expected: &[f32]) {
        let found = self.stream.download(found).unwrap();
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(expected) {
            let is_close = (found - expected).abs() <= 1e-5 * expected.abs();
            assert!(is_close, "{kernel} gives {found} for {expected}");
        }
        println!("{kernel}");
    }
}

/// Distinct numbers between -4 and 4, in no order, most of which no 16-bit float holds.
pub fn numbers(count: usize, seed: usize) -> Vec<f32> {
    let numerators = (0..count).map(|i| (i * 389 + seed * 71) % 1009);
    numerators.map(|n| n as f32 / 126.0 - 4.0).collect()
}

pub fn map<T: Copy, U>(values: &[T], function: impl Fn(T) -> U) -> Vec<U> {
    values.iter().copied().map(function).collect()
}

pub fn zip<T: Copy, U>(a: &[T], b: &[T], function: impl Fn(T, T) -> U) -> Vec<U> {
    a.iter().zip(b).map(|(a, b)| function(*a, *b)).collect()
}

pub fn to_half(x: f32) -> u16 {
    f16::from_f32(x).to_bits()
}

pub fn from_half(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

pub fn to_bfloat(x: f32) -> u16 {
    bf16::from_f32(x).to_bits()
}

pub fn from_bfloat(bits: u16) -> f32 {
    bf16::from_bits(bits).to_f32()
}
