// AMD's builtins for memory, each with a model from the instruction set manuals.

#define IN_GLOBAL __attribute__((address_space(1)))
#define IN_LDS __attribute__((address_space(3)))

#if ON_GPU
FN __amdgpu_buffer_rsrc_t raw_buffer(const u8* base, u32 size) {
#if defined(__GFX9__)
    constexpr u32 format = 0x00020000;
#elif defined(__GFX10__)
    constexpr u32 format = 0x31014000;
#else
    constexpr u32 format = 0x31004000;
#endif
    return __builtin_amdgcn_make_buffer_rsrc((void*)base, 0, size, format);
}
#endif

// Past the end of a buffer, a load gives zero and a store does nothing.
template <class T> FN T buffer_load(const u8* base, u32 size, u32 index) {
    u32 offset = index * sizeof(T);
#if ON_GPU
    auto buffer = raw_buffer(base, size);
    if constexpr (sizeof(T) == 1) return __builtin_amdgcn_raw_buffer_load_b8(buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 2) return __builtin_amdgcn_raw_buffer_load_b16(buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 4) return __builtin_amdgcn_raw_buffer_load_b32(buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 8) return __builtin_amdgcn_raw_buffer_load_b64(buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 16) return __builtin_amdgcn_raw_buffer_load_b128(buffer, offset, 0, 0);
#endif
    return offset < size ? *(const T*)(base + offset) : T(0);
}

template <class T> FN void buffer_store(u8* base, u32 size, u32 index, T value) {
    u32 offset = index * sizeof(T);
#if ON_GPU
    auto buffer = raw_buffer(base, size);
    if constexpr (sizeof(T) == 1) __builtin_amdgcn_raw_buffer_store_b8(value, buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 2) __builtin_amdgcn_raw_buffer_store_b16(value, buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 4) __builtin_amdgcn_raw_buffer_store_b32(value, buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 8) __builtin_amdgcn_raw_buffer_store_b64(value, buffer, offset, 0, 0);
    if constexpr (sizeof(T) == 16) __builtin_amdgcn_raw_buffer_store_b128(value, buffer, offset, 0, 0);
#else
    if (offset < size) *(T*)(base + offset) = value;
#endif
}

// The instruction takes one place in LDS for the wave, and adds each lane's index to it.
FN void load_to_lds(u32* words, const u32* source) {
#if (defined(__gfx942__) || defined(__gfx950__)) && __clang_major__ > 19  // Clang 19 often crashes.
    u32* of_wave = words + __builtin_amdgcn_readfirstlane(thread());
    __builtin_amdgcn_global_load_lds((IN_GLOBAL void*)source, (IN_LDS void*)of_wave, 4, 0, 0);
    __builtin_amdgcn_s_waitcnt(0);
#else
    words[thread()] = *source;
#endif
}

// On the host a thread runs alone until its next barrier, so these models need no lock.
FN u32 atomic_inc(u32* p, u32 last) {
    BUILTIN_OR_MODEL(atomic_inc32(p, last, __ATOMIC_RELAXED, "agent"), {
        u32 old = *p;
        *p = old >= last ? 0 : old + 1;
        return old;
    })
}

FN u32 atomic_dec(u32* p, u32 last) {
    BUILTIN_OR_MODEL(atomic_dec32(p, last, __ATOMIC_RELAXED, "agent"), {
        u32 old = *p;
        *p = old == 0 || old > last ? last : old - 1;
        return old;
    })
}

template <class T> FN T compare_and_swap(T* p, T expected, T desired) {
    __atomic_compare_exchange_n(p, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

// Only its own thread uses `p`.
template <class V> FN V atomic_add_pair(V* p, V value) {
#if HAS(flat_atomic_fadd_v2f16)
    if constexpr (__is_same(V, f16x2)) return __builtin_amdgcn_flat_atomic_fadd_v2f16(p, value);
    else return as<V>(__builtin_amdgcn_flat_atomic_fadd_v2bf16((i16x2*)p, as<i16x2>(value)));
#endif
    V old = *p;
    *p = old + value;
    return old;
}
