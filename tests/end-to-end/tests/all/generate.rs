//! `generate`: launch functions for all that a pattern selects.

use registry_model::types::Outcome;
use test_builders::Kernel;
use test_operations::Operation;
use test_support::stdout_of;

use crate::package::{OBJECTS, Package, like_saxpy, saxpy};

/// llvm-cxxfilt: `void blas::scale<float>(int, float, float const*, float*)`, and for `int`.
const SCALE_FLOAT: &str = "_ZN4blas5scaleIfEEviT_PKS1_PS1_";
const SCALE_INT: &str = "_ZN4blas5scaleIiEEviT_PKS1_PS1_";
const NONE: [&str; 0] = [];

const SOURCES: &str = r#"targets = ["gfx1100"]
generate = ["*"]
sources.all = { files = ["src/*.hip"] }"#;
const FILL: &str = r#"#include <hip/hip_runtime.h>
struct Range { int start; int step; };
template <class T> __global__ void fill(Range range, T* out) {
    out[threadIdx.x] = range.start + range.step * threadIdx.x;
}
template __global__ void fill<float>(Range, float*);
extern "C" __global__ void copyOne(const int* from, int* to) { *to = *from; }
"#;
const FILL_FUNCTIONS: [&str; 2] = [
    "copy_one(from: *const i32, to: *mut i32)",
    "fill_float(range: Range, out: *mut f32)",
];

fn keys(patterns: &str) -> String {
    format!("{OBJECTS}\ngenerate = [{patterns}]")
}

/// The functions that the macro would be told to make.
#[track_caller]
fn functions(package: &Package, operation: Operation) -> Vec<String> {
    let report = package.run(operation);
    assert!(report.passed(), "{report}");
    let mut functions = Vec::new();
    for kernel in &report.record.kernels {
        let mut args = Vec::new();
        for arg in &kernel.args {
            args.push(format!("{}: {}", arg.name, arg.ty.as_ref().unwrap()));
        }
        functions.push(format!("{}({})", kernel.name, args.join(", ")));
    }
    functions
}

fn names(package: &Package) -> Vec<String> {
    let report = package.accept();
    let kernels = &report.record.kernels;
    kernels.iter().map(|kernel| kernel.name.clone()).collect()
}

#[test]
fn a_match_has_the_types_of_its_evidence_and_no_others() {
    let package = Package::new(&keys(r#""blas::*", "sax*""#), "");
    let kernels = [like_saxpy(SCALE_FLOAT), saxpy(), like_saxpy("other")];
    package.object("gfx1100", kernels);
    package.accept();
    for operation in [Operation::Build, Operation::Docs, Operation::Audit] {
        assert_eq!(
            functions(&package, operation),
            [
                "blas_scale_float(arg0: i32, arg1: f32, arg2: *const f32, arg3: *mut f32)",
                "saxpy(arg0: [u8; 4], arg1: [u8; 4], arg2: *mut c_void, arg3: *mut c_void)",
            ]
        );
    }
    let report = package.run(Operation::Audit);
    for (verdicts, outcome) in
        std::iter::zip(&report.verdicts, [Outcome::Checked, Outcome::NotChecked])
    {
        assert!(verdicts.iter().all(|it| it.outcome() == outcome));
    }
}

#[test]
fn a_new_match_waits_for_accept_and_renames_nothing() {
    let package = Package::new(&keys(r#""*""#), "");
    let fill_float = || Kernel::new("_Z4fillPf").pointer();
    package.object("gfx1100", [like_saxpy(SCALE_INT), fill_float()]);
    assert_eq!(names(&package), ["blas_scale_int", "fill"]);

    let more = [like_saxpy(SCALE_FLOAT), Kernel::new("_Z4fillPd").pointer()];
    let old = [like_saxpy(SCALE_INT), fill_float()];
    package.object("gfx1100", more.into_iter().chain(old));
    let refusal = package.run(Operation::Build).to_string();
    assert!(refusal.contains("`blas_scale_float` and `fill_double_ptr` are not in kernels.lock"));
    assert_eq!(
        names(&package),
        [
            "blas_scale_float",
            "blas_scale_int",
            "fill",
            "fill_double_ptr"
        ]
    );
    assert_eq!(package.codes(Operation::Build), NONE);

    package.declare(&keys(r#""fill""#), "");
    assert_eq!(package.codes(Operation::Build), ["error[outdated-lock]"]);
}

#[test]
fn builds_keep_the_types_of_a_release_that_knew_less() {
    let package = Package::new(&keys(r#""*""#), "");
    package.object("gfx1100", [like_saxpy(SCALE_FLOAT)]);
    package.accept();
    let lock = package.read("kernels.lock");
    package.write("kernels.lock", lock.replace("arg1: f32", "arg1: [u8; 4]"));
    for operation in [Operation::Build, Operation::Docs, Operation::Audit] {
        assert!(functions(&package, operation)[0].contains("arg1: [u8; 4]"));
    }
    package.accept();
    assert_eq!(package.read("kernels.lock"), lock);

    // A type that the evidence refutes is never taken from the lock.
    package.write("kernels.lock", lock.replace("arg1: f32", "arg1: u32"));
    assert_eq!(package.codes(Operation::Build), ["error[arg-type]"]);
    for operation in [Operation::Docs, Operation::Audit] {
        assert_eq!(package.codes(operation), ["error[signature-changed]"]);
    }
}

#[test]
fn an_entry_wins_and_keeps_its_members_and_phases() {
    let entries = r#"mine = { symbol = "scale<float>", doc = "Scales floats." }
saxpy = { phases = ["{}_end"] }
tiles = { symbols = ["tile_*"] }"#;
    let package = Package::new(&keys(r#""*""#), entries);
    let symbols = [SCALE_FLOAT, SCALE_INT, "saxpy", "saxpy_end", "tile_8"];
    package.object("gfx1100", symbols.map(like_saxpy));
    assert_eq!(
        names(&package),
        ["blas_scale_int", "mine", "saxpy", "tiles"]
    );
    assert_eq!(
        functions(&package, Operation::Docs)[2],
        "saxpy(arg0: [u8; 4], arg1: [u8; 4], arg2: *mut c_void, arg3: *mut c_void)"
    );
}

#[test]
fn a_match_that_cannot_be_declared_is_reported_with_its_reason() {
    let package = Package::new(&keys(r#""*""#), "");
    package.object("gfx90a", [saxpy(), Kernel::new("odd").value(4)]);
    package.object("gfx1100", [saxpy(), Kernel::new("odd").value(8)]);
    assert_eq!(names(&package), ["saxpy"]);
    assert_eq!(package.codes(Operation::Audit), ["warning[not-generated]"]);
    insta::assert_snapshot!(package.run(Operation::Audit));

    package.declare(&keys(r#""saxpy", "odd""#), "");
    assert_eq!(package.codes(Operation::Build), ["error[not-generated]"]);

    // Each of the two remedies ends it.
    package.declare(&keys(r#""saxpy""#), "");
    assert_eq!(package.codes(Operation::Build), NONE);
    let entry = r#"odd = { symbol = "odd", targets = ["gfx90a"] }"#;
    package.declare(&keys(r#""*""#), entry);
    assert!(package.accept().findings().is_empty());
}

#[test]
fn a_pattern_that_selects_nothing_is_an_error() {
    let package = Package::new(&keys(r#""scael""#), "");
    package.object("gfx1100", [like_saxpy(SCALE_FLOAT)]);
    insta::assert_snapshot!(package.refusal());
    package.declare(&keys(r#""scale""#), "");
    assert_eq!(names(&package), ["blas_scale_float"]);
}

#[test]
fn ten_thousand_kernels_take_one_line() {
    let package = Package::new(&keys(r#""k<*>""#), "");
    let instance = |number| Kernel::new(&format!("_Z1kILi{number}EEvPf")).pointer();
    package.object("gfx1100", (0..10_000).map(instance));
    package.accept();
    let functions = functions(&package, Operation::Build);
    assert_eq!(functions.len(), 10_000);
    assert_eq!(functions[9_999], "k_9999(arg0: *mut f32)");
}

#[test]
#[ignore = "needs clang"]
fn functions_and_structs_of_a_source_are_called_and_documented() {
    let keys = SOURCES.replace("] }", "], cpu = true }");
    let entry = r#"copy = { symbol = "copyOne", doc = "Copies one number." }"#;
    let package = Package::new(&keys, entry);
    package.write("src/fill.hip", FILL);
    package.write(
        "src/main.rs",
        r#"use registry_runtime::{Device, Launch};
registry_runtime::kernel_registry!();

fn main() -> Result<(), registry_runtime::Error> {
    let stream = Device::cpu()?.stream()?;
    let mut out = stream.upload(&[0f32; 3])?;
    let range = Range { start: 5, step: 2 };
    unsafe { fill_float(&stream, Launch::linear(3, 3), range, &mut out)? };
    println!("{:?}", stream.download(&out)?);
    Ok(())
}
"#,
    );
    package.accept();
    assert_eq!(stdout_of(&mut package.cargo("run")), "[5.0, 7.0, 9.0]\n");

    let report = package.run(Operation::Docs);
    let kernels = &report.record.kernels;
    assert_eq!(kernels[0].doc.as_deref(), Some("Copies one number."));
    let instance = "The kernel `void fill<float>(Range, float*)`.";
    assert_eq!(kernels[1].doc.as_deref(), Some(instance));
}

#[test]
#[ignore = "needs clang"]
fn a_changed_type_waits_for_accept() {
    let package = Package::new(SOURCES, "");
    package.write("src/fill.hip", FILL);
    package.accept();
    assert_eq!(functions(&package, Operation::Build), FILL_FUNCTIONS);
    for (old, new) in [("const int* from", "int* from"), ("int step", "float step")] {
        package.write("src/fill.hip", FILL.replace(old, new));
        assert_eq!(
            package.codes(Operation::Build),
            ["error[signature-changed]"]
        );
        assert_eq!(functions(&package, Operation::Docs), FILL_FUNCTIONS);
    }
}

#[test]
#[ignore = "needs clang"]
fn stripped_prebuilt_objects_give_the_types_of_their_source() {
    let keys = SOURCES.replace("] }", r#"], prebuilt = "prebuilt" }"#);
    let package = Package::new(&keys.replace(r#"["*"]"#, r#"["fill"]"#), "");
    package.write("src/fill.hip", FILL);
    assert_eq!(
        functions(&package, Operation::Prebuild),
        FILL_FUNCTIONS[1..]
    );

    package.declare(&keys, "");
    assert!(package.refusal().contains("run `cargo kernels build`"));
    assert_eq!(functions(&package, Operation::Prebuild), FILL_FUNCTIONS);
    assert!(package.accept().written.is_empty());
    for operation in [Operation::Build, Operation::Docs, Operation::Audit] {
        assert_eq!(functions(&package, operation), FILL_FUNCTIONS);
    }
}

#[test]
#[ignore = "needs clang"]
fn two_structs_of_one_name_are_not_taken_for_each_other() {
    let package = Package::new(SOURCES, "");
    let other = "#include <hip/hip_runtime.h>\nstruct Range { float low, high; };\n\
        __global__ void clamp(const Range* range, float* x) { *x = range->low; }\n";
    package.write("src/fill.hip", FILL);
    package.write("src/other.hip", other);
    let accept = Operation::Accept { prune: false };
    assert_eq!(package.codes(accept), ["warning[not-generated]"]);
    assert_eq!(
        functions(&package, Operation::Build),
        [
            "clamp(range: *const c_void, x: *mut f32)",
            FILL_FUNCTIONS[0],
            "fill_float(range: [u8; 8], out: *mut f32)"
        ]
    );

    package.write("src/other.hip", other.replace("Range", "Limits"));
    let report = package.accept();
    assert!(report.findings().is_empty(), "{report}");
    assert_eq!(report.record.structs, ["Limits", "Range"]);
}

#[test]
#[ignore = "needs clang"]
fn the_manuals_table_gives_a_folder_of_cuda_files_typed_functions() {
    let table = r#"[package.metadata.kernel-registry]
targets = ["gfx942", "gfx1100"]
generate = ["*"]

[package.metadata.kernel-registry.sources.all]
files = ["kernels/*.cu"]
cpu = true
"#;
    let scratch = test_support::ScratchCrate::new("generate-from-the-manual", table);
    let kernel = "__global__ void fill(float v, float* y) { y[threadIdx.x] = v; }";
    scratch.write("kernels/fill.cu", kernel);
    let report = Operation::Accept { prune: false }.run_in(scratch.root());
    assert!(report.passed(), "{report}");
    let args = &report.record.kernels[0].args;
    let types: Vec<_> = args
        .iter()
        .map(|arg| arg.ty.as_ref().unwrap().to_string())
        .collect();
    assert_eq!(types, ["f32", "*mut f32"]);
}
