// All of this header comes before every CUDA source.
#include <kernel_registry/cuda.h>
