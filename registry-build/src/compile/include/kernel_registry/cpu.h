// The primitives on the CPU device. A block runs on one thread of the host, so its shared memory
// is thread-local; each of its threads that has to wait does so on a fiber of its own.
#pragma once

#include <cmath>
#include <cstdlib>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <type_traits>

#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __shared__ thread_local
#define __launch_bounds__(...)
// Empty, because standard headers use the word inside `__attribute__((...))`.
#define __noinline__
// A compiler could otherwise assume that no other thread wrote through it during a barrier.
#define __restrict__
#define __restrict

#include <kernel_registry/cpu_math.h>
#include <kernel_registry/vectors.h>

#if defined(KERNEL_REGISTRY_CUDA)
static constexpr int warpSize = 32;
#else
static constexpr int warpSize = KERNEL_REGISTRY_WAVE_SIZE;
#endif
static thread_local dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace kernel_registry {

// The runtime reads these structs, so a source's -fpack-struct must leave them alone.
#pragma pack(push, 8)

// Where threads meet: the place of the call whose default argument is `Site::here()`.
struct Site {
    const char* file;
    unsigned line;

    static Site here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
        return {file, line};
    }
};

// Reason, Wait and Block have twins in registry-runtime's `cpu::abi`.

enum class Reason : unsigned { Barrier, Exchange, Turn, FailedAssertion, Trap };

struct Wait {
    Site site;
    Reason reason;
    unsigned thread;
    unsigned word;
};

struct Block {
    unsigned index[3], size[3], grid[3];
    unsigned threads, started;
    void (*wait)(const void* fiber, const Wait*);
    unsigned exchanged[1024];
};

#pragma pack(pop)

struct Thread {
    Block* block;
    const void* fiber;
    unsigned number;
    unsigned polls;
};

static thread_local Thread current;

static inline void wait(Reason reason, unsigned word, Site site) {
    const Thread self = current;
    const dim3 index = threadIdx;
    const Wait request{site, reason, self.number, word};
    self.block->wait(self.fiber, &request);
    current = self;
    threadIdx = index;
}

// Offers a word to the wave, and returns each lane's: zero for one that took no part.
static inline const unsigned* exchange(unsigned word, Site site) {
    wait(Reason::Exchange, word, site);
    return current.block->exchanged + current.number / warpSize * warpSize;
}

static inline unsigned lane() { return current.number % warpSize; }

static inline void barrier(Site site) { wait(Reason::Barrier, 0, site); }

static inline void wave_barrier(Site site) { exchange(0, site); }

static inline unsigned long long ballot(bool vote, Site site) {
    const unsigned* words = exchange(vote, site);
    unsigned long long votes = 0;
    for (int i = 0; i < warpSize; i++) votes |= (unsigned long long)words[i] << i;
    return votes;
}

static inline unsigned permute(unsigned word, unsigned from_lane, Site site) {
    return exchange(word, site)[from_lane % warpSize];
}

// A thread whose atomic accesses change nothing may be spinning until another one has run.
static inline void let_others_run() {
    if (++current.polls % 1024 == 0) wait(Reason::Turn, 0, Site::here());
}

} // namespace kernel_registry

static inline void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    kernel_registry::let_others_run();
}
static inline void __threadfence_block() { __threadfence(); }
static inline void __threadfence_system() { __threadfence(); }
