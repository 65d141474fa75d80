//! NVIDIA's cubins: the tables that describe their kernels, around bytes that are no real code.

use crate::Put;
use crate::elf::{PROGBITS, STRTAB, SYMTAB, Symbols, Writer};

const CUDA_INFO: u64 = 0x7000_0000;

/// A kernel's name, the offset and size of each of its parameters, and its code.
pub type CubinKernel<'a> = (&'a str, &'a [(u16, u16)], &'a [u8]);

/// A cubin for the compute capability `sm` with these kernels, and a function that is no kernel.
pub fn cubin(sm: u8, kernels: &[CubinKernel<'_>]) -> Vec<u8> {
    const MACHINE: usize = 18;
    const ENTRY: u8 = 0x10;
    let mut writer = Writer::new();
    let mut symbols = Symbols::new();
    let helper = writer.section(".text.helper", PROGBITS, 0, b"helper");
    symbols.add("helper", Symbols::FUNCTION, helper, 0, 6);
    for &(name, params, code) in kernels {
        let description = describe(params);
        writer.section(&format!(".nv.info.{name}"), CUDA_INFO, 0, &description);
        let text = writer.section(&format!(".text.{name}"), PROGBITS, 0, code);
        let row = symbols.table.len();
        symbols.add(name, Symbols::FUNCTION, text, 0, code.len() as u64);
        symbols.table[row + 5] = ENTRY;
    }
    let names = writer.section(".strtab", STRTAB, 0, &symbols.names);
    writer.section(".symtab", SYMTAB, names.index, &symbols.table);
    let mut bytes = writer.finish(8, u32::from(sm) << 8, true);
    bytes[MACHINE] = 190;
    bytes
}

/// The last parameter comes first, as in real files.
fn describe(params: &[(u16, u16)]) -> Vec<u8> {
    // A record with no data: the most registers.
    let mut records = vec![3, 0x1b, 0xff, 0];
    for (ordinal, &(offset, size)) in params.iter().enumerate().rev() {
        let (attribute, packed) = match u64::from(size) {
            size @ ..0x1100 => (0x17, size << 18 | 0x1_f000),
            size => (0x45, size),
        };
        records.put(&[(1, 4), (1, attribute), (2, 12), (4, 0)]);
        records.put(&[(2, ordinal as u64), (2, offset.into()), (4, packed)]);
    }
    records
}
