//! Sums the rows of a matrix with each variant of one CUDA file, on a GPU or on the CPU device.

use registry_runtime::{Device, Launch, Result};

mod kernels {
    registry_runtime::kernel_registry!();
}

// `generate` made these from the source, with one row for each instance of the template.
use kernels::{ROW_SUMS_FLOAT, Shape, row_sums_float};

const COLUMNS: usize = 100;
/// A CUDA source has warps of 32 lanes on every GPU.
const WARP: u32 = 32;

fn main() -> Result<()> {
    let device = Device::open(0).or_else(|_| Device::cpu())?;
    println!("running on {device}");

    let mut matrix = [[0.0; COLUMNS]; 3];
    matrix[0] = [0.5; COLUMNS];
    matrix[1] = std::array::from_fn(|column| column as f32);
    // One lane adds these three, and a `float` has too few digits to keep the 1 meanwhile.
    matrix[2][0] = 1e9;
    matrix[2][32] = 1.0;
    matrix[2][64] = -1e9;

    for variant in ["fast", "precise"] {
        println!("{variant}: {:?}", row_sums(&device, variant, &matrix)?);
    }
    Ok(())
}

fn row_sums(device: &Device, variant: &str, rows: &[[f32; COLUMNS]]) -> Result<Vec<f32>> {
    let function = ROW_SUMS_FLOAT.select().variant(variant).load(device)?;
    let shape = Shape {
        rows: rows.len() as u32,
        columns: COLUMNS as u32,
    };
    let stream = device.stream()?;
    let matrix = stream.upload(rows.as_flattened())?;
    let mut sums = stream.zeroed::<f32>(rows.len())?;

    let launch = Launch::linear(shape.rows * WARP, 4 * WARP);
    let args = row_sums_float::args(shape, &matrix, &mut sums);
    // SAFETY: the kernel reads `shape` elements of `matrix`, and writes one sum for each row.
    unsafe { function.launch(&stream, launch, &args)? };
    stream.download(&sums)
}
