//! Audits GPU binaries against `Cargo.toml` and `kernels.lock`, from a build script.
//!
//! ```no_run
//! // in `main` of build.rs
//! registry_build::audit();
//! ```
//!
//! `registry_runtime::kernel_registry!()` then turns what was audited into typed launch functions.
//!
//! The `cpu` feature keeps line tables, so that the reports of `Device::cpu()` name a line of source.
//!
//! Items that this documentation hides serve `cargo kernels`, and may change in any release.

#![deny(unsafe_code)]

mod audit;
mod check;
#[doc(hidden)]
pub mod compile;
mod drift;
mod error;
mod files;
mod finding;
mod generate;
mod handover;
mod letter_case;
mod line_tables;
mod manifest;
mod observe;
mod operation;
mod package;
mod pin;
mod report;
mod struct_limits;
#[doc(hidden)]
pub mod triton;

pub use audit::Audit;
pub use error::{Error, ErrorKind};
pub use finding::{Finding, Severity};
pub use report::Report;

/// What `cargo kernels` needs to run an [`Operation`](internal::Operation) and show its result.
/// It is not part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::drift::{Cause, SiteGroup, causes, site_groups};
    pub use crate::files::write_atomically;
    pub use crate::finding::{WIDTH, side_by_side, wrap};
    pub use crate::operation::Operation;
}

/// Audits the package that is being built, and fails the build if anything is wrong.
///
/// This tells Cargo which files to watch, which ends its default of running the build script after
/// any change. Other code in the same script must print its own `cargo::rerun-if-changed` lines.
pub fn audit() {
    match Audit::from_env().and_then(|audit| audit.run()) {
        Ok(report) => report.emit(),
        Err(error) => {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }
}
