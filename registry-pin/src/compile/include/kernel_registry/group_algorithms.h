// Reductions, scans and copies by a cooperative group.
//
// Values are combined in the order that NVIDIA's headers have, on which a sum of floats depends.
#pragma once

#include <kernel_registry/groups.h>

namespace cooperative_groups {

#define KERNEL_REGISTRY_OPERATION(name, result)                                                    \
    template <class Type> struct name {                                                            \
        __device__ Type operator()(Type a, Type b) const { return result; }                        \
    };
KERNEL_REGISTRY_OPERATION(plus, a + b)
KERNEL_REGISTRY_OPERATION(bit_and, a & b)
KERNEL_REGISTRY_OPERATION(bit_or, a | b)
KERNEL_REGISTRY_OPERATION(bit_xor, a ^ b)
// Unlike the standard library's, these give a value and not a truth.
KERNEL_REGISTRY_OPERATION(less, b < a ? b : a)
KERNEL_REGISTRY_OPERATION(greater, a < b ? b : a)
#undef KERNEL_REGISTRY_OPERATION

template <class Group, class Type, class Operation = plus<Type>>
__device__ auto inclusive_scan(const Group& group, Type value, Operation combine = {}) {
    std::decay_t<decltype(combine(value, value))> result = value;
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        const auto earlier = group.shfl_up(result, distance);
        if (distance <= group.thread_rank()) result = combine(result, earlier);
    }
    return result;
}

template <class Group, class Type, class Operation = plus<Type>>
__device__ auto exclusive_scan(const Group& group, Type value, Operation combine = {}) {
    auto result = group.shfl_up(cooperative_groups::inclusive_scan(group, value, combine), 1);
    return group.thread_rank() == 0 ? decltype(result){} : result;
}

template <unsigned Size, class Parent, class Type, class Operation>
__device__ auto reduce(const thread_block_tile<Size, Parent>& tile, Type value, Operation combine) {
    std::decay_t<decltype(combine(value, value))> result = value;
    for (unsigned bit = Size / 2; bit > 0; bit /= 2) result = combine(result, tile.shfl_xor(result, bit));
    return result;
}

template <class Type, class Operation> __device__ auto reduce(const coalesced_group& group, Type value, Operation combine) {
    if (group.size() == warpSize) return cooperative_groups::reduce(thread_block_tile<warpSize>(group.share), value, combine);
    return group.shfl(cooperative_groups::inclusive_scan(group, value, combine), group.size() - 1);
}

// Each thread has copied its part when this returns, so `wait` is only a barrier.
template <class Group, class Type> __device__ void memcpy_async(const Group& group, Type* to, const Type* from, size_t bytes) {
    for (size_t i = group.thread_rank(); i < bytes; i += group.size()) ((char*)to)[i] = ((const char*)from)[i];
}

template <class Group, class Type>
__device__ void memcpy_async(const Group& group, Type* to, size_t room, const Type* from, size_t count) {
    for (size_t i = group.thread_rank(); i < room && i < count; i += group.size()) to[i] = from[i];
}

template <class Group> __device__ void wait(const Group& group) { group.sync(); }
template <unsigned Stages, class Group> __device__ void wait_prior(const Group& group) { group.sync(); }

} // namespace cooperative_groups
