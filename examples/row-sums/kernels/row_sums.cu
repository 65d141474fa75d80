// Sums each row of a matrix. TOTAL is the type that it adds in, which each variant defines.

#include <cuda_runtime.h>

struct Shape {
    unsigned rows;
    unsigned columns;
};

// Each warp takes one row, so a block must be made of whole warps.
template <typename Element>
__global__ void row_sums(Shape shape, const Element* matrix, float* sums) {
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned row = thread / warpSize;
    const unsigned lane = thread % warpSize;
    if (row >= shape.rows) {
        return;
    }

    TOTAL total = 0;
    for (size_t column = lane; column < shape.columns; column += warpSize) {
        total += matrix[size_t(row) * shape.columns + column];
    }
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
        total += __shfl_down_sync(0xffffffff, total, distance);
    }
    if (lane == 0) {
        sums[row] = float(total);
    }
}

template __global__ void row_sums<float>(Shape, const float*, float*);
template __global__ void row_sums<int>(Shape, const int*, float*);
