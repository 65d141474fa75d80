//! `add` writes dependencies that another machine can build.

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::{ScratchCrate, fixture};

use crate::add::new_crate;
use crate::{finish, kernels};

const PACKAGE: &str = "[package]\nname = \"k\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";

/// A workspace with these `shared` dependencies, whose member `crates/k` has `own` in its manifest.
fn workspace(name: &str, shared: &str, own: &str) -> ScratchCrate {
    let scratch = ScratchCrate::empty(name);
    let root = "[workspace]\nmembers = [\"crates/k\"]\nexclude = [\"vendor\"]\nresolver = \"3\"\n";
    scratch.write(
        "Cargo.toml",
        format!("{root}[workspace.dependencies]\n{shared}\n"),
    );
    scratch.write("crates/k/Cargo.toml", format!("{PACKAGE}{own}\n"));
    scratch.write("crates/k/src/lib.rs", "");
    for name in ["registry-runtime", "registry-build"] {
        let manifest = PACKAGE.replace("\"k\"", &format!("{name:?}"));
        scratch.write(&format!("vendor/{name}/Cargo.toml"), manifest);
        scratch.write(&format!("vendor/{name}/src/lib.rs"), "");
    }
    scratch
}

/// The member's manifest after `add`. The audit has Cargo read it again.
fn after_add(scratch: &ScratchCrate, file: &Path) -> String {
    let member = scratch.root().join("crates/k");
    kernels(&member, &["add", file.to_str().unwrap()], 0);
    kernels(&member, &["audit"], 0);
    scratch.read("crates/k/Cargo.toml")
}

#[test]
fn what_the_package_or_its_workspace_has_comes_first() {
    for (shared, own, expected) in [
        (
            "registry-runtime.git = 'file:///r'\nregistry-build.git = 'file:///r'",
            "",
            "registry-runtime = { workspace = true }\n\n[build-dependencies]\nregistry-build = { workspace = true }",
        ),
        (
            "gpu = { package = 'registry-runtime', git = 'file:///r' }",
            "[dependencies]\ngpu = { workspace = true, features = ['half'] }",
            "registry-build = { git = 'file:///r', default-features = false }",
        ),
        (
            "registry-runtime = { path = 'vendor/registry-runtime', version = '0.1' }",
            "",
            "registry-build = { path = \"../../vendor/registry-build\", default-features = false }",
        ),
        (
            "",
            "[dev-dependencies]\ngpu = { package = 'registry-runtime', git = 'file:///r', tag = 'v1', features = ['cpu'] }",
            "gpu = { package = 'registry-runtime', git = 'file:///r', tag = 'v1' }\n\n[build-dependencies]\n\
             registry-build = { git = 'file:///r', tag = 'v1', default-features = false }",
        ),
        (
            "",
            "[dependencies]\nregistry-runtime = '0.1'",
            "registry-build = { path = ",
        ),
    ] {
        let scratch = workspace("add-dependencies-own", shared, own);
        let manifest = after_add(&scratch, &fixture("saxpy/gfx1100.hsaco"));
        assert!(manifest.contains(expected), "{manifest}");
        assert!(manifest.contains(own), "{manifest}");
        let build = manifest.lines().find(|it| it.starts_with("registry-build"));
        assert!(!build.unwrap().contains("version"), "{manifest}");
    }
}

#[test]
fn an_installed_command_names_the_commit_that_it_came_from() {
    let scratch = new_crate("add-dependencies-installed");
    let built = Path::new(env!("CARGO_BIN_EXE_cargo-kernels"));
    let installed = scratch
        .root()
        .join("root/bin")
        .join(built.file_name().unwrap());
    fs::create_dir_all(installed.parent().unwrap()).unwrap();
    // A copy could not be run while another test's child process still holds it open.
    fs::hard_link(built, &installed).unwrap();
    // As Cargo 1.95 writes it. `.ci/ecosystem` has the real Cargo install the command.
    let version = env!("CARGO_PKG_VERSION");
    scratch.write(
        "root/.crates.toml",
        format!("[v1]\n\"cargo-kernels {version} (git+file:///r?branch=next#0123abc)\" = [\"cargo-kernels\"]\n"),
    );
    let mut add = Command::new(installed);
    add.arg("add").arg(fixture("saxpy/gfx1100.hsaco"));
    let run = finish(add.current_dir(scratch.root()));
    assert_eq!(run.status, 0, "{run:?}");
    let manifest = scratch.read("Cargo.toml");
    let source = "= { git = \"file:///r\", rev = \"0123abc\"";
    assert_eq!(manifest.matches(source).count(), 3, "{manifest}");
}

#[test]
#[ignore = "needs clang"]
fn a_source_turns_the_feature_pin_on() {
    let off = "registry-build = { git = 'file:///r', default-features = false }";
    for (shared, expected) in [
        (
            "registry-runtime.git = 'file:///r'",
            "default-features = false, features = [\"pin\"",
        ),
        (off, "workspace = true, features = [\"pin\""),
    ] {
        let scratch = workspace("add-dependencies-pin", shared, "");
        assert!(!after_add(&scratch, &fixture("saxpy/gfx1100.hsaco")).contains("\"pin\""));
        scratch.write(
            "crates/k/fill.hip",
            "__global__ void fill(int* y) { *y = 1; }",
        );
        let manifest = after_add(&scratch, Path::new("fill.hip"));
        assert!(manifest.contains(expected), "{manifest}");
    }
}
