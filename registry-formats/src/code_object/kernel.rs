//! What a code object says of one kernel.

use registry_model::code::Entry;
use registry_model::layout::Slot;

use crate::bytes::Fields;

/// A kernel. All but `descriptor` and `code` come from the metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AmdKernel<'a> {
    /// The name that HIP finds it by.
    pub name: &'a str,
    /// The symbol of its descriptor: in practice the name and `.kd`.
    pub symbol: &'a str,
    /// Every argument, hidden ones included.
    pub args: Vec<ArgMetadata<'a>>,
    /// Bytes of the argument segment, hidden arguments included.
    pub kernarg_size: u32,
    /// The stated alignment of the argument segment.
    pub kernarg_align: u32,
    /// Bytes of LDS that each block uses, apart from dynamic LDS.
    pub lds_size: u32,
    /// Bytes of private (scratch) memory that each thread uses.
    pub private_size: u32,
    /// The most threads that a block may have.
    pub max_block_size: u32,
    /// The only block shape allowed, if there is one.
    pub required_block: Option<[u32; 3]>,
    /// Threads in a wave.
    pub wave_size: u32,
    /// Scalar registers.
    pub sgprs: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// What the hardware reads. `None` if the object does not export `symbol` as one.
    pub descriptor: Option<Descriptor>,
    /// The machine code of its own function; empty if no symbol gives its size.
    pub code: &'a [u8],
}

impl<'a> AmdKernel<'a> {
    /// The arguments that the caller passes; HIP fills the others.
    pub fn explicit_args(&self) -> impl Iterator<Item = &ArgMetadata<'a>> + Clone {
        self.args.iter().filter(|arg| !arg.is_hidden())
    }

    /// Its layout: the slots that the caller fills.
    pub fn slots(&self) -> Vec<Slot<&'a str>> {
        self.explicit_args().map(ArgMetadata::slot).collect()
    }

    /// Its symbol, and the limits of its launches.
    pub fn entry(&self) -> Entry<&'a str> {
        let descriptor_lds = self.descriptor.map_or(0, |descriptor| descriptor.lds_size);
        Entry {
            symbol: self.name,
            kernarg_size: self.kernarg_size,
            // The two differ in some assembly kernels, and the larger is the safe one to plan for.
            lds_size: self.lds_size.max(descriptor_lds),
            max_block_size: self.max_block_size,
            required_block: self.required_block,
        }
    }

    /// Where the last explicit argument ends.
    pub fn explicit_size(&self) -> u32 {
        self.explicit_args()
            .map(ArgMetadata::end)
            .max()
            .unwrap_or(0)
    }
}

/// One argument of a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArgMetadata<'a> {
    /// Where it starts in the argument segment.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// `by_value`, `global_buffer`, `hidden_block_count_x` and so on.
    pub kind: &'a str,
    /// Its name, which may hold any character.
    pub name: Option<&'a str>,
    /// Its type as OpenCL spells it.
    pub type_name: Option<&'a str>,
    /// For a pointer: `global`, `constant`, `local` and so on.
    pub address_space: Option<&'a str>,
    /// The declared access: `read_only`, `write_only` or `read_write`.
    pub access: Option<&'a str>,
    /// The access that the compiler found.
    pub actual_access: Option<&'a str>,
    /// Whether the metadata says that it points to `const`. HIP's never does.
    pub is_const: bool,
}

impl<'a> ArgMetadata<'a> {
    /// Where it lies.
    pub fn slot(&self) -> Slot<&'a str> {
        Slot {
            offset: self.offset,
            size: self.size,
            kind: self.kind,
            name: self.name,
        }
    }

    /// Whether HIP fills it.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }

    /// Whether it is a pointer to device memory.
    pub fn is_pointer(&self) -> bool {
        self.kind == "global_buffer"
    }

    /// The offset of the first byte after it.
    pub fn end(&self) -> u32 {
        self.offset.saturating_add(self.size)
    }
}

/// The 64 bytes from which the hardware starts a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// Bytes of LDS for each block.
    pub lds_size: u32,
    /// Bytes of private memory for each thread.
    pub private_size: u32,
    /// Bytes of the argument segment. Version 3 and most assembly leave it out.
    pub kernarg_size: Option<u32>,
    /// Threads in a wave.
    pub wave_size: u32,
    /// Whether the stack may grow beyond `private_size`.
    pub uses_dynamic_stack: bool,
    /// How many 32-bit words of arguments are loaded into registers before the start.
    pub preloaded_words: u8,
    /// From the descriptor to the first instruction.
    pub entry_offset: i64,
}

impl Descriptor {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let fields = Fields::at(bytes, 0, 64)?;
        let properties = fields.u16(56);
        Some(Self {
            lds_size: fields.u32(0),
            private_size: fields.u32(4),
            kernarg_size: Some(fields.u32(8)).filter(|&size| size != 0),
            wave_size: if properties & 1 << 10 != 0 { 32 } else { 64 },
            uses_dynamic_stack: properties & 1 << 11 != 0,
            preloaded_words: fields.u8(58) & 0x7f,
            entry_offset: fields.u64(16) as i64,
        })
    }
}
