// How a host build presents its kernels to the CPU device.
#pragma once

#include <hip/hip_runtime.h>

// Every `extern __shared__` array becomes another name for this one, after compiling.
alignas(256) __attribute__((used)) thread_local char kernel_registry_dynamic_shared[64 * 1024];

namespace kernel_registry {

// Kernel, Variable and Table have twins in registry-runtime's `cpu::abi`.

using Path = const char*;

// The runtime watches what a kernel writes past the bytes that its launch gave it.
static char* dynamic_lds_of_this_thread() { return kernel_registry_dynamic_shared; }

// A source's -fpack-struct must leave them alone.
#pragma pack(push, 8)

struct Kernel {
    const char* symbol;
    void (*run)(Block*, const void* fiber, const char* arguments);
    size_t arguments_size;
};

struct Variable {
    const char* symbol;
    void* address;
    size_t size;
};

template <class Type> struct List {
    const Type* items;
    size_t length;
};

struct Table {
    List<Path> object_paths;
    List<Kernel> kernels;
    List<Variable> variables;
    unsigned wave_size;
    unsigned warp_size;
    const Table* next;
    char* (*dynamic_lds)() = dynamic_lds_of_this_thread;
};

#pragma pack(pop)

constexpr unsigned warp_size = warpSize;

// Where the code object has an argument.
template <size_t Offset, size_t Size> struct Slot {};

template <class Type, class Where> struct Argument;

template <class Type, size_t Offset, size_t Size> struct Argument<Type, Slot<Offset, Size>> {
    static_assert(sizeof(Type) == Size, "an argument has another size on the host than on the GPU");
    alignas(Type) char bytes[Size];

    explicit Argument(const char* arguments) { memcpy(bytes, arguments + Offset, Size); }
    Type& value() { return *reinterpret_cast<Type*>(bytes); }
};

template <class Type, size_t Offset, size_t Size>
struct Argument<Type&, Slot<Offset, Size>> : Argument<Type*, Slot<Offset, Size>> {
    using Argument<Type*, Slot<Offset, Size>>::Argument;
    Type& value() { return *Argument<Type*, Slot<Offset, Size>>::value(); }
};

// Runs thread after thread of the block. While one waits, another fiber goes on with the rest.
template <auto Function, class... Arguments>
void run_threads(Block* block, const void* fiber, Arguments... arguments) {
    const dim3 size = blockDim = {block->size[0], block->size[1], block->size[2]};
    blockIdx = {block->index[0], block->index[1], block->index[2]};
    gridDim = {block->grid[0], block->grid[1], block->grid[2]};
    while (block->started < block->threads) {
        const unsigned number = block->started++;
        current = {block, fiber, number, 0};
        threadIdx = number < size.x
                        ? dim3(number, 0, 0)
                        : dim3(number % size.x, number / size.x % size.y, number / size.x / size.y);
        Function(arguments.value()...);
    }
}

template <auto Function, class... Slots> struct Entry {
    template <class... Types>
    static void unpack(void (*)(Types...), Block* block, const void* fiber,
                       [[maybe_unused]] const char* arguments) {
        static_assert(sizeof...(Types) == sizeof...(Slots),
                      "a kernel has other arguments on the host than on the GPU");
        run_threads<Function>(block, fiber, Argument<Types, Slots>(arguments)...);
    }

    static void run(Block* block, const void* fiber, const char* arguments) {
        unpack(Function, block, fiber, arguments);
    }
};

// Picks a kernel from among the overloads of its name: by its parameters if its symbol gives them,
// else as the one that returns nothing.
template <class Signature> constexpr Signature* overload(Signature* function) { return function; }
template <class... Types> constexpr auto only_kernel(void (*function)(Types...)) { return function; }

} // namespace kernel_registry
