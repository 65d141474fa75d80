//! The answer to `--target` for a file or a whole folder.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::target::TargetId;
use registry_model::text::printable;

use super::compatibility::alphabetical;
use super::report::FileReport;
use crate::output::style::{BAD, GOOD};
use crate::output::{count, join};

/// More reasons than this would not fit the screen; JSON has them all.
const REASONS_SHOWN: usize = 12;

/// Whether any number of files run on a target.
///
/// Each library in a folder must run, as no library stands in for another: a package often has a
/// copy of AMD's runtime, which has code for every GPU. Loose code objects, bundles and archives
/// usually come one for each target. So among those some file must run on each device, and no file
/// with code for one of the devices may fail there.
#[derive(Default)]
pub struct TargetAnswer {
    files: usize,
    running_files: usize,
    /// How many files have GPU code that was not read, and so could not be judged.
    unread_files: usize,
    /// How many libraries in a folder have AMD code.
    libraries: usize,
    /// How many other files have AMD code.
    loose_files: usize,
    /// The devices on which one of those other files runs.
    devices: BTreeSet<TargetId>,
    /// The targets of the code objects that would be loaded.
    uses: BTreeSet<TargetId>,
    /// Why libraries fail, and why files with code for a device still fail on it.
    faults: Vec<String>,
    /// Why the other files do not run, and how many each reason applies to.
    other_reasons: BTreeMap<String, usize>,
}

impl TargetAnswer {
    pub fn add(&mut self, report: &FileReport, is_in_folder: bool) {
        let Some(compatibility) = &report.compatibility else {
            return;
        };
        self.unread_files += usize::from(report.unread);
        if is_in_folder && report.note.is_some() {
            return;
        }
        self.files += 1;
        self.running_files += usize::from(!compatibility.devices.is_empty());
        let is_library = is_in_folder && report.is_host && compatibility.is_concerned;
        if is_library {
            self.libraries += 1;
        } else {
            self.loose_files += usize::from(compatibility.is_concerned);
            self.devices.extend(&compatibility.devices);
        }
        self.uses.extend(&compatibility.uses);
        for reason in &compatibility.reasons {
            if is_library || (is_in_folder && compatibility.is_faulty) {
                self.faults
                    .push(format!("{}: {reason}", printable(&report.path)));
            } else {
                *self.other_reasons.entry(reason.clone()).or_default() += 1;
            }
        }
    }

    pub fn runs_on(&self, target: TargetId) -> bool {
        let has_code = match self.loose_files {
            0 => self.libraries > 0,
            _ => self.devices.len() == target.settings().len(),
        };
        has_code && self.faults.is_empty()
    }

    pub fn render(&self, target: TargetId, is_folder: bool) -> String {
        if self.runs_on(target) {
            let uses = join(alphabetical(&self.uses), " or ");
            let share = if is_folder {
                format!(" ({} of {})", self.running_files, count(self.files, "file"))
            } else {
                String::new()
            };
            let mut text =
                format!("  {GOOD}runs on {target}{GOOD:#}, with the code for {uses}{share}\n");
            if self.unread_files > 0 {
                let files = count(self.unread_files, "file");
                text += &format!("    that says nothing of {files} whose code was not read\n");
            }
            return text;
        }
        let verdict = if self.unread_files > 0 && self.faults.is_empty() {
            "is not known to run"
        } else {
            "does not run"
        };
        let reasons = self.reasons(is_folder);
        let mut text = format!("  {BAD}{verdict} on {target}{BAD:#}\n");
        for reason in reasons.iter().take(REASONS_SHOWN) {
            text += &format!("    {reason}\n");
        }
        if reasons.len() > REASONS_SHOWN {
            text += &format!("    and {} more\n", reasons.len() - REASONS_SHOWN);
        }
        text
    }

    /// The faults, if there are any. Beside them, files for other targets are of no interest.
    fn reasons(&self, is_folder: bool) -> Vec<String> {
        if !self.faults.is_empty() {
            return self.faults.clone();
        }
        let mut reasons = Vec::new();
        for (reason, &files) in &self.other_reasons {
            if is_folder {
                reasons.push(format!("{}: {reason}", count(files, "file")));
            } else {
                reasons.push(reason.clone());
            }
        }
        reasons
    }
}
