//! Launches kernels of the crate candle-kernels, and holds their results against plain Rust.
//!
//! Its argument is the target that the CPU device runs them as. With `gpu` they run through HIP.

mod elementwise;
#[cfg(with_quantized)]
mod quantized;
mod rows;

use std::env;
use std::fmt::Debug;

use half::{bf16, f16};
use registry_runtime::bytemuck::Pod;
use registry_runtime::{Buffer, Device, Result, Stream};

mod kernels {
    registry_runtime::kernel_registry!();
}

struct Bench {
    stream: Stream,
}

impl Bench {
    fn equal<T: Pod + PartialEq + Debug>(&self, kernel: &str, found: &Buffer<T>, expected: &[T]) {
        assert_eq!(self.stream.download(found).unwrap(), expected, "{kernel}");
        println!("{kernel}");
    }

    /// For sums, whose order differs, and for functions that are not correctly rounded.
    fn close(&self, kernel: &str, found: &Buffer<f32>, expected: &[f32]) {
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
fn numbers(count: usize, seed: usize) -> Vec<f32> {
    let numerators = (0..count).map(|i| (i * 389 + seed * 71) % 1009);
    numerators.map(|n| n as f32 / 126.0 - 4.0).collect()
}

fn map<T: Copy, U>(values: &[T], function: impl Fn(T) -> U) -> Vec<U> {
    values.iter().copied().map(function).collect()
}

fn zip<T: Copy, U>(a: &[T], b: &[T], function: impl Fn(T, T) -> U) -> Vec<U> {
    a.iter().zip(b).map(|(a, b)| function(*a, *b)).collect()
}

fn to_half(x: f32) -> u16 {
    f16::from_f32(x).to_bits()
}

fn from_half(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

fn to_bfloat(x: f32) -> u16 {
    bf16::from_f32(x).to_bits()
}

fn from_bfloat(bits: u16) -> f32 {
    bf16::from_bits(bits).to_f32()
}

fn main() -> Result<()> {
    let target = env::args().nth(1).expect("a target, or `gpu`");
    let device = if target != "gpu" {
        Device::cpu_as(&target)?
    } else {
        Device::open(0)?
    };
    let stream = device.stream()?;
    let bench = Bench { stream };
    // SAFETY: each launch has buffers as long as its sizes say, and the block that its kernel expects.
    unsafe {
        elementwise::run(&bench)?;
        rows::run(&bench)?;
        #[cfg(with_quantized)]
        quantized::run(&bench)?;
    }
    bench.stream.synchronize()
}
