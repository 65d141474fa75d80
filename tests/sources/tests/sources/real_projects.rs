//! The kernels of published crates, built from their files as they are.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_device::{Hip, TestDevice};
use test_support::{ScratchCrate, corpus, installed, run, stdout_of};

/// The files of candle-kernels that have only device code, but for the one that takes a minute.
const QUICK_FILES: [&str; 10] = [
    "affine", "binary", "cast", "conv", "fill", "indexing", "reduce", "sort", "ternary", "unary",
];

fn manifest(targets: &[&str], files: &str, more: &str) -> String {
    format!(
        "[package.metadata.kernel-registry]
targets = {targets:?}
generate = ['*']
lock = false

[package.metadata.kernel-registry.sources.all]
files = ['{files}']
cpu = true
{more}"
    )
}

/// Builds with the device libraries and no other part of ROCm, and returns what was printed.
fn build(scratch: &ScratchCrate, change: impl FnOnce(&mut Command)) -> String {
    let mut cargo = scratch.cargo("build");
    cargo.env("HIP_DEVICE_LIB_PATH", device_libraries());
    change(&mut cargo);
    let output = run(&mut cargo);
    let printed = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{printed}");
    assert!(!printed.contains("not-generated"), "{printed}");
    printed
}

const OPTIMISED_INTERPRETER: &str = "
[profile.dev.package.registry-cpu]
opt-level = 3
debug-assertions = false
overflow-checks = false
";

fn device_libraries() -> PathBuf {
    installed("device-libs/lib/amdgcn/bitcode")
}

fn program(scratch: &ScratchCrate) -> Command {
    let name = scratch.root().file_name().unwrap();
    Command::new(scratch.root().with_file_name(".target/debug").join(name))
}

fn candle(name: &str, targets: &[&str], files: &[&str]) -> ScratchCrate {
    let manifest = manifest(targets, "kernels/*.cu", "") + OPTIMISED_INTERPRETER;
    let scratch = ScratchCrate::new(name, &manifest);
    let sources = corpus("S1");
    for file in files {
        let file = format!("{file}.cu");
        scratch.copy(&sources.join(&file), &format!("kernels/{file}"));
    }
    for header in [
        "binary_op_macros.cuh",
        "compatibility.cuh",
        "cuda_utils.cuh",
    ] {
        scratch.copy(&sources.join(header), &format!("kernels/{header}"));
    }
    scratch
}

/// Adds one of the programs that launch kernels. It has some modules only `with_all`.
fn add_program(scratch: &ScratchCrate, name: &str, with_all: bool) {
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    scratch.copy_folder(&programs.join(name), "src");
    scratch.copy(&programs.join("bench.rs"), "src/bench.rs");
    let condition = if with_all { "all()" } else { "any()" };
    let main = scratch.read("src/main.rs").replace("with_all", condition);
    scratch.write("src/main.rs", main);
}

fn add_candles_program(scratch: &ScratchCrate, with_quantized: bool) {
    add_program(scratch, "candle", with_quantized);
    let main = scratch.read("src/main.rs") + &use_of_every_kernel(scratch);
    scratch.write("src/main.rs", main);
}

/// Code that builds only if each kernel that the preprocessor finds has a function.
fn use_of_every_kernel(scratch: &ScratchCrate) -> String {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(scratch.root().join("kernels")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().unwrap() == "cuh" {
            continue;
        }
        // Empty headers stand in for the missing ones, so that ours have no say.
        for header in [
            "cuda_fp16.h",
            "cuda_bf16.h",
            "cuda_fp8.h",
            "cuda.h",
            "cuda/std/limits",
            "hip/hip_runtime.h",
        ] {
            scratch.write(&format!("empty/{header}"), "");
        }
        let mut preprocess = Command::new("g++");
        preprocess.args(["-xc++", "-E", "-P", "-D__CUDA_ARCH__=800", "-Iempty"]);
        let text = stdout_of(preprocess.arg(path).current_dir(scratch.root()));
        for declaration in text.split("__global__").skip(1) {
            let (_, rest) = declaration.split_once("void").unwrap();
            let (name, _) = rest.split_once('(').unwrap();
            names.insert(name.trim().to_lowercase());
        }
    }
    assert!(names.len() > 100, "{names:?}");
    println!("{} kernels", names.len());
    let names = Vec::from_iter(names).join(", ");
    format!("\n#[allow(unused_imports)]\nuse kernels::{{{names}}};\n")
}

/// The program checks its own numbers as each target, and prints the name of each kernel.
fn run_everywhere(scratch: &ScratchCrate, targets: &[&str], kernels: usize) {
    for target in targets {
        let checked = stdout_of(program(scratch).arg(target));
        let checked: Vec<&str> = checked.lines().collect();
        assert_eq!(checked.len(), kernels);
        let output = TestDevice::new(Hip::V6, &[target]).output(program(scratch).arg("gpu"));
        assert!(output.status.success(), "{}", output.stderr);
        let sent = output.dispatches.iter().map(|sent| sent.kernel.as_str());
        // HIP fills and copies with kernels of its own.
        let sent: Vec<&str> = sent.filter(|name| !name.starts_with("__amd")).collect();
        assert_eq!(sent, checked);
    }
}

#[test]
#[ignore = "needs clang-22, the device libraries, HIP 6.3.3 and the corpus"]
fn candles_quick_files_compute_what_plain_rust_does_with_waves_of_64() {
    let scratch = candle("candle-quick", &["gfx942"], &QUICK_FILES);
    add_candles_program(&scratch, false);
    build(&scratch, |_| {});
    run_everywhere(&scratch, &["gfx942"], 25);
}

#[test]
#[ignore = "needs clang-22, the device libraries, HIP 6.3.3, the corpus and minutes"]
fn large_all_of_candles_files_compute_what_plain_rust_does_with_either_wave() {
    let both = ["gfx942", "gfx1100"];
    let scratch = candle(
        "candle",
        &both,
        &[&QUICK_FILES[..], &["quantized"]].concat(),
    );
    add_candles_program(&scratch, true);
    build(&scratch, |_| {});
    run_everywhere(&scratch, &both, 28);
}

/// Runs the program `launchers` as both targets, on these files of the corpus, and counts its kernels.
fn run_launchers(name: &str, files: &[(&str, &str)], with_all: bool) -> usize {
    let both = ["gfx942", "gfx1100"];
    let flags = "flags = ['-Ikernels/S7/include', '-Ikernels/S7/src']\n";
    let paths = Vec::from_iter(
        files
            .iter()
            .map(|(id, file)| format!("kernels/{id}/{file}")),
    );
    let manifest = manifest(&both, &paths.join("', '"), flags) + OPTIMISED_INTERPRETER;
    let scratch = ScratchCrate::new(name, &manifest);
    for id in BTreeSet::from_iter(files.iter().map(|(id, _)| id)) {
        scratch.copy_folder(&corpus(id), &format!("kernels/{id}"));
    }
    add_program(&scratch, "launchers", with_all);
    build(&scratch, |_| {});
    let [first, second] = both.map(|target| stdout_of(program(&scratch).arg(target)));
    assert_eq!(first, second);
    first.lines().count()
}

const WITH_LAUNCHERS: [(&str, &str); 11] = [
    ("S3", "rotary.cu"),
    ("S4", "element_wise.cu"),
    ("S5", "sort.cu"),
    ("S6", "gemv/gemv.cu"),
    ("S6", "hqq/hqq.cu"),
    ("S6", "ops/ops.cu"),
    ("S7", "src/ggml-cuda/acc.cu"),
    ("S7", "src/ggml-cuda/clamp.cu"),
    ("S7", "src/ggml-cuda/diagmask.cu"),
    ("S7", "src/ggml-cuda/opt-step-sgd.cu"),
    ("S7", "src/ggml-cuda/roll.cu"),
];

#[test]
#[ignore = "needs clang-22, the device libraries and the corpus"]
fn files_with_a_launcher_or_ptx_compute_what_plain_rust_does() {
    assert_eq!(
        run_launchers("launchers-quick", &WITH_LAUNCHERS[..2], false),
        8
    );
}

#[test]
#[ignore = "needs clang-22, the device libraries, the large corpus and a minute"]
fn large_kernels_of_five_crates_compute_what_plain_rust_does() {
    assert_eq!(run_launchers("launchers", &WITH_LAUNCHERS, true), 21);
}

#[test]
#[ignore = "needs clang-22, the device libraries and the corpus"]
fn the_hip_files_of_rocm_rs_build() {
    // Its source says that this one is meant to do nothing.
    let empty = "[package.metadata.kernel-registry.kernels]\n\
                 test_simple_kernel.allow = ['empty-kernel']";
    let manifest = manifest(&["gfx942", "gfx1100"], "kernels/*.hip", empty);
    let scratch = ScratchCrate::new("rocm-rs", &manifest);
    for file in ["kernels.hip", "sorting_kernels.hip"] {
        let path = corpus("S2").join("rocarray").join(file);
        scratch.copy(&path, &format!("kernels/{file}"));
    }
    let main = "mod kernels {\n    registry_runtime::kernel_registry!();\n}\n\nfn main() {}\n";
    scratch.write(
        "src/main.rs",
        format!("{main}{}", use_of_every_kernel(&scratch)),
    );
    build(&scratch, |_| {});
}

#[test]
#[ignore = "needs clang-22, the device libraries and the corpus"]
fn an_edit_compiles_only_its_file_again() {
    let scratch = candle("candle-edited", &["gfx1100"], &["sort", "ternary"]);
    let note = "case \"$*\" in *' -c '*.cu*' -o '*) echo \"$*\" >> \"$0.log\";; esac";
    scratch.write(
        "script",
        format!("#!/bin/sh\n{note}\nexec clang-22 \"$@\"\n"),
    );
    // Through another process, as a file that we had open could be refused as busy.
    let mut install = Command::new("install");
    install.args(["-D", "script", "bin/clang"]);
    stdout_of(install.current_dir(scratch.root()));
    let with_noting_compiler = |cargo: &mut Command| {
        cargo.env("KERNEL_REGISTRY_CLANG", scratch.root().join("bin/clang"));
    };
    build(&scratch, with_noting_compiler);
    scratch.write("bin/clang.log", "");

    let new_kernel = "extern \"C\" __global__ void added(int* x) { *x = 1; }\n";
    scratch.write(
        "kernels/sort.cu",
        scratch.read("kernels/sort.cu") + new_kernel,
    );
    build(&scratch, with_noting_compiler);
    let log = scratch.read("bin/clang.log");
    assert_eq!(log.lines().count(), 1, "{log}");
    assert!(log.contains("sort.cu"), "{log}");
}
