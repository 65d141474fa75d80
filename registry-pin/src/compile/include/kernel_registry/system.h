// Printing, traps and clocks.
#pragma once

// Clang turns a call into messages to HIP's thread on the host, which the device libraries send.
extern "C" __device__ int printf(const char* format, ...);

namespace std {
using ::printf;
} // namespace std

namespace kernel_registry {

[[noreturn]] __host__ __device__ inline void fail_assertion() { __builtin_trap(); }

#if defined(__GFX11__)
// These GPUs count cycles in only 20 bits, so a longer wait would never end. Their clock of 100 MHz
// has 64, and is scaled to about the shader's rate.
__device__ inline long long cycles() {
    constexpr int get_real_time = 0x83;
    return 25 * __builtin_amdgcn_s_sendmsg_rtnl(get_real_time);
}
#else
__device__ inline long long cycles() { return __builtin_readcyclecounter(); }
#endif

} // namespace kernel_registry

__device__ inline long long clock64() { return kernel_registry::cycles(); }
__device__ inline long long __clock64() { return kernel_registry::cycles(); }
__device__ inline long long __clock() { return kernel_registry::cycles(); }

__device__ inline long long clock() { return kernel_registry::cycles(); }
#if __has_builtin(__builtin_readsteadycounter)
__device__ inline long long wall_clock64() { return __builtin_readsteadycounter(); }
#endif
