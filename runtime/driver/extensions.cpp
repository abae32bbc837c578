#pragma GCC visibility push(default)
#include <ptxact/runtime/extensions.h>
#pragma GCC visibility pop

#include <deque>
#include <ptxact/executor/unwritten.hpp>

#include "state.hpp"

namespace ptxact::runtime {

static_assert(PTXACT_FINDING == static_cast<int>(Report::finding) &&
              PTXACT_UNPROVEN_KERNEL == static_cast<int>(Report::unproven_kernel));

extern "C" {

// It takes no lock, and so works inside a task and in a forked child.
void ptxact_report(int kind, const char* text) try {
  require(kind >= PTXACT_FINDING && kind <= PTXACT_UNPROVEN_KERNEL && text != nullptr);
  kind == PTXACT_REFUSAL ? note_refusal(Result::not_supported, text) : report(static_cast<Report>(kind), text);
} catch (...) {
  result_of_exception();
}

const char* ptxact_take_report(int* kind) try {
  // The first is the one that the last call gave.
  thread_local std::deque<Reported> waiting;
  if (!waiting.empty()) waiting.pop_front();
  if (waiting.empty()) std::ranges::move(take_reports(), std::back_inserter(waiting));
  if (waiting.empty()) return nullptr;
  set_if_asked(kind, static_cast<int>(waiting.front().kind));
  return waiting.front().text.c_str();
} catch (...) {
  result_of_exception();
  return nullptr;
}

int ptxact_set_checks(int check, int stop_at_nan) {
  return static_cast<int>(guarded([&] {
    Device& gpu = device();
    gpu.settings.check = check != 0;
    gpu.settings.stop_at_nan = stop_at_nan != 0;
    gpu.memory.start_checking(gpu.settings.check);
  }));
}

std::size_t ptxact_extent(std::uint64_t address) try {
  const std::optional<executor::Range> range = device().memory.find(address);
  return range ? range->address + range->size - address : 0;
} catch (const Failure&) {
  return 0;
}

void* ptxact_host_view(std::uint64_t address) try {
  const std::optional<executor::Range> range = device().settings.check ? device().memory.find(address) : std::nullopt;
  if (range && range->writes != nullptr) range->writes->is_incomplete = true;
  return executor::host_pointer(address);
} catch (const Failure&) {
  return executor::host_pointer(address);
}

void ptxact_touch(std::uint64_t address, std::size_t width, std::size_t rows, std::size_t pitch, int writes) try {
  Operation* const call = running_library_call();
  for (std::size_t row = 0; call != nullptr && row < rows; ++row)
    call->footprint.add_whole(writes != 0 ? executor::Touch::write : executor::Touch::read, address + row * pitch,
                              width);
} catch (...) {
  result_of_exception();
}

void ptxact_set_views(std::size_t count, const std::uint64_t* starts, const std::size_t* sizes) try {
  argument_views().clear();
  for (std::size_t i = 0; i < count; ++i) argument_views().push_back({starts[i], sizes[i]});
} catch (...) {
  result_of_exception();
}

int ptxact_submit(void* stream, void (*run)(void*), void* data, void (*release)(void*)) {
  return static_cast<int>(guarded([&] {
    const std::shared_ptr<void> owned(data, release != nullptr ? release : [](void* /*data*/) {});
    require(run != nullptr);
    submit(static_cast<Stream*>(stream), HostWork{{run, data}, owned, HostWork::Role::library});
  }));
}

}  // extern "C"
}  // namespace ptxact::runtime
