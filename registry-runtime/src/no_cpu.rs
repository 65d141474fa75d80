//! Stands in for the CPU device without the `cpu` feature, so that generated code still compiles.

use std::convert::Infallible;

/// A package's host builds, which nothing reads.
#[repr(C)]
pub struct HostTable([u8; 0]);

#[derive(Clone, Copy)]
pub(crate) enum HostModule {}

#[derive(Clone, Copy)]
pub(crate) enum HostKernel {}

impl HostTable {
    pub(crate) fn module(&'static self, _path: &str) -> Option<HostModule> {
        None
    }
}

impl HostModule {
    pub fn kernel(self, _symbol: &str) -> Option<HostKernel> {
        match self {}
    }

    pub fn variable(self, _symbol: &str) -> Option<(*mut u8, usize)> {
        match self {}
    }
}

impl HostKernel {
    pub unsafe fn run(self, _: [u32; 3], _: [u32; 3], _: u32, _: &[u8]) -> Result<(), Infallible> {
        match self {}
    }
}

#[test]
fn the_cpu_device_names_the_feature_that_it_needs() {
    let error = crate::Device::cpu().unwrap_err();
    assert!(
        error
            .to_string()
            .contains("the `cpu` feature of registry-runtime"),
        "{error}"
    );
}
