//! The kernels of `triton_kernels.py`, which Triton compiles for each processor as the test runs.

use std::fs;
use std::path::Path;

use cpu_tests::Arg;
use half::{bf16, f16};
use test_support::{python_with_triton, stdout_of};

use crate::kernel::Kernel;
use crate::numbers::{E4m3, E4m3Fnuz, Number, assert_close, assert_same, random, random_in};
use crate::reference::{causal_attention, layer_norm, softmax, times_transposed, transposed};

/// `fp8` is Triton's name for the type `Fp8`.
fn check_all<Fp8: Number>(processor: &str, fp8: &str) {
    let folder = tempfile::tempdir().unwrap();
    // Triton's cache knows its source and its own version, so a later run may share it.
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("triton");
    stdout_of(
        python_with_triton(&cache)
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/real/triton_kernels.py"
            ))
            .args([processor, fp8])
            .arg(folder.path()),
    );
    let load = |name| load(folder.path(), name);
    check_product::<f16, f32>(&load("product_f16"), 1.0);
    check_product::<bf16, f32>(&load("product_bf16"), 1.0);
    check_product::<f32, f32>(&load("product_f32"), 1.0);
    check_product::<i8, i32>(&load("product_i8"), 127.0);
    check_product::<Fp8, f32>(&load("product_fp8"), 2.0);
    check_softmax(&load("softmax"));
    check_layer_norm(&load("layer_norm"));
    check_scan(&load("scan"));
    check_atomics(&load("atomics"));
    check_locked_sum(&load("locked_sum"));
    check_attention(&load("attention"));
}

fn load(folder: &Path, name: &str) -> Kernel {
    println!("{name}");
    let path = folder.join(name);
    let mut kernel = Kernel::only_one_of(&fs::read(path.with_extension("hsaco")).unwrap());
    let lds = fs::read_to_string(path.with_extension("lds")).unwrap();
    kernel.dynamic_lds = lds.parse().unwrap();
    kernel
}

/// Runs blocks of four waves. Triton adds two pointers to scratch memory, which these do not use.
#[track_caller]
fn run(kernel: &Kernel, blocks: usize, args: &[&dyn Arg]) {
    let args = [args, &[&0, &0]].concat();
    kernel.run([blocks, 1, 1], [4 * kernel.wave_size, 1, 1], &args);
}

fn check_product<T: Number, Sum: Number>(kernel: &Kernel, limit: f64) {
    let (m, n, k) = (128, 64, 192);
    let [left, right] = [m * k, k * n].map(|len| random_in::<T>(len, -limit..limit));
    let [a, b] = [&left, &right].map(|it| kernel.upload_as::<T>(it));
    let c = kernel.output::<Sum>(m * n);
    run(kernel, 2, &[&a, &b, &c, &k]);
    assert_close(
        &c.values(),
        &times_transposed(&left, &transposed(&right, n), k),
        3e-6,
    );
}

fn check_softmax(kernel: &Kernel) {
    let (rows, width) = (3, 701);
    let values = random_in::<f32>(rows * width, -5.0..5.0);
    let (x, out) = (
        kernel.upload_as::<f32>(&values),
        kernel.output::<f32>(rows * width),
    );
    run(kernel, rows, &[&x, &out, &width]);
    assert_close(&out.values(), &softmax(&values, width), 2e-6);
}

fn check_layer_norm(kernel: &Kernel) {
    let (rows, width) = (3, 701);
    let [values, weights, biases] = [rows * width, width, width].map(random::<f16>);
    let [x, gamma, beta] = [&values, &weights, &biases].map(|it| kernel.upload_as::<f16>(it));
    let out = kernel.output::<f16>(rows * width);
    run(kernel, rows, &[&x, &gamma, &beta, &out, &width]);
    assert_close(&out.values(), &layer_norm(&values, &weights, &biases), 5e-4);
}

fn check_scan(kernel: &Kernel) {
    let mut values = random_in::<i32>(1001, -1e6..1e6);
    let (x, out) = (
        kernel.upload_as::<i32>(&values),
        kernel.output::<i32>(values.len()),
    );
    run(kernel, 1, &[&x, &out, &values.len()]);
    for at in 1..values.len() {
        values[at] += values[at - 1];
    }
    assert_same(&out.values(), &values);
}

fn check_atomics(kernel: &Kernel) {
    let (values, places) = (random::<f32>(5 * 256), random_in::<i32>(5 * 256, 0.0..9.0));
    let (x, bins) = (
        kernel.upload_as::<f32>(&values),
        kernel.upload_as::<i32>(&places),
    );
    let (sums, counts) = (kernel.upload(&[0_f32; 10]), kernel.upload(&[0_i32; 10]));
    let top = kernel.upload(&[-9_f32]);
    run(kernel, 5, &[&x, &bins, &sums, &counts, &top]);

    let (mut expected_sums, mut expected_counts) = ([0.0; 10], [0; 10]);
    for (value, place) in values.iter().zip(places) {
        expected_sums[place as usize] += value;
        expected_counts[place as usize] += 1;
    }
    assert_close(&sums.values(), &expected_sums, 1e-5);
    assert_eq!(counts.read(), expected_counts);
    assert_eq!(top.values(), [values.into_iter().fold(f64::MIN, f64::max)]);
}

fn check_locked_sum(kernel: &Kernel) {
    let values = random_in::<i32>(5 * 256, -1e6..1e6);
    let x = kernel.upload_as::<i32>(&values);
    let (total, lock) = (kernel.upload(&[0_i32; 256]), kernel.upload(&[0_i32]));
    run(kernel, 5, &[&x, &total, &lock]);
    let expected = times_transposed(&[1.0; 5], &transposed(&values, 256), 5);
    assert_same(&total.values(), &expected);
}

fn check_attention(kernel: &Kernel) {
    let (len, head) = (128, 64);
    let [queries, keys, values] = [len * head; 3].map(|len| random_in::<f16>(len, -2.0..2.0));
    let [q, k, v] = [&queries, &keys, &values].map(|it| kernel.upload_as::<f16>(it));
    let out = kernel.output::<f16>(len * head);
    run(kernel, 2, &[&q, &k, &v, &out]);
    assert_close(
        &out.values(),
        &causal_attention(&queries, &keys, &values, head),
        3e-3,
    );
}

#[test]
#[ignore = "needs Triton"]
fn gfx90a() {
    check_all::<E4m3>("gfx90a", "fp8e4nv");
}

#[test]
#[ignore = "needs Triton"]
fn gfx942() {
    check_all::<E4m3Fnuz>("gfx942", "fp8e4b8");
}

#[test]
#[ignore = "needs Triton"]
fn gfx950() {
    check_all::<E4m3>("gfx950", "fp8e4nv");
}

#[test]
#[ignore = "needs Triton"]
fn gfx1100() {
    check_all::<E4m3>("gfx1100", "fp8e4nv");
}

#[test]
#[ignore = "needs Triton"]
fn gfx1201() {
    check_all::<E4m3>("gfx1201", "fp8e4nv");
}
