// The error codes that the stand-ins return. Programs print the names and texts, so these are CUDA's own.
#pragma once

#include <algorithm>
#include <iterator>

namespace ptxact::runtime {

// X(our name, code, name after CUDA_ERROR_, name after cudaError, text)
#define PTXACT_RESULTS(X)                                                                                            \
  X(invalid_value, 1, "INVALID_VALUE", "InvalidValue", "invalid argument")                                           \
  X(out_of_memory, 2, "OUT_OF_MEMORY", "MemoryAllocation", "out of memory")                                          \
  X(not_initialized, 3, "NOT_INITIALIZED", "InitializationError", "initialization error")                            \
  X(deinitialized, 4, "DEINITIALIZED", "CudartUnloading", "driver shutting down")                                    \
  X(invalid_configuration, 9, "", "InvalidConfiguration", "invalid configuration argument")                          \
  X(invalid_pitch, 12, "", "InvalidPitchValue", "invalid pitch argument")                                            \
  X(invalid_symbol, 13, "", "InvalidSymbol", "invalid device symbol")                                                \
  X(invalid_device_pointer, 17, "", "InvalidDevicePointer", "invalid device pointer")                                \
  X(invalid_direction, 21, "", "InvalidMemcpyDirection", "invalid copy direction for memcpy")                        \
  X(no_driver, 35, "", "InsufficientDriver", "CUDA driver version is insufficient for CUDA runtime version")         \
  X(missing_configuration, 52, "", "MissingConfiguration", "__global__ function call is not configured")             \
  X(invalid_function, 98, "", "InvalidDeviceFunction", "invalid device function")                                    \
  X(no_device, 100, "NO_DEVICE", "NoDevice", "no CUDA-capable device is detected")                                   \
  X(invalid_device, 101, "INVALID_DEVICE", "InvalidDevice", "invalid device ordinal")                                \
  X(invalid_image, 200, "INVALID_IMAGE", "InvalidKernelImage", "device kernel image is invalid")                     \
  X(invalid_context, 201, "INVALID_CONTEXT", "DeviceUninitialized", "invalid device context")                        \
  X(no_binary, 209, "NO_BINARY_FOR_GPU", "NoKernelImageForDevice",                                                   \
    "no kernel image is available for execution on the device")                                                      \
  X(unsupported_limit, 215, "UNSUPPORTED_LIMIT", "UnsupportedLimit", "limit is not supported on this architecture")  \
  X(invalid_ptx, 218, "INVALID_PTX", "InvalidPtx", "a PTX JIT compilation failed")                                   \
  X(file_not_found, 301, "FILE_NOT_FOUND", "FileNotFound", "file not found")                                         \
  X(invalid_handle, 400, "INVALID_HANDLE", "InvalidResourceHandle", "invalid resource handle")                       \
  X(illegal_state, 401, "ILLEGAL_STATE", "IllegalState", "the operation cannot be performed in the present state")   \
  X(not_found, 500, "NOT_FOUND", "SymbolNotFound", "named symbol not found")                                         \
  X(not_ready, 600, "NOT_READY", "NotReady", "device not ready")                                                     \
  X(illegal_address, 700, "ILLEGAL_ADDRESS", "IllegalAddress", "an illegal memory access was encountered")           \
  X(out_of_resources, 701, "LAUNCH_OUT_OF_RESOURCES", "LaunchOutOfResources",                                        \
    "too many resources requested for launch")                                                                       \
  X(timeout, 702, "LAUNCH_TIMEOUT", "LaunchTimeout", "the launch timed out and was terminated")                      \
  X(context_destroyed, 709, "CONTEXT_IS_DESTROYED", "ContextIsDestroyed", "context is destroyed")                    \
  X(assertion, 710, "ASSERT", "Assert", "device-side assert triggered")                                              \
  X(already_registered, 712, "HOST_MEMORY_ALREADY_REGISTERED", "HostMemoryAlreadyRegistered",                        \
    "part or all of the requested memory range is already mapped")                                                   \
  X(not_registered, 713, "HOST_MEMORY_NOT_REGISTERED", "HostMemoryNotRegistered",                                    \
    "pointer does not correspond to a registered memory region")                                                     \
  X(stack_error, 714, "HARDWARE_STACK_ERROR", "HardwareStackError", "hardware stack error")                          \
  X(illegal_instruction, 715, "ILLEGAL_INSTRUCTION", "IllegalInstruction", "an illegal instruction was encountered") \
  X(misaligned_address, 716, "MISALIGNED_ADDRESS", "MisalignedAddress", "misaligned address")                        \
  X(invalid_address_space, 717, "INVALID_ADDRESS_SPACE", "InvalidAddressSpace",                                      \
    "operation not supported on global/shared address space")                                                        \
  X(invalid_pc, 718, "INVALID_PC", "InvalidPc", "invalid program counter")                                           \
  X(launch_failed, 719, "LAUNCH_FAILED", "LaunchFailure", "unspecified launch failure")                              \
  X(cooperative_too_large, 720, "COOPERATIVE_LAUNCH_TOO_LARGE", "CooperativeLaunchTooLarge",                         \
    "too many blocks in cooperative launch")                                                                         \
  X(tensor_memory_leak, 721, "TENSOR_MEMORY_LEAK", "TensorMemoryLeak", "tensor memory not completely freed")         \
  X(not_permitted, 800, "NOT_PERMITTED", "NotPermitted", "operation not permitted")                                  \
  X(not_supported, 801, "NOT_SUPPORTED", "NotSupported", "operation not supported")                                  \
  X(capture_unsupported, 900, "STREAM_CAPTURE_UNSUPPORTED", "StreamCaptureUnsupported",                              \
    "operation not permitted when stream is capturing")                                                              \
  X(capture_invalidated, 901, "STREAM_CAPTURE_INVALIDATED", "StreamCaptureInvalidated",                              \
    "operation failed due to a previous error during capture")                                                       \
  X(capture_merge, 902, "STREAM_CAPTURE_MERGE", "StreamCaptureMerge",                                                \
    "operation would result in a merge of separate capture sequences")                                               \
  X(capture_unmatched, 903, "STREAM_CAPTURE_UNMATCHED", "StreamCaptureUnmatched",                                    \
    "capture was not ended in the same stream as it began")                                                          \
  X(capture_unjoined, 904, "STREAM_CAPTURE_UNJOINED", "StreamCaptureUnjoined", "capturing stream has unjoined work") \
  X(capture_isolation, 905, "STREAM_CAPTURE_ISOLATION", "StreamCaptureIsolation",                                    \
    "dependency created on uncaptured work in another stream")                                                       \
  X(capture_implicit, 906, "STREAM_CAPTURE_IMPLICIT", "StreamCaptureImplicit",                                       \
    "operation would make the legacy stream depend on a capturing blocking stream")                                  \
  X(captured_event, 907, "CAPTURED_EVENT", "CapturedEvent",                                                          \
    "operation not permitted on an event last recorded in a capturing stream")                                       \
  X(capture_wrong_thread, 908, "STREAM_CAPTURE_WRONG_THREAD", "StreamCaptureWrongThread",                            \
    "attempt to terminate a thread-local capture sequence from another thread")                                      \
  X(update_failure, 910, "GRAPH_EXEC_UPDATE_FAILURE", "GraphExecUpdateFailure",                                      \
    "the graph update was not performed because it included changes which violated constraints specific to "         \
    "instantiated graph update")                                                                                     \
  X(invalid_cluster, 912, "INVALID_CLUSTER_SIZE", "InvalidClusterSize",                                              \
    "a kernel launch error has occurred due to cluster misconfiguration")                                            \
  X(unknown, 999, "UNKNOWN", "Unknown", "unknown error")

/// `CUresult` and `cudaError_t`, which agree on the codes that both have.
enum class Result : int {  // NOLINT(performance-enum-size): CUDA fixes the size.
  success = 0,
#define PTXACT_ENUMERATOR(name, code, ...) name = (code),
  PTXACT_RESULTS(PTXACT_ENUMERATOR)
#undef PTXACT_ENUMERATOR
};

struct ResultNames {
  Result result;
  /// Null for a code that only the runtime has.
  const char* driver;
  const char* runtime;
  const char* text;
};

inline constexpr ResultNames result_names[] = {
#define PTXACT_NAMES(name, code, driver, runtime, text) \
  {Result::name, sizeof(driver) > 1 ? "CUDA_ERROR_" driver : nullptr, "cudaError" runtime, text},
    PTXACT_RESULTS(PTXACT_NAMES)
#undef PTXACT_NAMES
        {Result::success, "CUDA_SUCCESS", "cudaSuccess", "no error"}};

inline const ResultNames* names_of(Result result) {
  const ResultNames* const found = std::ranges::find(result_names, result, &ResultNames::result);
  return found != std::end(result_names) ? found : nullptr;
}

/// Ends a call with this code. Nothing that is thrown leaves a stand-in.
struct Failure {
  Result result;
};

[[noreturn]] inline void fail(Result result) {
  throw Failure{result};  // NOLINT(bugprone-std-exception-baseclass)
}

inline void require(bool condition, Result otherwise = Result::invalid_value) {
  if (!condition) fail(otherwise);
}

/// What a pointer argument leads to, which must not be null.
template <class T>
T& at(T* argument) {
  if (argument == nullptr) fail(Result::invalid_value);
  return *argument;
}

/// For a result that the caller need not ask for.
template <class T, class Value>
void set_if_asked(T* argument, const Value& value) {
  if (argument != nullptr) *argument = value;
}

}  // namespace ptxact::runtime
