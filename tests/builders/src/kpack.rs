//! ROCm's kpack archives, and libraries that were split into them.

use crate::container::pe;
use crate::elf::{NOBITS, PROGBITS, Writer};
use crate::{Compression, Put, Value};

/// An archive of entries, each the name of a bundle, a target and its code. The entries of one
/// bundle must be neighbours. It is plain, or compressed with zstd.
pub fn kpack(entries: &[(&str, &str, &[u8])], compression: Compression) -> Vec<u8> {
    let mut out = b"KPAK".to_vec();
    out.put(&[(4, 1), (8, 0)]);
    let start = out.align(64);
    let mut table = vec![("format_version", 1.into()), ("toc", toc(entries))];
    if compression == Compression::None {
        let mut blobs = Vec::new();
        for (_, _, code) in entries {
            let offset = Value::Uint(out.len() as u64);
            blobs.push(Value::map([
                ("offset", offset),
                ("size", Value::Uint(code.len() as u64)),
            ]));
            out.extend(*code);
        }
        table.push(("compression_scheme", "none".into()));
        table.push(("blobs", Value::Array(blobs)));
    } else {
        assert_eq!(compression, Compression::Zstd);
        out.put(&[(4, entries.len() as u64)]);
        for (_, _, code) in entries {
            let frame = compression.apply(code);
            out.put(&[(4, frame.len() as u64)]);
            out.extend(frame);
        }
        table.push(("compression_scheme", "zstd-per-kernel".into()));
        table.push(("zstd_offset", Value::Uint(start)));
        table.push(("zstd_size", Value::Uint(out.len() as u64 - start)));
    }
    let table_offset = out.len() as u64;
    out[8..16].copy_from_slice(&table_offset.to_le_bytes());
    out.extend(Value::map(table).encode());
    out
}

fn toc(entries: &[(&str, &str, &[u8])]) -> Value {
    let mut bundles = Vec::new();
    let mut ordinal = 0;
    for bundle in entries.chunk_by(|one, next| one.0 == next.0) {
        let mut targets = Vec::new();
        for &(_, target, code) in bundle {
            let entry = Value::map([
                ("type", "hsaco".into()),
                ("ordinal", ordinal.into()),
                ("original_size", Value::Uint(code.len() as u64)),
            ]);
            targets.push((target, entry));
            ordinal += 1;
        }
        bundles.push((bundle[0].0, Value::map(targets)));
    }
    Value::map(bundles)
}

/// A host library whose bundles were moved to kpack archives.
pub struct SplitLibrary {
    reference: Vec<u8>,
    bundles: u64,
    dead_bytes: Vec<u8>,
    data: Vec<u8>,
}

impl SplitLibrary {
    /// A library with one bundle, which is `NAME#0` in the archives at `search_paths`.
    pub fn new(name: &str, search_paths: &[&str]) -> Self {
        let reference = Value::map([
            (
                "kpack_search_paths",
                Value::array(search_paths.iter().copied()),
            ),
            ("kernel_name", name.into()),
        ]);
        Self {
            reference: reference.encode(),
            bundles: 1,
            dead_bytes: Vec::new(),
            data: b"other data".to_vec(),
        }
    }

    /// Gives it this many bundles, numbered from 0.
    pub fn bundles(self, bundles: u64) -> Self {
        Self { bundles, ..self }
    }

    /// Leaves these bytes where the bundles were.
    pub fn dead_bytes(self, bytes: &[u8]) -> Self {
        Self {
            dead_bytes: bytes.to_vec(),
            ..self
        }
    }

    /// Puts these bytes among its other data, which splitting does not touch.
    pub fn data(self, bytes: &[u8]) -> Self {
        Self {
            data: bytes.to_vec(),
            ..self
        }
    }

    /// The library for Linux.
    pub fn elf(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        writer.section(".text", PROGBITS, 0, b"\xc3");
        writer.section(".hip_fatbin", NOBITS, 0, &self.dead_bytes);
        writer.section(".data", PROGBITS, 0, &self.data);
        writer.section(".hipFatBinSegment", PROGBITS, 0, &self.wrappers());
        writer.section(".rocm_kpack_ref", PROGBITS, 0, &self.reference);
        writer.finish_for_host()
    }

    /// The library for Windows.
    pub fn dll(&self) -> Vec<u8> {
        pe(&[
            (".text", b"\xc3"),
            (".hip_fat", &self.dead_bytes),
            (".data", &self.data),
            (".hipFatB", &self.wrappers()),
            (".kpackrf", &self.reference),
        ])
    }

    fn wrappers(&self) -> Vec<u8> {
        let mut wrappers = Vec::new();
        for number in 0..self.bundles {
            wrappers.extend(b"HIPK");
            wrappers.put(&[(4, 1), (8, 0), (8, number)]);
        }
        wrappers
    }
}
