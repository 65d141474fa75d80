//! Brings together the changes that have one cause, for findings and for the command's lists.

use std::mem::{Discriminant, discriminant};

use crate::changes::{Change, ChangeKind, Detail, Site};
use registry_model::names::demangle;
use registry_model::wording::listing;

use super::sites::{SiteGroup, site_groups};
use registry_audit::finding::{distinct, grouped};

/// One thing that happened alike to some kernels, on any number of targets.
#[derive(Clone)]
pub struct Cause<'a> {
    /// The kernels, or the library.
    pub names: Vec<&'a str>,
    /// What happened to the first of them. It is never empty.
    changes: Vec<&'a Change>,
    /// The files that it touches in any of them, where those are known.
    pub files: Vec<String>,
}

/// What changes have in common that differ only in their kernel and their site.
#[derive(PartialEq, Eq, Hash)]
enum Event<'a> {
    /// It is the same for any kernel, whatever the digests.
    OfCode(ChangeKind),
    TargetRemoved(Discriminant<Detail>),
    /// The old and the new signature or limits.
    Became(ChangeKind, &'a Option<String>, &'a Option<String>),
    /// It is told for each kernel or library.
    Own(ChangeKind, &'a str, &'a Option<String>, &'a Option<String>),
}

/// What kernels have in common to which the same happened.
#[derive(PartialEq, Eq, Hash)]
struct Fate<'a> {
    event: Event<'a>,
    sites: Vec<&'a Site>,
    /// The files whose code or limits changed.
    files: Vec<&'a String>,
    remark: Option<String>,
    /// The old and the new, where the symbols show a change.
    parameters: Option<[String; 2]>,
}

/// The causes of `changes`, in the order of their first changes.
pub fn causes(changes: &[Change]) -> Vec<Cause<'_>> {
    let mut of_one_kernel = Vec::new();
    for changes in grouped(changes, |change| (Event::of(change), &change.name)) {
        of_one_kernel.push(Cause {
            names: vec![&changes[0].name],
            files: changes.iter().flat_map(|it| it.files.clone()).collect(),
            changes,
        });
    }
    let mut causes = Vec::new();
    for alike in grouped(&of_one_kernel, |cause| cause.fate()) {
        causes.push(Cause {
            names: alike.iter().map(|cause| cause.names[0]).collect(),
            changes: alike[0].changes.clone(),
            files: distinct(alike.iter().flat_map(|it| it.files.clone()).collect()),
        });
    }
    causes
}

impl<'a> Event<'a> {
    fn of(change: &'a Change) -> Self {
        let Change { kind, old, new, .. } = change;
        match kind {
            ChangeKind::TargetAdded | ChangeKind::CodeChanged | ChangeKind::Renamed => {
                Self::OfCode(*kind)
            }
            ChangeKind::TargetRemoved => Self::TargetRemoved(discriminant(&change.detail)),
            ChangeKind::SignatureChanged
            | ChangeKind::LimitsChanged
            | ChangeKind::TargetChanged => Self::Became(*kind, old, new),
            _ => Self::Own(*kind, &change.name, old, new),
        }
    }
}

impl<'a> Cause<'a> {
    /// One of its changes. The others are of the same kind.
    pub fn change(&self) -> &'a Change {
        self.changes[0]
    }

    /// The variants, targets and members that it touches.
    pub fn site_groups(&self) -> Vec<SiteGroup<'a>> {
        site_groups(&Vec::from_iter(self.sites()))
    }

    fn sites(&self) -> impl Iterator<Item = &'a Site> {
        self.changes.iter().flat_map(|change| &change.sites)
    }

    /// What became of the GPUs of removed targets, or what could not be compared.
    pub fn remark(&self) -> Option<String> {
        let mut serving = Vec::new();
        for change in &self.changes {
            match &change.detail {
                Detail::Served(by) | Detail::PartlyServed(by) => serving.extend_from_slice(by),
                Detail::UnknownWaveSize => {
                    return Some("the wave size was not compared, as a lock lacks it".to_owned());
                }
                Detail::LostEvidence(source) => {
                    let label = source.label();
                    return Some(format!(
                        "the types were not compared, as the new code has no {label}"
                    ));
                }
                _ => {}
            }
        }
        let serving = listing(distinct(serving));
        Some(match self.change().detail {
            Detail::Served(_) => format!("those GPUs now run the code for {serving}"),
            Detail::PartlyServed(_) => {
                format!("only some of those GPUs run the code for {serving}")
            }
            Detail::Unserved => format!("no code is left for those GPUs{}", self.scope()),
            Detail::Unreplaced(Some(ref symbol)) => format!(
                "its signature changed, so that release keeps its own `{}`",
                demangle(symbol).as_ref().unwrap_or(symbol)
            ),
            Detail::Unreplaced(None) => "that release has no such kernel".to_owned(),
            _ => return None,
        })
    }

    /// A kernel that lost a variant's or a member's code may still have other code for a target.
    fn scope(&self) -> &'static str {
        if self.sites().all(|site| site.variant.is_some()) {
            " in that variant"
        } else if self.sites().all(|site| site.member.is_some()) {
            " in those members"
        } else {
            ""
        }
    }

    pub(super) fn targets(&self) -> Vec<String> {
        distinct(self.sites().map(|site| site.target.clone()).collect())
    }

    /// Of changed code, where one object may hold many members of a family.
    pub(super) fn one_for_each_object(&self) -> Vec<&'a Change> {
        let objects = grouped(&self.changes, |change| (&change.files, &change.new));
        objects.iter().map(|changes| *changes[0]).collect()
    }

    fn fate(&self) -> Fate<'a> {
        let mut files = Vec::new();
        if let ChangeKind::CodeChanged | ChangeKind::LimitsChanged = self.change().kind {
            files.extend(self.changes.iter().flat_map(|change| &change.files));
        }
        Fate {
            event: Event::of(self.change()),
            sites: self.sites().collect(),
            files,
            remark: self.remark(),
            parameters: match self.change().kind {
                ChangeKind::SignatureChanged => self.change().parameters(),
                _ => None,
            },
        }
    }
}
