#include <hip/hip_runtime.h>

// This file is built with -ffast-math, which lets the compiler assume that there is no NaN.
extern "C" __global__ void finds_nan(const float* in, int* out) {
    float value = *in;
    *out = value != value ? 1 : 2;
}
