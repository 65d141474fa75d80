//! `add` and `audit` of all kernels of a large library, beside `inspect --uses`, which only follows
//! their code. An audit does that once, and `add` does it before its own audit too.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::Value;
use test_support::{ScratchCrate, corpus};

use super::{is_fetched, list};
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels, measure, user_crate};

pub fn run(size: Size) -> Vec<Line> {
    let id = size.pick("G1", "A6");
    if !is_fetched(id) {
        return Vec::new();
    }
    let (program, library) = (cargo_kernels(), corpus(id));
    let package = user_crate::new("benchmark-whole-library", "");
    let manifest = package.read("Cargo.toml");
    let run = |args: &[&str]| {
        measure::command(
            Command::new(&program)
                .args(args)
                .current_dir(package.root()),
        )
    };
    let library = library.to_str().unwrap();
    let inspect = || run(&["inspect", "--uses", "--format", "json", library]);
    let add = || {
        package.write("Cargo.toml", &manifest);
        _ = fs::remove_file(package.root().join("kernels.lock"));
        _ = fs::remove_dir_all(package.root().join("kernels"));
        (run(&["add", library]).0, ())
    };
    let audit = || (run(&["audit"]).0, ());
    let peer = || (inspect().0, ());

    let of_add = measure::by_turns(size.rounds(3), add, peer);
    let of_audit = measure::by_turns(size.rounds(3), audit, peer);
    // `add` leaves out what cannot be launched, such as the empty instances of a template.
    let pinned = pinned_symbols(&package);
    assert!(!pinned.is_empty() && pinned.is_subset(&listed_symbols(&inspect().1)));

    let line = |name, costs: [measure::Cost; 2], times| {
        let work = format!("{name} of {id}, {} symbols", pinned.len());
        let walls = costs.map(|cost| cost.wall);
        Line::new(work, Unit::Seconds, walls, Goal::AtMost(times))
    };
    vec![line("add", of_add, 4.0), line("audit", of_audit, 2.0)]
}

fn pinned_symbols(package: &ScratchCrate) -> BTreeSet<String> {
    let lock: toml::Table = package.read("kernels.lock").parse().unwrap();
    let kernels = lock["kernels"].as_table().unwrap().values();
    let symbols = kernels.flat_map(|kernel| kernel["symbols"].as_array().unwrap());
    symbols.map(|it| it.as_str().unwrap().to_owned()).collect()
}

fn listed_symbols(json: &str) -> BTreeSet<String> {
    let report: Value = serde_json::from_str(json).unwrap();
    let objects = list(&report, "code_objects").iter();
    let kernels = objects.flat_map(|object| list(object, "kernels"));
    let names = kernels.map(|kernel| kernel["name"].as_str().unwrap());
    names.map(str::to_owned).collect()
}
