//! Multiplies two matrices with a kernel that Triton compiled. With no GPU, it shows what each of
//! its targets would be sent.

use registry_runtime::{Device, Launch, Result};

mod kernels {
    registry_runtime::kernel_registry!();
}

/// The side of the tile that one program works out, as in `matmul.py`.
const TILE: u32 = 32;

const M: usize = 100;
const N: usize = 40;
const K: usize = 70;

/// Multiplies a matrix of ones by one of twos.
fn multiply(device: &Device, launch: Launch) -> Result<Vec<f32>> {
    let stream = device.stream()?;
    let a = stream.upload(&[1.0; M * K])?;
    let b = stream.upload(&[2.0; K * N])?;
    let mut c = stream.zeroed(M * N)?;
    let [m, n, k] = [M, N, K].map(|side| side as i32);
    // SAFETY: the kernel stays within matrices of these sizes, and a whole buffer is aligned.
    unsafe { kernels::matmul(&stream, launch, &a, &b, &mut c, m, n, k)? };
    stream.download(&c)
}

fn main() -> Result<()> {
    let grid = [M, N].map(|side| (side as u32).div_ceil(TILE));
    let launch = Launch::with_required_block(grid);

    if let Ok(device) = Device::open(0) {
        println!("running on {device}");
        let product = multiply(&device, launch)?;
        assert!(product == [2.0 * K as f32; M * N], "the numbers are wrong");
        println!("all {} numbers are right", product.len());
        return Ok(());
    }

    println!("there is no GPU, so these are dry runs");
    for target in kernels::MATMUL.targets() {
        let device = Device::dry_run(target)?;
        multiply(&device, launch)?;
        for sent in device.take_launches() {
            let threads = sent.block[0];
            let lds = sent.dynamic_lds;
            println!("{target}: {threads} threads and {lds} bytes of LDS");
        }
        if let Err(error) = multiply(&device, Launch::new(grid, [64])) {
            println!("{target}: {error}");
        }
    }
    Ok(())
}
