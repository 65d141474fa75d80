#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cstdint>

// Each thread records all twelve of its coordinates, after a barrier that it must keep them across.
extern "C" __global__ void coordinates(uint32_t* out) {
    __syncthreads();
    const dim3 all[] = {threadIdx, blockIdx, blockDim, gridDim};
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out += 12 * (block * blockDim.x * blockDim.y * blockDim.z + thread);
    for (dim3 each : all) *out++ = each.x, *out++ = each.y, *out++ = each.z;
}

struct Line {
    uint8_t steps;
    double slope;
    int16_t offsets[3];
};

// Each thread changes its own copy of the struct.
extern "C" __global__ void by_value(int8_t sign, Line line, bool twice, double* out) {
    line.slope *= twice ? 2 : 1;
    out[threadIdx.x] = sign * (line.slope * line.steps + line.offsets[threadIdx.x]);
}

namespace shapes {

enum class Order { Rising, Falling };

template <Order order, int Step, class T> __global__ void ramp(T* out) {
    out[threadIdx.x] = (order == Order::Rising ? Step : -Step) * int(threadIdx.x);
}

template __global__ void ramp<Order::Falling, 3>(long long*);

__global__ void fill(int* out) { out[threadIdx.x] = 1; }
__global__ void fill(float* out) { out[threadIdx.x] = 2; }

} // namespace shapes

struct Nothing {};

template <bool Twice, int Offset, class Vector, class Scalar>
__global__ void spelt_oddly(Nothing, Vector v, Scalar s, float* __restrict__ out) {
    *out = (Twice ? 2 : 1) * v.y + float(s) + Offset;
}

template __global__ void spelt_oddly<true, -5>(Nothing, float2, _Float16, float*);

__global__ void no_arguments() {}

__device__ unsigned tickets = 100;
__constant__ float weights[3] = {1, 2, 3};

extern "C" __global__ void use_variables(float* out) {
    out[threadIdx.x] = weights[threadIdx.x] * atomicAdd(&tickets, 1);
}

extern "C" __global__ void read_tickets(unsigned* out) { *out = tickets; }

// Both arrays are the same memory, and the static one is not.
extern __shared__ unsigned words[];

extern "C" __global__ void both_kinds_of_shared(unsigned count, unsigned* out) {
    extern __shared__ unsigned same_words[];
    __shared__ unsigned fixed;
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) words[i] = i;
    if (threadIdx.x == 0) fixed = 1000000;
    __syncthreads();
    out[threadIdx.x] = fixed + same_words[count - 1 - threadIdx.x];
}

// An overload of the user's own must not hide the one that it calls.
__device__ float2 fabsf(float2 v) { return make_float2(fabsf(v.x), fabsf(v.y)); }

extern "C" __global__ void vectors(float4* data) {
    float4 v = data[threadIdx.x];
    float2 size = fabsf(make_float2(v.x, v.y));
    v += 2 * make_float4(size.x, size.y, 1, 0);
    data[threadIdx.x] = -v / 4.0f;
}

extern "C" __global__ void halves(const float* in, unsigned short* out) {
    __half x = __float2half(in[threadIdx.x]);
    __half2 pair = __hmul2(__halves2half2(x, x + x), __float2half2_rn(3));
    out[threadIdx.x] = __half_as_ushort(__hsub(__high2half(pair), __low2half(pair)));
}

extern "C" __global__ void math(float x, float* out) {
    const float results[] = {sqrtf(x), rsqrtf(x), expf(x),        __expf(x),     logf(x),
                             log2f(x), __sinf(x), floorf(x),      fmaf(x, x, 1), min(x, 1.0f),
                             sqrt(x),  exp2f(x),  __saturatef(x), std::fabs(-x)};
    for (float result : results) *out++ = result;
}

extern "C" __global__ void bits(unsigned x, unsigned* out) {
    const unsigned results[] = {__popc(x), unsigned(__clz(x)), __ffs(int(x)), __brev(x), __umulhi(x, x),
                                __float_as_uint(float(x))};
    for (unsigned result : results) *out++ = result;
}

extern "C" __global__ void atomics(int* ints, unsigned* words, float* sum) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicSub(&ints[0], i);
    atomicMin(&ints[1], 5 - i);
    atomicMax(&ints[2], i);
    for (int seen = 0, expected = -1; seen != expected;) {
        expected = seen;
        seen = atomicCAS(&ints[3], expected, expected + 2);
    }
    atomicAdd(&ints[4], atomicExch(&ints[5], 1));
    atomicOr(&words[0], 1u << i % 20);
    atomicAnd(&words[0], ~0x80000000u);
    atomicXor(&words[1], i * i);
    atomicInc(&words[2], 6);
    atomicDec(&words[3], 6);
    atomicAdd(sum, 0.5f);
}
