//! What a block does to global memory while it runs ahead of its turn.
//!
//! It reads memory as it was when its batch began, and only notes its accesses. When its turn
//! comes they are replayed, unless an earlier block of the batch has written what it read.

use std::ops::Range;
use std::sync::Arc;

use fnv::{FnvHashMap, FnvHashSet};

use super::global::{GlobalMemory, PageId};
use super::regions::Regions;
use crate::checks::order::{Knowledge, Mark};
use crate::checks::shadow::pages_of;
use crate::fault::Result;

/// Memory as a batch finds it.
#[derive(Clone, Copy)]
pub struct Outlook<'a, 'm> {
    pub regions: &'a Regions<'m>,
    /// The loads that have read what was out of date, as the first of a loop around a
    /// compare-and-swap does. They probably would again, so they wait for their block's turn.
    pub contended: &'a FnvHashSet<u32>,
}

#[derive(Default)]
pub struct Log {
    instructions: Vec<Instruction>,
    spans: Vec<Range<usize>>,
    /// What the writes among `spans` wrote, one after another.
    data: Vec<u8>,
    /// For each page, the bytes from the first to the last that the block has written.
    written: FnvHashMap<PageId, Range<usize>>,
}

/// The accesses of one instruction to one region.
struct Instruction {
    mark: Mark,
    knowledge: Arc<Knowledge>,
    region: usize,
    /// Where its spans start in the log.
    first_span: usize,
}

impl Log {
    /// About the bytes of memory that it takes.
    pub fn size(&self) -> usize {
        size_of_val(&*self.instructions)
            + size_of_val(&*self.spans)
            + self.data.len()
            + 32 * self.written.len()
    }

    /// Whether the block itself may have written some of `range`, so that memory is out of date.
    pub fn has_written(&self, region: usize, range: Range<usize>) -> bool {
        !self.written.is_empty()
            && pages_of(range).any(|(page, part)| {
                let written = self.written.get(&PageId::new(region, page));
                written.is_some_and(|written| written.start < part.end && part.start < written.end)
            })
    }

    /// Starts an instruction, whose spans follow.
    pub fn begin(&mut self, region: usize, mark: Mark, knowledge: &Arc<Knowledge>) {
        let (knowledge, first_span) = (Arc::clone(knowledge), self.spans.len());
        self.instructions.push(Instruction {
            mark,
            knowledge,
            region,
            first_span,
        });
    }

    /// Adds a span of the last instruction. `new` is what a store writes there.
    pub fn add(&mut self, region: usize, range: Range<usize>, new: &[u8]) {
        if !new.is_empty() {
            self.data.extend_from_slice(new);
            for (page, part) in pages_of(range.clone()) {
                let written = self
                    .written
                    .entry(PageId::new(region, page))
                    .or_insert(part.clone());
                *written = written.start.min(part.start)..written.end.max(part.end);
            }
        }
        self.spans.push(range);
    }

    fn each(&self) -> impl Iterator<Item = (&Instruction, &[Range<usize>])> {
        let ends = self
            .instructions
            .iter()
            .skip(1)
            .map(|next| next.first_span)
            .chain([self.spans.len()]);
        let instructions = self.instructions.iter().zip(ends);
        instructions
            .map(|(instruction, end)| (instruction, &self.spans[instruction.first_span..end]))
    }

    /// The address of an instruction that would not read the same now. The block's batch began with
    /// the block `first`.
    pub fn stale_read(&self, memory: &GlobalMemory<'_>, first: u32) -> Option<u32> {
        let mut reads = self
            .each()
            .filter(|(instruction, _)| !instruction.mark.kind.writes());
        let stale = reads.find(|(instruction, spans)| {
            spans
                .iter()
                .any(|range| memory.is_written_since(instruction.region, range.clone(), first))
        });
        stale.map(|(instruction, _)| instruction.mark.address)
    }

    /// Does the accesses for real. A race that this finds has no site.
    pub fn replay(&self, memory: &mut GlobalMemory<'_>) -> Result<()> {
        let mut data = &self.data[..];
        for (
            Instruction {
                mark,
                knowledge,
                region,
                ..
            },
            spans,
        ) in self.each()
        {
            if mark.kind.writes() {
                memory.note_store(*mark, knowledge);
            }
            for range in spans {
                let new;
                (new, data) = data.split_at(if mark.kind.writes() { range.len() } else { 0 });
                memory
                    .access(*region, range.clone(), *mark, knowledge, new)
                    .map_err(|(fault, _)| fault)?;
            }
        }
        Ok(())
    }
}
