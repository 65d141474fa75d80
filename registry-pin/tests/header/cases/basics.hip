// Calls the functions that need no device libraries. The program prints the same with HIP's header.
#include "show.h"

#include "atomics.h"
#include "collective.h"
#include "half.h"
#include "scalars.h"
#include "vectors.h"

__device__ void cases_for_one_thread() {
    bits();
    math();
    math_types();
    halves();
    vectors();
    atomics();
    qualifiers();
}

__device__ void cases_for_a_block() {
    indices();
    barriers();
    votes();
    shuffles();
}

// Our header gets no device libraries here, so these stand in for theirs with either header.
extern "C" __device__ float __ocml_pow_f32(float x, float y) { return __builtin_exp2f(y * __builtin_log2f(x)); }
extern "C" __device__ float __ocml_pown_f32(float x, int y) { return y == 3 ? x * x * x : __ocml_pow_f32(x, y); }
