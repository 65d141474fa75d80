//! Lists of `NAME HEX` lines, such as `d4r-kernels.txt`: the PTX hashes that a native kernel is
//! known to replace. A name has one line for each release of its library.

use crate::{Error, Result};
use registry_model::digest::Fnv1a;
use registry_model::text::printable;

/// One line of a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The kernel's name.
    pub name: String,
    /// FNV-1a of the PTX module that holds it.
    pub hash: Fnv1a,
    /// The line's number, from 1.
    pub line: usize,
}

/// Reads a list. `#` starts a comment; tabs, `0x` and upper case are fine.
pub fn parse(text: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (line, content) in (1..).zip(text.lines()) {
        let content = content.split('#').next().unwrap_or_default();
        let words: Vec<&str> = content.split_whitespace().collect();
        let (name, hex) = match words[..] {
            [] => continue,
            [name, hex] => (name, hex),
            [name] => {
                return Err(malformed(
                    line,
                    format!("`{}` has no hash", printable(name)),
                ));
            }
            _ => return Err(malformed(line, format!("there are {} words", words.len()))),
        };
        let Some(hash) = parse_hash(hex) else {
            return Err(malformed(
                line,
                format!("`{}` is not a hash", printable(hex)),
            ));
        };
        entries.push(Entry {
            name: name.to_owned(),
            hash,
            line,
        });
    }
    Ok(entries)
}

fn malformed(line: usize, cause: String) -> Error {
    let fix = "write a kernel's name, a space, and up to 16 hex digits";
    Error::new(cause, fix).within(format_args!("line {line}"))
}

/// Unlike the text of a [`Fnv1a`] elsewhere, a hash in a list may lack its leading zeros.
fn parse_hash(text: &str) -> Option<Fnv1a> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let digits = digits.unwrap_or(text);
    if digits.starts_with('+') {
        return None;
    }
    u64::from_str_radix(digits, 16).ok().map(Fnv1a)
}
