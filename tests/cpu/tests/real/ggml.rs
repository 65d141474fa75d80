//! The kernels of llama.cpp, up to its matrix products.

use half::f16;

use crate::library::Library;
use crate::numbers::{Number, assert_close, assert_same, random, random_bits, random_in};
use crate::reference::{largest_size, times_transposed};

static GGML: Library = Library::new("G1", 3);

/// The multiplier, shift and divisor with which ggml divides by one.
const BY_ONE: [u32; 3] = [1, 0, 1];

/// So many blocks of Q4_0, each a scale and 32 nibbles, and the values that they stand for.
fn random_q4_0(count: usize) -> (Vec<u8>, Vec<f64>) {
    let (mut blocks, mut values) = (Vec::new(), Vec::new());
    for scale in random::<f16>(count) {
        let bytes = random_bits::<u8>(16);
        for shift in [0, 4] {
            values.extend(
                bytes
                    .iter()
                    .map(|byte| (f64::from(byte >> shift & 15) - 8.0) * scale),
            );
        }
        blocks.extend(f16::nearest(scale).to_le_bytes());
        blocks.extend(bytes);
    }
    (blocks, values)
}

#[test]
#[ignore = "needs the large corpus"]
fn large_q4_0_blocks_become_their_values() {
    for kernel in GGML.kernels("_ZL21dequantize_block_q4_0IfEvPKvPT_i") {
        let (blocks, values) = random_q4_0(24);
        let out = kernel.output::<f32>(values.len());
        kernel.run([3, 1, 1], [32, 1, 1], &[&kernel.upload(&blocks), &out, &24]);
        assert_same(&out.values(), &values);
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_values_become_q8_1_blocks() {
    const LEN: usize = 512;
    for kernel in GGML.kernels("_ZL13quantize_q8_1PKfPvlllllj15HIP_vector_typeIjLj3EE") {
        let values = random::<f32>(LEN);
        let (x, out) = (
            kernel.upload_as::<f32>(&values),
            kernel.output::<[u8; 36]>(LEN / 32),
        );
        kernel.run(
            [2, 1, 1],
            [256, 1, 1],
            &[&x, &out, &LEN, &LEN, &LEN, &LEN, &LEN, &1, &BY_ONE],
        );
        for (block, values) in out.read().iter().zip(values.chunks(32)) {
            let scale = largest_size(values) / 127.0;
            let head: [f16; 2] = bytemuck::pod_read_unaligned(&block[..4]);
            assert_eq!(head[0], f16::nearest(scale));
            assert_close(&[head[1].value()], &[values.iter().sum()], 1e-3);
            let codes = values.iter().map(|value| i8::nearest(value / scale) as u8);
            assert_same(&block[4..], &Vec::from_iter(codes));
        }
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_q4_0_weights_multiply_a_q8_1_vector() {
    let (rows, blocks) = (5, 64);
    let name = "_ZL13mul_mat_vec_qIL9ggml_type2ELi1ELb0ELb0ELb0EEvPKvS2_PKi31ggml_cuda_mm_fusion_args_devicePfj15HIP_vector_typeIjLj3EEjjjS8_jjjS8_jjjj";
    for kernel in GGML.kernels(name) {
        let (q4_0, weights) = random_q4_0(rows * blocks);
        let vector = random_in::<i8>(32 * blocks, -50.0..50.0);
        let mut q8_1 = Vec::new();
        for codes in vector.chunks(32) {
            q8_1.extend(f16::ONE.to_le_bytes());
            q8_1.extend(f16::nearest(codes.iter().sum()).to_le_bytes());
            q8_1.extend(codes.iter().map(|&code| i8::nearest(code) as u8));
        }
        let (x, y, out) = (
            kernel.upload(&q4_0),
            kernel.upload(&q8_1),
            kernel.output::<f32>(rows),
        );
        let waves = if kernel.wave_size == 64 { 2 } else { 8 };
        #[rustfmt::skip]
        kernel.run([rows, 1, 1], [kernel.wave_size, waves, 1], &[
            &x, &y, &0, &0, &out, &vector.len(), &BY_ONE, &blocks, &blocks, &rows,
            // There is one channel and one sample, so their strides do not matter.
            &BY_ONE, &0, &0, &0, &BY_ONE, &0, &0, &0, &0,
        ]);
        assert_close(
            &out.values(),
            &times_transposed(&vector, &weights, vector.len()),
            1e-5,
        );
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_half_weights_multiply_floats_on_the_matrix_cores() {
    let (columns, depth) = (8, 256);
    for rows in [32, 64] {
        let name =
            format!("_ZL9mul_mat_fI7__half2Li{rows}ELi8ELi1ELb0EEvPKT_PKfPKiPfiiiiiiiiiiiiiiii");
        // With another wave size than its rows, an instance is a stub that only prints.
        for mut kernel in GGML
            .kernels(&name)
            .filter(|it| it.wave_size as usize == rows)
        {
            kernel.dynamic_lds = 16 << 10;
            let (weights, inputs) = (random::<f16>(rows * depth), random::<f16>(columns * depth));
            let (x, y) = (
                kernel.upload_as::<f16>(&weights),
                kernel.upload_as::<f32>(&inputs),
            );
            let (out, pairs) = (kernel.output::<f32>(columns * rows), depth / 2);
            #[rustfmt::skip]
            kernel.run([1, 1, 1], [kernel.wave_size, 1, 1], &[
                &x, &y, &0, &out, &pairs, &columns, &1, &pairs, &pairs, &rows,
                // There are no expert IDs, one channel and one sample.
                &0, &0, &1, &0, &0, &0, &1, &0, &0, &0,
            ]);
            assert_close(
                &out.values(),
                &times_transposed(&inputs, &weights, depth),
                1e-5,
            );
        }
    }
}
