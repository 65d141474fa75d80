// Stands in for CUDA's header of this name.
#pragma once

cudaError_t cudaProfilerStart(), cudaProfilerStop();
