//! The edits to the package's dependencies.

use std::path::Path;

use registry_audit::manifest::{Cpu, Manifest};
use toml_edit::{Array, InlineTable, Item, TableLike, Value};

use super::{Libraries, ManifestEditor, push, strings};
use crate::Failure;

pub(super) const RUNTIME: &str = "registry-runtime";
pub(super) const BUILD: &str = "registry-build";

impl ManifestEditor {
    /// Lets the editor know an inherited dependency by the key that the workspace gives it.
    pub fn inherit_keys(&mut self, libraries: &Libraries<'_>) {
        for name in [RUNTIME, BUILD] {
            if let Some((key, _)) = libraries.in_workspace(name) {
                self.inherited_keys.insert(name, key.to_owned());
            }
        }
    }

    /// Adds the two crates where they are missing, and says what it did.
    pub fn add_dependencies(
        &mut self,
        libraries: &Libraries<'_>,
        manifest: &Manifest,
    ) -> Result<Vec<String>, Failure> {
        let mut sources = manifest.sources.iter();
        let needs_cpu = sources.any(|it| matches!(it.cpu.as_deref(), Some(Cpu::Always)));
        let mut notes = Vec::new();
        for (section, name) in [("dependencies", RUNTIME), ("build-dependencies", BUILD)] {
            if self.dependency(section, name).is_none() {
                let (key, mut keys) = libraries.new_entry(self, name)?;
                if needs_cpu {
                    add_feature(&mut keys, "cpu");
                }
                notes.extend(self.set_dependency(section, &key, keys));
            }
        }
        Ok(notes)
    }

    pub fn has_build_dependency(&self) -> bool {
        self.dependency("build-dependencies", BUILD).is_some()
    }

    /// Spares builds the compiling of the feature `pin`.
    pub fn turn_off_pin(&mut self) -> Option<String> {
        let (key, entry) = self.dependency("build-dependencies", BUILD)?;
        // Cargo lets no member turn off the defaults of a dependency that it inherits.
        if entry.get("workspace").is_some() {
            return None;
        }
        let note =
            format!("turned off the feature `pin` of `{key}`, which this package does not need");
        self.edit_dependency("build-dependencies", BUILD, |keys| {
            keys.insert("default-features", toml_edit::value(false));
        })?;
        Some(note)
    }

    /// Turns on the feature `pin`, if the package or its workspace has it off.
    pub fn turn_on_pin(&mut self, libraries: &Libraries<'_>) -> Option<String> {
        let (_, own) = self.dependency("build-dependencies", BUILD)?;
        let inherited = own.get("workspace").and(libraries.in_workspace(BUILD));
        let entry = inherited.map_or(own, |(_, entry)| entry);
        let has_defaults = entry.get("default-features").and_then(Item::as_bool) != Some(false);
        if has_defaults || strings(entry.get("features")).contains(&"pin") {
            return None;
        }
        self.turn_on_feature("build-dependencies", BUILD, "pin")
    }

    /// Lets tests call `Device::cpu()`. Other builds are spared the compiling of the interpreter.
    pub fn give_tests_the_cpu_device(&mut self) -> Option<String> {
        let (key, plain) = self.dependency("dependencies", RUNTIME)?;
        if self.has_feature("dependencies", RUNTIME, "cpu") {
            return None;
        }
        if self.dependency("dev-dependencies", RUNTIME).is_some() {
            return self.turn_on_feature("dev-dependencies", RUNTIME, "cpu");
        }
        // Cargo wants one name and one source for a crate in both sections.
        let mut keys = keys_of(plain);
        keys.remove("optional");
        keys.remove("features");
        add_feature(&mut keys, "cpu");
        let key = key.to_owned();
        self.set_dependency("dev-dependencies", &key, keys)
    }

    /// Has builds keep line tables, for the reports of the CPU device.
    pub fn keep_line_tables(&mut self) -> Option<String> {
        self.turn_on_feature("build-dependencies", BUILD, "cpu")
    }

    fn turn_on_feature(&mut self, section: &str, name: &str, feature: &str) -> Option<String> {
        if self.has_feature(section, name, feature) {
            return None;
        }
        let key = self.edit_dependency(section, name, |keys| add_feature(keys, feature))?;
        Some(format!(
            "turned on the feature `{feature}` of `{key}` in [{section}]"
        ))
    }

    /// Changes the keys of the dependency on `name`, and returns its own key.
    fn edit_dependency(
        &mut self,
        section: &str,
        name: &str,
        edit: impl FnOnce(&mut dyn TableLike),
    ) -> Option<String> {
        let key = self.dependency(section, name)?.0.to_owned();
        let entry = self.table(&[section]).ok()?.get_mut(&key)?;
        if let Some(version) = entry.as_value().filter(|value| value.is_str()) {
            let mut keys = keys_of(entry);
            *keys.decor_mut() = version.decor().clone();
            *entry = keys.into();
        }
        edit(entry.as_table_like_mut()?);
        // Formatting would drop the comments of a table that spans lines.
        if let Some(keys) = entry.as_inline_table_mut()
            && !keys.to_string().contains('\n')
        {
            keys.fmt();
        }
        Some(key)
    }

    /// Whether that dependency has the feature, or a feature of the package can give it that.
    fn has_feature(&self, section: &str, name: &str, feature: &str) -> bool {
        let Some((key, entry)) = self.dependency(section, name) else {
            return false;
        };
        let forwarded = [format!("{key}/{feature}"), format!("{key}?/{feature}")];
        let features = self.document.get("features").and_then(Item::as_table_like);
        let lists = features.into_iter().flat_map(TableLike::iter);
        let mut enabled = lists.flat_map(|(_, list)| strings(Some(list)));
        strings(entry.get("features")).contains(&feature)
            || enabled.any(|listed| forwarded.iter().any(|it| it == listed))
    }

    fn dependency(&self, section: &str, name: &str) -> Option<(&str, &Item)> {
        let table = self.document.get(section)?;
        find(table, name).or_else(|| {
            let (key, entry) = find(table, self.inherited_keys.get(name)?)?;
            entry.get("workspace").map(|_| (key, entry))
        })
    }

    pub(super) fn dependency_in_any_section(&self, name: &str) -> Option<(&str, &Item)> {
        let sections = ["dependencies", "build-dependencies", "dev-dependencies"];
        sections.iter().find_map(|it| self.dependency(it, name))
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
        let mut note = format!("added `{key} = {entry}` to [{section}]");
        let path = entry
            .as_inline_table()
            .and_then(|it| it.get("path")?.as_str());
        if path.is_some_and(|path| Path::new(path).is_absolute()) {
            note += "; other machines need `git = \"URL\"` in place of that path";
        }
        self.table(&[section]).ok()?.insert(key, entry.into());
        Some(note)
    }
}

/// The key and the entry in `table` of the crate called `name`, which may have been renamed.
pub(super) fn find<'a>(table: &'a Item, name: &str) -> Option<(&'a str, &'a Item)> {
    let mut entries = table.as_table_like()?.iter();
    entries.find(|(key, entry)| entry.get("package").and_then(Item::as_str).unwrap_or(key) == name)
}

/// A dependency's keys, however it is written, and without its comments.
pub(super) fn keys_of(entry: &Item) -> InlineTable {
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

fn add_feature(keys: &mut dyn TableLike, feature: &str) {
    let features = keys.entry("features").or_insert(Array::new().into());
    if let Some(list) = features.as_array_mut() {
        push(list, feature);
    }
}
