//! The edits to `sources` and `generate`.

use registry_model::glob;
use registry_model::names::Selection;
use toml_edit::{Array, Item, Table, TableLike, Value};

use super::{ManifestEditor, TABLE, push, strings, wrap};
use crate::Failure;

impl ManifestEditor {
    /// Whether the table has kernels already, from anywhere.
    pub fn names_any_code(&self) -> bool {
        let keys = ["objects", "variants", "sources", "kernels"];
        keys.iter().any(|key| self.get(key).is_some())
    }

    pub fn has_targets(&self) -> bool {
        !strings(self.get("targets")).is_empty()
    }

    /// The entries of `sources` whose `files` find `path`.
    pub fn sources_with(&self, path: &str) -> Vec<(&str, &Item)> {
        let sources = self.get("sources").and_then(Item::as_table_like);
        let mut entries: Vec<_> = sources.into_iter().flat_map(TableLike::iter).collect();
        entries.retain(|(_, entry)| {
            let globs = strings(entry.get("files"));
            globs.iter().any(|glob| glob::matches(glob, path))
        });
        entries
    }

    pub fn is_prebuilt(&self, path: &str) -> bool {
        let entries = self.sources_with(path);
        entries.iter().any(|(_, it)| it.get("prebuilt").is_some())
    }

    /// What `generate` selects.
    pub fn selection(&self) -> Selection {
        Selection::new(&strings(self.get("generate")))
    }

    /// Adds an entry to `sources`, under `name` or one like it. `targets` are none if the table's serve.
    pub fn add_sources(
        &mut self,
        name: &str,
        files: &[String],
        targets: &[String],
    ) -> Result<(), Failure> {
        let mut entry = Table::new();
        entry.insert("files", Array::from_iter(files).into());
        if !targets.is_empty() {
            let targets = Array::from_iter(targets).into();
            // The table's `targets` would also bind the kernels that are there already.
            if self.names_any_code() {
                entry.insert("targets", targets);
            } else {
                self.table(&TABLE)?.insert("targets", targets);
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
        Ok(())
    }

    pub fn add_to_generate(&mut self, patterns: &[String]) -> Result<(), Failure> {
        let list = self.list("generate")?;
        let is_new = list.is_empty();
        for pattern in patterns {
            let covers = |listed: &str| listed == pattern || listed == "*";
            if !list.iter().filter_map(Value::as_str).any(covers) {
                push(list, pattern);
            }
        }
        if is_new {
            wrap("generate", list);
        }
        Ok(())
    }

    /// A manifest that generates all the kernels of the `sources` that have `paths`, and needs no lock.
    pub fn text_with_only_the_sources_of(&self, paths: &[String]) -> String {
        let mut sources = Table::new();
        for path in paths {
            for (name, entry) in self.sources_with(path) {
                let mut entry = entry.clone();
                if let Some(keys) = entry.as_table_like_mut() {
                    keys.remove("prebuilt");
                }
                sources.insert(name, entry);
            }
        }
        let targets = Array::from_iter(strings(self.get("targets")));
        format!(
            "[{}]\nlock = false\ngenerate = [\"*\"]\ntargets = {targets}\nsources = {}\n",
            TABLE.join("."),
            sources.into_inline_table()
        )
    }
}
