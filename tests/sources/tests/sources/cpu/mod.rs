//! What the CPU device computes and what it refuses, as each target.
//!
//! `tests/on-gpu` runs the numeric modules on a GPU, but for the tests named `on_the_cpu_*`.

mod algorithms;
mod as_compiled;
mod language;
mod waves;

mod choosing;
mod faults;
mod memory;

use registry_runtime::bytemuck::Pod;
use registry_runtime::{Buffer, Device, Error, ErrorKind, Launch, Result, Stream};

use crate::kernels;

/// A stream of the CPU device as each target. It prints each target, for a failed test to show.
fn cpu_streams() -> impl Iterator<Item = Stream> {
    let targets = kernels::SAXPY.targets();
    assert_eq!(targets.len(), 5);
    targets.into_iter().map(|target| {
        println!("as {target}");
        Device::cpu_as(target).unwrap().stream().unwrap()
    })
}

/// As [`cpu_streams`], but under `tests/on-gpu` it is the one of the GPU.
fn streams() -> Box<dyn Iterator<Item = Stream>> {
    if std::env::var_os("TEST_ON_GPU").is_some() {
        Box::new([Device::open(0).unwrap().stream().unwrap()].into_iter())
    } else {
        Box::new(cpu_streams())
    }
}

fn wave_size(stream: &Stream) -> u32 {
    stream.device().wave_size().unwrap()
}

#[track_caller]
fn assert_computed(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} for {expected}"
    );
}

/// The error of a call that must fail with this kind, and say each of `phrases`.
#[track_caller]
fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, phrases: &[&str]) -> Error {
    let Err(error) = outcome else {
        panic!("it did not fail with {kind:?}");
    };
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(
            error.to_string().contains(phrase),
            "no {phrase:?} in:\n{error}"
        );
    }
    error
}

/// What a launch leaves in a zeroed buffer of `len` elements.
#[track_caller]
fn output<T: Pod>(
    stream: &Stream,
    len: usize,
    launch: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Vec<T> {
    let mut out = stream.zeroed(len).unwrap();
    launch(&mut out).unwrap();
    stream.download(&out).unwrap()
}

fn one_block(threads: u32) -> Launch {
    Launch::new([1], [threads])
}
