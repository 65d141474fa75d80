//! Reads one file of a vendor library whole.

use std::collections::{BTreeMap, BTreeSet};

use registry_formats::Error;
use registry_formats::cubin::CubinKernel;
use registry_formats::fatbin::{self, Fatbin};
use registry_formats::ptx::{self, PtxKernel};
use registry_formats::types::{cubin_evidence, ptx_evidence};
use registry_model::digest::{Fnv1a, Sha256};
use registry_model::layout::Place;
use registry_model::lock::{Module, Release};
use registry_model::names::function_name;
use registry_model::types::Evidence;
use registry_model::uses::OriginalUses;

use super::originals::readable;

/// A kernel as one module of a release has it.
pub(super) struct FoundKernel {
    pub name: String,
    pub args: Vec<Place>,
    pub evidence: Vec<Evidence>,
}

impl FoundKernel {
    fn of_ptx(kernel: &PtxKernel) -> Self {
        Self {
            name: kernel.name.clone(),
            args: kernel.params.iter().map(ptx::Param::place).collect(),
            evidence: ptx_evidence(kernel),
        }
    }

    fn of_cubin(kernel: &CubinKernel) -> Self {
        Self {
            name: kernel.name.clone(),
            args: kernel.params.clone(),
            evidence: cubin_evidence(kernel),
        }
    }
}

/// Decodes every module, and keeps those with a kernel that `is_wanted`. Also returns those kernels.
pub(super) fn read(
    label: &str,
    bytes: &[u8],
    is_wanted: impl Fn(&str) -> bool,
) -> Result<(Release, Vec<FoundKernel>), Error> {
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
            let followed = kernels.iter().zip(ptx::follow::follow(&text, &kernels));
            let uses = followed.map(|(kernel, it)| (kernel.name.clone(), it.uses));
            modules.push(Module {
                fatbin_offset: fatbin.offset as u64,
                fatbin_size: fatbin.bytes.len() as u64,
                fatbin_sha256: Sha256::of(fatbin.bytes),
                fatbin_fnv1a64: Fnv1a::of(fatbin.bytes),
                ptx_size: text.len() as u64,
                ptx_fnv1a64: Fnv1a::of(&text),
                target: format!("sm_{}", entry.sm),
                symbols: Vec::from_iter(names),
                uses: uses.collect(),
            });
            all_kernels.extend(kernels.iter().map(FoundKernel::of_ptx));
        }
        let in_cubins = kernels_of_cubins(&fatbin, &is_wanted);
        if !in_cubins.is_empty() {
            modules.push(module_of_cubins(&fatbin, &in_cubins));
            all_kernels.extend(in_cubins.iter().map(|(_, it)| FoundKernel::of_cubin(it)));
        }
    }
    let release = Release {
        file: label.to_owned(),
        sha256: Sha256::of(bytes),
        modules,
        not_replaced: BTreeMap::new(),
    };
    Ok((release, all_kernels))
}

/// Each wanted kernel of a fatbin with no PTX, once for each compute capability. A cubin that cannot
/// be read gives none, and `cargo kernels inspect` says why.
fn kernels_of_cubins(
    fatbin: &Fatbin<'_>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<(u32, CubinKernel)> {
    let mut found = Vec::new();
    fatbin.read_cubins_unless_ptx(|entry, cubin| {
        let kernels = cubin.into_iter().flat_map(|cubin| cubin.kernels);
        let wanted = kernels.filter(|kernel| is_wanted(&kernel.name));
        found.extend(wanted.map(|kernel| (entry.sm, kernel)));
    });
    found
}

/// A program hands over the whole fatbin, so its cubins count as one module.
fn module_of_cubins(fatbin: &Fatbin<'_>, kernels: &[(u32, CubinKernel)]) -> Module {
    let sms = BTreeSet::from_iter(kernels.iter().map(|(sm, _)| sm));
    let names = BTreeSet::from_iter(kernels.iter().map(|(_, kernel)| kernel.name.clone()));
    // Their instructions are not read, so only the limits of their blocks are known.
    let mut uses = BTreeMap::<_, OriginalUses>::new();
    for (_, kernel) in kernels.iter().filter(|(_, it)| it.max_block_size.is_some()) {
        let known = &mut uses.entry(kernel.name.clone()).or_default().max_block_size;
        *known = kernel.max_block_size.max(*known);
    }
    Module {
        fatbin_offset: fatbin.offset as u64,
        fatbin_size: fatbin.bytes.len() as u64,
        fatbin_sha256: Sha256::of(fatbin.bytes),
        fatbin_fnv1a64: Fnv1a::of(fatbin.bytes),
        ptx_size: 0,
        ptx_fnv1a64: Fnv1a(0),
        target: Vec::from_iter(sms.iter().map(|sm| format!("sm_{sm}"))).join(", "),
        symbols: Vec::from_iter(names),
        uses,
    }
}

/// The kernels of a library that have the function name of one of `names`, as C++ writes them.
pub(super) fn namesakes(bytes: &[u8], names: &[&str]) -> Result<BTreeSet<String>, Error> {
    let names = Vec::from_iter(names.iter().map(|name| readable(name)));
    let functions = Vec::from_iter(names.iter().map(|name| function_name(name)));
    let is_namesake = |symbol: &str| functions.contains(&function_name(&readable(symbol)));
    let (_, kernels) = read("", bytes, is_namesake)?;
    Ok(kernels
        .iter()
        .map(|kernel| readable(&kernel.name))
        .collect())
}
