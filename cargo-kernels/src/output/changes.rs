//! How two locks or two binaries differ.

use std::fmt::Write;

use registry_model::changes::{Change, ChangeKind};
use registry_model::text::printable;
use serde::Serialize;

use super::demangle;
use super::style::{BAD, DIM, GOOD, WARNING};

/// A change in JSON.
#[derive(Serialize)]
pub struct ChangeJson<'a> {
    kind: &'static str,
    name: &'a str,
    target: Option<&'a str>,
    old: Option<&'a str>,
    new: Option<&'a str>,
}

pub fn rows(changes: &[Change]) -> Vec<ChangeJson<'_>> {
    changes.iter().map(ChangeJson::new).collect()
}

impl<'a> ChangeJson<'a> {
    fn new(change: &'a Change) -> Self {
        let kind = match change.kind {
            ChangeKind::KernelAdded => "kernel-added",
            ChangeKind::KernelRemoved => "kernel-removed",
            ChangeKind::SignatureChanged => "signature-changed",
            ChangeKind::TargetAdded => "target-added",
            ChangeKind::TargetRemoved => "target-removed",
            ChangeKind::CodeChanged => "code-changed",
            ChangeKind::ReleaseAdded => "release-added",
            ChangeKind::ReleaseRemoved => "release-removed",
        };
        Self {
            kind,
            name: &change.name,
            target: change.target.as_deref(),
            old: change.old.as_deref(),
            new: change.new.as_deref(),
        }
    }
}

/// One line for each kernel and kind of change, with a changed signature's two forms below it.
pub fn text(changes: &[Change]) -> String {
    let mut sorted: Vec<&Change> = changes.iter().collect();
    sorted.sort_by_key(|change| (change.kind, &change.name));

    let mut text = String::new();
    for group in sorted.chunk_by(|a, b| (a.kind, &a.name) == (b.kind, &b.name)) {
        let Change {
            kind,
            name,
            old,
            new,
            ..
        } = group[0];
        let (style, label) = match kind {
            ChangeKind::KernelAdded => (GOOD, "+ kernel added"),
            ChangeKind::KernelRemoved => (BAD, "- kernel removed"),
            ChangeKind::SignatureChanged => (BAD, "! signature changed"),
            ChangeKind::TargetAdded => (GOOD, "+ target added"),
            ChangeKind::TargetRemoved => (BAD, "- target removed"),
            ChangeKind::CodeChanged => (WARNING, "~ only code changed"),
            ChangeKind::ReleaseAdded => (GOOD, "+ release added"),
            ChangeKind::ReleaseRemoved => (BAD, "- release removed"),
        };
        let name = demangle(name).unwrap_or_else(|| name.clone());
        _ = write!(text, "{style}{label:19}{style:#}  {}", printable(&name));

        let is_release = matches!(kind, ChangeKind::ReleaseAdded | ChangeKind::ReleaseRemoved);
        let details = group.iter().filter_map(|change| match is_release {
            true => change.new.as_deref().or(change.old.as_deref()),
            false => change.target.as_deref(),
        });
        let details: Vec<&str> = details.collect();
        if !details.is_empty() {
            _ = write!(text, "  {DIM}({}){DIM:#}", printable(&details.join("; ")));
        }
        text.push('\n');

        if *kind == ChangeKind::SignatureChanged {
            for (label, signature) in [("was", old), ("now", new)] {
                for line in signature.iter().flat_map(|signature| signature.lines()) {
                    _ = writeln!(text, "    {label}  {}", printable(line));
                }
            }
        }
    }
    text
}
