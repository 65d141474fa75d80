//! Runs the command, or a build's audit, on a copy of the package.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use test_operations::{Location, Operation, Report};

use crate::package::save;

/// The package's folder. Its caches are all under `target`.
pub struct Machine(TempDir);

/// The content of each of a package's files, by its path.
pub type Snapshot = BTreeMap<String, Vec<u8>>;

impl Machine {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("history-").unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// A machine that has the same files, and has never built anything.
    pub fn clean_copy(&self) -> Self {
        let copy = Self::new();
        copy.restore(&self.snapshot());
        copy
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::new();
        for path in files_under(self.root()) {
            let bytes = self.read(&path).unwrap();
            snapshot.insert(path, bytes);
        }
        snapshot
    }

    pub fn restore(&self, snapshot: &Snapshot) {
        for path in files_under(self.root()).iter().chain(snapshot.keys()) {
            save(&self.root().join(path), snapshot.get(path));
        }
    }

    pub fn remove(&self, path: &str) {
        save(&self.root().join(path), None::<&str>);
    }

    pub fn lock(&self) -> Option<String> {
        fs::read_to_string(self.root().join("kernels.lock")).ok()
    }

    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(self.root().join(path)).ok()
    }

    /// The JSON of `cargo kernels COMMAND`.
    pub fn run(&self, command: &str) -> Result<Value, String> {
        let binary = std::env::var_os("HISTORY_BINARY");
        let binary = binary.unwrap_or(env!("CARGO_BIN_EXE_cargo-kernels").into());
        let output = test_support::run(
            Command::new(binary)
                .arg("kernels")
                .args(command.split(' '))
                .args(["--format", "json"])
                .current_dir(self.root())
                .env("CARGO", env!("CARGO"))
                .env("CARGO_TARGET_DIR", self.root().join("target")),
        );
        let stderr = String::from_utf8_lossy(&output.stderr);
        let report: Value = serde_json::from_slice(&output.stdout)
            .map_err(|_| format!("NO REPORT: {}\n{stderr}", output.status))?;
        if report["passed"] != output.status.success() {
            return Err(format!("WRONG STATUS: {} for {report}", output.status));
        }
        Ok(report)
    }

    pub fn run_operation(&self, operation: Operation) -> Result<Report, String> {
        let location = Location::new(self.root(), &self.root().join("target/out"));
        let report = operation.run(&location);
        report.map_err(|error| format!("NO REPORT: {error}"))
    }
}

/// The path of each file of the package at `root`, in order.
pub fn files_under(root: &Path) -> Vec<String> {
    let mut files = Vec::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).unwrap() {
            let path = format!("{folder}{}", entry.unwrap().file_name().display());
            if root.join(&path).is_file() {
                files.push(path);
            } else if path != "target" {
                folders.push(path + "/");
            }
        }
    }
    files.sort();
    files
}
