//! Times a tiled matrix product on the CPU device beside a plain loop:
//! `cargo run --release -p test-sources --example matmul`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use registry_runtime::{Device, Launch, Result};

const N: usize = 256;
const ROUNDS: usize = 15;

fn main() -> Result<()> {
    let [a, b] =
        [7, 11].map(|period| (0..N * N).map(|i| (i % period) as f32 / 3.0).collect::<Vec<_>>());
    let stream = Device::cpu()?.stream()?;
    let (left, right) = (stream.upload(&a)?, stream.upload(&b)?);
    let mut product = stream.zeroed::<f32>(N * N)?;
    let mut expected = vec![0.0; N * N];
    let launch = Launch::covering([N as u32; 2], [16, 16]);

    // By turns, so that a busy moment slows both.
    let (mut plain, mut device) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let start = Instant::now();
        plain_matmul(black_box(&a), black_box(&b), black_box(&mut expected));
        plain.push(start.elapsed());

        let start = Instant::now();
        // SAFETY: each buffer holds a whole matrix, and the block is one tile.
        unsafe { test_sources::matmul(&stream, launch, N as u32, &left, &right, &mut product)? };
        stream.synchronize()?;
        device.push(start.elapsed());
    }
    assert!(stream.download(&product)? == expected, "the products differ");

    let (plain, device) = (median(plain), median(device));
    println!("{N} x {N}, median of {ROUNDS}: plain loop {plain:.1?}, CPU device {device:.1?}");
    println!("{:.1} times the plain loop", device.div_duration_f64(plain));
    Ok(())
}

fn plain_matmul(a: &[f32], b: &[f32], c: &mut [f32]) {
    for row in 0..N {
        for column in 0..N {
            c[row * N + column] = (0..N).map(|k| a[row * N + k] * b[k * N + column]).sum();
        }
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
