//! Launches kernels of the crate candle-kernels, and holds their results against plain Rust.
//!
//! Its argument is the target that the CPU device runs them as. With `gpu` they run through HIP.

mod bench;
mod elementwise;
#[cfg(with_all)]
mod quantized;
mod rows;

use std::env;

use registry_runtime::{Device, Result};

use bench::*;

mod kernels {
    registry_runtime::kernel_registry!();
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
        #[cfg(with_all)]
        quantized::run(&bench)?;
    }
    bench.stream.synchronize()
}
