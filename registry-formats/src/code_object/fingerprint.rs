//! The one rule for when two objects have equal copies of a kernel, so that either may be used.

use registry_model::digest::Sha256;
use registry_model::target::Processor;

use super::{AmdKernel, CodeObject};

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
            || may_take_its_own_address(kernel.code, self.target.processor())
        {
            return None;
        }
        let metadata = AmdKernel {
            descriptor: None,
            code: &[],
            ..kernel.clone()
        };
        let mut bytes = descriptor.bytes.to_vec();
        bytes[ENTRY_OFFSET].fill(0);
        bytes.extend(format!("{} {metadata:?}", self.version).as_bytes());
        bytes.extend(kernel.code);
        Some(Sha256::of(&bytes))
    }
}

/// Code finds all else in its object from its own address, which `s_getpc_b64` gives it. The words
/// are not decoded, so a constant may pass for that instruction, which errs on the safe side.
fn may_take_its_own_address(code: &[u8], processor: Processor) -> bool {
    let Some(getpc) = getpc_opcode(processor) else {
        return true;
    };
    for &word in code.as_chunks().0 {
        let word = u32::from_le_bytes(word);
        if word & SOP1_MASK == SOP1 && (word >> 8) as u8 == getpc {
            return true;
        }
    }
    false
}

fn getpc_opcode(processor: Processor) -> Option<u8> {
    let name = processor.to_string();
    let generations = [("gfx9", 28), ("gfx10", 31), ("gfx11", 71), ("gfx12", 71)];
    let mut generations = generations.into_iter();
    let (_, opcode) = generations.find(|(prefix, _)| name.starts_with(prefix))?;
    Some(opcode)
}
