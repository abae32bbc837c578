// Streams, and the host's functions in them.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

constexpr int least_priority = 0, greatest_priority = -5;

struct Callback {
  StreamCallback function;
  Stream* stream;
  void* data;
  const Context* context;
};

// Unlike a host function, a callback is told of a fault.
void call_back(void* state) {
  const Callback& callback = *static_cast<Callback*>(state);
  std::unique_lock lock(driver_lock());
  const Result fault = callback.context->fault;
  lock.unlock();
  callback.function(callback.stream, fault, callback.data);
}

const Stream& settled_stream(Stream* handle) {
  forbid_if_capturing(handle);
  forbid_during_capture();
  return *stream_of(handle);
}

}  // namespace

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
    set_if_asked(context, stream_of(stream)->owner);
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
  return guarded([&] { wait_for_stream(settled_stream(stream)); });
}

PTXACT_API Result cuStreamQuery(Stream* stream) {
  Result answer{};
  const Result result = guarded([&] {
    const bool is_idle = is_done(settled_stream(stream));
    if (is_idle) note_awaited(*stream_of(stream));
    answer = poll(is_idle);
  });
  return result == Result::success ? answer : result;
}

PTXACT_API Result cuLaunchHostFunc(Stream* stream, HostFunction function, void* data) {
  return guarded([&] {
    require(function != nullptr);
    submit(stream, HostWork{{function, data}});
  });
}

PTXACT_API Result cuStreamAddCallback(Stream* stream, StreamCallback callback, void* data, unsigned flags) {
  return guarded([&] {
    require(callback != nullptr && flags == 0);
    forbid_if_capturing(stream);
    const auto state = std::make_shared<Callback>(Callback{callback, stream, data, stream_of(stream)->owner});
    submit(stream, HostWork{{call_back, state.get()}, state, HostWork::Role::callback});
  });
}

}  // namespace ptxact::runtime
