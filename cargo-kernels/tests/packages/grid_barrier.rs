//! The grid barrier of ROCm's device libraries is found on every kind of GPU, and works.

use std::process::Command;

use test_device::{Hip, TestDevice};
use test_operations::Operation;
use test_support::{ScratchCrate, installed, stdout_of};

use crate::{command, finish, kernels};

fn declare(scratch: &ScratchCrate, keys: &str) {
    scratch.write_manifest(&format!("[package.metadata.kernel-registry]\n{keys}\n"));
}

/// Prebuilds `k.hip`, and returns all that the command printed.
fn prebuild(scratch: &ScratchCrate, targets: &[&str], settings: &str, entries: &str) -> String {
    let sources = format!("{{ files = ['k.hip'], {settings} prebuilt = 'built' }}");
    declare(
        scratch,
        &format!("targets = {targets:?}\nsources.s = {sources}\n{entries}"),
    );
    let libraries = installed("device-libs/lib/amdgcn/bitcode");
    let built = finish(command(scratch.root(), &["build"]).env("HIP_DEVICE_LIB_PATH", libraries));
    assert_eq!(built.status, 0, "{built:?}");
    built.stdout + &built.stderr
}

#[track_caller]
fn assert_only_waits_has_one(scratch: &ScratchCrate) {
    let report = Operation::BuildWithoutPin.run_in(scratch.root());
    assert!(
        report.passed() && report.record.kernels.len() == 3,
        "{report}"
    );
    for kernel in &report.record.kernels {
        for code in &kernel.code {
            let object = &report.record.objects[code.object];
            assert_eq!(
                code.entry.uses_grid_barrier,
                kernel.name == "waits",
                "{object}"
            );
        }
    }
}

const SOURCE: &str = r#"
    #include <hip/hip_runtime.h>
    #include <hip/hip_cooperative_groups.h>
    using cooperative_groups::this_grid;
    extern "C" __global__ void waits(int* y) { y[0] = 1; this_grid().sync(); y[1] = 2; }
    extern "C" __global__ void plain(int* y) { y[0] = this_grid().size(); }
    extern "C" __global__ void calls(int* y, int (*f)(int)) { y[0] = f(y[1]); }"#;

#[test]
#[ignore = "needs clang and the device libraries"]
fn it_is_told_from_a_hidden_argument_that_is_only_listed() {
    let scratch = ScratchCrate::new("grid-barrier-told", "");
    scratch.write("k.hip", SOURCE);
    let entries = "kernels = { waits = {}, plain = {}, calls.allow = ['dynamic-stack'] }";
    // The first two have an instruction for it, and the last uses a hidden argument.
    let targets = ["gfx90a", "gfx1030", "gfx942"];
    for settings in ["flags = ['-O0'],", "", "code-object-version = 4,"] {
        prebuild(&scratch, &targets, settings, entries);
        assert_only_waits_has_one(&scratch);
    }

    // Of such an object of version 4 from elsewhere, only the machine code tells.
    for target in targets {
        let mut strip = Command::new("llvm-objcopy-22");
        strip.arg("--remove-section=.kernel_registry.grid_barrier");
        strip.args([format!("built/{target}/k.hsaco"), format!("{target}.hsaco")]);
        stdout_of(strip.current_dir(scratch.root()));
    }
    declare(&scratch, &format!("objects = ['*.hsaco']\n{entries}"));
    kernels(scratch.root(), &["accept"], 0);
    assert_only_waits_has_one(&scratch);
}

const EXCHANGE: &str = r#"
    #include <hip/hip_runtime.h>
    #include <hip/hip_cooperative_groups.h>
    using cooperative_groups::this_grid;
    extern "C" __global__ void exchange(unsigned* y) {
        if (threadIdx.x == 0) y[blockIdx.x] = 10 + blockIdx.x;
        this_grid().sync();
        if (threadIdx.x == 0 && blockIdx.x < 2) y[gridDim.x + blockIdx.x] = y[1 - blockIdx.x];
    }"#;

const CONTRACT: &str = "[package.metadata.kernel-registry.kernels.exchange]
    args = ['y: &mut [u32; blocks + 2]']
    requires = ['blocks >= 2']
    launch = { sizes = ['blocks'], blocks = ['blocks'], block = [64] }
    unsafe-assume-safe = true";

const ON_A_GPU: &str = r#"
use registry_runtime::{Device, Result};
registry_runtime::kernel_registry!();

fn main() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    for _ in 0..2 {
        let mut y = stream.zeroed::<u32>(4)?;
        exchange(&stream, &mut y, 2)?;
        println!("{:?}", stream.download(&y)?);
    }
    let too_many = exchange(&stream, &mut stream.zeroed(1 << 21)?, 1 << 20);
    assert!(too_many.unwrap_err().to_string().contains("has a grid barrier"));
    Ok(())
}"#;

#[test]
#[ignore = "needs HIP, clang and the device libraries"]
fn a_safe_launch_is_cooperative_in_its_trials_and_through_hip() {
    let scratch = ScratchCrate::new("grid-barrier-safe", "");
    scratch.write("k.hip", EXCHANGE);
    scratch.write("src/main.rs", ON_A_GPU);
    let targets = ["gfx90a", "gfx942"];
    let said = prebuild(&scratch, &targets, "", CONTRACT);
    assert!(
        !said.contains("was not tried") && said.contains("small calls"),
        "{said}"
    );

    let program = scratch.build();
    // HIP 5.2 has no cooperative launch.
    for &hip in Hip::all().iter().filter(|&&hip| hip != Hip::V5) {
        for target in targets {
            let output = TestDevice::new(hip, &[target]).output(&mut Command::new(&program));
            assert!(output.status.success(), "{hip:?}: {}", output.stderr);
            assert_eq!(output.stdout, "[10, 11, 11, 10]\n".repeat(2));
        }
    }
}
