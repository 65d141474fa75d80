//! Layer norms of a sum, which aiter has for gfx942 and rows of 8,192.

use half::bf16;
use registry_cpu::FaultKind;

use super::{load, run};
use crate::kernel::Kernel;
use crate::numbers::{assert_close, random, random_in};
use crate::reference::{EPSILON, dot, largest_size};

const ROWS: usize = 4;
const WIDTH: usize = 8192;

/// For its second row a wave stores its sums where others read those of the first, and no barrier
/// lies between the two.
fn norm_kernel(file: &str) -> Kernel {
    let mut kernel = load("gfx942", file);
    kernel.hazard = Some(FaultKind::Race);
    kernel
}

/// An input, a residual, weights and biases.
fn random_inputs() -> [Vec<f64>; 4] {
    [ROWS * WIDTH, ROWS * WIDTH, WIDTH, WIDTH].map(random::<bf16>)
}

fn sum(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

/// What the code computes: it works out each row's mean, but never subtracts it.
fn uncentered_norm(matrix: &[f64], weights: &[f64], biases: &[f64]) -> Vec<f64> {
    let mut normalized = Vec::new();
    for row in matrix.chunks(WIDTH) {
        let size = (dot(row, row) / WIDTH as f64 + f64::from(EPSILON)).sqrt();
        normalized.extend((0..WIDTH).map(|at| row[at] / size * weights[at] + biases[at]));
    }
    normalized
}

#[test]
#[ignore = "needs the corpus"]
fn a_layer_norm_with_a_residual() {
    let kernel = norm_kernel("layer_norm.co");
    let inputs = random_inputs();
    let [x, residual, weight, bias] = inputs.each_ref().map(|it| kernel.upload_as::<bf16>(it));
    let [out, sum_out] = [ROWS * WIDTH; 2].map(|len| kernel.output::<bf16>(len));
    #[rustfmt::skip]
    run(&kernel, [ROWS / 2, 1, 1], 256, &[
        &out, &x, &weight, &bias, &EPSILON, &ROWS, &WIDTH, &sum_out, &residual, &0, &0,
    ]);
    let sums = sum(&inputs[0], &inputs[1]);
    assert_close(&sum_out.values(), &sums, 1e-2);
    assert_close(
        &out.values(),
        &uncentered_norm(&sums, &inputs[2], &inputs[3]),
        1e-2,
    );
}

#[test]
#[ignore = "needs the corpus"]
fn a_layer_norm_that_is_quantized_to_int8() {
    let kernel = norm_kernel("layer_norm_qnt.co");
    let (inputs, factors) = (random_inputs(), random_in::<f32>(WIDTH, 0.5..1.0));
    let [x, residual, weight, bias] = inputs.each_ref().map(|it| kernel.upload_as::<bf16>(it));
    let (smoothing, scales) = (
        kernel.upload_as::<f32>(&factors),
        kernel.output::<f32>(ROWS),
    );
    let (out, sum_out) = (
        kernel.output::<i8>(ROWS * WIDTH),
        kernel.output::<bf16>(ROWS * WIDTH),
    );
    #[rustfmt::skip]
    run(&kernel, [ROWS / 2, 1, 1], 256, &[
        &out, &x, &weight, &bias, &EPSILON, &ROWS, &WIDTH, &sum_out, &residual, &scales, &smoothing,
    ]);

    let mut expected = uncentered_norm(&sum(&inputs[0], &inputs[1]), &inputs[2], &inputs[3]);
    for (value, factor) in expected.iter_mut().zip(factors.iter().cycle()) {
        *value *= factor;
    }
    let steps: Vec<f64> = expected
        .chunks(WIDTH)
        .map(|row| largest_size(row) / 127.0)
        .collect();
    assert_close(&scales.values(), &steps, 5e-3);
    for (at, code) in out.values().into_iter().enumerate() {
        let exact = expected[at] / steps[at / WIDTH];
        assert!(
            (code - exact).abs() < 1.5,
            "at {at}: {code}, and not {exact}"
        );
    }
}
