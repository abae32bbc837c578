#include "section_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <utility>

#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

/// Batches start small, since a file may hold a great many short sections.
constexpr std::size_t first_batch_rows = 256;
constexpr std::size_t largest_batch_rows = 4096;
/// Further `key: value` comments are only comments, so that memory stays bounded.
constexpr std::size_t max_metadata_entries = 128;
constexpr std::uint64_t max_notes = 20;

/// Also takes a form in upper case.
RowForm form_spelled(std::string_view spelling) {
  if (is_tensor_spelling(spelling)) return parse_tensor_form(one_line(spelling));
  std::string lower = lower_case(spelling);
  if (const auto form = find_form(lower)) return *form;
  if (const std::size_t at = lower.find(".nan."); at != std::string::npos) lower.replace(at, 5, ".NaN.");
  const auto form = find_form(lower);
  return form ? *form : parse_form(one_line(spelling.substr(0, 2 * sizeof(Form::name))));
}

/// The whole name comes first, or `add.f32.f16` would be `add.f32` with an extension.
std::optional<RowForm> form_in_file_name(const std::filesystem::path& path) {
  const auto form = find_row_form(path.filename().string());
  return form ? form : find_row_form(path.stem().string());
}

}  // namespace

SectionBuilder::SectionBuilder(Input& input, const ReadOptions& options, const VectorSink& sink)
    : input_(input), options_(options), sink_(sink) {
  const auto form = options.form ? options.form : form_in_file_name(input.name());
  if (form) use_form(*form);
}

const RowForm& SectionBuilder::form() const {
  if (!rows_) input_.fail("the file does not name its form; give --form, or in text a line '// instruction: FORM'");
  return rows_->form;
}

void SectionBuilder::add_metadata(std::string_view key, std::string_view value) {
  const auto number = [&] {
    const auto read = decimal_number(value);
    if (!read) input_.fail(fmt::format("the {} {} is not a plain decimal number", key, quote(value)));
    return *read;
  };
  if (key == "instruction") {
    open_section(value);
  } else if (key == "count") {
    expect_rows(number());
  } else if (key == "format-version") {
    input_.at_this_place([version = number()] { require_known_version(version); });
  } else {
    if (key == "chip") use_chip(value);
    if (metadata_.size() < max_metadata_entries) metadata_.emplace_back(key, value);
  }
}

void SectionBuilder::expect_rows(std::uint64_t count) {
  if (stated_count_ && *stated_count_ != count) {
    input_.fail(fmt::format("the count is {} here, but {} at {}", count, *stated_count_, count_place_));
  }
  stated_count_ = count;
  count_place_ = input_.place();
}

void SectionBuilder::note(std::string_view text) {
  if (++notes_ <= max_notes) sink_.note(fmt::format("{}: {}", input_.place(), text));
}

void SectionBuilder::use_result_columns(std::vector<std::string> names) {
  if (names.size() > 1 && names != result_columns_) {
    note(one_line(
        fmt::format("the columns {} are all checked; --result-column NAME picks one", fmt::join(names, ", "))));
  }
  result_columns_ = std::move(names);
}

void SectionBuilder::mark_result_unknown(Role role, std::string_view text) {
  unknown_[role - result_role] = quote(text);
  has_unknown_ = true;
}

void SectionBuilder::add_unusual_row(const RowValues& values) {
  auto unknown = std::exchange(unknown_, {});
  has_unknown_ = false;
  std::optional<OtherResult> other;
  for (std::size_t i = 1; i < result_columns_.size() && !other; ++i) {
    const std::uint64_t value = values[result_role + i];
    if (value != values[result_role] || !unknown[i].empty()) other = {filled_, result_columns_[i], value, unknown[i]};
  }
  if (!unknown[0].empty()) rows_->unknown.push_back({filled_, std::move(unknown[0])});
  if (other) rows_->others.push_back(std::move(*other));
  store(values);
}

std::uint64_t SectionBuilder::finish() {
  close_section();
  if (options_.count && *options_.count != file_rows_) {
    input_.fail(fmt::format("the file ends after {}, but should have {}", counted(file_rows_, "row"), *options_.count));
  }
  return file_rows_;
}

void SectionBuilder::use_form(const RowForm& form) {
  rows_ = std::make_unique<Rows>(form.on(stated_chip_ ? stated_chip_ : options_.chip));
  resize(first_batch_rows);
}

void SectionBuilder::use_chip(std::string_view name) {
  const bool decides_bits = has_form() && form().tensor() != nullptr;
  // Format version 1 lets a file call its own design a chip.
  if (!decides_bits && !lower_case(name).starts_with("sm") && !decimal_number(name))
    return note(fmt::format("{} is no chip's name, such as sm_90, and is taken for a comment", quote(name)));
  std::optional<ChipChoice> chip;
  input_.at_this_place([&] { chip = parse_chip_choice(one_line(trim(name.substr(0, name.find("//")), " \t,;\""))); });
  if (!chip) input_.fail("the chip has no name");
  if (const auto other = stated_chip_ ? stated_chip_ : options_.chip; other && other != chip) {
    input_.fail(fmt::format("the chip is {} here, but {} {}", chip->name(), other->name(),
                            stated_chip_ ? "earlier in the section" : "was asked for"));
  }
  if (decides_bits && section_rows_ + filled_ != 0 && !stated_chip_ && !options_.chip)
    input_.fail("the chip must stand between its section's instruction and rows");
  if (has_form() && !stated_chip_) rows_->form = form().on(chip);
  stated_chip_ = chip;
}

void SectionBuilder::open_section(std::string_view spelling) {
  // Metadata above the first `instruction` belongs to the section that it opens.
  if (file_names_form() || section_rows_ + filled_ != 0) close_section();
  input_.at_this_place([&] { use_form(form_spelled(spelling)); });
  if (options_.form && options_.form->name() != form().name())
    input_.fail(fmt::format("the file holds {}, but {} was asked for", form().name(), options_.form->name()));
  named_at_ = input_.line();
}

void SectionBuilder::close_section() {
  if (filled_ != 0) flush();
  if (stated_count_ && *stated_count_ != section_rows_) {
    throw InputError(fmt::format("{}: the count is {}, but the section ends after {}, at {}", count_place_,
                                 *stated_count_, counted(section_rows_, "row"), input_.place()));
  }
  if (section_rows_ == 0 && !stated_count_ && file_names_form()) {
    throw InputError(fmt::format("{}:{}: the section of {} has no rows", input_.name(), named_at_, form().name()));
  }
  if (section_rows_ != 0 || file_names_form()) {
    require_known_bits();
    sink_.end_of_section(form(), metadata_);
  }
  section_rows_ = 0;
  stated_count_.reset();
  stated_chip_.reset();
  metadata_.clear();
}

void SectionBuilder::require_known_bits() const {
  if (!options_.takes_unknown_bits) input_.at_line(named_at_, [this] { form().require_known_bits(); });
}

void SectionBuilder::resize(std::size_t size) {
  rows_->operands.resize(size);
  rows_->results.resize(size);
  rows_->lines.resize(size);
}

void SectionBuilder::flush() {
  resize(filled_);
  require_known_bits();
  for (std::size_t i = 0; form().has_invalid_cases() && !options_.results_only && i < filled_; ++i)
    input_.at_line(rows_->lines[i], [&] { form().require_valid(form().case_at(rows_->operands, i)); });
  sink_.rows(*rows_);
  section_rows_ += filled_;
  file_rows_ += filled_;
  resize(std::clamp(2 * filled_, first_batch_rows, largest_batch_rows));
  rows_->unknown.clear();
  rows_->others.clear();
  filled_ = 0;
}

}  // namespace ptxact::golden::detail
