//! From a file's bytes to its report.

use std::path::Path;

use rayon::prelude::*;
use registry_formats::code_object::{CodeObject, DefectKind};
use registry_formats::container::{self, GpuCode, OtherFile};
use registry_formats::fatbin::{Fatbin, PtxEntry};
use registry_formats::{Result, kpack, ptx};
use registry_pin::catalog::file::{BinaryFile, Code, Part, SplitLibrary, Stored};
use registry_pin::catalog::machine_code;

use super::arg_lists::KnownLists;
use super::cubins::{self, CubinJson};
use super::listing::{Kernels, Listing};
use super::report::{
    AmdKernelJson, CodeObjectJson, ContainerJson, DefectJson, FatbinJson, FileReport, GlobalJson,
    KPACK_OBJECT, PtxKernelJson, PtxModuleJson, SplitJson,
};
use super::uses::{PtxUsesJson, UsesJson};
use crate::output::{Progress, portable_path};
use crate::parallel;

const EMPTY_ARCHIVE: OtherFile = OtherFile {
    description: "it is a kpack archive with no entries",
    gpu_code: GpuCode::None,
};

/// Reads all the GPU code in a file, and lists the kernels that `listing` includes.
pub fn read(
    path: &Path,
    bytes: &[u8],
    listing: &Listing,
    progress: &Progress,
) -> Result<FileReport> {
    let file = BinaryFile::open(path, bytes)?;
    let mut parts = file.parts()?;
    // A report has the file's own containers first.
    parts.sort_by_key(|part| matches!(part.stored, Stored::Kpack(..)));
    // Searching the rest of a large library takes as long as reading its containers.
    let (amd, nvidia) = rayon::join(
        || read_parts(path, &parts, listing, progress),
        || read_fatbins(&file, bytes.len(), listing, progress),
    );
    let (containers, code_objects): (Vec<_>, Vec<_>) = amd?.into_iter().unzip();
    let Nvidia {
        fatbins,
        ptx_modules,
        mut cubins,
    } = nvidia?;
    let bare_cubin = cubins::of_file(bytes, listing)?;
    let is_cubin = bare_cubin.is_some();
    cubins.extend(bare_cubin);
    let note = if !parts.is_empty() || !fatbins.is_empty() || is_cubin || file.split.is_some() {
        None
    } else if kpack::is_archive(bytes) {
        Some(EMPTY_ARCHIVE)
    } else {
        Some(OtherFile::of(bytes))
    };
    // A code object is an ELF file too, but it starts with a container.
    let starts_with_container = file.containers.first().is_some_and(|it| it.offset == 0);
    Ok(FileReport {
        version: 1,
        path: portable_path(path),
        size: bytes.len(),
        containers,
        code_objects: code_objects.into_iter().flatten().collect(),
        fatbins,
        ptx_modules,
        cubins,
        split: file.split.as_ref().map(describe_split),
        note,
        unread: note.is_some_and(|note| note.gpu_code == GpuCode::Unread),
        is_host: container::is_host(bytes) && !starts_with_container && !is_cubin,
        compatibility: None,
    })
}

fn describe_split(library: &SplitLibrary) -> SplitJson {
    let (paths, archives) = (library.search_paths.iter(), library.archives.iter());
    SplitJson {
        bundles: library.bundles.clone(),
        search_paths: paths.map(|path| portable_path(path)).collect(),
        archives: archives.map(|it| portable_path(&it.path)).collect(),
    }
}

fn read_parts(
    path: &Path,
    parts: &[Part<'_>],
    listing: &Listing,
    progress: &Progress,
) -> Result<Vec<(ContainerJson, Vec<CodeObjectJson>)>> {
    parallel::try_map(parts.par_iter().enumerate(), |(index, part)| {
        let mut container = describe_part(path, part);
        let objects = part.read(|codes| {
            let mut objects = Vec::new();
            for code in codes {
                match *code {
                    Code::Object(bytes) => objects.push(bytes),
                    Code::Other { id, .. } => container.other_entries.push(id.to_owned()),
                }
            }
            parallel::try_map(objects, |bytes| read_object(bytes, index, listing))
        })?;
        if let Stored::Container(stored) = &part.stored {
            progress.advance(stored.bytes.len() as u64);
        }
        Ok((container, objects))
    })
}

fn describe_part(path: &Path, part: &Part<'_>) -> ContainerJson {
    match &part.stored {
        Stored::Container(container) => ContainerJson {
            kind: container.kind.key,
            offset: container.offset,
            size: container.bytes.len(),
            compression: container.compression.map(|it| it.method.to_string()),
            ..ContainerJson::default()
        },
        Stored::Kpack(entry, archive) => ContainerJson {
            kind: KPACK_OBJECT,
            offset: entry.offset,
            size: entry.stored.len(),
            compression: entry.method.map(|method| method.to_string()),
            other_entries: Vec::new(),
            bundle: Some(entry.bundle.to_owned()),
            archive: Some(portable_path(archive.map_or(path, |it| &it.path))),
        },
    }
}

fn read_object(bytes: &[u8], container: usize, listing: &Listing) -> Result<CodeObjectJson> {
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
        container,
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

/// What a file's fatbins hold.
struct Nvidia {
    fatbins: Vec<FatbinJson>,
    ptx_modules: Vec<PtxModuleJson>,
    cubins: Vec<CubinJson>,
}

/// Reads the fatbins of a file of `size` bytes.
fn read_fatbins(
    file: &BinaryFile<'_>,
    size: usize,
    listing: &Listing,
    progress: &Progress,
) -> Result<Nvidia> {
    let in_containers: usize = file.containers.iter().map(|it| it.bytes.len()).sum();
    let other_bytes = size - in_containers;
    let fatbins = file.fatbins()?;
    let mut entries = Vec::new();
    for (index, fatbin) in fatbins.iter().enumerate() {
        for entry in fatbin.ptx_entries() {
            entries.push((index, entry));
        }
    }

    // The progress bar spreads the bytes outside the containers evenly over the modules.
    let share = other_bytes.checked_div(entries.len()).unwrap_or(0);
    progress.advance((other_bytes - share * entries.len()) as u64);
    let read_modules = || {
        parallel::try_map(&entries, |&(fatbin, entry)| {
            read_ptx(fatbin, entry, listing).inspect(|_| progress.advance(share as u64))
        })
    };
    let read_cubins = || {
        // The summary of a library with PTX only counts its cubins, as they take long to decode.
        if matches!(listing.kernels, Kernels::None) && !entries.is_empty() {
            return Vec::new();
        }
        (fatbins.par_iter().with_max_len(1).enumerate())
            .flat_map_iter(|(index, fatbin)| cubins::of_fatbin(index, fatbin, listing))
            .collect()
    };
    let (modules, cubins) = rayon::join(read_modules, read_cubins);
    Ok(Nvidia {
        fatbins: fatbins.iter().map(describe_fatbin).collect(),
        ptx_modules: modules?,
        cubins,
    })
}

fn describe_fatbin(fatbin: &Fatbin<'_>) -> FatbinJson {
    FatbinJson {
        offset: fatbin.offset,
        size: fatbin.bytes.len(),
        cubins: fatbin.cubins.len(),
        lto: fatbin.lto,
        unknown_entries: fatbin.unknown,
        has_ptx: !fatbin.ptx_entries().is_empty(),
    }
}

fn read_ptx(fatbin: usize, entry: &PtxEntry<'_>, listing: &Listing) -> Result<PtxModuleJson> {
    let text = entry.decode()?;
    let mut kernels = ptx::kernels(&text).map_err(|error| entry.locate(error))?;
    let kernel_count = kernels.len();
    kernels.retain(|kernel| listing.includes(&kernel.name));
    let mut followed = Vec::new();
    if listing.with_uses {
        followed = ptx::follow::follow(&text, &kernels);
    }
    let mut kernels = Vec::from_iter(kernels.into_iter().map(PtxKernelJson::from));
    for (kernel, followed) in kernels.iter_mut().zip(followed) {
        kernel.uses = Some(PtxUsesJson(followed.uses));
    }
    Ok(PtxModuleJson {
        sm: entry.sm,
        size: text.len(),
        fatbin,
        compression: entry.method().map(|method| method.to_string()),
        kernel_count,
        kernels,
    })
}
