//! What the audit accepts and refuses in binaries.

use insta::assert_snapshot;
use test_builders::{Arg, CodeObject, Kernel};
use test_operations::Operation;
use test_support::fixture;

use crate::package::{OBJECTS, Package, SAXPY, like_saxpy, saxpy};

const ACCEPT: Operation = Operation::Accept { prune: false };

#[test]
fn files_that_are_not_what_they_should_be() {
    let package = Package::new(
        r#"objects = ["kernels/*.hsaco", "nothing/*.co", "kernels"]"#,
        SAXPY,
    );
    let whole = CodeObject::new("gfx1100").kernel(saxpy());
    package.write("kernels/cut.hsaco", &whole.build()[..300]);
    package.write("kernels/empty.hsaco", "");
    package.write(
        "kernels/lfs.hsaco",
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n",
    );
    package.write(
        "kernels/old.hsaco",
        CodeObject::new("gfx90a").version(2).build(),
    );
    package.write("kernels/stripped.hsaco", whole.without_symtab().build());
    assert_snapshot!(package.refusal());
}

#[test]
fn every_container_gives_the_same_signature() {
    let package = Package::new(OBJECTS, SAXPY);
    let files = [
        "saxpy/gfx1100.hsaco",
        "containers/plain.hipfb",
        "containers/compressed-v3.hipfb",
        "containers/host.dll",
    ];
    for file in files {
        package.copy(&fixture(file), "kernels/saxpy.hsaco");
        let report = package.accept();
        let args = report.record.kernels[0].args.iter();
        assert_eq!(
            Vec::from_iter(args.map(|arg| (arg.offset, arg.size))),
            [(0, 4), (4, 4), (8, 8), (16, 8)]
        );
    }
}

#[test]
fn two_objects_for_one_symbol_and_target() {
    let package = Package::saxpy();
    package.object_at("kernels/z-copy.hsaco", "gfx90a", [saxpy()]);
    assert_eq!(package.codes(Operation::Build), [""; 0]);
    package.object_at("kernels/z-copy.hsaco", "gfx90a", [saxpy().code(&[1; 4])]);
    assert_snapshot!(package.refusal());
}

#[test]
fn a_target_is_served_whichever_way_its_features_are_set() {
    let package = Package::new("", "");
    for (objects, target, is_served) in [
        (&["gfx90a:xnack+"][..], "gfx90a", false),
        (&["gfx90a:xnack+", "gfx90a:xnack-"], "gfx90a", true),
        (&["gfx90a:xnack-"], "gfx90a:xnack-", true),
        (&["gfx90a"], "gfx90a:sramecc+:xnack-", true),
        (&["gfx11-generic"], "gfx1152", true),
        (&["gfx12-generic"], "gfx1250", false),
        (&["gfx1100"], "gfx1103", false),
        (&["gfx1100"], "gfx11-generic", false),
    ] {
        _ = std::fs::remove_dir_all(package.root().join("kernels"));
        objects
            .iter()
            .for_each(|object| package.object(object, [saxpy()]));
        package.declare(&format!("{OBJECTS}\ntargets = [\"{target}\"]"), SAXPY);
        let expected: &[&str] = if is_served {
            &[]
        } else {
            &["error[missing-target]"]
        };
        assert_eq!(package.codes(ACCEPT), expected, "{objects:?} for {target}");
    }
}

#[test]
fn a_descriptor_may_be_silent_but_not_contradict() {
    let package = Package::new(OBJECTS, "k = {}");
    let kernel = |size| Kernel::new("k").value(72).descriptor_kernarg_size(size);
    package.object("gfx90a", [kernel(0)]);
    package.accept();
    package.object("gfx90a", [kernel(64)]);
    assert_snapshot!(package.refusal());
    package.declare(OBJECTS, r#"k = { allow = ["descriptor"] }"#);
    assert_eq!(package.codes(ACCEPT), ["waived[descriptor]"]);
}

#[test]
fn a_kind_can_be_waived_but_never_a_size() {
    let package = Package::new(
        OBJECTS,
        r#"k = { args = ["p: *mut f32", "q: *mut f32"], allow = ["arg-kind"] }"#,
    );
    package.object("gfx90a", [Kernel::new("k").value(8).value(4)]);
    assert_eq!(
        package.codes(ACCEPT),
        ["waived[arg-kind]", "error[arg-size]"]
    );
}

#[test]
fn an_argument_that_hip_cannot_pass() {
    let package = Package::new(OBJECTS, "k = {}");
    package.object(
        "gfx90a",
        [Kernel::new("k").arg(Arg::new(0, 4, "dynamic_shared_pointer"))],
    );
    assert_eq!(package.codes(ACCEPT), ["error[unsupported-arg]"]);
}

#[test]
fn a_phase_with_another_layout() {
    let package = Package::new(OBJECTS, r#"saxpy = { optional-phases = ["{}_post[1-8]"] }"#);
    package.object(
        "gfx90a",
        [
            saxpy(),
            like_saxpy("saxpy_post1"),
            Kernel::new("saxpy_post2").pointer(),
        ],
    );
    assert_snapshot!(package.refusal());
}

#[test]
fn a_safe_block_that_the_kernel_cannot_run() {
    let kernel = r#"k = { args = [], launch = { threads = [1], block = [32, 16] }, unsafe-assume-safe = true }"#;
    let package = Package::new(OBJECTS, kernel);
    for limited in [
        Kernel::new("k").max_block_size(256),
        Kernel::new("k").required_block([512, 1, 1]),
    ] {
        package.object("gfx90a", [limited]);
        assert_eq!(package.codes(ACCEPT), ["error[launch-block]"]);
    }
}

#[test]
fn a_name_from_a_binary_cannot_act_on_the_terminal() {
    let package = Package::new(OBJECTS, "k = {}");
    package.object("gfx90a", [Kernel::new("\u{1b}[2Jother\r")]);
    assert!(!package.refusal().contains(['\u{1b}', '\r']));
}

#[test]
fn hidden_arguments_may_be_all_few_or_none_on_different_targets() {
    let package = Package::new(OBJECTS, r#"k = { args = ["p: *mut f32"] }"#);
    let kernel = || Kernel::new("k").pointer();
    package.object("gfx1100", [kernel().hidden_block()]);
    package.object(
        "gfx90a",
        [kernel().arg(Arg::new(8, 8, "hidden_global_offset_x"))],
    );
    package.object("gfx942", [kernel()]);
    let report = package.accept();
    let code = report.record.kernels[0].code.iter();
    assert_eq!(
        Vec::from_iter(code.map(|code| code.entry.kernarg_size)),
        [264, 16, 8]
    );
}

#[test]
fn every_missing_symbol_is_reported_but_only_the_first_are_searched_for() {
    let kernels: String = (0..500)
        .map(|index| format!("saxpy{index} = {{}}\n"))
        .collect();
    let package = Package::new(OBJECTS, &kernels);
    package.object("gfx1100", [saxpy()]);
    let refusal = package.refusal();
    assert_eq!(refusal.matches("error[missing-symbol]").count(), 500);
    assert_eq!(refusal.matches("found: saxpy\n").count(), 20);
}

#[test]
fn a_kernel_that_means_its_races_says_so_to_the_runtime() {
    let package = Package::saxpy();
    package.declare(OBJECTS, &SAXPY.replace("] }", "], allow = ['race'] }"));
    let report = package.run(Operation::Build);
    assert!(report.findings().is_empty(), "{report}");
    assert_eq!(report.record.kernels[0].allow, ["race"]);
}
