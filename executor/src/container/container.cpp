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

#include "assembler/bytes.hpp"
#include "assembler/cubin.hpp"
#include "linked.hpp"

namespace ptxact::executor {
namespace {

using namespace assembler;

constexpr std::string_view fat_binary_magic = "\x50\xed\x55\xba";
constexpr std::string_view cubin_magic = ELFMAG;

// NVIDIA does not document the fat binary. These layouts are observed, and a test compares them with cuobjdump.
struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t size;
  std::uint64_t entries_size;
};

/// `__fatBinC_Wrapper_t`.
struct FatBinaryWrapper {
  static constexpr std::string_view magic_bytes = "\xb1\x43\x62\x46";
  static constexpr int linked = 2;

  int magic;
  int version;
  const void* fat_binary;
  /// The last is null.
  const void* const* inputs;
};

struct Span32 {
  std::uint32_t offset;
  std::uint32_t size;
};

struct EntryHeader {
  static constexpr std::uint16_t ptx = 1, cubin = 2, for_link_time = 8;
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
  PtxImage from_ptx(const Entry& entry) {
    std::string text = payload_of(entry);
    text.resize(up_to_nul(text).size());
    return {std::move(text), {.options = spend(entry.assembler_flags)}};
  }

  std::vector<PtxImage> from_cubin(const Cubin& cubin) {
    std::vector<PtxImage> images;
    const Assembly assembly = cubin.assembly();
    for (const std::string_view lines : cubin.contents_of(".nv_debug_ptx_txt")) {
      spend(assembly.options.size() +
            (assembly.code.size() + assembly.registers.size()) * sizeof(CodeHashes::value_type));
      // A cubin ends each line with a NUL.
      std::ranges::replace(images.emplace_back(PtxImage{spend(lines), assembly}).text, '\0', '\n');
    }
    return images;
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

 private:
  void spend(std::uint64_t bytes) {
    if (bytes > allowance_) throw InputError("the GPU code unpacks to more than 1 GiB, which is the limit");
    allowance_ -= bytes;
  }

  std::string spend(std::string_view bytes) {
    spend(bytes.size());
    return std::string(bytes);
  }

  std::uint64_t allowance_ = limits::module_bytes;
};

bool runs_on(const EntryHeader& header, Chip chip) {
  const auto sm = static_cast<std::uint32_t>(chip.sm);
  if ((header.properties & EntryHeader::one_chip) != 0) return header.sm == sm;
  const bool needs_family = header.kind != EntryHeader::ptx || (header.properties & EntryHeader::one_family) != 0;
  return header.sm <= sm && (!needs_family || header.sm / 10 == sm / 10);
}

/// A driver takes any machine code that runs before any PTX, and then the latest and most specific target.
auto preference(const Entry& entry) {
  const EntryHeader& header = entry.header;
  return std::tuple(header.kind == EntryHeader::cubin, header.sm, (header.properties & EntryHeader::one_chip) != 0,
                    (header.properties & EntryHeader::one_family) != 0);
}

std::string target_of(const EntryHeader& header) {
  const char* suffix = (header.properties & EntryHeader::one_family) != 0 ? "f" : "";
  if ((header.properties & EntryHeader::one_chip) != 0) suffix = "a";
  return fmt::format("{}_{}{}", header.kind == EntryHeader::ptx ? "compute" : "sm", header.sm, suffix);
}

/// Names a chip that would run one of the PTX entries.
std::string other_chip_for(std::span<const Entry> entries, Chip refused) {
  for (const Entry& entry : entries) {
    const Chip chip{static_cast<int>(entry.header.sm)};
    if (entry.header.kind == EntryHeader::ptx && chip != refused && std::ranges::count(known_chips, chip) != 0)
      return fmt::format(". It has PTX for {}: give --chip {}", target_of(entry.header), name_of(chip));
  }
  return {};
}

[[noreturn]] void refuse_machine_code(Chip chip, std::span<const Entry> entries) {
  if (entries.empty()) {
    throw NoPtxError(
        "the cubin is machine code with no PTX, and only PTX can be emulated. Give -lineinfo to whatever compiled it "
        "(for NVRTC, among the call's options), or load the PTX");
  }
  const std::string remedy = other_chip_for(entries, chip);
  throw NoPtxError(
      fmt::format("the GPU code for {} is machine code with no PTX, and only PTX can be emulated{}", name_of(chip),
                  remedy.empty() ? fmt::format(". Compile it with -arch={} or -lineinfo", name_of(chip)) : remedy));
}

/// The PTX entry that a cubin was made from. PTX for any other target may come from other branches of the source.
const Entry* source_of(const Entry& machine_code, const Cubin& cubin, std::span<const Entry> entries) {
  constexpr std::uint64_t suffix = EntryHeader::one_chip | EntryHeader::one_family;
  const auto source_sm = static_cast<std::uint32_t>(cubin.source_sm());
  std::uint64_t wanted = source_sm == machine_code.header.sm ? machine_code.header.properties & suffix : 0;
  if (source_sm / 10 == machine_code.header.sm / 10) wanted |= machine_code.header.properties & EntryHeader::one_family;
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
    const EntryHeader& header = entry.header;
    return header.kind == EntryHeader::ptx && header.sm == source_sm && (header.properties & suffix) == wanted;
  });
  return found != entries.end() ? &*found : nullptr;
}

std::vector<PtxImage> behind_machine_code(const Entry& entry, std::span<const Entry> entries) {
  Unpacker unpacker;
  const std::string bytes = unpacker.payload_of(entry);
  const Cubin cubin(bytes);
  // The cubin's own copy of the text lacks the source's lines.
  const Entry* const source = source_of(entry, cubin, entries);
  if (source == nullptr) return unpacker.from_cubin(cubin);
  std::vector<PtxImage> images;
  Assembly& assembly = images.emplace_back(unpacker.from_ptx(*source)).assembly;
  Assembly recorded = cubin.assembly();
  if (!recorded.possible_options.empty()) recorded.options = assembly.options;
  assembly = {recorded.release, recorded.target, recorded.options, {}, {}, std::move(recorded.registers)};
  return images;
}

/// Those that hold machine code or PTX, a driver's choice first.
std::vector<Entry> code_entries_of(std::string_view fat_binary) {
  std::vector<Entry> entries = entries_of(fat_binary);
  std::erase_if(entries, [](const Entry& entry) {
    return entry.header.kind != EntryHeader::ptx && entry.header.kind != EntryHeader::cubin;
  });
  std::ranges::stable_sort(entries, std::ranges::greater{}, preference);
  return entries;
}

const Entry* choice_for(Chip chip, std::span<const Entry> entries) {
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return runs_on(entry.header, chip); });
  return found != entries.end() ? &*found : nullptr;
}

bool is_for_link_time(std::string_view container) {
  const auto is_such = [](const Entry& entry) { return entry.header.kind == EntryHeader::for_link_time; };
  return container.starts_with(fat_binary_magic) && std::ranges::any_of(entries_of(container), is_such);
}

}  // namespace

Assembly assembly_of(std::string_view cubin) { return Cubin(cubin).assembly(); }

std::vector<PtxImage> ptx_images(std::string_view container) {
  Unpacker unpacker;
  if (container.starts_with(cubin_magic)) return unpacker.from_cubin(Cubin(container));
  if (container.starts_with(linked_magic)) return read_linked(container);
  std::vector<PtxImage> images;
  if (!container.starts_with(fat_binary_magic)) {
    images.push_back({std::string(up_to_nul(container))});
    return images;
  }
  for (const Entry& entry : entries_of(container)) {
    if (entry.header.kind == EntryHeader::ptx) images.push_back(unpacker.from_ptx(entry));
    if (entry.header.kind == EntryHeader::cubin)
      std::ranges::move(unpacker.from_cubin(Cubin(unpacker.payload_of(entry))), std::back_inserter(images));
  }
  return images;
}

std::vector<PtxImage> ptx_for(Chip chip, std::string_view container) {
  std::vector<Entry> entries;
  std::vector<PtxImage> images;
  if (container.starts_with(fat_binary_magic)) {
    entries = code_entries_of(container);
    const Entry* const chosen = choice_for(chip, entries);
    if (chosen == nullptr) {
      std::vector<std::string> targets(entries.size());
      std::ranges::transform(entries, targets.begin(), target_of, &Entry::header);
      if (targets.empty()) throw NoPtxError("the GPU code has not been linked, and holds neither machine code nor PTX");
      const std::string remedy = other_chip_for(entries, chip);
      throw NoPtxError(fmt::format("the GPU code is for {}, which {} cannot run{}", fmt::join(targets, ", "),
                                   name_of(chip),
                                   remedy.empty() ? ". Choose another chip, or build for this one" : remedy));
    }
    if (chosen->header.kind == EntryHeader::cubin) {
      images = behind_machine_code(*chosen, entries);
    } else {
      images.push_back(Unpacker().from_ptx(*chosen));
    }
  } else {
    images = ptx_images(container);
  }
  if (images.empty()) refuse_machine_code(chip, entries);
  return images;
}

std::vector<PtxImage> ptx_for(Chip chip, std::string_view linked, std::span<const std::string_view> inputs) {
  const std::vector<Entry> entries = code_entries_of(linked);
  const Entry* const chosen = choice_for(chip, entries);
  // With -dlto the files are compiled again as one, so their own PTX is not what runs.
  if (chosen != nullptr && std::ranges::any_of(inputs, is_for_link_time)) {
    std::vector<PtxImage> images;
    if (chosen->header.kind == EntryHeader::cubin) images = behind_machine_code(*chosen, entries);
    if (images.empty()) {
      throw NoPtxError(
          "the GPU code was linked with -dlto, which leaves no PTX of what runs. Give -lineinfo to every step of the "
          "build, as `ptxact emulate` does, or build without -dlto");
    }
    return images;
  }
  std::vector<PtxImage> images;
  std::exception_ptr missing;
  for (const std::string_view input : inputs) {
    try {
      std::ranges::move(ptx_for(chip, input), std::back_inserter(images));
    } catch (const NoPtxError&) {
      if (missing) throw;
      missing = std::current_exception();
    }
  }
  // Dynamic parallelism brings in NVIDIA's device runtime, which has no PTX. Only the kernels that call it are refused.
  const auto calls_device_runtime = [](const PtxImage& image) {
    return image.text.find("__cudaCDP") != std::string::npos ||
           image.text.find("cudaLaunchDevice") != std::string::npos;
  };
  if (missing && std::ranges::none_of(images, calls_device_runtime)) std::rethrow_exception(missing);
  return images;
}

std::optional<WrappedCode> unwrap(const void* start) {
  const char* const first = static_cast<const char*>(start);
  if (std::string_view(first, strnlen(first, 4)) != FatBinaryWrapper::magic_bytes) return std::nullopt;
  const auto& wrapper = *static_cast<const FatBinaryWrapper*>(start);
  WrappedCode code{container_at(wrapper.fat_binary)};
  if (wrapper.version != FatBinaryWrapper::linked || wrapper.inputs == nullptr) return code;
  for (const void* const* input = wrapper.inputs; *input != nullptr; ++input)
    code.inputs.push_back(container_at(*input));
  return code;
}

std::string_view container_at(const void* start) {
  const char* const first = static_cast<const char*>(start);
  const std::string_view magic(first, strnlen(first, cubin_magic.size()));
  const std::string_view unbounded(first, std::size_t{1} << 40);
  if (magic == fat_binary_magic) {
    const auto header = read<FatHeader>(unbounded, 0, "the fat binary's header");
    return unbounded.substr(0, header.size + header.entries_size);
  }
  if (std::string_view(first, strnlen(first, linked_magic.size() + 1)) == linked_magic) {
    std::string_view rest = unbounded;
    read_linked(rest);
    return unbounded.substr(0, unbounded.size() - rest.size());
  }
  if (magic != cubin_magic) return first;
  return unbounded.substr(0, Cubin(unbounded).size());
}

}  // namespace ptxact::executor
