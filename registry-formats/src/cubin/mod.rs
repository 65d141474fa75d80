//! The name and parameter layout of each kernel of a cubin, which is NVIDIA's machine code in an ELF
//! file. Its instructions are not read.

#[cfg(feature = "compare")]
mod digests;
mod elf;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use object::LittleEndian as LE;
use registry_model::layout::Place;

use crate::bytes::{Fields, slice};
use crate::{Error, Result, limits};
#[cfg(feature = "compare")]
pub use digests::CodeDigests;
use elf::Elf;

/// How the name starts of the section that describes a kernel. The kernel's own name follows.
const INFO: &[u8] = b".nv.info.";

/// The format of a record whose value is the length of the data that follows it.
const WITH_DATA: u8 = 4;

const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const PARAMETER: u8 = 0x17;
/// Like [`PARAMETER`], but with room for a larger size.
const LARGE_PARAMETER: u8 = 0x45;

/// The offset of a parameter that is a texture or a surface, and so has no bytes.
const NOWHERE: u32 = 0xffff;

/// A cubin whose kernels have been read.
pub struct Cubin<'a> {
    /// In the order of its symbols.
    pub kernels: Vec<CubinKernel>,
    #[cfg_attr(not(feature = "compare"), expect(dead_code))]
    elf: Elf<'a>,
}

/// A kernel that a cubin defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CubinKernel {
    /// Its name, usually mangled.
    pub name: String,
    /// Where its parameters lie, in order. A cubin does not say what types they have.
    pub params: Vec<Place>,
    /// The most threads that a block may have, if it states that or requires one block.
    pub max_block_size: Option<u32>,
}

impl CubinKernel {
    /// Where the last parameter ends.
    pub fn size(&self) -> u32 {
        self.params.last().map_or(0, |it| it.offset + it.size)
    }
}

/// The compute capability of a file that is one cubin, such as 90; `None` for any other file.
pub fn target_of(file: &[u8]) -> Option<u32> {
    let header = elf::header(file)?;
    let [first, second, ..] = header.e_flags.get(LE).0.to_le_bytes();
    // Version 8 of the ABI moved it.
    Some(match header.e_ident.abi_version {
        ..8 => first.into(),
        _ => second.into(),
    })
}

impl<'a> Cubin<'a> {
    /// Reads the kernels of the cubin that starts `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let elf = Elf::parse(bytes)?;
        let mut descriptions = HashMap::new();
        for section in &elf.sections {
            if let Some(kernel) = section.name.strip_prefix(INFO) {
                descriptions.insert(kernel, section.data);
            }
        }
        let mut kernels = Vec::new();
        let mut seen = BTreeSet::new();
        for symbol in elf.symbols.iter().filter(|symbol| symbol.is_kernel()) {
            if !seen.insert(symbol.name) {
                continue;
            }
            if seen.len() > limits::KERNELS {
                return Err(Error::over_limit("the number of kernels", limits::KERNELS));
            }
            let name = identifier(symbol.name)?;
            let kernel = match descriptions.get(symbol.name) {
                Some(records) => kernel(name, records),
                None => Err(Error::damaged("no section describes its parameters")),
            };
            kernels.push(kernel.map_err(|error| error.within(format_args!("kernel `{name}`")))?);
        }
        Ok(Self { kernels, elf })
    }
}

/// A kernel's name came through PTX, so callers may rely on it being an identifier of that.
fn identifier(name: &[u8]) -> Result<&str> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$%".contains(byte);
    match str::from_utf8(name) {
        Ok(text) if !name.is_empty() && name.iter().all(is_plain) => Ok(text),
        _ => Err(Error::damaged("a kernel's name is no identifier")),
    }
}

/// One item of the section that describes a kernel.
struct Record<'a> {
    attribute: u8,
    /// All of it.
    #[cfg_attr(not(feature = "compare"), expect(dead_code))]
    bytes: &'a [u8],
    data: &'a [u8],
}

fn records(mut section: &[u8]) -> Result<Vec<Record<'_>>> {
    let mut records = Vec::new();
    while let Some(&[format, attribute, low, high]) = section.first_chunk() {
        let length = match format {
            WITH_DATA => u16::from_le_bytes([low, high]),
            _ => 0,
        };
        let data = slice(section, 4, length.into()).ok_or_else(|| Error::cut_short("a record"))?;
        let (bytes, rest) = section.split_at(4 + data.len());
        records.push(Record {
            attribute,
            bytes,
            data,
        });
        section = rest;
    }
    match section {
        [] => Ok(records),
        _ => Err(Error::cut_short("a record")),
    }
}

fn kernel(name: &str, description: &[u8]) -> Result<CubinKernel> {
    let mut by_ordinal = BTreeMap::new();
    let mut max_block_size = None;
    for record in records(description)? {
        match record.attribute {
            PARAMETER | LARGE_PARAMETER => {
                let (ordinal, place) =
                    parameter(&record).ok_or_else(|| Error::cut_short("a parameter"))?;
                if by_ordinal.insert(ordinal, place).is_some() {
                    return Err(Error::damaged("a parameter is described twice"));
                }
            }
            MAX_THREADS | REQUIRED_THREADS => max_block_size = threads(record.data),
            _ => {}
        }
    }
    Ok(CubinKernel {
        name: name.to_owned(),
        params: in_order(by_ordinal)?,
        max_block_size,
    })
}

/// Its ordinal, and its place.
fn parameter(record: &Record<'_>) -> Option<(u16, Place)> {
    let mut fields = Fields::at(record.data, 4)?;
    let (ordinal, offset, packed) = (fields.u16()?, fields.u16()?, fields.u32()?);
    let size = match record.attribute {
        PARAMETER => packed >> 18,
        _ => packed & 0xffff,
    };
    let offset = offset.into();
    Some((ordinal, Place { offset, size }))
}

fn threads(block: &[u8]) -> Option<u32> {
    let mut fields = Fields::at(block, 0)?;
    let (x, y, z) = (fields.u32()?, fields.u32()?, fields.u32()?);
    x.checked_mul(y)?.checked_mul(z)
}

fn in_order(by_ordinal: BTreeMap<u16, Place>) -> Result<Vec<Place>> {
    if by_ordinal.len() > limits::ARGUMENTS {
        let what = "the number of parameters";
        return Err(Error::over_limit(what, limits::ARGUMENTS));
    }
    let mut params = Vec::new();
    let mut end = 0;
    for (ordinal, mut place) in by_ordinal {
        if place.size == 0 && place.offset == NOWHERE {
            place.offset = end;
        }
        if usize::from(ordinal) != params.len() || place.offset < end {
            return Err(Error::damaged("its parameters do not follow each other"));
        }
        end = place.offset + place.size;
        params.push(place);
    }
    Ok(params)
}
