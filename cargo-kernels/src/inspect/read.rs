//! From a file's bytes to its report.

use std::path::Path;

use rayon::prelude::*;
use registry_formats::code_object::CodeObject;
use registry_formats::container::{self, Container, Kind};
use registry_formats::fatbin::{self, Fatbin, PtxEntry};
use registry_formats::{Result, ptx};

use super::filter::Filter;
use super::report::{self, Report};
use crate::output::Progress;

/// Reads all the GPU code in a file, and lists the kernels that `filter` lets through.
pub fn read(path: &Path, bytes: &[u8], filter: &Filter, progress: &Progress) -> Result<Report> {
    let containers = container::scan(bytes)?;
    // Results are collected in full first, so that the error reported is always the file's first.
    let read_containers = || -> Vec<_> {
        (containers.par_iter().enumerate().with_max_len(1))
            .map(|(index, container)| {
                let read = read_container(index, container, filter);
                progress.advance(container.bytes.len() as u64);
                read
            })
            .collect()
    };
    // Searching the rest of a large library takes as long as reading its containers.
    let (unpacked, nvidia) = rayon::join(read_containers, || {
        read_fatbins(bytes, &containers, filter, progress)
    });
    let (containers, objects): (Vec<_>, Vec<_>) = unpacked.into_iter().collect::<Result<_>>()?;
    let (fatbins, ptx_modules) = nvidia?;

    let is_empty = containers.is_empty() && fatbins.is_empty();
    let fatbins = fatbins.iter().map(|fatbin| report::Fatbin {
        offset: fatbin.offset,
        size: fatbin.bytes.len(),
        cubins: fatbin.cubins,
        lto: fatbin.lto,
        unknown_entries: fatbin.unknown,
    });
    Ok(Report {
        version: 1,
        path: path.to_string_lossy().into_owned(),
        size: bytes.len(),
        containers,
        code_objects: objects.into_iter().flatten().collect(),
        fatbins: fatbins.collect(),
        ptx_modules,
        note: is_empty.then(|| container::describe_other(bytes)),
        verdict: None,
    })
}

fn read_fatbins<'a>(
    bytes: &'a [u8],
    containers: &[Container<'_>],
    filter: &Filter,
    progress: &Progress,
) -> Result<(Vec<Fatbin<'a>>, Vec<report::PtxModule>)> {
    let taken = containers
        .iter()
        .map(|found| found.offset..found.offset + found.bytes.len());
    let rest = bytes.len() - taken.clone().map(|range| range.len()).sum::<usize>();
    let fatbins = fatbin::scan_except(bytes, taken)?;
    let entries: Vec<_> = (fatbins.iter().enumerate())
        .flat_map(|(index, fatbin)| fatbin.ptx_entries().iter().map(move |entry| (index, entry)))
        .collect();

    // The progress of all that is no container is spread evenly over the modules.
    let share = rest.checked_div(entries.len()).unwrap_or(0);
    progress.advance((rest - share * entries.len()) as u64);
    let modules: Vec<_> = (entries.par_iter().with_max_len(1))
        .map(|&(fatbin, entry)| read_ptx(fatbin, entry, filter))
        .inspect(|_| progress.advance(share as u64))
        .collect();
    Ok((fatbins, modules.into_iter().collect::<Result<_>>()?))
}

fn read_container(
    index: usize,
    container: &Container<'_>,
    filter: &Filter,
) -> Result<(report::Container, Vec<report::CodeObject>)> {
    let unpacked = container.unpack()?;
    let objects = unpacked.objects().map(|bytes| {
        let object = CodeObject::parse(bytes).map_err(|error| container.locate(error))?;
        let kernels = object
            .kernels
            .iter()
            .filter(|kernel| filter.lists(kernel.name));
        let globals = object.globals.iter();
        Ok(report::CodeObject {
            target: object.target,
            version: object.version,
            size: bytes.len(),
            container: index,
            unloadable: object.check_loadable().err().map(|error| error.to_string()),
            kernel_count: object.kernels.len(),
            kernels: kernels.map(Into::into).collect(),
            globals: globals
                .map(|g| report::Global {
                    name: g.name.into(),
                    size: g.size,
                })
                .collect(),
        })
    });
    let (kind, compression) = match container.kind {
        Kind::Object => (report::BARE, None),
        Kind::Bundle => ("bundle", None),
        Kind::Compressed { method, .. } => ("compressed_bundle", Some(method.to_string())),
    };
    let (offset, size) = (container.offset, container.bytes.len());
    let other_entries = unpacked.other_entries().to_vec();
    let container = report::Container {
        kind,
        offset,
        size,
        compression,
        other_entries,
    };
    Ok((container, objects.collect::<Result<_>>()?))
}

fn read_ptx(fatbin: usize, entry: &PtxEntry<'_>, filter: &Filter) -> Result<report::PtxModule> {
    let text = entry.decode()?;
    let kernels = ptx::kernels(&text).map_err(|error| entry.locate(error))?;
    Ok(report::PtxModule {
        sm: entry.sm,
        size: text.len(),
        fatbin,
        compression: entry.method().map(|method| method.to_string()),
        kernel_count: kernels.len(),
        kernels: kernels
            .into_iter()
            .filter(|k| filter.lists(&k.name))
            .map(Into::into)
            .collect(),
    })
}
