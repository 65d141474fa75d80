//! Adding a binary, or a folder of them: its files join `objects`, and its kernels `kernels`.
//!
//! The binaries are read into a [`Release`]. Each symbol's code is sorted into builds, and the builds
//! into the groups that get an entry each. Only the objects that those need reach the package.

mod builds;
mod declared;
mod destination;
mod families;
mod keys;
mod padding;
mod placement;
mod release;
mod signature;
mod upgrade;
mod variants;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use registry_model::digest::Sha256;
use registry_model::names::{NameIndex, Role, Symbol, qualified_name};
use registry_model::pattern;
use registry_model::text::printable;
use registry_model::wording::listing;
use registry_pin::generate::LeftOut;

use super::edit::Entry;
use super::{Before, Change};
use crate::{Failure, files, output};
use builds::Build;
use declared::Declared;
use destination::Destination;
use families::Group;
use placement::{NeededFiles, Placement};
use release::Release;
use upgrade::Followed;

/// Plans the copies of what is needed of the binaries at `path`, and edits the manifest. `names` say
/// which kernels to declare; with none, all are.
pub fn prepare(
    path: &Path,
    names: &[String],
    before: &Before<'_>,
    change: &mut Change,
) -> Result<(), Failure> {
    let release = read(path, names, before, change)?;
    let destination = Destination::choose(path, &release, before)?;
    let upgraded = upgrade::kernels_in(&destination, before);
    upgrade::check_keys_are_pinned(&upgraded, before)?;
    let pinned = upgrade::symbols_of(&upgraded, before);
    let followed = Followed::new(pinned.iter().copied(), &release);
    let (renewed, kept) =
        upgrade::renewable_and_kept(&destination, &release, &followed, before, &change.editor);
    let declared = Declared::new(&kept, before, &release, &destination);

    let mut wanted = named_symbols(path, names, &release)?;
    wanted.extend(pinned.iter().map(|symbol| followed.now(symbol)));
    // An upgrade brings no kernel unasked, as the user may have left it out on purpose.
    let takes_all = names.is_empty() && !destination.is_upgrade;
    let all = release.kernels.keys().map(String::as_str);
    let (symbols, others): (Vec<_>, Vec<_>) = all.partition(|it| takes_all || wanted.contains(it));
    let undeclared = others.iter().filter(|symbol| !declared.has(symbol)).count();
    if names.is_empty() && undeclared > 0 {
        change.notes.push(format!(
            "left out {} that had no entry; to declare all, add the release with `'*'`",
            output::count(undeclared, "kernel")
        ));
    }

    let copies = symbols
        .iter()
        .map(|&symbol| (symbol, &release.kernels[symbol]));
    let mut builds = Vec::from_iter(copies.flat_map(|(symbol, copies)| builds::of(symbol, copies)));
    let placement = Placement::new(&release, &destination, &builds);
    builds.retain(|build| !is_declared(build, &declared, &placement));
    let (needed, doubt) = needed_files(path, &symbols, &builds, &release, &declared, &placement)?;
    change.doubt = doubt;
    // The manifest's `sources` name a prebuilt object already.
    if !change.compiles_prebuilt {
        placement.put_into_package(&needed, before, change)?;
    }

    let unchanged = before
        .lock
        .kernels
        .iter()
        .filter(|(key, _)| !upgraded.contains(*key));
    let new_code = symbols.iter().flat_map(|&symbol| &release.kernels[symbol]);
    let evidence = unchanged.flat_map(|(_, signature)| &signature.evidence);
    let mut left_out = LeftOut::among(evidence.chain(new_code.flat_map(|it| &it.evidence)));
    let groups = families::group(builds, release.is_folder, &renewed, &followed);
    let taken: Vec<&str> = kept.iter().map(|entry| entry.name.as_str()).collect();
    let mut entries = Vec::new();
    for (group, key) in groups.iter().zip(keys::choose(&groups, &taken)) {
        entries.push(entry(key, group, &placement, &mut left_out));
    }
    change.notes.extend(note_on_new_args(&entries, &renewed));
    change.offer = variants::offer(&groups, &entries);
    change
        .editor
        .put_kernels(&entries, &renewed, &kept, &before.manifest)?;
    change.upgrade.kernels = upgraded;
    change.upgrade.files.extend(needed.into_keys());
    change
        .upgrade
        .files
        .extend(destination.earlier.iter().cloned());
    Ok(())
}

/// Reads the kernels that are named, and those that may be declared already.
fn read(
    path: &Path,
    names: &[String],
    before: &Before<'_>,
    change: &mut Change,
) -> Result<Release, Failure> {
    let entries = before.lock.objects.iter().flat_map(|used| &used.entries);
    let pinned: HashSet<&str> = entries.map(|used| used.entry.symbol.as_str()).collect();
    let index = NameIndex::of(Role::Selection, names);
    // A pinned kernel may have another symbol now, and the same C++ name.
    let cpp_names = pinned
        .iter()
        .map(|&it| qualified_name(it).unwrap_or_else(|| it.to_owned()));
    let namesakes = NameIndex::of(Role::Kernel, &Vec::from_iter(cpp_names));
    let filter = |symbol: &str| {
        names.is_empty()
            || pinned.contains(symbol)
            || index.any_fits(symbol)
            || namesakes.any_fits(symbol)
    };
    let release = if path.is_dir() {
        Release::of_folder(path, &filter)?
    } else {
        let bytes = files::open(path)?;
        let with_types = prebuilt_with_types(&bytes, before)?;
        change.compiles_prebuilt = with_types.is_some();
        Release::of_file(path, with_types.as_deref().unwrap_or(&bytes), &filter)?
    };
    if release
        .objects
        .iter()
        .all(|object| object.kernel_count == 0)
    {
        let message = "its code objects have no kernels; add the file that has them";
        return Err(Failure::at(path, message));
    }
    Ok(release)
}

/// If `bytes` are a prebuilt object of the package, which is stripped, the same object with its
/// debug information.
fn prebuilt_with_types(bytes: &[u8], before: &Before<'_>) -> Result<Option<Vec<u8>>, Failure> {
    for (set, prebuilt) in &before.lock.sources {
        let digest = Sha256::of(bytes);
        let Some(output) = prebuilt.outputs.iter().find(|it| it.sha256 == digest) else {
            continue;
        };
        let described = registry_pin::describe(&before.package.location(), |it| *it.name == *set)?;
        let mut origins = described.objects.iter().filter_map(|it| it.origin.as_ref());
        return match origins.find(|origin| origin.path == output.path) {
            Some(origin) => Ok(origin.debug.clone()),
            None => Err(Failure::new(format_args!(
                "{} is prebuilt, so its types must come from compiling its source, which failed\n\n{}",
                output.path, described.report
            ))),
        };
    }
    Ok(None)
}

/// The symbols that `names` mean. Each must mean some.
fn named_symbols<'a>(
    path: &Path,
    names: &[String],
    release: &'a Release,
) -> Result<HashSet<&'a str>, Failure> {
    let symbols = release.kernels.keys().map(|it| Symbol::demangled(it));
    let named = NameIndex::of(Role::Selection, names).select(symbols);
    let matched: HashSet<&usize> = named.values().flatten().collect();
    if let Some(position) = (0..names.len()).find(|it| !matched.contains(it)) {
        let name = printable(&names[position]);
        let fix = "`cargo kernels inspect FILE --kernel '*'` lists them";
        return Err(Failure::at(
            path,
            format_args!("no kernel matches `{name}`; {fix}"),
        ));
    }
    Ok(named.into_keys().collect())
}

fn is_declared(build: &Build<'_>, declared: &Declared<'_>, placement: &Placement<'_>) -> bool {
    let mut paths = build.code.iter().map(|code| placement.path(&code.object));
    match build.needs_own_objects {
        true => paths.any(|path| declared.has_build(build.symbol, &path)),
        false => declared.has(build.symbol),
    }
}

/// The files of the `new` builds, and those that give declared `symbols` code which the package has
/// in no other file. If it has some in another, the release may have been meant as an upgrade.
fn needed_files<'a>(
    path: &Path,
    symbols: &[&'a str],
    new: &[Build<'a>],
    release: &'a Release,
    declared: &Declared<'a>,
    placement: &Placement<'a>,
) -> Result<(NeededFiles<'a>, Option<Failure>), Failure> {
    let mut needed = NeededFiles::new();
    let mut of_new_builds = HashSet::new();
    for build in new {
        for code in &build.code {
            placement.need(&code.object, !build.needs_own_objects, &mut needed);
            of_new_builds.insert((build.symbol, code.object.target, code.fingerprint));
        }
    }
    let mut elsewhere = BTreeSet::new();
    let new = symbols.iter().filter(|symbol| !declared.has(symbol));
    builds::warn_of_obstacles(new.map(|&symbol| (symbol, &release.kernels[symbol][..])));
    for &symbol in symbols.iter().filter(|symbol| declared.has(symbol)) {
        let copies = &release.kernels[symbol];
        for code in builds::without_equal_copies(copies) {
            let object = &*code.object;
            if let Some(file) = declared.file_elsewhere(symbol, object.target) {
                elsewhere.insert(file);
            } else if !of_new_builds.contains(&(symbol, object.target, code.fingerprint)) {
                let is_named = declared.names_the_file(symbol, &placement.path(object));
                placement.need(object, !is_named, &mut needed);
            }
        }
    }
    let advice = format!(
        "it has kernels that are declared already, and whose code stays that in {}\n\
         if it is a new release of that, add a file or folder of the same name as before",
        listing(&elsewhere)
    );
    match (needed.is_empty(), elsewhere.is_empty()) {
        (true, true) => {
            let message = "none of these kernels can be declared as it is; see the warnings above";
            Err(Failure::at(path, message))
        }
        (true, false) => Err(Failure::at(path, advice)),
        (false, false) => Ok((needed, Some(Failure::at(path, advice)))),
        (false, true) => Ok((needed, None)),
    }
}

fn entry(
    key: String,
    group: &Group<'_>,
    placement: &Placement<'_>,
    left_out: &mut LeftOut,
) -> Entry {
    let mut symbols = Vec::new();
    let mut objects = BTreeSet::new();
    for build in &group.builds {
        symbols.push(match group.is_family {
            true => pattern::escape(build.symbol),
            false => build.symbol.to_owned(),
        });
        if build.needs_own_objects {
            objects.extend(build.code.iter().map(|it| placement.path(&it.object)));
        }
    }
    let signature = group.signature();
    let (args, comments) = signature.declare(left_out);
    Entry {
        key,
        symbols,
        is_family: group.is_family,
        is_tritons: !signature.triton.is_empty(),
        objects: objects.iter().map(|path| pattern::escape(path)).collect(),
        skip_args: signature.skip_args,
        args,
        comments,
    }
}

/// The calls of these kernels must be looked at, even where they still compile.
fn note_on_new_args(new: &[Entry], renewed: &[Entry]) -> Option<String> {
    let old_args: HashMap<_, _> = renewed.iter().map(|it| (&it.key, &it.args)).collect();
    let changed = new
        .iter()
        .filter(|it| old_args.get(&it.key).is_some_and(|old| **old != it.args));
    let keys = Vec::from_iter(changed.map(|entry| format!("`{}`", entry.key)));
    (!keys.is_empty()).then(|| format!("wrote new `args` for {}; check the calls", listing(keys)))
}
