// NVIDIA does not document the notes or the header's flags. Tests compare what we read with each toolkit's output.
#include "cubin.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

#include "bytes.hpp"
#include "options.hpp"

namespace ptxact::executor::assembler {
namespace {

/// The start of a `.note.nv.tkinfo`. The last four are places among the strings that follow.
struct ToolNote {
  std::uint32_t version;
  std::uint32_t file;
  std::uint32_t tool;
  std::uint32_t banner;
  std::uint32_t build;
  std::uint32_t options;
};

/// One entry of `.nv.info`.
struct Attribute {
  static constexpr std::uint8_t has_size = 4;
  static constexpr std::uint8_t register_count = 0x2F;

  std::uint8_t format;
  std::uint8_t kind;
  std::uint16_t size;
};

constexpr std::uint64_t padded(std::uint64_t size) { return (size + 3) / 4 * 4; }

}  // namespace

CodeHash hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Cubin::Cubin(std::string_view bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(bytes, 0, "the cubin's header")) {
  const auto section = [&](std::uint64_t index) {
    return read<Elf64_Shdr>(bytes, header_.e_shoff + index * sizeof(Elf64_Shdr), "a section's header");
  };
  const std::uint64_t count = header_.e_shnum != 0 || header_.e_shoff == 0 ? header_.e_shnum : section(0).sh_size;
  while (sections_.size() < count) sections_.push_back(section(sections_.size()));
}

std::size_t Cubin::size() const {
  std::size_t size = std::max({header_.e_shoff + sections_.size() * sizeof(Elf64_Shdr),
                               header_.e_phoff + header_.e_phnum * sizeof(Elf64_Phdr), sizeof header_});
  for (const Elf64_Shdr& section : sections_) {
    // NVIDIA's own section types include some that, like SHT_NOBITS, have a size and no bytes.
    const bool may_be_read =
        section.sh_type == SHT_PROGBITS || section.sh_type == SHT_STRTAB || section.sh_type == SHT_NOTE;
    if (may_be_read) size = std::max(size, section.sh_offset + section.sh_size);
  }
  return size;
}

std::string_view Cubin::name_of(const Elf64_Shdr& section) const {
  const std::size_t index = header_.e_shstrndx == SHN_XINDEX ? sections_[0].sh_link : header_.e_shstrndx;
  if (index >= sections_.size()) throw InputError("damaged GPU code: the cubin's sections have no names");
  const std::string_view names = contents_of(sections_[index]);
  return up_to_nul(names.substr(std::min<std::size_t>(section.sh_name, names.size())));
}

std::string_view Cubin::contents_of(const Elf64_Shdr& section) const {
  return slice(bytes_, section.sh_offset, section.sh_size, "a section");
}

std::vector<std::string_view> Cubin::contents_of(std::string_view prefix) const {
  std::vector<std::string_view> found;
  for (const Elf64_Shdr& section : sections_) {
    if (name_of(section).starts_with(prefix)) found.push_back(contents_of(section));
  }
  return found;
}

CodeHashes Cubin::code() const {
  CodeHashes hashes;
  for (const Elf64_Shdr& section : sections_) {
    const std::string_view name = name_of(section);
    if (name.starts_with(".text.") || (name.starts_with(".nv.constant2.") && section.sh_type == SHT_PROGBITS))
      hashes.emplace(name, hash_of(contents_of(section)));
  }
  return hashes;
}

std::map<std::string, std::uint32_t> Cubin::registers() const {
  std::map<std::string, std::uint32_t> counts;
  const auto symbols = std::ranges::find(sections_, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  const auto facts =
      std::ranges::find(sections_, ".nv.info", [&](const Elf64_Shdr& section) { return name_of(section); });
  if (symbols == sections_.end() || facts == sections_.end() || symbols->sh_link >= sections_.size()) return counts;
  const std::string_view names = contents_of(sections_[symbols->sh_link]);
  const std::string_view bytes = contents_of(*facts);
  for (std::uint64_t place = 0; place < bytes.size(); place += sizeof(Attribute)) {
    const auto attribute = read<Attribute>(bytes, place, "an attribute");
    if (attribute.format != Attribute::has_size) continue;
    if (attribute.kind == Attribute::register_count) {
      const auto [symbol, count] =
          read<std::array<std::uint32_t, 2>>(bytes, place + sizeof attribute, "a register count");
      const auto function = read<Elf64_Sym>(contents_of(*symbols), symbol * sizeof(Elf64_Sym), "a symbol");
      counts.emplace(up_to_nul(names.substr(std::min<std::size_t>(function.st_name, names.size()))), count);
    }
    place += attribute.size;
  }
  return counts;
}

std::vector<std::string_view> Cubin::notes_in(std::string_view prefix) const {
  std::vector<std::string_view> notes;
  for (const std::string_view section : contents_of(prefix)) {
    for (std::uint64_t place = 0; place < section.size();) {
      const auto note = read<Elf64_Nhdr>(section, place, "a note's header");
      place += sizeof note + padded(note.n_namesz);
      notes.push_back(slice(section, place, note.n_descsz, "a note"));
      place += padded(note.n_descsz);
    }
  }
  return notes;
}

bool Cubin::has_notes() const { return header_.e_ident[EI_ABIVERSION] >= 8; }

int Cubin::source_sm() const {
  if (!has_notes()) return static_cast<int>(header_.e_flags >> 16 & 0xFF);
  const std::vector<std::string_view> notes = notes_in(".note.nv.cu");
  return notes.empty() ? 0 : read<std::uint16_t>(notes.front(), 2, "the PTX's target");
}

Assembly Cubin::assembly() const {
  Assembly made{.registers = registers()};
  std::vector<std::string>& options = made.possible_options;
  if (has_notes()) {
    made.target = fmt::format("sm_{}", header_.e_flags >> 8 & 0xFF);
  } else {
    constexpr std::uint32_t one_chip = 0x800;
    made.target = fmt::format("sm_{}{}", header_.e_flags & 0xFF, (header_.e_flags & one_chip) != 0 ? "a" : "");
    if (header_.e_version >= 100)
      made.release = {static_cast<int>(header_.e_version / 10), static_cast<int>(header_.e_version % 10)};
  }
  for (const std::string_view bytes : notes_in(".note.nv.tkinfo")) {
    const auto note = read<ToolNote>(bytes, 0, "a tool's note");
    const auto text_at = [&](std::uint32_t place) {
      return up_to_nul(bytes.substr(std::min(sizeof note + place, bytes.size())));
    };
    if (text_at(note.tool) == "nvlink") continue;
    made.release = release_in(text_at(note.banner));
    made.target = Options(text_at(note.options)).value_of("-arch", "--gpu-name").value_or(made.target);
    if (std::ranges::count(options, text_at(note.options)) == 0) options.emplace_back(text_at(note.options));
  }
  if (options.size() == 1) {
    made.options = std::exchange(options, {}).front();
  } else {
    // A linked cubin has each file's options, but does not say whose they are.
    if (options.empty()) options = usual_options();
    made.code = code();
  }
  return made;
}

}  // namespace ptxact::executor::assembler
