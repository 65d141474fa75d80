//! `#[derive(KernelArg)]`.
