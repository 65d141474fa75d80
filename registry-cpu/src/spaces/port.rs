//! Takes one instruction's requests to their spaces.

use super::global::GlobalMemory;
use super::log::{Log, Outlook};
use super::regions::Regions;
use super::request::{Atomic, Column, Request, SpanBytes};
use super::{lds, out_of_bounds};
use crate::checks::order::AccessKind;
use crate::code::{Idleness, Stop};
use crate::fault::{Fault, FaultKind};
use crate::printing::Hostcall;
use crate::run::{Dispatch, Shared};
use crate::wave::Wave;

/// A block whose log has this many bytes waits for its turn.
const LARGEST_LOG: usize = 8 << 20;

type Result<T = ()> = std::result::Result<T, Stop>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    Stack,
}

/// How a block reaches global memory.
pub enum GlobalAccess<'a, 'm> {
    /// All earlier blocks have had their turn.
    InTurn(&'a mut GlobalMemory<'m>),
    /// It runs beside earlier blocks.
    Ahead(Outlook<'a, 'm>, &'a mut Log),
}

impl<'m> GlobalAccess<'_, 'm> {
    fn regions(&self) -> &Regions<'m> {
        match self {
            Self::InTurn(memory) => &memory.regions,
            Self::Ahead(outlook, _) => outlook.regions,
        }
    }

    fn in_turn(&mut self) -> Result<&mut GlobalMemory<'m>> {
        match self {
            Self::InTurn(memory) => Ok(memory),
            Self::Ahead(..) => Err(Stop::NeedsTurn),
        }
    }
}

/// An instruction that gets [`Stop::NeedsTurn`] is run again, so it asks global memory first.
pub struct Port<'p, 'a, 'm> {
    pub wave: &'p mut Wave,
    pub block: &'p mut Shared,
    pub global: &'p mut GlobalAccess<'a, 'm>,
    pub dispatch: &'p Dispatch<'p>,
    pub room: &'p mut SpanBytes,
    /// Set once the wave has shown that it is waiting.
    pub idleness: Option<Idleness>,
}

impl Port<'_, '_, '_> {
    /// How the instruction ends, once its results are in their registers.
    pub fn finish(self) -> Result {
        self.idleness
            .map_or(Ok(()), |idleness| Err(Stop::Idle(idleness)))
    }

    pub fn load(&mut self, space: Space, request: Request<'_>, columns: &mut [Column]) -> Result {
        match space {
            Space::Global if Hostcall::is_meant_by(request) => {
                return Ok(self.wave.hostcall().load(request, columns)?);
            }
            Space::Global => self.load_global(request, columns)?,
            Space::Lds => {
                self.prepare_lds(request)?;
                self.block.lds.load(self.wave, request, columns)?;
            }
            Space::Stack => return Ok(self.wave.stack.load(request, columns)?),
        }
        if matches!(request.kind, AccessKind::AtomicRead | AccessKind::Poll) {
            self.note_poll(space, request);
        }
        Ok(())
    }

    pub fn store(&mut self, space: Space, request: Request<'_>, columns: &[Column]) -> Result {
        match space {
            Space::Global if Hostcall::is_meant_by(request) => {
                return Ok(self.wave.hostcall().store(request, columns)?);
            }
            Space::Global => self.store_global(request, columns)?,
            Space::Lds => self.store_lds(request, columns, false)?,
            Space::Stack => return Ok(self.wave.stack.store(request, columns)?),
        }
        if request.kind != AccessKind::AtomicWrite
            && !self.dispatch.launch.allows_races
            && let Some(lanes) = request.clashing_lanes(columns)
        {
            return Err(self.clash(space, request, lanes).into());
        }
        Ok(())
    }

    /// With `is_arriving`, the data comes straight from a load.
    pub fn store_lds(
        &mut self,
        request: Request<'_>,
        columns: &[Column],
        is_arriving: bool,
    ) -> Result {
        let request = Request {
            kind: AccessKind::MaybeAtomicWrite,
            ..request
        };
        self.keep_in_step();
        let is_arriving = is_arriving && !self.dispatch.trusts_timing;
        let lds = &mut self.block.lds;
        lds.check_bounds(request)?;
        lds.forget_finished_loads(self.wave);
        Ok(lds.store(self.wave, request, columns, self.room, is_arriving)?)
    }

    pub fn update(&mut self, space: Space, request: Request<'_>, mut atomic: Atomic<'_>) -> Result {
        let returns = atomic.returns;
        let mut has_changed = false;
        match space {
            Space::Global if Hostcall::is_meant_by(request) => {
                let printed = &mut self.block.printed;
                return Ok(self.wave.hostcall().update(request, atomic, printed)?);
            }
            Space::Global => {
                self.global.in_turn()?;
                self.block.talks_to_grid = true;
                let mut left = request;
                while left.lanes != 0 {
                    let (region, part) = self.next_part(&mut left)?;
                    has_changed |=
                        self.global
                            .in_turn()?
                            .update(self.wave, part, region, &mut atomic)?;
                }
                self.block.changes += u64::from(has_changed);
            }
            Space::Lds => {
                self.prepare_lds(request)?;
                has_changed = self.block.lds.update(self.wave, request, atomic)?;
            }
            Space::Stack => {
                return Err(
                    Fault::new(FaultKind::Unsupported, "an atomic operation on the stack").into(),
                );
            }
        }
        if returns && !has_changed {
            self.note_poll(space, request);
        }
        Ok(())
    }

    /// Fills `bytes` for a scalar load. Compilers widen those past the end of their data, where
    /// alignment shows that no GPU faults, so only the first byte must be there, and only those that
    /// are meant can race.
    pub fn load_scalar(
        &mut self,
        address: u64,
        bytes: &mut [u8],
        kind: AccessKind,
        meant_size: impl FnOnce() -> usize,
    ) -> Result {
        let addresses = &[address; 64];
        let request = Request {
            addresses,
            lanes: 1,
            size: bytes.len(),
            kind,
        };
        if Hostcall::is_meant_by(request) {
            return Ok(self.wave.hostcall().load_scalar(request, bytes)?);
        }
        let regions = self.global.regions();
        let (number, _) = regions.first_of(match regions.holding(address) {
            Some(_) => Request { size: 1, ..request },
            None => request,
        })?;
        self.block.note_region(self.wave.at, number);
        let region = &regions.all[number];
        let offset = request.offset(0, region.address);
        let size = bytes.len().min(region.bytes.len() - offset);
        bytes[..size].copy_from_slice(&region.bytes[offset..][..size]);
        if size < bytes.len() {
            bytes[size..].fill(self.dispatch.filling.byte(self.wave.at, true));
            let fault = || out_of_bounds(request, offset as i64, region.name, region.bytes.len());
            self.block
                .doubts
                .add(self.wave.at, || self.dispatch.locate(fault(), self.wave));
        }
        if region.bytes.is_writable() {
            let size = size.min(meant_size());
            self.note_reads(Request { size, ..request }, number)?;
        }
        if kind != AccessKind::Read {
            self.note_poll(Space::Global, request);
        }
        Ok(())
    }

    fn note_poll(&mut self, space: Space, request: Request<'_>) {
        if self
            .wave
            .polls_again(request.addresses[request.first_lane()])
        {
            self.idleness = Some(if space == Space::Lds {
                Idleness::OnBlock
            } else {
                Idleness::OnGrid
            });
        }
    }

    /// Ends the wave's turn after this access to LDS, if the kernel counts on waves in step.
    fn keep_in_step(&mut self) {
        if self.dispatch.trusts_timing {
            self.idleness.get_or_insert(Idleness::OnBlock);
        }
    }

    /// Checks an access that reads LDS, and gives a value to the bytes that have none.
    fn prepare_lds(&mut self, request: Request<'_>) -> Result {
        self.keep_in_step();
        let (lds, at) = (&mut self.block.lds, self.wave.at);
        lds.forget_finished_loads(self.wave);
        lds.check_bounds(request)?;
        let filling = |is_whole| self.dispatch.filling.byte(at, is_whole);
        if let Some((lane, offset)) = lds.fill_unset(request, filling) {
            self.block.doubts.add(at, || {
                let cause = format!(
                    "it reads offset {offset} of {}, which nothing has set, and the results depend on it",
                    lds::NAME
                );
                self.dispatch.locate(Fault::new(FaultKind::NeverWritten, cause).in_lane(lane), self.wave)
            });
        }
        Ok(())
    }

    /// Takes from `left` the lanes that lie in the region of its first.
    fn next_part<'r>(&mut self, left: &mut Request<'r>) -> Result<(usize, Request<'r>)> {
        let (region, lanes) = self.global.regions().first_of(*left)?;
        self.block.note_region(self.wave.at, region);
        left.lanes &= !lanes;
        Ok((region, left.only(lanes)))
    }

    fn load_global(&mut self, mut left: Request<'_>, columns: &mut [Column]) -> Result {
        while left.lanes != 0 {
            let (number, part) = self.next_part(&mut left)?;
            let region = &self.global.regions().all[number];
            part.gather(&region.bytes, region.address, columns);
            self.note_reads(part, number)?;
        }
        Ok(())
    }

    fn note_reads(&mut self, request: Request<'_>, number: usize) -> Result {
        let region = &self.global.regions().all[number];
        if !region.bytes.is_writable() {
            return Ok(());
        }
        let base = region.address;
        let mark = self.wave.mark(request.kind);
        let knowledge = &self.wave.clock.knowledge;
        match self.global {
            GlobalAccess::Ahead(outlook, log) => {
                let is_contended = outlook.contended.contains(&mark.address);
                if request.kind != AccessKind::Read || is_contended || log.size() > LARGEST_LOG {
                    return Err(Stop::NeedsTurn);
                }
                log.begin(number, mark, knowledge);
                for span in request.spans(base) {
                    if log.has_written(number, span.range.clone()) {
                        return Err(Stop::NeedsTurn);
                    }
                    log.add(number, span.range, &[]);
                }
            }
            GlobalAccess::InTurn(memory) => {
                for span in request
                    .spans(base)
                    .filter(|_| request.kind != AccessKind::Poll)
                {
                    let checked = memory.access(number, span.range.clone(), mark, knowledge, &[]);
                    checked.map_err(|(fault, offset)| {
                        fault.in_lane(request.lane_touching(&span, base, offset))
                    })?;
                }
                if request.kind != AccessKind::Read {
                    self.block.talks_to_grid = true;
                    memory.acquire(self.wave, request, number);
                }
            }
        }
        Ok(())
    }

    fn store_global(&mut self, mut left: Request<'_>, columns: &[Column]) -> Result {
        if matches!(self.global, GlobalAccess::Ahead(_, log) if log.size() > LARGEST_LOG) {
            return Err(Stop::NeedsTurn);
        }
        let mark = self.wave.mark(left.kind);
        self.block.changes += 1;
        while left.lanes != 0 {
            let (number, part) = self.next_part(&mut left)?;
            let base = self.global.regions().all[number].address;
            let knowledge = &self.wave.clock.knowledge;
            match self.global {
                GlobalAccess::Ahead(_, log) => log.begin(number, mark, knowledge),
                GlobalAccess::InTurn(memory) => memory.note_store(mark, knowledge),
            }
            for span in part.spans(base) {
                let new = &mut self.room[..span.range.len()];
                part.scatter(&span, base, columns, new);
                match self.global {
                    GlobalAccess::Ahead(_, log) => log.add(number, span.range, new),
                    GlobalAccess::InTurn(memory) => {
                        let checked =
                            memory.access(number, span.range.clone(), mark, knowledge, new);
                        checked.map_err(|(fault, offset)| {
                            fault.in_lane(part.lane_touching(&span, base, offset))
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn clash(&self, space: Space, request: Request<'_>, [first, second]: [usize; 2]) -> Box<Fault> {
        let address = request.addresses[second];
        let regions = self.global.regions();
        let (offset, place) = match regions.holding(address).map(|number| &regions.all[number]) {
            Some(region) if space == Space::Global => (address - region.address, region.name),
            _ => (address, lds::NAME),
        };
        let other = self.dispatch.thread_of(self.wave.clock.wave, first);
        let cause = format!(
            "it writes offset {offset} of {place}, and thread {other:?} writes another value there at the same time"
        );
        Fault::new(FaultKind::Race, cause).in_lane(second)
    }
}
