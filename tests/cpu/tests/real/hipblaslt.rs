//! The assembly that hipBLASLt's generators write for its extension operations.

use std::fs;
use std::sync::LazyLock;

use half::f16;
use registry_cpu::FaultKind;

use crate::kernel::Kernel;
use crate::library::Objects;
use crate::numbers::{Number, assert_close, random, random_in};
use crate::reference::{EPSILON, largest_size, layer_norm, softmax};

const BLOCK: [u32; 3] = [256, 1, 1];

fn kernels(name: &str) -> impl Iterator<Item = Kernel> {
    static OBJECTS: LazyLock<Objects> = LazyLock::new(|| {
        let mut files = Vec::new();
        for entry in fs::read_dir(test_support::corpus("T1")).unwrap() {
            let entry = entry.unwrap();
            if entry.file_name().to_string_lossy().starts_with("extop_") {
                files.push(entry.path());
            }
        }
        Objects::read(files)
    });
    OBJECTS.kernels(name, 10)
}

/// Kernels that halve the number of waves in each step, with one barrier a step. So a wave stores
/// its value where another may not yet have read that of the step before.
fn reductions(name: &str) -> impl Iterator<Item = Kernel> {
    kernels(name).map(|mut kernel| {
        kernel.hazard = Some(FaultKind::Race);
        kernel
    })
}

#[test]
#[ignore = "needs the large corpus"]
fn large_softmax() {
    for (tile_rows, tile_width) in [(8, 32), (1, 256)] {
        let (rows, width) = (2 * tile_rows, tile_width - 3);
        for mut kernel in kernels(&format!("Softmax_DT_S_MT_{tile_rows}_{tile_width}")) {
            // A row's first wave overwrites the maximum that its other waves read.
            if tile_width > kernel.wave_size as usize {
                kernel.hazard = Some(FaultKind::Race);
            }
            let values = random_in::<f32>(rows * width, -4.0..4.0);
            let (input, out) = (
                kernel.upload_as::<f32>(&values),
                kernel.output::<f32>(values.len()),
            );
            kernel.run([2, 1, 1], BLOCK, &[&input, &out, &rows, &width]);
            assert_close(&out.values(), &softmax(&values, width), 1e-6);
        }
    }
}

fn check_layer_norm(name: &str, width: usize) {
    let rows = 3;
    for kernel in reductions(name) {
        let [values, weights, biases] = [rows * width, width, width].map(random::<f32>);
        let [input, gamma, beta] =
            [&values, &weights, &biases].map(|it| kernel.upload_as::<f32>(it));
        let [out, means, scales] = [rows * width, rows, rows].map(|len| kernel.output::<f32>(len));
        kernel.run(
            [1, rows, 1],
            BLOCK,
            &[
                &out, &means, &scales, &input, &gamma, &beta, &rows, &width, &EPSILON,
            ],
        );
        assert_close(&out.values(), &layer_norm(&values, &weights, &biases), 1e-5);
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_layer_norm_of_rows_that_fit_in_registers_or_not() {
    check_layer_norm("LayerNorm_DT_S_W_256_C_4_S_1", 4093);
    check_layer_norm("LayerNorm_DT_S_W_256_C_4_S_0", 5003);
}

fn check_largest_size<T: Number>(name: &str) {
    for kernel in reductions(name) {
        let mut values = random::<T>(5003);
        values[random_in::<i32>(1, 0.0..5002.0)[0] as usize] = -1.5;
        let (input, out) = (kernel.upload_as::<T>(&values), kernel.output::<f32>(1));
        kernel.run([1, 1, 1], BLOCK, &[&out, &input, &values.len()]);
        assert_eq!(out.values(), [largest_size(&values)]);
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_absolute_maximum() {
    check_largest_size::<f32>("AMax_Ti_S_To_S_W_256_C_4");
    check_largest_size::<f16>("AMax_Ti_H_To_S_W_256_C_4");
}
