//! What generated code and `cargo kernels` call. None of it is public API.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

pub use crate::arg::plumbing as arg;
pub use crate::args::Packer;
pub use crate::cpu::HostTable;
use crate::list::AppendList;
pub use crate::safe::SafeCall;
pub use crate::table::{Entry, Object};
use crate::table::{HostLink, Row};
use crate::{Arg, Args, Code, Kernel, Launch, Original, Registry, Result, Stream};

/// Must equal the version of `registry-build`.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// # Safety
///
/// All must be true of one audited code object, and `host` must point to a static table.
#[allow(clippy::too_many_arguments)]
pub const unsafe fn object(
    path: &'static str,
    target: &'static str,
    variant: Option<&'static str>,
    version: u8,
    sha256: &'static str,
    size: u64,
    bytes: Option<&'static [u8]>,
    host: Option<*const HostTable>,
) -> Object {
    let host = match host {
        Some(table) => Some(HostLink(table)),
        None => None,
    };
    Object {
        path,
        target,
        variant,
        version,
        sha256,
        size,
        bytes,
        host,
    }
}

pub const fn arg(name: &'static str, offset: u32, size: u32, pointer: bool, skipped: bool) -> Arg {
    Arg {
        name,
        offset,
        size,
        pointer,
        skipped,
    }
}

pub const fn entry(
    symbol: &'static str,
    segment_size: u32,
    lds_size: u32,
    max_block_size: u32,
    required_block: Option<[u32; 3]>,
) -> Entry<'static> {
    Entry {
        symbol,
        segment_size,
        lds_size,
        max_block_size,
        required_block,
    }
}

pub const fn code(
    object: &'static Object,
    entry: Entry<'static>,
    phases: &'static [Entry<'static>],
) -> Code {
    Code {
        object,
        entry,
        phases,
    }
}

/// [`code`] with one entry and no phases, in each of `objects`.
pub const fn code_in_each<const N: usize>(
    objects: &[&'static Object; N],
    entry: Entry<'static>,
) -> [Code; N] {
    let (mut rows, mut index) = ([const { MaybeUninit::<Code>::uninit() }; N], 0);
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
    library: &'static str,
    ptx_hash: u64,
    ptx_size: u64,
    fatbin_hash: u64,
    fatbin_size: u64,
) -> Original {
    Original {
        symbol,
        library,
        ptx_hash,
        ptx_size,
        fatbin_hash,
        fatbin_size,
    }
}

/// # Safety
///
/// `args` and every entry of `code` must be what the objects' metadata says.
pub const unsafe fn kernel<K>(
    name: &'static str,
    family: bool,
    args: &'static [Arg],
    code: &'static [Code],
    phases: &'static [&'static str],
    optional_phases: &'static [&'static str],
    originals: &'static [Original],
) -> Kernel<K> {
    let (mut args_size, mut rest) = (0, args);
    while let [arg, others @ ..] = rest {
        let end = arg.offset as usize + arg.size as usize;
        args_size = if end > args_size { end } else { args_size };
        rest = others;
    }
    let loaded = AppendList::new();
    let row = Row {
        name,
        family,
        args,
        args_size,
        code,
        phases,
        optional_phases,
        originals,
        loaded,
    };
    Kernel {
        row,
        signature: PhantomData,
    }
}

/// [`kernel`] that is no family, has no phases and replaces nothing.
///
/// # Safety
///
/// As [`kernel`].
pub const unsafe fn plain_kernel<K>(
    name: &'static str,
    args: &'static [Arg],
    code: &'static [Code],
) -> Kernel<K> {
    // SAFETY: passed on to the caller.
    unsafe { kernel(name, false, args, code, &[], &[], &[]) }
}

/// `kernels` must be sorted by name.
pub const fn registry(kernels: &'static [&'static Kernel]) -> Registry {
    Registry {
        kernels,
        replacements: std::sync::OnceLock::new(),
    }
}

/// The body of an unsafe launch function.
///
/// # Safety
///
/// As [`Function::launch`](crate::Function::launch).
#[inline]
pub unsafe fn launch<K, const N: usize>(
    kernel: &'static Kernel<K>,
    stream: &Stream,
    launch: Launch,
    args: &Args<'_, K, N>,
) -> Result<()> {
    let function = kernel.load(stream.device())?;
    // SAFETY: passed on to the caller.
    unsafe { function.launch(stream, launch, args) }
}

/// The path of the HIP library as it was opened, and its version. It needs no GPU.
pub fn hip_library() -> Result<(std::path::PathBuf, String)> {
    let hip = crate::hip::Hip::get()?;
    Ok((
        hip.path.clone(),
        format!("{}.{}.{}", hip.version.0, hip.version.1, hip.patch),
    ))
}
