//! The rows that `kernel_registry!` emits: what the audit found, as statics.

use std::fmt;
use std::marker::PhantomData;

use crate::cpu::{HostModule, HostTable};
use crate::function::Resolved;
use crate::list::AppendList;
use crate::replacement::Index;

/// Every kernel that a package declares.
pub struct Registry {
    pub(crate) kernels: &'static [&'static Kernel],
    pub(crate) replacements: Index,
}

impl Registry {
    /// The kernels, sorted by name.
    pub fn kernels(&self) -> &'static [&'static Kernel] {
        self.kernels
    }

    /// The kernel with this key in the manifest.
    pub fn get(&self, name: &str) -> Option<&'static Kernel> {
        let index = self
            .kernels
            .binary_search_by(|kernel| kernel.name().cmp(name))
            .ok()?;
        Some(self.kernels[index])
    }
}

/// Stands for a signature that is only known at run time.
#[derive(Debug)]
pub enum Untyped {}

/// A kernel, or a family of kernels, with the signature `K`.
#[repr(transparent)]
pub struct Kernel<K = Untyped> {
    pub(crate) row: Row,
    pub(crate) signature: PhantomData<fn() -> K>,
}

/// A kernel without its signature's type.
pub(crate) struct Row {
    pub name: &'static str,
    pub family: bool,
    pub args: &'static [Arg],
    pub args_size: usize,
    pub code: &'static [Code],
    /// Names, and then patterns, in which `{}` stands for the kernel's symbol.
    #[cfg_attr(not(feature = "load"), expect(dead_code))]
    pub phases: &'static [&'static str],
    #[cfg_attr(not(feature = "load"), expect(dead_code))]
    pub optional_phases: &'static [&'static str],
    pub originals: &'static [Original],
    /// What [`Kernel::load`] gave, for each device so far.
    pub loaded: AppendList<&'static Resolved>,
}

impl<K> Kernel<K> {
    /// The same kernel as a row of the [`Registry`].
    pub const fn untyped(&self) -> &Kernel {
        // SAFETY: every `Kernel` is a transparent wrapper of `Row`.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// Its key in the manifest.
    pub fn name(&self) -> &'static str {
        self.row.name
    }

    /// Its explicit arguments, skipped ones too.
    pub fn args(&self) -> &'static [Arg] {
        self.row.args
    }

    /// The length of its packed arguments: where the last explicit one ends.
    pub fn args_size(&self) -> usize {
        self.row.args_size
    }

    /// Its code, once for each member, target and variant.
    pub fn code(&self) -> &'static [Code] {
        self.row.code
    }

    /// The target IDs that it has code for, sorted.
    pub fn targets(&self) -> Vec<&'static str> {
        distinct(self.code().iter().map(Code::target))
    }

    /// The symbols of a family's members, sorted; for any other kernel, its own.
    pub fn members(&self) -> Vec<&'static str> {
        distinct(self.code().iter().map(Code::symbol))
    }

    /// The variants that have it, sorted.
    pub fn variants(&self) -> Vec<&'static str> {
        distinct(self.code().iter().filter_map(Code::variant))
    }

    /// The CUDA kernels that it replaces, once for each release of their library.
    pub fn originals(&self) -> &'static [Original] {
        self.row.originals
    }
}

fn distinct(names: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Kernels are equal if they are the same row, whether typed or not.
impl<K, L> PartialEq<Kernel<L>> for Kernel<K> {
    fn eq(&self, other: &Kernel<L>) -> bool {
        std::ptr::eq(&self.row, &other.row)
    }
}

impl<K> Eq for Kernel<K> {}

/// An explicit argument of a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arg {
    pub(crate) name: &'static str,
    pub(crate) offset: u32,
    pub(crate) size: u32,
    pub(crate) pointer: bool,
    pub(crate) skipped: bool,
}

impl Arg {
    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its offset in the packed arguments.
    pub fn offset(&self) -> usize {
        self.offset as usize
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// Whether the code object calls it a pointer.
    pub fn is_pointer(&self) -> bool {
        self.pointer
    }

    /// Whether `skip-args` leaves it out of the signature.
    pub fn is_skipped(&self) -> bool {
        self.skipped
    }
}

/// A kernel's code for one target, in one audited code object.
pub struct Code {
    pub(crate) object: &'static Object,
    pub(crate) entry: Entry<'static>,
    pub(crate) phases: &'static [Entry<'static>],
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
        self.object.target
    }

    /// The variant that the object belongs to.
    pub fn variant(&self) -> Option<&'static str> {
        self.object.variant
    }

    /// The file that held the object, or its source, relative to the package.
    pub fn path(&self) -> &'static str {
        self.object.path
    }

    /// The object's SHA-256, in lower-case hexadecimal.
    pub fn sha256(&self) -> &'static str {
        self.object.sha256
    }

    /// The object, if it is embedded. Copy it to 8-aligned heap memory before giving it to HIP.
    pub fn bytes(&self) -> Option<&'static [u8]> {
        self.object.bytes
    }

    /// The size of the kernarg segment, hidden arguments included.
    pub fn segment_size(&self) -> usize {
        self.entry.segment_size as usize
    }

    /// The kernel's static LDS in bytes.
    pub fn lds_size(&self) -> u32 {
        self.entry.lds_size
    }

    /// The most threads that a block may have.
    pub fn max_block_size(&self) -> u32 {
        self.entry.max_block_size
    }

    /// The only block that it may be launched with, if it has `.reqd_workgroup_size`.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.entry.required_block
    }
}

/// One audited code object, shared by the kernels in it.
pub struct Object {
    pub(crate) path: &'static str,
    pub(crate) target: &'static str,
    pub(crate) variant: Option<&'static str>,
    pub(crate) version: u8,
    pub(crate) sha256: &'static str,
    #[cfg_attr(not(feature = "load"), expect(dead_code))]
    pub(crate) size: u64,
    pub(crate) bytes: Option<&'static [u8]>,
    pub(crate) host: Option<HostLink>,
}

/// The address of a package's host builds. Constants cannot make a reference to an extern static.
#[derive(Clone, Copy)]
pub(crate) struct HostLink(pub *const HostTable);

// SAFETY: it points to an immutable static.
unsafe impl Sync for HostLink {}
// SAFETY: as above.
unsafe impl Send for HostLink {}

impl Object {
    pub(crate) fn host_build(&self) -> Option<HostModule> {
        // SAFETY: the caller of `__private::object` promised the address of a static table.
        unsafe { &*self.host?.0 }.module(self.path)
    }
}

/// A launchable symbol, and the limits of its launches.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    pub(crate) symbol: &'a str,
    pub(crate) segment_size: u32,
    pub(crate) lds_size: u32,
    pub(crate) max_block_size: u32,
    pub(crate) required_block: Option<[u32; 3]>,
}

/// A replaced CUDA kernel, in one release of its library. Hashes are FNV-1a 64.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Original {
    /// The kernel's name in the PTX.
    pub symbol: &'static str,
    /// The library's key in the manifest.
    pub library: &'static str,
    /// The hash of the PTX module, less its trailing NULs.
    pub ptx_hash: u64,
    /// The length of what `ptx_hash` covers.
    pub ptx_size: u64,
    /// The hash of the whole fatbin that holds the module.
    pub fatbin_hash: u64,
    /// The length of that fatbin.
    pub fatbin_size: u64,
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels).finish()
    }
}

impl<K> fmt::Debug for Kernel<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.name())
            .field("args", &self.args())
            .field("code", &self.code())
            .field("originals", &self.originals())
            .finish()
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
