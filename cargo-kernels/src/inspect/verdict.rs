//! Whether a file will run on a GPU, and if not, why.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use registry_model::target::TargetId;
use registry_model::text::printable;
use serde::Serialize;

use super::report::{BARE, CodeObject, Report, as_text};

#[derive(Serialize)]
pub struct Verdict {
    #[serde(serialize_with = "as_text")]
    pub target: TargetId,
    pub runs: bool,
    /// The targets of the code objects that would be loaded.
    pub uses: BTreeSet<String>,
    /// Why some code would not run.
    pub reasons: Vec<String>,
    /// The devices, among those that `target` stands for, on which all of the file runs.
    #[serde(skip)]
    pub served: Vec<TargetId>,
    /// Whether it has code for one of those devices, and yet does not run there.
    #[serde(skip)]
    pub is_faulty: bool,
}

/// Something that needs code of its own for each device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    /// The bundle at this offset: HIP loads each on its own.
    Bundle(usize),
    /// The objects in no bundle, which are taken as alternatives to each other.
    Bare,
    Kernel(&'a str),
}

impl Verdict {
    /// Judges each bundle of the file; or with `by_kernel`, each kernel that the report lists.
    pub fn new(report: &Report, target: TargetId, by_kernel: bool) -> Self {
        let parts = parts(report, by_kernel);
        let (mut uses, mut served, mut is_faulty) = (BTreeSet::new(), Vec::new(), false);
        let mut failures = BTreeMap::<_, BTreeSet<String>>::new();
        for device in target.settings() {
            let (mut has_code, mut all_run) = (false, true);
            for (&part, objects) in &parts {
                let running = objects.iter().filter(|o| o.target.runs_on(&device).is_ok());
                let best = running.max_by_key(|object| object.target.rank());
                has_code |= best.is_some();
                let reasons = match best {
                    None => rejections(objects, target, device),
                    Some(CodeObject {
                        target,
                        unloadable: Some(why),
                        ..
                    }) => {
                        vec![format!("{target}: {why}")]
                    }
                    Some(best) => {
                        uses.insert(best.target.to_string());
                        continue;
                    }
                };
                all_run = false;
                failures.entry(part).or_default().extend(reasons);
            }
            served.extend((has_code && all_run).then_some(device));
            is_faulty |= has_code && !all_run;
        }
        let reasons = match (parts.len(), by_kernel) {
            (0, false) => vec!["there is no code for an AMD GPU".to_owned()],
            (0, true) => vec!["no kernel for an AMD GPU matches".to_owned()],
            (parts, _) => word(&failures, parts),
        };
        Self {
            target,
            runs: reasons.is_empty(),
            uses,
            reasons,
            served,
            is_faulty,
        }
    }
}

/// The code objects that could serve each part.
fn parts(report: &Report, by_kernel: bool) -> BTreeMap<Part<'_>, Vec<&CodeObject>> {
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    if by_kernel {
        for object in &report.code_objects {
            for kernel in &object.kernels {
                parts
                    .entry(Part::Kernel(&kernel.name))
                    .or_default()
                    .push(object);
            }
        }
        return parts;
    }
    let of_container: Vec<_> = (report.containers.iter())
        .map(|c| {
            if c.kind == BARE {
                Part::Bare
            } else {
                Part::Bundle(c.offset)
            }
        })
        .collect();
    // A bundle with no code object at all must fail too.
    parts.extend(of_container.iter().map(|&part| (part, Vec::new())));
    for object in &report.code_objects {
        parts
            .entry(of_container[object.container])
            .or_default()
            .push(object);
    }
    parts
}

/// Why none of `objects` runs on `device`, which is one of those that `asked` stands for.
fn rejections(objects: &[&CodeObject], asked: TargetId, device: TargetId) -> Vec<String> {
    let targets: BTreeSet<_> = objects.iter().map(|object| object.target).collect();
    // In the user's own terms where we can: `gfx90a may have xnack-`.
    let named = if asked.is_generic() { device } else { asked };
    let wrong_features: Vec<_> = (targets.iter())
        .filter(|target| TargetId::from(target.processor()).runs_on(&device).is_ok())
        .filter_map(|target| Some(format!("{target}: {}", target.runs_on(&named).err()?)))
        .collect();
    if !wrong_features.is_empty() {
        return wrong_features;
    }
    let names: Vec<_> = targets.iter().map(TargetId::to_string).collect();
    vec![match &names[..] {
        [] => "no entry is a linked code object".to_owned(),
        _ => format!(
            "there is no code for {}, only for {}",
            device.processor(),
            names.join(", ")
        ),
    }]
}

/// Names the part that each reason applies to, unless all `parts` fail alike.
fn word(failures: &BTreeMap<Part<'_>, BTreeSet<String>>, parts: usize) -> Vec<String> {
    let distinct: BTreeSet<_> = failures.values().collect();
    if failures.len() == parts && distinct.len() == 1 {
        return distinct.into_iter().flatten().cloned().collect();
    }
    (failures.iter())
        .flat_map(|(part, reasons)| {
            reasons
                .iter()
                .map(move |reason| format!("{part}: {reason}"))
        })
        .collect()
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundle(offset) => write!(f, "bundle at offset {offset:#x}"),
            Self::Bare => f.write_str("outside the bundles"),
            Self::Kernel(name) => write!(f, "`{}`", printable(name)),
        }
    }
}
