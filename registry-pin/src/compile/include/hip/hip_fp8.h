// Stands in for ROCm's header of this name. All four formats work on every GPU.
#pragma once

#include <kernel_registry/fp8.h>

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };

#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 1

KERNEL_REGISTRY_FP8_TYPES(__hip, e4m3, __HIP_E4M3)
KERNEL_REGISTRY_FP8_TYPES(__hip, e5m2, __HIP_E5M2)
KERNEL_REGISTRY_FP8_TYPES(__hip, e4m3_fnuz, __HIP_E4M3_FNUZ)
KERNEL_REGISTRY_FP8_TYPES(__hip, e5m2_fnuz, __HIP_E5M2_FNUZ)
KERNEL_REGISTRY_FP8_FUNCTIONS(__hip)
