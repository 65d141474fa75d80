//! The folder of native kernels: its list of PTX hashes, and a code object for each kernel.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use registry_formats::code_object::CodeObject;
use registry_formats::{Error, container, hash_list};
use registry_model::digest::{Fnv1a, Sha256};
use registry_model::layout::{self, Slot, VALUE};
use registry_model::target::Processor;
use registry_model::text::{decode, printable};
use registry_pin::catalog::file::Contents;

use super::Aggregate;
use crate::{Failure, output};

pub struct NativeFolder<'a> {
    folder: &'a Path,
    /// For each kernel, the hashes of the PTX modules that it is known to replace.
    hashes: HashMap<String, BTreeSet<Fnv1a>>,
}

/// A code object whose kernels take the same argument as the PTX kernel that it replaces.
pub struct Replacement {
    pub processor: Processor,
    pub sha256: Sha256,
}

impl<'a> NativeFolder<'a> {
    pub fn open(folder: &'a Path) -> Result<Self, Failure> {
        let mut native = Self {
            folder,
            hashes: HashMap::new(),
        };
        let path = native.list_path();
        let bytes = Contents::open(&path).map_err(|error| {
            let fix = "NATIVE_DIR must hold this list of `NAME HEX` lines, even if it is empty";
            Failure::at(&path, format_args!("cannot be read: {error}; {fix}"))
        })?;
        let text = decode(&bytes)
            .map_err(|error| Failure::at(&path, format_args!("{error}; save it as UTF-8")))?;
        for entry in hash_list::parse(&text).map_err(|error| Failure::at(&path, error))? {
            let hashes = native.hashes.entry(entry.name).or_default();
            hashes.insert(entry.hash);
        }
        Ok(native)
    }

    /// The path of the list of hashes.
    pub fn list_path(&self) -> PathBuf {
        self.folder.join("d4r-kernels.txt")
    }

    pub fn lists(&self, name: &str, ptx_hash: Fnv1a) -> bool {
        self.hashes
            .get(name)
            .is_some_and(|hashes| hashes.contains(&ptx_hash))
    }

    /// Whether `NAME.hsaco` exists. It does not if the name is too long for a file.
    pub fn has_object(&self, name: &str) -> bool {
        self.object_path(name).is_file()
    }

    /// Checks that `NAME.hsaco` holds `NAME` and `NAME_prep`, and that both take just this
    /// aggregate. The error lists all that is wrong with the file.
    pub fn replacement(
        &self,
        name: &str,
        aggregate: Aggregate,
    ) -> Result<Replacement, Vec<String>> {
        let path = self.object_path(name);
        let mut result = check_object(&path, name, aggregate);
        if let Err(faults) = &mut result {
            for fault in faults {
                *fault = format!("{}: {fault}", output::path(&path));
            }
        }
        result
    }

    fn object_path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.hsaco"))
    }
}

fn check_object(path: &Path, name: &str, aggregate: Aggregate) -> Result<Replacement, Vec<String>> {
    let bytes = Contents::open(path).map_err(|error| {
        vec![format!(
            "cannot be read: {error}; build the native kernel to this file"
        )]
    })?;
    let object = CodeObject::parse(&bytes).map_err(|error| vec![why_no_object(&bytes, &error)])?;

    let mut faults = Vec::new();
    let symbols = [name.to_owned(), format!("{name}_prep")];
    let kernels: Vec<_> = symbols.iter().filter_map(|it| object.kernel(it)).collect();
    for defect in object.defects(&kernels) {
        match defect.symbol {
            None => faults.push(defect.fix),
            Some(_) if defect.kind.forbids_use() => faults.push(defect.to_string()),
            Some(_) => {}
        }
    }
    let processor = object.target.processor();
    if processor.is_generic() || !processor.is_known() {
        faults.push(format!(
            "it is for {processor}; build it for one exact GPU, such as gfx1201"
        ));
    }
    for symbol in symbols {
        if let Err(fault) = check_kernel(&object, &symbol, aggregate) {
            faults.push(fault);
        }
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    Ok(Replacement {
        processor,
        sha256: Sha256::of(&bytes),
    })
}

/// Says what a file is instead, when reading it as a bare code object gave `error`.
fn why_no_object(bytes: &[u8], error: &Error) -> String {
    if bytes.starts_with(b"\x7fELF") {
        error.to_string()
    } else if container::scan(bytes).is_ok_and(|found| found.is_empty()) {
        container::describe_other(bytes).to_owned()
    } else {
        "it is not a bare code object; build it with `--no-gpu-bundle-output`".to_owned()
    }
}

fn check_kernel(object: &CodeObject<'_>, name: &str, aggregate: Aggregate) -> Result<(), String> {
    let Aggregate { align, bytes } = aggregate;
    let kernel = object
        .kernel(name)
        .ok_or_else(|| format!("it has no kernel `{name}`; define it, as `extern \"C\"`"))?;
    let slots = kernel.slots();
    let expected = Slot {
        offset: 0,
        size: bytes,
        kind: VALUE,
        name: None,
    };
    if !layout::same(&slots, &[expected]) {
        return Err(format!(
            "`{name}` takes ({}); like the PTX, it must take one struct of {bytes} bytes by value",
            output::list(slots.iter().map(describe_slot))
        ));
    }
    if kernel.args.len() > 1 || kernel.kernarg_size != bytes {
        return Err(format!(
            "`{name}` has an argument segment of {} bytes, not the struct's {bytes}; to be rid of \
             hidden arguments, optimise it and do not read the block or grid size",
            kernel.kernarg_size
        ));
    }
    if kernel.kernarg_align != align {
        return Err(format!(
            "`{name}` has its argument aligned to {}; like the PTX, align the struct to {align}",
            kernel.kernarg_align
        ));
    }
    Ok(())
}

fn describe_slot(slot: &Slot<&str>) -> String {
    let kind = printable(slot.kind);
    format!("{kind} of {} bytes at {}", slot.size, slot.offset)
}
