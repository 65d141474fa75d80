// Calls every function of our header. The program prints the same with HIP's header.
#include "show.h"

#include "atomics.h"
#include "collective.h"
#include "half.h"
#include "scalars.h"
#include "vectors.h"

__device__ void cases_for_one_thread() {
    bits();
    math();
    math_types();
    halves();
    vectors();
    atomics();
    qualifiers();
}

__device__ void cases_for_a_block() {
    indices();
    barriers();
    votes();
    shuffles();
}
