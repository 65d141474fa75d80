//! `cargo kernels tensile`.
