//! What every step of one audit shares.

use std::path::Path;

use crate::files::Files;
use crate::finding::{Finding, Severity, Span};
use crate::lock::Lock;
use crate::manifest::{At, Kernel, Manifest};

/// What an audit is run for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A build: it reads no more than the pins need, and writes the record.
    Build,
    /// A build on docs.rs: it reads only the manifest and the lock.
    Docs,
    /// `cargo kernels audit`: it reads everything and writes nothing.
    Audit,
    /// `cargo kernels accept`: it writes the lock.
    Accept {
        /// Whether to drop pins of files that are not there.
        prune: bool,
    },
    /// `cargo kernels build`: it writes the prebuilt objects and the lock.
    Prebuild,
}

impl Purpose {
    pub(crate) fn writes_lock(self) -> bool {
        matches!(self, Self::Accept { .. } | Self::Prebuild)
    }

    pub(crate) fn is_in_cargo(self) -> bool {
        matches!(self, Self::Build | Self::Docs)
    }

    pub(crate) fn prunes(self) -> bool {
        self == Self::Accept { prune: true }
    }
}

/// One comparison that came out right.
#[derive(Debug, Clone)]
pub struct Check {
    /// What kind of thing was compared.
    pub topic: &'static str,
    /// Which one.
    pub case: String,
    /// What the manifest or the lock says.
    pub expected: String,
    /// What the binary says.
    pub observed: String,
}

pub(crate) struct Context<'a> {
    pub manifest: &'a Manifest,
    /// The lock that is there; empty if there is none.
    pub pinned: &'a Lock,
    pub purpose: Purpose,
    pub work_dir: &'a Path,
    pub files: Files,
    pub findings: Vec<Finding>,
    pub passed: Vec<Check>,
}

impl Context<'_> {
    pub fn report(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Reports a finding that `kernel`'s `allow` may waive.
    pub fn report_for(&mut self, kernel: &Kernel, finding: Finding) {
        let is_waived = kernel.allow.iter().any(|code| code.value == finding.code);
        self.report(if is_waived {
            finding.severity(Severity::Waived)
        } else {
            finding
        });
    }

    pub fn pass(&mut self, topic: &'static str, case: String, expected: String, observed: String) {
        self.passed.push(Check {
            topic,
            case,
            expected,
            observed,
        });
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// The files that `glob` matches. No match is a finding.
    pub fn expand_required(&mut self, glob: &At<String>) -> Vec<String> {
        let paths = self.files.expand(glob);
        if paths.is_empty() {
            let fix = match self.files.path(glob).is_dir() {
                true => format!(
                    "it is a folder; name its files, as in `{}/*`",
                    glob.trim_end_matches('/')
                ),
                false => {
                    "paths start at the package's folder; correct it, or put the file there".into()
                }
            };
            self.report(
                Finding::new(
                    "missing-file",
                    &glob.span,
                    format!("no file matches `{glob}`"),
                )
                .fix(fix),
            );
        }
        paths
    }

    /// The content of a file, or `None` after a finding at `span`.
    pub fn read(&mut self, path: &str, span: &Span) -> Option<Vec<u8>> {
        let bytes = self.files.read(path);
        bytes
            .map_err(|error| self.report(unreadable(path, span, error)))
            .ok()
    }
}

pub(crate) fn unreadable(path: &str, span: &Span, error: std::io::Error) -> Finding {
    Finding::new("unreadable-file", span, format!("cannot read {path}"))
        .found(error.to_string())
        .fix("check that the file is there, whole, and readable")
}
