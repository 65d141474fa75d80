//! Audited code objects, and each kernel's code in them.

use std::fmt;

use registry_model::code::{BorrowedEntry, Object};

use crate::arg::Shape;

/// One audited code object, shared by the kernels in it.
pub struct AuditedObject {
    pub(crate) facts: Object<&'static str>,
    /// `facts.target` as text, which [`Code::target`] lends for good.
    pub(crate) target_text: &'static str,
    /// `facts.sha256` as text, which [`Code::sha256`] lends for good.
    pub(crate) sha256_text: &'static str,
    /// The object itself, if it is embedded.
    pub(crate) bytes: Option<&'static [u8]>,
    /// The bytes of its `LineTable`, if the build kept one for the CPU device.
    #[cfg_attr(not(feature = "cpu"), expect(dead_code))]
    pub(crate) line_table: Option<&'static [u8]>,
    /// Those of its globals of which more is known than a symbol and a size.
    pub(crate) variables: &'static [Variable],
}

/// A `__device__` or `__constant__` variable, as its source declares it.
pub struct Variable {
    pub(crate) symbol: &'static str,
    /// Its name with its namespaces, and no spaces.
    pub(crate) name: &'static str,
    pub(crate) shape: &'static Shape,
    pub(crate) is_const: bool,
}

/// A kernel's code for one target, in one audited code object.
///
/// A code object is a file of GPU machine code. This has all that a launcher of your own needs.
///
/// ```
/// # use runtime_tests as kernels;
/// let code = kernels::SAXPY.select().code_for("gfx1152")?;
/// assert_eq!(code.target(), "gfx11-generic");
/// assert!(code.bytes().unwrap().starts_with(b"\x7fELF"));
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct Code {
    pub(crate) object: &'static AuditedObject,
    pub(crate) entry: BorrowedEntry<'static>,
    pub(crate) phases: &'static [BorrowedEntry<'static>],
}

impl Code {
    /// The kernel's symbol, as `hipModuleGetFunction` takes it.
    pub fn symbol(&self) -> &'static str {
        self.entry.symbol
    }

    /// The symbols of its phases in the same object.
    pub fn phases(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.phases.iter().map(|phase| phase.symbol)
    }

    /// The object's target ID, such as `gfx90a:xnack-`.
    pub fn target(&self) -> &'static str {
        self.object.target_text
    }

    /// The variant that the object belongs to; `None` for plain code.
    pub fn variant(&self) -> Option<&'static str> {
        self.object.facts.variant
    }

    /// The file that held the object, or its source, relative to the package.
    pub fn path(&self) -> &'static str {
        self.object.facts.path
    }

    /// The object's SHA-256, in lower-case hexadecimal.
    pub fn sha256(&self) -> &'static str {
        self.object.sha256_text
    }

    /// The object, if it is embedded. Copy it to 8-aligned heap memory before giving it to HIP.
    pub fn bytes(&self) -> Option<&'static [u8]> {
        self.object.bytes
    }

    /// The size of the kernarg segment, hidden arguments included.
    pub fn segment_size(&self) -> usize {
        self.entry.kernarg_size as usize
    }

    /// The kernel's static LDS (`__shared__` memory) in bytes.
    pub fn lds_size(&self) -> u32 {
        self.entry.lds_size
    }

    /// The most threads that a block may have.
    pub fn max_block_size(&self) -> u32 {
        self.entry.max_block_size
    }

    /// The only block that it may be launched with, if it has `.reqd_workgroup_size` or
    /// `triton = true`.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.entry.required_block
    }

    /// The bytes of dynamic LDS that a launch must give it, if it has `triton = true`.
    pub fn required_dynamic_lds(&self) -> Option<u32> {
        Some(self.entry.triton?.dynamic_lds)
    }

    /// Whether a launch must be cooperative: the kernel has a grid barrier, or Triton compiled it so.
    pub fn requires_cooperative_launch(&self) -> bool {
        self.entry.is_cooperative(false)
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code")
            .field("symbol", &self.symbol())
            .field("target", &self.target())
            .field("variant", &self.variant())
            .field("path", &self.path())
            .field("sha256", &self.sha256())
            .finish_non_exhaustive()
    }
}
