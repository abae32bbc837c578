#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ptxact/executor/result_log.hpp>

#include "register_shape.hpp"
#include "tools.hpp"

namespace ptxact::executor {
namespace {

using Indices = std::vector<std::uint32_t>;
using Kind = LogSite::Kind;

/// It has no branch, so that a warp stays converged. Site 0 is an instruction whose guard was false.
std::string log_function(const LogRequest& request) {
  const std::size_t stride = sizeof(LogHeader) + request.capacity * sizeof(LogEntry);
  return fmt::format(
      " .global .align 16 .b8 {0}[{1}]; .func {0}_add(.reg .b64 site, .reg .b64 value) {{"
      " .reg .pred p; .reg .b32 t, x, n; .reg .b64 at, count, skipped; setp.ne.b64 p, site, 0;"
      " mov.u32 x, %ctaid.x; setp.eq.and.u32 p, x, {2}, p; mov.u32 x, %ctaid.y; setp.eq.and.u32 p, x, {3}, p;"
      " mov.u32 x, %ctaid.z; setp.eq.and.u32 p, x, {4}, p;"
      " mov.u32 t, %tid.z; mov.u32 n, %ntid.y; mov.u32 x, %tid.y; mad.lo.u32 t, t, n, x;"
      " mov.u32 n, %ntid.x; mov.u32 x, %tid.x; mad.lo.u32 t, t, n, x;"
      " mov.u64 at, {0}; mad.wide.u32 at, t, {5}, at; mov.u64 count, 0; mov.u64 skipped, 0;"
      " @p ld.global.v2.u64 {{count, skipped}}, [at]; sub.u64 skipped, count, skipped; add.u64 count, count, 1;"
      " @p st.global.u64 [at], count; setp.lt.and.u64 p, skipped, {6}, p; mad.lo.u64 at, skipped, 16, at;"
      " @p st.global.v2.u64 [at+16], {{site, value}}; ret; }}",
      log_variable, stride * request.threads, request.block_index.x, request.block_index.y, request.block_index.z,
      stride, request.capacity);
}

void add_registers(const Operand& operand, Indices& registers) {
  if (operand.is(Operand::Kind::reg)) registers.push_back(operand.index);
  for (const Operand& element : operand.elements) add_registers(element, registers);
}

Indices registers_of(const Instruction& instruction, bool results) {
  Indices registers;
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const OperandRole role = role_of(instruction, i);
    if (role == OperandRole::updated || (role == OperandRole::result) == results)
      add_registers(instruction.operands[i], registers);
  }
  return registers;
}

bool is_plain(const Operand& operand) {
  using enum Operand::Kind;
  if (operand.is(vector) || operand.is(pair)) return std::ranges::all_of(operand.elements, is_plain);
  return operand.is(reg) || operand.is(sink) || operand.is_constant();
}

Kind kind_of(const Instruction& instruction) {
  using enum Mnemonic;
  const Opcode& opcode = *instruction.decoded;
  if (opcode.mnemonic == mma || opcode.mnemonic == wmma_mma || opcode.mnemonic == wgmma) return Kind::matrix;
  if (opcode.mnemonic == cvta || opcode.mnemonic == isspacep) return Kind::unspecified;
  if (opcode.is_pure) return std::ranges::all_of(instruction.operands, is_plain) ? Kind::computed : Kind::unspecified;
  constexpr std::string_view transfers[] = {"ld",   "ldu",   "ldmatrix", "movmatrix", "wmma",
                                            "shfl", "redux", "vote",     "match",     "tcgen05"};
  const bool may_be_address = opcode.space == Space::parameter || opcode.space == Space::local;
  return !may_be_address && std::ranges::count(transfers, opcode.name) != 0 ? Kind::transferred : Kind::unspecified;
}

class FunctionLogger {
 public:
  FunctionLogger(const Module& module, const Function& function, const LogRequest& request, LoggedPtx& logged)
      : module_(module), function_(function), logged_(logged), first_register_(logged.register_count) {
    logged.register_count += function.registers.size();
    for (const Instruction& instruction : function.body) {
      const Opcode& opcode = *instruction.decoded;
      const bool may_fuse = opcode.mnemonic == Mnemonic::mul && opcode.form && is_float(opcode.form->result.type) &&
                            opcode.text.find(".r") == std::string::npos;
      for (const std::uint32_t result : registers_of(instruction, true)) {
        if (may_fuse && !request.logs_products) products_[result] = &instruction;
        if (is_asynchronous(instruction)) late_results_[result] = &instruction;
      }
    }
    find_timed_registers();
  }

  /// What goes after the instruction.
  std::string statements_for(const Instruction& instruction) {
    // A call between an instruction that sets the carry and one that takes it would lose it.
    if (is_asynchronous(instruction) || instruction.decoded->text.find(".cc") != std::string::npos) return {};
    std::string text;
    const Indices results = registers_of(instruction, true);
    for (const std::uint32_t source : registers_of(instruction, false)) {
      const auto writer = late_results_.find(source);
      if (writer != late_results_.end() && std::ranges::count(results, source) == 0)
        text +=
            log(instruction, {Kind::matrix, place_of(*writer->second), true, named(source, *writer->second)}, source);
    }
    bool is_first = true;
    for (const std::uint32_t result : results) {
      const auto product = products_.find(result);
      if (product != products_.end() && product->second == &instruction) continue;
      const std::string statement = log(
          instruction,
          {kind_of(instruction), place_of(instruction), is_first, named(result, instruction), sources_of(instruction)},
          result);
      is_first &= statement.empty();
      text += statement;
    }
    return text;
  }

 private:
  /// Its results may be read only after a wait, and so are logged where they are used.
  static bool is_asynchronous(const Instruction& instruction) {
    using enum Mnemonic;
    const Mnemonic mnemonic = instruction.decoded->mnemonic;
    return mnemonic == wgmma || mnemonic == tcgen05_ld || mnemonic == tcgen05_ld_red;
  }

  /// A loop that waits for an mbarrier runs any number of times, so it must log nothing.
  void find_timed_registers() {
    for (std::size_t known = SIZE_MAX; std::exchange(known, timed_.size()) != timed_.size();) {
      for (const Instruction& instruction : function_.body) {
        const auto is_timed = [&](std::uint32_t source) { return timed_.contains(source); };
        if (instruction.decoded->name != "mbarrier" && std::ranges::none_of(registers_of(instruction, false), is_timed))
          continue;
        for (const std::uint32_t result : registers_of(instruction, true)) timed_.insert(result);
      }
    }
  }

  std::string place_of(const Instruction& instruction) const {
    return Routine{.module = &module_, .function = &function_}.describe(instruction);
  }

  LoggedRegister named(std::uint32_t index, const Instruction& instruction) const {
    const Register& known = function_.registers[index];
    LoggedRegister logged{known.name, first_register_ + index, shape_of(instruction, known.type)};
    // The type that a matrix instruction names first is its result's, and not that of A and B.
    for (std::size_t i = 1; i <= 2 && kind_of(instruction) == Kind::matrix && known.type.bits == 32; ++i) {
      if (std::ranges::count(instruction.operands[i].elements, index, &Operand::index) != 0)
        logged.shape = {Type::u32, 1};
    }
    const std::optional<Form>& form = instruction.decoded->form;
    const Indices results = registers_of(instruction, true);
    if (form && results == Indices{index}) {
      logged.shape = form->result;
    } else if (form && std::ssize(instruction.operands) == form->source_count + 1) {
      for (int i = 0; i < form->source_count; ++i) {
        const Operand& operand = instruction.operands[i + 1];
        if (operand.is(Operand::Kind::reg) && operand.index == index) logged.shape = form->source[i];
      }
    }
    return logged;
  }

  std::vector<LoggedRegister> sources_of(const Instruction& instruction) const {
    std::vector<LoggedRegister> sources;
    for (const std::uint32_t source : registers_of(instruction, false)) {
      const auto product = products_.find(source);
      if (product == products_.end()) {
        sources.push_back(named(source, instruction));
        continue;
      }
      for (const std::uint32_t factor : registers_of(*product->second, false)) {
        sources.push_back(named(factor, *product->second));
        sources.back().name += fmt::format(" (a factor of {})", function_.registers[source].name);
      }
    }
    return sources;
  }

  std::string log(const Instruction& instruction, LogSite site, std::uint32_t index) {
    const auto& [name, type] = function_.registers[index];
    if (timed_.contains(index) || type.bits == 8 || type.bits > 64) return {};
    if (site.kind == Kind::transferred && type.bits == 64 && instruction.decoded->type_name != "f64")
      site.kind = Kind::unspecified;
    logged_.sites.push_back(std::move(site));
    const std::size_t number = logged_.sites.size();
    std::string text = " { .reg .b64 ptxact_site, ptxact_value;";
    if (type.bits == 1) {
      text += fmt::format(" selp.b64 ptxact_value, 1, 0, {};", name);
    } else if (type.bits == 64) {
      text += fmt::format(" mov.b64 ptxact_value, {};", name);
    } else {
      text += fmt::format(" .reg .b{0} ptxact_bits; mov.b{0} ptxact_bits, {1}; cvt.u64.u{0} ptxact_value, ptxact_bits;",
                          type.bits, name);
    }
    if (const std::optional<Guard>& guard = instruction.guard) {
      text += fmt::format(" selp.b64 ptxact_site, {}, {}, {};", guard->negated ? 0 : number,
                          guard->negated ? number : 0, function_.registers[guard->reg].name);
    } else {
      text += fmt::format(" mov.b64 ptxact_site, {};", number);
    }
    return fmt::format("{} call {}_add, (ptxact_site, ptxact_value); }}", text, log_variable);
  }

  const Module& module_;
  const Function& function_;
  LoggedPtx& logged_;
  std::size_t first_register_;
  /// By the register that each instruction writes.
  std::map<std::uint32_t, const Instruction*> products_;
  std::map<std::uint32_t, const Instruction*> late_results_;
  std::set<std::uint32_t> timed_;
};

}  // namespace

LoggedPtx add_result_log(std::string_view ptx, const LogRequest& request) {
  const Module module = parse(ptx);
  LoggedPtx logged;
  // Nothing adds a line, so each keeps its number.
  std::map<std::size_t, std::string> additions;
  const std::size_t address_size = ptx.find(".address_size");
  if (address_size == std::string_view::npos) throw ParseError({1, 1}, "it has no .address_size");
  additions[ptx.find("64", address_size) + 2] = log_function(request);
  for (const Function& function : module.functions) {
    FunctionLogger logger(module, function, request, logged);
    for (const Instruction& instruction : function.body)
      additions[ptx.find(';', instruction.position.offset) + 1] = logger.statements_for(instruction);
  }
  std::size_t copied = 0;
  for (const auto& [offset, text] : additions) {
    logged.text.append(ptx.substr(copied, offset - copied)).append(text);
    copied = offset;
  }
  logged.text += ptx.substr(copied);
  return logged;
}

std::string describe_bits(std::uint64_t bits, Shape shape) { return decode(bits & shape.mask(), shape); }

}  // namespace ptxact::executor
