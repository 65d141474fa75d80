//! Reads a lock, however it was saved, and says where a damaged one is damaged.

use std::fmt;
use std::ops::Range;

use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};

use super::{Lock, VERSION};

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
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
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
            damaged(format!(
                "line {}: {}",
                line_of(&error, text),
                error.message()
            ))
        })?;
        check_version(document.get_ref())?;
        Self::deserialize(Deserializer::from(document)).map_err(|error| wrong_value(&error, text))
    }
}

fn damaged(cause: impl Into<String>) -> InvalidLock {
    InvalidLock {
        cause: cause.into(),
        fix: RESTORE,
    }
}

fn check_version(document: &DeTable<'_>) -> Result<(), InvalidLock> {
    let number = document
        .get("version")
        .and_then(|value| value.get_ref().as_integer());
    match number.and_then(|number| i64::from_str_radix(number.as_str(), number.radix()).ok()) {
        Some(1..=VERSION) => Ok(()),
        Some(newer) if newer > VERSION => Err(InvalidLock {
            cause: format!("it has format {newer}, and this release reads up to {VERSION}"),
            fix: "update `registry-build` and `cargo-kernels`",
        }),
        _ => Err(damaged("it has no valid `version`")),
    }
}

fn line_of(error: &toml::de::Error, text: &str) -> usize {
    let before = error.span().and_then(|span| text.get(..span.start));
    before.unwrap_or_default().matches('\n').count() + 1
}

/// Puts serde's complaint in the file's own terms: its keys, and not Rust's types.
fn wrong_value(error: &toml::de::Error, text: &str) -> InvalidLock {
    let line = line_of(error, text);
    let message = error.message();
    let Some((path, is_table)) = error.span().and_then(|span| locate(text, &span)) else {
        return damaged(format!("line {line}: {message}"));
    };
    let cause = if let Some(key) = message.strip_prefix("missing field `") {
        format!("`{path}.{key} is missing")
    } else if let Some((_, expected)) = message.rsplit_once(", expected ") {
        match in_plain_words(expected) {
            // Of a flattened struct, serde knows only the table that it was read from.
            Some(expected) if is_table => format!("`{path}` has a value that is not {expected}"),
            Some(expected) => format!("`{path}` is not {expected}"),
            None => format!("`{path}` is not a table"),
        }
    } else {
        return damaged(format!("{message}\nin `{path}`, on line {line}"));
    };
    damaged(format!("{cause}\non line {line}"))
}

/// `None` for a struct or a map.
fn in_plain_words(expected: &str) -> Option<String> {
    let range = |least: i128, most: i128| format!("a whole number from {least} to {most}");
    Some(match expected {
        "u8" => range(0, u8::MAX.into()),
        "u32" => range(0, u32::MAX.into()),
        "u64" => range(0, i64::MAX.into()),
        "i64" => range(i64::MIN.into(), i64::MAX.into()),
        "a boolean" => "`true` or `false`".to_owned(),
        "a sequence" => "a list".to_owned(),
        _ if expected == "a map" || expected.starts_with("struct ") => return None,
        _ => expected.to_owned(),
    })
}

/// The path of the value at `span`, such as `objects[2].size`, and whether it is a table.
fn locate(text: &str, span: &Range<usize>) -> Option<(String, bool)> {
    let document = DeTable::parse(text).ok()?;
    let mut pending = Vec::new();
    for (key, value) in document.get_ref() {
        pending.push((key.get_ref().to_string(), value));
    }
    let mut found = None;
    while let Some((path, value)) = pending.pop() {
        // A list of `[[tables]]` has the span of its first table, which is visited after it.
        if value.span() == *span {
            found = Some((path.clone(), value.get_ref().is_table()));
        }
        match value.get_ref() {
            DeValue::Table(table) => {
                for (key, value) in table {
                    pending.push((format!("{path}.{}", key.get_ref()), value));
                }
            }
            DeValue::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    pending.push((format!("{path}[{index}]"), item));
                }
            }
            _ => {}
        }
    }
    found
}

impl fmt::Display for InvalidLock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.cause, self.fix)
    }
}

impl std::error::Error for InvalidLock {}
