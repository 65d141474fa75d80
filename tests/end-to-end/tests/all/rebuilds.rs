//! When Cargo runs the audit again, and when it does not.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use test_operations::Operation;
use test_support::{run, stdout_of};

use crate::package::{Package, SAXPY, like_saxpy, saxpy, vendor_dll};

/// Whether a successful build ran the build script.
#[track_caller]
fn audits(command: &mut Command) -> bool {
    let output = run(command.arg("--verbose"));
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    stderr.lines().any(|line| {
        line.contains("Running")
            && line.contains("/rebuilds-")
            && line.ends_with("build-script-build`")
    })
}

#[test]
fn only_a_change_of_an_input_runs_the_audit_again() {
    let keys = r#"objects = ["kernels/*.hsaco"]
        libraries.blas = { paths = ["vendor/*.dll", "absent/blas.dll"], env = "BLAS_DLL", optional = true }"#;
    let kernels = r#"saxpy = { replaces = "blas" }"#;
    let dll = vendor_dll(0, &[("saxpy", &[".u32", ".f32", ".u64", ".u64"])]);
    let package = Package::saxpy();
    package.declare(keys, kernels);
    package.write("vendor/blas.dll", &dll);
    package.accept();
    package.remove("vendor/blas.dll");
    let build = || package.cargo("check");
    assert!(audits(&mut build()));

    let again = run(build().arg("--verbose"));
    let stderr = String::from_utf8(again.stderr).unwrap();
    assert!(
        again.status.success() && !stderr.contains("Running"),
        "{stderr}"
    );
    package.write("README.md", "not an input");
    package.write("src/main.rs", package.read("src/main.rs") + "\n");
    assert!(!audits(&mut build()));

    let changes: [&dyn Fn(); 5] = [
        &|| package.declare(keys, &format!("{kernels} # edited")),
        &|| package.write("kernels.lock", package.read("kernels.lock") + "\n"),
        &|| package.object("gfx90a", [saxpy()]),
        &|| package.object("gfx1201", [like_saxpy("undeclared")]),
        &|| package.write("vendor/blas.dll", &dll),
    ];
    for (index, change) in changes.iter().enumerate() {
        change();
        assert!(audits(&mut build()), "change {index}");
    }
    assert!(audits(
        build().env("BLAS_DLL", package.root().join("vendor/blas.dll"))
    ));
}

#[test]
fn docs_rs_needs_only_the_lock_and_is_not_mistaken_for_a_build() {
    let package = Package::saxpy();
    package.write(
        "src/main.rs",
        "registry_runtime::kernel_registry!();
        fn main() {
            let null = registry_runtime::DevicePtr::<f32>::null();
            let args = saxpy::args(1, 2.0, null, null);
            print!(\"{} {:?} {}\", args.as_bytes().len(), SAXPY.targets(), SAXPY.code()[0].bytes().is_some());
        }",
    );
    assert_eq!(
        stdout_of(&mut package.cargo("run")),
        r#"24 ["gfx1100", "gfx90a"] true"#
    );

    std::fs::remove_dir_all(package.root().join("kernels")).unwrap();
    assert_eq!(
        stdout_of(package.cargo("run").env("DOCS_RS", "1")),
        r#"24 ["gfx1100", "gfx90a"] false"#
    );
    assert!(
        package
            .build_error()
            .contains("no file matches `kernels/*.hsaco`")
    );
}

#[test]
fn a_swap_that_cargo_cannot_see_is_not_embedded() {
    let package = Package::new(r#"objects = ["saxpy.hsaco"]"#, SAXPY);
    let program = "registry_runtime::kernel_registry!();
        fn main() { print!(\"{:?}\", SAXPY.code()[0].bytes().unwrap()); }";
    package.object_at("saxpy.hsaco", "gfx1100", [saxpy()]);
    package.write("src/main.rs", program);
    package.accept();
    let audited = format!(
        "{:?}",
        std::fs::read(package.root().join("saxpy.hsaco")).unwrap()
    );
    assert_eq!(stdout_of(&mut package.cargo("run")), audited);

    package.object_at("saxpy.hsaco", "gfx1100", [saxpy().code(&[9; 4])]);
    let in_2020 = SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000);
    File::options()
        .write(true)
        .open(package.root().join("saxpy.hsaco"))
        .unwrap()
        .set_modified(in_2020)
        .unwrap();
    package.write("src/main.rs", format!("{program}\n"));
    assert_eq!(stdout_of(&mut package.cargo("run")), audited);
    assert_eq!(package.codes(Operation::Audit), ["error[code-changed]"]);
}
