// The bundled headers, against HIP's documentation.
#include "show_more.h"

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp8.h>

#include "../documented.h"
#include "../groups.h"

__device__ void cases_for_one_thread() {
    documented_for_one_thread();
    IS(-1l, min(hidden(-1), ~0ul)) IS(~0ul - 2, max(~0ul - 2, hidden(-1)))
    IS(70200000, HIP_VERSION) IS(2, HIP_VERSION_MINOR) IS(0, HIP_VERSION_PATCH)
    IS(0x48444038u, __hip_fp8x4_e4m3(half2(hidden(1), 2), half2(3, 4)).__x)
    IS(half2(1, 0), __hisinf2(half2(hidden(infinity), 1)))
    const __hip_fp8x2_e5m2 infinities(make_float2(hidden(infinity), -infinity));
    IS(make_float2(infinity, -infinity), infinities.operator float2()) IS(double(infinity), double(__hip_fp8_e5m2(infinity)))
}

__device__ void cases_for_a_block() {
    documented_for_a_block<unsigned long long>();
    groups<unsigned long long, unsigned>();
    const unsigned long long all = ~0ull >> (64 - warpSize);
    IS(all, __lanemask_lt() + __lanemask_eq() + __lanemask_gt())
}
