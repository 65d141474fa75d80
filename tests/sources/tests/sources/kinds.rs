//! Each kind of source, compiled and audited with each compiler.

use std::process::Command;
use std::{env, fs};

use registry_build::Audit;
use test_support::stdout_of;

use crate::this_program;

const CLANG: &str = "KERNEL_REGISTRY_CLANG";

const HIP: &str = r#"#include <hip/hip_runtime.h>
extern "C" __global__ void from_hip(float* out, unsigned n) { out[threadIdx.x] = n; }"#;

const OPENCL: &str = "kernel void from_NAME(global float* out, uint n) { *out = n; }";

const IR: &str = "define amdgpu_kernel void @from_NAME(ptr addrspace(1) %out, i32 %n) {
  %value = uitofp i32 %n to float
  store float %value, ptr addrspace(1) %out
  ret void
}";

const KINDS: [&str; 5] = ["hip", "cl", "ll", "bc", "s"];

fn manifest(second_argument: &str) -> String {
    let kernels = KINDS.map(|kind| {
        format!("from_{kind} = {{ args = ['out: *mut f32', 'n: {second_argument}'] }}")
    });
    format!(
        "[package]
name = 'kinds'
[package.metadata.kernel-registry]
targets = ['gfx942']
lock = false
sources.all.files = ['k.*']
[package.metadata.kernel-registry.kernels]
{}",
        kernels.join("\n")
    )
}

fn audit_each_kind(clang: &str, test: &str) {
    // The compiler is chosen by the environment, which only a new process can have to itself.
    if env::var(CLANG).as_deref() != Ok(clang) {
        let output = stdout_of(
            this_program()
                .args([test, "--exact", "--ignored"])
                .env(CLANG, clang),
        );
        return assert!(output.contains("1 passed"), "{output}");
    }
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("k.hip", HIP);
    write("k.cl", &OPENCL.replace("NAME", "cl"));
    write("k.ll", &IR.replace("NAME", "ll"));
    for (kind, flags) in [("bc", ["-c", "-emit-llvm"]), ("s", ["-S", "-O2"])] {
        write("draft.ll", &IR.replace("NAME", kind));
        let mut command = Command::new(clang);
        command.args([
            "--target=amdgcn-amd-amdhsa",
            "-mcpu=gfx942",
            "-mcode-object-version=5",
            "-nogpulib",
        ]);
        stdout_of(
            command
                .args(flags)
                .args(["draft.ll", "-o", &format!("k.{kind}")])
                .current_dir(&folder),
        );
    }

    let audit = |second_argument| {
        write("Cargo.toml", &manifest(second_argument));
        Audit::new(folder.path()).run().unwrap()
    };
    let report = audit("u32");
    assert!(report.passed() && report.findings().is_empty(), "{report}");

    let refused = |second_argument| {
        let report = audit(second_argument).to_string();
        KINDS
            .into_iter()
            .filter(|kind| report.contains(&format!("from_{kind}")))
            .collect::<Vec<_>>()
    };
    assert_eq!(refused("u64"), KINDS);
    // Only these two languages say what type an argument has.
    assert_eq!(refused("f32"), ["hip", "cl"]);
}

#[test]
#[ignore = "needs clang-19"]
fn clang_19_builds_all_five() {
    audit_each_kind("clang-19", "kinds::clang_19_builds_all_five");
}

#[test]
#[ignore = "needs clang-22"]
fn clang_22_builds_all_five() {
    audit_each_kind("clang-22", "kinds::clang_22_builds_all_five");
}
