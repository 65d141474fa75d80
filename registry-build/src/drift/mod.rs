//! The findings for binaries that are not the ones that the lock pins.

mod causes;
mod sites;

use std::path::Path;

use registry_model::changes::{Change, ChangeKind, Detail};
use registry_model::lock::Lock;
use registry_model::wording::listing;

use crate::finding::{Code, Finding, Findings, Layout, Note, first_lines, subject, verb};
use crate::manifest::Manifest;
use crate::package::Package;
pub use causes::{Cause, causes};
pub use sites::{SiteGroup, site_groups};

/// This much of a digest tells objects apart in a list.
const SHORT_DIGEST: usize = "SHA-256 ".len() + 16;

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
    let mut findings = Findings::default();
    findings.add(Finding::new(Code::MissingLock, &manifest.span, message).fix(fix));
    findings
}

/// `changes` are those that lead from the package's lock to `facts`.
pub(crate) fn from_the_lock(package: &Package, facts: &Lock, changes: &[Change]) -> Findings {
    let manifest = &package.manifest;
    let mut findings = Findings::default();
    if facts.has_the_pins_of(&package.pinned) {
        for used in &package.pinned.objects {
            let digest = used.object.sha256.to_string();
            findings.pass("pin", used.object.to_string(), digest.clone(), digest);
        }
        return findings;
    }

    let mut differences = Vec::new();
    for kind in [ChangeKind::KernelAdded, ChangeKind::KernelRemoved] {
        differences.extend(other_kernels(manifest, kind, changes));
    }
    for cause in causes(&without_limits_beside_signatures(changes)) {
        differences.extend(finding_for(manifest, &cause));
    }
    if differences.is_empty() {
        let message = "kernels.lock is out of date: a path, a symbol or a phase is not as pinned";
        differences.push(Finding::new(Code::OutdatedLock, &manifest.span, message));
    }
    for finding in differences {
        findings.add(finding.fix("if the change is intended, run `cargo kernels accept`"));
    }
    findings
}

/// Offers the lock at `copy` as the second way to mend each of these findings.
pub(crate) fn mention_spare_copy(findings: &mut Findings, copy: &Path) {
    let offer = format!("\nor copy {} beside Cargo.toml", copy.display());
    for finding in &mut findings.list {
        let end_of_first_line = finding.fix.find('\n').unwrap_or(finding.fix.len());
        finding.fix.insert_str(end_of_first_line, &offer);
        finding.keep_lines_whole(Note::Help);
    }
}

/// `code-changed` is only for kernels whose signature is the same. A kernel's changes stand
/// together, and that of its signature comes first.
fn without_limits_beside_signatures(changes: &[Change]) -> Vec<Change> {
    let mut kept = Vec::new();
    let mut with_other_signature = None;
    for change in changes {
        if change.kind == ChangeKind::SignatureChanged {
            with_other_signature = Some(&change.name);
        }
        if change.kind != ChangeKind::LimitsChanged || with_other_signature != Some(&change.name) {
            kept.push(change.clone());
        }
    }
    kept
}

/// One finding for all the kernels that were added, or for all that were removed.
fn other_kernels(manifest: &Manifest, kind: ChangeKind, changes: &[Change]) -> Option<Finding> {
    let of_kind = changes.iter().filter(|change| change.kind == kind);
    let names: Vec<&str> = of_kind.map(|change| change.name.as_str()).collect();
    if names.is_empty() {
        return None;
    }
    let who = subject(&names);
    let is = verb(&names, "is", "are");
    let message = match kind {
        ChangeKind::KernelAdded => format!("{who} {is} not in kernels.lock"),
        _ => format!("kernels.lock pins {who}, which {is} no longer declared"),
    };
    Some(about(manifest, Code::OutdatedLock, &names, message).kernels(&names))
}

fn finding_for(manifest: &Manifest, cause: &Cause<'_>) -> Option<Finding> {
    let change = cause.change();
    let names = &cause.names[..];
    let who = subject(names);
    let has = verb(names, "has", "have");
    let targets = listing(cause.targets());
    let old = change.old.as_deref().unwrap_or_default();
    let new = change.new.as_deref().unwrap_or_default();
    let finding = match change.kind {
        ChangeKind::KernelAdded | ChangeKind::KernelRemoved => return None,
        ChangeKind::SignatureChanged => other_signature(manifest, cause),
        ChangeKind::SymbolsChanged => {
            let message = format!("the symbols of {who} are not those in kernels.lock");
            let mut finding = about(manifest, Code::OutdatedLock, names, message);
            finding.expected.clone_from(&change.old);
            finding.found.clone_from(&change.new);
            finding
        }
        ChangeKind::CodeChanged => other_code(manifest, cause),
        ChangeKind::LimitsChanged => {
            let message = format!("the launch limits of {who} changed in {}", place(cause));
            about(manifest, Code::CodeChanged, names, message)
                .expected(old)
                .found(new)
        }
        ChangeKind::TargetAdded => {
            let message = format!("{who} {has} code that is not in kernels.lock: {targets}");
            let mut finding = about(manifest, Code::OutdatedLock, names, message);
            finding.found = variants_and_members(cause);
            finding
        }
        ChangeKind::TargetRemoved => {
            let what = match change.detail {
                Detail::Served(_) => "other code in place of what",
                _ => "lost code that",
            };
            let message = format!("{who} {has} {what} kernels.lock pins: {targets}");
            let mut finding = about(manifest, Code::OutdatedLock, names, message);
            finding.expected = variants_and_members(cause);
            finding.found = cause.remark();
            finding
        }
        ChangeKind::ReleaseAdded => {
            let message = format!("a release of {who} is not in kernels.lock");
            about(manifest, Code::OutdatedLock, names, message).found(new)
        }
        ChangeKind::ReleaseRemoved => {
            let message = format!("kernels.lock pins a release of {who} that is no longer needed");
            about(manifest, Code::OutdatedLock, names, message).found(old)
        }
    };
    Some(finding.kernels(names))
}

/// A finding at the first of these kernels.
fn about(manifest: &Manifest, code: Code, names: &[&str], message: String) -> Finding {
    let kernel = manifest.kernel(names[0]);
    let span = kernel.map_or(&manifest.span, |kernel| &kernel.name.span);
    Finding::new(code, span, message)
}

fn other_signature(manifest: &Manifest, cause: &Cause<'_>) -> Finding {
    let change = cause.change();
    let names = &cause.names[..];
    let message = format!(
        "the signature of {} is not the one in kernels.lock",
        subject(names)
    );
    let finding = about(manifest, Code::SignatureChanged, names, message);
    let Detail::Layouts(old, new) = &change.detail else {
        return finding
            .expected(change.old.clone().unwrap_or_default())
            .found(change.new.clone().unwrap_or_default());
    };
    let mut old = Layout::new(old.clone(), "in kernels.lock");
    let mut new = Layout::new(new.clone(), "in the code");
    if let Some(kernel) = manifest.kernel(names[0]) {
        old = old.named_by(kernel);
        new = new.named_by(kernel);
    }
    finding.layouts(old, new)
}

fn other_code(manifest: &Manifest, cause: &Cause<'_>) -> Finding {
    let names = &cause.names[..];
    let place = match cause.files.len() {
        1 => place(cause),
        files => format!("{files} files"),
    };
    let rest = match cause.change().detail {
        Detail::LostEvidence(_) => "its types are no longer known",
        _ => "the signature did not",
    };
    let message = format!("the code of {} changed in {place}; {rest}", subject(names));
    let mut expected = Vec::new();
    let mut found = Vec::new();
    for change in cause.one_for_each_object() {
        let target = &change.sites[0].target;
        let object = format!("{} ({target})", change.files.join(", "));
        expected.push((change.old.as_deref().unwrap_or_default(), object.clone()));
        found.push((change.new.as_deref().unwrap_or_default(), object));
    }
    about(manifest, Code::CodeChanged, names, message)
        .expected(digests(&expected))
        .found(digests(&found))
}

/// The whole digest of one object, or the start of each of several with the object's name.
fn digests(of_objects: &[(&str, String)]) -> String {
    if let [(digest, _)] = of_objects {
        return (*digest).to_owned();
    }
    let mut lines = Vec::new();
    for (digest, object) in of_objects {
        lines.push(format!("{}... for {object}", &digest[..SHORT_DIGEST]));
    }
    first_lines(&lines)
}

/// The files that changed, and the targets.
fn place(cause: &Cause<'_>) -> String {
    format!("{} ({})", listing(&cause.files), listing(cause.targets()))
}

/// Which code is meant, if its targets do not say it all.
fn variants_and_members(cause: &Cause<'_>) -> Option<String> {
    let groups = cause.site_groups();
    if groups
        .iter()
        .all(|group| group.variant.is_none() && group.members.is_empty())
    {
        return None;
    }
    let lines: Vec<String> = groups
        .iter()
        .map(|group| format!("code for {group}"))
        .collect();
    Some(first_lines(&lines))
}
