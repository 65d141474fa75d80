// What depends on the size of a wave, or on a GPU's clock.

// Only the lanes of `active` take part. Each reads from the lane that `from` names.
extern "C" __global__ void shuffle(unsigned long long active, const int* from, int* values) {
    const int lane = threadIdx.x;
    if (active >> lane & 1) values[lane] = __shfl(values[lane], from[lane]);
}

// Longer than a counter of 20 bits can tell.
extern "C" __global__ void wait() {
    const long long start = clock64();
    while (clock64() - start < 3 << 20) {}
}
