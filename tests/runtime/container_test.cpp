#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <ptxact/executor/container.hpp>

namespace ptxact::executor {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000, one_chip = 0x100000, one_family = 0x200000;
constexpr std::uint16_t ptx = 1, cubin = 2;

template <class T>
void put(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

std::string entry(std::uint16_t kind, std::uint32_t sm, const std::string& contents, std::uint64_t properties = 0,
                  const std::string& flags = "") {
  std::string payload(2 * contents.size() + 64, '\0');
  const auto room = static_cast<int>(payload.size());
  if ((properties & zstd) != 0) {
    payload.resize(ZSTD_compress(payload.data(), room, contents.data(), contents.size(), 1));
  } else if ((properties & lz4) != 0) {
    payload.resize(LZ4_compress_default(contents.data(), payload.data(), static_cast<int>(contents.size()), room));
  } else {
    payload = contents;
  }
  std::string header = std::string(72, '\0') + flags;
  put(header, 0, kind);
  put<std::uint32_t>(header, 4, header.size());
  put<std::uint64_t>(header, 8, payload.size());
  put<std::uint32_t>(header, 16, payload.size());
  put<std::uint32_t>(header, 20, 64);
  put(header, 28, sm);
  put(header, 40, properties);
  put<std::uint64_t>(header, 56, contents.size());
  put<std::uint32_t>(header, 64, 72);
  put<std::uint32_t>(header, 68, flags.size());
  return header + payload;
}

std::string fat_binary(const std::string& entries) {
  std::string header("\x50\xed\x55\xba\x01\x00\x10\x00________", 16);
  put<std::uint64_t>(header, 8, entries.size());
  return header + entries;
}

/// As CUDA 12.9 writes its header, with no section.
std::string bare_cubin(std::uint32_t sm, std::uint32_t source_sm) {
  std::string header = "\177ELF" + std::string(60, '\0');
  put<std::uint32_t>(header, 20, 129);
  put(header, 48, source_sm << 16 | sm);
  return header;
}

std::string text_for(int sm, const std::string& container) { return ptx_for({sm}, container).at(0).text; }

TEST(Container, PicksWhatADriverWould) {
  const std::string code = fat_binary(entry(ptx, 61, "61") + entry(ptx, 90, "90a", one_chip) + entry(ptx, 90, "90") +
                                      entry(ptx, 100, "100f", one_family));
  EXPECT_EQ(text_for(89, code), "61");
  EXPECT_EQ(text_for(90, code), "90a");
  EXPECT_EQ(text_for(103, code), "100f");
  EXPECT_EQ(text_for(120, code), "90");
  EXPECT_THAT([&] { text_for(60, code); }, ThrowsMessage<NoPtxError>(HasSubstr("compute_100f, compute_90a")));
  EXPECT_EQ(container_at(code.data()), code);
}

TEST(Container, NeverRunsOlderPtxInPlaceOfTheChipsMachineCode) {
  const std::string code = fat_binary(entry(ptx, 75, "75") + entry(cubin, 80, bare_cubin(80, 80)));
  EXPECT_THAT([&] { text_for(86, code); }, ThrowsMessage<NoPtxError>(HasSubstr("machine code with no PTX")));
  EXPECT_EQ(text_for(90, code), "75");
}

TEST(Container, RunsThePtxThatTheChosenMachineCodeWasMadeFrom) {
  const std::string texts =
      entry(ptx, 80, "80", 0, "--fmad false") + entry(ptx, 90, "90") + entry(ptx, 90, "90a", one_chip);
  const PtxImage image = ptx_for({90}, fat_binary(texts + entry(cubin, 90, bare_cubin(90, 80)))).at(0);
  EXPECT_EQ(image.text, "80");
  EXPECT_EQ(image.assembly.release, (Release{12, 9}));
  EXPECT_EQ(image.assembly.target, "sm_90");
  EXPECT_EQ(image.assembly.options, "--fmad false");
  EXPECT_EQ(text_for(90, fat_binary(texts + entry(cubin, 90, bare_cubin(90, 90)))), "90");
  EXPECT_EQ(text_for(90, fat_binary(texts + entry(cubin, 90, bare_cubin(90, 90), one_chip))), "90a");
  EXPECT_THAT([&] { text_for(90, fat_binary(entry(cubin, 90, bare_cubin(90, 90)) + entry(ptx, 120, "120"))); },
              ThrowsMessage<NoPtxError>(HasSubstr("give --chip sm_120")));
}

TEST(Container, OfLinkedPtxKeepsHowEachFileWasAssembled) {
  const std::vector<PtxImage> images{{"first", {.options = "-O0"}},
                                     {"second", {Release{12, 8}, "sm_90a", "", {"", "-c"}, {{".text.k", {1, 2}}}}}};
  const std::string code = linked_container(images);
  EXPECT_EQ(linked_container(ptx_for({90}, container_at(code.data()))), code);
  EXPECT_EQ(ptx_for({90}, code).at(1).assembly.possible_options, images[1].assembly.possible_options);
  EXPECT_EQ(ptx_for({90}, code).at(1).assembly.code, images[1].assembly.code);
  EXPECT_THROW(ptx_images(code.substr(0, code.size() - 1)), InputError);
}

TEST(Container, UnpacksBothCompressionsAndKeepsTheOptions) {
  const std::string text(300'000, 'x');
  for (const std::uint64_t compression : {lz4, zstd}) {
    const PtxImage image = ptx_images(fat_binary(entry(ptx, 90, text + '\0', compression, "--fmad false"))).at(0);
    EXPECT_EQ(image.text, text);
    EXPECT_EQ(image.assembly.options, "--fmad false");
  }
}

TEST(Container, RefusesDamage) {
  for (const std::uint64_t compression : {lz4, zstd}) {
    const std::string code = fat_binary(entry(ptx, 90, std::string(500, 'x'), compression));
    for (std::size_t size = 4; size < code.size(); ++size) EXPECT_THROW(ptx_images(code.substr(0, size)), InputError);
    for (const std::uint64_t false_size : {499ULL, 501ULL, 1ULL << 29, 1ULL << 31}) {
      std::string lying = code;
      put(lying, 16 + 56, false_size);
      EXPECT_THAT([&] { ptx_images(lying); },
                  ThrowsMessage<InputError>(HasSubstr(false_size >> 30 ? "1 GiB" : "does not unpack")));
    }
  }
}

/// The `emulate` stage makes these with each toolkit. Beside `NAME` lies `NAME.txt`, from `cuobjdump -ptx`.
TEST(Container, AgreesWithCuobjdump) {
  const char* const path = std::getenv("PTXACT_FAT_BINARY");
  if (path == nullptr) GTEST_SKIP() << "PTXACT_FAT_BINARY is not set";
  const auto contents = [](const std::string& name) {
    std::ifstream file(name, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
  };
  const std::string dump = contents(std::string(path) + ".txt");
  const std::vector<PtxImage> images = ptx_images(contents(path));
  EXPECT_EQ(images.size(), 2);
  for (const PtxImage& image : images) {
    EXPECT_THAT(image.text, HasSubstr(".entry"));
    EXPECT_THAT(dump, HasSubstr(image.text));
    EXPECT_THAT(dump, HasSubstr("ptxasOptions = " + image.assembly.options));
    EXPECT_THAT(image.assembly.options, HasSubstr("fmad"));
  }
}

}  // namespace
}  // namespace ptxact::executor
