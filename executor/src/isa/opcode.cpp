#include "opcode.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <unordered_map>
#include <utility>

namespace ptxact::executor {
namespace {

using Words = std::vector<std::string_view>;

constexpr Traits plain;
constexpr Traits pure{.is_pure = true};
constexpr Traits atomic{.order = MemoryOrder::relaxed};
constexpr Traits async_store{.queue = Queue::bulk_copies};
constexpr Traits joins(Queue queue) {
  return {.queue = queue, .proxy = queue == Queue::copies ? Proxy::generic : Proxy::async};
}
constexpr Traits commits(Queue queue) { return {.queue = queue, .commits = true}; }
constexpr Traits waits(Queue queue) { return {.queue = queue, .waits = true}; }
constexpr Traits drains(Queue queue) { return {.queue = queue, .commits = true, .waits = true}; }

struct Row {
  Mnemonic mnemonic;
  std::string_view syntax;
  std::string_view operands;
  Traits traits;
  std::string_view needs;
};

#define PTXACT_ROW(mnemonic, syntax, operands, traits, needs, lower) \
  {Mnemonic::mnemonic, syntax, operands, traits, needs},
constexpr Row rows[] = {PTXACT_INSTRUCTIONS(PTXACT_ROW)};
#undef PTXACT_ROW

template <class Meant>
using Meanings = std::initializer_list<std::pair<std::string_view, Meant>>;

const Meanings<Space> spaces{{"global", Space::global},           {"shared|shared::cta", Space::shared},
                             {"shared::cluster", Space::cluster}, {"local|param::func", Space::local},
                             {"const", Space::constant},          {"param|param::entry", Space::parameter}};
const Meanings<MemoryOrder> orders{{"weak", MemoryOrder::weak},       {"relaxed|volatile", MemoryOrder::relaxed},
                                   {"acquire", MemoryOrder::acquire}, {"release", MemoryOrder::release},
                                   {"acq_rel", MemoryOrder::acq_rel}, {"sc", MemoryOrder::sc}};
const Meanings<Scope> scopes{
    {"cta", Scope::cta}, {"cluster", Scope::cluster}, {"gpu|gl", Scope::gpu}, {"sys", Scope::sys}};
const Meanings<Proxy> proxies{
    {"async|async::generic", Proxy::async}, {"alias", Proxy::alias}, {"tensormap::generic", Proxy::tensormap}};
const Meanings<std::size_t> vector_sizes{{"v2", 2}, {"v4", 4}, {"v8", 8}};
const Meanings<Combining> combinings{
    {"add", Combining::add},   {"min", Combining::min},     {"max", Combining::max},   {"inc", Combining::inc},
    {"dec", Combining::dec},   {"and", Combining::bit_and}, {"or", Combining::bit_or}, {"xor", Combining::bit_xor},
    {"exch", Combining::exch}, {"cas", Combining::cas}};

/// Takes the text up to the separator.
std::string_view next_part(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

bool is_among(std::string_view choices, std::string_view word) {
  while (!choices.empty()) {
    if (next_part(choices, '|') == word) return true;
  }
  return false;
}

/// Removes the first word that is one of the choices.
bool take(Words& words, std::string_view choices) {
  const auto found = std::ranges::find_if(words, [&](std::string_view word) { return is_among(choices, word); });
  if (found == words.end()) return false;
  words.erase(found);
  return true;
}

template <class Meant>
void take(Words& words, Meanings<Meant> meanings, Meant& field) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    for (const auto& [choices, meant] : meanings) {
      if (!is_among(choices, *word)) continue;
      field = meant;
      words.erase(word);
      return;
    }
  }
}

bool names_field(std::string_view word) { return is_among("SPACE|ORDER|CACHE|TYPE|COMBINE", word); }

/// If the opcode fits the syntax, the modifiers that are left.
std::optional<Words> match(std::string_view syntax, std::string_view name, const Words& modifiers) {
  const std::string_view names = next_part(syntax, ' ');
  if (names != "*" && !is_among(names, name)) return std::nullopt;
  Words left = modifiers;
  while (!syntax.empty()) {
    const std::string_view word = next_part(syntax, ' ');
    if (!names_field(word) && !take(left, word)) return std::nullopt;
  }
  return left;
}

void read_fields(std::string_view syntax, Opcode& opcode) {
  Words& words = opcode.options;
  for (Space* space = &opcode.space; !syntax.empty();) {
    const std::string_view field = next_part(syntax, ' ');
    if (field == "SPACE") {
      opcode.is_of_entry |= opcode.has_option("param::entry");
      take(words, spaces, *std::exchange(space, &opcode.source_space));
    } else if (field == "ORDER") {
      take(words, "mmio");
      take(words, orders, opcode.order);
      take(words, scopes, opcode.scope);
      std::erase_if(words, [](std::string_view word) { return word.starts_with("L1::") || word.starts_with("L2::"); });
    } else if (field == "CACHE") {
      opcode.skips_first_cache = take(words, "cg|cv|wt");
      opcode.is_read_only = take(words, "nc|proxy::readonly");
      take(words, "ca|cs|lu|wb");
      take(words, "unified");
    } else if (field == "TYPE") {
      take(words, opcode.type_name);
      take(words, vector_sizes, opcode.vector_size);
    } else if (field == "COMBINE") {
      take(words, combinings, opcode.combining);
    }
  }
  if (opcode.mnemonic == Mnemonic::fence_proxy) take(words, proxies, opcode.proxy);
}

void raise(Target& target, Target least) {
  target = {std::max(target.sm, least.sm), target.family_specific || least.family_specific,
            target.architecture_specific || least.architecture_specific, 0,
            target.carries_forward || least.carries_forward};
}

/// By `sm_90a 8.0`, or either half of that.
void raise(Requirement& needs, std::string_view text) {
  while (!text.empty()) {
    const std::string_view word = next_part(text, ' ');
    const bool is_target = word.starts_with("sm_");
    int number = 0;
    std::from_chars(word.data() + (is_target ? 3 : 0), word.data() + word.size(), number);
    if (is_target) raise(needs.target, {number, word.ends_with('f'), word.ends_with('a')});
    if (!is_target) needs.version = std::max(needs.version, 10 * number + (word.back() - '0'));
  }
}

void find_forms(Opcode& opcode) {
  opcode.form = find_form(opcode.text);
  // Below sm_80 the catalogue names the oldest chip whose bits it knows, and ptxas may take an older target.
  if (opcode.form && opcode.form->lowest_target.sm >= 80) raise(opcode.needs.target, opcode.form->lowest_target);
  if (opcode.form) opcode.needs.version = std::max(opcode.needs.version, opcode.form->lowest_target.isa);
  if (opcode.mnemonic != Mnemonic::mma) return;
  if (const auto product = find_tensor_form(opcode.text)) raise(opcode.needs.target, {product->chips.lowest});
}

void decode(Opcode& opcode) {
  std::string_view rest = opcode.text;
  opcode.name = next_part(rest, '.');
  Words modifiers;
  while (!rest.empty()) modifiers.push_back(next_part(rest, '.'));
  for (const std::string_view word : modifiers) {
    const std::optional<DataType> type = opcode.type_name.empty() ? type_named(word) : std::nullopt;
    if (type) std::tie(opcode.type_name, opcode.type) = std::pair(word, *type);
    opcode.is_aligned |= word == "aligned";
  }
  opcode.is_aligned |= opcode.name == "bar";
  opcode.numeric = numeric_of(modifiers);
  for (const Row& row : rows) {
    opcode.is_in_isa |= is_among(row.syntax.substr(0, row.syntax.find(' ')), opcode.name);
    std::optional<Words> left = match(row.syntax, opcode.name, modifiers);
    if (!left) continue;
    static_cast<Traits&>(opcode) = row.traits;
    opcode.mnemonic = row.mnemonic;
    opcode.operands = row.operands;
    opcode.options = *std::move(left);
    read_fields(row.syntax, opcode);
    raise(opcode.needs, row.needs);
    for (const auto& [syntax, needs] : later_modifiers) {
      if (match(syntax, opcode.name, modifiers)) raise(opcode.needs, needs);
    }
    return find_forms(opcode);
  }
}

/// The row's operands, less a result that is left out.
std::string_view roles_in(const Instruction& instruction) {
  const std::string_view roles = instruction.decoded->operands;
  if (!roles.starts_with('D') || instruction.operands.empty()) return roles;
  const Operand& first = instruction.operands[0];
  const bool is_result = roles[1] == 'a' ? !first.is(Operand::Kind::address) : first.is(Operand::Kind::list);
  return roles.substr(is_result ? 0 : 1);
}

}  // namespace

bool Opcode::has_option(std::string_view word) const { return std::ranges::find(options, word) != options.end(); }

std::shared_ptr<const Opcode> decode_opcode(std::string_view text) {
  constexpr std::size_t most_kept = 1 << 14;
  static std::mutex mutex;
  // It is never destroyed, since a program may launch kernels while it exits.
  static auto& known = *new std::unordered_map<std::string_view, std::shared_ptr<const Opcode>>;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(text); found != known.end()) return found->second;
  if (known.size() == most_kept) known.clear();
  const auto opcode = std::make_shared<Opcode>();
  opcode->text = text;
  decode(*opcode);
  return known[opcode->text] = opcode;
}

std::size_t fixed_operand_count(const Instruction& instruction) {
  const std::string_view roles = roles_in(instruction);
  return roles.size() - (roles.ends_with('*') ? 1 : 0);
}

OperandRole role_of(const Instruction& instruction, std::size_t operand) {
  switch (operand < fixed_operand_count(instruction) ? roles_in(instruction)[operand] : '*') {
    case 'd':
    case 'D': return OperandRole::result;
    case 'u': return OperandRole::updated;
    case 'a': return OperandRole::address;
    case 'l': return OperandRole::target;
    case 's': return OperandRole::source;
    default:
      return instruction.operands[operand].is(Operand::Kind::address) ? OperandRole::address : OperandRole::source;
  }
}

std::optional<DataType> type_named(std::string_view word) {
  using enum DataType::Kind;
  static const std::map<std::string_view, DataType> types{{"pred", predicate_type},
                                                          {"b8", {bits, 8}},
                                                          {"b16", {bits, 16}},
                                                          {"b32", {bits, 32}},
                                                          {"b64", {bits, 64}},
                                                          {"b128", {bits, 128}},
                                                          {"u8", {unsigned_integer, 8}},
                                                          {"u16", {unsigned_integer, 16}},
                                                          {"u32", {unsigned_integer, 32}},
                                                          {"u64", {unsigned_integer, 64}},
                                                          {"s8", {signed_integer, 8}},
                                                          {"s16", {signed_integer, 16}},
                                                          {"s32", {signed_integer, 32}},
                                                          {"s64", {signed_integer, 64}},
                                                          {"f16", {bits, 16}},
                                                          {"bf16", {bits, 16}},
                                                          {"f16x2", {bits, 32}},
                                                          {"bf16x2", {bits, 32}},
                                                          {"f32", {floating, 32}},
                                                          {"f64", {floating, 64}}};
  const auto found = types.find(word);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

std::string_view name_of(Space space) {
  switch (space) {
    case Space::generic: return "generic";
    case Space::global: return "global";
    case Space::shared:
    case Space::cluster: return "shared";
    case Space::local: return "local";
    case Space::constant: return "constant";
    case Space::parameter: return "parameter";
  }
  return {};
}

std::string_view name_of(Combining combining) {
  const auto* const found = std::ranges::find(combinings, combining, [](const auto& entry) { return entry.second; });
  return found == combinings.end() ? "" : found->first;
}

}  // namespace ptxact::executor
