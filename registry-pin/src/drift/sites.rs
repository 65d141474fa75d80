//! Says in few words which variants, targets and members some code is for.

use std::fmt::{self, Display};

use crate::changes::Site;
use registry_model::names::demangle;
use registry_model::wording::listing;

use registry_audit::finding::grouped;

/// The members that have the same targets in one variant.
pub struct SiteGroup<'a> {
    /// `None` for plain code.
    pub variant: Option<&'a str>,
    /// The targets of each of the members.
    pub targets: Vec<&'a str>,
    /// Their symbols; none unless the kernel is a family.
    pub members: Vec<&'a str>,
}

/// Groups `sites`, which must be sorted.
pub fn site_groups<'a>(sites: &[&'a Site]) -> Vec<SiteGroup<'a>> {
    let of_each_member = sites.chunk_by(|a, b| a.variant == b.variant && a.member == b.member);
    let targets_of = |run: &[&'a Site]| Vec::from_iter(run.iter().map(|it| it.target.as_str()));
    let mut groups = Vec::new();
    for alike in grouped(of_each_member, |run| (&run[0].variant, targets_of(run))) {
        groups.push(SiteGroup {
            variant: alike[0][0].variant.as_deref(),
            targets: targets_of(alike[0]),
            members: alike
                .iter()
                .filter_map(|run| run[0].member.as_deref())
                .collect(),
        });
    }
    groups
}

impl SiteGroup<'_> {
    /// As in `gfx1200, gfx1201 in variant fp8`.
    pub fn without_members(&self) -> String {
        let targets = self.targets.join(", ");
        match self.variant {
            Some(variant) => format!("{targets} in variant {variant}"),
            None => targets,
        }
    }

    /// The members' names as their source spells them, each in backticks.
    pub fn member_names(&self) -> impl Iterator<Item = String> {
        self.members
            .iter()
            .map(|&symbol| format!("`{}`", demangle(symbol).as_deref().unwrap_or(symbol)))
    }
}

impl Display for SiteGroup<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.without_members())?;
        if !self.members.is_empty() {
            write!(f, ": {}", listing(self.member_names()))?;
        }
        Ok(())
    }
}
