//! Entries of `sources` with their own `targets` or a `variant`, and what each build does again.

use test_operations::Operation;
use test_operations::Report;
use test_support::stdout_of;

use crate::package::Package;

const NONE: [&str; 0] = [];
const VALUE: &str = "#include <hip/hip_runtime.h>\n\
    extern \"C\" __global__ void value(int* out) { *out = VALUE; }\n";
const VARIANTS: &str = r#"targets = ["gfx1100"]
generate = ["*"]
sources.plain = { files = ["src/value.hip"], flags = ["-DVALUE=1"], cpu = true }
sources.other = { files = ["src/value.hip"], flags = ["-DVALUE=2"], cpu = true, variant = "two" }"#;

/// Only gfx11 and later have this instruction.
const DOT: &str = "#include <hip/hip_runtime.h>\n\
    extern \"C\" __global__ void dot(int* x) {\n\
        *x = __builtin_amdgcn_sudot4(true, x[1], true, x[2], 0, false);\n\
    }\n";
const NARROW: &str = r#"targets = ["gfx1030", "gfx1100"]
generate = ["*"]
sources.all = { files = ["src/value.hip"], flags = ["-DVALUE=1"] }
sources.dot = { files = ["src/dot.hip"], targets = ["gfx1100"] }"#;

/// Each kernel's code, as `kernel target variant`.
#[track_caller]
fn code(report: &Report) -> Vec<String> {
    assert!(report.passed(), "{report}");
    let record = &report.record;
    let mut lines = Vec::new();
    for kernel in &record.kernels {
        for code in &kernel.code {
            let object = &record.objects[code.object];
            let variant = object.variant.as_deref().unwrap_or("plain");
            lines.push(format!("{} {} {variant}", kernel.name, object.target));
        }
    }
    lines.sort();
    lines
}

#[test]
#[ignore = "needs clang"]
fn one_file_is_plain_code_and_a_variant_on_the_cpu_device() {
    let package = Package::new(VARIANTS, "");
    package.write("src/value.hip", VALUE);
    package.write(
        "src/main.rs",
        r#"use registry_runtime::{Device, Launch};
registry_runtime::kernel_registry!();

fn main() -> registry_runtime::Result<()> {
    let device = Device::cpu()?;
    let stream = device.stream()?;
    for variant in [None, Some("two")] {
        let mut out = stream.upload(&[0i32])?;
        let function = VALUE.select().variant(variant).load(&device)?;
        unsafe { function.launch(&stream, Launch::linear(1, 1), &value::args(&mut out))? };
        print!("{:?}", stream.download(&out)?);
    }
    Ok(())
}
"#,
    );
    package.accept();
    assert_eq!(stdout_of(&mut package.cargo("run")), "[1][2]");
}

#[test]
#[ignore = "needs clang"]
fn a_prebuilt_variant_is_pinned_with_its_types_and_is_never_plain_code() {
    let keys = VARIANTS
        .replace("cpu = true }", r#"prebuilt = "built/plain" }"#)
        .replace("cpu = true,", r#"prebuilt = "built/two","#);
    let keys = format!("{keys}\nobjects = [\"built/**/*.hsaco\"]");
    let package = Package::new(&keys, "");
    package.write("src/value.hip", VALUE);
    let expected = ["value gfx1100 plain", "value gfx1100 two"];
    assert_eq!(code(&package.run(Operation::Prebuild)), expected);
    assert_eq!(code(&package.run(Operation::Build)), expected);

    package.declare(&keys.replace("\"two\"", "\"three\""), "");
    assert_eq!(package.codes(Operation::Build), ["error[outdated-lock]"; 2]);

    // With the plain code gone, the variant alone still has its source's types.
    let mut alone: Vec<&str> = keys.lines().collect();
    alone.retain(|line| !line.contains("plain") && !line.starts_with("objects"));
    package.declare(&alone.join("\n"), r#"value.args = ["out: *mut f32"]"#);
    assert!(package.refusal().contains("error[pointee-type]"));
    package.declare(&alone.join("\n"), "");
    assert!(!package.accept().record.kernels[0].launches_directly);
}

#[test]
#[ignore = "needs clang"]
fn a_source_is_built_for_its_own_targets() {
    let package = Package::new(NARROW, "");
    package.write("src/value.hip", VALUE);
    package.write("src/dot.hip", DOT);
    let expected = [
        "dot gfx1100 plain",
        "value gfx1030 plain",
        "value gfx1100 plain",
    ];
    assert_eq!(code(&package.accept()), expected);

    // A kernel's own `targets` must still be served.
    package.declare(NARROW, r#"dot.targets = ["gfx1100"]"#);
    assert_eq!(code(&package.accept()), expected);
    package.declare(NARROW, r#"dot.targets = ["gfx1030", "gfx1100"]"#);
    assert!(package.refusal().contains("error[missing-target]"));

    let prebuilt = NARROW.replace(r#"["gfx1100"] }"#, r#"["gfx1100"], prebuilt = "built" }"#);
    package.declare(&prebuilt, "");
    assert_eq!(code(&package.run(Operation::Prebuild)), expected);
    assert_eq!(package.codes(Operation::Build), NONE);
    package.declare(&prebuilt.replace(r#"["gfx1100"]"#, r#"["gfx1101"]"#), "");
    assert_eq!(package.codes(Operation::Build), ["error[stale-prebuilt]"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang-19"]
fn editing_one_source_compiles_only_that_file_again() {
    use std::os::unix::fs::PermissionsExt;

    let keys = VARIANTS.to_owned() + "\nsources.rest = { files = ['src/k*.hip'], cpu = true }";
    let package = Package::new(&keys, "");
    let kernel = |name: &str, value: &str| VALUE.replace("value", name).replace("VALUE", value);
    package.write("src/value.hip", VALUE);
    package.write("src/k1.hip", kernel("k1", "1"));
    package.write("src/k2.hip", kernel("k2", "2"));
    package.accept();

    // The compiler notes the sources of each compilation.
    let script = "#!/bin/sh\ncase \"$*\" in *' -c '*) for word; do case $word in\n\
                  *.hip) echo \"${word##*/}\" >> runs;; esac; done;; esac\n\
                  exec clang-19 \"$@\"\n";
    package.write("bin/clang-19", script);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(package.root().join("bin/clang-19"), executable).unwrap();
    let compiled = || {
        package.write("runs", "");
        let mut check = package.cargo("check");
        check.env("KERNEL_REGISTRY_CLANG", package.root().join("bin/clang-19"));
        stdout_of(&mut check);
        let mut runs: Vec<String> = package.read("runs").lines().map(String::from).collect();
        runs.sort();
        runs
    };
    compiled();
    package.write("src/k2.hip", kernel("k2", "3"));
    assert_eq!(compiled(), ["k2.hip"]);
    package.write("src/k2.hip", kernel("k2", "2"));
    assert_eq!(compiled(), ["k2.hip"]);
}
