//! Runs `y = a * x + y` on a GPU, or on the CPU device if there is none.

use registry_runtime::{Device, Launch, Result};

mod kernels {
    registry_runtime::kernel_registry!();
}

fn main() -> Result<()> {
    let device = Device::open(0).or_else(|_| Device::cpu())?;
    println!("running on {device}");

    let n = 1000;
    let xs: Vec<f32> = (0..n).map(|i| i as f32).collect();
    let ys = vec![1.0; xs.len()];

    let stream = device.stream()?;
    let x = stream.upload(&xs)?;
    let mut y = stream.upload(&ys)?;
    // SAFETY: the kernel touches `n` elements of each buffer, and each has that many.
    unsafe { kernels::saxpy(&stream, Launch::linear(n, 256), n, 2.0, &x, &mut y)? };
    let result = stream.download(&y)?;

    println!("y starts with {:?}", &result[..5]);
    let expected: Vec<f32> = xs.iter().zip(&ys).map(|(x, y)| 2.0 * x + y).collect();
    assert!(result == expected, "the numbers are wrong");
    println!("all {n} numbers are right");
    Ok(())
}
