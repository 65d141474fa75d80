//! The one error of every reader.

use std::fmt;

/// The result of a reader.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why bytes could not be read: where in the file, the cause, and the fix. Callers add the path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// An error with this cause and fix.
    pub fn new(cause: impl fmt::Display, fix: impl fmt::Display) -> Self {
        Self(format!("{cause}; {fix}"))
    }

    /// The bytes break the rules of their format.
    pub fn damaged(cause: impl fmt::Display) -> Self {
        Self::new(cause, "the file is damaged: fetch or build it again")
    }

    /// The bytes end before `what` does.
    pub fn cut_short(what: impl fmt::Display) -> Self {
        Self::new(
            format_args!("the data ends inside {what}"),
            "the file is cut short or damaged: fetch or build it again",
        )
    }

    /// The bytes may be right, but use something that we do not know.
    pub fn unknown(what: impl fmt::Display) -> Self {
        Self::new(
            format_args!("{what} is not supported"),
            "unless the file is damaged, a newer kernel-registry may read it",
        )
    }

    /// `what` is above one of the [`limits`](crate::limits).
    pub fn over_limit(what: impl fmt::Display, limit: usize) -> Self {
        Self::new(
            format_args!("{what} is over the limit of {limit}"),
            "no known real file comes near that, so this one is probably damaged",
        )
    }

    /// The same error, said to lie within `place`. Inner places are added first.
    #[must_use]
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// A defect that spoils a whole object has its cause and its fix in `fix`.
#[cfg(feature = "code-object")]
impl From<crate::code_object::Defect> for Error {
    fn from(defect: crate::code_object::Defect) -> Self {
        Self(defect.fix)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
