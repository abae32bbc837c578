// Reads and writes the names of tensor forms, in constant expressions too.
#pragma once

#include <algorithm>
#include <optional>
#include <ptxact/tensor/rules.hpp>
#include <string_view>
#include <utility>

namespace ptxact::detail {

template <class Value>
struct TensorWord {
  std::string_view text;
  Value value;
};

inline constexpr TensorWord<Type> tensor_type_words[] = {
    {"f16", Type::f16},     {"bf16", Type::bf16},  {"tf32", Type::tf32}, {"f32", Type::f32},   {"f64", Type::f64},
    {"e4m3", Type::e4m3},   {"e5m2", Type::e5m2},  {"e3m2", Type::e3m2}, {"e2m3", Type::e2m3}, {"e2m1", Type::e2m1},
    {"s8", Type::s8},       {"u8", Type::u8},      {"s4", Type::s4},     {"u4", Type::u4},     {"s32", Type::s32},
    {"ue8m0", Type::ue8m0}, {"ue4m3", Type::ue4m3}};
inline constexpr TensorWord<TensorOp> tensor_op_words[] = {
    {"mma", TensorOp::mma}, {"wgmma.mma_async", TensorOp::wgmma}, {"tcgen05.mma", TensorOp::tcgen05}};
inline constexpr TensorWord<TensorKind> tensor_kind_words[] = {
    {"kind::f16", TensorKind::f16},          {"kind::tf32", TensorKind::tf32},         {"kind::i8", TensorKind::i8},
    {"kind::f8f6f4", TensorKind::f8f6f4},    {"kind::mxf8f6f4", TensorKind::mxf8f6f4}, {"kind::mxf4", TensorKind::mxf4},
    {"kind::mxf4nvf4", TensorKind::mxf4nvf4}};
inline constexpr TensorWord<Rounding> tensor_rounding_words[] = {
    {"rn", Rounding::rn}, {"rz", Rounding::rz}, {"rm", Rounding::rm}, {"rp", Rounding::rp}};
inline constexpr TensorWord<BitCount> bit_count_words[] = {{"and", BitCount::both_set}, {"xor", BitCount::differing}};
inline constexpr TensorWord<int> scale_count_words[] = {
    {"scale_vec::1X", 1}, {"scale_vec::2X", 2}, {"scale_vec::4X", 4}};
inline constexpr TensorWord<int> scale_block_words[] = {{"block16", 16}, {"block32", 32}};

template <class Value, std::size_t Size>
constexpr bool read_word(const TensorWord<Value> (&words)[Size], std::string_view text, Value& value) {
  const auto* const found = std::ranges::find(words, text, &TensorWord<Value>::text);
  if (found != words + Size) value = found->value;
  return found != words + Size;
}

/// Empty if the value has no word.
template <class Value, std::size_t Size>
constexpr std::string_view word_for(const TensorWord<Value> (&words)[Size], Value value) {
  const auto* const found = std::ranges::find(words, value, &TensorWord<Value>::value);
  return found != words + Size ? found->text : std::string_view{};
}

/// Writes the canonical spelling of the form's other members into its `name`.
constexpr void write_name(TensorForm& form) {
  char* end = std::ranges::copy(word_for(tensor_op_words, form.op), form.name).out;
  const auto add = [&end](std::string_view word, bool wanted = true) {
    if (!wanted) return;
    *end++ = '.';
    end = std::ranges::copy(word, end).out;
  };
  const auto add_extent = [&end](char letter, int number) {
    *end++ = letter;
    for (int power = 100; power > 0; power /= 10) {
      if (number >= power) *end++ = static_cast<char>('0' + (number / power % 10));
    }
  };
  const bool is_mma = form.op == TensorOp::mma;
  const bool has_bits = form.bit_count != BitCount::none;
  add(form.ordered_metadata ? "sp::ordered_metadata" : "sp", form.sparse);
  if (form.op != TensorOp::tcgen05) {
    add("sync.aligned.");
    add_extent('m', form.m);
    add_extent('n', form.n);
    add_extent('k', has_bits ? 8 * form.k : form.k);
  }
  add(form.a_column_major ? "col" : "row", is_mma);
  add(form.b_row_major ? "row" : "col", is_mma);
  add(word_for(tensor_kind_words, form.kind), form.kind != TensorKind::none);
  add("block_scale", form.scale_count != 0);
  add(is_mma ? word_for(scale_count_words, form.scale_count) : word_for(scale_block_words, form.scaled_products()),
      form.scale_count != 0);
  add("satfinite", form.satfinite);
  add(word_for(tensor_type_words, form.accumulator));
  for (const Type type : {form.a, form.b}) add(has_bits ? "b1" : word_for(tensor_type_words, type));
  add(word_for(tensor_type_words, form.accumulator), is_mma);
  add(word_for(tensor_type_words, form.scale), form.scale_count != 0);
  add(word_for(tensor_rounding_words, form.rounding), form.rounding != Rounding::rn);
  add(word_for(bit_count_words, form.bit_count), has_bits);
  add("popc", has_bits);
  *end = '\0';
}

/// False if the array is full.
template <class Value, int Size>
constexpr bool append_to(Value (&values)[Size], int& count, Value value) {
  if (count == Size) return false;
  values[count++] = value;
  return true;
}

/// Takes the words after the operation. As in ptxas, only the order of the types and of the layouts matters.
class TensorWordReader {
 public:
  constexpr explicit TensorWordReader(TensorOp op) { form_.op = op; }

  /// False for a word that is unknown or says again what another said.
  constexpr bool read(std::string_view word) {
    if (Type type{}; read_word(tensor_type_words, word, type)) return append_to(types_, type_count_, type);
    if (word == "b1") return ++bit_types_ <= 2 && append_to(types_, type_count_, Type::u8);
    if (word == "popc") return once(popc_);
    if (read_word(bit_count_words, word, form_.bit_count)) return once(bit_count_);
    if (word == "row" || word == "col") return append_to(row_major_, layout_count_, word == "row");
    if (word == "sp" || word == "sp::ordered_metadata") {
      form_.ordered_metadata = word != "sp";
      return once(form_.sparse);
    }
    if (word == "sync") return once(sync_);
    if (word == "aligned") return once(aligned_);
    if (word == "satfinite") return once(form_.satfinite);
    if (word == "block_scale") return once(block_scale_);
    if (word == "cta_group::1" || word == "cta_group::2") return form_.op == TensorOp::tcgen05 && once(cta_group_);
    if (read_word(tensor_kind_words, word, form_.kind)) return once(kind_);
    if (read_word(tensor_rounding_words, word, form_.rounding)) return once(rounding_);
    if (read_word(scale_count_words, word, form_.scale_count)) return once(scale_size_);
    if (read_word(scale_block_words, word, scale_block_)) return form_.op == TensorOp::tcgen05 && once(scale_size_);
    return read_extent(word, 'm', form_.m) && read_extent(word, 'n', form_.n) && read_extent(word, 'k', form_.k) &&
           word.empty() && once(shape_);
  }

  constexpr std::optional<TensorForm> form() const {
    const bool is_mma = form_.op == TensorOp::mma;
    const bool warp_wide = form_.op != TensorOp::tcgen05;
    if (sync_ != warp_wide || aligned_ != warp_wide || shape_ != warp_wide || layout_count_ != (is_mma ? 2 : 0) ||
        type_count_ != 3 + int{is_mma} + int{block_scale_} || (is_mma && types_[3] != types_[0]) ||
        (scale_size_ && !block_scale_) || popc_ != bit_count_ || bit_types_ != (popc_ ? 2 : 0) ||
        (popc_ && form_.k % 8 != 0)) {
      return std::nullopt;
    }
    TensorForm form = form_;
    if (popc_) form.k /= 8;
    form.accumulator = types_[0];
    form.a = types_[1];
    form.b = types_[2];
    form.a_column_major = is_mma && !row_major_[0];
    form.b_row_major = row_major_[1];
    if (block_scale_) {
      if (!scale_size_ && form.kind == TensorKind::mxf4nvf4) return std::nullopt;
      form.scale = types_[type_count_ - 1];
      if (form.scale_count == 0) form.scale_count = (form.kind == TensorKind::mxf8f6f4 ? 32 : 64) / scale_block_;
    }
    for (const TensorRule& rule : tensor_rules::all) {
      if (!allows(rule, form) || (rounding_ && !rule.takes_rounding())) continue;
      if (form.k == 0) form.k = rule.depths;
      form.chips = rule.chips;
      write_name(form);
      return form;
    }
    return std::nullopt;
  }

 private:
  static constexpr bool once(bool& seen) { return !std::exchange(seen, true); }

  static constexpr bool read_extent(std::string_view& word, char letter, int& number) {
    if (!word.starts_with(letter)) return false;
    word.remove_prefix(1);
    for (number = 0; !word.empty() && word[0] >= (number == 0 ? '1' : '0') && word[0] <= '9' && number < 100;) {
      number = (10 * number) + (word[0] - '0');
      word.remove_prefix(1);
    }
    return number != 0;
  }

  TensorForm form_;
  Type types_[5]{};
  int type_count_ = 0;
  bool row_major_[2]{};
  int layout_count_ = 0;
  int scale_block_ = 32;
  int bit_types_ = 0;
  bool bit_count_ = false;
  bool popc_ = false;
  bool sync_ = false;
  bool aligned_ = false;
  bool shape_ = false;
  bool kind_ = false;
  bool rounding_ = false;
  bool block_scale_ = false;
  bool scale_size_ = false;
  bool cta_group_ = false;
};

constexpr std::optional<TensorForm> read_tensor_form(std::string_view spelling) {
  for (const auto& [start, op] : tensor_op_words) {
    if (!spelling.starts_with(start)) continue;
    spelling.remove_prefix(start.size());
    TensorWordReader reader(op);
    while (spelling.starts_with('.')) {
      std::size_t end = 1;
      while (end < spelling.size() && spelling[end] != '.') ++end;
      if (!reader.read(spelling.substr(1, end - 1))) return std::nullopt;
      spelling.remove_prefix(end);
    }
    return spelling.empty() ? reader.form() : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace ptxact::detail
