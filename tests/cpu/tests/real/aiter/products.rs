//! Matrix products. The right matrix is given transposed.

use half::bf16;
use registry_cpu::FaultKind;

use super::{BOTH, load, preshuffled, run};
use crate::numbers::{assert_close, random, random_bits, random_in};
use crate::reference::{permuted, times_transposed};

/// Half of the last place of a `bf16`, or all of it where a kernel cuts and does not round.
const BF16_ERROR: f64 = 1.0 / 128.0;

#[test]
#[ignore = "needs the corpus"]
fn bf16_matrices_with_the_depth_whole_or_split_between_blocks() {
    let (n, k) = (128, 512);
    for processor in BOTH {
        for (tile, splits) in [(32, 1), (48, 2), (64, 1), (96, 2)] {
            let kernel = load(
                processor,
                &format!("bf16gemm/bf16gemm_outf32_tn_{tile}x64_pf3.co"),
            );
            let m = tile + 5;
            let (left, right) = (random::<bf16>(m * k), random::<bf16>(n * k));
            let [a, b] = [&left, &right].map(|it| kernel.upload_as::<bf16>(it));
            let d = kernel.upload(&vec![0_f32; m * n]);
            #[rustfmt::skip]
            run(&kernel, [2, 2, splits], 256, &[
                &d, &0, &a, &b, &1_f32, &0_f32,
                &(4 * n), &0, &(4 * n), &0, &(2 * k), &0, &(2 * k), &0,
                &m, &n, &k, &splits,
            ]);
            assert_close(&d.values(), &times_transposed(&left, &right, k), 1e-5);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn int8_matrices_with_scales_and_a_bias() {
    let (m, n, k) = (70, 256, 512);
    let mut kernel = load(
        "gfx942",
        "i8gemm/I8gemm_bf16_perTokenI8_BpreShuffle_128x128.co",
    );
    // The results pass through LDS, while the prefetch for a step that never comes still uses it.
    kernel.hazard = Some(FaultKind::Race);
    let [left, right] = [m * k, n * k].map(|len| random_in::<i8>(len, -127.0..127.0));
    let [row_scales, column_scales] = [m, n].map(|len| random_in::<f32>(len, 0.001..0.004));
    let biases = random::<f32>(n);
    let a = kernel.upload_as::<i8>(&left);
    let b = kernel.upload_as::<i8>(&preshuffled::<_, i8>(&right, k, 32));
    let [a_scales, b_scales, bias] =
        [&row_scales, &column_scales, &biases].map(|it| kernel.upload_as::<f32>(it));
    let c = kernel.upload(&vec![bf16::ZERO; m * n]);
    #[rustfmt::skip]
    run(&kernel, [2, 1, 1], 256, &[
        &c, &a, &b, &a_scales, &b_scales, &bias, &m, &n, &k, &k, &k, &(2 * n), &1,
    ]);

    let mut expected = times_transposed(&left, &right, k);
    for (at, value) in expected.iter_mut().enumerate() {
        *value = *value * row_scales[at / n] * column_scales[at % n] + biases[at % n];
    }
    assert_close(&c.values(), &expected, BF16_ERROR);
}

/// A matrix in the Open Compute Project's MXFP4: two codes to a byte, and an exponent for 32 codes.
struct Mxfp4 {
    codes: Vec<u8>,
    exponents: Vec<u8>,
    width: usize,
}

impl Mxfp4 {
    fn random(rows: usize, width: usize) -> Self {
        let exponents = random_bits::<u8>(rows * width / 32).into_iter();
        Self {
            codes: random_bits(rows * width / 2),
            exponents: exponents.map(|bits| 125 + bits % 4).collect(),
            width,
        }
    }

    fn values(&self) -> Vec<f64> {
        const SIZES: [f64; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];
        let mut values = Vec::new();
        for (block, &exponent) in self.codes.chunks(16).zip(&self.exponents) {
            for code in block.iter().flat_map(|byte| [byte & 15, byte >> 4]) {
                let size = SIZES[usize::from(code & 7)] * 2_f64.powi(i32::from(exponent) - 127);
                values.push(if code < 8 { size } else { -size });
            }
        }
        values
    }

    /// The exponents in the order in which a wave loads them.
    fn shuffled_exponents(&self) -> Vec<u8> {
        let width = self.width / 32;
        let shape = [self.exponents.len() / width / 32, 2, 16, width / 8, 2, 4];
        permuted(&self.exponents, &shape, &[0, 3, 5, 2, 4, 1])
    }
}

#[test]
#[ignore = "needs the corpus"]
fn fp4_matrices_with_an_exponent_for_each_block() {
    let (m, n, k) = (64, 128, 1024);
    let kernel = load(
        "gfx950",
        "f4gemm/f4gemm_bf16_per1x32Fp4_BpreShuffle_32x128.co",
    );
    let (left, right) = (Mxfp4::random(m, k), Mxfp4::random(n, k));
    let a = kernel.upload(&left.codes);
    let b = kernel.upload(&preshuffled::<_, u8>(&right.codes, k / 2, 16));
    let [a_scales, b_scales] = [&left, &right].map(|it| kernel.upload(&it.shuffled_exponents()));
    let d = kernel.output::<bf16>(m * n);
    #[rustfmt::skip]
    run(&kernel, [1, 2, 1], 256, &[
        &d, &0, &a, &b, &1_f32, &0_f32,
        &n, &0, &n, &0, &k, &0, &k, &0,
        &m, &n, &k, &a_scales, &b_scales, &(k / 32), &0, &(k / 32), &0, &0,
    ]);
    let expected = times_transposed(&left.values(), &right.values(), k);
    assert_close(&d.values(), &expected, BF16_ERROR);
}
