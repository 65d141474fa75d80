//! Splits a job into the code objects that it asks for.

use std::path::Path;

use registry_model::target::TargetId;

use super::{CompileError, Headers, Job};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Language {
    Hip,
    OpenCl,
    Ir,
    Assembly,
}

impl Language {
    pub(super) fn of(file: &str) -> Result<Self, CompileError> {
        let extension = Path::new(file).extension().unwrap_or_default();
        match extension.to_str() {
            Some("hip" | "cu") => Ok(Self::Hip),
            Some("cl") => Ok(Self::OpenCl),
            Some("ll" | "bc") => Ok(Self::Ir),
            Some("s") => Ok(Self::Assembly),
            _ => Err(CompileError::new(format!(
                "`{file}` is no kind of source that can be compiled"
            ))
            .with_fix("list only .hip, .cu, .cl, .ll, .bc and .s files; headers need no listing")),
        }
    }
}

/// Whether a file is compiled as HIP.
pub(crate) fn is_hip_or_cuda(file: &str) -> bool {
    matches!(Language::of(file), Ok(Language::Hip))
}

/// One code object to make.
#[derive(Debug, Clone, Hash)]
pub(super) struct Task<'a> {
    pub language: Language,
    /// One file, or the IR files to link.
    pub sources: Vec<&'a str>,
    pub flags: &'a [String],
    pub headers: Headers,
    pub target: TargetId,
    pub version: u8,
    pub keep_intermediates: bool,
}

impl<'a> Task<'a> {
    /// The job's tasks, by source and then by target.
    pub(super) fn all(job: &'a Job) -> Result<Vec<Self>, CompileError> {
        let version = job.code_object_version.unwrap_or(5);
        if !(4..=6).contains(&version) {
            return Err(CompileError::new(format!(
                "cannot compile to code object version {version}"
            ))
            .with_fix("set `code-object-version` to 4, 5 or 6"));
        }
        if job.targets.is_empty() {
            return Err(CompileError::new("there is no target to compile for")
                .with_fix("list the GPUs in `targets`, such as [\"gfx90a\", \"gfx1100\"]"));
        }

        let mut tasks = Vec::new();
        for (language, sources) in group_sources(job)? {
            for &target in &job.targets {
                tasks.push(Self {
                    language,
                    sources: sources.clone(),
                    flags: &job.flags,
                    headers: job.headers.unwrap_or(Headers::default_for(sources[0])),
                    target,
                    version: if target.is_generic() { 6 } else { version },
                    keep_intermediates: job.keep_intermediates,
                });
            }
        }
        Ok(tasks)
    }

    /// The source that the object is named for.
    pub(super) fn source(&self) -> &'a str {
        self.sources[0]
    }
}

/// The sources of each object: every file by itself, but all IR files together if they are linked.
pub(super) fn group_sources(job: &Job) -> Result<Vec<(Language, Vec<&str>)>, CompileError> {
    let mut groups: Vec<(Language, Vec<&str>)> = Vec::new();
    for file in &job.files {
        let language = Language::of(file)?;
        if job.link
            && language == Language::Ir
            && let Some((_, sources)) = groups.iter_mut().find(|(other, _)| *other == language)
        {
            sources.push(file);
        } else {
            groups.push((language, vec![file]));
        }
    }
    Ok(groups)
}
