//! Mistakes that show in `Cargo.toml` alone.

use std::error::Error;
use std::io;

use insta::assert_snapshot;
use registry_build::{Audit, ErrorKind};
use test_operations::Operation;

use crate::package::{OBJECTS, Package, SAXPY, saxpy};

#[test]
fn every_bad_value_is_reported_at_once() {
    let keys = "objects = \"a.hsaco\"\ntargets = [\"gfx110\", 7]\nlokc = false\nsources.a.code-object-version = 3";
    let kernels = r#"a = { args = ["u32", "n: usize", "x: *f32", "y: &[f32]"] }
b = { symbol = "b", symbols = ["b*"], launch = { threads = ["n"] } }
c = "c""#;
    assert_snapshot!(Package::new(keys, kernels).refusal());
}

#[test]
fn keys_that_contradict_each_other() {
    let keys = "lock = false\nsources.a.prebuilt = \"out\"\nlibraries.blas.optional = true";
    let kernels = r#"my-kernel = {}
registry = {}
vectorAdd = { replaces = "bals", allow = ["arg-size"] }
vector_add = { args = ["n: u32", "n: f32"], embed = false }"#;
    assert_snapshot!(Package::new(keys, kernels).refusal());
}

#[test]
fn a_safe_kernel_must_state_everything() {
    let kernels = r#"bare = { unsafe-assume-safe = true }
raw = { args = ["a: f32", "x: *const f32", "y: &mut [c_void; a]"], launch = { threads = ["m"], block = [64] }, unsafe-assume-safe = true }
unpromised = { args = ["x: &[f32; 4]"] }
family = { symbols = ["f*"], args = [], launch = { threads = [1], block = [1] }, unsafe-assume-safe = true }"#;
    let package = Package::saxpy();
    package.declare(OBJECTS, kernels);
    assert_snapshot!(package.refusal());
}

#[test]
fn a_mistake_in_one_entry_does_not_hide_what_is_wrong_with_another() {
    let package = Package::saxpy();
    let lock = package.read("kernels.lock");
    let wrong_size = SAXPY.replace("n: u32", "n: u64");
    package.declare(
        OBJECTS,
        &format!("typo = {{ smybol = 'saxpy' }}\n{wrong_size}\nabsent = {{}}"),
    );
    assert_eq!(
        package.codes(Operation::Build),
        [
            "error[unknown-key]",
            "error[arg-size]",
            "error[missing-symbol]"
        ]
    );

    package.declare(OBJECTS, "saxpy = { smybol = 'saxpy' }");
    package.refusal();
    assert_eq!(package.read("kernels.lock"), lock);
}

#[test]
fn a_misspelt_table_is_named() {
    let package = Package::new(OBJECTS, SAXPY);
    package.write(
        "Cargo.toml",
        package
            .read("Cargo.toml")
            .replace("metadata.kernel-registry", "metadata.kernel_registry"),
    );
    let error = Audit::new(package.root()).run().unwrap_err().to_string();
    assert!(
        error.contains("Cargo.toml: it has no")
            && error.contains("rename `[package.metadata.kernel_registry]`"),
        "{error}"
    );
}

#[test]
fn the_way_it_is_saved_changes_nothing() {
    let package = Package::new(
        r#"objects = ["noyaux é/a b.hsaco"]"#,
        &SAXPY.replace("n: u32", "n: u64"),
    );
    package.object_at("noyaux é/a b.hsaco", "gfx1100", [saxpy()]);
    let (clean, text) = (package.refusal(), package.read("Cargo.toml"));
    package.write(
        "Cargo.toml",
        format!(
            "\u{feff}{}",
            text.replace(" = ", "\t=\t").replace('\n', "\r\n")
        ),
    );
    assert_eq!(package.refusal(), clean);

    package.write(
        "Cargo.toml",
        text.replace("n: u64", "n:\\tu32 ")
            .replace('\n', " # why\r\n"),
    );
    package.accept();
    assert!(
        package
            .read("kernels.lock")
            .contains(r#"path = "noyaux é/a b.hsaco""#)
    );
    assert_eq!(package.codes(Operation::Build), [""; 0]);
}

#[test]
fn a_long_line_is_cut_around_the_mistake() {
    let args = (0..40).map(|i| {
        if i == 20 {
            "é: u32".into()
        } else {
            format!("a{i}: u32")
        }
    });
    let package = Package::saxpy();
    package.declare(
        OBJECTS,
        &format!("k = {{ args = {:?} }}", Vec::from_iter(args)),
    );
    assert_snapshot!(package.refusal());
}

#[test]
fn an_audit_that_cannot_run_says_which_kind_of_error_that_is() {
    let package = Package::new("", "");
    let error = || Audit::new(package.root()).run().unwrap_err();

    package.write("Cargo.toml", "[package]\nname = 'plain'\n");
    assert_eq!(error().kind(), ErrorKind::NoKernelTable);
    assert!(error().source().is_none());

    package.write("Cargo.toml", "[package");
    assert_eq!(error().kind(), ErrorKind::UnreadableManifest);
    assert!(error().source().is_some());

    package.remove("Cargo.toml");
    let error = error();
    let cause: &io::Error = error.source().unwrap().downcast_ref().unwrap();
    assert_eq!(cause.kind(), io::ErrorKind::NotFound);
}
