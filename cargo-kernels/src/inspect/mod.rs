//! `cargo kernels inspect`: what is in a GPU binary.

mod answer;
mod detail;
mod filter;
mod picture;
mod read;
mod report;
mod summary;
mod verdict;

use std::path::{Path, PathBuf};

use answer::Answer;
use filter::Filter;
use rayon::prelude::*;
use registry_formats::container;
use registry_model::target::TargetId;
use registry_model::text::printable;
use report::Report;
use summary::Summary;
use verdict::Verdict;

use crate::output::{self, Format, Progress};
use crate::{Failure, Outcome, files};

/// How many files are read at once. Their reports are held until all are done, to print in order.
const BATCH: usize = 32;

/// Show the GPU code in files and folders
///
/// Reads AMD code objects and offload bundles, and NVIDIA fatbins: bare, or anywhere inside a
/// library for Linux or Windows.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels inspect librocrand.so                    targets, kernel counts and sizes
  cargo kernels inspect librocrand.so --target gfx1100   will it run on this GPU?
  cargo kernels inspect nvjpeg64_12.dll --kernel '*Dct*' signatures and argument bytes
  cargo kernels inspect kernels/ --format json           everything, one line for each file")]
pub struct Args {
    /// Files, or folders to search
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Check that the code runs on this GPU, such as gfx1100 or gfx90a:xnack-
    #[arg(long, value_name = "GFX")]
    target: Option<TargetId>,
    /// Show the kernels whose symbol, signature or name matches; *, ? and [0-9] are wildcards
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let filter = match (&args.kernel, args.format) {
        (Some(pattern), _) => Filter::Matching(pattern.clone()),
        (None, Format::Json) => Filter::All,
        (None, Format::Text) => Filter::None,
    };
    let mut inspection = Inspection {
        args: &args,
        filter,
        outcome: Outcome::Fine,
        matched: false,
    };
    // Neighbouring files are read together; a folder is a subject of its own.
    for paths in args.paths.chunk_by(|a, b| !a.is_dir() && !b.is_dir()) {
        match paths {
            [folder] if folder.is_dir() => inspection.folder(folder)?,
            files => inspection.files(files)?,
        }
    }
    if let Some(pattern) = &args.kernel
        && !inspection.matched
        && inspection.outcome != Outcome::CouldNotRun
    {
        let pattern = printable(pattern);
        output::error(format_args!(
            "no kernel matches `{pattern}`; a pattern must match a whole name, and `*` lists them all"
        ));
        return Ok(Outcome::Findings);
    }
    Ok(inspection.outcome)
}

struct Inspection<'a> {
    args: &'a Args,
    filter: Filter,
    /// The worst so far.
    outcome: Outcome,
    /// Whether any kernel was listed.
    matched: bool,
}

/// The text view's totals for one file or folder.
#[derive(Default)]
struct Subject {
    summary: Summary,
    answer: Answer,
}

impl Inspection<'_> {
    fn files(&mut self, paths: &[PathBuf]) -> Result<(), Failure> {
        self.for_each_report(paths, false, |this, path, report| {
            let mut subject = Subject::default();
            subject.summary.add(report);
            subject.answer.add(report, false);
            this.conclude(path, &subject, false)
        })
    }

    fn folder(&mut self, folder: &Path) -> Result<(), Failure> {
        let (mut subject, mut has_code) = (Subject::default(), false);
        self.for_each_report(&files::walk(folder)?, true, |_, _, report| {
            has_code |= report.note.is_none();
            subject.summary.add(report);
            subject.answer.add(report, true);
            Ok(())
        })?;
        if !has_code {
            output::warning(Failure::at(folder, "no GPU code was found in this folder"));
        }
        self.conclude(folder, &subject, true)
    }

    /// Reads the files, and prints each one's error, JSON or kernels before it calls `visit`.
    fn for_each_report(
        &mut self,
        paths: &[PathBuf],
        is_in_folder: bool,
        mut visit: impl FnMut(&mut Self, &Path, &Report) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let sizes = paths
            .iter()
            .filter_map(|path| path.metadata().ok())
            .map(|file| file.len());
        let progress = Progress::new("reading", sizes.sum());
        for batch in paths.chunks(BATCH) {
            // With no reader left, only a check has a reason to go on.
            if output::is_closed() && self.args.target.is_none() {
                break;
            }
            let results: Vec<_> = (batch.par_iter().with_max_len(1))
                .map(|path| self.inspect(path, is_in_folder, &progress))
                .collect();
            progress.suspend(|| {
                batch
                    .iter()
                    .zip(results)
                    .try_for_each(|(path, result)| match result {
                        Ok((report, text)) => {
                            self.matched |= report.lists_kernels();
                            match self.args.format {
                                Format::Json => output::print_plain(text.as_bytes())?,
                                Format::Text => output::print(&text)?,
                            }
                            visit(self, path, &report)
                        }
                        Err(failure) => {
                            output::error(failure);
                            self.outcome = Outcome::CouldNotRun;
                            Ok(())
                        }
                    })
            })?;
        }
        Ok(())
    }

    /// One file's report, and what to print of it at once.
    fn inspect(
        &self,
        path: &Path,
        is_in_folder: bool,
        progress: &Progress,
    ) -> Result<(Report, String), Failure> {
        let bytes = files::open(path)?;
        let mut report =
            read::read(path, &bytes, &self.filter, progress).map_err(|e| Failure::at(path, e))?;
        // A library may well have no GPU code; naming any other such file is a mistake.
        if let Some(note) = report
            .note
            .filter(|_| !is_in_folder && !container::is_host(&bytes))
        {
            return Err(Failure::at(
                path,
                format_args!("no GPU code was found: {note}"),
            ));
        }
        let by_kernel = self.args.kernel.is_some();
        report.verdict = self
            .args
            .target
            .map(|target| Verdict::new(&report, target, by_kernel));
        let text = match self.args.format {
            Format::Json if is_in_folder && report.note.is_some() => String::new(),
            Format::Json => output::json(&report) + "\n",
            Format::Text => detail::render(&report, self.args.target),
        };
        Ok((report, text))
    }

    fn conclude(&mut self, path: &Path, subject: &Subject, is_folder: bool) -> Result<(), Failure> {
        let name = output::path(path);
        let mut text = match (&self.args.kernel, self.args.target) {
            (None, _) => subject.summary.render(&name, is_folder),
            (Some(_), Some(_)) => format!("{0}{name}{0:#}\n", output::style::HEADING),
            (Some(_), None) => String::new(),
        };
        if let Some(target) = self.args.target {
            self.outcome = self
                .outcome
                .max(Outcome::of_check(subject.answer.runs_on(target)));
            text += &subject.answer.render(target, is_folder);
        }
        if self.args.format == Format::Text {
            output::print(&text)
        } else {
            Ok(())
        }
    }
}
