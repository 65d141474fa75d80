//! Whether a file will run on a GPU, and if not, why.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use registry_formats::kpack::TARGET_PLACEHOLDER;
use registry_model::target::{TargetId, best_for};
use registry_model::text::printable;
use serde::Serialize;

use super::report::{BARE, CodeObjectJson, ContainerJson, FileReport};
use crate::output::list;

/// The answer to `--target` for one file.
#[derive(Serialize)]
pub struct Compatibility {
    pub target: TargetId,
    pub runs: bool,
    /// The targets of the code objects that would be loaded, in alphabetical order.
    pub uses: Vec<TargetId>,
    /// Why some code would not run.
    pub reasons: Vec<String>,
    /// The devices, among those that `target` stands for, on which all of the file runs.
    #[serde(skip)]
    pub devices: Vec<TargetId>,
    /// Whether the file has code for one of those devices, and yet does not run there.
    #[serde(skip)]
    pub is_faulty: bool,
    /// Whether the question concerns the file at all: it has AMD code, or with `--kernel` a match.
    #[serde(skip)]
    pub is_concerned: bool,
}

/// A part of a file that needs code of its own for each device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    /// The bundle at this offset: HIP loads each on its own.
    Bundle(usize),
    /// The bundle that has this name in kpack archives.
    Archived(&'a str),
    /// The objects in no bundle, which are taken as alternatives to each other.
    Bare,
    Kernel(&'a str),
}

/// The code objects among which one is chosen for each part.
type Candidates<'a> = BTreeMap<Part<'a>, Vec<&'a CodeObjectJson>>;

/// Why each part that fails does so.
type Failures<'a> = BTreeMap<Part<'a>, BTreeSet<String>>;

impl Compatibility {
    /// Judges each bundle of the file; or with `by_kernel`, each kernel that the report lists.
    pub fn new(report: &FileReport, target: TargetId, by_kernel: bool) -> Self {
        let parts = if by_kernel {
            candidates_by_kernel(report)
        } else {
            candidates_by_container(report)
        };
        let mut uses = BTreeSet::new();
        let mut devices = Vec::new();
        let mut is_faulty = false;
        let mut failures = Failures::new();
        let mut missing = BTreeSet::new();
        for device in target.settings() {
            let archives = missing_archives(report, device);
            let mut has_code = false;
            let mut all_run = archives.is_empty();
            missing.extend(archives);
            for (&part, objects) in &parts {
                let Some(best) = best_for(&device, objects, |object| object.target) else {
                    all_run = false;
                    let reasons = why_none_runs(part, objects, target, device);
                    failures.entry(part).or_default().extend(reasons);
                    continue;
                };
                has_code = true;
                if let Some(why) = why_it_fails(best, part) {
                    all_run = false;
                    let reason = format!("{}: {why}", best.target);
                    failures.entry(part).or_default().insert(reason);
                } else {
                    uses.insert(best.target);
                }
            }
            if has_code && all_run {
                devices.push(device);
            }
            is_faulty |= has_code && !all_run;
        }
        let is_concerned = !parts.is_empty() || !missing.is_empty();
        let reasons = if is_concerned {
            let mut reasons = Vec::from_iter(missing);
            reasons.extend(describe_failures(&failures, parts.len()));
            reasons
        } else if report.unread {
            vec!["its code was not read".to_owned()]
        } else if by_kernel {
            vec!["no kernel for an AMD GPU matches".to_owned()]
        } else {
            vec!["there is no code for an AMD GPU".to_owned()]
        };
        Self {
            target,
            runs: reasons.is_empty(),
            uses: alphabetical(&uses),
            reasons,
            devices,
            is_faulty,
            is_concerned,
        }
    }
}

/// The targets in the order of their names, in which `gfx1100` comes before `gfx90a`.
pub fn alphabetical(targets: &BTreeSet<TargetId>) -> Vec<TargetId> {
    let mut targets: Vec<_> = targets.iter().copied().collect();
    targets.sort_by_cached_key(TargetId::to_string);
    targets
}

/// Names the archives in which HIP would look for a split library's code for `device`, unless one
/// that is there has some.
fn missing_archives(report: &FileReport, device: TargetId) -> Vec<String> {
    let Some(split) = &report.split else {
        return Vec::new();
    };
    for object in &report.code_objects {
        let is_archived = report.containers[object.container].archive.is_some();
        if is_archived && object.target.runs_on(&device).is_ok() {
            return Vec::new();
        }
    }
    let mut reasons = Vec::new();
    for search_path in &split.search_paths {
        let path = search_path.replacen(TARGET_PLACEHOLDER, &device.processor().to_string(), 1);
        if !split.archives.contains(&path) {
            reasons.push(format!("the archive {} is missing", printable(&path)));
        }
    }
    reasons
}

fn candidates_by_kernel(report: &FileReport) -> Candidates<'_> {
    let mut parts = Candidates::new();
    for object in &report.code_objects {
        for kernel in &object.kernels {
            let part = Part::Kernel(&kernel.name);
            parts.entry(part).or_default().push(object);
        }
    }
    parts
}

fn candidates_by_container(report: &FileReport) -> Candidates<'_> {
    let mut parts = Candidates::new();
    // A bundle with no code object at all must fail too.
    for container in &report.containers {
        parts.insert(part_of(container), Vec::new());
    }
    for name in report.split.iter().flat_map(|split| &split.bundles) {
        parts.insert(Part::Archived(name), Vec::new());
    }
    for object in &report.code_objects {
        let part = part_of(&report.containers[object.container]);
        parts.entry(part).or_default().push(object);
    }
    parts
}

fn part_of(container: &ContainerJson) -> Part<'_> {
    if let Some(name) = &container.bundle {
        Part::Archived(name)
    } else if container.kind == BARE {
        Part::Bare
    } else {
        Part::Bundle(container.offset)
    }
}

/// Why `part` would not run although `object` is for the right GPU.
fn why_it_fails<'a>(object: &'a CodeObjectJson, part: Part<'_>) -> Option<&'a str> {
    if let Some(why) = &object.unloadable {
        return Some(why);
    }
    let defects = match part {
        Part::Kernel(name) => object.defects_of(name),
        Part::Bundle(_) | Part::Archived(_) | Part::Bare => &object.defects,
    };
    let defect = defects.iter().find(|defect| defect.cannot_run)?;
    Some(&defect.message)
}

/// Why none of `objects` runs on `device`, which is one of those that `asked` stands for.
fn why_none_runs(
    part: Part<'_>,
    objects: &[&CodeObjectJson],
    asked: TargetId,
    device: TargetId,
) -> Vec<String> {
    let targets: BTreeSet<_> = objects.iter().map(|object| object.target).collect();
    if targets.is_empty() {
        let reason = match part {
            Part::Archived(_) => "no archive has a code object for it",
            _ => "no entry is a linked code object",
        };
        return vec![reason.to_owned()];
    }
    // A reason names the target as the user wrote it where it can: `gfx90a may have xnack-`.
    let named = if asked.is_generic() { device } else { asked };
    let mut wrong_features = Vec::new();
    for target in &targets {
        let is_right_processor = TargetId::from(target.processor()).runs_on(&device).is_ok();
        if is_right_processor && let Err(mismatch) = target.runs_on(&named) {
            wrong_features.push(format!("{target}: {mismatch}"));
        }
    }
    if !wrong_features.is_empty() {
        return wrong_features;
    }
    let processor = device.processor();
    vec![format!(
        "there is no code for {processor}, only for {}",
        list(targets)
    )]
}

/// Names the part that each reason applies to, unless all the parts fail alike.
fn describe_failures(failures: &Failures<'_>, part_count: usize) -> Vec<String> {
    let distinct: BTreeSet<_> = failures.values().collect();
    if failures.len() == part_count && distinct.len() == 1 {
        return distinct.into_iter().flatten().cloned().collect();
    }
    let mut lines = Vec::new();
    for (part, reasons) in failures {
        for reason in reasons {
            lines.push(format!("{part}: {reason}"));
        }
    }
    lines
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundle(offset) => write!(f, "bundle at offset {offset:#x}"),
            Self::Archived(name) => write!(f, "bundle `{}`", printable(name)),
            Self::Bare => f.write_str("outside the bundles"),
            Self::Kernel(name) => write!(f, "`{}`", printable(name)),
        }
    }
}
