//! Tries each safe kernel of a package as each of its targets, and reports the promises that break.

use std::collections::BTreeMap;

use rayon::prelude::*;
use registry_audit::check::Checked;
use registry_audit::facts::{Content, Facts};
use registry_audit::files::Files;
use registry_audit::finding::{Code, Finding, Note};
use registry_audit::line_tables;
use registry_audit::manifest::Declaration;
use registry_audit::package::Package;
use registry_cpu::FaultKind;
use registry_model::assumption::Assumption;
use registry_model::lines::LineTable;
use registry_model::record::{self, Kernel, Record};

use super::inputs::Inputs;
use super::run::{Breach, Device, Refutation};
use super::{Tally, Trials, search};

/// Each thread loads an object once for so many kernels.
const KERNELS_OF_A_TASK: usize = 8;

/// The inputs of a kernel and the calls to try, or why there are none.
type Planned<'a> = Result<(Inputs<'a>, search::Calls), String>;

/// What came of one kernel's code in one object.
struct Outcome {
    object: usize,
    tally: Tally,
    refutation: Option<Refutation>,
}

/// Adds a finding to `checked` for each promise that a call breaks.
pub(crate) fn try_promises(
    package: &Package,
    files: &mut Files,
    facts: &Facts,
    checked: &mut Checked,
) -> Vec<Trials> {
    // A call could not be packed for a kernel that is declared wrongly.
    if checked.findings.has_errors() {
        return Vec::new();
    }
    let record = &checked.record;
    let kernels = record.kernels.iter();
    let safe: Vec<&Kernel> = kernels.filter(|it| it.launch.is_some()).collect();
    let tasks = safe.par_chunks(KERNELS_OF_A_TASK);
    let contents = &facts.contents;
    let outcomes: Vec<Vec<Outcome>> = tasks
        .flat_map_iter(|kernels| try_kernels(kernels, record, contents))
        .collect();

    let mut all = Vec::new();
    for (kernel, outcomes) in safe.into_iter().zip(outcomes) {
        let mut refuted = outcomes.iter();
        let first = refuted.find_map(|it| Some((it, it.refutation.as_ref()?)));
        if let Some((outcome, refutation)) = first
            && let Some(declaration) = package.manifest.kernel(&kernel.name)
        {
            let lines = lines_of(package, files, &contents[outcome.object]);
            let finding = broken_promise(declaration, &outcome.tally, refutation, lines.as_ref());
            checked.findings.add_unless_waived(declaration, finding);
        }
        all.push(Trials {
            kernel: kernel.name.clone(),
            tallies: outcomes.into_iter().map(|it| it.tally).collect(),
        });
    }
    all
}

/// The outcomes of each of `kernels`.
fn try_kernels(kernels: &[&Kernel], record: &Record, contents: &[Content]) -> Vec<Vec<Outcome>> {
    let mut devices = BTreeMap::new();
    let mut all = Vec::new();
    for kernel in kernels {
        // Targets share their calls, unless their code assumes other things.
        let mut plans = BTreeMap::new();
        // A launch function uses no variant.
        let is_plain = |code: &&record::Code| record.objects[code.object].variant.is_none();
        let mut outcomes = Vec::new();
        for code in kernel.code.iter().filter(is_plain) {
            let device = devices.entry(code.object).or_insert_with(|| {
                let bytes = contents.get(code.object).and_then(|it| it.bytes.as_ref());
                Device::load(bytes.ok_or("its code object is absent")?)
            });
            let assumes = code.entry.assumes.as_deref().unwrap_or_default();
            let planned = plans
                .entry(assumes)
                .or_insert_with(|| plan(kernel, assumes));
            outcomes.push(try_code(planned, device, code, record));
        }
        all.push(outcomes);
    }
    all
}

fn plan<'a>(kernel: &'a Kernel, assumes: &[Assumption]) -> Planned<'a> {
    let launch = kernel.launch.as_ref().ok_or("it has no safe launch")?;
    let inputs = Inputs::of(kernel, launch, assumes)?;
    let calls = search::calls(&inputs);
    if calls.usual.is_empty() && calls.large.is_empty() {
        return Err(
            "no small call was found that meets its conditions and launches something".into(),
        );
    }
    Ok((inputs, calls))
}

fn try_code(
    planned: &Planned<'_>,
    device: &Result<Device, String>,
    code: &record::Code,
    record: &Record,
) -> Outcome {
    let object = &record.objects[code.object];
    let mut tally = Tally {
        target: object.target,
        passed: 0,
        trapped: 0,
        out_of_steps: 0,
        refuted: false,
        could_not_run: None,
    };
    let result = match (planned, device) {
        (Ok((inputs, calls)), Ok(device)) => {
            device.try_calls(inputs, calls, (object, &code.entry), &mut tally)
        }
        (Err(why), _) | (_, Err(why)) => Err(why.clone()),
    };
    let refutation = result.unwrap_or_else(|why| {
        tally.could_not_run = Some(why);
        None
    });
    Outcome {
        object: code.object,
        tally,
        refutation,
    }
}

fn lines_of(package: &Package, files: &mut Files, content: &Content) -> Option<LineTable> {
    line_tables::find(package, files, content, registry_formats::lines::of_object)
}

fn broken_promise(
    declaration: &Declaration,
    tally: &Tally,
    Refutation { call, breach }: &Refutation,
    lines: Option<&LineTable>,
) -> Finding {
    const RULE_OUT: &str = "or rule out such calls with `requires`";
    let (what, fix) = match breach {
        Breach::SpoiltBool(slice) => (
            format!("it leaves a byte other than 0 or 1 in `{slice}`"),
            "mend the kernel, or declare the slice as bytes".to_owned(),
        ),
        Breach::Fault(fault) => (
            fault.report(&|address| Some(lines?.locate(address)?.to_string())),
            match fault.kind {
                FaultKind::OutOfBounds => format!(
                    "mend the kernel, state all that it touches in `args` and `launch`, {RULE_OUT}"
                ),
                FaultKind::Race => format!(
                    "mend the kernel or its `launch`, {RULE_OUT}\n\
                     if the race is meant, add `allow = [\"race\"]`"
                ),
                _ => format!("mend the kernel or its `launch`, {RULE_OUT}"),
            },
        ),
    };
    let name = &declaration.name;
    let span = declaration
        .assume_safe
        .as_ref()
        .map_or(&name.span, |it| &it.span);
    let message = format!(
        "a safe call of `{name}` breaks its promise, as {}",
        tally.target
    );
    let mut finding = Finding::new(Code::BrokenPromise, span, message);
    finding.keep_lines_whole(Note::Found);
    finding.found(format!("{call}\n{what}")).fix(fix)
}
