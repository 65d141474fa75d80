//! Crates as users write them, right and wrong, from `Cargo.toml` to a launch.

mod build_errors;
mod families;
mod findings;
mod generated;
mod libraries;
mod lock;
mod manifest;
mod manual;
mod package;
mod prebuilt;
#[cfg(unix)]
mod prebuilt_inputs;
mod rebuilds;
#[cfg(unix)]
mod sccache;
mod signatures;
