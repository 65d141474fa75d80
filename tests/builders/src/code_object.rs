//! AMD code objects.

use crate::elf::{self, Symbols, Writer};
use crate::{Kernel, Put, Value};

/// The machine code of each processor that tests use, and how many of xnack and sramecc it has.
const PROCESSORS: &[(&str, u32, usize)] = &[
    ("gfx803", 0x2a, 0),
    ("gfx900", 0x2c, 1),
    ("gfx906", 0x2f, 2),
    ("gfx908", 0x30, 2),
    ("gfx90a", 0x3f, 2),
    ("gfx942", 0x4c, 2),
    ("gfx950", 0x4f, 2),
    ("gfx1010", 0x33, 1),
    ("gfx1030", 0x36, 0),
    ("gfx1100", 0x41, 0),
    ("gfx1101", 0x46, 0),
    ("gfx1102", 0x47, 0),
    ("gfx1103", 0x44, 0),
    ("gfx1150", 0x43, 0),
    ("gfx1151", 0x4a, 0),
    ("gfx1152", 0x55, 0),
    ("gfx1153", 0x58, 0),
    ("gfx1200", 0x48, 0),
    ("gfx1201", 0x4e, 0),
    ("gfx1250", 0x49, 0),
    ("gfx9-generic", 0x51, 1),
    ("gfx9-4-generic", 0x5f, 2),
    ("gfx10-1-generic", 0x52, 1),
    ("gfx10-3-generic", 0x53, 0),
    ("gfx11-generic", 0x54, 0),
    ("gfx12-generic", 0x59, 0),
];

/// A code object.
#[derive(Clone, Debug)]
pub struct CodeObject {
    target: String,
    version: u8,
    flags: Option<u32>,
    kernels: Vec<Kernel>,
    globals: Vec<(String, Vec<u8>)>,
    sections: Vec<(String, Vec<u8>)>,
    undefined: Option<String>,
    notes: Vec<Vec<u8>>,
    note_per_kernel: bool,
    has_symtab: bool,
    has_section_headers: bool,
}

impl CodeObject {
    /// An empty object for a target such as `gfx90a:xnack-`: version 5, or 6 if it is generic.
    pub fn new(target: &str) -> Self {
        Self {
            target: target.to_owned(),
            version: if target.contains("generic") { 6 } else { 5 },
            flags: None,
            kernels: Vec::new(),
            globals: Vec::new(),
            sections: Vec::new(),
            undefined: None,
            notes: Vec::new(),
            note_per_kernel: false,
            has_symtab: true,
            has_section_headers: true,
        }
    }

    /// Sets the code object version, from 2 up.
    pub fn version(mut self, version: u8) -> Self {
        self.version = version;
        self
    }

    /// Sets the ELF flags, in place of the target's.
    pub fn flags(mut self, flags: u32) -> Self {
        self.flags = Some(flags);
        self
    }

    /// Adds a kernel.
    pub fn kernel(self, kernel: Kernel) -> Self {
        self.kernels([kernel])
    }

    /// Adds kernels.
    pub fn kernels(mut self, kernels: impl IntoIterator<Item = Kernel>) -> Self {
        self.kernels.extend(kernels);
        self
    }

    /// Adds a global variable with this value.
    pub fn global(mut self, name: &str, value: &[u8]) -> Self {
        self.globals.push((name.to_owned(), value.to_vec()));
        self
    }

    /// Asks the loader for the address of a symbol that the object does not define.
    pub fn needs(mut self, symbol: &str) -> Self {
        self.undefined = Some(symbol.to_owned());
        self
    }

    /// Adds a section that is not loaded, such as `.debug_info`.
    pub fn section(mut self, name: &str, data: &[u8]) -> Self {
        self.sections.push((name.to_owned(), data.to_vec()));
        self
    }

    /// Adds a metadata note with exactly this body, after the kernels' own.
    pub fn note(mut self, body: &[u8]) -> Self {
        self.notes.push(body.to_vec());
        self
    }

    /// Gives each kernel its own note, as linking assembly does.
    pub fn note_per_kernel(mut self) -> Self {
        self.note_per_kernel = true;
        self
    }

    /// Leaves out `.symtab`, as `strip` does.
    pub fn without_symtab(mut self) -> Self {
        self.has_symtab = false;
        self
    }

    /// Leaves out the section headers, as `llvm-objcopy --strip-sections` does.
    pub fn without_section_headers(mut self) -> Self {
        self.has_section_headers = false;
        self
    }

    /// The file.
    pub fn build(&self) -> Vec<u8> {
        let (mut file, mut symbols) = (Writer::new(), Symbols::new());
        file.section(".note", elf::NOTE, 0, &self.note_section());

        let (code, entries) = pack(self.kernels.iter().map(|kernel| &kernel.code[..]), 256);
        let text = file.section(".text", elf::PROGBITS, 0, &code);
        let (mut descriptors, first) = (Vec::new(), file.next_address(64));
        for (kernel, entry) in self.kernels.iter().zip(&entries) {
            let offset = (text.address + entry).wrapping_sub(first + descriptors.len() as u64);
            descriptors.extend(kernel.descriptor(self.wave_size(), offset));
        }
        let rodata = file.section(".rodata", elf::PROGBITS, 0, &descriptors);
        for ((index, kernel), entry) in (0..).zip(&self.kernels).zip(entries) {
            symbols.add(
                &kernel.name,
                Symbols::FUNCTION,
                text,
                entry,
                kernel.code.len() as u64,
            );
            if kernel.has_descriptor {
                symbols.add(
                    &format!("{}.kd", kernel.name),
                    Symbols::OBJECT,
                    rodata,
                    64 * index,
                    64,
                );
            }
        }

        let (values, offsets) = pack(self.globals.iter().map(|(_, value)| &value[..]), 8);
        let data = file.section(".data", elf::PROGBITS, 0, &values);
        for ((name, value), offset) in self.globals.iter().zip(offsets) {
            symbols.add(name, Symbols::OBJECT, data, offset, value.len() as u64);
        }

        let undefined = self
            .undefined
            .as_ref()
            .map(|name| symbols.add_undefined(name));
        let names = file.section(".dynstr", elf::STRTAB, 0, &symbols.names);
        let table = file.section(".dynsym", elf::DYNSYM, names.index, &symbols.table);
        if let Some(symbol) = undefined {
            const R_AMDGPU_ABS64: u64 = 3;
            let mut row = Vec::new();
            row.put(&[(8, data.address), (4, R_AMDGPU_ABS64), (4, symbol), (8, 0)]);
            file.section(".rela.dyn", elf::RELA, table.index, &row);
        }
        if self.has_symtab {
            let names = file.section(".strtab", elf::STRTAB, 0, &symbols.names);
            file.section(".symtab", elf::SYMTAB, names.index, &symbols.table);
        }
        for (name, data) in &self.sections {
            file.section(name, elf::PROGBITS, 0, data);
        }
        let flags = self.flags.unwrap_or_else(|| self.target_flags());
        file.finish(self.version - 2, flags, self.has_section_headers)
    }

    fn note_section(&self) -> Vec<u8> {
        let groups = match self.note_per_kernel {
            true => self.kernels.chunks(1).collect(),
            false => vec![&self.kernels[..]],
        };
        let bodies = groups.into_iter().map(|kernels| {
            let kernels = kernels
                .iter()
                .map(|kernel| kernel.metadata(self.wave_size()));
            let minor = u32::from(self.version.clamp(3, 5) - 3);
            Value::map([
                ("amdhsa.kernels", Value::array(kernels)),
                (
                    "amdhsa.target",
                    Value::Str(format!("amdgcn-amd-amdhsa--{}", self.target)),
                ),
                ("amdhsa.version", Value::array([1, minor])),
            ])
            .encode()
        });
        let mut out = Vec::new();
        for body in bodies.chain(self.notes.clone()) {
            out.put(&[(4, 7), (4, body.len() as u64), (4, 32)]);
            out.extend(b"AMDGPU\0\0");
            out.extend(body);
            out.align(4);
        }
        out
    }

    fn wave_size(&self) -> u32 {
        if self.target.starts_with("gfx1") {
            32
        } else {
            64
        }
    }

    fn target_flags(&self) -> u32 {
        let name = self
            .target
            .split(':')
            .next()
            .expect("split gives a first part");
        let row = PROCESSORS.iter().find(|row| row.0 == name);
        let &(_, mut flags, features) = row.expect("add this processor to PROCESSORS");
        for (index, feature) in (0..).zip(["xnack", "sramecc"]).take(features) {
            let is = |sign: char| self.target.contains(&format!(":{feature}{sign}"));
            flags |= match self.version {
                ..=3 => u32::from(is('+')) << (8 + index),
                _ => (1 + u32::from(is('-')) + 2 * u32::from(is('+'))) << (8 + 2 * index),
            };
        }
        flags | u32::from(name.ends_with("generic")) << 24
    }
}

/// The parts one after another, each aligned, and where each starts.
fn pack<'a>(parts: impl Iterator<Item = &'a [u8]>, alignment: usize) -> (Vec<u8>, Vec<u64>) {
    let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
    for part in parts {
        offsets.push(bytes.align(alignment));
        bytes.extend(part);
    }
    (bytes, offsets)
}
