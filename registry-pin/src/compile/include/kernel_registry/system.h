// Printing, traps and clocks.
#pragma once

// Clang turns a call into messages to HIP's thread on the host, which the device libraries send.
extern "C" __device__ int printf(const char* format, ...);

namespace std {
using ::printf;
} // namespace std

namespace kernel_registry {

[[noreturn]] __host__ __device__ inline void fail_assertion() { __builtin_trap(); }

__device__ inline long long cycles() { return __builtin_readcyclecounter(); }

} // namespace kernel_registry

__device__ inline long long clock64() { return kernel_registry::cycles(); }
__device__ inline long long __clock64() { return kernel_registry::cycles(); }
__device__ inline long long __clock() { return kernel_registry::cycles(); }

__device__ inline long long clock() { return kernel_registry::cycles(); }
#if __has_builtin(__builtin_readsteadycounter)
__device__ inline long long wall_clock64() { return __builtin_readsteadycounter(); }
#endif
