//! Windows and macOS open a path whatever the case of its letters, and Linux does not.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use crate::finding::{Code, Finding, Span};

/// Holds paths against the names that their folders list.
#[derive(Debug, Default)]
pub(crate) struct CaseCheck {
    /// The names in each folder that has been listed.
    listings: HashMap<String, BTreeSet<String>>,
    /// The wrong names that have a finding, each with its folder.
    reported: BTreeSet<String>,
}

impl CaseCheck {
    /// A finding for each name in `path` that is in another case on disk, unless it already has one.
    pub fn findings(&mut self, root: &Path, path: &str, span: &Span) -> Vec<Finding> {
        let mut findings = Vec::new();
        // An absolute path only has a meaning on this machine anyway.
        if Path::new(path).has_root() {
            return findings;
        }
        let mut folder = String::new();
        for name in path.split('/') {
            if let Some(on_disk) = self.other_spelling(root, &folder, name)
                && self.reported.insert(format!("{folder}{name}"))
            {
                let message =
                    format!("Linux would not find `{path}`: `{name}` is in the wrong case");
                let finding = Finding::new(Code::MissingFile, span, message)
                    .fix(format!("write `{on_disk}` for `{name}`"));
                findings.push(finding);
            }
            folder += name;
            folder.push('/');
        }
        findings
    }

    fn other_spelling(&mut self, root: &Path, folder: &str, name: &str) -> Option<String> {
        let names = self
            .listings
            .entry(folder.to_owned())
            .or_insert_with(|| names_in(&root.join(folder)));
        if names.contains(name) {
            return None;
        }
        let lowercase = name.to_lowercase();
        let same_letters = names.iter().find(|it| it.to_lowercase() == lowercase);
        same_letters.cloned()
    }
}

fn names_in(folder: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        names.insert(entry.file_name().to_string_lossy().into_owned());
    }
    names
}
