//! Adding a source, or a folder of them: it joins `sources`, and its kernels `generate`.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use registry_audit::Report;
use registry_model::names::qualified_name;
use registry_model::pattern;
use registry_model::source::Language;
use registry_pin::compile::files_named_by;
use registry_runtime::Device;

use super::edit::ManifestEditor;
use super::{ANOTHER_NAME, COPIES, Change, path_in_package};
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
    table: Option<String>,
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
    package: &Package,
    path: &Path,
    patterns: &[String],
    change: &mut Change,
) -> Result<(), Failure> {
    let named = Named::at(package, path)?;
    if named.is_outside {
        named.copy_into(package, change)?;
    }
    let paths = named.paths();
    let manifest = &mut change.manifest;
    // A pattern that finds one file of a folder may find its others too.
    let has_other_code =
        manifest.names_code_beside(if named.is_whole_folder { &paths } else { &[] });
    let mut unlisted = paths.clone();
    unlisted.retain(|path| manifest.sources_with(path).is_empty());
    let mut table = None;
    if !unlisted.is_empty() {
        table = Some(manifest.add_sources(&named.key(), &named.globs(&unlisted))?);
    }
    let without_targets = manifest.sources_without_targets(&paths);
    if !without_targets.is_empty() {
        let targets = choose_targets(&mut change.notes);
        // The table's `targets` would also bind the kernels that are there already.
        match has_other_code {
            true => manifest.set_targets_of(&without_targets, &targets)?,
            false => manifest.set_targets(&targets)?,
        }
    }
    let mut expected = paths.clone();
    expected.retain(|path| patterns.is_empty() && !manifest.is_prebuilt(path));
    change.sources = Some(Added {
        paths: expected,
        table,
        is_outside: named.is_outside,
    });

    if paths.iter().any(|path| manifest.is_prebuilt(path)) {
        super::prebuilt::check_audit_passes(package, &output::path(path))?;
        change.compiles_prebuilt = true;
    }
    if !patterns.is_empty() {
        manifest.add_to_generate(patterns)
    } else if has_other_code {
        // `*` would also take in every kernel of the package's other code.
        let names = kernel_names(package, manifest, &paths)?;
        manifest.add_to_generate(&names)
    } else {
        manifest.add_to_generate(&["*".to_owned()])
    }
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
            if !objects
                .iter()
                .any(|object| is_made_from(&object.path, path))
            {
                output::warning(format_args!(
                    "{path} gives no kernel; if it has a template, add a line such as \
                     `template __global__ void scale<float>(float*);` for each instance"
                ));
            }
        }
    }
}

/// The object of a file that is compiled twice is called `FILE as SOURCES`.
fn is_made_from(object: &str, source: &str) -> bool {
    object.starts_with(source)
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
/// There are none if a source does not compile, which the audit of the real manifest will explain.
fn kernel_names(
    package: &Package,
    manifest: &ManifestEditor,
    paths: &[String],
) -> Result<Vec<String>, Failure> {
    let text = manifest.text_with_only_the_sources_of(paths);
    let mut location = package.location();
    location.manifest_text = Some(text);
    let report = registry_pin::audit(&location, None)?.report;
    let record = &report.record;
    let mut names = BTreeSet::new();
    for code in record.kernels.iter().flat_map(|kernel| &kernel.code) {
        let object = &record.objects[code.object].path;
        if paths.iter().any(|path| is_made_from(object, path)) {
            let symbol = &code.entry.symbol;
            let name = qualified_name(symbol).unwrap_or_else(|| symbol.clone());
            names.insert(pattern::escape(name.split('<').next().unwrap_or(&name)));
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
        let mut prefix = in_package[..in_package.rfind('/').map_or(0, |at| at + 1)].to_owned();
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
    fn copy_into(&self, package: &Package, change: &mut Change) -> Result<(), Failure> {
        let named = files_named_by(&self.folder, &self.names)
            .map_err(|error| Failure::at(&self.folder, error))?;
        let mut copied = 0;
        for name in named.iter().filter(|name| stays_in_its_folder(name)) {
            let bytes = files::open(&self.folder.join(name))?;
            let copy = package.root().join(&self.prefix).join(name);
            copied += usize::from(change.undo.create(&copy, &bytes, ANOTHER_NAME)?);
        }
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
