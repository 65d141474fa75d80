//! Launches kernels of five crates whose files have launchers or PTX, and holds their results against
//! plain Rust. Its argument is the target that the CPU device runs them as.

#[allow(dead_code)]
mod bench;
#[cfg(with_all)]
mod ggml;
#[cfg(with_all)]
mod mistral;
mod rotary;
mod tract;

use std::env;

use registry_runtime::{Device, Result};

use bench::*;

mod kernels {
    registry_runtime::kernel_registry!();
}

fn main() -> Result<()> {
    let device = Device::cpu_as(&env::args().nth(1).expect("a target"))?;
    let stream = device.stream()?;
    let bench = Bench { stream };
    // SAFETY: each launch has buffers as long as its sizes say, and the block that its kernel expects.
    unsafe {
        rotary::run(&bench)?;
        tract::run(&bench)?;
        #[cfg(with_all)]
        ggml::run(&bench)?;
        #[cfg(with_all)]
        mistral::run(&bench)?;
    }
    bench.stream.synchronize()
}
