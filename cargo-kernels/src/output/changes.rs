//! How two locks or two binaries differ, for people.

use std::fmt::Write;

use registry_build::internal::{Change, ChangeKind};
use registry_formats::text::printable;

use super::demangle;
use super::style::{BAD, DIM, GOOD, WARNING};

/// One line for each kernel and kind of change, with a changed signature's two forms below it.
pub fn text(changes: &[Change]) -> String {
    let mut sorted: Vec<&Change> = changes.iter().collect();
    sorted.sort_by_key(|change| (change.kind, &change.name));

    let mut text = String::new();
    for group in sorted.chunk_by(|a, b| (a.kind, &a.name) == (b.kind, &b.name)) {
        let Change { kind, name, old, new, .. } = group[0];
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
