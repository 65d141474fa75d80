//! Crates that a test writes and builds, as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::repository;

/// A crate under `target/scratch`. All share one target folder, so dependencies build once.
pub struct ScratchCrate {
    root: PathBuf,
}

impl ScratchCrate {
    /// An empty folder. `name` must be unique among all tests.
    pub fn empty(name: &str) -> Self {
        let root = repository().join("target/scratch").join(name);
        if root.exists() {
            fs::remove_dir_all(&root).expect("the last run's folder can be removed");
        }
        fs::create_dir_all(&root).expect("the target folder is writable");
        Self { root }
    }

    /// A binary crate that depends on this checkout with all features, and whose `Cargo.toml`
    /// starts with `metadata`, so that line numbers in snapshots are those of the test's text.
    pub fn new(name: &str, metadata: &str) -> Self {
        let scratch = Self::empty(name);
        scratch.write_manifest(metadata);
        scratch.write("build.rs", "fn main() {\n    registry_build::audit();\n}\n");
        scratch.write(
            "src/main.rs",
            "registry_runtime::kernel_registry!();\n\nfn main() {}\n",
        );
        // The workspace's versions are already downloaded.
        scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
        scratch
    }

    /// Writes `Cargo.toml` again, with other `metadata`.
    pub fn write_manifest(&self, metadata: &str) {
        let name = self.root.file_name().expect("a name").display();
        let repository = repository().display();
        let manifest = format!(
            r#"{metadata}
[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[dependencies]
bytemuck = {{ version = "1", features = ["derive"] }}
half = {{ version = "2", default-features = false }}
registry-runtime = {{ path = '{repository}/registry-runtime', features = ["cpu", "half", "load"] }}

[build-dependencies]
registry-build = {{ path = '{repository}/registry-build', features = ["cpu"] }}

[workspace]
"#
        );
        self.write("Cargo.toml", manifest);
    }

    /// The crate's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().expect("a folder")).expect("the folder is writable");
        fs::write(path, content).expect("the folder is writable");
    }

    /// Copies a file into the crate.
    pub fn copy(&self, from: &Path, path: &str) {
        self.write(path, fs::read(from).expect("the file to copy exists"));
    }

    /// Copies a folder, and all below it, into the crate.
    pub fn copy_folder(&self, from: &Path, path: &str) {
        for entry in fs::read_dir(from).expect("the folder to copy exists") {
            let entry = entry.expect("the folder can be listed");
            let path = format!("{path}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                self.copy_folder(&entry.path(), &path)
            } else {
                self.copy(&entry.path(), &path)
            }
        }
    }

    /// Removes a file of the crate.
    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).expect("the file exists");
    }

    /// Reads a text file of the crate.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).expect("the file exists")
    }

    /// Builds the crate, which must succeed, and returns the path of its program.
    pub fn build(&self) -> PathBuf {
        crate::stdout_of(&mut self.cargo("build"));
        let program = target_folder()
            .join("debug")
            .join(self.root.file_name().expect("a name"));
        program.with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// `cargo SUBCOMMAND`, to be run in the crate.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        scratch_target(command.arg(subcommand).current_dir(&self.root));
        command
    }
}

/// Has any Cargo that `command` runs build into the scratch crates' target folder.
pub fn scratch_target(command: &mut Command) -> &mut Command {
    command
        .env("CARGO_TARGET_DIR", target_folder())
        .env("CARGO_TERM_COLOR", "never")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env_remove("OUT_DIR")
        .env_remove("KERNEL_REGISTRY_RECORD")
}

fn target_folder() -> PathBuf {
    repository().join("target/scratch/.target")
}
