// Operations between the lanes of a wave, each with a model from the instruction set manuals. The
// model runs on the host, and on a GPU that lacks the operation.
// The whole block calls each of them, and `is_active` says which lanes take part.

FN u32 lane() { return thread() % WAVE_SIZE; }

struct Offer {
    u32 value;
    bool is_active;
};

SHARED Offer offers[THREADS];

FN void offer(bool is_active, u32 value) {
    barrier();
    offers[thread()] = {value, is_active};
    barrier();
}

constexpr u32 NO_LANE = 64;

// A lane that the wave lacks counts as inactive.
FN Offer offer_of(u32 source) {
    u32 owner = thread() - lane() + source;
    return source < WAVE_SIZE && owner < THREADS ? offers[owner] : Offer{0, false};
}

// The `value` of lane `source`, or `otherwise` if that lane is inactive.
FN u32 fetch(bool is_active, u32 value, u32 source, u32 otherwise) {
    offer(is_active, value);
    Offer found = offer_of(source);
    return found.is_active ? found.value : otherwise;
}

FN u32 dpp_source(u32 control) {
    u32 row = lane() & ~15, column = lane() & 15, n = control & 15;
    if (control < 0x100) return (lane() & ~3) + (control >> 2 * (lane() & 3) & 3);  // quad_perm
    if (control < 0x110) return column + n < 16 ? lane() + n : NO_LANE;             // row_shl
    if (control < 0x120) return column >= n ? lane() - n : NO_LANE;                 // row_shr
    if (control < 0x130) return row + (column - n) % 16;                            // row_ror
    if (control == 0x130) return lane() + 1;                                        // wave_shl
    if (control == 0x134) return (lane() + 1) % WAVE_SIZE;                          // wave_rol
    if (control == 0x138) return lane() ? lane() - 1 : NO_LANE;                     // wave_shr
    if (control == 0x13c) return (lane() - 1) % WAVE_SIZE;                          // wave_ror
    if (control == 0x140) return lane() ^ 15;                                       // row_mirror
    if (control == 0x141) return lane() ^ 7;                                        // row_half_mirror
    if (control == 0x142) return row ? row - 1 : NO_LANE;                           // row_bcast:15
    if (control == 0x143) return row >= 32 ? 31 : NO_LANE;                          // row_bcast:31
    if (control < 0x160) return row + n;                                            // row_share
    return lane() ^ n;                                                              // row_xmask
}

constexpr bool has_dpp(u32 control) {
    bool crosses_rows = (control >= 0x130 && control < 0x140) || control == 0x142 || control == 0x143;
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
    return control < 0x160;  // They call row_share row_newbcast.
#elif defined(__GFX9__)
    return control < 0x150;
#else
    return !crosses_rows;
#endif
}

template <u32 CONTROL, u32 ROWS, u32 BANKS, bool BOUND_CTRL> FN u32 dpp(bool is_active, u32 old, u32 value) {
#if ON_GPU
    if constexpr (has_dpp(CONTROL))
        return is_active ? __builtin_amdgcn_update_dpp(old, value, CONTROL, ROWS, BANKS, BOUND_CTRL) : old;
#endif
    u32 moved = fetch(is_active, value, dpp_source(CONTROL), BOUND_CTRL ? 0 : old);
    bool is_written = is_active && (ROWS >> lane() / 16 & 1) && (BANKS >> lane() / 4 % 4 & 1);
    return is_written ? moved : old;
}

template <u32 CONTROL, u32 ROWS, u32 BANKS, bool BOUND_CTRL> FN u64 dpp64(u64 old, u64 value) {
#if ON_GPU && __clang_major__ > 19
    if constexpr (has_dpp(CONTROL)) return __builtin_amdgcn_update_dpp(old, value, CONTROL, ROWS, BANKS, BOUND_CTRL);
#endif
    u64 high = dpp<CONTROL, ROWS, BANKS, BOUND_CTRL>(true, old >> 32, value >> 32);
    return high << 32 | dpp<CONTROL, ROWS, BANKS, BOUND_CTRL>(true, old, value);
}

template <u32 SELECTORS> FN u32 dpp8(bool is_active, u32 value) {
#if HAS(mov_dpp8)
    return is_active ? __builtin_amdgcn_mov_dpp8(value, SELECTORS) : 1;
#endif
    u32 moved = fetch(is_active, value, (lane() & ~7) + (SELECTORS >> 3 * (lane() & 7) & 7), 0);
    return is_active ? moved : 1;
}

template <bool CROSSES, bool BOUND_CTRL> FN u32 permlane16(bool is_active, u32 old, u32 value, u64 selectors) {
#if HAS(permlane16)
    if (!is_active) return old;
    if (CROSSES) return __builtin_amdgcn_permlanex16(old, value, selectors, selectors >> 32, false, BOUND_CTRL);
    return __builtin_amdgcn_permlane16(old, value, selectors, selectors >> 32, false, BOUND_CTRL);
#endif
    u32 row = (lane() & ~15) ^ (CROSSES ? 16 : 0);
    u32 moved = fetch(is_active, value, row + (selectors >> 4 * (lane() & 15) & 15), BOUND_CTRL ? 0 : old);
    return is_active ? moved : old;
}

template <bool CROSSES> FN u32 permlane16_var(u32 value, u32 column) {
#if HAS(permlane16_var)
    if (CROSSES) return __builtin_amdgcn_permlanex16_var(0, value, column, true, false);
    return __builtin_amdgcn_permlane16_var(0, value, column, true, false);
#endif
    return fetch(true, value, ((lane() & ~15) ^ (CROSSES ? 16 : 0)) + column % 16, 0);
}

// Only the first wave is whole, so only its lanes all have a partner.
FN bool is_in_first_wave() { return thread() < WAVE_SIZE; }

// It does nothing in a wave of 32.
FN u32 permlane64(u32 value) {
#if HAS(permlane64) && WAVE_SIZE == 64
    u32 moved = __builtin_amdgcn_permlane64(value);
#else
    u32 moved = fetch(true, value, lane() ^ 32, value);
#endif
    return is_in_first_wave() ? moved : 0;
}

// Swaps the odd groups of GROUP lanes in `a` with the even groups in `b`.
template <u32 GROUP> FN u32x2 permlane_swap(u32 a, u32 b) {
#if HAS(permlane32_swap)
    if (!is_in_first_wave()) return 0;  // The manual leaves open what a swap with an idle lane does.
    u32x2 swapped = GROUP == 16 ? __builtin_amdgcn_permlane16_swap(a, b, false, false)
                                : __builtin_amdgcn_permlane32_swap(a, b, false, false);
#else
    bool is_odd = lane() & GROUP;
    u32 moved = fetch(true, is_odd ? a : b, lane() ^ GROUP, 0);
    u32x2 swapped = is_odd ? u32x2{moved, b} : u32x2{a, moved};
#endif
    return is_in_first_wave() ? swapped : 0;
}

FN u32 swizzle_source(u32 pattern) {
    u32 half = lane() & 32, i = lane() & 31, mask = pattern & 31, middle = pattern >> 5 & 31;
    if (pattern >= 0xe000) return half | __builtin_bitreverse32(i) >> 27 >> __builtin_popcount(mask) | (i & mask);
    if (pattern >= 0xc000) return half | (i & mask) | ((pattern & 0x400 ? i - middle : i + middle) & ~mask & 31);
    if (pattern >= 0x8000) return dpp_source(pattern & 0xff);
    return half | (((i & mask) | middle) ^ (pattern >> 10));
}

template <u32 PATTERN> FN u32 swizzle(bool is_active, u32 value) {
#if ON_GPU
    return is_active ? __builtin_amdgcn_ds_swizzle(value, PATTERN) : 1;
#endif
    u32 moved = fetch(is_active, value, swizzle_source(PATTERN), 0);
    return is_active ? moved : 1;
}

// The two permutes work within groups of PERMUTE_SPAN lanes.
FN u32 permute_lane(u32 index) { return lane() / PERMUTE_SPAN * PERMUTE_SPAN + index % PERMUTE_SPAN; }

FN u32 bpermute(bool is_active, u32 index, u32 value) {
#if ON_GPU
    return is_active ? __builtin_amdgcn_ds_bpermute(index * 4, value) : 1;
#endif
    u32 moved = fetch(is_active, value, permute_lane(index), 0);
    return is_active ? moved : 1;
}

// Each lane sends to `lane * STRIDE + OFFSET`. The stride is odd, so no two send to one lane.
template <u32 STRIDE, u32 OFFSET> FN u32 permute(bool is_active, u32 value) {
#if ON_GPU
    return is_active ? __builtin_amdgcn_ds_permute((lane() * STRIDE + OFFSET) * 4, value) : 1;
#endif
    u32 sender = 0;
    while (permute_lane(sender * STRIDE + OFFSET) != lane()) sender++;
    return bpermute(is_active, sender, value);
}

FN u64 ballot(bool is_active, bool vote) {
#if ON_GPU && WAVE_SIZE == 32
    return is_active ? __builtin_amdgcn_ballot_w32(vote) : 1;
#elif ON_GPU
    return is_active ? __builtin_amdgcn_ballot_w64(vote) : 1;
#endif
    offer(is_active && vote, 0);
    u64 votes = 0;
    for (u32 i = 0; i < WAVE_SIZE; i++) votes |= u64(offer_of(i).is_active) << i;
    return is_active ? votes : 1;
}

FN u32 readfirstlane(bool is_active, u32 value) {
#if ON_GPU
    return is_active ? __builtin_amdgcn_readfirstlane(value) : 1;
#endif
    offer(is_active, value);
    if (!is_active) return 1;
    u32 first = 0;
    while (!offer_of(first).is_active) first++;
    return offer_of(first).value;
}

FN u32 readlane(u32 value, u32 source) {
#if ON_GPU
    u32 moved = __builtin_amdgcn_readlane(value, source % WAVE_SIZE);
#else
    u32 moved = fetch(true, value, source % WAVE_SIZE, 0);
#endif
    return is_in_first_wave() ? moved : 0;
}

#if ON_GPU
// Clang has no builtin for it.
__attribute__((device)) u32 llvm_writelane(u32, u32, u32) __asm("llvm.amdgcn.writelane.i32");
#endif

FN u32 writelane(u32 value, u32 target, u32 old) {
#if ON_GPU
    return llvm_writelane(value, target % WAVE_SIZE, old);
#endif
    return lane() == target % WAVE_SIZE ? value : old;
}

// Counts the bits of `mask` that belong to lower lanes.
FN u32 mbcnt(u64 mask, u32 start) {
#if ON_GPU
    return __builtin_amdgcn_mbcnt_hi(mask >> 32, __builtin_amdgcn_mbcnt_lo(mask, start));
#endif
    return start + __builtin_popcountll(mask & low_bits<u64>(lane()));
}
