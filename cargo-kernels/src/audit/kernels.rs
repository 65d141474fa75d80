//! Each audited kernel, with what became of the check of each of its arguments.

use std::collections::BTreeSet;
use std::fmt::Write;

use anstyle::Style;
use registry_audit::finding::wrap;
use registry_model::record::{Arg, Kernel, Record};
use registry_model::text::printable;
use registry_model::types::{Outcome, Verdict};
use registry_pin::Audited;
use registry_pin::trials::Trials;
use serde::Serialize;

use super::code::{self, AuditedCode, ReplacedRelease};
use crate::output;
use crate::output::csv::Csv;
use crate::output::style::{BAD, DIM, HEADING, WARNING};

/// A longer declaration does not push the outcomes of the others to the right.
const WIDEST_DECLARATION: usize = 36;

#[derive(Serialize)]
pub struct AuditedKernel<'a> {
    name: &'a str,
    symbols: BTreeSet<&'a str>,
    targets: BTreeSet<String>,
    args: Vec<AuditedArg<'a>>,
    /// The arguments that `skip-args` names, which are sent as zeros.
    skipped: Vec<&'a str>,
    code: Vec<AuditedCode<'a>>,
    releases: Vec<ReplacedRelease<'a>>,
    /// Only a safe kernel has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    trials: Option<&'a Trials>,
    #[serde(skip)]
    is_family: bool,
}

#[derive(Serialize)]
struct AuditedArg<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    ty: String,
    offset: u32,
    size: u32,
    outcome: Outcome,
    /// The sources that the audit itself held the argument, or a part of it, against.
    checked_against: Vec<&'static str>,
    /// The sources that rustc will hold it against.
    left_to_rustc: Vec<&'static str>,
    unchecked: Option<&'a str>,
    #[serde(skip)]
    in_words: String,
}

pub fn of(audited: &Audited) -> Vec<AuditedKernel<'_>> {
    let report = &audited.report;
    let mut kernels = Vec::new();
    let releases = code::Releases::new(&audited.libraries);
    let mut trials = audited.trials.iter().peekable();
    for (kernel, verdicts) in report.record.kernels.iter().zip(&report.verdicts) {
        let trials = trials.next_if(|it| it.kernel == kernel.name);
        kernels.push(AuditedKernel::new(
            kernel,
            verdicts,
            &report.record,
            releases.of(kernel),
            trials,
        ));
    }
    kernels
}

/// Says how many arguments a passed audit did not check, if there are any.
pub fn caveat(kernels: &[AuditedKernel<'_>]) -> Option<String> {
    let outcomes = [
        (
            Outcome::LeftToRustc,
            "left to rustc, which checks them in a build",
        ),
        (Outcome::NotChecked, "not checked, or only in part"),
        (Outcome::Wrong, "wrong, but waived"),
    ];
    let args = kernels.iter().flat_map(|kernel| &kernel.args);
    let mut parts = Vec::new();
    for (outcome, words) in outcomes {
        let count = args.clone().filter(|arg| arg.outcome == outcome).count();
        if count > 0 {
            parts.push(format!("{count} {words}"));
        }
    }
    let total = output::count(args.count(), "argument");
    (!parts.is_empty()).then(|| format!("of {total}, {}", parts.join("; ")))
}

impl<'a> AuditedKernel<'a> {
    fn new(
        kernel: &'a Kernel,
        verdicts: &'a [Verdict],
        record: &'a Record,
        releases: Vec<ReplacedRelease<'a>>,
        trials: Option<&'a Trials>,
    ) -> Self {
        let args = kernel.args.iter().zip(verdicts);
        let objects = kernel.code.iter().map(|code| &record.objects[code.object]);
        Self {
            name: &kernel.name,
            symbols: kernel
                .code
                .iter()
                .map(|code| code.entry.symbol.as_str())
                .collect(),
            targets: objects.map(|object| object.target.to_string()).collect(),
            args: args
                .filter_map(|(arg, verdict)| AuditedArg::new(arg, verdict))
                .collect(),
            skipped: kernel
                .args
                .iter()
                .filter(|arg| arg.ty.is_none())
                .map(|arg| arg.name.as_str())
                .collect(),
            code: AuditedCode::all_of(kernel, record),
            releases,
            trials,
            is_family: kernel.family,
        }
    }

    pub fn text(&self) -> String {
        let mut about = code::plain_targets(&self.code);
        if self.symbols.len() > 1 {
            _ = write!(about, "; {}", output::count(self.symbols.len(), "member"));
        }
        let about = wrap(&printable(&about), self.name.len() + 2, 4);
        let mut text = format!("{HEADING}{}{HEADING:#}  {DIM}{about}{DIM:#}\n", self.name);
        text += &code::text(&self.code, self.is_family);
        for release in &self.releases {
            text += &release.text(self.symbols.len());
        }
        if !self.releases.is_empty() {
            let compared = "held against the original's layout, and the uses that any PTX of that layout shows";
            text += &output::wrapped("  ", compared, DIM);
        }

        let widths = self.args.iter().map(|arg| arg.declaration().len());
        let width = widths.filter(|&width| width <= WIDEST_DECLARATION).max();
        for arg in &self.args {
            text += &arg.text(width.unwrap_or(0));
        }
        if !self.skipped.is_empty() {
            let names = output::list(&self.skipped);
            text += &output::wrapped("  ", &format!("skipped, and sent as zeros: {names}"), DIM);
        }
        if let Some(trials) = self.trials {
            let style = match trials.were_thorough() {
                _ if trials.is_refuted() => BAD,
                true => Style::new(),
                false => WARNING,
            };
            text += &output::wrapped("  ", &format!("its promise {}", trials.in_words()), style);
        }
        text + "\n"
    }

    /// Adds a row for each argument. Only one that was checked passes, and only the row of a
    /// finding fails, as a wrong argument may be waived.
    pub fn add_rows(&self, csv: &mut Csv, prefix: &str) {
        for arg in &self.args {
            let case = format!("{prefix}{}.{}", self.name, arg.name);
            let observed = format!("{}, {}", arg.place(), arg.in_words);
            match arg.outcome {
                Outcome::Checked => csv.row("argument", &case, &arg.ty, &observed, true),
                _ => csv.undecided_row("argument", &case, &arg.ty, &observed),
            }
        }
        for name in &self.skipped {
            let case = format!("{prefix}{}.{name}", self.name);
            csv.undecided_row("argument", &case, "skipped", "sent as zeros");
        }
        if let Some(trials) = self.trials {
            let case = format!("{prefix}{}", self.name);
            csv.undecided_row("promise", &case, "no fault", &trials.in_words());
        }
    }
}

impl<'a> AuditedArg<'a> {
    /// `None` for an argument that is skipped.
    fn new(arg: &'a Arg, verdict: &'a Verdict) -> Option<Self> {
        let sources = verdict
            .sources
            .iter()
            .map(|source| source.label())
            .collect();
        let (checked_against, left_to_rustc) = match verdict.is_left_to_rustc {
            true => (Vec::new(), sources),
            false => (sources, Vec::new()),
        };
        Some(Self {
            name: &arg.name,
            ty: arg.ty.as_ref()?.to_string(),
            offset: arg.offset,
            size: arg.size,
            outcome: verdict.outcome(),
            checked_against,
            left_to_rustc,
            unchecked: verdict.unchecked.as_deref(),
            in_words: verdict.in_words(),
        })
    }

    /// The outcome stands beside a declaration of at most `width` columns, and below a longer one.
    fn text(&self, width: usize) -> String {
        let style = match self.outcome {
            Outcome::Checked | Outcome::LeftToRustc => Style::new(),
            Outcome::NotChecked => WARNING,
            Outcome::Wrong => BAD,
        };
        let place = format!("  {:>7}  ", self.place());
        let declaration = self.declaration();
        let outcome = &self.in_words;
        if declaration.len() <= width {
            return output::wrapped(&format!("{place}{declaration:width$}  "), outcome, style);
        }
        let margin = " ".repeat(place.len() + width + 2);
        output::wrapped(&place, &declaration, Style::new())
            + &output::wrapped(&margin, outcome, style)
    }

    fn place(&self) -> String {
        format!("{}:{}", self.offset, self.size)
    }

    fn declaration(&self) -> String {
        format!("{}: {}", self.name, self.ty)
    }
}
