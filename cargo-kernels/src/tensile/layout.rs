//! The four ways in which releases have laid a library out.

use serde::Serialize;

use super::folder::Folder;
use super::name::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// hipBLASLt after 7.1: a folder for each architecture, with its own master and Mapping.
    PerArchitecture,
    /// hipBLASLt 7.1: masters and shards, and one Mapping for all.
    SharedMapping,
    /// rocBLAS 6: masters and shards, and no Mapping.
    Lazy,
    /// rocBLAS 5: the master holds every solution.
    SingleIndex,
}

impl Layout {
    /// The layout of `folder`, which is one of `all`; `None` if it has no master and no Mapping.
    /// A lost Mapping must not make hipBLASLt pass for rocBLAS, so its indexes have a say.
    pub fn of(folder: &Folder, all: &[Folder]) -> Option<Self> {
        if let Some((_, mapping)) = folder.with_role(Role::Mapping).next() {
            let own = mapping.name.arch.is_some() || folder.is_per_architecture();
            return Some(if own {
                Self::PerArchitecture
            } else {
                Self::SharedMapping
            });
        }
        let (_, master) = folder.with_role(Role::Master).next()?;
        if !master.name.stem.contains("_lazy") {
            return Some(Self::SingleIndex);
        }
        let indexes = || folder.files.values().filter_map(|file| file.index());
        let has_kernel_names = indexes().any(|index| index.has_kernel_names);
        let is_rocblas = !has_kernel_names
            && indexes().any(|index| index.solutions > 0)
            && all
                .iter()
                .all(|folder| folder.with_role(Role::Mapping).next().is_none());
        Some(if folder.is_per_architecture() && !is_rocblas {
            Self::PerArchitecture
        } else if has_kernel_names && indexes().any(|index| index.has_version) {
            Self::SharedMapping
        } else {
            Self::Lazy
        })
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::PerArchitecture => "a folder per architecture",
            Self::SharedMapping => "shards and one Mapping",
            Self::Lazy => "shards and no Mapping",
            Self::SingleIndex => "a single index",
        }
    }
}
