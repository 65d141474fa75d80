// The vector types have no use without the rest of the device side.
#pragma once

#include <hip/hip_runtime.h>
