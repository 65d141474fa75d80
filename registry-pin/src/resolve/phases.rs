//! The finding for code that lacks one of its kernel's `phases`.

use registry_model::names::{is_phase_named, phase_label};

use super::search::{Holder, Match};
use registry_audit::finding::{Code, Finding, Findings, first_lines};
use registry_audit::manifest::Declaration;

/// One finding for each phase, however many targets and members lack it.
pub(super) fn report_missing(
    kernel: &Declaration,
    matches: &[Match],
    objects: &[Holder],
    findings: &mut Findings,
) {
    for phase in &kernel.phases {
        let mut gaps = Vec::new();
        for found in matches {
            let symbol = &found.main.entry.symbol;
            let mut phases = found.phases.iter();
            if !phases.any(|it| is_phase_named(phase, symbol, &it.entry.symbol)) {
                let wanted = phase_label(phase, symbol);
                let object = &objects[found.object].object.identity;
                gaps.push(format!("{object} has `{symbol}`, but not `{wanted}`"));
            }
        }
        let finding = match &gaps[..] {
            [] => continue,
            [only] => Finding::new(Code::MissingPhase, &phase.span, only),
            _ => {
                let message = format!("`{}` lacks its phase `{phase}`", kernel.name);
                Finding::new(Code::MissingPhase, &phase.span, message).found(first_lines(&gaps))
            }
        };
        let fix = "build the phase into the same object, or move it to `optional-phases`";
        findings.add(finding.fix(fix));
    }
}
