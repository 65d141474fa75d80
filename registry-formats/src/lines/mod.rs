//! The line of its author's source that each instruction came from, read from DWARF.
//!
//! Most instructions come from helpers in HIP's headers, which the compiler inlines. A line there
//! tells the author nothing, so such an instruction gets the line of the call.

mod definitions;
mod own_files;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;

use gimli::{AttributeValue, EndianSlice, LittleEndian, SectionId};
use registry_model::lines::{LineTable, Location};

use crate::code_object::CodeObject;
use crate::{Error, Result, limits};
pub use definitions::{Definition, definitions};
use own_files::OwnFiles;

/// The table of a code object, if it has any lines. One whose lines cannot be read is still good code.
pub fn of_object(bytes: &[u8]) -> Option<LineTable> {
    let table = line_table(&CodeObject::parse(bytes).ok()?).ok()?;
    let has_lines = table.files().next().is_some();
    has_lines.then_some(table)
}

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

const SECTIONS: [SectionId; 9] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// The object's lines. The table is empty if it has no debug information.
pub fn line_table(object: &CodeObject<'_>) -> Result<LineTable> {
    let mut lines = Lines::default();
    for_each_unit(object, |reader| {
        let calls = reader.inlined_calls()?;
        reader.add_rows(&calls, &mut lines)
    })?;
    let mut starts = BTreeMap::new();
    for (&address, line) in &lines.0 {
        starts.insert(address, line.as_ref().map(Line::location));
    }
    Ok(LineTable::new(&starts))
}

fn for_each_unit(
    object: &CodeObject<'_>,
    visit: impl FnMut(&mut UnitReader<'_, '_>) -> Result<(), Damage>,
) -> Result<()> {
    let mut size = 0_usize;
    let dwarf = gimli::Dwarf::load(|id| {
        let bytes = if SECTIONS.contains(&id) {
            object.decoded_section(id.name())?
        } else {
            &[]
        };
        size += bytes.len();
        Ok::<_, Error>(Slice::new(bytes, LittleEndian))
    })?;
    let mut budget = Budget(size.saturating_mul(limits::DWARF_WORK_PER_BYTE));
    read_units(&dwarf, &mut budget, visit).map_err(|Damage(cause)| {
        Error::damaged(format_args!("the line information cannot be read: {cause}"))
    })
}

fn read_units(
    dwarf: &gimli::Dwarf<Slice<'_>>,
    budget: &mut Budget,
    mut visit: impl FnMut(&mut UnitReader<'_, '_>) -> Result<(), Damage>,
) -> Result<(), Damage> {
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        // Each unit may name the same abbreviations, which are parsed for each.
        budget.spend(gimli::Section::reader(&dwarf.debug_abbrev).len())?;
        let unit = dwarf.unit(header)?;
        let [name, folder] = [unit.name, unit.comp_dir].map(|text| match text {
            Some(text) => text.to_string_lossy(),
            None => "".into(),
        });
        budget.spend(name.len() + folder.len())?;
        let Some(program) = &unit.line_program else {
            continue;
        };
        budget.spend(program.header().unit_length())?;

        let mut reader = UnitReader {
            unit: unit.unit_ref(dwarf),
            program,
            own_files: OwnFiles::new(&folder, &name),
            paths: HashMap::new(),
            budget,
        };
        visit(&mut reader)?;
    }
    Ok(())
}

/// A line of one of the author's files.
#[derive(Clone)]
struct Line {
    file: Rc<str>,
    /// 0 where the compiler merged the code of several lines, or moved it out of a loop.
    number: u32,
    is_exact: bool,
}

impl Line {
    fn location(&self) -> Location<'_> {
        Location {
            file: &self.file,
            line: self.number,
            is_exact: self.is_exact,
        }
    }

    fn nearby(self) -> Self {
        Self {
            is_exact: false,
            ..self
        }
    }
}

/// Lines by address. Each entry holds until the next one.
#[derive(Default)]
struct Lines(BTreeMap<u64, Option<Line>>);

impl Lines {
    fn at(&self, address: u64) -> Option<Line> {
        self.0.range(..=address).next_back()?.1.clone()
    }

    /// Gives `line` to all of `range`, in place of what it had.
    fn set(&mut self, range: Range<u64>, line: Option<Line>) {
        if range.is_empty() {
            return;
        }
        self.0.insert(range.end, self.at(range.end));
        while let Some((&address, _)) = self.0.range(range.clone()).next() {
            self.0.remove(&address);
        }
        self.0.insert(range.start, line);
    }

    /// The end of the first part of `range` that has one line.
    fn end_of_first_part(&self, range: &Range<u64>) -> u64 {
        match self.0.range(range.start + 1..range.end).next() {
            Some((&address, _)) => address,
            None => range.end,
        }
    }
}

/// Reads one compilation unit.
struct UnitReader<'r, 'a> {
    unit: gimli::UnitRef<'r, Slice<'a>>,
    program: &'r gimli::IncompleteLineProgram<Slice<'a>>,
    own_files: OwnFiles,
    /// The files that have been looked up, by their index; `None` for one that is not the author's.
    paths: HashMap<u64, Option<Rc<str>>>,
    budget: &'r mut Budget,
}

impl<'a> UnitReader<'_, 'a> {
    /// For inlined code, the innermost of the calls that led to it from the author's files.
    fn inlined_calls(&mut self) -> Result<Lines, Damage> {
        let mut calls = Lines::default();
        let unit = self.unit;
        let mut entries = unit.entries();
        // An inner call comes after the calls around it, and so replaces them.
        while let Some(entry) = entries.next_dfs()? {
            self.budget.spend(entry.attrs().len())?;
            if entry.tag() == gimli::DW_TAG_inlined_subroutine
                && let Some(AttributeValue::FileIndex(file)) =
                    entry.attr_value(gimli::DW_AT_call_file)
                && let Some(number) = entry.attr_value(gimli::DW_AT_call_line)
                && let Some(call) = self.own_line(file, number.udata_value().unwrap_or(0))?
            {
                for range in self.ranges_of(entry)? {
                    calls.set(range, Some(call.clone()));
                }
            }
        }
        Ok(calls)
    }

    fn ranges_of(&mut self, entry: &Entry<'a>) -> Result<Vec<Range<u64>>, Damage> {
        // Entries may share a list, and `die_ranges` passes over its empty ranges unseen.
        for attribute in entry.attrs() {
            if let Some(offset) = self.unit.attr_ranges_offset(attribute.value())? {
                let mut list = self.unit.raw_ranges(offset)?;
                while list.next()?.is_some() {
                    self.budget.spend(size_of::<Line>())?;
                }
            }
        }
        let mut ranges = Vec::new();
        let mut list = self.unit.die_ranges(entry)?;
        while let Some(range) = list.next()? {
            ranges.push(range.begin..range.end);
        }
        Ok(ranges)
    }

    fn add_rows(&mut self, calls: &Lines, lines: &mut Lines) -> Result<(), Damage> {
        let mut rows = self.program.clone().rows();
        let mut open_row: Option<gimli::LineRow> = None;
        while let Some((_, &next)) = rows.next_row()? {
            if let Some(row) = open_row {
                self.add_row(&row, next.address(), calls, lines)?;
            }
            open_row = (!next.end_sequence()).then_some(next);
        }
        Ok(())
    }

    fn add_row(
        &mut self,
        row: &gimli::LineRow,
        end: u64,
        calls: &Lines,
        lines: &mut Lines,
    ) -> Result<(), Damage> {
        let number = row.line().map_or(0, u64::from);
        let own_line = self.own_line(row.file_index(), number)?;
        // One row of a helper may run on from one call of it into the next.
        let mut rest = row.address()..end;
        while !rest.is_empty() {
            self.budget.spend(size_of::<Line>())?;
            let part = rest.start..calls.end_of_first_part(&rest);
            rest.start = part.end;
            let line = match own_line.clone().or_else(|| calls.at(part.start)) {
                // Merged or hoisted code stays close to where it came from.
                Some(Line { number: 0, .. }) => {
                    lines.at(part.start.saturating_sub(1)).map(Line::nearby)
                }
                Some(call) if number == 0 => Some(call.nearby()),
                line => line,
            };
            lines.set(part, line);
        }
        Ok(())
    }

    /// That line of the file with this index, if the file is the author's.
    fn own_line(&mut self, file: u64, number: u64) -> Result<Option<Line>, Damage> {
        if !self.paths.contains_key(&file) {
            let path = self.own_path(file)?;
            self.paths.insert(file, path);
        }
        Ok(self.paths[&file].clone().map(|file| Line {
            file,
            number: number.try_into().unwrap_or(0),
            is_exact: true,
        }))
    }

    fn own_path(&mut self, index: u64) -> Result<Option<Rc<str>>, Damage> {
        let header = self.program.header();
        let Some(file) = header.file(index) else {
            return Ok(None);
        };
        let name = self.unit.attr_string(file.path_name())?.to_string_lossy();
        let folder = match file.directory(header) {
            Some(folder) => self.unit.attr_string(folder)?.to_string_lossy(),
            None => "".into(),
        };
        if folder.len() + name.len() > limits::SOURCE_PATH_BYTES {
            return Err(Damage("a file's path is too long".into()));
        }
        self.budget.spend(folder.len() + name.len())?;
        Ok(self.own_files.path_of(&folder, &name).map(Rc::from))
    }
}

/// The work that reading may still cause, in about bytes.
struct Budget(usize);

impl Budget {
    fn spend(&mut self, work: usize) -> Result<(), Damage> {
        let Some(rest) = self.0.checked_sub(work) else {
            return Err(Damage("it repeats itself beyond reason".into()));
        };
        self.0 = rest;
        Ok(())
    }
}

/// Why the debug information cannot be read.
struct Damage(String);

impl From<gimli::Error> for Damage {
    fn from(error: gimli::Error) -> Self {
        Self(error.to_string())
    }
}
