//! `[package.metadata.kernel-registry]`: what the crate's author intends.

mod read;
mod rules;
mod table;

use std::ops::Deref;

use registry_model::record::SafeLaunch;
use registry_model::target::TargetId;
use registry_model::types::ArgType;

use crate::finding::Span;
pub(crate) use read::read;

/// A value, and where the manifest states it.
#[derive(Debug, Clone)]
pub(crate) struct At<T> {
    pub value: T,
    pub span: Span,
}

/// File patterns, relative to the package.
pub(crate) type Globs = Vec<At<String>>;

#[derive(Debug)]
pub(crate) struct Manifest {
    /// The table's own header, for findings that concern no one key.
    pub span: Span,
    /// Whether kernels were left out for a mistake in their own entries.
    pub is_partial: bool,
    pub objects: Globs,
    pub targets: Vec<At<TargetId>>,
    pub lock: bool,
    pub structs: Vec<At<String>>,
    /// Sorted by name, as are the three that follow.
    pub kernels: Vec<Kernel>,
    pub libraries: Vec<Library>,
    pub sources: Vec<Sources>,
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub name: At<String>,
    pub symbols: Symbols,
    pub args: Option<At<Vec<At<Arg>>>>,
    pub skip_args: Vec<At<String>>,
    pub objects: Option<Globs>,
    pub targets: Option<Vec<At<TargetId>>>,
    pub replaces: Option<At<String>>,
    pub phases: Vec<At<String>>,
    pub optional_phases: Vec<At<String>>,
    pub allow: Vec<At<String>>,
    pub embed: Option<At<bool>>,
    pub launch: Option<At<SafeLaunch>>,
    pub assume_safe: Option<At<bool>>,
}

#[derive(Debug)]
pub(crate) enum Symbols {
    /// A symbol, or a demangled name.
    One(At<String>),
    /// The patterns of a family.
    Family(At<Vec<At<String>>>),
}

#[derive(Debug)]
pub(crate) struct Arg {
    pub name: String,
    pub ty: ArgType,
}

#[derive(Debug)]
pub(crate) struct Library {
    pub name: At<String>,
    pub paths: Globs,
    pub env: Option<At<String>>,
    pub ptx_hashes: Globs,
    pub optional: bool,
}

#[derive(Debug)]
pub(crate) struct Sources {
    pub name: At<String>,
    pub files: Globs,
    pub flags: Vec<String>,
    pub code_object_version: Option<u8>,
    pub prebuilt: Option<At<String>>,
    pub cpu: Option<At<Cpu>>,
    pub link: bool,
    pub keep_intermediates: bool,
}

/// When sources are also compiled for the host.
#[derive(Debug)]
pub(crate) enum Cpu {
    Never,
    Always,
    WithFeature(String),
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub name: At<String>,
    pub objects: Globs,
}

impl Manifest {
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        let index = self
            .kernels
            .binary_search_by(|kernel| kernel.name.as_str().cmp(name));
        Some(&self.kernels[index.ok()?])
    }

    /// The targets that `kernel` must have code for.
    pub fn targets_of<'a>(&'a self, kernel: &'a Kernel) -> &'a [At<TargetId>] {
        kernel.targets.as_deref().unwrap_or(&self.targets)
    }

    /// Whether `kernel` can be launched with no choice of member, variant or file.
    /// It follows from the manifest alone, so that the API is the same with no binaries.
    pub fn launches_directly(&self, kernel: &Kernel) -> bool {
        let has_plain_code =
            kernel.objects.is_some() || !self.objects.is_empty() || !self.sources.is_empty();
        has_plain_code && kernel.is_embedded() && !kernel.is_family()
    }
}

impl Kernel {
    pub fn is_embedded(&self) -> bool {
        self.embed.as_ref().is_none_or(|embed| embed.value)
    }

    pub fn is_family(&self) -> bool {
        matches!(self.symbols, Symbols::Family(_))
    }

    pub fn skips(&self, arg_name: Option<&str>) -> bool {
        self.skip_args
            .iter()
            .any(|skipped| Some(skipped.as_str()) == arg_name)
    }
}

impl Symbols {
    pub fn span(&self) -> &Span {
        match self {
            Self::One(At { span, .. }) | Self::Family(At { span, .. }) => span,
        }
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: std::fmt::Display> std::fmt::Display for At<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(f)
    }
}

/// The values of a list, without their places.
pub(crate) fn values<T: Clone>(list: &[At<T>]) -> Vec<T> {
    list.iter().map(|item| item.value.clone()).collect()
}
