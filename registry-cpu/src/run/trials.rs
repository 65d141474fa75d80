//! Runs a launch as often as its verdict takes.
//!
//! That is nearly always once. But a run can be undone, so the questions that one run leaves open
//! are answered by others: whether bytes with no value changed the results, whether an access that
//! landed in some buffer was meant for another, and whether a forgotten atomic explains a race.

use std::sync::atomic::Ordering;

use fnv::FnvHashSet;

use super::block::Touches;
use super::dispatch::Dispatch;
use super::grid::{self, Outcome};
use super::reach::{Reach, pointer_at};
use crate::checks::history::History;
use crate::checks::shadow::PAGE_SIZE;
use crate::checks::unset::Filling;
use crate::fault::{Fault, FaultKind, Result};
use crate::launch::Launch;
use crate::memory::Bytes;
use crate::module::Kernel;
use crate::printing::Printed;
use crate::spaces::global::{GlobalMemory, Written};
use crate::spaces::regions::{Region, Regions};
use crate::spaces::{ARGUMENTS_ADDRESS, GRID_SYNC_ADDRESS, MOVED_APART, PACKET_ADDRESS};

/// The distance between buffers that have been moved apart: more than any 32-bit index of 8 bytes.
const SPACING: u64 = 1 << 37;

/// The most doubtful instructions that are tried one by one.
const MOST_SUSPECTS: usize = 32;

pub struct Trials<'a, 'm> {
    pub kernel: &'a Kernel,
    pub launch: Launch<'a>,
    pub reach: &'a Reach<'a>,
    /// The bytes of each grant.
    pub bytes: &'a mut [Bytes<'m>],
    /// Gets the text of the one run that counts.
    pub printed: &'a mut Printed,
}

/// How one run differs from the launch itself.
#[derive(Clone, Copy)]
struct Variation<'a> {
    launch: Launch<'a>,
    filling: Filling,
    /// Whether the buffers of the arguments get addresses that lie far apart.
    moves_apart: bool,
    uses_all_cores: bool,
    history_capacity: usize,
}

/// A run that has been undone.
struct Undone {
    outcome: Outcome,
    written: Written,
}

impl Trials<'_, '_> {
    /// A fault for which `is_final` is false is returned at once, as it was found.
    pub fn verdict(&mut self, is_final: impl Fn(&Fault) -> bool) -> Result<()> {
        let mut plain = Variation {
            launch: self.launch,
            filling: Filling::POISON,
            moves_apart: false,
            uses_all_cores: true,
            history_capacity: History::USUAL_CAPACITY,
        };
        let has_neighbours = self.reach.has_neighbours();
        let meant = self.meant_touches(plain);
        let may_have_strayed = |Outcome { touches, .. }: &Outcome| {
            let is_meant = |meant| touches.is_subset(meant) && !mixes_regions(touches);
            has_neighbours || !meant.as_ref().is_none_or(is_meant)
        };
        let is_settled = |it: &Outcome| {
            it.result.is_ok() && it.doubts.list().is_empty() && !may_have_strayed(it)
        };
        let Some(mut first) = self.run(plain, is_settled) else {
            return Ok(());
        };
        let is_race = first
            .fault()
            .is_some_and(|fault| fault.kind == FaultKind::Race);
        if is_race && first.outcome.has_forgotten {
            plain.history_capacity = usize::MAX;
            first = self.try_out(plain);
        }
        if first.fault().is_some_and(|fault| fault.site.is_none()) {
            plain.uses_all_cores = false;
            first = self.try_out(plain);
        }
        self.printed.clone_from(&first.outcome.printed);
        match first.fault() {
            Some(fault) if !is_final(fault) => return first.outcome.result,
            Some(fault)
                if matches!(fault.kind, FaultKind::Unsupported | FaultKind::MissingWait) =>
            {
                return first.outcome.result;
            }
            _ => {}
        }

        // Other values must not make a loop run for much longer, nor races hide what is asked.
        plain.launch.step_limit = self
            .launch
            .step_limit
            .min(4 * first.outcome.most_steps + (1 << 20));
        plain.launch.allows_races = true;
        plain.history_capacity = 0;
        plain.uses_all_cores = true;
        let kind = first.fault().map(|fault| fault.kind);
        if kind != Some(FaultKind::Race) {
            self.resolve_doubts(plain, &first)?;
        }
        if kind.map_or(may_have_strayed(&first.outcome), |kind| {
            kind != FaultKind::OutOfSteps
        }) {
            self.find_stray_access(plain)?;
        }
        first.outcome.result?;
        self.redo(&first.written);
        Ok(())
    }

    /// Fails with the first doubtful read on whose value the results depend.
    fn resolve_doubts(&mut self, plain: Variation<'_>, first: &Undone) -> Result<()> {
        let doubts = first.outcome.doubts.list();
        let Some((_, earliest)) = doubts.first() else {
            return Ok(());
        };
        let mut matters = |filling| {
            let other = self.try_out(Variation { filling, ..plain });
            self.differs(first, &other, filling)
        };
        let Some(filling) = Filling::TRIALS
            .into_iter()
            .find(|&filling| matters(filling))
        else {
            return Ok(());
        };
        let mut suspects = doubts
            .iter()
            .take(if doubts.len() > 1 { MOST_SUSPECTS } else { 0 });
        let culprit = suspects.find(|(address, _)| {
            matters(Filling {
                only_at: Some(*address),
                ..filling
            })
        });
        Err(culprit.map_or(earliest, |(_, fault)| fault).clone())
    }

    fn differs(&self, first: &Undone, other: &Undone, filling: Filling) -> bool {
        if first.fault().is_some() || other.fault().is_some() {
            let place = |fault: &Fault| match fault.kind {
                FaultKind::Stuck | FaultKind::OutOfSteps => None,
                _ => fault.site.clone(),
            };
            return first.fault().map(place) != other.fault().map(place);
        }
        if first.outcome.printed != other.outcome.printed {
            return true;
        }
        let bytes = &self.bytes;
        let pages = first.written.keys().chain(other.written.keys());
        pages
            .filter(|page| page.region() < bytes.len())
            .any(|page| {
                let [ours, theirs] = [first, other].map(|run| run.written.get(page));
                let originals = bytes[page.region()][page.start()..].iter().take(PAGE_SIZE);
                originals.enumerate().any(|(offset, &original)| {
                    let [ours, theirs] = [ours, theirs]
                        .map(|page| page.and_then(|it| it[offset]).unwrap_or(original));
                    !filling.forgives(ours, theirs)
                })
            })
    }

    /// Some of what instructions touch with the buffers far apart, and so not by straying. That
    /// spares most launches a whole run of that kind. `None` if there is no buffer to stray from.
    fn meant_touches(&mut self, plain: Variation<'_>) -> Option<Touches> {
        if self.reach.grants.iter().all(|it| it.pointers.is_empty()) {
            return None;
        }
        let mut apart = Variation {
            moves_apart: true,
            history_capacity: 0,
            ..plain
        };
        apart.launch.allows_races = true;
        Some(self.with_memory(apart, |dispatch, mut memory| {
            let touches = grid::sample(dispatch, &mut memory);
            memory.undo();
            touches
        }))
    }

    /// With the buffers far apart, an access that leaves one lands in no other, and names its own.
    fn find_stray_access(&mut self, plain: Variation<'_>) -> Result<()> {
        match self
            .try_out(Variation {
                moves_apart: true,
                ..plain
            })
            .outcome
            .result
        {
            // Other faults only show that the kernel needs its real addresses.
            Err(fault)
                if fault
                    .clues
                    .stray_address
                    .is_some_and(|it| MOVED_APART.contains(&it)) =>
            {
                Err(fault)
            }
            _ => Ok(()),
        }
    }

    fn try_out(&mut self, variation: Variation<'_>) -> Undone {
        self.run(variation, |_| false).expect("the run is not kept")
    }

    /// Runs the launch, and undoes that unless it `is_kept`.
    fn run(
        &mut self,
        variation: Variation<'_>,
        is_kept: impl Fn(&Outcome) -> bool,
    ) -> Option<Undone> {
        let (outcome, written) = self.with_memory(variation, |dispatch, mut memory| {
            let outcome = grid::run(dispatch, &mut memory, variation.uses_all_cores);
            let steps = outcome.most_steps.saturating_mul(dispatch.blocks.into());
            let module = &dispatch.kernel.module;
            module.steps.fetch_add(steps, Ordering::Relaxed);
            let written = (!is_kept(&outcome)).then(|| memory.undo());
            (outcome, written)
        });
        let Some(written) = written else {
            *self.printed = outcome.printed;
            return None;
        };
        Some(Undone { outcome, written })
    }

    /// Gives `work` all that one run needs.
    fn with_memory<T>(
        &mut self,
        variation: Variation<'_>,
        work: impl FnOnce(&Dispatch<'_>, GlobalMemory<'_>) -> T,
    ) -> T {
        let mut args = variation.launch.args.to_vec();
        let mut regions = Vec::new();
        let mut places = (MOVED_APART.start + SPACING..MOVED_APART.end).step_by(SPACING as usize);
        for (grant, bytes) in self.reach.grants.iter().zip(self.bytes.iter_mut()) {
            let mut region = Region::new(&grant.name, grant.address, bytes.reborrow());
            if variation.moves_apart
                && !grant.pointers.is_empty()
                && let Some(place) = places.next()
            {
                // The low bits stay, for code that looks at alignment.
                region.address = place + grant.address % (1 << 32);
                region.surroundings = SPACING / 2;
                for &offset in &grant.pointers {
                    let pointer = pointer_at(variation.launch.args, offset).unwrap_or(0);
                    let moved = pointer
                        .wrapping_sub(grant.address)
                        .wrapping_add(region.address);
                    args[offset..][..8].copy_from_slice(&moved.to_le_bytes());
                }
            }
            regions.push(region);
        }

        let mut dispatch = Dispatch::new(
            self.kernel,
            Launch {
                args: &args,
                ..variation.launch
            },
            variation.filling,
        );
        dispatch.trusts_timing = self.launch.allows_races;
        let (packet, mut grid_sync) = (dispatch.packet(), dispatch.grid_sync());
        regions.extend([
            Region::new(
                "the arguments",
                ARGUMENTS_ADDRESS,
                Bytes::ReadOnly(&dispatch.segment),
            ),
            Region::new(
                "the dispatch packet",
                PACKET_ADDRESS,
                Bytes::ReadOnly(&packet),
            ),
            Region::new(
                "the grid's barrier",
                GRID_SYNC_ADDRESS,
                Bytes::Writable(&mut grid_sync),
            ),
        ]);
        let history = History::new(variation.history_capacity);
        let memory = GlobalMemory::new(
            Regions::new(regions),
            history,
            variation.launch.allows_races,
        );
        work(&dispatch, memory)
    }

    fn redo(&mut self, written: &Written) {
        for (page, left) in written {
            if let Some(bytes) = self.bytes.get_mut(page.region()) {
                for (byte, left) in bytes.writable()[page.start()..].iter_mut().zip(left.iter()) {
                    *byte = left.unwrap_or(*byte);
                }
            }
        }
    }
}

/// Whether some instruction touched several regions, as one that runs over from one to the next does.
fn mixes_regions(touches: &Touches) -> bool {
    let mut instructions = FnvHashSet::default();
    !touches
        .iter()
        .all(|(instruction, _)| instructions.insert(instruction))
}

impl Undone {
    fn fault(&self) -> Option<&Fault> {
        self.outcome.result.as_ref().err().map(Box::as_ref)
    }
}
