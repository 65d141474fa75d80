//! What must hold of the audit and the two kinds of build, whatever state the package is in.

use registry_model::record::Kernel;
use registry_model::types::{Outcome, Verdict};
use serde_json::{Value, json};
use test_operations::{Finding, Operation, Report};
use toml::Table;

use crate::code::Scalar;
use crate::history::History;
use crate::package::Declaration;

impl History<'_> {
    /// Saves the package, and checks all three verdicts. Returns the report of the build with `pin`.
    pub fn check_verdicts(&mut self) -> Result<Report, String> {
        self.package.save(self.machine.root());
        let audit = self.run_operation(Operation::Audit)?;
        let build = self.run_operation(Operation::Build)?;
        let without_pin = self.run_operation(Operation::BuildWithoutPin)?;
        self.tally.count("states");

        for build in [&build, &without_pin] {
            if build.passed() && refuses_a_declaration(&audit, build) {
                return Err(format!("A BUILD PASSES WHAT THE AUDIT REFUSES:\n{audit}"));
            }
        }
        if without_pin.passed() {
            same_record(&without_pin, &build)?;
        }
        if audit.passed() && !audit.findings().iter().any(is_about_the_lock) {
            same_record(&audit, &build)?;
            self.check_need_of_pin(&without_pin)?;
        }
        Ok(build)
    }

    fn run_operation(&mut self, operation: Operation) -> Result<Report, String> {
        let report = self.machine.run_operation(operation)?;
        self.note(&format!("{operation:?}"), &summary(&report));
        if report.passed() {
            self.check_against_the_model(&report)?;
        }
        Ok(report)
    }

    /// For a package that is right, and whose lock is up to date.
    fn check_need_of_pin(&self, without_pin: &Report) -> Result<(), String> {
        let lock: Table = self.machine.lock().unwrap_or_default().parse().unwrap();
        let needs_pin = !self.package.lock
            || self.package.compiles_in_the_build()
            || lock["version"] == 1.into();
        let is_right = match without_pin.findings() {
            [only] if needs_pin => only.is_error() && only.fix.contains("features = [\"pin\"]"),
            _ => !needs_pin && without_pin.passed(),
        };
        if !is_right {
            return Err(format!("`pin` IS NEEDED: {needs_pin}, BUT:\n{without_pin}"));
        }
        Ok(())
    }

    /// In a report that passes, no wrong argument may be said to be checked.
    fn check_against_the_model(&mut self, report: &Report) -> Result<(), String> {
        let kernels = &report.record.kernels;
        for name in self.package.kernels.keys() {
            if kernels.iter().all(|kernel| kernel.name != *name) {
                return Err(format!("FALSE OK: `{name}` has no report"));
            }
        }
        for (kernel, verdicts) in kernels.iter().zip(&report.verdicts) {
            self.check_kernel(kernel, verdicts)?;
        }
        Ok(())
    }

    fn check_kernel(&mut self, kernel: &Kernel, verdicts: &[Verdict]) -> Result<(), String> {
        let name = kernel.name.as_str();
        let (declaration, author) = match self.package.kernels.get(name) {
            Some(entry) if entry.has_args => (entry.clone(), "declared"),
            Some(entry) => (entry.clone(), "chosen"),
            None => (Declaration::of(&kernel.code[0].entry.symbol), "generated"),
        };
        let root = self.machine.root();
        let selected = self.truth.selected(&self.package, name, &declaration, root);
        if selected.is_empty() {
            return Err(format!("FALSE OK: `{name}` has no code"));
        }
        for (index, (arg, verdict)) in kernel.args.iter().zip(verdicts).enumerate() {
            let ty = arg
                .ty
                .as_ref()
                .map_or("skipped".into(), |it| it.to_string());
            let Some(scalar) = Scalar::of_rust(&ty) else {
                self.tally.count(format!("{author} argument: {ty}"));
                continue;
            };
            let contrary = selected.iter().find(|it| it.types[index] != scalar);
            let outcome = match (contrary, verdict.outcome() == Outcome::Checked) {
                (Some(code), true) => {
                    return Err(format!("FALSE OK: `{name}` takes {ty}, and has {code:?}"));
                }
                (Some(_), false) => "wrong, and not said to be checked",
                (None, true) => "right, and checked",
                (None, false) => "right, and not said to be checked",
            };
            self.tally.count(format!("{author} argument: {outcome}"));
        }
        Ok(())
    }
}

fn is_about_the_lock(finding: &Finding) -> bool {
    finding.code == "outdated-lock"
}

/// A published crate may lack a file that holds no pinned code, so a build does not miss one. But with
/// that file gone, `generate` may select a kernel that it had to leave out, and that no build has yet.
fn refuses_a_declaration(audit: &Report, build: &Report) -> bool {
    let mut unpinned = Vec::new();
    for Kernel { name, .. } in &audit.record.kernels {
        if build.record.kernels.iter().all(|it| it.name != *name) {
            unpinned.push(format!("`{name}`"));
        }
    }
    let mut errors = audit.findings().iter().filter(|it| it.is_error());
    errors.any(|error| {
        !is_about_the_lock(error) && !unpinned.iter().any(|name| error.message.contains(name))
    })
}

/// `build` must pass, and give the macro what the `passed` report has.
fn same_record(passed: &Report, build: &Report) -> Result<(), String> {
    if !build.passed() {
        return Err(format!("ONLY THE BUILD WITH `pin` FAILS:\n{build}"));
    }
    let [one, other] = [passed, build].map(|report| summary(report)["record"].take());
    if one != other {
        return Err(format!("THE RECORDS DIFFER:\n{one}\n{other}"));
    }
    Ok(())
}

/// A report in the form of the command's JSON, with what the machine has no part in of its record.
pub fn summary(report: &Report) -> Value {
    let mut findings = Vec::new();
    for finding in report.findings() {
        findings.push(json!({
            "code": finding.code,
            "severity": finding.severity.to_string(),
            "message": finding.message,
            "found": finding.found,
            "fix": finding.fix,
            "line": finding.line,
        }));
    }
    let record = &report.record;
    json!({
        "passed": report.passed(),
        "findings": findings,
        "record": { "objects": record.objects, "kernels": record.kernels, "structs": record.structs },
    })
}
