//! Runs the example as a user with no GPU does.

use std::process::Command;

use registry_runtime::{Device, Launch, Result};

mod kernels {
    registry_runtime::kernel_registry!();
}

#[test]
fn each_variant_sums_ordinary_rows_as_each_target() -> Result<()> {
    let shape = kernels::Shape {
        rows: 7,
        columns: 150,
    };
    let matrix = Vec::from_iter((0..7 * 150).map(|i| (i as f32).sin()));
    for target in kernels::ROW_SUMS_FLOAT.targets() {
        let stream = Device::cpu_as(target)?.stream()?;
        let on_device = stream.upload(&matrix)?;
        for (variant, tolerance) in [("fast", 1e-5), ("precise", 0.0)] {
            let selection = kernels::ROW_SUMS_FLOAT.select().variant(variant);
            let function = selection.load(stream.device())?;
            let mut sums = stream.zeroed(7)?;
            let args = kernels::row_sums_float::args(shape, &on_device, &mut sums);
            // SAFETY: the buffers have that shape, and each block is made of whole warps.
            unsafe { function.launch(&stream, Launch::linear(7 * 32, 128), &args)? };

            for (found, row) in stream.download(&sums)?.into_iter().zip(matrix.chunks(150)) {
                let expected = row.iter().copied().map(f64::from).sum::<f64>() as f32;
                let error = (found - expected).abs();
                assert!(
                    error <= tolerance,
                    "{variant} as {target}: {found} for {expected}"
                );
            }
        }
    }
    Ok(())
}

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
