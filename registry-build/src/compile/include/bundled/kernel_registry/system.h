// Traps and clocks.
#pragma once

namespace kernel_registry {

#if defined(__HIP__)
[[noreturn]] __host__ __device__ inline void fail_assertion() { __builtin_trap(); }

__device__ inline long long cycles() { return __builtin_readcyclecounter(); }
#else
// The scheduler never resumes a thread that waits for such a reason.
[[noreturn]] static inline void end_launch(Reason reason, Site site) {
    wait(reason, 0, site);
    __builtin_trap();
}

[[noreturn]] static inline void fail_assertion(Site site = Site::here()) { end_launch(Reason::FailedAssertion, site); }

// Time passes only when it is read, so that a loop which waits for it ends.
static inline long long cycles() {
    static thread_local long long readings;
    return ++readings;
}
#endif

} // namespace kernel_registry

__device__ inline long long clock64() { return kernel_registry::cycles(); }
__device__ inline long long __clock64() { return kernel_registry::cycles(); }
__device__ inline long long __clock() { return kernel_registry::cycles(); }

#if defined(__HIP__)
__device__ inline long long clock() { return kernel_registry::cycles(); }
#if __has_builtin(__builtin_readsteadycounter)
__device__ inline long long wall_clock64() { return __builtin_readsteadycounter(); }
#endif
#else
// The C library has `clock`.
#include <time.h>
inline long long wall_clock64() { return kernel_registry::cycles(); }
#endif
