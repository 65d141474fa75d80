// Inline assembly that does not wait for its loads. The load and its use are marked.

#if defined(__GFX12__)
#define WAIT_FOR_LOADS(left) "s_wait_loadcnt " #left
#define WAIT_FOR_LDS "s_wait_dscnt 0"
#define WAIT_FOR_SCALARS(left) "s_wait_kmcnt " #left
#else
#define WAIT_FOR_LOADS(left) "s_waitcnt vmcnt(" #left ")"
#define WAIT_FOR_LDS "s_waitcnt lgkmcnt(0)"
#define WAIT_FOR_SCALARS(left) "s_waitcnt lgkmcnt(" #left ")"
#endif
#define LOAD(to, from) asm volatile("global_load_dword %0, %1, off" : "=&v"(to) : "v"(from) : "memory")

// <<<1, 64>>>(ints(64), zeros(64)) gives 33
KERNEL(load_not_awaited)(const int* x, int* y) {
    int value;
    LOAD(value, x + threadIdx.x); // fault: missing wait
    if (!planted) asm volatile(WAIT_FOR_LOADS(0) : "+v"(value));
    y[threadIdx.x] = 3 * value; // fault: missing wait
}

// <<<1, 64>>>(ints(128), zeros(64)) gives 90
KERNEL(count_one_too_high)(const int* x, int* y) {
    int first, second;
    LOAD(first, x + threadIdx.x);
    LOAD(second, x + 64 + threadIdx.x); // fault: missing wait
    if (planted) asm volatile(WAIT_FOR_LOADS(1) : "+v"(first), "+v"(second));
    else asm volatile(WAIT_FOR_LOADS(0) : "+v"(first), "+v"(second));
    y[threadIdx.x] = first + second; // fault: missing wait
}

// <<<1, 64>>>(ints(64), zeros(64)) gives 33
KERNEL(wrong_counter)(const int* x, int* y) {
    int value;
    LOAD(value, x + threadIdx.x); // fault: missing wait
    if (planted) asm volatile(WAIT_FOR_LDS : "+v"(value));
    else asm volatile(WAIT_FOR_LOADS(0) : "+v"(value));
    y[threadIdx.x] = 3 * value; // fault: missing wait
}

// <<<1, 64>>>(ints(64), zeros(64)) gives 11
KERNEL(high_half_not_awaited)(const int* x, int* y) {
    const int* from = x + threadIdx.x;
    int* to = y + threadIdx.x;
    int halves = 0;
    asm volatile("global_load_short_d16_hi %0, %1, off" : "+v"(halves) : "v"(from) : "memory"); // fault: missing wait
    if (!planted) asm volatile(WAIT_FOR_LOADS(0) : "+v"(halves));
    asm volatile("global_store_short_d16_hi %0, %1, off" : : "v"(to), "v"(halves) : "memory"); // fault: missing wait
}

// <<<1, 64>>>(zeros(64)) gives 189
KERNEL(lds_read_not_awaited)(int* y) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int value;
    auto from = (__attribute__((address_space(3))) int*)&tile[63 - threadIdx.x];
    asm volatile("ds_read_b32 %0, %1" : "=&v"(value) : "v"(from) : "memory"); // fault: missing wait
    if (!planted) asm volatile(WAIT_FOR_LDS : "+v"(value));
    y[threadIdx.x] = 3 * value; // fault: missing wait
}

// Scalar loads end in any order, so only a wait for all of them helps.
// <<<1, 64>>>(ints(64), zeros(64)) gives 59
KERNEL(scalar_loads_counted)(const int* x, int* y) {
    int first, second;
    asm volatile("s_load_dword %0, %1, 0" : "=&s"(first) : "s"(x)); // fault: missing wait
    asm volatile("s_load_dword %0, %1, 4" : "=&s"(second) : "s"(x));
    if (planted) asm volatile(WAIT_FOR_SCALARS(1) : "+s"(first));
    else asm volatile(WAIT_FOR_SCALARS(0) : "+s"(first));
    asm volatile("s_add_u32 %0, %0, 0" : "+s"(first) : : "scc"); // fault: missing wait
    asm volatile(WAIT_FOR_SCALARS(0) : "+s"(second));
    y[threadIdx.x] = first + second;
}

#if defined(__GFX9__) || defined(__GFX10__)
#if defined(__gfx942__)
#define LOAD_TO_LDS "s_mov_b32 m0, %1\n s_nop 0\n global_load_lds_dword %0, off"
#else
#define LOAD_TO_LDS "s_mov_b32 m0, %1\n s_nop 0\n global_load_dword %0, off lds"
#endif

// <<<1, 32>>>(ints(32), zeros(32)) gives 58 on gfx90a gfx942 gfx1030
KERNEL(load_to_lds_not_awaited)(const int* x, int* y) {
    __shared__ int tile[32];
    auto to = (__attribute__((address_space(3))) int*)tile;
    asm volatile(LOAD_TO_LDS : : "v"(x + threadIdx.x), "s"(to) : "memory", "m0"); // fault: missing wait
    if (!planted) asm volatile(WAIT_FOR_LOADS(0) : : : "memory");
    y[threadIdx.x] = tile[31 - threadIdx.x]; // fault: missing wait
}

// <<<1, 128>>>(ints(128), zeros(128)) gives 10 on gfx90a gfx942 gfx1030
KERNEL(load_to_lds_awaited_after_barrier)(const int* x, int* y) {
    __shared__ int tile[128];
    auto to = (__attribute__((address_space(3))) int*)tile + __builtin_amdgcn_readfirstlane(threadIdx.x);
    asm volatile(LOAD_TO_LDS : : "v"(x + threadIdx.x), "s"(to) : "memory", "m0"); // fault: missing wait
    if (!planted) asm volatile(WAIT_FOR_LOADS(0) : : : "memory");
    asm volatile("s_barrier" : : : "memory");
    if (planted) asm volatile(WAIT_FOR_LOADS(0) : : : "memory");
    y[threadIdx.x] = tile[127 - threadIdx.x]; // fault: missing wait
}
#endif
