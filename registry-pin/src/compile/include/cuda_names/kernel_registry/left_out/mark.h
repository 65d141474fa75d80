// What we leave out has only enough to parse. Each function of it calls one that nothing defines, and whose symbol
// gives the cause. The kernels that reach such a call are taken out of the object: see `compile/left_out.rs`.
#pragma once

namespace kernel_registry::left_out {
[[noreturn]] __host__ __device__ void async() __asm__("left out: asynchronous copies and barriers");
[[noreturn]] __host__ __device__ void cub() __asm__("left out: CUB");
[[noreturn]] __host__ __device__ void curand() __asm__("left out: cuRAND");
[[noreturn]] __host__ __device__ void heap() __asm__("left out: the device's heap (malloc, free, new or delete)");
[[noreturn]] __host__ __device__ void mma() __asm__("left out: <mma.h>");
[[noreturn]] __host__ __device__ void ptx_address() __asm__("left out: addresses for PTX");
[[noreturn]] __host__ __device__ void textures() __asm__("left out: textures and surfaces");
[[noreturn]] __host__ __device__ void thrust() __asm__("left out: Thrust");

// The result of a function whose type depends on more than we declare.
struct Anything {
    template <class Type> __host__ __device__ operator Type() const { __builtin_trap(); }
};
} // namespace kernel_registry::left_out

// A function that takes any arguments. `cause` is one of the functions above.
#define KERNEL_REGISTRY_LEFT_OUT(cause, Result, name)                                              \
    template <class... Args> __host__ __device__ Result name(const Args&...) { kernel_registry::left_out::cause(); }
