// Cooperative groups, against their documentation. machine.rs and machine.hip give the sizes and the block.

namespace cg = cooperative_groups;

// `Count` is the type in which a group of any kind counts its threads.
template <class Count> __device__ void blocks_and_grids() {
    const unsigned thread = thread_number();
    const unsigned threads = threads_of_the_block;
    const dim3 shape(8, threads / 16, 2);
    const cg::thread_block block = cg::this_thread_block();
    IS(thread, block.thread_rank()) IS(threads, block.size()) IS(threads, block.num_threads()) TRUE(block.is_valid())
    IS(dim3(4, 1, 2), block.group_index()) IS(shape, block.dim_threads()) IS(shape, block.group_dim())
    IS(dim3(thread % 8, thread / 8 % shape.y, thread / 8 / shape.y), block.thread_index())
    IS(thread, cg::thread_rank(block)) IS(threads, cg::group_size(block))

    const cg::grid_group grid = cg::this_grid();
    IS(dim3(7, 5, 3), grid.dim_blocks()) IS(dim3(7, 5, 3), grid.group_dim()) IS(dim3(4, 1, 2), grid.block_index())
    IS(105ull, grid.num_blocks()) IS(81ull, grid.block_rank()) IS(false, grid.is_valid())
    IS(Count(105 * threads), grid.size()) IS(Count(105 * threads), grid.num_threads())
    IS(Count(81 * threads + thread), grid.thread_rank())

    const cg::thread_group any = block;
    IS(Count(thread), any.thread_rank()) IS(Count(threads), any.size()) IS(Count(threads), any.num_threads())
}

// Each thread reads what its mirror image in the group wrote. Without a barrier that is a race.
__device__ __attribute__((noinline)) int mirrored(cg::thread_group group, int value) {
    __shared__ int values[threads_of_the_block];
    values[thread_number()] = value;
    group.sync();
    const int other = values[thread_number() - 2 * group.thread_rank() + group.size() - 1];
    cg::sync(group);
    return other;
}

__device__ void barriers_and_copies() {
    const int thread = thread_number();
    const auto block = cg::this_thread_block();
    IS(threads_of_the_block - 1 - thread, mirrored(block, thread)) IS(thread ^ 7, mirrored(cg::tiled_partition<8>(block), thread))
    // Only one wave has work, so a barrier of the block would be out of step.
    if (thread < 8) IS(thread ^ 3, mirrored(cg::tiled_partition(block, 4), thread))

    __shared__ int from[threads_of_the_block], to[threads_of_the_block];
    from[thread] = thread;
    to[thread] = -1;
    block.sync();
    cg::memcpy_async(block, to, from + 1, 20 * sizeof(int));
    cg::wait(block);
    cg::memcpy_async(block, to + 20, 3, from, 9);
    cg::wait_prior<0>(block);
    IS(thread < 20 ? thread + 1 : thread < 23 ? thread - 20 : -1, to[thread])
}

template <unsigned Size, class Mask> __device__ void tiles() {
    const int thread = thread_number();
    const int rank = thread % Size;
    const int first = thread - rank;
    const Mask all = ~0ull >> (64 - Size);
    const cg::thread_block_tile<Size> tile = cg::tiled_partition<Size>(cg::this_thread_block());
    IS(unsigned(rank), tile.thread_rank()) IS(Size, tile.size()) IS(Size, tile.num_threads())
    IS(thread / Size, tile.meta_group_rank()) IS(threads_of_the_block / Size, tile.meta_group_size())
    tile.sync();

    IS(first + 3, tile.shfl(thread, 3)) IS(short(first + 1), tile.shfl(short(thread), Size + 1))
    IS(rank < 2 ? thread : thread - 2, tile.shfl_up(thread, 2)) IS(rank + 2 < Size ? thread + 2 : thread, tile.shfl_down(thread, 2))
    IS(make_double2(thread ^ 2, 7), tile.shfl_xor(make_double2(thread, 7), 2))
    IS(Mask(0xaaaaaaaaaaaaaaaa & all), tile.ballot(thread % 2)) IS(int(first == 0), tile.any(thread == 1))
    IS(int(first != 0), tile.all(thread != 1)) IS(Mask(3) << (rank & ~1), tile.match_any(thread / 2))
    int all_match = -1;
    IS(all, tile.match_all(first, all_match)) IS(1, all_match) IS(Mask(0), tile.match_all(thread, all_match)) IS(0, all_match)

    const auto pair = cg::tiled_partition<2>(tile);
    IS(rank / 2u, pair.meta_group_rank()) IS(Size / 2, pair.meta_group_size()) IS(thread | 1, pair.shfl(thread, 1))

    IS(int(Size * first + Size * (Size - 1) / 2), cg::reduce(tile, thread, cg::plus<int>()))
    IS(float(first), cg::reduce(tile, float(thread), cg::less<float>())) IS(int(first + Size - 1), cg::reduce(tile, thread, cg::greater<int>()))
    IS(first, cg::reduce(tile, thread, cg::bit_and<int>())) IS(int(first + Size - 1), cg::reduce(tile, thread, cg::bit_or<int>()))
    IS(2, cg::less<int>()(3, 2)) IS(1 ^ 2 ^ 3 ^ 4, cg::reduce(tile, rank < 4 ? rank + 1 : 0, cg::bit_xor<int>()))
    IS(rank * (rank + 1) / 2, cg::inclusive_scan(tile, rank)) IS(rank * (rank - 1) / 2, cg::exclusive_scan(tile, rank))
    IS(first, cg::inclusive_scan(tile, thread, [](int a, int b) { return a < b ? a : b; }))
    // The two halves are added first, so the large numbers cancel before they can swallow the ones.
    IS(Size - 2.0f, cg::reduce(tile, rank == 0 ? 1e30f : rank == Size / 2 ? -1e30f : 1.0f, cg::plus<float>()))

    int calls = 0;
    cg::invoke_one(tile, [&](int step) { calls += step; }, 5);
    IS(5, cg::reduce(tile, calls, cg::plus<int>())) IS(first + 9, cg::invoke_one_broadcast(tile, [&](int step) { return first + step; }, 9))
}

// Every third lane of a warp, from its second on.
template <class Mask> __device__ void scattered_lanes() {
    const int lane = thread_number() % warpSize;
    if (hidden(lane) % 3 != 1) return;
    const int rank = lane / 3;
    const int size = (warpSize + 1) / 3;
    const Mask all = (Mask(1) << size) - 1;
    const cg::coalesced_group group = cg::coalesced_threads();
    IS(unsigned(rank), group.thread_rank()) IS(unsigned(size), group.size()) IS(unsigned(size), group.num_threads())
    IS(0u, group.meta_group_rank()) IS(1u, group.meta_group_size())
    group.sync();
    IS(7, group.shfl(lane, 2)) IS(rank < 2 ? lane : lane - 6, group.shfl_up(lane, 2)) IS(rank + 2 < size ? lane + 6 : lane, group.shfl_down(lane, 2))
    IS(Mask(6), group.ballot(lane == 4 || lane == 7)) IS(0, group.any(lane == 0)) IS(1, group.all(lane > 0))
    int all_match = -1;
    IS(all & Mask(3) << (rank & ~1), group.match_any(rank / 2)) IS(all, group.match_all(5, all_match)) IS(1, all_match)
    IS(size * (size - 1) / 2, cg::reduce(group, rank, cg::plus<int>())) IS(rank, cg::exclusive_scan(group, 1))

    const auto four = cg::tiled_partition(group, 4);
    IS(rank % 4u, four.thread_rank()) IS(unsigned(min(4, size - rank / 4 * 4)), four.size())
    IS(rank / 4u, four.meta_group_rank()) IS((size + 3) / 4u, four.meta_group_size()) IS(rank / 4 * 4, four.shfl(rank, 0))
}

__device__ void partitions() {
    const int lane = thread_number() % 16;
    const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    const auto labeled = cg::labeled_partition(tile, 9 - lane % 3);
    IS(lane / 3u, labeled.thread_rank()) IS(lane % 3 ? 5u : 6u, labeled.size()) IS(lane % 3u, labeled.meta_group_rank()) IS(3u, labeled.meta_group_size())
    const auto side = cg::binary_partition(tile, lane < 5);
    IS(lane < 5 ? 10 : 110, cg::reduce(side, lane, cg::plus<int>())) IS(unsigned(lane < 5), side.meta_group_rank()) IS(2u, side.meta_group_size())
    IS(1u, cg::binary_partition(tile, true).meta_group_size()) IS(1u, cg::this_thread().size()) IS(0u, cg::this_thread().thread_rank())
    IS(int(warpSize), cg::reduce(cg::coalesced_threads(), 1, cg::plus<int>()))
}

// `Mask` has a bit for each lane of a warp.
template <class Mask, class Count> __device__ void groups() {
    blocks_and_grids<Count>();
    barriers_and_copies();
    tiles<4, Mask>();
    tiles<warpSize, Mask>();
    scattered_lanes<Mask>();
    __syncthreads();
    partitions();
}
