// Cases that run on too many inputs to print each result. In a sweep, a case prints one digest for
// each run of inputs. Outside one, it is the same as `EXACT`.
#pragma once

#include "../show.h"

#include <cuda_fp8.h>

template <class To, class From> __device__ To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy((void*)&to, (const void*)&from, sizeof to);
    return to;
}

template <> struct Printer<__nv_bfloat16> {
    static __device__ void print(__nv_bfloat16 value) { print_real("bfloat16", float(value)); }
};
template <> struct Printer<__nv_bfloat162> {
    static __device__ void print(__nv_bfloat162 pair) { ::print(pair.x, pair.y); }
};
template <> struct Printer<float2> {
    static __device__ void print(float2 pair) { ::print(pair.x, pair.y); }
};

// A result as one word, which is the same for every NaN.
using Word = unsigned long long;
template <class Integer> __device__ Word word_of(Integer x) { return x; }
__device__ inline Word word_of(float x) { return x != x ? ~0u : same_bits<unsigned>(x); }
__device__ inline Word word_of(double x) { return x != x ? ~0ull : same_bits<Word>(x); }
__device__ inline Word unless_above(unsigned infinity, unsigned bits) { return (bits & 0x7fff) > infinity ? 0x7fff : bits; }
__device__ inline Word word_of(half x) { return unless_above(0x7c00, same_bits<unsigned short>(x)); }
__device__ inline Word word_of(__nv_bfloat16 x) { return unless_above(0x7f80, same_bits<unsigned short>(x)); }
__device__ inline Word word_of(half2 pair) { return word_of(pair.x) << 16 | word_of(pair.y); }
__device__ inline Word word_of(__nv_bfloat162 pair) { return word_of(pair.x) << 16 | word_of(pair.y); }
__device__ inline Word word_of(float2 pair) { return word_of(pair.x) << 32 | word_of(pair.y); }

__device__ inline Word scrambled(Word x) {
    x *= 0x9e3779b97f4a7c15;
    return x ^ x >> 29;
}

enum class Place { OutsideASweep, InARun, EndOfARun };
__device__ Place places_of_threads[threads_of_the_block];

template <class Type> __device__ __attribute__((noinline)) void report(Word* digests, const char* text, Type result) {
    const Place place = places_of_threads[thread_number()];
    Word& digest = digests[thread_number()];
    if (place != Place::OutsideASweep) digest = scrambled(digest + 1) ^ word_of(result);
    if (place == Place::InARun) return;
    print_text(place == Place::EndOfARun ? "digest " : "exact ");
    print_text(text);
    if (place == Place::EndOfARun) print(digest);
    else print(result);
    print_line();
    digest = 0;
}

#define CASE(...)                                                                                  \
    {                                                                                              \
        static Word digests[threads_of_the_block];                                                 \
        report(digests, #__VA_ARGS__ " =", __VA_ARGS__);                                           \
    }

// Calls `cases` with every pattern of 16 bits. The threads of the block share the runs.
template <class Cases> __device__ void sweep(Cases cases) {
    const unsigned run = 256;
    Place& place = places_of_threads[thread_number()];
    for (unsigned first = thread_number() * run; first < 0x10000; first += threads_of_the_block * run) {
        GIVEN(first, first + run - 1);
        for (unsigned bits = first; bits < first + run; bits++) {
            place = bits == first + run - 1 ? Place::EndOfARun : Place::InARun;
            cases((unsigned short)bits);
        }
    }
    place = Place::OutsideASweep;
}
