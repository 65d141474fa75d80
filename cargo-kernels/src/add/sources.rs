//! Adding a source, or a folder of them: it joins `sources`, and its kernels `generate`.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use registry_audit::manifest::Sources;
use registry_audit::{Location, Report};
use registry_model::names::qualified_name;
use registry_model::source::Language;
use registry_model::{glob, pattern};
use registry_pin::compile::files_named_by;
use registry_runtime::Device;

use super::{ANOTHER_FILE, Before, COPIES, Change, folder_part, path_in_package, targets};
use crate::package::Package;
use crate::{Failure, files, output};

/// For a machine with no GPU: one with waves of 64 and one with waves of 32, which every supported
/// clang knows.
const DEFAULT_TARGETS: [&str; 2] = ["gfx942", "gfx1100"];

/// What is kept of the sources until the audit has spoken.
pub struct Added {
    /// The paths of those that are compiled for the audit, and should each give it a kernel.
    paths: Vec<String>,
    /// The text of the entry that was made in `sources`, if one was.
    pub table: Option<String>,
    is_outside: bool,
}

/// The sources that the user named.
struct Named {
    /// The folder that has them now.
    folder: PathBuf,
    /// The folder that has them in the package, with a final `/` unless it is the package's own.
    prefix: String,
    is_outside: bool,
    is_whole_folder: bool,
    /// Their file names, sorted.
    names: Vec<String>,
}

/// Whether `path` is for [`prepare`], and not a binary.
pub fn are_at(path: &Path) -> bool {
    match path.is_dir() {
        true => sources_in(path).is_ok_and(|sources| !sources.is_empty()),
        false => Language::of(&path.to_string_lossy()).is_some(),
    }
}

/// Copies the sources at `path` into the package if need be, and edits the manifest. `patterns` are
/// for `generate`; with none, it gets all their kernels.
pub fn prepare(
    path: &Path,
    patterns: &[String],
    before: &Before<'_>,
    change: &mut Change,
) -> Result<(), Failure> {
    let manifest = &before.manifest;
    let named = Named::at(before.package, path)?;
    if named.is_outside {
        named.copy_into_package(change)?;
    }
    let paths = named.paths();
    let is_theirs = |set: &Sources| paths.iter().any(|path| finds(set, path));
    let sets = Vec::from_iter(manifest.sources.iter().filter(|set| is_theirs(set)));
    // A pattern that finds one file of a folder may find its others too.
    let mut globs = manifest.sources.iter().flat_map(|set| &set.files);
    let has_other_code = !manifest.objects.is_empty()
        || !manifest.variants.is_empty()
        || !manifest.kernels.is_empty()
        || globs
            .any(|it| !named.is_whole_folder || !paths.iter().any(|path| glob::matches(it, path)));

    let mut without_targets = Vec::new();
    for set in sets
        .iter()
        .filter(|set| manifest.targets_to_compile(set).is_empty())
    {
        without_targets.push(set.name.to_string());
    }
    let mut unlisted = paths.clone();
    unlisted.retain(|path| !sets.iter().any(|set| finds(set, path)));
    let mut table = None;
    if !unlisted.is_empty() {
        let (key, text) = change
            .editor
            .add_sources(&named.key(), &named.globs(&unlisted))?;
        table = Some(text);
        // The `targets` that binaries happen to have are no choice for sources.
        if manifest.targets.is_empty() || targets::are_ours(before) {
            without_targets.push(key);
        }
    }
    if !without_targets.is_empty() {
        let targets = choose_targets(&mut change.notes);
        // The table's `targets` would also bind the kernels that are there already.
        if has_other_code {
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
    change.compiles_prebuilt = paths.iter().any(is_prebuilt);
    let mut expected = paths.clone();
    expected.retain(|path| patterns.is_empty() && !is_prebuilt(path));
    change.sources = Some(Added {
        paths: expected,
        table,
        is_outside: named.is_outside,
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

fn finds(set: &Sources, path: &str) -> bool {
    set.files.iter().any(|it| glob::matches(it, path))
}

impl Added {
    /// After a failure, the way to add sources that need flags.
    pub fn unwritten_table(&self) -> String {
        let Some(table) = &self.table else {
            return String::new();
        };
        let copy = match self.is_outside {
            true => "copy them into the package, ",
            false => "",
        };
        let table: String = table.lines().map(|line| format!("    {line}\n")).collect();
        format!(
            "\nIf the sources need `-I` or `-D`, {copy}append this to Cargo.toml with your flags, \
             and add them again:\n\n{table}    flags = [\"-Iinclude\", \"-DBLOCK_SIZE=256\"]\n"
        )
    }

    /// A template that host code once launched is no kernel now, and no error says so.
    pub fn warn_of_those_with_no_kernel(&self, report: &Report) {
        let objects = &report.record.objects;
        for path in &self.paths {
            // The object of a file that is compiled twice is called `FILE as SOURCES`.
            if !objects.iter().any(|object| object.path.starts_with(path)) {
                output::warning(format_args!(
                    "{path} gives no kernel; if it has a template, add a line such as \
                     `template __global__ void scale<float>(float*);` for each instance"
                ));
            }
        }
    }
}

fn choose_targets(notes: &mut Vec<String>) -> Vec<String> {
    let mut targets = Vec::new();
    for device in Device::all().unwrap_or_default() {
        // Code that leaves `xnack` and `sramecc` open runs however they are set.
        targets.extend(device.target().split(':').next().map(str::to_owned));
    }
    targets.sort();
    targets.dedup();
    let mut why = "the GPUs of this machine";
    if targets.is_empty() {
        targets = DEFAULT_TARGETS.map(str::to_owned).into();
        why = "as no GPU was found";
    }
    notes.push(format!(
        "set `targets = {targets:?}`, {why}; list all that the crate is for"
    ));
    targets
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

impl Named {
    fn at(package: &Package, path: &Path) -> Result<Self, Failure> {
        let is_whole_folder = path.is_dir();
        let sources = if is_whole_folder {
            sources_in(path)?
        } else {
            files::open(path)?;
            vec![path.to_owned()]
        };
        let first = sources.first().map_or(path, PathBuf::as_path);
        let (in_package, is_outside) = path_in_package(package, first)?;
        let mut prefix = folder_part(&in_package).to_owned();
        if is_outside && is_whole_folder {
            let whole = path.canonicalize().map_err(|it| Failure::at(path, it))?;
            let name = whole.file_name().unwrap_or_default().to_string_lossy();
            if name != COPIES {
                prefix = format!("{prefix}{name}/");
            }
        }
        let mut names = Vec::new();
        for source in &sources {
            let name = source.file_name().unwrap_or_default();
            names.push(name.to_string_lossy().into_owned());
        }
        Ok(Self {
            folder: first.parent().unwrap_or(path).to_owned(),
            prefix,
            is_outside,
            is_whole_folder,
            names,
        })
    }

    /// Their paths in the package.
    fn paths(&self) -> Vec<String> {
        let path = |name| format!("{}{name}", self.prefix);
        self.names.iter().map(path).collect()
    }

    /// What to call them in `sources`.
    fn key(&self) -> String {
        let name = if self.is_whole_folder {
            Path::new(&self.prefix).file_name()
        } else {
            Path::new(&self.names[0]).file_stem()
        };
        name.map_or("kernels".into(), |name| name.to_string_lossy().into())
    }

    /// The `files` that find `unlisted`. Those of a whole folder also find what is put there later.
    fn globs(&self, unlisted: &[String]) -> Vec<String> {
        let mut globs = BTreeSet::new();
        for path in unlisted {
            let extension = Path::new(path).extension().unwrap_or_default().display();
            if self.is_whole_folder && unlisted.len() == self.names.len() {
                globs.insert(format!("{}*.{extension}", pattern::escape(&self.prefix)));
            } else {
                globs.insert(pattern::escape(path));
            }
        }
        globs.into_iter().collect()
    }

    /// Copies them, and the files in and below their folder that they include.
    fn copy_into_package(&self, change: &mut Change) -> Result<(), Failure> {
        let named = files_named_by(&self.folder, &self.names)
            .map_err(|error| Failure::at(&self.folder, error))?;
        let mut copied = 0;
        for name in named.iter().filter(|name| stays_in_its_folder(name)) {
            let bytes = files::open(&self.folder.join(name))?;
            let copy = self.prefix.clone() + &output::portable_path(name);
            copied += usize::from(
                change
                    .update
                    .transaction
                    .create(&copy, &bytes, ANOTHER_FILE)?,
            );
        }
        // The compiler must find them among the package's own headers.
        change.update.transaction.apply_for_now()?;
        if copied > 0 {
            let count = output::count(copied, "file");
            change
                .notes
                .push(format!("copied {count} to {}", self.prefix));
        }
        Ok(())
    }
}

/// The sources directly in `folder`, sorted, less the hidden ones, which no glob would find.
fn sources_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let mut sources = files::visible(folder, 1)?;
    sources.retain(|path| Language::of(&path.to_string_lossy()).is_some());
    Ok(sources)
}

fn stays_in_its_folder(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_)))
}
