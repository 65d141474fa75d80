// `__float2int_rn` and its kin.
#pragma once

#include <kernel_registry/rounding.h>

#define KERNEL_REGISTRY_CONVERSION(ending, rounding, name, From, To, convert)                      \
    KERNEL_REGISTRY_FUNCTION To name##ending(From x) { return kernel_registry::convert<To, rounding>(x); }
#define KERNEL_REGISTRY_TO_INTEGER(name, From, To)                                                 \
    KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_CONVERSION, name, From, To, to_integer)
#define KERNEL_REGISTRY_TO_REAL(name, From, To)                                                    \
    KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_CONVERSION, name, From, To, to_real)

KERNEL_REGISTRY_TO_INTEGER(__float2int, float, int)
KERNEL_REGISTRY_TO_INTEGER(__float2uint, float, unsigned)
KERNEL_REGISTRY_TO_INTEGER(__float2ll, float, long long)
KERNEL_REGISTRY_TO_INTEGER(__float2ull, float, unsigned long long)
KERNEL_REGISTRY_TO_INTEGER(__double2int, double, int)
KERNEL_REGISTRY_TO_INTEGER(__double2uint, double, unsigned)
KERNEL_REGISTRY_TO_INTEGER(__double2ll, double, long long)
KERNEL_REGISTRY_TO_INTEGER(__double2ull, double, unsigned long long)

KERNEL_REGISTRY_TO_REAL(__int2float, int, float)
KERNEL_REGISTRY_TO_REAL(__uint2float, unsigned, float)
KERNEL_REGISTRY_TO_REAL(__ll2float, long long, float)
KERNEL_REGISTRY_TO_REAL(__ull2float, unsigned long long, float)
KERNEL_REGISTRY_TO_REAL(__double2float, double, float)
KERNEL_REGISTRY_TO_REAL(__ll2double, long long, double)
KERNEL_REGISTRY_TO_REAL(__ull2double, unsigned long long, double)

KERNEL_REGISTRY_FUNCTION double __int2double_rn(int x) { return x; }
KERNEL_REGISTRY_FUNCTION double __uint2double_rn(unsigned x) { return x; }

KERNEL_REGISTRY_FUNCTION int __double2hiint(double x) { return kernel_registry::bit_cast<long long>(x) >> 32; }
KERNEL_REGISTRY_FUNCTION int __double2loint(double x) { return int(kernel_registry::bit_cast<long long>(x)); }
KERNEL_REGISTRY_FUNCTION double __hiloint2double(int high, int low) {
    return kernel_registry::bit_cast<double>((unsigned long long)high << 32 | unsigned(low));
}
