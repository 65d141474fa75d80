// CUDA's runtime API, as declarations, and the C headers that NVIDIA's compiler gives every file.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <kernel_registry/host/calls.h>
#include <kernel_registry/host/cuda_constants.h>

#define CUDART_CB
#define CUDARTAPI

using cudaError_t = cudaError;
using cudaDataType = cudaDataType_t;
using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaFunction_t = struct CUfunc_st*;
using cudaArray_t = struct cudaArray*;
using cudaMemPool_t = struct CUmemPoolHandle_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphNode_t = struct CUgraphNode_st*;
using cudaGraphExec_t = struct CUgraphExec_st*;
extern const cudaStream_t cudaStreamLegacy, cudaStreamPerThread;

#pragma push_macro("API")
#pragma push_macro("CALL")
#undef API
#undef CALL
#define API(name) cuda##name
#define CALL(name) KERNEL_REGISTRY_HOST_CALL(cudaError_t, cuda##name)

#include <kernel_registry/host/runtime.h>

// Those that HIP lacks.
CALL(CtxResetPersistingL2Cache) CALL(FuncGetName) CALL(InitDevice) CALL(MemcpyArrayToArray) CALL(MemcpyFromArrayAsync)
CALL(MemcpyToArrayAsync) CALL(OccupancyMaxActiveClusters) CALL(OccupancyMaxPotentialClusterSize) CALL(ThreadExit)
CALL(ThreadGetCacheConfig) CALL(ThreadGetLimit) CALL(ThreadSetCacheConfig) CALL(ThreadSetLimit) CALL(ThreadSynchronize)

#pragma pop_macro("CALL")
#pragma pop_macro("API")

KERNEL_REGISTRY_HOST_CALL(cudaExtent, make_cudaExtent)
KERNEL_REGISTRY_HOST_CALL(cudaPos, make_cudaPos)
KERNEL_REGISTRY_HOST_CALL(cudaPitchedPtr, make_cudaPitchedPtr)

struct cudaDeviceProp : kernel_registry::DeviceProperties {};
struct cudaPointerAttributes { cudaMemoryType type; int device; void *devicePointer, *hostPointer; };
struct cudaGraphExecUpdateResultInfo { cudaGraphExecUpdateResult result; cudaGraphNode_t errorNode, errorFromNode; };
using cudaStreamAttrValue = cudaLaunchAttributeValue;
constexpr cudaLaunchAttributeID cudaStreamAttributeAccessPolicyWindow = cudaLaunchAttributeAccessPolicyWindow;
