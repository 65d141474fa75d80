//! The one error type.

use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that gives its cause.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    hip_code: Option<i32>,
    rejections: Vec<Rejection>,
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
    /// This device, HIP version or set of Cargo features cannot do it.
    Unsupported,
    /// The device refused or failed; see [`Error::hip_code`].
    Device,
}

/// A code object, file or library that was tried, and why it was not used.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// Its path or name.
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
        }))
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
        return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)))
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

impl std::error::Error for Error {}
