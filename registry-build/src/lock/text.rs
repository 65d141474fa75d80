//! The lock as text: one canonical form out, and anything that people save in.

use std::borrow::Cow;
use std::fmt::Write;

use registry_model::stored::{Stored, Value};
use toml::de::{DeTable, DeValue};

use super::{Lock, VERSION};
use crate::Error;

const HEADER: &str = "# Written by `cargo kernels`. Commit this file, and do not edit it.";
const RESTORE: &str =
    "restore it from version control, or delete it and run `cargo kernels accept`";

/// Lists of tables that get one line an item, where TOML's default would take five or more.
const INLINE_LISTS: &[&str] = &["args", "entries", "outputs"];

/// The keys that say what a table is about. They come first, and the others by the alphabet.
const LEADING_KEYS: &[&str] = &[
    "kernels", "path", "file", "kernel", "symbol", "symbols", "source", "target", "variant",
    "name", "offset", "size",
];

type Entry<'a> = (Cow<'a, str>, Value<'a>);

impl Lock {
    /// Reads a lock of any format up to this release's.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
            return Err(Error::new(
                format!("line {} is a merge conflict marker", index + 1),
                "take either side of the merge, then run `cargo kernels accept`",
            ));
        }
        let damaged = |error: toml::de::Error| {
            let before = error
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Error::new(format!("line {line}: {}", error.message()), RESTORE)
        };
        let document = from_toml(DeValue::Table(
            DeTable::parse(text).map_err(damaged)?.into_inner(),
        ));
        match document.field::<i64>("version").ok() {
            Some(1..=VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(Error::new(
                    format!("it has format {newer}, and this release reads up to {VERSION}"),
                    "update `registry-build` and `cargo-kernels`",
                ));
            }
            _ if text.trim().is_empty() => return Err(Error::new("it is empty", RESTORE)),
            _ => return Err(Error::new("it has no valid `version`", RESTORE)),
        }
        let mut lock = Self::load(&document).map_err(|it| Error::new(it.to_string(), RESTORE))?;
        lock.check_digests()
            .map_err(|cause| Error::new(cause, RESTORE))?;
        Ok(lock)
    }

    /// Brings every digest to the form that is written, so that they compare as text.
    fn check_digests(&mut self) -> Result<(), String> {
        let mut digests: Vec<(&mut String, usize)> = Vec::new();
        digests.extend(
            self.objects
                .iter_mut()
                .map(|object| (&mut object.sha256, 64)),
        );
        for prebuilt in self.sources.values_mut() {
            digests.extend(
                prebuilt
                    .input_sha256
                    .values_mut()
                    .map(|digest| (digest, 64)),
            );
            digests.extend(
                prebuilt
                    .outputs
                    .iter_mut()
                    .map(|output| (&mut output.sha256, 64)),
            );
        }
        for release in self
            .libraries
            .values_mut()
            .flat_map(|library| &mut library.releases)
        {
            digests.push((&mut release.sha256, 64));
            for module in &mut release.modules {
                digests.push((&mut module.fatbin_sha256, 64));
                digests.push((&mut module.fatbin_fnv1a64, 16));
                digests.push((&mut module.ptx_fnv1a64, 16));
            }
        }
        for (digest, digits) in digests {
            let lower = digest.to_ascii_lowercase();
            let bare = lower.strip_prefix("0x").unwrap_or(&lower);
            if bare.len() != digits || !bare.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                return Err(format!(
                    "`{digest}` is not a digest of {digits} hexadecimal digits"
                ));
            }
            *digest = bare.to_owned();
        }
        Ok(())
    }

    /// The canonical text: keys sorted, and nothing that depends on the machine.
    pub(crate) fn to_text(&self) -> String {
        let pinned = self.without_transient_objects();
        let Value::Table(table) = pinned.store() else {
            unreachable!("it is a struct")
        };
        let mut text = format!("{HEADER}\nversion = {VERSION}\n");
        write_table(&mut text, "", &table);
        text
    }
}

fn from_toml(value: DeValue<'_>) -> Value<'_> {
    match value {
        DeValue::Boolean(flag) => Value::Bool(flag),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or(Value::Other, |number| Value::Integer(number.into())),
        DeValue::String(text) => Value::Text(text),
        DeValue::Array(items) => Value::List(
            items
                .into_iter()
                .map(|item| from_toml(item.into_inner()))
                .collect(),
        ),
        DeValue::Table(table) => {
            let mut entries = Vec::with_capacity(table.len());
            for (key, value) in table {
                entries.push((key.into_inner(), from_toml(value.into_inner())));
            }
            Value::Table(entries)
        }
        DeValue::Float(_) | DeValue::Datetime(_) => Value::Other,
    }
}

/// Writes the plain values of `table`, then its sections. `prefix` is empty or ends in a dot.
fn write_table(out: &mut String, prefix: &str, table: &[Entry<'_>]) {
    let (sections, plain): (Vec<_>, Vec<_>) =
        sorted(table).into_iter().partition(|e| is_section(e));
    for (key, value) in plain {
        let _ = match value {
            Value::List(items) if items.len() > 1 || items.iter().any(is_table) => {
                let lines: String = items
                    .iter()
                    .map(|item| format!("    {},\n", inline(item)))
                    .collect();
                writeln!(out, "{} = [\n{lines}]", quoted_key(key))
            }
            _ => writeln!(out, "{} = {}", quoted_key(key), inline(value)),
        };
    }
    for (key, value) in sections {
        let path = format!("{prefix}{}", quoted_key(key));
        let prefix = format!("{path}.");
        if let Value::Table(table) = value {
            if table.is_empty() || !table.iter().all(is_section) {
                let _ = writeln!(out, "\n[{path}]");
            }
            write_table(out, &prefix, table);
        } else if let Value::List(items) = value {
            for item in items {
                let Value::Table(table) = item else { continue };
                let _ = writeln!(out, "\n[[{path}]]");
                write_table(out, &prefix, table);
            }
        }
    }
}

fn is_table(value: &Value<'_>) -> bool {
    matches!(value, Value::Table(_))
}

fn is_section((key, value): &Entry<'_>) -> bool {
    match value {
        Value::List(items) => {
            !items.is_empty() && items.iter().all(is_table) && !INLINE_LISTS.contains(&&**key)
        }
        other => is_table(other),
    }
}

fn sorted<'t, 'a>(table: &'t [Entry<'a>]) -> Vec<&'t Entry<'a>> {
    let mut entries: Vec<_> = table.iter().collect();
    let rank = |key: &str| {
        LEADING_KEYS
            .iter()
            .position(|leading| *leading == key)
            .unwrap_or(usize::MAX)
    };
    entries.sort_by_key(|(key, _)| (rank(key), key));
    entries
}

fn inline(value: &Value<'_>) -> String {
    match value {
        Value::Table(table) => {
            let pair =
                |(key, value): &Entry<'_>| format!("{} = {}", quoted_key(key), inline(value));
            format!(
                "{{ {} }}",
                sorted(table)
                    .into_iter()
                    .map(pair)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Value::List(items) => {
            format!(
                "[{}]",
                items.iter().map(inline).collect::<Vec<_>>().join(", ")
            )
        }
        Value::Text(text) => quoted(text),
        Value::Integer(number) => number.to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::Absent | Value::Other => unreachable!("no field is stored as this"),
    }
}

fn quoted_key(key: &str) -> String {
    let is_bare = !key.is_empty()
        && key
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    if is_bare { key.to_owned() } else { quoted(key) }
}

/// Always on one line, so that a change of line endings cannot change a name.
fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            _ if c.is_control() => out.push_str(&format!("\\u{:04X}", u32::from(c))),
            _ => out.push(c),
        }
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_written_reads_back_the_same() {
        let awkward = r#"
            empty = []
            nothing = {}
            "a.b c" = { "" = "quote \" slash \\ line \n del \u007f é", args = [{ inner = { list = [] } }] }
            sections = [{}, { below = { only = { table = {} } } }]
        "#;
        let parse = |text| from_toml(DeValue::Table(DeTable::parse(text).unwrap().into_inner()));
        let (Value::Table(table), mut text) = (parse(awkward), String::new()) else {
            panic!()
        };
        write_table(&mut text, "", &table);
        assert_eq!(parse(&text), Value::Table(table), "{text}");
    }
}
