#include "manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/golden/vector_reader.hpp>
#include <set>

#include "headers.hpp"
#include "input.hpp"
#include "sha256.hpp"
#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view manifest_name = "manifest.json";
constexpr std::string_view sums_name = "SHA256SUMS";
constexpr std::size_t max_manifest_bytes = 16 << 20;

std::string sha256_of(const fs::path& path) {
  Input input(path);
  Sha256 hash;
  for (std::string_view bytes; !(bytes = input.peek(1)).empty(); input.skip(bytes.size(), 0)) hash.add(bytes);
  return hash.finish();
}

/// By file name, as `sha256sum` writes them.
std::multimap<std::string, std::string> read_sums(const fs::path& path) {
  constexpr std::size_t digits = 64;
  std::multimap<std::string, std::string> sums;
  Input input(path);
  while (const auto whole_line = input.next_line()) {
    const std::string_view line = line_content(*whole_line);
    if (line.empty()) continue;
    if (line.size() <= digits + 2 || line[digits] != ' ') input.fail(quote(line) + " is not a sum and a file's name");
    sums.emplace(fs::path(line.substr(digits + 2)).lexically_normal(), lower_case(line.substr(0, digits)));
  }
  return sums;
}

bool is_vector_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  if (format_by_extension(path) || path.extension() == ".mem") return true;
  if (find_row_form(path.filename().string()) || find_row_form(path.stem().string())) return true;
  Input input(path);
  const std::string_view start = input.peek(max_line_bytes);
  return start.starts_with("// instruction:") || start.starts_with(R"({"instruction":)") ||
         start.starts_with(npy_magic);
}

GeneratedFile file_of(const Json& entry, const fs::path& folder) {
  const fs::path name = entry.at("file").get<std::string>();
  if (name.has_parent_path()) throw InputError(quote(name.string()) + " is not in the folder");
  return {folder / name,
          parse_row_form(entry.at("instruction").get<std::string>()).on(parse_chip_choice(entry.value("chip", ""))),
          parse_vector_format(entry.at("format").get<std::string>()).value_or(VectorFormat::hex),
          entry.at("count").get<std::uint64_t>(),
          {},
          lower_case(entry.value("sha256", ""))};
}

}  // namespace

void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) fs::remove(folder / manifest_name, error);
  if (!error) fs::remove(folder / sums_name, error);
  if (error) throw InputError(fmt::format("cannot write the folder {}: {}", folder.string(), error.message()));
}

void write_manifest(const fs::path& folder, std::span<const GeneratedFile> files) {
  Json entries = Json::array();
  std::string sums;
  for (const GeneratedFile& file : files) {
    const std::string name = file.path.filename().string();
    Json& entry = entries.emplace_back();
    for (const auto& [key, value] : file.metadata) entry[key] = value;
    entry["file"] = name;
    entry["instruction"] = file.form.name();
    entry["format"] = std::string(names_of(file.format).name);
    entry["count"] = file.count;
    entry["sha256"] = file.sha256;
    sums += fmt::format("{}  {}\n", file.sha256, name);
  }
  Json manifest;
  manifest["format-version"] = vector_format_version;
  manifest["files"] = std::move(entries);
  write_file(folder / sums_name, sums);
  write_file(folder / manifest_name, manifest.dump(2) + "\n");
}

std::vector<GeneratedFile> read_manifest(const fs::path& folder) {
  if (!fs::exists(folder / manifest_name)) {
    throw InputError(fmt::format("{} is a folder with no {}; name its files instead", folder.string(), manifest_name));
  }
  Input input(folder / manifest_name);
  const std::string text = input.rest(max_manifest_bytes);
  std::vector<GeneratedFile> files;
  try {
    const Json manifest = Json::parse(text);
    input.at_this_place([&] {
      require_known_version(manifest.at("format-version").get<std::uint64_t>());
      for (const Json& entry : manifest.at("files")) files.push_back(file_of(entry, folder));
    });
  } catch (const Json::exception& error) {
    input.fail(fmt::format("not a manifest of ptxact: {}", one_line(error.what())));
  }
  if (files.empty()) input.fail("it lists no files");
  return files;
}

std::vector<fs::path> own_files(const fs::path& folder) {
  std::vector<fs::path> paths = {folder / manifest_name, folder / sums_name};
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (is_vector_file(path)) paths.push_back(path);
  }
  return paths;
}

FolderAudit audit_folder(const fs::path& folder, std::span<const GeneratedFile> files) {
  FolderAudit audit;
  const auto sums = fs::exists(folder / sums_name) ? read_sums(folder / sums_name) : decltype(read_sums({})){};
  std::set<fs::path> listed = {manifest_name, sums_name};
  for (const GeneratedFile& file : files) {
    const std::string name = file.path.filename();
    listed.insert(name);
    const std::string sum = sha256_of(file.path);
    const auto [first, last] = sums.equal_range(name);
    const bool fails_manifest = !file.sha256.empty() && sum != file.sha256;
    if (fails_manifest || std::any_of(first, last, [&](const auto& entry) { return entry.second != sum; })) {
      audit.faults.push_back(
          fmt::format("{} does not have the SHA-256 sum that {} gives; to check a file that was "
                      "changed on purpose, name it and not its folder",
                      file.path.string(), fails_manifest ? manifest_name : sums_name));
    } else if (file.sha256.empty() && first == last) {
      audit.notes.push_back(fmt::format("{} has no sum to verify", file.path.string()));
    }
  }
  for (const auto& [name, sum] : sums) {
    if (fs::exists(folder / name)) continue;
    audit.faults.push_back(fmt::format("{} lists {}, which is missing", (folder / sums_name).string(), quote(name)));
  }
  const std::set<fs::path> present{fs::directory_iterator(folder), fs::directory_iterator()};
  for (const fs::path& path : present) {
    if (listed.contains(path.filename())) continue;
    const std::string text =
        fmt::format("{} is not in {}, and was not checked", one_line(path.string()), manifest_name);
    if (is_vector_file(path)) {
      audit.faults.push_back(text + "; name the folder's files instead, or move it away");
    } else {
      audit.notes.push_back(text);
    }
  }
  return audit;
}

}  // namespace ptxact::golden::detail
