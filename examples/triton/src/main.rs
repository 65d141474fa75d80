//! Multiplies two matrices with a kernel that Triton compiled. With no GPU, the CPU device runs
//! the code of each of its targets.

use registry_runtime::{Device, Launch, Result};

mod kernels {
    registry_runtime::kernel_registry!();
}

/// The side of the tile that one program works out, as in `matmul.py`.
const TILE: u32 = 32;

const M: usize = 100;
const N: usize = 40;
const K: usize = 70;

/// Pseudo-random numbers from -1 to 1, which use all the digits of an `f32`.
fn random_matrix<const LEN: usize>(seed: u32) -> [f32; LEN] {
    let mut state = seed;
    std::array::from_fn(|_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as i32 as f32 / i32::MAX as f32
    })
}

fn multiply(device: &Device, a: &[f32; M * K], b: &[f32; K * N]) -> Result<Vec<f32>> {
    let stream = device.stream()?;
    let (a, b) = (stream.upload(a)?, stream.upload(b)?);
    let mut c = stream.zeroed(M * N)?;
    // Each target's code has a block and an amount of LDS of its own, which this supplies.
    let launch = Launch::with_required_block([M, N].map(|side| (side as u32).div_ceil(TILE)));
    let [m, n, k] = [M, N, K].map(|side| side as i32);
    // SAFETY: the kernel stays within matrices of these sizes, and a whole buffer is aligned.
    unsafe { kernels::matmul(&stream, launch, &a, &b, &mut c, m, n, k)? };
    stream.download(&c)
}

/// Holds the kernel's product against a plain loop.
fn check_on(device: &Device) -> Result<()> {
    println!("running on {device}");
    let (a, b) = (random_matrix(1), random_matrix(2));
    let product = multiply(device, &a, &b)?;
    for (index, &found) in product.iter().enumerate() {
        let (row, column) = (index / N, index % N);
        let expected: f32 = (0..K).map(|i| a[row * K + i] * b[i * N + column]).sum();
        assert!(
            (found - expected).abs() < 1e-5,
            "the numbers are wrong: {found} for {expected}"
        );
    }
    println!("all {} numbers are right", product.len());
    Ok(())
}

fn main() -> Result<()> {
    if let Ok(gpu) = Device::open(0) {
        return check_on(&gpu);
    }
    for target in kernels::MATMUL.targets() {
        check_on(&Device::cpu_as(target)?)?;
    }
    Ok(())
}
