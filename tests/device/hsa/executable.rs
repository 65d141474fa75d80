//! The loader: it lays a code object out in memory, and finds its kernels and variables.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::{Arc, RwLock};

use crate::agent::Agent;
use crate::os::Pages;
use crate::{Answer, Status, blit, elf, iterate, journal};

/// By the address of the descriptor, which is how a packet names its kernel.
static KERNELS: RwLock<BTreeMap<usize, Arc<Kernel>>> = RwLock::new(BTreeMap::new());

pub struct Kernel {
    pub name: String,
    pub gpu: usize,
    /// Where its code object is loaded.
    pub base: usize,
    pub kernarg_size: usize,
}

/// A handle is a pointer from a `Box`. HIP loads one code object into each.
#[derive(Default)]
struct Executable {
    pages: Option<Pages>,
    symbols: Vec<Symbol>,
}

struct Symbol {
    name: String,
    address: usize,
    size: usize,
}

pub fn kernel_at(descriptor: usize) -> Option<Arc<Kernel>> {
    KERNELS.read().unwrap().get(&descriptor).cloned()
}

impl Executable {
    fn load(code: &[u8], gpu: usize) -> Option<Self> {
        let (segments, symbols) = (elf::segments(code)?, elf::data_symbols(code)?);
        let len = segments
            .iter()
            .map(|segment| segment.address + segment.memory_size)
            .max()?;
        let pages = Pages::new(len)?;
        let base = pages.start;
        // SAFETY: the pages are new, and this long.
        let image = unsafe { slice::from_raw_parts_mut(base as *mut u8, len) };
        for segment in segments {
            let place = image
                .get_mut(segment.address..)?
                .get_mut(..segment.content.len())?;
            place.copy_from_slice(segment.content);
        }

        let mut kernels = Vec::new();
        for symbol in &symbols {
            let Some(name) = symbol.name.strip_suffix(".kd") else {
                continue;
            };
            let kernarg_size = match elf::number(image, symbol.address + 8, 4)? {
                // Kernels written in assembly often leave it out of the descriptor.
                0 => elf::largest_kernarg_size(code),
                size => size,
            };
            let kernel = Kernel {
                name: name.to_owned(),
                gpu,
                base,
                kernarg_size,
            };
            kernels.push((base + symbol.address, Arc::new(kernel)));
        }
        if !symbols
            .iter()
            .any(|symbol| symbol.name.starts_with(blit::PREFIX))
        {
            journal::load(gpu, base, code);
        }
        KERNELS.write().unwrap().extend(kernels);

        let symbols = symbols.into_iter().map(
            |elf::DataSymbol {
                 name,
                 address,
                 size,
             }| Symbol {
                name: name.to_owned(),
                address: base + address,
                size,
            },
        );
        Some(Self {
            pages: Some(pages),
            symbols: symbols.collect(),
        })
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if let Some(pages) = &self.pages {
            KERNELS
                .write()
                .unwrap()
                .retain(|_, kernel| kernel.base != pages.start);
            journal::unload(pages.start);
        }
    }
}

/// Like the real one, it only borrows the code.
struct Reader {
    code: *const u8,
    len: usize,
}

#[unsafe(no_mangle)]
extern "C" fn hsa_code_object_reader_create_from_memory(
    code: *const u8,
    len: usize,
    answer: Answer,
) -> Status {
    answer.give(Box::new(Reader { code, len }))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_code_object_reader_destroy(_reader: Option<Box<Reader>>) -> Status {
    Status::SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_create_alt(
    _profile: u32,
    _rounding: u32,
    _options: *const c_char,
    answer: Answer,
) -> Status {
    answer.give(Box::<Executable>::default())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_destroy(_executable: Option<Box<Executable>>) -> Status {
    Status::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_load_agent_code_object(
    executable: &mut Executable,
    agent: Agent,
    reader: &Reader,
) -> Status {
    // SAFETY: the code must outlive its reader.
    let code = unsafe { slice::from_raw_parts(reader.code, reader.len) };
    let Some(loaded) = agent.gpu().and_then(|gpu| Executable::load(code, gpu)) else {
        return Status::INVALID_CODE_OBJECT;
    };
    *executable = loaded;
    Status::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_get_symbol_by_name(
    executable: &Executable,
    name: *const c_char,
    _agent: *const Agent,
    answer: Answer,
) -> Status {
    // SAFETY: HIP passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let symbol = executable
        .symbols
        .iter()
        .find(|symbol| symbol.name.as_bytes() == name);
    symbol.map_or(Status::INVALID_SYMBOL_NAME, |symbol| answer.give(symbol))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_iterate_symbols(
    executable: &Executable,
    visit: extern "C" fn(&Executable, &Symbol, *mut c_void) -> Status,
    data: *mut c_void,
) -> Status {
    iterate(&executable.symbols, |symbol| {
        visit(executable, symbol, data)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_symbol_get_info(
    symbol: &Symbol,
    attribute: u32,
    answer: Answer,
) -> Status {
    const IS_KERNEL: u32 = 0;
    const NAME_LENGTH: u32 = 1;
    const NAME: u32 = 2;
    const VARIABLE_SIZE: u32 = 9;
    const VARIABLE_IS_CONST: u32 = 10;
    const KERNEL_DYNAMIC_CALLSTACK: u32 = 15;
    const VARIABLE_ADDRESS: u32 = 21;
    const KERNEL_OBJECT: u32 = 22;
    match attribute {
        IS_KERNEL => answer.give(u32::from(symbol.name.ends_with(".kd"))),
        NAME_LENGTH => answer.give(symbol.name.len() as u32),
        NAME => answer.give_text(&symbol.name),
        VARIABLE_SIZE => answer.give(symbol.size as u32),
        VARIABLE_IS_CONST | KERNEL_DYNAMIC_CALLSTACK => answer.give(false),
        VARIABLE_ADDRESS | KERNEL_OBJECT => answer.give(symbol.address),
        _ => Status::INVALID_ARGUMENT,
    }
}
