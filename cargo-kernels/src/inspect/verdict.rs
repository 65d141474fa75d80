//! Whether a file will run on a GPU, and if not, why.

use std::collections::BTreeMap;

use registry_formats::target::TargetId;
use serde::Serialize;

use super::report::{BARE, CodeObject, Report, as_text};

#[derive(Serialize)]
pub struct Verdict {
    #[serde(serialize_with = "as_text")]
    pub target: TargetId,
    pub runs: bool,
    /// The targets of the code objects that would be loaded.
    pub uses: Vec<String>,
    /// Why some code would not run.
    pub reasons: Vec<String>,
}

impl Verdict {
    /// Each bundle is loaded on its own, so each needs code for every device that `target` stands
    /// for. A file's bare objects are taken as alternatives, like those of one bundle.
    /// With `listed_only`, bundles with none of the listed kernels do not count.
    pub fn new(report: &Report, target: TargetId, listed_only: bool) -> Self {
        let mut groups = BTreeMap::<Option<usize>, Vec<&CodeObject>>::new();
        if !listed_only {
            // A bundle with no code object at all must fail too.
            let bundles = report.containers.iter().filter(|container| container.kind != BARE);
            groups.extend(bundles.map(|bundle| (Some(bundle.offset), Vec::new())));
        }
        for object in &report.code_objects {
            let container = &report.containers[object.container];
            if !listed_only || !object.kernels.is_empty() {
                let bundle = (container.kind != BARE).then_some(container.offset);
                groups.entry(bundle).or_default().push(object);
            }
        }

        let (mut uses, mut failures) = (Vec::new(), Vec::new());
        for (bundle, objects) in &groups {
            let mut reasons = Vec::new();
            for device in target.settings() {
                let running =
                    objects.iter().filter(|object| object.target.runs_on(&device).is_ok());
                match running.max_by_key(|object| object.target.rank()) {
                    Some(CodeObject { target, unloadable: Some(why), .. }) => {
                        reasons.push(format!("{target}: {why}"));
                    }
                    Some(best) => uses.push(best.target),
                    None => reasons.extend(rejections(objects, target, device)),
                }
            }
            reasons.sort();
            reasons.dedup();
            if !reasons.is_empty() {
                failures.push((*bundle, reasons));
            }
        }
        uses.sort();
        uses.dedup();
        let reasons = word(failures, groups.len());
        let uses = uses.iter().map(TargetId::to_string).collect();
        Self { target, runs: reasons.is_empty(), uses, reasons }
    }
}

/// Why none of `objects` runs on `device`, which is one setting of what was `asked` for.
fn rejections(objects: &[&CodeObject], asked: TargetId, device: TargetId) -> Vec<String> {
    let processor = device.processor();
    let mut targets: Vec<_> = objects.iter().map(|object| object.target).collect();
    targets.sort();
    targets.dedup();
    let near: Vec<_> = (targets.iter())
        .filter(|target| TargetId::from(target.processor()).runs_on(&device).is_ok())
        .filter_map(|target| {
            let mismatch = if asked.is_generic() { Ok(()) } else { target.runs_on(&asked) };
            Some(format!("{target}: {}", mismatch.and(target.runs_on(&device)).err()?))
        })
        .collect();
    if !near.is_empty() {
        return near;
    }
    let names: Vec<_> = targets.iter().map(TargetId::to_string).collect();
    vec![match &names[..] {
        [] => "no entry is a linked code object".to_owned(),
        _ => format!("there is no code for {processor}, only for {}", names.join(", ")),
    }]
}

/// Names the bundle of each reason, unless all bundles fail alike.
fn word(failures: Vec<(Option<usize>, Vec<String>)>, groups: usize) -> Vec<String> {
    match &failures[..] {
        [] if groups == 0 => vec!["there is no code for an AMD GPU".to_owned()],
        [(_, first), rest @ ..]
            if failures.len() == groups && rest.iter().all(|(_, other)| other == first) =>
        {
            first.clone()
        }
        _ => (failures.iter())
            .flat_map(|(bundle, reasons)| {
                reasons.iter().map(move |reason| match bundle {
                    Some(offset) => format!("bundle at offset {offset:#x}: {reason}"),
                    None => format!("outside the bundles: {reason}"),
                })
            })
            .collect(),
    }
}
