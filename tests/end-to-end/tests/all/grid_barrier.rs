//! A kernel that waits for its whole grid gets a cooperative launch, and no other kernel does.

use test_builders::{Arg, Kernel};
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
