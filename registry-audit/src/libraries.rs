//! Finds the vendor libraries whose kernels are replaced, and checks their pins.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use registry_formats::fatbin::{self, Fatbin};
use registry_formats::{Error, container};
use registry_model::digest::Sha256;
use registry_model::lock::{Module, Release};

use crate::binaries::invalid_binary;
use crate::files::{Files, unreadable};
use crate::finding::{Code, Finding, Findings, Severity, Span};
use crate::manifest::DeclaredLibrary;

/// A file of a library that is on this machine.
pub struct LibraryFile<'a> {
    pub library: &'a DeclaredLibrary,
    pub path: String,
    pub span: &'a Span,
}

/// The files of `library` that are on this machine.
pub fn find_files<'a>(
    library: &'a DeclaredLibrary,
    files: &mut Files,
    findings: &mut Findings,
) -> Vec<LibraryFile<'a>> {
    let mut found = Vec::new();
    if let Some(variable) = &library.env
        && let Some(path) = files.variable(variable)
    {
        found.push(LibraryFile {
            library,
            path,
            span: &variable.span,
        });
    }
    // The variable's file is enough for a library that must be there.
    let needs_paths = !library.optional && found.is_empty();
    for glob in &library.paths {
        let paths = if needs_paths {
            files.expand_required(glob, findings)
        } else {
            files.expand(glob)
        };
        for path in paths {
            if needs_paths {
                files.require(&path);
            }
            found.push(LibraryFile {
                library,
                path,
                span: &glob.span,
            });
        }
    }
    if let Some(variable) = library
        .env
        .as_ref()
        .filter(|_| needs_paths && library.paths.is_empty())
    {
        let fix = format!(
            "set it to the file of `{}`, or add `optional = true`",
            library.name
        );
        findings.add(
            Finding::new(
                Code::MissingFile,
                &variable.span,
                format!("`{variable}` is not set"),
            )
            .fix(fix),
        );
    }
    found
}

/// A build's check, whose cost follows the size of the pinned fatbins and not of the library.
pub fn check_pins(
    file: &LibraryFile<'_>,
    pinned: &[Release],
    files: &mut Files,
    findings: &mut Findings,
) {
    let mut opened = match files.open(&file.path) {
        Ok(opened) => opened,
        Err(error) => return findings.add(unreadable(&file.path, file.span, &error)),
    };
    if pinned
        .iter()
        .any(|release| has_pins_in_place(&mut opened, release))
    {
        return;
    }
    let Some(bytes) = files.read_or_report(&file.path, file.span, findings) else {
        return;
    };
    let mut finding = match has_moved_pins(&bytes, pinned) {
        Ok(true) => return,
        Ok(false) => no_fatbin(file, &bytes).unwrap_or_else(|| unpinned(file, pinned)),
        Err(error) => invalid_binary(&file.path, file.span, error),
    };
    // The table comes from the lock, so an optional file cannot make it wrong.
    if file.library.optional {
        finding.severity = Severity::Warning;
    }
    findings.add(finding);
}

pub fn unpinned(file: &LibraryFile<'_>, pinned: &[Release]) -> Finding {
    let message = format!(
        "{} is not a pinned release of `{}`",
        file.path, file.library.name
    );
    let releases: Vec<String> = pinned.iter().map(Release::label).collect();
    Finding::new(Code::UnpinnedRelease, file.span, message)
        .expected(format!(
            "the replaced kernels' fatbins as they are in one of:\n{}",
            releases.join("\n")
        ))
        .found("other bytes, whose kernels may work differently and would not be replaced")
        .fix("check your replacements against this release, then run `cargo kernels accept`")
}

pub fn no_fatbin(file: &LibraryFile<'_>, bytes: &[u8]) -> Option<Finding> {
    if !fatbin::scan(bytes).ok()?.is_empty() {
        return None;
    }
    let message = format!("{} holds no NVIDIA fatbin", file.path);
    Some(
        Finding::new(Code::InvalidBinary, file.span, message).fix(container::describe_other(bytes)),
    )
}

/// Whether `file` has each fatbin of `release` where the lock says. Nothing else is read.
fn has_pins_in_place(file: &mut File, release: &Release) -> bool {
    // Modules that share a fatbin stand together, and it is read once.
    let mut last = None;
    for module in &release.modules {
        let (offset, size, digest) = (
            module.fatbin_offset,
            module.fatbin_size,
            module.fatbin_sha256,
        );
        if last.replace((offset, size, digest)) == Some((offset, size, digest)) {
            continue;
        }
        let Ok(bytes) = read_range(file, offset, size) else {
            return false;
        };
        // Another release seldom has a fatbin just here, and then nothing need be hashed.
        if Fatbin::parse(&bytes).is_err() || Sha256::of(&bytes) != digest {
            return false;
        }
    }
    true
}

fn read_range(file: &mut File, offset: u64, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether `bytes` have all the fatbins of one of `releases`, wherever they lie.
fn has_moved_pins(bytes: &[u8], releases: &[Release]) -> Result<bool, Error> {
    let modules = releases.iter().flat_map(|release| &release.modules);
    let sizes = Vec::from_iter(modules.map(|module| module.fatbin_size));
    let mut digests = Vec::new();
    for fatbin in fatbin::scan(bytes)? {
        if sizes.contains(&(fatbin.bytes.len() as u64)) {
            digests.push(Sha256::of(fatbin.bytes));
        }
    }
    let is_here = |module: &Module| digests.contains(&module.fatbin_sha256);
    Ok(releases
        .iter()
        .any(|release| release.modules.iter().all(is_here)))
}
