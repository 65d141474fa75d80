//! What the CPU device computes. `host` runs these again with clang++, and under valgrind.
//!
//! `tests/on-gpu` runs them on a GPU, but for those named `on_the_cpu_*`.

mod algorithms;
mod language;
mod waves;

use registry_runtime::bytemuck::Pod;
use registry_runtime::{Buffer, Device, Launch, Result, Stream};

use crate::kernels;

fn is_on_gpu() -> bool {
    std::env::var_os("TEST_ON_GPU").is_some()
}

fn stream() -> Stream {
    let device = if is_on_gpu() {
        Device::open(0)
    } else {
        Device::cpu()
    };
    device.unwrap().stream().unwrap()
}

/// The CPU device has waves of 32, as some of the targets do.
fn wave_size() -> u32 {
    stream().device().wave_size().unwrap_or(32)
}

/// The CPU device must give the very number. A GPU may round otherwise, by up to `tolerance`.
#[track_caller]
fn assert_computed(found: f32, expected: f32, tolerance: f32) {
    let tolerance = if is_on_gpu() { tolerance } else { 0.0 };
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} for {expected}"
    );
}

/// What a launch leaves in a zeroed buffer of `len` elements.
#[track_caller]
fn output<T: Pod>(
    len: usize,
    launch: impl FnOnce(&Stream, &mut Buffer<T>) -> Result<()>,
) -> Vec<T> {
    let stream = stream();
    let mut out = stream.zeroed(len).unwrap();
    launch(&stream, &mut out).unwrap();
    stream.download(&out).unwrap()
}

fn one_block(threads: u32) -> Launch {
    Launch::new([1], [threads])
}
