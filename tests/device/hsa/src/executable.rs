//! The loader: it gives a code object to the interpreter, and lists its kernels and variables.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, RwLock};

use registry_cpu::Module;
use registry_formats::code_object::CodeObject;

use crate::agent::Agent;
use crate::kernel::{Kernel, is_hips_own};
use crate::memory::MEMORY;
use crate::{Answer, Status, iterate, journal};

/// By their own address. HIP takes that for the descriptor's, with which a packet names its kernel.
static KERNELS: RwLock<BTreeMap<usize, Arc<Kernel>>> = RwLock::new(BTreeMap::new());
static LOAD_COUNT: AtomicUsize = AtomicUsize::new(0);

/// A handle is a pointer from a `Box`. HIP loads one code object into each.
#[derive(Default)]
struct Executable {
    _loaded: Option<Loaded>,
    symbols: Vec<Symbol>,
}

struct Loaded {
    number: usize,
    /// It holds the variables.
    _module: Module,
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
        let object = CodeObject::parse(code).ok()?;
        let module = Module::load(&MEMORY, code).ok()?;
        let number = LOAD_COUNT.fetch_add(1, SeqCst);

        let mut symbols = Vec::new();
        for global in &object.globals {
            let place = module.global(global.name)?;
            symbols.push(Symbol {
                name: global.name.to_owned(),
                address: place.address as usize,
                size: place.size as usize,
            });
        }
        for metadata in &object.kernels {
            let mut hidden = metadata.args.iter().map(|arg| arg.owned());
            let hostcall = hidden.find(|slot| slot.kind == "hidden_hostcall_buffer");
            let kernel = Arc::new(Kernel {
                hostcall_offset: hostcall.map(|slot| slot.offset as usize),
                name: metadata.name.to_owned(),
                gpu,
                load: number,
                module: module.clone(),
                kernarg_size: metadata.kernarg_size as usize,
                static_lds: metadata.lds_size,
            });
            let address = Arc::as_ptr(&kernel).addr();
            KERNELS.write().unwrap().insert(address, kernel);
            symbols.push(Symbol {
                name: metadata.symbol.to_owned(),
                address,
                size: 0,
            });
        }

        if !object.kernels.iter().any(|kernel| is_hips_own(kernel.name)) {
            journal::load(gpu, number, code);
        }
        Some(Self {
            _loaded: Some(Loaded {
                number,
                _module: module,
            }),
            symbols,
        })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        let mut kernels = KERNELS.write().unwrap();
        kernels.retain(|_, kernel| kernel.load != self.number);
        journal::unload(self.number);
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
