// Allocating, copying and filling, where the runtime's calls differ from the driver's.
#include "calls.hpp"

namespace ptxact::runtime {

namespace {

// The bits of a `cudaMemcpyKind`, and the one value that is not made of them.
constexpr int to_device = 1, from_device = 2, inferred = 4;

CUDA_MEMCPY3D for_driver(const cudaMemcpy3DParms& copy) {
  require(copy.kind >= 0 && copy.kind <= inferred, Result::invalid_direction);
  const auto type = [&](int side, const void* array) {
    if (array != nullptr) return MemoryType::array;
    return copy.kind == inferred     ? MemoryType::unified
           : (copy.kind & side) != 0 ? MemoryType::device
                                     : MemoryType::host;
  };
  const auto& [from_array, from_place, from, to_array, to_place, to, size, kind] = copy;
  return {from_place.x,
          from_place.y,
          from_place.z,
          0,
          type(from_device, from_array),
          from.ptr,
          address_of(from.ptr),
          from_array,
          nullptr,
          from.pitch,
          from.ysize,
          to_place.x,
          to_place.y,
          to_place.z,
          0,
          type(to_device, to_array),
          to.ptr,
          address_of(to.ptr),
          to_array,
          nullptr,
          to.pitch,
          to.ysize,
          size.width,
          size.height,
          size.depth};
}

CUDA_MEMCPY3D rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                   std::size_t height, int kind) {
  require(height == 0 || (width <= to_pitch && width <= from_pitch),
          height == 1 ? Result::invalid_value : Result::invalid_pitch);
  return for_driver({.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
                     .dstPtr = {to, to_pitch, width, height},
                     .extent = {width, height, 1},
                     .kind = kind});
}

CUDA_MEMCPY3D one_row(void* to, const void* from, std::size_t size, int kind) {
  return rows(to, size, from, size, size, 1, kind);
}

void* within_symbol(const void* shadow, std::size_t size, std::size_t offset, int kind, int side) {
  const Symbol symbol = symbol_for(shadow);
  require(offset <= symbol.size && size <= symbol.size - offset);
  require(kind == inferred || (kind & side) != 0, Result::invalid_direction);
  return pointer_to(symbol.address + offset);
}

CUDA_MEMCPY3D to_symbol(const void* shadow, const void* from, std::size_t size, std::size_t offset, int kind) {
  return one_row(within_symbol(shadow, size, offset, kind, to_device), from, size, kind);
}

CUDA_MEMCPY3D from_symbol(void* to, const void* shadow, std::size_t size, std::size_t offset, int kind) {
  return one_row(to, within_symbol(shadow, size, offset, kind, from_device), size, kind);
}

void copy_now(const CUDA_MEMCPY3D& copy) { PTXACT_DRIVER(cuMemcpy3D_v2, &copy); }

void copy_later(const CUDA_MEMCPY3D& copy, Stream* stream) { PTXACT_DRIVER(cuMemcpy3DAsync_v2, &copy, stream); }

Context* this_context() {
  Context* context = nullptr;
  PTXACT_DRIVER(cuCtxGetCurrent, &context);
  return context;
}

void add_copy(Node** node, Graph* graph, Node* const* dependencies, std::size_t count, const CUDA_MEMCPY3D& copy) {
  PTXACT_DRIVER(cuGraphAddMemcpyNode, node, graph, dependencies, count, &copy, this_context());
}

void set_copy(Node* node, const CUDA_MEMCPY3D& copy) { PTXACT_DRIVER(cuGraphMemcpyNodeSetParams, node, &copy); }

void set_copy(GraphExec* executable, Node* node, const CUDA_MEMCPY3D& copy) {
  PTXACT_DRIVER(cuGraphExecMemcpyNodeSetParams, executable, node, &copy, this_context());
}

/// Unlike the driver, the runtime gives null for no bytes.
template <class Allocator>
Result allocate_into(void** pointer, bool is_empty, Allocator allocator) {
  return runtime_call([&] {
    at(pointer) = nullptr;
    Address address = 0;
    if (!is_empty) allocator(&address);
    *pointer = pointer_to(address);
  });
}

/// A destructor that runs after the shutdown gets its error, but `--check` must not call the memory a leak.
template <class Release>
Result free_by(Release release) {
  if (!has_shut_down()) return runtime_call(release);
  runtime_call(release, [] {});
  return remember(Result::deinitialized);
}

}  // namespace

PTXACT_API Result cudaFree(void* pointer) {
  return free_by([&] { PTXACT_DRIVER(cuMemFree_v2, address_of(pointer)); });
}

PTXACT_API Result cudaFreeHost(void* pointer) {
  return free_by([&] { PTXACT_DRIVER(cuMemFreeHost, pointer); });
}

PTXACT_API Result cudaHostUnregister(void* pointer) {
  return free_by([&] { PTXACT_DRIVER(cuMemHostUnregister, pointer); });
}

PTXACT_API Result cudaMalloc(void** pointer, std::size_t size) {
  return allocate_into(pointer, size == 0, [&](Address* address) { PTXACT_DRIVER(cuMemAlloc_v2, address, size); });
}

PTXACT_API Result cudaMallocManaged(void** pointer, std::size_t size, unsigned flags) {
  return allocate_into(pointer, size == 0,
                       [&](Address* address) { PTXACT_DRIVER(cuMemAllocManaged, address, size, flags); });
}

PTXACT_API Result cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  set_if_asked(pitch, 0);
  return allocate_into(pointer, width == 0 || height == 0,
                       [&](Address* address) { PTXACT_DRIVER(cuMemAllocPitch_v2, address, pitch, width, height, 4); });
}

PTXACT_API Result cudaMalloc3D(cudaPitchedPtr* block, cudaExtent size) {
  if (block == nullptr) return remember(Result::invalid_value);
  *block = {nullptr, 0, size.width, size.height};
  if (size.depth != 0 && size.height > SIZE_MAX / size.depth) return remember(Result::out_of_memory);
  return cudaMallocPitch(&block->ptr, &block->pitch, size.width, size.height * size.depth);
}

PTXACT_API Result cudaGetSymbolAddress(void** pointer, const void* shadow) {
  return runtime_call([&] { at(pointer) = pointer_to(symbol_for(shadow).address); });
}
PTXACT_API Result cudaGetSymbolSize(std::size_t* size, const void* shadow) {
  return runtime_call([&] { at(size) = symbol_for(shadow).size; });
}

PTXACT_API Result cudaMemcpy(void* to, const void* from, std::size_t size, int kind) {
  return runtime_call([&] { copy_now(one_row(to, from, size, kind)); });
}
PTXACT_API Result cudaMemcpyAsync(void* to, const void* from, std::size_t size, int kind, Stream* stream) {
  return runtime_call([&] { copy_later(one_row(to, from, size, kind), stream); });
}
PTXACT_API Result cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                               std::size_t width, std::size_t height, int kind) {
  return runtime_call([&] { copy_now(rows(to, to_pitch, from, from_pitch, width, height, kind)); });
}
PTXACT_API Result cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                                    std::size_t width, std::size_t height, int kind, Stream* stream) {
  return runtime_call([&] { copy_later(rows(to, to_pitch, from, from_pitch, width, height, kind), stream); });
}
PTXACT_API Result cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return runtime_call([&] { copy_now(for_driver(at(copy))); });
}
PTXACT_API Result cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, Stream* stream) {
  return runtime_call([&] { copy_later(for_driver(at(copy)), stream); });
}
PTXACT_API Result cudaMemcpyToSymbol(const void* shadow, const void* from, std::size_t size, std::size_t offset,
                                     int kind) {
  return runtime_call([&] { copy_now(to_symbol(shadow, from, size, offset, kind)); });
}
PTXACT_API Result cudaMemcpyToSymbolAsync(const void* shadow, const void* from, std::size_t size, std::size_t offset,
                                          int kind, Stream* stream) {
  return runtime_call([&] { copy_later(to_symbol(shadow, from, size, offset, kind), stream); });
}
PTXACT_API Result cudaMemcpyFromSymbol(void* to, const void* shadow, std::size_t size, std::size_t offset, int kind) {
  return runtime_call([&] { copy_now(from_symbol(to, shadow, size, offset, kind)); });
}
PTXACT_API Result cudaMemcpyFromSymbolAsync(void* to, const void* shadow, std::size_t size, std::size_t offset,
                                            int kind, Stream* stream) {
  return runtime_call([&] { copy_later(from_symbol(to, shadow, size, offset, kind), stream); });
}
PTXACT_API Result cudaMemcpyPeerAsync(void* to, int to_ordinal, const void* from, int from_ordinal, std::size_t size,
                                      Stream* stream) {
  if (to_ordinal != 0 || from_ordinal != 0) return remember(Result::invalid_device);
  return cudaMemcpyAsync(to, from, size, to_device | from_device, stream);
}
PTXACT_API Result cudaMemcpyPeer(void* to, int to_ordinal, const void* from, int from_ordinal, std::size_t size) {
  return cudaMemcpyPeerAsync(to, to_ordinal, from, from_ordinal, size, nullptr);
}

PTXACT_API Result cudaMemset3DAsync(cudaPitchedPtr block, int value, cudaExtent size, Stream* stream) {
  return runtime_call([&] {
    for (std::size_t z = 0; z < size.depth; ++z) {
      PTXACT_DRIVER(cuMemsetD2D8Async, address_of(block.ptr) + z * block.ysize * block.pitch, block.pitch, value,
                    size.width, size.height, stream);
    }
  });
}
PTXACT_API Result cudaMemset3D(cudaPitchedPtr block, int value, cudaExtent size) {
  return runtime_call([&] {
    for (std::size_t z = 0; z < size.depth; ++z) {
      PTXACT_DRIVER(cuMemsetD2D8_v2, address_of(block.ptr) + z * block.ysize * block.pitch, block.pitch, value,
                    size.width, size.height);
    }
  });
}
PTXACT_API Result cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                                    Stream* stream) {
  return cudaMemset3DAsync({to, pitch, width, height}, value, {width, height, 1}, stream);
}
PTXACT_API Result cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return cudaMemset3D({to, pitch, width, height}, value, {width, height, 1});
}
PTXACT_API Result cudaMemsetAsync(void* to, int value, std::size_t size, Stream* stream) {
  return runtime_call([&] { PTXACT_DRIVER(cuMemsetD8Async, address_of(to), value, size, stream); });
}
PTXACT_API Result cudaMemset(void* to, int value, std::size_t size) {
  return runtime_call([&] { PTXACT_DRIVER(cuMemsetD8_v2, address_of(to), value, size); });
}

PTXACT_API Result cudaGraphAddMemcpyNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                         const cudaMemcpy3DParms* copy) {
  return runtime_call([&] { add_copy(node, graph, dependencies, count, for_driver(at(copy))); });
}
PTXACT_API Result cudaGraphAddMemcpyNode1D(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                           void* to, const void* from, std::size_t size, int kind) {
  return runtime_call([&] { add_copy(node, graph, dependencies, count, one_row(to, from, size, kind)); });
}
PTXACT_API Result cudaGraphAddMemcpyNodeToSymbol(Node** node, Graph* graph, Node* const* dependencies,
                                                 std::size_t count, const void* shadow, const void* from,
                                                 std::size_t size, std::size_t offset, int kind) {
  return runtime_call([&] { add_copy(node, graph, dependencies, count, to_symbol(shadow, from, size, offset, kind)); });
}
PTXACT_API Result cudaGraphAddMemcpyNodeFromSymbol(Node** node, Graph* graph, Node* const* dependencies,
                                                   std::size_t count, void* to, const void* shadow, std::size_t size,
                                                   std::size_t offset, int kind) {
  return runtime_call([&] { add_copy(node, graph, dependencies, count, from_symbol(to, shadow, size, offset, kind)); });
}
PTXACT_API Result cudaGraphMemcpyNodeSetParams(Node* node, const cudaMemcpy3DParms* copy) {
  return runtime_call([&] { set_copy(node, for_driver(at(copy))); });
}
PTXACT_API Result cudaGraphMemcpyNodeSetParams1D(Node* node, void* to, const void* from, std::size_t size, int kind) {
  return runtime_call([&] { set_copy(node, one_row(to, from, size, kind)); });
}
PTXACT_API Result cudaGraphExecMemcpyNodeSetParams(GraphExec* executable, Node* node, const cudaMemcpy3DParms* copy) {
  return runtime_call([&] { set_copy(executable, node, for_driver(at(copy))); });
}
PTXACT_API Result cudaGraphExecMemcpyNodeSetParams1D(GraphExec* executable, Node* node, void* to, const void* from,
                                                     std::size_t size, int kind) {
  return runtime_call([&] { set_copy(executable, node, one_row(to, from, size, kind)); });
}
PTXACT_API Result cudaGraphAddMemsetNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                         const CUDA_MEMSET_NODE_PARAMS* fill) {
  return runtime_call(
      [&] { PTXACT_DRIVER(cuGraphAddMemsetNode, node, graph, dependencies, count, fill, this_context()); });
}
PTXACT_API Result cudaGraphExecMemsetNodeSetParams(GraphExec* executable, Node* node,
                                                   const CUDA_MEMSET_NODE_PARAMS* fill) {
  return runtime_call([&] { PTXACT_DRIVER(cuGraphExecMemsetNodeSetParams, executable, node, fill, this_context()); });
}

}  // namespace ptxact::runtime
