//! Large libraries: demangled names, families, variants, and code that is not embedded.

use std::process::Command;

use insta::assert_snapshot;
use registry_build::internal::Purpose;
use registry_build::Report;
use test_builders::Kernel;
use test_device::{Hip, TestDevice};
use test_support::{corpus, stdout_of};

use crate::package::{OBJECTS, Package, like_saxpy, saxpy};

// llvm-cxxfilt: void blas::scale<float>(float*), and likewise for double
const SCALE_FLOAT: &str = "_ZN4blas5scaleIfEEvPT_";
const SCALE_DOUBLE: &str = "_ZN4blas5scaleIdEEvPT_";

/// The first kernel's code: each symbol, with its object's path and variant.
fn code(report: &Report) -> Vec<String> {
    let record = &report.details().record;
    let describe = |code: &registry_formats::record::Code| {
        let object = &record.objects[code.object];
        format!("{} {} {}", code.entry.symbol, object.path, object.variant.as_deref().unwrap_or("-"))
    };
    record.kernels[0].code.iter().map(describe).collect()
}

#[test]
fn a_demangled_name_finds_one_kernel_or_lists_the_candidates() {
    let package = Package::new(OBJECTS, r#"scale = { symbol = "scale<double>" }"#);
    package.object("gfx90a", [SCALE_FLOAT, SCALE_DOUBLE].map(|name| Kernel::new(name).pointer()));
    assert_eq!(code(&package.accept()), [format!("{SCALE_DOUBLE} kernels/gfx90a.hsaco -")]);

    package.declare(OBJECTS, "scale = {}");
    assert_snapshot!(package.refusal());

    package.object("gfx1100", [Kernel::new("scale").pointer()]);
    assert_eq!(code(&package.accept()), ["scale kernels/gfx1100.hsaco -"]);
}

#[test]
fn a_kernels_own_objects_and_targets_narrow_what_is_compared() {
    let keys = format!("{OBJECTS}\ntargets = [\"gfx90a\", \"gfx1100\", \"gfx1201\"]");
    let package = Package::new(&keys, r#"saxpy = { targets = ["gfx90a"] }"#);
    package.object("gfx90a", [saxpy()]);
    package.object("gfx1100", [Kernel::new("saxpy").pointer()]);
    assert_eq!(code(&package.accept()), ["saxpy kernels/gfx90a.hsaco -"]);

    package.object_at("other/a.co", "gfx90a", [Kernel::new("saxpy")]);
    package.declare(OBJECTS, r#"saxpy = { objects = ["other/*.co"] }"#);
    assert_eq!(code(&package.accept()), ["saxpy other/a.co -"]);
}

#[test]
fn a_family_has_its_members_in_the_lock_and_not_their_phases() {
    let family = r#"layer = { symbols = ["layer*"], phases = ["{}_prep"] }"#;
    let package = Package::new(OBJECTS, family);
    package.object("gfx90a", ["layer0", "layer0_prep", "layer1", "layer1_prep", "other"].map(like_saxpy));
    assert_eq!(code(&package.accept()), ["layer0 kernels/gfx90a.hsaco -", "layer1 kernels/gfx90a.hsaco -"]);
    assert!(package.read("kernels.lock").contains("symbols = [\n    \"layer0\",\n    \"layer1\",\n]"));

    package.object("gfx1100", ["layer2", "layer2_prep"].map(like_saxpy));
    assert_eq!(package.codes(Purpose::Build), ["error[outdated-lock]"]);
}

#[test]
fn a_variants_file_is_not_plain_code_and_fills_no_gap() {
    let keys = "objects = [\"native/*/k.co\"]\nvariants.fp8 = [\"native/*-fp8/k.co\"]";
    let package = Package::new(keys, "saxpy = {}");
    package.object_at("native/gfx1100/k.co", "gfx1100", [saxpy()]);
    package.object_at("native/gfx1100-fp8/k.co", "gfx1100", [saxpy().code(&[8; 4])]);
    assert_eq!(code(&package.accept()), ["saxpy native/gfx1100-fp8/k.co fp8", "saxpy native/gfx1100/k.co -"]);

    package.object_at("native/gfx1201-fp8/k.co", "gfx1201", [saxpy()]);
    package.declare(&format!("{keys}\ntargets = [\"gfx1201\"]"), "saxpy = {}");
    assert!(package.refusal().contains("error[missing-target]"));
}

#[test]
fn code_that_is_not_embedded_need_not_be_there() {
    let package = Package::saxpy();
    package.declare(OBJECTS, "saxpy = { embed = false }");
    let present = package.run(Purpose::Build);
    assert!(present.details().record.objects.iter().all(|object| object.embedded.is_none()));

    package.remove("kernels/gfx90a.hsaco");
    assert_eq!(package.codes(Purpose::Build), [""; 0]);
    assert_eq!(package.codes(Purpose::Audit), ["warning[missing-file]"]);
    assert_eq!(code(&package.accept()), code(&present));
    assert_eq!(code(&package.run(Purpose::Accept { prune: true })), ["saxpy kernels/gfx1100.hsaco -"]);

    package.remove("kernels/gfx1100.hsaco");
    assert_eq!(package.codes(Purpose::Build), [""; 0]);
    package.declare(OBJECTS, "saxpy = {}");
    assert_eq!(package.codes(Purpose::Build), ["error[missing-file]"]);
}
