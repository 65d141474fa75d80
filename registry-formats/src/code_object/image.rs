//! A code object as a loader lays it out in memory.

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{PF_W, PF_X, PT_GNU_RELRO, PT_LOAD, ProgramType};

use super::CodeObject;
use super::defects::relocations;
use super::elf::Segment;
use crate::{Error, Result, limits};

/// Where the parts of a loaded code object lie, in bytes from its start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImageLayout {
    /// The bytes that it takes in all.
    pub size: usize,
    /// Its instructions.
    pub code: Range<usize>,
    /// The variables that kernels may write.
    pub variables: Range<usize>,
}

/// What a relocation writes of an address.
#[derive(Clone, Copy)]
pub(super) enum Filling {
    Low,
    High,
    Whole,
}

impl Filling {
    /// AMD's loader applies `R_AMDGPU_ABS32_LO`, `ABS32_HI`, `ABS64`, `ABS32` and `RELATIVE64`.
    pub(super) fn of(relocation_type: u32) -> Option<Self> {
        match relocation_type {
            1 | 6 => Some(Self::Low),
            2 => Some(Self::High),
            3 | 13 => Some(Self::Whole),
            _ => None,
        }
    }

    fn bytes(self) -> Range<usize> {
        match self {
            Self::Low => 0..4,
            Self::High => 4..8,
            Self::Whole => 0..8,
        }
    }
}

impl CodeObject<'_> {
    /// How it lies in memory.
    pub fn image_layout(&self) -> Result<ImageLayout> {
        if self.elf.segments.len() > limits::SEGMENTS {
            return Err(Error::over_limit(
                "the number of segments",
                limits::SEGMENTS,
            ));
        }
        let mut layout = ImageLayout::default();
        // What only relocations write comes first among the writable segments.
        let constants_end = match self.segments_of(PT_GNU_RELRO).next() {
            Some(segment) => segment.range()?.end,
            None => 0,
        };
        for segment in self.segments_of(PT_LOAD) {
            let (range, flags) = (segment.range()?, segment.header.p_flags.get(LE));
            layout.size = layout.size.max(range.end);
            if flags.contains(PF_X) {
                // Only what the file stores can be instructions.
                widen(
                    &mut layout.code,
                    range.start..range.start + segment.data.len(),
                );
            } else if flags.contains(PF_W) && range.end > constants_end {
                widen(
                    &mut layout.variables,
                    range.start.max(constants_end)..range.end,
                );
            }
        }
        if layout.code.len() > 4 * self.elf.size {
            return Err(Error::damaged("the segments of code lie far apart"));
        }
        Ok(layout)
    }

    fn segments_of(&self, kind: ProgramType) -> impl Iterator<Item = &Segment<'_>> {
        let segments = self.elf.segments.iter();
        segments.filter(move |segment| segment.header.p_type.get(LE) == kind)
    }

    /// Copies its segments into `image`, and relocates them for the address `base`. `image` must
    /// be zeros, of the size that [`Self::image_layout`] gives.
    pub fn load_into(&self, image: &mut [u8], base: u64) -> Result<()> {
        let outside = |what| Error::damaged(format_args!("{what} lies outside the loaded object"));
        for segment in self.segments_of(PT_LOAD) {
            let place = image.get_mut(segment.range()?);
            let place = place.ok_or_else(|| outside("a segment"))?;
            place[..segment.data.len()].copy_from_slice(segment.data);
        }
        relocations::check(&self.elf)?;
        for relocation in self.elf.dynamic_relocations()? {
            let filling = Filling::of(relocation.kind).expect("the types are checked");
            let target = relocation.target.map_or(0, |target| target.address);
            let address = base
                .wrapping_add(target)
                .wrapping_add_signed(relocation.addend);
            let value = &address.to_le_bytes()[filling.bytes()];
            let place = usize::try_from(relocation.address).ok();
            let place = place.and_then(|start| image.get_mut(start..)?.get_mut(..value.len()));
            place
                .ok_or_else(|| outside("a relocation"))?
                .copy_from_slice(value);
        }
        Ok(())
    }
}

impl Segment<'_> {
    /// Its addresses, which are at least as many as the bytes that the file stores of it.
    fn range(&self) -> Result<Range<usize>> {
        let start = self.header.p_vaddr.get(LE);
        let size = self.header.p_memsz.get(LE).max(self.data.len() as u64);
        let end = start.saturating_add(size);
        if end > limits::IMAGE_BYTES as u64 {
            return Err(Error::over_limit(
                "the size of the loaded object",
                limits::IMAGE_BYTES,
            ));
        }
        Ok(start as usize..end as usize)
    }
}

/// Makes `range` cover `more` too.
fn widen(range: &mut Range<usize>, more: Range<usize>) {
    *range = if Range::is_empty(range) {
        more
    } else {
        range.start.min(more.start)..range.end.max(more.end)
    };
}
