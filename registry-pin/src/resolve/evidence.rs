//! Gathers what each symbol of each object says of its types.
//!
//! The evidence is read from the object where that can be done. For a prebuilt object, which is
//! stripped, and for one that is not on this machine, the lock remembers it by digest and symbol.

use std::collections::{BTreeSet, HashMap};

#[cfg(feature = "parallel")]
use rayon::prelude::*;
use registry_audit::binaries::invalid_binary;
use registry_audit::finding::{Code, Finding};
use registry_audit::package::Package;
use registry_formats::Error;
use registry_model::digest::Sha256;
use registry_model::lock::{Lock, Signature, Use, UsedObject};
use registry_model::types::{Evidence, Source};

use super::Resolved;
use crate::catalog::{self, Types};

/// Reads all the evidence that can be read.
pub(crate) fn read_all(package: &Package, resolved: &mut Resolved) {
    gather(package, resolved, |_, _| false);
}

/// Reads the evidence on code that the lock does not have as it is declared now.
pub(crate) fn read_unless_pinned(package: &Package, resolved: &mut Resolved) {
    // Format 1 may lack what the machine code shows, and so may a lock written with a file absent.
    let is_whole = package.pinned.selection.is_some() && package.pinned.unsearched.is_empty();
    gather(package, resolved, |pinned, now| {
        is_whole && pinned.selection == now.selection
    });
}

/// `is_current` says whether a kernel's signature in the lock can stand in for reading its code.
fn gather(
    package: &Package,
    resolved: &mut Resolved,
    is_current: impl Fn(&Signature, &Signature) -> bool + Sync,
) {
    let facts = &mut resolved.facts;
    let gathering = Gathering {
        package,
        facts: &facts.lock,
        pinned: PinnedEvidence::of(&package.pinned),
    };
    #[cfg(feature = "parallel")]
    let objects = facts.lock.objects.par_iter();
    #[cfg(not(feature = "parallel"))]
    let objects = facts.lock.objects.iter();
    let of_each_object = objects.zip(&resolved.objects).map(|(used, object)| {
        let recalled = gathering.recall_all(used, object, &is_current);
        recalled.map_or_else(|| gathering.read(used, object), Ok)
    });
    let of_each_object: Vec<_> = of_each_object.collect();

    let mut of_each_entry = Vec::new();
    let mut forgotten = BTreeSet::new();
    for (used, of_object) in facts.lock.objects.iter().zip(of_each_object) {
        let of_object = of_object.unwrap_or_else(|error| {
            let span = &package.manifest.span;
            let finding = invalid_binary(&used.object.path, span, error);
            facts.findings.add(finding);
            vec![Some(Vec::new()); used.entries.len()]
        });
        for (entry, evidence) in used.entries.iter().zip(of_object) {
            if evidence.is_none() {
                forgotten.insert(entry.kernel.clone());
            }
            of_each_entry.push(evidence.unwrap_or_default());
        }
    }
    facts.lock.set_evidence(&of_each_entry);

    for name in forgotten
        .iter()
        .filter_map(|it| package.manifest.kernel(it))
    {
        let name = &name.name;
        let message = format!("the types of `{name}` were stripped from the prebuilt objects");
        let fix = "run `cargo kernels build`, which puts them in kernels.lock";
        let finding = Finding::new(Code::StalePrebuilt, &name.span, message);
        facts.findings.add(finding.fix(fix));
    }
}

struct Gathering<'a> {
    package: &'a Package,
    facts: &'a Lock,
    pinned: PinnedEvidence<'a>,
}

/// The evidence on each entry of an object; `None` where it can be neither read nor recalled.
type OfEachEntry = Vec<Option<Vec<Evidence>>>;

impl Gathering<'_> {
    /// The lock's evidence, if that is current for every entry of the object.
    fn recall_all(
        &self,
        used: &UsedObject,
        object: &catalog::Object,
        is_current: impl Fn(&Signature, &Signature) -> bool,
    ) -> Option<OfEachEntry> {
        // The digest of an object covers neither its source's types nor its `.ttir`.
        if used.transient || object.side.ttir.is_some() {
            return None;
        }
        // Once its `sources` are gone, an audit no longer has the types that they gave a prebuilt object.
        if object.origin.is_none() && self.pinned.prebuilt.contains(&used.object.sha256) {
            return None;
        }
        let mut of_each_entry = Vec::new();
        for entry in &used.entries {
            let (pinned, signature) = self.pinned.find(used, entry)?;
            if !is_current(signature, &self.facts.kernels[&entry.kernel]) {
                return None;
            }
            of_each_entry.push(Some(signature.evidence_of(pinned)));
        }
        Some(of_each_entry)
    }

    fn read(&self, used: &UsedObject, object: &catalog::Object) -> Result<OfEachEntry, Error> {
        let recall = |entry| {
            let (pinned, signature) = self.pinned.find(used, entry)?;
            Some(signature.evidence_of(pinned))
        };
        let Some(code) = object.code_with_types()? else {
            return Ok(used.entries.iter().map(recall).collect());
        };
        let types = Types::new(&code, &object.side);
        let mut of_each_entry = Vec::new();
        for entry in &used.entries {
            let stated = match object.is_stripped() {
                true => recall(entry).map(without_machine_code),
                false => Some(types.stated(&entry.entry.symbol)?),
            };
            let skipped = self.skipped_args(entry);
            let mut evidence = stated.map(|it| types.complete(&entry.entry, it, &skipped));
            let declaration = self.package.manifest.kernel(&entry.kernel);
            if let Some(evidence) = &mut evidence
                && declaration.is_some_and(|it| it.replaces.is_some())
            {
                evidence.extend(types.of_a_replacement(&entry.entry.symbol));
            }
            of_each_entry.push(evidence);
        }
        Ok(of_each_entry)
    }

    fn skipped_args(&self, entry: &Use) -> Vec<usize> {
        let slots = &self.facts.kernels[&entry.kernel].args;
        let kernel = self.package.manifest.kernel(&entry.kernel);
        let is_skipped = |&index: &usize| kernel.is_some_and(|it| it.skips(&slots[index]));
        (0..slots.len()).filter(is_skipped).collect()
    }
}

pub(crate) fn without_machine_code(mut evidence: Vec<Evidence>) -> Vec<Evidence> {
    evidence.retain(|it| it.source != Source::MachineCode);
    evidence
}

/// The lock's entries, by the code that they are for.
struct PinnedEvidence<'a> {
    lock: &'a Lock,
    /// By the object's digest and the symbol. Several kernels may be declared with one symbol.
    entries: HashMap<(Sha256, &'a str), Vec<(&'a UsedObject, &'a Use)>>,
    /// The digests of the prebuilt objects.
    prebuilt: BTreeSet<Sha256>,
    /// The digests that several prebuilt objects have: sources with different types can compile to
    /// the same bytes.
    shared_digests: BTreeSet<Sha256>,
}

impl<'a> PinnedEvidence<'a> {
    fn of(lock: &'a Lock) -> Self {
        let mut entries = HashMap::<_, Vec<_>>::new();
        for used in &lock.objects {
            for entry in &used.entries {
                let code = (used.object.sha256, entry.entry.symbol.as_str());
                entries.entry(code).or_default().push((used, entry));
            }
        }
        let mut prebuilt = BTreeSet::new();
        let mut shared_digests = BTreeSet::new();
        for output in lock.sources.values().flat_map(|set| &set.outputs) {
            if !prebuilt.insert(output.sha256) {
                shared_digests.insert(output.sha256);
            }
        }
        Self {
            lock,
            entries,
            prebuilt,
            shared_digests,
        }
    }

    /// The lock's entry for the same code as `entry` of the facts, and its kernel.
    fn find(&self, used: &UsedObject, entry: &Use) -> Option<(&'a Use, &'a Signature)> {
        let object = &used.object;
        let candidates = self.entries.get(&(object.sha256, &entry.entry.symbol))?;
        let (other, pinned) = candidates.iter().min_by_key(|(other, pinned)| {
            let is_elsewhere = other.object.path != object.path;
            (is_elsewhere, pinned.kernel != entry.kernel)
        })?;
        if other.object.path != object.path && self.shared_digests.contains(&object.sha256) {
            return None;
        }
        Some((pinned, self.lock.kernels.get(&pinned.kernel)?))
    }
}
