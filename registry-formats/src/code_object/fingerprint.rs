//! The one rule for when two objects have equal copies of a kernel, so that either may be used.

use registry_model::digest::Sha256;
use registry_model::target::Processor;

use super::{AmdKernel, CodeObject, Descriptor};

/// The bits that make an instruction word a scalar operation with one source, and their value.
const SOP1_MASK: u32 = 0xff80_0000;
const SOP1: u32 = 0xbe80_0000;

/// Where a descriptor says how far away the code lies, which differs from object to object.
const ENTRY_OFFSET: std::ops::Range<usize> = 16..24;

impl CodeObject<'_> {
    /// A digest of all that decides what one of its kernels does: the code, the descriptor and the
    /// metadata.
    ///
    /// Returns `None` if the kernel may depend on the rest of the object. Each object has its own
    /// variables and functions, so equal code that uses them need not do the same.
    pub(crate) fn fingerprint(&self, kernel: &AmdKernel<'_>) -> Option<Sha256> {
        let descriptor = kernel.descriptor?;
        let end = descriptor
            .entry_address
            .checked_add(kernel.code.len() as u64)?;
        let relocations = self.elf.dynamic_relocations().ok()?;
        let is_patched = relocations
            .iter()
            .any(|relocation| (descriptor.entry_address..end).contains(&relocation.address));
        if kernel.code.is_empty()
            || is_patched
            || !own_addresses(kernel.code, self.target.processor()).is_empty()
        {
            return None;
        }
        let mut bytes = self.setup(kernel, &descriptor);
        bytes.extend(kernel.code);
        Some(Sha256::of(&bytes))
    }

    /// The descriptor and the metadata of a kernel, without any address.
    pub(super) fn setup(&self, kernel: &AmdKernel<'_>, descriptor: &Descriptor) -> Vec<u8> {
        let metadata = AmdKernel {
            descriptor: None,
            code: &[],
            ..kernel.clone()
        };
        let mut bytes = descriptor.bytes.to_vec();
        bytes[ENTRY_OFFSET].fill(0);
        bytes.extend(format!("{} {metadata:?}", self.version).as_bytes());
        bytes
    }
}

/// Code finds all else in its object from its own address, which `s_getpc_b64` gives it. Returns
/// the index of each word that may be that instruction. The words are not decoded, so a constant
/// may pass for it, and so does any word of an unknown processor, which errs on the safe side.
pub(super) fn own_addresses(code: &[u8], processor: Processor) -> Vec<usize> {
    let getpc = getpc_opcode(processor);
    let mut found = Vec::new();
    for (index, &word) in code.as_chunks().0.iter().enumerate() {
        let word = u32::from_le_bytes(word);
        if getpc.is_none_or(|getpc| word & SOP1_MASK == SOP1 && (word >> 8) as u8 == getpc) {
            found.push(index);
        }
    }
    found
}

fn getpc_opcode(processor: Processor) -> Option<u8> {
    let name = processor.to_string();
    let generations = [
        ("gfx8", 28),
        ("gfx9", 28),
        ("gfx10", 31),
        ("gfx11", 71),
        ("gfx12", 71),
    ];
    let mut generations = generations.into_iter();
    let (_, opcode) = generations.find(|(prefix, _)| name.starts_with(prefix))?;
    Some(opcode)
}
