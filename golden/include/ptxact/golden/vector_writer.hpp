#pragma once

#include <cstdint>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/golden/vector_format.hpp>
#include <string>

namespace ptxact::golden {

/// The bytes of a vector file: its header, rows in as many batches as suit the caller, and its footer.
class VectorWriter {
 public:
  VectorWriter(RowForm form, VectorFormat format) : form_(std::move(form)), format_(format) {}

  /// Adds the form, the format version and the count to the metadata, in the formats that have room for it.
  [[nodiscard]] std::string header(const Metadata& metadata, std::uint64_t count) const;
  void append_rows(const Batch& operands, const Column& results, std::string& out) const;
  [[nodiscard]] std::string footer() const;

 private:
  RowForm form_;
  VectorFormat format_;
};

}  // namespace ptxact::golden
