//! bitsandbytes' 4-bit weights, which it loads and reduces with rocPRIM.

use crate::library::Library;
use crate::numbers::{assert_close, assert_same, random, random_bits};
use crate::reference::{largest_size, times_transposed};

static BITSANDBYTES: Library = Library::new("G3", 15);

/// The values of NormalFloat, from appendix E of Dettmers and others, "QLoRA".
const NF4: [f32; 16] = [
    -1.0,
    -0.696_192_8,
    -0.525_073_05,
    -0.394_917_5,
    -0.284_441_38,
    -0.184_773_43,
    -0.091_050_036,
    0.0,
    0.079_580_3,
    0.160_930_2,
    0.246_112_3,
    0.337_915_24,
    0.440_709_83,
    0.562_617,
    0.722_956_84,
    1.0,
];

/// The values of `codes`, two to a byte, in blocks with a scale each.
fn dequantized(codes: &[u8], scales: &[f64]) -> Vec<f64> {
    let mut values = Vec::new();
    for (block, scale) in codes.chunks(codes.len() / scales.len()).zip(scales) {
        let nibbles = block.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        values.extend(nibbles.map(|code| f64::from(NF4[usize::from(code)]) * scale));
    }
    values
}

fn nearest_code(value: f64) -> u8 {
    let distance = |code: &u8| (f64::from(NF4[usize::from(*code)]) - value).abs();
    (0..16)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .unwrap()
}

#[test]
#[ignore = "needs the large corpus"]
fn large_each_value_gets_the_nearest_nf4_code() {
    let name = "_Z18kQuantizeBlockwiseIfLi256ELi2ELi0ELi2EEvPfPT_S0_PhS0_ii";
    for kernel in BITSANDBYTES.kernels(name) {
        let values = random::<f32>(8 * 256);
        let input = kernel.upload_as::<f32>(&values);
        let (scales, codes) = (kernel.output::<f32>(8), kernel.output::<u8>(8 * 128));
        kernel.run(
            [8, 1, 1],
            [128, 1, 1],
            &[&0, &input, &scales, &codes, &0, &0, &values.len()],
        );

        let largest: Vec<f64> = values.chunks(256).map(largest_size).collect();
        assert_same(&scales.values(), &largest);
        let code = |at: usize| nearest_code(values[at] / largest[at / 256]);
        let expected = (0..8 * 128).map(|at| code(2 * at) << 4 | code(2 * at + 1));
        assert_same(&codes.read(), &Vec::from_iter(expected));
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_nf4_codes_become_their_values() {
    let name = "_Z20kDequantizeBlockwiseIfLi512ELi64ELi8ELi2EEvPfPhS0_PT_ii";
    for kernel in BITSANDBYTES.kernels(name) {
        let (bytes, sizes) = (random_bits::<u8>(1024), random::<f32>(8));
        let (codes, scales) = (kernel.upload(&bytes), kernel.upload_as::<f32>(&sizes));
        let out = kernel.output::<f32>(2048);
        kernel.run(
            [2, 1, 1],
            [64, 1, 1],
            &[&0, &codes, &scales, &out, &128, &2048],
        );
        assert_close(&out.values(), &dequantized(&bytes, &sizes), 2e-7);
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_nf4_weights_multiply_a_vector() {
    let (rows, depth, block_len) = (8, 512, 64);
    let name = "_Z26kgemm_4bit_inference_naiveIfLi128ELi32EEviiiPT_PhPfPKfS1_iiii";
    for kernel in BITSANDBYTES.kernels(name) {
        let (bytes, vector) = (random_bits::<u8>(rows * depth / 2), random::<f32>(depth));
        let sizes = random::<f32>(rows * depth / block_len);
        let (codes, table) = (kernel.upload(&bytes), kernel.upload(&NF4));
        let [x, scales] = [&vector, &sizes].map(|it| kernel.upload_as::<f32>(it));
        let out = kernel.output::<f32>(rows);
        let rows_of_block = 128 / kernel.wave_size as usize;
        kernel.run(
            [rows / rows_of_block, 1, 1],
            [128, 1, 1],
            &[
                &rows,
                &1,
                &depth,
                &x,
                &codes,
                &scales,
                &table,
                &out,
                &rows,
                &(depth / 2),
                &rows,
                &block_len,
            ],
        );
        let expected = times_transposed(&vector, &dequantized(&bytes, &sizes), depth);
        assert_close(&out.values(), &expected, 1e-5);
    }
}
