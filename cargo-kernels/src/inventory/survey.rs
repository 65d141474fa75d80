//! Hashing a library and each of its PTX modules.

use std::cmp::Reverse;

use rayon::prelude::*;
use registry_formats::fatbin::{Fatbin, PtxEntry};
use registry_formats::{Result, ptx};
use registry_model::digest::{Fnv1a, Sha256};

use crate::output::Progress;
use crate::parallel;

/// How many hashes [`Fnv1a::of_each`] computes in the time of one.
const LANES: usize = 4;

/// One PTX module.
pub struct PtxModule {
    pub fatbin_index: usize,
    /// The module's place among its fatbin's PTX entries.
    pub ptx_index: usize,
    pub fatbin_hash: Fnv1a,
    pub fatbin_bytes: usize,
    pub ptx_hash: Fnv1a,
    pub ptx_bytes: usize,
    pub kernels: Vec<ptx::PtxKernel>,
}

/// A PTX module that has not been decoded yet.
struct Stored<'a> {
    fatbin_index: usize,
    ptx_index: usize,
    entry: &'a PtxEntry<'a>,
}

/// What the text of a PTX module tells.
struct Decoded {
    hash: Fnv1a,
    bytes: usize,
    kernels: Vec<ptx::PtxKernel>,
}

/// Returns the digest of `library`, and the modules of its `fatbins` in order.
pub fn survey(library: &[u8], fatbins: &[Fatbin<'_>]) -> Result<(Sha256, Vec<PtxModule>)> {
    let mut stored = Vec::new();
    for (fatbin_index, fatbin) in fatbins.iter().enumerate() {
        for (ptx_index, entry) in fatbin.ptx_entries().iter().enumerate() {
            stored.push(Stored {
                fatbin_index,
                ptx_index,
                entry,
            });
        }
    }
    // Modules that are hashed together should be of like size, so that they end together.
    stored.sort_by_key(|module| Reverse(module.entry.decoded_size()));
    let progress = Progress::new("hashing", stored.len() as u64);
    let (decoded, (digest, fatbin_hashes)) = rayon::join(
        || decode_all(&stored, &progress),
        || rayon::join(|| Sha256::of(library), || hash_fatbins(fatbins)),
    );

    let mut modules = Vec::new();
    for (stored, decoded) in stored.iter().zip(decoded?) {
        modules.push(PtxModule {
            fatbin_index: stored.fatbin_index,
            ptx_index: stored.ptx_index,
            fatbin_hash: fatbin_hashes[stored.fatbin_index],
            fatbin_bytes: fatbins[stored.fatbin_index].bytes.len(),
            ptx_hash: decoded.hash,
            ptx_bytes: decoded.bytes,
            kernels: decoded.kernels,
        });
    }
    modules.sort_by_key(|module| (module.fatbin_index, module.ptx_index));
    Ok((digest, modules))
}

fn hash_fatbins(fatbins: &[Fatbin<'_>]) -> Vec<Fnv1a> {
    let mut inputs: Vec<&[u8]> = Vec::new();
    for fatbin in fatbins {
        // A fatbin with no PTX is never listed, so hashing its bytes would waste time.
        let has_ptx = !fatbin.ptx_entries().is_empty();
        inputs.push(if has_ptx { fatbin.bytes } else { &[] });
    }
    Fnv1a::of_each(&inputs)
}

fn decode_all(modules: &[Stored<'_>], progress: &Progress) -> Result<Vec<Decoded>> {
    let batches = parallel::try_map(modules.par_chunks(LANES), |batch| {
        decode_batch(batch).inspect(|_| progress.advance(LANES as u64))
    })?;
    Ok(batches.into_iter().flatten().collect())
}

fn decode_batch(batch: &[Stored<'_>]) -> Result<Vec<Decoded>> {
    let mut texts = Vec::new();
    for module in batch {
        texts.push(module.entry.decode()?);
    }
    let texts: Vec<&[u8]> = texts.iter().map(|text| &**text).collect();
    let hashes = Fnv1a::of_each(&texts);
    let mut decoded = Vec::new();
    for (index, module) in batch.iter().enumerate() {
        let text = texts[index];
        decoded.push(Decoded {
            hash: hashes[index],
            bytes: text.len(),
            kernels: ptx::kernels(text).map_err(|error| module.entry.locate(error))?,
        });
    }
    Ok(decoded)
}
