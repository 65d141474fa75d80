//! The findings for binaries that are not the ones that the lock pins.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use crate::Error;
use crate::changes::{Change, ChangeKind};
use crate::context::{Context, Purpose};
use crate::finding::{Finding, listing};
use crate::lock::{self, Lock};

pub(crate) fn report_missing_lock(cx: &mut Context<'_>, facts: &Lock) -> Result<(), Error> {
    let is_prebuilt = cx
        .manifest
        .sources
        .iter()
        .any(|sources| sources.prebuilt.is_some());
    let command = if is_prebuilt { "build" } else { "accept" };
    let mut fix = format!("run `cargo kernels {command}`, and commit the file that it writes");
    fix += &offer_ready_copy(cx, facts)?;
    fix += "\nor add `lock = false`, to build with no pins";
    let message = "there is no kernels.lock to pin the binaries";
    cx.report(Finding::new("missing-lock", &cx.manifest.span, message).fix(fix));
    Ok(())
}

pub(crate) fn report_changes(
    cx: &mut Context<'_>,
    facts: &Lock,
    changes: &[Change],
) -> Result<(), Error> {
    if facts.without_transient_objects() == *cx.pinned {
        for object in &cx.pinned.objects {
            cx.pass(
                "pin",
                object.to_string(),
                object.sha256.clone(),
                object.sha256.clone(),
            );
        }
        return Ok(());
    }
    let mut findings = code_findings(cx, facts, changes);
    findings.extend(
        changes
            .iter()
            .filter_map(|change| other_finding(cx, change)),
    );
    if findings.is_empty() {
        let message = "kernels.lock is out of date: a path, a symbol or a phase is not as pinned";
        findings.push(Finding::new("outdated-lock", &cx.manifest.span, message));
    }
    // Beside a real mistake, that the lock must be written again is no news.
    if cx.has_errors() {
        findings.retain(|finding| finding.code != "outdated-lock");
    }
    let mut fix = "if the change is intended, run `cargo kernels accept`".to_owned();
    fix += &offer_ready_copy(cx, facts)?;
    if changes
        .iter()
        .any(|change| change.kind == ChangeKind::SignatureChanged)
    {
        fix += &format!("\n{}", lock::LAYOUT_LEGEND);
    }
    cx.findings
        .extend(findings.into_iter().map(|finding| finding.fix(&fix)));
    Ok(())
}

/// One finding for each changed object, however many kernels it holds.
fn code_findings(cx: &Context<'_>, facts: &Lock, changes: &[Change]) -> Vec<Finding> {
    let mut kernels_by_digests = BTreeMap::<_, Vec<&str>>::new();
    for change in changes
        .iter()
        .filter(|change| change.kind == ChangeKind::CodeChanged)
    {
        if let (Some(old), Some(new)) = (&change.old, &change.new) {
            kernels_by_digests
                .entry((old, new))
                .or_default()
                .push(&change.name);
        }
    }
    let objects: HashMap<_, _> = facts
        .objects
        .iter()
        .map(|o| (o.sha256.as_str(), o))
        .collect();
    let finding = |((old, new), mut kernels): ((&String, &String), Vec<&str>)| {
        kernels.dedup();
        let object = objects.get(new.rsplit(' ').next()?)?;
        let span = &cx.manifest.kernel(kernels[0])?.name.span;
        let kernels = listing(kernels.iter().map(|name| format!("`{name}`")));
        let message = format!("the code of {kernels} changed in {object}; the signature did not");
        Some(
            Finding::new("code-changed", span, message)
                .expected(old)
                .found(new),
        )
    };
    kernels_by_digests.into_iter().filter_map(finding).collect()
}

fn other_finding(cx: &Context<'_>, change: &Change) -> Option<Finding> {
    let Change { name, old, new, .. } = change;
    let span = cx
        .manifest
        .kernel(name)
        .map_or(&cx.manifest.span, |kernel| &kernel.name.span);
    let target = change.target.as_deref().unwrap_or_default();
    let message = match change.kind {
        ChangeKind::CodeChanged => return None,
        ChangeKind::SignatureChanged => {
            let message = format!("the signature of `{name}` is not the one in kernels.lock");
            let finding = Finding::new("signature-changed", span, message);
            return Some(finding.expected(old.as_ref()?).found(new.as_ref()?));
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
        ChangeKind::ReleaseAdded => {
            format!(
                "a release of `{name}` is not in kernels.lock: {}",
                new.as_ref()?
            )
        }
        ChangeKind::ReleaseRemoved => {
            format!(
                "kernels.lock pins a release of `{name}` that is no longer needed: {}",
                old.as_ref()?
            )
        }
    };
    Some(Finding::new("outdated-lock", span, message))
}

/// Leaves in `OUT_DIR` the lock that `accept` would write, for those who lack the command.
fn offer_ready_copy(cx: &Context<'_>, facts: &Lock) -> Result<String, Error> {
    if cx.purpose != Purpose::Build || cx.has_errors() {
        return Ok(String::new());
    }
    let path = cx.work_dir.join(lock::FILE_NAME);
    let written = fs::create_dir_all(cx.work_dir).and_then(|()| fs::write(&path, facts.to_text()));
    written.map_err(|error| Error::writing(&path, error))?;
    Ok(format!("\nor copy {} beside Cargo.toml", path.display()))
}
