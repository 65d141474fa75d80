//! `registry.h`: the table from which d4r recognises a module and loads its replacement.

use std::collections::{BTreeMap, BTreeSet};

use registry_formats::ptx::PtxKernel;
use registry_model::digest::{Fnv1a, Sha256};
use registry_model::target::Processor;
use registry_model::text::{closest, printable};

use super::Aggregate;
use super::native::NativeFolder;
use super::survey::PtxModule;
use crate::output;

/// One line of the table. The fields are in the header's order, which is also the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RegistryEntry<'a> {
    ptx_hash: Fnv1a,
    ptx_bytes: usize,
    fatbin_hash: Fnv1a,
    fatbin_bytes: usize,
    /// The kernel's name is a PTX identifier, so it needs no escape in a C string.
    name: &'a str,
    aggregate_bytes: u32,
    processor: Processor,
    sha256: Sha256,
}

/// Makes an entry for each module that holds one of `names`. The error lists every reason why a
/// kernel cannot be enabled.
pub fn entries<'a>(
    names: &[String],
    modules: &'a [PtxModule],
    native: &NativeFolder<'_>,
) -> Result<BTreeSet<RegistryEntry<'a>>, Vec<String>> {
    let mut by_name = BTreeMap::new();
    for name in names {
        by_name.insert(name.as_str(), Vec::new());
    }
    for module in modules {
        for kernel in &module.kernels {
            if let Some(found) = by_name.get_mut(kernel.name.as_str()) {
                found.push((module, kernel));
            }
        }
    }

    let mut entries = BTreeSet::new();
    let mut faults = Vec::new();
    for (name, found) in by_name {
        if found.is_empty() {
            faults.push(no_such_kernel(name, modules));
        }
        for (module, kernel) in found {
            if !native.lists(name, module.ptx_hash) {
                faults.push(not_listed(name, module, native));
            }
            match entry(module, kernel, native) {
                Ok(entry) => _ = entries.insert(entry),
                Err(more) => faults.extend(more),
            }
        }
    }
    // A kernel in several modules would repeat its faults.
    let mut seen = BTreeSet::new();
    faults.retain(|fault| seen.insert(fault.clone()));
    if faults.is_empty() {
        Ok(entries)
    } else {
        Err(faults)
    }
}

fn entry<'a>(
    module: &PtxModule,
    kernel: &'a PtxKernel,
    native: &NativeFolder<'_>,
) -> Result<RegistryEntry<'a>, Vec<String>> {
    let name = &kernel.name;
    let Some(aggregate) = Aggregate::of(kernel) else {
        return Err(vec![format!(
            "`{name}` takes ({}); only a kernel that takes exactly one struct can be enabled",
            output::list(&kernel.params)
        )]);
    };
    let replacement = native.replacement(name, aggregate)?;
    Ok(RegistryEntry {
        ptx_hash: module.ptx_hash,
        ptx_bytes: module.ptx_bytes,
        fatbin_hash: module.fatbin_hash,
        fatbin_bytes: module.fatbin_bytes,
        name,
        aggregate_bytes: aggregate.bytes,
        processor: replacement.processor,
        sha256: replacement.sha256,
    })
}

fn not_listed(name: &str, module: &PtxModule, native: &NativeFolder<'_>) -> String {
    format!(
        "{}: the PTX that holds `{name}` is not listed; once the native kernel is known to match \
         this release, add the line `{name} {}`",
        output::path(&native.list_path()),
        module.ptx_hash
    )
}

fn no_such_kernel(name: &str, modules: &[PtxModule]) -> String {
    let kernels = modules.iter().flat_map(|module| &module.kernels);
    let known = kernels.map(|kernel| kernel.name.as_str());
    let fix = match closest(name, known) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`cargo kernels inspect --kernel '*'` lists the symbols".to_owned(),
    };
    format!("the library has no PTX kernel `{}`; {fix}", printable(name))
}

pub fn render(entries: &BTreeSet<RegistryEntry<'_>>) -> String {
    let mut text = String::from(
        "// Written by `cargo kernels inventory`, which checked each row against the binaries.\n\
         static const RegistryEntry registry[] = {\n",
    );
    for entry in entries {
        text += &format!(
            "    {{0x{}ULL, {}, 0x{}ULL, {}, \"{}\", {}, \"{}\", \"{}\"}},\n",
            entry.ptx_hash,
            entry.ptx_bytes,
            entry.fatbin_hash,
            entry.fatbin_bytes,
            entry.name,
            entry.aggregate_bytes,
            entry.processor,
            entry.sha256,
        );
    }
    text + "};\n"
}
