// Dot products of the small integers that are packed in a word.
#pragma once

namespace kernel_registry {

// The `index`th field of `width` bits, which has a sign if `Word` does.
template <int width, class Word> __host__ __device__ Word field(Word word, int index) {
    return Word(unsigned(word) << (32 - width * (index + 1))) >> (32 - width);
}

template <int width, class Word> __host__ __device__ Word dot(Word a, Word b, Word start, bool saturates) {
    // Quantised models spend their time here, so it is worth the GPU's own instruction.
    if constexpr (width == 8 && std::is_signed_v<Word>) {
#if __has_builtin(__builtin_amdgcn_sudot4)
        if (!saturates) return __builtin_amdgcn_sudot4(true, a, true, b, start, false);
#elif __has_builtin(__builtin_amdgcn_sdot4)
        if (!saturates) return __builtin_amdgcn_sdot4(a, b, start, false);
#endif
    }
    long long sum = start;
    for (int i = 0; i < 32 / width; i++) sum += (long long)field<width>(a, i) * field<width>(b, i);
    using Limits = std::numeric_limits<Word>;
    if (saturates && sum > Limits::max()) return Limits::max();
    if (saturates && sum < Limits::min()) return Limits::min();
    return Word(sum);
}

} // namespace kernel_registry

#define KERNEL_REGISTRY_MIXED_DOT(Packed, Word, width)                                             \
    KERNEL_REGISTRY_FUNCTION Word amd_mixed_dot(Packed a, Packed b, Word start, bool saturates) {  \
        using kernel_registry::bit_cast;                                                           \
        return kernel_registry::dot<width>(bit_cast<Word>(a), bit_cast<Word>(b), start, saturates); \
    }
KERNEL_REGISTRY_MIXED_DOT(short2, int, 16)
KERNEL_REGISTRY_MIXED_DOT(ushort2, unsigned, 16)
KERNEL_REGISTRY_MIXED_DOT(char4, int, 8)
KERNEL_REGISTRY_MIXED_DOT(uchar4, unsigned, 8)
KERNEL_REGISTRY_MIXED_DOT(int, int, 4)
KERNEL_REGISTRY_MIXED_DOT(unsigned, unsigned, 4)
#undef KERNEL_REGISTRY_MIXED_DOT
