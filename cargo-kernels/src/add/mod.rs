//! `cargo kernels add`.

mod candidates;
mod edit;
mod prebuilt;
mod remarks;
mod sources;
mod steps;

use std::fs;
use std::path::{Path, PathBuf};

use registry_build::internal::{Operation, write_atomically};
use registry_model::changes::ChangeKind;
use registry_model::lock;

use crate::output::style::GOOD;
use crate::package::{self, Package, Selection};
use crate::{Failure, Outcome, files, output, pin};
use edit::ManifestEditor;

const BUILD_SCRIPT: &str = "fn main() {\n    registry_build::audit();\n}\n";

/// Declare the kernels of a binary or of sources in Cargo.toml, and pin them
///
/// Each kernel of a binary gets the richest `args` that it supports; sources go into `sources`, and
/// their kernels into `generate`. A missing build.rs and missing dependencies are added, and a file
/// from outside the package is copied into its `kernels` folder.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels add kernels/saxpy.hsaco                    every kernel in it
  cargo kernels add librocrand.so '*init_engines*'         those that match
  cargo kernels add kernels/                               all in the folder's sources")]
pub struct Args {
    /// An AMD code object, an offload bundle, a host library that holds them, a source, or a folder
    /// of sources
    #[arg(value_name = "PATH")]
    file: PathBuf,
    /// Symbols, demangled names, or patterns with `*`; all if there are none
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let Ok([package]) = <[Package; 1]>::try_from(args.selection.packages()?) else {
        return Err(Failure::new(
            "kernels are added to one package; choose it with `-p`",
        ));
    };
    let _exclusive = package.lock_out_other_commands()?;
    let mut manifest = ManifestEditor::read(&package)?;
    let mut change = Change {
        notes: manifest.add_dependencies(),
        manifest,
        undo: Undo::default(),
        operation: Operation::Accept { prune: false },
        declared: Vec::new(),
    };
    if sources::are_at(&args.file) {
        sources::prepare(&package, &args.file, &args.kernels, &mut change)?;
    } else {
        prepare_binary(&package, &args, &mut change)?;
    }
    change.commit(&package)
}

/// An addition that has not been audited yet. If it is dropped, the package is as it was.
struct Change {
    manifest: ManifestEditor,
    undo: Undo,
    /// What was done, to tell the user once it stands.
    notes: Vec<String>,
    /// What pins it. Only compiling again can put the types of a stripped kernel into the lock.
    operation: Operation,
    /// The keys that were added to `kernels`.
    declared: Vec<String>,
}

fn prepare_binary(package: &Package, args: &Args, change: &mut Change) -> Result<(), Failure> {
    let bytes = files::open(&args.file)?;
    let with_types = prebuilt::with_types(package, &bytes)?;
    let kernels = candidates::read(with_types.as_deref().unwrap_or(&bytes), &args.kernels)
        .map_err(|error| Failure::at(&args.file, error))?;
    if with_types.is_some() {
        // The manifest's `sources` name a prebuilt object already.
        change.operation = Operation::Prebuild;
    } else {
        let (path, is_outside) = path_in_package(package, &args.file)?;
        change.manifest.add_object(&path)?;
        if is_outside && change.undo.create(&package.root().join(&path), &bytes)? {
            let note = format!("copied {} to {path}", output::path(&args.file));
            change.notes.push(note);
        }
    }
    change.declared = change.manifest.add_kernels(kernels)?;
    Ok(())
}

impl Change {
    /// Audits the package as it would be, and writes the manifest and the lock if that passes.
    fn commit(self, package: &Package) -> Result<Outcome, Failure> {
        let Self {
            manifest,
            mut undo,
            mut notes,
            operation,
            declared: mut added,
        } = self;
        if operation != Operation::Prebuild && package.root().join(lock::FILE_NAME).exists() {
            check_pins_still_hold(package, &manifest)?;
        }
        let build_script = package.root().join(manifest.build_script());
        if !build_script.exists() && undo.create(&build_script, BUILD_SCRIPT.as_bytes())? {
            notes.push(format!("wrote {}", manifest.build_script()));
        }
        undo.keep_content_of(&package.root().join(lock::FILE_NAME));
        let report = package::run(&package.audit(operation).manifest_text(manifest.text()))?;
        if !report.passed() {
            return pin::print(package, &report).map(|()| Outcome::Findings);
        }
        write(&package.manifest_path, manifest.text().as_bytes())?;
        undo.files.clear();

        if added.is_empty() {
            // Only the audit knows what `generate` has added.
            let changes = report.details().changes.iter();
            let new = changes.filter(|change| change.kind == ChangeKind::KernelAdded);
            added.extend(new.map(|change| change.name.clone()));
        }
        pin::print(package, &report)?;
        notes.push(format!(
            "declared {} in Cargo.toml",
            output::count(added.len(), "new kernel")
        ));
        for note in notes {
            output::print(&format!("{GOOD}done{GOOD:#}: {note}\n"))?;
        }
        output::print(&steps::text(package, &build_script, &report, &added))?;
        Ok(Outcome::Fine)
    }
}

/// Adding must not accept, in passing, a change to what was pinned before.
fn check_pins_still_hold(package: &Package, manifest: &ManifestEditor) -> Result<(), Failure> {
    let report = package::run(
        &package
            .audit(Operation::Audit)
            .manifest_text(manifest.text()),
    )?;
    let is_addition = |kind| matches!(kind, ChangeKind::KernelAdded | ChangeKind::TargetAdded);
    match report
        .details()
        .changes
        .iter()
        .find(|change| !is_addition(change.kind))
    {
        Some(change) => Err(Failure::new(format_args!(
            "`{}` is no longer as kernels.lock pins it; see why with `cargo kernels audit`, \
             and run `cargo kernels accept` first",
            change.name
        ))),
        None => Ok(()),
    }
}

/// The path by which the manifest is to name `file`, and whether it must be copied there.
fn path_in_package(package: &Package, file: &Path) -> Result<(String, bool), Failure> {
    // The folder is resolved and the name is not, as `librocrand.so` is usually a link.
    let resolve = |path: &Path| {
        path.canonicalize()
            .map_err(|error| Failure::at(path, error))
    };
    let folder = resolve(
        file.parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new(".")),
    )?;
    let inside = folder.strip_prefix(resolve(package.root())?).ok();
    let path = inside
        .unwrap_or(Path::new("kernels"))
        .join(file.file_name().unwrap_or_default());
    let text = path
        .to_str()
        .ok_or_else(|| Failure::at(file, "its name is not UTF-8; rename it"))?;
    Ok((text.replace('\\', "/"), inside.is_none()))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_atomically(path, bytes).map(drop).map_err(|error| {
        Failure::at(
            path,
            format_args!("cannot be written: {error}; check its folder and the disk"),
        )
    })
}

/// Puts files back as they were when it is dropped, so that a failure leaves nothing half done.
#[derive(Default)]
struct Undo {
    files: Vec<(PathBuf, Option<Vec<u8>>)>,
}

impl Undo {
    fn keep_content_of(&mut self, path: &Path) {
        match fs::read(path) {
            Err(_) if path.exists() => {}
            content => self.files.push((path.to_owned(), content.ok())),
        }
    }

    /// Writes a new file, and returns whether it was not there with these bytes already.
    fn create(&mut self, path: &Path, bytes: &[u8]) -> Result<bool, Failure> {
        if path.exists() {
            let is_same = fs::read(path).is_ok_and(|old| old == bytes);
            let taken = || {
                Failure::at(
                    path,
                    "is another file already; copy yours into the package under a new name",
                )
            };
            return is_same.then_some(false).ok_or_else(taken);
        }
        self.keep_content_of(path);
        write(path, bytes).map(|()| true)
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        for (path, content) in &self.files {
            _ = match content {
                Some(content) => write_atomically(path, content).map(drop),
                None => fs::remove_file(path),
            };
        }
    }
}
