// Host code is parsed and never run, so a call of the host's APIs needs no body, and may take any arguments.
#pragma once

// The first parameter is for a call that names a type, as in `cudaMalloc<float>(&x, 4)`.
#define KERNEL_REGISTRY_HOST_CALL(Result, name) template <class = void, class... Args> Result name(const Args&...);

// Clang turns `<<<…>>>` into a call of one of these. It chooses by the ROCm that it finds.
extern "C" int __hipPushCallConfiguration(dim3 blocks, dim3 threads, size_t shared = 0, void* stream = nullptr);
extern "C" int hipConfigureCall(dim3 blocks, dim3 threads, size_t shared = 0, void* stream = nullptr);

#if defined(KERNEL_REGISTRY_CUDA)
__host__ int min(int, int);
__host__ int max(int, int);
#endif

// For the host clang has only those of `int`.
template <class One, class Other, class = std::enable_if_t<std::is_arithmetic_v<One> && std::is_arithmetic_v<Other>>>
__host__ decltype(One() + Other()) min(One, Other);
template <class One, class Other, class = std::enable_if_t<std::is_arithmetic_v<One> && std::is_arithmetic_v<Other>>>
__host__ decltype(One() + Other()) max(One, Other);
