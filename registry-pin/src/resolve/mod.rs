//! From the files that the manifest names to the *facts*: finds the code of each kernel.

mod absent;
mod agreement;
mod comments;
mod copies;
pub(crate) mod evidence;
mod globals;
pub(crate) mod left_out;
pub(crate) mod libraries;
mod originals;
mod phases;
mod release;
mod search;
mod selected;
mod triton;
mod unresolved;

use std::collections::BTreeSet;
use std::sync::Arc;

use registry_audit::binaries::{self, SideFiles, invalid_binary};
use registry_audit::facts::Facts;
use registry_audit::files::Files;
use registry_audit::finding::Findings;
use registry_audit::manifest::Manifest;
use registry_audit::package::Package;
use registry_audit::prebuilt::SourceObject;
use registry_model::lock::{Lock, SearchedFile};
use registry_model::names::demangle;

use crate::catalog;
use crate::sources::SourceCode;
use search::{Provenance, Search};

/// The facts, as yet with no evidence and no libraries.
pub(crate) struct Resolved {
    pub facts: Facts,
    /// One for each of the facts' objects.
    objects: Vec<catalog::Object>,
    /// A warning for each pinned file that is needed and is not here. A build does not mind those.
    pub unread_files: Findings,
}

/// Reads each of the package's files once, and declares what `generate` selects in them. The lock
/// stands in for the `absent` files.
pub(crate) fn kernels(
    package: &mut Package,
    files: &mut Files,
    of_sources: SourceCode,
    absent: &BTreeSet<String>,
) -> Resolved {
    let mut findings = of_sources.findings;
    let mut unread_files = Findings::default();
    let mut searched = BTreeSet::new();
    let mut not_read = BTreeSet::new();
    let mut search = Search::new(&package.manifest);
    let made = &of_sources.objects;
    for binary in binaries::find(&package.manifest, made, absent, files, &mut findings) {
        if binary.is_absent {
            if search.look_in_pins(&binary, &package.pinned) {
                unread_files.add(absent::not_here(&binary));
                not_read.insert(binary.path);
            }
        } else if let Some(bytes) = binary.read(files, &mut findings) {
            let side = binary.read_side_files(files, &mut findings);
            searched.extend(binary.digests(&bytes, &side));
            binary.for_each_object(&bytes, &mut findings, |object| {
                for from in Provenance::all_of(&binary) {
                    search.look_in(&from, object, &side, || binary.origin_of(object, made))?;
                }
                Ok(())
            });
        }
    }
    for object in made {
        search_source_object(&package.manifest, object, &mut search, &mut findings);
    }

    let mut found = search.finish();
    found.left_out = of_sources.left_out;
    let all_was_read = !findings.has_errors();
    findings.append(selected::declare(package, &mut found, all_was_read));
    findings.append(triton::complete_all(package, files, &mut found));
    let mut doubts = Findings::default();
    let (mut facts, objects) = agreement::facts(package, found, findings, &mut doubts, files);

    for used in &facts.lock.objects {
        searched.remove(&SearchedFile {
            path: used.object.path.clone(),
            sha256: used.object.sha256,
        });
    }
    facts.lock.selection = Some(package.manifest.selection());
    facts.lock.searched = searched;
    facts.lock.sources = of_sources.pins;
    absent::note_all(not_read, &package.pinned, &mut facts.lock);
    // The search that wrote the lock found those copies equal.
    if !absent::is_the_same_search(&package.pinned, &facts.lock) {
        facts.findings.append(doubts);
    }
    demangle_symbols(&mut facts.lock);
    comments::gather(&package.pinned, &mut facts, files);
    globals::gather(&package.pinned, &mut facts.lock, &objects);
    Resolved {
        facts,
        objects,
        unread_files,
    }
}

/// Gives `lock` the C++ name of each symbol of its kernels and their originals.
pub(crate) fn demangle_symbols(lock: &mut Lock) {
    let own = lock.kernels.values().flat_map(|it| &it.symbols);
    let originals = lock.libraries.values().flat_map(|it| it.kernels.keys());
    for symbol in own.chain(originals) {
        if !lock.cpp_names.contains_key(symbol)
            && let Some(name) = demangle(symbol)
        {
            lock.cpp_names.insert(symbol.clone(), name);
        }
    }
}

fn search_source_object(
    manifest: &Manifest,
    object: &Arc<SourceObject>,
    search: &mut Search<'_>,
    findings: &mut Findings,
) {
    let sources = &manifest.sources[object.set];
    let from = search.provenance_of(object, sources.variant.as_deref());
    let origin = || Some(Arc::clone(object));
    if let Err(error) = search.look_in(&from, &object.bytes, &SideFiles::default(), origin) {
        findings.add(invalid_binary(&object.path, &sources.name.span, error));
    }
}
