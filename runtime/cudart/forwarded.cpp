// The runtime's calls that are the driver's under another name, and those that are not emulated.
#include "forward.hpp"

namespace ptxact::runtime {

PTXACT_FORWARD(0, cudaDeviceSynchronize, cuCtxSynchronize)
PTXACT_FORWARD(0, cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache)
PTXACT_FORWARD(0, cudaProfilerStart, cuProfilerStart)
PTXACT_FORWARD(0, cudaProfilerStop, cuProfilerStop)
PTXACT_FORWARD(1, cudaDriverGetVersion, cuDriverGetVersion)
PTXACT_FORWARD(1, cudaGetDeviceCount, cuDeviceGetCount)
PTXACT_FORWARD(1, cudaGetDevice, cuCtxGetDevice)
PTXACT_FORWARD(3, cudaDeviceGetAttribute, cuDeviceGetAttribute)
PTXACT_FORWARD(2, cudaDeviceSetLimit, cuCtxSetLimit)
PTXACT_FORWARD(2, cudaDeviceGetLimit, cuCtxGetLimit)
PTXACT_FORWARD(1, cudaDeviceSetCacheConfig, cuCtxSetCacheConfig)
PTXACT_FORWARD(1, cudaDeviceGetCacheConfig, cuCtxGetCacheConfig)
PTXACT_FORWARD(1, cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig)
PTXACT_FORWARD(1, cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig)
PTXACT_FORWARD(2, cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange)
PTXACT_FORWARD(3, cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId)
PTXACT_FORWARD(2, cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId)
PTXACT_FORWARD(3, cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer)

PTXACT_FORWARD(2, cudaMemGetInfo, cuMemGetInfo_v2)
PTXACT_FORWARD(1, cudaFree, cuMemFree_v2)
PTXACT_FORWARD(2, cudaMallocHost, cuMemAllocHost_v2)
PTXACT_FORWARD(3, cudaHostAlloc, cuMemHostAlloc)
PTXACT_FORWARD(1, cudaFreeHost, cuMemFreeHost)
PTXACT_FORWARD(3, cudaHostRegister, cuMemHostRegister_v2)
PTXACT_FORWARD(1, cudaHostUnregister, cuMemHostUnregister)
PTXACT_FORWARD(3, cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2)
PTXACT_FORWARD(2, cudaHostGetFlags, cuMemHostGetFlags)
PTXACT_FORWARD(5, cudaMemRangeGetAttribute, cuMemRangeGetAttribute)
PTXACT_FORWARD(3, cudaMallocAsync, cuMemAllocAsync)
PTXACT_FORWARD(4, cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync)
PTXACT_FORWARD(2, cudaFreeAsync, cuMemFreeAsync)
PTXACT_FORWARD(2, cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool)
PTXACT_FORWARD(2, cudaDeviceGetMemPool, cuDeviceGetMemPool)
PTXACT_FORWARD(2, cudaDeviceSetMemPool, cuDeviceSetMemPool)
PTXACT_FORWARD(1, cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim)
PTXACT_FORWARD(2, cudaMemPoolCreate, cuMemPoolCreate)
PTXACT_FORWARD(1, cudaMemPoolDestroy, cuMemPoolDestroy)
PTXACT_FORWARD(3, cudaMemPoolGetAttribute, cuMemPoolGetAttribute)
PTXACT_FORWARD(3, cudaMemPoolSetAttribute, cuMemPoolSetAttribute)
PTXACT_FORWARD(3, cudaMemPoolGetAccess, cuMemPoolGetAccess)
PTXACT_FORWARD(3, cudaMemPoolSetAccess, cuMemPoolSetAccess)
PTXACT_FORWARD(2, cudaMemPoolTrimTo, cuMemPoolTrimTo)

PTXACT_FORWARD(2, cudaStreamCreateWithFlags, cuStreamCreate)
PTXACT_FORWARD(3, cudaStreamCreateWithPriority, cuStreamCreateWithPriority)
PTXACT_FORWARD(1, cudaStreamDestroy, cuStreamDestroy_v2)
PTXACT_FORWARD(2, cudaStreamGetPriority, cuStreamGetPriority)
PTXACT_FORWARD(2, cudaStreamGetFlags, cuStreamGetFlags)
PTXACT_FORWARD(2, cudaStreamGetId, cuStreamGetId)
PTXACT_FORWARD(2, cudaStreamGetDevice, cuStreamGetDevice)
PTXACT_FORWARD(3, cudaStreamGetAttribute, cuStreamGetAttribute)
PTXACT_FORWARD(3, cudaStreamSetAttribute, cuStreamSetAttribute)
PTXACT_FORWARD(2, cudaStreamCopyAttributes, cuStreamCopyAttributes)
PTXACT_FORWARD(1, cudaStreamSynchronize, cuStreamSynchronize)
PTXACT_FORWARD(1, cudaStreamQuery, cuStreamQuery)
PTXACT_FORWARD(3, cudaStreamWaitEvent, cuStreamWaitEvent)
PTXACT_FORWARD(4, cudaStreamAddCallback, cuStreamAddCallback)
PTXACT_FORWARD(4, cudaStreamAttachMemAsync, cuStreamAttachMemAsync)
PTXACT_FORWARD(3, cudaLaunchHostFunc, cuLaunchHostFunc)
PTXACT_FORWARD(2, cudaStreamBeginCapture, cuStreamBeginCapture_v2)
PTXACT_FORWARD(2, cudaStreamBeginCapture_ptsz, cuStreamBeginCapture_v2_ptsz)
PTXACT_FORWARD(6, cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph)
PTXACT_FORWARD(2, cudaStreamEndCapture, cuStreamEndCapture)
PTXACT_FORWARD(2, cudaStreamIsCapturing, cuStreamIsCapturing)
PTXACT_FORWARD(1, cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode)

PTXACT_FORWARD(2, cudaEventCreateWithFlags, cuEventCreate)
PTXACT_FORWARD(1, cudaEventDestroy, cuEventDestroy_v2)
PTXACT_FORWARD(2, cudaEventRecord, cuEventRecord)
PTXACT_FORWARD(3, cudaEventRecordWithFlags, cuEventRecordWithFlags)
PTXACT_FORWARD(1, cudaEventQuery, cuEventQuery)
PTXACT_FORWARD(1, cudaEventSynchronize, cuEventSynchronize)
PTXACT_FORWARD(3, cudaEventElapsedTime, cuEventElapsedTime)

PTXACT_FORWARD(8, cudaLibraryLoadData, cuLibraryLoadData)
PTXACT_FORWARD(8, cudaLibraryLoadFromFile, cuLibraryLoadFromFile)
PTXACT_FORWARD(1, cudaLibraryUnload, cuLibraryUnload)
PTXACT_FORWARD(3, cudaLibraryGetKernel, cuLibraryGetKernel)
PTXACT_FORWARD(2, cudaLibraryGetKernelCount, cuLibraryGetKernelCount)
PTXACT_FORWARD(3, cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels)
PTXACT_FORWARD(4, cudaLibraryGetGlobal, cuLibraryGetGlobal)
PTXACT_FORWARD(4, cudaLibraryGetManaged, cuLibraryGetManaged)

PTXACT_FORWARD(2, cudaGraphCreate, cuGraphCreate)
PTXACT_FORWARD(1, cudaGraphDestroy, cuGraphDestroy)
PTXACT_FORWARD(2, cudaGraphClone, cuGraphClone)
PTXACT_FORWARD(3, cudaGraphNodeFindInClone, cuGraphNodeFindInClone)
PTXACT_FORWARD(1, cudaGraphDestroyNode, cuGraphDestroyNode)
PTXACT_FORWARD(3, cudaGraphGetNodes, cuGraphGetNodes)
PTXACT_FORWARD(3, cudaGraphGetRootNodes, cuGraphGetRootNodes)
PTXACT_FORWARD(2, cudaGraphNodeGetType, cuGraphNodeGetType)
PTXACT_FORWARD(4, cudaGraphAddEmptyNode, cuGraphAddEmptyNode)
PTXACT_FORWARD(3, cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute)
PTXACT_FORWARD(3, cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute)
PTXACT_FORWARD(2, cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams)
PTXACT_FORWARD(2, cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams)
PTXACT_FORWARD(5, cudaGraphAddHostNode, cuGraphAddHostNode)
PTXACT_FORWARD(2, cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams)
PTXACT_FORWARD(2, cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams)
PTXACT_FORWARD(3, cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams)
PTXACT_FORWARD(5, cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode)
PTXACT_FORWARD(2, cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph)
PTXACT_FORWARD(5, cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode)
PTXACT_FORWARD(2, cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent)
PTXACT_FORWARD(5, cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode)
PTXACT_FORWARD(2, cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent)
PTXACT_FORWARD(5, cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode)
PTXACT_FORWARD(5, cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode)
PTXACT_FORWARD(3, cudaGraphInstantiate, cuGraphInstantiateWithFlags)
PTXACT_FORWARD(3, cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags)
PTXACT_FORWARD(3, cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams)
PTXACT_FORWARD(3, cudaGraphExecUpdate, cuGraphExecUpdate_v2)
PTXACT_FORWARD(2, cudaGraphExecGetFlags, cuGraphExecGetFlags)
PTXACT_FORWARD(3, cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled)
PTXACT_FORWARD(3, cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled)
PTXACT_FORWARD(2, cudaGraphUpload, cuGraphUpload)
PTXACT_FORWARD(2, cudaGraphLaunch, cuGraphLaunch)
PTXACT_FORWARD(1, cudaGraphExecDestroy, cuGraphExecDestroy)

PTXACT_ALSO_WITH_SUFFIX(_ptsz, cudaMallocAsync, cudaMallocFromPoolAsync, cudaFreeAsync, cudaStreamGetPriority,
                        cudaStreamGetFlags, cudaStreamGetId, cudaStreamGetDevice, cudaStreamGetAttribute,
                        cudaStreamSetAttribute, cudaStreamCopyAttributes, cudaStreamSynchronize, cudaStreamQuery,
                        cudaStreamWaitEvent, cudaStreamAddCallback, cudaStreamAttachMemAsync, cudaLaunchHostFunc,
                        cudaStreamBeginCaptureToGraph, cudaStreamEndCapture, cudaStreamIsCapturing, cudaEventRecord,
                        cudaEventRecordWithFlags, cudaGraphInstantiateWithParams, cudaGraphUpload, cudaGraphLaunch)

PTXACT_API Result cudaStreamCreate(Stream** stream) { return cudaStreamCreateWithFlags(stream, 0); }

PTXACT_API Result cudaEventCreate(Event** event) { return cudaEventCreateWithFlags(event, 0); }

PTXACT_API Result ptxact_refuse_call(const char* name);

namespace {

Result refuse_runtime_call(const char* name) {
  return runtime_call([&] { PTXACT_DRIVER(ptxact_refuse_call, name); });
}

}  // namespace

#define PTXACT_UNEMULATED(name) \
  PTXACT_API Result name() { return refuse_runtime_call(#name); }
#include "unemulated_cudart.inc"

}  // namespace ptxact::runtime
