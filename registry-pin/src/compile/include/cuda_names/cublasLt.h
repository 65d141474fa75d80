// Stands in for cuBLASLt's header, as declarations.
#pragma once

#include <cublas_v2.h>

#include <kernel_registry/host/cublas_lt.h>
