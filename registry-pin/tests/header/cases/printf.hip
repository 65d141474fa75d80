// What `printf` prints. This compiles as CUDA, as HIP, and for the host, whose C library is the measure.
#include <cstdio>

#if defined(__HIP__)
#define ON_THE_GPU __device__
#else
#define ON_THE_GPU
#endif

ON_THE_GPU static void integers() {
    const long long values[] = {0, 1, -1, 42, -300, 70000, -2147483648, 0x123456789abcdef0, -0x7fffffffffffffff - 1};
    for (const long long value : values) {
        const int narrow = int(value);
        printf("%d|%i|%u|%x|%X|%o|%#x|%#X|%#o|%hd|%hu|%hhd|%hhx\n", narrow, narrow, narrow, narrow, narrow, narrow, narrow,
               narrow, narrow, narrow, narrow, narrow, narrow);
        printf("%7d|%-7d|%07d|%+d|% d|%.4d|%09.4d|%.0d|%#.0o|%#09x|%+u|%-07d|\n", narrow, narrow, narrow, narrow, narrow,
               narrow, narrow, narrow, narrow, narrow, narrow, narrow);
        printf("%ld|%lld|%llu|%llx|%zu|%jd|%td\n", long(value), value, value, value, value, value, value);
    }
}

ON_THE_GPU static void reals() {
    const double values[] = {0.0,    -0.0,      1.0,      0.5,   1.5,    2.5,   -0.1,   1e-5,   0.00012345678,
                             100000, 999999.5,  1234567., 9.999, 1.96875, 1e100, 5e-324, 0.3f,   __builtin_inf(),
                             -__builtin_inf(), __builtin_nan("")};
    for (const double x : values) {
        printf("%f|%.0f|%#.0f|%12.3f|%-12.3F|%012.3f|%+f|% lf\n", x, x, x, x, x, x, x, x);
        printf("%e|%.0e|%#.0e|%14.2E|%g|%G|%.0g|%.3g|%#.8g|%.17g\n", x, x, x, x, x, x, x, x, x, x);
        printf("%a|%A|%.0a|%.1a|%.15a|%#a|%020a\n", x, x, x, x, x, x, x);
    }
}

ON_THE_GPU static void texts() {
    const char on_the_stack[] = {'s', 't', 'a', 'c', 'k', 0};
    printf("plain, 100%% and größer\n");
    printf("%c|%3c|%-3c|%s|%s|%s|%s|%d\n", 'a', 'b', 'c', "", "1234567", "12345678", on_the_stack, 5);
    printf("%*d|%*d|%.*f|%.*f|%*.*f\n", 5, 1, -5, 2, 2, 0.125, -1, 0.125, 8, 1, 0.25);
    printf("%s, %d\n", "a text that is longer than the 56 bytes which one packet has room for, and so takes two", 7);
    printf("%7s|%-7s|%.2s|%p|%12p|%p\n", "ab", "ab", "abc", (void*)0x1234, (void*)0xab, (void*)0);
    std::printf("no line end");
}

#if defined(__HIP__)
extern "C" __global__ void formats() {
#else
int main() {
#endif
    integers();
    reals();
    texts();
}
