//! The procedural macros of kernel-registry. Use them through `registry-runtime`.

#![forbid(unsafe_code)]

mod checks;
mod derive;
