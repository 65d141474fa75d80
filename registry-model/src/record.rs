//! The audit record: what the build script hands to `kernel_registry!`.
//!
//! It lives only in `OUT_DIR`, and both sides are pinned to one version, so it may change freely.

use crate::code::Entry;
use crate::stored::{Stored, Value};
use crate::stored_table;
use crate::types::Evidence;
use crate::types::{ArgType, Product};

/// The variable through which Cargo tells the macro where the record is.
pub const PATH_VARIABLE: &str = "KERNEL_REGISTRY_RECORD";

/// All that code generation needs.
#[derive(Debug, Default)]
pub struct Record {
    /// The version of `registry-build` that wrote it.
    pub version: String,
    /// The code objects that kernels refer to by index.
    pub objects: Vec<Object>,
    /// The declared kernels, sorted by name.
    pub kernels: Vec<Kernel>,
    /// The structs that the macro generates from their DWARF description.
    pub structs: Vec<String>,
    /// The linker symbol of the package's host builds, if it has any.
    pub host_symbol: Option<String>,
}

/// One audited code object.
#[derive(Debug)]
pub struct Object {
    /// The file that holds it, or its source, relative to the package.
    pub path: String,
    /// Its target ID.
    pub target: String,
    /// The variant that it belongs to.
    pub variant: Option<String>,
    /// Its code object version.
    pub version: u8,
    /// Its SHA-256, in hexadecimal.
    pub sha256: String,
    /// Its length in bytes.
    pub size: u64,
    /// The absolute path of the audited copy, if it is embedded.
    pub embedded: Option<String>,
}

/// One entry of the manifest's `kernels`.
#[derive(Debug, Default)]
pub struct Kernel {
    /// Its key in the manifest.
    pub name: String,
    /// Whether it was declared with `symbols`, so that the caller chooses a member.
    pub family: bool,
    /// Whether it gets a launch function, as there is no member, variant or file to choose.
    pub launches_directly: bool,
    /// Every explicit argument, skipped ones too.
    pub args: Vec<Arg>,
    /// Its code, once for each member, target and variant.
    pub code: Vec<Code>,
    /// The manifest's `phases`.
    pub phases: Vec<String>,
    /// The manifest's `optional-phases`.
    pub optional_phases: Vec<String>,
    /// The CUDA kernels that it replaces.
    pub originals: Vec<Original>,
    /// The geometry of a safe launch.
    pub launch: Option<SafeLaunch>,
    /// What the binaries say of the types of `args`.
    pub evidence: Vec<Evidence>,
    /// The finding codes that the manifest waives.
    pub allow: Vec<String>,
}

/// An explicit argument: its place from the binary, its name and type from the manifest.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Arg {
    /// A Rust identifier, unique among those that are not skipped.
    pub name: String,
    /// Its offset in the argument bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Whether the metadata calls it a pointer.
    pub pointer: bool,
    /// Its Rust type; `None` for a skipped argument, which is sent as zeros.
    pub ty: Option<ArgType>,
}

/// A kernel's code in one object.
#[derive(Debug)]
pub struct Code {
    /// An index into [`Record::objects`].
    pub object: usize,
    /// The kernel itself.
    pub entry: Entry,
    /// Its companions in the same object.
    pub phases: Vec<Entry>,
}

/// A CUDA kernel in one module of one release of a library.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Original {
    /// The kernel's name in the PTX.
    pub symbol: String,
    /// The library's key in the manifest.
    pub library: String,
    /// FNV-1a 64 of the PTX less its trailing NULs, in hexadecimal.
    pub ptx_hash: String,
    /// The length of what `ptx_hash` covers.
    pub ptx_size: u64,
    /// FNV-1a 64 of the whole fatbin, in hexadecimal.
    pub fatbin_hash: String,
    /// The length of the fatbin.
    pub fatbin_size: u64,
}

/// How a safe launch function derives its geometry from its arguments.
#[derive(Debug, Clone)]
pub struct SafeLaunch {
    /// Threads in each of up to three dimensions.
    pub threads: Vec<Product>,
    /// The block.
    pub block: [u32; 3],
    /// Dynamic LDS in bytes.
    pub dynamic_lds: u32,
}

stored_table!(Record {
    version,
    objects,
    kernels,
    structs,
    host_symbol
});
stored_table!(Object {
    path,
    target,
    variant,
    version,
    sha256,
    size,
    embedded
});
stored_table!(Kernel { name, args, code, launch, evidence }
    sparse { family, launches_directly, phases, optional_phases, originals, allow });
stored_table!(Arg { name, offset, size, ty } sparse { pointer });
stored_table!(Code { object, entry } sparse { phases });
stored_table!(Original {
    symbol,
    library,
    ptx_hash,
    ptx_size,
    fatbin_hash,
    fatbin_size
});
stored_table!(SafeLaunch {
    threads,
    block,
    dynamic_lds
});
// These are also the lock's keys.
stored_table!(Entry {
    symbol,
    kernarg_size = "kernarg-size",
    lds_size = "lds-size",
    max_block_size = "max-block-size",
    required_block = "required-block",
});

impl Record {
    /// Reads what [`Record::to_text`] wrote.
    pub fn parse(text: &str) -> Result<Self, String> {
        let value = text
            .split_once('\n')
            .and_then(|(_version, rest)| Value::from_compact(rest));
        Self::load(&value.ok_or("it is damaged")?).map_err(|mistake| mistake.to_string())
    }

    /// The `version` of a record of any release, which is always its first line.
    pub fn version_of(text: &str) -> Option<&str> {
        text.lines()
            .next()?
            .strip_prefix("version = \"")?
            .strip_suffix('"')
    }

    /// The text to store.
    pub fn to_text(&self) -> String {
        format!(
            "version = \"{}\"\n{}",
            self.version,
            self.store().to_compact()
        )
    }
}
