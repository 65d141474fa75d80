//! `kernels.lock`: the facts that were observed in the binaries, and accepted.
//!
//! These types are the file's format, which every later release must read. A new key needs a
//! default, and one that older releases must not ignore raises `VERSION`. A key that is always
//! written has no default, so that a lock that has lost it is refused.

mod as_json;
mod evidence;
mod format_1;
mod originals;
mod read;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::code::{Entry, Object};
use crate::digest::{Fnv1a, Sha256};
use crate::layout::{Place, Slot};
use crate::names::Symbol;
use crate::target::TargetId;
use crate::types::{Evidence, Parameter};
use crate::uses::OriginalUses;
pub use originals::OtherType;
pub use read::InvalidLock;

/// The lock's name, beside `Cargo.toml`.
pub const FILE_NAME: &str = "kernels.lock";

/// The newest format that this release reads, and the one that it writes.
pub const VERSION: i64 = 2;

/// The first line of every lock.
pub const HEADER: &str = "# Written by `cargo kernels`. Commit this file, and do not edit it.";

/// All that code generation needs to know of the binaries. The audit keeps what it observes in this
/// type too, so that a lock can stand in for the binaries.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Lock {
    /// A digest of the manifest's keys that say where kernels are looked for. Format 1 has none.
    pub selection: Option<Fnv1a>,
    /// The digest of each file that was searched and is not itself one of `objects`: containers,
    /// objects with no declared kernel, and Triton's side files.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub searched: BTreeSet<SearchedFile>,
    /// The pinned files that were absent when the keys or the other files last changed. They may hold
    /// more than the lock says, so a build that finds one must search it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unsearched: BTreeSet<String>,
    /// The C++ name of each mangled symbol of `kernels` and `libraries`, so that a build needs no demangler.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cpp_names: BTreeMap<String, String>,
    /// By the kernel's key in the manifest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub kernels: BTreeMap<String, Signature>,
    /// Sorted by path, target and variant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<UsedObject>,
    /// By the library's key in the manifest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub libraries: BTreeMap<String, Library>,
    /// By their key in the manifest; only those with `prebuilt`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, Prebuilt>,
    /// It pins nothing, and only `cargo kernels add` reads it.
    #[serde(skip_serializing_if = "Added::is_empty")]
    pub added: Added,
}

/// What `cargo kernels add` wrote. It may change these again while they are as it left them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Added {
    /// The table's `targets`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetId>,
    /// The digest of each binary and side file that it copied, by its path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Sha256>,
}

impl Added {
    fn is_empty(&self) -> bool {
        self.targets.is_empty() && self.files.is_empty()
    }
}

/// A file as it was when kernels were looked for in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SearchedFile {
    /// Its path in the package, or only its name if it lies elsewhere.
    pub path: String,
    /// Its digest; of text, with CRLF read as LF.
    pub sha256: Sha256,
}

/// What all the code of one declared kernel has in common.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The kernel's symbol, or those of a family's members.
    pub symbols: Vec<String>,
    /// Whether it was declared with `symbols`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub family: bool,
    /// A digest of the keys of its entry that choose its code. It has none if `generate` declared it.
    pub selection: Option<Fnv1a>,
    /// Its layout.
    pub args: Vec<Slot>,
    /// If the manifest gives it no `args`, those that were chosen, as a manifest would write them.
    pub generated: Option<Vec<String>>,
    /// The comment above it in the package's source, as plain text. It pins nothing.
    pub comment: Option<String>,
    /// What its code says of its types, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
}

/// A code object that holds at least one declared kernel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UsedObject {
    /// Which object it is.
    #[serde(flatten)]
    pub object: Object,
    /// The symbols of it that are used. A kernel's phases follow its own entry.
    pub entries: Vec<Use>,
    /// What is known of its variables.
    #[serde(default, skip_serializing_if = "Globals::is_empty")]
    pub globals: Globals,
    /// Whether it is compiled during each build. Its bytes then vary with the compiler, so the file
    /// leaves it out.
    #[serde(skip)]
    pub transient: bool,
}

/// What an object's symbols and DWARF say of the variables that a program can look up.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Globals {
    /// The C++ name of each whose symbol is mangled.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cpp_names: BTreeMap<String, String>,
    /// Each is an argument here, named by its symbol. Its type is that of its address, which also
    /// tells whether it is `const`.
    pub types: Option<Evidence>,
}

impl Globals {
    /// Whether nothing is known.
    pub fn is_empty(&self) -> bool {
        self.cpp_names.is_empty() && self.types.is_none()
    }
}

/// A symbol of an object, and the declared kernel that it serves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Use {
    /// The kernel's key in the manifest.
    pub kernel: String,
    /// If the symbol is a phase, the symbol that it belongs to.
    pub phase_of: Option<String>,
    /// Which of [`Signature::evidence`] was read from this code; `None` for all of it.
    pub evidence: Option<Vec<usize>>,
    /// The number of threads in a wave, which only reports use.
    pub wave_size: Option<u32>,
    /// If it is Triton's, a digest of its instructions, which tells whether its JSON had to change.
    pub code_fnv1a64: Option<Fnv1a>,
    /// The symbol, and its limits.
    #[serde(flatten)]
    pub entry: Entry,
}

/// A vendor library whose CUDA kernels are replaced.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Library {
    /// By symbol. They are the same in all releases.
    pub kernels: BTreeMap<String, PtxSignature>,
    /// The symbols of `kernels` that a replacement stands in for: by its own symbol, and then by the
    /// manifest's name for them. A name that is the one symbol itself is left out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub originals: BTreeMap<String, BTreeMap<String, BTreeSet<String>>>,
    /// Sorted by file name.
    pub releases: Vec<Release>,
}

/// What the PTX or the cubins say of a replaced kernel.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct PtxSignature {
    /// Where its parameters lie.
    pub args: Vec<Place>,
    /// Whether some module has parameters of the same sizes at other offsets.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub offsets_vary: bool,
    /// Their types as its mangled name has them, if a kernel with another symbol replaces it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<Parameter>,
    /// Which of them are floats, and which integers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
}

/// One file of a library. Its name and digest are only labels: the pins are its fatbins' digests.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Release {
    /// The file's path in the package, or only its name if it lies elsewhere.
    pub file: String,
    /// The digest of the whole file.
    pub sha256: Sha256,
    /// The modules that hold replaced kernels.
    pub modules: Vec<Module>,
    /// By the manifest's name for an original, the symbol of the kernel that has that name here but
    /// other parameters than the replacement. It pins nothing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub not_replaced: BTreeMap<String, String>,
}

/// A PTX module that holds replaced kernels, or the cubins of a fatbin that has no PTX.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Module {
    /// Where a build first looks for the fatbin that holds the module.
    pub fatbin_offset: u64,
    /// The length of that fatbin.
    pub fatbin_size: u64,
    /// The pin of that fatbin.
    pub fatbin_sha256: Sha256,
    /// What a replacement is found by, when a program loads the fatbin.
    pub fatbin_fnv1a64: Fnv1a,
    /// The length of the PTX, less its trailing NULs. For cubins, this and the next are 0.
    pub ptx_size: u64,
    /// What a replacement is found by, when a program loads the PTX.
    pub ptx_fnv1a64: Fnv1a,
    /// The NVIDIA GPU that it is for, such as `sm_90`; for cubins, a list of those.
    pub target: String,
    /// The replaced kernels in it.
    pub symbols: Vec<String>,
    /// What each of those does with its parameters, by its symbol. Format 1 has none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uses: BTreeMap<String, OriginalUses>,
}

/// What `cargo kernels build` made a set of prebuilt objects from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Prebuilt {
    /// The sources that the manifest's `files` matched.
    pub files: Vec<String>,
    /// The manifest's `targets`, sorted by name.
    pub targets: Vec<TargetId>,
    /// The manifest's `flags`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The manifest's `code-object-version`.
    pub code_object_version: Option<u8>,
    /// The manifest's `headers`.
    pub headers: Option<String>,
    /// The manifest's `link`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub link: bool,
    /// The digest of each source and header, with CRLF read as LF.
    pub input_sha256: BTreeMap<String, Sha256>,
    /// The digest of each of those that is not text, such as bitcode, with no byte changed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub binary_sha256: BTreeMap<String, Sha256>,
    /// The paths that had no file, and where the compiler might read one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub absent: BTreeSet<String>,
    /// The objects that were made.
    pub outputs: Vec<Output>,
    /// The kernels that those lack.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub left_out: BTreeSet<LeftOutKernel>,
}

/// A kernel of a source that reaches something which the bundled headers leave out.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LeftOutKernel {
    /// The source that was compiled.
    pub source: String,
    /// What it reaches, such as `CUB`.
    pub cause: String,
    /// The symbol that it would have.
    pub symbol: String,
}

/// A prebuilt object.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Where it was written.
    pub path: String,
    /// The source that it was compiled from.
    pub source: String,
    /// Its digest.
    pub sha256: Sha256,
}

/// A kernel's entries, each with the index of the object that holds it.
pub type Uses<'a> = Vec<(usize, &'a Use)>;

impl Lock {
    /// The path of every file that kernels were looked for in.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let objects = self.objects.iter().map(|used| &*used.object.path);
        objects.chain(self.searched.iter().map(|file| &*file.path))
    }

    /// Takes over what an earlier lock says was added, less the files that are no longer used.
    pub fn keep_added(&mut self, earlier: &Added) {
        let paths: BTreeSet<&str> = self.paths().collect();
        let mut added = earlier.clone();
        // The copy of a source may be left out of `sources`, until it is mended.
        let is_a_source = |path: &str| crate::source::Language::of(path).is_some();
        added
            .files
            .retain(|path, _| paths.contains(path.as_str()) || is_a_source(path));
        self.added = added;
    }

    /// One of the kernels' symbols, with its C++ name.
    pub fn symbol<'a>(&'a self, text: &'a str) -> Symbol<'a> {
        let cpp_name = self.cpp_names.get(text).map(Into::into);
        Symbol { text, cpp_name }
    }

    /// What the source calls one of the kernels' or the originals' symbols.
    pub fn source_name<'a>(&'a self, symbol: &'a str) -> &'a str {
        self.cpp_names.get(symbol).map_or(symbol, String::as_str)
    }

    /// The symbols of the kernel with this key in the manifest; none if there is no such kernel.
    pub fn symbols_of(&self, kernel: &str) -> &[String] {
        self.kernels
            .get(kernel)
            .map_or(&[], |signature| &signature.symbols)
    }

    /// The entries of each kernel, by its key in the manifest.
    pub fn uses_by_kernel(&self) -> HashMap<&str, Uses<'_>> {
        let mut uses = HashMap::<_, Uses<'_>>::new();
        for (index, used) in self.objects.iter().enumerate() {
            for entry in &used.entries {
                uses.entry(entry.kernel.as_str())
                    .or_default()
                    .push((index, entry));
            }
        }
        uses
    }
}

impl Signature {
    /// Whether `generate` declared the kernel, and no entry.
    pub fn was_selected_by_generate(&self) -> bool {
        self.generated.is_some() && self.selection.is_none()
    }
}

impl Module {
    /// Whether it is PTX, and not cubins.
    pub fn is_ptx(&self) -> bool {
        self.ptx_size > 0
    }
}

impl Release {
    /// The symbols that are replaced in it.
    pub fn symbols(&self) -> BTreeSet<&String> {
        self.modules.iter().flat_map(|it| &it.symbols).collect()
    }

    /// Forgets all but the kernels with these symbols.
    pub fn keep_only(&mut self, is_kept: impl Fn(&str) -> bool) {
        for module in &mut self.modules {
            module.symbols.retain(|symbol| is_kept(symbol));
            module.uses.retain(|symbol, _| is_kept(symbol));
        }
        self.modules.retain(|module| !module.symbols.is_empty());
    }

    /// How reports name it.
    pub fn label(&self) -> String {
        format!("{}, SHA-256 {}", self.file, self.sha256)
    }
}
