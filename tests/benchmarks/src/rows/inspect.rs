//! `inspect --format json`, beside the vendors' tools.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use test_support::corpus;

use super::{extract_with_llvm, is_fetched, kernels_in_notes, list};
use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels};

/// A cost, and the sorted name of every kernel of every object or module.
type Listing = (Cost, Vec<String>);

pub fn amd(size: Size) -> Vec<Line> {
    let beside_llvm = |id, rounds| compare(rounds, id, None, "code_objects", llvm, 10.0);
    let by_name = |id, word, rounds| compare(rounds, id, Some(word), "code_objects", llvm, 2.0);
    if size == Size::Smoke {
        return vec![beside_llvm("A6", 1), by_name("A6", "symmetrize", 1)];
    }
    let mut lines = vec![beside_llvm("A1", 31), beside_llvm("A6", 31)];
    if is_fetched("A9") {
        lines.extend([beside_llvm("A9", 15), by_name("A9", "radix", 7)]);
    }
    if is_fetched("G1") {
        lines.push(beside_llvm("G1", 7));
    }
    lines
}

pub fn nvidia(size: Size) -> Vec<Line> {
    let rounds = size.rounds(31);
    vec![compare(rounds, "N4", None, "ptx_modules", cuobjdump, 2.0)]
}

/// With a `word`, only the kernels that have it in their name are listed.
fn compare(
    rounds: usize,
    id: &str,
    word: Option<&str>,
    parts: &str,
    peer: fn(&Path) -> Listing,
    times: f64,
) -> Line {
    let file = corpus(id);
    let mut work = format!("inspect {id}");
    let mut inspect = Command::new(cargo_kernels());
    inspect.args(["inspect", "--format", "json"]).arg(&file);
    if let Some(word) = word {
        work += &format!(" --kernel '*{word}*'");
        inspect.arg(format!("--kernel=*{word}*"));
    }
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
    let peer = || {
        let (cost, mut names) = peer(&file);
        names.retain(|name| word.is_none_or(|word| name.contains(word)));
        (cost, names)
    };
    let walls = measure::by_turns(rounds, ours, peer).map(|cost| cost.wall);
    Line::new(work, Unit::Seconds, walls, Goal::Faster(times))
}

fn llvm(file: &Path) -> Listing {
    let folder = tempfile::tempdir().unwrap();
    let (mut cost, objects) = extract_with_llvm(file, folder.path());
    let mut print = Command::new("llvm-readobj-22");
    let (printing, notes) = measure::command(print.arg("--notes").args(objects));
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
