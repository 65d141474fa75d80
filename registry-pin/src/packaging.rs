//! Checks that `cargo package` would include every file that a build needs, and no vendor's library.

use std::collections::BTreeSet;
use std::env;

use registry_model::glob;
use registry_model::wording::listing;

use registry_audit::files::Files;
use registry_audit::finding::{Code, Finding, Findings, Severity};
use registry_audit::manifest::DeclaredLibrary;
use registry_audit::package::Package;

/// What `cargo package` would include, and how bad it is if something is left out.
#[derive(Debug, Clone)]
pub struct Packaging {
    pub files: BTreeSet<String>,
    pub severity: Severity,
}

pub(crate) fn check(package: &Package, files: &Files, packaging: &Packaging) -> Findings {
    let mut findings = Findings::default();
    let mut left_out = Vec::new();
    for path in files
        .required()
        .iter()
        .filter(|path| files.path(path).exists())
    {
        if packaging.files.contains(path) {
            findings.pass(
                "package",
                path.clone(),
                "packaged".into(),
                "packaged".into(),
            );
        } else {
            left_out.push(path);
        }
    }
    if !left_out.is_empty() {
        let message = "`cargo package` would leave out files that the build needs";
        let fix = "keep them inside the package, and out of `.gitignore` and `exclude`, or list \
                   them in `include`\n\
                   what cannot be shipped can be an `optional` library, or a kernel with \
                   `embed = false`";
        findings.add(
            Finding::new(Code::NotPackaged, &package.manifest.span, message)
                .found(listing(left_out))
                .fix(fix)
                .severity(packaging.severity),
        );
    }
    for library in &package.manifest.libraries {
        if library.optional {
            findings
                .list
                .extend(packaged_library(library, files, packaging));
        }
    }
    findings
}

/// A library is `optional` as a rule because it may not be passed on.
fn packaged_library(
    library: &DeclaredLibrary,
    files: &Files,
    packaging: &Packaging,
) -> Option<Finding> {
    let from_variable = library
        .env
        .as_ref()
        .and_then(|name| env::var(&name.value).ok());
    let from_variable = from_variable.and_then(|path| files.path(&path).canonicalize().ok());
    let mut included = Vec::new();
    for path in &packaging.files {
        let is_listed = library.paths.iter().any(|glob| glob::matches(glob, path));
        if is_listed
            || from_variable.is_some() && files.path(path).canonicalize().ok() == from_variable
        {
            included.push(path);
        }
    }
    if included.is_empty() {
        return None;
    }
    let name = &library.name;
    let message = format!("`cargo package` would include the optional library `{name}`");
    let fix = "no build needs it: list it in the package's `exclude`, or leave it out of `include`\n\
               if it is yours to publish, remove `optional = true`";
    Some(
        Finding::new(Code::PackagedLibrary, &name.span, message)
            .found(listing(included))
            .fix(fix)
            .severity(Severity::Warning),
    )
}
