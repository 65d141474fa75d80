// Enough of <mma.h> to parse.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

template <class Use, int rows, int columns, int depth, class Type, class Layout = void> struct fragment {
    using element_type = Type;
    using storage_element_type = std::conditional_t<std::is_same_v<Type, precision::tf32>, float, Type>;
    // CUDA does not say how many elements a thread has, so a kernel that so much as makes a fragment is left out.
    static constexpr int num_elements = 8, num_storage_elements = 8;
    storage_element_type x[num_elements];
    __device__ fragment() { kernel_registry::left_out::mma(); }
};

KERNEL_REGISTRY_LEFT_OUT(mma, void, fill_fragment)
KERNEL_REGISTRY_LEFT_OUT(mma, void, load_matrix_sync)
KERNEL_REGISTRY_LEFT_OUT(mma, void, store_matrix_sync)
KERNEL_REGISTRY_LEFT_OUT(mma, void, mma_sync)
KERNEL_REGISTRY_LEFT_OUT(mma, float, __float_to_tf32)

} // namespace nvcuda::wmma
