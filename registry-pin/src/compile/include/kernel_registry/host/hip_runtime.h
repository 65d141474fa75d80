// HIP's runtime API, as declarations.
#pragma once

#include <stdio.h>

#include <kernel_registry/host/calls.h>
#include <kernel_registry/host/hip_constants.h>

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(symbol) symbol
#define hipLaunchKernelGGL(kernel, blocks, threads, shared, stream, ...)                           \
    do { (kernel)<<<(blocks), (threads), (shared), (stream)>>>(__VA_ARGS__); } while (0)

using hipDevice_t = int;
using hipDeviceptr_t = void*;
using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
using hipCtx_t = struct ihipCtx_t*;
using hipModule_t = struct ihipModule_t*;
using hipFunction_t = struct ihipModuleSymbol_t*;
using hipArray_t = struct hipArray*;
using hipMemPool_t = struct ihipMemPoolHandle_t*;
using hipGraph_t = struct ihipGraph*;
using hipGraphNode_t = struct hipGraphNode*;
using hipGraphExec_t = struct hipGraphExec*;
using hipTextureObject_t = struct __hip_texture*;
using hipSurfaceObject_t = struct __hip_surface*;
using hipMemGenericAllocationHandle_t = struct ihipMemGenericAllocationHandle*;
extern const hipStream_t hipStreamLegacy, hipStreamPerThread;
extern void *const HIP_LAUNCH_PARAM_BUFFER_POINTER, *const HIP_LAUNCH_PARAM_BUFFER_SIZE, *const HIP_LAUNCH_PARAM_END;

#pragma push_macro("API")
#pragma push_macro("CALL")
#undef API
#undef CALL
#define API(name) hip##name
#define CALL(name) KERNEL_REGISTRY_HOST_CALL(hipError_t, hip##name)

#include <kernel_registry/host/runtime.h>

// Those that CUDA lacks, or has in its driver's API.
CALL(CtxCreate) CALL(CtxDestroy) CALL(CtxDisablePeerAccess) CALL(CtxEnablePeerAccess) CALL(CtxGetApiVersion)
CALL(CtxGetCacheConfig) CALL(CtxGetCurrent) CALL(CtxGetDevice) CALL(CtxGetFlags) CALL(CtxGetSharedMemConfig)
CALL(CtxPopCurrent) CALL(CtxPushCurrent) CALL(CtxSetCacheConfig) CALL(CtxSetCurrent) CALL(CtxSetSharedMemConfig)
CALL(CtxSynchronize) CALL(DeviceComputeCapability) CALL(DeviceGet) CALL(DeviceGetName) CALL(DeviceGetUuid)
CALL(DevicePrimaryCtxGetState) CALL(DevicePrimaryCtxRelease) CALL(DevicePrimaryCtxReset) CALL(DevicePrimaryCtxRetain)
CALL(DevicePrimaryCtxSetFlags) CALL(DeviceTotalMem) CALL(DrvGetErrorName) CALL(DrvGetErrorString) CALL(ExtGetLastError)
CALL(ExtGetLinkTypeAndHopCount) CALL(ExtLaunchKernel) CALL(ExtMallocWithFlags) CALL(ExtStreamCreateWithCUMask)
CALL(ExtStreamGetCUMask) CALL(FuncGetAttribute) CALL(GetProcAddress) CALL(HostMalloc) CALL(Init) CALL(KernelGetLibrary)
CALL(KernelGetName) CALL(LibraryEnumerateKernels) CALL(LibraryGetKernel) CALL(LibraryGetKernelCount)
CALL(LibraryLoadData) CALL(LibraryLoadFromFile) CALL(LibraryUnload) CALL(LinkAddData) CALL(LinkAddFile)
CALL(LinkComplete) CALL(LinkCreate) CALL(LinkDestroy) CALL(MemAddressFree) CALL(MemAddressReserve) CALL(MemAllocHost)
CALL(MemAllocPitch) CALL(MemCreate) CALL(MemExportToShareableHandle) CALL(MemGetAccess) CALL(MemGetAddressRange)
CALL(MemGetAllocationGranularity) CALL(MemGetAllocationPropertiesFromHandle) CALL(MemGetHandleForAddressRange)
CALL(MemImportFromShareableHandle) CALL(MemMap) CALL(MemMapArrayAsync) CALL(MemPtrGetInfo) CALL(MemRelease)
CALL(MemRetainAllocationHandle) CALL(MemSetAccess) CALL(MemUnmap) CALL(Memcpy3DBatchAsync) CALL(MemcpyBatchAsync)
CALL(MemcpyDtoD) CALL(MemcpyDtoDAsync) CALL(MemcpyDtoH) CALL(MemcpyDtoHAsync) CALL(MemcpyHtoD) CALL(MemcpyHtoDAsync)
CALL(MemcpyParam2D) CALL(MemcpyParam2DAsync) CALL(MemcpyWithStream) CALL(MemsetD16) CALL(MemsetD16Async)
CALL(MemsetD2D16) CALL(MemsetD2D16Async) CALL(MemsetD2D32) CALL(MemsetD2D32Async) CALL(MemsetD2D8) CALL(MemsetD2D8Async)
CALL(MemsetD32) CALL(MemsetD32Async) CALL(MemsetD8) CALL(MemsetD8Async) CALL(ModuleGetFunction)
CALL(ModuleGetFunctionCount) CALL(ModuleGetGlobal) CALL(ModuleLaunchCooperativeKernel) CALL(ModuleLaunchKernel)
CALL(ModuleLoad) CALL(ModuleLoadData) CALL(ModuleLoadDataEx) CALL(ModuleLoadFatBinary)
CALL(ModuleOccupancyMaxActiveBlocksPerMultiprocessor) CALL(ModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
CALL(ModuleOccupancyMaxPotentialBlockSize) CALL(ModuleOccupancyMaxPotentialBlockSizeWithFlags) CALL(ModuleUnload)
CALL(PointerGetAttribute) CALL(PointerSetAttribute) CALL(ProfilerStart) CALL(ProfilerStop) CALL(StreamGetDevice)
CALL(StreamWaitValue32) CALL(StreamWaitValue64) CALL(StreamWriteValue32) CALL(StreamWriteValue64)

#pragma pop_macro("CALL")
#pragma pop_macro("API")

hipError_t hipHostFree(void*);
KERNEL_REGISTRY_HOST_CALL(hipExtent, make_hipExtent)
KERNEL_REGISTRY_HOST_CALL(hipPos, make_hipPos)
KERNEL_REGISTRY_HOST_CALL(hipPitchedPtr, make_hipPitchedPtr)

struct hipDeviceProp_t : kernel_registry::DeviceProperties {
    char gcnArchName[256];
    size_t maxSharedMemoryPerMultiProcessor;
    int asicRevision, clockInstructionRate, isLargeBar;
};
struct hipPointerAttribute_t { hipMemoryType type; int device, isManaged; void *devicePointer, *hostPointer; };
struct hipMemAllocationProp { hipMemAllocationType type; hipMemAllocationHandleType requestedHandleType; hipMemLocation location; };
