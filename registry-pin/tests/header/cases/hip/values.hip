// Calls what `basics.hip` leaves out, wherever HIP's header is the measure. The program prints the
// same with either.

// On a GPU that has no instructions for fp8, HIP asserts that each format is of two kinds at once.
#define NDEBUG

#include "show_more.h"

#include "float16.h"
#include "fp8.h"
#include "numbers.h"
#include "special_math.h"
#include "waves.h"

__device__ void cases_for_one_thread() {
    macros();
    integers();
    conversions();
    memory();
    float16s();
    fp8s();
    special_math();
}

__device__ void cases_for_a_block() { masks_of_all_lanes(); }
