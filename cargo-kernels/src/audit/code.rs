//! What an audited kernel's code is for: its targets, variants, members and phases, and the releases
//! of a library that it replaces a kernel of.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use registry_model::digest::Sha256;
use registry_model::lock::Library;
use registry_model::names::phase_label;
use registry_model::record::{Kernel, Record};
use registry_model::target::TargetId;
use registry_model::wording::listing;
use registry_pin::changes::Site;
use registry_pin::drift::{SiteGroup, site_groups};
use serde::Serialize;

use crate::output::style::DIM;
use crate::output::{self, count, demangle};

/// One symbol in one object.
#[derive(Serialize)]
pub struct AuditedCode<'a> {
    symbol: &'a str,
    target: TargetId,
    variant: Option<&'a str>,
    file: &'a str,
    phases: Vec<&'a str>,
}

/// A pinned release of a library, and those of a kernel's symbols that are replaced in it.
#[derive(Serialize)]
pub struct ReplacedRelease<'a> {
    #[serde(flatten)]
    release: Release<'a>,
    symbols: BTreeSet<&'a str>,
    /// Whether it has one of their originals with no PTX.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    only_cubins: bool,
}

#[derive(Serialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Release<'a> {
    library: &'a str,
    file: &'a str,
    sha256: Sha256,
}

/// The releases that have each replaced kernel, by its library and its symbol, each with whether it
/// has PTX for it.
pub struct Releases<'a>(BTreeMap<(&'a str, &'a str), BTreeMap<Release<'a>, bool>>);

impl<'a> AuditedCode<'a> {
    pub fn all_of(kernel: &'a Kernel, record: &'a Record) -> Vec<Self> {
        let mut all = Vec::new();
        for code in &kernel.code {
            let object = &record.objects[code.object];
            all.push(Self {
                symbol: &code.entry.symbol,
                target: object.target,
                variant: object.variant.as_deref(),
                file: &object.path,
                phases: code.phases.iter().map(|it| it.symbol.as_str()).collect(),
            });
        }
        all
    }

    fn site(&self, is_family: bool) -> Site {
        Site {
            variant: self.variant.map(str::to_owned),
            member: is_family.then(|| self.symbol.to_owned()),
            target: self.target.to_string(),
        }
    }
}

/// The targets that are served if no variant is chosen.
pub fn plain_targets(all: &[AuditedCode<'_>]) -> String {
    let plain = all.iter().filter(|code| code.variant.is_none());
    let targets: BTreeSet<String> = plain.map(|code| code.target.to_string()).collect();
    if targets.is_empty() {
        return "only in variants".to_owned();
    }
    output::list(targets)
}

/// The lines on variants, members and phases; none for a kernel that has none of those.
pub fn text(all: &[AuditedCode<'_>], is_family: bool) -> String {
    let sites: BTreeSet<Site> = all.iter().map(|code| code.site(is_family)).collect();
    let all_targets: BTreeSet<TargetId> = all.iter().map(|code| code.target).collect();
    let mut text = String::new();
    for group in site_groups(&Vec::from_iter(&sites)) {
        if is_family || group.variant.is_some() {
            text += &group_text(&group, &all_targets);
        }
    }
    text + &phases_text(all, is_family)
}

fn group_text(group: &SiteGroup<'_>, all_targets: &BTreeSet<TargetId>) -> String {
    let mut line = match group.variant {
        Some(variant) => format!("variant {variant}"),
        None => "plain code".to_owned(),
    };
    if !group.members.is_empty() {
        line += &format!(", {}", count(group.members.len(), "member"));
    }
    line += &format!(": {}", output::list(&group.targets));
    let lacking = not_served(group, all_targets);
    if !lacking.is_empty() {
        line += &format!("; not {}", output::list(lacking));
    }
    let mut text = output::wrapped("  ", &line, Style::new());
    if !group.members.is_empty() {
        text += &output::wrapped("    ", &output::list(group.member_names()), DIM);
    }
    text
}

/// The targets of the kernel's other code on which none of the group's runs.
fn not_served(group: &SiteGroup<'_>, all_targets: &BTreeSet<TargetId>) -> BTreeSet<String> {
    let own: Vec<TargetId> = group
        .targets
        .iter()
        .filter_map(|it| it.parse().ok())
        .collect();
    let mut lacking = BTreeSet::new();
    for target in all_targets {
        if !own.iter().any(|own| own.runs_on_some_of(target)) {
            lacking.insert(target.to_string());
        }
    }
    lacking
}

/// A line for each set of phases, with `{}` for a family's member. It says which code has the set,
/// unless all does.
fn phases_text(all: &[AuditedCode<'_>], is_family: bool) -> String {
    let mut sites_by_phases = BTreeMap::<Vec<String>, BTreeSet<Site>>::new();
    for code in all {
        let mut phases = Vec::new();
        for &phase in &code.phases {
            phases.push(if is_family {
                relative_to_member(phase, code.symbol)
            } else {
                demangle(phase).unwrap_or_else(|| phase.to_owned())
            });
        }
        sites_by_phases
            .entry(phases)
            .or_default()
            .insert(code.site(is_family));
    }
    let mut text = String::new();
    for (phases, sites) in &sites_by_phases {
        if phases.is_empty() {
            continue;
        }
        text += &output::wrapped("  phases: ", &listing(phases), Style::new());
        if sites_by_phases.len() > 1 {
            for group in site_groups(&Vec::from_iter(sites)) {
                text += &output::wrapped("    for ", &group.to_string(), DIM);
            }
        }
    }
    text
}

/// The name of `phase`, with `{}` for that of `member`.
fn relative_to_member(phase: &str, member: &str) -> String {
    if phase.contains(member) {
        return phase.replacen(member, "{}", 1);
    }
    // A label of `{}` is the bare function of a symbol.
    phase_label("{}", phase).replacen(&phase_label("{}", member), "{}", 1)
}

impl<'a> Releases<'a> {
    pub fn new(libraries: &'a BTreeMap<String, Library>) -> Self {
        let mut by_kernel = BTreeMap::<_, BTreeMap<_, bool>>::new();
        for (name, library) in libraries {
            for pinned in &library.releases {
                let release = Release {
                    library: name,
                    file: &pinned.file,
                    sha256: pinned.sha256,
                };
                for module in &pinned.modules {
                    for symbol in &module.symbols {
                        let releases = by_kernel.entry((name.as_str(), symbol.as_str()));
                        *releases.or_default().entry(release).or_default() |= module.is_ptx();
                    }
                }
            }
        }
        Self(by_kernel)
    }

    /// The releases in which `kernel`, or a member of it, replaces a kernel.
    pub fn of(&self, kernel: &'a Kernel) -> Vec<ReplacedRelease<'a>> {
        let mut by_release = BTreeMap::new();
        for original in &kernel.originals {
            let key = (original.library.as_str(), original.symbol.as_str());
            for (&release, has_ptx) in self.0.get(&key).into_iter().flatten() {
                let replaced = by_release.entry(release).or_insert(ReplacedRelease {
                    release,
                    symbols: BTreeSet::new(),
                    only_cubins: false,
                });
                replaced.symbols.insert(&original.replacement);
                replaced.only_cubins |= !has_ptx;
            }
        }
        by_release.into_values().collect()
    }
}

impl ReplacedRelease<'_> {
    /// `members` is the number of the kernel's symbols.
    pub fn text(&self, members: usize) -> String {
        let Release {
            library,
            file,
            sha256,
        } = self.release;
        let mut line = format!(
            "{file} of `{library}`, SHA-256 {:.16}...",
            sha256.to_string()
        );
        if self.symbols.len() < members {
            line += &format!("; only {} of the {members} members", self.symbols.len());
        }
        if self.only_cubins {
            line += "; only as cubins, whose uses of the arguments are not known";
        }
        output::wrapped("  replaces in: ", &line, Style::new())
    }
}
