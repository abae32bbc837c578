// Checked here once, and not in every file that includes the catalogue.
#include <ptxact/detail/rule_check.hpp>

namespace ptxact::detail {

constexpr RuleVerdict verdict = first_fault(rules);
static_assert(no_rule_has_a_fault<verdict.fault, verdict.rule>());

}  // namespace ptxact::detail
