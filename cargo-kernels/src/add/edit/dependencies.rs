//! The edits to the package's dependencies.

use std::path::Path;

use toml_edit::{Array, InlineTable, Item, TableLike, Value};

use super::{ManifestEditor, push, strings};
use crate::output;

const RUNTIME: &str = "registry-runtime";
const BUILD: &str = "registry-build";

impl ManifestEditor {
    /// Adds the two crates where they are missing, and says what it did.
    pub fn add_dependencies(&mut self) -> Vec<String> {
        let needs_cpu = self.has_sources_for_the_cpu();
        let mut notes = Vec::new();
        for (section, name) in [("dependencies", RUNTIME), ("build-dependencies", BUILD)] {
            if self.dependency(section, name).is_none() {
                let mut keys = source_of(name);
                if needs_cpu {
                    add_cpu_feature(&mut keys);
                }
                notes.extend(self.set_dependency(section, name, keys));
            }
        }
        notes
    }

    /// Lets tests call `Device::cpu()`. Other builds are spared the compiling of the interpreter.
    pub fn give_tests_the_cpu_device(&mut self) -> Option<String> {
        let (key, plain) = self.dependency("dependencies", RUNTIME)?;
        if self.has_cpu_feature("dependencies", RUNTIME) {
            return None;
        }
        if self.dependency("dev-dependencies", RUNTIME).is_some() {
            return self.turn_on_cpu_feature("dev-dependencies", RUNTIME);
        }
        // Cargo wants one name and one source for a crate in both sections.
        let mut keys = keys_of(plain);
        keys.remove("optional");
        keys.remove("features");
        add_cpu_feature(&mut keys);
        let key = key.to_owned();
        self.set_dependency("dev-dependencies", &key, keys)
    }

    /// Has builds keep line tables, for the reports of the CPU device.
    pub fn keep_line_tables(&mut self) -> Option<String> {
        self.turn_on_cpu_feature("build-dependencies", BUILD)
    }

    fn turn_on_cpu_feature(&mut self, section: &str, name: &str) -> Option<String> {
        if self.has_cpu_feature(section, name) {
            return None;
        }
        let key = self.dependency(section, name)?.0.to_owned();
        let entry = self.table(&[section]).ok()?.get_mut(&key)?;
        if let Some(version) = entry.as_value().filter(|value| value.is_str()) {
            let mut keys = keys_of(entry);
            *keys.decor_mut() = version.decor().clone();
            *entry = keys.into();
        }
        add_cpu_feature(entry.as_table_like_mut()?);
        if let Some(keys) = entry.as_inline_table_mut() {
            keys.fmt();
        }
        Some(format!(
            "turned on the feature `cpu` of `{key}` in [{section}]"
        ))
    }

    /// Whether that dependency has the feature, or a feature of the package can give it that.
    fn has_cpu_feature(&self, section: &str, name: &str) -> bool {
        let Some((key, entry)) = self.dependency(section, name) else {
            return false;
        };
        let forwarded = [format!("{key}/cpu"), format!("{key}?/cpu")];
        let features = self.document.get("features").and_then(Item::as_table_like);
        let lists = features.into_iter().flat_map(TableLike::iter);
        let mut enabled = lists.flat_map(|(_, list)| strings(Some(list)));
        strings(entry.get("features")).contains(&"cpu")
            || enabled.any(|feature| forwarded.iter().any(|it| it == feature))
    }

    /// The key and the entry of the crate called `name`, which the package may have renamed.
    fn dependency(&self, section: &str, name: &str) -> Option<(&str, &Item)> {
        let mut entries = self.document.get(section)?.as_table_like()?.iter();
        entries
            .find(|(key, entry)| entry.get("package").and_then(Item::as_str).unwrap_or(key) == name)
    }

    fn set_dependency(
        &mut self,
        section: &str,
        key: &str,
        mut keys: InlineTable,
    ) -> Option<String> {
        keys.fmt();
        let entry = match keys.get("version") {
            Some(version) if keys.len() == 1 => version.clone(),
            _ => Value::from(keys),
        };
        let note = format!("added `{key} = {entry}` to [{section}]");
        self.table(&[section]).ok()?.insert(key, entry.into());
        Some(note)
    }
}

/// The libraries that belong with this command: those beside its source, if that is still there.
fn source_of(name: &str) -> InlineTable {
    let mut keys = InlineTable::from_iter([("version", env!("CARGO_PKG_VERSION"))]);
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name);
    if beside.join("Cargo.toml").exists() {
        keys.insert("path", output::path(&beside).into());
    }
    keys
}

/// A dependency's keys, however it is written, and without its comments.
fn keys_of(entry: &Item) -> InlineTable {
    if let Some(version) = entry.as_str() {
        return InlineTable::from_iter([("version", version)]);
    }
    let mut keys = InlineTable::new();
    for (key, item) in entry.as_table_like().into_iter().flat_map(TableLike::iter) {
        keys.extend(item.as_value().map(|value| (key, value.clone())));
    }
    keys.fmt();
    keys
}

fn add_cpu_feature(keys: &mut dyn TableLike) {
    let features = keys.entry("features").or_insert(Array::new().into());
    if let Some(list) = features.as_array_mut() {
        push(list, "cpu");
    }
}
