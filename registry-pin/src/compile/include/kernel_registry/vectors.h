// float4 and its kin.
#pragma once

namespace kernel_registry {

// Keeps a parameter out of template deduction, so that its argument may be converted.
template <class Type> using Converted = typename std::enable_if<true, Type>::type;

} // namespace kernel_registry

#if defined(KERNEL_REGISTRY_CUDA)
// CUDA's are plain structs. They have no operators, so sources bring their own, such as a complex product.
#define KERNEL_REGISTRY_VECTOR_TYPES(name, Type)                                                   \
    struct name##1 { Type x; };                                                                    \
    struct alignas(2 * sizeof(Type)) name##2 { Type x, y; };                                       \
    struct name##3 { Type x, y, z; };                                                              \
    struct alignas(sizeof(Type) < 4 ? 4 * sizeof(Type) : 16) name##4 { Type x, y, z, w; };
#else
#include <kernel_registry/hip_vectors.h>

#define KERNEL_REGISTRY_VECTOR_TYPES(name, Type)                                                   \
    using name##1 = HIP_vector_type<Type, 1>;                                                      \
    using name##2 = HIP_vector_type<Type, 2>;                                                      \
    using name##3 = HIP_vector_type<Type, 3>;                                                      \
    using name##4 = HIP_vector_type<Type, 4>;
#endif

#define KERNEL_REGISTRY_VECTORS(name, Type)                                                        \
    KERNEL_REGISTRY_VECTOR_TYPES(name, Type)                                                       \
    __host__ __device__ constexpr name##1 make_##name##1(Type x) { return {x}; }                   \
    __host__ __device__ constexpr name##2 make_##name##2(Type x, Type y) { return {x, y}; }        \
    __host__ __device__ constexpr name##3 make_##name##3(Type x, Type y, Type z) { return {x, y, z}; } \
    __host__ __device__ constexpr name##4 make_##name##4(Type x, Type y, Type z, Type w) { return {x, y, z, w}; }

#if defined(KERNEL_REGISTRY_CUDA)
KERNEL_REGISTRY_VECTORS(char, signed char)
#else
KERNEL_REGISTRY_VECTORS(char, char)
#endif
KERNEL_REGISTRY_VECTORS(uchar, unsigned char)
KERNEL_REGISTRY_VECTORS(short, short)
KERNEL_REGISTRY_VECTORS(ushort, unsigned short)
KERNEL_REGISTRY_VECTORS(int, int)
KERNEL_REGISTRY_VECTORS(uint, unsigned)
KERNEL_REGISTRY_VECTORS(long, long)
KERNEL_REGISTRY_VECTORS(ulong, unsigned long)
KERNEL_REGISTRY_VECTORS(longlong, long long)
KERNEL_REGISTRY_VECTORS(ulonglong, unsigned long long)
KERNEL_REGISTRY_VECTORS(float, float)
KERNEL_REGISTRY_VECTORS(double, double)

#undef KERNEL_REGISTRY_VECTORS
#undef KERNEL_REGISTRY_VECTOR_TYPES

struct dim3 {
    unsigned x, y, z;
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
        : x(x), y(y), z(z) {}
    // A template, or `dim3(threadIdx)` would have two ways to go.
    template <class Vector, std::enable_if_t<std::is_same_v<Vector, uint3>, int> = 0>
    __host__ __device__ constexpr dim3(Vector size) : x(size.x), y(size.y), z(size.z) {}
    __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
};
