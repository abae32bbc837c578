#include <ptxact/golden/coverage.hpp>
#include <ptxact/golden/operands.hpp>

#include "../anatomy.hpp"
#include "classes.hpp"

namespace ptxact::golden {
namespace {

/// How many generated cases are searched for one in each class. A test searches further, and finds no other class.
constexpr std::size_t witness_search = 2048;

void classify(const Form& form, const Operands& inputs, Tally tally) {
  if (!has_own_cases(form)) return;
  if (form.family == Family::dot || form.family == Family::bits) return classify_integer(form, inputs, tally);
  classify_floating(form, inputs, tally);
}

}  // namespace

void Tally::note(std::string_view subject, std::string_view predicate) {
  names_->push_back(std::string(subject).append(subject.empty() ? "" : " ").append(predicate));
}

Coverage::Coverage(const Form& form) : form_(form) {
  classify(form, {}, Tally(names_));
  hits_.resize(names_.size() * form.result.lanes);
}

void Coverage::add(const Operands& operands) {
  for (int lane = 0; lane < form_.result.lanes; ++lane) {
    classify(form_, lane_inputs(form_, operands, lane), Tally(hits_.data() + (lane * names_.size())));
  }
}

std::vector<CoverageClass> Coverage::classes() const {
  Coverage witnessed = *this;
  Batch batch(form_, witness_search);
  OperandGenerator(form_, 0).fill(0, batch);
  for (std::size_t i = 0; i < batch.size(); ++i) witnessed.add(batch[i]);

  std::vector<CoverageClass> reachable;
  const std::size_t count = names_.size();
  for (std::size_t i = 0; i < hits_.size(); ++i) {
    // Lanes are alike, so a witness in the first or the last serves both.
    if (witnessed.hits_[i % count] + witnessed.hits_[hits_.size() - count + (i % count)] == 0) continue;
    reachable.push_back({names_[i % count], static_cast<int>(i / count), hits_[i]});
  }
  return reachable;
}

}  // namespace ptxact::golden
