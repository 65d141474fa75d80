//! The record: what a build script's audit hands to `kernel_registry!`.
//!
//! It lives only in `OUT_DIR`, and both sides are pinned to one version, so it may change freely.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::code::{Entry, Object};
use crate::contract::{Condition, SafeLaunch};
use crate::digest::Fnv1a;
use crate::layout::Slot;
use crate::lock::Globals;
use crate::names::{is_identifier, rust_type_name};
use crate::types::{ArgType, Evidence};

/// The variable through which Cargo tells the macro where the record is.
pub const PATH_VARIABLE: &str = "KERNEL_REGISTRY_RECORD";

/// All that code generation needs.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The code objects, which kernels refer to by index.
    pub objects: Vec<Object>,
    /// The absolute path of the audited copy of each object that is embedded, by its index.
    pub embedded: BTreeMap<usize, String>,
    /// The absolute path of the [`LineTable`](crate::lines::LineTable) of each object that keeps one,
    /// by its index.
    pub line_tables: BTreeMap<usize, String>,
    /// What is known of the variables of each object that has any, by its index.
    pub globals: BTreeMap<usize, Globals>,
    /// The declared kernels, sorted by name.
    pub kernels: Vec<Kernel>,
    /// The structs that the macro generates from their DWARF description.
    pub structs: Vec<String>,
}

/// An audited kernel: what the manifest declares, joined with what the binaries hold.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// Its key in the manifest.
    pub name: String,
    /// The text that leads its documentation.
    pub doc: Option<String>,
    /// The comment above it in its source, as plain text, which goes before `doc`.
    pub comment: Option<String>,
    /// Its signature in C++, if its symbol is mangled and it is no family.
    pub demangled: Option<String>,
    /// Whether it was declared with `symbols`, so that the caller chooses a member.
    pub family: bool,
    /// What a family's C++ members are called in their source.
    pub cpp_names: Vec<CppName>,
    /// Whether it gets a launch function, as there is no member, variant or file to choose.
    pub launches_directly: bool,
    /// Every explicit argument, skipped ones too.
    pub args: Vec<Arg>,
    /// What became of the check of each of `args`, in words.
    pub outcomes: Vec<String>,
    /// Its code, once for each member, target and variant.
    pub code: Vec<Code>,
    /// The manifest's `phases`.
    pub phases: Vec<String>,
    /// The manifest's `optional-phases`.
    pub optional_phases: Vec<String>,
    /// The CUDA kernels that it replaces.
    pub originals: Vec<Original>,
    /// The manifest's `requires`.
    pub requires: Vec<Condition>,
    /// The geometry of a safe launch.
    pub launch: Option<SafeLaunch>,
    /// What the binaries say of the types of `args`.
    pub evidence: Vec<Evidence>,
    /// The finding codes that the manifest waives.
    pub allow: Vec<String>,
}

/// What a family's member is called in C++.
#[derive(Debug, Serialize, Deserialize)]
pub struct CppName {
    /// Its mangled name.
    pub symbol: String,
    /// Its demangled name with the parameters and without them, both with no spaces.
    pub spellings: [String; 2],
}

/// An argument as Rust sees it: its place from the binary, its name and type from the manifest.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arg {
    /// A Rust identifier, unique among the arguments that are not skipped.
    pub name: String,
    /// Its offset in the argument bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Whether the metadata calls it a pointer.
    pub pointer: bool,
    /// Its Rust type; `None` for a skipped argument, which is sent as zeros.
    pub ty: Option<ArgType>,
}

/// A kernel's code in one object.
#[derive(Debug, Serialize, Deserialize)]
pub struct Code {
    /// An index into [`Record::objects`].
    pub object: usize,
    /// The kernel itself.
    pub entry: Entry,
    /// Its phases in the same object.
    pub phases: Vec<Entry>,
}

/// A CUDA kernel in one module of one release of a library.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Original {
    /// The kernel's name in its module.
    pub symbol: String,
    /// The symbol of the kernel, or of the family's member, that replaces it.
    pub replacement: String,
    /// The library's key in the manifest.
    pub library: String,
    /// The hash of the PTX, less its trailing NULs; 0 if the fatbin has only cubins.
    pub ptx_hash: Fnv1a,
    /// The length of what `ptx_hash` covers.
    pub ptx_size: u64,
    /// The hash of the whole fatbin.
    pub fatbin_hash: Fnv1a,
    /// The length of the fatbin.
    pub fatbin_size: u64,
}

impl Kernel {
    /// Whether each launch of `entry`, which is some of its code, is cooperative.
    pub fn is_cooperative(&self, entry: &Entry) -> bool {
        let waiver = crate::finding::Code::GridBarrier.as_str();
        entry.is_cooperative(self.allow.iter().any(|code| code == waiver))
    }
}

impl Record {
    /// Reads what [`Record::to_json`] wrote.
    pub fn parse(json: &str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(json)
    }

    /// Each struct and enum of the kernels' evidence, by every name that a manifest may call it, with
    /// its C name and the first evidence that defines it.
    pub fn types_by_name(&self) -> HashMap<String, (&str, &Evidence)> {
        let mut types = HashMap::new();
        // Another kernel may have another struct of the same name, and take it as bytes.
        for kernel in &self.kernels {
            let declared = kernel.args.iter().filter_map(|arg| arg.ty.as_ref());
            for name in declared.filter_map(ArgType::named_type) {
                for evidence in &kernel.evidence {
                    if let Some(c_name) = evidence.find_type(name) {
                        types.entry(name.to_owned()).or_insert((c_name, evidence));
                    }
                }
            }
        }
        for evidence in self.kernels.iter().flat_map(|kernel| &kernel.evidence) {
            let c_names = evidence.structs.keys().chain(evidence.enums.keys());
            for spell in [str::to_owned, rust_type_name] {
                for c_name in c_names.clone() {
                    types.entry(spell(c_name)).or_insert((&**c_name, evidence));
                }
            }
        }
        types
    }

    /// The record as JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("JSON can hold every key and value of it")
    }

    /// The Rust file that `kernel_registry!` includes. It calls the macro that `kernel_registry!` has
    /// just defined, with this release's version and the JSON. Every release must keep that form.
    pub fn to_rust(&self) -> String {
        let version = env!("CARGO_PKG_VERSION");
        format!("__kernel_record! {{ {version:?}, {:?} }}\n", self.to_json())
    }
}

/// The arguments of a kernel that declares none: each is named as the binary names it, and has the
/// type that says no more than its slot.
pub fn plain_args(slots: &[Slot<impl AsRef<str>>], evidence: &[Evidence]) -> Vec<Arg> {
    let mut taken = HashSet::new();
    let mut args = Vec::new();
    for (index, slot) in slots.iter().enumerate() {
        let in_metadata = slot.name.as_ref().map(AsRef::as_ref);
        let c_name = in_metadata.or_else(|| evidence.iter().find_map(|from| from.arg_name(index)));
        let mut name = c_name
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !is_identifier(&name) {
            name = format!("arg{index}");
        }
        while !taken.insert(name.clone()) {
            name += &format!("_{index}");
        }
        args.push(Arg {
            name,
            offset: slot.offset,
            size: slot.size,
            pointer: slot.is_pointer(),
            ty: Some(ArgType::plain(slot.is_pointer(), slot.size)),
        });
    }
    args
}
