//! Finding the compiler, among scripts that answer as compilers do.
#![cfg(unix)]

use std::env;
use std::process::Command;

use super::*;

fn fake_clang(package: &Package, name: &str, version: u32, targets: &str, linker: &str) {
    let body = format!(
        "case $2 in
           --version) echo 'Some clang version {version}.0.1';;
           -print-targets) echo '{targets}';;
           -print-prog-name=*) echo '{linker}';;
         esac"
    );
    script(package, name, &body);
}

/// What `Toolchain::find` gives with only these variables, whose values are paths in the package.
fn find(package: &Package, variables: &[(&str, &str)]) -> String {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([
        "--exact",
        "toolchain::the_search_gives_a_compiler_or_a_remedy",
        "--nocapture",
    ]);
    child.env_clear();
    for (name, path) in [("PATH", "bin"), ("ROCM_PATH", "rocm")]
        .iter()
        .chain(variables)
    {
        child.env(name, package.root().join(path));
    }
    test_support::stdout_of(&mut child)
}

/// The other tests run this one in environments of their own, and read what it prints.
#[test]
fn the_search_gives_a_compiler_or_a_remedy() {
    match Toolchain::find() {
        Ok(toolchain) => println!("{toolchain:?}"),
        Err(error) => {
            println!("{error}");
            assert!(error.fix.is_some());
        }
    }
}

#[test]
fn with_no_compiler_the_error_says_what_to_install() {
    assert_says(
        &find(&Package::new(&[]), &[]),
        &["found no clang", "apt install clang-22 lld-22"],
    );
}

#[test]
fn each_compiler_that_does_not_serve_is_listed_with_its_reason() {
    let package = Package::new(&[]);
    fake_clang(&package, "bin/clang", 14, "amdgcn", "/bin/sh");
    fake_clang(&package, "bin/clang-20", 20, "x86-64", "/bin/sh");
    fake_clang(&package, "bin/clang-19", 19, "amdgcn", "ld.lld");
    let reasons = [
        "is clang 14",
        "without the amdgcn target",
        "has no linker",
        "(`apt install lld-19`)",
    ];
    assert_says(&find(&package, &[]), &reasons);
}

#[test]
fn the_override_comes_first_then_rocm_then_the_tested_one_then_clang_then_the_newest_numbered() {
    let package = Package::new(&[]);
    for (name, best) in [
        ("bin/clang-19", "bin/clang-19"),
        ("bin/clang-100", "bin/clang-100"),
        ("bin/clang", "bin/clang"),
        ("bin/clang-22", "bin/clang-22"),
        ("rocm/llvm/bin/clang", "rocm/llvm/bin/clang"),
        ("mine", "rocm/llvm/bin/clang"),
    ] {
        fake_clang(&package, name, 22, "amdgcn", "/bin/sh");
        assert_says(
            &find(&package, &[]),
            &[&format!("clang: {:?}", package.root().join(best))],
        );
    }
    assert_says(
        &find(&package, &[("KERNEL_REGISTRY_CLANG", "mine")]),
        &["/mine\""],
    );
}

#[test]
fn a_clang_with_a_known_miscompile_is_the_last_resort() {
    let package = Package::new(&[]);
    for (name, version, best) in [
        ("rocm/llvm/bin/clang", 18, "rocm/llvm/bin/clang"),
        ("bin/clang", 19, "rocm/llvm/bin/clang"),
        ("bin/clang-20", 20, "bin/clang-20"),
    ] {
        fake_clang(&package, name, version, "amdgcn", "/bin/sh");
        assert_says(
            &find(&package, &[]),
            &[&format!("clang: {:?}", package.root().join(best))],
        );
    }
}

#[test]
fn device_libraries_are_found_where_rocm_keeps_them_beside_llvm() {
    let package = Package::new(&[]);
    fake_clang(&package, "rocm/lib/llvm/bin/clang", 19, "amdgcn", "/bin/sh");
    script(&package, "rocm/lib/llvm/amdgcn/bitcode/ocml.bc", "");
    assert_says(&find(&package, &[]), &["rocm/lib/llvm/amdgcn/bitcode"]);
}

#[test]
fn a_wrong_override_is_an_error_though_another_compiler_would_serve() {
    let package = Package::new(&[]);
    fake_clang(&package, "bin/clang", 19, "amdgcn", "/bin/sh");
    script(&package, "gcc", "echo gcc 12");
    for (variable, value, reason) in [
        ("KERNEL_REGISTRY_CLANG", "absent", "was not found"),
        ("KERNEL_REGISTRY_CLANG", "gcc", "is not clang"),
        ("HIP_DEVICE_LIB_PATH", "bin", "has no ocml.bc"),
    ] {
        assert_says(&find(&package, &[(variable, value)]), &[variable, reason]);
    }
}
