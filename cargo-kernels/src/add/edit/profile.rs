//! The edit to a workspace's root that has Cargo optimise the interpreter in tests.

use toml_edit::{Table, TableLike, value};

use super::ManifestEditor;
use crate::Failure;

const INTERPRETER: &str = "registry-cpu";
const OVERRIDES: [&str; 3] = ["profile", "dev", "package"];

/// What [`ManifestEditor::optimise_the_interpreter`] adds, for a user to add by hand.
pub fn profile_text() -> String {
    format!("[{}.{INTERPRETER}]\n{}", OVERRIDES.join("."), settings())
}

fn settings() -> Table {
    Table::from_iter([
        ("opt-level", value(3)),
        ("debug-assertions", value(false)),
        ("overflow-checks", value(false)),
    ])
}

impl ManifestEditor {
    /// Adds each setting that the user has not made. Returns whether there was any.
    pub fn optimise_the_interpreter(&mut self) -> Result<bool, Failure> {
        let overrides = self.table(&OVERRIDES)?;
        let key = key_of_the_interpreter(overrides).to_owned();
        let table = self.table(&[&OVERRIDES[..], &[&key]].concat())?;
        let mut has_changed = false;
        for (key, setting) in settings() {
            if !table.contains_key(&key) {
                table.insert(&key, setting);
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}

/// A key may name a version too, and Cargo refuses two keys for one package.
fn key_of_the_interpreter(overrides: &dyn TableLike) -> &str {
    let mut keys = overrides.iter().map(|(key, _)| key);
    keys.find(|key| key.split(['@', ':']).next() == Some(INTERPRETER))
        .unwrap_or(INTERPRETER)
}
