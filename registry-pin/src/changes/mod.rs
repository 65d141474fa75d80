//! How two sets of kernels differ: two locks, or two binaries.

mod code;
mod followed;
mod kernel;
mod libraries;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use code::{Code, Site};
pub use kernel::KernelSummary;
use libraries::LibrarySummary;
use registry_model::layout::Slot;
use registry_model::lock::{Lock, Use, UsedObject};
use registry_model::names::{changed_parameters, successors};
use registry_model::types::Source;

/// What is compared of a lock or a binary.
#[derive(Debug, Default)]
pub struct Summary {
    /// By the kernel's key in a lock, or by its symbol in a binary.
    pub kernels: BTreeMap<String, KernelSummary>,
    /// Whether `kernels` are known by their keys, which name their functions whatever their symbols.
    has_keys: bool,
    libraries: BTreeMap<String, LibrarySummary>,
}

/// One difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// The kernel, or the library, that it happened to.
    pub name: String,
    /// In a binary, the symbol that the kernel had, if that was another.
    pub old_name: Option<String>,
    /// The code that it happened to: all of a kernel that came or went, and otherwise at most one.
    pub sites: Vec<Site>,
    /// The files of that code, where they are known.
    pub files: Vec<String>,
    /// What was there.
    pub old: Option<String>,
    /// What is there now.
    pub new: Option<String>,
    /// What else a reader should know.
    pub detail: Detail,
}

/// What a [`Change`] has to tell beside its two sides.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Detail {
    /// Nothing.
    None,
    /// An old and a new layout that differ.
    Layouts(Vec<Slot>, Vec<Slot>),
    /// More than the code may have changed, as a lock does not hold the wave size.
    UnknownWaveSize,
    /// The code is the same, so only what is known of its types differs.
    OnlyEvidence,
    /// The types may have changed too, as the new code lacks this source of evidence.
    LostEvidence(Source),
    /// Every GPU of the target that was removed now runs the code for these targets.
    Served(Vec<String>),
    /// Only some of them do.
    PartlyServed(Vec<String>),
    /// No code is left for any of them.
    Unserved,
    /// The symbol of the release's kernel of that name, if it has one: it takes other parameters.
    Unreplaced(Option<String>),
}

/// The kinds of [`Change`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum ChangeKind {
    KernelAdded,
    KernelRemoved,
    SignatureChanged,
    /// It stands for other symbols, and its code is not pinned, so that nothing else shows this.
    SymbolsChanged,
    /// In a binary, it has another symbol for the same name and parameters.
    Renamed,
    /// The same code is in other files.
    Moved,
    TargetAdded,
    TargetRemoved,
    /// Its PTX is for another GPU.
    TargetChanged,
    /// The wave size, the LDS, the blocks that it takes, its other demands or its phases are others.
    LimitsChanged,
    /// The code is another, and the signature and the limits are the same.
    CodeChanged,
    ReleaseAdded,
    ReleaseRemoved,
    /// A kernel that was replaced in the pinned releases is not in this one.
    NoLongerReplaced,
    /// A new replacement does not take the parameters that its original has in this release.
    NotReplaced,
}

/// What leads from the lock `old` to `new`.
pub fn between_locks(old: &Lock, new: &Lock) -> Vec<Change> {
    // This only saves a large registry the summaries.
    if old == new {
        return Vec::new();
    }
    Summary::of(&with_demands_of(new, old)).changes_to(&Summary::of(new))
}

/// `old`, with the demands that its code had all along and that only `new` tells of. A grid barrier
/// follows from an object's bytes, and format 1 has no key for assumptions.
fn with_demands_of(new: &Lock, old: &Lock) -> Lock {
    let mut known = HashMap::new();
    for UsedObject {
        object, entries, ..
    } in &new.objects
    {
        for Use { kernel, entry, .. } in entries {
            known.insert((&object.path, object.sha256, kernel, &entry.symbol), entry);
        }
    }
    let mut old = old.clone();
    let is_of_format_1 = old.selection.is_none();
    for UsedObject {
        object, entries, ..
    } in &mut old.objects
    {
        for Use { kernel, entry, .. } in entries {
            let key = (&object.path, object.sha256, &*kernel, &entry.symbol);
            if let Some(&same) = known.get(&key) {
                entry.uses_grid_barrier = same.uses_grid_barrier;
                if is_of_format_1 {
                    entry.assumes.clone_from(&same.assumes);
                }
            }
        }
    }
    old
}

impl Summary {
    /// What `lock` pins.
    pub fn of(lock: &Lock) -> Self {
        let mut summary = Self {
            has_keys: true,
            ..Self::default()
        };
        let mut uses = lock.uses_by_kernel();
        for (name, signature) in &lock.kernels {
            let uses = uses.remove(name.as_str()).unwrap_or_default();
            summary
                .kernels
                .insert(name.clone(), KernelSummary::of(signature, &uses, lock));
        }
        for (name, library) in &lock.libraries {
            let library = LibrarySummary::of(library);
            summary.libraries.insert(name.clone(), library);
        }
        summary
    }

    /// For each kernel that has another symbol in `new`, that symbol.
    pub fn successors_in<'a>(&self, new: &'a Self) -> BTreeMap<&str, &'a str> {
        if self.has_keys {
            return BTreeMap::new();
        }
        let (old, new) = (self.kernels.keys(), new.kernels.keys());
        successors(old.map(String::as_str), new.map(String::as_str))
    }

    /// What leads from `self` to `new`, by kernel and then by library.
    pub fn changes_to(&self, new: &Self) -> Vec<Change> {
        let successors = self.successors_in(new);
        let old_names = BTreeMap::from_iter(successors.iter().map(|(&old, &new)| (new, old)));
        let mut changes = Vec::new();
        for name in keys_of_both(&self.kernels, &new.kernels) {
            let old_name = old_names.get(name.as_str()).copied().unwrap_or(name);
            match (self.kernels.get(old_name), new.kernels.get(name)) {
                (Some(old), Some(new)) => changes.extend(old.changes_to(new, old_name, name)),
                (Some(_), None) if successors.contains_key(name.as_str()) => {}
                (Some(old), None) => changes.push(Change {
                    old: Some(old.layout()),
                    ..old.change_of_all_code(ChangeKind::KernelRemoved, name)
                }),
                (None, Some(new)) => changes.push(Change {
                    new: Some(new.layout()),
                    ..new.change_of_all_code(ChangeKind::KernelAdded, name)
                }),
                (None, None) => {}
            }
        }
        let none = LibrarySummary::default();
        for name in keys_of_both(&self.libraries, &new.libraries) {
            let [old, new] = [self, new].map(|side| side.libraries.get(name).unwrap_or(&none));
            changes.extend(old.changes_to(new, name));
        }
        changes
    }
}

impl Change {
    /// Whether a lock is out of date by it. It never is by its evidence, or each better reader of
    /// types would outdate every lock.
    pub fn is_of_the_pins(&self) -> bool {
        !matches!(self.detail, Detail::OnlyEvidence | Detail::Unreplaced(_))
    }

    /// The old and the new parameters, if the kernel's symbol shows that they changed.
    pub fn parameters(&self) -> Option<[String; 2]> {
        changed_parameters(self.old_name.as_ref()?, &self.name)
    }

    /// The change with the items that only one list has, one on each line; `None` if there are none.
    fn of_lists(
        kind: ChangeKind,
        name: &str,
        old: &BTreeSet<String>,
        new: &BTreeSet<String>,
    ) -> Option<Self> {
        let only_in = |one: &BTreeSet<String>, other| {
            let lines = joined(one.difference(other), "\n");
            (!lines.is_empty()).then_some(lines)
        };
        (old != new).then(|| Self {
            old: only_in(old, new),
            new: only_in(new, old),
            ..Self::new(kind, name)
        })
    }

    fn new(kind: ChangeKind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            old_name: None,
            sites: Vec::new(),
            files: Vec::new(),
            old: None,
            new: None,
            detail: Detail::None,
        }
    }
}

fn joined(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

/// In order, and each once.
fn keys_of_both<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> BTreeSet<&'a K> {
    old.keys().chain(new.keys()).collect()
}
