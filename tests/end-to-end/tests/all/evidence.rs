//! Evidence belongs to one symbol in the bytes of one object, and is reused for nothing else.

use registry_model::types::Outcome;
use test_builders::Kernel;
use test_operations::Operation;

use crate::package::{OBJECTS, Package};

const ACCEPT: Operation = Operation::Accept { prune: false };
const NONE: [&str; 0] = [];

const PREBUILT: &str = r#"targets = ["gfx1100"]
sources.k = { files = ["k/k.hip"], prebuilt = "k/pre" }"#;
const FILL: &str = r#"args = ["v: f32", "y: *mut f32"]"#;
const WRONG_FILL: &str = r#"fill = { args = ["v: u32", "y: *const f64"] }"#;
const SOURCE: &str = r#"#include <hip/hip_runtime.h>
extern "C" __global__ void fill(float v, float* y) { *y = v; }
extern "C" __global__ void fill_prep(int v, double* y) { *y = v; }
extern "C" __global__ void fill_post(float v, float* y) { *y += v; }
"#;

fn prebuilt(keys: &str) -> Package {
    let package = Package::new(keys, &format!("fill = {{ {FILL} }}"));
    package.write("k/k.hip", SOURCE);
    assert_eq!(package.codes(Operation::Prebuild), NONE);
    package
}

#[test]
#[ignore = "needs clang"]
fn a_phase_that_is_added_later_does_not_inherit_the_kernels_types() {
    let package = prebuilt(PREBUILT);
    for phases in ["phases", "optional-phases"] {
        package.declare(
            PREBUILT,
            &format!(r#"fill = {{ {FILL}, {phases} = ["{{}}_prep"] }}"#),
        );
        assert_eq!(package.codes(ACCEPT), ["error[stale-prebuilt]"]);
        assert_eq!(
            package.codes(Operation::Prebuild),
            ["error[arg-type]", "error[pointee-type]"]
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn code_that_is_no_longer_used_takes_its_types_with_it() {
    let package = prebuilt(PREBUILT);
    package.declare(PREBUILT, r#"fill = { symbols = ["fill", "fill_prep"] }"#);
    assert_eq!(package.codes(Operation::Prebuild), NONE);

    package.declare(
        PREBUILT,
        r#"other = { symbol = "fill_prep", args = ["v: i32", "y: *mut f64"] }"#,
    );
    package.accept();
    assert_eq!(package.outcomes(), [Outcome::Checked; 2]);
    assert!(!package.read("kernels.lock").contains("f32"));
}

#[test]
#[ignore = "needs clang"]
fn a_prebuilt_object_has_its_sources_types_however_it_is_reached() {
    for glob in ["k/**/*.hsaco", "k/../k/pre/*/*.hsaco"] {
        let package = prebuilt(PREBUILT);
        let keys = format!("{PREBUILT}\nobjects = [\"{glob}\"]");
        package.declare(&keys, WRONG_FILL);
        let refused = [
            "error[arg-type]",
            "error[pointee-type]",
            "error[const-pointer]",
        ];
        assert_eq!(package.codes(ACCEPT), refused, "{glob}");

        package.declare(&keys, &format!("fill = {{ {FILL} }}"));
        package.write("k/k.hip", SOURCE.replace("*y = v;", "*y = -v;"));
        assert_eq!(package.codes(Operation::Prebuild), NONE, "{glob}");
        assert_eq!(package.codes(Operation::Build), NONE, "{glob}");
        assert_eq!(package.outcomes(), [Outcome::Checked; 2], "{glob}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_glob_finds_a_prebuilt_object_before_it_is_first_written() {
    let package = prebuilt(&format!(
        "{PREBUILT}\nvariants.fast = [\"k/pre/*/*.hsaco\"]"
    ));
    assert_eq!(package.codes(Operation::Build), NONE);
    assert!(package.read("kernels.lock").contains("variant = \"fast\""));
}

#[test]
#[ignore = "needs clang"]
fn a_copy_of_a_prebuilt_object_has_its_types_too() {
    let package = prebuilt(PREBUILT);
    package.copy(
        &package.root().join("k/pre/gfx1100/k.hsaco"),
        "kernels/copy.hsaco",
    );
    package.declare(&format!("{PREBUILT}\n{OBJECTS}"), WRONG_FILL);
    assert!(
        package
            .codes(ACCEPT)
            .contains(&"error[arg-type]".to_owned())
    );
}

/// A kernel `k` whose metadata says that its one argument has this OpenCL type, or says nothing.
pub fn taking(type_name: Option<&str>) -> Kernel {
    let mut arg = test_builders::Arg::value(0, 4);
    if let Some(name) = type_name {
        arg = arg.key(".type_name", name);
    }
    Kernel::new("k").arg(arg)
}

#[test]
fn one_targets_evidence_is_no_word_on_another() {
    let package = Package::new(OBJECTS, r#"k = { args = ["v: f32"] }"#);
    package.object("gfx1100", [taking(Some("float"))]);
    package.accept();
    assert_eq!(package.outcomes(), [Outcome::Checked]);

    package.object("gfx90a", [taking(None)]);
    package.accept();
    assert_eq!(package.outcomes(), [Outcome::NotChecked]);
    assert!(
        package
            .unchecked(0)
            .starts_with("for `k` in kernels/gfx90a.hsaco (gfx90a), its type")
    );
}

#[test]
fn an_absent_object_keeps_its_own_evidence_and_no_others() {
    let declare = |ty: &str| format!(r#"k = {{ args = ["v: {ty}"], embed = false }}"#);
    let package = Package::new(OBJECTS, &declare("f32"));
    package.object("gfx1100", [taking(Some("float"))]);
    package.object("gfx90a", [taking(None)]);
    package.accept();

    package.remove("kernels/gfx90a.hsaco");
    package.object("gfx1100", [taking(Some("int"))]);
    package.declare(OBJECTS, &declare("i32"));
    package.accept();
    assert_eq!(package.outcomes(), [Outcome::NotChecked]);

    package.remove("kernels/gfx1100.hsaco");
    package.declare(OBJECTS, &declare("f32"));
    assert_eq!(package.codes(Operation::Build), ["error[arg-type]"]);
}

#[test]
fn a_lock_that_has_lost_a_key_is_refused_where_it_alone_knows_the_kernel() {
    let package = Package::new(OBJECTS, "k = { embed = false }");
    package.object("gfx1100", [taking(Some("float"))]);
    package.accept();
    package.remove("kernels/gfx1100.hsaco");
    let clean = package.read("kernels.lock");
    for (key, place) in [
        ("\nargs = [\n", "missing field `args`"),
        ("\nargs = [\"", "missing field `args`"),
        ("\nsymbols = ", "missing field `symbols`"),
        ("\nentries = ", "missing field `entries`"),
        (" max-block-size = ", "missing field `max-block-size`"),
    ] {
        package.write(
            "kernels.lock",
            clean.replacen(key, &key.replacen(" =", "z =", 1), 1),
        );
        assert_eq!(
            package.codes(Operation::Build),
            ["error[invalid-lock]"],
            "{key}"
        );
        assert!(package.refusal().contains(place), "{}", package.refusal());
    }
}

#[test]
#[ignore = "needs clang"]
fn sources_that_compile_to_the_same_bytes_keep_their_own_types() {
    let keys = r#"targets = ["gfx1100"]
sources.ints = { files = ["k.hip"], flags = ["-DELEM=int"], prebuilt = "ints" }
sources.floats = { files = ["k.hip"], flags = ["-DELEM=float"], prebuilt = "floats" }"#;
    let copy = |objects: &str, ty: &str| {
        let args = format!(r#"["x: *const {ty}", "y: *mut {ty}"]"#);
        format!(r#"copy = {{ objects = ["{objects}"], args = {args} }}"#)
    };
    let ints = "ints/gfx1100/k.hsaco";
    let floats = "floats/gfx1100/k.hsaco";
    let package = Package::new(keys, &copy(floats, "i32"));
    let kernel = r#"extern "C" __global__ void copy(const ELEM* x, ELEM* y) { *y = *x; }"#;
    package.write("k.hip", format!("#include <hip/hip_runtime.h>\n{kernel}"));
    assert_eq!(
        package.codes(Operation::Prebuild),
        ["error[pointee-type]"; 2]
    );

    package.declare(keys, &copy(floats, "f32"));
    assert_eq!(package.codes(Operation::Prebuild), NONE);
    assert_eq!(package.outcomes(), [Outcome::Checked; 2]);
    let bytes_of = |path| std::fs::read(package.root().join(path)).unwrap();
    assert!(bytes_of(ints) == bytes_of(floats));

    package.declare(keys, &copy(ints, "f32"));
    assert_eq!(package.codes(ACCEPT), ["error[stale-prebuilt]"]);

    // Nothing tells which of the two a copy was made from.
    package.write("copy.hsaco", bytes_of(ints));
    package.declare(keys, &copy("copy.hsaco", "f32"));
    package.accept();
    assert_eq!(package.outcomes(), [Outcome::NotChecked; 2]);
}

#[test]
#[ignore = "needs clang"]
fn a_prebuilt_object_loses_its_source_s_types_with_its_sources_in_a_build_too() {
    let keys = "targets = ['gfx1100']\nobjects = ['out/*/*.hsaco']\nstructs = ['Params']";
    let sources = "sources.k = { files = ['k.hip'], prebuilt = 'out' }";
    let entry = "k = { args = ['v: Params', 'y: *mut f32'] }";
    let package = Package::new(&format!("{keys}\n{sources}"), entry);
    package.write(
        "k.hip",
        "struct Params { float a; };\n\
         extern \"C\" __global__ void k(Params v, float* y) { *y = v.a; }",
    );
    assert_eq!(package.codes(Operation::Prebuild), [""; 0]);

    package.declare(keys, entry);
    for operation in [Operation::Audit, Operation::Build] {
        assert_eq!(package.codes(operation), ["error[unknown-struct]"]);
    }
}
