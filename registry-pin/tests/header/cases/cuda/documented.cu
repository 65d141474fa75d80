// What `headers = "cuda"` adds or changes, against CUDA's documentation.
#include "../hip/show_more.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda.h>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda_fp8.h>
#include <cuda_runtime.h>
#include <math_constants.h>

#include "../documented.h"
#include "../groups.h"

#include "float16.h"
#include "numbers.h"
#include "simd.h"

__device__ int plus_one(const __grid_constant__ int x) { return x + 1; }

__device__ void macros() {
#if !defined(__CUDACC__) || defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) || defined(HIP_VERSION) || defined(__NVCC__)
#error "this would take a branch that is not for plain CUDA"
#endif
    IS(800, __CUDA_ARCH__) IS(CUDA_VERSION, CUDART_VERSION) IS(2, plus_one(1))
    IS(CUDA_VERSION, __CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10 + __CUDACC_VER_BUILD__)
    enum { two = 2 };
    IS(2u, min(3u, two)) IS(3u, max(3u, two)) IS(3u, max(3u, 2u)) IS(2u, min(3u, 2u))
    IS(2, +min(short(3), short(2))) IS(3, +max(short(3), short(2)))
    TRUE(cuda::std::is_same_v<cuda::std::uint8_t, unsigned char>)
    // The other cases hold HIP's constants against its own header.
    IS(HIP_INF_F, CUDART_INF_F) IS(HIP_NAN_F, CUDART_NAN_F) IS(HIP_MIN_DENORM_F, CUDART_MIN_DENORM_F)
    IS(HIP_MAX_NORMAL_F, CUDART_MAX_NORMAL_F) IS(HIP_NEG_ZERO_F, CUDART_NEG_ZERO_F) IS(HIP_ZERO_F, CUDART_ZERO_F)
    IS(HIP_ONE_F, CUDART_ONE_F) IS(HIP_INF, CUDART_INF) IS(HIP_NAN, CUDART_NAN) IS(HIP_PI, CUDART_PI)
    IS(HIP_PI_F, CUDART_PI_F) IS(HIP_PIO2, CUDART_PIO2) IS(HIP_PIO2_F, CUDART_PIO2_F) IS(HIP_PIO4, CUDART_PIO4)
    IS(HIP_PIO4_F, CUDART_PIO4_F) IS(HIP_SQRT_TWO, CUDART_SQRT_TWO) IS(HIP_SQRT_TWO_F, CUDART_SQRT_TWO_F)
    IS(HIP_SQRT_HALF, CUDART_SQRT_HALF) IS(HIP_SQRT_HALF_F, CUDART_SQRT_HALF_F) IS(HIP_L2E, CUDART_L2E)
    IS(HIP_L2E_F, CUDART_L2E_F) IS(HIP_LN2, CUDART_LN2) IS(HIP_LN2_F, CUDART_LN2_F) IS(HIP_LNT, CUDART_LNT)
    IS(HIP_LNT_F, CUDART_LNT_F)
    IS(HIPRT_ZERO_FP16, CUDART_ZERO_FP16) IS(HIPRT_NEG_ZERO_FP16, CUDART_NEG_ZERO_FP16)
    IS(HIPRT_MIN_DENORM_FP16, CUDART_MIN_DENORM_FP16) IS(HIPRT_ONE_FP16, CUDART_ONE_FP16)
    IS(HIPRT_MAX_NORMAL_FP16, CUDART_MAX_NORMAL_FP16) IS(HIPRT_INF_FP16, CUDART_INF_FP16)
    IS(HIPRT_NAN_FP16, CUDART_NAN_FP16) IS(HIPRT_ZERO_BF16, CUDART_ZERO_BF16)
    IS(HIPRT_NEG_ZERO_BF16, CUDART_NEG_ZERO_BF16) IS(HIPRT_MIN_DENORM_BF16, CUDART_MIN_DENORM_BF16)
    IS(HIPRT_ONE_BF16, CUDART_ONE_BF16) IS(HIPRT_MAX_NORMAL_BF16, CUDART_MAX_NORMAL_BF16)
    IS(HIPRT_INF_BF16, CUDART_INF_BF16) IS(HIPRT_NAN_BF16, CUDART_NAN_BF16)
}

// The layouts are compared with NVIDIA's in values.cu.
template <class Vector, class = void> constexpr bool has_product = false;
template <class Vector> constexpr bool has_product<Vector, std::void_t<decltype(Vector() * Vector())>> = true;

template <class Complex, class = std::enable_if_t<std::is_same_v<Complex, double2>>>
__device__ Complex operator*(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }

__device__ void vectors() {
    IS(false, has_product<float2>) IS(make_double2(-5, 10), make_double2(hidden(1), 2) * make_double2(3, 4))
    IS(dim3(2, 3, 4), dim3(make_uint3(2, 3, 4))) IS((signed char)-1, make_char1(-1).x)
}

__device__ void cases_for_one_thread() {
    vectors();
    documented_for_one_thread();
    macros();
    float16s();
    fp8s();
    integers();
    math();
    memory();
    simd();
}

// A warp has 32 lanes, so with waves of 64 the block has four.
__device__ void cases_for_a_block() {
    documented_for_a_block<unsigned>();
    contended_atomics();
    groups<unsigned, unsigned long long>();
    const int thread = thread_number();
    const int lane = thread % 32;
    const int first = thread - lane;
    IS(32, +warpSize) IS(~0u, __activemask()) IS(1u << first / 32, __ballot(lane == first / 32))
    IS(int(first == 32), __any_sync(~0u, thread == 40)) IS(int(first != 32), __all_sync(~0u, thread != 40))
    IS(first + 3, __shfl_sync(~0u, thread, 3)) IS(first + 3, __shfl_sync(~0u, thread, 35)) IS(first + 31, __shfl_sync(~0u, thread, -1))
    IS(thread / 8 * 8 + 1, __shfl_sync(~0u, thread, 9, 8))
    IS(lane < 5 ? thread : thread - 5, __shfl_up_sync(~0u, thread, 5))
    IS(lane > 26 ? thread : thread + 5, __shfl_down_sync(~0u, thread, 5))
    IS(lane % 8 > 2 ? thread : thread + 5, __shfl_down_sync(~0u, thread, 5, 8))
    IS(thread ^ 16, __shfl_xor_sync(~0u, thread, 16)) IS(thread, __shfl_xor_sync(~0u, thread, 32))
    IS(lane & 8 ? thread ^ 8 : thread, __shfl_xor_sync(~0u, thread, 8, 8))
    __syncwarp(~0u);
}
