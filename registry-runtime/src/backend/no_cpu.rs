//! Stands in for the CPU device without the `cpu` feature.

use registry_model::target::TargetId;

use super::Backend;
use crate::base::{Result, bail};

pub(crate) fn open(_gpu: Option<TargetId>) -> Result<Box<dyn Backend>> {
    bail!(
        Unsupported,
        "the CPU device needs the `cpu` feature of registry-runtime"
    )
}

#[test]
fn the_cpu_device_names_the_feature_that_it_needs() {
    let error = open(None).err().unwrap();
    assert!(
        error
            .to_string()
            .contains("the `cpu` feature of registry-runtime"),
        "{error}"
    );
}
