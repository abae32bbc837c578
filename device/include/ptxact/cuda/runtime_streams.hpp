// The runtime API's streams and events. Every call has finished when it returns, so there is never a wait.
#pragma once

#include <time.h>

#include <ptxact/cuda/runtime.hpp>

inline constexpr unsigned cudaStreamDefault = 0;
inline constexpr unsigned cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaEventDefault = 0;
inline constexpr unsigned cudaEventBlockingSync = 1;
inline constexpr unsigned cudaEventDisableTiming = 2;

struct CUstream_st {};

struct CUevent_st {
  bool is_timed = true;
  bool was_recorded = false;
  timespec time{};
};
using cudaEvent_t = CUevent_st*;

namespace ptxact::detail {

inline cudaError_t check_handle(const void* handle) {
  return handle != nullptr ? cudaSuccess : failure(cudaErrorInvalidResourceHandle);
}

template <class T>
cudaError_t destroy_handle(T* handle) {
  const cudaError_t status = check_handle(handle);
  delete handle;
  return status;
}

}  // namespace ptxact::detail

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  if (stream == nullptr || flags > cudaStreamNonBlocking) return ptxact::detail::failure();
  return ptxact::detail::answer(stream, new CUstream_st);
}
inline cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) { return ptxact::detail::destroy_handle(stream); }
inline cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaSuccess; }
inline cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) { return cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t event, unsigned /*flags*/ = 0) {
  return ptxact::detail::check_handle(event);
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  if (event == nullptr || flags > (cudaEventBlockingSync | cudaEventDisableTiming)) return ptxact::detail::failure();
  return ptxact::detail::answer(event, new CUevent_st{(flags & cudaEventDisableTiming) == 0});
}
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = 0) {
  return cudaEventCreateWithFlags(event, flags);
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) { return ptxact::detail::destroy_handle(event); }
inline cudaError_t cudaEventSynchronize(cudaEvent_t event) { return ptxact::detail::check_handle(event); }
inline cudaError_t cudaEventQuery(cudaEvent_t event) { return ptxact::detail::check_handle(event); }

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/ = nullptr) {
  if (event == nullptr) return ptxact::detail::check_handle(event);
  clock_gettime(CLOCK_MONOTONIC, &event->time);
  event->was_recorded = true;
  return cudaSuccess;
}

/// The time that the CPU took.
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const auto has_time = [](cudaEvent_t event) { return event != nullptr && event->is_timed && event->was_recorded; };
  if (!has_time(start) || !has_time(end)) return ptxact::detail::failure(cudaErrorInvalidResourceHandle);
  const double elapsed =
      (1e3 * (end->time.tv_sec - start->time.tv_sec)) + (1e-6 * (end->time.tv_nsec - start->time.tv_nsec));
  return ptxact::detail::answer(milliseconds, static_cast<float>(elapsed));
}
