//! The rows that `kernel_registry!` emits: what the audit found, as constant data.

mod code;

use std::fmt;

use registry_model::finding;
use registry_model::layout::Slot;

use crate::base::Result;
pub use code::{AuditedObject, Code, Variable};

/// All that the audit knows of one entry of the manifest's `kernels`.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// The entry's key in the manifest.
    pub name: &'static str,
    /// Whether it was declared with `symbols`, so that the caller chooses a member.
    pub family: bool,
    /// Its signature in C++, for the CPU device's reports, if it is mangled and no family.
    pub demangled: Option<&'static str>,
    /// What a family's C++ members are called in their source, sorted by symbol. It is empty for any other kernel.
    pub cpp_names: &'static [CppName],
    pub args: &'static [Arg],
    /// Where the last of `args` ends.
    pub args_size: usize,
    /// Sorted by symbol.
    pub code: &'static [Code],
    /// The names of the required phases, in which `{}` stands for the kernel's symbol or C++ name.
    #[cfg_attr(not(feature = "load"), expect(dead_code))]
    pub phases: &'static [&'static str],
    /// The patterns of the optional phases, written in the same way.
    #[cfg_attr(not(feature = "load"), expect(dead_code))]
    pub optional_phases: &'static [&'static str],
    pub originals: &'static [Original],
    /// The codes of the findings that the manifest waives.
    pub allow: &'static [&'static str],
    pub requires: Option<Requires>,
}

/// Holds packed arguments to the manifest's `requires`.
type Requires = fn(&[u8]) -> Result<()>;

impl Row {
    /// Whether the manifest waives findings with this code.
    pub fn allows(&self, code: finding::Code) -> bool {
        self.allow.contains(&code.as_str())
    }

    /// The code of the kernel or member with this symbol, in every variant and for every target.
    pub fn code_of(&self, symbol: &str) -> &'static [Code] {
        let rest = &self.code[self.code.partition_point(|code| code.symbol() < symbol)..];
        &rest[..rest.partition_point(|code| code.symbol() == symbol)]
    }

    /// What the source calls `symbol`, which is the kernel's own, a member's or a phase's.
    #[cfg_attr(not(feature = "cpu"), expect(dead_code))]
    pub fn source_name_of<'a>(&self, symbol: &'a str) -> &'a str {
        let members = self.cpp_names;
        if let Ok(index) = members.binary_search_by_key(&symbol, |name| name.symbol) {
            return members[index].with_parameters();
        }
        let is_phase = self.code_of(symbol).is_empty();
        match self.demangled {
            Some(demangled) if !is_phase => demangled,
            _ => symbol,
        }
    }
}

/// What a family's member is called in C++. The build demangles it, so that programs need not.
pub struct CppName {
    pub(crate) symbol: &'static str,
    /// The name with its parameters and without them, both with no spaces.
    pub(crate) spellings: [&'static str; 2],
}

impl CppName {
    pub(crate) fn with_parameters(&self) -> &'static str {
        self.spellings[0]
    }

    pub(crate) fn without_parameters(&self) -> &'static str {
        self.spellings[1]
    }
}

/// An argument that a caller passes to a kernel, from [`Kernel::args`](crate::Kernel::args).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arg {
    /// Its place in the code object, under its name in the manifest.
    pub(crate) slot: Slot<&'static str>,
    pub(crate) skipped: bool,
}

impl Arg {
    /// The argument's name in the manifest, or the one that the audit gave it.
    pub fn name(&self) -> &'static str {
        self.slot.name.unwrap_or_default()
    }

    /// Where the argument starts in the packed arguments.
    pub fn offset(&self) -> usize {
        self.slot.offset as usize
    }

    /// The argument's size in bytes.
    pub fn size(&self) -> usize {
        self.slot.size as usize
    }

    /// Whether the code object calls it a pointer.
    pub fn is_pointer(&self) -> bool {
        self.slot.is_pointer()
    }

    /// Whether it is left out of the signature: by `skip-args`, or as an unused scratch pointer of
    /// Triton's.
    pub fn is_skipped(&self) -> bool {
        self.skipped
    }
}

impl fmt::Debug for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arg")
            .field("name", &self.name())
            .field("offset", &self.offset())
            .field("size", &self.size())
            .field("pointer", &self.is_pointer())
            .field("skipped", &self.is_skipped())
            .finish()
    }
}

/// A replaced CUDA kernel, in one release of its library. Hashes are FNV-1a 64.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Original {
    /// The kernel's name in its module.
    pub symbol: &'static str,
    /// The symbol of the kernel, or of the family's member, that replaces it.
    pub replacement: &'static str,
    /// The library's key in the manifest.
    pub library: &'static str,
    /// The hash of the PTX module, less its trailing NULs; 0 if the fatbin has only cubins.
    pub ptx_hash: u64,
    /// The length of what `ptx_hash` covers.
    pub ptx_size: u64,
    /// The hash of the whole fatbin that holds the module.
    pub fatbin_hash: u64,
    /// The length of that fatbin.
    pub fatbin_size: u64,
}
