//! `[package.metadata.kernel-registry]`: what the crate's author intends.

mod launch;
mod read;
mod rules;
mod selection;
mod table;

use std::ops::Deref;
use std::str::FromStr;
use std::{env, fmt};

use registry_model::contract::Condition;
use registry_model::layout::Slot;
use registry_model::lock::{Lock, PtxSignature, UsedObject};
use registry_model::names::is_identifier;
use registry_model::source::Headers;
use registry_model::target::TargetId;
use registry_model::types::ArgType;

use crate::finding::Span;
pub use launch::DeclaredLaunch;
pub use read::{read, read_keys};

/// A value, and where the manifest states it.
#[derive(Debug, Clone)]
pub struct At<T> {
    pub value: T,
    pub span: Span,
}

/// File patterns, relative to the package.
pub type Globs = Vec<At<String>>;

#[derive(Debug, Default)]
pub struct Manifest {
    /// The table's own header, for findings that concern no one key.
    pub span: Span,
    /// Whether kernels were left out for a mistake in their own entries.
    pub is_partial: bool,
    /// The names that Cargo could take for features of the package.
    pub features: Vec<String>,
    pub objects: Globs,
    pub targets: Vec<At<TargetId>>,
    pub lock: bool,
    pub structs: Vec<At<String>>,
    /// Patterns for the kernels that the audit itself adds to `kernels`.
    pub generate: Vec<At<String>>,
    /// Sorted by name, as are the three that follow.
    pub kernels: Vec<Declaration>,
    pub libraries: Vec<DeclaredLibrary>,
    pub sources: Vec<Sources>,
    pub variants: Vec<Variant>,
}

/// One entry of `kernels`. Its fields are the keys that `docs/manifest.md` describes.
#[derive(Debug)]
pub struct Declaration {
    pub name: At<String>,
    /// Whether `generate` declared it, so that it has no entry.
    pub is_generated: bool,
    /// Whether its `args` were chosen from the evidence, as the manifest gives it none.
    pub has_chosen_args: bool,
    pub doc: Option<String>,
    pub symbols: Symbols,
    pub args: Option<At<Vec<At<DeclaredArg>>>>,
    pub skip_args: Vec<At<String>>,
    pub objects: Option<Globs>,
    pub targets: Option<Vec<At<TargetId>>>,
    pub replaces: Option<At<String>>,
    pub original: Option<At<String>>,
    pub phases: Vec<At<String>>,
    pub optional_phases: Vec<At<String>>,
    pub allow: Vec<At<String>>,
    pub embed: Option<At<bool>>,
    pub requires: Vec<At<Condition>>,
    pub launch: Option<At<DeclaredLaunch>>,
    pub assume_safe: Option<At<bool>>,
    pub triton: Option<At<bool>>,
}

#[derive(Debug)]
pub enum Symbols {
    /// A symbol, or a demangled name.
    One(At<String>),
    /// The patterns of a family.
    Family(At<Vec<At<String>>>),
}

/// One item of `args`.
#[derive(Debug)]
pub struct DeclaredArg {
    pub name: String,
    pub ty: ArgType,
}

/// One entry of `libraries`.
#[derive(Debug)]
pub struct DeclaredLibrary {
    pub name: At<String>,
    pub paths: Globs,
    pub env: Option<At<String>>,
    pub ptx_hashes: Globs,
    pub optional: bool,
}

/// One entry of `sources`: a set of files that are compiled alike.
#[derive(Debug)]
pub struct Sources {
    pub name: At<String>,
    pub files: Globs,
    pub targets: Option<Vec<At<TargetId>>>,
    pub variant: Option<String>,
    pub flags: Vec<String>,
    pub code_object_version: Option<u8>,
    pub prebuilt: Option<At<String>>,
    pub cpu: Option<At<Cpu>>,
    pub headers: Option<Headers>,
    pub link: bool,
    pub keep_intermediates: bool,
}

/// When a program keeps the line tables of sources.
#[derive(Debug)]
pub enum Cpu {
    Never,
    Always,
    WithFeature(String),
}

/// One entry of `variants`.
#[derive(Debug)]
pub struct Variant {
    pub name: At<String>,
    pub objects: Globs,
    /// The targets that it must serve; none in the list form.
    pub targets: Vec<At<TargetId>>,
}

impl Manifest {
    pub fn kernel(&self, name: &str) -> Option<&Declaration> {
        let index = self
            .kernels
            .binary_search_by(|kernel| kernel.name.as_str().cmp(name));
        Some(&self.kernels[index.ok()?])
    }

    pub fn add_kernels(&mut self, mut kernels: Vec<Declaration>) {
        self.kernels.append(&mut kernels);
        self.kernels.sort_by(|a, b| a.name.value.cmp(&b.name.value));
    }

    /// The kernels that replace one of `library`.
    pub fn replacements_for(
        &self,
        library: &DeclaredLibrary,
    ) -> impl Iterator<Item = &Declaration> {
        let name = Some(&library.name.value);
        self.kernels
            .iter()
            .filter(move |kernel| kernel.replaces.as_deref() == name)
    }

    /// Whether any kernel that uses the object has it embedded in the program.
    pub fn embeds(&self, object: &UsedObject) -> bool {
        let mut kernels = object.entries.iter().map(|it| self.kernel(&it.kernel));
        // One that is not declared yet is of `generate`, and those are all embedded.
        kernels.any(|kernel| kernel.is_none_or(Declaration::is_embedded))
    }

    /// The targets that `kernel` must have code for.
    pub fn targets_of<'a>(&'a self, kernel: &'a Declaration) -> &'a [At<TargetId>] {
        kernel.targets.as_deref().unwrap_or(&self.targets)
    }

    /// The targets that `sources` are compiled for.
    pub fn targets_to_compile<'a>(&'a self, sources: &'a Sources) -> &'a [At<TargetId>] {
        sources.targets.as_deref().unwrap_or(&self.targets)
    }

    /// Whether the manifest lets `kernel` be launched with no choice of member, variant or file.
    pub fn launches_directly(&self, kernel: &Declaration) -> bool {
        let has_plain_code = kernel.objects.is_some()
            || !self.objects.is_empty()
            || self.sources.iter().any(|it| it.variant.is_none());
        has_plain_code && kernel.is_embedded() && !kernel.is_family()
    }
}

impl Declaration {
    /// The entry `name = { symbol = "symbol" }`.
    pub fn of_symbol(name: At<String>, symbol: At<String>) -> Self {
        Self {
            name,
            is_generated: false,
            has_chosen_args: false,
            doc: None,
            symbols: Symbols::One(symbol),
            args: None,
            skip_args: Vec::new(),
            objects: None,
            targets: None,
            replaces: None,
            original: None,
            phases: Vec::new(),
            optional_phases: Vec::new(),
            allow: Vec::new(),
            embed: None,
            requires: Vec::new(),
            launch: None,
            assume_safe: None,
            triton: None,
        }
    }

    pub fn is_embedded(&self) -> bool {
        self.embed.as_ref().is_none_or(|embed| embed.value)
    }

    /// The place of `triton = true`, if it has that.
    pub fn triton(&self) -> Option<&Span> {
        let key = self.triton.as_ref()?;
        key.value.then_some(&key.span)
    }

    pub fn is_family(&self) -> bool {
        matches!(self.symbols, Symbols::Family(_))
    }

    /// What it calls the kernel that `member`, which is one of its own symbols, replaces.
    pub fn name_of_original<'a>(&'a self, member: &'a str) -> &'a str {
        self.original.as_ref().map_or(member, |name| name.as_str())
    }

    /// The kernels that `member` replaces, with their symbols. Each release has at most one of them.
    pub fn originals_of<'a>(
        &self,
        member: &str,
        facts: &'a Lock,
    ) -> Vec<(&'a String, &'a PtxSignature)> {
        let name = self.replaces.as_ref();
        match name.and_then(|name| facts.libraries.get(name.as_str())) {
            Some(library) => library.originals_of(member, self.name_of_original(member)),
            None => Vec::new(),
        }
    }

    /// Its `args`; none if the key is not there.
    pub fn declared_args(&self) -> &[At<DeclaredArg>] {
        self.args.as_ref().map_or(&[], |args| &args.value)
    }

    /// Whether `skip-args` names the argument in this slot.
    pub fn skips(&self, slot: &Slot) -> bool {
        self.skip_args
            .iter()
            .any(|skipped| Some(&skipped.value) == slot.name.as_ref())
    }

    /// Whether `allow` waives the findings with this code.
    pub fn allows(&self, code: &str) -> bool {
        self.allow.iter().any(|it| it.value == code)
    }
}

impl Sources {
    /// Whether the build that is running keeps their line tables, if this crate has its `cpu` feature.
    pub fn keeps_lines(&self) -> bool {
        match self.cpu.as_deref() {
            None | Some(Cpu::Always) => true,
            Some(Cpu::Never) => false,
            Some(Cpu::WithFeature(feature)) => {
                let feature = feature.to_uppercase().replace('-', "_");
                env::var_os(format!("CARGO_FEATURE_{feature}")).is_some()
            }
        }
    }
}

impl Symbols {
    /// The one name, or the family's patterns.
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::One(name) => vec![name.value.clone()],
            Self::Family(patterns) => values(patterns),
        }
    }

    pub fn span(&self) -> &Span {
        match self {
            Self::One(At { span, .. }) | Self::Family(At { span, .. }) => span,
        }
    }
}

impl<T> At<T> {
    pub fn new(value: T, span: &Span) -> Self {
        Self {
            value,
            span: span.clone(),
        }
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl AsRef<str> for At<String> {
    fn as_ref(&self) -> &str {
        &self.value
    }
}

impl FromStr for DeclaredArg {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some((name, ty)) if is_identifier(name.trim()) && !ty.starts_with(':') => Ok(Self {
                name: name.trim().to_owned(),
                ty: ty.parse()?,
            }),
            _ => Err("write an argument as in Rust: `name: Type`".to_owned()),
        }
    }
}

impl fmt::Display for DeclaredArg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.ty)
    }
}

impl<T: fmt::Display> fmt::Display for At<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// The values of a list, without their places.
pub fn values<T: Clone>(list: &[At<T>]) -> Vec<T> {
    list.iter().map(|item| item.value.clone()).collect()
}
