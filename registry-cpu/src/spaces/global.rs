//! Global memory during one run of a launch: its regions, and all that has been done to them.

use std::ops::Range;
use std::sync::Arc;

use fnv::FnvHashMap;

use super::regions::Regions;
use super::request::{Atomic, Request};
use crate::checks::history::History;
use crate::checks::order::{AccessKind, Knowledge, Mark};
use crate::checks::shadow::{Access, PAGE_SIZE, Page, pages_of};
use crate::fault::{Fault, Result};
use crate::wave::{Wave, lanes};

/// A page of a region.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PageId(u64);

impl PageId {
    /// No region has as many as 2⁴⁰ pages.
    pub fn new(region: usize, page: usize) -> Self {
        Self((region as u64) << 40 | page as u64)
    }

    pub fn region(self) -> usize {
        (self.0 >> 40) as usize
    }

    /// Where it starts in its region.
    pub fn start(self) -> usize {
        (self.0 & ((1 << 40) - 1)) as usize * PAGE_SIZE
    }
}

/// A page that has been touched.
#[derive(Default)]
struct Touched {
    shadow: Page,
    /// What it held before the launch, once it has been written.
    original: Vec<u8>,
}

/// For each page that a run has written, the bytes that it left there.
pub type Written = FnvHashMap<PageId, Box<[Option<u8>; PAGE_SIZE]>>;

pub struct GlobalMemory<'m> {
    pub regions: Regions<'m>,
    /// Read-only regions have no pages here, since nothing can race in them.
    pages: FnvHashMap<PageId, Touched>,
    pub history: History,
    allows_races: bool,
    /// How many writes there have been.
    pub changes: u64,
}

/// A race, and the first byte of it in its region.
pub type Race = (Box<Fault>, usize);

impl<'m> GlobalMemory<'m> {
    pub fn new(regions: Regions<'m>, history: History, allows_races: bool) -> Self {
        Self {
            regions,
            pages: FnvHashMap::default(),
            history,
            allows_races,
            changes: 0,
        }
    }

    /// Checks an access to `range` of a writable region for races, and remembers it. A write also
    /// puts `new` there.
    pub fn access(
        &mut self,
        region: usize,
        range: Range<usize>,
        mark: Mark,
        knowledge: &Knowledge,
        new: &[u8],
    ) -> std::result::Result<(), Race> {
        let name = self.regions.all[region].name;
        let bytes = self.regions.all[region].bytes.writable();
        let history = Some(&mut self.history);
        let mut access = Access {
            mark,
            knowledge,
            history,
            allows_races: self.allows_races,
        };
        for (page, part) in pages_of(range.clone()) {
            let start = page * PAGE_SIZE;
            let touched = self.pages.entry(PageId::new(region, page)).or_default();
            let new_in =
                |part: Range<usize>| &new[start + part.start - range.start..][..part.len()];
            if mark.kind.writes() && touched.original.is_empty() {
                touched.original = bytes[start..bytes.len().min(start + PAGE_SIZE)].to_vec();
            }
            let is_unchanged = |cell: Range<usize>| bytes[start..][cell.clone()] == *new_in(cell);
            if let Err(conflict) = touched
                .shadow
                .record(part.clone(), &mut access, is_unchanged)
            {
                let offset = start + conflict.offset;
                return Err((conflict.fault(mark, page, name), offset));
            }
            if mark.kind.writes() {
                bytes[start..][part.clone()].copy_from_slice(new_in(part));
                self.changes += 1;
            }
        }
        Ok(())
    }

    pub fn note_store(&mut self, write: Mark, knowledge: &Arc<Knowledge>) {
        self.history.note_store(write, knowledge);
    }

    /// Whether a block with the number `first` or a later one has written any of `range`.
    pub fn is_written_since(&self, region: usize, range: Range<usize>, first: u32) -> bool {
        pages_of(range).any(|(page, part)| {
            let touched = self.pages.get(&PageId::new(region, page));
            touched.is_some_and(|touched| {
                touched
                    .shadow
                    .writes(part)
                    .any(|(_, write)| write.block >= first)
            })
        })
    }

    fn last_write(&self, region: usize, offset: usize) -> Mark {
        let touched = self.pages.get(&PageId::new(region, offset / PAGE_SIZE));
        touched.map_or_else(Mark::default, |touched| {
            touched.shadow.last_write(offset % PAGE_SIZE)
        })
    }

    /// The wave learns what was released where its lanes have read, all in one region.
    pub fn acquire(&mut self, wave: &mut Wave, request: Request<'_>, region: usize) {
        let base = self.regions.all[region].address;
        let mut learnt = Mark::default();
        for lane in lanes(request.lanes) {
            let write = self.last_write(region, request.offset(lane, base));
            // The lanes of one store release the same, wherever each of them wrote.
            if (write != learnt || !write.kind.is_store())
                && let Some(release) = self.history.release_of(request.addresses[lane], write)
            {
                self.history.acquire(&mut wave.clock, release);
            }
            learnt = write;
        }
    }

    /// Does an atomic operation whose lanes are all in one region. Returns whether it changed anything.
    pub fn update(
        &mut self,
        wave: &mut Wave,
        request: Request<'_>,
        region: usize,
        atomic: &mut Atomic<'_>,
    ) -> Result<bool> {
        let base = self.regions.all[region].address;
        let write = wave.mark(request.kind);
        let read = wave.mark(atomic.as_read);
        // For each place, the release that the instruction found there and whether it changed that.
        let mut places = Vec::new();
        for lane in lanes(request.lanes) {
            let (address, offset) = (request.addresses[lane], request.offset(lane, base));
            let range = offset..offset + request.size;
            let earlier = self.last_write(region, offset);
            let new = atomic.apply(lane, &self.regions.all[region].bytes[range.clone()]);
            if earlier != write {
                places.push((
                    address,
                    self.history.release_of(address, earlier),
                    new.is_some(),
                ));
            }
            let knowledge = &wave.clock.knowledge;
            let checked = match new {
                Some(new) => self.access(region, range, write, knowledge, &new[..request.size]),
                None if read.kind == AccessKind::Poll => Ok(()),
                None => self.access(region, range, read, knowledge, &[]),
            };
            checked.map_err(|(fault, _)| fault.in_lane(lane))?;
        }
        if atomic.returns {
            for release in places.iter().filter_map(|(_, release, _)| *release) {
                self.history.acquire(&mut wave.clock, release);
            }
        }
        places.retain(|(_, _, has_changed)| *has_changed);
        for &(address, previous, _) in &places {
            self.history
                .release(address, write, &wave.clock.knowledge, previous);
        }
        Ok(!places.is_empty())
    }

    /// Puts back what memory held before the run, and returns what the run had written.
    pub fn undo(mut self) -> Written {
        let mut written = Written::default();
        for (id, touched) in self
            .pages
            .iter()
            .filter(|(_, touched)| !touched.original.is_empty())
        {
            let bytes = &mut self.regions.all[id.region()].bytes.writable()[id.start()..];
            let mut left = Box::new([None; PAGE_SIZE]);
            for offset in touched
                .shadow
                .writes(0..PAGE_SIZE)
                .flat_map(|(range, _)| range)
            {
                left[offset] = Some(std::mem::replace(
                    &mut bytes[offset],
                    touched.original[offset],
                ));
            }
            written.insert(*id, left);
        }
        written
    }
}
