#include <elf.h>
#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <memory>
#include <ptxact/executor/container.hpp>
#include <ptxact/executor/parser.hpp>
#include <tuple>

namespace ptxact::executor {
namespace {

constexpr std::string_view fat_binary_magic = "\x50\xed\x55\xba";
constexpr std::string_view cubin_magic = ELFMAG;

// NVIDIA does not document the fat binary. These layouts are observed, and a test compares them with cuobjdump.
struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t size;
  std::uint64_t entries_size;
};

struct Span32 {
  std::uint32_t offset;
  std::uint32_t size;
};

struct EntryHeader {
  static constexpr std::uint16_t ptx = 1, cubin = 2;
  static constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000, one_chip = 0x100000, one_family = 0x200000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t size;
  std::uint64_t payload_size;
  std::uint32_t packed_size;
  std::uint32_t flags_span_offset;
  std::uint32_t code_version;
  std::uint32_t sm;
  Span32 name;
  std::uint64_t properties;
  std::uint64_t unknown;
  std::uint64_t unpacked_size;
};

struct Entry {
  EntryHeader header;
  std::string_view assembler_flags;
  std::string_view payload;
};

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw InputError(fmt::format("damaged GPU code: {} takes {} bytes at offset {}, and there are only {} in all", what,
                                 size, offset, bytes.size()));
  }
  return bytes.substr(offset, size);
}

template <class T>
T read(std::string_view bytes, std::uint64_t offset, std::string_view what) {
  T value;
  std::ranges::copy(slice(bytes, offset, sizeof(T), what), reinterpret_cast<char*>(&value));
  return value;
}

std::string_view up_to_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

std::vector<Elf64_Shdr> section_headers(std::string_view cubin) {
  const auto header = read<Elf64_Ehdr>(cubin, 0, "the cubin's header");
  const auto section = [&](std::uint64_t index) {
    return read<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr), "a section's header");
  };
  const std::uint64_t count = header.e_shnum != 0 || header.e_shoff == 0 ? header.e_shnum : section(0).sh_size;
  std::vector<Elf64_Shdr> sections;
  while (sections.size() < count) sections.push_back(section(sections.size()));
  return sections;
}

std::vector<Entry> entries_of(std::string_view fat_binary) {
  const auto outer = read<FatHeader>(fat_binary, 0, "the fat binary's header");
  std::vector<Entry> entries;
  for (std::string_view rest = slice(fat_binary, outer.size, outer.entries_size, "the fat binary"); !rest.empty();) {
    const auto header = read<EntryHeader>(rest, 0, "an entry's header");
    if (header.size < sizeof header) throw InputError("damaged GPU code: an entry's header is too short");
    Entry entry{header, {}, slice(rest, header.size, header.payload_size, "an entry")};
    if (header.kind == EntryHeader::ptx && header.flags_span_offset != 0) {
      const std::string_view whole_header = rest.substr(0, header.size);
      const auto span = read<Span32>(whole_header, header.flags_span_offset, "the place of ptxas's options");
      entry.assembler_flags = slice(whole_header, span.offset, span.size, "ptxas's options");
    }
    entries.push_back(entry);
    rest.remove_prefix(header.size + header.payload_size);
  }
  return entries;
}

std::string from_lz4(std::string_view packed, std::size_t size) {
  constexpr std::size_t best_ratio = 255;
  if (packed.size() > limits::module_bytes) return {};
  std::string text(std::min(size, packed.size() * best_ratio), '\0');
  const int made =
      LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()), static_cast<int>(text.size()));
  text.resize(std::max(made, 0));
  return text;
}

/// In steps, so that a false size costs no memory.
std::string from_zstd(std::string_view packed, std::size_t size) {
  const std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream(ZSTD_createDStream(), ZSTD_freeDStream);
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  std::string text;
  while (text.size() <= size) {
    const std::size_t before = text.size();
    text.resize(before + ZSTD_DStreamOutSize());
    ZSTD_outBuffer output{text.data(), text.size(), before};
    const std::size_t status = ZSTD_decompressStream(stream.get(), &output, &input);
    text.resize(output.pos);
    if (status == 0) return text;
    if (ZSTD_isError(status) || output.pos == before) break;
  }
  return {};
}

/// Counts every byte that it unpacks, so that no container costs more than one module of the largest size.
class Unpacker {
 public:
  std::vector<PtxImage> from_entry(const Entry& entry) {
    if (entry.header.kind == EntryHeader::cubin) return from_cubin(payload_of(entry));
    if (entry.header.kind != EntryHeader::ptx) return {};
    std::string text = payload_of(entry);
    text.resize(up_to_nul(text).size());
    return {{std::move(text), spend(entry.assembler_flags)}};
  }

  std::vector<PtxImage> from_cubin(std::string_view cubin) {
    const std::vector<Elf64_Shdr> sections = section_headers(cubin);
    const auto contents = [&](const Elf64_Shdr& section) {
      return slice(cubin, section.sh_offset, section.sh_size, "a section");
    };
    if (sections.empty()) return {};
    std::size_t names_index = read<Elf64_Ehdr>(cubin, 0, "the cubin's header").e_shstrndx;
    if (names_index == SHN_XINDEX) names_index = sections[0].sh_link;
    if (names_index >= sections.size()) throw InputError("damaged GPU code: the cubin's sections have no names");
    const std::string_view names = contents(sections[names_index]);

    std::vector<PtxImage> images;
    std::string flags;
    for (const Elf64_Shdr& section : sections) {
      const std::string_view name = names.substr(std::min<std::size_t>(section.sh_name, names.size()));
      if (name.starts_with(".nv_debug_ptx_txt")) images.push_back({with_separator(contents(section), '\n'), {}});
      if (name.starts_with(".note.nv.tkinfo")) flags = with_separator(contents(section), ' ');
    }
    for (PtxImage& image : images) image.assembler_flags = spend(flags);
    return images;
  }

 private:
  void spend(std::uint64_t bytes) {
    if (bytes > allowance_) throw InputError("the GPU code unpacks to more than 1 GiB, which is the limit");
    allowance_ -= bytes;
  }

  std::string spend(std::string_view bytes) {
    spend(bytes.size());
    return std::string(bytes);
  }

  /// A cubin ends each line with a NUL.
  std::string with_separator(std::string_view lines, char separator) {
    std::string text = spend(lines);
    std::ranges::replace(text, '\0', separator);
    return text;
  }

  std::string payload_of(const Entry& entry) {
    const EntryHeader& header = entry.header;
    if ((header.properties & (EntryHeader::lz4 | EntryHeader::zstd)) == 0) return spend(entry.payload);
    spend(header.unpacked_size);
    const std::string_view packed = slice(entry.payload, 0, header.packed_size, "compressed code");
    const auto unpack = (header.properties & EntryHeader::zstd) != 0 ? from_zstd : from_lz4;
    std::string bytes = unpack(packed, header.unpacked_size);
    if (bytes.size() != header.unpacked_size) {
      throw InputError(fmt::format("damaged GPU code: the entry for sm_{} does not unpack to its {} bytes", header.sm,
                                   header.unpacked_size));
    }
    return bytes;
  }

  std::uint64_t allowance_ = limits::module_bytes;
};

bool runs_on(const EntryHeader& header, Chip chip) {
  const auto sm = static_cast<std::uint32_t>(chip.sm);
  if ((header.properties & EntryHeader::one_chip) != 0) return header.sm == sm;
  const bool needs_family = header.kind != EntryHeader::ptx || (header.properties & EntryHeader::one_family) != 0;
  return header.sm <= sm && (!needs_family || header.sm / 10 == sm / 10);
}

/// PTX goes before a cubin of the same target, whose copy of the text lacks source lines.
auto preference(const Entry& entry) {
  const EntryHeader& header = entry.header;
  return std::tuple(header.sm, (header.properties & EntryHeader::one_chip) != 0,
                    (header.properties & EntryHeader::one_family) != 0, header.kind == EntryHeader::ptx);
}

std::string target_of(const EntryHeader& header) {
  const char* suffix = (header.properties & EntryHeader::one_family) != 0 ? "f" : "";
  if ((header.properties & EntryHeader::one_chip) != 0) suffix = "a";
  return fmt::format("{}_{}{}", header.kind == EntryHeader::ptx ? "compute" : "sm", header.sm, suffix);
}

[[noreturn]] void refuse_machine_code(Chip chip) {
  throw NoPtxError(
      fmt::format("the GPU code for {0} is machine code with no PTX, and only PTX can be emulated. Build it under "
                  "`ptxact emulate`, or compile it with -arch={0} or -lineinfo",
                  name_of(chip)));
}

}  // namespace

std::vector<PtxImage> ptx_images(std::string_view container) {
  Unpacker unpacker;
  if (container.starts_with(cubin_magic)) return unpacker.from_cubin(container);
  if (!container.starts_with(fat_binary_magic)) return {{std::string(up_to_nul(container)), {}}};
  std::vector<PtxImage> images;
  for (const Entry& entry : entries_of(container)) {
    std::ranges::move(unpacker.from_entry(entry), std::back_inserter(images));
  }
  return images;
}

std::vector<PtxImage> ptx_for(Chip chip, std::string_view container) {
  if (!container.starts_with(fat_binary_magic)) {
    std::vector<PtxImage> images = ptx_images(container);
    if (images.empty()) refuse_machine_code(chip);
    return images;
  }
  std::vector<Entry> entries = entries_of(container);
  std::ranges::stable_sort(entries, std::ranges::greater{}, preference);
  Unpacker unpacker;
  std::vector<std::string> other_targets;
  const Entry* best = nullptr;
  for (const Entry& entry : entries) {
    if (!runs_on(entry.header, chip)) {
      other_targets.push_back(target_of(entry.header));
      continue;
    }
    // PTX for an older target than the GPU's own machine code may come from other branches of the source.
    if (best != nullptr && entry.header.sm != best->header.sm) break;
    best = &entry;
    if (std::vector<PtxImage> images = unpacker.from_entry(entry); !images.empty()) return images;
  }
  if (best != nullptr) refuse_machine_code(chip);
  throw NoPtxError(
      fmt::format("the GPU code is for {}, which {} cannot run. Choose another chip, or build for this one",
                  fmt::join(other_targets, ", "), name_of(chip)));
}

std::string_view container_at(const void* start) {
  const char* const first = static_cast<const char*>(start);
  const std::string_view magic(first, strnlen(first, cubin_magic.size()));
  const std::string_view unbounded(first, std::size_t{1} << 40);
  if (magic == fat_binary_magic) {
    const auto header = read<FatHeader>(unbounded, 0, "the fat binary's header");
    return unbounded.substr(0, header.size + header.entries_size);
  }
  if (magic != cubin_magic) return first;
  const std::vector<Elf64_Shdr> sections = section_headers(unbounded);
  std::size_t size =
      read<Elf64_Ehdr>(unbounded, 0, "the cubin's header").e_shoff + sections.size() * sizeof(Elf64_Shdr);
  for (const Elf64_Shdr& section : sections) {
    // NVIDIA's own section types include some that, like SHT_NOBITS, have a size and no bytes.
    const bool may_be_read =
        section.sh_type == SHT_PROGBITS || section.sh_type == SHT_STRTAB || section.sh_type == SHT_NOTE;
    if (may_be_read) size = std::max(size, section.sh_offset + section.sh_size);
  }
  return unbounded.substr(0, std::max(size, sizeof(Elf64_Ehdr)));
}

}  // namespace ptxact::executor
