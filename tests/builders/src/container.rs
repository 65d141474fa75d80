//! Offload bundles, and host libraries to put things in.

use crate::Put;
use crate::elf::{PROGBITS, Writer};

/// How a payload is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// As it is.
    None,
    /// One raw LZ4 block; only fatbins use it.
    Lz4,
    /// One zlib stream; fatbins do not use it.
    Zlib,
    /// One zstd frame.
    Zstd,
}

impl Compression {
    /// `data`, compressed this way.
    pub fn apply(self, data: &[u8]) -> Vec<u8> {
        use ruzstd::encoding::{CompressionLevel, compress_to_vec};
        match self {
            Self::None => data.to_vec(),
            Self::Lz4 => lz4_flex::block::compress(data),
            Self::Zlib => miniz_oxide::deflate::compress_to_vec_zlib(data, 1),
            Self::Zstd => compress_to_vec(data, CompressionLevel::Fastest),
        }
    }
}

/// A plain bundle with an empty host entry, and then each target's code object.
pub fn bundle(objects: &[(&str, &[u8])]) -> Vec<u8> {
    let ids: Vec<_> = objects
        .iter()
        .map(|o| format!("hipv4-amdgcn-amd-amdhsa--{}", o.0))
        .collect();
    let mut entries = vec![("host-x86_64-unknown-linux-gnu-", &[][..])];
    entries.extend(
        ids.iter()
            .zip(objects)
            .map(|(id, object)| (id.as_str(), object.1)),
    );
    bundle_with_ids(&entries)
}

/// A plain bundle of exactly these entries.
pub fn bundle_with_ids(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut out = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    out.put(&[(8, entries.len() as u64)]);
    let mut end = out.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, data) in entries {
        let offset = end.next_multiple_of(4096);
        out.put(&[
            (8, offset as u64),
            (8, data.len() as u64),
            (8, id.len() as u64),
        ]);
        out.extend(id.as_bytes());
        end = offset + data.len();
    }
    for (_, data) in entries {
        out.align(4096);
        out.extend(*data);
    }
    out
}

/// A plain bundle under a `CCOB` header of version 1, 2 or 3. Its hash, which no loader checks, is 0.
pub fn compressed_bundle(bundle: &[u8], version: u16, compression: Compression) -> Vec<u8> {
    let method = match compression {
        Compression::Zlib => 0,
        Compression::Zstd => 1,
        other => panic!("a bundle cannot use {other:?}"),
    };
    let stream = compression.apply(bundle);
    let (stored, decoded) = (stream.len() as u64, bundle.len() as u64);
    let mut out = b"CCOB".to_vec();
    out.put(&[(2, version.into()), (2, method)]);
    match version {
        1 => out.put(&[(4, decoded)]),
        2 => out.put(&[(4, 24 + stored), (4, decoded)]),
        _ => out.put(&[(8, 32 + stored), (8, decoded)]),
    }
    out.put(&[(8, 0)]);
    out.extend(stream);
    out
}

/// A PE library whose one section, `.rdata`, holds the parts, each 8-aligned and followed by other
/// data. The section starts at file offset 512, and at another address.
pub fn dll(parts: &[&[u8]]) -> Vec<u8> {
    let mut section = Vec::new();
    for part in parts {
        section.extend(*part);
        section.extend(b"other data");
        section.align(8);
    }
    pe(&[(".rdata", &section)])
}

/// An ELF file for the host, with sections of these names and contents.
pub fn host_elf(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = Writer::new();
    for (name, data) in sections {
        writer.section(name, PROGBITS, 0, data);
    }
    writer.finish_for_host()
}

/// A PE library with up to seven sections of these names and contents.
pub(crate) fn pe(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let mut out = b"MZ".to_vec();
    out.resize(60, 0);
    out.put(&[(4, 64)]);
    out.extend(b"PE\0\0");
    // x86-64, the sections, no symbols, a PE32+ header with no directories; an executable DLL.
    out.put(&[
        (2, 0x8664),
        (2, sections.len() as u64),
        (4, 0),
        (8, 0),
        (2, 112),
        (2, 0x2022),
        (2, 0x20b),
    ]);
    out.resize(64 + 24 + 112, 0);
    let mut contents = Vec::new();
    let mut address = 0x1000;
    for (name, data) in sections {
        let start = contents.len() as u64;
        contents.extend(*data);
        let size = contents.align(512) - start;
        out.extend(format!("{name:\0<8}").bytes());
        out.put(&[
            (4, size),
            (4, address),
            (4, size),
            (4, 512 + start),
            (8, 0),
            (4, 0),
            (4, 0x4000_0040),
        ]);
        address += size.max(1).next_multiple_of(0x1000);
    }
    assert_eq!(out.align(512), 512);
    out.extend(contents);
    out
}
