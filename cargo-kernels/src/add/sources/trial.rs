//! Compiles each new source by itself, to learn which of them to keep.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use registry_audit::Location;
use registry_formats::code_object::CodeObject;
use registry_model::lock::LeftOutKernel;
use registry_model::target::TargetId;
use registry_model::text::printable;
use registry_pin::compile::{CompileError, Compiled};

use crate::{files, output};

/// The first errors of a file name its cause; the later ones mostly follow from them.
const ERRORS_SHOWN: usize = 3;

const BEFORE_FIX: &str = "\nfix: ";

#[derive(Default)]
pub struct Trial {
    /// How many sources were tried.
    pub sources: usize,
    /// The sources that do not compile, or have only kernels that we cannot, each with its cause.
    pub useless: BTreeMap<String, String>,
    /// The other sources that lack kernels, each with those and their causes.
    pub partial: BTreeMap<String, String>,
    /// The sources that compile and have no kernel, which no error would say.
    empty: Vec<String>,
    /// The headers that clang did not find, as they are included.
    missing_headers: BTreeSet<String>,
    /// The flags with which some of those would be found, after the ones that were given.
    better_flags: Vec<String>,
}

impl Trial {
    pub fn of(
        location: &Location,
        paths: &[String],
        flags: &[String],
        targets: &[TargetId],
    ) -> Self {
        let mut trial = Self {
            sources: paths.len(),
            ..Self::default()
        };
        // The audit explains what is no fault of one file, such as a missing compiler.
        let attempts = registry_pin::attempt(location, paths, flags, targets);
        for (path, attempt) in attempts.unwrap_or_default() {
            let objects = match attempt {
                Ok(objects) => objects,
                Err(error) => {
                    trial.missing_headers.extend(missing_header(&error));
                    trial.useless.insert(path, cause_of(&error));
                    continue;
                }
            };
            let left_out: Vec<&LeftOutKernel> =
                objects.iter().flat_map(|it| &it.left_out).collect();
            let causes = registry_pin::left_out_causes(&left_out);
            match (objects.iter().any(has_kernels), &left_out[..]) {
                (true, []) => {}
                (true, _) => _ = trial.partial.insert(path, causes),
                (false, []) => trial.empty.push(path),
                (false, _) => _ = trial.useless.insert(path, causes),
            }
        }
        trial
    }

    /// Looks for the missing headers in and below the `folder` that is being added with `flags`.
    pub fn look_for_headers(&mut self, folder: &Path, flags: &[String]) {
        let mut new = BTreeSet::new();
        for file in files::visible(folder, usize::MAX).unwrap_or_default() {
            for header in self.missing_headers.iter().filter(|it| file.ends_with(it)) {
                let depth = Path::new(header).components().count();
                let folder = file.ancestors().nth(depth);
                new.extend(folder.map(|it| format!("-I{}", output::path(it))));
            }
        }
        new.retain(|flag| !flags.contains(flag));
        if !new.is_empty() {
            self.better_flags = flags.iter().cloned().chain(new).collect();
        }
    }

    pub fn warn(&self) {
        let mut fixes = HashSet::new();
        for (path, cause) in &self.useless {
            // Dozens of files may lack one header.
            let cause = match cause.split_once(BEFORE_FIX) {
                Some((errors, fix)) if !fixes.insert(fix) => errors,
                _ => cause,
            };
            warn(&format!("left out {path}"), cause);
        }
        for (path, causes) in &self.partial {
            warn(&format!("left out kernels of {path}"), causes);
        }
        for path in &self.empty {
            output::warning(format_args!(
                "{} gives no kernel; if it has a template that it does not launch, add a line such \
                 as `template __global__ void scale<float>(float*);` for each instance",
                printable(path)
            ));
        }
    }

    /// Says with which flags the missing headers are found, if it knows any.
    pub fn offer_flags(&self) {
        if !self.better_flags.is_empty() {
            output::eprint(&format!(
                "note: the folder has headers that were not found; add it again with `-- {}`\n",
                printable(&self.better_flags.join(" "))
            ));
        }
    }
}

fn warn(what: &str, cause: &str) {
    let mut text = format!("{}:", printable(what));
    for line in cause.lines() {
        text += &format!("\n    {}", printable(line));
    }
    output::warning(text);
}

fn has_kernels(compiled: &Compiled) -> bool {
    CodeObject::parse(&compiled.stripped).is_ok_and(|object| !object.kernels.is_empty())
}

fn cause_of(error: &CompileError) -> String {
    let mut lines = vec![error.message.clone()];
    let errors = error.output.lines().filter(|it| it.contains("error: "));
    lines.extend(errors.take(ERRORS_SHOWN).map(str::to_owned));
    let fix = error.fix.as_ref().map(|fix| format!("{BEFORE_FIX}{fix}"));
    lines.join("\n") + &fix.unwrap_or_default()
}

fn missing_header(error: &CompileError) -> Option<String> {
    let (before, _) = error.output.split_once("' file not found")?;
    Some(before.rsplit_once('\'')?.1.to_owned())
}
