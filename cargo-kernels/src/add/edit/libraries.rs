//! Where a new dependency on one of our libraries is to come from.

use std::path::{Path, PathBuf};

use toml_edit::{InlineTable, Item, Value};

use super::ManifestEditor;
use super::dependencies::{BUILD, RUNTIME, keys_of};
use crate::add::origin::Origin;
use crate::package::Package;
use crate::{Failure, files, output};

/// The keys of a dependency that say which crate it is, and not how it is built.
const SOURCE_KEYS: [&str; 9] = [
    "workspace",
    "package",
    "git",
    "branch",
    "tag",
    "rev",
    "path",
    "registry",
    "version",
];

/// What the package and its workspace say of the libraries so far.
pub struct Libraries<'a> {
    package: &'a Package,
    root: ManifestEditor,
}

impl<'a> Libraries<'a> {
    pub fn of(package: &'a Package) -> Result<Self, Failure> {
        let root = ManifestEditor::read(&package.workspace_manifest_path)?;
        Ok(Self { package, root })
    }

    /// The key and the entry of `name` under `[workspace.dependencies]`.
    pub fn in_workspace(&self, name: &str) -> Option<(&str, &Item)> {
        let table = self.root.document.get("workspace")?.get("dependencies")?;
        super::dependencies::find(table, name)
    }

    /// The key and the source for a new dependency of `manifest` on `name`.
    pub fn new_entry(
        &self,
        manifest: &ManifestEditor,
        name: &str,
    ) -> Result<(String, InlineTable), Failure> {
        // Cargo wants one name and one source for a crate in all sections.
        if let Some((key, entry)) = manifest.dependency_in_any_section(name) {
            return Ok((key.to_owned(), source_in(entry)));
        }
        if let Some((key, _)) = self.in_workspace(name) {
            let inherited = InlineTable::from_iter([("workspace", true)]);
            return Ok((key.to_owned(), inherited));
        }
        let source = self.beside_the_other(manifest, name);
        match source.or_else(|| self.of_the_command(name)) {
            Some(source) => Ok((name.to_owned(), source)),
            None => Err(Failure::at(
                self.package.shown_manifest_path(),
                format_args!(
                    "it has no dependency on `{name}`, and this command cannot tell where it was \
                     installed from; run `cargo add {RUNTIME} --git URL` with the URL of \
                     kernel-registry's repository, and add again"
                ),
            )),
        }
    }

    /// The two libraries must be of one release, so one goes where the other is.
    fn beside_the_other(&self, manifest: &ManifestEditor, name: &str) -> Option<InlineTable> {
        let other = if name == RUNTIME { BUILD } else { RUNTIME };
        let (entry, start) = match manifest.dependency_in_any_section(other) {
            Some((_, entry)) if entry.get("workspace").is_none() => (entry, PathBuf::new()),
            _ => (self.in_workspace(other)?.1, self.way_to_the_root()),
        };
        let mut source = source_in(entry);
        source.remove("package");
        if let Some(path) = source.get("path").and_then(Value::as_str) {
            let path = start.join(path).with_file_name(name);
            if !self.package.root().join(&path).join("Cargo.toml").exists() {
                return None;
            }
            source.insert("path", path_value(&path));
        }
        // Without a registry, a version is that of whoever has the name on crates.io.
        if !source.contains_key("registry") {
            source.remove("version");
        }
        (!source.is_empty()).then_some(source)
    }

    fn of_the_command(&self, name: &str) -> Option<InlineTable> {
        let root = files::real_path(self.workspace_root());
        Some(match Origin::of_this_command(&root)? {
            Origin::Git { url, rev } => InlineTable::from_iter([("git", url), ("rev", rev)]),
            Origin::Checkout(checkout) => {
                let path = match files::real_path(&checkout).strip_prefix(&root) {
                    Ok(inside) => self.way_to_the_root().join(inside),
                    Err(_) => checkout,
                };
                InlineTable::from_iter([("path", path_value(&path.join(name)))])
            }
        })
    }

    fn workspace_root(&self) -> &Path {
        self.package
            .workspace_manifest_path
            .parent()
            .unwrap_or(Path::new("."))
    }

    /// The workspace's root, as the package's manifest names it.
    fn way_to_the_root(&self) -> PathBuf {
        match self.package.root().strip_prefix(self.workspace_root()) {
            Ok(below) => below.iter().map(|_| "..").collect(),
            Err(_) => self.workspace_root().to_owned(),
        }
    }
}

fn source_in(entry: &Item) -> InlineTable {
    let mut keys = keys_of(entry);
    keys.retain(|key, _| SOURCE_KEYS.contains(&key));
    keys
}

/// A relative path is for other machines too, so it has `/`.
fn path_value(path: &Path) -> Value {
    match path.is_absolute() {
        true => output::path(path).into(),
        false => output::portable_path(path).into(),
    }
}
