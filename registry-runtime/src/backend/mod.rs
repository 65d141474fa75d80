//! The kinds of device, behind one interface.
//!
//! A new kind is a module here that implements [`Backend`], and a constructor of `Device` that
//! names it. No other code asks which kind it has.

#[cfg_attr(not(feature = "cpu"), path = "no_cpu.rs")]
pub(crate) mod cpu;
pub(crate) mod dry_run;
pub(crate) mod hip;

mod driver;
mod extents;
mod host;
mod pages;
mod pool;
mod properties;

use std::ffi::c_void;
use std::panic::{RefUnwindSafe, UnwindSafe};

use registry_model::code::{BorrowedEntry, Object};

use crate::base::{Result, bail};
use crate::table::{AuditedObject, Row};
pub(crate) use driver::{Driver, Handle, Marker, MemoryKind};
pub(crate) use extents::{Extent, Extents};
pub(crate) use pages::{Loan, PageTable, PageUse};
pub(crate) use pool::{Block, Pool, with_room};
pub(crate) use properties::{Geometry, Limits, Properties, Runs};

/// The auto traits that the public handles have, and so ask of all that they hold.
pub(crate) trait Shareable: Send + Sync + UnwindSafe + RefUnwindSafe {}

impl<T: Send + Sync + UnwindSafe + RefUnwindSafe> Shareable for T {}

/// One device: what it is, how it loads code, and what carries out its work.
pub(crate) trait Backend: Shareable {
    /// Text that is equal for two backends only if they are the same device.
    fn identity(&self) -> String;

    /// Asks the device about itself. This is done once, when it is first opened.
    fn properties(&self) -> Result<Properties>;

    /// The bytes of the device's own memory that are not allocated now.
    fn free_memory(&self) -> Result<u64> {
        Ok(0)
    }

    /// The device's memory, streams and events. By default it uses host memory, and finishes its
    /// work before each call returns.
    fn driver(&self) -> &dyn Driver {
        &host::PlainMemory
    }

    /// Loads a code object for the life of the process.
    ///
    /// # Safety
    ///
    /// `image` must have been checked, by the audit or by `CodeObject::defects`.
    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>>;

    /// Advice for a user whose kernel has no code for this device.
    fn no_code_hint(&self) -> Option<String> {
        None
    }

    /// The machine's devices of this kind, among which a user chooses by number.
    fn siblings(&self) -> Vec<Box<dyn Backend>> {
        Vec::new()
    }
}

/// A code object that a [`Backend`] has loaded.
pub(crate) trait Module: Shareable {
    /// Finds the symbol of `entry`.
    ///
    /// # Safety
    ///
    /// `entry` must describe that symbol, and the symbol must have the layout of `row`.
    unsafe fn function(&self, row: &'static Row, entry: &BorrowedEntry<'_>) -> Result<Callee>;

    /// The global of this name, if there is one. Its address only counts if it has `expected_size`.
    fn global(&self, name: &str, expected_size: usize) -> Result<Option<Global>>;
}

/// A symbol of a [`Module`], ready to launch.
pub(crate) enum Callee {
    /// HIP's launch is inlined into its caller, as an indirect call would cost it instructions.
    Hip(hip::GpuKernel),
    /// HIP's launch of a kernel with demands, which must not cost the others any instructions.
    HipOutOfLine(hip::GpuKernel),
    /// Every other backend uses this.
    Indirect(Box<dyn Launcher>),
}

impl Callee {
    #[inline]
    pub fn is_inlined(&self) -> bool {
        matches!(self, Self::Hip(_))
    }

    /// The same symbol, with launches that are not inlined.
    pub fn out_of_line(self) -> Self {
        match self {
            Self::Hip(kernel) => Self::HipOutOfLine(kernel),
            other => other,
        }
    }

    /// The `hipFunction_t`, or null.
    pub fn handle(&self) -> Handle {
        match self {
            Self::Hip(kernel) | Self::HipOutOfLine(kernel) => kernel.handle,
            Self::Indirect(_) => Handle::NULL,
        }
    }
}

/// Launches one symbol.
pub(crate) trait Launcher: Shareable {
    /// An error names the kernel.
    ///
    /// # Safety
    ///
    /// `stream` must be live and of the same device, `geometry` within the limits, and `args` as
    /// long as the layout. The kernel must be safe to run with them.
    unsafe fn launch(
        &self,
        stream: Handle,
        geometry: Geometry,
        args: &[u8],
        extents: Extents<'_>,
    ) -> Result<()>;
}

/// A `__device__` variable of a [`Module`].
pub(crate) struct Global {
    pub address: *mut c_void,
    pub size: usize,
}

/// A code object that is about to be loaded.
pub(crate) struct Image<'a> {
    pub facts: Object<&'a str>,
    /// The object itself, unless it is neither embedded nor read from a file.
    pub bytes: Option<&'a [u8]>,
    /// The object's row in the table, unless it is newer than the audit.
    pub audited: Option<&'static AuditedObject>,
}

impl<'a> Image<'a> {
    /// `bytes` must be the object's own.
    pub fn audited(object: &'static AuditedObject, bytes: Option<&'a [u8]>) -> Self {
        Self {
            facts: object.facts,
            bytes,
            audited: Some(object),
        }
    }

    /// The bytes, for a backend that cannot do without them.
    fn required_bytes(&self) -> Result<&'a [u8]> {
        let Some(bytes) = self.bytes else {
            bail!(
                NoCode,
                "it is not embedded; use `.select().load_folder(..)`, which needs the `load` \
                 feature of registry-runtime"
            );
        };
        Ok(bytes)
    }
}
