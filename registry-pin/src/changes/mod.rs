//! How two sets of kernels differ: two locks, or two binaries.

mod code;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use code::{Code, Site};
use registry_model::claim::Kind;
use registry_model::layout::{self, Slot};
use registry_model::lock::{Lock, Signature, Use, UsedObject, Uses};
use registry_model::types::{Evidence, Source, named_slots};

/// What is compared of a lock or a binary.
#[derive(Debug, Default)]
pub struct Summary {
    /// By the kernel's key in a lock, or by its symbol in a binary.
    pub kernels: BTreeMap<String, KernelSummary>,
    /// The pinned releases: their library, and their label.
    releases: BTreeSet<(String, String)>,
    /// The symbols that are replaced in each library.
    replaced: BTreeMap<String, BTreeSet<String>>,
}

/// What is compared of one kernel. In a binary, one name can stand for several kernels.
#[derive(Debug, Default)]
pub struct KernelSummary {
    /// Each of its layouts, as [`layout::describe`] writes it.
    layouts: BTreeSet<String>,
    /// The same layouts, with the names of their arguments.
    slots: Vec<Vec<Slot>>,
    /// What each source says of its types, as lines of text.
    types: BTreeMap<Source, BTreeSet<String>>,
    /// What its machine code takes the bytes at each offset for.
    uses: BTreeMap<u32, BTreeSet<Kind>>,
    /// The `args` that were chosen for it, on one line.
    generated: Option<String>,
    /// In a lock, its symbol or those of its members.
    symbols: BTreeSet<String>,
    /// In a lock, the files that hold its code.
    files: BTreeSet<String>,
    /// Whether each build compiles some of its code, of which only the types are pinned.
    is_transient: bool,
    code: BTreeMap<Site, Vec<Code>>,
}

/// One difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// The kernel, or the library, that it happened to.
    pub name: String,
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
    /// The same code is in other files.
    Moved,
    TargetAdded,
    TargetRemoved,
    /// The wave size, the LDS, the blocks that it takes, its other demands or its phases are others.
    LimitsChanged,
    /// The code is another, and the signature and the limits are the same.
    CodeChanged,
    ReleaseAdded,
    ReleaseRemoved,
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
        let mut summary = Self::default();
        let mut uses = lock.uses_by_kernel();
        for (name, signature) in &lock.kernels {
            let uses = uses.remove(name.as_str()).unwrap_or_default();
            summary
                .kernels
                .insert(name.clone(), KernelSummary::of(signature, &uses, lock));
        }
        for (name, library) in &lock.libraries {
            let symbols = library.kernels.keys().cloned().collect();
            summary.replaced.insert(name.clone(), symbols);
            for release in &library.releases {
                summary.releases.insert((name.clone(), release.label()));
            }
        }
        summary
    }

    /// What leads from `self` to `new`, by kernel and then by library.
    pub fn changes_to(&self, new: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        for name in keys_of_both(&self.kernels, &new.kernels) {
            match (self.kernels.get(name), new.kernels.get(name)) {
                (Some(old), Some(new)) => old.add_changes_to(new, name, &mut changes),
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
        for release in self.releases.symmetric_difference(&new.releases) {
            let (library, label) = release;
            changes.push(if self.releases.contains(release) {
                Change {
                    old: Some(label.clone()),
                    ..Change::new(ChangeKind::ReleaseRemoved, library)
                }
            } else {
                Change {
                    new: Some(label.clone()),
                    ..Change::new(ChangeKind::ReleaseAdded, library)
                }
            });
        }
        for (library, old) in &self.replaced {
            if let Some(new) = new.replaced.get(library) {
                changes.extend(Change::of_lists(
                    ChangeKind::SymbolsChanged,
                    library,
                    old,
                    new,
                ));
            }
        }
        changes
    }
}

impl Change {
    /// Whether a lock is out of date by it. It never is by its evidence, or each better reader of
    /// types would outdate every lock.
    pub fn is_of_the_pins(&self) -> bool {
        self.detail != Detail::OnlyEvidence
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
            sites: Vec::new(),
            files: Vec::new(),
            old: None,
            new: None,
            detail: Detail::None,
        }
    }
}

impl KernelSummary {
    /// Notes a layout.
    pub fn add_layout(&mut self, slots: Vec<Slot>) {
        if self.layouts.insert(layout::describe(&slots)) {
            self.slots.push(slots);
        }
    }

    /// Notes a piece of its code.
    pub fn add_code(&mut self, site: Site, code: Code) {
        self.code.entry(site).or_default().push(code);
    }

    /// Notes what one source says of its types. A change then shows only the lines that differ.
    pub fn add_evidence(&mut self, evidence: &Evidence) {
        // Evidence that was not read, like evidence that is absent, changes only what is known.
        if evidence.unread.is_some() {
            return;
        }
        if evidence.source == Source::MachineCode {
            for claim in &evidence.claims {
                self.uses
                    .entry(claim.offset)
                    .or_default()
                    .insert(claim.kind);
            }
            return;
        }
        let lines = self.types.entry(evidence.source).or_default();
        let args: Vec<String> = evidence.args.iter().map(ToString::to_string).collect();
        lines.insert(format!(
            "({}), by its {}",
            args.join(", "),
            evidence.source.label()
        ));
        for (name, definition) in &evidence.structs {
            let size = definition.size;
            lines.insert(format!(
                "{name} has {size} bytes, aligned to {}",
                definition.align
            ));
            for field in &definition.fields {
                lines.insert(format!("{name} has at offset {field}"));
            }
        }
        for (name, definition) in &evidence.enums {
            for (enumerator, value) in &definition.values {
                lines.insert(format!("{name} has {enumerator} = {value}"));
            }
        }
    }

    fn of(signature: &Signature, uses: &Uses<'_>, lock: &Lock) -> Self {
        let mut summary = Self::default();
        summary.symbols.extend(signature.symbols.iter().cloned());
        summary.add_layout(named_slots(&signature.args, &signature.evidence));
        if let Some(args) = &signature.generated {
            summary.generated = Some(format!("({})", args.join(", ")));
        }
        for evidence in &signature.evidence {
            summary.add_evidence(evidence);
        }
        for &(index, used) in uses {
            if lock.objects[index].transient {
                summary.is_transient = true;
                continue;
            }
            let object = &lock.objects[index].object;
            summary.files.insert(object.path.clone());
            let member = used.phase_of.as_ref().unwrap_or(&used.entry.symbol);
            let site = Site {
                variant: object.variant.clone(),
                member: signature.family.then(|| member.clone()),
                target: object.target.to_string(),
            };
            let all = summary.code.entry(site).or_default();
            match all.last_mut() {
                Some(code) if used.phase_of.is_some() => code.add_phase(used),
                _ => all.push(Code::pinned(object, used)),
            }
        }
        summary
    }

    fn layout(&self) -> String {
        joined(&self.layouts, " or ")
    }

    fn change_of_all_code(&self, kind: ChangeKind, name: &str) -> Change {
        Change {
            sites: self.code.keys().cloned().collect(),
            files: code::files(self.code.values().flatten()),
            ..Change::new(kind, name)
        }
    }

    fn add_changes_to(&self, new: &Self, name: &str, changes: &mut Vec<Change>) {
        let mut of_code = self.code_changes_to(new, name);
        let Some((old_text, new_text)) = self.signature_change_to(new) else {
            return changes.append(&mut of_code);
        };
        let mut change = Change::new(ChangeKind::SignatureChanged, name);
        change.old = Some(old_text);
        change.new = Some(new_text);
        let is_all_pinned = !new.code.is_empty() && !new.is_transient;
        if self.layouts != new.layouts {
            change.detail = Detail::Layouts(self.layout_not_in(new), new.layout_not_in(self));
        } else if of_code.is_empty() && is_all_pinned && self.generated_change_to(new).is_none() {
            change.detail = Detail::OnlyEvidence;
        }
        changes.push(change);
        // Beside another signature, these are no news.
        let implied = [
            ChangeKind::CodeChanged,
            ChangeKind::SymbolsChanged,
            ChangeKind::Moved,
        ];
        changes.extend(of_code.into_iter().filter(|it| !implied.contains(&it.kind)));
    }

    fn code_changes_to(&self, new: &Self, name: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut layouts = new.slots.iter().chain(&self.slots);
        let named = layouts.find(|slots| slots.iter().any(|slot| slot.name.is_some()));
        let slots = named.map_or(&[][..], Vec::as_slice);
        for site in keys_of_both(&self.code, &new.code) {
            let Some(mut change) = code::change_at(site, &self.code, &new.code, name, slots) else {
                continue;
            };
            if matches!(
                change.kind,
                ChangeKind::CodeChanged | ChangeKind::LimitsChanged
            ) && let Some(source) = self.source_not_in(new)
            {
                change.detail = Detail::LostEvidence(source);
            }
            changes.push(change);
        }
        if changes.is_empty() {
            let kind = ChangeKind::SymbolsChanged;
            let of_symbols = Change::of_lists(kind, name, &self.symbols, &new.symbols);
            let of_files = || Change::of_lists(ChangeKind::Moved, name, &self.files, &new.files);
            changes.extend(of_symbols.or_else(of_files));
        }
        changes
    }

    fn source_not_in(&self, other: &Self) -> Option<Source> {
        let mut sources = self.types.keys().copied();
        sources.find(|source| !other.types.contains_key(source))
    }

    /// The old and the new use of the first bytes that the machine code now takes for something else.
    /// A use that only one side shows is no change.
    fn use_changed_to(&self, new: &Self) -> Option<(String, String)> {
        for (offset, old) in &self.uses {
            if let Some(new) = new.uses.get(offset)
                && old
                    .iter()
                    .all(|old| new.iter().all(|&new| old.excludes(new)))
            {
                let [old, new] = [old.first()?, new.first()?].map(|kind| {
                    let what = kind.in_a_sentence();
                    format!("{what} at offset {offset}, by its machine code")
                });
                return Some((old, new));
            }
        }
        None
    }

    /// A layout that `other` lacks, or else the first.
    fn layout_not_in(&self, other: &Self) -> Vec<Slot> {
        let mut all = self.slots.iter();
        let own = all.find(|slots| !other.layouts.contains(&layout::describe(*slots)));
        own.or(self.slots.first()).cloned().unwrap_or_default()
    }

    /// The old and the new signature, as far as they differ.
    fn signature_change_to(&self, new: &Self) -> Option<(String, String)> {
        if self.layouts != new.layouts {
            return Some((self.layout(), new.layout()));
        }
        for (source, old_lines) in &self.types {
            // A source that only one side has, as after stripping, changes only what is known.
            if let Some(new_lines) = new.types.get(source)
                && new_lines != old_lines
            {
                return Some((
                    lines_only_in(old_lines, new_lines),
                    lines_only_in(new_lines, old_lines),
                ));
            }
        }
        let of_args = self.generated_change_to(new);
        of_args.or_else(|| self.use_changed_to(new))
    }

    fn generated_change_to(&self, new: &Self) -> Option<(String, String)> {
        let both = self.generated.clone().zip(new.generated.clone());
        both.filter(|(old, new)| old != new)
    }
}

fn lines_only_in(one: &BTreeSet<String>, other: &BTreeSet<String>) -> String {
    match joined(one.difference(other), "\n") {
        lines if lines.is_empty() => "no more than the other".to_owned(),
        lines => lines,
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
