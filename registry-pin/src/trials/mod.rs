//! Tries the promise of each safe launch on the CPU device. A trial can refute a promise, and never
//! prove it.
//!
//! `inputs` are what a caller can choose, and a `call` has a value for each. `search` picks calls,
//! `repair` fits them to the conditions, `run` makes them, and `promises` does that for a package.
//!
//! Only the command has the feature `trials`, as no build should have to compile the interpreter.

#[cfg(feature = "trials")]
mod call;
#[cfg(feature = "trials")]
mod contents;
#[cfg(feature = "trials")]
mod inputs;
#[cfg(feature = "trials")]
mod promises;
#[cfg(feature = "trials")]
mod repair;
#[cfg(feature = "trials")]
mod run;
#[cfg(feature = "trials")]
mod search;
mod tally;

#[cfg(feature = "trials")]
pub(crate) use promises::try_promises;
pub use tally::{Tally, Trials};

/// A build script tries nothing, also where it audits with no build.
#[cfg(not(feature = "trials"))]
pub(crate) fn try_promises(
    _: &registry_audit::package::Package,
    _: &mut registry_audit::files::Files,
    _: &registry_audit::facts::Facts,
    _: &mut registry_audit::check::Checked,
) -> Vec<Trials> {
    Vec::new()
}
