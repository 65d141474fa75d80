//! Stands in for the CPU device without the `cpu` feature, so that generated code still compiles.

use super::Backend;
use crate::base::{Result, bail};

/// A package's host builds, which nothing reads.
#[repr(C)]
pub struct HostTable([u8; 0]);

pub(crate) fn open() -> Result<Box<dyn Backend>> {
    bail!(
        Unsupported,
        "the CPU device needs the `cpu` feature of registry-runtime"
    )
}

#[test]
fn the_cpu_device_names_the_feature_that_it_needs() {
    let error = open().err().unwrap();
    assert!(
        error
            .to_string()
            .contains("the `cpu` feature of registry-runtime"),
        "{error}"
    );
}
