//! Kernels with the same names as those of `test-sources`.

registry_runtime::kernel_registry!();
