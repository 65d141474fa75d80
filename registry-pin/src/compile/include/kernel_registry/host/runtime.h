// What the runtimes of CUDA and HIP share. `API(Malloc)` is `cudaMalloc` or `hipMalloc`, and `CALL(Malloc)` declares it.
// The header that includes this one defines those macros, the handles and the enums.

// Kernels take these too, so they have their true layouts.
struct API(Extent) { size_t width, height, depth; };
struct API(Pos) { size_t x, y, z; };
struct API(PitchedPtr) { void* ptr; size_t pitch, xsize, ysize; };

struct API(UUID_t) { char bytes[16]; };
struct API(IpcMemHandle_t) { char reserved[64]; };
struct API(IpcEventHandle_t) { char reserved[64]; };
using API(HostFn_t) = void (*)(void*);
using API(StreamCallback_t) = void (*)(API(Stream_t), API(Error_t), void*);

namespace kernel_registry {
struct DeviceProperties {
    API(UUID_t) uuid;
    char luid[8], name[256];
    unsigned gpuDirectRDMAFlushWritesOptions, luidDeviceNodeMask, memoryPoolSupportedHandleTypes;
    size_t memPitch, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, surfaceAlignment,
        textureAlignment, texturePitchAlignment, totalConstMem, totalGlobalMem;
    int ECCEnabled, accessPolicyMaxWindowSize, asyncEngineCount, canMapHostMemory, canUseHostPointerForRegisteredMem,
        clockRate, clusterLaunch, computeMode, computePreemptionSupported, concurrentKernels, concurrentManagedAccess,
        cooperativeLaunch, cooperativeMultiDeviceLaunch, deviceOverlap, directManagedMemAccessFromHost,
        globalL1CacheSupported, gpuDirectRDMASupported, gpuDirectRDMAWritesOrdering, hostNativeAtomicSupported,
        hostRegisterReadOnlySupported, hostRegisterSupported, integrated, ipcEventSupported, isMultiGpuBoard,
        kernelExecTimeoutEnabled, l2CacheSize, localL1CacheSupported, major, managedMemory, maxBlocksPerMultiProcessor,
        maxGridSize[3], maxSurface1D, maxSurface1DLayered[2], maxSurface2DLayered[3], maxSurface2D[2], maxSurface3D[3],
        maxSurfaceCubemap, maxSurfaceCubemapLayered[2], maxTexture1D, maxTexture1DLayered[2], maxTexture1DLinear,
        maxTexture1DMipmap, maxTexture2DGather[2], maxTexture2DLayered[3], maxTexture2DLinear[3], maxTexture2DMipmap[2],
        maxTexture2D[2], maxTexture3DAlt[3], maxTexture3D[3], maxTextureCubemap, maxTextureCubemapLayered[2],
        maxThreadsDim[3], maxThreadsPerBlock, maxThreadsPerMultiProcessor, memoryBusWidth, memoryClockRate,
        memoryPoolsSupported, minor, multiGpuBoardGroupID, multiProcessorCount, pageableMemoryAccess,
        pageableMemoryAccessUsesHostPageTables, pciBusID, pciDeviceID, pciDomainID, persistingL2CacheMaxSize, regsPerBlock,
        regsPerMultiprocessor, singleToDoublePrecisionPerfRatio, streamPrioritiesSupported, tccDriver,
        timelineSemaphoreInteropSupported, unifiedAddressing, unifiedFunctionPointers, warpSize;
};
} // namespace kernel_registry

struct API(FuncAttributes) {
    size_t constSizeBytes, localSizeBytes, sharedSizeBytes;
    int binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout,
        ptxVersion;
};
struct API(AccessPolicyWindow) { void* base_ptr; size_t num_bytes; float hitRatio; API(AccessProperty) hitProp, missProp; };
union API(LaunchAttributeValue) {
    API(AccessPolicyWindow) accessPolicyWindow;
    int cooperative, priority, programmaticStreamSerializationAllowed;
    struct { unsigned x, y, z; } clusterDim;
};
struct API(LaunchAttribute) { API(LaunchAttributeID) id; API(LaunchAttributeValue) val; };
struct API(LaunchConfig_t) {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    API(Stream_t) stream;
    API(LaunchAttribute)* attrs;
    unsigned numAttrs;
};

struct API(MemLocation) { API(MemLocationType) type; int id; };
struct API(MemAccessDesc) { API(MemLocation) location; API(MemAccessFlags) flags; };
struct API(MemPoolProps) {
    API(MemAllocationType) allocType;
    API(MemAllocationHandleType) handleTypes;
    API(MemLocation) location;
    size_t maxSize;
};
struct API(Memcpy3DParms) {
    API(Array_t) srcArray, dstArray;
    API(Pos) srcPos, dstPos;
    API(PitchedPtr) srcPtr, dstPtr;
    API(Extent) extent;
    API(MemcpyKind) kind;
};

struct API(ChannelFormatDesc) { int x, y, z, w; API(ChannelFormatKind) f; };
struct API(ResourceDesc) {
    API(ResourceType) resType;
    union {
        struct { API(Array_t) array; } array;
        struct { void* devPtr; API(ChannelFormatDesc) desc; size_t sizeInBytes; } linear;
        struct { void* devPtr; API(ChannelFormatDesc) desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
};
struct API(TextureDesc) {
    API(TextureAddressMode) addressMode[3];
    API(TextureFilterMode) filterMode;
    API(TextureReadMode) readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
};

struct API(KernelNodeParams) { void *func, **kernelParams, **extra; dim3 gridDim, blockDim; unsigned sharedMemBytes; };
struct API(MemsetParams) { void* dst; size_t pitch, width, height; unsigned value, elementSize; };
struct API(HostNodeParams) { API(HostFn_t) fn; void* userData; };

// Programs take the addresses of these, or give them lists in braces, so they have their true parameters.
API(Error_t) API(Free)(void*), API(FreeHost)(void*), API(StreamDestroy)(API(Stream_t)), API(EventDestroy)(API(Event_t));
template <class Kernel> API(Error_t) API(LaunchKernel)(Kernel, dim3, dim3, void**, size_t = 0, API(Stream_t) = 0);
template <class Kernel> API(Error_t) API(LaunchCooperativeKernel)(Kernel, dim3, dim3, void**, size_t = 0, API(Stream_t) = 0);

const char *API(GetErrorName)(API(Error_t)), *API(GetErrorString)(API(Error_t));
KERNEL_REGISTRY_HOST_CALL(API(ChannelFormatDesc), API(CreateChannelDesc))

// Devices, versions and errors.
CALL(ChooseDevice) CALL(DeviceCanAccessPeer) CALL(DeviceDisablePeerAccess) CALL(DeviceEnablePeerAccess)
CALL(DeviceGetAttribute) CALL(DeviceGetByPCIBusId) CALL(DeviceGetCacheConfig) CALL(DeviceGetDefaultMemPool)
CALL(DeviceGetGraphMemAttribute) CALL(DeviceGetLimit) CALL(DeviceGetMemPool) CALL(DeviceGetP2PAttribute)
CALL(DeviceGetPCIBusId) CALL(DeviceGetSharedMemConfig) CALL(DeviceGetStreamPriorityRange)
CALL(DeviceGetTexture1DLinearMaxWidth) CALL(DeviceGraphMemTrim) CALL(DeviceReset) CALL(DeviceSetCacheConfig)
CALL(DeviceSetGraphMemAttribute) CALL(DeviceSetLimit) CALL(DeviceSetMemPool) CALL(DeviceSetSharedMemConfig)
CALL(DeviceSynchronize) CALL(DriverGetVersion) CALL(GetDevice) CALL(GetDeviceCount) CALL(GetDeviceFlags)
CALL(GetDeviceProperties) CALL(GetLastError) CALL(PeekAtLastError) CALL(RuntimeGetVersion) CALL(SetDevice)
CALL(SetDeviceFlags) CALL(SetValidDevices)

// Streams and events.
CALL(EventCreate) CALL(EventCreateWithFlags) CALL(EventElapsedTime) CALL(EventQuery) CALL(EventRecord)
CALL(EventRecordWithFlags) CALL(EventSynchronize) CALL(StreamAddCallback) CALL(StreamAttachMemAsync)
CALL(StreamBeginCapture) CALL(StreamBeginCaptureToGraph) CALL(StreamCopyAttributes) CALL(StreamCreate)
CALL(StreamCreateWithFlags) CALL(StreamCreateWithPriority) CALL(StreamEndCapture) CALL(StreamGetAttribute)
CALL(StreamGetCaptureInfo) CALL(StreamGetFlags) CALL(StreamGetId) CALL(StreamGetPriority) CALL(StreamIsCapturing)
CALL(StreamQuery) CALL(StreamSetAttribute) CALL(StreamSynchronize) CALL(StreamUpdateCaptureDependencies)
CALL(StreamWaitEvent) CALL(ThreadExchangeStreamCaptureMode)

// Kernels.
CALL(FuncGetAttributes) CALL(FuncSetAttribute) CALL(FuncSetCacheConfig) CALL(FuncSetSharedMemConfig)
CALL(GetFuncBySymbol) CALL(LaunchHostFunc) CALL(LaunchKernelEx) CALL(LaunchKernelExC)
CALL(OccupancyAvailableDynamicSMemPerBlock) CALL(OccupancyMaxActiveBlocksPerMultiprocessor)
CALL(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags) CALL(OccupancyMaxPotentialBlockSize)
CALL(OccupancyMaxPotentialBlockSizeVariableSMem) CALL(OccupancyMaxPotentialBlockSizeWithFlags)

// Textures and surfaces.
CALL(CreateSurfaceObject) CALL(CreateTextureObject) CALL(DestroySurfaceObject) CALL(DestroyTextureObject)
CALL(GetChannelDesc) CALL(GetTextureObjectResourceDesc) CALL(GetTextureObjectTextureDesc)

// Graphs.
CALL(GraphAddChildGraphNode) CALL(GraphAddDependencies) CALL(GraphAddEmptyNode) CALL(GraphAddEventRecordNode)
CALL(GraphAddEventWaitNode) CALL(GraphAddHostNode) CALL(GraphAddKernelNode) CALL(GraphAddMemAllocNode)
CALL(GraphAddMemFreeNode) CALL(GraphAddMemcpyNode) CALL(GraphAddMemcpyNode1D) CALL(GraphAddMemcpyNodeFromSymbol)
CALL(GraphAddMemcpyNodeToSymbol) CALL(GraphAddMemsetNode) CALL(GraphAddNode) CALL(GraphChildGraphNodeGetGraph)
CALL(GraphClone) CALL(GraphCreate) CALL(GraphDebugDotPrint) CALL(GraphDestroy) CALL(GraphDestroyNode)
CALL(GraphEventRecordNodeGetEvent) CALL(GraphEventRecordNodeSetEvent) CALL(GraphEventWaitNodeGetEvent)
CALL(GraphEventWaitNodeSetEvent) CALL(GraphExecChildGraphNodeSetParams) CALL(GraphExecDestroy)
CALL(GraphExecEventRecordNodeSetEvent) CALL(GraphExecEventWaitNodeSetEvent) CALL(GraphExecGetFlags)
CALL(GraphExecHostNodeSetParams) CALL(GraphExecKernelNodeSetParams) CALL(GraphExecMemcpyNodeSetParams)
CALL(GraphExecMemcpyNodeSetParams1D) CALL(GraphExecMemcpyNodeSetParamsFromSymbol)
CALL(GraphExecMemcpyNodeSetParamsToSymbol) CALL(GraphExecMemsetNodeSetParams) CALL(GraphExecNodeSetParams)
CALL(GraphExecUpdate) CALL(GraphGetEdges) CALL(GraphGetNodes) CALL(GraphGetRootNodes) CALL(GraphHostNodeGetParams)
CALL(GraphHostNodeSetParams) CALL(GraphInstantiate) CALL(GraphInstantiateWithFlags) CALL(GraphInstantiateWithParams)
CALL(GraphKernelNodeCopyAttributes) CALL(GraphKernelNodeGetAttribute) CALL(GraphKernelNodeGetParams)
CALL(GraphKernelNodeSetAttribute) CALL(GraphKernelNodeSetParams) CALL(GraphLaunch) CALL(GraphMemAllocNodeGetParams)
CALL(GraphMemFreeNodeGetParams) CALL(GraphMemcpyNodeGetParams) CALL(GraphMemcpyNodeSetParams)
CALL(GraphMemcpyNodeSetParams1D) CALL(GraphMemcpyNodeSetParamsFromSymbol) CALL(GraphMemcpyNodeSetParamsToSymbol)
CALL(GraphMemsetNodeGetParams) CALL(GraphMemsetNodeSetParams) CALL(GraphNodeFindInClone) CALL(GraphNodeGetDependencies)
CALL(GraphNodeGetDependentNodes) CALL(GraphNodeGetEnabled) CALL(GraphNodeGetType) CALL(GraphNodeSetEnabled)
CALL(GraphNodeSetParams) CALL(GraphRemoveDependencies) CALL(GraphUpload)

// Memory.
CALL(ArrayGetInfo) CALL(FreeArray) CALL(FreeAsync) CALL(GetSymbolAddress) CALL(GetSymbolSize) CALL(HostAlloc)
CALL(HostGetDevicePointer) CALL(HostGetFlags) CALL(HostRegister) CALL(HostUnregister) CALL(IpcCloseMemHandle)
CALL(IpcGetEventHandle) CALL(IpcGetMemHandle) CALL(IpcOpenEventHandle) CALL(IpcOpenMemHandle) CALL(Malloc)
CALL(Malloc3D) CALL(Malloc3DArray) CALL(MallocArray) CALL(MallocAsync) CALL(MallocFromPoolAsync) CALL(MallocHost)
CALL(MallocManaged) CALL(MallocPitch) CALL(MemAdvise) CALL(MemGetInfo) CALL(MemPoolCreate) CALL(MemPoolDestroy)
CALL(MemPoolExportPointer) CALL(MemPoolExportToShareableHandle) CALL(MemPoolGetAccess) CALL(MemPoolGetAttribute)
CALL(MemPoolImportFromShareableHandle) CALL(MemPoolImportPointer) CALL(MemPoolSetAccess) CALL(MemPoolSetAttribute)
CALL(MemPoolTrimTo) CALL(MemPrefetchAsync) CALL(MemRangeGetAttribute) CALL(MemRangeGetAttributes) CALL(Memcpy)
CALL(Memcpy2D) CALL(Memcpy2DArrayToArray) CALL(Memcpy2DAsync) CALL(Memcpy2DFromArray) CALL(Memcpy2DFromArrayAsync)
CALL(Memcpy2DToArray) CALL(Memcpy2DToArrayAsync) CALL(Memcpy3D) CALL(Memcpy3DAsync) CALL(Memcpy3DPeer)
CALL(Memcpy3DPeerAsync) CALL(MemcpyAsync) CALL(MemcpyFromArray) CALL(MemcpyFromSymbol) CALL(MemcpyFromSymbolAsync)
CALL(MemcpyPeer) CALL(MemcpyPeerAsync) CALL(MemcpyToArray) CALL(MemcpyToSymbol) CALL(MemcpyToSymbolAsync) CALL(Memset)
CALL(Memset2D) CALL(Memset2DAsync) CALL(Memset3D) CALL(Memset3DAsync) CALL(MemsetAsync) CALL(PointerGetAttributes)
