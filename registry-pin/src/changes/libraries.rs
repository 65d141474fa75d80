//! How the pinned releases of a library differ, and what is replaced in them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Change, ChangeKind, Detail};
use registry_model::lock::Library;

/// What is compared of a library.
#[derive(Debug, Default)]
pub(super) struct LibrarySummary {
    /// By their labels.
    releases: BTreeMap<String, ReleaseSummary>,
    /// The symbols that are replaced.
    symbols: BTreeSet<String>,
    /// What the manifest calls them.
    names: BTreeSet<String>,
}

#[derive(Debug, Default)]
struct ReleaseSummary {
    /// The manifest's names for the kernels that are replaced in it.
    replaced: BTreeSet<String>,
    /// The symbol of each kernel that has such a name, but other parameters than its replacement.
    with_other_parameters: BTreeMap<String, String>,
}

impl LibrarySummary {
    pub fn of(library: &Library) -> Self {
        let mut names_of = HashMap::<&String, Vec<&String>>::new();
        for (name, symbols) in library.originals.values().flatten() {
            for symbol in symbols {
                names_of.entry(symbol).or_default().push(name);
            }
        }
        let mut summary = Self::default();
        summary.symbols.extend(library.kernels.keys().cloned());
        for release in &library.releases {
            let mut replaced = BTreeSet::new();
            for symbol in release.symbols() {
                match names_of.get(symbol) {
                    Some(names) => replaced.extend(names.iter().copied().cloned()),
                    None => _ = replaced.insert(symbol.clone()),
                }
            }
            summary.names.extend(replaced.iter().cloned());
            let of_release = ReleaseSummary {
                replaced,
                with_other_parameters: release.not_replaced.clone(),
            };
            summary.releases.insert(release.label(), of_release);
        }
        summary
    }

    /// What leads from `self` to `new`, which are of the library `name`.
    pub fn changes_to(&self, new: &Self, name: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        for label in super::keys_of_both(&self.releases, &new.releases) {
            let old_release = self.releases.get(label);
            let Some(new_release) = new.releases.get(label) else {
                changes.push(Change {
                    old: Some(label.clone()),
                    ..Change::new(ChangeKind::ReleaseRemoved, name)
                });
                continue;
            };
            if old_release.is_none() {
                changes.push(Change {
                    new: Some(label.clone()),
                    ..Change::new(ChangeKind::ReleaseAdded, name)
                });
            }
            for original in new.names.difference(&new_release.replaced) {
                if let Some(kind) = self.news_of_unreplaced(original, old_release, new_release) {
                    let namesake = new_release.with_other_parameters.get(original).cloned();
                    changes.push(Change {
                        new: Some(label.clone()),
                        detail: Detail::Unreplaced(namesake),
                        ..Change::new(kind, original)
                    });
                }
            }
        }
        if !self.releases.is_empty() && !new.releases.is_empty() {
            let kind = ChangeKind::SymbolsChanged;
            changes.extend(Change::of_lists(kind, name, &self.symbols, &new.symbols));
        }
        changes
    }

    /// What there is to tell of an original that is replaced in some release, but not in `new`.
    fn news_of_unreplaced(
        &self,
        original: &String,
        old: Option<&ReleaseSummary>,
        new: &ReleaseSummary,
    ) -> Option<ChangeKind> {
        let was_replaced = old.map_or(&self.names, |old| &old.replaced);
        let has_namesake = |it: &ReleaseSummary| it.with_other_parameters.contains_key(original);
        if was_replaced.contains(original) {
            Some(ChangeKind::NoLongerReplaced)
        } else if has_namesake(new) && !old.is_some_and(has_namesake) {
            Some(ChangeKind::NotReplaced)
        } else {
            None
        }
    }
}
