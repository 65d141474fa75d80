//! A tiled matrix product on the CPU device, beside a plain loop.

use std::hint::black_box;

use registry_runtime::{Device, Launch};

use crate::table::{Goal, Line, Unit};
use crate::{Size, measure};

pub fn run(size: Size) -> Vec<Line> {
    let n: usize = size.pick(256, 32);
    let [a, b] = [7, 11].map(|period| Vec::from_iter((0..n * n).map(|i| (i % period) as f32 / 3.)));
    let stream = Device::cpu().unwrap().stream().unwrap();
    let (left, right) = (stream.upload(&a).unwrap(), stream.upload(&b).unwrap());
    let launch = Launch::covering([n as u32; 2], [16, 16]);

    let on_device = || {
        let mut product = stream.zeroed::<f32>(n * n).unwrap();
        let (cost, result) = measure::function(|| {
            // SAFETY: each buffer holds a whole matrix, and the block is one tile.
            unsafe {
                test_sources::matmul(&stream, launch, n as u32, &left, &right, &mut product)?
            };
            stream.synchronize()
        });
        result.unwrap();
        (cost, stream.download(&product).unwrap())
    };
    let plain = || measure::function(|| plain(n, black_box(&a), black_box(&b)));
    let times = measure::by_turns(size.rounds(15), on_device, plain).map(|cost| cost.wall);
    vec![Line::new(
        format!("{n} x {n} matmul, CPU device"),
        Unit::Seconds,
        times,
        Goal::AtMost(10.),
    )]
}

fn plain(n: usize, a: &[f32], b: &[f32]) -> Vec<f32> {
    let mut product = vec![0.0; n * n];
    for row in 0..n {
        for column in 0..n {
            product[row * n + column] = (0..n).map(|k| a[row * n + k] * b[k * n + column]).sum();
        }
    }
    product
}
