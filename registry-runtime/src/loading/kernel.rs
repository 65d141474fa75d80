//! A row of the table, together with what has been loaded of it.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;

use super::LoadedFunction;
use super::member::MembersByName;
use crate::base::AppendList;
use crate::table::{Arg, Code, Original, Row};

/// The signature of a [`Kernel`] that was looked up by name, and so is only known at run time.
#[derive(Debug)]
pub enum Untyped {}

/// A kernel, or a family of kernels, with the signature `K`.
///
/// `kernel_registry!` defines one for each entry of the manifest, such as `SAXPY` for `saxpy`. It
/// has the kernel's code for every target; [`Kernel::load`] makes that ready to launch on a device.
///
/// ```
/// # use runtime_tests as kernels;
/// assert!(kernels::SAXPY.targets().contains(&"gfx1100"));
/// assert_eq!(kernels::SAXPY.args()[1].name(), "a");
///
/// let device = registry_runtime::Device::dry_run("gfx1100")?;
/// assert!(kernels::SAXPY.supports(&device));
/// # Ok::<(), registry_runtime::Error>(())
/// ```
#[repr(C)]
pub struct Kernel<K = Untyped> {
    pub(crate) row: Row,
    /// What [`Kernel::load`] gave for each device so far, which a launch finds without a lock.
    pub(crate) loaded: AppendList<&'static LoadedFunction>,
    /// The first search for a member by its C++ name builds this.
    members_by_name: OnceLock<Box<MembersByName>>,
    /// This is set only in the copy of a family that a search for a replacement returns.
    looked_up: Option<&'static LookedUp>,
    signature: PhantomData<fn() -> K>,
}

/// The member of a family that replaces the CUDA kernel which was asked for.
struct LookedUp {
    family: &'static Kernel,
    symbol: &'static str,
}

impl<K> Kernel<K> {
    pub(crate) const fn new(row: Row) -> Self {
        Self {
            row,
            loaded: AppendList::new(),
            members_by_name: OnceLock::new(),
            looked_up: None,
            signature: PhantomData,
        }
    }

    /// The row that the table itself has for this kernel.
    pub(crate) fn in_table(&self) -> &Kernel {
        match self.looked_up {
            Some(looked_up) => looked_up.family,
            None => self.untyped(),
        }
    }

    /// The member that is chosen unless the user chooses another.
    pub(crate) fn default_member(&self) -> Option<&'static str> {
        self.looked_up.map(|looked_up| looked_up.symbol)
    }

    /// The same kernel as a row of the [`Registry`](crate::Registry).
    pub const fn untyped(&self) -> &Kernel {
        // SAFETY: `Kernel` is `repr(C)`, and `K` is only in a marker of no size.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// The kernel's key in the manifest.
    pub fn name(&self) -> &'static str {
        self.row.name
    }

    /// The kernel's explicit arguments, skipped ones too.
    pub fn args(&self) -> &'static [Arg] {
        self.row.args
    }

    /// The length of the packed arguments in bytes, up to the end of the last explicit one.
    pub fn args_size(&self) -> usize {
        self.row.args_size
    }

    /// The kernel's code, once for each member, target and variant.
    pub fn code(&self) -> &'static [Code] {
        self.row.code
    }

    /// The target IDs that it has code for, sorted.
    pub fn targets(&self) -> Vec<&'static str> {
        distinct(self.code().iter().map(Code::target))
    }

    /// The symbols of a family's members, sorted. A kernel that is no family has one: its own.
    pub fn members(&self) -> Vec<&'static str> {
        distinct(self.code().iter().map(Code::symbol))
    }

    /// The names of the variants that have code for this kernel, sorted.
    pub fn variants(&self) -> Vec<&'static str> {
        distinct(self.code().iter().filter_map(Code::variant))
    }

    /// The CUDA kernels that it replaces, once for each release of their library.
    pub fn originals(&self) -> &'static [Original] {
        self.row.originals
    }
}

impl Kernel {
    pub(super) fn members_by_name(&self) -> &MembersByName {
        self.members_by_name
            .get_or_init(|| Box::new(MembersByName::new(self.row.cpp_names)))
    }

    /// This kernel with its member `symbol` chosen, if it is a family. The copy
    /// is never freed, so only the registry's index makes one.
    pub(crate) fn with_member(&'static self, symbol: &'static str) -> &'static Self {
        if !self.row.family {
            return self;
        }
        let mut copy = Self::new(self.row);
        copy.looked_up = Some(Box::leak(Box::new(LookedUp {
            family: self,
            symbol,
        })));
        Box::leak(Box::new(copy))
    }
}

fn distinct(names: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Kernels are equal if they are the same row, whether typed or not, and whichever member a
/// replacement has chosen.
impl<K, L> PartialEq<Kernel<L>> for Kernel<K> {
    fn eq(&self, other: &Kernel<L>) -> bool {
        std::ptr::eq(self.in_table(), other.in_table())
    }
}

impl<K> Eq for Kernel<K> {}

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
