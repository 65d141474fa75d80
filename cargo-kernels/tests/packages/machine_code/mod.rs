//! Declarations against the machine code of stripped kernels, where nothing else tells their types.

mod const_cast;
mod false_metadata;
mod libraries;
mod limits;
mod saxpy;
mod structs;

use serde_json::Value;
use test_support::{ScratchCrate, run};

use crate::{command, finish};

/// What `cargo kernels audit` reports, whether or not it passes.
fn audit(scratch: &ScratchCrate) -> Value {
    let run = finish(&mut command(scratch.root(), &["audit", "--format", "json"]));
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"))
}

/// The audit's finding, of which there must be just one.
#[track_caller]
fn only_finding(scratch: &ScratchCrate) -> Value {
    match audit(scratch)["findings"].as_array().unwrap().as_slice() {
        [finding] => finding.clone(),
        findings => panic!("{findings:#?}"),
    }
}

/// What the finding's help quotes in backticks.
fn quotes_of_the_help(finding: &Value) -> Vec<&str> {
    let help = finding["fix"].as_str().unwrap();
    help.split('`').skip(1).step_by(2).collect()
}

/// What `cargo build` says. It must succeed or fail as `succeeds` has it.
#[track_caller]
fn build(scratch: &ScratchCrate, succeeds: bool) -> String {
    let output = run(&mut scratch.cargo("build"));
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), succeeds, "{stderr}");
    stderr
}

#[track_caller]
fn edit_manifest(scratch: &ScratchCrate, old: &str, new: &str) {
    let manifest = scratch.read("Cargo.toml");
    assert_has(&manifest, &[old]);
    scratch.write("Cargo.toml", manifest.replacen(old, new, 1));
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}
