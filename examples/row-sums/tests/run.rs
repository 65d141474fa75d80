//! Runs the example as a user with no GPU does.

use std::process::Command;

#[test]
fn each_variant_adds_in_its_own_type_on_the_cpu_device() {
    let output = Command::new(env!("CARGO_BIN_EXE_row-sums"))
        .env("KERNEL_REGISTRY_HIP", "/nonexistent")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");

    let count: f32 = (0..100).map(|column| column as f32).sum();
    let fast = [50.0, count, 1e9_f32 + 1.0 - 1e9];
    let precise = [50.0, count, (1e9_f64 + 1.0 - 1e9) as f32];
    assert_ne!(fast, precise);
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        format!("running on the CPU device\nfast: {fast:?}\nprecise: {precise:?}\n")
    );
}
