//! How a command ends.

use std::fmt;
use std::path::Path;

use crate::output;

/// The exit status. The greater of two is the worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Fine = 0,
    Findings = 1,
    /// The command reported a [`Failure`] itself, and went on with its other inputs.
    CouldNotRun = 2,
}

impl Outcome {
    /// The outcome of a check.
    pub fn of_check(passed: bool) -> Self {
        if passed { Self::Fine } else { Self::Findings }
    }
}

/// Why a command could not run: the cause and the fix.
#[derive(Debug)]
pub struct Failure(String);

impl Failure {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// A failure that concerns one file.
    pub fn at(path: &Path, message: impl fmt::Display) -> Self {
        Self(format!("{}: {message}", output::path(path)))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Such an error names its file already.
impl From<registry_audit::Error> for Failure {
    fn from(error: registry_audit::Error) -> Self {
        Self::new(error)
    }
}
