//! What a new release of declared binaries may change in the manifest.

use std::collections::{BTreeSet, HashMap, HashSet};

use registry_audit::manifest::Declaration;
use registry_model::types::{Evidence, Source};
use registry_pin::generate::LeftOut;

use super::destination::Destination;
use super::release::Release;
use super::signature::{Signature, could_be_from_a_ttir};
use crate::Failure;
use crate::add::Before;
use crate::add::edit::{Entry, ManifestEditor};

/// The keys of the kernels that have code in the files that the release stands for.
pub fn kernels_in(destination: &Destination, before: &Before<'_>) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    for used in &before.lock.objects {
        if destination.earlier.contains(&used.object.path) {
            keys.extend(used.entries.iter().map(|entry| entry.kernel.clone()));
        }
    }
    keys
}

/// Parts the entries into those that can be written afresh for the release with nothing lost, and
/// those that stay. The release has all the code of the first, and they say only what `add` would
/// say of the pinned code.
pub fn renewable_and_kept<'a>(
    destination: &Destination,
    release: &Release,
    before: &'a Before<'_>,
    editor: &ManifestEditor,
) -> (Vec<Entry>, Vec<&'a Declaration>) {
    let lock = &before.lock;
    let uses = lock.uses_by_kernel();
    let mut left_out = LeftOut::among(lock.kernels.values().flat_map(|it| &it.evidence));
    let untyped = symbols_without_types(release);
    let mut renewable = |declaration: &Declaration| {
        let key = declaration.name.as_str();
        let (pinned, uses) = (lock.kernels.get(key)?, uses.get(key)?);
        let mut objects = uses.iter().map(|&(index, _)| &lock.objects[index].object);
        if !objects.all(|it| destination.earlier.contains(&it.path) && it.variant.is_none()) {
            return None;
        }
        let entry = editor.entry_with_only_our_keys(declaration)?;
        let signature = Signature {
            slots: &pinned.args,
            evidence: pinned.evidence.clone(),
            skip_args: entry.skip_args.clone(),
            triton: uses.iter().filter_map(|(_, it)| it.entry.triton).collect(),
            ttir: Vec::new(),
        };
        let (args, comments) = signature.declare(&mut left_out);
        let is_ours = |line: &String| {
            comments.contains(line) || entry.is_tritons && could_be_from_a_ttir(line, &args)
        };
        let is_unedited = entry.symbols == pinned.symbols
            && entry.args == args
            && entry.comments.iter().all(is_ours);
        let would_lose_its_types = sources_of_types(&pinned.evidence).any(|source| {
            let mut symbols = entry.symbols.iter();
            symbols.any(|symbol| untyped.contains(&(symbol.as_str(), source)))
        });
        // A path of the user's folder may be the user's choice. Those of a library's parts are ours.
        let has_our_paths = entry.objects.iter().all(|path| destination.is_part(path));
        (is_unedited && has_our_paths && !would_lose_its_types).then_some(entry)
    };
    let (mut renewed, mut kept) = (Vec::new(), Vec::new());
    for declaration in &before.manifest.kernels {
        match renewable(declaration) {
            Some(entry) => renewed.push(entry),
            None => kept.push(declaration),
        }
    }
    (renewed, kept)
}

/// The evidence that a new release can lack, though its kernels are the same.
const SOURCES_OF_TYPES: [Source; 2] = [Source::Dwarf, Source::Ttir];

fn sources_of_types(evidence: &[Evidence]) -> impl Iterator<Item = Source> {
    let was_read = |&source: &Source| {
        evidence
            .iter()
            .any(|it| it.source == source && it.unread.is_none())
    };
    SOURCES_OF_TYPES.into_iter().filter(was_read)
}

/// Each symbol, with each source of types that some of its code lacks.
fn symbols_without_types(release: &Release) -> BTreeSet<(&str, Source)> {
    let mut lacking = BTreeSet::new();
    for (symbol, copies) in &release.kernels {
        for source in SOURCES_OF_TYPES {
            if !copies
                .iter()
                .all(|code| sources_of_types(&code.evidence).any(|it| it == source))
            {
                lacking.insert((symbol.as_str(), source));
            }
        }
    }
    lacking
}

/// An entry whose key was changed since the lock was written would look like one kernel that goes, and
/// another that comes, and nothing would be compared.
pub fn check_keys_are_pinned(
    upgraded: &BTreeSet<String>,
    before: &Before<'_>,
) -> Result<(), Failure> {
    let Before { manifest, lock, .. } = before;
    let without_entry = upgraded.iter().filter(|key| manifest.kernel(key).is_none());
    let old_keys: HashMap<_, _> = without_entry.map(|it| (lock.symbols_of(it), it)).collect();
    for new in &manifest.kernels {
        if !lock.kernels.contains_key(new.name.as_str())
            && let Some(old) = old_keys.get(&new.symbols.names()[..])
        {
            return Err(Failure::new(format_args!(
                "kernels.lock still has `{}` as `{old}`; run `cargo kernels accept` first",
                new.name
            )));
        }
    }
    Ok(())
}

/// The pinned symbols of the kernels with these keys. They come along unasked.
pub fn symbols_of<'a>(keys: &BTreeSet<String>, before: &'a Before<'_>) -> HashSet<&'a str> {
    let entries = before.lock.objects.iter().flat_map(|used| &used.entries);
    let theirs = entries.filter(|used| keys.contains(&used.kernel));
    theirs.map(|used| used.entry.symbol.as_str()).collect()
}
