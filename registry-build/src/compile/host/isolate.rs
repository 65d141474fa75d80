//! Edits the symbols of a host object (64-bit, little-endian ELF), so that any number of them can
//! share a program. Left alone, two kernels with one name link without a word, and one wins.
//!
//! A namespace around the source would not do: it lets `extern "C"` names out, and changes how
//! overloads and standard headers resolve.

use std::ops::Range;

use super::table::Variable;

/// The array in `table.h` that all `extern __shared__` ones stand for.
const DYNAMIC_SHARED: &str = "kernel_registry_dynamic_shared";

const SHT_SYMTAB: usize = 2;
const SHT_RELA: usize = 4;
const SHT_REL: usize = 9;
const SHT_GROUP: usize = 17;
const SHF_WRITE: usize = 1;
const STT_TLS: u8 = 6;
const SYMBOL_SIZE: usize = 24;

/// Defines the `extern __shared__` arrays and the variables' placeholders, and makes every
/// definition but `export` local. `None` if this is no such object.
pub(super) fn isolate(object: &mut [u8], export: &str, variables: &[Variable]) -> Option<()> {
    let sections = sections(object)?;
    let table = sections.iter().find(|section| section.kind == SHT_SYMTAB)?;
    let names = object.get(sections.get(table.link)?.bytes.clone())?;
    let (entries, _) = object.get(table.bytes.clone())?.as_chunks::<SYMBOL_SIZE>();
    let mut symbols = entries.iter().copied().map(Symbol).collect::<Vec<_>>();
    let index_of = |name: &str| {
        entries
            .iter()
            .position(|&entry| Symbol(entry).name(names) == Some(name.as_bytes()))
    };

    for variable in variables {
        if let Some(real) = index_of(&variable.symbol).map(|index| symbols[index])
            && real.size() == variable.size
            && sections.get(real.section())?.writable
        {
            symbols[index_of(&variable.placeholder)?].define_as(real);
        }
    }
    let (dynamic_shared, export) = (symbols[index_of(DYNAMIC_SHARED)?], index_of(export)?);
    for (index, symbol) in symbols.iter_mut().enumerate() {
        if symbol.section() == 0 && symbol.kind() == STT_TLS {
            symbol.define_as(dynamic_shared);
        }
        if symbol.section() != 0 && index != export {
            symbol.make_local();
        }
    }

    // ELF wants the local symbols first, so every index of one has to follow.
    let mut order = (0..symbols.len()).collect::<Vec<_>>();
    order.sort_by_key(|&old| !symbols[old].is_local());
    let mut new_index = vec![0; symbols.len()];
    let (entries, _) = object[table.bytes.clone()].as_chunks_mut();
    for (new, &old) in order.iter().enumerate() {
        new_index[old] = new;
        entries[new] = symbols[old].0;
    }
    set(
        object,
        table.info_at,
        symbols.iter().filter(|symbol| symbol.is_local()).count(),
    )?;
    sections
        .iter()
        .try_for_each(|section| renumber(object, section, &new_index))
}

fn renumber(object: &mut [u8], section: &Section, new_index: &[usize]) -> Option<()> {
    let follow = |object: &mut [u8], at| set(object, at, *new_index.get(get(object, at, 4)?)?);
    match section.kind {
        SHT_RELA | SHT_REL => {
            let size = if section.kind == SHT_RELA { 24 } else { 16 };
            section
                .bytes
                .clone()
                .step_by(size)
                .try_for_each(|entry| follow(object, entry + 12))
        }
        SHT_GROUP => {
            // No longer COMDAT, or the linker would drop it for another source's of the same name.
            set(object, section.bytes.start, 0)?;
            follow(object, section.info_at)
        }
        _ => Some(()),
    }
}

struct Section {
    kind: usize,
    /// At run time too, unlike constants that only the loader writes.
    writable: bool,
    bytes: Range<usize>,
    link: usize,
    /// Where its header has `sh_info`.
    info_at: usize,
}

fn sections(object: &[u8]) -> Option<Vec<Section>> {
    object.strip_prefix(b"\x7fELF\x02\x01")?;
    let (headers, count, names) = (
        get(object, 40, 8)?,
        get(object, 60, 2)?,
        get(object, 62, 2)?,
    );
    let header = |index: usize| object.get(headers..)?.get(index * 64..);
    let names = object.get(get(header(names)?, 24, 8)?..)?;
    let section = |index| {
        let field = |at, size| get(header(index)?, at, size);
        let (name, start) = (names.get(field(0, 4)?..)?, field(24, 8)?);
        Some(Section {
            kind: field(4, 4)?,
            writable: field(8, 8)? & SHF_WRITE != 0 && !name.starts_with(b".data.rel.ro"),
            bytes: start..start.checked_add(field(32, 8)?)?,
            link: field(40, 4)?,
            info_at: headers + index * 64 + 44,
        })
    };
    (0..count).map(section).collect()
}

/// An `Elf64_Sym`: name (4 bytes), binding and kind (1), visibility (1), section (2), value (8)
/// and size (8).
#[derive(Clone, Copy)]
struct Symbol([u8; SYMBOL_SIZE]);

impl Symbol {
    fn name<'a>(&self, names: &'a [u8]) -> Option<&'a [u8]> {
        names
            .get(get(&self.0, 0, 4)?..)?
            .split(|&byte| byte == 0)
            .next()
    }

    fn kind(&self) -> u8 {
        self.0[4] & 0xf
    }

    fn is_local(&self) -> bool {
        self.0[4] >> 4 == 0
    }

    /// Zero if it is undefined.
    fn section(&self) -> usize {
        u16::from_le_bytes([self.0[6], self.0[7]]).into()
    }

    fn size(&self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|index| self.0[16 + index]))
    }

    fn make_local(&mut self) {
        self.0[4] = self.kind();
    }

    fn define_as(&mut self, other: Self) {
        self.0[4..].copy_from_slice(&other.0[4..]);
    }
}

fn get(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    let mut number = [0; 8];
    number[..size].copy_from_slice(bytes.get(at..)?.get(..size)?);
    u64::from_le_bytes(number).try_into().ok()
}

/// Writes a 32-bit field.
fn set(bytes: &mut [u8], at: usize, value: usize) -> Option<()> {
    *bytes.get_mut(at..)?.first_chunk_mut()? = u32::try_from(value).ok()?.to_le_bytes();
    Some(())
}
