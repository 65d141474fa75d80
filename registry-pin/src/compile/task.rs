//! Splits a job into the code objects that it asks for.

use registry_model::source::{Headers, Language, sources_by_object};
use registry_model::target::TargetId;

use super::{CompileError, Job};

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
        for sources in sources_by_object(&job.files, job.link) {
            let language = language_of(sources[0])?;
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

fn language_of(file: &str) -> Result<Language, CompileError> {
    Language::of(file).ok_or_else(|| {
        let message = format!("`{file}` is no kind of source that can be compiled");
        let fix = "list only .hip, .cu, .cl, .ll, .bc and .s files; headers need no listing";
        CompileError::new(message).with_fix(fix)
    })
}
