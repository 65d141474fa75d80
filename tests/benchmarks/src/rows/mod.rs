//! One module for each promise.

pub mod cold_build;
pub mod cpu_device;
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
pub mod wide_struct;

use serde_json::Value;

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
