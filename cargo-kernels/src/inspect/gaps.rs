//! The GPU code that a file or folder may have, and that its report does not show.

use std::collections::BTreeMap;

use registry_model::text::printable;
use registry_pin::catalog::file::MISSING_ARCHIVE_FIX;

use super::report::{FileReport, SplitJson};
use super::summary::what_files_are;
use crate::output::style::WARNING;
use crate::output::{count, join};

/// What was not read, over any number of reports.
#[derive(Default)]
pub struct Gaps {
    /// How many files that were not read there are of each description.
    unread: BTreeMap<&'static str, usize>,
    /// The path of each split library for which no code was found, and why none was.
    without_archive: Vec<(String, String)>,
    /// For each cubin that could not be read, why not.
    cubins: Vec<String>,
}

impl Gaps {
    pub fn add(&mut self, report: &FileReport) {
        if let Some(note) = report.note
            && report.may_hide_code()
        {
            *self.unread.entry(note.description).or_default() += 1;
        }
        let unread = report.cubins.iter().filter_map(|it| it.unread.as_ref());
        self.cubins
            .extend(unread.map(|why| format!("{}: {why}", report.path)));
        if let Some(split) = &report.split
            && report
                .containers
                .iter()
                .all(|container| container.archive.is_none())
        {
            self.without_archive
                .push((report.path.clone(), why_no_code(split)));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.unread.is_empty() && self.without_archive.is_empty() && self.cubins.is_empty()
    }

    pub fn render(&self, is_folder: bool) -> String {
        let mut text = String::new();
        for (description, &files) in &self.unread {
            text += &format!(
                "  nothing was read{}\n",
                what_files_are(description, is_folder.then_some(files))
            );
        }
        if let Some(first) = self.cubins.first() {
            text += &format!(
                "  {WARNING}{} could not be read{WARNING:#}, such as {}\n",
                count(self.cubins.len(), "cubin"),
                printable(first)
            );
        }
        for (library, why) in &self.without_archive {
            let library = if is_folder {
                printable(library)
            } else {
                "it".into()
            };
            text += &format!(
                "  {library} is a split library, and {WARNING}{}{WARNING:#}\n",
                printable(why)
            );
        }
        if !self.without_archive.is_empty() {
            text += &format!("    {MISSING_ARCHIVE_FIX}\n");
        }
        text
    }
}

fn why_no_code(split: &SplitJson) -> String {
    if split.archives.is_empty() {
        format!(
            "its archive is missing: {}",
            join(&split.search_paths, " or ")
        )
    } else {
        format!("its code is not in {}", join(&split.archives, " or "))
    }
}
