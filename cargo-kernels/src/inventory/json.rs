//! `inventory.json`. The order of the fields here is part of its format.

use registry_model::digest::{Fnv1a, Sha256};
use serde::Serialize;

use super::Aggregate;
use super::native::NativeFolder;
use super::survey::PtxModule;

#[derive(Serialize)]
struct InventoryJson<'a> {
    dll_sha256: Sha256,
    modules: Vec<ModuleJson<'a>>,
}

#[derive(Serialize)]
struct ModuleJson<'a> {
    fatbin_index: usize,
    ptx_index: usize,
    ptx_hash: Fnv1a,
    fatbin_hash: Fnv1a,
    fatbin_bytes: usize,
    kernels: Vec<KernelJson<'a>>,
}

#[derive(Serialize)]
struct KernelJson<'a> {
    name: &'a str,
    aggregate_abi: Option<Aggregate>,
    native_manifest_match: bool,
    native_file: bool,
}

impl<'a> ModuleJson<'a> {
    fn new(module: &'a PtxModule, native: &NativeFolder<'_>) -> Self {
        let mut kernels = Vec::new();
        for kernel in &module.kernels {
            kernels.push(KernelJson {
                name: &kernel.name,
                aggregate_abi: Aggregate::of(kernel),
                native_manifest_match: native.lists(&kernel.name, module.ptx_hash),
                native_file: native.has_object(&kernel.name),
            });
        }
        Self {
            fatbin_index: module.fatbin_index,
            ptx_index: module.ptx_index,
            ptx_hash: module.ptx_hash,
            fatbin_hash: module.fatbin_hash,
            fatbin_bytes: module.fatbin_bytes,
            kernels,
        }
    }
}

pub fn render(dll_sha256: Sha256, modules: &[PtxModule], native: &NativeFolder<'_>) -> String {
    let modules = modules.iter().map(|module| ModuleJson::new(module, native));
    let inventory = InventoryJson {
        dll_sha256,
        modules: modules.collect(),
    };
    serde_json::to_string_pretty(&inventory).expect("it has only strings as keys") + "\n"
}
