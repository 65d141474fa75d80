//! `cargo kernels inspect`: what is in a GPU binary.

mod answer;
mod arg_lists;
mod compatibility;
mod cubins;
mod detail;
mod gaps;
mod listing;
mod picture;
mod read;
mod report;
mod summary;
mod uses;

use std::path::{Path, PathBuf};

use answer::TargetAnswer;
use compatibility::Compatibility;
use gaps::Gaps;
use listing::{Kernels, Listing};
use rayon::prelude::*;
use registry_model::target::TargetId;
use registry_model::text::printable;
use report::FileReport;
use summary::Summary;

use crate::kernel_pattern::KernelPattern;
use crate::output::{self, Format, Progress};
use crate::{Failure, Outcome, files};

/// How many files are read at once. Their reports are held until all are done, to print in order.
const BATCH: usize = 32;

/// Show the GPU code in files and folders
///
/// Reads AMD code objects and offload bundles, and NVIDIA fatbins and cubins: bare, or anywhere inside a
/// library for Linux or Windows. Follows a split library to its kpack archives.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels inspect librocrand.so                    targets, kernel counts and sizes
  cargo kernels inspect librocrand.so --target gfx1100   will it run on this GPU?
  cargo kernels inspect nvjpeg64_12.dll --kernel '*Dct*' signatures and argument bytes
  cargo kernels inspect saxpy.hsaco --uses               what the code does with each argument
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
    /// Show what each AMD kernel's machine code does with its arguments
    #[arg(long)]
    uses: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let kernels = match &args.kernel {
        Some(pattern) => Kernels::Matching(KernelPattern::new(pattern).into()),
        None if args.uses || args.format == Format::Json => Kernels::All,
        None => Kernels::None,
    };
    let listing = Listing {
        kernels,
        // The text of a kernel always has them.
        with_uses: args.uses || args.format == Format::Text,
    };
    let mut inspection = Inspection {
        args: &args,
        listing,
        outcome: Outcome::Fine,
        matched: false,
        has_kernels: false,
    };
    // Neighbouring files are read together; each folder is read and summed up on its own.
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
        let why = match inspection.has_kernels {
            true => "a pattern must match a whole name, and `*` lists them all",
            false => "no kernel was read at all, and without `--kernel` you see what there is",
        };
        output::error(format_args!("no kernel matches `{pattern}`; {why}"));
        return Ok(Outcome::Findings);
    }
    Ok(inspection.outcome)
}

/// One run of the command.
struct Inspection<'a> {
    args: &'a Args,
    listing: Listing,
    /// The worst outcome so far.
    outcome: Outcome,
    /// Whether any kernel was listed.
    matched: bool,
    /// Whether any kernel was read, listed or not.
    has_kernels: bool,
}

/// The text view's totals for one file or folder.
#[derive(Default)]
struct Totals {
    summary: Summary,
    gaps: Gaps,
    answer: TargetAnswer,
}

impl Totals {
    fn add(&mut self, report: &FileReport, is_in_folder: bool) {
        self.summary.add(report);
        self.gaps.add(report);
        self.answer.add(report, is_in_folder);
    }
}

impl Inspection<'_> {
    fn files(&mut self, paths: &[PathBuf]) -> Result<(), Failure> {
        self.for_each_report(paths, false, |this, path, report| {
            let mut totals = Totals::default();
            totals.add(report, false);
            this.print_totals(path, &totals, false)
        })
    }

    fn folder(&mut self, folder: &Path) -> Result<(), Failure> {
        let mut totals = Totals::default();
        let mut has_code = false;
        let paths = files::without_repeats(files::walk(folder)?);
        self.for_each_report(&paths, true, |_, _, report| {
            has_code |= report.has_gpu_code();
            totals.add(report, true);
            Ok(())
        })?;
        if !has_code {
            let message = if totals.gaps.is_empty() {
                "no GPU code was found in this folder"
            } else {
                "no GPU code was found in those files of this folder that can be read"
            };
            output::warning(Failure::at(folder, message));
        }
        self.print_totals(folder, &totals, true)
    }

    /// Reads the files, and prints each one's error, JSON or kernels before it calls `visit`.
    fn for_each_report(
        &mut self,
        paths: &[PathBuf],
        is_in_folder: bool,
        mut visit: impl FnMut(&mut Self, &Path, &FileReport) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let progress = Progress::new("reading", total_size(paths));
        for batch in paths.chunks(BATCH) {
            // When nobody reads the output, only `--target` has a reason to go on: the exit status.
            if output::is_closed() && self.args.target.is_none() {
                break;
            }
            let results: Vec<_> = (batch.par_iter().with_max_len(1))
                .map(|path| self.inspect(path, is_in_folder, &progress))
                .collect();
            progress.suspend(|| -> Result<(), Failure> {
                for (path, result) in batch.iter().zip(results) {
                    if let Some(report) = self.print_result(result, is_in_folder)? {
                        visit(self, path, &report)?;
                        // Freeing a report takes half as long as printing it, and nothing need wait.
                        rayon::spawn(|| drop(report));
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Prints a file's text, its JSON or its error. Returns the report if the file could be read.
    fn print_result(
        &mut self,
        result: Result<(FileReport, String), Failure>,
        is_in_folder: bool,
    ) -> Result<Option<FileReport>, Failure> {
        match result {
            Ok((report, text)) => {
                self.matched |= report.lists_kernels();
                self.has_kernels |= report.has_kernels();
                match self.args.format {
                    Format::Json if is_in_folder && !report.has_gpu_code() => {}
                    Format::Json => output::print_json(&report)?,
                    Format::Text => output::print(&text)?,
                }
                Ok(Some(report))
            }
            Err(failure) => {
                output::error(failure);
                self.outcome = Outcome::CouldNotRun;
                Ok(None)
            }
        }
    }

    /// Reads one file. Returns its report, and what the text view prints ahead of any totals.
    fn inspect(
        &self,
        path: &Path,
        is_in_folder: bool,
        progress: &Progress,
    ) -> Result<(FileReport, String), Failure> {
        let bytes = files::open(path)?;
        let mut report = read::read(path, &bytes, &self.listing, progress)
            .map_err(|error| Failure::at(path, error))?;
        // A library may well have no GPU code; naming any other such file is a mistake.
        if let Some(note) = report.note
            && !is_in_folder
            && !report.is_host
            && !report.unread
        {
            let what = if report.may_hide_code() {
                "cannot be read"
            } else {
                "no GPU code was found"
            };
            return Err(Failure::at(
                path,
                format_args!("{what}: {}", note.description),
            ));
        }
        if let Some(target) = self.args.target {
            let by_kernel = self.args.kernel.is_some();
            report.compatibility = Some(Compatibility::new(&report, target, by_kernel));
        }
        let text = match self.args.format {
            Format::Json => String::new(),
            Format::Text => detail::render(&report, self.args.target),
        };
        Ok((report, text))
    }

    fn print_totals(
        &mut self,
        path: &Path,
        totals: &Totals,
        is_folder: bool,
    ) -> Result<(), Failure> {
        let name = output::path(path);
        let gaps = totals.gaps.render(is_folder);
        let mut text = if self.args.kernel.is_none() {
            totals.summary.render(&name, is_folder)
        } else if self.args.target.is_some() || !gaps.is_empty() {
            format!("{0}{name}{0:#}\n", output::style::HEADING)
        } else {
            String::new()
        };
        text += &gaps;
        if let Some(target) = self.args.target {
            let outcome = Outcome::of_check(totals.answer.runs_on(target));
            self.outcome = self.outcome.max(outcome);
            text += &totals.answer.render(target, is_folder);
        }
        if self.args.format == Format::Text {
            output::print(&text)
        } else {
            Ok(())
        }
    }
}

/// The size of the files together. A file that cannot be read counts as empty.
fn total_size(paths: &[PathBuf]) -> u64 {
    let files = paths.iter().filter_map(|path| path.metadata().ok());
    files.map(|file| file.len()).sum()
}
