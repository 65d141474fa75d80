//! Runs the example as a user does.

use std::fs;
use std::process::Command;

use registry_runtime::{Device, Launch, Result};
use test_device::{Hip, TestDevice};

mod kernels {
    registry_runtime::kernel_registry!();
}

fn saxpy() -> Command {
    Command::new(env!("CARGO_BIN_EXE_saxpy"))
}

/// It runs on the CPU device, except under `tests/on-gpu`.
#[test]
fn the_example_gives_the_right_numbers() {
    let mut command = saxpy();
    let mut device = "running on GPU 0 (";
    if std::env::var_os("TEST_ON_GPU").is_none() {
        command.env("KERNEL_REGISTRY_HIP", "/nonexistent");
        device = "running on the CPU device\n";
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let stdout = String::from_utf8_lossy(&output.stdout);
    let numbers = "y starts with [1.0, 3.0, 5.0, 7.0, 9.0]\nall 1000 numbers are right\n";
    assert!(
        stdout.starts_with(device) && stdout.ends_with(numbers),
        "{stdout}"
    );
}

#[test]
fn the_kernel_is_right_as_each_target() -> Result<()> {
    let xs = Vec::from_iter((0..1000).map(|i| (i as f32).sin()));
    let ys = Vec::from_iter((0..1000).map(|i| (i as f32).cos()));
    // The compiler fuses the product and the sum. Wine's `mul_add` does not, so `f64` stands in.
    let fused = |(&x, &y): (&f32, &f32)| (f64::from(0.3f32) * f64::from(x) + f64::from(y)) as f32;
    let expected = Vec::from_iter(xs.iter().zip(&ys).map(fused));
    for target in kernels::SAXPY.targets() {
        let stream = Device::cpu_as(target)?.stream()?;
        let (x, mut y) = (stream.upload(&xs)?, stream.upload(&ys)?);
        // SAFETY: both buffers have 1000 elements.
        unsafe { kernels::saxpy(&stream, Launch::linear(1000, 256), 1000, 0.3, &x, &mut y)? };
        assert_eq!(stream.download(&y)?, expected, "as {target}");
    }
    Ok(())
}

#[test]
#[ignore = "needs HIP 5.2.3 and 6.3.3"]
fn real_hip_gets_the_object_for_the_gpu_and_the_arguments() {
    for (hip, target, machine) in [
        (Hip::V5, "gfx90a", 0x3f),
        (Hip::V5, "gfx1030", 0x36),
        (Hip::V6, "gfx942", 0x4c),
        (Hip::V6, "gfx1100", 0x41),
        (Hip::V6, "gfx1201", 0x4e),
    ] {
        let output = TestDevice::new(hip, &[target]).output(&mut saxpy());
        assert!(
            output
                .stdout
                .starts_with(&format!("running on GPU 0 (Test device 0, {target}")),
            "{output:?}"
        );

        let [dispatch] = &output.dispatches[..] else {
            panic!("{output:?}")
        };
        let prebuilt = fs::read(format!("kernels/prebuilt/{target}/saxpy.hsaco")).unwrap();
        assert!(
            *dispatch.object.code == *prebuilt,
            "{hip:?} loaded another object for {target}"
        );
        assert_eq!(dispatch.object.elf_flags() & 0xff, machine);
        assert_eq!(
            (&*dispatch.kernel, dispatch.blocks(), dispatch.block),
            ("saxpy", [4, 1, 1], [256, 1, 1])
        );
        assert_eq!((dispatch.u32_at(0), dispatch.f32_at(4)), (1000, 2.0));
        let (x, y) = (dispatch.u64_at(8), dispatch.u64_at(16));
        assert!(
            x != 0 && y != 0 && x.abs_diff(y) >= 4000,
            "x at {x:#x}, y at {y:#x}"
        );

        assert!(
            output.status.success() && output.stdout.ends_with("all 1000 numbers are right\n"),
            "{output:?}"
        );
    }
}
