//! Code objects, and the symbols in them that can be launched.

use std::fmt::{self, Display};

use crate::assumption::Assumption;
use crate::digest::Sha256;
use crate::target::TargetId;
use crate::triton::TritonNeeds;

/// Whether `symbol` is one of the two kernels that clang makes of an object's global constructors and
/// destructors. They are for the loader, and launching one would run those a second time.
pub fn is_run_by_the_loader(symbol: &str) -> bool {
    matches!(symbol, "amdgcn.device.init" | "amdgcn.device.fini")
}

/// A code object that the audit has seen: the GPU's equivalent of a shared library, for one target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "audit", serde(rename_all = "kebab-case"))]
pub struct Object<Text = String> {
    /// The file that holds it, or its source, relative to the package.
    pub path: Text,
    /// What it was built for.
    pub target: TargetId,
    /// The manifest's variant that it belongs to.
    pub variant: Option<Text>,
    /// The version of its format, 3 to 6.
    pub code_object_version: u8,
    /// The digest of its bytes, which is its identity.
    pub sha256: Sha256,
    /// Its length in bytes.
    pub size: u64,
}

/// A symbol of a code object that can be launched, and the limits of its launches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "audit", serde(rename_all = "kebab-case"))]
pub struct Entry<Text = String, Assumptions = Vec<Assumption>> {
    /// The name that HIP finds it by, mangled if it is C++.
    pub symbol: Text,
    /// The size of its argument bytes, hidden arguments included.
    pub kernarg_size: u32,
    /// The bytes of LDS that each block takes, before any that the launch asks for.
    pub lds_size: u32,
    /// The most threads that a block may have.
    pub max_block_size: u32,
    /// The only block that it may be launched with, if it has one.
    pub required_block: Option<[u32; 3]>,
    /// Whether it is known to use dynamic LDS. The metadata does not always tell.
    #[cfg_attr(
        feature = "audit",
        serde(default, skip_serializing_if = "std::ops::Not::not")
    )]
    pub uses_dynamic_lds: bool,
    /// Whether it is known to wait for its whole grid. The metadata does not always tell.
    #[cfg_attr(
        feature = "audit",
        serde(default, skip_serializing_if = "std::ops::Not::not")
    )]
    pub uses_grid_barrier: bool,
    /// What else a launch must give it, if it is declared with `triton = true`. It then has a
    /// `required_block` too.
    pub triton: Option<TritonNeeds>,
    /// What Triton assumed of its arguments, sorted. `None` unless a `.ttir` has told.
    pub assumes: Option<Assumptions>,
}

/// An entry of a binary that is being read, or of the table that the macro emits.
pub type BorrowedEntry<'a> = Entry<&'a str, &'a [Assumption]>;

impl BorrowedEntry<'_> {
    /// The same entry with data of its own.
    pub fn owned(&self) -> Entry {
        Entry {
            symbol: self.symbol.to_owned(),
            kernarg_size: self.kernarg_size,
            lds_size: self.lds_size,
            max_block_size: self.max_block_size,
            required_block: self.required_block,
            uses_dynamic_lds: self.uses_dynamic_lds,
            uses_grid_barrier: self.uses_grid_barrier,
            triton: self.triton,
            assumes: self.assumes.map(<[_]>::to_vec),
        }
    }
}

/// Why a kernel cannot be launched with some block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockLimit {
    /// The kernel was compiled for exactly this block.
    Exactly([u32; 3]),
    /// The kernel was compiled for at most so many threads.
    AtMost(u32),
}

impl<Text, Assumptions> Entry<Text, Assumptions> {
    /// Whether each of its launches is cooperative.
    pub fn is_cooperative(&self, grid_barrier_is_waived: bool) -> bool {
        self.uses_grid_barrier && !grid_barrier_is_waived
            || self.triton.is_some_and(|needs| needs.cooperative)
    }

    /// Holds launches to what Triton compiled the kernel for, which includes exactly its largest block.
    pub fn launch_as_triton(&mut self, needs: TritonNeeds, assumes: Option<Assumptions>) {
        self.required_block = Some([self.max_block_size, 1, 1]);
        self.triton = Some(needs);
        self.assumes = assumes;
    }

    /// Checks that the kernel was compiled for blocks of this shape.
    #[inline]
    pub fn check_block(&self, block: [u32; 3]) -> Result<(), BlockLimit> {
        let [x, y, z] = block.map(u64::from);
        match self.required_block {
            Some(required) if required != block => Err(BlockLimit::Exactly(required)),
            _ if (x * y).saturating_mul(z) > u64::from(self.max_block_size) => {
                Err(BlockLimit::AtMost(self.max_block_size))
            }
            _ => Ok(()),
        }
    }
}

impl Display for BlockLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(block) => write!(f, "exactly {block:?}"),
            Self::AtMost(threads) => write!(f, "at most {threads} threads"),
        }
    }
}

impl<Text: Display> Display for Object<Text> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.path, self.target)
    }
}
