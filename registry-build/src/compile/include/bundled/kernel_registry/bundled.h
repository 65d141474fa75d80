// Comes before a source that has `headers`. It adds to <hip/hip_runtime.h> the rest of what HIP's has
// for device code.
#pragma once

#include <hip/hip_runtime.h>

#include <float.h>
#include <limits.h>
#include <limits>
#include <stdint.h>
#include <string.h>

namespace kernel_registry {

// Where CUDA and HIP give one name two meanings, this chooses between them.
#if defined(KERNEL_REGISTRY_CUDA)
constexpr bool is_cuda = true;
#else
constexpr bool is_cuda = false;
#endif

} // namespace kernel_registry

// As a template, a function gives way to one that a source defines for itself.
#define KERNEL_REGISTRY_FUNCTION template <class = void> __host__ __device__

#include <kernel_registry/macros.h>

#include <kernel_registry/conversions.h>
#include <kernel_registry/dot_products.h>
#include <kernel_registry/integers.h>
#include <kernel_registry/masked.h>
#include <kernel_registry/memory.h>
#include <kernel_registry/system.h>

#include <assert.h>
