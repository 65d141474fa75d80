//! The edits to `sources`.

use toml_edit::{Array, Table};

use super::{ManifestEditor, TABLE, push, wrap};
use crate::Failure;

impl ManifestEditor {
    /// Adds an entry to `sources`, under `name` or one like it. Returns its key.
    pub fn add_sources(
        &mut self,
        name: &str,
        files: &[String],
        flags: &[String],
    ) -> Result<String, Failure> {
        let mut entry = Table::new();
        for (key, items) in [("files", files), ("flags", flags)] {
            if !items.is_empty() {
                let mut list = Array::from_iter(items);
                wrap(key, &mut list);
                entry.insert(key, list.into());
            }
        }
        let sources = self.table(&[&TABLE[..], &["sources"]].concat())?;
        let mut key = name.to_owned();
        let mut number = 1;
        while sources.contains_key(&key) {
            number += 1;
            key = format!("{name}-{number}");
        }
        sources.insert(&key, entry.into());
        Ok(key)
    }

    /// Adds to the `files` of one entry of `sources`.
    pub fn add_files_of(&mut self, key: &str, files: &[String]) -> Result<(), Failure> {
        let list = self.list(&[&TABLE[..], &["sources", key]].concat(), "files")?;
        for file in files {
            push(list, file);
        }
        Ok(())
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
