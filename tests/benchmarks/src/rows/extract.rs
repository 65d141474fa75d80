//! `extract` of many objects, beside `llvm-objdump` and a `sync` of what that wrote.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::{extract_with_llvm, is_fetched};
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels, measure};

pub fn run(size: Size) -> Vec<Line> {
    let id = size.pick("G1", "A6");
    if !is_fetched(id) {
        return Vec::new();
    }
    let (command, library) = (cargo_kernels(), test_support::corpus(id));
    let ours = || {
        let folder = tempfile::tempdir().unwrap();
        let mut extract = Command::new(&command);
        extract.arg("extract").arg(&library);
        let (cost, _) = measure::command(extract.arg("--output").arg(folder.path()));
        let targets = fs::read_dir(&folder).unwrap();
        let objects = targets.flat_map(|it| fs::read_dir(it.unwrap().path()).unwrap());
        (cost, sorted_contents(objects.map(|it| it.unwrap().path())))
    };
    let peer = || {
        let folder = tempfile::tempdir().unwrap();
        let (mut cost, objects) = extract_with_llvm(&library, folder.path());
        // Ours ends only when its files are on the disk.
        cost += measure::command(Command::new("sync").args(&objects)).0;
        (cost, sorted_contents(objects))
    };
    let walls = measure::by_turns(size.rounds(5), ours, peer).map(|cost| cost.wall);
    let work = format!("extract {id}");
    vec![Line::new(work, Unit::Seconds, walls, Goal::AtMost(1.0))]
}

fn sorted_contents(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Vec<u8>> {
    let mut contents = Vec::from_iter(paths.into_iter().map(|path| fs::read(path).unwrap()));
    assert!(!contents.is_empty(), "no object was written");
    contents.sort();
    contents
}
