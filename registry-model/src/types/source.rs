//! The sources of evidence.

use serde::{Deserialize, Serialize};

/// Where evidence was read; the richest comes first. The lock keeps it by its name in kebab case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// Debug information.
    Dwarf,
    /// The kernel's Itanium mangled name.
    MangledName,
    /// What the kernel's instructions do with its arguments.
    MachineCode,
    /// The intermediate code that Triton writes beside an object.
    Ttir,
    /// The code object's metadata: OpenCL type names, and which buffers the code writes.
    Metadata,
    /// The parameter types and the mangled name of the CUDA kernel that is replaced.
    Ptx,
}

impl Source {
    /// What reports call it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Dwarf => "DWARF",
            Self::MangledName => "mangled name",
            Self::MachineCode => "machine code",
            Self::Ttir => ".ttir",
            Self::Metadata => "metadata",
            Self::Ptx => "PTX",
        }
    }

    /// Whether it has the types that the kernel's author wrote. The machine code speaks only where
    /// no such source does.
    pub fn has_the_authors_types(self) -> bool {
        match self {
            Self::Dwarf | Self::MangledName => true,
            Self::MachineCode | Self::Ttir | Self::Metadata | Self::Ptx => false,
        }
    }

    /// Whether it is sure to be about this very code. A file beside an object may be left from another
    /// build, so it can show that a declaration is wrong, but never that one is right.
    pub fn can_confirm(self) -> bool {
        self != Self::Ttir
    }

    /// What a sentence about a kernel calls it.
    pub fn witness(self) -> String {
        match self {
            Self::Ptx => "the PTX that it replaces".to_owned(),
            Self::Ttir => "Triton's .ttir".to_owned(),
            own => format!("its {}", own.label()),
        }
    }
}
