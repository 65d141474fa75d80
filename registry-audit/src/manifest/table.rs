//! Typed, located values out of a TOML table. Serde would stop at the first mistake.

use registry_model::text::closest;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::At;
use crate::finding::{Code, Finding, Span};

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// A table that is being read. The keys that were asked for are the ones that it may have.
pub(super) struct Table<'a, 'f> {
    entries: &'a DeTable<'a>,
    known: Vec<&'static str>,
    pub findings: &'f mut Vec<Finding>,
}

/// A type that a manifest value can have.
pub(super) trait FromValue: Sized {
    /// `None` only after a finding that says why.
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self>;
}

impl<'a, 'f> Table<'a, 'f> {
    /// Reads `value` with `read`, then reports each key that `read` did not ask for.
    pub fn read<T>(
        key: &str,
        value: &'a Value<'a>,
        findings: &'f mut Vec<Finding>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let entries = expect(value.get_ref().as_table(), "a table", key, value, findings)?;
        let mut table = Self {
            entries,
            known: Vec::new(),
            findings,
        };
        let result = read(&mut table);
        table.report_unknown_keys();
        Some(result)
    }

    pub fn get<T: FromValue>(&mut self, key: &'static str) -> Option<T> {
        T::from_value(key, self.raw(key)?, self.findings)
    }

    pub fn get_or_default<T: FromValue + Default>(&mut self, key: &'static str) -> T {
        self.get(key).unwrap_or_default()
    }

    /// Reads each entry of a table whose keys are the user's own names, in the order of those.
    pub fn each<T>(
        &mut self,
        key: &'static str,
        mut read: impl FnMut(At<String>, &'a Value<'a>, &mut Vec<Finding>) -> Option<T>,
    ) -> Vec<T> {
        let Some(value) = self.raw(key) else {
            return Vec::new();
        };
        let entries = expect(
            value.get_ref().as_table(),
            "a table",
            key,
            value,
            self.findings,
        );
        let mut entries: Vec<_> = entries.into_iter().flatten().collect();
        // Another crate may have turned on toml's `preserve_order`.
        entries.sort_by_key(|(name, _)| name.get_ref());
        let mut items = Vec::new();
        for (key, value) in entries {
            let name = At {
                value: key.get_ref().to_string(),
                span: key.span(),
            };
            items.extend(read(name, value, self.findings));
        }
        items
    }

    fn raw(&mut self, key: &'static str) -> Option<&'a Value<'a>> {
        self.known.push(key);
        self.entries.get(key)
    }

    fn report_unknown_keys(self) {
        for key in self
            .entries
            .keys()
            .filter(|key| !self.known.contains(&key.get_ref().as_ref()))
        {
            let name = key.get_ref();
            let fix = match closest(name, self.known.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "remove it, or move it to the table where it belongs".to_owned(),
            };
            self.findings.push(
                Finding::new(
                    Code::UnknownKey,
                    &key.span(),
                    format!("unknown key `{name}`"),
                )
                .expected(format!("one of {}", self.known.join(", ")))
                .fix(fix),
            );
        }
    }
}

pub(super) fn invalid(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Code::InvalidValue, span, message)
}

fn expect<T>(
    converted: Option<T>,
    wanted: &str,
    key: &str,
    value: &Value<'_>,
    findings: &mut Vec<Finding>,
) -> Option<T> {
    if converted.is_none() {
        findings.push(
            invalid(
                &value.span(),
                format!("`{key}` has a value of the wrong kind"),
            )
            .expected(wanted)
            .found(format!("a TOML {}", value.get_ref().type_str()))
            .fix(format!("write {wanted} here")),
        );
    }
    converted
}

/// A string that `parse` gives its meaning; its error is the fix.
pub(super) fn parsed<T>(
    key: &str,
    value: &Value<'_>,
    findings: &mut Vec<Finding>,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Option<T> {
    let text = String::from_value(key, value, findings)?;
    let report = |fix| {
        findings.push(invalid(&value.span(), format!("`{text}` is not valid in `{key}`")).fix(fix));
    };
    parse(&text).map_err(report).ok()
}

impl FromValue for String {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        expect(
            value.get_ref().as_str(),
            "a string in quotes",
            key,
            value,
            findings,
        )
        .map(Self::from)
    }
}

impl FromValue for bool {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        expect(
            value.get_ref().as_bool(),
            "`true` or `false`",
            key,
            value,
            findings,
        )
    }
}

impl FromValue for u32 {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        let integer = value.get_ref().as_integer();
        let number = integer.and_then(|n| Self::from_str_radix(n.as_str(), n.radix()).ok());
        expect(
            number,
            "a whole number from 0 to 4294967295",
            key,
            value,
            findings,
        )
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        let items = expect(
            value.get_ref().as_array(),
            "a list in `[` and `]`",
            key,
            value,
            findings,
        )?;
        // Collected first, so that every bad item is reported.
        let items: Vec<_> = items
            .iter()
            .map(|item| T::from_value(key, item, findings))
            .collect();
        items.into_iter().collect()
    }
}

impl<T: FromValue> FromValue for At<T> {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        Some(Self {
            value: T::from_value(key, value, findings)?,
            span: value.span(),
        })
    }
}
