#pragma GCC visibility push(default)
#include <ptxact/runtime/extensions.h>
#pragma GCC visibility pop

#include <deque>

#include "state.hpp"

using namespace ptxact::runtime;

static_assert(PTXACT_FINDING == static_cast<int>(Report::finding) &&
              PTXACT_UNPROVEN_KERNEL == static_cast<int>(Report::unproven_kernel));

void ptxact_report(int kind, const char* text) {
  guarded([&] {
    require(kind >= PTXACT_FINDING && kind <= PTXACT_UNPROVEN_KERNEL && text != nullptr);
    kind == PTXACT_REFUSAL ? note_refusal(Result::not_supported, text) : report(static_cast<Report>(kind), text);
  });
}

const char* ptxact_take_report(int* kind) {
  const char* text = nullptr;
  guarded([&] {
    // The first is the one that the last call gave.
    static auto& waiting = *new std::deque<Reported>;
    if (!waiting.empty()) waiting.pop_front();
    if (waiting.empty()) std::ranges::move(take_reports(), std::back_inserter(waiting));
    if (waiting.empty()) return;
    set_if_asked(kind, static_cast<int>(waiting.front().kind));
    text = waiting.front().text.c_str();
  });
  return text;
}

void* ptxact_host_view(std::uint64_t address) { return ptxact::executor::host_pointer(address); }

int ptxact_submit(void* stream, void (*run)(void*), void* data, void (*release)(void*)) {
  return static_cast<int>(guarded([&] {
    const std::shared_ptr<void> owned(data, release != nullptr ? release : [](void* /*data*/) {});
    require(run != nullptr);
    submit(static_cast<Stream*>(stream), HostWork{{run, data}, owned});
  }));
}
