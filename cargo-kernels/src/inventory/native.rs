//! The folder of native kernels: its list of PTX hashes, and a code object for each kernel.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use registry_formats::code_object::CodeObject;
use registry_formats::{container, hash_list};
use registry_model::hash;
use registry_model::target::Processor;
use registry_model::text::printable;

use super::Aggregate;
use crate::{Failure, files, output};

pub struct NativeFolder<'a> {
    folder: &'a Path,
    hashes: HashMap<String, BTreeSet<u64>>,
}

/// A code object that fits the kernel that it replaces.
pub struct Replacement {
    pub processor: Processor,
    pub sha256: [u8; 32],
}

impl<'a> NativeFolder<'a> {
    pub fn open(folder: &'a Path) -> Result<Self, Failure> {
        let mut native = Self {
            folder,
            hashes: HashMap::new(),
        };
        let path = native.list();
        let bytes = files::try_open(&path).map_err(|error| {
            let fix = "NATIVE_DIR must hold this list of `NAME HEX` lines, even if it is empty";
            Failure::at(&path, format_args!("cannot be read: {error}; {fix}"))
        })?;
        let text = str::from_utf8(&bytes)
            .map_err(|_| Failure::at(&path, "it is not UTF-8 text; save it as UTF-8"))?;
        for entry in hash_list::parse(text).map_err(|error| Failure::at(&path, error))? {
            native
                .hashes
                .entry(entry.name)
                .or_default()
                .insert(entry.hash);
        }
        Ok(native)
    }

    /// The path of the list of hashes.
    pub fn list(&self) -> PathBuf {
        self.folder.join("d4r-kernels.txt")
    }

    pub fn lists(&self, name: &str, ptx_hash: u64) -> bool {
        self.hashes
            .get(name)
            .is_some_and(|hashes| hashes.contains(&ptx_hash))
    }

    /// Whether `NAME.hsaco` exists. It does not if the name is too long for a file.
    pub fn has_object(&self, name: &str) -> bool {
        self.object(name).is_file()
    }

    /// `NAME.hsaco`, if it holds `NAME` and `NAME_prep` and both take just this aggregate; else
    /// all that is wrong with it.
    pub fn replacement(
        &self,
        name: &str,
        aggregate: Aggregate,
    ) -> Result<Replacement, Vec<String>> {
        let path = self.object(name);
        let located = |message: String| format!("{}: {message}", output::path(&path));
        let fail = |message: String| vec![located(message)];
        let bytes = files::try_open(&path).map_err(|error| {
            fail(format!(
                "cannot be read: {error}; build the native kernel to this file"
            ))
        })?;
        let object = CodeObject::parse(&bytes).map_err(|error| match container::scan(&bytes) {
            _ if bytes.starts_with(b"\x7fELF") => fail(error.to_string()),
            Ok(found) if found.is_empty() => fail(container::describe_other(&bytes).to_owned()),
            _ => {
                fail("it is not a bare code object; build it with `--no-gpu-bundle-output`".into())
            }
        })?;

        let mut faults = Vec::from_iter(object.check_loadable().err().map(|e| e.to_string()));
        let processor = object.target.processor();
        if processor.is_generic() || !processor.is_known() {
            faults.push(format!(
                "it is for {processor}; build it for one exact GPU, such as gfx1201"
            ));
        }
        for symbol in [name.to_owned(), format!("{name}_prep")] {
            faults.extend(check_kernel(&object, &symbol, aggregate).err());
        }
        if !faults.is_empty() {
            return Err(faults.into_iter().map(located).collect());
        }
        Ok(Replacement {
            processor,
            sha256: hash::sha256(&bytes),
        })
    }

    fn object(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.hsaco"))
    }
}

fn check_kernel(object: &CodeObject<'_>, name: &str, aggregate: Aggregate) -> Result<(), String> {
    let Aggregate { align, bytes } = aggregate;
    let kernel = object
        .kernel(name)
        .ok_or_else(|| format!("it has no kernel `{name}`; define it, as `extern \"C\"`"))?;
    let explicit: Vec<_> = kernel.explicit_args().collect();
    match explicit[..] {
        [arg] if (arg.kind, arg.offset, arg.size) == ("by_value", 0, bytes) => {}
        _ => {
            let found = explicit.iter().map(|arg| {
                format!(
                    "{} of {} bytes at {}",
                    printable(arg.kind),
                    arg.size,
                    arg.offset
                )
            });
            return Err(format!(
                "`{name}` takes ({}); like the PTX, it must take one struct of {bytes} bytes by value",
                found.collect::<Vec<_>>().join(", ")
            ));
        }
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
