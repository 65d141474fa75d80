//! A variant that demands its targets.

use test_operations::Operation;

use crate::package::{OBJECTS, Package, like_saxpy};

const FP8: &str = r#"
objects = ["kernels/*.hsaco"]
targets = ["gfx1100", "gfx1201"]

[package.metadata.kernel-registry.variants]
fast = ["native/*-fast/*.hsaco"]
fp8 = { objects = ["native/*-fp8/*.hsaco"], targets = ["gfx1200", "gfx1201"] }
"#;

/// `dec` is in no variant.
fn package() -> Package {
    let package = Package::new(FP8, "enc = {}\ndec = {}");
    for target in ["gfx1100", "gfx1201"] {
        package.object(target, [like_saxpy("enc"), like_saxpy("dec")]);
    }
    for (target, variant) in [("gfx1100", "fast"), ("gfx1200", "fp8"), ("gfx1201", "fp8")] {
        let path = format!("native/{target}-{variant}/enc.hsaco");
        package.object_at(&path, target, [like_saxpy("enc")]);
    }
    package.accept();
    package
}

#[test]
fn plain_code_does_not_fill_a_gap_in_a_variant() {
    let package = package();
    package.remove("native/gfx1201-fp8/enc.hsaco");
    let refusal = package.refusal();
    let title =
        "error[missing-target]: in the variant `fp8`, `enc` has no code that runs on gfx1201";
    assert!(refusal.starts_with(title), "{refusal}");
    assert!(refusal.ends_with("failed with 1 error"), "{refusal}");
    assert_eq!(package.codes(Operation::Build), ["error[missing-target]"]);
}

#[test]
fn generic_code_serves_and_a_kernel_s_own_targets_narrow_the_demand() {
    let package = package();
    package.remove("native/gfx1200-fp8/enc.hsaco");
    package.declare(FP8, "enc.targets = ['gfx1201']");
    package.accept();

    package.declare(FP8, "enc = {}");
    package.refusal();
    let generic = [like_saxpy("enc")];
    package.object_at("native/gfx12-fp8/enc.hsaco", "gfx12-generic", generic);
    package.accept();
}

#[test]
fn a_variant_with_no_declared_kernel_serves_nothing() {
    let package = package();
    package.declare(FP8, "dec = {}");
    let refusal = package.refusal();
    let message = "the variant `fp8` has no code that runs on gfx1200, gfx1201";
    assert!(refusal.contains(message), "{refusal}");
}

#[test]
fn the_keys_of_the_table_form_are_checked() {
    let keys = format!("{OBJECTS}\nvariants.v = {{ object = ['a'], targets = 'gfx1100' }}");
    assert_eq!(
        Package::new(&keys, "").codes(Operation::Audit),
        ["error[unknown-key]", "error[invalid-value]"]
    );
}

#[test]
fn kernels_that_lack_the_same_targets_share_a_finding() {
    let keys = format!("{OBJECTS}\ntargets = ['gfx90a', 'gfx942', 'gfx1100']");
    let package = Package::new(&keys, "a = {}\nb = {}");
    package.object("gfx1100", [like_saxpy("a"), like_saxpy("b")]);
    let refusal = package.refusal();
    let message = "`a` and `b` have no code that runs on gfx90a, gfx942";
    assert!(refusal.contains(message), "{refusal}");
    assert!(refusal.ends_with("failed with 1 error"), "{refusal}");
}
