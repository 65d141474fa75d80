//! Hashing a library and each of its PTX modules.

use std::cmp::Reverse;

use rayon::prelude::*;
use registry_formats::fatbin::{Fatbin, PtxEntry};
use registry_formats::{Result, ptx};
use registry_model::hash;

use crate::output::Progress;

/// How many hashes [`hash::fnv1a_each`] computes for the price of one.
const LANES: usize = 4;

/// One PTX module.
pub struct Module {
    pub fatbin_index: usize,
    /// Its place among its fatbin's PTX entries.
    pub ptx_index: usize,
    pub fatbin_hash: u64,
    pub fatbin_bytes: usize,
    pub ptx_hash: u64,
    pub ptx_bytes: usize,
    pub kernels: Vec<ptx::PtxKernel>,
}

/// The SHA-256 of `library`, and the modules of its `fatbins` in order.
pub fn survey(library: &[u8], fatbins: &[Fatbin<'_>]) -> Result<([u8; 32], Vec<Module>)> {
    let mut entries = Vec::new();
    for (fatbin_index, fatbin) in fatbins.iter().enumerate() {
        let ptx = fatbin.ptx_entries().iter().enumerate();
        entries.extend(ptx.map(|(ptx_index, entry)| (fatbin_index, ptx_index, entry)));
    }
    // Modules of like size share the lanes best.
    entries.sort_by_key(|(_, _, entry)| Reverse(entry.decoded_size()));
    let progress = Progress::new("hashing", entries.len() as u64);

    let hash_stored = || {
        // A fatbin with no PTX is never listed.
        let listed = fatbins.iter().map(|f| {
            if f.ptx_entries().is_empty() {
                &[]
            } else {
                f.bytes
            }
        });
        hash::fnv1a_each(&listed.collect::<Vec<_>>())
    };
    let read_modules = || -> Vec<_> {
        (entries.par_chunks(LANES).with_max_len(1))
            .map(|batch| read_batch(batch, fatbins))
            .inspect(|_| progress.advance(LANES as u64))
            .collect()
    };
    let (batches, (digest, fatbin_hashes)) = rayon::join(read_modules, || {
        rayon::join(|| hash::sha256(library), hash_stored)
    });

    let mut modules = Vec::new();
    for batch in batches {
        modules.extend(batch?);
    }
    modules.sort_by_key(|module| (module.fatbin_index, module.ptx_index));
    for module in &mut modules {
        module.fatbin_hash = fatbin_hashes[module.fatbin_index];
    }
    Ok((digest, modules))
}

/// All but `fatbin_hash`, which is computed meanwhile.
fn read_batch(
    batch: &[(usize, usize, &PtxEntry<'_>)],
    fatbins: &[Fatbin<'_>],
) -> Result<Vec<Module>> {
    let texts = batch
        .iter()
        .map(|(_, _, entry)| entry.decode())
        .collect::<Result<Vec<_>>>()?;
    let texts: Vec<&[u8]> = texts.iter().map(|text| &**text).collect();
    let hashes = hash::fnv1a_each(&texts);
    let modules = batch.iter().zip(texts).zip(hashes);
    modules
        .map(|((&(fatbin_index, ptx_index, entry), text), ptx_hash)| {
            Ok(Module {
                fatbin_index,
                ptx_index,
                fatbin_hash: 0,
                fatbin_bytes: fatbins[fatbin_index].bytes.len(),
                ptx_hash,
                ptx_bytes: text.len(),
                kernels: ptx::kernels(text).map_err(|error| entry.locate(error))?,
            })
        })
        .collect()
}
