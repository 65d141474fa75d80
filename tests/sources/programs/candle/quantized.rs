//! Kernels of quantized.cu, on blocks of 32 bytes that share a scale.

use registry_runtime::{Launch, Result};

use crate::{Bench, kernels, map, to_half};

const ROWS: usize = 3;
const COLUMNS: usize = 2048;

/// Whole numbers of which each block has 127 as its greatest, so that quantising loses nothing.
fn steps(count: usize, seed: usize) -> Vec<i8> {
    let step = |i| {
        if i % 32 == 5 {
            127
        } else {
            ((i * 37 + seed) % 41) as i8 - 20
        }
    };
    (0..count).map(step).collect()
}

#[rustfmt::skip]
pub unsafe fn run(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let matrix = steps(ROWS * COLUMNS, 1);
    let vector = steps(COLUMNS, 9);

    let mut matrix_blocks = Vec::new();
    for block in matrix.chunks(32) {
        matrix_blocks.extend(to_half(0.5).to_le_bytes());
        matrix_blocks.extend(map(block, i8::cast_unsigned));
    }
    // These blocks also have the sum of their numbers.
    let mut vector_blocks = Vec::new();
    for block in vector.chunks(32) {
        let sum: f32 = block.iter().map(|&step| f32::from(step) / 4.0).sum();
        vector_blocks.extend(to_half(0.25).to_le_bytes());
        vector_blocks.extend(to_half(sum).to_le_bytes());
        vector_blocks.extend(map(block, i8::cast_unsigned));
    }
    let mut product = Vec::new();
    for row in matrix.chunks(COLUMNS) {
        let sum: i32 = row.iter().zip(&vector).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        product.push(sum as f32 / 8.0);
    }

    let matrix_blocks = stream.upload(&matrix_blocks)?;
    let mut floats = stream.zeroed::<f32>(matrix.len())?;
    let mut quantised = stream.zeroed::<u8>(vector_blocks.len())?;
    let mut found = stream.zeroed::<f32>(ROWS)?;
    let [rows, columns] = [ROWS as i32, COLUMNS as i32];
    unsafe {
        let blocks = rows * columns / 32;
        kernels::dequantize_block_q8_0_f32(stream, Launch::new([blocks as u32 / 8], [32]), &matrix_blocks, &mut floats, blocks)?;
        bench.equal("dequantize_block_q8_0_f32", &floats, &map(&matrix, |step| f32::from(step) / 2.0));

        let input = stream.upload(&map(&vector, |step| f32::from(step) / 4.0))?;
        kernels::quantize_q8_1(stream, Launch::linear(COLUMNS as u32, 256), &input, &mut quantised, columns, columns)?;
        bench.equal("quantize_q8_1", &quantised, &vector_blocks);

        // The first warp reduces, while the second, which may be the other half of its wave, returns.
        let four_warps = Launch::new([ROWS as u32], [32, 4]);
        kernels::mul_mat_vec_q8_0_q8_1_cuda1(stream, four_warps, &matrix_blocks, &quantised, &mut found, columns, rows, columns, rows)?;
        bench.equal("mul_mat_vec_q8_0_q8_1_cuda1", &found, &product);
    }
    Ok(())
}
