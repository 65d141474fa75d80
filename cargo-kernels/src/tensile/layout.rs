//! The four ways in which releases have laid a library out.

use serde::Serialize;

use super::folder::{Folder, LibraryFile};
use super::name::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LibraryLayout {
    /// hipBLASLt after 7.1: a folder for each architecture, with its own master and Mapping.
    PerArchitecture,
    /// hipBLASLt 7.1: masters and shards, and one Mapping for all.
    SharedMapping,
    /// rocBLAS 6: masters and shards, and no Mapping.
    Lazy,
    /// rocBLAS 5: the master holds every solution.
    SingleIndex,
}

impl LibraryLayout {
    /// The layout of `folder`, which is one of `all`; `None` if it has no master and no Mapping.
    /// A lost Mapping must not make hipBLASLt pass for rocBLAS, so the indexes count too.
    pub fn of(folder: &Folder, all: &[Folder]) -> Option<Self> {
        if let Some((_, mapping)) = folder.with_role(Role::Mapping).next() {
            let is_for_one_processor = mapping.name.arch.is_some() || folder.is_per_architecture();
            return Some(if is_for_one_processor {
                Self::PerArchitecture
            } else {
                Self::SharedMapping
            });
        }
        let (_, master) = folder.with_role(Role::Master).next()?;
        if !master.name.stem.contains("_lazy") {
            return Some(Self::SingleIndex);
        }
        let mut has_kernel_names = false;
        let mut has_solutions = false;
        let mut has_version = false;
        for index in folder.files.values().filter_map(LibraryFile::index) {
            has_kernel_names |= index.has_kernel_names;
            has_solutions |= index.solutions > 0;
            has_version |= index.has_version;
        }
        let has_mapping = all.iter().any(|folder| folder.has(Role::Mapping));
        let is_rocblas = has_solutions && !has_kernel_names && !has_mapping;
        Some(if folder.is_per_architecture() && !is_rocblas {
            Self::PerArchitecture
        } else if has_kernel_names && has_version {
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
