// Turns one function's instructions into steps.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "image.hpp"
#include "machine/code.hpp"

namespace ptxact::executor {

/// What the routines of one kernel share.
struct KernelContext {
  const Image& image;
  Chip chip;
  Engine engine;
  const SharedLayout& shared;
  KernelCode& code;
};

/// `base + offset` in a space.
struct Pointer {
  Slot base = no_slot;
  std::uint64_t offset = 0;
  Space space = Space::generic;
};

inline constexpr DataType predicate_type{DataType::Kind::predicate, 1};

constexpr DataType bits_type(int bits) {
  return bits == 1 ? predicate_type : DataType{DataType::Kind::bits, static_cast<std::uint16_t>(bits)};
}

/// `u32` or `bf16x2`, or nothing if the word is not a type that registers and memory hold.
std::optional<DataType> type_named(std::string_view word);

/// Where each of a kernel's parameters lies in the launch's bytes.
std::vector<KernelParameter> lay_out_parameters(const Function& kernel);

class Builder final : public StepBuilder {
 public:
  Builder(const KernelContext& context, Routine& routine);

  /// Leaves the steps in the order of the text, with a slot for each value.
  void lower_body();

  const Instruction& instruction() const override { return *instruction_; }
  const Function& function() const override { return *routine_.function; }
  const Module& module() const override { return *routine_.module; }
  Chip chip() const override { return context_.chip; }
  const KernelContext& context() const { return context_; }

  // Modifiers. An instruction is refused if any is left when it has been lowered.
  bool take(std::string_view word);
  /// The first modifier that is one of `words`, or nothing.
  std::string_view take_one(std::initializer_list<std::string_view> words);
  /// The same, but refuses if there is none.
  std::string_view need_one(std::initializer_list<std::string_view> words);
  /// The first modifier that is a type.
  std::string_view need_type_name();
  DataType need_type() { return type_named(need_type_name()).value_or(DataType{}); }
  Space take_space();
  /// `.v2`, `.v4` or `.v8`; otherwise 1.
  std::size_t take_vector_size();
  /// Drops scopes, and hints about caches. None can change a result.
  void take_hints();
  /// The name, and the modifiers that are left.
  std::string take_rest();

  // Operands.
  std::size_t operand_count() const { return instruction_->operands.size(); }
  void need_operands(std::size_t least, std::size_t most) const;
  const Operand& operand(std::size_t index) const override;
  /// The elements of a vector of `count`, or the operand itself if that is 1.
  std::vector<const Operand*> elements(const Operand& operand, std::size_t count) const;
  /// Those of `p|q`, or the operand and a sink.
  std::pair<const Operand&, const Operand&> halves_of_pair(const Operand& operand) const;

  // Values.
  Slot constant(std::uint64_t value, int bits);
  Slot temporary(int bits);
  Slot carry_flag();
  int bits_of(Slot slot) const { return 8 * routine_.slots[slot].width; }
  Slot read(const Operand& operand, DataType type);
  Slot read(const Operand& operand, int bits) { return read(operand, bits_type(bits)); }
  /// Where to write a result. A wider register gets it, extended, when the instruction ends.
  Slot target(const Operand& operand, DataType type);
  Slot target(const Operand& operand, int bits) { return target(operand, bits_type(bits)); }
  /// As `read` and `target`, but a 128-bit register gives two slots, the low one first.
  std::vector<Slot> read_parts(const Operand& operand, DataType type);
  std::vector<Slot> target_parts(const Operand& operand, DataType type);
  Pointer pointer(const Operand& address, Space space);
  Pointer pointer_to(LocalBytes bytes);
  /// Room in the routine's local memory.
  LocalBytes reserve_local(std::uint64_t size, std::uint32_t alignment);
  /// Nothing unless the operand is a variable in local memory, as a call's `.param` ones are.
  std::optional<LocalBytes> local_variable(const Operand& operand) const;

  // Steps.
  /// Gives the step the instruction's guard.
  void add(Step step);
  /// A step that works warp by warp.
  void add(Step step, std::function<void(Warp&)> run);
  /// Refuses a spelling that the catalogue lacks, or whose bits on this chip are not known.
  const Form& form(const std::string& spelling);
  /// Adds a step of the catalogue's arithmetic. The result is `into`, or a new temporary.
  Slot compute(const Form& form, std::vector<Slot> sources, Slot into = no_slot);
  Slot compute(const std::string& spelling, std::vector<Slot> sources, Slot into = no_slot) {
    return compute(form(spelling), std::move(sources), into);
  }
  Slot copy(Slot from, Slot into = no_slot);
  Slot resize(Slot from, int bits, bool is_signed = false, Slot into = no_slot);

  Source source(const Operand& operand, int bits) override { return source(operand, bits_type(bits)); }
  Source source(const Operand& operand, DataType type) override { return source(read(operand, type)); }
  Source source(Slot slot);
  Destination destination(const Operand& operand, int bits) override;
  Address address(const Operand& operand, Space space) override;
  void emit(Convergence convergence, std::function<void(Warp&)> run) override;
  /// `emit` for a step that polls, or has a role.
  void emit(Step step, std::function<void(Warp&)> run);

 private:
  void lay_out_variables();
  void lower(const Instruction& instruction);
  void begin(const Instruction& instruction);
  void end();
  Slot new_slot(SlotInfo::Kind kind, int bits, std::uint64_t value = 0);
  Slot register_slot(const Operand& operand, DataType type);
  Slot upper_half(const Operand& operand);
  Slot read_variable(const Operand& operand, int bits);
  Pointer variable_pointer(const Operand& operand);

  const KernelContext& context_;
  Routine& routine_;
  /// For each of the function's variables in local memory, or among a kernel's parameters.
  std::vector<LocalBytes> variable_bytes_;
  std::map<std::pair<std::uint64_t, int>, Slot> constants_;
  std::unordered_map<std::uint32_t, Slot> upper_halves_;
  Slot carry_ = no_slot;

  const Instruction* instruction_ = nullptr;
  Slot guard_ = no_slot;
  std::vector<std::string_view> modifiers_;
  struct Extension {
    Slot from;
    Slot to;
    bool is_signed;
  };
  std::vector<Extension> extensions_;
  std::vector<Slot> pending_reads_;
  std::vector<Slot> pending_writes_;
};

}  // namespace ptxact::executor
