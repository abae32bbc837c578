#include "function_map.hpp"

#include <algorithm>

#include "names.hpp"

namespace ptxact::debugger {
namespace {

using executor::Operand;
using Row = executor::DebugData::Row;

/// Visits each instruction that can be reached from `work`, and goes on from those for which `visit` says so.
void flood(const std::vector<std::vector<std::uint32_t>>& edges, std::vector<std::uint32_t> work,
           const std::function<bool(std::uint32_t)>& visit) {
  std::vector<bool> seen(edges.size());
  while (!work.empty()) {
    const std::uint32_t at = work.back();
    work.pop_back();
    if (at >= edges.size() || seen[at]) continue;
    seen[at] = true;
    if (visit(at)) work.insert(work.end(), edges[at].begin(), edges[at].end());
  }
}

/// Visits the index of each operand of that kind, however deep it lies.
void for_each(const std::vector<Operand>& operands, Operand::Kind kind,
              const std::function<void(std::uint32_t)>& visit) {
  for (const Operand& operand : operands) {
    if (operand.is(kind)) visit(operand.index);
    for_each(operand.elements, kind, visit);
  }
}

}  // namespace

std::set<std::string> registers_named_in(const Scope& scope) {
  std::set<std::string> names;
  for (const SourceVariable& variable : scope.variables) {
    for (const Home& home : variable.homes) {
      for (const Operation& operation : home.operations) {
        if (operation.kind == Operation::Kind::reg || operation.kind == Operation::Kind::read)
          names.insert(operation.name);
      }
    }
  }
  for (const Scope& inner : scope.inner) names.merge(registers_named_in(inner));
  return names;
}

AddressRange addresses_of(const executor::Function& function) {
  AddressRange range{function.position.line, function.position.line};
  for (const executor::Instruction& instruction : function.body)
    range.second = std::max(range.second, instruction.position.line + 1);
  return range;
}

FunctionMap::FunctionMap(const executor::DebuggedKernel& kernel, std::size_t index, ModuleMap& module)
    : module_(*kernel.functions()[index].module),
      function_(*kernel.functions()[index].function),
      module_map_(module),
      own_{.symbol = function_.name, .scope = module.dwarf.function_in(addresses_of(function_))} {
  const auto note_if_shared = [&](const executor::Variable& variable) {
    if (variable.space == executor::StateSpace::shared) shared_symbols_.insert(variable.name);
  };
  std::ranges::for_each(function_.variables, note_if_shared);
  for (const executor::Instruction& instruction : function_.body) {
    texts_.push_back(kernel.text_of(index, instruction));
    for_each(instruction.operands, Operand::Kind::module_variable,
             [&](std::uint32_t i) { note_if_shared(module_.variables[i]); });
  }
  for (std::uint32_t i = 0; i < function_.registers.size(); ++i)
    register_named_.emplace(function_.registers[i].name, i);
  find_origins();
  find_flow();
}

void FunctionMap::find_origins() {
  const std::vector<Row>& rows = module_map_.rows;
  const AddressRange range = addresses_of(function_);
  const bool dwarf_has_calls = own_.scope != nullptr && (module_.debug || !own_.scope->inner.empty());
  Origin last{&own_};
  for (std::uint32_t i = 0; i < function_.body.size(); ++i) {
    const auto after = std::ranges::upper_bound(rows, address(i), {}, &Row::address);
    const Row* const row = after != rows.begin() && after[-1].address >= range.first ? &after[-1] : nullptr;
    last.is_statement = false;
    if (row != nullptr && row->source.line != 0) {
      // The code that stores the arguments has the heading's line, and no column.
      const bool is_prologue = !has_lines_ && row->source.column == 0 && module_.debug;
      last = {dwarf_has_calls ? instance_by_dwarf(address(i)) : instance_by_rows(*row),
              {row->source.file, row->source.line},
              !is_prologue};
      has_lines_ |= last.is_statement;
    }
    origins_.push_back(last);
  }
  if (module_.debug) forget_stray_lines();
  // What comes before the first line belongs to it.
  const auto first = std::ranges::find_if(origins_, [](const Origin& origin) { return origin.source.line != 0; });
  if (first != origins_.end()) std::fill(origins_.begin(), first, Origin{first->instance, first->source});
}

/// nvcc leaves a few instructions of an inlined call outside its range. Their lines are not this function's.
void FunctionMap::forget_stray_lines() {
  std::set<std::uint32_t> inlined_files;
  for (const Origin& origin : origins_) {
    if (origin.instance != &own_) inlined_files.insert(origin.source.file);
  }
  for (std::size_t i = 1; i < origins_.size() && origins_.front().instance == &own_; ++i) {
    const SourceLine heading = origins_.front().source;
    const SourceLine source = origins_[i].source;
    const bool is_elsewhere = source.file != heading.file || source.line < heading.line;
    if (heading.line != 0 && origins_[i].instance == &own_ && is_elsewhere && inlined_files.contains(source.file))
      origins_[i] = {origins_[i - 1].instance, origins_[i - 1].source};
  }
}

const Instance* FunctionMap::instance_of(const Instance& wanted, std::uint32_t column) {
  return &inlined_.try_emplace({wanted.caller, wanted.scope, wanted.call, column, wanted.symbol}, wanted).first->second;
}

const Instance* FunctionMap::instance_by_dwarf(std::uint32_t address) {
  const Instance* instance = &own_;
  for (const Scope* scope = own_.scope->inner_at(address); scope != nullptr; scope = scope->inner_at(address)) {
    if (scope->function.empty()) continue;
    // Older releases of Triton give every inlined function the kernel's name.
    const std::string symbol = function_.is_kernel && scope->function == own_.symbol ? "??" : scope->function;
    instance = instance_of({instance, {scope->call_file, scope->call_line}, symbol, scope}, 0);
  }
  return instance;
}

const Instance* FunctionMap::instance_by_rows(const Row& row) {
  if (!row.call) return &own_;
  const Row& call = module_map_.rows[*row.call];
  return instance_of({instance_by_rows(call), {call.source.file, call.source.line}, row.inlined_name},
                     call.source.column);
}

void FunctionMap::find_flow() {
  const std::size_t count = function_.body.size();
  successors_.resize(count);
  predecessors_.resize(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    const executor::Instruction& instruction = function_.body[i];
    std::vector<std::uint32_t>& next = successors_[i];
    for (const Operand& operand : instruction.operands) {
      if (operand.is(Operand::Kind::label)) next.push_back(function_.labels[operand.index].instruction);
      if (!operand.is(Operand::Kind::branch_targets)) continue;
      for (const std::uint32_t label : function_.branch_targets[operand.index])
        next.push_back(function_.labels[label].instruction);
    }
    const bool leaves = texts_[i].starts_with("ret") || texts_[i].starts_with("exit") || texts_[i].starts_with("trap");
    if (instruction.guard || (next.empty() && !leaves)) next.push_back(i + 1);
    std::erase(next, count);
    for (const std::uint32_t successor : next) predecessors_[successor].push_back(i);
  }
}

bool FunctionMap::may_end(std::uint32_t instruction) const {
  const auto is_return = [&](std::uint32_t at) {
    return function_.is_kernel && (texts_[at].ends_with("ret") || successors_[at].empty());
  };
  return texts_[instruction].ends_with("exit") || is_return(instruction) ||
         std::ranges::any_of(successors_[instruction], is_return);
}

std::string FunctionMap::why_no_variables() const {
  if (!module_.debug) return "This code was not built with -G, so it has no variables: try `info registers`.";
  if (!module_map_.rows.empty()) return "";
  return "This code was built as machine code alone, which has no lines or variables: build it with -arch=sm_" +
         std::to_string(module_.target) + ".";
}

const std::string& FunctionMap::path(SourceLine source) const {
  static const std::string none;
  const auto found = std::ranges::find(module_.files, source.file, &executor::SourceFile::number);
  return found == module_.files.end() || source.line == 0 ? none : found->path;
}

bool FunctionMap::is_in_toolkit(SourceLine source) {
  const auto [known, is_new] = is_toolkit_file_.try_emplace(source.file);
  if (is_new) known->second = is_toolkit_header(path(source));
  return known->second;
}

std::optional<Site> FunctionMap::site_on(std::uint32_t instruction, SourceLine source) const {
  const Origin& origin = origins_[instruction];
  std::optional<Site> site;
  SourceLine at = origin.source;
  for (const Instance* one = origin.instance; origin.is_statement && one != nullptr;
       at = one->call, one = one->caller) {
    if (at == source) site = {instruction, one, at};
  }
  return site;
}

/// A line with no code stands for the next that has some, but only within a function.
std::optional<SourceLine> FunctionMap::line_with_code(SourceLine wanted) const {
  std::uint32_t next = ~0U;
  for (const Row& row : module_map_.rows) {
    const bool is_heading = module_.debug && row.source.column == 0;
    if (row.source.file == wanted.file && row.source.line >= wanted.line && !is_heading)
      next = std::min(next, row.source.line);
  }
  std::map<const Instance*, std::uint32_t> lowest;
  std::set<const Instance*> having_next;
  for (const Origin& origin : origins_) {
    SourceLine at = origin.source;
    for (const Instance* one = origin.instance; one != nullptr; at = one->call, one = one->caller) {
      if (at == wanted && origin.is_statement) return wanted;
      if (at.file != wanted.file || at.line == 0) continue;
      std::uint32_t& low = lowest.try_emplace(one, at.line).first->second;
      low = std::min(low, at.line);
      if (at.line == next) having_next.insert(one);
    }
  }
  const auto begins_before = [&](const Instance* one) {
    const bool is_declared_before = one->scope != nullptr && one->scope->line != 0 && one->scope->line <= wanted.line;
    return is_declared_before || lowest[one] <= wanted.line;
  };
  return std::ranges::any_of(having_next, begins_before) ? std::optional(SourceLine{wanted.file, next}) : std::nullopt;
}

std::vector<Site> FunctionMap::sites_at(const std::set<std::uint32_t>& files, std::uint32_t line) const {
  std::map<std::uint32_t, Site> sites;
  for (const std::uint32_t file : files) {
    const std::optional<SourceLine> source = line_with_code({file, line});
    if (!source) continue;
    std::vector<std::optional<Site>> on_line;
    std::set<const Instance*> instances;
    for (std::uint32_t i = 0; i < origins_.size(); ++i) {
      if (const std::optional<Site>& site = on_line.emplace_back(site_on(i, *source))) instances.insert(site->instance);
    }
    // A thread stops at the first of the line's instructions that it comes to.
    const auto add_first_from = [&](std::uint32_t start, std::uint32_t last) {
      for (const Instance* const instance : instances) {
        flood(successors_, {start}, [&](std::uint32_t at) {
          if (at < start || at > last) return false;
          const std::optional<Site>& site = on_line[at];
          if (site && site->instance == instance) sites.emplace(at, *site);
          return !site || site->instance != instance;
        });
      }
    };
    add_first_from(0, ~0U);
    // An optimiser moves parts of a line out of its loop, so each loop is searched too.
    for (std::uint32_t i = 0; i < successors_.size() && !module_.debug; ++i) {
      for (const std::uint32_t target : successors_[i]) {
        if (target <= i) add_first_from(target, i);
      }
    }
  }
  std::vector<Site> all;
  all.reserve(sites.size());
  for (const auto& [instruction, site] : sites) all.push_back(site);
  return all;
}

std::vector<Site> FunctionMap::entries_of(const std::function<bool(const std::string&)>& is_wanted) const {
  std::vector<Site> sites;
  std::set<const Instance*> seen;
  for (std::uint32_t i = 0; i < origins_.size(); ++i) {
    // Every thread must pass the function's own entry, so it comes no later than the first branch.
    const bool must_be_entry = !has_lines_ || successors_[i] != std::vector{i + 1};
    SourceLine at = origins_[i].source;
    for (const Instance* one = origins_[i].instance; one != nullptr; at = one->call, one = one->caller) {
      const bool is_entry = origins_[i].is_statement || (one == &own_ && must_be_entry);
      if (is_entry && seen.insert(one).second && is_wanted(one->symbol)) sites.push_back({i, one, at});
    }
  }
  return sites;
}

std::optional<std::uint32_t> FunctionMap::find_register(const std::string& name) const {
  const auto found = register_named_.find(name);
  return found == register_named_.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<std::uint32_t>& FunctionMap::users_of(std::uint32_t reg) {
  if (users_.empty()) {
    users_.resize(function_.registers.size());
    for (std::uint32_t i = 0; i < function_.body.size(); ++i) {
      for_each(function_.body[i].operands, Operand::Kind::reg, [&](std::uint32_t used) { users_[used].push_back(i); });
    }
  }
  return users_[reg];
}

bool FunctionMap::may_be_written(std::uint32_t reg, std::uint32_t instruction) {
  const std::vector<std::uint32_t>& users = users_of(reg);
  bool is_found = std::ranges::any_of(function_.variables, [&](const executor::Variable& parameter) {
    return std::ranges::count(parameter.registers, reg) != 0;
  });
  // Nothing reads a register before something has written it, so any use will do.
  flood(predecessors_, predecessors_[instruction], [&](std::uint32_t at) {
    is_found = is_found || std::ranges::binary_search(users, at);
    return !is_found;
  });
  return is_found;
}

FunctionMap::Whereabouts FunctionMap::whereabouts(const SourceVariable& variable, std::uint32_t instruction) {
  const auto [known, is_new] = whereabouts_.try_emplace({&variable, instruction});
  if (!is_new) return known->second;
  Whereabouts& found = known->second = search_homes(variable, instruction);
  if (found.home != nullptr && found.home->operations.size() == 1) {
    const std::optional<std::uint32_t> reg = find_register(found.home->operations.front().name);
    if (reg && !may_be_written(*reg, instruction)) found = {nullptr, true};
  }
  return found;
}

/// nvcc ends each range of a list where the next begins in the text, so an `else` is said to have the register of its
/// `if`. Only the starts can be trusted. This looks for the last one on each path that leads to the instruction.
FunctionMap::Whereabouts FunctionMap::search_homes(const SourceVariable& variable, std::uint32_t instruction) const {
  std::map<std::uint32_t, const Home*> starts;
  bool is_covered = false;
  for (const Home& home : variable.homes) {
    if (!home.range) return {&home};
    const auto [low, high] = *home.range;
    const auto first = std::ranges::lower_bound(function_.body, low, {},
                                                [](const executor::Instruction& one) { return one.position.line; });
    starts[first - function_.body.begin()] = &home;
    // Neighbouring ranges of one register are merged. Each write to it within them stands for a start that was lost.
    const std::optional<std::uint32_t> reg =
        home.operations.size() == 1 ? find_register(home.operations[0].name) : std::nullopt;
    for (auto at = first; reg && at != function_.body.end() && at->position.line < high; ++at) {
      if (!at->operands.empty() && at->operands[0].is(Operand::Kind::reg) && at->operands[0].index == *reg &&
          at->operands.size() > 1)
        starts.try_emplace(at - function_.body.begin() + 1, &home);
    }
    is_covered |= address(instruction) >= low && address(instruction) < high;
  }
  const Home* home = nullptr;
  bool paths_agree = true;
  flood(predecessors_, {instruction}, [&](std::uint32_t at) {
    const auto start = starts.find(at);
    if (start == starts.end()) return true;
    paths_agree &= home == nullptr || home->operations == start->second->operations;
    home = start->second;
    return false;
  });
  if (home == nullptr) return {nullptr, !variable.homes.empty()};
  return {is_covered && paths_agree ? home : nullptr};
}

}  // namespace ptxact::debugger
