//! Our declarations for host code have only names that the vendors have, with the vendors' values.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::process::Command;

use test_support::{installed, stdout_of};

use crate::{Header, gpu_flags};

/// The names of the declarations that `matcher` finds in our headers for host code.
fn our_names(header: Header, includes: &str, matcher: &str) -> BTreeSet<String> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("names.hip");
    fs::write(&source, includes).unwrap();
    let mut query = Command::new("clang-query-22");
    query.args(["-c", "set output dump", "-c"]).arg(format!(
        r#"match namedDecl({matcher}, isExpansionInFileMatching("kernel_registry/host/"))"#
    ));
    let flags = gpu_flags(header, "gfx1100");
    let output = stdout_of(query.arg(source).arg("--").args(flags));
    let mut names = BTreeSet::new();
    // It prints lines such as `EnumConstantDecl 0x1 <a.h:5:5> col:5 cudaSuccess 'cudaError'`.
    for binding in output.split("Binding for \"root\":\n").skip(1) {
        let (before_type, _) = binding.split_once(" '").unwrap();
        names.insert(before_type.rsplit_once(' ').unwrap().1.to_owned());
    }
    names
}

fn compiled(source: &str, flags: &[String]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("values.cpp");
    fs::write(&path, source).unwrap();
    let mut clang = Command::new("clang-22");
    clang.args(flags).args(["-S", "-emit-llvm", "-o-"]);
    stdout_of(clang.arg(path))
}

fn compare(header: Header, includes: &str, vendors_flags: &[String]) {
    let constant = "anyOf(enumConstantDecl(), varDecl(isConstexpr()))";
    let constants = Vec::from_iter(our_names(header, includes, constant));
    // NVIDIA's header has some functions for occupancy only for its own compiler.
    let function = r#"functionDecl(matchesName("^::(cu|hip|make_)"),
        unless(matchesName("OccupancyMaxPotentialBlockSize|hipConfigureCall")))"#;
    let functions = our_names(header, includes, &function.replace('\n', " "));
    assert!(constants.len() > 400 && functions.len() > 250);

    let mut theirs = format!("{includes}\n");
    for name in &functions {
        writeln!(theirs, "namespace exists {{ using ::{name}; }}").unwrap();
    }
    write!(theirs, "long long values[] = {{{}}};", constants.join(",")).unwrap();
    let ir = compiled(&theirs, vendors_flags);
    let values = ir.lines().find(|it| it.starts_with("@values")).unwrap();
    let values = Vec::from_iter(values.split("i64 ").skip(1));
    assert_eq!(values.len(), constants.len());

    let mut ours = format!("{includes}\n");
    for (name, value) in constants.iter().zip(values) {
        let value = value.split([',', ']']).next().unwrap();
        writeln!(ours, "static_assert({name} == {value}LL);").unwrap();
    }
    compiled(&ours, &gpu_flags(header, "gfx1100"));
}

#[test]
#[ignore = "needs clang-tools-22, the device libraries and CUDA's headers"]
fn cudas_runtime_and_driver_have_our_names_and_values() {
    let flags = ["cuda_runtime", "cuda_nvcc"].map(|package| {
        let folder = installed(&format!("cuda-headers/nvidia/{package}/include"));
        format!("-isystem{}", folder.display())
    });
    let includes = "#include <cuda.h>\n#include <cuda_runtime.h>";
    compare(Header::Cuda, includes, &flags);
}

#[test]
#[ignore = "needs clang-tools-22, the device libraries and HIP 7's headers"]
fn hip_7_has_the_names_and_values_of_our_runtime() {
    let flags = gpu_flags(Header::Hip, "gfx1100");
    let flags = [&flags[..], &["--offload-host-only".to_owned()]].concat();
    compare(Header::Bundled, "#include <hip/hip_runtime.h>", &flags);
}
