//! `cargo kernels add`.

mod binaries;
mod change;
mod cpu_device;
mod edit;
mod globs;
mod origin;
mod refusal;
mod replacement;
mod sources;
mod steps;
mod targets;

use std::path::{Path, PathBuf};

use registry_audit::ErrorKind;
use registry_audit::manifest::{self, Manifest};
use registry_audit::prebuilt::text_digest;
use registry_model::digest::Sha256;
use registry_model::lock::Lock;
use registry_model::target::TargetId;
use registry_model::text::decode_lossy;

use crate::package::{Package, Selection};
use crate::pin::Update;
use crate::{Failure, Outcome};
use change::{Change, Upgrade};
use edit::{Libraries, ManifestEditor};

/// The folder of the package that files from outside are copied into.
const COPIES: &str = "kernels";

const ANOTHER_FILE: &str = "is another file already; copy yours into the package under a new name";
const NOT_UTF8: &str = "its name is not UTF-8; rename it";

/// Declare the kernels of binaries or of sources in Cargo.toml, and pin them
///
/// Each kernel of a binary gets the richest `args` that it supports; sources go into `sources`, and
/// their kernels into `generate`, less those that do not compile. A missing build.rs and missing dependencies are added, tests are
/// given the CPU device, and what is needed from outside the package is copied into its `kernels`
/// folder. Adding a new release of a declared binary upgrades it, and shows what changed.
///
/// For a kernel of a CUDA library, it declares a replacement and writes a source to fill in.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels add kernels/saxpy.hsaco                    every kernel in it
  cargo kernels add librocrand.so '*init_engines*'         those that match
  cargo kernels add nvjpeg64_13.dll copy_kernel            a replacement for that one
  cargo kernels add kernels/                               all in the folder's sources or binaries
  cargo kernels add cuda/ --target gfx942 -- -Iinclude     sources, for that GPU and with that flag")]
pub struct Args {
    /// An AMD code object, an offload bundle, a host library that holds them, a source, a folder
    /// of sources or of binaries, or a CUDA library
    #[arg(value_name = "PATH")]
    file: PathBuf,
    /// Symbols, demangled names, or patterns with `*`; all if there are none
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    /// Let an upgrade take away declared kernels, members or targets that the new release lacks
    #[arg(long)]
    allow_removals: bool,
    /// A GPU to compile sources for, such as gfx942; give it once for each
    #[arg(long = "target", value_name = "GFX")]
    targets: Vec<TargetId>,
    /// Flags for clang, such as `-Iinclude` or `-DTILE=16`
    #[arg(last = true, value_name = "CLANG_FLAG")]
    flags: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let Ok([package]) = <[Package; 1]>::try_from(args.selection.packages()?) else {
        return Err(Failure::new(
            "kernels are added to one package; choose it with `-p`",
        ));
    };
    let update = Update::begin(&package)?;
    let mut editor = ManifestEditor::read(&package.manifest_path)?;
    let manifest = read_manifest(&editor.text())?;
    let is_readable = manifest.is_some();
    // A lock that is missing or damaged pins nothing, and the audit will say so.
    let lock_text = decode_lossy(update.lock_text.as_deref().unwrap_or_default());
    let before = Before {
        package: &package,
        manifest: manifest.unwrap_or_default(),
        lock: Lock::parse(&lock_text).unwrap_or_default(),
    };
    let libraries = Libraries::of(&package)?;
    editor.inherit_keys(&libraries);
    let had_build_dependency = editor.has_build_dependency();
    let mut change = Change {
        notes: editor.add_dependencies(&libraries, &before.manifest)?,
        editor,
        update,
        compiles_prebuilt: false,
        upgrade: Upgrade {
            allows_removals: args.allow_removals,
            ..Upgrade::default()
        },
        sources: None,
        offer: None,
        doubt: None,
    };
    if is_readable && replacement::is_for(&args.file) {
        let next_steps = replacement::prepare(&args, &before, &libraries, &mut change)?;
        return change.commit_without_pins(&package, &next_steps);
    }
    // If the manifest has a mistake, nothing is added, and the audit reports it.
    if is_readable && sources::are_at(&args.file) {
        sources::prepare(&args, &before, &mut change)?;
    } else if is_readable
        && args.file.exists()
        && !(args.targets.is_empty() && args.flags.is_empty())
    {
        let cause = "is no source, so `--target` and flags for clang do not apply; remove them";
        return Err(Failure::at(&args.file, cause));
    } else if is_readable {
        binaries::prepare(&args.file, &args.kernels, &before, &mut change)?;
    }
    // Builds must compile or read types themselves where no lock can speak for the package.
    let Manifest { lock, sources, .. } = &before.manifest;
    let has_new_sources = change.sources.as_ref().is_some_and(|it| it.has_new_entry);
    if !lock || has_new_sources || sources.iter().any(|it| it.prebuilt.is_none()) {
        change.notes.extend(change.editor.turn_on_pin(&libraries));
    } else if !had_build_dependency {
        change.notes.extend(change.editor.turn_off_pin());
    }
    change.commit(&before)
}

/// `None` if a key has a mistake.
fn read_manifest(text: &str) -> Result<Option<Manifest>, Failure> {
    let (mut findings, mut about_kernels) = (Vec::new(), Vec::new());
    match manifest::read_keys(text, &mut findings, &mut about_kernels) {
        Ok(manifest) if findings.is_empty() && about_kernels.is_empty() => Ok(manifest),
        Ok(_) => Ok(None),
        Err(error) if error.kind() == ErrorKind::NoKernelTable => Ok(Some(Manifest {
            lock: true,
            ..Manifest::default()
        })),
        Err(error) => Err(error.into()),
    }
}

/// The package as it was when the command began.
pub struct Before<'a> {
    package: &'a Package,
    manifest: Manifest,
    lock: Lock,
}

impl Before<'_> {
    /// Whether the lock says that `add` made the file at `path`.
    fn has_copied(&self, path: &str) -> bool {
        self.lock.added.files.contains_key(path)
    }

    /// Whether `add` left `content` at `path`. Git may have changed the line endings of a text.
    fn is_as_copied(&self, path: &str, content: &[u8]) -> bool {
        let recorded = self.lock.added.files.get(path);
        recorded.is_some_and(|&it| it == Sha256::of(content) || it == text_digest(content))
    }

    fn is_a_copy_or_gone(&self, path: &str) -> bool {
        self.has_copied(path) || !self.package.root().join(path).exists()
    }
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

/// All of `path` up to its last `/`, and with it.
fn folder_part(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}
