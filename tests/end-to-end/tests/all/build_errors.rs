//! The commonest mistakes, each as a real `cargo build` reports it.

use insta::assert_snapshot;
use test_builders::Kernel;
use test_support::{fixture, run, stdout_of};

use crate::package::{OBJECTS, Package, SAXPY, saxpy, vendor_dll};

const LIBRARY: &str = "objects = [\"kernels/*.hsaco\"]\nlibraries.blas.paths = [\"vendor/*.dll\"]";
const REPLACES: &str = r#"saxpy = { replaces = "blas" }"#;
const SAXPY_PTX: &[&str] = &[".u32", ".f32", ".u64", ".u64"];

fn with_declaration(keys: &str, kernels: &str) -> String {
    let package = Package::saxpy();
    package.declare(keys, kernels);
    package.build_error()
}

#[test]
fn wrong_size() {
    assert_snapshot!(with_declaration(
        OBJECTS,
        &SAXPY.replace("n: u32", "n: u64")
    ));
}

#[test]
fn wrong_kind() {
    assert_snapshot!(with_declaration(
        OBJECTS,
        &SAXPY.replace("*const f32", "u64")
    ));
}

#[test]
fn wrong_count() {
    assert_snapshot!(with_declaration(
        OBJECTS,
        &SAXPY.replace(r#""a: f32", "#, "")
    ));
}

#[test]
fn missing_symbol() {
    assert_snapshot!(with_declaration(OBJECTS, r#"saxpy = { symbol = "saxyp" }"#));
}

#[test]
fn missing_phase() {
    assert_snapshot!(with_declaration(
        OBJECTS,
        r#"saxpy = { phases = ["{}_prep"] }"#
    ));
}

#[test]
fn missing_target() {
    assert_snapshot!(with_declaration(
        &format!("{OBJECTS}\ntargets = [\"gfx1100\", \"gfx1152\"]"),
        SAXPY
    ));
}

#[test]
fn misspelt_key() {
    assert_snapshot!(with_declaration(OBJECTS, &SAXPY.replace("args", "agrs")));
}

#[test]
fn layouts_differ_between_targets() {
    let package = Package::saxpy();
    package.object(
        "gfx90a",
        [Kernel::new("saxpy").value(8).value(4).pointer().pointer()],
    );
    assert_snapshot!(package.build_error());
}

#[test]
fn layout_differs_from_the_ptx() {
    let package = Package::saxpy();
    package.declare(LIBRARY, REPLACES);
    package.write(
        "vendor/blas.dll",
        vendor_dll(0, &[("saxpy", &[".u64", ".f32", ".u64", ".u64"])]),
    );
    assert_snapshot!(package.build_error());
}

#[test]
fn one_changed_byte_of_code() {
    let package = Package::saxpy();
    package.object("gfx90a", [saxpy().code(&[1, 2, 3, 4])]);
    package.accept();
    package.object("gfx90a", [saxpy().code(&[1, 2, 3, 5])]);
    assert_snapshot!(package.build_error());
}

#[test]
fn pinned_bytes_are_gone_from_a_required_dll() {
    let package = Package::saxpy();
    package.declare(LIBRARY, REPLACES);
    package.write("vendor/blas.dll", vendor_dll(0, &[("saxpy", SAXPY_PTX)]));
    package.accept();
    package.write(
        "vendor/blas.dll",
        vendor_dll(0, &[("saxpy", SAXPY_PTX), ("newer", &[])]),
    );
    assert_snapshot!(package.build_error());
}

#[test]
fn missing_lock() {
    let package = Package::saxpy();
    package.remove("kernels.lock");
    assert_snapshot!(package.build_error());
}

#[test]
fn no_build_script() {
    let package = Package::new(OBJECTS, SAXPY);
    package.copy(&fixture("saxpy/gfx1100.hsaco"), "kernels/saxpy.hsaco");
    package.remove("build.rs");
    let stderr = String::from_utf8(run(&mut package.cargo("check")).stderr).unwrap();
    assert!(
        stderr.contains("fn main() { registry_build::audit(); }"),
        "{stderr}"
    );
}

#[test]
fn a_struct_of_the_wrong_size_with_no_dwarf() {
    let package = Package::new(
        OBJECTS,
        r#"big = { args = ["out: *mut f32", "params: Params", "n: u32"] }"#,
    );
    package.object(
        "gfx1100",
        [Kernel::new("big").pointer().value(200).value(4)],
    );
    package.accept();
    let program = "#[derive(registry_runtime::KernelArg)] #[repr(C)] pub struct Params([u64; 24]);
        registry_runtime::kernel_registry!();
        fn main() {}";
    package.write("src/main.rs", program);
    let stderr = String::from_utf8(run(&mut package.cargo("check")).stderr).unwrap();
    assert!(
        ["[arg-size]", "`big`", "192", "200"]
            .iter()
            .all(|part| stderr.contains(part)),
        "{stderr}"
    );

    package.write("src/main.rs", program.replace("24", "25"));
    stdout_of(&mut package.cargo("check"));
}
