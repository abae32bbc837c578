// What every instruction is lowered with. One that works lane by lane looks like this:
//
//     const Source a = builder.source(builder.operand(1), 32);
//     const Destination d = builder.destination(builder.operand(0), 32);
//     builder.emit(Convergence::whole_warp, [=](Warp& warp) {
//       for (const int lane : warp.active()) warp.write(d, lane, warp.read(a, 0));
//     });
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

enum class Convergence : std::uint8_t {
  any_lanes,        ///< Each thread acts alone.
  whole_warp,       ///< `.sync.aligned`: the step waits for every lane of the warp that has not exited.
  whole_warpgroup,  ///< It also waits for the other three warps of the warpgroup.
};

constexpr DataType bits_type(int bits) {
  return bits == 1 ? predicate_type : DataType{DataType::Kind::bits, static_cast<std::uint16_t>(bits)};
}

/// The address of a kernel's first parameter. The others are aligned as addresses, and not as offsets from it.
std::uint32_t parameter_start_on(Chip chip);
/// Where each of a kernel's parameters lies in the launch's bytes.
std::vector<KernelParameter> lay_out_parameters(const Function& kernel, Chip chip);

/// Turns one function's instructions into steps, and takes care of their guards. A member that is given an operand of
/// the wrong kind refuses.
class Builder {
 public:
  Builder(const KernelContext& context, Routine& routine);

  /// Gives the function's variables their places, before anything names them.
  void lay_out_variables();
  /// Makes this the current instruction while `lowering` runs.
  void lower(const Instruction& instruction, const std::function<void(Builder&)>& lowering);
  /// Refuses the kernel. The instruction and its line are added to `reason`.
  [[noreturn]] void refuse(const std::string& reason) const;

  const Opcode& opcode() const { return *instruction_->decoded; }
  bool is(Mnemonic mnemonic) const { return opcode().mnemonic == mnemonic; }
  const Instruction& instruction() const { return *instruction_; }
  const Function& function() const { return *routine_.function; }
  const Module& module() const { return *routine_.module; }
  Chip chip() const { return context_.chip; }
  const KernelContext& context() const { return context_; }

  // Fields that the instruction cannot do without.
  DataType need_type() const;
  /// Refuses one of the opcode's spaces unless it is among these.
  Space need_space(Space space, std::initializer_list<Space> allowed) const;

  // Options. An instruction is refused if any is left when it has been lowered.
  bool take(std::string_view word);
  /// The first option that is one of `words`, or nothing.
  std::string_view take_one(std::initializer_list<std::string_view> words);
  /// The same, but refuses if there is none.
  std::string_view need_one(std::initializer_list<std::string_view> words);
  /// The name, and the options that are left.
  std::string take_rest();
  /// For an instruction whose unknown options may bring operands, so that the option gets the blame.
  void refuse_other_options() const;

  // Operands.
  std::size_t operand_count() const { return instruction_->operands.size(); }
  void need_operands(std::size_t least, std::size_t most) const;
  void need_operands(std::size_t count) const { need_operands(count, count); }
  /// Refuses if there is no such operand.
  const Operand& operand(std::size_t index) const;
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
  /// The register that holds a `.param` variable, or the variable at an address; or else `no_slot`.
  Slot held_variable(const Operand& operand) const;

  // Steps.
  /// Gives the step the instruction's guard.
  void add(Step step);
  /// A step that works warp by warp.
  void add(Step step, std::function<void(Warp&)> run);
  /// Refuses a spelling that the catalogue lacks, or whose bits on this chip are not known.
  const Form& form(const std::string& spelling);
  /// The same for the form that the whole opcode is, which takes every option.
  const Form& own_form();
  /// Adds a step of the catalogue's arithmetic. The result is `into`, or a new temporary.
  Slot compute(const Form& form, std::vector<Slot> sources, Slot into = no_slot);
  Slot compute(const std::string& spelling, std::vector<Slot> sources, Slot into = no_slot) {
    return compute(form(spelling), std::move(sources), into);
  }
  Slot copy(Slot from, Slot into = no_slot);
  Slot resize(Slot from, int bits, bool is_signed = false, Slot into = no_slot);
  /// Adds a step at which the lanes of a mask wait for each other. Steps of the same `kind` are one meeting.
  void add_warp_barrier(Slot members, std::size_t kind);

  // Operands of the next `emit`.
  /// `bits` is 8, 16, 32 or 64, or 1 for a predicate. A register of another width is cut, or extended with zeros.
  Source source(const Operand& operand, int bits) { return source(operand, bits_type(bits)); }
  /// The same, where a floating-point constant must be read as `type`.
  Source source(const Operand& operand, DataType type) { return source(read(operand, type)); }
  Source source(Slot slot);
  /// A register or `_`.
  Destination destination(const Operand& operand, int bits);
  /// `[base + offset]`. Further elements, as in `[map, {x, y}]`, are left to the caller.
  Address address(const Operand& operand, Space space);
  /// Adds a step with the operands that were asked for since the last one. `run` is called for each warp with an
  /// active lane, in rising order, and from many threads at once. An instruction that does nothing needs no step.
  void emit(Convergence convergence, std::function<void(Warp&)> run);
  /// `emit` for a step that polls, or has a role.
  void emit(Step step, std::function<void(Warp&)> run);

 private:
  const Form& emulated(const Form& form) const;
  std::uint64_t largest_argument() const;
  void begin(const Instruction& instruction);
  void end();
  Slot new_slot(SlotInfo::Kind kind, int bits, std::uint64_t value = 0);
  Slot register_slot(const Operand& operand, DataType type);
  Slot upper_half(const Operand& operand);
  Slot read_variable(const Operand& operand, int bits);
  Pointer variable_pointer(const Operand& operand);

  const KernelContext& context_;
  Routine& routine_;
  std::vector<Slot> held_;
  std::map<std::pair<std::uint64_t, int>, Slot> constants_;
  std::unordered_map<std::uint32_t, Slot> upper_halves_;
  Slot carry_ = no_slot;

  const Instruction* instruction_ = nullptr;
  Slot guard_ = no_slot;
  std::vector<std::string_view> options_;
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
