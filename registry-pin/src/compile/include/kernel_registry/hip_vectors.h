// HIP's vectors and their operators. The template's name, parameters and layout are ROCm's, so that a
// kernel has the same symbol and arguments with either header.
#pragma once

template <class Type, unsigned Rank> struct HIP_vector_type;

template <class Type> struct HIP_vector_type<Type, 1> { Type x; };
template <class Type> struct alignas(2 * sizeof(Type)) HIP_vector_type<Type, 2> { Type x, y; };
template <class Type> struct HIP_vector_type<Type, 3> { Type x, y, z; };
template <class Type> struct alignas(4 * sizeof(Type)) HIP_vector_type<Type, 4> { Type x, y, z, w; };

namespace kernel_registry {

template <class Type, unsigned Rank, class Step>
__host__ __device__ constexpr HIP_vector_type<Type, Rank> zip(HIP_vector_type<Type, Rank> a,
                                                        HIP_vector_type<Type, Rank> b, Step f) {
    a.x = f(a.x, b.x);
    if constexpr (Rank > 1) a.y = f(a.y, b.y);
    if constexpr (Rank > 2) a.z = f(a.z, b.z);
    if constexpr (Rank > 3) a.w = f(a.w, b.w);
    return a;
}

template <unsigned Rank, class Type> __host__ __device__ constexpr HIP_vector_type<Type, Rank> splat(Type value) {
    return zip<Type, Rank>({}, {}, [=](Type, Type) { return value; });
}

} // namespace kernel_registry

#define KERNEL_REGISTRY_VECTOR HIP_vector_type<Type, Rank>
#define KERNEL_REGISTRY_GENERIC template <class Type, unsigned Rank> __host__ __device__ constexpr
#define KERNEL_REGISTRY_OPERATOR(op)                                                               \
    KERNEL_REGISTRY_GENERIC auto operator op(KERNEL_REGISTRY_VECTOR a, KERNEL_REGISTRY_VECTOR b) { \
        return kernel_registry::zip(a, b, [](Type x, Type y) { return Type(x op y); });            \
    }                                                                                              \
    KERNEL_REGISTRY_GENERIC auto operator op(KERNEL_REGISTRY_VECTOR a,                             \
                                             kernel_registry::Converted<Type> b) {                 \
        return a op kernel_registry::splat<Rank>(b);                                               \
    }                                                                                              \
    KERNEL_REGISTRY_GENERIC auto operator op(kernel_registry::Converted<Type> a,                   \
                                             KERNEL_REGISTRY_VECTOR b) {                           \
        return kernel_registry::splat<Rank>(a) op b;                                               \
    }                                                                                              \
    template <class Type, unsigned Rank, class Other>                                              \
    __host__ __device__ constexpr auto& operator op##=(KERNEL_REGISTRY_VECTOR& a, Other b) {       \
        return a = a op b;                                                                         \
    }

KERNEL_REGISTRY_OPERATOR(+)
KERNEL_REGISTRY_OPERATOR(-)
KERNEL_REGISTRY_OPERATOR(*)
KERNEL_REGISTRY_OPERATOR(/)
KERNEL_REGISTRY_OPERATOR(%)
KERNEL_REGISTRY_OPERATOR(&)
KERNEL_REGISTRY_OPERATOR(|)
KERNEL_REGISTRY_OPERATOR(^)
KERNEL_REGISTRY_OPERATOR(<<)
KERNEL_REGISTRY_OPERATOR(>>)

KERNEL_REGISTRY_GENERIC auto operator-(KERNEL_REGISTRY_VECTOR a) {
    return kernel_registry::zip(a, a, [](Type x, Type) { return Type(-x); });
}

KERNEL_REGISTRY_GENERIC bool operator==(KERNEL_REGISTRY_VECTOR a, KERNEL_REGISTRY_VECTOR b) {
    bool equal = true;
    kernel_registry::zip(a, b, [&](Type x, Type y) { return equal &= x == y, x; });
    return equal;
}

KERNEL_REGISTRY_GENERIC bool operator!=(KERNEL_REGISTRY_VECTOR a, KERNEL_REGISTRY_VECTOR b) {
    return !(a == b);
}

#undef KERNEL_REGISTRY_OPERATOR
#undef KERNEL_REGISTRY_GENERIC
#undef KERNEL_REGISTRY_VECTOR
