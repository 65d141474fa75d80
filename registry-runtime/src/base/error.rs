//! The one error type.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that gives its cause.
///
/// Where the system, the library loader or a damaged file is the one cause, that error is also
/// the [`source`](std::error::Error::source).
///
/// ```
/// use registry_runtime::{Device, ErrorKind};
///
/// let error = Device::dry_run("sm_90").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidArgument);
/// # Ok::<(), registry_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    hip_code: Option<i32>,
    rejections: Vec<Rejection>,
    source: Option<Source>,
}

/// The error of another crate that caused ours. Clones of an [`Error`] share it.
struct Source(
    // A source is only ever read, so a panic cannot leave it half changed.
    AssertUnwindSafe<Arc<dyn std::error::Error + Send + Sync>>,
);

impl Clone for Source {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(Arc::clone(&self.0)))
    }
}

/// What kind of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable HIP library was found.
    NoLibrary,
    /// HIP is there, but the GPU asked for is not.
    NoDevice,
    /// None of the kernel's code can be used on this device.
    NoCode,
    /// There is no such family member, variant, phase or global.
    NotFound,
    /// The grid, block or LDS is beyond the kernel's or the device's limits.
    InvalidLaunch,
    /// A length, range, stream or other argument is wrong.
    InvalidArgument,
    /// A file cannot be read, or is damaged.
    InvalidFile,
    /// Memory cannot be allocated.
    OutOfMemory,
    /// Host memory partly overlaps memory that is already registered.
    Overlap,
    /// This device, HIP version or set of Cargo features cannot do it. The CPU device also refuses
    /// so whatever it does not model.
    Unsupported,
    /// The device refused or failed; see [`Error::hip_code`].
    Device,
    /// On the CPU device, a kernel went outside a slice, an allocation, its LDS or its stack, or
    /// wrote what it may only read.
    OutOfBounds,
    /// On the CPU device, nothing ordered two of a kernel's accesses to one place, and one wrote.
    Race,
    /// On the CPU device, a kernel's results depended on LDS that nothing had set.
    NeverWritten,
    /// On the CPU device, a kernel used a value without waiting for its load.
    MissingWait,
    /// On the CPU device, a kernel trapped, as a failed `assert` does.
    Trap,
    /// On the CPU device, a wave could never go on, or a block ran for too long.
    Stuck,
}

/// A code object, file or library that was tried, and why it was not used.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The path or name of what was tried.
    pub candidate: String,
    /// Why it was not used.
    pub reason: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            hip_code: None,
            rejections: Vec::new(),
            source: None,
        }))
    }

    /// An error whose whole message is that of its `source`.
    pub(crate) fn from_source(
        kind: ErrorKind,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(kind, &source).with_source(source)
    }

    pub(crate) fn with_source(
        mut self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.source = Some(Source(AssertUnwindSafe(Arc::new(source))));
        self
    }

    /// Takes over the source of `other`, if that has one.
    pub(crate) fn with_source_of(mut self, other: Self) -> Self {
        self.0.source = other.0.source;
        self
    }

    pub(crate) fn with_hip_code(mut self, code: i32) -> Self {
        self.0.hip_code = Some(code);
        self
    }

    pub(crate) fn with_rejections(mut self, rejections: Vec<Rejection>) -> Self {
        self.0.rejections = rejections;
        self
    }

    /// Says what was being done, ahead of the cause.
    #[cold]
    pub(crate) fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Adds advice after the cause.
    pub(crate) fn hint(mut self, hint: impl fmt::Display) -> Self {
        self.0.message = format!("{}; {hint}", self.0.message);
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The `hipError_t`, if HIP reported the failure.
    pub fn hip_code(&self) -> Option<i32> {
        self.0.hip_code
    }

    /// All that was tried, for [`ErrorKind::NoLibrary`] and [`ErrorKind::NoCode`].
    pub fn rejections(&self) -> &[Rejection] {
        &self.0.rejections
    }
}

/// Returns an [`Error`] of the given kind with a formatted message.
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::base::Error::new($crate::base::ErrorKind::$kind, format_args!($($message)+)))
    };
}
pub(crate) use bail;

impl Rejection {
    pub(crate) fn new(candidate: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self {
            candidate: candidate.to_string(),
            reason: reason.to_string(),
        }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.candidate, self.reason)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A folder of kernels can hold thousands of files.
        const SHOWN: usize = 40;
        f.write_str(&self.0.message)?;
        for rejection in self.rejections().iter().take(SHOWN) {
            write!(f, "\n  {rejection}")?;
        }
        match self.rejections().len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}

/// The message, as this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let Source(source) = self.0.source.as_ref()?;
        Some(&*source.0)
    }
}
