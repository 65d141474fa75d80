//! A kernel that waits for its whole grid gets a cooperative launch, and no other kernel does.

use std::process::Command;

use test_builders::{Arg, Kernel};
use test_device::{Hip, TestDevice};
use test_operations::Operation;
use test_support::stdout_of;

use crate::package::{OBJECTS, Package};

fn plain(name: &str) -> Kernel {
    Kernel::new(name).hidden_block()
}

/// AMDGPUUsage puts that argument at byte 88 of the hidden ones.
fn waiting(name: &str) -> Kernel {
    plain(name).arg(Arg::new(88, 8, "hidden_multigrid_sync_arg"))
}

fn unoptimised(name: &str) -> Kernel {
    waiting(name).arg(Arg::new(96, 8, "hidden_heap_v1"))
}

fn with_a_barrier(package: &Package, operation: Operation) -> Vec<String> {
    let report = package.run(operation);
    assert!(report.passed(), "{report}");
    let mut kernels = Vec::from_iter(&report.record.kernels);
    kernels.retain(|kernel| kernel.code[0].entry.uses_grid_barrier);
    kernels.iter().map(|kernel| kernel.name.clone()).collect()
}

const LAUNCHER: &str = r#"
use registry_runtime::{Device, Launch, Result};
registry_runtime::kernel_registry!();

fn main() -> Result<()> {
    let device = Device::dry_run("gfx1100")?;
    let stream = device.stream()?;
    let launch = Launch::new([2], [64]);
    unsafe {
        waits(&stream, launch)?;
        waits(&stream, launch)?;
        waived(&stream, launch)?;
        unoptimised(&stream, launch)?;
        phased(&stream, launch)?;
        PHASED.load(&device)?.phase("{}_end")?.launch_bytes(&stream, launch, &[])?;
        let newer = include_bytes!("../newer");
        UNOPTIMISED.select().allow_newer().load_bytes(&device, newer)?.launch_bytes(&stream, launch, &[])?;
        WAITS.select().allow_newer().load_bytes(&device, newer)?.launch_bytes(&stream, launch, &[])?;
    }
    for sent in device.take_launches() {
        println!("{} {}", sent.symbol, sent.cooperative);
    }
    Ok(())
}"#;

#[test]
fn each_launch_is_cooperative_unless_that_is_waived() {
    let kernels = "waits = {}\nwaived.allow = ['grid-barrier']\nunoptimised = {}\n\
                   phased.phases = ['{}_end']";
    let package = Package::new(OBJECTS, kernels);
    let others = [unoptimised("unoptimised"), plain("phased")];
    let audited = ["waits", "waived", "phased_end"].map(waiting);
    package.object("gfx1100", audited.into_iter().chain(others));
    let newer = [waiting("unoptimised"), unoptimised("waits")];
    package.object_at("newer", "gfx1100", newer);
    package.write("src/main.rs", LAUNCHER);
    package.accept();

    let stdout = stdout_of(&mut package.cargo("run"));
    let expected = [
        "waits true",
        "waits true",
        "waived false",
        "unoptimised false",
        "phased false",
        "phased_end true",
        "unoptimised true",
        "waits true",
    ];
    assert_eq!(Vec::from_iter(stdout.lines()), expected);
}

#[test]
fn it_is_pinned_and_a_lock_of_format_1_hides_nothing() {
    let package = Package::new(OBJECTS, "k = {}");
    package.object("gfx1100", [plain("k")]);
    package.accept();
    package.object("gfx1100", [waiting("k")]);
    let report = package.run(Operation::Audit).to_string();
    assert!(report.contains("grid barrier used"), "{report}");

    package.accept();
    for operation in [Operation::BuildWithoutPin, Operation::Docs] {
        assert_eq!(with_a_barrier(&package, operation), ["k"]);
    }
    package.age_the_lock(&[", uses-grid-barrier = true"]);
    assert_eq!(with_a_barrier(&package, Operation::Build), ["k"]);
}

const SOURCE: &str = r#"
    #include <hip/hip_runtime.h>
    extern "C" __device__ void __ockl_grid_sync();
    extern "C" __global__ void waits(int* y) { y[0] = 1; __ockl_grid_sync(); y[1] = 2; }
    extern "C" __global__ void plain(int* y) { y[0] = blockDim.x; }
    extern "C" __global__ void calls(int* y, int (*f)(int)) { y[0] = f(y[1]); }"#;

#[test]
#[ignore = "needs clang and the device libraries"]
fn it_is_told_from_a_hidden_argument_that_is_only_listed() {
    let package = Package::new("", "");
    package.write("k.hip", SOURCE);
    let kernels = "waits = {}\nplain = {}\ncalls.allow = ['dynamic-stack']";
    // The first two have an instruction for it, and the last uses a hidden argument.
    for target in ["gfx90a", "gfx1030", "gfx942"] {
        for settings in ["flags = ['-O0']", "flags = []", "code-object-version = 4"] {
            let keys = format!(
                "targets = ['{target}']\n\
                 sources.s = {{ files = ['k.hip'], prebuilt = 'built', {settings} }}"
            );
            package.declare(&keys, kernels);
            assert_eq!(with_a_barrier(&package, Operation::Prebuild), ["waits"]);
        }
        // Of such an object of version 4 from elsewhere, only the machine code tells.
        let mut strip = Command::new("llvm-objcopy-22");
        strip.current_dir(package.root());
        strip.arg("--remove-section=.kernel_registry.grid_barrier");
        stdout_of(strip.args([&format!("built/{target}/k.hsaco"), "k.hsaco"]));
        package.declare("objects = ['k.hsaco']", kernels);
        package.accept();
        let known = with_a_barrier(&package, Operation::BuildWithoutPin);
        assert_eq!(known, ["waits"]);
        std::fs::remove_dir_all(package.root().join("built")).unwrap();
    }
}

const EXCHANGE: &str = r#"
    #include <hip/hip_runtime.h>
    extern "C" __device__ void __ockl_grid_sync();
    extern "C" __global__ void exchange(unsigned* y) {
        if (threadIdx.x == 0) y[blockIdx.x] = 10 + blockIdx.x;
        __ockl_grid_sync();
        if (threadIdx.x == 0) y[2 + blockIdx.x] = y[1 - blockIdx.x];
    }"#;

#[test]
#[ignore = "needs clang and the device libraries"]
fn the_trials_of_a_safe_launch_are_cooperative() {
    let keys = "targets = ['gfx90a', 'gfx942']\nsources.s.files = ['k.hip']";
    let kernel = "exchange = { args = ['y: &mut [u32; 4]'], unsafe-assume-safe = true, \
                  launch = { blocks = [2], block = [64] } }";
    let package = Package::new(keys, kernel);
    package.write("k.hip", EXCHANGE);
    let trials = package.accept().trials;
    assert!(trials[0].is_whole(), "{trials:?}");
}

const ON_A_GPU: &str = r#"
use registry_runtime::{Device, Launch, Result};
registry_runtime::kernel_registry!();

fn main() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    for _ in 0..2 {
        let mut y = stream.zeroed::<u32>(4)?;
        unsafe { exchange(&stream, Launch::new([2], [64]), &mut y) }?;
        println!("{:?}", stream.download(&y)?);
        let too_many = unsafe { exchange(&stream, Launch::new([1 << 20], [64]), &mut y) };
        assert!(too_many.unwrap_err().to_string().contains("has a grid barrier"));
    }
    Ok(())
}"#;

#[test]
#[ignore = "needs HIP, clang and the device libraries"]
fn hip_gives_the_barrier_its_memory() {
    let keys = "targets = ['gfx90a', 'gfx942']\nsources.s.files = ['k.hip']";
    let package = Package::new(keys, "exchange = {}");
    package.write("k.hip", EXCHANGE);
    package.write("src/main.rs", ON_A_GPU);
    package.accept();
    let program = package.build();
    // HIP 5.2 has no cooperative launch.
    for &hip in Hip::all().iter().filter(|&&hip| hip != Hip::V5) {
        for target in ["gfx90a", "gfx942"] {
            let output = TestDevice::new(hip, &[target]).output(&mut Command::new(&program));
            assert!(output.status.success(), "{hip:?}: {}", output.stderr);
            assert_eq!(output.stdout, "[10, 11, 11, 10]\n".repeat(2));
        }
    }
}
