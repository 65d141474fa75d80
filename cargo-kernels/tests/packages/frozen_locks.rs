//! Locks as revision 2 of the checks wrote them. They are never written again, so they show that
//! today's code still takes what is in users' repositories.

use std::collections::BTreeSet;
use std::fs;

use registry_model::lock::Lock;
use test_support::{ScratchCrate, fixture, repository, stdout_of};
use toml_edit::{DocumentMut, Item, Table};

use crate::kernels;

const FOLDER: &str = "lock-format-1-revision-2";
const PACKAGES: [&str; 4] = ["compiled", "objects", "prebuilt", "replaced"];

fn frozen_lock(package: &str) -> String {
    fs::read_to_string(fixture(FOLDER).join(package).join("kernels.lock")).unwrap()
}

#[test]
fn each_opens_whole() {
    for package in PACKAGES {
        let frozen = frozen_lock(package);
        assert_eq!(
            registry_pin::lock_text(&Lock::parse(&frozen).unwrap()),
            frozen,
            "{package}"
        );
    }
}

/// `codes` are those of the findings that the release which wrote the lock reported too.
#[track_caller]
fn assert_passes_with_no_edit(package: &str, codes: &[&str]) {
    let scratch = ScratchCrate::new(&format!("frozen-lock-{package}"), "");
    scratch.copy_folder(&fixture(FOLDER).join(package), ".");
    scratch.write_manifest(&scratch.read("manifest.toml"));

    let audit = kernels(scratch.root(), &["audit", "--format", "json"], 0);
    let report: serde_json::Value = serde_json::from_str(&audit.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let reported: Vec<_> = findings.iter().map(|finding| &finding["code"]).collect();
    assert_eq!(reported, codes, "{findings:#?}");
    stdout_of(&mut scratch.cargo("check"));
    assert_eq!(scratch.read("kernels.lock"), frozen_lock(package));
}

#[test]
fn the_package_of_objects_passes() {
    // The manifest waives the first, and the second is a warning about the absent object.
    assert_passes_with_no_edit("objects", &["field-layout", "missing-file"]);
}

#[test]
fn the_package_of_prebuilt_sources_passes() {
    assert_passes_with_no_edit("prebuilt", &[]);
}

#[test]
fn the_package_of_replacements_passes() {
    assert_passes_with_no_edit("replaced", &[]);
}

#[test]
#[ignore = "needs clang"]
fn the_package_that_each_build_compiles_passes() {
    assert_passes_with_no_edit("compiled", &[]);
}

/// A row of the manual's table of format 1.
struct DocumentedTable {
    /// The parts of its header, where `NAME` and `SYMBOL` stand for any key.
    path: Vec<String>,
    /// Its keys, and those of the tables in it.
    keys: Vec<String>,
}

fn documented_tables() -> Vec<DocumentedTable> {
    let manual = fs::read_to_string(repository().join("docs/lock.md")).unwrap();
    let (_, section) = manual.split_once("## Format 1").unwrap();
    let (_, rows) = section.split_once("|---|---|\n").unwrap();
    let mut tables = Vec::new();
    for row in rows.lines().take_while(|line| line.starts_with('|')) {
        let (header, description) = row.split_once(" | ").unwrap();
        let path = quoted(header).flat_map(|header| header.split('.'));
        // The descriptions also quote a key of the manifest and a file's extension.
        let keys = quoted(description).filter(|word| !["generate", ".ttir"].contains(word));
        tables.push(DocumentedTable {
            path: path.map(str::to_owned).collect(),
            keys: keys.map(str::to_owned).collect(),
        });
    }
    tables
}

fn quoted(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.split('`').skip(1).step_by(2)
}

/// The table or the list of tables that `item` is, inline or not. None if it is another value.
fn tables_in(item: &Item) -> Vec<Table> {
    match item.clone().into_array_of_tables() {
        Ok(list) => list.into_iter().collect(),
        Err(item) => item.into_table().into_iter().collect(),
    }
}

/// Adds the keys of each table at `path` below `table`, and of the tables directly in those.
fn collect_keys(table: &Table, path: &[String], keys: &mut BTreeSet<String>) {
    for (key, item) in table {
        match path.split_first() {
            None => {
                keys.insert(key.to_owned());
                for inner in tables_in(item) {
                    keys.extend(inner.iter().map(|(key, _)| key.to_owned()));
                }
            }
            Some((part, rest)) if [key, "NAME", "SYMBOL"].contains(&part.as_str()) => {
                for inner in tables_in(item) {
                    collect_keys(&inner, rest, keys);
                }
            }
            Some(_) => {}
        }
    }
}

#[test]
fn together_they_have_every_table_and_key_of_the_manual() {
    let locks = PACKAGES.map(|package| frozen_lock(package).parse::<DocumentMut>().unwrap());
    let tables = documented_tables();
    assert_eq!(tables.len(), 11, "the manual's table was misread");

    let mut missing = Vec::new();
    for DocumentedTable { path, keys } in tables {
        let mut frozen_keys = BTreeSet::new();
        for lock in &locks {
            collect_keys(lock, &path, &mut frozen_keys);
        }
        for key in keys.iter().filter(|key| !frozen_keys.contains(*key)) {
            missing.push(format!("`{key}` in [{}]", path.join(".")));
        }
    }
    assert!(missing.is_empty(), "no frozen lock has {missing:#?}");
}
