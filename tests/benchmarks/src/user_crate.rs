//! Crates as a user has them: default features, and Cargo's default profile.

use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::{ScratchCrate, repository, stdout_of};

use crate::measure::{self, Cost};

/// A library of kernels, and a program that prints how many there are.
pub fn new(name: &str, metadata: &str) -> ScratchCrate {
    let repository = repository().display();
    let scratch = with_manifest(
        name,
        &format!(
            "[dependencies]\n\
             registry-runtime = {{ path = '{repository}/registry-runtime' }}\n\
             [build-dependencies]\n\
             registry-build = {{ path = '{repository}/registry-build' }}\n\
             [package.metadata.kernel-registry]\n\
             {metadata}"
        ),
    );
    scratch.write("build.rs", "fn main() { registry_build::audit(); }");
    write_sources(&scratch, name);
    scratch
}

/// The library and the program of the package `name`.
pub fn write_sources(scratch: &ScratchCrate, name: &str) {
    scratch.write("src/lib.rs", "registry_runtime::kernel_registry!();");
    let count = format!("{}::REGISTRY.kernels().len()", name.replace('-', "_"));
    scratch.write(
        "src/main.rs",
        format!(r#"fn main() {{ print!("{{}}", {count}); }}"#),
    );
}

/// A package with no sources yet, and the workspace's versions of its dependencies.
pub fn with_manifest(name: &str, tables: &str) -> ScratchCrate {
    let scratch = ScratchCrate::empty(name);
    let package = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'");
    scratch.write("Cargo.toml", format!("{package}\n[workspace]\n{tables}"));
    scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    scratch
}

/// Writes the crate's `kernels.lock`.
pub fn accept(scratch: &ScratchCrate) {
    stdout_of(
        Command::new(crate::cargo_kernels())
            .arg("accept")
            .current_dir(scratch.root()),
    );
}

/// Where these crates are built, so that the dependencies of one serve the next.
pub fn target_folder() -> PathBuf {
    repository().join("target/scratch/.benchmarks")
}

/// `cargo ARGS` in the crate, with no compiler cache in between.
pub fn cargo(scratch: &ScratchCrate, target_folder: &Path, args: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(args).current_dir(scratch.root());
    cargo
        .env("CARGO_TARGET_DIR", target_folder)
        .env("RUSTC_WRAPPER", "");
    cargo.env_remove("CARGO_INCREMENTAL");
    cargo
}

/// Builds all that the crate depends on, so that no measurement pays for it.
pub fn build_dependencies(scratch: &ScratchCrate) {
    stdout_of(&mut cargo(scratch, &target_folder(), &["build"]));
}

/// Builds the crate's script and library anew. Returns that cost, and what its program prints.
pub fn rebuild_library(scratch: &ScratchCrate) -> (Cost, String) {
    let cargo = |args: &[&str]| cargo(scratch, &target_folder(), args);
    let name = scratch.root().file_name().unwrap().to_str().unwrap();
    stdout_of(&mut cargo(&["clean", "-p", name]));
    let (cost, _) = measure::command(&cargo(&["build", "--lib"]));
    (cost, stdout_of(&mut cargo(&["run"])))
}
