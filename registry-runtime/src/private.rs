//! What generated code and `cargo kernels` call. None of it is public API.

use std::mem::MaybeUninit;

pub use registry_macros::expand_record;
pub use registry_model::assumption::{Assumption, Property};
use registry_model::code::{BorrowedEntry, Object};
use registry_model::digest::Sha256;
use registry_model::layout::{POINTER, Slot, VALUE};
pub use registry_model::target::TargetId;
use registry_model::triton::TritonNeeds;

pub use crate::arg::plumbing as arg;
use crate::backend::hip::Hip;
pub use crate::handles::args::Packer;
pub use crate::handles::launch_function::launch;
pub use crate::handles::safe::SafeCall;
use crate::table::Row;
pub use crate::table::{AuditedObject, CppName, Variable};
use crate::{Arg, Code, Kernel, Original, Registry, Result};

/// What works out a launch's expressions, and reports what is wrong with them.
pub mod contract {
    pub use registry_model::contract::{Operator, Relation};

    pub use crate::handles::contract::{Integer, Stated, misaligned, read_field, unmet};
    pub use crate::handles::safe::{bad_geometry, first, for_geometry, too_short};
}

/// Must equal the version of `registry-build`.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The target and the digest are each given as a value and as its text.
///
/// # Safety
///
/// All must be true of one audited code object.
#[allow(clippy::too_many_arguments)]
pub const unsafe fn object(
    path: &'static str,
    (target, target_text): (TargetId, &'static str),
    variant: Option<&'static str>,
    code_object_version: u8,
    (sha256, sha256_text): (&[u8; 32], &'static str),
    size: u64,
    bytes: Option<&'static [u8]>,
    line_table: Option<&'static [u8]>,
    variables: &'static [Variable],
) -> AuditedObject {
    let facts = Object {
        path,
        target,
        variant,
        code_object_version,
        sha256: Sha256(*sha256),
        size,
    };
    AuditedObject {
        facts,
        target_text,
        sha256_text,
        bytes,
        line_table: for_the_cpu_device(line_table),
        variables,
    }
}

pub const fn variable(
    symbol: &'static str,
    name: &'static str,
    shape: &'static arg::Shape,
    is_const: bool,
) -> Variable {
    Variable {
        symbol,
        name,
        shape,
        is_const,
    }
}

/// Leaves out of a program that has no CPU device what only that would read.
const fn for_the_cpu_device<T: Copy>(value: Option<T>) -> Option<T> {
    if cfg!(feature = "cpu") { value } else { None }
}

pub const fn arg(name: &'static str, offset: u32, size: u32, pointer: bool, skipped: bool) -> Arg {
    let slot = Slot {
        offset,
        size,
        kind: if pointer { POINTER } else { VALUE },
        name: Some(name),
    };
    Arg { slot, skipped }
}

pub const fn entry(
    symbol: &'static str,
    kernarg_size: u32,
    lds_size: u32,
    max_block_size: u32,
    required_block: Option<[u32; 3]>,
    uses_dynamic_lds: bool,
    uses_grid_barrier: bool,
) -> BorrowedEntry<'static> {
    BorrowedEntry {
        symbol,
        kernarg_size,
        lds_size,
        max_block_size,
        required_block,
        uses_dynamic_lds,
        uses_grid_barrier,
        triton: None,
        assumes: None,
    }
}

/// `entry` with what Triton's JSON and `.ttir` say of it.
pub const fn of_triton(
    mut entry: BorrowedEntry<'static>,
    dynamic_lds: u32,
    cooperative: bool,
    global_scratch: Option<u32>,
    profile_scratch: Option<u32>,
    assumes: Option<&'static [Assumption]>,
) -> BorrowedEntry<'static> {
    entry.triton = Some(TritonNeeds {
        dynamic_lds,
        cooperative,
        global_scratch,
        profile_scratch,
    });
    entry.assumes = assumes;
    entry
}

pub const fn code(
    object: &'static AuditedObject,
    entry: BorrowedEntry<'static>,
    phases: &'static [BorrowedEntry<'static>],
) -> Code {
    Code {
        object,
        entry,
        phases,
    }
}

/// [`code`] with one entry and no phases, in each of `objects`.
pub const fn code_in_each<const N: usize>(
    objects: &[&'static AuditedObject; N],
    entry: BorrowedEntry<'static>,
) -> [Code; N] {
    let mut rows = [const { MaybeUninit::<Code>::uninit() }; N];
    let mut index = 0;
    while index < N {
        rows[index] = MaybeUninit::new(Code {
            object: objects[index],
            entry,
            phases: &[],
        });
        index += 1;
    }
    // SAFETY: the loop wrote every row, and `MaybeUninit` has the layout of what it holds.
    unsafe { (&raw const rows).cast::<[Code; N]>().read() }
}

pub const fn original(
    symbol: &'static str,
    replacement: &'static str,
    library: &'static str,
    ptx_hash: u64,
    ptx_size: u64,
    fatbin_hash: u64,
    fatbin_size: u64,
) -> Original {
    Original {
        symbol,
        replacement,
        library,
        ptx_hash,
        ptx_size,
        fatbin_hash,
        fatbin_size,
    }
}

/// `demangled` is the kernel's signature in C++, or empty. An `Option` would cost each kernel more
/// of rustc's memory. `code` must be sorted by symbol.
///
/// # Safety
///
/// `args` and every entry of `code` must be what the objects' metadata says.
#[allow(clippy::too_many_arguments)]
pub const unsafe fn kernel<K>(
    name: &'static str,
    demangled: &'static str,
    family: bool,
    args: &'static [Arg],
    code: &'static [Code],
    phases: &'static [&'static str],
    optional_phases: &'static [&'static str],
    originals: &'static [Original],
) -> Kernel<K> {
    Kernel::new(Row {
        name,
        family,
        demangled: for_the_cpu_device(if demangled.is_empty() {
            None
        } else {
            Some(demangled)
        }),
        cpp_names: &[],
        args,
        args_size: end_of(args),
        code,
        phases,
        optional_phases,
        originals,
        allow: &[],
        requires: None,
    })
}

/// Where the last of `args` ends.
const fn end_of(mut args: &[Arg]) -> usize {
    let mut end = 0;
    while let [arg, rest @ ..] = args {
        if arg.slot.end() > end {
            end = arg.slot.end();
        }
        args = rest;
    }
    end as usize
}

/// `kernel` with the codes of the findings that its manifest waives.
///
/// # Safety
///
/// The audit must have accepted `allow`: newer code with those defects is handed to HIP.
pub const unsafe fn allowing<K>(
    mut kernel: Kernel<K>,
    allow: &'static [&'static str],
) -> Kernel<K> {
    kernel.row.allow = allow;
    kernel
}

/// `kernel` with the function that holds packed arguments to its manifest's `requires`.
pub const fn requiring<K>(mut kernel: Kernel<K>, check: fn(&[u8]) -> Result<()>) -> Kernel<K> {
    kernel.row.requires = Some(check);
    kernel
}

pub const fn cpp_name(symbol: &'static str, spellings: [&'static str; 2]) -> CppName {
    CppName { symbol, spellings }
}

/// The family `kernel`, whose members also answer to their C++ `names`, sorted by symbol.
pub const fn with_cpp_names<K>(mut kernel: Kernel<K>, names: &'static [CppName]) -> Kernel<K> {
    kernel.row.cpp_names = names;
    kernel
}

/// [`kernel`] that is no family, has no phases and replaces nothing.
///
/// # Safety
///
/// As [`kernel`].
pub const unsafe fn plain_kernel<K>(
    name: &'static str,
    demangled: &'static str,
    args: &'static [Arg],
    code: &'static [Code],
) -> Kernel<K> {
    // SAFETY: passed on to the caller.
    unsafe { kernel(name, demangled, false, args, code, &[], &[], &[]) }
}

/// `kernels` must be sorted by name.
pub const fn registry(kernels: &'static [&'static Kernel]) -> Registry {
    Registry::new(kernels)
}

/// The path of the HIP library as it was opened, and its version. It needs no GPU.
pub fn hip_library() -> Result<(std::path::PathBuf, String)> {
    let hip = Hip::get()?;
    Ok((
        hip.path.clone(),
        format!("{}.{}.{}", hip.version.0, hip.version.1, hip.patch),
    ))
}

/// The paths and bare names that a search for HIP tries, in order.
pub fn hip_candidates() -> Vec<std::path::PathBuf> {
    crate::backend::hip::candidates()
}

/// Says how `HSA_OVERRIDE_GFX_VERSION` is malformed, if it is.
pub fn hip_override_problem() -> Option<String> {
    crate::backend::hip::override_problem()
}

/// An address within the HIP library that is in use.
pub fn hip_address() -> Result<usize> {
    Ok(Hip::get()?.code_address())
}
