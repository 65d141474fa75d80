// Where CUDA's math has more than HIP's, or means something else.
#pragma once

namespace kernel_registry::in_cuda {

// A NaN gives zero.
__device__ inline float saturate(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

} // namespace kernel_registry::in_cuda

#define __saturatef kernel_registry::in_cuda::saturate

#define KERNEL_REGISTRY_OF_ONE_TYPE(start, Type)                                                   \
    KERNEL_REGISTRY_FUNCTION Type start##min(Type a, Type b) { return a < b ? a : b; }             \
    KERNEL_REGISTRY_FUNCTION Type start##max(Type a, Type b) { return a > b ? a : b; }
KERNEL_REGISTRY_OF_ONE_TYPE(u, unsigned)
KERNEL_REGISTRY_OF_ONE_TYPE(ll, long long)
KERNEL_REGISTRY_OF_ONE_TYPE(ull, unsigned long long)
#undef KERNEL_REGISTRY_OF_ONE_TYPE

// Given a float, HIP's functions of these names work on a double.
#define KERNEL_REGISTRY_FOR_A_FLOAT(name)                                                          \
    template <class Type, std::enable_if_t<std::is_same_v<Type, float>, int> = 0>                  \
    __device__ float name(Type x) { return name##f(x); }
KERNEL_REGISTRY_FOR_A_FLOAT(rsqrt)
KERNEL_REGISTRY_FOR_A_FLOAT(rcbrt)
KERNEL_REGISTRY_FOR_A_FLOAT(exp10)
KERNEL_REGISTRY_FOR_A_FLOAT(sinpi)
KERNEL_REGISTRY_FOR_A_FLOAT(cospi)
KERNEL_REGISTRY_FOR_A_FLOAT(erfinv)
KERNEL_REGISTRY_FOR_A_FLOAT(erfcinv)
KERNEL_REGISTRY_FOR_A_FLOAT(erfcx)
KERNEL_REGISTRY_FOR_A_FLOAT(normcdf)
KERNEL_REGISTRY_FOR_A_FLOAT(normcdfinv)
KERNEL_REGISTRY_FOR_A_FLOAT(cyl_bessel_i0)
KERNEL_REGISTRY_FOR_A_FLOAT(cyl_bessel_i1)
#undef KERNEL_REGISTRY_FOR_A_FLOAT
template <class = void> __device__ void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
template <class = void> __device__ void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
