// Calls every function of our header. The program prints the same with HIP's header.
#include "show.h"

#include "atomics.h"
#include "collective.h"
#include "half.h"
#include "scalars.h"
#include "vectors.h"

extern "C" __device__ __attribute__((used)) void cases_for_one_thread() {
    bits();
    math();
    math_types();
    halves();
    vectors();
    atomics();
    qualifiers();
}

extern "C" __device__ __attribute__((used)) void cases_for_a_block() {
    indices();
    barriers();
    votes();
    shuffles();
}

#if defined(__HIP__)
// These stand in for parts of the device libraries that use instructions which machine.cpp lacks.
extern "C" {
__device__ int block_sum(int value);
__device__ int block_threads();
__device__ float host_powf(float x, float y);

__device__ int __ockl_wgred_add_i32(int value) { return block_sum(value); }
__device__ int __ockl_wgred_and_i32(int value) { return block_sum(value) == block_threads(); }
__device__ int __ockl_wgred_or_i32(int value) { return block_sum(value) != 0; }
__device__ float __ocml_pow_f32(float x, float y) { return host_powf(x, y); }
__device__ float __ocml_pown_f32(float x, int y) { return host_powf(x, y); }
}
#endif
