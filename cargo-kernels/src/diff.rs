//! `cargo kernels diff`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use registry_audit::binaries::{json_path, ttir_path};
use registry_audit::finding::wrap;
use registry_formats::code_object::CodeObject;
use registry_formats::container::{GpuCode, OtherFile};
use registry_formats::fatbin::PtxEntry;
use registry_formats::types::{Ttir, TypeReader};
use registry_formats::{Result, fatbin, ptx};
use registry_model::digest::Sha256;
use registry_model::layout::Slot;
use registry_model::lock::Lock;
use registry_model::names::{NameIndex, Role};
use registry_model::text::{decode, printable};
use registry_model::types::{Evidence, named_slots};
use registry_model::wording::listing;
use registry_pin::catalog::triton::Metadata;
use registry_pin::changes::{Code, Site, Summary};
use serde::Serialize;

use crate::output::{self, Format, changes};
use crate::{Failure, Outcome, files};
use registry_pin::catalog::file::{BinaryFile, for_each_object};
use registry_pin::catalog::machine_code;

/// Compare the kernels of two binaries, two folders of them, or two locks
///
/// Lists the kernels and targets that were added or removed, the signatures and launch limits that
/// changed, and the kernels where only the code did. The exit status is 1 if there is any difference.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels diff v1/nvjpeg64_12.dll v2/nvjpeg64_13.dll
  cargo kernels diff aiter-0.1.6/hsa aiter-0.1.7/hsa
  git show HEAD:./kernels.lock > old.lock && cargo kernels diff old.lock kernels.lock")]
pub struct Args {
    /// A code object, bundle, fatbin, host library, folder or kernels.lock
    old: PathBuf,
    /// Another of the same kind
    new: PathBuf,
    /// Compare only the kernels that match: a symbol, a demangled name, or a pattern with `*`
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<String>,
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct DiffJson<'a> {
    version: u32,
    changes: Vec<changes::ChangeJson<'a>>,
}

#[derive(PartialEq)]
enum Kind {
    Binary,
    Lock,
}

/// A kernel as one code object or PTX module has it.
struct Found {
    name: String,
    target: String,
    slots: Vec<Slot>,
    evidence: Vec<Evidence>,
    code: Code,
}

/// What one file of a folder holds.
enum InFolder {
    Kernels(Vec<Found>),
    /// GPU code in a form that is not read, such as bitcode.
    UnreadCode,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let (old, new) = rayon::join(|| read(&args.old), || read(&args.new));
    let (old_kind, mut old) = old?;
    let (new_kind, mut new) = new?;
    if old_kind != new_kind {
        let fix = "`cargo kernels audit` holds a lock against its binaries";
        return Err(Failure::new(format_args!(
            "one file is a lock and the other a binary; {fix}"
        )));
    }
    if let Some(pattern) = &args.kernel {
        let index = NameIndex::of(Role::Selection, &[pattern]);
        for side in [&mut old, &mut new] {
            side.kernels.retain(|name, _| index.any_fits(name));
        }
        if old.kernels.is_empty() && new.kernels.is_empty() {
            return Err(Failure::new(format_args!(
                "no kernel of either side matches `{}`; `cargo kernels inspect FILE --kernel '*'` \
                 lists those of a binary, and a lock has them under their keys",
                printable(pattern)
            )));
        }
    }
    let changes = old.changes_to(&new);
    if args.format == Format::Json {
        output::print_json(&DiffJson {
            version: 1,
            changes: changes::rows(&changes),
        })?;
    } else {
        let changed: BTreeSet<&String> = changes.iter().map(|change| &change.name).collect();
        let same = new
            .kernels
            .keys()
            .filter(|name| !changed.contains(name))
            .count();
        let text = if args.old.is_dir() || args.new.is_dir() {
            changes::text_with_files(&changes)
        } else {
            changes::text(&changes)
        };
        output::print(&format!(
            "{text}{} the same\n",
            output::count(same, "kernel")
        ))?;
    }
    Ok(Outcome::of_check(changes.is_empty()))
}

fn read(path: &Path) -> Result<(Kind, Summary), Failure> {
    if path.is_dir() {
        return Ok((Kind::Binary, summary(read_folder(path)?)));
    }
    let bytes = files::open(path)?;
    if let Some(kernels) = read_binary(path, &bytes).map_err(|error| Failure::at(path, error))? {
        return Ok((Kind::Binary, summary(kernels)));
    }
    match decode(&bytes) {
        Ok(text) if Lock::is_one(&text) => Ok((
            Kind::Lock,
            Summary::of(&Lock::parse(&text).map_err(|error| Failure::at(path, error))?),
        )),
        _ => {
            let other = OtherFile::of(&bytes);
            let verdict = match other.gpu_code {
                GpuCode::None => "holds no GPU code",
                _ => "cannot be compared",
            };
            let message = format!("{verdict}: {}", other.description);
            Err(Failure::at(path, message))
        }
    }
}

fn summary(kernels: Vec<Found>) -> Summary {
    let mut summary = Summary::default();
    for found in kernels {
        let known = summary.kernels.entry(found.name).or_default();
        known.add_layout(named_slots(&found.slots, &found.evidence));
        for evidence in &found.evidence {
            known.add_evidence(evidence);
        }
        let site = Site {
            target: found.target,
            ..Site::default()
        };
        known.add_code(site, found.code);
    }
    summary
}

/// The kernels of all the binaries in `folder` and below it, each with its file's path from there.
fn read_folder(folder: &Path) -> Result<Vec<Found>, Failure> {
    let paths = files::walk(folder)?;
    let results: Vec<_> = paths
        .par_iter()
        .map(|path| read_in_folder(path, folder))
        .collect();
    let mut kernels = Vec::new();
    let mut unread = Vec::new();
    for (path, result) in paths.iter().zip(results) {
        match result? {
            InFolder::Kernels(found) => kernels.extend(found),
            InFolder::UnreadCode => unread.push(output::portable_path(path)),
        }
    }
    if !unread.is_empty() {
        let message = format!(
            "the GPU code in {} was not compared; `cargo kernels inspect` says why it is not read",
            listing(unread)
        );
        let label = "warning: ".len();
        output::warning(wrap(&printable(&message), label, label));
    }
    if kernels.is_empty() {
        let message = "has no file with a kernel that can be compared; see what it holds with \
                       `cargo kernels inspect`";
        return Err(Failure::at(folder, message));
    }
    Ok(kernels)
}

fn read_in_folder(path: &Path, folder: &Path) -> Result<InFolder, Failure> {
    let bytes = files::open(path)?;
    if let Ok(Some(library)) = BinaryFile::open(path, &bytes).map(|file| file.split)
        && library.archives.is_empty()
    {
        return Ok(InFolder::UnreadCode);
    }
    let kernels = read_binary(path, &bytes).map_err(|error| Failure::at(path, error))?;
    if kernels.is_none() && OtherFile::of(&bytes).gpu_code == GpuCode::Unread {
        return Ok(InFolder::UnreadCode);
    }
    let mut kernels = kernels.unwrap_or_default();
    let file = output::portable_path(path.strip_prefix(folder).unwrap_or(path));
    for found in &mut kernels {
        found.code.file = Some(file.clone());
    }
    Ok(InFolder::Kernels(kernels))
}

/// The kernels of a binary; `None` if it has no container of them.
fn read_binary(path: &Path, bytes: &[u8]) -> Result<Option<Vec<Found>>> {
    let json = fs::read(json_path(path)).ok();
    let json = json.and_then(|json| Metadata::parse(&json).ok());
    let ttir = fs::read(ttir_path(path)).unwrap_or_default();
    let triton = json.as_ref().map(|json| (json, &ttir[..]));
    let mut kernels = None;
    for_each_object(path, bytes, |_, object| {
        read_object(object, triton, kernels.get_or_insert_default())
    })?;
    for fatbin in fatbin::scan(bytes)? {
        let kernels = kernels.get_or_insert_default();
        for entry in fatbin.ptx_entries() {
            read_ptx(entry, kernels)?;
        }
    }
    Ok(kernels)
}

/// `triton` is the JSON and the `.ttir` beside the object's file, if Triton compiled that.
fn read_object(
    bytes: &[u8],
    triton: Option<(&Metadata, &[u8])>,
    kernels: &mut Vec<Found>,
) -> Result<()> {
    let object = CodeObject::parse(bytes)?;
    let types = TypeReader::new(&object);
    let mut digest_of_object = None;
    for kernel in &object.kernels {
        // Assembly may give its function no size.
        let digest = if kernel.code.is_empty() {
            *digest_of_object.get_or_insert_with(|| Sha256::of(bytes))
        } else {
            Sha256::of(kernel.code)
        };
        let mut entry = kernel.entry().owned();
        let mut evidence = types.evidence(kernel)?;
        evidence.extend(machine_code::evidence(&object, kernel, &evidence));
        if let Some((json, ttir)) = triton
            && let Ok(needs) = json.launch_of(&object, kernel)
        {
            entry.launch_as_triton(needs);
            let ttir = Ttir::read(ttir, kernel.name, &kernel.slots(), needs.scratch().len());
            evidence.extend(ttir.map(|ttir| ttir.evidence));
        }
        kernels.push(Found {
            name: kernel.name.to_owned(),
            target: object.target.to_string(),
            slots: kernel.slots().iter().map(Slot::owned).collect(),
            evidence,
            code: Code {
                file: None,
                digest,
                entries: vec![(entry, Some(kernel.wave_size))],
            },
        });
    }
    Ok(())
}

fn read_ptx(entry: &PtxEntry<'_>, kernels: &mut Vec<Found>) -> Result<()> {
    let text = entry.decode()?;
    for kernel in ptx::kernels(&text).map_err(|error| entry.locate(error))? {
        kernels.push(Found {
            name: kernel.name.clone(),
            target: format!("sm_{}", entry.sm),
            slots: kernel
                .params
                .iter()
                .map(|it| Slot::at(it.place()))
                .collect(),
            evidence: Vec::new(),
            code: Code {
                file: None,
                digest: Sha256::of(kernel.text(&text)),
                entries: Vec::new(),
            },
        });
    }
    Ok(())
}
