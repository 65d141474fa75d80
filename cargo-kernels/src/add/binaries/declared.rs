//! What the package has already of a release's kernels.

use std::collections::{BTreeSet, HashMap, HashSet};

use registry_audit::manifest::{Declaration, Symbols};
use registry_model::names::{Closest, NameIndex, Role, Symbol};
use registry_model::target::TargetId;

use super::destination::Destination;
use super::release::Release;
use crate::add::Before;
use crate::add::globs::GlobIndex;

/// The symbols that `generate` and the entries that stay as they are stand for.
pub struct Declared<'a> {
    /// The keys of the entries that mean each symbol.
    entries: HashMap<&'a str, HashSet<&'a str>>,
    /// The symbols of the entries that have no `objects` of their own.
    with_shared_objects: HashSet<&'a str>,
    generated: HashSet<&'a str>,
    /// The entries' own `objects`, each with its entry's key.
    own_objects: GlobIndex<&'a str>,
    variants: GlobIndex,
    /// The plain code that is pinned in files which the release does not stand for.
    elsewhere: HashMap<(&'a str, TargetId), &'a str>,
}

impl<'a> Declared<'a> {
    pub fn new(
        entries: &[&'a Declaration],
        before: &'a Before<'_>,
        release: &'a Release,
        destination: &Destination,
    ) -> Self {
        let mut names = NameIndex::default();
        let mut own_objects = GlobIndex::default();
        for (index, entry) in entries.iter().enumerate() {
            match &entry.symbols {
                Symbols::One(name) => names.add((index, 0), Role::Kernel, name),
                Symbols::Family(patterns) => {
                    for (place, pattern) in patterns.iter().enumerate() {
                        names.add((index, place), Role::Family, pattern);
                    }
                }
            }
            for glob in entry.objects.iter().flatten() {
                own_objects.add(glob, entry.name.as_str());
            }
        }
        let mut pinned = BTreeSet::new();
        let mut elsewhere = HashMap::new();
        for used in &before.lock.objects {
            let object = &used.object;
            // A file in the package was put there to be used, and the audit judges its copies.
            let is_elsewhere = destination.is_for_copies
                && object.variant.is_none()
                && !destination.earlier.contains(&object.path);
            for symbol in used.entries.iter().map(|it| it.entry.symbol.as_str()) {
                pinned.insert(symbol);
                if is_elsewhere {
                    elsewhere.insert((symbol, object.target), object.path.as_str());
                }
            }
        }
        let mut symbols = pinned.clone();
        symbols.extend(release.kernels.keys().map(String::as_str));
        let generate = NameIndex::of(Role::Selection, &before.manifest.generate);
        let generated = generate.select(symbols.iter().map(|it| Symbol::demangled(it)));
        let variants = before.manifest.variants.iter();
        let mut declared = Self {
            entries: HashMap::new(),
            with_shared_objects: HashSet::new(),
            generated: generated.into_keys().collect(),
            own_objects,
            variants: GlobIndex::of(variants.flat_map(|it| &it.objects)),
            elsewhere,
        };

        // A name that fits a pinned symbol more closely does not mean a new one.
        let fits = Vec::from_iter(symbols.iter().map(|it| names.demangle_and_fit(it)));
        let closest: Closest<_> = fits.iter().flatten().copied().collect();
        for (symbol, fits) in symbols.into_iter().zip(fits) {
            for fit in fits {
                if pinned.contains(symbol) || closest.is_meant(&fit) {
                    let entry = entries[fit.name.0];
                    declared
                        .entries
                        .entry(symbol)
                        .or_default()
                        .insert(&entry.name);
                    if entry.objects.is_none() {
                        declared.with_shared_objects.insert(symbol);
                    }
                }
            }
        }
        declared
    }

    pub fn has(&self, symbol: &str) -> bool {
        self.generated.contains(symbol) || self.entries.contains_key(symbol)
    }

    /// Whether an entry would take the code of `symbol` that is at `path`. One with its own
    /// `objects` leaves the other builds of its symbol undeclared.
    pub fn has_build(&self, symbol: &str, path: &str) -> bool {
        self.with_shared_objects.contains(symbol) || self.is_own_object(symbol, path)
    }

    /// Whether the code of `symbol` at `path` is found without the table's `objects`.
    pub fn names_the_file(&self, symbol: &str, path: &str) -> bool {
        self.variants.finds(path) || self.is_own_object(symbol, path)
    }

    fn is_own_object(&self, symbol: &str, path: &str) -> bool {
        let Some(keys) = self.entries.get(symbol) else {
            return false;
        };
        self.own_objects
            .owners_of(path)
            .any(|key| keys.contains(key))
    }

    /// The other file in which the package has this code, as when a new release has another name.
    pub fn file_elsewhere(&self, symbol: &'a str, target: TargetId) -> Option<&'a str> {
        self.elsewhere.get(&(symbol, target)).copied()
    }
}
