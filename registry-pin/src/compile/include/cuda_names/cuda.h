// Stands in for CUDA's header of this name.
#include <kernel_registry/cuda.h>
#include <kernel_registry/host/cuda_driver.h>
