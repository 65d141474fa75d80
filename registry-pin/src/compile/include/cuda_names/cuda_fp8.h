// Stands in for CUDA's header of this name.
#pragma once

#include <cuda_bf16.h>
#include <kernel_registry/fp8.h>

enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };

KERNEL_REGISTRY_FP8_TYPES(__nv, e4m3, __NV_E4M3)
KERNEL_REGISTRY_FP8_TYPES(__nv, e5m2, __NV_E5M2)
KERNEL_REGISTRY_FP8_FUNCTIONS(__nv)
