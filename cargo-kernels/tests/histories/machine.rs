//! Runs the command, or a build's audit, on a copy of the package.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use test_operations::{Location, Operation};

use crate::package::save;

/// The package's folder. Its caches are all under `target`.
pub struct Machine(TempDir);

/// The `cargo-kernels` to test in place of this checkout's.
pub fn other_binary() -> Option<OsString> {
    std::env::var_os("HISTORY_BINARY")
}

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
        for path in files_under(self.root()) {
            save(&copy.root().join(&path), self.read(&path));
        }
        copy
    }

    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(self.root().join(path)).ok()
    }

    /// The JSON of `cargo kernels COMMAND`.
    pub fn run(&self, command: &str) -> Result<Value, String> {
        let binary = other_binary().unwrap_or(env!("CARGO_BIN_EXE_cargo-kernels").into());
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

    /// What a build script finds, in the form of the command's JSON.
    pub fn build_script(&self) -> Result<Value, String> {
        let location = Location::new(self.root(), &self.root().join("target/out"));
        let report = Operation::Build.run(&location);
        let report = report.map_err(|error| format!("NO REPORT: {error}"))?;
        let mut findings = Vec::new();
        for finding in report.findings() {
            findings.push(json!({
                "code": finding.code,
                "severity": finding.severity.to_string(),
                "message": finding.message,
            }));
        }
        let mut kernels = Vec::new();
        for (kernel, verdicts) in report.record.kernels.iter().zip(&report.verdicts) {
            let mut args = Vec::new();
            for verdict in verdicts {
                args.push(json!({ "outcome": verdict.outcome(), "unchecked": verdict.unchecked }));
            }
            kernels.push(json!({ "name": kernel.name, "args": args }));
        }
        Ok(json!({ "passed": report.passed(), "findings": findings, "kernels": kernels }))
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
