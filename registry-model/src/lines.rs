//! A line table: the line of source that each instruction of a code object came from.
//!
//! Tables are committed beside prebuilt objects, so the format must stay readable. A table is:
//!
//! 1. the bytes `lines\0\x01`, and the SHA-256 of the object that it describes;
//! 2. the number of files, and for each the length of its path and that path;
//! 3. the number of rows, and for each its distance from the row before, its line, and, unless the
//!    line is 0, the index of its file. A row holds until the next one, and line 0 means no line;
//! 4. the FNV-1a hash of all that, as 8 little-endian bytes.
//!
//! The numbers of 2 and 3 are unsigned LEB128.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::digest::{Fnv1a, Sha256};
use crate::text::printable;

/// It ends with the format's version. The NUL makes Git take the file for binary.
const MAGIC: &[u8] = b"lines\0\x01";

/// A line of a source file. As text it is `kernels/k.hip:12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's path, with `/` between its parts.
    pub file: &'a str,
    /// The first line of a file is 1.
    pub line: u32,
}

/// The lines of one code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineTable {
    object: Sha256,
    files: Vec<String>,
    /// In order of address.
    rows: Vec<Row>,
}

/// The line of all instructions from `address` to that of the next row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Row {
    address: u64,
    /// 0 if they have none.
    line: u32,
    /// An index into the table's files, unless `line` is 0.
    file: usize,
}

impl LineTable {
    /// The table of the object with this digest. Each of `starts` holds until the next address.
    pub fn new(object: Sha256, starts: &BTreeMap<u64, Option<Location<'_>>>) -> Self {
        let paths: BTreeSet<&str> = starts.values().flatten().map(|at| at.file).collect();
        let paths = Vec::from_iter(paths);
        let mut rows = Vec::new();
        let mut previous = None;
        for (&address, &location) in starts {
            if location == previous {
                continue;
            }
            previous = location;
            let (line, file) = match location {
                Some(Location { file, line }) if line != 0 => {
                    (line, paths.partition_point(|&path| path < file))
                }
                _ => (0, 0),
            };
            rows.push(Row {
                address,
                line,
                file,
            });
        }
        Self {
            object,
            files: paths.into_iter().map(str::to_owned).collect(),
            rows,
        }
    }

    /// Reads what [`Self::to_bytes`] wrote, unless it is damaged or in another format.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (content, hash) = bytes.split_last_chunk()?;
        if Fnv1a::of(content) != Fnv1a(u64::from_le_bytes(*hash)) {
            return None;
        }
        let (object, mut rest) = content.strip_prefix(MAGIC)?.split_first_chunk()?;

        let mut files = Vec::new();
        for _ in 0..take_number::<usize>(&mut rest)? {
            let length = take_number(&mut rest)?;
            let path = rest.split_off(..length)?;
            files.push(str::from_utf8(path).ok()?.to_owned());
        }
        let mut rows = Vec::new();
        let mut address = 0_u64;
        for _ in 0..take_number::<usize>(&mut rest)? {
            address = address.checked_add(take_number(&mut rest)?)?;
            let line = take_number(&mut rest)?;
            let file = match line {
                0 => 0,
                _ => take_number(&mut rest)?,
            };
            rows.push(Row {
                address,
                line,
                file,
            });
        }
        rest.is_empty().then_some(Self {
            object: Sha256(*object),
            files,
            rows,
        })
    }

    /// The bytes to store. Equal tables have equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, &self.object.0].concat();
        put_number(&mut bytes, self.files.len() as u64);
        for path in &self.files {
            put_number(&mut bytes, path.len() as u64);
            bytes.extend(path.as_bytes());
        }
        put_number(&mut bytes, self.rows.len() as u64);
        let mut previous = 0;
        for row in &self.rows {
            put_number(&mut bytes, row.address - previous);
            previous = row.address;
            put_number(&mut bytes, row.line.into());
            if row.line != 0 {
                put_number(&mut bytes, row.file as u64);
            }
        }
        bytes.extend(Fnv1a::of(&bytes).0.to_le_bytes());
        bytes
    }

    /// The digest of the code object that it describes.
    pub fn object(&self) -> Sha256 {
        self.object
    }

    /// Whether no instruction has a line.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The line of the instruction at this virtual address of the object.
    pub fn locate(&self, address: u64) -> Option<Location<'_>> {
        let after = self.rows.partition_point(|row| row.address <= address);
        match *self.rows[..after].last()? {
            Row { line: 0, .. } => None,
            Row { line, file, .. } => Some(Location {
                file: self.files.get(file)?,
                line,
            }),
        }
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(self.file), self.line)
    }
}

fn put_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take_number<T: TryFrom<u64>>(bytes: &mut &[u8]) -> Option<T> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number.try_into().ok();
        }
    }
    None
}
