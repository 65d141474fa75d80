//! How two locks or two binaries differ.

use std::fmt::Write;

use anstyle::Style;
use registry_audit::finding::{WIDTH, side_by_side};
use registry_model::text::printable;
use registry_model::wording::listing;
use registry_pin::changes::{Change, ChangeKind, Detail};
use registry_pin::drift::{Cause, causes};
use serde::Serialize;

use super::style::{BAD, DIM, GOOD, WARNING};
use super::{count, demangle, join, wrapped};

/// The column in which a change's kernel is named.
const NAME_COLUMN: usize = 21;

/// A change in JSON.
#[derive(Serialize)]
pub struct ChangeJson<'a> {
    kind: &'static str,
    name: &'a str,
    target: Option<String>,
    old: Option<&'a str>,
    new: Option<&'a str>,
    files: &'a [String],
    /// For a removed AMD target, the targets whose code its GPUs now run.
    #[serde(skip_serializing_if = "Option::is_none")]
    served_by: Option<&'a [String]>,
    /// Likewise, if that is so for only some of its GPUs.
    #[serde(skip_serializing_if = "Option::is_none")]
    partly_served_by: Option<&'a [String]>,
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
            ChangeKind::SymbolsChanged => "symbols-changed",
            ChangeKind::Moved => "moved",
            ChangeKind::TargetAdded => "target-added",
            ChangeKind::TargetRemoved => "target-removed",
            ChangeKind::LimitsChanged => "limits-changed",
            ChangeKind::CodeChanged => "code-changed",
            ChangeKind::ReleaseAdded => "release-added",
            ChangeKind::ReleaseRemoved => "release-removed",
        };
        Self {
            kind,
            name: &change.name,
            target: (!change.sites.is_empty()).then(|| join(&change.sites, "; ")),
            old: change.old.as_deref(),
            new: change.new.as_deref(),
            files: &change.files,
            served_by: match &change.detail {
                Detail::Served(targets) => Some(targets),
                Detail::Unserved | Detail::PartlyServed(_) => Some(&[]),
                _ => None,
            },
            partly_served_by: match &change.detail {
                Detail::PartlyServed(targets) => Some(targets),
                _ => None,
            },
        }
    }
}

/// One entry for each cause, with the kernels and the targets that it touches.
pub fn text(changes: &[Change]) -> String {
    entries(changes, false)
}

/// Likewise, with the files.
pub fn text_with_files(changes: &[Change]) -> String {
    entries(changes, true)
}

fn entries(changes: &[Change], shows_files: bool) -> String {
    let mut causes = causes(changes);
    causes.sort_by_key(|cause| cause.change().kind);
    let mut text = String::new();
    for cause in &causes {
        text += &heading(cause);
        if shows_files && !cause.files.is_empty() {
            text += &wrapped("    in ", &listing(&cause.files), DIM);
        }
        if let Some(remark) = cause.remark() {
            text += &wrapped("    ", &remark, Style::new());
        }
        text += &both_sides(cause.change());
        if cause.names.len() > 1 {
            for name in &cause.names {
                text += &wrapped("    * ", &readable(name), Style::new());
            }
        }
    }
    text
}

/// What happened, to whom, and where: on one line if that fits.
fn heading(cause: &Cause<'_>) -> String {
    let (style, label) = label(cause);
    let name = match cause.names[..] {
        [name] => readable(name),
        _ => count(cause.names.len(), "kernel"),
    };
    let places = places(cause);
    let beside = format!("({})", places.join("; "));
    let mut text = format!("{style}{label:NAME_COLUMN$}{style:#}");
    if !places.is_empty() && NAME_COLUMN + name.len() + 2 + beside.len() <= WIDTH {
        _ = writeln!(
            text,
            "{}  {DIM}{}{DIM:#}",
            printable(&name),
            printable(&beside)
        );
        return text;
    }
    text += &wrapped(&" ".repeat(NAME_COLUMN), &name, Style::new())[NAME_COLUMN..];
    for place in places {
        text += &wrapped("    ", &place, DIM);
    }
    text
}

fn label(cause: &Cause<'_>) -> (Style, &'static str) {
    let change = cause.change();
    match change.kind {
        ChangeKind::KernelAdded => (GOOD, "+ kernel added"),
        ChangeKind::KernelRemoved => (BAD, "- kernel removed"),
        ChangeKind::SignatureChanged => (BAD, "! signature changed"),
        ChangeKind::SymbolsChanged => (WARNING, "~ symbols changed"),
        ChangeKind::Moved => (WARNING, "~ moved"),
        ChangeKind::TargetAdded => (GOOD, "+ target added"),
        ChangeKind::TargetRemoved => match change.detail {
            Detail::Served(_) => (WARNING, "~ target replaced"),
            _ => (BAD, "- target removed"),
        },
        ChangeKind::LimitsChanged => (BAD, "! limits changed"),
        ChangeKind::CodeChanged if cause.remark().is_some() => (WARNING, "~ code changed"),
        ChangeKind::CodeChanged => (WARNING, "~ only code changed"),
        ChangeKind::ReleaseAdded => (GOOD, "+ release added"),
        ChangeKind::ReleaseRemoved => (BAD, "- release removed"),
    }
}

fn places(cause: &Cause<'_>) -> Vec<String> {
    let change = cause.change();
    let mut places = Vec::new();
    if let ChangeKind::ReleaseAdded | ChangeKind::ReleaseRemoved = change.kind {
        places.extend(change.new.clone().or(change.old.clone()));
    }
    let is_whole_kernel = matches!(
        change.kind,
        ChangeKind::KernelAdded | ChangeKind::KernelRemoved
    );
    for group in cause.site_groups() {
        if is_whole_kernel && !group.members.is_empty() {
            let members = count(group.members.len(), "member");
            places.push(format!("{}: {members}", group.without_members()));
        } else {
            places.push(group.to_string());
        }
    }
    places
}

fn both_sides(change: &Change) -> String {
    let mut text = String::new();
    if let Detail::Layouts(old, new) = &change.detail {
        for line in side_by_side(["was", "now"], old, new).lines() {
            _ = writeln!(text, "    {line}");
        }
    } else if let ChangeKind::SymbolsChanged | ChangeKind::Moved = change.kind {
        for (label, side) in [("    lost    ", &change.old), ("    gained  ", &change.new)] {
            for symbol in side.as_deref().unwrap_or_default().lines() {
                text += &wrapped(label, &readable(symbol), Style::new());
            }
        }
    } else if let ChangeKind::SignatureChanged | ChangeKind::LimitsChanged = change.kind {
        for (label, side) in [("    was  ", &change.old), ("    now  ", &change.new)] {
            for line in side.as_deref().unwrap_or_default().lines() {
                text += &wrapped(label, line, Style::new());
            }
        }
    }
    text
}

fn readable(name: &str) -> String {
    demangle(name).unwrap_or_else(|| name.to_owned())
}
