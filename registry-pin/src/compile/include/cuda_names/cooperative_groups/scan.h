// Stands in for CUDA's header of this name.
#pragma once

#include <kernel_registry/group_algorithms.h>
