//! Kernels with rich types, and their Rust twins.
