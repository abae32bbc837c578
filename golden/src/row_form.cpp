#include <fmt/format.h>

#include <algorithm>
#include <ptxact/catalogue.hpp>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/spelling.hpp>

#include "anatomy.hpp"
#include "files/text.hpp"

namespace ptxact::golden {
namespace {

/// The sources that a tensor form may have. One that is not sparse skips the metadata.
enum TensorSlot : std::uint8_t { a_row, b_column, addend, metadata, a_scales, b_scales };

TensorSlot slot_of(const TensorForm& form, int source) {
  return static_cast<TensorSlot>(source >= metadata && !form.sparse ? source + 1 : source);
}

PackedElements parse_bits(Shape shape, std::string_view text) {
  std::string digits = detail::lower_case(text.substr(2));
  std::erase(digits, '_');
  if (digits.empty() || digits.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw InputError(detail::quote(text) + " is not hexadecimal");
  digits.erase(0, digits.find_first_not_of('0'));
  if (4 * std::ssize(digits) > shape.bits())
    throw InputError(fmt::format("{} is wider than {} bits", detail::quote(text), shape.bits()));
  PackedElements word;
  for (int i = 0; i < std::ssize(digits); ++i)
    word.set(Type::u4, i, std::stoi(digits.substr(digits.size() - 1 - i, 1), nullptr, 16));
  return word;
}

PackedElements parse_elements(Shape shape, std::string_view text, bool may_stop_short) {
  const auto count = std::ranges::count(text, ',') + 1;
  if (count == 1 && (text.starts_with("0x") || text.starts_with("0X"))) return parse_bits(shape, text);
  if (count > shape.lanes || (count < shape.lanes && !may_stop_short)) {
    throw InputError(fmt::format("{} has {}, but {} takes {}, separated by commas; bits start with 0x",
                                 detail::quote(text), detail::counted(count, "value"), shape_text(shape), shape.lanes));
  }
  PackedElements word;
  for (int i = 0; i < count; ++i) {
    const std::string_view value = text.substr(0, text.find(','));
    word.set(shape.type, i, parse_register({shape.type, 1}, value));
    text.remove_prefix(std::min(text.size(), value.size() + 1));
  }
  return word;
}

}  // namespace

RowForm::RowForm(const Form& form) : form_(form), source_count_(form.source_count), result_(form.result) {
  std::ranges::copy(form.source, sources_.begin());
}

RowForm::RowForm(const TensorForm& form)
    : form_(form), result_{form.accumulator, 1}, chip_(default_chip_of(form)), unit_{tensor_unit(form)} {
  const Shape scales{form.scale, form.scale_count};
  for (const Shape shape : {Shape{form.a, form.products()}, Shape{form.b, form.k}, result_,
                            Shape{Type::u4, form.chunks()}, scales, scales}) {
    if (shape.lanes != 0) sources_[source_count_++] = shape;
  }
}

RowForm RowForm::on(const std::optional<ChipChoice>& chip) const {
  RowForm moved = *this;
  if (!chip) return moved;
  moved.chip_ = chip;
  moved.refusal_ = scalar() != nullptr ? refusal_on(*scalar(), chip->base).value_or("") : "";
  try {
    if (tensor() != nullptr) moved.unit_ = unit_of(*tensor(), *chip);
  } catch (const InputError& error) {
    moved.refusal_ = error.what();
  }
  return moved;
}

void RowForm::require_known_bits() const {
  if (!refusal_.empty()) throw InputError(refusal_);
}

std::string_view RowForm::name() const {
  return std::visit([](const auto& form) { return std::string_view(form.name); }, form_);
}

std::string RowForm::label() const {
  return tensor() != nullptr && chip_ ? fmt::format("{} on {}", name(), chip_->name()) : std::string(name());
}

std::string_view RowForm::family() const {
  return scalar() != nullptr ? name_of(scalar()->family) : family_of(*tensor());
}

std::string_view RowForm::source_name(int source) const {
  constexpr std::string_view slots[] = {"A", "B", "c", "metadata", "scale_a", "scale_b"};
  return scalar() != nullptr ? source_letters.substr(source, 1) : slots[slot_of(*tensor(), source)];
}

std::string RowForm::columns_text(bool with_result) const {
  std::string text;
  for (int i = 0; i < source_count_; ++i) text += fmt::format(" {}={}", source_name(i), shape_text(sources_[i]));
  return text.substr(1) + (with_result ? " d=" + shape_text(result_) : "");
}

Case RowForm::zeros() const { return scalar() != nullptr ? Case{Operands{}} : Case{DotOperands{}}; }

std::span<std::byte> RowForm::bytes_of(Case& row, int source) const {
  const std::size_t size = sources_[source].bits() / 8;
  if (auto* const operands = std::get_if<Operands>(&row))
    return {reinterpret_cast<std::byte*>(&(*operands)[source]), size};
  auto& dot = std::get<DotOperands>(row);
  void* const slots[] = {&dot.a, &dot.b, &dot.c, &dot.metadata, &dot.scale_a, &dot.scale_b};
  return {static_cast<std::byte*>(slots[slot_of(*tensor(), source)]), size};
}

Case RowForm::case_at(const Batch& batch, std::size_t i) const {
  if (scalar() != nullptr) return batch[i];
  Case row = zeros();
  for (int source = 0; source < source_count_; ++source)
    std::ranges::copy(batch.sources[source].bytes(i), bytes_of(row, source).begin());
  return row;
}

void RowForm::set_case(Batch& batch, std::size_t i, Case row) const {
  for (int source = 0; source < source_count_; ++source)
    std::ranges::copy(bytes_of(row, source), batch.sources[source].bytes(i).begin());
}

Batch RowForm::batch_of(std::span<const Case> cases) const {
  Batch batch(sources(), cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) set_case(batch, i, cases[i]);
  return batch;
}

Case RowForm::parse_case(std::span<const std::string> texts) const {
  if (std::ssize(texts) != source_count_) {
    const std::string three_input = std::string(name()).insert(3, "3");
    const bool is_meant = texts.size() == 3 && find_form(three_input);
    throw InputError(fmt::format("{} takes {}, not {}{}", name(), detail::counted(source_count_, "operand"),
                                 texts.size(),
                                 is_meant ? "; with three it is spelt " + three_input : ": " + columns_text(false)));
  }
  Case row = zeros();
  for (int i = 0; i < source_count_; ++i) {
    try {
      const PackedElements word = scalar() != nullptr ? PackedElements{{parse_register(sources_[i], texts[i])}}
                                                      : parse_elements(sources_[i], texts[i], i <= b_column);
      const std::span<std::byte> bytes = bytes_of(row, i);
      std::memcpy(bytes.data(), word.words, bytes.size());
    } catch (const InputError& error) {
      throw InputError(fmt::format("operand {} of {}: {}", source_name(i), name(), error.what()));
    }
  }
  require_valid(row);
  return row;
}

void RowForm::require_valid(const Case& row) const {
  if (has_invalid_cases()) require_valid_metadata(*tensor(), std::get<DotOperands>(row).metadata);
}

std::uint64_t RowForm::evaluate(const Case& row) const {
  return scalar() != nullptr ? ptxact::evaluate(*scalar(), std::get<Operands>(row))
                             : dot_on(*tensor(), unit_, std::get<DotOperands>(row));
}

void RowForm::evaluate_arrays(std::span<const void* const> sources, void* results, std::size_t count) const {
  if (scalar() != nullptr) return ptxact::evaluate_arrays(*scalar(), sources, results, count);
  const std::size_t result_bytes = result_.bits() / 8;
  Case row = zeros();
  for (std::size_t i = 0; i < count; ++i) {
    for (int source = 0; source < source_count_; ++source) {
      const std::span<std::byte> bytes = bytes_of(row, source);
      std::memcpy(bytes.data(), static_cast<const std::byte*>(sources[source]) + (i * bytes.size()), bytes.size());
    }
    require_valid(row);
    const std::uint64_t result = evaluate(row);
    std::memcpy(static_cast<std::byte*>(results) + (i * result_bytes), &result, result_bytes);
  }
}

void RowForm::emulate(const Batch& batch, Column& results) const {
  std::array<const void*, max_row_sources> data{};
  std::ranges::transform(batch.sources, data.begin(), [](const Column& source) { return source.data(); });
  results.resize(batch.size());
  evaluate_arrays(std::span(data).first(source_count_), results.data(), batch.size());
}

const Caveat* RowForm::excuse(const Case& row, std::uint64_t result) const {
  return scalar() != nullptr ? isa_excuse(*scalar(), std::get<Operands>(row), result)
                             : isa_excuse(*tensor(), unit_.unit, std::get<DotOperands>(row), result);
}

std::optional<RowForm> find_row_form(std::string_view spelling) {
  if (const auto form = find_form(spelling)) return *form;
  if (const auto form = find_tensor_form(spelling)) return *form;
  return std::nullopt;
}

RowForm parse_row_form(std::string_view spelling) {
  return is_tensor_spelling(spelling) ? RowForm(parse_tensor_form(spelling)) : RowForm(parse_form(spelling));
}

std::vector<RowForm> select_row_forms(std::span<const std::string> patterns, const std::optional<ChipChoice>& chip) {
  std::vector<std::string> rest(patterns.begin(), patterns.end());
  const std::vector<TensorForm> tensor_forms =
      take_tensor_patterns(rest, chip ? std::optional(chip->base) : std::nullopt);
  std::vector<RowForm> forms;
  for (const Form& form : rest.empty() ? std::vector<Form>{} : select_forms(rest))
    forms.push_back(RowForm(form).on(chip));
  for (const TensorForm& form : tensor_forms) forms.push_back(RowForm(form).on(chip));
  return forms;
}

std::string shape_text(Shape shape) {
  if (const char* const name = name_of(shape); *name != '\0') return name;
  const std::string_view lane = ptxact::detail::word_for(ptxact::detail::tensor_type_words, shape.type);
  return shape.lanes == 1 ? std::string(lane) : fmt::format("{}x{}", lane, shape.lanes);
}

}  // namespace ptxact::golden
