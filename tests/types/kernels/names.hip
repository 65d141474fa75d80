// Kernels whose mangled names use what real libraries' do.
#include "hip.h"

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <class T> struct Traits { using type = const T; };
template <class T> struct Span { T *data; int length; };
enum class Mode : unsigned char { Fast };

namespace demo {
namespace {
__attribute__((used)) __global__ void hidden(const double *, double *, const double *, Mode) { WORK; }
}
__global__ void scalars(bool, char, signed char, unsigned short, long, unsigned long *, _Float16, __bf16) { WORK; }
__global__ void lengths(const long *) { WORK; }
__global__ void vectors(float4, const int2 *, __half *, const float (*)[4], void **) { WORK; }

template <class T, int N, class U> __global__ void generic(T *, const U *, Span<T>, T, U) { WORK; }
template __global__ void generic<const float, -3, short>(const float *, const short *, Span<const float>, const float, short);

template <class T> __global__ void dependent(typename Traits<T>::type *, T *) { WORK; }
template __global__ void dependent<int>(const int *, int *);

template <int N, class T, typename enable_if<(N > 1), int>::type = 0> __global__ void guarded(T *, T *) { WORK; }
template __global__ void guarded<2, unsigned>(unsigned *, unsigned *);

template <class... T> __global__ void variadic(int, const T *...) { WORK; }
template __global__ void variadic<float, Span<int>>(int, const float *, const Span<int> *);

template <class F, class T> __global__ void apply(F, T *, T *) { WORK; }
inline void host(float scale, double *data) {
    auto scaled = [=](int x) { return x * scale; };
    (void)&apply<decltype(scaled), double>;
}
auto instantiate = &host;
}
