//! `cargo kernels inspect`.
