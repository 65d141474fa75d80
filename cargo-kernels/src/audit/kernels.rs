//! Each audited kernel, with what its arguments were checked against.

use std::collections::BTreeSet;
use std::fmt::Write;

use registry_build::Report;
use registry_model::text::printable;
use serde::Serialize;

use crate::output;
use crate::output::style::{DIM, HEADING, WARNING};

#[derive(Serialize)]
pub struct AuditedKernel<'a> {
    name: &'a str,
    symbols: BTreeSet<&'a str>,
    targets: BTreeSet<String>,
    args: Vec<AuditedArg<'a>>,
}

#[derive(Serialize)]
struct AuditedArg<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    ty: String,
    offset: u32,
    size: u32,
    checked_against: Vec<&'static str>,
    unchecked: Option<&'a str>,
}

pub fn of(report: &Report) -> Vec<AuditedKernel<'_>> {
    let details = report.details();
    let mut kernels = Vec::new();
    for (kernel, verdicts) in details.record.kernels.iter().zip(&details.verdicts) {
        let args = kernel
            .args
            .iter()
            .zip(verdicts)
            .filter_map(|(arg, verdict)| {
                Some(AuditedArg {
                    name: &arg.name,
                    ty: arg.ty.as_ref()?.to_string(),
                    offset: arg.offset,
                    size: arg.size,
                    checked_against: verdict
                        .checked_against
                        .iter()
                        .map(|source| source.label())
                        .collect(),
                    unchecked: verdict.unchecked.as_deref(),
                })
            });
        kernels.push(AuditedKernel {
            name: &kernel.name,
            symbols: kernel
                .code
                .iter()
                .map(|code| code.entry.symbol.as_str())
                .collect(),
            targets: kernel
                .code
                .iter()
                .map(|code| details.record.objects[code.object].target.to_string())
                .collect(),
            args: args.collect(),
        });
    }
    kernels
}

impl AuditedKernel<'_> {
    pub fn text(&self) -> String {
        let mut about = Vec::from_iter(self.targets.iter().map(String::as_str)).join(", ");
        if self.symbols.len() > 1 {
            _ = write!(about, "; {}", output::count(self.symbols.len(), "member"));
        }
        let mut text = format!(
            "{HEADING}{}{HEADING:#}  {DIM}{}{DIM:#}\n",
            self.name,
            printable(&about)
        );

        let declaration = |arg: &AuditedArg<'_>| format!("{}: {}", arg.name, arg.ty);
        let width = self
            .args
            .iter()
            .map(|arg| declaration(arg).len())
            .max()
            .unwrap_or(0);
        for arg in &self.args {
            let place = format!("{}:{}", arg.offset, arg.size);
            _ = write!(text, "  {place:>7}  {:width$}", declaration(arg));
            if !arg.checked_against.is_empty() {
                _ = write!(text, "  checked against {}", arg.checked_against.join(", "));
            }
            if let Some(unchecked) = arg.unchecked {
                _ = write!(
                    text,
                    "  {WARNING}not checked:{WARNING:#} {}",
                    printable(unchecked)
                );
            }
            text.push('\n');
        }
        text + "\n"
    }
}
