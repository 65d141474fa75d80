//! What `registry-build` does when it has only the lock's word for types.

use std::path::Path;

use crate::check::{self, Checked};
use crate::facts::Facts;
use crate::files::Files;
use crate::package::{self, Location, Package};
use crate::verify::{self, verify};
use crate::{Error, Report, generated, handover};

/// Verifies the binaries, checks the declarations, and leaves the record for the macro.
pub fn build(location: &Location) -> Result<Report, Error> {
    package::run(location, |package, files| {
        let (facts, mut checked) = verify_and_check(package, files);
        handover::write(package, files, &facts, &mut checked)?;
        Ok(checked)
    })
}

/// A build on docs.rs, where the lock stands in for the binaries.
pub fn docs(location: &Location) -> Result<Report, Error> {
    package::run(location, |package, files| {
        if let Some(finding) = verify::unusable_lock(package) {
            return Ok(Checked::refused(finding.into()));
        }
        generated::declare_pinned_matches(package);
        let mut facts = Facts::of_the_lock(package);
        facts.findings.append(generated::give_pinned_args(package));
        let mut checked = check::declarations(package, &mut facts);
        handover::write(package, files, &facts, &mut checked)?;
        Ok(checked)
    })
}

/// Makes the checks of [`build`] on the package in `root`, and writes nothing.
pub fn check_with_no_build(root: &Path) -> Result<Report, Error> {
    package::run(&Location::new(root, root), |package, files| {
        Ok(verify_and_check(package, files).1)
    })
}

fn verify_and_check(package: &mut Package, files: &mut Files) -> (Facts, Checked) {
    match verify(package, files) {
        Ok(mut facts) => {
            let checked = check::all(package, files, &mut facts);
            (facts, checked)
        }
        Err(findings) => (Facts::default(), Checked::refused(findings)),
    }
}
