//! AMD code objects (`.hsaco`), versions 3 to 6.

#[cfg(feature = "types")]
mod compressed_section;
mod defects;
mod demand;
mod descriptor;
pub(crate) mod elf;
#[cfg(feature = "types")]
mod fingerprint;
mod image;
mod kernel;
mod metadata;
#[cfg(feature = "compare")]
mod reach;

use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

pub use defects::{Defect, DefectKind};
pub use demand::Demand;
pub use descriptor::Descriptor;
use elf::{Elf, Symbol};
pub use image::ImageLayout;
pub use kernel::{AmdKernel, ArgMetadata};

use object::LittleEndian as LE;
use object::elf::{ELFMAG, EM_AMDGPU, ET_DYN, ET_REL, NoteType};
use registry_model::target::TargetId;

use crate::elf_header::{self, Header};
use crate::{Error, Result};

const NT_AMDGPU_METADATA: NoteType = NoteType(32);
const ELFOSABI_AMDGPU_HSA: u8 = 64;

/// A linked code object for one target.
#[derive(Clone)]
pub struct CodeObject<'a> {
    /// The target that it was built for. This is from the ELF flags, as the metadata often omits it.
    pub target: TargetId,
    /// The code object version, 3 to 6.
    pub version: u8,
    /// The kernels of all its metadata notes, in order.
    pub kernels: Vec<AmdKernel<'a>>,
    /// The variables that the host can look up.
    pub globals: Vec<Global<'a>>,
    generic_version: u8,
    has_metadata_version: bool,
    /// Whether any of its code waits for the whole grid by an instruction, once that has been asked.
    has_barrier_instruction: OnceLock<bool>,
    elf: Elf<'a>,
}

/// An exported variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global<'a> {
    /// The variable's name in the code object, mangled if it is C++.
    pub name: &'a str,
    /// Its address in the code object.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Its initial value, or `None` if it starts as zeros that the file does not store.
    pub data: Option<&'a [u8]>,
}

impl<'a> CodeObject<'a> {
    /// Reads a bare code object. For bundles and host libraries, see `container`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let (header, version) = check_header(bytes)?;
        let elf = Elf::parse(bytes, header)?;
        let notes = elf.notes(b"AMDGPU\0", NT_AMDGPU_METADATA)?;
        let mut kernels = Vec::new();
        let mut has_metadata_version = false;
        for note in &notes {
            has_metadata_version |= metadata::read_note(note, &mut kernels)?.has_version;
        }
        let symbols = elf.symbols()?;
        if notes.is_empty() && symbols.iter().any(is_descriptor) {
            return Err(Error::new(
                "the code object has kernels but no metadata note, so their arguments are unknown",
                "in assembly, add an `.amdgpu_metadata` block",
            ));
        }
        attach_symbols(&mut kernels, &symbols);
        demand::attach_noted(&mut kernels, &elf);
        let flags = header.e_flags.get(LE).0;
        Ok(Self {
            target: TargetId::from_elf(header.e_ident.abi_version, flags),
            version,
            kernels,
            globals: globals(&symbols),
            generic_version: (flags >> 24) as u8,
            has_metadata_version,
            has_barrier_instruction: OnceLock::new(),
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

    /// The bytes from the first instruction of one of its kernels to the end of that section.
    /// Unlike [`AmdKernel::code`], this does not depend on a symbol that gives the kernel's size.
    /// Returns `None` if the kernel has no descriptor, or that points outside the object's code.
    pub fn code_from_entry(&self, kernel: &AmdKernel<'_>) -> Option<&'a [u8]> {
        self.elf.code_from(kernel.descriptor?.entry_address)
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
fn check_header(bytes: &[u8]) -> Result<(&Header, u8)> {
    let rebuild = "build it with `clang --target=amdgcn-amd-amdhsa`";
    if bytes.starts_with(&ELFMAG) && bytes.len() < size_of::<Header>() {
        return Err(Error::cut_short("the ELF header"));
    }
    let header = elf_header::read(bytes);
    let Some(header) = header.filter(|header| header.e_machine.get(LE) == EM_AMDGPU) else {
        return Err(Error::new("this is not an AMD code object", rebuild));
    };
    if header.e_ident.os_abi.0 != ELFOSABI_AMDGPU_HSA {
        return Err(Error::new(
            "this AMD GPU code is not for HSA, so HIP cannot load it",
            rebuild,
        ));
    }
    let version = match header.e_ident.abi_version {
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
    match header.e_type.get(LE) {
        ET_DYN => Ok((header, version)),
        ET_REL => Err(Error::new(
            "this is a relocatable object, which HIP cannot load",
            "link it with `ld.lld -shared`",
        )),
        other => Err(Error::damaged(format_args!(
            "the code object has ELF type {}",
            other.0
        ))),
    }
}

/// Gives each kernel its descriptor and its code, where the symbols show them.
fn attach_symbols<'a>(kernels: &mut [AmdKernel<'a>], symbols: &[Symbol<'a>]) {
    // A table that grows hashes all its names again, and a name can have a kilobyte.
    let mut variables = HashMap::with_capacity(symbols.len());
    let mut functions = HashMap::with_capacity(symbols.len());
    let mut function_sizes = HashMap::with_capacity(symbols.len());
    for symbol in symbols {
        if symbol.is_function {
            function_sizes.insert(symbol.name, symbol.size);
            if symbol.size > 0 {
                functions.insert(symbol.address, symbol);
            }
        } else {
            variables.insert(symbol.name, symbol);
        }
    }
    for kernel in kernels {
        kernel.function_size = function_sizes.get(kernel.name.as_bytes()).copied();
        let Some(symbol) = variables.get(kernel.symbol.as_bytes()) else {
            continue;
        };
        kernel.descriptor = symbol
            .data
            .and_then(|data| Descriptor::parse(data, symbol.address));
        if let Some(descriptor) = &kernel.descriptor
            && let Some(function) = functions.get(&descriptor.entry_address)
        {
            kernel.code = function.data.unwrap_or_default();
        }
    }
}

fn is_descriptor(symbol: &Symbol<'_>) -> bool {
    symbol.name.ends_with(b".kd")
}

fn globals<'a>(symbols: &[Symbol<'a>]) -> Vec<Global<'a>> {
    let mut globals = Vec::new();
    for symbol in symbols {
        if symbol.is_function || is_descriptor(symbol) {
            continue;
        }
        if let Ok(name) = str::from_utf8(symbol.name) {
            globals.push(Global {
                name,
                address: symbol.address,
                size: symbol.size,
                data: symbol.data,
            });
        }
    }
    globals
}
