#include "dwarf.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <ptxact/executor/debugging.hpp>

#include "names.hpp"

namespace ptxact::debugger {
namespace {

using Kind = SourceType::Kind;

/// libdw reads ELF files alone, so this wraps the sections in one.
std::string elf_image(std::map<std::string, std::string> sections) {
  std::string& names = sections[".shstrtab"] = std::string(1, '\0');
  std::vector<Elf64_Shdr> headers(1);
  Elf64_Ehdr file{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                  .e_type = ET_EXEC,
                  .e_version = EV_CURRENT,
                  .e_ehsize = sizeof(Elf64_Ehdr),
                  .e_shentsize = sizeof(Elf64_Shdr)};
  for (const auto& [name, bytes] : sections) {
    if (&bytes == &names) file.e_shstrndx = static_cast<Elf64_Half>(headers.size());
    headers.push_back(
        {static_cast<Elf64_Word>(names.size()), Elf64_Word(&bytes == &names ? SHT_STRTAB : SHT_PROGBITS)});
    names.append(name).push_back('\0');
  }
  std::string image(sizeof file, '\0');
  auto header = headers.begin();
  for (const auto& [name, bytes] : sections) {
    ++header;
    header->sh_offset = image.size();
    header->sh_size = bytes.size();
    image.append(bytes).append(-bytes.size() % 8, '\0');
  }
  file.e_shoff = image.size();
  file.e_shnum = static_cast<Elf64_Half>(headers.size());
  image.append(reinterpret_cast<const char*>(headers.data()), headers.size() * sizeof(Elf64_Shdr));
  return image.replace(0, sizeof file, reinterpret_cast<const char*>(&file), sizeof file);
}

/// One entry of the tree. It has the attributes of the entries that it is an instance of, too.
struct Entry {
  mutable Dwarf_Die die{};

  int tag() const { return dwarf_tag(&die); }
  std::uint64_t offset() const { return dwarf_dieoffset(&die); }
  bool has(int name) const { return dwarf_hasattr_integrate(&die, name) != 0; }

  std::vector<Entry> children() const {
    std::vector<Entry> all;
    Entry child;
    for (int status = dwarf_child(&die, &child.die); status == 0; status = dwarf_siblingof(&child.die, &child.die))
      all.push_back(child);
    return all;
  }

  std::string text(int name) const {
    Dwarf_Attribute attribute;
    const char* const found = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
    return found != nullptr ? found : "";
  }
  std::string name() const { return demangled(text(DW_AT_name)); }

  std::uint64_t number(int name) const {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) == 0 ? value : 0;
  }

  std::uint64_t type() const {
    Dwarf_Attribute attribute;
    Entry found;
    return dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &found.die) ? found.offset() : 0;
  }

  std::vector<AddressRange> ranges() const {
    std::vector<AddressRange> all;
    Dwarf_Addr base = 0, first = 0, end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &first, &end)) > 0;)
      all.emplace_back(first, end);
    return all;
  }

  std::uint64_t member_offset() const {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    const bool is_known =
        dwarf_getlocation(dwarf_attr(&die, DW_AT_data_member_location, &attribute), &operations, &count) == 0;
    return is_known && count == 1 ? operations->number : 0;
  }
};

/// The number's bytes spell it, from the highest.
std::string register_name(std::uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

SourceType base_type(const Entry& entry) {
  SourceType type{Kind::integer, entry.name(), entry.number(DW_AT_byte_size)};
  const std::uint64_t encoding = entry.number(DW_AT_encoding);
  type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  if (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char) type.kind = Kind::character;
  if (encoding == DW_ATE_boolean) type.kind = Kind::boolean;
  if (encoding == DW_ATE_float) type.kind = type.size <= 8 ? Kind::floating : Kind::opaque;
  type.format = type.size == 8          ? Type::f64
                : type.size == 4        ? Type::f32
                : type.name == "__bf16" ? Type::bf16
                                        : Type::f16;
  return type;
}

}  // namespace

class Dwarf::Reader {
 public:
  Reader(const std::map<std::string, std::string>& sections, std::vector<std::string> symbols)
      : image_(elf_image(sections)), symbols_(std::move(symbols)) {
    elf_version(EV_CURRENT);
    elf_ = elf_memory(image_.data(), image_.size());
    dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
    Entry unit;
    for (Dwarf_CU* next = nullptr; dwarf_get_units(dwarf_, next, &next, nullptr, nullptr, &unit.die, nullptr) == 0;)
      index(unit, "", false);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    dwarf_end(dwarf_);
    elf_end(elf_);
  }

  const Scope* function_in(AddressRange range) {
    const auto found = functions_.lower_bound(range.first);
    if (found == functions_.end() || found->first >= range.second) return nullptr;
    if (!scopes_.contains(found->first)) scopes_[found->first] = scope_of(found->second);
    return &scopes_[found->first];
  }

  const SourceType& type_at(std::uint64_t offset) {
    Entry entry;
    if (offset == 0 || dwarf_offdie(dwarf_, offset, &entry.die) == nullptr) return *standard_type("void");
    const auto [known, is_new] = types_.try_emplace(offset);
    if (!is_new) return known->second;
    ++depth_;
    describe(entry, known->second);
    // Members come last, so that every type that leads back to a structure finds it with its name and size.
    while (depth_ == 1 && !lacking_members_.empty()) {
      const Entry structure = lacking_members_.back();
      lacking_members_.pop_back();
      add_members(structure, types_[structure.offset()]);
    }
    --depth_;
    return known->second;
  }

  std::vector<SourceVariable> globals;
  std::vector<std::pair<std::string, std::uint64_t>> named_types;
  std::vector<std::uint64_t> enumerations;

 private:
  void index(const Entry& parent, const std::string& prefix, bool is_in_function) {
    for (const Entry& entry : parent.children()) {
      const int tag = entry.tag();
      if (tag == DW_TAG_variable && !is_in_function) {
        globals.push_back(variable_of(entry));
        if (globals.back().name.find("::") == std::string::npos) globals.back().name.insert(0, prefix);
      } else if (tag == DW_TAG_enumeration_type) {
        enumerations.push_back(entry.offset());
      } else if (Dwarf_Addr start = 0; tag == DW_TAG_subprogram && dwarf_lowpc(&entry.die, &start) == 0) {
        functions_.emplace(start, entry);
      }
      const bool is_class = tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
      if ((is_class || tag == DW_TAG_typedef || tag == DW_TAG_enumeration_type) && !entry.has(DW_AT_declaration))
        named_types.emplace_back(prefix + entry.name(), entry.offset());
      if (is_class || tag == DW_TAG_namespace) index(entry, prefix + entry.name() + "::", is_in_function);
      if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) index(entry, "", true);
    }
  }

  Operation operation_of(const Dwarf_Op& operation) const {
    using enum Operation::Kind;
    constexpr int shift = executor::DebugData::symbol_shift;
    const std::uint64_t number = operation.number;
    if (operation.atom >= DW_OP_lit0 && operation.atom <= DW_OP_lit31)
      return {constant, "", static_cast<std::uint64_t>(operation.atom - DW_OP_lit0)};
    if (operation.atom >= DW_OP_const1u && operation.atom <= DW_OP_consts) return {constant, "", number};
    if (operation.atom == DW_OP_addr && (number >> shift) - 1 < symbols_.size())
      return {symbol, symbols_[(number >> shift) - 1], static_cast<std::uint32_t>(number)};
    switch (operation.atom) {
      case DW_OP_regx: return {reg, register_name(number)};
      case DW_OP_bregx: return {read, register_name(number), operation.number2};
      case DW_OP_plus_uconst: return {add, "", number};
      case DW_OP_deref: return {load};
      case DW_OP_stack_value: return {is_value};
      case DW_OP_piece: return {piece, "", number};
      default: return {unsupported, "", operation.atom};
    }
  }

  SourceVariable variable_of(const Entry& entry) const {
    SourceVariable variable{entry.name(), entry.type(), entry.tag() == DW_TAG_formal_parameter,
                            static_cast<std::uint32_t>(entry.number(DW_AT_decl_line))};
    Dwarf_Attribute attribute;
    if (entry.has(DW_AT_const_value)) {
      variable.homes.push_back(
          {{}, {{Operation::Kind::constant, "", entry.number(DW_AT_const_value)}, {Operation::Kind::is_value}}});
    }
    if (dwarf_attr_integrate(&entry.die, DW_AT_location, &attribute) == nullptr) return variable;
    Dwarf_Addr base = 0, first = 0, end = 0;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    for (std::ptrdiff_t next = 0;
         (next = dwarf_getlocations(&attribute, next, &base, &first, &end, &operations, &count)) > 0;) {
      Home& home = variable.homes.emplace_back();
      if (end != ~Dwarf_Addr{0}) home.range.emplace(first, end);
      for (const Dwarf_Op& operation : std::span(operations, count)) home.operations.push_back(operation_of(operation));
    }
    return variable;
  }

  Scope scope_of(const Entry& entry) const {
    Scope scope{.ranges = entry.ranges(),
                .line = static_cast<std::uint32_t>(entry.number(DW_AT_decl_line)),
                .result_type = entry.type(),
                .call_file = static_cast<std::uint32_t>(entry.number(DW_AT_call_file)),
                .call_line = static_cast<std::uint32_t>(entry.number(DW_AT_call_line))};
    for (const int name : {DW_AT_MIPS_linkage_name, DW_AT_linkage_name, DW_AT_name}) {
      if (scope.function.empty()) scope.function = entry.text(name);
    }
    for (const Entry& child : entry.children()) {
      const int tag = child.tag();
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) scope.variables.push_back(variable_of(child));
      if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) scope.inner.push_back(scope_of(child));
    }
    std::ranges::stable_sort(scope.variables, {},
                             [](const SourceVariable& one) { return one.is_parameter ? 0 : one.line; });
    return scope;
  }

  void describe(const Entry& entry, SourceType& type) {
    type = {Kind::opaque, entry.name(), entry.number(DW_AT_byte_size)};
    const auto wrap = [&](Kind kind, const char* before, const char* after) {
      const SourceType& target = type_at(entry.type());
      type = {.kind = kind, .name = before + target.name + after, .size = 8, .target = &target};
    };
    switch (entry.tag()) {
      case DW_TAG_base_type: type = base_type(entry); break;
      case DW_TAG_pointer_type: type = pointer_to(type_at(entry.type())); break;
      case DW_TAG_reference_type: wrap(Kind::reference, "", " &"); break;
      case DW_TAG_rvalue_reference_type: wrap(Kind::reference, "", " &&"); break;
      case DW_TAG_const_type:
        type_at(entry.type()).kind == Kind::pointer ? wrap(Kind::alias, "", " const") : wrap(Kind::alias, "const ", "");
        break;
      case DW_TAG_volatile_type: wrap(Kind::alias, "volatile ", ""); break;
      case DW_TAG_restrict_type: wrap(Kind::alias, "", ""); break;
      case DW_TAG_typedef: type = {.kind = Kind::alias, .name = entry.name(), .target = &type_at(entry.type())}; break;
      case DW_TAG_subroutine_type: type.name = type_at(entry.type()).name + " (...)"; break;
      case DW_TAG_array_type: type = array_type(entry); break;
      case DW_TAG_enumeration_type:
        type.kind = Kind::enumeration;
        type.is_signed = entry.type() == 0 || type_at(entry.type()).plain().is_signed;
        for (const Entry& child : entry.children())
          type.enumerators.emplace_back(child.name(), child.number(DW_AT_const_value));
        break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
        if (entry.has(DW_AT_declaration)) break;
        type.kind = Kind::structure;
        recognise_narrow_floats(type);
        if (type.kind == Kind::structure && type.members.empty()) lacking_members_.push_back(entry);
        break;
      default: break;
    }
    if (type.name.empty()) type.name = "{...}";
  }

  SourceType array_type(const Entry& entry) {
    const SourceType* type = &type_at(entry.type());
    const std::vector<Entry> bounds = entry.children();
    for (std::size_t i = bounds.size(); i-- > 0;) {
      const bool has_last = bounds[i].has(DW_AT_upper_bound);
      type = &array_of(*type, has_last ? bounds[i].number(DW_AT_upper_bound) + 1 : bounds[i].number(DW_AT_count));
    }
    return *type;
  }

  void add_members(const Entry& structure, SourceType& type) {
    for (const Entry& entry : structure.children()) {
      const bool is_member = entry.tag() == DW_TAG_member && !entry.has(DW_AT_declaration);
      if (!is_member && entry.tag() != DW_TAG_inheritance) continue;
      Member member{entry.name(), &type_at(entry.type()), entry.member_offset()};
      // nvcc writes a base class as a member with such a name.
      member.is_base = !is_member || member.name.starts_with("__b_");
      if (member.is_base) member.name.clear();
      member.bits = static_cast<int>(entry.number(DW_AT_bit_size));
      if (member.bits != 0) {
        // DWARF 2 counts from the highest bit of the field's word, and the count may be negative.
        const std::uint64_t size =
            entry.has(DW_AT_byte_size) ? entry.number(DW_AT_byte_size) : member.type->plain().size;
        const std::uint64_t first = entry.has(DW_AT_data_bit_offset)
                                        ? entry.number(DW_AT_data_bit_offset)
                                        : 8 * (member.offset + size) - entry.number(DW_AT_bit_offset) - member.bits;
        member.offset = first / 8;
        member.first_bit = static_cast<int>(first % 8);
      }
      type.members.push_back(std::move(member));
    }
  }

  std::string image_;
  std::vector<std::string> symbols_;
  Elf* elf_ = nullptr;
  ::Dwarf* dwarf_ = nullptr;
  /// By their first addresses.
  std::map<std::uint32_t, Entry> functions_;
  std::map<std::uint32_t, Scope> scopes_;
  std::map<std::uint64_t, SourceType> types_;
  std::vector<Entry> lacking_members_;
  int depth_ = 0;
};

const Scope* Scope::inner_at(std::uint32_t address) const {
  const auto holds = [&](AddressRange range) { return address >= range.first && address < range.second; };
  const auto found =
      std::ranges::find_if(inner, [&](const Scope& one) { return std::ranges::any_of(one.ranges, holds); });
  return found == inner.end() ? nullptr : &*found;
}

Dwarf::Dwarf(const std::map<std::string, std::string>& sections, std::vector<std::string> symbols)
    : reader_(std::make_unique<Reader>(sections, std::move(symbols))) {}

Dwarf::~Dwarf() = default;

const Scope* Dwarf::function_in(AddressRange range) { return reader_->function_in(range); }

const std::vector<SourceVariable>& Dwarf::globals() const { return reader_->globals; }

const SourceType& Dwarf::type_at(std::uint64_t offset) { return reader_->type_at(offset); }

const SourceType* Dwarf::find_type(std::string_view name) {
  for (const auto& [whole, offset] : reader_->named_types) {
    if (names_entity(name, whole)) return &type_at(offset);
  }
  return nullptr;
}

std::optional<std::pair<const SourceType*, std::int64_t>> Dwarf::find_enumerator(std::string_view name) {
  for (const std::uint64_t offset : reader_->enumerations) {
    const SourceType& type = type_at(offset);
    for (const auto& [own, value] : type.enumerators) {
      if (names_entity(name, type.name + "::" + own)) return std::pair(&type, value);
    }
  }
  return std::nullopt;
}

}  // namespace ptxact::debugger
