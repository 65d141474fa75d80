// All of this header comes before every HIP source.
#include <hip/hip_runtime.h>
