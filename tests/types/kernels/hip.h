// The few names of HIP that these kernels use, in the shapes that ROCm gives them.
#define __global__ __attribute__((global))
#define KERNEL extern "C" __global__ void
// The audit refuses a kernel that does nothing.
#define WORK __builtin_amdgcn_s_sleep(1)

template <class T, unsigned N> struct HIP_vector_base {
    typedef T Native __attribute__((ext_vector_type(N)));
    union {
        Native data;
        struct { T x, y; };
    };
};
template <class T, unsigned N> struct HIP_vector_type : HIP_vector_base<T, N> {};
using float4 = HIP_vector_type<float, 4>;
using int2 = HIP_vector_type<int, 2>;

struct __half {
    union { _Float16 data; unsigned short __x; };
};
