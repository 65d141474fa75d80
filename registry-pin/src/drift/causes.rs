//! Brings together the changes that have one cause, for findings and for the command's lists.

use std::mem;

use crate::changes::{Change, ChangeKind, Detail};
use registry_model::wording::listing;

use super::sites::{SiteGroup, site_groups};
use registry_audit::finding::{distinct, groups};

/// One thing that happened alike to some kernels, on any number of targets.
pub struct Cause<'a> {
    /// The kernels, or the library.
    pub names: Vec<&'a str>,
    /// What happened to the first of them. It is never empty.
    changes: Vec<&'a Change>,
    /// The files that it touches in any of them, where those are known.
    pub files: Vec<String>,
}

/// The causes of `changes`, in the order of their first changes.
pub fn causes(changes: &[Change]) -> Vec<Cause<'_>> {
    let mut keys = Vec::new();
    for change in changes {
        keys.push(format!("{} {}", what_happened(change), change.name));
    }
    let mut of_one_kernel = Vec::new();
    for group in groups(&keys) {
        let files = group.iter().flat_map(|&index| &changes[index].files);
        of_one_kernel.push(Cause {
            names: vec![&changes[group[0]].name],
            changes: group.iter().map(|&index| &changes[index]).collect(),
            files: files.cloned().collect(),
        });
    }

    let keys: Vec<String> = of_one_kernel.iter().map(Cause::key).collect();
    let mut causes = Vec::new();
    for group in groups(&keys) {
        let mut names = Vec::new();
        let mut files = Vec::new();
        for &index in &group {
            names.append(&mut of_one_kernel[index].names);
            files.append(&mut of_one_kernel[index].files);
        }
        causes.push(Cause {
            names,
            changes: mem::take(&mut of_one_kernel[group[0]].changes),
            files: distinct(files),
        });
    }
    causes
}

/// A text that is equal for changes that differ only in their kernel and their site.
fn what_happened(change: &Change) -> String {
    let Change {
        kind,
        name,
        old,
        new,
        ..
    } = change;
    match kind {
        ChangeKind::SignatureChanged | ChangeKind::LimitsChanged => {
            format!("{kind:?} {old:?} {new:?}")
        }
        ChangeKind::TargetAdded | ChangeKind::CodeChanged => format!("{kind:?}"),
        ChangeKind::TargetRemoved => format!("{kind:?} {:?}", mem::discriminant(&change.detail)),
        _ => format!("{kind:?} {name} {old:?} {new:?}"),
    }
}

impl<'a> Cause<'a> {
    /// One of its changes. The others are of the same kind.
    pub fn change(&self) -> &'a Change {
        self.changes[0]
    }

    /// The variants, targets and members that it touches.
    pub fn site_groups(&self) -> Vec<SiteGroup<'a>> {
        let sites: Vec<_> = self
            .changes
            .iter()
            .flat_map(|change| &change.sites)
            .collect();
        site_groups(&sites)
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
            _ => return None,
        })
    }

    /// A kernel that lost a variant's or a member's code may still have other code for a target.
    fn scope(&self) -> &'static str {
        let sites = || self.changes.iter().flat_map(|change| &change.sites);
        if sites().all(|site| site.variant.is_some()) {
            " in that variant"
        } else if sites().all(|site| site.member.is_some()) {
            " in those members"
        } else {
            ""
        }
    }

    pub(super) fn targets(&self) -> Vec<String> {
        let sites = self.changes.iter().flat_map(|change| &change.sites);
        distinct(sites.map(|site| site.target.clone()).collect())
    }

    /// Of changed code, where one object may hold many members of a family.
    pub(super) fn one_for_each_object(&self) -> Vec<&'a Change> {
        let mut objects = Vec::new();
        for change in &self.changes {
            objects.push(format!("{:?} {:?}", change.files, change.new));
        }
        groups(&objects)
            .iter()
            .map(|group| self.changes[group[0]])
            .collect()
    }

    /// A text that is equal for kernels to which the same happened.
    fn key(&self) -> String {
        let mut key = what_happened(self.change());
        let is_of_a_file = matches!(
            self.change().kind,
            ChangeKind::CodeChanged | ChangeKind::LimitsChanged
        );
        for change in &self.changes {
            for site in &change.sites {
                key += &format!("; {site}");
            }
            if is_of_a_file {
                key += &change.files.join(" ");
            }
        }
        key + &self.remark().unwrap_or_default()
    }
}
