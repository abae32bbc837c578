// A tensor form's operands as the columns of a vector file, and as people type and read them.
#pragma once

#include <cstdint>
#include <ptxact/golden/vector_format.hpp>
#include <ptxact/golden/wide_forms.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::golden {

struct TensorColumn {
  const char* name;
  Type type;
  int elements;

  [[nodiscard]] int bits() const { return elements * lane_bits(type); }
  /// `f16x16`.
  [[nodiscard]] std::string shape() const;
};

/// `A B c`, then any metadata or scales, and last `d`.
std::vector<TensorColumn> columns_of(const TensorForm& form);
std::vector<int> column_bits_of(const TensorForm& form);

/// A word for each column but `d`. Throws `InputError` for metadata that has no meaning.
DotOperands operands_of(const TensorForm& form, std::span<const WideWord> sources);

/// Likewise from `0x` bits, or from values from element 0 up. Elements of A and B that are left out are zeros.
DotOperands parse_operands(const TensorForm& form, std::span<const std::string> texts);

/// The comment lines that open a section.
std::string section_header(const TensorForm& form, const Metadata& metadata, std::uint64_t count);

/// One row, with its newline. With no separator it is one word.
std::string row_text(const TensorForm& form, const DotOperands& operands, std::uint64_t result,
                     const char* separator = " ");

/// Each product, and for each step the shared exponent, the bits cut off and the sum. Zero products are left out.
std::string working_text(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands);

/// A line for each chip, with its result, its parameters and what they rest on.
std::string chips_text(const TensorForm& form, const DotOperands& operands);

}  // namespace ptxact::golden
