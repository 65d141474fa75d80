//! Which line tables a build keeps, and that it never keeps a stale one.

use std::collections::BTreeSet;
use std::fs;

use registry_model::lines::LineTable;
use test_operations::{Operation, Packaging, Severity, audit_with_packaging};
use test_support::{fixture, python_with_triton, stdout_of};

use crate::package::{OBJECTS, Package, SAXPY};

const SOURCE: &str = "extern \"C\" __attribute__((global)) void fill(int* out) { *out = 1; }\n";
const TABLE: &str = "built/gfx1100/fill.lines";
const NONE: [&str; 0] = [];

fn keys(more: &str) -> String {
    format!(
        "targets = ['gfx1100']\ngenerate = ['*']\nsources.all = {{ files = ['k/*.hip'], {more} }}"
    )
}

/// The lines that a build keeps of the package's objects, which are small.
#[track_caller]
fn kept_lines(package: &Package) -> Vec<String> {
    let report = package.run(Operation::Build);
    assert!(report.passed(), "{report}");
    let mut lines = BTreeSet::new();
    for path in report.record.line_tables.values() {
        let table = LineTable::parse(&fs::read(path).unwrap()).unwrap();
        let exact =
            (0..0x8000).filter_map(|address| table.locate(address).filter(|it| it.is_exact));
        lines.extend(exact.map(|location| location.to_string()));
    }
    Vec::from_iter(lines)
}

#[test]
#[ignore = "needs clang"]
fn the_cpu_key_can_keep_the_lines_of_sources_out() {
    let package = Package::new(&keys("cpu = true"), "");
    package.write("k/fill.hip", SOURCE);
    package.accept();
    assert_eq!(kept_lines(&package), ["k/fill.hip:1"]);
    package.declare(&keys("flags = []"), "");
    assert_eq!(kept_lines(&package), ["k/fill.hip:1"]);
    package.declare(&keys("cpu = false"), "");
    assert_eq!(kept_lines(&package), NONE);
    package.declare(&(keys("cpu = 'off'") + "\n[features]\noff = []"), "");
    assert_eq!(kept_lines(&package), NONE);
}

#[test]
#[ignore = "needs clang"]
fn a_prebuilt_table_that_is_stale_damaged_or_missing_is_passed_over() {
    // A pattern of objects may match the tables too.
    let package = Package::new(
        &(keys("prebuilt = 'built'") + "\nobjects = ['built/**']"),
        "",
    );
    let prebuild = |source: &str| {
        package.write("k/fill.hip", source);
        let report = package.run(Operation::Prebuild);
        assert!(report.passed(), "{report}");
        report.written.clone()
    };
    prebuild(SOURCE);
    assert_eq!(kept_lines(&package), ["k/fill.hip:1"]);
    let first = fs::read(package.root().join(TABLE)).unwrap();

    // The comment moves the line, and leaves the object as it was.
    let written = prebuild(&format!("// Sets one.\n{SOURCE}"));
    assert_eq!(written, [TABLE, "kernels.lock"]);
    assert_eq!(kept_lines(&package), ["k/fill.hip:2"]);
    for unusable in [&first[..], &first[..20]] {
        package.write(TABLE, unusable);
        assert_eq!(kept_lines(&package), NONE);
    }
    package.remove(TABLE);
    assert_eq!(kept_lines(&package), NONE);

    prebuild(SOURCE);
    assert_eq!(fs::read(package.root().join(TABLE)).unwrap(), first);
    let packaged = ["k/fill.hip", "built/gfx1100/fill.hsaco", "kernels.lock"];
    let (files, severity) = (packaged.map(String::from).into(), Severity::Error);
    assert!(audit_with_packaging(package.root(), &Packaging { files, severity }).passed());
}

#[test]
fn a_stripped_object_has_no_table() {
    let package = Package::new(OBJECTS, SAXPY);
    package.copy(&fixture("saxpy/gfx1100.hsaco"), "kernels/saxpy.hsaco");
    assert!(!package.accept().has_lines);
    let report = package.run(Operation::Build);
    assert!(report.passed() && report.record.line_tables.is_empty());
}

#[test]
#[ignore = "needs Triton"]
fn an_object_of_tritons_keeps_the_lines_of_its_script() {
    let script = r#"import shutil, triton, triton.language as tl
@triton.jit
def total(values):
    x = tl.load(values + tl.arange(0, 64))
    tl.store(values, tl.sum(x))
source = triton.compiler.ASTSource(total, {"values": "*fp32"})
kernel = triton.compile(source, target=triton.backends.compiler.GPUTarget("hip", "gfx942", 64))
shutil.copy(kernel.metadata_group["total.hsaco"], ".")
"#;
    let package = Package::new("objects = ['total.hsaco']", "total.allow = ['triton']");
    package.write("total.py", script);
    let mut python = python_with_triton(&package.root().join("cache"));
    stdout_of(python.arg("total.py").current_dir(package.root()));
    assert!(package.accept().has_lines);
    assert_eq!(
        kept_lines(&package),
        ["total.py:3", "total.py:4", "total.py:5"]
    );
}
