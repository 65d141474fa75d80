//! `inspect --format json`, beside the vendors' tools.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use test_support::{corpus, has_corpus};

use super::{kernels_in_notes, list};
use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels};

/// A cost, and the sorted name of every kernel of every object or module.
type Listing = (Cost, Vec<String>);

pub fn amd(size: Size) -> Vec<Line> {
    let beside_llvm = |id, rounds| compare(rounds, id, "code_objects", llvm, 10.0);
    if size == Size::Smoke {
        return vec![beside_llvm("A6", 1)];
    }
    let mut lines = vec![beside_llvm("A1", 31), beside_llvm("A6", 31)];
    if has_corpus("G1") {
        lines.push(beside_llvm("G1", 7));
    } else {
        eprintln!("G1 is left out: run .ci/fetch-corpus --large");
    }
    lines
}

pub fn nvidia(size: Size) -> Vec<Line> {
    vec![compare(
        size.rounds(31),
        "N4",
        "ptx_modules",
        cuobjdump,
        2.0,
    )]
}

fn compare(rounds: usize, id: &str, parts: &str, peer: fn(&Path) -> Listing, times: f64) -> Line {
    let file = corpus(id);
    let mut inspect = Command::new(cargo_kernels());
    inspect.args(["inspect", "--format", "json"]).arg(&file);
    let ours = || {
        let (cost, json) = measure::command(&inspect);
        let report: Value = serde_json::from_str(&json).unwrap();
        let kernels = list(&report, parts)
            .iter()
            .flat_map(|part| list(part, "kernels"));
        (
            cost,
            sorted(kernels.map(|kernel| kernel["name"].as_str().unwrap())),
        )
    };
    let walls = measure::by_turns(rounds, ours, || peer(&file)).map(|cost| cost.wall);
    Line::new(
        format!("inspect {id}"),
        Unit::Seconds,
        walls,
        Goal::Faster(times),
    )
}

fn llvm(file: &Path) -> Listing {
    // The objects are written beside the file.
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(file, folder.path().join("library")).unwrap();
    let mut extract = Command::new("llvm-objdump-22");
    let (mut cost, _) = measure::command(
        extract
            .args(["--offloading", "library"])
            .current_dir(&folder),
    );

    let names = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let objects = names.filter(|name| name.to_string_lossy().contains("amdgcn"));
    let mut print = Command::new("llvm-readobj-22");
    let (printing, notes) =
        measure::command(print.arg("--notes").args(objects).current_dir(&folder));
    cost += printing;
    (cost, sorted(kernels_in_notes(&notes)))
}

fn cuobjdump(file: &Path) -> Listing {
    let (cost, ptx) = measure::command(Command::new(corpus("cuobjdump")).arg("-ptx").arg(file));
    let entries = ptx.lines().filter_map(|line| line.split_once(".entry "));
    (
        cost,
        sorted(entries.map(|(_, name)| name.trim_end_matches(['(', ')']))),
    )
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    assert!(!names.is_empty(), "no kernel was found");
    names.sort();
    names
}
