//! Recognises the CUDA modules whose kernels are replaced.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::OnceLock;

use registry_model::hash::fnv1a;

use crate::{Kernel, Original, Registry};

/// Each replaced kernel's name, with its releases. Built on first use.
pub(crate) type Index = OnceLock<HashMap<&'static str, Vec<(&'static Original, &'static Kernel)>>>;

impl Registry {
    /// The kernel that replaces the CUDA kernel `name` of `module`, which is a fatbin or PTX text.
    ///
    /// Only the releases pinned in `kernels.lock` are recognised. Nothing is decompressed, and
    /// `module` is hashed only if the name and its length match one of them. Bytes past the end
    /// of a fatbin, and NULs after PTX, are ignored.
    pub fn find_replacement(&self, name: &str, module: &[u8]) -> Option<&'static Kernel> {
        let releases = self.replacements.get_or_init(|| self.index()).get(name)?;
        let fatbin_size = fatbin_size(module);
        let bytes = match fatbin_size {
            Some(size) => module.get(..size)?,
            None => without_trailing_nuls(module),
        };
        let actual_hash = LazyCell::new(|| fnv1a(bytes));
        releases.iter().find_map(|&(original, kernel)| {
            let (size, hash) = match fatbin_size {
                Some(_) => (original.fatbin_size, original.fatbin_hash),
                None => (original.ptx_size, original.ptx_hash),
            };
            (size == bytes.len() as u64 && hash == *actual_hash).then_some(kernel)
        })
    }

    fn index(&self) -> HashMap<&'static str, Vec<(&'static Original, &'static Kernel)>> {
        let mut index = HashMap::<_, Vec<_>>::new();
        for &kernel in self.kernels {
            for original in kernel.originals() {
                index
                    .entry(original.symbol)
                    .or_default()
                    .push((original, kernel));
            }
        }
        index
    }
}

/// The length that a fatbin's header gives for itself and its entries.
fn fatbin_size(module: &[u8]) -> Option<usize> {
    let [0x50, 0xed, 0x55, 0xba, _, _, low, high, entries @ ..] = *module.first_chunk::<16>()?
    else {
        return None;
    };
    let size = u64::from_le_bytes(entries).saturating_add(u16::from_le_bytes([low, high]).into());
    Some(size.try_into().unwrap_or(usize::MAX))
}

fn without_trailing_nuls(text: &[u8]) -> &[u8] {
    &text[..text
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1)]
}
