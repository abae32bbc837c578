#include <algorithm>
#include <ptxact/golden/coverage.hpp>
#include <ptxact/golden/operands.hpp>

#include "../anatomy.hpp"
#include "../structure/search.hpp"
#include "classes.hpp"

namespace ptxact::golden {
namespace {

void classify(const Form& form, const Operands& inputs, Tally tally) {
  if (!has_own_cases(form)) return classify_by_signature(form, inputs, tally);
  if (form.family == Family::dot || form.family == Family::bits) return classify_integer(form, inputs, tally);
  classify_floating(form, inputs, tally);
}

}  // namespace

struct Coverage::Structure {
  structure::Datapath datapath;
  std::shared_ptr<const structure::Witnesses> witnesses = find_witnesses(datapath);
  OperandGenerator generator{datapath.form, 0, latest_generator};
};

void Tally::note(std::string_view subject, std::string_view predicate) {
  names_->push_back(std::string(subject).append(subject.empty() ? "" : " ").append(predicate));
}

Coverage::Coverage(const Form& form, Depth depth) : form_(form) {
  classify(form, {}, Tally(names_));
  hits_.resize(names_.size() * form.result.lanes);
  if (depth == Depth::corner_cases) return;
  structure_ = std::make_shared<Structure>(Structure{structure::Datapath(form)});
  trait_hits_.resize(structure_->witnesses->traits.size() * form.result.lanes);
}

void Coverage::add_corner_cases(const Operands& operands, std::vector<std::uint64_t>& hits) const {
  for (int lane = 0; lane < form_.result.lanes; ++lane) {
    classify(form_, lane_inputs(form_, operands, lane), Tally(hits.data() + (lane * names_.size())));
  }
}

void Coverage::add(const Operands& operands) {
  add_corner_cases(operands, hits_);
  if (trait_hits_.empty()) return;
  const std::vector<structure::Trait>& known = structure_->witnesses->traits;
  for (int lane = 0; lane < form_.result.lanes; ++lane) {
    for (const structure::Trait& trait : structure::Traits(structure_->datapath, lane_inputs(form_, operands, lane))) {
      const auto at = std::ranges::lower_bound(known, trait.key(), {}, &structure::Trait::key);
      if (at != known.end() && at->key() == trait.key()) ++trait_hits_[(lane * known.size()) + (at - known.begin())];
    }
  }
}

std::vector<CoverageClass> Coverage::classes() const {
  const OperandGenerator generator = structure_ ? structure_->generator : OperandGenerator(form_, 0);
  Batch directed(form_, generator.directed_count());
  generator.fill(0, directed);
  std::vector<std::uint64_t> witnessed = hits_;
  for (std::size_t i = 0; i < directed.size(); ++i) add_corner_cases(directed[i], witnessed);

  std::vector<CoverageClass> reachable;
  const std::size_t traits = trait_hits_.size() / form_.result.lanes;
  for (int lane = 0; lane < form_.result.lanes; ++lane) {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::size_t at = (lane * names_.size()) + i;
      if (witnessed[at] != 0) reachable.push_back({names_[i], lane, hits_[at]});
    }
    for (std::size_t i = 0; i < traits; ++i) {
      const structure::Trait& trait = structure_->witnesses->traits[i];
      reachable.push_back(
          {name_of(structure_->datapath, trait), lane, trait_hits_[(lane * traits) + i], name_of(trait.kind)});
    }
  }
  return reachable;
}

}  // namespace ptxact::golden
