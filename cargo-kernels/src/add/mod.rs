//! `cargo kernels add`.

mod binaries;
mod cpu_device;
mod edit;
mod origin;
mod prebuilt;
mod remarks;
mod signature;
mod sources;
mod steps;
mod triton;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use registry_audit::Location;
use registry_model::lock::{self, Lock};
use registry_model::text::decode_lossy;
use registry_model::wording::listing;
use registry_pin::Plan;
use registry_pin::changes::{self, ChangeKind, Detail};

use crate::output::style::{BAD, GOOD};
use crate::package::{Package, Selection};
use crate::undo::{self, Undo};
use crate::{Failure, Outcome, output, pin};
use edit::{Libraries, ManifestEditor};

const BUILD_SCRIPT: &str = "fn main() {\n    registry_build::audit();\n}\n";

/// The folder of the package that files from outside are copied into.
const COPIES: &str = "kernels";

/// The most new kernels that are listed one by one.
const MOST_LISTED: usize = 40;

const ANOTHER_NAME: &str = "copy yours into the package under a new name";
const NOT_UTF8: &str = "its name is not UTF-8; rename it";

/// Declare the kernels of binaries or of sources in Cargo.toml, and pin them
///
/// Each kernel of a binary gets the richest `args` that it supports; sources go into `sources`, and
/// their kernels into `generate`. A missing build.rs and missing dependencies are added, tests are
/// given the CPU device, and what is needed from outside the package is copied into its `kernels`
/// folder. Adding a new release of a declared binary upgrades it, and shows what changed.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels add kernels/saxpy.hsaco                    every kernel in it
  cargo kernels add librocrand.so '*init_engines*'         those that match
  cargo kernels add kernels/                               all in the folder's sources or binaries")]
pub struct Args {
    /// An AMD code object, an offload bundle, a host library that holds them, a source, or a folder
    /// of sources or of binaries
    #[arg(value_name = "PATH")]
    file: PathBuf,
    /// Symbols, demangled names, or patterns with `*`; all if there are none
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    /// Let an upgrade take away declared kernels, members or targets that the new release lacks
    #[arg(long)]
    allow_removals: bool,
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
    let mut manifest = ManifestEditor::read(&package.manifest_path)?;
    let libraries = Libraries::of(&package)?;
    manifest.inherit_keys(&libraries);
    let had_build_dependency = manifest.has_build_dependency();
    let mut change = Change {
        notes: manifest.add_dependencies(&libraries)?,
        manifest,
        undo: Undo::default(),
        compiles_prebuilt: false,
        declared: Vec::new(),
        upgraded: BTreeSet::new(),
        files: BTreeSet::new(),
        removed: BTreeSet::new(),
        allows_removals: args.allow_removals,
        sources: None,
        offer: None,
    };
    if sources::are_at(&args.file) {
        sources::prepare(&package, &args.file, &args.kernels, &mut change)?;
    } else {
        binaries::prepare(&package, &args.file, &args.kernels, &mut change)?;
    }
    if !had_build_dependency {
        change
            .notes
            .extend(change.manifest.turn_off_pin_if_unused());
    }
    change
        .notes
        .extend(change.manifest.turn_on_pin_if_needed(&libraries));
    change.commit(&package)
}

/// An addition that has not been audited yet. If it is dropped, the package is as it was.
struct Change {
    manifest: ManifestEditor,
    undo: Undo,
    /// What was done, to tell the user once it stands.
    notes: Vec<String>,
    /// Whether the `prebuilt` sources are compiled again. Only that can put the types of a stripped
    /// kernel into the lock.
    compiles_prebuilt: bool,
    /// The keys that were added to `kernels`.
    declared: Vec<String>,
    /// The keys of the kernels whose files are replaced by a new release, and whose pins may change.
    upgraded: BTreeSet<String>,
    /// The files of both releases. Only in those may the code of the `upgraded` kernels change.
    files: BTreeSet<String>,
    /// The files of the earlier release that the new one does not replace.
    removed: BTreeSet<String>,
    allows_removals: bool,
    /// What was added, if that was sources.
    sources: Option<sources::Added>,
    /// Another way to declare what was added.
    offer: Option<String>,
}

impl Change {
    /// Audits the package as it would be, and writes the manifest and the lock if that passes.
    fn commit(mut self, package: &Package) -> Result<Outcome, Failure> {
        let lock_path = package.root().join(lock::FILE_NAME);
        let plan = match self.compiles_prebuilt {
            true => registry_pin::prebuild(&self.location(package))?,
            false => registry_pin::accept(&self.location(package))?,
        };
        let Plan {
            report, changes, ..
        } = &plan;
        if !self.compiles_prebuilt && lock_path.exists() {
            self.check_pins_still_hold(changes)?;
        }
        if !report.passed() || !self.allows_removals && changes.iter().any(is_a_loss) {
            return self.explain_refusal(package, &plan);
        }
        let script = self.manifest.build_script();
        let build_script = package.root().join(script);
        if !build_script.exists() {
            self.undo.replace(&build_script, BUILD_SCRIPT.as_bytes())?;
            self.notes.push(format!("wrote {script}"));
        }
        self.undo.keep_content_of(&lock_path);
        let written = plan.write(package.root())?;
        self.notes
            .extend(cpu_device::edit_package(package, &mut self.manifest, &plan));
        undo::write(&package.manifest_path, self.manifest.text().as_bytes())?;
        self.undo.keep_changes();
        self.notes.extend(cpu_device::edit_workspace(package));

        let mut added = self.declared;
        if added.is_empty() {
            // Only the audit knows what `generate` has added.
            let new = changes
                .iter()
                .filter(|it| it.kind == ChangeKind::KernelAdded);
            added.extend(new.map(|change| change.name.clone()));
        }
        print_changes(package, &plan, &written, added.len())?;
        if let Some(sources) = &self.sources {
            sources.warn_of_those_with_no_kernel(report);
        }
        let changed = changes.iter().map(|change| &change.name);
        let upgraded = BTreeSet::from_iter(changed.filter(|name| self.upgraded.contains(*name)));
        if !upgraded.is_empty() {
            let count = output::count(upgraded.len(), "kernel");
            self.notes
                .push(format!("upgraded {count}; the changes are listed above"));
        }
        self.notes.push(format!(
            "declared {} in Cargo.toml",
            output::count(added.len(), "new kernel")
        ));
        for note in self.notes {
            output::print(&format!("{GOOD}done{GOOD:#}: {note}\n"))?;
        }
        output::print(&self.offer.unwrap_or_default())?;
        output::print(&steps::text(package, &build_script, report, &added))?;
        Ok(Outcome::Fine)
    }

    /// The package with the manifest as it would be.
    fn location(&self, package: &Package) -> Location {
        Location {
            manifest_text: Some(self.manifest.text()),
            ..package.location()
        }
    }

    /// Says why nothing is written: the audit failed, or the package would lose code.
    fn explain_refusal(&self, package: &Package, plan: &Plan) -> Result<Outcome, Failure> {
        if !self.upgraded.is_empty() {
            output::print(&output::changes::text(&plan.changes))?;
        }
        if plan.report.passed() {
            output::eprint(&format!(
                "{BAD}error{BAD:#}: this would take away the code that is marked with `-`; nothing was \
                 written\nif the new release is whole, and you can do without that code, add it with \
                 `--allow-removals`\n"
            ));
        } else {
            pin::print(package, plan, &[], &[])?;
            let mut note = "note: the errors are of the package as it would have been".to_owned();
            if !self.removed.is_empty() {
                let files = listing(&self.removed);
                note += &format!(", without {files}: the new release has no declared kernel there");
            }
            output::eprint(&format!("{note}\n"));
            if let Some(sources) = &self.sources {
                output::eprint(&sources.unwritten_table());
            }
        }
        Ok(Outcome::Findings)
    }

    /// Adding must not accept, in passing, a change to what was pinned before.
    fn check_pins_still_hold(&self, changes: &[changes::Change]) -> Result<(), Failure> {
        for change in changes.iter().filter(|it| it.is_of_the_pins()) {
            let is_addition = match change.kind {
                ChangeKind::KernelAdded | ChangeKind::TargetAdded => true,
                ChangeKind::SymbolsChanged => change.old.is_none(),
                _ => false,
            };
            let is_of_the_upgrade = self.upgraded.contains(&change.name)
                && change.files.iter().all(|file| self.files.contains(file));
            if !is_addition && !is_of_the_upgrade {
                return Err(Failure::new(format_args!(
                    "`{}` is no longer as kernels.lock pins it; see why with `cargo kernels audit`, \
                     and run `cargo kernels accept` first",
                    change.name
                )));
            }
        }
        Ok(())
    }
}

/// Whether a launch that had code has none after the change.
fn is_a_loss(change: &changes::Change) -> bool {
    match change.kind {
        ChangeKind::KernelRemoved => true,
        ChangeKind::TargetRemoved => !matches!(change.detail, Detail::Served(_)),
        _ => false,
    }
}

/// Shows what was pinned. Thousands of new kernels would hide the warnings and all other changes.
fn print_changes(
    package: &Package,
    plan: &Plan,
    written: &[String],
    added: usize,
) -> Result<(), Failure> {
    let mut changes = plan.changes.clone();
    if added > MOST_LISTED {
        changes.retain(|change| change.kind != ChangeKind::KernelAdded);
    }
    pin::print(package, plan, &changes, written)
}

/// A lock that is missing or damaged pins nothing, and the audit will say so.
fn read_lock(package: &Package) -> Lock {
    let bytes = fs::read(package.root().join(lock::FILE_NAME));
    Lock::parse(&decode_lossy(&bytes.unwrap_or_default())).unwrap_or_default()
}

/// The path by which the manifest is to name `file`, and whether it must be copied there.
fn path_in_package(package: &Package, file: &Path) -> Result<(String, bool), Failure> {
    // The folder is resolved and the name is not, as `librocrand.so` is usually a link.
    let folder = file.parent().filter(|folder| *folder != Path::new(""));
    let inside = folder_in_package(package, folder.unwrap_or(Path::new(".")))?;
    let name = file.file_name().unwrap_or_default().to_str();
    let name = name.ok_or_else(|| Failure::at(file, NOT_UTF8))?;
    Ok(match inside {
        Some(prefix) => (prefix + name, false),
        None => (format!("{COPIES}/{name}"), true),
    })
}

/// If `folder` is in the package, what the paths of its files start with there.
fn folder_in_package(package: &Package, folder: &Path) -> Result<Option<String>, Failure> {
    let resolve = |path: &Path| path.canonicalize().map_err(|it| Failure::at(path, it));
    let whole = resolve(folder)?;
    let Ok(inside) = whole.strip_prefix(resolve(package.root())?) else {
        return Ok(None);
    };
    let mut prefix = String::new();
    for name in inside {
        prefix += name.to_str().ok_or_else(|| Failure::at(folder, NOT_UTF8))?;
        prefix.push('/');
    }
    Ok(Some(prefix))
}
