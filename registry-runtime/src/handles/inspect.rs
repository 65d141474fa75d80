//! Asks any binary what its kernels take, with no audit, no HIP and no comgr.
//!
//! ```no_run
//! for kernel in registry_runtime::inspect::kernels(&std::fs::read("librocrand.so")?)? {
//!     println!("{} on {}: {} bytes", kernel.symbol, kernel.target, kernel.args_size);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_formats::container::{describe_other, for_each_object};

use crate::base::bail;
use crate::{Error, ErrorKind, Result};

/// One kernel, for one target.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The kernel's name in the code object, mangled if it is C++.
    pub symbol: String,
    /// The target ID of its code object.
    pub target: String,
    /// The arguments that a caller passes, in order.
    pub args: Vec<ArgInfo>,
    /// Where the last explicit argument ends.
    pub args_size: usize,
    /// The size of the kernarg segment, hidden arguments included.
    pub segment_size: usize,
}

/// One explicit argument.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgInfo {
    /// The argument's name, which HIP's compiler does not record.
    pub name: Option<String>,
    /// Where the argument starts in the kernarg segment.
    pub offset: usize,
    /// The argument's size in bytes.
    pub size: usize,
    /// Whether it is a pointer to global memory.
    pub is_pointer: bool,
}

/// Every kernel of a code object, a plain or compressed bundle, or a host library, in file order.
///
/// # Errors
///
/// If the bytes are damaged, or hold no AMD code object.
pub fn kernels(bytes: &[u8]) -> Result<Vec<KernelInfo>> {
    let mut kernels = Vec::new();
    let mut objects = 0;
    let read = for_each_object(bytes, |object| {
        let object = CodeObject::parse(object)?;
        objects += 1;
        for kernel in &object.kernels {
            kernels.push(describe(kernel, &object));
        }
        Ok(())
    });
    read.map_err(|error| Error::from_source(ErrorKind::InvalidFile, error))?;
    if objects == 0 {
        bail!(
            InvalidFile,
            "found no AMD code object: {}",
            describe_other(bytes)
        );
    }
    Ok(kernels)
}

fn describe(kernel: &AmdKernel<'_>, object: &CodeObject<'_>) -> KernelInfo {
    let mut args = Vec::new();
    for slot in kernel.slots() {
        args.push(ArgInfo {
            name: slot.name.map(String::from),
            offset: slot.offset as usize,
            size: slot.size as usize,
            is_pointer: slot.is_pointer(),
        });
    }
    let entry = kernel.entry();
    KernelInfo {
        symbol: entry.symbol.into(),
        target: object.target.to_string(),
        args,
        args_size: kernel.explicit_size() as usize,
        segment_size: entry.kernarg_size as usize,
    }
}
