// The types of CUDA's documented interfaces, so that the stand-ins build without the CUDA Toolkit. A structure that has
// the toolkit's name has its field names too, and tests/runtime/test_declarations.py compares the layouts.
#pragma once

#include <cstddef>
#include <cstdint>

#include "results.hpp"

// The test of the declarations defines it, to read our functions beside the toolkit's.
#ifndef PTXACT_API
#define PTXACT_API extern "C" __attribute__((nothrow, visibility("default")))
#endif

namespace ptxact::runtime {

/// The release of the driver interface that the stand-in offers.
inline constexpr int driver_version = 13000;

using Address = std::uint64_t;
using Ordinal = int;
using HostFunction = void (*)(void*);

// A handle points to one of these. A `CUlibrary` is a `Module` too, and a `CUkernel` is a `Function`.
struct Context;
struct Module;
struct Function;
struct Linker;
struct Stream;
struct Event;
struct Pool;
struct Graph;
struct Node;
struct GraphExec;
struct UserObject;

using StreamCallback = void (*)(Stream*, Result, void*);

/// The handle that means the calling thread's own default stream.
inline Stream* per_thread_stream() { return reinterpret_cast<Stream*>(2); }  // NOLINT(performance-no-int-to-ptr)

// NOLINTBEGIN(performance-enum-size): CUDA fixes the size.

enum class MemoryType : int {  // CU_MEMORYTYPE_
  host = 1,
  device = 2,
  array = 3,
  unified = 4,
};

enum class PointerAttribute : int {  // CU_POINTER_ATTRIBUTE_
  context = 1,
  memory_type = 2,
  device_pointer = 3,
  host_pointer = 4,
  sync_memops = 6,
  buffer_id = 7,
  is_managed = 8,
  device_ordinal = 9,
  is_legacy_cuda_ipc_capable = 10,
  range_start_addr = 11,
  range_size = 12,
  mapped = 13,
  mempool_handle = 17,
};

enum class FunctionAttribute : int {  // CU_FUNC_ATTRIBUTE_
  max_threads_per_block = 0,
  shared_size_bytes = 1,
  const_size_bytes = 2,
  local_size_bytes = 3,
  num_regs = 4,
  ptx_version = 5,
  binary_version = 6,
  cache_mode_ca = 7,
  max_dynamic_shared_size_bytes = 8,
  preferred_shared_memory_carveout = 9,
  cluster_size_must_be_set = 10,
  required_cluster_width = 11,
  required_cluster_height = 12,
  required_cluster_depth = 13,
  non_portable_cluster_size_allowed = 14,
  cluster_scheduling_policy_preference = 15,
};

enum class LaunchAttribute : int {  // CU_LAUNCH_ATTRIBUTE_
  cooperative = 2,
  cluster_dimension = 4,
  programmatic_stream_serialization = 6,
  programmatic_event = 7,
  priority = 8,
  launch_completion_event = 12,
};

enum class JitOption : int {  // CU_JIT_
  info_log_buffer = 3,
  info_log_buffer_size_bytes = 4,
  error_log_buffer = 5,
  error_log_buffer_size_bytes = 6,
  optimization_level = 7,
  generate_debug_info = 11,
};

enum class CaptureMode : int {  // CU_STREAM_CAPTURE_MODE_
  global = 0,
  thread_local_ = 1,
  relaxed = 2,
};

enum class CaptureStatus : int {  // CU_STREAM_CAPTURE_STATUS_
  none = 0,
  active = 1,
  invalidated = 2,
};

enum class NodeType : int {  // CU_GRAPH_NODE_TYPE_
  kernel = 0,
  memcpy = 1,
  memset = 2,
  host = 3,
  graph = 4,
  empty = 5,
  wait_event = 6,
  event_record = 7,
  mem_alloc = 10,
  mem_free = 11,
};

enum class UpdateResult : int {  // CU_GRAPH_EXEC_UPDATE_
  success = 0,
  error_topology_changed = 2,
  error_node_type_changed = 3,
  error_parameters_changed = 5,
};

// NOLINTEND(performance-enum-size)

struct CUuuid {
  char bytes[16];
};

struct CUmemLocation {
  int type;
  int id;
};

struct CUmemPoolProps {
  int allocType;
  int handleTypes;
  CUmemLocation location;
  void* win32SecurityAttributes;
  std::size_t maxSize;
  unsigned char unused[56];
};

struct CUmemAllocationProp {
  int type;
  int requestedHandleTypes;
  CUmemLocation location;
  void* win32HandleMetaData;
  unsigned char unused[8];
};

struct CUmemAccessDesc {
  CUmemLocation location;
  int flags;
};

struct CUDA_MEMCPY2D {
  std::size_t srcXInBytes, srcY;
  MemoryType srcMemoryType;
  const void* srcHost;
  Address srcDevice;
  void* srcArray;
  std::size_t srcPitch, dstXInBytes, dstY;
  MemoryType dstMemoryType;
  void* dstHost;
  Address dstDevice;
  void* dstArray;
  std::size_t dstPitch, WidthInBytes, Height;
};

struct CUDA_MEMCPY3D {
  std::size_t srcXInBytes, srcY, srcZ, srcLOD;
  MemoryType srcMemoryType;
  const void* srcHost;
  Address srcDevice;
  void *srcArray, *reserved0;
  std::size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
  MemoryType dstMemoryType;
  void* dstHost;
  Address dstDevice;
  void *dstArray, *reserved1;
  std::size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
};

struct CUDA_MEMSET_NODE_PARAMS {
  Address dst;
  std::size_t pitch;
  unsigned value, elementSize;
  std::size_t width, height;
};

struct CUDA_HOST_NODE_PARAMS {
  HostFunction fn;
  void* userData;
};

struct CUDA_KERNEL_NODE_PARAMS_v1 {
  Function* func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void **kernelParams, **extra;
};

struct CUDA_KERNEL_NODE_PARAMS {
  Function* func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void **kernelParams, **extra;
  Function* kern;
  Context* ctx;
};

struct CUDA_MEM_ALLOC_NODE_PARAMS {
  CUmemPoolProps poolProps;
  const void* accessDescs;
  std::size_t accessDescCount, bytesize;
  Address dptr;
};

struct CUDA_GRAPH_INSTANTIATE_PARAMS {
  std::uint64_t flags;
  Stream* hUploadStream;
  Node* hErrNode_out;
  int result_out;
};

struct CUgraphExecUpdateResultInfo {
  UpdateResult result;
  Node *errorNode, *errorFromNode;
};

struct CUgraphEdgeData {
  unsigned char from_port, to_port, type, unused[5];
};

struct dim3 {
  unsigned x, y, z;
};

union LaunchAttributeValue {
  char bytes[64];
  int number;
  dim3 cluster;
  Event* event;
};

struct CUlaunchAttribute {
  LaunchAttribute id;
  LaunchAttributeValue value;
};

struct CUlaunchConfig {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  Stream* hStream;
  CUlaunchAttribute* attrs;
  unsigned numAttrs;
};

// The runtime's own.

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  Stream* stream;
  CUlaunchAttribute* attrs;
  unsigned numAttrs;
};

struct cudaPitchedPtr {
  void* ptr;
  std::size_t pitch, xsize, ysize;
};

struct cudaExtent {
  std::size_t width, height, depth;
};

struct cudaPos {
  std::size_t x, y, z;
};

struct cudaMemcpy3DParms {
  void* srcArray;
  cudaPos srcPos;
  cudaPitchedPtr srcPtr;
  void* dstArray;
  cudaPos dstPos;
  cudaPitchedPtr dstPtr;
  cudaExtent extent;
  int kind;
};

}  // namespace ptxact::runtime
