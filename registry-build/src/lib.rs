//! Audits GPU binaries against `Cargo.toml` and `kernels.lock`, from a build script.
//!
//! ```no_run
//! // in `main` of build.rs
//! registry_build::audit();
//! ```
//!
//! `registry_runtime::kernel_registry!()` then turns what was audited into typed launch functions.
//!
//! | Feature | What it adds |
//! |---|---|
//! | `pin`, a default | compiling sources, `lock = false`, and reading a lock of format 1. Without it this crate compiles faster, and takes types from the lock |
//! | `cpu` | line tables, so that the reports of `Device::cpu()` name a line of source |

#![forbid(unsafe_code)]

mod audit;
mod report;

pub use audit::Audit;
pub use registry_audit::finding::{Finding, Severity};
pub use registry_audit::{Error, ErrorKind};
pub use report::Report;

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
