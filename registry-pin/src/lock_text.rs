//! The lock's one canonical text. The layout is ours, so that no update of `toml` can change it.

use std::fmt::Write;

use registry_model::lock::{HEADER, Lock, VERSION};
use toml::{Table, Value};

use crate::resolve::evidence::without_machine_code;

/// Lists of tables that get one line for each item, where TOML's default would take five or more.
const INLINE_LISTS: &[&str] = &[
    "args", "entries", "left-out", "outputs", "searched", "unused",
];

/// The keys that say what a table is about. They come first, and the others by the alphabet.
const LEADING_KEYS: &[&str] = &[
    "kernels", "path", "file", "kernel", "symbol", "symbols", "source", "target", "variant",
    "name", "offset", "size",
];

/// The text of the file for these facts. Nothing in it depends on the machine.
pub fn lock_text(facts: &Lock) -> String {
    let table = Table::try_from(as_stored(facts))
        .expect("every key is a string, and every number came from a file or fits 63 bits");
    let mut text = format!("{HEADER}\nversion = {VERSION}\n");
    write_table(&mut text, "", &table);
    text
}

/// The facts without what varies with the compiler: the objects that each build compiles, and what
/// their machine code shows.
pub(crate) fn as_stored(facts: &Lock) -> Lock {
    let mut lock = facts.clone();
    if facts.objects.iter().any(|used| used.transient) {
        let mut of_each_entry = Vec::new();
        for used in &facts.objects {
            for entry in &used.entries {
                let evidence = facts.kernels[&entry.kernel].evidence_of(entry);
                of_each_entry.push(match used.transient {
                    true => without_machine_code(evidence),
                    false => evidence,
                });
            }
        }
        lock.set_evidence(&of_each_entry);
        lock.objects.retain(|used| !used.transient);
    }
    lock
}

/// Writes the plain values of `table`, then its sections. `prefix` is empty or ends in a dot.
fn write_table(out: &mut String, prefix: &str, table: &Table) {
    let entries = sorted(table);
    for &(key, value) in &entries {
        if !is_section(key, value) {
            write_plain_value(out, key, value);
        }
    }
    for &(key, value) in &entries {
        if is_section(key, value) {
            write_section(out, &format!("{prefix}{}", quoted_key(key)), value);
        }
    }
}

fn write_plain_value(out: &mut String, key: &str, value: &Value) {
    let key = quoted_key(key);
    match value {
        Value::Array(items) if items.len() > 1 || items.iter().any(Value::is_table) => {
            let _ = writeln!(out, "{key} = [");
            for item in items {
                let _ = writeln!(out, "    {},", inline(item));
            }
            out.push_str("]\n");
        }
        _ => _ = writeln!(out, "{key} = {}", inline(value)),
    }
}

fn write_section(out: &mut String, path: &str, value: &Value) {
    let prefix = format!("{path}.");
    if let Value::Table(table) = value {
        // The headers of its own sections imply a table that has nothing else.
        let is_implied =
            !table.is_empty() && table.iter().all(|(key, value)| is_section(key, value));
        if !is_implied {
            let _ = writeln!(out, "\n[{path}]");
        }
        write_table(out, &prefix, table);
    }
    for table in value
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_table)
    {
        let _ = writeln!(out, "\n[[{path}]]");
        write_table(out, &prefix, table);
    }
}

/// Whether the value is written under a `[header]` of its own.
fn is_section(key: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => {
            !items.is_empty() && items.iter().all(Value::is_table) && !INLINE_LISTS.contains(&key)
        }
        other => other.is_table(),
    }
}

fn sorted(table: &Table) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_cached_key(|&(key, _)| {
        let rank = LEADING_KEYS.iter().position(|leading| leading == key);
        (rank.unwrap_or(usize::MAX), key)
    });
    entries
}

fn inline(value: &Value) -> String {
    match value {
        Value::Table(table) => {
            let mut pairs = Vec::new();
            for (key, value) in sorted(table) {
                pairs.push(format!("{} = {}", quoted_key(key), inline(value)));
            }
            format!("{{ {} }}", pairs.join(", "))
        }
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(inline).collect();
            format!("[{}]", items.join(", "))
        }
        Value::String(text) => quoted(text),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Float(_) | Value::Datetime(_) => unreachable!("no field of the lock is stored so"),
    }
}

fn quoted_key(key: &str) -> String {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if !key.is_empty() && key.bytes().all(is_bare) {
        key.to_owned()
    } else {
        quoted(key)
    }
}

/// A string is always written on one line, so that a change of line endings cannot change a name.
fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            _ if c.is_control() => _ = write!(out, "\\u{:04X}", u32::from(c)),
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
        let table: Table = awkward.parse().unwrap();
        let mut text = String::new();
        write_table(&mut text, "", &table);
        assert_eq!(text.parse(), Ok(table), "{text}");
    }
}
