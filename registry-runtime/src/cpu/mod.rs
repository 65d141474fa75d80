//! Runs host builds of HIP kernels.
