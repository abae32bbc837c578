#include <ptxact/tensor/matmul.h>

#include <cstdio>

#include "elements.hpp"

namespace {

using namespace ptxact;

/// A fixed buffer, so that running out of memory can be reported too.
thread_local char last_error[1024];

/// Calls `work(form, chip)`, and turns what it throws into a status.
template <class Work>
int with_form(const char* form, const char* chip, const Work& work) {
  try {
    if (form == nullptr) throw InputError("the form is null");
    work(parse_tensor_form(form), chip == nullptr || *chip == '\0' ? std::nullopt : std::optional(parse_chip(chip)));
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(last_error, sizeof(last_error), "%s", error.what());
    return -1;
  }
}

}  // namespace

int ptxact_matmul(const char* form, const char* chip, size_t m, size_t n, size_t k, const void* a, const void* b,
                  const void* c, const void* scale_a, const void* scale_b, void* d, int threads) {
  return with_form(form, chip, [&](const TensorForm& found, std::optional<Chip> named) {
    const auto width = static_cast<std::ptrdiff_t>(n);
    const auto blocks = static_cast<std::ptrdiff_t>(tensor::groups_begun(k, found.scale_block()));
    matmul(found,
           {m,
            n,
            k,
            {a, static_cast<std::ptrdiff_t>(k)},
            {b, width},
            {c, width},
            d,
            width,
            {scale_a, blocks},
            {scale_b, width}},
           {named, threads});
  });
}

int ptxact_dot(const char* form, const char* chip, const void* a, const void* b, uint64_t c, uint64_t metadata,
               uint32_t scale_a, uint32_t scale_b, uint64_t* d) {
  return with_form(form, chip, [&](const TensorForm& found, std::optional<Chip> named) {
    if (a == nullptr || b == nullptr || d == nullptr) throw InputError("a, b and d must not be null");
    require_valid_metadata(found, metadata);
    DotOperands operands{
        .c = c & low_bits(lane_bits(found.accumulator)), .metadata = metadata, .scale_a = scale_a, .scale_b = scale_b};
    std::memcpy(operands.a.words, a, found.products() * lane_bits(found.a) / 8);
    std::memcpy(operands.b.words, b, found.k * lane_bits(found.b) / 8);
    *d = dot(found, tensor_unit(found, named), operands);
  });
}

const char* ptxact_tensor_error() { return last_error; }
