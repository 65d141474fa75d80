//! Checks that `cargo package` would include every file that a build needs.

use std::collections::BTreeSet;

use registry_model::wording::listing;

use crate::files::Files;
use crate::finding::{Finding, Findings, Severity};
use crate::package::Package;

/// What `cargo package` would include, and how bad it is if something is left out.
#[derive(Debug, Clone)]
pub(crate) struct Packaging {
    pub files: BTreeSet<String>,
    pub severity: Severity,
}

pub(crate) fn packaging(package: &Package, files: &Files, packaging: &Packaging) -> Findings {
    let mut findings = package.new_findings();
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
            Finding::new("not-packaged", &package.manifest.span, message)
                .found(listing(left_out))
                .fix(fix)
                .severity(packaging.severity),
        );
    }
    findings
}
