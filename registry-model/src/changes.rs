//! How two sets of kernels differ: two locks, or two binaries.

use std::collections::{BTreeMap, BTreeSet};

use crate::digest::Sha256;
use crate::layout;
use crate::lock::{Lock, Signature, Uses};
use crate::types::{Evidence, Source};

/// What is compared of a lock or a binary.
#[derive(Debug, Default)]
pub struct Summary {
    /// By the kernel's key in a lock, or by its symbol in a binary.
    pub kernels: BTreeMap<String, KernelSummary>,
    /// The pinned releases: their library, and their label.
    releases: BTreeSet<(String, String)>,
}

/// What is compared of one kernel. In a binary, one name can stand for several kernels.
#[derive(Debug, Default)]
pub struct KernelSummary {
    layouts: BTreeSet<String>,
    /// What each source says of its types, as lines of text.
    types: BTreeMap<Source, BTreeSet<String>>,
    /// The `args` that `generate` gave it, on one line.
    generated: Option<String>,
    /// By [`Change::target`].
    code: BTreeMap<String, BTreeSet<Sha256>>,
}

/// One difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// The kernel, or the library, that it happened to.
    pub name: String,
    /// The target, with the variant and the family's member where there are such.
    pub target: Option<String>,
    /// What was there.
    pub old: Option<String>,
    /// What is there now.
    pub new: Option<String>,
}

/// The kinds of [`Change`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum ChangeKind {
    KernelAdded,
    KernelRemoved,
    SignatureChanged,
    TargetAdded,
    TargetRemoved,
    /// The code is another, and the signature is the same.
    CodeChanged,
    ReleaseAdded,
    ReleaseRemoved,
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
                    target: old.targets(),
                    old: Some(old.layout()),
                    ..Change::new(ChangeKind::KernelRemoved, name)
                }),
                (None, Some(new)) => changes.push(Change {
                    target: new.targets(),
                    new: Some(new.layout()),
                    ..Change::new(ChangeKind::KernelAdded, name)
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
        changes
    }
}

impl Change {
    fn new(kind: ChangeKind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            target: None,
            old: None,
            new: None,
        }
    }
}

/// How the two sides of a [`Change`] show a digest.
pub fn digest_label(digest: Sha256) -> String {
    format!("SHA-256 {digest}")
}

impl KernelSummary {
    /// Notes a layout, as [`layout::describe`] writes it.
    pub fn add_layout(&mut self, layout: String) {
        self.layouts.insert(layout);
    }

    /// Notes the digest of its code for one target.
    pub fn add_code(&mut self, target: String, digest: Sha256) {
        self.code.entry(target).or_default().insert(digest);
    }

    /// Notes what one source says of its types. A change then shows only the lines that differ.
    pub fn add_evidence(&mut self, evidence: &Evidence) {
        // Evidence that was not read, like evidence that is absent, changes only what is known.
        if evidence.unread.is_some() {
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
        summary.add_layout(layout::describe(&signature.args));
        if let Some(args) = &signature.generated {
            summary.generated = Some(format!("({})", args.join(", ")));
        }
        for evidence in &signature.evidence {
            summary.add_evidence(evidence);
        }
        for &(index, used) in uses {
            if lock.objects[index].transient || used.phase_of.is_some() {
                continue;
            }
            let object = &lock.objects[index].object;
            let mut target = object.target.to_string();
            if let Some(variant) = &object.variant {
                target += &format!(", variant {variant}");
            }
            if signature.family {
                target += &format!(", {}", used.entry.symbol);
            }
            summary.add_code(target, object.sha256);
        }
        summary
    }

    fn layout(&self) -> String {
        joined(&self.layouts, " or ")
    }

    fn targets(&self) -> Option<String> {
        (!self.code.is_empty()).then(|| joined(self.code.keys(), "; "))
    }

    fn add_changes_to(&self, new: &Self, name: &str, changes: &mut Vec<Change>) {
        let signatures = self.signature_change_to(new);
        let signature_changed = signatures.is_some();
        if let Some((old, new)) = signatures {
            let change = Change::new(ChangeKind::SignatureChanged, name);
            changes.push(Change {
                old: Some(old),
                new: Some(new),
                ..change
            });
        }
        for target in keys_of_both(&self.code, &new.code) {
            let old_code = self.code.get(target);
            let new_code = new.code.get(target);
            let kind = match (old_code, new_code) {
                (None, _) => ChangeKind::TargetAdded,
                (_, None) => ChangeKind::TargetRemoved,
                _ if old_code == new_code || signature_changed => continue,
                _ => ChangeKind::CodeChanged,
            };
            changes.push(Change {
                target: Some(target.clone()),
                old: old_code.map(digests_label),
                new: new_code.map(digests_label),
                ..Change::new(kind, name)
            });
        }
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
        let generated = self.generated.clone().zip(new.generated.clone());
        generated.filter(|(old, new)| old != new)
    }
}

fn digests_label(digests: &BTreeSet<Sha256>) -> String {
    format!("SHA-256 {}", joined(digests, " or "))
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

fn keys_of_both<'a, V>(
    old: &'a BTreeMap<String, V>,
    new: &'a BTreeMap<String, V>,
) -> BTreeSet<&'a String> {
    old.keys().chain(new.keys()).collect()
}
