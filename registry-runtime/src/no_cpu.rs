//! Stands in for the CPU device without the `cpu` feature, so that generated code still compiles.

/// A package's host builds, which nothing reads.
#[repr(C)]
pub struct HostTable([u8; 0]);

#[derive(Clone, Copy)]
pub(crate) enum HostKernel {}

impl HostTable {
    pub(crate) fn kernel(&'static self, _object: &str, _symbol: &str) -> Option<HostKernel> {
        None
    }

    pub(crate) fn global(&'static self, _object: &str, _name: &str) -> Option<(*mut u8, usize)> {
        None
    }
}

pub(crate) unsafe fn run(
    kernel: HostKernel,
    _grid: [u32; 3],
    _block: [u32; 3],
    _dynamic_lds: u32,
    _args: &[u8],
) -> Result<(), String> {
    match kernel {}
}
