//! A text that unoptimised code reads fast, for files that only this release reads:
//! `t`, `f`, `#NUMBER;`, `LENGTH:STRING`, `[ITEMS]` and `{KEYS AND VALUES}`.

use std::borrow::Cow;
use std::fmt::Write;

use super::Value;

/// Far more than any stored type has.
const MAX_DEPTH: usize = 32;

impl<'a> Value<'a> {
    /// The compact text.
    pub fn to_compact(&self) -> String {
        let mut text = String::new();
        write(&mut text, self);
        text
    }

    /// Reads what [`Value::to_compact`] wrote.
    pub fn from_compact(text: &'a str) -> Option<Self> {
        let mut reader = Reader {
            text,
            rest: text.as_bytes(),
        };
        reader.value(0).filter(|_| reader.rest.is_empty())
    }
}

fn write(out: &mut String, value: &Value<'_>) {
    match value {
        Value::Absent | Value::Other => out.push('?'),
        Value::Bool(flag) => out.push(if *flag { 't' } else { 'f' }),
        Value::Integer(number) => _ = write!(out, "#{number};"),
        Value::Text(text) => _ = write!(out, "{}:{text}", text.len()),
        Value::List(items) => {
            out.push('[');
            for item in items {
                write(out, item);
            }
            out.push(']');
        }
        Value::Table(entries) => {
            out.push('{');
            for (key, value) in entries {
                let _ = write!(out, "{}:{key}", key.len());
                write(out, value);
            }
            out.push('}');
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Option<Value<'a>> {
        let (first, rest) = match self.rest {
            [b'0'..=b'9', ..] => return Some(Value::Text(self.string()?)),
            [first, rest @ ..] if depth < MAX_DEPTH => (first, rest),
            _ => return None,
        };
        self.rest = rest;
        Some(match first {
            b't' => Value::Bool(true),
            b'f' => Value::Bool(false),
            b'#' if self.skip(b'-') => Value::Integer(-self.number(b';')?),
            b'#' => Value::Integer(self.number(b';')?),
            b'[' => {
                let mut items = Vec::new();
                while !self.skip(b']') {
                    items.push(self.value(depth + 1)?);
                }
                Value::List(items)
            }
            b'{' => {
                let mut entries = Vec::new();
                while !self.skip(b'}') {
                    entries.push((self.string()?, self.value(depth + 1)?));
                }
                Value::Table(entries)
            }
            _ => return None,
        })
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let length = self.number(b':')?.try_into().ok()?;
        let start = self.text.len() - self.rest.len();
        self.rest = self.rest.get(length..)?;
        Some(Cow::Borrowed(self.text.get(start..start + length)?))
    }

    fn number(&mut self, end: u8) -> Option<i128> {
        let mut number = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest
            && number <= u64::MAX as i128
        {
            (number, self.rest) = (number * 10 + (*digit - b'0') as i128, rest);
        }
        if self.skip(end) { Some(number) } else { None }
    }

    fn skip(&mut self, byte: u8) -> bool {
        match self.rest {
            [first, rest @ ..] if *first == byte => self.rest = rest,
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_reads_back_whole_or_not_at_all() {
        let numbers = [0, i64::MIN.into(), u64::MAX.into()].map(Value::Integer);
        let value = Value::Table(vec![
            ("".into(), Value::List(numbers.into())),
            (
                "}é\0".into(),
                Value::List(vec![Value::Text("2:]\n".into()), Value::Bool(false)]),
            ),
        ]);
        let text = value.to_compact();
        assert_eq!(Value::from_compact(&text), Some(value));
        for (end, _) in text.char_indices() {
            assert_eq!(Value::from_compact(&text[..end]), None);
        }
        for damaged in [
            text + "t",
            "1:é".into(),
            "9".repeat(50) + ":",
            "[".repeat(1 << 20),
        ] {
            assert_eq!(Value::from_compact(&damaged), None);
        }
    }
}
