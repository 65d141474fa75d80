//! A kernel that needs dynamic LDS is not launched without it.

use test_builders::{Arg, CodeObject, Kernel};
use test_operations::Operation;
use test_support::stdout_of;

use crate::package::{OBJECTS, Package};

const WAIVER: &str = r#"allow = ["dynamic-lds"]"#;

fn plain(name: &str) -> Kernel {
    Kernel::new(name).hidden_block()
}

/// AMDGPUUsage puts that argument at byte 120 of the hidden ones.
fn needy(name: &str) -> Kernel {
    plain(name).arg(Arg::new(120, 4, "hidden_dynamic_lds_size"))
}

#[test]
fn a_safe_launch_must_give_some_or_waive_it() {
    let package = Package::new(OBJECTS, "");
    package.object("gfx90a", [plain("k")]);
    package.object("gfx1100", [needy("k")]);
    let declare = |in_launch: &str, in_kernel: &str| {
        let launch = format!("launch = {{ threads = [1], block = [1]{in_launch} }}");
        let kernel = format!("k = {{ args = [], unsafe-assume-safe = true, {launch}{in_kernel} }}");
        package.declare(OBJECTS, &kernel);
    };
    declare("", "");
    let refusal = package.refusal();
    assert!(refusal.contains("add `dynamic-lds = BYTES` to `launch`"));
    assert!(refusal.contains(WAIVER), "{refusal}");

    declare(", dynamic-lds = 4", "");
    assert!(package.accept().findings().is_empty());
    declare("", &format!(", {WAIVER}"));
    assert_eq!(package.codes(Operation::Build), ["waived[dynamic-lds]"]);

    declare("", "");
    assert_eq!(package.codes(Operation::Build), ["error[dynamic-lds]"]);
}

const LAUNCHER: &str = r#"
use registry_runtime::{Device, Launch, Result};
registry_runtime::kernel_registry!();

fn main() -> Result<()> {
    let device = Device::dry_run("gfx1100")?;
    let stream = device.stream()?;
    let newer = unsafe { PHASED.select().allow_newer() };
    let newer = newer.load_bytes(&device, include_bytes!("../newer"))?;
    let phased = PHASED.load(&device)?;
    let one = Launch::linear(1, 1);
    for (function, launch) in [
        (NEEDY.load(&device)?, one),
        (phased.phase("{}_prep")?, one),
        (newer, one),
        (NEEDY.load(&device)?, one.dynamic_lds(4)),
        (NEEDY.load(&device)?, Launch::linear(0, 1)),
        (WAIVED.load(&device)?, one),
        (phased, one),
    ] {
        match unsafe { function.launch_bytes(&stream, launch, &[]) } {
            Ok(()) => println!("ok"),
            Err(error) => println!("{:?}: {error}", error.kind()),
        }
    }
    Ok(())
}"#;

#[test]
fn a_launch_with_none_is_refused() {
    let kernels = format!("needy = {{}}\nphased.phases = ['{{}}_prep']\nwaived = {{ {WAIVER} }}");
    let package = Package::new(OBJECTS, &kernels);
    let audited = ["needy", "phased_prep", "waived"].map(needy);
    package.object("gfx1100", audited.into_iter().chain([plain("phased")]));
    let newer = CodeObject::new("gfx1100").kernels(["phased", "phased_prep"].map(needy));
    package.write("newer", newer.build());
    package.write("src/main.rs", LAUNCHER);
    package.accept();

    let stdout = stdout_of(&mut package.cargo("run"));
    let lines: Vec<&str> = stdout.lines().collect();
    for (line, symbol) in lines.iter().zip(["needy", "phased_prep", "phased"]) {
        let start = format!("InvalidLaunch: cannot launch `{symbol}`: the kernel uses dynamic LDS");
        assert!(line.starts_with(&start), "{stdout}");
        assert!(line.contains("`Launch::dynamic_lds`") && line.contains(WAIVER));
    }
    assert_eq!(lines[3..], ["ok"; 4]);
}

#[test]
fn pinned_code_is_held_to_it_though_the_lock_does_not_tell() {
    let package = Package::new(OBJECTS, "k = { embed = false }");
    package.object("gfx1100", [needy("k")]);
    package.accept();
    package.copy(&package.root().join("kernels/gfx1100.hsaco"), "moved");
    package.remove("kernels/gfx1100.hsaco");
    package.age_the_lock(&[", uses-dynamic-lds = true", "generated = []\n"]);
    package.accept();
    let program = r#"
        use registry_runtime::{Device, Launch, Result};
        registry_runtime::kernel_registry!();

        fn main() -> Result<()> {
            let device = Device::dry_run("gfx1100")?;
            let function = K.select().load_bytes(&device, include_bytes!("../moved"))?;
            let sent = unsafe { function.launch_bytes(&device.stream()?, Launch::linear(1, 1), &[]) };
            println!("{}", sent.unwrap_err());
            Ok(())
        }"#;
    package.write("src/main.rs", program);
    let stdout = stdout_of(&mut package.cargo("run"));
    assert!(stdout.contains("uses dynamic LDS"), "{stdout}");
}

#[test]
fn newer_code_that_does_not_tell_is_held_to_it_like_the_audited() {
    let package = Package::new(OBJECTS, "k = {}");
    package.object("gfx1100", [needy("k")]);
    package.object_at("silent", "gfx1100", [Kernel::new("k")]);
    package.object_at("without", "gfx1100", [plain("k")]);
    package.accept();
    let program = r#"
        use registry_runtime::{Device, Launch, Result};
        registry_runtime::kernel_registry!();

        fn main() -> Result<()> {
            let device = Device::dry_run("gfx1100")?;
            for bytes in [&include_bytes!("../silent")[..], include_bytes!("../without")] {
                let function = unsafe { K.select().allow_newer() }.load_bytes(&device, bytes)?;
                let sent = unsafe { function.launch_bytes(&device.stream()?, Launch::linear(1, 1), &[]) };
                print!("{} ", sent.is_ok());
            }
            Ok(())
        }"#;
    package.write("src/main.rs", program);
    assert_eq!(stdout_of(&mut package.cargo("run")), "false true ");
}

/// Only `sized` has hidden arguments, and so metadata that can tell.
const HIP: &str = r#"
    #include <hip/hip_runtime.h>
    #define DYNAMIC extern __shared__
    DYNAMIC unsigned words[];
    __noinline__ __device__ unsigned word(unsigned i) { return words[i]; }
    extern "C" __global__ void direct(unsigned* out) { *out = words[*out]; }
    extern "C" __global__ void called(unsigned* out) { *out = word(*out); }
    extern "C" __global__ void sized(unsigned* out) { *out = words[blockDim.x]; }
    extern "C" __global__ void unreached(unsigned* out) { *out = *out * 0 ? words[0] : 1; }
    extern "C" __global__ void fixed(unsigned* out) {
        __shared__ unsigned own[4];
        own[*out] = 1;
        __syncthreads();
        *out = own[0];
    }"#;

const IR: &str = r#"
    target triple = "amdgcn-amd-amdhsa"
    @"the words" = external addrspace(3) global [0 x i32]
    define amdgpu_kernel void @of_ir(ptr addrspace(1) %out) {
        %word = load i32, ptr addrspace(3) @"the words"
        store i32 %word, ptr addrspace(1) %out
        ret void
    }"#;

#[test]
#[ignore = "needs clang"]
fn it_is_known_of_every_kernel_from_source() {
    let package = Package::new("", "");
    package.write("k.hip", HIP);
    package.write("ir.ll", IR);
    for version in [4, 5] {
        let keys = format!(
            "targets = ['gfx1100']\ngenerate = ['*']\n\
             sources.all = {{ files = ['k.hip', 'ir.ll'], prebuilt = 'built', \
             code-object-version = {version} }}"
        );
        package.declare(&keys, "");
        for operation in [Operation::Prebuild, Operation::BuildWithoutPin] {
            let report = package.run(operation);
            assert!(report.passed(), "{report}");
            let mut needy = Vec::from_iter(&report.record.kernels);
            needy.retain(|kernel| kernel.code[0].entry.uses_dynamic_lds);
            let names = Vec::from_iter(needy.iter().map(|kernel| kernel.name.as_str()));
            assert_eq!(names, ["called", "direct", "of_ir", "sized"], "{version}");
        }
    }
}
