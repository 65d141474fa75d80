//! Edits to `Cargo.toml` that leave the rest of it as it was written.

mod dependencies;
mod kernels;
mod libraries;
mod profile;
mod sources;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use registry_model::text::decode_lossy;

use crate::Failure;
pub use kernels::{NewEntry, Written};
pub use libraries::Libraries;
pub use profile::profile_text;

const TABLE: [&str; 3] = ["package", "metadata", "kernel-registry"];
const LINE_WIDTH: usize = 100;

pub struct ManifestEditor {
    path: PathBuf,
    document: DocumentMut,
    has_byte_order_mark: bool,
    has_crlf: bool,
    /// The key under which the workspace has each of our libraries, which it may have renamed.
    inherited_keys: HashMap<&'static str, String>,
}

impl ManifestEditor {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let text = fs::read_to_string(path).map_err(|error| Failure::at(path, error))?;
        let document = decode_lossy(text.as_bytes())
            .parse()
            .map_err(|error| Failure::at(path, error))?;
        Ok(Self {
            path: path.to_owned(),
            document,
            has_byte_order_mark: text.starts_with('\u{feff}'),
            has_crlf: text.contains("\r\n"),
            inherited_keys: HashMap::new(),
        })
    }

    pub fn text(&self) -> String {
        let mark = if self.has_byte_order_mark {
            "\u{feff}"
        } else {
            ""
        };
        let text = format!("{mark}{}", self.document);
        if self.has_crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        }
    }

    pub fn build_script(&self) -> &str {
        let build = self
            .document
            .get("package")
            .and_then(|package| package.get("build"));
        build.and_then(Item::as_str).unwrap_or("build.rs")
    }

    /// A key of our table.
    fn get(&self, key: &str) -> Option<&Item> {
        let mut item = self.document.as_item();
        for step in TABLE {
            item = item.get(step)?;
        }
        item.get(key)
    }

    /// The table at `keys`, which is made if it is not there.
    fn table(&mut self, keys: &[&str]) -> Result<&mut dyn TableLike, Failure> {
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in keys {
            let mut new = Table::new();
            new.set_implicit(true);
            if !table.contains_key(key) {
                table.insert(key, new.into());
            }
            let item = table.get_mut(key).and_then(Item::as_table_like_mut);
            table = item
                .ok_or_else(|| Failure::at(&self.path, format_args!("`{key}` must be a table")))?;
        }
        Ok(table)
    }

    fn list(&mut self, key: &str) -> Result<&mut Array, Failure> {
        let not_a_list = Failure::at(
            &self.path,
            format_args!("`{key}` must be a list in `[` and `]`"),
        );
        self.table(&TABLE)?
            .entry(key)
            .or_insert(Array::new().into())
            .as_array_mut()
            .ok_or(not_a_list)
    }
}

/// Adds to a list in the manner of its last item.
fn push(list: &mut Array, text: &str) {
    let before_last = list
        .iter()
        .last()
        .and_then(|last| last.decor().prefix()?.as_str());
    match before_last.and_then(|before| before.rsplit_once('\n')) {
        Some((_, indent)) => {
            // A comment after the last item is kept as the list's trailing text.
            let trailing = list.trailing().as_str().unwrap_or_default();
            let (comment, closing) = trailing.rsplit_once('\n').unwrap_or(("", trailing));
            let (prefix, closing) = (format!("{comment}\n{indent}"), format!("\n{closing}"));
            list.push_formatted(Value::from(text).decorated(prefix, ""));
            list.set_trailing(closing);
            list.set_trailing_comma(true);
        }
        None => list.push(text),
    }
}

/// Gives each item a line of its own, if `key = list` is too long for one.
fn wrap(key: &str, list: &mut Array) {
    if format!("{key} = {list}").len() > LINE_WIDTH {
        for item in list.iter_mut() {
            item.decor_mut().set_prefix("\n    ");
        }
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    }
}

/// The strings of a list. The audit reports a value of any other kind.
fn strings(list: Option<&Item>) -> Vec<&str> {
    let items = list.and_then(Item::as_array).into_iter().flatten();
    items.filter_map(Value::as_str).collect()
}
