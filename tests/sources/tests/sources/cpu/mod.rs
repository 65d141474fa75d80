//! What the CPU device computes. `host` runs these again with clang++, and under valgrind.

mod algorithms;
mod language;
mod waves;

use registry_runtime::bytemuck::Pod;
use registry_runtime::{Buffer, Device, Launch, Result, Stream};

use crate::kernels;

fn stream() -> Stream {
    Device::cpu().unwrap().stream().unwrap()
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
