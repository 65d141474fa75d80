//! Gathers what the objects say of each kernel's types.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use registry_formats::Error;
use registry_formats::code_object::CodeObject;
use registry_formats::types::TypeReader;
use registry_model::digest::Sha256;
use registry_model::lock::{Lock, Use, Uses};
use registry_model::types::Evidence;

use super::{Content, Observed, Reading, invalid_binary};
use crate::finding::{Finding, Findings};
use crate::package::Package;

type EvidenceByKernel = BTreeMap<String, BTreeSet<Evidence>>;

/// Fills in the evidence of each kernel of the facts.
pub(super) fn gather(package: &Package, reading: Reading, observed: &mut Observed) -> Findings {
    let mut findings = package.new_findings();
    let mut evidence = EvidenceByKernel::new();
    let mut unchanged = BTreeSet::new();
    let facts = &observed.facts;
    let pinned_uses = package.pinned.uses_by_kernel();
    for (name, uses) in facts.uses_by_kernel() {
        let pinned = package.pinned.kernels.get(name);
        let pinned = pinned.filter(|pinned| pinned.symbols == facts.kernels[name].symbols);
        let pinned_code = pinned_uses
            .get(name)
            .map(|uses| code(&package.pinned, uses));
        // The objects' digests match the lock, so its evidence still describes them.
        let is_unchanged =
            reading.trusts_pins && pinned.is_some() && pinned_code == Some(code(facts, &uses));
        let mut contents = uses.iter().map(|&(index, _)| &observed.contents[index]);
        let is_stripped = contents.clone().any(Content::is_stripped);
        let is_absent = contents.any(|content| content.bytes.is_none());

        if let Some(pinned) = pinned.filter(|_| is_unchanged || is_stripped || is_absent) {
            evidence.insert(name.to_owned(), pinned.evidence.iter().cloned().collect());
        } else if let Some(kernel) = package.manifest.kernel(name).filter(|_| is_stripped) {
            let message = format!("the types of `{name}` were stripped from the prebuilt objects");
            let fix = "run `cargo kernels build`, which puts them in kernels.lock";
            findings.add(Finding::new("stale-prebuilt", &kernel.name.span, message).fix(fix));
        }
        if is_unchanged {
            unchanged.insert(name);
        }
    }

    // The lock has all that the prebuilt objects said before they were stripped.
    for (used, content) in observed
        .objects()
        .filter(|(_, content)| !content.is_stripped())
    {
        let Some(bytes) = content.debug.as_ref().or(content.bytes.as_ref()) else {
            continue;
        };
        let entries: Vec<&Use> = used
            .entries
            .iter()
            .filter(|entry| !unchanged.contains(entry.kernel.as_str()))
            .collect();
        if let Err(error) = read(bytes, &entries, &mut evidence) {
            findings.add(invalid_binary(
                &used.object.path,
                &package.manifest.span,
                error,
            ));
        }
    }
    for (name, signature) in &mut observed.facts.kernels {
        signature.evidence = evidence.remove(name).into_iter().flatten().collect();
    }
    findings
}

fn code<'a>(lock: &Lock, uses: &Uses<'a>) -> Vec<(Sha256, &'a str)> {
    uses.iter()
        .map(|&(index, used)| (lock.objects[index].object.sha256, &*used.entry.symbol))
        .collect()
}

fn read(bytes: &[u8], entries: &[&Use], evidence: &mut EvidenceByKernel) -> Result<(), Error> {
    if entries.is_empty() {
        return Ok(());
    }
    let object = CodeObject::parse(bytes)?;
    let kernels: HashMap<_, _> = object
        .kernels
        .iter()
        .map(|kernel| (kernel.name, kernel))
        .collect();
    let reader = TypeReader::new(&object);
    for used in entries {
        if let Some(kernel) = kernels.get(used.entry.symbol.as_str()) {
            evidence
                .entry(used.kernel.clone())
                .or_default()
                .extend(reader.evidence(kernel)?);
        }
    }
    Ok(())
}
