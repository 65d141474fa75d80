//! Hands a lock to serde as JSON.
//!
//! The record is JSON and shares most of its types with the lock. Reading both through one
//! deserializer saves every user's cold build a second copy of that code.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Lock;

/// What serde found wrong, and at which byte of the TOML.
pub(super) struct WrongValue {
    pub message: String,
    pub offset: usize,
}

/// JSON in which each value starts a line.
#[derive(Default)]
struct Json {
    text: String,
    /// For each line, where its value is in the TOML.
    offsets: Vec<usize>,
}

pub(super) fn deserialize(document: &DeTable<'_>) -> Result<Lock, WrongValue> {
    let mut json = Json::default();
    json.offsets.push(0);
    json.add_table(document, 0);
    serde_json::from_str(&json.text).map_err(|error| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        let line = error.line().saturating_sub(1);
        WrongValue {
            message: error.to_string().trim_end_matches(&place).to_owned(),
            offset: json.offsets.get(line).copied().unwrap_or(0),
        }
    })
}

impl Json {
    fn start_line(&mut self, offset: usize) {
        self.text.push('\n');
        self.offsets.push(offset);
    }

    fn add_string(&mut self, text: &str) {
        self.text += &serde_json::to_string(text).expect("JSON can hold any string");
    }

    fn add_table(&mut self, table: &DeTable<'_>, offset: usize) {
        self.text.push('{');
        for (index, (key, value)) in table.iter().enumerate() {
            self.text += if index == 0 { "" } else { "," };
            self.add_string(key.get_ref());
            self.text.push(':');
            self.add_value(value);
        }
        // A missing key is noticed here, and belongs to the table's header.
        self.start_line(offset);
        self.text.push('}');
    }

    fn add_value(&mut self, value: &Spanned<DeValue<'_>>) {
        let offset = value.span().start;
        self.start_line(offset);
        match value.get_ref() {
            DeValue::Table(table) => self.add_table(table, offset),
            DeValue::Array(items) => {
                self.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.text += if index == 0 { "" } else { "," };
                    self.add_value(item);
                }
                self.text.push(']');
            }
            DeValue::String(text) => self.add_string(text),
            DeValue::Boolean(flag) => self.text += &flag.to_string(),
            DeValue::Integer(number) => {
                match i64::from_str_radix(number.as_str(), number.radix()) {
                    Ok(number) => self.text += &number.to_string(),
                    Err(_) => self.add_string(number.as_str()),
                }
            }
            // No key of a lock has these, so serde refuses them, or ignores an unknown key.
            DeValue::Float(number) => self.add_string(number.as_str()),
            DeValue::Datetime(time) => self.add_string(&time.to_string()),
        }
    }
}
