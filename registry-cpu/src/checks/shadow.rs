//! The last accesses to each place in memory, against which a new one is checked for a race.

use std::ops::Range;

use super::history::History;
use super::order::{AccessKind, Knowledge, Mark};
use crate::fault::{Fault, FaultKind};

/// The bytes of memory that one [`Page`] stands for.
pub const PAGE_SIZE: usize = 256;

/// The parts of `range` in each page: the page's number, and the bytes of it.
#[inline]
pub fn pages_of(range: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    (range.start / PAGE_SIZE..range.end.div_ceil(PAGE_SIZE)).map(move |page| {
        let start = page * PAGE_SIZE;
        (
            page,
            range.start.max(start) - start..range.end.min(start + PAGE_SIZE) - start,
        )
    })
}

/// The accesses to some bytes that have always been touched together.
#[derive(Clone, Copy, Default)]
struct Cell {
    write: Mark,
    /// One more access that a write must come after: a read, or a write before an atomic `write`.
    /// Waves run one after another, so of several that nothing orders, the first is kept.
    other: Mark,
}

/// Its cells are as large as the accesses so far allow, so a wave's coalesced access takes one.
#[derive(Clone)]
pub struct Page {
    /// The bytes of a cell, as a power of two.
    cell_bits: u32,
    cells: Vec<Cell>,
}

/// A new access, and what is known to come before it.
pub struct Access<'a> {
    pub mark: Mark,
    pub knowledge: &'a Knowledge,
    pub history: Option<&'a mut History>,
    pub allows_races: bool,
}

/// An earlier access that races with a new one.
pub struct Conflict {
    /// The first byte that both touch.
    pub offset: usize,
    pub earlier: Mark,
}

impl Default for Page {
    fn default() -> Self {
        Self {
            cell_bits: PAGE_SIZE.trailing_zeros(),
            cells: Vec::new(),
        }
    }
}

impl Page {
    pub fn clear(&mut self) {
        self.cell_bits = PAGE_SIZE.trailing_zeros();
        self.cells.clear();
    }

    /// The last write of the byte at `offset`.
    pub fn last_write(&self, offset: usize) -> Mark {
        self.cells
            .get(offset >> self.cell_bits)
            .map_or_else(Mark::default, |cell| cell.write)
    }

    /// The writes that touch `range`, with all the bytes of each.
    pub fn writes(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Mark)> {
        let size = 1 << self.cell_bits;
        let indexes = range.start / size..range.end.div_ceil(size).min(self.cells.len());
        let writes =
            indexes.map(move |index| (index * size..(index + 1) * size, self.cells[index].write));
        writes.filter(|(_, write)| write.exists())
    }

    #[cold]
    fn split(&mut self, cell_bits: u32) {
        let copies = self.cell_bits - cell_bits;
        self.cells.resize(PAGE_SIZE >> cell_bits, Cell::default());
        for index in (0..self.cells.len()).rev() {
            self.cells[index] = self.cells[index >> copies];
        }
        self.cell_bits = cell_bits;
    }

    /// Checks an access to `range`, and remembers it. `is_unchanged` tells whether a store leaves
    /// some bytes of the page as they are.
    #[inline]
    pub fn record(
        &mut self,
        range: Range<usize>,
        access: &mut Access<'_>,
        is_unchanged: impl Fn(Range<usize>) -> bool,
    ) -> Result<(), Conflict> {
        let cell_bits = (range.start | range.end)
            .trailing_zeros()
            .min(self.cell_bits);
        if cell_bits < self.cell_bits || self.cells.is_empty() {
            self.split(cell_bits);
        }
        for index in range.start >> cell_bits..range.end >> cell_bits {
            let cell = &mut self.cells[index];
            let offset = index << cell_bits;
            // If another wave has stored the very same, the order of the two does not matter.
            let is_repeated = || {
                access.mark.kind.is_store()
                    && cell.write.kind.is_store()
                    && !access.follows(cell.write)
                    && is_unchanged(offset..offset + (1 << cell_bits))
            };
            let has_doubt = !access.follows(cell.write) || !access.follows(cell.other);
            if has_doubt && !access.allows_races && !is_repeated() {
                for earlier in [cell.write, cell.other] {
                    if access.races_with(earlier) {
                        return Err(Conflict { offset, earlier });
                    }
                }
            }
            cell.remember(access);
        }
        Ok(())
    }
}

impl Cell {
    #[inline]
    fn remember(&mut self, access: &Access<'_>) {
        let mark = access.mark;
        if !mark.kind.writes() {
            let may_be_over =
                self.other.block != mark.block && !access.knowledge.releases.is_empty();
            let is_stricter = mark.kind == AccessKind::Read && self.other.kind != AccessKind::Read;
            if access.follows(self.other) || may_be_over || is_stricter {
                self.other = mark;
            }
            return;
        }
        self.other = if mark.kind.is_store() {
            Mark::default()
        } else {
            self.kept_beside_atomic(access)
        };
        self.write = mark;
    }

    /// What `other` becomes at a read-modify-write.
    fn kept_beside_atomic(&self, access: &Access<'_>) -> Mark {
        // A block may clear a sum and add to it, but the additions of others must follow that too.
        let is_global = access.history.is_some();
        let is_own_store = |mark: &Mark| mark.kind.is_store() && mark.block == access.mark.block;
        if is_global && let Some(store) = [self.write, self.other].into_iter().find(is_own_store) {
            return store;
        }
        if self.other.kind.is_read_modify_write() && !access.follows(self.other) {
            self.other
        } else if self.write.kind.is_read_modify_write() && !access.follows(self.write) {
            self.write
        } else {
            Mark::default()
        }
    }
}

impl Access<'_> {
    /// Whether it comes after `earlier` by what happened within its block.
    #[inline(always)]
    fn follows(&self, earlier: Mark) -> bool {
        self.knowledge.orders(earlier, self.mark)
    }

    #[inline]
    fn races_with(&mut self, earlier: Mark) -> bool {
        if self.follows(earlier) || !self.mark.kind.races_with(earlier.kind) {
            return false;
        }
        let history = self.history.as_mut();
        !history.is_some_and(|history| history.orders(earlier, self.knowledge))
    }
}

impl Conflict {
    /// The fault of the access `now` to the page with this number of `place`.
    #[cold]
    pub fn fault(self, now: Mark, page: usize, place: &str) -> Box<Fault> {
        let offset = page * PAGE_SIZE + self.offset;
        let (does, did) = (now.kind.verbs()[0], self.earlier.kind.verbs()[1]);
        let (who, remedy) = if self.earlier.block == now.block {
            ("wave", "no barrier")
        } else {
            ("block", "no fence and atomic")
        };
        let cause = format!(
            "it {does} offset {offset} of {place}, which another {who} {did}, and {remedy} lies between the two"
        );
        Fault::new(FaultKind::Race, cause).after(self.earlier)
    }
}
