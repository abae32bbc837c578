// A PTX module as the parser gives it: names are resolved, constants are folded, and opcodes are decoded.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor {

/// A place in the PTX text. Both count from 1.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  /// In bytes. For a kernel's excerpt of a module this is in the excerpt, while the other two are in the whole.
  std::uint32_t offset = 0;
};

/// What `.loc` says. Line 0 means that nothing is known.
struct SourceLocation {
  std::uint32_t file = 0;  ///< The `number` of one of `Module::files`.
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  /// For code that was inlined from another file: the innermost call in the file of the function that holds it.
  std::uint32_t calling_file = 0;
  std::uint32_t calling_line = 0;
};

enum class StateSpace : std::uint8_t { reg, param, local, shared, global, constant, texture };

enum class Linkage : std::uint8_t { internal, visible, external, weak, common };

/// The type of a declaration. A predicate has 1 bit; `f16x2` is a 32-bit float; `.texref` and its kin are opaque.
struct DataType {
  enum class Kind : std::uint8_t { bits, unsigned_integer, signed_integer, floating, predicate, opaque };

  Kind kind = Kind::bits;
  std::uint16_t bits = 0;

  friend bool operator==(DataType, DataType) = default;
};

/// One scalar register. Only those that a function mentions are listed, so `%r<1000000>` costs nothing. Registers of
/// nested scopes are distinct even where their names agree, and a vector register is one register for each element.
struct Register {
  std::string name;
  DataType type;
};

struct Operand {
  enum class Kind : std::uint8_t {
    reg,                ///< `Function::registers[index]`. `text` is a video selector such as `b0` or `h10`, or empty.
    special,            ///< A name with `%` that nothing declares, in `text`: `%tid.x`.
    integer,            ///< `value` holds 64 bits of two's complement.
    f32,                ///< `0f3F800000`: `value` holds the 32 bits.
    f64,                ///< `0d...` or a decimal constant: `value` holds the 64 bits.
    module_variable,    ///< The address of `Module::variables[index]`, plus `value`.
    function_variable,  ///< The address of `Function::variables[index]`, plus `value`.
    function,           ///< `Module::functions[index]`.
    label,              ///< `Function::labels[index]`.
    branch_targets,     ///< `Function::branch_targets[index]`.
    call_targets,       ///< `Function::call_targets[index]`.
    prototype,          ///< `Function::prototypes[index]`.
    sink,               ///< `_`.
    address,  ///< `[base + value]`, where `elements[0]` is a register, a variable or an integer, with no offset of its
              ///< own. `[map, {x, y}]` has further elements.
    vector,   ///< `{a, b}`, or the name of a vector register.
    list,     ///< `(a, b)`, in `call` alone.
    pair,     ///< `p|q`.
  };

  Kind kind = Kind::sink;
  bool negated = false;  ///< `!p`, or `-a` in `vmad`.
  std::uint32_t index = 0;
  std::uint64_t value = 0;  ///< For a register or special register, the 4 of `%r1+4`; nearly always 0.
  std::string text;
  std::vector<Operand> elements;

  bool is(Kind wanted) const { return kind == wanted; }
  bool is_constant() const { return is(Kind::integer) || is(Kind::f32) || is(Kind::f64); }

  /// A constant as an instruction reads it that wants `type`. ptxas rounds an f64 to 32 bits, but never widens an f32.
  std::uint64_t bits_as(DataType type) const;
};

/// `@p` or `@!p`.
struct Guard {
  std::uint32_t reg = 0;
  bool negated = false;
};

/// In src/isa/opcode.hpp.
struct Opcode;

struct Instruction {
  /// Decodes the opcode, which is spelt with all its modifiers: `ld.shared::cta.v2.f32`.
  Instruction(std::string_view spelling, std::vector<Operand> its_operands, std::optional<Guard> its_guard = {},
              Position its_position = {}, SourceLocation its_source = {});

  std::shared_ptr<const Opcode> decoded;
  std::vector<Operand> operands;
  std::optional<Guard> guard;
  Position position;
  SourceLocation source;
};

/// Bytes of an initialiser that hold an address: the `size` low bytes of `address(symbol) >> shift`.
struct Relocation {
  std::uint64_t offset = 0;
  std::uint8_t size = 8;
  std::uint8_t shift = 0;  ///< 8 for `0xFF00(symbol)`.
  bool generic = false;    ///< `generic(symbol)`.
  Operand symbol;          ///< A variable with its offset, or a function.
};

struct Variable {
  std::string name;
  StateSpace space = StateSpace::global;
  Linkage linkage = Linkage::internal;
  DataType type;
  std::uint64_t size = 0;       ///< In bytes; 0 for `name[]`, as in dynamic shared memory.
  std::uint32_t alignment = 1;  ///< As declared, or else the natural one.
  bool managed = false;
  std::vector<std::uint8_t> initial;  ///< The leading bytes. All after them are zero.
  std::vector<Relocation> relocations;
  std::vector<std::uint32_t> registers;  ///< For a parameter in `StateSpace::reg`, its register for each element.
  Position position;
};

struct Label {
  std::string name;
  std::uint32_t instruction = 0;  ///< The one that follows it, or `Function::body.size()` at the end.
};

/// `.callprototype`.
struct Prototype {
  std::vector<Variable> results;
  std::vector<Variable> parameters;
};

/// `.pragma`.
struct Pragma {
  std::string text;
  std::optional<std::uint32_t> instruction;  ///< The one that follows it, unless it stands before the body.
};

using Extent = std::array<std::uint32_t, 3>;

/// The directives between a kernel's parameters and its body. Missing dimensions are 1.
struct LaunchBounds {
  std::optional<Extent> max_threads;       ///< `.maxntid`
  std::optional<Extent> required_threads;  ///< `.reqntid`
  std::optional<Extent> required_cluster;  ///< `.reqnctapercluster`
  std::optional<std::uint32_t> max_cluster_rank;
  std::optional<std::uint32_t> max_registers;
  std::optional<std::uint32_t> min_blocks_per_sm;
  bool explicit_cluster = false;
  bool blocks_are_clusters = false;
};

/// A kernel or a device function. Nested scopes are flattened, and a declaration and its definition are one entry.
struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;  ///< False for one that is only declared, such as `vprintf`.
  bool no_return = false;
  Linkage linkage = Linkage::internal;
  std::optional<std::uint32_t> alias_of;  ///< `.alias`. Operands already name the function that is meant.
  LaunchBounds bounds;

  /// The results, then the parameters, then the variables of every scope, the `.param` ones of call sites among them.
  std::vector<Variable> variables;
  std::uint32_t result_count = 0;
  std::uint32_t parameter_count = 0;

  std::vector<Register> registers;
  std::vector<Instruction> body;
  std::vector<Label> labels;
  std::vector<std::vector<std::uint32_t>> branch_targets;  ///< Each lists indices of `labels`.
  std::vector<std::vector<std::uint32_t>> call_targets;    ///< Each lists indices of `Module::functions`.
  std::vector<Prototype> prototypes;
  std::vector<Pragma> pragmas;
  Position position;
};

/// `.file`.
struct SourceFile {
  std::uint32_t number = 0;
  std::string path;
};

struct Module {
  int version = 0;         ///< 87 for `.version 8.7`.
  int target = 0;          ///< 90 for `.target sm_90a`.
  char target_suffix = 0;  ///< `a`, `f` or 0.
  bool debug = false;      ///< `.target ..., debug`, which `nvcc -G` writes.
  int address_size = 32;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<SourceFile> files;
  std::vector<std::string> pragmas;

  /// `kernel.cu:12`, or nothing if the place is not known.
  std::string describe(SourceLocation location) const;
};

/// The instruction as PTX, without its semicolon, for messages and traces.
std::string to_text(const Instruction& instruction, const Function& function, const Module& module);
std::string to_text(const Operand& operand, const Function& function, const Module& module);

}  // namespace ptxact::executor
