// One schema for the rows of scalar and tensor forms: some sources of any width, and a result of up to 64 bits.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <ptxact/golden/batch.hpp>
#include <ptxact/golden/own_chip.hpp>
#include <ptxact/isa.hpp>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ptxact::golden {

/// The sources of one row.
using Case = std::variant<Operands, DotOperands>;

/// A form of either kind, on a chip.
class RowForm {
 public:
  // NOLINTBEGIN(*-explicit-constructor): each is the form itself, on its default chip.
  RowForm(const Form& form);
  RowForm(const TensorForm& form);
  // NOLINTEND(*-explicit-constructor)

  /// The same form on that chip, if one is given.
  [[nodiscard]] RowForm on(const std::optional<ChipChoice>& chip) const;
  /// Throws `InputError` unless the bits on the chip are known. No result may be asked for otherwise.
  void require_known_bits() const;

  /// Null for a form of the other kind.
  [[nodiscard]] const Form* scalar() const { return std::get_if<Form>(&form_); }
  [[nodiscard]] const TensorForm* tensor() const { return std::get_if<TensorForm>(&form_); }
  /// Whether it is that form, on whatever chip.
  [[nodiscard]] bool is(const Form& form) const { return scalar() != nullptr && scalar()->id() == form.id(); }
  [[nodiscard]] bool is(const TensorForm& form) const { return name() == form.name; }

  [[nodiscard]] std::string_view name() const;
  /// With the chip, where that decides the bits.
  [[nodiscard]] std::string label() const;
  [[nodiscard]] std::string_view family() const;
  /// A tensor form always has one.
  [[nodiscard]] const std::optional<ChipChoice>& chip() const { return chip_; }
  /// Of a tensor form whose bits are known.
  [[nodiscard]] const DotUnit& unit() const { return unit_; }

  [[nodiscard]] std::span<const Shape> sources() const { return std::span(sources_).first(source_count_); }
  [[nodiscard]] int source_count() const { return source_count_; }
  [[nodiscard]] std::string_view source_name(int source) const;
  [[nodiscard]] Shape result() const { return result_; }
  /// `a=f16x2 b=f16x2`, and the result's if it is wanted.
  [[nodiscard]] std::string columns_text(bool with_result) const;

  /// The little-endian bytes of a source within a case.
  [[nodiscard]] std::span<std::byte> bytes_of(Case& row, int source) const;
  [[nodiscard]] Case case_at(const Batch& batch, std::size_t i) const;
  void set_case(Batch& batch, std::size_t i, Case row) const;
  [[nodiscard]] Batch batch_of(std::span<const Case> cases) const;
  /// From `0x` bits, or from values from lane 0 up. Elements of a tensor's A and B that are left out are zeros.
  [[nodiscard]] Case parse_case(std::span<const std::string> texts) const;

  /// Whether some bits in the sources have no meaning, as in a sparse form's metadata.
  [[nodiscard]] bool has_invalid_cases() const { return tensor() != nullptr && tensor()->sparse; }
  /// Throws `InputError` for such a case.
  void require_valid(const Case& row) const;

  [[nodiscard]] std::uint64_t evaluate(const Case& row) const;
  /// As `ptxact::evaluate_arrays`, with words of the sources' own widths. Throws `InputError` for an invalid case.
  void evaluate_arrays(std::span<const void* const> sources, void* results, std::size_t count) const;
  /// Resizes `results` to the batch and fills it.
  void emulate(const Batch& batch, Column& results) const;
  /// Why the ISA allows a result that differs from the model's; null if it does not.
  [[nodiscard]] const Caveat* excuse(const Case& row, std::uint64_t result) const;

 private:
  [[nodiscard]] Case zeros() const;

  std::variant<Form, TensorForm> form_;
  std::array<Shape, max_row_sources> sources_{};
  int source_count_ = 0;
  Shape result_;
  std::optional<ChipChoice> chip_;
  DotUnit unit_;
  std::string refusal_;
};

std::optional<RowForm> find_row_form(std::string_view spelling);

/// Throws `InputError` with the nearest legal forms.
RowForm parse_row_form(std::string_view spelling);

/// As `select_forms`, and then the tensor forms. A glob that selects any scalar form selects no others.
std::vector<RowForm> select_row_forms(std::span<const std::string> patterns, const std::optional<ChipChoice>& chip);

/// `f16x2`, `e2m1x64`.
std::string shape_text(Shape shape);

}  // namespace ptxact::golden
