//! The kernel descriptor, with the field names of LLVM's AMDGPU guide.

use crate::bytes::Fields;

// These are bits of `kernel_code_properties`.
const ENABLE_WAVEFRONT_SIZE32: u16 = 1 << 10;
const USES_DYNAMIC_STACK: u16 = 1 << 11;

/// The bits of `kernarg_preload` that count the words.
const PRELOAD_LENGTH: u16 = 0x7f;

/// The bits of `compute_pgm_rsrc1` that count the granules of vector registers, less one.
const GRANULATED_WORKITEM_VGPR_COUNT: u32 = 0x3f;

/// The 64 bytes from which the hardware starts a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// Its own address in the code object.
    pub address: u64,
    /// Bytes of LDS for each block.
    pub lds_size: u32,
    /// Bytes of private memory for each thread.
    pub private_size: u32,
    /// Bytes of the argument segment. Version 3 and most assembly leave it out.
    pub kernarg_size: Option<u32>,
    /// The number of threads in a wave: 32 or 64.
    pub wave_size: u32,
    /// Whether the stack may grow beyond `private_size`.
    pub uses_dynamic_stack: bool,
    /// How many 32-bit words of arguments are loaded into registers before the start.
    pub preloaded_words: u8,
    /// The first of those words.
    pub first_preloaded_word: u16,
    /// The vector registers of each thread, in granules whose size depends on the processor.
    pub vgpr_granules: u32,
    /// The distance in bytes from the descriptor to the kernel's first instruction.
    pub entry_offset: i64,
    /// The address of that instruction in the code object.
    pub entry_address: u64,
    /// The descriptor as it is stored, for the fields that are not decoded here.
    pub bytes: [u8; 64],
}

impl Descriptor {
    /// Reads the descriptor that starts `data`, which lies at `address` in its code object.
    pub(super) fn parse(data: &[u8], address: u64) -> Option<Self> {
        let bytes = *data.first_chunk()?;
        let mut fields = Fields::at(data, 0)?;
        let group_segment_fixed_size = fields.u32()?;
        let private_segment_fixed_size = fields.u32()?;
        let kernarg_size = fields.u32()?;
        let _reserved = fields.bytes::<4>()?;
        let entry_offset = fields.u64()? as i64;
        let _reserved = fields.bytes::<20>()?;
        let _compute_pgm_rsrc3 = fields.u32()?;
        let compute_pgm_rsrc1 = fields.u32()?;
        let _compute_pgm_rsrc2 = fields.u32()?;
        let kernel_code_properties = fields.u16()?;
        let kernarg_preload = fields.u16()?;

        let is_wave32 = kernel_code_properties & ENABLE_WAVEFRONT_SIZE32 != 0;
        Some(Self {
            address,
            lds_size: group_segment_fixed_size,
            private_size: private_segment_fixed_size,
            kernarg_size: (kernarg_size != 0).then_some(kernarg_size),
            wave_size: if is_wave32 { 32 } else { 64 },
            uses_dynamic_stack: kernel_code_properties & USES_DYNAMIC_STACK != 0,
            preloaded_words: (kernarg_preload & PRELOAD_LENGTH) as u8,
            first_preloaded_word: kernarg_preload >> PRELOAD_LENGTH.count_ones(),
            vgpr_granules: (compute_pgm_rsrc1 & GRANULATED_WORKITEM_VGPR_COUNT) + 1,
            entry_offset,
            entry_address: address.wrapping_add_signed(entry_offset),
            bytes,
        })
    }

    /// Where the preloaded arguments end, in bytes; 0 if there are none.
    pub(super) fn preloaded_end(&self) -> u32 {
        match self.preloaded_words {
            0 => 0,
            words => 4 * (u32::from(self.first_preloaded_word) + u32::from(words)),
        }
    }
}
