use registry_runtime::{Buffer, Launch, Stream};
use test_types::kernels::saxpy;

fn launch(stream: &Stream, x: &[f32], y: &mut Buffer<f32>) {
    let _ = unsafe { saxpy(stream, Launch::linear(4, 64), 4, 2.0, x, y) };
}

fn main() {}
