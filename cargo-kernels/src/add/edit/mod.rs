//! Edits to `Cargo.toml` that leave the rest of it as it was written.

mod dependencies;
mod kernels;
mod libraries;
mod profile;
mod replacements;
mod sources;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use registry_model::target::TargetId;
use registry_model::text::decode_lossy;
use toml_edit::{Array, Decor, DocumentMut, Item, Table, TableLike, Value};

use crate::Failure;
use crate::transaction::{CHANGED_MEANWHILE, Transaction};
pub use kernels::Entry;
pub use libraries::Libraries;
pub use profile::profile_text;

const TABLE: [&str; 3] = ["package", "metadata", "kernel-registry"];
const LINE_WIDTH: usize = 100;
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone)]
pub struct ManifestEditor {
    path: PathBuf,
    /// The file as it was read.
    original: String,
    document: DocumentMut,
    /// The key under which the workspace has each of our libraries, which it may have renamed.
    inherited_keys: HashMap<&'static str, String>,
}

impl ManifestEditor {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let original = fs::read_to_string(path).map_err(|error| Failure::at(path, error))?;
        let text = decode_lossy(original.as_bytes());
        Ok(Self {
            path: path.to_owned(),
            document: text.parse().map_err(|error| Failure::at(path, error))?,
            original,
            inherited_keys: HashMap::new(),
        })
    }

    pub fn text(&self) -> String {
        self.document.to_string()
    }

    /// The text as it was before any edit.
    pub fn original_text(&self) -> String {
        decode_lossy(self.original.as_bytes())
    }

    /// Plans to write the file with its own line endings, in a transaction on its folder.
    pub fn save(&self, transaction: &mut Transaction) -> Result<(), Failure> {
        let mut text = self.text();
        if self.original.starts_with(BYTE_ORDER_MARK) {
            text.insert(0, BYTE_ORDER_MARK);
        }
        if self.original.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if text != self.original {
            let is_as_read = |old: &[u8]| old == self.original.as_bytes();
            let new = Some(text.as_bytes().into());
            transaction.put("Cargo.toml", new, is_as_read, CHANGED_MEANWHILE)?;
        }
        Ok(())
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

    /// The list at `key` of the table at `keys`, which is made if it is not there.
    fn list(&mut self, keys: &[&str], key: &str) -> Result<&mut Array, Failure> {
        let message = format_args!("`{key}` must be a list in `[` and `]`");
        let not_a_list = Failure::at(&self.path, message);
        let item = self.table(keys)?.entry(key).or_insert(Array::new().into());
        item.as_array_mut().ok_or(not_a_list)
    }

    /// Takes items out of a list of our table, and adds the `new` ones. Its comments stay.
    pub fn edit_list(
        &mut self,
        key: &str,
        is_outdated: impl Fn(&str) -> bool,
        new: impl IntoIterator<Item = String>,
    ) -> Result<(), Failure> {
        let mut new = new.into_iter().peekable();
        if new.peek().is_none() && !strings(self.get(key)).into_iter().any(&is_outdated) {
            return Ok(());
        }
        let list = self.list(&TABLE, key)?;
        remove(list, is_outdated);
        let is_blank = list.is_empty() && !list.to_string().contains('#');
        for item in new {
            push(list, &item);
        }
        if is_blank {
            wrap(key, list);
        }
        let is_unused = is_blank && list.is_empty();
        let table = self.table(&TABLE)?;
        if is_unused
            && table
                .key(key)
                .is_some_and(|it| !around(it.leaf_decor()).contains('#'))
        {
            table.remove(key);
        }
        Ok(())
    }

    pub fn set_targets(&mut self, targets: &[TargetId]) -> Result<(), Failure> {
        self.edit_list("targets", |_| true, targets.iter().map(ToString::to_string))
    }
}

/// The white space and the comments before and after something.
fn around(decor: &Decor) -> String {
    let parts = [decor.prefix(), decor.suffix()];
    parts
        .into_iter()
        .filter_map(|part| part?.as_str())
        .collect()
}

/// Takes items out of a list. Their comments go before the next item.
fn remove(list: &mut Array, is_outdated: impl Fn(&str) -> bool) {
    let mut comments = String::new();
    for item in list.iter_mut() {
        if item.as_str().is_some_and(&is_outdated) {
            comments = joined(&comments, &around(item.decor()));
        } else if !comments.is_empty() {
            let own = item.decor().prefix().and_then(|it| it.as_str());
            let prefix = joined(&std::mem::take(&mut comments), own.unwrap_or(" "));
            item.decor_mut().set_prefix(prefix);
        }
    }
    list.retain(|item| !item.as_str().is_some_and(&is_outdated));
    let trailing = joined(&comments, list.trailing().as_str().unwrap_or_default());
    list.set_trailing(trailing);
}

/// The comments of `removed`, if it has any, and then `kept`.
fn joined(removed: &str, kept: &str) -> String {
    match removed.contains('#') {
        false => kept.to_owned(),
        true if kept.starts_with('\n') => format!("{}{kept}", removed.trim_end()),
        true => format!("{removed}{}", kept.trim_start()),
    }
}

/// Adds to a list in the manner of its last item.
fn push(list: &mut Array, text: &str) {
    let last = list.len().checked_sub(1).and_then(|index| list.get(index));
    let before_last = last.and_then(|last| last.decor().prefix()?.as_str());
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
