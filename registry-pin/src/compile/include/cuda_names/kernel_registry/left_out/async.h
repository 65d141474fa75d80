// Enough of libcu++'s barriers and pipelines, and of the asynchronous copies that use them, to parse.
#pragma once

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };

template <size_t> struct aligned_size_t {
    size_t value;
    __host__ __device__ explicit constexpr aligned_size_t(size_t value) : value(value) {}
};

template <thread_scope, class = void> struct barrier {
    struct arrival_token {};
    KERNEL_REGISTRY_LEFT_OUT(async, arrival_token, arrive)
    KERNEL_REGISTRY_LEFT_OUT(async, void, arrive_and_drop)
    KERNEL_REGISTRY_LEFT_OUT(async, void, arrive_and_wait)
    KERNEL_REGISTRY_LEFT_OUT(async, void, wait)
    __device__ friend void init(barrier*, ptrdiff_t) { kernel_registry::left_out::async(); }
};

template <thread_scope, unsigned char> struct pipeline_shared_state {};
template <thread_scope> struct pipeline {
    template <thread_scope other> __device__ operator pipeline<other>() const { kernel_registry::left_out::async(); }
    KERNEL_REGISTRY_LEFT_OUT(async, void, producer_acquire)
    KERNEL_REGISTRY_LEFT_OUT(async, void, producer_commit)
    KERNEL_REGISTRY_LEFT_OUT(async, void, consumer_wait)
    KERNEL_REGISTRY_LEFT_OUT(async, void, consumer_release)
};
KERNEL_REGISTRY_LEFT_OUT(async, pipeline<thread_scope_block>, make_pipeline)
KERNEL_REGISTRY_LEFT_OUT(async, void, memcpy_async)

} // namespace cuda

KERNEL_REGISTRY_LEFT_OUT(async, void, __pipeline_memcpy_async)
KERNEL_REGISTRY_LEFT_OUT(async, void, __pipeline_commit)
KERNEL_REGISTRY_LEFT_OUT(async, void, __pipeline_wait_prior)
