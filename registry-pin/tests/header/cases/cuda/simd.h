// The functions on the halves and bytes of a word. simd.rs works out what each must give.

VALUES(words, unsigned, 0, 0xffffffff, 0x7fff8000, 0x80007fff, 0x807f01ff, 0x7f80ff02, 0x12345678)

#define SIMD(name, ...) REPORT("simd", #name " 2", __v##name##2(__VA_ARGS__)) REPORT("simd", #name " 4", __v##name##4(__VA_ARGS__))

__device__ void simd() {
    for (unsigned a : words()) {
        for (unsigned b : words()) {
            GIVEN(a, b);
            SIMD(abs, a) SIMD(absss, a) SIMD(neg, a) SIMD(negss, a) SIMD(add, a, b) SIMD(addss, a, b) SIMD(addus, a, b)
            SIMD(sub, a, b) SIMD(subss, a, b) SIMD(subus, a, b) SIMD(haddu, a, b) SIMD(avgs, a, b) SIMD(avgu, a, b)
            SIMD(absdiffs, a, b) SIMD(absdiffu, a, b) SIMD(mins, a, b) SIMD(minu, a, b) SIMD(maxs, a, b) SIMD(maxu, a, b)
            SIMD(sads, a, b) SIMD(sadu, a, b) SIMD(cmpeq, a, b) SIMD(cmpne, a, b) SIMD(cmplts, a, b) SIMD(cmpltu, a, b)
            SIMD(cmples, a, b) SIMD(cmpleu, a, b) SIMD(cmpgts, a, b) SIMD(cmpgtu, a, b) SIMD(cmpges, a, b)
            SIMD(cmpgeu, a, b) SIMD(seteq, a, b) SIMD(setne, a, b) SIMD(setlts, a, b) SIMD(setltu, a, b) SIMD(setles, a, b)
            SIMD(setleu, a, b) SIMD(setgts, a, b) SIMD(setgtu, a, b) SIMD(setges, a, b) SIMD(setgeu, a, b)
        }
    }
}
