//! What a new release of declared binaries may change in the manifest.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use registry_audit::manifest::Declaration;
use registry_model::lock::{self, Use};
use registry_model::names::successors;
use registry_model::types::{Evidence, Source};
use registry_pin::generate::LeftOut;

use super::destination::Destination;
use super::release::Release;
use super::signature::{Signature, could_be_from_a_ttir, declarations};
use crate::Failure;
use crate::add::Before;
use crate::add::edit::{Entry, ManifestEditor};

/// The symbols that pinned kernels have in a release.
pub struct Followed<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Followed<'a> {
    pub fn new(pinned: impl IntoIterator<Item = &'a str>, release: &'a Release) -> Self {
        Self(successors(
            pinned,
            release.kernels.keys().map(String::as_str),
        ))
    }

    /// The symbol that takes the place of the pinned `symbol`, or else that itself.
    pub fn now<'s>(&self, symbol: &'s str) -> &'s str
    where
        'a: 's,
    {
        self.0.get(symbol).copied().unwrap_or(symbol)
    }
}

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
    followed: &Followed<'_>,
    before: &'a Before<'_>,
    editor: &ManifestEditor,
) -> (Vec<Entry>, Vec<&'a Declaration>) {
    let lock = &before.lock;
    let uses = lock.uses_by_kernel();
    let mut left_out = LeftOut::among(lock.kernels.values().flat_map(|it| &it.evidence));
    let untyped = symbols_without_types(release);
    let (mut renewed, mut kept) = (Vec::new(), Vec::new());
    for declaration in &before.manifest.kernels {
        let key = declaration.name.as_str();
        let uses = uses.get(key).map_or(&[][..], Vec::as_slice);
        let mut objects = uses.iter().map(|&(index, _)| &lock.objects[index].object);
        if !uses.is_empty()
            && objects.all(|it| destination.earlier.contains(&it.path) && it.variant.is_none())
            && let Some(pinned) = lock.kernels.get(key)
            && let Some(entry) = editor.entry_with_only_our_keys(declaration)
            // A path of the user's folder may be the user's choice. Those of a library's parts are ours.
            && entry.objects.iter().all(|path| destination.is_part(path))
            && is_unedited(&entry, pinned, uses, release, &mut left_out)
            && !would_lose_its_types(&entry, pinned, followed, &untyped)
        {
            renewed.push(entry);
        } else {
            kept.push(declaration);
        }
    }
    (renewed, kept)
}

fn is_unedited(
    entry: &Entry,
    pinned: &lock::Signature,
    uses: &[(usize, &Use)],
    release: &Release,
    left_out: &mut LeftOut,
) -> bool {
    let signature = Signature {
        slots: &pinned.args,
        evidence: pinned.evidence.clone(),
        skip_args: entry.skip_args.clone(),
        triton: uses.iter().filter_map(|(_, it)| it.entry.triton).collect(),
        ttir: Vec::new(),
    };
    let (args, comments) = signature.declare(left_out);
    // It may name a struct whose name a later kernel has too. Written afresh it would lose that
    // type, but it can be removed.
    let is_gone = !entry
        .symbols
        .iter()
        .any(|it| release.kernels.contains_key(it));
    let has_our_args =
        entry.args == args || is_gone && entry.args == declarations(&signature.richest_args());
    let is_ours = |line: &String| {
        comments.contains(line) || entry.is_tritons && could_be_from_a_ttir(line, &args)
    };
    entry.symbols == pinned.symbols && has_our_args && entry.comments.iter().all(is_ours)
}

/// Whether the new code lacks the debug information or the `.ttir` that gave the entry its `args`.
fn would_lose_its_types(
    entry: &Entry,
    pinned: &lock::Signature,
    followed: &Followed<'_>,
    untyped: &BTreeSet<(&str, Source)>,
) -> bool {
    sources_of_types(&pinned.evidence).any(|source| {
        let mut symbols = entry.symbols.iter();
        symbols.any(|symbol| untyped.contains(&(followed.now(symbol), source)))
    })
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
