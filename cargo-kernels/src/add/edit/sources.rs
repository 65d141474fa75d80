//! The edits to `sources` and `generate`.

use std::collections::BTreeSet;

use registry_model::glob;
use registry_model::names::{NameIndex, Role};
use toml_edit::{Array, Item, Key, Table, TableLike, Value};

use super::{ManifestEditor, TABLE, push, strings, wrap};
use crate::Failure;

impl ManifestEditor {
    /// Whether the table has kernels from anywhere but the sources at `paths`.
    pub fn names_code_beside(&self, paths: &[String]) -> bool {
        let keys = ["objects", "variants", "kernels"];
        let sources = self.get("sources").and_then(Item::as_table_like);
        let entries = sources.into_iter().flat_map(TableLike::iter);
        let mut globs = entries.flat_map(|(_, entry)| strings(entry.get("files")));
        keys.iter().any(|key| self.get(key).is_some())
            || globs.any(|glob| !paths.iter().any(|path| glob::matches(glob, path)))
    }

    /// The keys of those `sources` of `paths` for which neither they nor the table have `targets`.
    pub fn sources_without_targets(&self, paths: &[String]) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for (key, entry) in paths.iter().flat_map(|path| self.sources_with(path)) {
            if strings(entry.get("targets").or(self.get("targets"))).is_empty() {
                keys.insert(key.to_owned());
            }
        }
        keys
    }

    pub fn set_targets(&mut self, targets: &[String]) -> Result<(), Failure> {
        let list = Array::from_iter(targets);
        self.table(&TABLE)?.insert("targets", list.into());
        Ok(())
    }

    /// Sets the `targets` of the entries of `sources` with these keys.
    pub fn set_targets_of(
        &mut self,
        keys: &BTreeSet<String>,
        targets: &[String],
    ) -> Result<(), Failure> {
        for key in keys {
            let entry = self.table(&[&TABLE[..], &["sources", key]].concat())?;
            entry.insert("targets", Array::from_iter(targets).into());
        }
        Ok(())
    }

    /// Whether some sources have `cpu = true`.
    pub fn has_sources_for_the_cpu(&self) -> bool {
        let sources = self.get("sources").and_then(Item::as_table_like);
        let mut entries = sources.into_iter().flat_map(TableLike::iter);
        entries.any(|(_, entry)| entry.get("cpu").and_then(Item::as_bool) == Some(true))
    }

    /// Whether a build must compile or read types itself, as no lock can speak for the package.
    pub fn needs_pin(&self) -> bool {
        let sources = self.get("sources").and_then(Item::as_table_like);
        let mut entries = sources.into_iter().flat_map(TableLike::iter);
        entries.any(|(_, entry)| entry.get("prebuilt").is_none())
            || self.get("lock").and_then(Item::as_bool) == Some(false)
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
    pub fn selection(&self) -> NameIndex {
        NameIndex::of(Role::Selection, &strings(self.get("generate")))
    }

    /// Adds an entry to `sources`, under `name` or one like it, and returns its text.
    pub fn add_sources(&mut self, name: &str, files: &[String]) -> Result<String, Failure> {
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
        Ok(text)
    }

    pub fn add_to_generate(&mut self, patterns: &[String]) -> Result<(), Failure> {
        if patterns.is_empty() {
            return Ok(());
        }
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
