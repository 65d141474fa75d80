//! Digests of a cubin's kernels. Calls and addresses are not followed, so each kernel's digest covers
//! all the functions and variables of its cubin that are no other kernel's own.

use std::collections::HashMap;

use object::LittleEndian as LE;
use object::elf::{self, SectionType};
use registry_model::digest::Sha256;

use super::elf::{Section, Symbol};
use super::{Cubin, INFO, records};
use crate::bytes::Fields;

/// A record that numbers the section of the kernel's parameters, and so varies with its neighbours.
const PARAMETER_BANK: u8 = 0x0a;
/// A record with the version of the toolkit.
const CUDA_VERSION: u8 = 0x37;

/// Digests that change whenever what a cubin's code does may have.
pub struct CodeDigests {
    /// One for each kernel.
    pub of_kernels: Vec<Sha256>,
    /// That of its functions and variables, if it has some and no kernel.
    pub for_other_modules: Option<Sha256>,
}

impl Cubin<'_> {
    /// The digests of its code.
    pub fn code_digests(&self) -> CodeDigests {
        let symbols = Vec::from_iter(self.elf.symbols.iter().map(symbol_digest));
        let names = self.kernels.iter().map(|kernel| kernel.name.as_bytes());
        let mut own: HashMap<_, _> = names.clone().map(|name| (name, Vec::new())).collect();
        let mut shared = Vec::new();
        for section in &self.elf.sections {
            let Some(contents) = self.contents(section, &symbols) else {
                continue;
            };
            // A kernel's own sections are named like `.text.KERNEL`.
            let name = section.name;
            let dot = name.iter().rposition(|&byte| byte == b'.').unwrap_or(0);
            let owner = name.get(dot + 1..).and_then(|last| own.get_mut(last));
            let (parts, label) = match owner {
                Some(parts) if dot > 0 => (parts, &name[..dot]),
                _ => (&mut shared, name),
            };
            parts.push([Sha256::of(label).0, contents.0].concat());
        }
        let is_for_others = self.kernels.is_empty() && !shared.is_empty();
        let shared = combine(&mut shared);
        let of_kernels = names.map(|name| {
            let mut parts = own.remove(name).unwrap_or_default();
            parts.push(shared.0.to_vec());
            combine(&mut parts)
        });
        CodeDigests {
            of_kernels: of_kernels.collect(),
            for_other_modules: is_for_others.then_some(shared),
        }
    }

    /// The digest of a section, if it bears on what the code does.
    fn contents(&self, section: &Section<'_>, symbols: &[Sha256]) -> Option<Sha256> {
        let header = section.header;
        let kind = header.sh_type.get(LE);
        if matches!(kind, elf::SHT_REL | elf::SHT_RELA) {
            let patched = self.elf.sections.get(header.sh_info.get(LE) as usize)?;
            return is_loaded(patched).then(|| relocations(section.data, kind, symbols));
        }
        if section.name.starts_with(INFO) {
            return Some(description(section.data));
        }
        // Unset memory has only a size.
        let size = header.sh_size.get(LE).to_le_bytes();
        is_loaded(section)
            .then(|| Sha256::of(&[size.as_slice(), &Sha256::of(section.data).0].concat()))
    }
}

fn is_loaded(section: &Section<'_>) -> bool {
    section.header.sh_flags.get(LE).contains(elf::SHF_ALLOC)
}

fn combine(parts: &mut [Vec<u8>]) -> Sha256 {
    parts.sort();
    Sha256::of(&parts.concat())
}

fn symbol_digest(symbol: &Symbol<'_>) -> Sha256 {
    let value = symbol.row.st_value.get(LE).to_le_bytes();
    Sha256::of(&[&value, symbol.name].concat())
}

/// The number of a symbol varies with the other symbols, so its name stands for it.
fn relocations(rows: &[u8], kind: SectionType, symbols: &[Sha256]) -> Sha256 {
    const SYMBOL_AT: usize = 12;
    let row_size = if kind == elf::SHT_RELA { 24 } else { 16 };
    let mut bytes = Vec::new();
    for row in rows.chunks_exact(row_size) {
        let number = Fields::at(row, SYMBOL_AT as u64).and_then(|mut fields| fields.u32());
        let symbol = number.and_then(|number| symbols.get(number as usize));
        bytes.extend(&row[..SYMBOL_AT]);
        bytes.extend(symbol.iter().flat_map(|digest| digest.0));
        bytes.extend(&row[SYMBOL_AT + 4..]);
    }
    Sha256::of(&bytes)
}

fn description(section: &[u8]) -> Sha256 {
    let Ok(mut records) = records(section) else {
        return Sha256::of(section);
    };
    records.retain(|record| !matches!(record.attribute, PARAMETER_BANK | CUDA_VERSION));
    Sha256::of(&Vec::from_iter(records.iter().map(|it| it.bytes)).concat())
}
