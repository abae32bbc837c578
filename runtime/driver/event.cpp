// Events.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

constexpr unsigned without_timing = 2, interprocess = 4;
constexpr unsigned external_to_capture = 1;

/// One whose last record was not captured.
Event& settled_event(Event* handle) {
  Event& event = device().events.get(handle);
  if (const std::shared_ptr<Capture> capture = event.capture.lock()) {
    capture->invalidated = true;
    fail(Result::captured_event);
  }
  require(!event.was_captured);
  return event;
}

/// The program is told the answer.
bool has_passed(const Event& event) {
  if (event.record && !event.record->is_done()) return false;
  note_awaited(event.record);
  return true;
}

}  // namespace

void record(Event* event, Stream* stream) {
  device().events.get(event);
  if (!is_capturing(stream)) return submit(stream, EventRecord{event});
  event->capture = stream_of(stream)->capture;
  event->tail = stream_of(stream)->tail;
  event->was_captured = true;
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
    if (flags == 0) return record(event, stream);
    device().events.get(event);
    require(flags == external_to_capture);
    require(is_capturing(stream), Result::illegal_state);
    submit(stream, EventRecord{event});
  });
}

PTXACT_API Result cuEventRecord(Event* event, Stream* stream) { return cuEventRecordWithFlags(event, stream, 0); }

PTXACT_API Result cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return guarded([&] {
    const std::shared_ptr<Capture> capture = device().events.get(event).capture.lock();
    require(flags <= external_to_capture);
    if (flags == 0 && capture) return join_capture(stream, capture, event->tail);
    if (flags == external_to_capture && is_capturing(stream)) return submit(stream, EventWait{event});
    require(!event->was_captured);
    if (!is_capturing(stream)) return submit(stream, EventWait{event});
    if (event->record) spoil_capture(stream, Result::capture_isolation);
  });
}

PTXACT_API Result cuEventSynchronize(Event* event) {
  return guarded([&] {
    const Event& settled = settled_event(event);
    forbid_during_capture();
    const TaskPointer record = settled.record;
    wait_for(record);
    note_awaited(record);
    report_errors();
  });
}

PTXACT_API Result cuEventQuery(Event* event) {
  Result answer{};
  const Result result = guarded([&] {
    const Event& settled = settled_event(event);
    forbid_during_capture();
    answer = poll(has_passed(settled));
  });
  return result == Result::success ? answer : result;
}

PTXACT_API Result cuEventElapsedTime_v2(float* milliseconds, Event* start, Event* end) {
  return guarded([&] {
    const Event &first = settled_event(start), &last = settled_event(end);
    require(current_context().fault == Result::success, current_context().fault);
    require(first.record && last.record && ((first.flags | last.flags) & without_timing) == 0, Result::invalid_handle);
    device().runner.hurry();
    require(has_passed(first) && has_passed(last), Result::not_ready);
    at(milliseconds) = std::chrono::duration<float, std::milli>(last.record->end_time - first.record->end_time).count();
  });
}

}  // namespace ptxact::runtime
