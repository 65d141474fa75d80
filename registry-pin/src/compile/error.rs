//! Why sources could not be compiled.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

/// Why sources could not be compiled.
#[derive(Debug, Clone)]
pub struct CompileError {
    /// The index of the job at fault, unless the toolchain is.
    pub job: Option<usize>,
    /// One line that says what failed.
    pub message: String,
    /// All that the compiler printed, if it ran.
    pub output: String,
    /// What to do about it, unless `output` says so.
    pub fix: Option<String>,
    /// The I/O error that caused this one. It is shared because `io::Error` cannot be cloned.
    source: Option<Arc<io::Error>>,
}

impl CompileError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            job: None,
            message: message.into(),
            output: String::new(),
            fix: None,
            source: None,
        }
    }

    pub(super) fn io(verb: &str, path: &Path, error: io::Error) -> Self {
        Self::new(format!("cannot {verb} `{}`: {error}", path.display())).with_source(error)
    }

    pub(super) fn with_source(self, error: io::Error) -> Self {
        Self {
            source: Some(Arc::new(error)),
            ..self
        }
    }

    /// Puts `context` before the message.
    pub(super) fn within(self, context: &str) -> Self {
        Self {
            message: format!("{context}: {}", self.message),
            ..self
        }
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
        if let Some(fix) = &self.fix {
            write!(f, "\nfix: {fix}")?;
        }
        Ok(())
    }
}

impl std::error::Error for CompileError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error;

    use super::*;

    #[test]
    fn only_an_io_failure_has_a_source() {
        let folder = tempfile::tempdir().unwrap();
        let error = super::super::files::read(&folder.path().join("missing")).unwrap_err();
        let error = error.within("context").in_job(1);
        let source: &io::Error = error.source().unwrap().downcast_ref().unwrap();
        assert_eq!(source.kind(), io::ErrorKind::NotFound);
        assert!(CompileError::new("no target").source().is_none());
    }
}
