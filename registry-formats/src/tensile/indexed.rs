//! hipBLASLt's indexed format, in which it can decode one solution without the others.
//!
//! `solutions_blob` holds each solution as MessagePack of its own, and `solutions_index` is a flat
//! list of the number, offset and length of each. hipBLASLt finds a bad solution only when it picks
//! it, so all are read here.

use std::collections::HashSet;

use super::{Solution, read_solution};
use crate::msgpack::Reader;
use crate::{Error, Result};

/// The `format_version` of this format. An index without one lists its solutions in an array.
pub(super) const VERSION: u64 = 2;

pub(super) fn read_solutions<'a>(
    mut table: Reader<'a>,
    blob: &'a [u8],
) -> Result<Vec<Solution<'a>>> {
    let fields = table.array()?;
    if !fields.is_multiple_of(3) {
        return Err(Error::damaged(format_args!(
            "`solutions_index` has {fields} numbers, and not three for each solution"
        )));
    }
    let mut solutions = Vec::new();
    let mut seen = HashSet::new();
    // Without this bound, a small file could have the same bytes read any number of times.
    let mut unclaimed = blob.len();
    for _ in 0..fields / 3 {
        let (index, offset, length) = (table.uint()?, table.uint()?, table.uint()?);
        let damaged = |fault| Error::damaged(format_args!("solution {index} {fault}"));
        if i32::try_from(index).is_err() {
            return Err(damaged("has a number that does not fit hipBLASLt's `int`"));
        }
        if !seen.insert(index) {
            return Err(damaged("is in `solutions_index` twice"));
        }
        let Some(bytes) = part_of(blob, offset, length) else {
            return Err(damaged("lies outside `solutions_blob`"));
        };
        let Some(rest) = unclaimed.checked_sub(bytes.len()) else {
            return Err(damaged("makes the solutions longer than `solutions_blob`"));
        };
        unclaimed = rest;
        let solution = read_solution(&mut Reader::new(bytes))
            .map_err(|error| error.within(format_args!("solution {index}")))?;
        if solution.index != index {
            return Err(damaged("has another number in `solutions_blob`"));
        }
        solutions.push(solution);
    }
    Ok(solutions)
}

fn part_of(blob: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    let rest = blob.get(usize::try_from(offset).ok()?..)?;
    rest.get(..usize::try_from(length).ok()?)
}
