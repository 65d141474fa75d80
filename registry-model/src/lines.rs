//! A line table: the line of source that each instruction of a code object came from.
//!
//! Tables are committed beside prebuilt objects, so the format must stay readable. A table is:
//!
//! 1. the bytes `lines\0\x01`, and its [stamp](LineTable::stamp);
//! 2. the number of files, and for each the length of its path and that path;
//! 3. the number of rows, and for each its distance from the row before and its line. Unless that is
//!    0 for no line, twice the index of its file follows, plus 1 if the line is not exact. A row holds
//!    until the next one;
//! 4. the FNV-1a hash of all that, as 8 little-endian bytes.
//!
//! The numbers of 2 and 3 are unsigned LEB128.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZeroU32;

use crate::digest::{Fnv1a, Sha256};
use crate::text::printable;

/// It ends with the format's version. The NUL makes Git take the file for binary.
const MAGIC: &[u8] = b"lines\0\x01";

/// A line of a source file. As text it is `kernels/k.hip:12`, or `kernels/k.hip:12 or near it`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's path, with `/` between its parts.
    pub file: &'a str,
    /// The first line of a file is 1.
    pub line: u32,
    /// Whether it is the instruction's own line. Code that the compiler merged or moved has none, and
    /// gets that of the code before it.
    pub is_exact: bool,
}

/// The lines of one code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineTable {
    /// A digest of what it was made from, by which a stored table is known to be stale. It is zero in
    /// a new table.
    pub stamp: Sha256,
    files: Vec<String>,
    /// In order of address.
    rows: Vec<Row>,
}

/// The line of all instructions from `address` to that of the next row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Row {
    address: u64,
    place: Option<Place>,
}

/// A [`Location`] whose file is an index into the table's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    file: usize,
    line: NonZeroU32,
    is_exact: bool,
}

impl LineTable {
    /// A table in which each of `starts` holds until the next address.
    pub fn new(starts: &BTreeMap<u64, Option<Location<'_>>>) -> Self {
        let paths: BTreeSet<&str> = starts.values().flatten().map(|at| at.file).collect();
        let paths = Vec::from_iter(paths);
        let mut rows = Vec::new();
        let mut previous = None;
        for (&address, location) in starts {
            let place = location.and_then(|at| {
                Some(Place {
                    file: paths.binary_search(&at.file).ok()?,
                    line: NonZeroU32::new(at.line)?,
                    is_exact: at.is_exact,
                })
            });
            if place != previous {
                rows.push(Row { address, place });
                previous = place;
            }
        }
        Self {
            stamp: Sha256([0; 32]),
            files: paths.into_iter().map(str::to_owned).collect(),
            rows,
        }
    }

    /// Whether `bytes` start as a table does.
    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Reads what [`Self::to_bytes`] wrote, unless it is damaged or in another format.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (content, hash) = bytes.split_last_chunk()?;
        if Fnv1a::of(content) != Fnv1a(u64::from_le_bytes(*hash)) {
            return None;
        }
        let (stamp, mut rest) = content.strip_prefix(MAGIC)?.split_first_chunk()?;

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
            let mut place = None;
            if let Some(line) = NonZeroU32::new(take_number(&mut rest)?) {
                let file_and_flag: usize = take_number(&mut rest)?;
                place = Some(Place {
                    file: file_and_flag >> 1,
                    line,
                    is_exact: file_and_flag & 1 == 0,
                });
            }
            rows.push(Row { address, place });
        }
        rest.is_empty().then_some(Self {
            stamp: Sha256(*stamp),
            files,
            rows,
        })
    }

    /// The bytes to store. Equal tables have equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, &self.stamp.0].concat();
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
            let Some(place) = row.place else {
                put_number(&mut bytes, 0);
                continue;
            };
            put_number(&mut bytes, place.line.get().into());
            let file_and_flag = (place.file << 1) | usize::from(!place.is_exact);
            put_number(&mut bytes, file_and_flag as u64);
        }
        bytes.extend(Fnv1a::of(&bytes).0.to_le_bytes());
        bytes
    }

    /// The files that it has lines of, sorted by path.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    /// The line of the instruction at this virtual address of the object.
    pub fn locate(&self, address: u64) -> Option<Location<'_>> {
        let after = self.rows.partition_point(|row| row.address <= address);
        let place = self.rows[..after].last()?.place?;
        Some(Location {
            file: self.files.get(place.file)?,
            line: place.line.get(),
            is_exact: place.is_exact,
        })
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(self.file), self.line)?;
        if !self.is_exact {
            f.write_str(" or near it")?;
        }
        Ok(())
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
