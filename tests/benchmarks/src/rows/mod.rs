//! One module for each promise.

pub mod cold_build;
pub mod cpu_device;
pub mod diff;
pub mod extract;
pub mod inspect;
pub mod inventory;
pub mod large_registry;
pub mod launch;
pub mod loading;
pub mod lookup;
pub mod many_builds;
pub mod many_names;
pub mod pinned_library;
pub mod tensile;
pub mod trials;
pub mod uses;
pub mod whole_library;
pub mod wide_struct;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::measure::{self, Cost};

/// Whether a large file of the corpus is there. If not, says that it is left out.
fn is_fetched(id: &str) -> bool {
    let is_there = test_support::has_corpus(id);
    if !is_there {
        eprintln!("{id} is left out: run .ci/fetch-corpus --large");
    }
    is_there
}

/// Has `llvm-objdump` write a library's code objects to an empty folder, and returns their paths.
fn extract_with_llvm(library: &Path, folder: &Path) -> (Cost, Vec<PathBuf>) {
    // The objects are written beside the file.
    std::os::unix::fs::symlink(library, folder.join("library")).unwrap();
    let mut extract = Command::new("llvm-objdump-22");
    extract
        .args(["--offloading", "library"])
        .current_dir(folder);
    let (cost, _) = measure::command(&extract);
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let objects = paths.filter(|path| path.to_string_lossy().contains("amdgcn"));
    (cost, objects.collect())
}

/// The items of the list at `key` of a command's JSON.
fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key]
        .as_array()
        .unwrap_or_else(|| panic!("the output has no list `{key}`"))
}

/// The kernels in what `llvm-readobj --notes` printed.
fn kernels_in_notes(notes: &str) -> impl Iterator<Item = &str> {
    let symbols = notes
        .lines()
        .filter_map(|line| line.split_once(" .symbol:"));
    symbols.map(|(_, symbol)| symbol.trim_matches([' ', '\'']).trim_end_matches(".kd"))
}
