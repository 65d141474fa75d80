//! Builds without the feature `pin`, which take the lock's word for what a search would find.

use std::collections::BTreeSet;

use test_builders::{CodeObject, Kernel};
use test_operations::Operation;
use test_support::{ScratchCrate, fixture, run, stdout_of};

use crate::kernels;

const SAXPY: &str = r#"[package.metadata.kernel-registry]
objects = ["kernels/saxpy.hsaco"]

[package.metadata.kernel-registry.kernels.saxpy]
args = ["n: u32", "a: f32", "x: *const f32", "y: *mut f32"]
"#;

const OBJECT: &str = "kernels/saxpy.hsaco";

fn pinned(name: &str, metadata: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(&format!("without-pin-{name}"), metadata);
    put_the_object(&scratch);
    kernels(scratch.root(), &["accept"], 0);
    scratch
}

fn with_tritons_objects(name: &str, metadata: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(&format!("without-pin-{name}"), metadata);
    let folder = fixture("lock-format-1-revision-2/objects/triton");
    scratch.copy_folder(&folder, "triton");
    kernels(scratch.root(), &["accept"], 0);
    scratch
}

fn put_the_object(scratch: &ScratchCrate) {
    scratch.copy(&fixture("saxpy/gfx1100.hsaco"), OBJECT);
}

#[track_caller]
fn edit_manifest(scratch: &ScratchCrate, old: &str, new: &str) {
    let manifest = scratch.read("Cargo.toml");
    assert!(manifest.contains(old), "{manifest}");
    scratch.write("Cargo.toml", manifest.replace(old, new));
}

fn errors(operation: Operation, scratch: &ScratchCrate) -> Vec<&'static str> {
    let report = operation.run_in(scratch.root());
    let errors = report.findings().iter().filter(|it| it.is_error());
    errors.map(|it| it.code).collect()
}

fn dependencies(scratch: &ScratchCrate) -> BTreeSet<String> {
    let tree = stdout_of(scratch.cargo("tree").args(["--prefix", "none"]));
    let names = tree.lines().filter_map(|line| line.split(' ').next());
    names.map(str::to_owned).collect()
}

#[test]
fn cargo_compiles_no_reader_of_types_and_still_refuses_a_wrong_one() {
    let scratch = pinned("cargo", SAXPY);
    edit_manifest(&scratch, r#", features = ["cpu", "half", "load"]"#, "");
    let with_pin = dependencies(&scratch);
    edit_manifest(
        &scratch,
        r#"features = ["cpu"]"#,
        "default-features = false",
    );
    let without_pin = dependencies(&scratch);
    for name in ["gimli", "cpp_demangle", "jobserver", "registry-pin"] {
        assert!(with_pin.contains(name), "{name}: {with_pin:?}");
        assert!(!without_pin.contains(name), "{name}: {without_pin:?}");
    }

    stdout_of(&mut scratch.cargo("check"));
    for (old, new, error) in [
        ("a: f32", "a: u32", "error[arg-type]"),
        ("objects =", "lock = false\nobjects =", "feature `pin`"),
    ] {
        edit_manifest(&scratch, old, new);
        let output = run(&mut scratch.cargo("check"));
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains(error), "{said}");
    }
}

#[test]
fn a_file_that_was_absent_when_the_keys_changed_is_read_once_it_is_back() {
    let scratch = pinned("absent", &format!("{SAXPY}embed = false\n"));
    let lock = scratch.read("kernels.lock");
    scratch.remove(OBJECT);
    kernels(scratch.root(), &["accept"], 0);
    assert_eq!(scratch.read("kernels.lock"), lock);

    edit_manifest(&scratch, "embed =", "symbols = ['s*']\nembed =");
    kernels(scratch.root(), &["accept"], 0);
    kernels(scratch.root(), &["accept"], 0);
    assert!(errors(Operation::BuildWithoutPin, &scratch).is_empty());

    put_the_object(&scratch);
    let refused = errors(Operation::BuildWithoutPin, &scratch);
    assert_eq!(refused, ["outdated-lock"]);
    assert!(errors(Operation::Build, &scratch).is_empty());
    kernels(scratch.root(), &["accept"], 0);
    assert!(errors(Operation::BuildWithoutPin, &scratch).is_empty());
}

#[test]
fn a_pattern_that_fits_an_entry_is_right_though_its_file_is_absent() {
    let metadata = SAXPY.replace("objects =", "generate = ['s*']\nobjects =");
    let scratch = pinned("absent-match", &format!("{metadata}embed = false\n"));
    scratch.remove(OBJECT);
    for operation in [Operation::Audit, Operation::BuildWithoutPin] {
        assert!(errors(operation, &scratch).is_empty());
    }
}

#[test]
fn two_entries_for_one_symbol_keep_their_own_limits_while_its_file_is_absent() {
    let metadata = "[package.metadata.kernel-registry]\nobjects = ['triton/gfx942.hsaco']\n\
                    kernels.tile = { triton = true, embed = false }\n\
                    kernels.unheld = { symbol = 'tile', allow = ['triton'], embed = false }\n";
    let scratch = with_tritons_objects("two-entries", metadata);
    scratch.remove("triton/gfx942.hsaco");
    for operation in [Operation::Audit, Operation::BuildWithoutPin] {
        assert!(errors(operation, &scratch).is_empty());
    }
}

#[test]
fn an_entry_that_stops_embedding_gains_no_code_from_an_absent_file() {
    let metadata = SAXPY.replace("saxpy.hsaco", "*") + "embed = false\n";
    let scratch = pinned("stops-embedding", &metadata);
    scratch.copy(&fixture("saxpy/gfx90a.hsaco"), "kernels/other.hsaco");
    kernels(scratch.root(), &["accept"], 0);
    scratch.remove(OBJECT);
    let second = "[package.metadata.kernel-registry.kernels.second]\nsymbol = 'saxpy'\n";
    scratch.write_manifest(&format!("{metadata}{second}"));
    kernels(scratch.root(), &["accept"], 0);

    scratch.write_manifest(&format!("{metadata}{second}embed = false\n"));
    for operation in [Operation::Audit, Operation::BuildWithoutPin] {
        assert!(errors(operation, &scratch).is_empty());
    }
}

#[test]
fn a_new_file_does_not_hide_behind_the_pin_of_an_absent_one() {
    let metadata = SAXPY.replace("saxpy.hsaco", "*") + "embed = false\n";
    let scratch = pinned("hidden", &metadata);
    scratch.remove(OBJECT);
    let other = Kernel::new("saxpy").value(4).value(4).pointer().pointer();
    let object = CodeObject::new("gfx1100").kernel(other.code(&[0xff; 8]));
    scratch.write("kernels/upgrade.hsaco", object.build());
    assert_eq!(errors(Operation::Audit, &scratch), ["duplicate-symbol"]);
}

#[test]
fn only_an_embedded_kernel_of_tritons_needs_its_json() {
    let metadata = "[package.metadata.kernel-registry]\nobjects = ['triton/gfx942.hsaco']\n\
                    kernels.tile = { triton = true, embed = false }\n\
                    kernels.unheld = { symbol = 'tile', allow = ['triton'] }\n";
    let scratch = with_tritons_objects("no-json", metadata);
    scratch.remove("triton/gfx942.json");
    assert!(errors(Operation::BuildWithoutPin, &scratch).is_empty());
    edit_manifest(&scratch, ", embed = false", "");
    assert_eq!(
        errors(Operation::BuildWithoutPin, &scratch),
        ["missing-file"]
    );
}

#[test]
fn cargo_watches_for_the_intermediate_code_of_tritons_objects() {
    let metadata = "[package.metadata.kernel-registry]\nobjects = ['triton/gfx942.hsaco']\n\
                    kernels.tile = { triton = true }\n";
    let scratch = with_tritons_objects("ttir", metadata);
    let report = Operation::BuildWithoutPin.run_in(scratch.root());
    let watched = &report.dependencies.watched;
    assert!(watched.contains("triton"), "{watched:?}");
}
