//! The edits to `objects`, `kernels` and `structs`.

use std::collections::{BTreeSet, HashMap};

use registry_model::glob;
use registry_model::names::demangle;
use registry_model::text::printable;
use toml_edit::{Array, Decor, Item, Key, Table, TableLike, Value};

use super::{ManifestEditor, TABLE, push, strings, wrap};
use crate::Failure;
use crate::add::signature::Signature;

/// The keys of an entry that [`NewEntry`] stands for.
const OUR_KEYS: [&str; 6] = [
    "symbol",
    "symbols",
    "triton",
    "objects",
    "skip-args",
    "args",
];

/// An entry that the manifest has. The audit reports a value of the wrong kind.
pub struct Written {
    pub key: String,
    /// Its `symbols`, or its one name.
    pub symbols: Vec<String>,
    pub is_family: bool,
    pub objects: Vec<String>,
    pub skip_args: Vec<String>,
    pub args: Vec<String>,
    pub is_tritons: bool,
    /// Its lines that have a comment, without a leading `# `.
    pub comments: Vec<String>,
    pub has_other_keys: bool,
}

/// An entry to write.
pub struct NewEntry {
    pub key: String,
    /// Its `symbols`, or its one symbol.
    pub symbols: Vec<String>,
    pub is_family: bool,
    /// It has none if the table's serve.
    pub objects: Vec<String>,
    pub signature: Signature,
}

impl ManifestEditor {
    /// Adds `glob` to `objects`, unless those find all of `paths` already.
    pub fn add_objects(&mut self, glob: &str, paths: &[String]) -> Result<(), Failure> {
        let listed = strings(self.get("objects"));
        let is_found = |path: &String| listed.iter().any(|it| glob::matches(it, path));
        if !paths.iter().all(is_found) {
            push(self.list("objects")?, glob);
        }
        Ok(())
    }

    pub fn remove_objects(&mut self, is_outdated: impl Fn(&str) -> bool) {
        if strings(self.get("objects")).into_iter().any(&is_outdated)
            && let Ok(list) = self.list("objects")
        {
            list.retain(|glob| !glob.as_str().is_some_and(&is_outdated));
        }
    }

    /// The entries of `kernels`, in their order.
    pub fn entries(&self) -> Vec<Written> {
        let table = self.get("kernels").and_then(Item::as_table_like);
        let entries = table.into_iter().flat_map(TableLike::iter);
        entries.map(|(key, it)| Written::read(key, it)).collect()
    }

    /// Writes `entries` in place of those that are `renewed`, and returns the keys that are new.
    pub fn put_kernels(
        &mut self,
        mut entries: Vec<NewEntry>,
        renewed: &[Written],
    ) -> Result<Vec<String>, Failure> {
        let table = self.table(&[&TABLE[..], &["kernels"]].concat())?;
        let mut earlier: HashMap<&str, _> = renewed.iter().map(|it| (&*it.key, it)).collect();
        let mut added = Vec::new();
        entries.sort_by(|one, other| one.key.cmp(&other.key));
        for entry in &entries {
            match (earlier.remove(&*entry.key), table.get_mut(&entry.key)) {
                (Some(written), _) if written.says_the_same_as(entry) => {}
                (Some(_), Some(item)) => replace(item, entry.to_table()),
                _ => {
                    table.insert(&entry.key, entry.to_table().into());
                    added.push(entry.key.clone());
                }
            }
        }
        for key in earlier.into_keys() {
            table.remove(key);
        }

        let named = entries.iter().flat_map(|entry| &entry.signature.structs);
        let mut unlisted: BTreeSet<&str> = named.map(String::as_str).collect();
        for name in strings(self.get("structs")) {
            unlisted.retain(|unlisted| *unlisted != name);
        }
        for name in unlisted {
            push(self.list("structs")?, name);
        }
        Ok(added)
    }
}

/// Keeps the entry's place in the file, and the comments above it.
fn replace(item: &mut Item, mut new: Table) {
    if let Some(old) = item.as_table() {
        new.set_position(old.position());
        *new.decor_mut() = old.decor().clone();
    }
    *item = new.into();
}

impl Written {
    fn read(key: &str, item: &Item) -> Self {
        let list = |key| Vec::from_iter(strings(item.get(key)).into_iter().map(str::to_owned));
        let is_family = item.get("symbols").is_some();
        let symbol = item.get("symbol").and_then(Item::as_str).unwrap_or(key);
        let mut keys = item.as_table_like().into_iter().flat_map(TableLike::iter);
        let text = item.to_string();
        let comments = text.lines().filter(|line| line.contains('#'));
        let comments = comments.map(|line| line.strip_prefix("# ").unwrap_or(line).to_owned());
        Self {
            key: key.to_owned(),
            symbols: match is_family {
                true => list("symbols"),
                false => vec![symbol.to_owned()],
            },
            is_family,
            objects: list("objects"),
            skip_args: list("skip-args"),
            args: list("args"),
            is_tritons: item.get("triton").and_then(Item::as_bool) == Some(true),
            comments: comments.collect(),
            has_other_keys: keys.any(|(key, _)| !OUR_KEYS.contains(&key)),
        }
    }

    fn says_the_same_as(&self, new: &NewEntry) -> bool {
        self.symbols == new.symbols
            && self.is_family == new.is_family
            && self.objects == new.objects
            && self.skip_args == new.signature.skip_args
            && self.args == new.signature.args
            && self.comments == new.signature.remarks
    }
}

impl NewEntry {
    fn to_table(&self) -> Table {
        let mut table = Table::new();
        let symbol = &self.symbols[0];
        if !self.is_family {
            if let Some(signature) = demangle(symbol) {
                let comment = format!("\n# {}\n", printable(&signature));
                table.decor_mut().set_prefix(comment);
            }
            if self.key != *symbol {
                table.insert("symbol", symbol.as_str().into());
            }
        }
        if self.signature.is_tritons {
            table.insert("triton", true.into());
        }
        for (key, items) in [
            ("objects", &self.objects),
            ("skip-args", &self.signature.skip_args),
        ] {
            if !items.is_empty() {
                table.insert(key, list(key, items).into());
            }
        }
        let remarks = self.signature.remarks.iter();
        let comments: String = remarks.map(|remark| format!("# {remark}\n")).collect();
        let key = Key::new("args").with_leaf_decor(Decor::new(comments, " "));
        table.insert_formatted(&key, list("args", &self.signature.args).into());
        // The members come last, as they may be hundreds.
        if self.is_family {
            table.insert("symbols", list("symbols", &self.symbols).into());
        }
        table
    }
}

fn list(key: &str, items: &[String]) -> Value {
    let mut list = Array::from_iter(items);
    wrap(key, &mut list);
    list.into()
}
