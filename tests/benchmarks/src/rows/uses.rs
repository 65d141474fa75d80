//! `inspect --uses`, beside a disassembler that only prints the same code.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use test_support::{corpus, stdout_of};

use super::{extract_with_llvm, is_fetched, kernels_in_notes, list};
use crate::measure;
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels};

pub fn run(size: Size) -> Vec<Line> {
    let assembly = corpus("A8").join(size.pick("", "gfx942/all_reduce.co"));
    let mut lines = compare("A8", &assembly, &code_objects_at(&assembly));

    // No small library can stand in for G1: LLVM 22 cannot disassemble A2's gfx940, for one.
    if size == Size::Full && is_fetched("G1") {
        let folder = tempfile::tempdir().unwrap();
        let (_, objects) = extract_with_llvm(&corpus("G1"), folder.path());
        lines.extend(compare("G1", &corpus("G1"), &objects));
    }
    lines
}

/// Ours reads `path`, and the peer the `objects` in it. One round is enough, as the peer is slow.
fn compare(id: &str, path: &Path, objects: &[PathBuf]) -> Vec<Line> {
    let mut inspect = Command::new(cargo_kernels());
    inspect.args(["inspect", "--uses", "--format", "json"]);
    inspect.arg(path);
    let ours = || {
        let (cost, json) = measure::command(&inspect);
        (cost, followed_kernels(&json))
    };

    let notes = stdout_of(Command::new("llvm-readobj-22").arg("--notes").args(objects));
    let mut kernels = Vec::from_iter(kernels_in_notes(&notes).map(str::to_owned));
    assert!(!kernels.is_empty(), "no kernel was found");
    kernels.sort();
    // The text is gigabytes long, and the peer should not pay for storing it.
    let mut disassemble = Command::new("sh");
    let script = "for list; do xargs -0 -a \"$list\" llvm-objdump-22 -d >/dev/null || exit; done";
    let folder = tempfile::tempdir().unwrap();
    disassemble.args(["-c", script, "sh"]);
    disassemble.args(list_by_processor(objects, folder.path()));
    let peer = || (measure::command(&disassemble).0, kernels.clone());

    let costs = measure::by_turns(1, ours, peer);
    vec![
        Line::new(
            format!("inspect --uses {id}"),
            Unit::Seconds,
            costs.map(|cost| cost.wall),
            Goal::Faster(2.0),
        ),
        Line::new(
            format!("inspect --uses {id}, peak memory"),
            Unit::Bytes,
            costs.map(|cost| cost.peak),
            Goal::Within(1e9),
        ),
    ]
}

/// Writes a list of the objects of each processor into `folder`. One run of `llvm-objdump` takes
/// all its files for code of the first one's processor, and crashes on that of another.
fn list_by_processor(objects: &[PathBuf], folder: &Path) -> Vec<PathBuf> {
    /// The low byte of the ELF header's `e_flags`.
    const PROCESSOR: usize = 48;
    let mut lists = BTreeMap::<PathBuf, Vec<u8>>::new();
    for object in objects {
        let processor = fs::read(object).unwrap()[PROCESSOR];
        let list = lists.entry(folder.join(processor.to_string())).or_default();
        list.extend(object.as_os_str().as_bytes());
        list.push(0);
    }
    for (path, list) in &lists {
        fs::write(path, list).unwrap();
    }
    lists.into_keys().collect()
}

/// The sorted names of the kernels whose code was followed.
fn followed_kernels(json_lines: &str) -> Vec<String> {
    let mut names = Vec::new();
    for line in json_lines.lines() {
        let report: Value = serde_json::from_str(line).unwrap();
        for object in list(&report, "code_objects") {
            for kernel in list(object, "kernels") {
                if kernel["uses"].is_array() {
                    names.push(kernel["name"].as_str().unwrap().to_owned());
                }
            }
        }
    }
    names.sort();
    names
}

/// The `.co` files at or below `path`.
fn code_objects_at(path: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            found.extend(code_objects_at(&entry.unwrap().path()));
        }
    } else if path.extension().is_some_and(|extension| extension == "co") {
        found.push(path.to_owned());
    }
    found
}
