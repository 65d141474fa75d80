// Runs the cases on the host, whether they were compiled for the CPU device or for a GPU. In a GPU's
// LLVM IR, the test renames each `llvm.amdgcn.NAME` to `amdgcn.NAME`, which this file defines.
#if defined(CPU_DEVICE)
#include CASES
#endif

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string>
#include <ucontext.h>

extern "C" void cases_for_one_thread();
extern "C" void cases_for_a_block();

namespace machine {

constexpr unsigned wave = KERNEL_REGISTRY_WAVE_SIZE;
constexpr unsigned threads = 2 * wave;
constexpr unsigned block_size[3] = {8, wave / 8, 2};
constexpr unsigned block_index[3] = {4, 1, 2};
constexpr unsigned grid_size[3] = {7, 5, 3};

struct Thread {
    ucontext_t context;
    char stack[64 * 1024];
    unsigned exchanges;
    std::string output;
};

Thread all[threads];
ucontext_t scheduler;
unsigned running;
unsigned finished;

unsigned coordinate(int axis) {
    unsigned rest = running;
    for (int before = 0; before < axis; before++) rest /= block_size[before];
    return rest % block_size[axis];
}

// Offers a word, lets every other thread come as far, and returns all their words. There are two
// sets of words, because a thread offers its next one before the later threads have read these.
const unsigned* exchange(unsigned word) {
    static unsigned sets[2][threads];
    unsigned* words = sets[all[running].exchanges++ % 2];
    words[running] = word;
    swapcontext(&all[running].context, &scheduler);
    return words;
}

const unsigned* exchange_in_wave(unsigned word) { return exchange(word) + running / wave * wave; }

void run_thread() {
#if defined(CPU_DEVICE)
    static kernel_registry::Block block;
    block.wait = [](const void*, const kernel_registry::Wait* request) {
        if (request->reason == kernel_registry::Reason::Turn) return;
        memcpy(block.exchanged, exchange(request->word), threads * sizeof(unsigned));
    };
    kernel_registry::current = {&block, nullptr, running, 0};
    threadIdx = {coordinate(0), coordinate(1), coordinate(2)};
    blockIdx = {block_index[0], block_index[1], block_index[2]};
    blockDim = {block_size[0], block_size[1], block_size[2]};
    gridDim = {grid_size[0], grid_size[1], grid_size[2]};
#endif
    if (running == 0) cases_for_one_thread();
    cases_for_a_block();
    finished++;
}

void append(const char* format, ...) __attribute__((format(printf, 1, 2)));
void append(const char* format, ...) {
    char text[256];
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    __builtin_va_end(arguments);
    all[running].output += text;
}

// The GPU's approximating instructions take a subnormal float for zero.
float flushed(float x) { return fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x; }

} // namespace machine

using namespace machine;

int main() {
    for (Thread& thread : all) {
        getcontext(&thread.context);
        thread.context.uc_stack = {thread.stack, 0, sizeof thread.stack};
        thread.context.uc_link = &scheduler;
        makecontext(&thread.context, run_thread, 0);
    }
    while (finished == 0) {
        for (running = 0; running < threads; running++) swapcontext(&scheduler, &all[running].context);
    }
    for (Thread& thread : all) fputs(thread.output.c_str(), stdout);
    return finished != threads;
}

extern "C" {

void print_text(const char* text) { append("%s", text); }
void print_line() { append("\n"); }
void print_real(const char* type, double value) { append(" %s %.17g", type, isnan(value) ? NAN : value); }
void print_integer(const char* type, unsigned long long value, bool is_signed) {
    append(is_signed ? " %s %lld" : " %s %llu", type, value);
}
__attribute__((noinline)) const void* opaque(const void* address) {
    asm volatile("" : "+r"(address));
    return address;
}

float host_powf(float x, float y) { return powf(x, y); }
int block_threads() { return threads; }
int block_sum(int value) {
    const unsigned* words = exchange(value);
    int sum = 0;
    for (unsigned thread = 0; thread < threads; thread++) sum += words[thread];
    return sum;
}

} // extern "C"

#define INTRINSIC(Result, name, symbol, ...)                                                       \
    Result name(__VA_ARGS__) asm("amdgcn." symbol);                                                \
    Result name(__VA_ARGS__)

INTRINSIC(unsigned, thread_x, "workitem.id.x") { return coordinate(0); }
INTRINSIC(unsigned, thread_y, "workitem.id.y") { return coordinate(1); }
INTRINSIC(unsigned, thread_z, "workitem.id.z") { return coordinate(2); }
INTRINSIC(unsigned, block_x, "workgroup.id.x") { return block_index[0]; }
INTRINSIC(unsigned, block_y, "workgroup.id.y") { return block_index[1]; }
INTRINSIC(unsigned, block_z, "workgroup.id.z") { return block_index[2]; }

// The hidden arguments of code object version 5.
INTRINSIC(const void*, hidden_arguments, "implicitarg.ptr") {
    alignas(8) static const struct {
        uint32_t blocks[3] = {grid_size[0], grid_size[1], grid_size[2]};
        uint16_t size[3] = {block_size[0], block_size[1], block_size[2]};
        uint16_t remainder[3] = {};
        char rest[232] = {};
    } arguments;
    return &arguments;
}

// HSA's kernel dispatch packet, which counts the grid in threads.
INTRINSIC(const void*, dispatch_packet, "dispatch.ptr") {
    alignas(8) static const struct {
        uint16_t header[2] = {};
        uint16_t size[4] = {block_size[0], block_size[1], block_size[2]};
        uint32_t grid[3] = {grid_size[0] * block_size[0], grid_size[1] * block_size[1], grid_size[2] * block_size[2]};
        char rest[40] = {};
    } packet;
    return &packet;
}

INTRINSIC(unsigned, wave_size, "wavefrontsize") { return wave; }
INTRINSIC(void, block_barrier, "s.barrier") { exchange(0); }
INTRINSIC(void, wave_barrier, "wave.barrier") { exchange(0); }

uint64_t earlier_lanes() { return (1ull << running % wave) - 1; }
INTRINSIC(unsigned, count_low, "mbcnt.lo", uint32_t mask, unsigned start) {
    return start + __builtin_popcount(mask & earlier_lanes());
}
INTRINSIC(unsigned, count_high, "mbcnt.hi", uint32_t mask, unsigned start) {
    return start + __builtin_popcount(mask & earlier_lanes() >> 32);
}

INTRINSIC(unsigned, read_lane, "ds.bpermute", unsigned byte_offset, unsigned word) {
    return exchange_in_wave(word)[byte_offset / 4 % wave];
}
// LLVM passes a lone bit in a register whose other bits are not set to anything.
INTRINSIC(uint64_t, ballot_64, "ballot.i64", unsigned vote) {
    const unsigned* votes = exchange_in_wave(vote & 1);
    uint64_t mask = 0;
    for (unsigned lane = 0; lane < wave; lane++) mask |= uint64_t(votes[lane]) << lane;
    return mask;
}
INTRINSIC(uint32_t, ballot_32, "ballot.i32", unsigned vote) { return ballot_64(vote); }

INTRINSIC(unsigned, first_lane, "readfirstlane.i32", unsigned word) { return exchange_in_wave(word)[0]; }
INTRINSIC(void, doze, "s.sleep", unsigned) {}

#include "machine_math.h"

INTRINSIC(float, fast_exp2, "exp2.f32", float x) { return flushed(exp2f(x)); }
INTRINSIC(float, fast_log2, "log.f32", float x) { return log2f(flushed(x)); }
INTRINSIC(float, fast_reciprocal, "rcp.f32", float x) { return flushed(1 / flushed(x)); }
INTRINSIC(float, fast_root, "sqrt.f32", float x) { return sqrtf(flushed(x)); }
INTRINSIC(float, fast_inverse_root, "rsq.f32", float x) { return 1 / sqrtf(flushed(x)); }
INTRINSIC(double, fast_inverse_root_64, "rsq.f64", double x) { return 1 / sqrt(x); }
