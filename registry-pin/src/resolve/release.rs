//! Reads one file of a vendor library whole.

use std::collections::BTreeSet;

use registry_formats::Error;
use registry_formats::fatbin;
use registry_formats::ptx::{self, PtxKernel};
use registry_model::digest::{Fnv1a, Sha256};
use registry_model::lock::{Module, Release};
use registry_model::names::function_name;

use super::originals::readable;

/// Decodes every PTX module, and keeps those with a kernel that `is_wanted`. Also returns those kernels.
pub(super) fn read(
    label: &str,
    bytes: &[u8],
    is_wanted: impl Fn(&str) -> bool,
) -> Result<(Release, Vec<PtxKernel>), Error> {
    let mut modules = Vec::new();
    let mut all_kernels = Vec::new();
    for fatbin in fatbin::scan(bytes)? {
        for entry in fatbin.ptx_entries() {
            let text = entry.decode()?;
            let mut kernels = ptx::kernels(&text).map_err(|error| entry.locate(error))?;
            kernels.retain(|kernel| is_wanted(&kernel.name));
            if kernels.is_empty() {
                continue;
            }
            let names: BTreeSet<String> =
                kernels.iter().map(|kernel| kernel.name.clone()).collect();
            modules.push(Module {
                fatbin_offset: fatbin.offset as u64,
                fatbin_size: fatbin.bytes.len() as u64,
                fatbin_sha256: Sha256::of(fatbin.bytes),
                fatbin_fnv1a64: Fnv1a::of(fatbin.bytes),
                ptx_size: text.len() as u64,
                ptx_fnv1a64: Fnv1a::of(&text),
                target: format!("sm_{}", entry.sm),
                symbols: Vec::from_iter(names),
            });
            all_kernels.append(&mut kernels);
        }
    }
    let release = Release {
        file: label.to_owned(),
        sha256: Sha256::of(bytes),
        modules,
    };
    Ok((release, all_kernels))
}

/// The kernels of a library that have the function name of one of `names`, as C++ writes them.
pub(super) fn namesakes(bytes: &[u8], names: &[&str]) -> Result<BTreeSet<String>, Error> {
    let names = Vec::from_iter(names.iter().map(|name| readable(name)));
    let functions = Vec::from_iter(names.iter().map(|name| function_name(name)));
    let mut found = BTreeSet::new();
    for fatbin in fatbin::scan(bytes)? {
        for entry in fatbin.ptx_entries() {
            for kernel in ptx::kernels(&entry.decode()?)? {
                let name = readable(&kernel.name);
                if functions.contains(&function_name(&name)) {
                    found.insert(name);
                }
            }
        }
    }
    Ok(found)
}
