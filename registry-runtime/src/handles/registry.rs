//! A package's kernels, found by their name or by the CUDA kernel that they replace.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use registry_model::digest::Fnv1a;

use super::cuda_module::fatbin_size;
use crate::{Kernel, Original};

/// The name of each replaced CUDA kernel, with its releases and the kernel that replaces each.
type Index = HashMap<&'static str, Vec<(&'static Original, &'static Kernel)>>;

/// Every kernel that a package declares: the static `REGISTRY` that `kernel_registry!` defines.
///
/// ```
/// # use runtime_tests as kernels;
/// let saxpy = kernels::REGISTRY.get("saxpy").unwrap();
/// assert_eq!(*saxpy, kernels::SAXPY);
/// for kernel in kernels::REGISTRY.kernels() {
///     println!("{} has code for {:?}", kernel.name(), kernel.targets());
/// }
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct Registry {
    kernels: &'static [&'static Kernel],
    /// The first search for a replacement builds this.
    replacements: OnceLock<Index>,
}

impl Registry {
    /// `kernels` must be sorted by name.
    pub(crate) const fn new(kernels: &'static [&'static Kernel]) -> Self {
        Self {
            kernels,
            replacements: OnceLock::new(),
        }
    }

    /// The kernels, sorted by name.
    pub fn kernels(&self) -> &'static [&'static Kernel] {
        self.kernels
    }

    /// The kernel with this key in the manifest, if there is one.
    pub fn get(&self, name: &str) -> Option<&'static Kernel> {
        let index = self
            .kernels
            .binary_search_by(|kernel| kernel.name().cmp(name))
            .ok()?;
        Some(self.kernels[index])
    }

    /// The kernel that replaces the CUDA kernel `name` of `module`, which is a fatbin or PTX text.
    ///
    /// Only the releases pinned in `kernels.lock` are recognised. Nothing is decompressed, and
    /// `module` is hashed only if the name and its length match one of them. Bytes past the end
    /// of a fatbin, and NULs after PTX, are ignored. If you have only a pointer to the module,
    /// [`cuda_module`](crate::cuda_module) gives its bytes.
    ///
    /// Where a family replaces the kernel, the result equals that family, and has the member that
    /// replaces `name` chosen already.
    pub fn find_replacement(&self, name: &str, module: &[u8]) -> Option<&'static Kernel> {
        let releases = self.replacements.get_or_init(|| self.index()).get(name)?;
        let fatbin_size = fatbin_size(module);
        let bytes = match fatbin_size {
            Some(size) => module.get(..size)?,
            None => without_trailing_nuls(module),
        };
        let actual_hash = LazyCell::new(|| Fnv1a::of(bytes));
        for &(original, kernel) in releases {
            let (size, hash) = match fatbin_size {
                Some(_) => (original.fatbin_size, original.fatbin_hash),
                None => (original.ptx_size, original.ptx_hash),
            };
            if size == bytes.len() as u64 && Fnv1a(hash) == *actual_hash {
                return Some(kernel);
            }
        }
        None
    }

    fn index(&self) -> Index {
        let mut index = Index::new();
        for &kernel in self.kernels {
            for original in kernel.originals() {
                index
                    .entry(original.symbol)
                    .or_default()
                    .push((original, kernel.with_member(original.replacement)));
            }
        }
        index
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels).finish()
    }
}

fn without_trailing_nuls(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., 0] = text {
        text = rest;
    }
    text
}
