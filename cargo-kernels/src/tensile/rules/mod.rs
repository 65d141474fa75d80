//! The rules that a library must keep. One fault gives one finding: a rule whose input is
//! missing or unreadable is left out, since another has already failed.

mod files;
mod kernels;
mod target;

use std::collections::{BTreeMap, BTreeSet};

use registry_model::target::TargetId;

use super::checks::Checks;
use super::folder::Folder;
use super::layout::LibraryLayout;
use super::name::Arch;

/// Checks `folders`, and returns the GPUs that they have a master for.
pub fn check(folders: &[Folder], targets: &[TargetId], checks: &mut Checks) -> BTreeSet<Arch> {
    let mut served = BTreeMap::new();
    for folder in folders {
        let layout = LibraryLayout::of(folder, folders);
        let mut rules = Rules {
            folder,
            all: folders,
            layout,
            checks,
        };
        rules.files_decode();
        rules.masters_and_mappings_pair_up();
        for device in rules.indexes_are_served() {
            served.insert(device, folder);
        }
    }
    if checks.passed() && served.is_empty() {
        let expected = "a master such as TensileLibrary_lazy_gfx942.dat or TensileLibrary.dat";
        checks.add(
            "master",
            ".",
            expected,
            Err("none for any GPU, here or in a gfx* folder"),
        );
    }
    for &target in targets {
        target::check(target, &served, folders, checks);
    }
    served.into_keys().collect()
}

/// The rules, for one folder.
struct Rules<'a> {
    folder: &'a Folder,
    all: &'a [Folder],
    layout: Option<LibraryLayout>,
    checks: &'a mut Checks,
}

impl Rules<'_> {
    fn add(
        &mut self,
        topic: &'static str,
        file: &str,
        expected: &str,
        observed: Result<&str, &str>,
    ) {
        let case = format!("{}{file}", self.folder.prefix);
        self.checks.add(topic, &case, expected, observed);
    }

    fn exists(&mut self, topic: &'static str, file: &str, because: &str, found: bool) {
        let observed = if found {
            Ok("the file")
        } else {
            Err("no such file")
        };
        self.add(topic, file, &format!("this file, as {because}"), observed);
    }
}

fn master_of(processor: &str) -> String {
    format!("TensileLibrary_lazy_{processor}.dat")
}
