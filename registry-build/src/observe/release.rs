//! One file of a vendor library: reading it whole, or only checking its pins.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use registry_formats::{Error, fatbin, ptx};
use registry_model::hash::{fnv1a, hex, sha256};

use crate::lock::{Module, Release};

/// Decodes every PTX module, and keeps those with one of `symbols`. Also returns those kernels.
pub(super) fn read(
    label: &str,
    bytes: &[u8],
    symbols: &BTreeSet<&str>,
) -> Result<(Release, Vec<ptx::PtxKernel>), Error> {
    let (mut modules, mut all_kernels) = (Vec::new(), Vec::new());
    for fatbin in fatbin::scan(bytes)? {
        for entry in fatbin.ptx_entries() {
            let text = entry.decode()?;
            let mut kernels = ptx::kernels(&text).map_err(|error| entry.locate(error))?;
            kernels.retain(|kernel| symbols.contains(kernel.name.as_str()));
            if kernels.is_empty() {
                continue;
            }
            let names: BTreeSet<String> =
                kernels.iter().map(|kernel| kernel.name.clone()).collect();
            modules.push(Module {
                fatbin_offset: fatbin.offset as u64,
                fatbin_size: fatbin.bytes.len() as u64,
                fatbin_sha256: hex(&sha256(fatbin.bytes)),
                fatbin_fnv1a64: format!("{:016x}", fnv1a(fatbin.bytes)),
                ptx_size: text.len() as u64,
                ptx_fnv1a64: format!("{:016x}", fnv1a(&text)),
                target: format!("sm_{}", entry.sm),
                symbols: Vec::from_iter(names),
            });
            all_kernels.append(&mut kernels);
        }
    }
    Ok((
        Release {
            file: label.to_owned(),
            sha256: hex(&sha256(bytes)),
            modules,
        },
        all_kernels,
    ))
}

/// Whether `file` has each fatbin of `release` where the lock says. Nothing else is read.
pub(super) fn has_pins_in_place(file: &mut File, release: &Release) -> bool {
    let modules = release.modules.iter();
    let ranges: BTreeSet<_> = modules
        .map(|m| (m.fatbin_offset, m.fatbin_size, &m.fatbin_sha256))
        .collect();
    ranges.into_iter().all(|(offset, size, digest)| {
        let mut bytes = Vec::new();
        let read = file
            .seek(SeekFrom::Start(offset))
            .and_then(|_| file.take(size).read_to_end(&mut bytes));
        // Another release seldom has a fatbin just here, and then nothing need be hashed.
        read.is_ok() && fatbin::Fatbin::parse(&bytes).is_ok() && hex(&sha256(&bytes)) == *digest
    })
}

/// The first of `releases` whose fatbins are all in `bytes`, wherever they lie.
pub(super) fn find_moved_pins<'a>(
    bytes: &[u8],
    releases: &'a [Release],
) -> Result<Option<&'a Release>, Error> {
    let sizes: BTreeSet<u64> = releases
        .iter()
        .flat_map(|r| &r.modules)
        .map(|m| m.fatbin_size)
        .collect();
    let fatbins = fatbin::scan(bytes)?;
    let candidates = fatbins
        .iter()
        .filter(|fatbin| sizes.contains(&(fatbin.bytes.len() as u64)));
    let digests: BTreeSet<String> = candidates
        .map(|fatbin| hex(&sha256(fatbin.bytes)))
        .collect();
    Ok(releases.iter().find(|release| {
        release
            .modules
            .iter()
            .all(|m| digests.contains(&m.fatbin_sha256))
    }))
}
