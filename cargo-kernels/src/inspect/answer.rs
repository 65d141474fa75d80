//! The answer to `--target` for a file or a whole folder.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::target::TargetId;
use registry_model::text::printable;

use super::report::Report;
use crate::output::count;
use crate::output::style::{BAD, GOOD};

/// More reasons than this would not fit the screen; JSON has them all.
const REASONS_SHOWN: usize = 12;

/// The verdicts on any number of files. A folder usually has files for each target, so it runs if
/// some file runs on each device, and no file with code for one of them fails there.
#[derive(Default)]
pub struct Answer {
    files: usize,
    running: usize,
    served: BTreeSet<TargetId>,
    uses: BTreeSet<String>,
    /// Why files with code for a device still fail on it.
    faults: Vec<String>,
    /// Why the other files do not run, and how many each reason applies to.
    misses: BTreeMap<String, usize>,
}

impl Answer {
    pub fn add(&mut self, report: &Report, is_in_folder: bool) {
        let Some(verdict) = &report.verdict else {
            return;
        };
        if is_in_folder && report.note.is_some() {
            return;
        }
        self.files += 1;
        self.running += usize::from(!verdict.served.is_empty());
        self.served.extend(&verdict.served);
        self.uses.extend(verdict.uses.iter().cloned());
        for reason in &verdict.reasons {
            if is_in_folder && verdict.is_faulty {
                self.faults
                    .push(format!("{}: {reason}", printable(&report.path)));
            } else {
                *self.misses.entry(reason.clone()).or_default() += 1;
            }
        }
    }

    pub fn runs_on(&self, target: TargetId) -> bool {
        self.served.len() == target.settings().len() && self.faults.is_empty()
    }

    pub fn render(&self, target: TargetId, is_folder: bool) -> String {
        if self.runs_on(target) {
            let uses = self
                .uses
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(" or ");
            let share = format!(" ({} of {})", self.running, count(self.files, "file"));
            let share = if is_folder { share.as_str() } else { "" };
            return format!("  {GOOD}runs on {target}{GOOD:#}, with the code for {uses}{share}\n");
        }
        let mut reasons = self.faults.clone();
        if reasons.is_empty() {
            reasons.extend(self.misses.iter().map(|(reason, &files)| match is_folder {
                true => format!("{}: {reason}", count(files, "file")),
                false => reason.clone(),
            }));
        }
        let mut text = format!("  {BAD}does not run on {target}{BAD:#}\n");
        for reason in reasons.iter().take(REASONS_SHOWN) {
            text += &format!("    {reason}\n");
        }
        if reasons.len() > REASONS_SHOWN {
            text += &format!("    and {} more\n", reasons.len() - REASONS_SHOWN);
        }
        text
    }
}
