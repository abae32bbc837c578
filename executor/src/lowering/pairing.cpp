// Most addresses are an index that is widened, perhaps scaled, and added to a base. `mad.wide` is defined as just that
// sum. Where the add comes straight after, cannot be jumped to, and is the product's only reader, it reads the factors
// itself, and the product's step is left unused.
#include <map>
#include <ptxact/lookup.hpp>

#include "machine/compute.hpp"
#include "passes.hpp"

namespace ptxact::executor {
namespace {

std::string_view unguarded_form(const Step& step) {
  return step.form != nullptr && step.guard == no_slot ? step.form->name : "";
}

}  // namespace

void pair_address_steps(Routine& routine, KernelCode& code) {
  static const std::map<std::string_view, const char*> sum_with{{"mul.wide.s32", "mad.wide.s32"},
                                                                {"mul.wide.u32", "mad.wide.u32"},
                                                                {"cvt.s64.s32", "mad.wide.s32"},
                                                                {"cvt.u64.u32", "mad.wide.u32"}};
  std::vector<Step>& steps = routine.steps;
  std::vector<int> readers(routine.slots.size());
  for (const Step& step : steps) {
    for (const Slot slot : step.reads) ++readers[slot];
  }
  const auto one = static_cast<Slot>(routine.slots.size());
  routine.slots.push_back({SlotInfo::Kind::constant, 4, 1});

  for (const StepRange& block : basic_blocks(steps)) {
    for (std::uint32_t i = block.first + 1; i < block.end; ++i) {
      const Step& product = steps[i - 1];
      Step& sum = steps[i];
      if (unguarded_form(sum) != "add.s64" && unguarded_form(sum) != "add.u64") continue;
      const auto paired = sum_with.find(unguarded_form(product));
      if (paired == sum_with.end() || readers[product.writes[0]] != 1) continue;
      const bool is_first = sum.reads[0] == product.writes[0];
      if (!is_first && sum.reads[1] != product.writes[0]) continue;
      if (!code.forms.contains(paired->second)) code.forms.emplace(paired->second, parse_form(paired->second));
      sum.form = &code.forms.at(paired->second);
      sum.run = arithmetic_step(*sum.form, Engine::fast);
      sum.reads = {product.reads[0], product.reads.size() == 2 ? product.reads[1] : one, sum.reads[is_first ? 1 : 0]};
    }
  }
}

}  // namespace ptxact::executor
