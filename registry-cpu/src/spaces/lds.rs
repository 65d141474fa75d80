//! A block's LDS, which is its `__shared__` memory.

use std::ops::Range;
use std::sync::Arc;

use super::out_of_bounds;
use super::request::{Atomic, Column, Request, Span, SpanBytes};
use crate::checks::order::{AccessKind, Knowledge, MOST_WAVES, Mark};
use crate::checks::shadow::{Access, PAGE_SIZE, Page, pages_of};
use crate::fault::{Fault, FaultKind, Result};
use crate::wave::{POISON, Wave, lanes};

pub const NAME: &str = "LDS (`__shared__` memory)";

/// More reads than this are not put off.
const MOST_PUT_OFF: usize = 2048;

pub struct Lds {
    bytes: Vec<u8>,
    /// A one for each byte that nothing has written.
    unset: Vec<u8>,
    /// All bytes before this one are set.
    first_unset: usize,
    pages: Vec<Page>,
    allows_races: bool,
    /// For each wave, the time of its last write.
    last_writes: [u32; MOST_WAVES],
    /// Reads that came after all writes so far. They matter only if another write comes before the
    /// next barrier, which is rare, so they are not in `pages` until then.
    put_off: Vec<PutOff>,
    /// What all waves knew at the last barrier.
    at_barrier: Arc<Knowledge>,
    /// All that read-modify-writes have released. It is not kept apart by address.
    released: Knowledge,
    /// What each wave knew at its last store, which a poll may show to have been a release.
    known_at_stores: [Option<Arc<Knowledge>>; MOST_WAVES],
    /// The loads straight into LDS that may not have arrived.
    arriving: Vec<Arriving>,
}

struct PutOff {
    mark: Mark,
    lanes: u64,
    size: usize,
    addresses: [u64; 64],
}

struct Arriving {
    load: Mark,
    /// The load's number among those of its wave.
    number: u64,
    range: Range<usize>,
}

impl Lds {
    pub fn new(size: usize, allows_races: bool) -> Self {
        Self {
            bytes: vec![POISON; size],
            unset: vec![1; size],
            first_unset: 0,
            pages: vec![Page::default(); size.div_ceil(PAGE_SIZE)],
            allows_races,
            last_writes: [0; MOST_WAVES],
            put_off: Vec::new(),
            at_barrier: Arc::default(),
            released: Knowledge::default(),
            known_at_stores: Default::default(),
            arriving: Vec::new(),
        }
    }

    /// Makes it a new block's.
    pub fn reset(&mut self) {
        self.bytes.fill(POISON);
        self.unset.fill(1);
        self.first_unset = 0;
        self.pages.iter_mut().for_each(Page::clear);
        self.last_writes = [0; MOST_WAVES];
        self.put_off.clear();
        self.at_barrier = Arc::default();
        self.released = Knowledge::default();
        self.known_at_stores = Default::default();
        self.arriving.clear();
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Every wave will know `opened` before its next access.
    pub fn pass_barrier(&mut self, opened: &Arc<Knowledge>) {
        self.put_off
            .retain(|read| read.mark.time > opened.times[usize::from(read.mark.wave)]);
        self.at_barrier = Arc::clone(opened);
    }

    /// Checks that an access lies within LDS, and reads nothing that is still on its way there.
    pub fn check_bounds(&self, request: Request<'_>) -> Result<()> {
        if let Some(lane) = lanes(request.lanes_outside(0, self.bytes.len())).next() {
            let offset = (request.addresses[lane] as i32).into();
            return Err(out_of_bounds(request, offset, NAME, self.bytes.len()).in_lane(lane));
        }
        if !self.arriving.is_empty() && !request.kind.is_store() {
            self.check_arrived(request)?;
        }
        Ok(())
    }

    /// Gives the bytes of an access that nothing has set the value that `filling` says, for a lane
    /// that finds none set or some. Returns the first such lane and byte.
    pub fn fill_unset(
        &mut self,
        request: Request<'_>,
        filling: impl Fn(bool) -> u8,
    ) -> Option<(usize, usize)> {
        let set = self.first_unset;
        if set == self.bytes.len()
            || request.lanes_outside(0, set) == 0
            || !request.finds_nonzero(&self.unset)
        {
            return None;
        }
        let mut first = None;
        for lane in lanes(request.lanes) {
            let range = request.offset(lane, 0)..request.offset(lane, 0) + request.size;
            let byte = filling(!self.unset[range.clone()].contains(&0));
            for offset in range.filter(|&offset| self.unset[offset] != 0) {
                self.bytes[offset] = byte;
                first = first.or(Some((lane, offset)));
            }
        }
        first
    }

    pub fn load(
        &mut self,
        wave: &mut Wave,
        request: Request<'_>,
        columns: &mut [Column],
    ) -> Result<()> {
        request.gather(&self.bytes, 0, columns);
        if request.kind == AccessKind::Poll {
            self.acquire(wave, request);
            return Ok(());
        }
        let mark = wave.mark(request.kind);
        let knowledge = &wave.clock.knowledge;
        if request.kind == AccessKind::Read && self.follows_all_writes(mark, knowledge) {
            if self.put_off.len() == MOST_PUT_OFF {
                self.record_put_off();
            }
            let Request {
                lanes,
                size,
                addresses,
                ..
            } = request;
            self.put_off.push(PutOff {
                mark,
                lanes,
                size,
                addresses: *addresses,
            });
            return Ok(());
        }
        // A cell keeps the first of its reads, so those that were put off must get there first.
        self.record_put_off();
        request
            .spans(0)
            .try_for_each(|span| self.record(request, &span, mark, knowledge, &[]))?;
        if request.kind == AccessKind::VolatileRead {
            self.acquire(wave, request);
        }
        Ok(())
    }

    /// With `is_arriving`, the data is that of the wave's next load, and is not there before that is.
    pub fn store(
        &mut self,
        wave: &mut Wave,
        request: Request<'_>,
        columns: &[Column],
        room: &mut SpanBytes,
        is_arriving: bool,
    ) -> Result<()> {
        let mark = self.begin_write(wave, request.kind);
        let knowledge = &wave.clock.knowledge;
        let known = &mut self.known_at_stores[usize::from(mark.wave)];
        if !known
            .as_ref()
            .is_some_and(|known| Arc::ptr_eq(known, knowledge))
        {
            *known = Some(Arc::clone(knowledge));
        }
        for span in request.spans(0) {
            let new = &mut room[..span.range.len()];
            request.scatter(&span, 0, columns, new);
            self.record(request, &span, mark, knowledge, new)?;
            self.write(span.range.start, new);
            if is_arriving {
                self.arriving.push(Arriving {
                    load: mark,
                    number: wave.waits.next_load(),
                    range: span.range,
                });
            }
        }
        Ok(())
    }

    /// Returns whether it changed anything.
    pub fn update(
        &mut self,
        wave: &mut Wave,
        request: Request<'_>,
        mut atomic: Atomic<'_>,
    ) -> Result<bool> {
        let write = self.begin_write(wave, request.kind);
        let mut has_changed = false;
        for lane in lanes(request.lanes) {
            let offset = request.offset(lane, 0);
            let span = Span {
                range: offset..offset + request.size,
                lanes: 1 << lane,
            };
            let earlier = self.last_write(offset);
            let new = atomic.apply(lane, &self.bytes[span.range.clone()]);
            if new.is_some() || !atomic.returns {
                self.record(request, &span, write, &wave.clock.knowledge, &[])?;
            }
            if let Some(new) = new {
                self.write(offset, &new[..request.size]);
                has_changed = true;
            }
            if atomic.returns && earlier != write {
                self.learn_from(wave, earlier);
            }
        }
        self.released.join(&wave.clock.knowledge);
        self.released.add(write.wave, write.time);
        Ok(has_changed)
    }

    fn begin_write(&mut self, wave: &mut Wave, kind: AccessKind) -> Mark {
        let mark = wave.mark(kind);
        if self.put_off.iter().any(|read| read.mark.wave != mark.wave) {
            self.record_put_off();
        }
        self.last_writes[usize::from(mark.wave)] = mark.time;
        mark
    }

    #[inline]
    fn write(&mut self, offset: usize, new: &[u8]) {
        let range = offset..offset + new.len();
        self.bytes[range.clone()].copy_from_slice(new);
        if range.end > self.first_unset {
            self.unset[range.clone()].fill(0);
            if range.contains(&self.first_unset) {
                let later = self.unset[range.end..].iter().position(|&unset| unset != 0);
                self.first_unset = later.map_or(self.unset.len(), |later| range.end + later);
            }
        }
    }

    #[inline]
    fn follows_all_writes(&self, mark: Mark, knowledge: &Knowledge) -> bool {
        let is_unknown = |wave: usize| self.last_writes[wave] > knowledge.times[wave];
        let unknown: u32 = (0..MOST_WAVES)
            .map(|wave| u32::from(is_unknown(wave)))
            .sum();
        unknown == u32::from(is_unknown(mark.wave.into()))
    }

    /// Checks the span for races. `new` is what a store writes there.
    #[inline]
    fn record(
        &mut self,
        request: Request<'_>,
        span: &Span,
        mark: Mark,
        knowledge: &Knowledge,
        new: &[u8],
    ) -> Result<()> {
        let mut access = Access {
            mark,
            knowledge,
            history: None,
            allows_races: self.allows_races,
        };
        for (page, range) in pages_of(span.range.clone()) {
            let start = page * PAGE_SIZE;
            let is_unchanged = |cell: Range<usize>| {
                self.bytes[start..][cell.clone()]
                    == new[start + cell.start - span.range.start..][..cell.len()]
            };
            if let Err(conflict) = self.pages[page].record(range, &mut access, is_unchanged) {
                let lane = request.lane_touching(span, 0, start + conflict.offset);
                return Err(conflict.fault(mark, page, NAME).in_lane(lane));
            }
        }
        Ok(())
    }

    fn record_put_off(&mut self) {
        for PutOff {
            mark,
            lanes,
            size,
            addresses,
        } in &self.put_off
        {
            let request = Request {
                addresses,
                lanes: *lanes,
                size: *size,
                kind: mark.kind,
            };
            // They race with no write so far, and so are only remembered.
            let mut access = Access {
                mark: *mark,
                knowledge: &self.at_barrier,
                history: None,
                allows_races: true,
            };
            for (page, range) in request.spans(0).flat_map(|span| pages_of(span.range)) {
                let _ = self.pages[page].record(range, &mut access, |_| false);
            }
        }
        self.put_off.clear();
    }

    fn last_write(&self, offset: usize) -> Mark {
        self.pages[offset / PAGE_SIZE].last_write(offset % PAGE_SIZE)
    }

    fn acquire(&self, wave: &mut Wave, request: Request<'_>) {
        for lane in lanes(request.lanes) {
            self.learn_from(wave, self.last_write(request.offset(lane, 0)));
        }
    }

    /// A wave's accesses to LDS are done in order, so a write there releases all before it.
    fn learn_from(&self, wave: &mut Wave, write: Mark) {
        let clock = &mut wave.clock;
        if write.kind.is_read_modify_write() {
            clock.learn(&self.released);
        } else if write.wave != clock.wave
            && write.time > clock.knowledge.times[usize::from(write.wave)]
        {
            let knowledge = Arc::make_mut(&mut clock.knowledge);
            knowledge.add(write.wave, write.time);
            if let Some(known) = &self.known_at_stores[usize::from(write.wave)] {
                knowledge.join(known);
            }
        }
    }

    #[inline]
    pub fn forget_finished_loads(&mut self, wave: &Wave) {
        self.arriving.retain(|it| {
            it.load.wave != wave.clock.wave || !wave.waits.has_finished_load(it.number)
        });
    }

    #[cold]
    fn check_arrived(&self, request: Request<'_>) -> Result<()> {
        for span in request.spans(0) {
            for Arriving { load, range, .. } in &self.arriving {
                let offset = range.start.max(span.range.start);
                if offset < range.end.min(span.range.end) {
                    let cause = format!(
                        "it reads offset {offset} of {NAME}, which a load may still be filling"
                    );
                    let lane = request.lane_touching(&span, 0, offset);
                    return Err(Fault::new(FaultKind::MissingWait, cause)
                        .in_lane(lane)
                        .after(*load));
                }
            }
        }
        Ok(())
    }
}
