// The release of HIP that these headers follow.
#pragma once

// Clang includes this file by itself, and a CUDA source must not take itself for a HIP source.
#if !defined(KERNEL_REGISTRY_CUDA)
#define HIP_VERSION_MAJOR 7
#define HIP_VERSION_MINOR 2
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 70200000
#endif
