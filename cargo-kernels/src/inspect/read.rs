//! From a file's bytes to its report.

use std::path::Path;

use rayon::prelude::*;
use registry_formats::code_object::{CodeObject, DefectKind};
use registry_formats::container::{self, Container};
use registry_formats::fatbin::{self, Fatbin, PtxEntry};
use registry_formats::{Result, ptx};

use super::listing::Listing;
use super::report::{
    AmdKernelJson, CodeObjectJson, ContainerJson, DefectJson, FatbinJson, FileReport, GlobalJson,
    PtxModuleJson,
};
use super::uses::UsesJson;
use crate::machine_code;
use crate::output::Progress;

/// Reads all the GPU code in a file, and lists the kernels that `listing` includes.
pub fn read(
    path: &Path,
    bytes: &[u8],
    listing: &Listing,
    progress: &Progress,
) -> Result<FileReport> {
    let found = container::scan(bytes)?;
    // Searching the rest of a large library takes as long as reading its containers.
    let (amd, nvidia) = rayon::join(
        || read_containers(&found, listing, progress),
        || read_fatbins(bytes, &found, listing, progress),
    );
    let (containers, code_objects) = amd?;
    let (fatbins, ptx_modules) = nvidia?;

    let is_empty = containers.is_empty() && fatbins.is_empty();
    Ok(FileReport {
        version: 1,
        path: crate::output::portable_path(path),
        size: bytes.len(),
        containers,
        code_objects,
        fatbins,
        ptx_modules,
        note: is_empty.then(|| container::describe_other(bytes)),
        compatibility: None,
    })
}

fn read_containers(
    found: &[Container<'_>],
    listing: &Listing,
    progress: &Progress,
) -> Result<(Vec<ContainerJson>, Vec<CodeObjectJson>)> {
    // All results are collected first, so that the error reported is always the file's first.
    let results: Vec<_> = found
        .par_iter()
        .enumerate()
        .with_max_len(1)
        .map(|(index, container)| {
            let result = read_container(index, container, listing);
            progress.advance(container.bytes.len() as u64);
            result
        })
        .collect();
    let mut containers = Vec::new();
    let mut code_objects = Vec::new();
    for result in results {
        let (container, objects) = result?;
        containers.push(container);
        code_objects.extend(objects);
    }
    Ok((containers, code_objects))
}

fn read_container(
    index: usize,
    container: &Container<'_>,
    listing: &Listing,
) -> Result<(ContainerJson, Vec<CodeObjectJson>)> {
    let unpacked = container.unpack()?;
    let mut objects = Vec::new();
    for bytes in unpacked.objects() {
        let object = read_object(index, bytes, listing);
        objects.push(object.map_err(|error| container.locate(error))?);
    }
    let kind = container.kind.key;
    let compression = container
        .compression
        .map(|stated| stated.method.to_string());
    let container = ContainerJson {
        kind,
        offset: container.offset,
        size: container.bytes.len(),
        compression,
        other_entries: unpacked.other_entries().to_vec(),
    };
    Ok((container, objects))
}

fn read_object(container: usize, bytes: &[u8], listing: &Listing) -> Result<CodeObjectJson> {
    let object = CodeObject::parse(bytes)?;
    let kernels = list_kernels(&object, listing);
    let mut globals = Vec::new();
    for global in &object.globals {
        globals.push(GlobalJson {
            name: global.name.to_owned(),
            size: global.size,
        });
    }
    let mut unloadable = None;
    let mut defects = Vec::new();
    for defect in object.defects(&Vec::from_iter(&object.kernels)) {
        match &defect.symbol {
            Some(kernel) => defects.push(DefectJson {
                kernel: kernel.clone(),
                code: defect.kind.code(),
                message: defect.to_string(),
                cannot_run: defect.kind == DefectKind::Unloadable,
            }),
            None => unloadable = Some(defect.fix),
        }
    }
    // The views look a kernel's defects up by its name.
    defects.sort_by(|one, other| one.kernel.cmp(&other.kernel));
    Ok(CodeObjectJson {
        target: object.target,
        version: object.version,
        size: bytes.len(),
        container,
        unloadable,
        defects,
        kernel_count: object.kernels.len(),
        kernels,
        globals,
    })
}

fn list_kernels(object: &CodeObject<'_>, listing: &Listing) -> Vec<AmdKernelJson> {
    let listed = object
        .kernels
        .iter()
        .filter(|kernel| listing.includes(kernel.name));
    if !listing.with_uses {
        return listed.map(AmdKernelJson::from).collect();
    }
    Vec::from_iter(listed)
        .into_par_iter()
        .map(|kernel| AmdKernelJson {
            uses: Some(UsesJson(machine_code::uses(object, kernel))),
            ..kernel.into()
        })
        .collect()
}

/// Reads the fatbins in the parts of the file that `containers` leave.
fn read_fatbins(
    bytes: &[u8],
    containers: &[Container<'_>],
    listing: &Listing,
    progress: &Progress,
) -> Result<(Vec<FatbinJson>, Vec<PtxModuleJson>)> {
    let mut taken = Vec::new();
    let mut other_bytes = bytes.len();
    for container in containers {
        taken.push(container.offset..container.offset + container.bytes.len());
        other_bytes -= container.bytes.len();
    }
    let fatbins = fatbin::scan_except(bytes, taken)?;
    let mut entries = Vec::new();
    for (index, fatbin) in fatbins.iter().enumerate() {
        for entry in fatbin.ptx_entries() {
            entries.push((index, entry));
        }
    }

    // The progress bar spreads the bytes outside the containers evenly over the modules.
    let share = other_bytes.checked_div(entries.len()).unwrap_or(0);
    progress.advance((other_bytes - share * entries.len()) as u64);
    let results: Vec<_> = entries
        .par_iter()
        .with_max_len(1)
        .map(|&(fatbin, entry)| read_ptx(fatbin, entry, listing))
        .inspect(|_| progress.advance(share as u64))
        .collect();
    let modules = results.into_iter().collect::<Result<_>>()?;
    Ok((fatbins.iter().map(describe_fatbin).collect(), modules))
}

fn describe_fatbin(fatbin: &Fatbin<'_>) -> FatbinJson {
    FatbinJson {
        offset: fatbin.offset,
        size: fatbin.bytes.len(),
        cubins: fatbin.cubins,
        lto: fatbin.lto,
        unknown_entries: fatbin.unknown,
    }
}

fn read_ptx(fatbin: usize, entry: &PtxEntry<'_>, listing: &Listing) -> Result<PtxModuleJson> {
    let text = entry.decode()?;
    let mut kernels = ptx::kernels(&text).map_err(|error| entry.locate(error))?;
    let kernel_count = kernels.len();
    kernels.retain(|kernel| listing.includes(&kernel.name));
    Ok(PtxModuleJson {
        sm: entry.sm,
        size: text.len(),
        fatbin,
        compression: entry.method().map(|method| method.to_string()),
        kernel_count,
        kernels: kernels.into_iter().map(Into::into).collect(),
    })
}
