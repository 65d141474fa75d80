// What we leave out of the functions that every CUDA source sees.
#pragma once

#include <kernel_registry/left_out/mark.h>

extern "C" __device__ inline void* __hip_malloc(size_t) { kernel_registry::left_out::heap(); }
extern "C" __device__ inline void* __hip_free(void*) { kernel_registry::left_out::heap(); }

// Clang's own <new>, where it is used, has these call `malloc` and `free`.
#if !defined(__CLANG_CUDA_WRAPPERS_NEW)
__device__ inline void* operator new(size_t) { kernel_registry::left_out::heap(); }
__device__ inline void* operator new[](size_t) { kernel_registry::left_out::heap(); }
__device__ inline void operator delete(void*) noexcept { kernel_registry::left_out::heap(); }
__device__ inline void operator delete[](void*) noexcept { kernel_registry::left_out::heap(); }
__device__ inline void operator delete(void*, size_t) noexcept { kernel_registry::left_out::heap(); }
__device__ inline void operator delete[](void*, size_t) noexcept { kernel_registry::left_out::heap(); }
#endif

KERNEL_REGISTRY_LEFT_OUT(ptx_address, size_t, __cvta_generic_to_constant)
KERNEL_REGISTRY_LEFT_OUT(ptx_address, size_t, __cvta_generic_to_global)
KERNEL_REGISTRY_LEFT_OUT(ptx_address, size_t, __cvta_generic_to_local)
KERNEL_REGISTRY_LEFT_OUT(ptx_address, size_t, __cvta_generic_to_shared)
KERNEL_REGISTRY_LEFT_OUT(ptx_address, void*, __cvta_constant_to_generic)
KERNEL_REGISTRY_LEFT_OUT(ptx_address, void*, __cvta_global_to_generic)
KERNEL_REGISTRY_LEFT_OUT(ptx_address, void*, __cvta_local_to_generic)
KERNEL_REGISTRY_LEFT_OUT(ptx_address, void*, __cvta_shared_to_generic)

#define KERNEL_REGISTRY_TEXELS(name)                                                               \
    template <class Texel = void, class... Args> __device__ Texel name(Args...) { kernel_registry::left_out::textures(); }
KERNEL_REGISTRY_TEXELS(tex1D) KERNEL_REGISTRY_TEXELS(tex2D) KERNEL_REGISTRY_TEXELS(tex3D)
KERNEL_REGISTRY_TEXELS(tex1DLod) KERNEL_REGISTRY_TEXELS(tex2DLod) KERNEL_REGISTRY_TEXELS(tex3DLod)
KERNEL_REGISTRY_TEXELS(tex1DLayered) KERNEL_REGISTRY_TEXELS(tex2DLayered) KERNEL_REGISTRY_TEXELS(texCubemap)
KERNEL_REGISTRY_TEXELS(tex1Dfetch) KERNEL_REGISTRY_TEXELS(tex2Dgather)
KERNEL_REGISTRY_TEXELS(surf1Dread) KERNEL_REGISTRY_TEXELS(surf2Dread) KERNEL_REGISTRY_TEXELS(surf3Dread)
KERNEL_REGISTRY_TEXELS(surf1Dwrite) KERNEL_REGISTRY_TEXELS(surf2Dwrite) KERNEL_REGISTRY_TEXELS(surf3Dwrite)
#undef KERNEL_REGISTRY_TEXELS
