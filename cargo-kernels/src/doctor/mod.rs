//! `cargo kernels doctor`.
