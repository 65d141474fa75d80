//! What a user reads when a source does not compile.

use super::*;

#[test]
#[ignore = "needs clang-19"]
fn the_compiler_s_errors_and_warnings_arrive_whole() {
    let package = Package::new(&[
        ("good.cl", "#warning mind this\nkernel void k() {}"),
        (
            "bad.cl",
            "kernel void k() {\n  first_mistake;\n  second_mistake;\n}",
        ),
    ]);
    let jobs = ["good.cl", "bad.cl"].map(|file| package.job(&[file], &["gfx90a"]));
    let toolchain = clang("clang-19");
    let error = compile_with(&toolchain, &jobs).map(drop).unwrap_err();
    assert_eq!(
        (error.job, &*error.message),
        (Some(1), "cannot compile `bad.cl` for gfx90a")
    );
    assert_says(
        &error.output,
        &[
            "bad.cl:2:3: error",
            "bad.cl:3:3: error",
            "2 errors generated",
        ],
    );
    // Also when the object comes from the cache.
    assert_says(
        &compile(&toolchain, &jobs[0])[0].warnings,
        &["good.cl:1:2: warning: mind this"],
    );
}

#[test]
#[ignore = "needs clang-19"]
fn what_clang_lacks_for_a_cuda_file_comes_with_its_remedy() {
    for (body, remedy) in [
        ("extern __shared__ alignas(16) float x[];", "`__align__`"),
        (r#"printf("%d", 1);"#, "`rocm-device-libs`"),
    ] {
        let package = Package::new(&[("k.cu", &format!("__global__ void k() {{ {body} }}"))]);
        let error = error_of(&clang("clang-19"), &package.job(&["k.cu"], &["gfx90a"]));
        assert_says(&error, &[remedy]);
    }
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn invalid_ir_is_refused_by_the_verifier() {
    let circular = "define i32 @f() {\n %a = add i32 %b, 1\n %b = add i32 %a, 1\n ret i32 %b\n}";
    let package = Package::new(&[("good.ll", ""), ("bad.ll", circular)]);
    let job = Job {
        link: true,
        ..package.job(&["good.ll", "bad.ll"], &["gfx90a"])
    };
    for name in CLANGS {
        let error = error_of(&clang(name), &job);
        assert_says(
            &error,
            &[
                "`bad.ll` is not valid LLVM IR",
                "does not dominate all uses",
            ],
        );
        assert!(!error.contains("bug report"), "{error}");
    }
}

#[test]
#[ignore = "needs clang-19"]
fn a_missing_piece_is_named_with_its_remedy() {
    let package = Package::new(&[
        ("a\\b.hip", BARE_HIP),
        ("includer.hip", "#include \"c\\d.h\""),
        ("c\\d.h", ""),
        ("complex.hip", "#include <hip/hip_complex.h>"),
        ("k.hip", BARE_HIP),
        ("half.cu", "__global__ void k(__half2*) {}"),
    ]);
    for (file, target, remedy) in [
        ("half.cu", "gfx90a", "include `<cuda_fp16.h>`"),
        ("a\\b.hip", "gfx90a", "`a\\b.hip` has a `\\` in its name"),
        ("includer.hip", "gfx90a", "`c\\d.h` has a `\\` in its name"),
        ("complex.hip", "gfx90a", "install ROCm, and set `headers"),
        (
            "k.hip",
            "gfx1250",
            "does not know gfx1250: set KERNEL_REGISTRY_CLANG to a newer clang",
        ),
        (
            "k.cpp",
            "gfx90a",
            "fix: list only .hip, .cu, .cl, .ll, .bc and .s files",
        ),
        (
            "absent.cl",
            "gfx90a",
            "no such file or directory: 'absent.cl'",
        ),
    ] {
        assert_says(
            &error_of(&clang("clang-19"), &package.job(&[file], &[target])),
            &[remedy],
        );
    }
}

#[test]
#[ignore = "needs clang-19"]
fn a_job_needs_targets_and_a_version_that_clang_writes() {
    let package = Package::new(&[("k.hip", BARE_HIP)]);
    let toolchain = clang("clang-19");
    assert_says(
        &error_of(&toolchain, &package.job(&["k.hip"], &[])),
        &["list the GPUs in `targets`"],
    );
    let job = Job {
        code_object_version: Some(3),
        ..package.job(&["k.hip"], &["gfx90a"])
    };
    assert_says(&error_of(&toolchain, &job), &["version 3", "4, 5 or 6"]);
}
