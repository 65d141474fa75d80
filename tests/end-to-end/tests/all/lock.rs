//! `kernels.lock` as a file: what it says of a change, and how it may be saved or damaged.

use insta::assert_snapshot;
use registry_model::lock::Lock;
use registry_pin::changes::between_locks;
use test_builders::Kernel;
use test_operations::Operation;
use test_support::{fixture, stdout_of};

use crate::package::{OBJECTS, Package, SAXPY, like_saxpy, saxpy};

const NONE: [&str; 0] = [];

#[test]
fn a_changed_signature_is_told_from_changed_code() {
    let package = Package::new(OBJECTS, "k = {}");
    package.object("gfx90a", [Kernel::new("k").pointer().value(4)]);
    package.accept();
    package.object("gfx90a", [Kernel::new("k").pointer().value(8)]);
    assert_snapshot!(package.run(Operation::Audit).to_string());
}

#[test]
fn every_other_difference_fails_the_build_too() {
    let changes: [&dyn Fn(&Package); 5] = [
        &|package| package.object("gfx1201", [saxpy()]),
        &|package| package.remove("kernels/gfx90a.hsaco"),
        &|package| package.declare(OBJECTS, ""),
        &|package| {
            package.declare(
                OBJECTS,
                &format!("{SAXPY}\nagain = {{ symbol = \"saxpy\" }}"),
            )
        },
        &|package| {
            package.remove("kernels/gfx90a.hsaco");
            package.object_at("kernels/moved.hsaco", "gfx90a", [saxpy()]);
        },
    ];
    for change in changes {
        let package = Package::saxpy();
        let before = package.read("kernels.lock");
        change(&package);
        assert_eq!(package.codes(Operation::Build), ["error[outdated-lock]"]);
        assert_eq!(
            package.read("kernels.lock"),
            before,
            "a build never writes the lock"
        );
        package.accept();
        assert_eq!(package.codes(Operation::Build), NONE);
    }
}

#[test]
fn an_object_with_no_declared_kernel_is_not_pinned() {
    let package = Package::saxpy();
    package.object("gfx1201", [like_saxpy("undeclared")]);
    assert_eq!(package.codes(Operation::Build), NONE);
}

#[test]
fn the_way_it_is_saved_changes_nothing() {
    let package = Package::saxpy();
    let clean = package.read("kernels.lock");
    let shouted = clean
        .lines()
        .map(|line| match line.strip_prefix("sha256 = \"") {
            Some(digest) => format!(
                "sha256\t=\t\"0x{} # checked\r\nfrom-a-later-release = 1\r\n",
                digest.to_uppercase()
            ),
            None => format!("{line}\r\n"),
        });
    package.write(
        "kernels.lock",
        format!("\u{feff}{}", shouted.collect::<String>()),
    );
    assert_eq!(package.codes(Operation::Build), NONE);
    package.accept();
    assert_eq!(package.read("kernels.lock"), clean);
}

#[test]
fn a_damaged_lock_is_explained_and_never_overwritten() {
    let package = Package::saxpy();
    let clean = package.read("kernels.lock");
    let mut messages = Vec::new();
    for damaged in [
        clean.replacen("size = 4", "\n<<<<<<< HEAD\nsize = 4", 1),
        clean.replace("\nversion = 2", "\nversion = 3"),
        clean.replace("\nversion = 2", ""),
        clean.replacen("offset = 0", "offset = \"0\"", 1),
        clean.replacen("sha256 = \"", "sha256 = \"x\" # ", 1),
        String::new(),
        "version = 4\n[[package]]\nname = 'of Cargo'\n".to_owned(),
    ] {
        package.write("kernels.lock", &damaged);
        messages.extend(
            package
                .refusal()
                .lines()
                .filter(|line| line.contains(" = "))
                .map(str::to_owned),
        );
        assert_eq!(package.read("kernels.lock"), damaged);
    }
    assert_snapshot!(messages.join("\n"));
}

#[test]
fn with_lock_false_none_is_read_or_written() {
    let package = Package::new(&format!("{OBJECTS}\nlock = false"), SAXPY);
    package.object("gfx90a", [saxpy()]);
    package.accept();
    assert!(!package.root().join("kernels.lock").exists());
    assert_eq!(package.codes(Operation::Build), NONE);
}

#[test]
fn a_lock_of_format_1_opens_whole() {
    let package = Package::new("", "");
    package.copy_folder(&fixture("lock-format-1"), ".");
    package.write_manifest(&package.read("manifest.toml"));
    let committed = package.read("kernels.lock");
    assert_eq!(package.codes(Operation::Docs), NONE);
    assert_eq!(package.codes(Operation::Build), NONE);
    stdout_of(&mut package.cargo("check"));

    // Its library, its types and one object are known only from the lock itself.
    package.accept();
    let written = Lock::parse(&package.read("kernels.lock")).unwrap();
    let committed = Lock::parse(&committed).unwrap();
    assert_eq!(between_locks(&committed, &written), []);
}

#[test]
fn a_set_that_starts_with_a_caret_leaves_its_characters_out() {
    let package = Package::saxpy();
    package.write("kernels/junk.hsaco", "no code object");
    package.declare("objects = ['kernels/[^j]*']", SAXPY);
    assert_eq!(package.codes(Operation::Build), NONE);
}
