//! Crates as users write them, right and wrong, from `Cargo.toml` to a launch.

mod advice;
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
mod rebuilds;
#[cfg(unix)]
mod sccache;
mod signatures;
