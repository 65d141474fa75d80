//! Edits the symbols of a host object (64-bit, little-endian ELF), so that any number of them can
//! share a program. Left alone, two kernels with one name link without a word, and one wins.
//!
//! A namespace around the source would not do: it lets `extern "C"` names out, and changes how
//! overloads and standard headers resolve.

use object::pod::{self, Pod};
use object::read::elf::{FileHeader, SectionHeader as _, SectionTable, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, U32, U64, elf};

use super::table::Variable;

type Header = elf::FileHeader64<LE>;
type SectionHeader = elf::SectionHeader64<LE>;
type Symbol = elf::Sym64<LE>;

/// The array in `table.h` that all `extern __shared__` ones stand for.
const DYNAMIC_SHARED: &str = "kernel_registry_dynamic_shared";

/// Defines the `extern __shared__` arrays and the variables' placeholders, and makes every
/// definition but `export` local. Returns `None` if this is no such object.
pub(super) fn isolate(object: &mut [u8], export: &str, variables: &[Variable]) -> Option<()> {
    let header = *Header::parse(&*object).ok()?;
    // A count of zero stands for more sections than a symbol's own field can number.
    if header.endian().is_err() || header.e_shnum.get(LE) == 0 {
        return None;
    }
    let sections = header.sections(LE, &*object).ok()?;
    let table = sections.symbols(LE, &*object, elf::SHT_SYMTAB).ok()?;
    let mut symbols = table.symbols().to_vec();
    define_placeholders(&mut symbols, &table, &sections, variables)?;
    hide_definitions(&mut symbols, &table, export)?;

    let mut section_headers: Vec<SectionHeader> = sections.iter().copied().collect();
    let table_header = &mut section_headers[table.section().0];
    let new_index = write_symbols(object, table_header, &symbols)?;
    for section in &mut section_headers {
        renumber(object, section, &new_index)?;
    }
    let start = usize::try_from(header.e_shoff.get(LE)).ok()?;
    let edited = pod::bytes_of_slice(&section_headers);
    object[start..][..edited.len()].copy_from_slice(edited);
    Some(())
}

/// Points each placeholder at its variable, if the host build has a writable one of that size.
fn define_placeholders(
    symbols: &mut [Symbol],
    table: &SymbolTable<Header>,
    sections: &SectionTable<Header>,
    variables: &[Variable],
) -> Option<()> {
    for variable in variables {
        let Some(index) = index_of(table, &variable.symbol) else {
            continue;
        };
        let real = symbols[index];
        if real.st_size.get(LE) == variable.size
            && is_defined(&real)
            && is_writable(&real, sections)?
        {
            define_as(&mut symbols[index_of(table, &variable.placeholder)?], real);
        }
    }
    Some(())
}

/// Defines the `extern __shared__` arrays, and makes every definition but `export` local.
fn hide_definitions(
    symbols: &mut [Symbol],
    table: &SymbolTable<Header>,
    export: &str,
) -> Option<()> {
    let dynamic_shared = symbols[index_of(table, DYNAMIC_SHARED)?];
    let export = index_of(table, export)?;
    for (index, symbol) in symbols.iter_mut().enumerate() {
        if !is_defined(symbol) && symbol.st_type() == elf::STT_TLS {
            define_as(symbol, dynamic_shared);
        }
        if is_defined(symbol) && index != export {
            symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
        }
    }
    Some(())
}

/// Writes the symbols with the local ones first, as ELF requires. Returns the new index of each.
fn write_symbols(
    object: &mut [u8],
    table: &mut SectionHeader,
    symbols: &[Symbol],
) -> Option<Vec<u32>> {
    let mut order: Vec<usize> = (0..symbols.len()).collect();
    order.sort_by_key(|&old| !is_local(&symbols[old]));
    let rows = rows_mut::<Symbol>(object, table)?;
    let mut new_index = vec![0; symbols.len()];
    for (new, old) in order.into_iter().enumerate() {
        new_index[old] = u32::try_from(new).ok()?;
        rows[new] = symbols[old];
    }
    let locals = rows.partition_point(is_local);
    table.sh_info.set(LE, u32::try_from(locals).ok()?);
    Some(new_index)
}

/// Updates a section's references to symbols.
fn renumber(object: &mut [u8], section: &mut SectionHeader, new_index: &[u32]) -> Option<()> {
    match section.sh_type(LE) {
        elf::SHT_RELA => {
            for relocation in rows_mut::<elf::Rela64<LE>>(object, section)? {
                renumber_relocation(&mut relocation.r_info, new_index)?;
            }
        }
        elf::SHT_REL => {
            for relocation in rows_mut::<elf::Rel64<LE>>(object, section)? {
                renumber_relocation(&mut relocation.r_info, new_index)?;
            }
        }
        elf::SHT_GROUP => {
            // The group must not be COMDAT, or the linker would drop it for another source's group
            // of the same name.
            let flags = rows_mut::<U32<LE>>(object, section)?.first_mut()?;
            flags.set(LE, 0);
            let signature = *new_index.get(section.sh_info.get(LE) as usize)?;
            section.sh_info.set(LE, signature);
        }
        _ => {}
    }
    Some(())
}

/// The upper half of `r_info` is the symbol's index, and the lower half is the relocation's type.
fn renumber_relocation(r_info: &mut U64<LE>, new_index: &[u32]) -> Option<()> {
    let old = r_info.get(LE);
    let symbol = *new_index.get((old >> 32) as usize)?;
    r_info.set(LE, u64::from(symbol) << 32 | old & 0xffff_ffff);
    Some(())
}

fn rows_mut<'a, T: Pod>(object: &'a mut [u8], section: &SectionHeader) -> Option<&'a mut [T]> {
    let start = usize::try_from(section.sh_offset(LE)).ok()?;
    let size = usize::try_from(section.sh_size(LE)).ok()?;
    pod::slice_from_all_bytes_mut(object.get_mut(start..)?.get_mut(..size)?).ok()
}

fn index_of(table: &SymbolTable<Header>, name: &str) -> Option<usize> {
    table
        .iter()
        .position(|symbol| table.symbol_name(LE, symbol) == Ok(name.as_bytes()))
}

/// Whether the program may write to a symbol. Only the loader writes to `.data.rel.ro`.
fn is_writable(symbol: &Symbol, sections: &SectionTable<Header>) -> Option<bool> {
    let index = SectionIndex(symbol.st_shndx.get(LE).0.into());
    let section = sections.section(index).ok()?;
    let name = sections.section_name(LE, section).ok()?;
    Some(section.sh_flags(LE).contains(elf::SHF_WRITE) && !name.starts_with(b".data.rel.ro"))
}

fn is_defined(symbol: &Symbol) -> bool {
    symbol.st_shndx.get(LE) != elf::SHN_UNDEF
}

fn is_local(symbol: &Symbol) -> bool {
    symbol.st_bind() == elf::STB_LOCAL
}

/// Makes `symbol` another name for `definition`.
fn define_as(symbol: &mut Symbol, definition: Symbol) {
    *symbol = Symbol {
        st_name: symbol.st_name,
        ..definition
    };
}
