//! The findings for binaries that are not the ones that the lock pins.

mod causes;
mod sites;

use crate::changes::{Change, ChangeKind, Detail, between_locks};
use crate::lock_text::as_stored;
use registry_audit::check::Checked;
use registry_model::lock::Lock;
use registry_model::wording::listing;

pub use causes::{Cause, causes};
use registry_audit::finding::{Code, Finding, Layout, Severity, first_lines, subject, verb};
use registry_audit::manifest::Manifest;
use registry_audit::package::Package;
pub use sites::{SiteGroup, site_groups};

/// This much of a digest tells objects apart in a list.
const SHORT_DIGEST: usize = "SHA-256 ".len() + 16;

/// Adds to `checked` how the `facts` depart from the package's lock. This is the one rule for when a
/// lock is out of date.
pub(crate) fn report(package: &Package, facts: &Lock, checked: &mut Checked) {
    let manifest = &package.manifest;
    let findings = &mut checked.findings;
    if manifest.is_partial {
        return;
    }
    if let Some(finding) = package.missing_lock() {
        return findings.add(finding);
    }
    if !manifest.lock || !checked.facts_are_whole {
        return;
    }
    let mut changes = between_locks(&package.pinned, facts);
    changes.retain(Change::is_of_the_pins);
    if changes.is_empty() {
        for used in &package.pinned.objects {
            let digest = used.object.sha256.to_string();
            findings.pass("pin", used.object.to_string(), digest.clone(), digest);
        }
        return;
    }

    let mut differences = Vec::new();
    for kind in [ChangeKind::KernelAdded, ChangeKind::KernelRemoved] {
        differences.extend(other_kernels(manifest, kind, &changes));
    }
    for cause in causes(&without_limits_beside_signatures(&changes)) {
        differences.extend(finding_for(manifest, &cause));
    }
    if findings.has_errors() {
        // Beside a real mistake, it is no news that the lock must be written again.
        differences.retain(|finding| !finding.has_code(Code::OutdatedLock));
    }
    for finding in differences {
        findings.add(finding.fix("if the change is intended, run `cargo kernels accept`"));
    }
}

/// A lock of the present format whose pins hold is believed by builds, so an audit that has read
/// more than the lock says must not keep silent.
pub(crate) fn warn_if_builds_know_less(package: &Package, facts: &Lock, checked: &mut Checked) {
    let pinned = &package.pinned;
    let is_sound = !package.manifest.is_partial && !checked.findings.has_errors();
    if !is_sound || pinned.selection.is_none() {
        return;
    }
    let mut stored = as_stored(facts);
    // No check reads the record of what `add` wrote, or a comment.
    stored.added = pinned.added.clone();
    for (name, signature) in &mut stored.kernels {
        signature.comment = pinned.kernels.get(name).and_then(|it| it.comment.clone());
    }
    if *pinned == stored {
        return;
    }
    let message = "the pins hold, but kernels.lock does not have all that was read now";
    let found = "other keys, files or types than the lock was written with. Builds check against \
                 the lock's types, and without the feature `pin` they may refuse it";
    let finding = Finding::new(Code::OutdatedLock, &package.manifest.span, message)
        .found(found)
        .fix("run `cargo kernels accept`");
    checked.findings.add(finding.severity(Severity::Warning));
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
        // The first two are only of binaries, and the others follow from a release's own change.
        ChangeKind::Renamed
        | ChangeKind::TargetChanged
        | ChangeKind::NoLongerReplaced
        | ChangeKind::NotReplaced => return None,
        ChangeKind::SignatureChanged => other_signature(manifest, cause),
        ChangeKind::SymbolsChanged | ChangeKind::Moved => {
            let what = match change.kind {
                ChangeKind::Moved => "files",
                _ => "symbols",
            };
            let message = format!("the {what} of {who} are not those in kernels.lock");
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
