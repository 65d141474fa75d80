// Shows the types that `headers` adds.
#pragma once

#include "../show.h"

#include <hip/hip_bf16.h>

template <> struct Printer<__hip_bfloat16> {
    static __device__ void print(__hip_bfloat16 value) { print_real("bfloat16", float(value)); }
};

template <> struct Printer<__hip_bfloat162> {
    static __device__ void print(__hip_bfloat162 pair) { ::print(pair.x, pair.y); }
};

// HIP leaves open what converting a number out of range to an integer gives.
VALUES(reals_in_range, double, 0.0, -0.0, 1e-40, 0.3, 0.5, 1.5, 2.5, 2.75, 8388607.5, 2147483520.0)

// A case for each of the four endings of a conversion's name.
#define ROUNDINGS(name, x) EXACT(name##_rn(x)) EXACT(name##_rz(x)) EXACT(name##_rd(x)) EXACT(name##_ru(x))

// Returns its argument, so that a case is worked out by the program and not by the optimiser.
template <class Type> __device__ Type hidden(Type value) { return *(const Type*)opaque(&value); }
