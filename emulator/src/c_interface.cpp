#include <ptxact/ptxact.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <ptxact/array.hpp>
#include <ptxact/catalogue.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>

namespace {

using ptxact::Form;

constexpr int lop3_tables = 256;
constexpr int lop3_id = ptxact::find_form_id("lop3.b32.0x00", 13);
constexpr int handle_count = ptxact::form_count + lop3_tables;

/// Handles number the catalogue's entries, and then the tables of lop3.
int handle_of(int id) { return id >> 8 == lop3_id >> 8 ? ptxact::form_count + (id - lop3_id) : id >> 8; }

const Form* form_of(int handle) {
  // Filled in place, so that no call can fail to allocate.
  static std::array<Form, handle_count> forms;
  [[maybe_unused]] static const bool filled = [] {
    for (int i = 0; i < ptxact::form_count; ++i) forms[i] = ptxact::form_at(i);
    for (int id = lop3_id; id < lop3_id + lop3_tables; ++id) forms[handle_of(id)] = ptxact::form_with_id(id);
    return true;
  }();
  return handle >= 0 && handle < handle_count ? &forms[handle] : nullptr;
}

/// What `ptxact_eval` and `ptxact_eval_array` pass.
constexpr int short_sources = 3;

/// Every value is a result, so these calls cannot report an error, and a testbench would take any for the golden one.
uint64_t evaluate_or_abort(const char* call, int handle, int most_sources, const ptxact::Operands& operands) {
  const Form* const form = form_of(handle);
  if (form != nullptr && form->source_count <= most_sources) return ptxact::evaluate(*form, operands);
  if (form == nullptr) {
    std::fprintf(stderr, "%s: %d is not a handle; ptxact_find gives a negative number for an unknown form\n", call,
                 handle);
  } else {
    std::fprintf(stderr, "%s: %s has %d sources; call ptxact_eval5\n", call, form->name, form->source_count);
  }
  std::fflush(nullptr);
  std::abort();
}

}  // namespace

int ptxact_find(const char* form) {
  const int id = form == nullptr ? -1 : ptxact::find_form_id(form, std::strlen(form));
  return id < 0 ? -1 : handle_of(id);
}

int ptxact_find_for_chip(const char* form, const char* chip) {
  const int handle = ptxact_find(form);
  if (handle < 0 || chip == nullptr) return -1;
  try {
    return ptxact::refusal_on(*form_of(handle), ptxact::parse_chip(chip)) ? -1 : handle;
  } catch (const std::exception&) {
    return -1;
  }
}

uint64_t ptxact_eval(int form, uint64_t a, uint64_t b, uint64_t c) {
  return evaluate_or_abort("ptxact_eval", form, short_sources, {a, b, c});
}

uint64_t ptxact_eval5(int form, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) {
  return evaluate_or_abort("ptxact_eval5", form, ptxact::max_sources, {a, b, c, d, e});
}

int ptxact_eval_array(int form, const void* a, const void* b, const void* c, void* d, size_t count) {
  const void* const sources[] = {a, b, c};
  return ptxact_eval_arrays(form, sources, short_sources, d, count);
}

int ptxact_eval_arrays(int form, const void* const* sources, int source_count, void* d, size_t count) {
  const Form* const found = form_of(form);
  if (found == nullptr) return -1;
  if (count == 0) return 0;
  if (d == nullptr || sources == nullptr || source_count < found->source_count) return -1;
  const std::span needed(sources, found->source_count);
  if (std::ranges::count(needed, nullptr) != 0) return -1;
  ptxact::evaluate_arrays(*found, needed, d, count);
  return 0;
}

int ptxact_source_bits(int form, int source) {
  const Form* const found = form_of(form);
  if (found == nullptr) return -1;
  return source >= 0 && source < found->source_count ? found->source[source].bits() : 0;
}

const char* ptxact_source_type(int form, int source) {
  return ptxact_source_bits(form, source) > 0 ? name_of(form_of(form)->source[source]) : "";
}

const char* ptxact_result_type(int form) { return form_of(form) == nullptr ? "" : name_of(form_of(form)->result); }

int ptxact_describe(int form, ptxact_form_info* info) {
  const Form* const found = form_of(form);
  if (found == nullptr || info == nullptr) return -1;
  *info = {{},
           found->source_count,
           {found->source[0].bits(), found->source[1].bits(), found->source[2].bits()},
           found->result.bits(),
           found->result.lanes};
  std::ranges::copy(found->name, info->name);
  return 0;
}

int ptxact_form_count() { return ptxact::form_count; }

int ptxact_form_at(int index) {
  return index >= 0 && index < ptxact::form_count ? handle_of(form_of(index)->id()) : -1;
}

const char* ptxact_version() { return PTXACT_VERSION; }
