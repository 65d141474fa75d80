//! As much of ELF as a loader needs. It shares no code with the parser that the tests test.

use std::ffi::CStr;

pub struct Segment<'a> {
    pub address: usize,
    pub memory_size: usize,
    pub content: &'a [u8],
}

/// A variable, or a kernel's descriptor.
pub struct DataSymbol<'a> {
    pub name: &'a str,
    pub address: usize,
    pub size: usize,
}

/// The little-endian number of `size` bytes at `offset`.
pub fn number(bytes: &[u8], offset: usize, size: usize) -> Option<usize> {
    let bytes = bytes.get(offset..)?.get(..size)?;
    Some(
        bytes
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | usize::from(byte)),
    )
}

pub fn segments(elf: &[u8]) -> Option<Vec<Segment<'_>>> {
    const PT_LOAD: usize = 1;
    let headers = elf
        .get(number(elf, 32, 8)?..)?
        .chunks_exact(56)
        .take(number(elf, 56, 2)?);
    headers
        .filter(|header| number(header, 0, 4) == Some(PT_LOAD))
        .map(|header| {
            Some(Segment {
                address: number(header, 16, 8)?,
                memory_size: number(header, 40, 8)?,
                content: elf
                    .get(number(header, 8, 8)?..)?
                    .get(..number(header, 32, 8)?)?,
            })
        })
        .collect()
}

pub fn data_symbols(elf: &[u8]) -> Option<Vec<DataSymbol<'_>>> {
    const SHT_DYNSYM: usize = 11;
    const STT_OBJECT: u8 = 1;
    let sections: Vec<_> = elf
        .get(number(elf, 40, 8)?..)?
        .chunks_exact(64)
        .take(number(elf, 60, 2)?)
        .collect();
    let content = |header| {
        elf.get(number(header, 24, 8)?..)?
            .get(..number(header, 32, 8)?)
    };
    let table = *sections
        .iter()
        .find(|header| number(header, 4, 4) == Some(SHT_DYNSYM))?;
    let names = content(sections.get(number(table, 40, 4)?)?)?;
    content(table)?
        .chunks_exact(24)
        .filter(|symbol| symbol[4] & 0xf == STT_OBJECT)
        .map(|symbol| {
            let name = CStr::from_bytes_until_nul(names.get(number(symbol, 0, 4)?..)?).ok()?;
            Some(DataSymbol {
                name: name.to_str().ok()?,
                address: number(symbol, 8, 8)?,
                size: number(symbol, 16, 8)?,
            })
        })
        .collect()
}

/// The largest `.kernarg_segment_size` in the MessagePack metadata.
pub fn largest_kernarg_size(elf: &[u8]) -> usize {
    const KEY: &[u8] = b"\xb5.kernarg_segment_size";
    let values = elf
        .windows(KEY.len() + 3)
        .filter_map(|window| window.strip_prefix(KEY));
    let sizes = values.map(|value| match *value {
        [0xcd, high, low] => u16::from_be_bytes([high, low]).into(),
        [0xcc, size, _] | [size @ ..0x80, ..] => size.into(),
        _ => 0,
    });
    sizes.max().unwrap_or(0)
}
