//! The edits to `kernels` and `structs`.

use std::collections::{BTreeSet, HashMap, HashSet};

use registry_audit::manifest::{Declaration, DeclaredArg, Manifest, values};
use registry_model::names::demangle;
use registry_model::text::printable;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{Array, Decor, Item, Key, Table, Value};

use super::{ManifestEditor, TABLE, around, wrap};
use crate::Failure;

/// The keys that [`Entry`] stands for.
const OUR_KEYS: [&str; 6] = [
    "symbol",
    "symbols",
    "triton",
    "objects",
    "skip-args",
    "args",
];

/// An entry of `kernels`, as `add` writes them.
#[derive(PartialEq)]
pub struct Entry {
    pub key: String,
    /// Its `symbols`, or its one symbol.
    pub symbols: Vec<String>,
    pub is_family: bool,
    pub is_tritons: bool,
    /// It has none if the table's serve.
    pub objects: Vec<String>,
    pub skip_args: Vec<String>,
    pub args: Vec<String>,
    /// Its lines that have a comment, without a leading `# `.
    pub comments: Vec<String>,
}

impl ManifestEditor {
    /// The entry of `declaration`, unless it has a key that `add` does not write.
    pub fn entry_with_only_our_keys(&self, declaration: &Declaration) -> Option<Entry> {
        let item = self.get("kernels")?.get(declaration.name.as_str())?;
        if !item
            .as_table_like()?
            .iter()
            .all(|(key, _)| OUR_KEYS.contains(&key))
        {
            return None;
        }
        let text = item.to_string();
        let comments = text.lines().filter(|line| line.contains('#'));
        let args = declaration.declared_args().iter();
        Some(Entry {
            key: declaration.name.to_string(),
            symbols: declaration.symbols.names(),
            is_family: declaration.is_family(),
            is_tritons: declaration.triton().is_some(),
            objects: declaration.objects.as_deref().map_or(Vec::new(), values),
            skip_args: values(&declaration.skip_args),
            args: args.map(ToString::to_string).collect(),
            comments: comments
                .map(|it| it.strip_prefix("# ").unwrap_or(it).to_owned())
                .collect(),
        })
    }

    /// Writes `entries` in place of those that are `renewed`. The others of `manifest` are `kept`.
    pub fn put_kernels(
        &mut self,
        entries: &[Entry],
        renewed: &[Entry],
        kept: &[&Declaration],
        manifest: &Manifest,
    ) -> Result<(), Failure> {
        let table = self.table(&[&TABLE[..], &["kernels"]].concat())?;
        let mut earlier: HashMap<&str, _> = renewed.iter().map(|it| (&*it.key, it)).collect();
        let mut sorted = Vec::from_iter(entries);
        sorted.sort_by_key(|entry| &entry.key);
        for entry in sorted {
            match (earlier.remove(&*entry.key), table.get_mut(&entry.key)) {
                (Some(old), _) if old == entry => {}
                (Some(old), Some(item)) => replace(item, old, entry),
                _ => _ = table.insert(&entry.key, entry.to_table().into()),
            }
        }
        for gone in renewed.iter().filter(|it| earlier.contains_key(&*it.key)) {
            self.remove_entry(gone)?;
        }

        let mut unused = structs_named_by(renewed);
        let mut unlisted = structs_named_by(entries);
        let kept_args = kept.iter().flat_map(|it| it.declared_args());
        let still_named: HashSet<_> = kept_args.filter_map(|it| it.ty.named_type()).collect();
        unused.retain(|name| !unlisted.contains(name) && !still_named.contains(name.as_str()));
        for listed in &manifest.structs {
            unlisted.remove(listed.as_str());
        }
        self.edit_list("structs", |name| unused.contains(name), unlisted)
    }

    /// The user's comments around the entry stay, above the table that follows it.
    fn remove_entry(&mut self, entry: &Entry) -> Result<(), Failure> {
        let kernels = self.table(&[&TABLE[..], &["kernels"]].concat())?;
        let mut text = kernels
            .key(&entry.key)
            .map_or(String::new(), |it| around(it.leaf_decor()));
        let mut position = None;
        if let Some(Item::Table(table)) = kernels.remove(&entry.key) {
            text += &around(table.decor());
            position = table.position();
        }
        let ours = entry.heading();
        let lines = text.lines().map(str::trim);
        let lines = lines.filter(|&line| line.starts_with('#') && Some(line) != ours.as_deref());
        let comments: String = lines.map(|line| format!("{line}\n")).collect();
        if !comments.is_empty() {
            self.put_comments_after(position, &comments);
        }
        Ok(())
    }

    /// Puts them after the table at `position`, or else at the end of the file.
    fn put_comments_after(&mut self, position: Option<isize>, comments: &str) {
        let mut next = None;
        self.for_each_header(|table| {
            let is_later = position.is_some() && table.position() > position;
            if is_later && (next.is_none() || table.position() < next) {
                next = table.position();
            }
        });
        if next.is_none() {
            let trailing = self.document.trailing().as_str().unwrap_or_default();
            return self
                .document
                .set_trailing(format!("\n{comments}{trailing}"));
        }
        self.for_each_header(|table| {
            if table.position() == next {
                let own = table.decor().prefix().and_then(|it| it.as_str());
                let prefix = format!("\n{comments}{}", own.unwrap_or("\n"));
                table.decor_mut().set_prefix(prefix);
            }
        });
    }

    fn for_each_header(&mut self, visit: impl FnMut(&mut Table)) {
        struct Headers<F>(F);
        impl<F: FnMut(&mut Table)> VisitMut for Headers<F> {
            fn visit_table_mut(&mut self, table: &mut Table) {
                if !table.is_implicit() && !table.is_dotted() {
                    self.0(table);
                }
                visit_table_mut(self, table);
            }
        }
        Headers(visit).visit_document_mut(&mut self.document);
    }
}

fn structs_named_by(entries: &[Entry]) -> BTreeSet<String> {
    let args = entries.iter().flat_map(|entry| &entry.args);
    let types = args.filter_map(|arg| Some(arg.parse::<DeclaredArg>().ok()?.ty));
    types
        .filter_map(|ty| ty.named_type().map(str::to_owned))
        .collect()
}

/// Keeps the entry's form, its place in the file, and the user's comments above it.
fn replace(item: &mut Item, old: &Entry, new: &Entry) {
    let mut table = new.to_table();
    let Item::Table(old_table) = item else {
        *item = table.into_inline_table().into();
        return;
    };
    table.set_position(old_table.position());
    table.set_dotted(old_table.is_dotted());
    *table.decor_mut() = old_table.decor().clone();
    if let Some(above) = old_table.decor().prefix().and_then(|it| it.as_str())
        && let Some(old_heading) = old.heading()
    {
        let new_line = new.heading().map_or(String::new(), |it| it + "\n");
        let above = above.replace(&(old_heading + "\n"), &new_line);
        table.decor_mut().set_prefix(above);
    }
    *old_table = table;
}

impl Entry {
    /// The comment above it, which says what its symbol stands for.
    fn heading(&self) -> Option<String> {
        match &self.symbols[..] {
            [symbol] if !self.is_family => Some(format!("# {}", printable(&demangle(symbol)?))),
            _ => None,
        }
    }

    fn to_table(&self) -> Table {
        let mut table = Table::new();
        if let Some(heading) = self.heading() {
            table.decor_mut().set_prefix(format!("\n{heading}\n"));
        }
        if !self.is_family && self.key != self.symbols[0] {
            table.insert("symbol", self.symbols[0].as_str().into());
        }
        if self.is_tritons {
            table.insert("triton", true.into());
        }
        for (key, items) in [("objects", &self.objects), ("skip-args", &self.skip_args)] {
            if !items.is_empty() {
                table.insert(key, list(key, items).into());
            }
        }
        let comments: String = self.comments.iter().map(|it| format!("# {it}\n")).collect();
        let key = Key::new("args").with_leaf_decor(Decor::new(comments, " "));
        table.insert_formatted(&key, list("args", &self.args).into());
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
