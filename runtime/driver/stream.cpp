// Streams and events. Work is done when it is submitted, so there is never any to wait for.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

constexpr int least_priority = 0, greatest_priority = -5;
constexpr unsigned without_timing = 2, interprocess = 4;
constexpr unsigned external_to_capture = 1;

Event& settled_event(Event* handle) {
  Event& event = device().events.get(handle);
  if (const std::shared_ptr<Capture> capture = event.capture.lock()) {
    capture->invalidated = true;
    fail(Result::captured_event);
  }
  return event;
}

}  // namespace

void perform(const Work& work) {
  // After a fault, a GPU does nothing more.
  if (current_context().fault != Result::success) return;
  std::visit(
      [&]<class Kind>(const Kind& step) {
        if constexpr (std::is_same_v<Kind, HostWork>) {
          show_kernel_output();
          step.call.fn(step.call.userData);
        } else if constexpr (std::is_same_v<Kind, EventRecord>) {
          Event& event = device().events.get(step.event);
          event = {event.owner, event.flags, std::chrono::steady_clock::now()};
        } else if constexpr (!std::is_same_v<Kind, std::monostate> && !std::is_same_v<Kind, EventWait> &&
                             !std::is_same_v<Kind, ChildGraph>) {
          perform(step);
        }
      },
      work);
}

PTXACT_API Result cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return guarded([&] {
    current_context();
    set_if_asked(least, least_priority);
    set_if_asked(greatest, greatest_priority);
  });
}

PTXACT_API Result cuStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  return guarded([&] {
    require(stream != nullptr && flags <= Stream::non_blocking);
    *stream = device().streams.add(Stream{&current_context(), ++device().last_id, flags});
    (*stream)->attributes[LaunchAttribute::priority].number = std::clamp(priority, greatest_priority, least_priority);
  });
}

PTXACT_API Result cuStreamCreate(Stream** stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

PTXACT_API Result cuStreamDestroy_v2(Stream* stream) {
  return guarded([&] {
    std::erase_if(device().captures, [&](const auto& capture) { return capture->streams.front().get() == stream; });
    device().streams.remove(stream);
  });
}

PTXACT_API Result cuStreamGetPriority(Stream* stream, int* priority) {
  return guarded([&] { at(priority) = stream_of(stream)->attributes[LaunchAttribute::priority].number; });
}

PTXACT_API Result cuStreamGetFlags(Stream* stream, unsigned* flags) {
  return guarded([&] { at(flags) = stream_of(stream)->flags; });
}

PTXACT_API Result cuStreamGetId(Stream* stream, std::uint64_t* id) {
  return guarded([&] { at(id) = stream_of(stream)->id; });
}

PTXACT_API Result cuStreamGetDevice(Stream* stream, Ordinal* ordinal) {
  return guarded([&] {
    stream_of(stream);
    at(ordinal) = 0;
  });
}

PTXACT_API Result cuStreamGetCtx_v2(Stream* stream, Context** context, void** green_context) {
  return guarded([&] {
    Context* const owner = stream_of(stream)->owner;
    set_if_asked(context, owner != nullptr ? owner : &current_context());
    set_if_asked(green_context, nullptr);
  });
}

PTXACT_API Result cuStreamGetCtx(Stream* stream, Context** context) {
  return cuStreamGetCtx_v2(stream, context, nullptr);
}

PTXACT_API Result cuStreamGetAttribute(Stream* stream, LaunchAttribute id, LaunchAttributeValue* value) {
  return guarded([&] { at(value) = stream_of(stream)->attributes[id]; });
}

PTXACT_API Result cuStreamSetAttribute(Stream* stream, LaunchAttribute id, const LaunchAttributeValue* value) {
  return guarded([&] { stream_of(stream)->attributes[id] = at(value); });
}

PTXACT_API Result cuStreamCopyAttributes(Stream* to, Stream* from) {
  return guarded([&] { stream_of(to)->attributes = stream_of(from)->attributes; });
}

PTXACT_API Result cuStreamSynchronize(Stream* stream) {
  return guarded([&] {
    forbid_if_capturing(stream);
    wait_for_device();
  });
}

PTXACT_API Result cuLaunchHostFunc(Stream* stream, HostFunction function, void* data) {
  return guarded([&] {
    require(function != nullptr);
    submit(stream, HostWork{{function, data}});
  });
}

// Unlike a host function, a callback is told of a fault.
PTXACT_API Result cuStreamAddCallback(Stream* stream, StreamCallback callback, void* data, unsigned flags) {
  return guarded([&] {
    require(callback != nullptr && flags == 0);
    forbid_if_capturing(stream);
    show_kernel_output();
    callback(stream, current_context().fault, data);
  });
}

PTXACT_API Result cuEventCreate(Event** event, unsigned flags) {
  return guarded([&] {
    require(flags < 8 && ((flags & interprocess) == 0 || (flags & without_timing) != 0));
    at(event) = device().events.add(Event{&current_context(), flags});
  });
}

PTXACT_API Result cuEventDestroy_v2(Event* event) {
  return guarded([&] { device().events.remove(event); });
}

PTXACT_API Result cuEventRecordWithFlags(Event* event, Stream* stream, unsigned flags) {
  return guarded([&] {
    device().events.get(event);
    require(flags <= external_to_capture);
    require(flags == 0 || is_capturing(stream), Result::illegal_state);
    if (flags == external_to_capture || !is_capturing(stream)) return submit(stream, EventRecord{event});
    event->capture = stream_of(stream)->capture;
    event->tail = stream_of(stream)->tail;
  });
}

PTXACT_API Result cuEventRecord(Event* event, Stream* stream) { return cuEventRecordWithFlags(event, stream, 0); }

PTXACT_API Result cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return guarded([&] {
    const std::shared_ptr<Capture> capture = device().events.get(event).capture.lock();
    require(flags <= external_to_capture);
    if (flags == external_to_capture) return submit(stream, EventWait{event});
    if (capture) return join_capture(stream, capture, event->tail);
    if (is_capturing(stream) && event->time) spoil_capture(stream, Result::capture_isolation);
  });
}

PTXACT_API Result cuEventSynchronize(Event* event) {
  return guarded([&] {
    settled_event(event);
    wait_for_device();
  });
}

PTXACT_API Result cuEventElapsedTime_v2(float* milliseconds, Event* start, Event* end) {
  return guarded([&] {
    const Event &first = settled_event(start), &last = settled_event(end);
    require(current_context().fault == Result::success, current_context().fault);
    if (!first.time || !last.time || ((first.flags | last.flags) & without_timing) != 0) fail(Result::invalid_handle);
    at(milliseconds) = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
  });
}

PTXACT_ALIAS(cuStreamQuery, cuStreamSynchronize)
PTXACT_ALIAS(cuStreamQuery_ptsz, cuStreamSynchronize)
PTXACT_ALIAS(cuEventQuery, cuEventSynchronize)
PTXACT_ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2)
PTXACT_ALSO_WITH_SUFFIX(_ptsz, cuStreamGetPriority, cuStreamGetFlags, cuStreamGetId, cuStreamGetDevice, cuStreamGetCtx,
                        cuStreamGetCtx_v2, cuStreamGetAttribute, cuStreamSetAttribute, cuStreamCopyAttributes,
                        cuStreamSynchronize, cuLaunchHostFunc, cuStreamAddCallback, cuEventRecord,
                        cuEventRecordWithFlags, cuStreamWaitEvent)

}  // namespace ptxact::runtime
