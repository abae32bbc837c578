#include "taints.hpp"

#include <cstring>

namespace ptxact::executor {

bool is_zero(const void* bytes, std::size_t size) {
  // Each byte equals the next, as fast as the library compares.
  const auto* const first = static_cast<const unsigned char*>(bytes);
  return first[0] == 0 && std::memcmp(first, first + 1, size - 1) == 0;
}

ValueFacts::ValueFacts(Site where) : site(where) {
  if (site.instruction == nullptr) return;
  mnemonic = site.instruction->decoded->mnemonic;
  if (mnemonic == Mnemonic::call) use_of_reads = "is printed";
  const bool is_bulk = mnemonic == Mnemonic::bulk_copy || mnemonic == Mnemonic::bulk_reduce;
  if (is_bulk && site.instruction->decoded->space == Space::global) use_of_reads = is_output;
}

void Origins::require_defined(const Block& block, int thread, Taint taint, std::string_view use) {
  if (taint == 0) return;
  const Site birth = birth_of(taint).site;
  if (!reported_.is_new(birth, Site::of(block))) return;
  // With no source lines to tell them apart, one bug in unrolled code would be hundreds.
  const bool has_lines = birth.instruction == nullptr || birth.instruction->source.line != 0;
  if (!has_lines && !is_first_time(block.grid, "undefined " + std::string(use))) return;
  const std::string_view name = birth.instruction != nullptr ? birth.instruction->decoded->name : "";
  const char* const verb = name == "shfl"      ? "a lane that takes no part is read"
                           : name == "tcgen05" ? "undefined tensor memory is read"
                                               : "unwritten memory is read";
  report("an undefined value " + std::string(use),
         {deed_of(verb, cluster_, taint & (is_computed - 1), birth), {"it is used", block, thread, Site::of(block)}});
}

}  // namespace ptxact::executor
