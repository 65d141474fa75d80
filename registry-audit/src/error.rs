//! Why an audit could not run at all.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::{error, fmt, io};

/// Why an audit could not run at all. What is wrong with kernels is a [`Finding`](crate::finding::Finding)
/// instead.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    fix: String,
    source: Option<Arc<dyn error::Error + Send + Sync>>,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// `Audit::from_env` was called outside a build script.
    NotInBuildScript,
    /// `Cargo.toml` cannot be read, or is not TOML.
    UnreadableManifest,
    /// `Cargo.toml` has no `[package.metadata.kernel-registry]` table.
    NoKernelTable,
    /// A file could not be written.
    Write,
}

impl Error {
    /// Which kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

// Users see this type through `registry-build`, and only read it.
#[doc(hidden)]
impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            fix: fix.into(),
            source: None,
        }
    }

    pub fn caused_by(self, source: impl error::Error + Send + Sync + 'static) -> Self {
        Self {
            source: Some(Arc::new(source)),
            ..self
        }
    }

    pub fn in_file(self, path: &Path) -> Self {
        Self {
            cause: format!("{}: {}", path.display(), self.cause),
            ..self
        }
    }

    pub fn writing(path: &Path, error: io::Error) -> Self {
        let cause = format!("cannot write {}: {error}", path.display());
        let fix = "check that its folder is writable and the disk is not full";
        Self::new(ErrorKind::Write, cause, fix).caused_by(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.cause, self.fix)
    }
}

/// Shows the message, as this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

// The source is never changed, so a panic cannot leave it half written.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}
