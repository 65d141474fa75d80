// Vector types. `AFTER` is from half.h.

#define LAYOUT(Type) EXACT(sizeof(Type)) EXACT(alignof(Type))
#define FAMILY(name)                                                                               \
    EXACT(make_##name##1(n)) EXACT(make_##name##2(n, 2)) EXACT(make_##name##3(n, 2, 3))            \
    EXACT(make_##name##4(n, 2, 3, 4)) LAYOUT(name##1) LAYOUT(name##2) LAYOUT(name##3) LAYOUT(name##4)

#define OPERATOR(op) EXACT(a op b) EXACT(a op scalar) EXACT(scalar op b) AFTER(a, op##= b) AFTER(a, op##= scalar)
// HIP has no compound assignment of a scalar for these.
#define INTEGER_OPERATOR(op) EXACT(a op b) EXACT(a op scalar) EXACT(scalar op b) AFTER(a, op##= b)

#if !defined(KERNEL_REGISTRY_FUNCTION)
// HIP has a scalar on the left of every operator but this one, so it is spelt with those that it has.
template <class Type, unsigned Rank>
__device__ auto operator<<(double scalar, HIP_vector_type<Type, Rank> b) { return (b - b + int(scalar)) << b; }
#endif

template <class Vector, class Scalar> __device__ void arithmetic(Vector a, Vector b, Scalar scalar) {
    GIVEN(a, b, scalar);
    OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(/)
    EXACT(a == b) EXACT(a != b) EXACT(a == a) EXACT(a != a)
}

template <class Vector, class Scalar> __device__ void integer_arithmetic(Vector a, Vector b, Scalar scalar) {
    arithmetic(a, b, scalar);
    INTEGER_OPERATOR(%) INTEGER_OPERATOR(&) INTEGER_OPERATOR(|) INTEGER_OPERATOR(^)
    INTEGER_OPERATOR(<<) INTEGER_OPERATOR(>>)
}

__device__ uint3 as_uint3(dim3 size) {
#if !defined(KERNEL_REGISTRY_FUNCTION)
    // HIP lacks this conversion.
    return make_uint3(size.x, size.y, size.z);
#else
    return size;
#endif
}

__device__ void vectors() {
    const int n = -200;
    GIVEN(n);
    FAMILY(char) FAMILY(uchar) FAMILY(short) FAMILY(ushort) FAMILY(int) FAMILY(uint)
    FAMILY(long) FAMILY(ulong) FAMILY(longlong) FAMILY(ulonglong) FAMILY(float) FAMILY(double)
    EXACT(float4{}) EXACT(float4{1}) EXACT(-make_int3(1, -2, 0)) EXACT(-make_float2(0, 1))
    EXACT(dim3()) EXACT(dim3(2)) EXACT(as_uint3(dim3(2, 3, 4))) LAYOUT(dim3)

    for (float x : floats()) arithmetic(make_float3(x, 1, -2), make_float3(3, x, -2), 0.1);
    arithmetic(make_double1(1), make_double1(3), 7);
    // A scalar is converted to the type of the elements first, and their results wrap around.
    integer_arithmetic(make_int2(-77, 9), make_int2(5, 2), 2.75f);
    integer_arithmetic(make_uchar4(200, 255, 0, 9), make_uchar4(7, 1, 3, 2), 259);
}
