//! hip-quant's quantizers and its fp8 product, from a Windows DLL with code for gfx1201.

use half::f16;

use crate::library::Library;
use crate::numbers::{E4m3, E5m2, Number, assert_close, assert_same, random, random_in};
use crate::reference::{largest_size, times_transposed, transposed};

static HIP_QUANT: Library = Library::new("A5", 1);

/// `quantize` gives the bytes of a block of `block_len` values, for each of which there is a thread.
fn check_quantizer(name: &str, block_len: usize, quantize: fn(&[f64]) -> Vec<u8>) {
    let (rows, blocks) = (3, 2);
    for kernel in HIP_QUANT.kernels(name) {
        let values = random_in::<f32>(rows * blocks * block_len, -9.0..9.0);
        let expected: Vec<u8> = values.chunks(block_len).flat_map(quantize).collect();
        let (input, out) = (
            kernel.upload_as::<f32>(&values),
            kernel.output(expected.len()),
        );
        kernel.run(
            [rows, blocks, 1],
            [block_len as u32, 1, 1],
            &[&input, &out, &0, &rows, &(blocks * block_len)],
        );
        assert_same(&out.read(), &expected);
    }
}

fn half_bytes(value: f64) -> Vec<u8> {
    f16::from_f32(value as f32).to_le_bytes().to_vec()
}

/// ggml's order: the first half of the codes is in the low nibbles.
fn nibbles(codes: impl Iterator<Item = f64>) -> Vec<u8> {
    let codes: Vec<u8> = codes.map(|code| code.round().min(15.0) as u8).collect();
    (0..16).map(|at| codes[at] | codes[at + 16] << 4).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn blocks_are_quantized_to_ggmls_formats() {
    check_quantizer("quantize_q8_0_kernel", 32, |block| {
        let scale = largest_size(block) / 127.0;
        let codes = block.iter().map(|value| i8::nearest(value / scale) as u8);
        [half_bytes(scale), codes.collect()].concat()
    });
    check_quantizer("quantize_q4_0_kernel", 32, |block| {
        let extreme = block.iter().find(|it| it.abs() == largest_size(block));
        let scale = extreme.unwrap() / -8.0;
        let codes = block.iter().map(|value| value / scale + 8.0);
        [half_bytes(scale), nibbles(codes)].concat()
    });
    check_quantizer("quantize_q4_1_kernel", 32, |block| {
        let least = block.iter().copied().fold(f64::MAX, f64::min);
        let scale = (block.iter().copied().fold(f64::MIN, f64::max) - least) / 15.0;
        let codes = block.iter().map(|value| (value - least) / scale);
        [half_bytes(scale), half_bytes(least), nibbles(codes)].concat()
    });
    check_quantizer("quantize_tq2_0_kernel", 256, |block| {
        let scale = largest_size(block);
        let mut bytes = vec![0; 64];
        for (at, value) in block.iter().enumerate() {
            let code = ((value / scale).round() + 1.0) as u8;
            bytes[at / 128 * 32 + at % 32] |= code << (at % 128 / 32 * 2);
        }
        [bytes, half_bytes(scale)].concat()
    });
}

fn check_fp8<T: Number>(quantizer: &str, expander: &str) {
    check_quantizer(quantizer, 32, |block| {
        let codes: Vec<T> = block.iter().map(|&value| T::nearest(value)).collect();
        bytemuck::cast_slice(&codes).to_vec()
    });
    for kernel in HIP_QUANT.kernels(expander) {
        let values = [random::<T>(150), random_in::<T>(150, -300.0..300.0)].concat();
        let (input, out) = (kernel.upload_as::<T>(&values), kernel.output::<f32>(300));
        kernel.run([2, 1, 1], [256, 1, 1], &[&input, &out, &300]);
        assert_same(&out.values(), &values);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn floats_become_fp8_and_come_back() {
    check_fp8::<E4m3>("quantize_f8_e4m3_kernel", "fp8_to_f32_expand_kernel");
    check_fp8::<E5m2>("quantize_f8_e5m2_kernel", "fp8_e5m2_to_f32_expand_kernel");
}

#[test]
#[ignore = "needs the corpus"]
fn fp8_matrices_are_multiplied() {
    let (m, n, k) = (20, 37, 50);
    for kernel in HIP_QUANT.kernels("fp8_gemm_wmma_kernel") {
        let (left, right) = (random::<E4m3>(m * k), random::<E4m3>(k * n));
        let [a, b] = [&left, &right].map(|it| kernel.upload_as::<E4m3>(it));
        let c = kernel.output::<f32>(m * n);
        kernel.run([2, 3, 1], [32, 1, 1], &[&a, &b, &c, &m, &n, &k, &k, &n, &n]);
        assert_close(
            &c.values(),
            &times_transposed(&left, &transposed(&right, n), k),
            1e-6,
        );
    }
}
