//! Each `help` is applied as it is written, in each way that it names, and its finding must go.

mod arguments;
mod case;
mod files;
mod generate;
mod kernels;
mod lock;
mod manifest;
mod replacements;
mod rustc;
mod sources;
mod triton;

use std::collections::BTreeSet;
use std::fs;

use test_support::repository;

use case::{Case, check_all};

fn with_made_up_binaries() -> Vec<Case> {
    let tables = [
        manifest::cases(),
        files::cases(),
        generate::cases(),
        kernels::cases(),
        lock::cases(),
        triton::cases(),
    ];
    tables.into_iter().flatten().collect()
}

fn with_sources() -> Vec<Case> {
    let tables = [arguments::cases(), replacements::cases(), sources::cases()];
    tables.into_iter().flatten().collect()
}

#[test]
fn on_manifests_binaries_and_locks() {
    check_all(with_made_up_binaries());
}

#[test]
#[ignore = "needs clang"]
fn on_sources_and_their_types() {
    check_all(with_sources());
}

#[test]
#[ignore = "needs clang"]
fn from_rustc() {
    check_all(rustc::cases());
}

#[test]
fn every_finding_of_the_manual_has_a_case() {
    let manual = fs::read_to_string(repository().join("docs/findings.md")).unwrap();
    let mut documented = BTreeSet::new();
    for row in manual.lines().filter(|line| line.starts_with("| `")) {
        let first_cell = row.split('|').nth(1).unwrap();
        documented.extend(case::quotes(first_cell));
    }
    assert!(documented.contains("arg-size"), "{documented:?}");

    let tables = [with_made_up_binaries(), with_sources(), rustc::cases()];
    let tested: BTreeSet<&str> = tables.iter().flatten().map(|case| case.code).collect();
    documented.retain(|code| !tested.contains(code));
    assert!(documented.is_empty(), "no case for {documented:?}");
}
