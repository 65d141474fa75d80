//! What a code object says of one kernel.

use std::ops::Deref;

use registry_model::code::BorrowedEntry;
use registry_model::layout::Slot;

use super::{Demand, Descriptor};

/// A kernel. All but the last four fields come from the metadata.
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
    /// Whether its stack may outgrow `private_size`, if the metadata says.
    pub dynamic_stack: Option<bool>,
    /// The most threads that a block may have.
    pub max_block_size: u32,
    /// The only block shape allowed, if there is one.
    pub required_block: Option<[u32; 3]>,
    /// The number of threads in a wave: 32 or 64.
    pub wave_size: u32,
    /// The number of scalar registers that each wave uses.
    pub sgprs: u32,
    /// The number of vector registers that each thread uses.
    pub vgprs: u32,
    /// The descriptor that the hardware reads, or `None` if the object does not export `symbol` as one.
    pub descriptor: Option<Descriptor>,
    /// The size of the exported function called `name`, if there is one. Assembly often leaves it 0.
    pub function_size: Option<u64>,
    /// The machine code of its own function; empty if no symbol gives its size.
    pub code: &'a [u8],
    /// The demands whose [section](Demand::section) lists it.
    pub noted_demands: Vec<Demand>,
}

impl<'a> AmdKernel<'a> {
    /// The arguments that the caller passes; HIP fills the others.
    pub fn explicit_args(&self) -> impl Iterator<Item = &ArgMetadata<'a>> + Clone {
        self.args.iter().filter(|arg| !arg.slot.is_hidden())
    }

    /// Its layout: the slots that the caller fills.
    pub fn slots(&self) -> Vec<Slot<&'a str>> {
        self.explicit_args().map(|arg| arg.slot).collect()
    }

    /// Its symbol, and the limits of its launches. [`CodeObject::demands`](super::CodeObject::demands)
    /// may find a grid barrier that this does not.
    pub fn entry(&self) -> BorrowedEntry<'a> {
        let descriptor_lds = self.descriptor.map_or(0, |descriptor| descriptor.lds_size);
        BorrowedEntry {
            symbol: self.name,
            kernarg_size: self.kernarg_size,
            // The two differ in some assembly kernels, and the larger is the safe one to plan for.
            lds_size: self.lds_size.max(descriptor_lds),
            max_block_size: self.max_block_size,
            required_block: self.required_block,
            uses_dynamic_lds: self.states(Demand::DynamicLds) == Some(true),
            uses_grid_barrier: self.states(Demand::GridBarrier) == Some(true),
            triton: None,
            assumes: None,
        }
    }

    /// Whether the metadata or the descriptor says that its stack may outgrow `private_size`.
    pub fn uses_dynamic_stack(&self) -> bool {
        let in_descriptor = self
            .descriptor
            .is_some_and(|descriptor| descriptor.uses_dynamic_stack);
        in_descriptor || self.dynamic_stack == Some(true)
    }

    /// Where the last explicit argument ends.
    pub fn explicit_size(&self) -> u32 {
        self.explicit_args()
            .map(|arg| arg.slot.end())
            .max()
            .unwrap_or(0)
    }
}

/// All that the metadata says of one argument. It dereferences to its [`Slot`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArgMetadata<'a> {
    /// The argument's place, kind and name.
    pub slot: Slot<&'a str>,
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

impl<'a> Deref for ArgMetadata<'a> {
    type Target = Slot<&'a str>;

    fn deref(&self) -> &Self::Target {
        &self.slot
    }
}
