//! The findings for binaries that are not the ones that the lock pins.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use registry_model::changes::{Change, ChangeKind, digest_label};
use registry_model::layout;
use registry_model::lock::Lock;
use registry_model::wording::listing;

use crate::finding::{Finding, Findings};
use crate::manifest::Manifest;
use crate::package::Package;

pub(crate) fn missing_lock(package: &Package) -> Findings {
    let manifest = &package.manifest;
    let is_prebuilt = manifest
        .sources
        .iter()
        .any(|sources| sources.prebuilt.is_some());
    let command = if is_prebuilt { "build" } else { "accept" };
    let message = "there is no kernels.lock to pin the binaries";
    let mut fix = format!("run `cargo kernels {command}`, and commit the file that it writes");
    if manifest.uses_of_the_lock().is_empty() {
        fix += "\nor add `lock = false`, to build with no pins";
    }
    let mut findings = package.new_findings();
    findings.add(Finding::new("missing-lock", &manifest.span, message).fix(fix));
    findings
}

/// `changes` are those that lead from the package's lock to `facts`.
pub(crate) fn from_the_lock(package: &Package, facts: &Lock, changes: &[Change]) -> Findings {
    let manifest = &package.manifest;
    let mut findings = package.new_findings();
    if facts.has_the_pins_of(&package.pinned) {
        for used in &package.pinned.objects {
            let digest = used.object.sha256.to_string();
            findings.pass("pin", used.object.to_string(), digest.clone(), digest);
        }
        return findings;
    }

    let mut differences = changed_objects(manifest, facts, changes);
    differences.extend(
        changes
            .iter()
            .filter_map(|change| other_change(manifest, change)),
    );
    if differences.is_empty() {
        let message = "kernels.lock is out of date: a path, a symbol or a phase is not as pinned";
        differences.push(Finding::new("outdated-lock", &manifest.span, message));
    }
    let mut fix = "if the change is intended, run `cargo kernels accept`".to_owned();
    if changes
        .iter()
        .any(|change| change.kind == ChangeKind::SignatureChanged)
    {
        fix += &format!("\n{}", layout::LEGEND);
    }
    for finding in differences {
        findings.add(finding.fix(&fix));
    }
    findings
}

/// Offers the lock at `copy` as the second way to mend each of these findings.
pub(crate) fn mention_spare_copy(findings: &mut Findings, copy: &Path) {
    let offer = format!("\nor copy {} beside Cargo.toml", copy.display());
    for finding in &mut findings.list {
        let end_of_first_line = finding.fix.find('\n').unwrap_or(finding.fix.len());
        finding.fix.insert_str(end_of_first_line, &offer);
    }
}

/// One finding for each changed object, however many kernels it holds.
fn changed_objects(manifest: &Manifest, facts: &Lock, changes: &[Change]) -> Vec<Finding> {
    let mut kernels_by_digests = BTreeMap::<_, Vec<&str>>::new();
    for change in changes {
        if let (ChangeKind::CodeChanged, Some(old), Some(new)) =
            (change.kind, &change.old, &change.new)
        {
            kernels_by_digests
                .entry((old, new))
                .or_default()
                .push(&change.name);
        }
    }
    let mut objects = HashMap::new();
    for used in &facts.objects {
        objects.insert(digest_label(used.object.sha256), &used.object);
    }

    let mut findings = Vec::new();
    for ((old, new), mut kernels) in kernels_by_digests {
        kernels.dedup();
        let (Some(object), Some(first)) = (objects.get(new), manifest.kernel(kernels[0])) else {
            continue;
        };
        let kernels = listing(kernels.iter().map(|name| format!("`{name}`")));
        let message = format!("the code of {kernels} changed in {object}; the signature did not");
        findings.push(
            Finding::new("code-changed", &first.name.span, message)
                .expected(old)
                .found(new),
        );
    }
    findings
}

fn other_change(manifest: &Manifest, change: &Change) -> Option<Finding> {
    let name = &change.name;
    let span = manifest
        .kernel(name)
        .map_or(&manifest.span, |kernel| &kernel.name.span);
    let target = change.target.as_deref().unwrap_or_default();
    let old = change.old.as_deref().unwrap_or_default();
    let new = change.new.as_deref().unwrap_or_default();
    let message = match change.kind {
        ChangeKind::CodeChanged => return None,
        ChangeKind::SignatureChanged => {
            let message = format!("the signature of `{name}` is not the one in kernels.lock");
            return Some(
                Finding::new("signature-changed", span, message)
                    .expected(old)
                    .found(new),
            );
        }
        ChangeKind::KernelAdded => format!("`{name}` is not in kernels.lock"),
        ChangeKind::KernelRemoved => {
            format!("kernels.lock pins `{name}`, which is no longer declared")
        }
        ChangeKind::TargetAdded => {
            format!("`{name}` has code that is not in kernels.lock: {target}")
        }
        ChangeKind::TargetRemoved => {
            format!("`{name}` has lost code that kernels.lock pins: {target}")
        }
        ChangeKind::ReleaseAdded => format!("a release of `{name}` is not in kernels.lock: {new}"),
        ChangeKind::ReleaseRemoved => {
            format!("kernels.lock pins a release of `{name}` that is no longer needed: {old}")
        }
    };
    Some(Finding::new("outdated-lock", span, message))
}
