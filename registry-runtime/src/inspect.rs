//! Asks any binary what its kernels take, with no audit, no HIP and no comgr.
//!
//! ```no_run
//! for kernel in registry_runtime::inspect::kernels(&std::fs::read("librocrand.so")?)? {
//!     println!("{} on {}: {} bytes", kernel.symbol, kernel.target, kernel.args_size);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use registry_formats::code_object::CodeObject;
use registry_formats::container::{describe_other, for_each_object};

use crate::error::bail;
use crate::{Error, ErrorKind, Result};

/// One kernel, for one target.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Its symbol, not demangled.
    pub symbol: String,
    /// The target ID of its code object.
    pub target: String,
    /// Its explicit arguments.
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
    /// Its name, which HIP's compiler does not record.
    pub name: Option<String>,
    /// Its offset in the kernarg segment.
    pub offset: usize,
    /// Its size in bytes.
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
    let (mut kernels, mut objects) = (Vec::new(), 0);
    let read = for_each_object(bytes, |object| {
        let object = CodeObject::parse(object)?;
        objects += 1;
        kernels.extend(object.kernels.iter().map(|kernel| {
            let args = kernel.explicit_args().map(|arg| ArgInfo {
                name: arg.name.map(String::from),
                offset: arg.offset as usize,
                size: arg.size as usize,
                is_pointer: arg.is_pointer(),
            });
            KernelInfo {
                symbol: kernel.name.into(),
                target: object.target.to_string(),
                args: args.collect(),
                args_size: kernel.explicit_size() as usize,
                segment_size: kernel.kernarg_size as usize,
            }
        }));
        Ok(())
    });
    read.map_err(|error| Error::new(ErrorKind::InvalidFile, error))?;
    if objects == 0 {
        bail!(
            InvalidFile,
            "found no AMD code object: {}",
            describe_other(bytes)
        );
    }
    Ok(kernels)
}
