//! The edits to `sources`.

use toml_edit::{Array, Key, Table};

use super::{ManifestEditor, TABLE, push};
use crate::Failure;

impl ManifestEditor {
    /// Adds an entry to `sources`, under `name` or one like it. Returns its key and its text.
    pub fn add_sources(
        &mut self,
        name: &str,
        files: &[String],
    ) -> Result<(String, String), Failure> {
        let mut entry = Table::new();
        entry.insert("files", Array::from_iter(files).into());
        let sources = self.table(&[&TABLE[..], &["sources"]].concat())?;
        let mut key = name.to_owned();
        let mut number = 1;
        while sources.contains_key(&key) {
            number += 1;
            key = format!("{name}-{number}");
        }
        let text = format!("[{}.sources.{}]\n{entry}", TABLE.join("."), Key::new(&key));
        sources.insert(&key, entry.into());
        Ok((key, text))
    }

    /// Adds to the `targets` of one entry of `sources`.
    pub fn add_targets_of(&mut self, key: &str, targets: &[String]) -> Result<(), Failure> {
        let list = self.list(&[&TABLE[..], &["sources", key]].concat(), "targets")?;
        for target in targets {
            push(list, target);
        }
        Ok(())
    }
}
