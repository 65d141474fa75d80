//! `cargo kernels`: inspects, audits and pins GPU binaries.

mod doctor;
mod inspect;
mod inventory;
mod tensile;

fn main() {}
