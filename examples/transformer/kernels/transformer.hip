// The kernels of a transformer's block. Matrices have a row for each token.

#include <hip/hip_runtime.h>

constexpr unsigned THREADS = 64;

// Gives each thread of a block the sum of all their values.
__device__ float block_sum(float value) {
    __shared__ float values[THREADS];
    values[threadIdx.x] = value;
    __syncthreads();
    float sum = 0;
    for (float each : values) {
        sum += each;
    }
    return sum;
}

// Each block scales one row to a root mean square of 1, and then by `gain`.
extern "C" __global__ void rms_norm(const float* x, const float* gain, float* y, unsigned width) {
    const size_t row = size_t(blockIdx.x) * width;
    float squares = 0;
    for (size_t i = threadIdx.x; i < width; i += THREADS) {
        squares += x[row + i] * x[row + i];
    }
    const float scale = rsqrtf(block_sum(squares) / width + 1e-5f);
    for (size_t i = threadIdx.x; i < width; i += THREADS) {
        y[row + i] = x[row + i] * scale * gain[i];
    }
}

struct Product {
    unsigned rows;
    unsigned inputs;
    unsigned outputs;
};

// Multiplies `x` by `weights`, which has a row for each output, and adds `residual` unless it is null.
extern "C" __global__ void linear(Product shape, const float* x, const float* weights,
                                  const float* residual, float* y) {
    const size_t output = blockIdx.x * blockDim.x + threadIdx.x;
    const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
    if (output >= shape.outputs || row >= shape.rows) {
        return;
    }
    const auto* a = reinterpret_cast<const float4*>(x + row * shape.inputs);
    const auto* b = reinterpret_cast<const float4*>(weights + output * shape.inputs);
    const size_t at = row * shape.outputs + output;
    float sum = residual ? residual[at] : 0;
    for (unsigned i = 0; i < shape.inputs / 4; i++) {
        sum += a[i].x * b[i].x + a[i].y * b[i].y + a[i].z * b[i].z + a[i].w * b[i].w;
    }
    y[at] = sum;
}

struct Heads {
    unsigned tokens;
    unsigned count;
    unsigned width;
};

// Each block lets one head of one token attend to the tokens so far. A row of `qkv` has the queries
// of all heads, then their keys, and then their values.
extern "C" __global__ void attend(Heads shape, const float* qkv, float* y) {
    extern __shared__ float scores[];
    const unsigned token = blockIdx.x;
    const size_t all_heads = size_t(shape.count) * shape.width;
    const size_t head = size_t(blockIdx.y) * shape.width;
    const size_t stride = 3 * all_heads;
    const float* query = qkv + token * stride + head;
    const float* keys = qkv + all_heads + head;
    const float* values = keys + all_heads;

    for (unsigned other = threadIdx.x; other <= token; other += THREADS) {
        float dot = 0;
        for (unsigned i = 0; i < shape.width; i++) {
            dot += query[i] * keys[other * stride + i];
        }
        scores[other] = dot * rsqrtf(shape.width);
    }
    __syncthreads();

    // The softmax of the scores weighs the values.
    for (size_t i = threadIdx.x; i < shape.width; i += THREADS) {
        float highest = -INFINITY, total = 0, sum = 0;
        for (unsigned other = 0; other <= token; other++) {
            highest = fmaxf(highest, scores[other]);
        }
        for (unsigned other = 0; other <= token; other++) {
            const float weight = expf(scores[other] - highest);
            total += weight;
            sum += weight * values[other * stride + i];
        }
        y[token * all_heads + head + i] = sum / total;
    }
}

// The usual approximation of GELU by a sigmoid.
__device__ float activate(float x) {
    return x / (1 + expf(-1.702f * x));
}

extern "C" __global__ void gelu(float4* x, unsigned quads) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < quads) {
        x[i] = make_float4(activate(x[i].x), activate(x[i].y), activate(x[i].z), activate(x[i].w));
    }
}
