// The constants, copies and identities that ptxas finds in one instruction.
#include <bit>

#include "folding.hpp"
#include "values.hpp"

namespace ptxact::executor::rewrites {
namespace {

std::uint64_t low_bits(std::uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((std::uint64_t{1} << bits) - 1);
}

/// Works out what can be known of one instruction's results.
class Simplifier {
 public:
  Simplifier(Values& values, Index index, bool fuses)
      : fuses_(fuses),
        values_(values),
        index_(index),
        known_(values.facts[index]),
        instruction_(values.function.body[index]) {}

  void run() {
    if (known_.results.empty()) return;
    const Mnemonic name = mnemonic_of(instruction_);
    if (name == Mnemonic::ld) return load();
    if (is_shuffle(instruction_) && known_.plain && !known_.reads.empty() && source(0).constant) return copy(0);
    if (name == Mnemonic::mov && !known_.plain) return pack_or_unpack();
    if (!known_.plain || !is_arithmetic(instruction_) || fold()) return;
    const std::size_t sources = known_.reads.size();
    const Range range = result().range = range_of_result(values_, index_);
    // Without `.sat`, a zero may have either sign.
    if (range.low == range.high && (numeric(instruction_).sat || range.low != 0) &&
        is_one_of(name, {Mnemonic::add, Mnemonic::sub, Mnemonic::mul, Mnemonic::cvt, Mnemonic::abs, Mnemonic::neg})) {
      result().constant = std::bit_cast<std::uint32_t>(range.low);
      known_.is_bounded_to_constant = true;
      return;
    }
    if ((name == Mnemonic::setp || name == Mnemonic::set) && sources == 2) return compare();
    if (name == Mnemonic::mov && sources == 1) return copy(0);
    if ((name == Mnemonic::selp || name == Mnemonic::slct) && sources == 3) return select();
    const FloatModifiers modifiers(instruction_);
    if (modifiers.bare()) return simplify_float(modifiers);
    if (modifiers.type == nullptr && sources == 2) return simplify_integer();
    if (is_flushing_approximation(instruction_, Mnemonic::rcp) && sources == 1) cancel_reciprocal();
  }

 private:
  Value& result() { return values_.all[known_.results[0]]; }
  Index read(std::size_t k) const { return values_.read(index_, k); }
  const Value& source(std::size_t k) const { return values_.source(index_, k); }
  unsigned bits_of(const Operand& operand) const {
    return operand.is(Operand::Kind::reg) ? values_.function.registers[operand.index].type.bits : 0;
  }
  unsigned result_bits() const { return bits_of(instruction_.operands[0]); }

  void copy(std::size_t k) {
    if (const auto& constant = source(k).constant) {
      result().constant = result_bits() == 1 ? std::uint64_t{*constant != 0} : low_bits(*constant, result_bits());
    } else {
      result().same = read(k);
    }
  }

  void become_move(Index instruction, Index k) {
    result().same = values_.read(instruction, k);
    known_.becomes_move = OperandPlace{instruction, k + 1};
  }

  void load() {
    const bool from_bank = is_one_of(instruction_.decoded->space, {Space::constant, Space::parameter});
    if (!from_bank || known_.reads.size() != 1 || !source(0).is_address) return;
    for (const Index value : known_.results) values_.all[value].in_bank = true;
  }

  /// The `mov` with a vector operand in this position that gave the value.
  Index vector_move_of(Index value, std::size_t position) const {
    const Index index = values_.all[value].instruction;
    if (index == none) return none;
    const Instruction& move = values_.function.body[index];
    const bool matches = is(move, Mnemonic::mov) && move.operands.size() == 2 &&
                         move.operands[position].is(Operand::Kind::vector) &&
                         move.operands[1 - position].elements.empty();
    return matches ? index : none;
  }

  void pack() {
    const std::size_t count = known_.reads.size();
    const auto bits = static_cast<unsigned>(result_bits() / count);
    const Index unpacking = vector_move_of(read(0), 0);
    bool repacks = unpacking != none && values_.facts[unpacking].results.size() == count;
    std::optional<std::uint64_t> packed = result_bits() <= 64 ? std::optional<std::uint64_t>(0) : std::nullopt;
    for (std::size_t k = 0; k < count; ++k) {
      repacks = repacks && read(k) == values_.facts[unpacking].results[k];
      const auto& part = source(k).constant;
      packed = packed && part ? std::optional(*packed | low_bits(*part, bits) << bits * k) : std::nullopt;
    }
    result().constant = packed;
    if (repacks) result().same = values_.read(unpacking, 0);
  }

  void unpack() {
    const std::size_t count = known_.results.size();
    const std::size_t bits = (names(instruction_, Type::b64) ? 64 : names(instruction_, Type::b32) ? 32 : 0) / count;
    const Index packing = vector_move_of(read(0), 1);
    for (std::size_t k = 0; k < count; ++k) {
      Value& part = values_.all[known_.results[k]];
      part.in_bank = source(0).in_bank;
      const auto& whole = source(0).constant;
      if (whole && bits != 0) part.constant = low_bits(*whole >> bits * k, static_cast<unsigned>(bits));
      if (!whole && packing != none && values_.facts[packing].reads.size() == count)
        part.same = values_.read(packing, k);
    }
  }

  void pack_or_unpack() {
    if (instruction_.operands.size() != 2 || known_.reads.empty()) return;
    const bool packs = instruction_.operands[1].is(Operand::Kind::vector);
    const bool unpacks = instruction_.operands[0].is(Operand::Kind::vector);
    if (packs && !unpacks) pack();
    if (unpacks && !packs) unpack();
  }

  bool fold() {
    std::vector<std::uint64_t> sources;
    for (std::size_t k = 0; k < known_.reads.size(); ++k) {
      const auto& constant = source(k).constant;
      if (!constant) return false;
      sources.push_back(*constant);
    }
    const std::optional<Folded> folded = fold_constants(instruction_, sources, result_bits());
    if (!folded) return false;
    result().constant = folded->bits;
    known_.folded = folded->unlike_hardware;
    return true;
  }

  void compare() {
    const std::optional<Decision> decision = decide_by_range(values_, index_);
    if (decision && !decision->is_wrong_for_nan) result().constant = decision->holds;
    if (read(0) != read(1)) return;
    // These come out the same for a number and for a NaN.
    const Comparison comparison = numeric(instruction_).comparison;
    if (is_one_of(comparison, {Comparison::lt, Comparison::gt, Comparison::ne})) result().constant = 0;
    if (!is_one_of(comparison, {Comparison::geu, Comparison::leu, Comparison::equ})) return;
    if (is(instruction_, Mnemonic::setp)) result().constant = 1;
    if (is(instruction_, Mnemonic::set) && first_type(instruction_) == f32.shape && ends_in(instruction_, f32))
      result().constant = f32.one;
  }

  void select() {
    const auto& choice = source(2).constant;
    if (values_.equal(read(0), read(1))) return copy(0);
    if (choice && is(instruction_, Mnemonic::selp)) copy(*choice != 0 ? 0 : 1);
  }

  void simplify_integer() {
    const Mnemonic name = mnemonic_of(instruction_);
    const std::size_t other = source(0).constant ? 1 : 0;
    const auto& constant = source(1 - other).constant;
    if (!constant || instruction_.decoded->options.size() != 1) return;
    const std::uint64_t ones = low_bits(~std::uint64_t{0}, result_bits());
    const std::uint64_t bits = *constant & ones;
    if ((bits == 0 && is_one_of(name, {Mnemonic::bit_or, Mnemonic::bit_xor, Mnemonic::add})) ||
        (bits == ones && name == Mnemonic::bit_and))
      return copy(other);
    if ((bits == 0 && name == Mnemonic::bit_and) || (bits == ones && name == Mnemonic::bit_or))
      result().constant = bits;
    result().is_address = name == Mnemonic::add && source(other).is_address;
  }

  /// The result is source k, perhaps negated, and flushed if the instruction flushes.
  void copy_with_sign(Index k, bool negated, const FloatModifiers& modifiers) {
    if (!negated && !modifiers.flushes) return become_move(index_, k);
    const SignedCopy inner = values_.through_signs(read(k), *modifiers.type, !negated);
    const SignedCopy outer{inner.of, inner.type, inner.negated != negated, inner.flushed || modifiers.flushes};
    if (!outer.negated && !outer.flushed) {
      const Index first = source(k).instruction;
      return become_move(first, values_.read(first, 0) == inner.of ? 0 : 1);
    }
    result().signed_copy = outer;
    result().in_bank = source(k).in_bank;
  }

  void simplify_product(const FloatModifiers& modifiers) {
    const FloatType& type = *modifiers.type;
    for (const Index k : {0U, 1U}) {
      const auto& factor = source(1 - k).constant;
      if (factor && (*factor & ~type.sign) == type.one) return copy_with_sign(k, *factor != type.one, modifiers);
    }
  }

  void take_magnitude(const FloatModifiers& modifiers) {
    result().in_bank = source(0).in_bank;
    if (modifiers.type != &f32 || modifiers.flushes) return;
    const SignedCopy inner = values_.through_signs(read(0), f32, false);
    if (values_.all[inner.of].range.low < 0) return;
    const Index from = source(0).instruction;
    if (inner.negated) return become_move(from, values_.read(from, 0) == inner.of ? 0 : 1);
    // Only a selection can give a NaN that running the `abs` would change.
    if (from == none || is(values_.function.body[from], Mnemonic::selp, Mnemonic::slct)) return become_move(index_, 0);
    copy(0);
  }

  void simplify_float(const FloatModifiers& modifiers) {
    const Mnemonic name = mnemonic_of(instruction_);
    if (known_.reads.size() == 1) {
      // bf16x2 has no negated operand that ptxas would use.
      if (name == Mnemonic::neg && modifiers.type != &bf16x2) copy_with_sign(0, true, modifiers);
      if (name == Mnemonic::cvt && modifiers.type == &f32) copy_with_sign(0, false, modifiers);
      if (name == Mnemonic::abs) take_magnitude(modifiers);
    } else if (known_.reads.size() == 2) {
      if (name == Mnemonic::mul && fuses_ && !modifiers.type->paired) simplify_product(modifiers);
      const bool drops_choice = !modifiers.type->paired && modifiers.type != &bf16;
      if ((name == Mnemonic::min || name == Mnemonic::max) && read(0) == read(1) && drops_choice)
        copy_with_sign(0, false, modifiers);
    }
  }

  void cancel_reciprocal() {
    const Index inner = source(0).instruction;
    if (inner == none || source(0).constant || !values_.facts[inner].plain) return;
    const Instruction& first = values_.function.body[inner];
    if (are_alike(first, instruction_) && first.operands.size() == 2) become_move(inner, 0);
  }

  bool fuses_;
  Values& values_;
  Index index_;
  Facts& known_;
  const Instruction& instruction_;
};

}  // namespace

void simplify(Values& values, Index instruction, bool fuses) { Simplifier(values, instruction, fuses).run(); }

}  // namespace ptxact::executor::rewrites
