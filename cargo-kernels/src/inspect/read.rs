//! From a file's bytes to its report.

use std::path::Path;

use rayon::prelude::*;
use registry_formats::code_object::{CodeObject, DefectKind};
use registry_formats::container::{self, Container, GpuCode, OtherFile};
use registry_formats::fatbin::{self, Fatbin, PtxEntry};
use registry_formats::{Result, kpack, ptx};

use super::archives;
use super::arg_lists::KnownLists;
use super::listing::Listing;
use super::report::{
    AmdKernelJson, CodeObjectJson, ContainerJson, DefectJson, FatbinJson, FileReport, GlobalJson,
    PtxModuleJson,
};
use super::uses::UsesJson;
use crate::output::Progress;
use crate::split_library::SplitLibrary;
use registry_pin::catalog::machine_code;

/// A container and its code objects, which do not know its index in the report yet.
pub struct ReadContainer {
    pub container: ContainerJson,
    pub objects: Vec<CodeObjectJson>,
}

/// Reads all the GPU code in a file, and lists the kernels that `listing` includes.
pub fn read(
    path: &Path,
    bytes: &[u8],
    listing: &Listing,
    progress: &Progress,
) -> Result<FileReport> {
    let mut report = FileReport {
        version: 1,
        path: crate::output::portable_path(path),
        size: bytes.len(),
        ..FileReport::default()
    };
    if kpack::is_archive(bytes) {
        add_containers(&mut report, archives::read_archive(path, bytes, listing)?);
        progress.advance(bytes.len() as u64);
        if report.containers.is_empty() {
            let description = "it is a kpack archive with no entries";
            report.note = Some(OtherFile {
                description,
                gpu_code: GpuCode::None,
            });
        }
        return Ok(report);
    }

    let found = container::scan(bytes)?;
    // A code object is an ELF file too, but it starts with a container.
    report.is_host =
        container::is_host(bytes) && found.first().is_none_or(|first| first.offset != 0);
    // Searching the rest of a large library takes as long as reading its containers.
    let (amd, nvidia) = rayon::join(
        || read_containers(&found, listing, progress),
        || read_fatbins(bytes, &found, listing, progress),
    );
    add_containers(&mut report, amd?);
    (report.fatbins, report.ptx_modules) = nvidia?;

    if let Some(library) = SplitLibrary::follow(path, bytes)? {
        add_containers(&mut report, archives::read_library(&library, listing)?);
        report.split = Some(archives::describe(&library));
    } else if report.containers.is_empty() && report.fatbins.is_empty() {
        let other = OtherFile::of(bytes);
        report.note = Some(other);
        report.unread = other.gpu_code == GpuCode::Unread;
    }
    Ok(report)
}

fn add_containers(report: &mut FileReport, containers: Vec<ReadContainer>) {
    for ReadContainer { container, objects } in containers {
        for mut object in objects {
            object.container = report.containers.len();
            report.code_objects.push(object);
        }
        report.containers.push(container);
    }
}

fn read_containers(
    found: &[Container<'_>],
    listing: &Listing,
    progress: &Progress,
) -> Result<Vec<ReadContainer>> {
    // All results are collected first, so that the error reported is always the file's first.
    let results: Vec<_> = found
        .par_iter()
        .with_max_len(1)
        .map(|container| {
            let result = read_container(container, listing);
            progress.advance(container.bytes.len() as u64);
            result
        })
        .collect();
    results.into_iter().collect()
}

fn read_container(container: &Container<'_>, listing: &Listing) -> Result<ReadContainer> {
    let unpacked = container.unpack()?;
    let mut objects = Vec::new();
    for bytes in unpacked.objects() {
        let object = read_object(bytes, listing);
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
        bundle: None,
        archive: None,
    };
    Ok(ReadContainer { container, objects })
}

pub fn read_object(bytes: &[u8], listing: &Listing) -> Result<CodeObjectJson> {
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
                code: defect.kind.code().as_str(),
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
        container: 0,
        unloadable,
        defects,
        kernel_count: object.kernels.len(),
        kernels,
        globals,
    })
}

fn list_kernels(object: &CodeObject<'_>, listing: &Listing) -> Vec<AmdKernelJson> {
    let mut known_lists = KnownLists::default();
    let mut listed = Vec::new();
    let mut reports = Vec::new();
    for kernel in &object.kernels {
        if listing.includes(kernel.name) {
            listed.push(kernel);
            reports.push(AmdKernelJson::new(kernel, known_lists.of(kernel)));
        }
    }
    if listing.with_uses {
        let pairs = reports.par_iter_mut().zip(listed);
        pairs.for_each(|(report, kernel)| {
            report.uses = Some(UsesJson(machine_code::uses(object, kernel)));
        });
    }
    reports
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
