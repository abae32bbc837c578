#include "clocks.hpp"

#include <ptxact/lookup.hpp>

#include "machine/code.hpp"

namespace ptxact::executor {

Clocks::Clocks(std::size_t agents, const detail::Kernels& kernels)
    : kernels_(kernels), size_(round_up(agents, detail::kernel_block)) {}

SharedClock Clocks::unwritten() {
  if (spares_.empty()) return &all_.emplace_back(size_, spares_);
  Clock* const spare = spares_.back();
  spares_.pop_back();
  return spare;
}

void Clocks::take_later(const Time* x, const Time* y, Time* result) const {
  static const Form form = parse_form("max.u32");
  kernels_.evaluate_blocks(form, {{x, y}, result, size_});
}

Clock& Clocks::extend(SharedClock& clock, const Clock* other) {
  const Time* news = other != nullptr && other != clock ? other->times_.data() : nullptr;
  // Whoever else holds the old clock keeps it alive.
  const Time* const old = clock ? clock->times_.data() : nullptr;
  if (!clock || clock->holders_ != 1) clock = unwritten();
  Time* const times = clock->times_.data();
  if (old != nullptr && news != nullptr) {
    take_later(old, news, times);
  } else if (old == nullptr && news == nullptr) {
    std::ranges::fill(clock->times_, 0);
  } else if (old != times) {
    std::copy_n(old != nullptr ? old : news, size_, times);
  }
  return *clock;
}

void Clocks::join_anew(const SharedClock& x, const SharedClock& y) {
  const SharedClock both = unwritten();
  take_later(x->times_.data(), y->times_.data(), both->times_.data());
  last_join_ = {x, y, both->times_ == y->times_ ? y : both->times_ == x->times_ ? x : both};
}

}  // namespace ptxact::executor
