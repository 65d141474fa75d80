// Every kernel of the other files. Those that can have a fault are compiled twice: as
// `faulty_NAME`, with `planted` true, and as `right_NAME`. `cases.rs` explains the comments that
// say how to launch a kernel and where its fault is.
#include <library.h>

namespace faulty {
constexpr bool planted = true;
#define KERNEL(name) extern "C" __global__ void faulty_##name
#include "bounds.hip"
#include "barriers.hip"
#include "races.hip"
#include "unset.hip"
#include "waits.hip"
#include "progress.hip"
#undef KERNEL
} // namespace faulty

namespace right {
constexpr bool planted = false;
#define KERNEL(name) extern "C" __global__ void right_##name
#include "bounds.hip"
#include "barriers.hip"
#include "races.hip"
#include "unset.hip"
#include "waits.hip"
#include "progress.hip"
#include "right.hip"
} // namespace right
