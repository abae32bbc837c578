// A file has a header, the counts, and then texts that end in NUL: the kernel's name, and two for each instruction.
// It lasts for one run, so only this build reads it.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <ptxact/runtime/ledger.hpp>
#include <ptxact/runtime/profiles.hpp>

namespace ptxact::runtime {
namespace {

namespace fs = std::filesystem;
using executor::InstructionCounts;
using executor::InstructionFacts;

struct Header {
  std::uint64_t launches = 0;
  std::uint64_t instructions = 0;
  Occupancy occupancy;
};

/// Only a file with this ending is whole.
constexpr const char* ending = ".counts";

class MappedProfile final : public executor::Profile {
 public:
  MappedProfile(fs::path folder, std::string name, Occupancy occupancy)
      : folder_(std::move(folder)), name_(std::move(name)), header_{.occupancy = occupancy} {}
  MappedProfile(const MappedProfile&) = delete;
  MappedProfile& operator=(const MappedProfile&) = delete;
  ~MappedProfile() override {
    if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
  }

  Room make_room(const std::vector<InstructionFacts>& instructions) override {
    header_.instructions = instructions.size();
    std::string texts = name_ + '\0';
    for (const auto& [kind, file, line, ptx_line, text, has_neighbour] : instructions)
      texts += fmt::format("{} {} {} {:d} {}{}{}{}", static_cast<int>(kind), line, ptx_line, has_neighbour, text, '\0',
                           file, '\0');
    const std::size_t texts_start = sizeof(Header) + (instructions.size() * sizeof(InstructionCounts));

    std::string path = folder_ / "XXXXXX";
    const int file = mkostemp(path.data(), O_CLOEXEC);
    const std::size_t size = texts_start + texts.size();
    // Without the room set aside, a full disk would kill the program at some later write.
    const int error = file < 0 ? errno : posix_fallocate(file, 0, static_cast<off_t>(size));
    void* const start = error != 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    const std::string why = std::strerror(error != 0 ? error : errno);
    if (file >= 0) close(file);
    if (start == MAP_FAILED) {
      report(Report::refusal,
             fmt::format("cannot keep the profile of kernel {} in {}: {}", name_, folder_.string(), why));
      unkept_.resize(instructions.size());
      return {&header_.launches, unkept_};
    }
    mapped_ = {static_cast<std::byte*>(start), size};
    auto* const header = new (start) Header(header_);
    std::memcpy(&mapped_[texts_start], texts.data(), texts.size());
    // The first name stays, so that no later file is given it.
    if (link(path.c_str(), (path + ending).c_str()) != 0)
      report(Report::refusal, fmt::format("cannot keep the profile of kernel {} in {}", name_, folder_.string()));
    return {&header->launches, {reinterpret_cast<InstructionCounts*>(header + 1), instructions.size()}};
  }

 private:
  fs::path folder_;
  std::string name_;
  Header header_;
  std::span<std::byte> mapped_;
  std::vector<InstructionCounts> unkept_;
};

KernelProfile read_profile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  Header header;
  file.read(reinterpret_cast<char*>(&header), sizeof(header));
  const auto damaged = [&] { return InputError(fmt::format("the counts in {} are damaged", path.string())); };
  if (!file || header.instructions > fs::file_size(path) / sizeof(InstructionCounts)) throw damaged();
  KernelProfile profile{.occupancy = header.occupancy, .launches = header.launches};
  profile.counts.resize(header.instructions);
  profile.instructions.resize(header.instructions);
  file.read(reinterpret_cast<char*>(profile.counts.data()),
            static_cast<std::streamsize>(header.instructions * sizeof(InstructionCounts)));
  std::getline(file, profile.name, '\0');
  for (InstructionFacts& facts : profile.instructions) {
    unsigned kind = 0;
    std::getline(file >> kind >> facts.line >> facts.ptx_line >> facts.has_neighbour >> std::ws, facts.text, '\0');
    std::getline(file, facts.file, '\0');
    if (!file || kind > static_cast<unsigned>(executor::InstructionKind::control)) throw damaged();
    facts.kind = static_cast<executor::InstructionKind>(kind);
  }
  return profile;
}

}  // namespace

std::shared_ptr<executor::Profile> profile_in(const fs::path& folder, std::string name, Occupancy occupancy) {
  return std::make_shared<MappedProfile>(folder, std::move(name), occupancy);
}

std::vector<KernelProfile> read_profiles(const fs::path& folder) {
  std::vector<KernelProfile> profiles;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ending) profiles.push_back(read_profile(entry.path()));
  }
  if (error) throw InputError(fmt::format("cannot read the counts in {}: {}", folder.string(), error.message()));
  return profiles;
}

}  // namespace ptxact::runtime
