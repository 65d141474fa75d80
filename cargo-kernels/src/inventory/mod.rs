//! `cargo kernels inventory`.
