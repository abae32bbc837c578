// The driver's calls that the stand-in runtime makes, or that the driver's own files share.
#pragma once

#include "abi.hpp"
#include "device_attribute.hpp"

namespace ptxact::runtime {

PTXACT_API Result cuStreamBeginCaptureToGraph(Stream* stream, Graph* graph, Node* const* dependencies,
                                              const CUgraphEdgeData*, std::size_t count, CaptureMode mode);
PTXACT_API Result cuStreamBeginCapture_v2(Stream* stream, CaptureMode mode);
PTXACT_API Result cuStreamBeginCapture_v2_ptsz(Stream* stream, CaptureMode mode);
PTXACT_API Result cuStreamEndCapture(Stream* stream, Graph** graph);
PTXACT_API Result cuStreamGetCaptureInfo_v3(Stream* stream, CaptureStatus* status, std::uint64_t* id, Graph** graph,
                                            Node* const** dependencies, const CUgraphEdgeData** edges,
                                            std::size_t* count);
PTXACT_API Result cuStreamGetCaptureInfo_v2(Stream* stream, CaptureStatus* status, std::uint64_t* id, Graph** graph,
                                            Node* const** dependencies, std::size_t* count);
PTXACT_API Result cuStreamIsCapturing(Stream* stream, CaptureStatus* status);
PTXACT_API Result cuStreamUpdateCaptureDependencies(Stream* stream, Node** dependencies, std::size_t count,
                                                    unsigned replace);
PTXACT_API Result cuStreamUpdateCaptureDependencies_v2(Stream* stream, Node** dependencies, const CUgraphEdgeData*,
                                                       std::size_t count, unsigned replace);
PTXACT_API Result cuThreadExchangeStreamCaptureMode(CaptureMode* mode);

PTXACT_API Result cuInit(unsigned flags);
PTXACT_API Result cuDevicePrimaryCtxRetain(Context** context, Ordinal ordinal);
PTXACT_API Result cuDevicePrimaryCtxReset_v2(Ordinal ordinal);
PTXACT_API Result cuDevicePrimaryCtxSetFlags_v2(Ordinal ordinal, unsigned flags);
PTXACT_API Result cuCtxSetCurrent(Context* context);
PTXACT_API Result cuCtxGetCurrent(Context** context);
PTXACT_API Result cuCtxGetDevice(Ordinal* ordinal);
PTXACT_API Result cuCtxGetFlags(unsigned* flags);
PTXACT_API Result cuCtxSynchronize();
PTXACT_API Result cuCtxSetLimit(int limit, std::size_t value);
PTXACT_API Result cuCtxGetLimit(std::size_t* value, int limit);
PTXACT_API Result cuCtxSetCacheConfig(int preference);
PTXACT_API Result cuCtxGetCacheConfig(int* preference);
PTXACT_API Result cuCtxGetSharedMemConfig(int* bank_size);
PTXACT_API Result cuCtxSetSharedMemConfig(int);
PTXACT_API Result cuCtxResetPersistingL2Cache();
PTXACT_API Result cuProfilerStart();
PTXACT_API Result cuProfilerStop();

PTXACT_API Result cuMemcpy3D_v2(const CUDA_MEMCPY3D* copy);
PTXACT_API Result cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, Stream* stream);
PTXACT_API Result cuMemsetD2D8Async(Address to, std::size_t pitch, std::uint8_t value, std::size_t width,
                                    std::size_t height, Stream* stream);
PTXACT_API Result cuMemsetD8Async(Address to, std::uint8_t value, std::size_t count, Stream* stream);

PTXACT_API Result cuDriverGetVersion(int* version);
PTXACT_API Result cuDeviceGetCount(int* count);
PTXACT_API Result cuDeviceGetName(char* name, int size, Ordinal ordinal);
PTXACT_API Result cuDeviceGetUuid_v2(CUuuid* uuid, Ordinal ordinal);
PTXACT_API Result cuDeviceTotalMem_v2(std::size_t* bytes, Ordinal ordinal);
PTXACT_API Result cuDeviceGetAttribute(int* value, DeviceAttribute attribute, Ordinal ordinal);
PTXACT_API Result cuDeviceGetPCIBusId(char* text, int size, Ordinal ordinal);
PTXACT_API Result cuDeviceGetByPCIBusId(Ordinal* ordinal, const char* text);
PTXACT_API Result cuDeviceCanAccessPeer(int* can, Ordinal ordinal, Ordinal peer);

PTXACT_API Result cuGetProcAddress_v2(const char* name, void** call, int release, std::uint64_t flags, int* missing);

PTXACT_API Result cuKernelGetAttribute(int* value, FunctionAttribute attribute, Function* kernel, Ordinal ordinal);
PTXACT_API Result cuKernelSetAttribute(FunctionAttribute attribute, int value, Function* kernel, Ordinal ordinal);
PTXACT_API Result cuKernelSetCacheConfig(Function* kernel, int, Ordinal ordinal);
PTXACT_API Result cuFuncLoad(Function* function);
PTXACT_API Result cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Function* function, int threads,
                                                                       std::size_t shared_bytes, unsigned);
PTXACT_API Result cuOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, Function* function, int blocks,
                                                          int threads);
PTXACT_API Result cuOccupancyMaxPotentialClusterSize(int* size, Function* function, const CUlaunchConfig*);
PTXACT_API Result cuOccupancyMaxActiveClusters(int* clusters, Function* function, const CUlaunchConfig* config);
PTXACT_API Result cuKernelGetName(const char** name, Function* function);
PTXACT_API Result cuKernelGetParamInfo(Function* function, std::size_t index, std::size_t* offset, std::size_t* size);

PTXACT_API Result cuGraphCreate(Graph** graph, unsigned flags);
PTXACT_API Result cuGraphDestroy(Graph* graph);
PTXACT_API Result cuGraphClone(Graph** copy, Graph* graph);
PTXACT_API Result cuGraphNodeFindInClone(Node** node, Node* original, Graph* copy);
PTXACT_API Result cuGraphDestroyNode(Node* node);
PTXACT_API Result cuGraphGetNodes(Graph* graph, Node** nodes, std::size_t* count);
PTXACT_API Result cuGraphGetRootNodes(Graph* graph, Node** nodes, std::size_t* count);
PTXACT_API Result cuGraphGetEdges(Graph* graph, Node** from, Node** to, std::size_t* count);
PTXACT_API Result cuGraphNodeGetDependencies(Node* node, Node** nodes, std::size_t* count);
PTXACT_API Result cuGraphNodeGetDependentNodes(Node* node, Node** nodes, std::size_t* count);
PTXACT_API Result cuGraphAddDependencies(Graph* graph, Node* const* from, Node* const* to, std::size_t count);
PTXACT_API Result cuGraphRemoveDependencies(Graph* graph, Node* const* from, Node* const* to, std::size_t count);
PTXACT_API Result cuGraphGetEdges_v2(Graph* graph, Node** from, Node** to, CUgraphEdgeData* edges, std::size_t* count);
PTXACT_API Result cuGraphNodeGetDependencies_v2(Node* node, Node** nodes, CUgraphEdgeData* edges, std::size_t* count);
PTXACT_API Result cuGraphNodeGetDependentNodes_v2(Node* node, Node** nodes, CUgraphEdgeData* edges, std::size_t* count);
PTXACT_API Result cuGraphAddDependencies_v2(Graph* graph, Node* const* from, Node* const* to, const CUgraphEdgeData*,
                                            std::size_t count);
PTXACT_API Result cuGraphRemoveDependencies_v2(Graph* graph, Node* const* from, Node* const* to, const CUgraphEdgeData*,
                                               std::size_t count);

PTXACT_API Result cuLaunchKernelEx(const CUlaunchConfig* config, Function* function, void** arguments, void** extra);

PTXACT_API Result cuMemGetInfo_v2(std::size_t* free, std::size_t* total);
PTXACT_API Result cuMemAlloc_v2(Address* address, std::size_t size);
PTXACT_API Result cuMemAllocPitch_v2(Address* address, std::size_t* pitch, std::size_t width, std::size_t height,
                                     unsigned element_size);
PTXACT_API Result cuMemAllocManaged(Address* address, std::size_t size, unsigned flags);
PTXACT_API Result cuMemFree_v2(Address address);
PTXACT_API Result cuMemHostAlloc(void** pointer, std::size_t size, unsigned flags);
PTXACT_API Result cuMemAllocHost_v2(void** pointer, std::size_t size);
PTXACT_API Result cuMemFreeHost(void* pointer);
PTXACT_API Result cuMemHostRegister_v2(void* pointer, std::size_t size, unsigned flags);
PTXACT_API Result cuMemHostUnregister(void* pointer);
PTXACT_API Result cuMemHostGetDevicePointer_v2(Address* address, void* pointer, unsigned flags);
PTXACT_API Result cuMemHostGetFlags(unsigned* flags, void* pointer);
PTXACT_API Result cuPointerGetAttributes(unsigned count, PointerAttribute* attributes, void** data, Address address);
PTXACT_API Result cuMemAdvise(Address address, std::size_t size, int advice, Ordinal ordinal);
PTXACT_API Result cuMemAdvise_v2(Address address, std::size_t size, int advice, CUmemLocation location);
PTXACT_API Result cuMemPrefetchAsync(Address address, std::size_t size, Ordinal ordinal, Stream* stream);
PTXACT_API Result cuMemPrefetchAsync_v2(Address address, std::size_t size, CUmemLocation location, unsigned flags,
                                        Stream* stream);
PTXACT_API Result cuMemRangeGetAttribute(void* data, std::size_t data_size, int attribute, Address address,
                                         std::size_t size);
PTXACT_API Result cuStreamAttachMemAsync(Stream* stream, Address address, std::size_t, unsigned);

PTXACT_API Result cuLibraryLoadData(Module** library, const void* code, JitOption* names, void** values, unsigned count,
                                    int*, void**, unsigned);
PTXACT_API Result cuLibraryLoadFromFile(Module** library, const char* path, JitOption* names, void** values,
                                        unsigned count, int*, void**, unsigned);
PTXACT_API Result cuKernelGetFunction(Function** function, Function* kernel);
PTXACT_API Result cuLibraryUnload(Module* module);
PTXACT_API Result cuLibraryGetKernel(Function** function, Module* module, const char* name);
PTXACT_API Result cuLibraryGetKernelCount(unsigned* count, Module* module);
PTXACT_API Result cuLibraryEnumerateKernels(Function** functions, unsigned count, Module* module);
PTXACT_API Result cuLibraryGetGlobal(Address* address, std::size_t* size, Module* module, const char* name);
PTXACT_API Result cuLibraryGetManaged(Address* address, std::size_t* size, Module* module, const char* name);

PTXACT_API Result cuGraphNodeGetType(Node* node, NodeType* type);
PTXACT_API Result cuGraphAddEmptyNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count);
PTXACT_API Result cuGraphAddKernelNode_v2(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                          const CUDA_KERNEL_NODE_PARAMS* request);
PTXACT_API Result cuGraphKernelNodeGetParams_v2(Node* node, CUDA_KERNEL_NODE_PARAMS* request);
PTXACT_API Result cuGraphKernelNodeSetParams_v2(Node* node, const CUDA_KERNEL_NODE_PARAMS* request);
PTXACT_API Result cuGraphExecKernelNodeSetParams_v2(GraphExec* executable, Node* node,
                                                    const CUDA_KERNEL_NODE_PARAMS* request);
PTXACT_API Result cuGraphKernelNodeGetAttribute(Node* node, LaunchAttribute id, LaunchAttributeValue* value);
PTXACT_API Result cuGraphKernelNodeSetAttribute(Node* node, LaunchAttribute id, const LaunchAttributeValue* value);
PTXACT_API Result cuGraphAddMemcpyNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                       const CUDA_MEMCPY3D* copy, Context*);
PTXACT_API Result cuGraphMemcpyNodeSetParams(Node* node, const CUDA_MEMCPY3D* copy);
PTXACT_API Result cuGraphExecMemcpyNodeSetParams(GraphExec* executable, Node* node, const CUDA_MEMCPY3D* copy,
                                                 Context*);
PTXACT_API Result cuGraphAddMemsetNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                       const CUDA_MEMSET_NODE_PARAMS* fill, Context*);
PTXACT_API Result cuGraphMemsetNodeGetParams(Node* node, CUDA_MEMSET_NODE_PARAMS* fill);
PTXACT_API Result cuGraphMemsetNodeSetParams(Node* node, const CUDA_MEMSET_NODE_PARAMS* fill);
PTXACT_API Result cuGraphExecMemsetNodeSetParams(GraphExec* executable, Node* node, const CUDA_MEMSET_NODE_PARAMS* fill,
                                                 Context*);
PTXACT_API Result cuGraphAddHostNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                     const CUDA_HOST_NODE_PARAMS* call);
PTXACT_API Result cuGraphHostNodeGetParams(Node* node, CUDA_HOST_NODE_PARAMS* call);
PTXACT_API Result cuGraphHostNodeSetParams(Node* node, const CUDA_HOST_NODE_PARAMS* call);
PTXACT_API Result cuGraphExecHostNodeSetParams(GraphExec* executable, Node* node, const CUDA_HOST_NODE_PARAMS* call);
PTXACT_API Result cuGraphAddChildGraphNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                           Graph* child);
PTXACT_API Result cuGraphChildGraphNodeGetGraph(Node* node, Graph** child);
PTXACT_API Result cuGraphAddEventRecordNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                            Event* event);
PTXACT_API Result cuGraphEventRecordNodeGetEvent(Node* node, Event** event);
PTXACT_API Result cuGraphAddEventWaitNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                          Event* event);
PTXACT_API Result cuGraphEventWaitNodeGetEvent(Node* node, Event** event);
PTXACT_API Result cuGraphAddMemAllocNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                         CUDA_MEM_ALLOC_NODE_PARAMS* request);
PTXACT_API Result cuGraphAddMemFreeNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                        Address address);
PTXACT_API Result cuGraphInstantiateWithFlags(GraphExec** executable, Graph* graph, std::uint64_t flags);
PTXACT_API Result cuGraphInstantiateWithParams(GraphExec** executable, Graph* graph,
                                               CUDA_GRAPH_INSTANTIATE_PARAMS* options);
PTXACT_API Result cuGraphExecUpdate_v2(GraphExec* executable, Graph* graph, CUgraphExecUpdateResultInfo* outcome);
PTXACT_API Result cuGraphExecGetFlags(GraphExec* executable, std::uint64_t* flags);
PTXACT_API Result cuGraphNodeSetEnabled(GraphExec* executable, Node* node, unsigned enabled);
PTXACT_API Result cuGraphNodeGetEnabled(GraphExec* executable, Node* node, unsigned* enabled);
PTXACT_API Result cuGraphUpload(GraphExec* executable, Stream*);
PTXACT_API Result cuGraphExecDestroy(GraphExec* executable);
PTXACT_API Result cuGraphLaunch(GraphExec* executable, Stream* stream);

PTXACT_API Result cuMemAllocFromPoolAsync(Address* address, std::size_t size, Pool* pool, Stream* stream);
PTXACT_API Result cuMemAllocAsync(Address* address, std::size_t size, Stream* stream);
PTXACT_API Result cuMemFreeAsync(Address address, Stream* stream);
PTXACT_API Result cuDeviceGetDefaultMemPool(Pool** pool, Ordinal ordinal);
PTXACT_API Result cuDeviceGetMemPool(Pool** pool, Ordinal ordinal);
PTXACT_API Result cuDeviceSetMemPool(Ordinal ordinal, Pool* pool);
PTXACT_API Result cuMemPoolCreate(Pool** pool, const CUmemPoolProps* properties);
PTXACT_API Result cuMemPoolDestroy(Pool* pool);
PTXACT_API Result cuMemPoolGetAttribute(Pool* pool, int attribute, void* value);
PTXACT_API Result cuMemPoolSetAttribute(Pool* pool, int attribute, void* value);
PTXACT_API Result cuMemPoolTrimTo(Pool* pool, std::size_t);
PTXACT_API Result cuMemPoolSetAccess(Pool* pool, const void*, std::size_t);
PTXACT_API Result cuMemPoolGetAccess(int* access, Pool* pool, CUmemLocation*);
PTXACT_API Result cuDeviceGraphMemTrim(Ordinal ordinal);

PTXACT_API Result cuCtxGetStreamPriorityRange(int* least, int* greatest);
PTXACT_API Result cuStreamCreateWithPriority(Stream** stream, unsigned flags, int priority);
PTXACT_API Result cuStreamCreate(Stream** stream, unsigned flags);
PTXACT_API Result cuStreamDestroy_v2(Stream* stream);
PTXACT_API Result cuStreamGetPriority(Stream* stream, int* priority);
PTXACT_API Result cuStreamGetFlags(Stream* stream, unsigned* flags);
PTXACT_API Result cuStreamGetId(Stream* stream, std::uint64_t* id);
PTXACT_API Result cuStreamGetDevice(Stream* stream, Ordinal* ordinal);
PTXACT_API Result cuStreamGetAttribute(Stream* stream, LaunchAttribute id, LaunchAttributeValue* value);
PTXACT_API Result cuStreamSetAttribute(Stream* stream, LaunchAttribute id, const LaunchAttributeValue* value);
PTXACT_API Result cuStreamCopyAttributes(Stream* to, Stream* from);
PTXACT_API Result cuStreamSynchronize(Stream* stream);
PTXACT_API Result cuLaunchHostFunc(Stream* stream, HostFunction function, void* data);
PTXACT_API Result cuStreamAddCallback(Stream* stream, StreamCallback callback, void* data, unsigned flags);
PTXACT_API Result cuEventCreate(Event** event, unsigned flags);
PTXACT_API Result cuEventDestroy_v2(Event* event);
PTXACT_API Result cuEventRecordWithFlags(Event* event, Stream* stream, unsigned flags);
PTXACT_API Result cuEventRecord(Event* event, Stream* stream);
PTXACT_API Result cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags);
PTXACT_API Result cuEventSynchronize(Event* event);
PTXACT_API Result cuStreamQuery(Stream* stream);
PTXACT_API Result cuEventQuery(Event* event);
PTXACT_API Result cuEventElapsedTime(float* milliseconds, Event* start, Event* end);

}  // namespace ptxact::runtime
