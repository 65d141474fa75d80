//! Why sources could not be compiled.

use std::path::Path;
use std::{fmt, io};

/// Why sources could not be compiled.
#[derive(Debug, Clone)]
pub struct CompileError {
    /// The index of the job or host unit at fault, unless the toolchain is.
    pub job: Option<usize>,
    /// One line that says what failed.
    pub message: String,
    /// All that the compiler printed, if it ran.
    pub output: String,
    /// What to do about it, unless `output` says so.
    pub fix: Option<String>,
}

impl CompileError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            job: None,
            message: message.into(),
            output: String::new(),
            fix: None,
        }
    }

    pub(super) fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot {verb} `{}`: {error}", path.display()))
    }

    pub(super) fn with_output(self, output: String) -> Self {
        Self { output, ..self }
    }

    pub(super) fn with_fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..self
        }
    }

    pub(super) fn in_job(self, job: usize) -> Self {
        Self {
            job: Some(job),
            ..self
        }
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for line in self.output.lines() {
            write!(f, "\n{line}")?;
        }
        self.fix
            .iter()
            .try_for_each(|fix| write!(f, "\nfix: {fix}"))
    }
}

impl std::error::Error for CompileError {}
