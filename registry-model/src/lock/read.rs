//! Reads a lock, however it was saved, and says where a damaged one is damaged.

use std::fmt;

use toml::de::DeTable;

use super::{HEADER, Lock, VERSION, as_json, format_1};
use crate::text::printable;

const RESTORE: &str =
    "restore it from version control, or delete it and run `cargo kernels accept`";

/// Why a text is not a lock that this release can read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InvalidLock {
    /// What is wrong, and where.
    pub cause: String,
    /// What to do about it.
    pub fix: &'static str,
}

impl Lock {
    /// Reads a lock of any format up to this release's.
    pub fn parse(text: &str) -> Result<Self, InvalidLock> {
        if text.trim().is_empty() {
            return Err(damaged("it is empty"));
        }
        if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
            return Err(InvalidLock {
                cause: format!("line {} is a merge conflict marker", index + 1),
                fix: "take either side of the merge, then run `cargo kernels accept`",
            });
        }
        let document = DeTable::parse(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            damaged_at(offset, error.message(), text)
        })?;
        let mut document = document.into_inner();
        let is_pooled = version(&document, text)? == 1 && format_1::join_evidence(&mut document);
        let mut lock = as_json::deserialize(&document)
            .map_err(|wrong| damaged_at(wrong.offset, &wrong.message, text))?;
        if let Some(symbol) = with_a_stray_assumption(&lock) {
            let cause = format!("`{symbol}` assumes something of an argument that it lacks");
            return Err(damaged(printable(&cause)));
        }
        if is_pooled {
            format_1::mark_gaps_of_pooled_evidence(&mut lock);
        }
        Ok(lock)
    }

    /// Whether `text` is a lock at all, be it damaged or of a later release.
    pub fn is_one(text: &str) -> bool {
        text.lines().any(|line| line.ends_with(HEADER))
    }
}

/// A launch looks up the argument of each assumption by its index.
fn with_a_stray_assumption(lock: &Lock) -> Option<&str> {
    for used in lock.objects.iter().flat_map(|object| &object.entries) {
        let count = lock.kernels.get(&used.kernel).map(|it| it.args.len());
        let mut assumptions = used.entry.assumes.iter().flatten();
        if count.is_some_and(|count| assumptions.any(|it| it.arg >= count)) {
            return Some(&used.entry.symbol);
        }
    }
    None
}

fn damaged(cause: impl Into<String>) -> InvalidLock {
    InvalidLock {
        cause: cause.into(),
        fix: RESTORE,
    }
}

fn version(document: &DeTable<'_>, text: &str) -> Result<i64, InvalidLock> {
    let number = document
        .get("version")
        .and_then(|value| value.get_ref().as_integer());
    match number.and_then(|number| i64::from_str_radix(number.as_str(), number.radix()).ok()) {
        Some(known @ 1..=VERSION) => Ok(known),
        _ if !Lock::is_one(text) => Err(damaged("`cargo kernels` did not write it")),
        Some(newer) if newer > VERSION => Err(InvalidLock {
            cause: format!("it has format {newer}, and this release reads up to {VERSION}"),
            fix: "update `registry-build` and `cargo-kernels`",
        }),
        _ => Err(damaged("it has no valid `version`")),
    }
}

fn damaged_at(offset: usize, message: &str, text: &str) -> InvalidLock {
    let line = text.bytes().take(offset).filter(|&it| it == b'\n').count() + 1;
    damaged(format!("line {line}: {message}"))
}

impl fmt::Display for InvalidLock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.cause, self.fix)
    }
}

impl std::error::Error for InvalidLock {}
