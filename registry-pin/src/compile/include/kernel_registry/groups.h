// Cooperative groups: the grid, a block, and sets of lanes within one warp.
#pragma once

#include <hip/hip_runtime.h>

namespace kernel_registry {

// The barrier of the device libraries, which knows what each GPU and HIP's runtime provide for it.
extern "C" __device__ __attribute__((convergent)) void __ockl_grid_sync();
extern "C" __device__ __attribute__((const)) int __ockl_grid_is_valid();

// The type in which threads are counted where there may be more than a block's.
using ThreadCount = std::conditional_t<is_cuda, unsigned long long, unsigned>;

__device__ inline unsigned count_of(Mask lanes) { return __builtin_popcountll(lanes); }

// How many of `lanes` come before this thread's.
__device__ inline unsigned rank_among(Mask lanes) { return count_of(lanes & ((Mask(1) << lane()) - 1)); }

// The lane with this rank among `lanes`, or this thread's own if there is none.
__device__ inline unsigned lane_of_rank(Mask lanes, unsigned rank) {
    if (rank >= count_of(lanes)) return lane();
    for (unsigned skipped = 0; skipped < rank; skipped++) lanes &= lanes - 1;
    return __builtin_ctzll(lanes);
}

// Those of `lanes` whose ranks lie in the same run of `size` as this thread's.
__device__ inline Mask run_of_lanes(Mask lanes, unsigned size) {
    const unsigned first = rank_among(lanes) / size * size;
    Mask run = 0;
    for (unsigned rank = 0; lanes != 0; rank++, lanes &= lanes - 1) {
        if (rank - first < size) run |= lanes & -lanes;
    }
    return run;
}

// The `size` neighbouring lanes that make this thread's tile.
__device__ inline Mask lanes_of_tile(unsigned size) { return all_lanes >> (warpSize - size) << (lane() & -size); }

// Turns a bit for each lane of the warp into a bit for each rank among `lanes`.
__device__ inline Mask by_rank(Mask bits, Mask lanes) {
    Mask packed = 0;
    for (unsigned rank = 0; lanes != 0; rank++, lanes &= lanes - 1) {
        packed |= Mask((bits & lanes & -lanes) != 0) << rank;
    }
    return packed;
}

constexpr bool is_size_of_a_tile(unsigned size) { return size != 0 && size <= warpSize && (size & (size - 1)) == 0; }

// Where a group stands among those into which its parent was split.
struct Share {
    unsigned rank = 0;
    unsigned count = 1;
};

template <class Parent> __device__ Share share_of(const Parent& parent, unsigned size) {
    return {unsigned(parent.thread_rank()) / size, (unsigned(parent.size()) + size - 1) / size};
}

} // namespace kernel_registry

namespace cooperative_groups {

// A block, or some lanes of a warp. The grid is none, or every kernel that waits for one of these
// would need a cooperative launch.
class thread_group {
  public:
    // With no lanes, it is the block.
    __device__ explicit thread_group(kernel_registry::Mask lanes) : lanes(lanes) {}

    __device__ kernel_registry::ThreadCount num_threads() const {
        return lanes ? kernel_registry::count_of(lanes) : blockDim.x * blockDim.y * blockDim.z;
    }
    __device__ kernel_registry::ThreadCount size() const { return num_threads(); }
    __device__ kernel_registry::ThreadCount thread_rank() const {
        if (lanes) return kernel_registry::rank_among(lanes);
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
    __device__ bool is_valid() const { return true; }
    __device__ void sync() const {
        // A barrier counts waves and not lanes, so the whole wave must take the branch.
        if (__builtin_amdgcn_readfirstlane(int(lanes == 0))) __syncthreads();
        else __syncwarp();
    }

    kernel_registry::Mask lanes;
};

class thread_block : public thread_group {
  public:
    __device__ thread_block() : thread_group(0) {}

    static __device__ unsigned num_threads() { return thread_group(0).num_threads(); }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ unsigned thread_rank() { return thread_group(0).thread_rank(); }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 dim_threads() { return blockDim; }
    static __device__ dim3 group_dim() { return blockDim; }
    static __device__ void sync() { __syncthreads(); }
};

class grid_group {
  public:
    static __device__ dim3 dim_blocks() { return gridDim; }
    static __device__ dim3 group_dim() { return gridDim; }
    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ unsigned long long num_blocks() { return (unsigned long long)gridDim.x * gridDim.y * gridDim.z; }
    static __device__ unsigned long long block_rank() {
        return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __device__ kernel_registry::ThreadCount num_threads() { return num_blocks() * thread_block::size(); }
    static __device__ kernel_registry::ThreadCount size() { return num_threads(); }
    static __device__ kernel_registry::ThreadCount thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }

    // Whether the launch is cooperative.
    __device__ bool is_valid() const { return kernel_registry::__ockl_grid_is_valid(); }

    __device__ void sync() const {
        if (!is_valid()) __builtin_trap();
        kernel_registry::__ockl_grid_sync();
        // Some releases of the libraries have a fence only before the barrier.
        __threadfence();
    }
};

// Any lanes of one warp, ranked in their order.
class coalesced_group : public thread_group {
  public:
    __device__ explicit coalesced_group(kernel_registry::Mask lanes, kernel_registry::Share share = {})
        : thread_group(lanes), share(share) {}

    __device__ unsigned num_threads() const { return kernel_registry::count_of(lanes); }
    __device__ unsigned size() const { return num_threads(); }
    __device__ unsigned thread_rank() const { return kernel_registry::rank_among(lanes); }
    __device__ unsigned meta_group_rank() const { return share.rank; }
    __device__ unsigned meta_group_size() const { return share.count; }
    __device__ void sync() const { __syncwarp(); }

    template <class Type> __device__ Type shfl(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned rank) const {
        return kernel_registry::shuffle(value, kernel_registry::lane_of_rank(lanes, rank));
    }
    template <class Type> __device__ Type shfl_up(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned distance) const {
        return shfl(value, thread_rank() - distance);
    }
    template <class Type> __device__ Type shfl_down(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned distance) const {
        return shfl(value, thread_rank() + distance);
    }

    __device__ int any(int vote) const { return __any_sync(lanes, vote); }
    __device__ int all(int vote) const { return __all_sync(lanes, vote); }
    __device__ kernel_registry::Mask ballot(int vote) const {
        return kernel_registry::by_rank(__ballot_sync(lanes, vote), lanes);
    }
    template <class Type> __device__ kernel_registry::Mask match_any(Type value) const {
        return kernel_registry::by_rank(__match_any_sync(lanes, value), lanes);
    }
    template <class Type> __device__ kernel_registry::Mask match_all(Type value, int& all_match) const {
        return kernel_registry::by_rank(__match_all_sync(lanes, value, &all_match), lanes);
    }

    kernel_registry::Share share;
};

// Neighbouring lanes, whose number is a constant. `Parent` changes nothing here.
template <unsigned Size, class Parent = void> class thread_block_tile : public coalesced_group {
    static_assert(kernel_registry::is_size_of_a_tile(Size),
                  "the size of a tile must be a power of two, and at most `warpSize`");

  public:
    __device__ explicit thread_block_tile(kernel_registry::Share share)
        : coalesced_group(kernel_registry::lanes_of_tile(Size), share) {}
    template <class Other> __device__ thread_block_tile(const thread_block_tile<Size, Other>& tile) : coalesced_group(tile) {}

    static __device__ constexpr unsigned num_threads() { return Size; }
    static __device__ constexpr unsigned size() { return Size; }
    static __device__ unsigned thread_rank() { return __lane_id() % Size; }

    template <class Type> __device__ Type shfl(KERNEL_REGISTRY_MAYBE_UNSET Type value, int rank) const {
        return __shfl_sync(lanes, value, rank, Size);
    }
    template <class Type> __device__ Type shfl_up(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned distance) const {
        return __shfl_up_sync(lanes, value, distance, Size);
    }
    template <class Type> __device__ Type shfl_down(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned distance) const {
        return __shfl_down_sync(lanes, value, distance, Size);
    }
    template <class Type> __device__ Type shfl_xor(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned bits) const {
        return __shfl_xor_sync(lanes, value, bits, Size);
    }

    __device__ kernel_registry::Mask ballot(int vote) const { return __ballot_sync(lanes, vote) >> (__lane_id() & -Size); }
};

__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(kernel_registry::Share()); }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size> __device__ thread_block_tile<Size, thread_block> tiled_partition(const thread_block& block) {
    return thread_block_tile<Size, thread_block>(kernel_registry::share_of(block, Size));
}

template <unsigned Size, unsigned ParentSize, class Grandparent>
__device__ auto tiled_partition(const thread_block_tile<ParentSize, Grandparent>& parent) {
    static_assert(Size <= ParentSize, "a tile cannot be larger than its parent");
    return thread_block_tile<Size, thread_block_tile<ParentSize, Grandparent>>(kernel_registry::share_of(parent, Size));
}

__device__ inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
    if (!kernel_registry::is_size_of_a_tile(size)) __builtin_trap();
    const auto lanes = parent.lanes ? kernel_registry::run_of_lanes(parent.lanes, size) : kernel_registry::lanes_of_tile(size);
    return coalesced_group(lanes, kernel_registry::share_of(parent, size));
}

// The groups are ranked by their first lanes.
template <class Label> __device__ coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
    const auto lanes = __match_any_sync(parent.lanes, label);
    const auto firsts = __ballot_sync(parent.lanes, kernel_registry::rank_among(lanes) == 0);
    const auto earlier_firsts = firsts & ((lanes & -lanes) - 1);
    return coalesced_group(lanes, {kernel_registry::count_of(earlier_firsts), kernel_registry::count_of(firsts)});
}

__device__ inline coalesced_group binary_partition(const coalesced_group& parent, bool side) {
    const auto ayes = __ballot_sync(parent.lanes, side);
    const auto lanes = side ? ayes : parent.lanes & ~ayes;
    return lanes == parent.lanes ? coalesced_group(lanes) : coalesced_group(lanes, {side, 2});
}

template <class Group> __device__ void sync(const Group& group) { group.sync(); }
template <class Group> __device__ auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> __device__ auto group_size(const Group& group) { return group.size(); }

template <class Group, class Function, class... Arguments>
__device__ void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__device__ auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
    std::decay_t<decltype(function(static_cast<Arguments&&>(arguments)...))> result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
    return group.shfl(result, 0);
}

} // namespace cooperative_groups
