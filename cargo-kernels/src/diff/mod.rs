//! `cargo kernels diff`.

mod read;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anstyle::Style;
use read::{Content, Side};
use registry_formats::container::{GpuCode, OtherFile};
use registry_model::lock::Lock;
use registry_model::text::{decode, printable};
use registry_model::wording::listing;
use registry_pin::changes::Summary;
use serde::Serialize;

use crate::kernel_pattern::KernelPattern;
use crate::output::style::{DIM, WARNING};
use crate::output::{self, Format, changes, wrapped};
use crate::{Failure, Outcome, files};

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
    /// A code object, bundle, fatbin, cubin, host library, folder or kernels.lock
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
    /// The files whose code differs and was not read.
    unread: &'a [&'a str],
}

#[derive(PartialEq)]
enum Kind {
    Binary,
    Lock,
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
        let wanted = KernelPattern::new(pattern);
        // A pattern may fit only one of the two symbols of a kernel.
        let mut followed = BTreeSet::new();
        for (was, now) in old.summary.successors_in(&new.summary) {
            if wanted.fits(was) || wanted.fits(now) {
                followed.extend([was.to_owned(), now.to_owned()]);
            }
        }
        for side in [&mut old, &mut new] {
            let kernels = &mut side.summary.kernels;
            kernels.retain(|name, _| wanted.fits(name) || followed.contains(name));
        }
        if old.summary.kernels.is_empty() && new.summary.kernels.is_empty() {
            return Err(Failure::new(format_args!(
                "no kernel of either side matches `{}`; `cargo kernels inspect FILE --kernel '*'` \
                 lists those of a binary, and a lock has them under their keys",
                printable(pattern)
            )));
        }
    }
    let changes = old.summary.changes_to(&new.summary);
    let unread = [old.unread_not_in(&new), new.unread_not_in(&old)].concat();
    let missing = Vec::from_iter(old.missing.iter().chain(&new.missing));
    if args.format == Format::Json {
        output::print_json(&DiffJson {
            version: 1,
            changes: changes::rows(&changes),
            unread: &unread,
        })?;
    } else {
        let view = changes::View {
            shows_files: args.old.is_dir() || args.new.is_dir(),
            is_in_full: args.kernel.is_some(),
        };
        let mut text = changes::text_in(&changes, view);
        if !unread.is_empty() {
            text += &format!("{WARNING}? unread code differs{WARNING:#}\n");
            text += &wrapped("    in ", &listing(&unread), DIM);
            let remark = "only its bytes were compared; `cargo kernels inspect` says what it is";
            text += &wrapped("    ", remark, Style::new());
        }
        let changed: BTreeSet<&String> = changes.iter().map(|change| &change.name).collect();
        let names = new.summary.kernels.keys();
        let others = names.filter(|name| !changed.contains(name)).count();
        // Code that was not read may be any kernel's.
        let verdict = if unread.is_empty() && missing.is_empty() {
            "the same"
        } else {
            "with no change in the code that was read"
        };
        let others = output::count(others, "kernel");
        output::print(&format!("{text}{others} {verdict}\n"))?;
    }
    if !missing.is_empty() {
        missing.into_iter().for_each(output::error);
        return Ok(Outcome::CouldNotRun);
    }
    Ok(Outcome::of_check(changes.is_empty() && unread.is_empty()))
}

fn read(path: &Path) -> Result<(Kind, Side), Failure> {
    if path.is_dir() {
        return Ok((Kind::Binary, Side::of_folder(path)?));
    }
    let bytes = files::open(path)?;
    let content = Content::of(path, &bytes)?;
    if let Some(error) = content.missing_archive {
        return Err(Failure::at(path, error));
    }
    let mut side = Side::default();
    if content.has_containers {
        side.add(path, None, content);
        return Ok((Kind::Binary, side));
    }
    if let Ok(text) = decode(&bytes)
        && Lock::is_one(&text)
    {
        side.summary = Summary::of(&Lock::parse(&text).map_err(|error| Failure::at(path, error))?);
        return Ok((Kind::Lock, side));
    }
    let other = OtherFile::of(&bytes);
    let verdict = match other.gpu_code {
        GpuCode::None => "holds no GPU code, and is no kernels.lock",
        _ => "cannot be compared",
    };
    let message = format!("{verdict}: {}", other.description);
    Err(Failure::at(path, message))
}
