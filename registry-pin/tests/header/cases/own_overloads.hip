// What a source may say that would clash with a plain copy of HIP's overloads and result types.
#include <hip/hip_fp16.h>

struct Own {};

namespace before_its_own {
__device__ uint2 narrowed(int x) { return {__ffs(x), __ffsll(x)}; }
}

__device__ Own __hadd(int, int);
__device__ Own __ffs(unsigned);
__device__ Own operator+(__half);
__device__ Own operator<=(__half, __half);
__device__ Own operator>=(const __half&, const __half&);
__device__ Own __shfl(short, int);
__device__ Own atomicAdd(double*, double);
__device__ Own min(unsigned, int);

__device__ void each_call_finds_the_sources_own(__half a, short s, double* sum) {
    Own results[] = {__hadd(1, 2), __hadd(s, s), __ffs(1u),         +a,        a <= a,
                     a >= a,       __shfl(s, 0), atomicAdd(sum, 1.0), min(1u, 2)};
}
