//! `kernels.lock`: the facts that were observed in the binaries, and accepted.
//!
//! These types and their [`keys`] are the file format, which every later release must read. A new key needs a
//! default; one that older releases must not ignore raises [`VERSION`].

mod keys;
mod text;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use registry_model::code::Entry;
use registry_model::types::Evidence;

use crate::manifest::{Kernel, Manifest};

/// The lock's name, beside `Cargo.toml`.
pub const FILE_NAME: &str = "kernels.lock";

/// The newest format that this release reads, and the one that it writes.
const VERSION: i64 = 1;

/// All that code generation needs to know of the binaries.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lock {
    pub(crate) kernels: BTreeMap<String, Signature>,
    pub(crate) objects: Vec<Object>,
    pub(crate) libraries: BTreeMap<String, Library>,
    pub(crate) sources: BTreeMap<String, Prebuilt>,
}

/// What all the code of one manifest entry has in common.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Signature {
    /// The kernel's symbol, or those of a family's members.
    pub symbols: Vec<String>,
    pub family: bool,
    pub args: Vec<Slot>,
    pub evidence: Vec<Evidence>,
}

/// An explicit argument, as the metadata describes it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Slot {
    pub offset: u32,
    pub size: u32,
    pub kind: String,
    pub name: Option<String>,
}

/// A code object that holds at least one declared kernel.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Object {
    pub path: String,
    pub target: String,
    pub variant: Option<String>,
    pub code_object_version: u8,
    pub sha256: String,
    pub size: u64,
    pub entries: Vec<Use>,
    /// Compiled during the build, so that its bytes vary with the compiler and are not pinned.
    pub transient: bool,
}

/// A symbol of an object, and the manifest entry that it serves.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Use {
    pub kernel: String,
    pub phase_of: Option<String>,
    pub entry: Entry,
}

/// A vendor library whose kernels are replaced.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Library {
    /// By symbol. They are the same in all releases.
    pub kernels: BTreeMap<String, PtxSignature>,
    pub releases: Vec<Release>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct PtxSignature {
    pub args: Vec<Place>,
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub offset: u32,
    pub size: u32,
}

/// One file of a library. Its name and digest are labels: the pins are its fatbins' digests.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Release {
    pub file: String,
    pub sha256: String,
    pub modules: Vec<Module>,
}

/// A PTX module that holds replaced kernels.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Module {
    /// Where a build looks first.
    pub fatbin_offset: u64,
    pub fatbin_size: u64,
    pub fatbin_sha256: String,
    pub fatbin_fnv1a64: String,
    pub ptx_size: u64,
    pub ptx_fnv1a64: String,
    pub target: String,
    pub symbols: Vec<String>,
}

/// What `cargo kernels build` made a set of prebuilt objects from.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Prebuilt {
    pub files: Vec<String>,
    pub targets: Vec<String>,
    pub flags: Vec<String>,
    pub code_object_version: Option<u8>,
    pub link: bool,
    /// Of each source and header, with CRLF read as LF.
    pub input_sha256: BTreeMap<String, String>,
    pub outputs: Vec<Output>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Output {
    pub path: String,
    pub source: String,
    pub sha256: String,
}

impl Lock {
    /// Drops what the file does not hold.
    pub(crate) fn without_transient_objects(&self) -> Self {
        let mut lock = self.clone();
        lock.objects.retain(|object| !object.transient);
        lock
    }

    /// Each kernel's entries, with the index of the object that holds them.
    pub(crate) fn uses_by_kernel(&self) -> BTreeMap<&str, Vec<(usize, &Use)>> {
        let mut uses = BTreeMap::<_, Vec<_>>::new();
        for (index, object) in self.objects.iter().enumerate() {
            for entry in &object.entries {
                uses.entry(entry.kernel.as_str())
                    .or_default()
                    .push((index, entry));
            }
        }
        uses
    }
}

impl Object {
    /// Whether a kernel that it serves is embedded.
    pub fn is_embedded(&self, manifest: &Manifest) -> bool {
        self.entries
            .iter()
            .filter_map(|entry| manifest.kernel(&entry.kernel))
            .any(Kernel::is_embedded)
    }
}

/// `path` as the lock holds it: of an absolute one, which is this machine's, only the file's name.
pub(crate) fn portable(path: &str) -> String {
    let name = Path::new(path)
        .file_name()
        .filter(|_| Path::new(path).has_root());
    name.map_or(path.into(), |name| name.to_string_lossy())
        .into_owned()
}

impl Slot {
    pub const POINTER: &str = "global_buffer";
    pub const VALUE: &str = "by_value";

    pub fn is_pointer(&self) -> bool {
        self.kind == Self::POINTER
    }

    pub fn place(&self) -> Place {
        Place {
            offset: self.offset,
            size: self.size,
        }
    }
}

impl Release {
    /// Whether both pin the same bytes for the same kernels, wherever in the file those lie.
    pub fn pins_the_same(&self, other: &Self) -> bool {
        fn pins(release: &Release) -> Vec<(&String, &String, &Vec<String>)> {
            let modules = release.modules.iter();
            let mut pins: Vec<_> = modules
                .map(|m| (&m.fatbin_sha256, &m.ptx_fnv1a64, &m.symbols))
                .collect();
            pins.sort();
            pins
        }
        pins(self) == pins(other)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.offset, self.size)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.place(),
            if self.is_pointer() { "*" } else { "" }
        )
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.path, self.target)
    }
}

/// How to read a [`layout`], for those who meet one in a finding.
pub(crate) const LAYOUT_LEGEND: &str =
    "(a layout gives each argument as offset:size, with * after a pointer)";

/// A layout on one line.
pub fn layout<T: fmt::Display>(args: impl IntoIterator<Item = T>) -> String {
    let args: Vec<String> = args.into_iter().map(|arg| arg.to_string()).collect();
    if args.is_empty() {
        "no arguments".to_owned()
    } else {
        args.join(" ")
    }
}
