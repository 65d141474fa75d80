//! Lists of `NAME HEX` lines, such as `d4r-kernels.txt`: the PTX hashes that a native kernel is
//! known to replace. A name has one line for each release of its library.

use crate::{Error, Result};
use registry_model::text::printable;

/// One line of a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The kernel's name.
    pub name: String,
    /// FNV-1a of the PTX module that holds it.
    pub hash: u64,
    /// The line's number, from 1.
    pub line: usize,
}

/// Reads a list. `#` starts a comment; a byte-order mark, CRLF, tabs, `0x` and upper case are fine.
pub fn parse(text: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (line, content) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let malformed = |cause: String| {
            Error::new(
                cause,
                "write a kernel's name, a space, and up to 16 hex digits",
            )
            .within(format_args!("line {line}"))
        };
        let content = content.split('#').next().unwrap_or_default();
        match content.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            [name, hex] => {
                let hash = parse_hex(hex)
                    .ok_or_else(|| malformed(format!("`{}` is not a hash", printable(hex))))?;
                entries.push(Entry {
                    name: name.to_owned(),
                    hash,
                    line,
                });
            }
            [name] => return Err(malformed(format!("`{}` has no hash", printable(name)))),
            ref words => return Err(malformed(format!("there are {} words", words.len()))),
        }
    }
    Ok(entries)
}

fn parse_hex(text: &str) -> Option<u64> {
    let digits = text
        .strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .unwrap_or(text);
    u64::from_str_radix(digits, 16)
        .ok()
        .filter(|_| !digits.starts_with('+'))
}
