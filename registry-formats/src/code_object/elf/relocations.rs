//! The relocations that a loader applies.

use object::LittleEndian as LE;
use object::elf::{self, Rela64, SectionType, Sym64, SymbolType};

use super::{Elf, data_of, symbol_name, whole_rows};
use crate::{Error, Result};

/// The types of section that hold relocations in a shorter form than `SHT_RELA`. The last three are
/// Android's, which `ld.lld` writes for any target.
const PACKED: [SectionType; 5] = [
    elf::SHT_REL,
    elf::SHT_RELR,
    SectionType(0x6000_0001),
    SectionType(0x6000_0002),
    SectionType(0x6fff_ff00),
];

/// A place that the loader fills with an address.
pub(crate) struct Relocation<'a> {
    /// The number of its `R_AMDGPU_` type.
    pub kind: u32,
    /// The address that is filled.
    pub address: u64,
    pub addend: i64,
    /// The symbol whose address it takes, if it names one.
    pub target: Option<RelocationTarget<'a>>,
}

/// The symbol of a relocation. Its name is read on request, as few are ever needed.
pub(crate) struct RelocationTarget<'a> {
    pub is_defined: bool,
    pub kind: SymbolType,
    pub address: u64,
    symbol: &'a Sym64<LE>,
    /// The index of the section that holds its name.
    names: usize,
}

impl<'a> Elf<'a> {
    /// The relocations that are left for the loader. Those that apply to one section are the
    /// linker's, which `--emit-relocs` keeps.
    pub(crate) fn dynamic_relocations(&self) -> Result<Vec<Relocation<'a>>> {
        let mut relocations = Vec::new();
        let mut table_bytes = 0;
        for section in &self.sections {
            let header = section.header;
            if header.sh_type.get(LE) != elf::SHT_RELA || header.sh_info.get(LE) != 0 {
                continue;
            }
            // Many headers that name the same table would take quadratic time to read.
            table_bytes += section.data.len();
            if table_bytes > self.size {
                return Err(Error::damaged("the relocations overlap"));
            }
            for row in whole_rows::<Rela64<LE>>(section.data) {
                let info = row.r_info.get(LE);
                let table = header.sh_link.get(LE) as usize;
                relocations.push(Relocation {
                    kind: info as u32,
                    address: row.r_offset.get(LE),
                    addend: row.r_addend.get(LE),
                    target: self.relocation_target(table, (info >> 32) as usize)?,
                });
            }
        }
        Ok(relocations)
    }

    /// Whether some relocations for the loader are not among [`Self::dynamic_relocations`].
    pub(crate) fn has_packed_relocations(&self) -> bool {
        self.sections.iter().any(|section| {
            let is_loaded = section.header.sh_flags.get(LE).contains(elf::SHF_ALLOC);
            let is_packed = PACKED.contains(&section.header.sh_type.get(LE));
            is_loaded && is_packed && !section.data.is_empty()
        })
    }

    pub(crate) fn name_of(&self, target: &RelocationTarget<'_>) -> Result<&'a [u8]> {
        symbol_name(target.symbol, data_of(&self.sections, target.names))
    }

    /// The symbol at `index` of the section `table`. The index 0 stands for no symbol.
    fn relocation_target(
        &self,
        table: usize,
        index: usize,
    ) -> Result<Option<RelocationTarget<'a>>> {
        if index == 0 {
            return Ok(None);
        }
        let missing = || Error::damaged("a relocation's symbol lies outside the symbol table");
        let table = self.sections.get(table).ok_or_else(missing)?;
        let symbols = whole_rows::<Sym64<LE>>(table.data);
        let symbol = symbols.get(index).ok_or_else(missing)?;
        Ok(Some(RelocationTarget {
            is_defined: symbol.st_shndx.get(LE) != elf::SHN_UNDEF,
            kind: symbol.st_type(),
            address: symbol.st_value.get(LE),
            symbol,
            names: table.header.sh_link.get(LE) as usize,
        }))
    }
}
