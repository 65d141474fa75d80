//! The edits that declare a vendor's library, and a replacement for one of its kernels.

use registry_model::pattern;
use toml_edit::{Table, value};

use super::{ManifestEditor, TABLE, push, strings};
use crate::Failure;

impl ManifestEditor {
    /// Adds `path` to the library `key`. A new library is optional, as builds need only its pins.
    pub fn add_release(&mut self, key: &str, path: &str) -> Result<(), Failure> {
        let is_new = self.get("libraries").is_none_or(|it| it.get(key).is_none());
        let keys = [&TABLE[..], &["libraries", key]].concat();
        push(self.list(&keys, "paths")?, path);
        if is_new {
            self.table(&keys)?.insert("optional", value(true));
        }
        Ok(())
    }

    /// Has `cargo package` leave out the file at `path`. Returns whether that took an edit.
    pub fn exclude_from_package(&mut self, path: &str) -> Result<bool, Failure> {
        let package = self.table(&["package"])?;
        let exclude = package.get("exclude");
        // The audit warns if what the user chose, or the workspace, would still package it.
        if package.contains_key("include") || exclude.is_some_and(|it| !it.is_array()) {
            return Ok(false);
        }
        let is_excluded = |excluded: &str| {
            let rest = path.strip_prefix(excluded.trim_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if strings(exclude).into_iter().any(is_excluded) {
            return Ok(false);
        }
        let entry = format!("/{}", pattern::escape(path));
        push(self.list(&["package"], "exclude")?, &entry);
        Ok(true)
    }

    /// Declares the kernel `key` as the replacement for `original` of `library`.
    pub fn add_replacement(
        &mut self,
        key: &str,
        library: &str,
        original: &str,
    ) -> Result<(), Failure> {
        let mut entry = Table::new();
        entry.insert("replaces", value(library));
        entry.insert("original", value(original));
        let kernels = self.table(&[&TABLE[..], &["kernels"]].concat())?;
        kernels.insert(key, entry.into());
        Ok(())
    }
}
