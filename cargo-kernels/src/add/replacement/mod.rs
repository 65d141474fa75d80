//! Adding kernels of a CUDA library: it joins `libraries`, and each gets an entry and a source to
//! fill in. Nothing is pinned, as the audit rightly refuses a replacement that does nothing.

mod originals;
mod skeleton;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use registry_audit::manifest::values;
use registry_model::glob;
use registry_model::names::{function_name, snake_case};
use registry_model::pattern;
use registry_pin::catalog::file::BinaryFile;

use super::edit::Libraries;
use super::{Args, Before, COPIES, Change, path_in_package, sources, targets};
use crate::{Failure, binary, files, output};
use originals::Original;

/// How the key, the symbol and the file name of each replacement start. It keeps them apart from
/// what C++ and HIP define, and lets one pattern find all the files.
const PREFIX: &str = "native_";

const IN_THE_WAY: &str = "is another file already; rename it, or declare its kernel yourself";

/// Whether the file at `path` has kernels for NVIDIA's GPUs, and none for AMD's.
pub fn is_for(path: &Path) -> bool {
    let Ok(bytes) = files::open(path) else {
        return false;
    };
    BinaryFile::open(path, &bytes).is_ok_and(|file| {
        let has_amd_code = !file.containers.is_empty() || file.split.is_some();
        !has_amd_code && file.fatbins().is_ok_and(|fatbins| !fatbins.is_empty())
    })
}

/// Plans the sources, and edits the manifest. Returns what is left for the user to do.
pub fn prepare(
    args: &Args,
    before: &Before<'_>,
    libraries: &Libraries<'_>,
    change: &mut Change,
) -> Result<String, Failure> {
    let originals = originals::find(&args.file, &args.kernels)?;
    let library = declare_library(&args.file, before, change)?;
    let file_name = args.file.file_name().unwrap_or_default().to_string_lossy();
    let kernels = &before.manifest.kernels;
    let mut keys = BTreeSet::from_iter(kernels.iter().map(|it| it.name.to_string()));
    let mut paths = Vec::new();
    for original in &originals {
        if let Some(key) = key_that_replaces(original, &library, before) {
            let note = format!("left `{key}` as it is, which replaces that kernel already");
            change.notes.push(note);
            continue;
        }
        let key = new_key(original, &mut keys);
        let path = format!("{COPIES}/{key}.hip");
        let source = skeleton::source(original, &key, &file_name);
        let transaction = &mut change.update.transaction;
        transaction.create(&path, source.as_bytes(), IN_THE_WAY)?;
        let editor = &mut change.editor;
        editor.add_replacement(&key, &library, &original.name)?;
        let note = format!("declared `{key}` in Cargo.toml, and wrote {path}");
        change.notes.push(note);
        paths.push(path);
    }
    let sets = &before.manifest.sources;
    let is_listed = |path: &String| sets.iter().any(|set| sources::finds(set, path));
    if !paths.iter().all(is_listed) {
        declare_sources(args, before, change)?;
        change.notes.extend(change.editor.turn_on_pin(libraries));
    } else if !args.targets.is_empty() || !args.flags.is_empty() {
        let cause = "needs no new entry in `sources`, so `--target` and flags for clang do not \
                     apply; put them in the entry that is there";
        return Err(Failure::at(&args.file, cause));
    }
    Ok(next_steps(&paths, before))
}

fn key_that_replaces<'a>(
    original: &Original,
    library: &str,
    before: &'a Before<'_>,
) -> Option<&'a str> {
    let mut kernels = before.manifest.kernels.iter();
    let found = kernels.find(|kernel| {
        let is_named = (kernel.original.as_ref()).is_some_and(|name| **name == original.name);
        let members = before.lock.symbols_of(&kernel.name).iter();
        let mut pinned = members.flat_map(|member| kernel.originals_of(member, &before.lock));
        (kernel.replaces.as_ref()).is_some_and(|name| **name == library)
            && (is_named || pinned.any(|(symbol, _)| *symbol == original.kernel.name))
    });
    found.map(|kernel| kernel.name.as_str())
}

fn new_key(original: &Original, taken: &mut BTreeSet<String>) -> String {
    let mut name = snake_case(function_name(&original.name));
    name.retain(|c| c.is_ascii_alphanumeric() || c == '_');
    let first = format!("{PREFIX}{}", name.trim_start_matches('_'));
    let mut key = first.clone();
    let mut number = 1;
    while !taken.insert(key.clone()) {
        number += 1;
        key = format!("{first}_{number}");
    }
    key
}

/// Returns the library's key. The file is named where it is: it is not the user's to copy about.
fn declare_library(
    file: &Path,
    before: &Before<'_>,
    change: &mut Change,
) -> Result<String, Failure> {
    let (inside, is_outside) = path_in_package(before.package, file)?;
    let path = match is_outside {
        true => way_from(before.package.root(), file)?,
        false => inside,
    };
    if !std::path::is_separator('\\') && path.contains('\\') {
        let cause = "its path has a backslash, which Cargo.toml's paths take for `/`; rename it, or \
                     add a link to it that has none";
        return Err(Failure::at(file, cause));
    }
    for library in &before.manifest.libraries {
        if library.paths.iter().any(|it| glob::matches(it, &path)) {
            return Ok(library.name.to_string());
        }
    }
    let key = library_key(file);
    change.editor.add_release(&key, &pattern::escape(&path))?;
    let note = format!("listed {path} as a release of the library `{key}`");
    change.notes.push(note);
    if !is_outside && change.editor.exclude_from_package(&path)? {
        let note = format!("excluded {path} from the package; keep it out of git too");
        change.notes.push(note);
    }
    Ok(key)
}

/// `nvjpeg` for `nvjpeg64_13.dll` and for `libnvjpeg.so.13`, so that releases share an entry.
fn library_key(file: &Path) -> String {
    let stem = binary::stem(file).to_ascii_lowercase();
    let name = stem.strip_prefix("lib").filter(|rest| !rest.is_empty());
    let mut key = name.unwrap_or(&stem).to_owned();
    key.retain(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    match key.trim_end_matches(|c: char| !c.is_ascii_alphabetic()) {
        "" => "vendor".to_owned(),
        key => key.to_owned(),
    }
}

/// The path of `file` for a manifest in `folder`: relative, unless the user gave it whole.
fn way_from(folder: &Path, file: &Path) -> Result<String, Failure> {
    let parent = file.parent().filter(|parent| *parent != Path::new(""));
    let whole = files::real_path(parent.unwrap_or(Path::new(".")));
    let mut way = whole.join(file.file_name().unwrap_or_default());
    let folder = files::real_path(folder);
    let shared = folder.ancestors().position(|it| whole.starts_with(it));
    if let Some(levels) = shared
        && file.is_relative()
    {
        let below = way.components().skip(folder.components().count() - levels);
        let up = std::iter::repeat_n(Component::ParentDir, levels);
        way = PathBuf::from_iter(up.chain(below));
    }
    match way.to_str() {
        Some(_) => Ok(output::portable_path(&way)),
        None => Err(Failure::at(file, super::NOT_UTF8)),
    }
}

fn declare_sources(args: &Args, before: &Before<'_>, change: &mut Change) -> Result<(), Failure> {
    let manifest = &before.manifest;
    let files = [format!("{COPIES}/{PREFIX}*.hip")];
    let key = change.editor.add_sources("native", &files, &args.flags)?;
    let table_has_targets = !manifest.targets.is_empty() && !targets::are_ours(before);
    let mut targets = args.targets.clone();
    if targets.is_empty() && table_has_targets {
        targets = values(&manifest.targets);
    } else if targets.is_empty() {
        targets = sources::targets_of_this_machine();
        change.notes.push(sources::note_on_chosen(&targets));
    }
    if table_has_targets && targets == values(&manifest.targets) {
        return Ok(());
    }
    let targets = Vec::from_iter(targets.iter().map(ToString::to_string));
    change.editor.add_targets_of(&key, &targets)
}

fn next_steps(paths: &[String], before: &Before<'_>) -> String {
    let mut sets = before.manifest.sources.iter();
    let is_prebuilt =
        sets.any(|it| it.prebuilt.is_some() && paths.iter().any(|path| sources::finds(it, path)));
    let command = if is_prebuilt { "build" } else { "accept" };
    match paths {
        [] => format!("\nTo pin this release, run `cargo kernels {command}`.\n"),
        _ => format!(
            "\nNothing is pinned yet. Fill in {}, and then run `cargo kernels {command}`.\n\
             `cargo kernels extract LIBRARY --kernel KERNEL --output FOLDER` gives the original's \
             PTX.\n",
            output::list(paths)
        ),
    }
}
