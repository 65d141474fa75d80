//! `inventory.json`. The order of the fields here is part of its format.

use registry_model::hash;
use serde::Serialize;

use super::native::NativeFolder;
use super::{Aggregate, survey};

#[derive(Serialize)]
struct Inventory<'a> {
    dll_sha256: String,
    modules: Vec<Module<'a>>,
}

#[derive(Serialize)]
struct Module<'a> {
    fatbin_index: usize,
    ptx_index: usize,
    ptx_hash: String,
    fatbin_hash: String,
    fatbin_bytes: usize,
    kernels: Vec<Kernel<'a>>,
}

#[derive(Serialize)]
struct Kernel<'a> {
    name: &'a str,
    aggregate_abi: Option<Aggregate>,
    native_manifest_match: bool,
    native_file: bool,
}

pub fn render(digest: &[u8], modules: &[survey::Module], native: &NativeFolder<'_>) -> String {
    let modules = modules.iter().map(|module| {
        let kernels = module.kernels.iter().map(|kernel| Kernel {
            name: &kernel.name,
            aggregate_abi: Aggregate::of(kernel),
            native_manifest_match: native.lists(&kernel.name, module.ptx_hash),
            native_file: native.has_object(&kernel.name),
        });
        Module {
            fatbin_index: module.fatbin_index,
            ptx_index: module.ptx_index,
            ptx_hash: format!("{:016x}", module.ptx_hash),
            fatbin_hash: format!("{:016x}", module.fatbin_hash),
            fatbin_bytes: module.fatbin_bytes,
            kernels: kernels.collect(),
        }
    });
    let inventory = Inventory {
        dll_sha256: hash::hex(digest),
        modules: modules.collect(),
    };
    serde_json::to_string_pretty(&inventory).expect("it has only strings as keys") + "\n"
}
