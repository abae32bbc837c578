#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/tensor_rows.hpp>
#include <ptxact/tensor/spelling.hpp>

#include "../files/text.hpp"

namespace ptxact::golden {
namespace {

std::vector<PackedElements> words_of(const TensorForm& form, const DotOperands& operands) {
  std::vector<PackedElements> words = {operands.a, operands.b, {{operands.c}}};
  if (form.sparse) words.push_back({{operands.metadata}});
  if (form.scale_count != 0) words.insert(words.end(), {{{operands.scale_a}}, {{operands.scale_b}}});
  return words;
}

DotOperands operands_from(const TensorForm& form, const std::vector<PackedElements>& words) {
  DotOperands operands{words[0], words[1], words[2].words[0]};
  if (form.sparse) operands.metadata = words[3].words[0];
  if (form.scale_count != 0) {
    operands.scale_a = words[3].words[0];
    operands.scale_b = words[4].words[0];
  }
  require_valid_metadata(form, operands.metadata);
  return operands;
}

PackedElements parse_bits(const TensorColumn& column, std::string_view text) {
  std::string digits = detail::lower_case(text.substr(2));
  std::erase(digits, '_');
  if (digits.empty() || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw InputError(detail::quote(text) + " is not hexadecimal");
  }
  digits.erase(0, digits.find_first_not_of('0'));
  if (4 * std::ssize(digits) > column.bits()) {
    throw InputError(fmt::format("{} is wider than {} bits", detail::quote(text), column.bits()));
  }
  PackedElements word;
  for (int i = 0; i < std::ssize(digits); ++i)
    word.set(Type::u4, i, std::stoi(digits.substr(digits.size() - 1 - i, 1), nullptr, 16));
  return word;
}

PackedElements parse_word(const TensorColumn& column, std::string_view text, bool may_stop_short) {
  const auto count = std::ranges::count(text, ',') + 1;
  if (count == 1 && (text.starts_with("0x") || text.starts_with("0X"))) return parse_bits(column, text);
  if (count > column.elements || (count < column.elements && !may_stop_short)) {
    throw InputError(fmt::format("{} has {}, but {} takes {}, separated by commas; bits start with 0x",
                                 detail::quote(text), detail::counted(count, "value"), column.shape(),
                                 column.elements));
  }
  PackedElements word;
  for (int i = 0; i < count; ++i) {
    const std::string_view value = text.substr(0, text.find(','));
    word.set(column.type, i, parse_register({column.type, 1}, value));
    text.remove_prefix(std::min(text.size(), value.size() + 1));
  }
  return word;
}

}  // namespace

std::string TensorColumn::shape() const {
  const std::string_view lane = ptxact::detail::word_for(ptxact::detail::tensor_type_words, type);
  return elements == 1 ? std::string(lane) : fmt::format("{}x{}", lane, elements);
}

std::vector<TensorColumn> columns_of(const TensorForm& form) {
  std::vector<TensorColumn> columns = {
      {"A", form.a, form.products()}, {"B", form.b, form.k}, {"c", form.accumulator, 1}};
  if (form.sparse) columns.push_back({"metadata", Type::u4, form.chunks()});
  if (form.scale_count != 0) {
    for (const char* name : {"scale_a", "scale_b"}) columns.push_back({name, form.scale, form.scale_count});
  }
  columns.push_back({"d", form.accumulator, 1});
  return columns;
}

std::vector<int> column_bits_of(const TensorForm& form) {
  std::vector<int> bits;
  std::ranges::transform(columns_of(form), std::back_inserter(bits), &TensorColumn::bits);
  return bits;
}

DotOperands operands_of(const TensorForm& form, std::span<const WideWord> sources) {
  std::vector<PackedElements> words(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) std::memcpy(words[i].words, sources[i].data(), sources[i].size());
  return operands_from(form, words);
}

DotOperands parse_operands(const TensorForm& form, std::span<const std::string> texts) {
  std::vector<TensorColumn> columns = columns_of(form);
  columns.pop_back();
  if (texts.size() != columns.size()) {
    std::string wanted;
    for (const TensorColumn& column : columns) wanted += fmt::format(" {}={}", column.name, column.shape());
    throw InputError(fmt::format("{} takes {} operands, not {}:{}", form.name, columns.size(), texts.size(), wanted));
  }
  std::vector<PackedElements> words;
  for (const TensorColumn& column : columns) {
    try {
      words.push_back(parse_word(column, texts[words.size()], words.size() < 2));
    } catch (const InputError& error) {
      throw InputError(fmt::format("operand {} of {}: {}", column.name, form.name, error.what()));
    }
  }
  return operands_from(form, words);
}

std::string section_header(const TensorForm& form, const Metadata& metadata, std::uint64_t count) {
  std::string text = fmt::format("// instruction: {}\n// format-version: {}\n", form.name, vector_format_version);
  for (const auto& [key, value] : metadata) text += fmt::format("// {}: {}\n", key, detail::one_line(value));
  return text + fmt::format("// count: {}\n", count);
}

std::string row_text(const TensorForm& form, const DotOperands& operands, std::uint64_t result, const char* separator) {
  std::vector<PackedElements> words = words_of(form, operands);
  words.push_back({{result}});
  std::string text;
  auto word = words.begin();
  for (const TensorColumn& column : columns_of(form)) {
    if (!text.empty()) text += separator;
    for (int digit = column.bits() / 4; digit-- > 0;) text += "0123456789abcdef"[word->get(Type::u4, digit)];
    ++word;
  }
  return text + '\n';
}

}  // namespace ptxact::golden
