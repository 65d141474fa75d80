//! How two sets of kernels differ: two locks, or two binaries.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::types::{Evidence, Source};

use crate::lock::{Lock, layout};

/// What is compared of a lock or a binary.
#[derive(Debug, Default)]
pub struct Summary {
    /// By name.
    pub kernels: BTreeMap<String, KernelSummary>,
    /// The pinned releases: their library, and their label.
    pub releases: BTreeSet<(String, String)>,
}

/// What is compared of one kernel.
#[derive(Debug, Default)]
pub struct KernelSummary {
    layout: String,
    /// What each source says of its types, one statement each.
    types: BTreeMap<Source, BTreeSet<String>>,
    code: BTreeMap<String, String>,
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
    /// The signature is the same.
    CodeChanged,
    ReleaseAdded,
    ReleaseRemoved,
}

impl Summary {
    /// What `lock` pins.
    pub fn of(lock: &Lock) -> Self {
        let mut summary = Self::default();
        let uses = lock.uses_by_kernel();
        for (name, signature) in &lock.kernels {
            let mut code = BTreeMap::new();
            for &(index, entry) in uses.get(name.as_str()).into_iter().flatten() {
                let object = &lock.objects[index];
                if object.transient || entry.phase_of.is_some() {
                    continue;
                }
                let mut target = object.target.clone();
                if let Some(variant) = &object.variant {
                    target += &format!(", variant {variant}");
                }
                if signature.family {
                    target += &format!(", {}", entry.entry.symbol);
                }
                code.insert(target, format!("SHA-256 {}", object.sha256));
            }
            let kernel = KernelSummary::new(layout(&signature.args), &signature.evidence, code);
            summary.kernels.insert(name.clone(), kernel);
        }
        for (name, library) in &lock.libraries {
            let label = |release: &crate::lock::Release| {
                format!("{}, SHA-256 {}", release.file, release.sha256)
            };
            summary.releases.extend(
                library
                    .releases
                    .iter()
                    .map(|release| (name.clone(), label(release))),
            );
        }
        summary
    }

    /// What leads from `self` to `new`, by kernel and then by library.
    pub fn changes_to(&self, new: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (name, old, new) in side_by_side(&self.kernels, &new.kernels) {
            let targets = |kernel: &KernelSummary| {
                let targets: Vec<&str> = kernel.code.keys().map(String::as_str).collect();
                (!targets.is_empty()).then(|| targets.join("; "))
            };
            let layout = |kernel: &KernelSummary| kernel.layout.clone();
            let (kind, present) = match (old, new) {
                (Some(old), Some(new)) => {
                    old.push_changes_to(new, name, &mut changes);
                    continue;
                }
                (Some(_), None) => (ChangeKind::KernelRemoved, old),
                (None, _) => (ChangeKind::KernelAdded, new),
            };
            let (old, new, target) = (old.map(layout), new.map(layout), present.and_then(targets));
            changes.push(Change {
                kind,
                name: name.clone(),
                target,
                old,
                new,
            });
        }
        for (name, label) in self.releases.symmetric_difference(&new.releases) {
            let (kind, old, new) = match self.releases.contains(&(name.clone(), label.clone())) {
                true => (ChangeKind::ReleaseRemoved, Some(label.clone()), None),
                false => (ChangeKind::ReleaseAdded, None, Some(label.clone())),
            };
            changes.push(Change {
                kind,
                name: name.clone(),
                target: None,
                old,
                new,
            });
        }
        changes
    }
}

/// `evidence` as lines, of which a change then shows only those that differ.
fn statements(evidence: &Evidence) -> Vec<String> {
    let args: Vec<String> = evidence.args.iter().map(ToString::to_string).collect();
    let mut lines = vec![format!(
        "({}), by its {}",
        args.join(", "),
        evidence.source.label()
    )];
    for (name, definition) in &evidence.structs {
        lines.push(format!(
            "{name} has {} bytes, aligned to {}",
            definition.size, definition.align
        ));
        lines.extend(
            definition
                .fields
                .iter()
                .map(|field| format!("{name} has at offset {field}")),
        );
    }
    for (name, definition) in &evidence.enums {
        lines.extend(
            definition
                .values
                .iter()
                .map(|(key, value)| format!("{name} has {key} = {value}")),
        );
    }
    lines
}

impl KernelSummary {
    /// From its [`layout`], its types, and the digest of its code for each target.
    pub fn new<'a>(
        layout: String,
        evidence: impl IntoIterator<Item = &'a Evidence>,
        code: BTreeMap<String, String>,
    ) -> Self {
        let mut types = BTreeMap::<_, BTreeSet<_>>::new();
        for evidence in evidence {
            types
                .entry(evidence.source)
                .or_default()
                .extend(statements(evidence));
        }
        Self {
            layout,
            types,
            code,
        }
    }

    /// The old and the new signature, as far as they differ.
    fn signature_change_to(&self, new: &Self) -> Option<(String, String)> {
        if self.layout != new.layout {
            return Some((self.layout.clone(), new.layout.clone()));
        }
        let only_in = |one: &BTreeSet<String>, other| {
            let statements: Vec<&str> = one.difference(other).map(String::as_str).collect();
            if statements.is_empty() {
                "no more than the other".to_owned()
            } else {
                statements.join("\n")
            }
        };
        // A source that only one side has, as after stripping, changes what is known and not what is.
        let mut in_both = self
            .types
            .iter()
            .filter_map(|(source, old)| Some((old, new.types.get(source)?)));
        in_both
            .find(|(old, new)| old != new)
            .map(|(old, new)| (only_in(old, new), only_in(new, old)))
    }

    fn push_changes_to(&self, new: &Self, name: &str, changes: &mut Vec<Change>) {
        let mut push = |kind, target: Option<&String>, old, new| {
            changes.push(Change {
                kind,
                name: name.to_owned(),
                target: target.cloned(),
                old,
                new,
            });
        };
        let signatures = self.signature_change_to(new);
        let signature_changed = signatures.is_some();
        if let Some((old, new)) = signatures {
            push(ChangeKind::SignatureChanged, None, Some(old), Some(new));
        }
        for (target, old, new) in side_by_side(&self.code, &new.code) {
            let kind = match (old, new) {
                (None, _) => ChangeKind::TargetAdded,
                (_, None) => ChangeKind::TargetRemoved,
                _ if old == new || signature_changed => continue,
                _ => ChangeKind::CodeChanged,
            };
            push(kind, Some(target), old.cloned(), new.cloned());
        }
    }
}

fn side_by_side<'a, V>(
    old: &'a BTreeMap<String, V>,
    new: &'a BTreeMap<String, V>,
) -> impl Iterator<Item = (&'a String, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .map(|key| (key, old.get(key), new.get(key)))
}
