// Stands in for cuBLAS's header, as declarations. Like that one, it brings in the 16-bit floats.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <kernel_registry/host/cublas.h>
