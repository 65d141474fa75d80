//! Adding a source, or a folder of them: it joins `sources`, and its kernels `generate`.

mod entry;
mod flags;
mod named;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use registry_audit::Location;
use registry_audit::manifest::{Sources, values};
use registry_formats::container;
use registry_model::digest::Sha256;
use registry_model::lock::Lock;
use registry_model::names::qualified_name;
use registry_model::source::Language;
use registry_model::target::TargetId;
use registry_model::wording::listing;
use registry_model::{glob, pattern};
use registry_runtime::Device;

use super::{Args, Before, Change, targets};
use crate::{Failure, files, output};
use named::{Named, sources_in};
use trial::Trial;

/// For a machine with no GPU: one with waves of 64 and one with waves of 32, which every supported
/// clang knows.
const DEFAULT_TARGETS: [&str; 2] = ["gfx942", "gfx1100"];

/// What is kept of the sources until the audit has spoken.
pub struct Added {
    /// Whether an entry was made in `sources`.
    pub has_new_entry: bool,
    /// The copies that are or were left out, each with the digest of its original.
    copies: BTreeMap<String, Sha256>,
    trial: Trial,
}

/// Whether `path` is for [`prepare`], and not a binary or a folder of them.
pub fn are_at(path: &Path) -> bool {
    if !path.is_dir() {
        return Language::of(&path.to_string_lossy()).is_some();
    }
    let has_sources = |depth| sources_in(path, depth).is_ok_and(|sources| !sources.is_empty());
    // A tree of binaries may have their sources somewhere in it.
    has_sources(1) || has_sources(usize::MAX) && !has_binaries(path)
}

fn has_binaries(folder: &Path) -> bool {
    let paths = files::visible(folder, usize::MAX).unwrap_or_default();
    let mut contents = paths.iter().filter_map(|path| files::open(path).ok());
    contents.any(|bytes| container::scan(&bytes).is_ok_and(|found| !found.is_empty()))
}

/// Copies the sources into the package if need be, and edits the manifest.
pub fn prepare(args: &Args, before: &Before<'_>, change: &mut Change) -> Result<(), Failure> {
    let (manifest, patterns) = (&before.manifest, &args.kernels);
    let named = Named::at(&args.file, &args.flags, before, change)?;
    let is_theirs = |set: &&Sources| named.paths.iter().any(|path| finds(set, path));
    let sets = Vec::from_iter(manifest.sources.iter().filter(is_theirs));
    let has_other_code = has_other_code(&named, before);
    let mut unlisted = named.paths.clone();
    unlisted.retain(|path| !sets.iter().any(|set| finds(set, path)));
    if unlisted.is_empty() {
        check_listed_as_asked(&sets, &named.flags, &args.targets, before)?;
    }

    let joined = entry::to_join(&unlisted, &named.flags, &args.targets, manifest);
    let flags = joined.map_or(&named.flags, |set| &set.flags);

    // The `targets` that binaries happen to have are no choice for sources.
    let table_has_targets = !manifest.targets.is_empty() && !targets::are_ours(before);
    let targets = match (joined, &args.targets[..]) {
        (Some(set), _) => values(manifest.targets_to_compile(set)),
        (None, []) if table_has_targets => values(&manifest.targets),
        (None, []) => targets_of_this_machine(),
        (None, asked) => asked.to_vec(),
    };
    let mut without_targets = Vec::new();
    for set in &sets {
        if manifest.targets_to_compile(set).is_empty() {
            without_targets.push(set.name.to_string());
        }
    }
    let mut paths = named.paths.clone();
    let mut trial = Trial::default();
    if !unlisted.is_empty() {
        trial = Trial::of(&before.package.location(), &unlisted, flags, &targets);
        trial.look_for_headers(&args.file, &args.flags);
        // With nothing to keep, they all go to the audit, which fails and shows an error whole.
        if trial.useless.len() < unlisted.len() {
            unlisted.retain(|path| !trial.useless.contains_key(path));
            paths.retain(|path| !trial.useless.contains_key(path));
            change.notes.extend(note_on_useless(&trial));
        }
        let globs = named.globs(&unlisted);
        if let Some(set) = joined {
            change.editor.add_files_of(&set.name, &globs)?;
        } else {
            let key = change.editor.add_sources(&named.key, &globs, flags)?;
            if !table_has_targets || !are_the_same(&targets, &values(&manifest.targets)) {
                without_targets.push(key);
            }
        }
    }
    if !without_targets.is_empty() {
        if args.targets.is_empty() {
            change.notes.push(note_on_chosen(&targets));
        }
        let targets = Vec::from_iter(targets.iter().map(ToString::to_string));
        // The table's `targets` would also bind the kernels that are there already.
        if has_other_code || table_has_targets {
            for key in &without_targets {
                change.editor.add_targets_of(key, &targets)?;
            }
        } else {
            change.editor.edit_list("targets", |_| false, targets)?;
        }
    }

    let is_prebuilt = |path: &String| {
        sets.iter()
            .any(|it| it.prebuilt.is_some() && finds(it, path))
    };
    change.compiles_prebuilt =
        paths.iter().any(is_prebuilt) || joined.is_some_and(|set| set.prebuilt.is_some());
    // The audit names the kernels that a pattern selects, and the user asked for no others.
    if !patterns.is_empty() || !has_other_code {
        trial.partial.clear();
    }
    let mut copies = named.originals.clone();
    copies.retain(|path, _| trial.useless.contains_key(path) || before.has_copied(path));
    change.sources = Some(Added {
        has_new_entry: !unlisted.is_empty() && joined.is_none(),
        copies,
        trial,
    });

    let mut selected = patterns.to_vec();
    if patterns.is_empty() && has_other_code {
        // `*` would also take in every kernel of the package's other code.
        let location = Location {
            manifest_text: Some(change.editor.text()),
            ..before.package.location()
        };
        selected = kernel_names(&location, &paths)?;
    } else if patterns.is_empty() {
        selected.push("*".to_owned());
    }
    let listed = &manifest.generate;
    selected.retain(|new| !listed.iter().any(|it| **it == *new || **it == "*"));
    change.editor.edit_list("generate", |_| false, selected)
}

pub fn finds(set: &Sources, path: &str) -> bool {
    set.files.iter().any(|it| glob::matches(it, path))
}

fn has_other_code(named: &Named, before: &Before<'_>) -> bool {
    let manifest = &before.manifest;
    // A pattern that finds one file of a folder may find its others too.
    let is_theirs = |glob: &str| {
        named.folder.is_some() && named.paths.iter().any(|path| glob::matches(glob, path))
    };
    let mut globs = manifest.sources.iter().flat_map(|set| &set.files);
    !manifest.objects.is_empty()
        || !manifest.variants.is_empty()
        || !manifest.kernels.is_empty()
        || globs.any(|it| !is_theirs(it))
}

/// Flags and targets are for new sources. They must not be ignored where there are none.
fn check_listed_as_asked(
    sets: &[&Sources],
    flags: &[String],
    targets: &[TargetId],
    before: &Before<'_>,
) -> Result<(), Failure> {
    for set in sets {
        let listed = values(before.manifest.targets_to_compile(set));
        let key = if !flags.is_empty() && set.flags != flags {
            "flags"
        } else if !targets.is_empty() && !listed.is_empty() && !are_the_same(targets, &listed) {
            "targets"
        } else {
            continue;
        };
        return Err(Failure::new(format_args!(
            "`sources.{}` has these files already, with other `{key}`; edit that key in \
             Cargo.toml, and run `cargo kernels accept`",
            set.name
        )));
    }
    Ok(())
}

fn are_the_same(one: &[TargetId], other: &[TargetId]) -> bool {
    BTreeSet::from_iter(one) == BTreeSet::from_iter(other)
}

impl Added {
    /// Notes the copies that were left out, so that the next `add` can tell where each was mended.
    pub fn record_copies(&self, lock: &mut Lock) {
        lock.added.files.extend(self.copies.clone());
    }

    /// After a failure: each file that is at fault, and the way to give flags.
    pub fn explain_refusal(&self) {
        if self.trial.useless.is_empty() {
            return;
        }
        // The audit has shown the error of a source that is alone.
        if self.trial.sources > 1 {
            self.trial.warn();
        }
        output::eprint(
            "note: if the sources need flags, give them last, as in `-- -Iinclude -DTILE=16`\n",
        );
        self.trial.offer_flags();
    }

    pub fn warn_of_what_is_missing(&self) {
        self.trial.warn();
        self.trial.offer_flags();
    }
}

fn note_on_useless(trial: &Trial) -> Option<String> {
    let count = output::count(trial.useless.len(), "source");
    let note = format!("left out {count}; see the warnings, and add again what you have mended");
    (!trial.useless.is_empty()).then_some(note)
}

fn gpus_of_this_machine() -> BTreeSet<TargetId> {
    let mut targets = BTreeSet::new();
    for device in Device::all().unwrap_or_default() {
        // Code that leaves `xnack` and `sramecc` open runs however they are set.
        let processor = device.target().split(':').next();
        targets.extend(processor.and_then(|name| name.parse::<TargetId>().ok()));
    }
    targets
}

pub fn targets_of_this_machine() -> Vec<TargetId> {
    let gpus = gpus_of_this_machine();
    if gpus.is_empty() {
        return DEFAULT_TARGETS.iter().flat_map(|it| it.parse()).collect();
    }
    gpus.into_iter().collect()
}

pub fn note_on_chosen(targets: &[TargetId]) -> String {
    let why = match gpus_of_this_machine().is_empty() {
        true => "as no GPU was found",
        false => "the GPUs of this machine",
    };
    let targets = listing(targets);
    format!("set `targets` to {targets}, {why}; list all that the crate is for")
}

/// A pattern for each kernel of the sources at `paths`; one serves all the instances of a template.
/// There are none if a source does not compile, which the audit will explain.
fn kernel_names(location: &Location, paths: &[String]) -> Result<Vec<String>, Failure> {
    let described = registry_pin::describe(location, |set| paths.iter().any(|it| finds(set, it)))?;
    let mut names = BTreeSet::new();
    for object in &described.objects {
        let is_theirs = object
            .origin
            .as_ref()
            .is_some_and(|it| paths.contains(&it.source));
        for (symbol, kernel) in &object.kernels {
            if is_theirs && kernel.obstacle().is_none() {
                let name = qualified_name(symbol).unwrap_or_else(|| symbol.clone());
                names.insert(pattern::escape(name.split('<').next().unwrap_or(&name)));
            }
        }
    }
    Ok(names.into_iter().collect())
}
