// What differs between a GPU and the host: how threads start, who they are, and how they meet.
// The runner defines THREADS, BLOCKS, STATEMENTS and CELL, and for a GPU WAVE_SIZE and PERMUTE_SPAN.

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef unsigned __int128 u128;
typedef __int128 i128;
typedef _Float16 f16;
typedef __bf16 bf16;
typedef float f32;
typedef double f64;

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
typedef Vector<u8, 4> u8x4;
typedef Vector<u16, 2> u16x2;
typedef Vector<i16, 2> i16x2;
typedef Vector<u32, 2> u32x2;
typedef Vector<u32, 3> u32x3;
typedef Vector<u32, 4> u32x4;
typedef Vector<f16, 2> f16x2;
typedef Vector<bf16, 2> bf16x2;
typedef Vector<f32, 2> f32x2;

#define PARAMETERS const u8* __restrict in, u8* __restrict out, u8* global_cells

#ifdef __HIP__

#define FN __attribute__((device)) static inline
#define KERNEL extern "C" __attribute__((global))
#define SHARED __attribute__((shared, aligned(16)))
#define CONSTANT __attribute__((address_space(4)))
#define HAS(name) __has_builtin(__builtin_amdgcn_##name)
#define ON_GPU 1

FN u32 thread() { return __builtin_amdgcn_workitem_id_x(); }
FN u32 block() { return __builtin_amdgcn_workgroup_id_x(); }

FN void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#else

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define FN static inline
#define KERNEL static
#define SHARED __attribute__((aligned(16)))
#define CONSTANT
#define HAS(name) 0
#define ON_GPU 0

typedef void Kernel(PARAMETERS);

// Each thread of a block is a fiber, and they take turns from one barrier to the next.
static ucontext_t fibers[THREADS], after_block;
static u32 running_thread, running_block, WAVE_SIZE, PERMUTE_SPAN;
static Kernel* running_kernel;
alignas(16) static u8 host_in[1 << 20], host_cells[BLOCKS * THREADS * CELL];
alignas(16) static u8 host_out[STATEMENTS * BLOCKS * THREADS * 16];

FN u32 thread() { return running_thread; }
FN u32 block() { return running_block; }

FN void barrier() {
    u32 waiting = running_thread;
    running_thread = (waiting + 1) % THREADS;
    swapcontext(&fibers[waiting], &fibers[running_thread]);
}

static void run_thread() {
    running_kernel(host_in, host_out, host_cells);
    running_thread++;
    setcontext(running_thread < THREADS ? &fibers[running_thread] : &after_block);
}

static void run_block() {
    static char stacks[THREADS][1 << 16];
    for (u32 i = 0; i < THREADS; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = {stacks[i], 0, sizeof stacks[i]};
        makecontext(&fibers[i], run_thread, 0);
    }
    running_thread = 0;
    swapcontext(&after_block, &fibers[0]);
}

// Reads the inputs from stdin, and writes the outputs of each kernel to stdout.
template <int N> static int run_kernels(Kernel* const (&kernels)[N], char** arguments) {
    WAVE_SIZE = atoi(arguments[1]);
    PERMUTE_SPAN = atoi(arguments[2]);
    fread(host_in, 1, sizeof host_in, stdin);
    for (Kernel* kernel : kernels) {
        running_kernel = kernel;
        for (running_block = 0; running_block < BLOCKS; running_block++) run_block();
        fwrite(host_out, 1, sizeof host_out, stdout);
    }
    return 0;
}

// Clang calls this to round to bf16, and older releases of libgcc lack it. The result goes in the
// low half of a float's register.
extern "C" f32 __truncsfbf2(f32 x) {
    u32 bits = __builtin_bit_cast(u32, x);
    u32 rounded = x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return __builtin_bit_cast(f32, rounded);
}

#endif

// Each thread owns a cell of CELL bytes in LDS, one in global memory and one on its stack.
SHARED u8 lds_cells[THREADS * CELL];

#define LDS_OF(owner) (lds_cells + (owner) * CELL)
#define GLOBAL_OF(owner) (global_cells + (block() * THREADS + (owner)) * CELL)
#define LDS LDS_OF(thread())
#define GLOBAL GLOBAL_OF(thread())
#define STACK stack_cell

template <class T> FN T& at(u8* cell, u32 index) { return ((T*)cell)[index % (CELL / sizeof(T))]; }

// An input of this thread, and one that the whole block shares.
#define VARYING(T, offset) ((const T*)(in + offset))[id]
#define UNIFORM(T, offset) ((const CONSTANT T*)(in + offset))[block() * 16 + turn]
#define EACH_TURN _Pragma("nounroll") for (u32 turn = 0; turn < 16; turn++)

#define BEGIN                                                                                      \
    const u32 id = block() * THREADS + thread(), turn = 0;                                         \
    alignas(16) u8 stack_cell[CELL];

#define FILL(cell)                                                                                 \
    for (u32 i = 0; i < CELL / 16; i++) ((u32x4*)(cell))[i] = ((const u32x4*)in)[id + i];

#define RECORD(T, statement, value) *(T*)(out + (statement * BLOCKS * THREADS + id) * 16) = value;
