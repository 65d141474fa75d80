//! AMD code objects (`.hsaco`), versions 3 to 6.

mod defects;
pub(crate) mod elf;
mod kernel;
mod metadata;

use std::collections::HashMap;
use std::fmt;

pub use defects::{Defect, DefectKind};
use elf::{Elf, Header, Symbol};
pub use kernel::{AmdKernel, ArgMetadata, Descriptor};

use crate::{Error, Result};
use registry_model::target::TargetId;
use registry_model::text::printable;

const METADATA_NOTE: u32 = 32;

/// A linked code object for one target.
#[derive(Clone)]
pub struct CodeObject<'a> {
    /// What it was built for, from the ELF flags; the metadata's own word is often absent.
    pub target: TargetId,
    /// The code object version, 3 to 6.
    pub version: u8,
    /// The kernels of all its metadata notes, in order.
    pub kernels: Vec<AmdKernel<'a>>,
    /// The variables that the host can look up.
    pub globals: Vec<Global<'a>>,
    generic_version: u8,
    elf: Elf<'a>,
}

/// An exported variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global<'a> {
    /// Its symbol.
    pub name: &'a str,
    /// Its size in bytes.
    pub size: u64,
    /// Its first value; `None` if it starts as zeros that the file does not store.
    pub data: Option<&'a [u8]>,
}

impl<'a> CodeObject<'a> {
    /// Reads a bare code object. For bundles and host libraries, see `container`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let (header, version) = check_header(bytes)?;
        let elf = Elf::parse(bytes, header)?;
        let notes = elf.notes(b"AMDGPU\0", METADATA_NOTE)?;
        let mut kernels = Vec::new();
        for note in &notes {
            metadata::read_note(note, &mut kernels)?;
        }
        let symbols = elf.symbols()?;
        if notes.is_empty() && symbols.iter().any(|symbol| symbol.name.ends_with(b".kd")) {
            return Err(Error::new(
                "the code object has kernels but no metadata note, so their arguments are unknown",
                "in assembly, add an `.amdgpu_metadata` block",
            ));
        }
        attach_symbols(&mut kernels, &symbols);
        let globals = symbols
            .iter()
            .filter(|symbol| !symbol.is_function && !symbol.name.ends_with(b".kd"))
            .filter_map(|s| {
                Some(Global {
                    name: str::from_utf8(s.name).ok()?,
                    size: s.size,
                    data: s.data,
                })
            })
            .collect();
        let target = TargetId::from_elf(header.abi_version(), header.flags());
        let generic_version = (header.flags() >> 24) as u8;
        Ok(Self {
            target,
            version,
            kernels,
            globals,
            generic_version,
            elf,
        })
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Option<&AmdKernel<'a>> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The bytes of the section with this name, as stored.
    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.elf.section_named(name).map(|section| section.data)
    }

    /// Refuses what is readable, but would make HIP crash or write outside the arguments.
    pub fn check_loadable(&self) -> Result<()> {
        let stripped = |part: &str| {
            Error::new(
                format_args!("the code object has no {part}, which makes HIP crash"),
                "use the unstripped file, or strip it only with `llvm-objcopy --strip-debug`",
            )
        };
        if self.elf.sections.is_empty() {
            return Err(stripped("section headers"));
        }
        if self.elf.section_of_kind(elf::SECTION_SYMTAB).is_none() {
            return Err(stripped("`.symtab`"));
        }
        if self.target.is_generic() && (self.version < 6 || self.generic_version == 0) {
            return Err(Error::new(
                format_args!(
                    "the code object is for {} but has no generic version",
                    self.target
                ),
                "build it with `-mcode-object-version=6`",
            ));
        }
        self.kernels.iter().try_for_each(|kernel| {
            check_kernel(kernel)
                .map_err(|error| error.within(format_args!("kernel `{}`", printable(kernel.name))))
        })
    }
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "CodeObject({}, v{}, {} kernels)",
            self.target,
            self.version,
            self.kernels.len()
        )
    }
}

/// The ELF header and the code object version, if these bytes are a code object that we read.
fn check_header(bytes: &[u8]) -> Result<(Header<'_>, u8)> {
    let rebuild = "build it with `clang --target=amdgcn-amd-amdhsa`";
    if bytes.starts_with(elf::MAGIC) && bytes.len() < 64 {
        return Err(Error::cut_short("the ELF header"));
    }
    let Some(header) = Header::read(bytes).filter(|h| h.machine() == elf::MACHINE_AMDGPU) else {
        return Err(Error::new("this is not an AMD code object", rebuild));
    };
    if header.os() != elf::OS_AMD_HSA {
        return Err(Error::new(
            "this AMD GPU code is not for HSA, so HIP cannot load it",
            rebuild,
        ));
    }
    let version = match header.abi_version() {
        0 => {
            return Err(Error::new(
                "code object version 2 is too old to be read, and ROCm 6 no longer loads it",
                "build it again with `-mcode-object-version=4` or later",
            ));
        }
        abi @ 1..=4 => abi + 2,
        abi => {
            return Err(Error::unknown(format_args!(
                "code object version {}",
                u32::from(abi) + 2
            )));
        }
    };
    match header.file_type() {
        elf::TYPE_SHARED => Ok((header, version)),
        elf::TYPE_RELOCATABLE => Err(Error::new(
            "this is a relocatable object, which HIP cannot load",
            "link it with `ld.lld -shared`",
        )),
        other => Err(Error::damaged(format_args!(
            "the code object has ELF type {other}"
        ))),
    }
}

fn attach_symbols<'a>(kernels: &mut [AmdKernel<'a>], symbols: &[Symbol<'a>]) {
    let (mut variables, mut functions) = (HashMap::new(), HashMap::new());
    for symbol in symbols {
        if symbol.is_function {
            functions.insert(symbol.address, symbol);
        } else {
            variables.insert(symbol.name, symbol);
        }
    }
    for kernel in kernels {
        let Some(symbol) = variables.get(kernel.symbol.as_bytes()) else {
            continue;
        };
        let Some(descriptor) = symbol.data.and_then(Descriptor::parse) else {
            continue;
        };
        let entry = symbol.address.wrapping_add_signed(descriptor.entry_offset);
        kernel.descriptor = Some(descriptor);
        kernel.code = functions
            .get(&entry)
            .and_then(|function| function.data)
            .unwrap_or_default();
    }
}

fn check_kernel(kernel: &AmdKernel<'_>) -> Result<()> {
    if kernel.descriptor.is_none() {
        return Err(Error::new(
            format_args!(
                "its descriptor `{}` is not exported",
                printable(kernel.symbol)
            ),
            "make the kernel's symbol global, and the metadata's `.symbol` its name and `.kd`",
        ));
    }
    let fix = "correct its metadata";
    let mut spans: Vec<_> = kernel
        .args
        .iter()
        .map(|arg| (arg.offset, arg.end()))
        .collect();
    spans.sort_unstable();
    let mut taken = 0;
    for (offset, end) in spans {
        if offset < taken {
            return Err(Error::new(
                format_args!("two arguments overlap at offset {offset}"),
                fix,
            ));
        }
        taken = end;
    }
    if taken > kernel.kernarg_size {
        let size = kernel.kernarg_size;
        return Err(Error::new(
            format_args!("its arguments end at {taken}, beyond its segment of {size} bytes"),
            fix,
        ));
    }
    Ok(())
}
