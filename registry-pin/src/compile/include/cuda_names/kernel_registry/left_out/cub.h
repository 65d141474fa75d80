// Enough of CUB to parse. Like CUB, it brings in the 16-bit floats.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define CUB_VERSION 200302

#pragma push_macro("DOES")
#pragma push_macro("GIVES")
#pragma push_macro("CALL")
#undef DOES
#undef GIVES
#undef CALL
#define DOES(name) KERNEL_REGISTRY_LEFT_OUT(cub, void, name)
#define GIVES(name) KERNEL_REGISTRY_LEFT_OUT(cub, Type, name)
#define CALL(name) template <class... Args> static cudaError_t name(const Args&...);

namespace cub {

struct NullType {};
template <class First, class Second> struct KeyValuePair {
    using Key = First;
    using Value = Second;
    Key key;
    Value value;
    KeyValuePair() = default;
    __host__ __device__ KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
};

template <class Type> struct FpLimits {
    static __host__ __device__ Type Max() { kernel_registry::left_out::cub(); }
    static __host__ __device__ Type Lowest() { kernel_registry::left_out::cub(); }
};

struct Operator {
    template <class Type, class Other> __host__ __device__ Type operator()(Type, Other) const { kernel_registry::left_out::cub(); }
};
struct Sum : Operator {};
struct Difference : Operator {};
struct Min : Operator {};
struct Max : Operator {};
struct ArgMin : Operator {};
struct ArgMax : Operator {};
struct Equality : Operator {};
struct Inequality : Operator {};

enum BlockLoadAlgorithm {
    BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
};
enum BlockStoreAlgorithm {
    BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED,
};
enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };
enum WarpLoadAlgorithm { WARP_LOAD_DIRECT, WARP_LOAD_STRIPED, WARP_LOAD_VECTORIZE, WARP_LOAD_TRANSPOSE };
enum WarpStoreAlgorithm { WARP_STORE_DIRECT, WARP_STORE_STRIPED, WARP_STORE_VECTORIZE, WARP_STORE_TRANSPOSE };

// What the threads of a block or a warp do together.
struct Collective {
    struct TempStorage { char opaque; };
    template <class... Storage> __device__ Collective(const Storage&...) { kernel_registry::left_out::cub(); }
};
template <class, int, int = 1, int = 1, int = 0>
struct BlockAdjacentDifference : Collective {
    using Collective::Collective;
    DOES(SubtractLeft) DOES(SubtractLeftPartialTile) DOES(SubtractRight) DOES(SubtractRightPartialTile)
};
template <class, int, int = 1, int = 1, int = 0>
struct BlockDiscontinuity : Collective {
    using Collective::Collective;
    DOES(FlagHeads) DOES(FlagHeadsAndTails) DOES(FlagTails)
};
template <class, int, int, bool = false, int = 1, int = 1, int = 0>
struct BlockExchange : Collective {
    using Collective::Collective;
    DOES(BlockedToStriped) DOES(BlockedToWarpStriped) DOES(ScatterToBlocked) DOES(ScatterToStriped)
    DOES(StripedToBlocked) DOES(WarpStripedToBlocked)
};
template <class, int, int, int, BlockHistogramAlgorithm = BLOCK_HISTO_SORT, int = 1, int = 1, int = 0>
struct BlockHistogram : Collective {
    using Collective::Collective;
    DOES(Composite) DOES(Histogram) DOES(InitHistogram)
};
template <class, int, int, BlockLoadAlgorithm = BLOCK_LOAD_DIRECT, int = 1, int = 1, int = 0>
struct BlockLoad : Collective {
    using Collective::Collective;
    DOES(Load)
};
template <class, int, int, class = NullType, int = 1, int = 1>
struct BlockMergeSort : Collective {
    using Collective::Collective;
    DOES(Sort) DOES(StableSort)
};
template <class, int, int, class = NullType, auto...>
struct BlockRadixSort : Collective {
    using Collective::Collective;
    DOES(Sort) DOES(SortBlockedToStriped) DOES(SortDescending) DOES(SortDescendingBlockedToStriped)
};
template <class Type, int, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int = 1, int = 1, int = 0>
struct BlockReduce : Collective {
    using Collective::Collective;
    GIVES(Reduce) GIVES(Sum)
};
template <class, int, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int = 1, int = 1, int = 0>
struct BlockScan : Collective {
    using Collective::Collective;
    DOES(ExclusiveScan) DOES(ExclusiveSum) DOES(InclusiveScan) DOES(InclusiveSum)
};
template <class, int, int, BlockStoreAlgorithm = BLOCK_STORE_DIRECT, int = 1, int = 1, int = 0>
struct BlockStore : Collective {
    using Collective::Collective;
    DOES(Store)
};
template <class, int, WarpLoadAlgorithm = WARP_LOAD_DIRECT, int = 32, int = 0>
struct WarpLoad : Collective {
    using Collective::Collective;
    DOES(Load)
};
template <class, int, int = 32, class = NullType, int = 0>
struct WarpMergeSort : Collective {
    using Collective::Collective;
    DOES(Sort) DOES(StableSort)
};
template <class Type, int = 32, int = 0>
struct WarpReduce : Collective {
    using Collective::Collective;
    GIVES(HeadSegmentedReduce) GIVES(HeadSegmentedSum) GIVES(Reduce) GIVES(Sum) GIVES(TailSegmentedReduce)
    GIVES(TailSegmentedSum)
};
template <class Type, int = 32, int = 0>
struct WarpScan : Collective {
    using Collective::Collective;
    GIVES(Broadcast)
    DOES(ExclusiveScan) DOES(ExclusiveSum) DOES(InclusiveScan) DOES(InclusiveSum) DOES(Scan)
};
template <class, int, WarpStoreAlgorithm = WARP_STORE_DIRECT, int = 32, int = 0>
struct WarpStore : Collective {
    using Collective::Collective;
    DOES(Store)
};

struct Iterator {
    template <class... Args> __host__ __device__ Iterator(const Args&...) { kernel_registry::left_out::cub(); }
    __host__ __device__ kernel_registry::left_out::Anything operator[](ptrdiff_t) const { kernel_registry::left_out::cub(); }
    __host__ __device__ Iterator operator+(ptrdiff_t) const { kernel_registry::left_out::cub(); }
};
template <class...> using ArgIndexInputIterator = Iterator;
template <class...> using ConstantInputIterator = Iterator;
template <class...> using CountingInputIterator = Iterator;
template <class...> using DiscardOutputIterator = Iterator;
template <class...> using TransformInputIterator = Iterator;

// The rest is called by host code.
template <class Type> struct DoubleBuffer {
    Type* d_buffers[2];
    int selector;
    DoubleBuffer(Type* = nullptr, Type* = nullptr);
    Type *Current(), *Alternate();
};
struct CachingDeviceAllocator {
    template <class... Args> CachingDeviceAllocator(const Args&...);
    CALL(DeviceAllocate) CALL(DeviceFree) CALL(FreeAllCached)
};
struct DeviceHistogram { CALL(HistogramEven) CALL(HistogramRange) CALL(MultiHistogramEven) CALL(MultiHistogramRange) };
struct DeviceMergeSort {
    CALL(SortKeys) CALL(SortKeysCopy) CALL(SortPairs) CALL(SortPairsCopy) CALL(StableSortKeys) CALL(StableSortPairs)
};
struct DevicePartition { CALL(Flagged) CALL(If) };
struct DeviceRadixSort { CALL(SortKeys) CALL(SortKeysDescending) CALL(SortPairs) CALL(SortPairsDescending) };
struct DeviceReduce {
    CALL(ArgMax) CALL(ArgMin) CALL(Max) CALL(Min) CALL(Reduce) CALL(ReduceByKey) CALL(Sum) CALL(TransformReduce)
};
struct DeviceRunLengthEncode { CALL(Encode) CALL(NonTrivialRuns) };
struct DeviceScan {
    CALL(ExclusiveScan) CALL(ExclusiveSum) CALL(InclusiveScan) CALL(InclusiveSum) CALL(ExclusiveScanByKey)
    CALL(ExclusiveSumByKey) CALL(InclusiveScanByKey) CALL(InclusiveSumByKey)
};
struct DeviceSelect { CALL(Flagged) CALL(If) CALL(Unique) CALL(UniqueByKey) };
struct DeviceSegmentedSort {
    CALL(SortKeys) CALL(SortKeysDescending) CALL(SortPairs) CALL(SortPairsDescending) CALL(StableSortKeys)
    CALL(StableSortKeysDescending) CALL(StableSortPairs) CALL(StableSortPairsDescending)
};
using DeviceSegmentedRadixSort = DeviceRadixSort;
using DeviceSegmentedReduce = DeviceReduce;

} // namespace cub

#pragma pop_macro("CALL")
#pragma pop_macro("GIVES")
#pragma pop_macro("DOES")
