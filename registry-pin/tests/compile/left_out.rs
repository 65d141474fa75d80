//! What our headers leave out costs only the kernels that reach it.

use super::headers::kernels_of;
use super::*;

/// Each kernel that is left out has a name that starts with `bad`.
const PTX: &str = r#"
#define ASM __asm__ __volatile__
__device__ int never_called(int* p) { asm volatile("ld.s32 %0, [%1];" : "=r"(*p) : "l"(p)); return 0; }
__device__ __attribute__((noinline)) float far(float x) { ASM("ex2.approx.f32 %0, %0;" : "+f"(x)); return x; }
__device__ __attribute__((noinline)) float farther(float x) { return far(x) + 1; }
template <bool fast> __device__ float power(float x) { return fast ? farther(x) : exp2f(x); }
extern "C" {
__global__ void good(float* x) { volatile float* y = x; *y = power<false>(*x); }
__global__ void bad_call(float* x) { __shared__ float tile[64]; tile[threadIdx.x] = *x; *x = power<true>(tile[3]); }
__global__ void bad_é(int* x) { int set; asm("mov.u32 %0, %%laneid;" : "=r"(set)); if (set) *x = 1; }
}
"#;

const LIBRARIES: &str = r#"
#include <cub/block/block_reduce.cuh>
#include <cuda/barrier>
#include <curand_kernel.h>
#include <mma.h>
#include <thrust/device_vector.h>
using namespace nvcuda;
extern "C" {
__global__ void good(int* x) { asm volatile("s_nop 0" ::: "memory"); *x = 1; }
__global__ void bad_barrier() { __shared__ cuda::barrier<cuda::thread_scope_block> all; init(&all, 64); }
__global__ void bad_cub(float* x) {
    using Reduce = cub::BlockReduce<float, 64>;
    __shared__ typename Reduce::TempStorage storage;
    *x = Reduce(storage).Reduce(*x, [](float a, float b) { return a + b; });
}
__global__ void bad_mma(int* x) { wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum; *x = sum.num_elements; }
__global__ void bad_random(curandState* state, float* x) { *x = curand_uniform(state); }
__global__ void bad_texture(cudaTextureObject_t image, float* x) { *x = tex2D<float>(image, 0, 0); }
}
int run(float* x, size_t bytes) {
    thrust::device_vector<int> all(4);
    thrust::sort(thrust::device, all.begin(), all.end());
    good<<<1, 1>>>(thrust::raw_pointer_cast(all.data()));
    cub::DeviceReduce::Sum(nullptr, bytes, x, x, 4);
    return thrust::reduce(all.begin(), all.end());
}
"#;

fn assert_leaves_out(source: &str, expected: &[(&str, &str)]) {
    let package = Package::new(&[("k.cu", source)]);
    let mut job = package.job(&["k.cu"], &["gfx942"]);
    job.flags.push("-std=c++20".to_owned());
    job.keep_intermediates = true;
    for name in CLANGS {
        // The second time it comes from the cache.
        for _ in 0..2 {
            let compiled = compile(&clang(name), &job).remove(0);
            assert_eq!(kernels_of(&compiled), ["good"]);
            assert_eq!(compiled.warnings, "");
            let left_out = compiled.left_out.iter();
            let causes = Vec::from_iter(left_out.map(|it| (&*it.symbol, &*it.cause)));
            assert_eq!(causes, expected);
        }
    }
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn ptx_costs_only_the_kernels_that_reach_it() {
    assert_leaves_out(
        PTX,
        &[
            ("bad_call", "PTX assembly at k.cu:4"),
            ("bad_é", "PTX assembly at k.cu:10"),
        ],
    );
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn nvidias_libraries_cost_only_the_kernels_that_reach_them() {
    assert_leaves_out(
        LIBRARIES,
        &[
            ("bad_barrier", "asynchronous copies and barriers"),
            ("bad_cub", "CUB"),
            ("bad_mma", "<mma.h>"),
            ("bad_random", "cuRAND"),
            ("bad_texture", "textures and surfaces"),
        ],
    );
}

#[test]
#[ignore = "needs clang-22"]
fn ptx_that_a_table_of_functions_leads_to_fails_the_file() {
    let source = r#"
        __device__ void fence() { asm("membar.gl;"); }
        __device__ void (*table[])() = {fence};
        __global__ void k(int i) { table[i](); }"#;
    let package = Package::new(&[("k.cu", source)]);
    let error = error_of(&clang("clang-22"), &package.job(&["k.cu"], &["gfx942"]));
    assert_says(&error, &["cannot link", "fence"]);
}

#[test]
#[ignore = "needs clang-22"]
fn a_mistake_in_the_assembly_of_a_hip_file_is_an_error() {
    let package = Package::new(&[("k.hip", r#"__global__ void k() { asm("s_nope"); }"#)]);
    let error = error_of(&clang("clang-22"), &package.job(&["k.hip"], &["gfx942"]));
    assert_says(&error, &["invalid instruction"]);
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn a_single_percent_sign_before_a_register_is_ptx() {
    let source = r#"
        __device__ int lane() { int v; asm("mov.u32 %0, %laneid;" : "=r"(v)); return v; }
        extern "C" __global__ void good(int* x) { *x = 1; }"#;
    assert_leaves_out(source, &[]);
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn the_heap_costs_only_the_kernels_that_reach_it() {
    let source = r#"
        extern "C" {
        __global__ void good(int* x) { *x = 1; }
        __global__ void bad_delete(int** x) { delete x[0]; delete[] x[1]; }
        __global__ void bad_free(int* x) { free(x); }
        __global__ void bad_malloc(void** x) { *x = malloc(4); }
        __global__ void bad_new(int** x, int n) { x[0] = new int; x[1] = new int[n]; }
        }
        void on_the_host() { free(malloc(4)); delete new int; }"#;
    let kernels = ["bad_delete", "bad_free", "bad_malloc", "bad_new"];
    let cause = "the device's heap (malloc, free, new or delete)";
    assert_leaves_out(source, &kernels.map(|kernel| (kernel, cause)));
}
