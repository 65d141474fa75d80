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
use super::{brief, count, demangle, join, wrapped};

/// The column in which a change's kernel is named.
const NAME_COLUMN: usize = 21;

/// A change in JSON.
#[derive(Serialize)]
pub struct ChangeJson<'a> {
    kind: &'static str,
    name: &'a str,
    /// The symbol that the kernel had, if that was another.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_name: Option<&'a str>,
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
            ChangeKind::SymbolsChanged | ChangeKind::Renamed => "symbols-changed",
            ChangeKind::Moved => "moved",
            ChangeKind::TargetAdded => "target-added",
            ChangeKind::TargetRemoved => "target-removed",
            ChangeKind::TargetChanged => "target-changed",
            ChangeKind::LimitsChanged => "limits-changed",
            ChangeKind::CodeChanged => "code-changed",
            ChangeKind::ReleaseAdded => "release-added",
            ChangeKind::ReleaseRemoved => "release-removed",
            ChangeKind::NoLongerReplaced => "no-longer-replaced",
            ChangeKind::NotReplaced => "not-replaced",
        };
        Self {
            kind,
            name: &change.name,
            old_name: change.old_name.as_deref(),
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

/// How much the text of some changes says.
#[derive(Clone, Copy, Default)]
pub struct View {
    pub shows_files: bool,
    /// Whether each kernel has its whole signature, however many there are.
    pub is_in_full: bool,
}

/// One entry for each cause, with the kernels and the targets that it touches.
pub fn text(changes: &[Change]) -> String {
    text_in(changes, View::default())
}

pub fn text_in(changes: &[Change], view: View) -> String {
    let is_brief = !view.is_in_full && brief::is_needed(changes);
    let mut causes = causes(changes);
    if is_brief {
        causes = brief::join_instances(&causes);
    }
    causes.sort_by_key(|cause| cause.change().kind);
    let mut text = String::new();
    for cause in &causes {
        let names = match is_brief {
            true => brief::names(&cause.names),
            false => cause.names.iter().map(|name| readable(name)).collect(),
        };
        text += &heading(cause, &names);
        if view.shows_files && !cause.files.is_empty() {
            text += &wrapped("    in ", &listing(&cause.files), DIM);
        }
        if let Some(remark) = cause.remark() {
            text += &wrapped("    ", &remark, Style::new());
        }
        text += &both_sides(cause.change());
        if names.len() > 1 {
            for name in &names {
                text += &wrapped("    * ", name, Style::new());
            }
        }
    }
    text
}

/// What happened, to whom, and where: on one line if that fits.
fn heading(cause: &Cause<'_>, names: &[String]) -> String {
    let (style, label) = label(cause);
    let name = match names {
        [name] => name.clone(),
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
        ChangeKind::Renamed => (WARNING, "~ symbol changed"),
        ChangeKind::TargetChanged => (WARNING, "~ target changed"),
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
        ChangeKind::NoLongerReplaced => (BAD, "! no longer replaced"),
        ChangeKind::NotReplaced => (BAD, "! not replaced"),
    }
}

fn places(cause: &Cause<'_>) -> Vec<String> {
    let change = cause.change();
    let mut places = Vec::new();
    match (change.kind, &change.old, &change.new) {
        (ChangeKind::ReleaseRemoved, Some(release), _)
        | (
            ChangeKind::ReleaseAdded | ChangeKind::NoLongerReplaced | ChangeKind::NotReplaced,
            _,
            Some(release),
        ) => places.push(release.clone()),
        (ChangeKind::TargetChanged, Some(was), Some(now)) => {
            places.push(format!("the PTX was for {was}, and is for {now}"));
        }
        _ => {}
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
    if change.kind == ChangeKind::SignatureChanged
        && let Some([old, new]) = change.parameters()
    {
        text += &wrapped("    was  ", &old, Style::new());
        text += &wrapped("    now  ", &new, Style::new());
    } else if let Detail::Layouts(old, new) = &change.detail {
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
