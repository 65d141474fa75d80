//! `registry.h`: the table from which d4r recognises a module and loads its replacement.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::hash;
use registry_model::text::{closest, printable};

use super::Aggregate;
use super::native::NativeFolder;
use super::survey::Module;
use crate::output;

/// The fields are in the header's order, which is also the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Row<'a> {
    ptx_hash: u64,
    ptx_bytes: usize,
    fatbin_hash: u64,
    fatbin_bytes: usize,
    /// A PTX identifier, and so needing no escape in a C string.
    name: &'a str,
    aggregate_bytes: u32,
    processor: String,
    sha256: String,
}

/// A row for each module that holds one of `names`; or every reason why one cannot be enabled.
pub fn rows<'a>(
    names: &[String],
    modules: &'a [Module],
    native: &NativeFolder<'_>,
) -> Result<BTreeSet<Row<'a>>, Vec<String>> {
    let mut by_name = BTreeMap::from_iter(names.iter().map(|name| (name.as_str(), Vec::new())));
    for module in modules {
        for kernel in &module.kernels {
            by_name
                .entry(&kernel.name)
                .and_modify(|found| found.push((module, kernel)));
        }
    }

    let (mut rows, mut faults) = (BTreeSet::new(), Vec::new());
    for (name, found) in by_name {
        if found.is_empty() {
            faults.push(absent(name, modules));
        }
        for (module, kernel) in found {
            if !native.lists(name, module.ptx_hash) {
                faults.push(format!(
                    "{}: the PTX that holds `{name}` is not listed; once the native kernel is known \
                     to match this release, add the line `{name} {:016x}`",
                    output::path(&native.list()),
                    module.ptx_hash
                ));
            }
            let Some(aggregate) = Aggregate::of(kernel) else {
                let params: Vec<_> = kernel.params.iter().map(ToString::to_string).collect();
                faults.push(format!(
                    "`{name}` takes ({}); only a kernel that takes exactly one struct can be enabled",
                    params.join(", ")
                ));
                continue;
            };
            match native.replacement(name, aggregate) {
                Err(more) => faults.extend(more),
                Ok(replacement) => {
                    rows.insert(Row {
                        ptx_hash: module.ptx_hash,
                        ptx_bytes: module.ptx_bytes,
                        fatbin_hash: module.fatbin_hash,
                        fatbin_bytes: module.fatbin_bytes,
                        name: &kernel.name,
                        aggregate_bytes: aggregate.bytes,
                        processor: replacement.processor.to_string(),
                        sha256: hash::hex(&replacement.sha256),
                    });
                }
            }
        }
    }
    // A kernel in several modules would repeat its faults.
    let mut seen = BTreeSet::new();
    faults.retain(|fault| seen.insert(fault.clone()));
    if faults.is_empty() {
        Ok(rows)
    } else {
        Err(faults)
    }
}

fn absent(name: &str, modules: &[Module]) -> String {
    let known = modules
        .iter()
        .flat_map(|module| &module.kernels)
        .map(|k| k.name.as_str());
    let fix = match closest(name, known) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`cargo kernels inspect --kernel '*'` lists the symbols".to_owned(),
    };
    format!("the library has no PTX kernel `{}`; {fix}", printable(name))
}

pub fn render(rows: &BTreeSet<Row<'_>>) -> String {
    let mut text = String::from(
        "// Written by `cargo kernels inventory`, which checked each row against the binaries.\n\
         static const RegistryEntry registry[] = {\n",
    );
    for row in rows {
        text += &format!(
            "    {{0x{:016x}ULL, {}, 0x{:016x}ULL, {}, \"{}\", {}, \"{}\", \"{}\"}},\n",
            row.ptx_hash,
            row.ptx_bytes,
            row.fatbin_hash,
            row.fatbin_bytes,
            row.name,
            row.aggregate_bytes,
            row.processor,
            row.sha256,
        );
    }
    text + "};\n"
}
