#include <hip/hip_runtime.h>

struct Scene {
    float centerX, centerY;
    float span; // the width of the picture, in the complex plane
    unsigned maxSteps;
};

constexpr unsigned BLOCK = 16;
// A block's pixels, and a border of one around them.
constexpr unsigned TILE = BLOCK + 2;

struct Sample {
    float steps;    // until the point escapes, made continuous
    float distance; // from the set, in pixels; zero inside it
};

__device__ Sample sample(float2 c, float pixel, unsigned maxSteps) {
    float2 z = {0, 0}, slope = {0, 0};
    for (unsigned step = 0; step < maxSteps; step++) {
        slope = 2 * make_float2(z.x * slope.x - z.y * slope.y, z.x * slope.y + z.y * slope.x);
        slope.x += pixel;
        z = make_float2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        float size = z.x * z.x + z.y * z.y;
        if (size > 1e4f) {
            float distance = sqrtf(size / (slope.x * slope.x + slope.y * slope.y)) * logf(size) / 2;
            return {step + 4 - log2f(log2f(size)), fmaxf(distance, 0)};
        }
    }
    return {0, 0};
}

__device__ float altitude(Sample sample) { return -logf(sample.distance + 1); }

// One channel of a palette that cycles with the steps.
__device__ unsigned char channel(float steps, float phase, float light) {
    float value = 0.55f + 0.45f * __cosf(2.6f * logf(steps + 1) + phase);
    return 255 * fminf(fmaxf(value * light, 0), 1);
}

extern "C" __global__ void __launch_bounds__(BLOCK * BLOCK)
draw(Scene scene, unsigned width, unsigned height, uchar4* pixels) {
    // Lighting a pixel takes its neighbours' samples, so the block computes each one once.
    __shared__ Sample tile[TILE][TILE];
    unsigned left = blockIdx.x * BLOCK, top = blockIdx.y * BLOCK;
    float pixel = scene.span / width;
    for (unsigned i = threadIdx.y * BLOCK + threadIdx.x; i < TILE * TILE; i += BLOCK * BLOCK) {
        float2 place = make_float2(left + i % TILE - width / 2.0f, height / 2.0f - (top + i / TILE));
        float2 c = make_float2(scene.centerX, scene.centerY) + place * pixel;
        tile[i / TILE][i % TILE] = sample(c, pixel, scene.maxSteps);
    }
    __syncthreads();

    unsigned column = left + threadIdx.x, row = top + threadIdx.y;
    if (column >= width || row >= height) return;
    unsigned x = threadIdx.x + 1, y = threadIdx.y + 1;
    float dx = altitude(tile[y][x + 1]) - altitude(tile[y][x - 1]);
    float dy = altitude(tile[y + 1][x]) - altitude(tile[y - 1][x]);
    float facing = 2 * (dx + dy) * rsqrtf(1 + 16 * (dx * dx + dy * dy));
    Sample here = tile[y][x];
    float light = (1 + facing) * sqrtf(fminf(2 * here.distance, 1));
    pixels[size_t(row) * width + column] = make_uchar4(channel(here.steps, 0.0f, light),
                                                       channel(here.steps, 0.6f, light),
                                                       channel(here.steps, 1.3f, light), 255);
}
