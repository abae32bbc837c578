#include "json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <ptxact/error.hpp>

namespace ptxact::recordings {
namespace {

using executor::Dim3;
using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "ptxact recording";

Json json_of(Dim3 size) { return {size.x, size.y, size.z}; }

Json json_of(const std::vector<Hash>& hashes) {
  Json list = Json::array();
  for (const Hash& hash : hashes) list.push_back(hash.empty() ? Json() : Json(hash));
  return list;
}

Json json_of(const Region& region) {
  Json json{{"address", fmt::format("{:#x}", region.address)}, {"bytes", region.size}};
  if (!region.variable.empty()) json["variable"] = region.variable;
  json["before"] = json_of(region.before);
  if (region.after != region.before) json["after"] = json_of(region.after);
  return json;
}

/// A value, with the way to it for messages.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError(fmt::format("{} must be {}", path_.empty() ? "the file" : path_, expected));
  }

  bool has(const char* key) const { return json_.contains(key); }

  Field operator[](const char* key) const {
    if (!has(key)) refuse(fmt::format("an object with \"{}\"", key));
    return {json_[key], path_.empty() ? key : path_ + "." + key};
  }

  std::vector<Field> items() const {
    if (!json_.is_array()) refuse("a list");
    std::vector<Field> fields;
    for (const Json& item : json_) fields.emplace_back(item, fmt::format("{}[{}]", path_, fields.size()));
    return fields;
  }

  std::uint64_t number(std::uint64_t least = 0, std::uint64_t most = UINT32_MAX) const {
    if (!json_.is_number_unsigned() || json_ < least || json_ > most)
      refuse(fmt::format("a whole number from {} to {}", least, most));
    return json_.get<std::uint64_t>();
  }

  bool flag() const {
    if (!json_.is_boolean()) refuse("true or false");
    return json_.get<bool>();
  }

  std::string text() const {
    if (!json_.is_string()) refuse("a string");
    return json_.get<std::string>();
  }

  std::uint64_t address() const {
    const std::string digits = text();
    if (!digits.starts_with("0x")) refuse("an address that starts with 0x");
    return hex(std::string_view(digits).substr(2));
  }

  std::string bytes() const {
    const std::string digits = text();
    if (digits.size() % 2 != 0) refuse("two hex digits for each byte");
    std::string bytes;
    for (std::size_t i = 0; i < digits.size(); i += 2) bytes += static_cast<char>(hex({&digits[i], 2}));
    return bytes;
  }

  Hash hash() const {
    const std::string value = bytes();
    if (value.size() != 16) refuse("a hash of 32 hex digits");
    return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(value)), ""));
  }

  std::vector<Hash> pages(std::uint64_t size) const {
    std::vector<Hash> hashes;
    for (const Field& page : items()) hashes.push_back(page.json_.is_null() ? "" : page.hash());
    const std::uint64_t count = (size + page_bytes - 1) / page_bytes;
    if (hashes.size() != count) refuse(fmt::format("a list of {} pages, for {} bytes", count, size));
    return hashes;
  }

  Dim3 size() const {
    const std::vector<Field> sizes = items();
    if (sizes.size() != 3) refuse("a list of three sizes");
    const auto at = [&](int i) { return static_cast<std::uint32_t>(sizes[i].number(1)); };
    return {at(0), at(1), at(2)};
  }

 private:
  std::uint64_t hex(std::string_view digits) const {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
    if (error != std::errc{} || end != digits.end()) refuse("in hex");
    return value;
  }

  const Json& json_;
  std::string path_;
};

Json parse(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 32) throw InputError("it is nested too deeply");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("it is not JSON in UTF-8: {}", cause.substr(cause.find(' ') + 1)));
  }
}

std::vector<Region> parse_memory(const Field& list) {
  std::vector<Region> regions;
  std::uint64_t total = 0;
  for (const Field& field : list.items()) {
    Region region{field["address"].address(), field["bytes"].number(1, max_launch_bytes)};
    if (region.address == 0 || region.address >> 57 != 0) field["address"].refuse("above 0 and below 2^57");
    if (field.has("variable")) region.variable = field["variable"].text();
    region.before = field["before"].pages(region.size);
    region.after = field.has("after") ? field["after"].pages(region.size) : region.before;
    total += region.size;
    if (total > max_launch_bytes) list.refuse(fmt::format("at most {} GiB", max_launch_bytes >> 30));
    regions.push_back(std::move(region));
  }
  std::ranges::sort(regions, {}, &Region::address);
  const auto overlap = [](const Region& low, const Region& high) { return low.address + low.size > high.address; };
  if (std::ranges::adjacent_find(regions, overlap) != regions.end()) list.refuse("regions that do not overlap");
  return regions;
}

}  // namespace

std::string manifest_text(const std::optional<Totals>& totals) {
  Json json{{"format", format_name}, {"format-version", format_version}};
  if (totals)
    json.update({{"launches", totals->launches}, {"missed", totals->missed}, {"cut-short", totals->was_cut_short}});
  return json.dump(1) + '\n';
}

std::optional<Totals> parse_manifest(std::string_view text) {
  const Json json = parse(text);
  const Field file(json, "");
  if (file["format"].text() != format_name) file["format"].refuse(fmt::format("\"{}\"", format_name));
  if (const std::uint64_t version = file["format-version"].number(1); version > format_version) {
    throw InputError(
        fmt::format("it has version {} of the format, and this ptxact reads {}; upgrade it", version, format_version));
  }
  if (!file.has("launches")) return std::nullopt;
  return Totals{file["launches"].number(), file["missed"].number(), file["cut-short"].flag()};
}

std::string launch_text(const RecordedLaunch& launch) {
  const auto& [grid, block, cluster, shared_bytes, cooperative] = launch.shape;
  Json json{{"kernel", launch.kernel},
            {"card", {{"name", launch.card.name}, {"chip", name_of(launch.card.chip)}, {"cuda", launch.card.cuda}}},
            {"code", {{"image", launch.code.image}}},
            {"grid", json_of(grid)},
            {"block", json_of(block)},
            {"shared-bytes", shared_bytes}};
  if (!launch.code.inputs.empty()) json["code"]["inputs"] = json_of(launch.code.inputs);
  if (launch.code.is_linked_by_driver) json["code"]["linked-by-driver"] = true;
  if (const auto& level = launch.code.optimization_level) json["code"]["optimization-level"] = *level;
  if (!launch.code.source.empty()) json["code"]["source"] = launch.code.source;
  if (cluster) json["cluster"] = json_of(*cluster);
  if (cooperative) json["cooperative"] = true;
  if (launch.error != 0) json["error"] = launch.error;
  json["arguments"] = Json::array();
  for (const std::string& bytes : launch.arguments)
    json["arguments"].push_back(fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(bytes)), "")));
  json["memory"] = Json::array();
  for (const Region& region : launch.memory) json["memory"].push_back(json_of(region));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

RecordedLaunch parse_launch(std::string_view text) {
  const Json json = parse(text);
  const Field file(json, ""), card = file["card"], code = file["code"];
  // It may be a chip that this release does not know, on which the launch can still be replayed.
  const std::string chip = card["chip"].text();
  int sm = 0;
  if (!chip.starts_with("sm_") || std::from_chars(&chip[3], &chip[chip.size()], sm).ptr != &chip[chip.size()] || sm < 1)
    card["chip"].refuse("a chip such as sm_90");
  RecordedLaunch launch{file["kernel"].text(),
                        {card["name"].text(), Chip{sm}, card["cuda"].text()},
                        {code["image"].hash()},
                        {file["grid"].size(), file["block"].size()}};
  if (code.has("inputs")) {
    for (const Field& input : code["inputs"].items()) launch.code.inputs.push_back(input.hash());
  }
  launch.code.is_linked_by_driver = code.has("linked-by-driver") && code["linked-by-driver"].flag();
  if (code.has("optimization-level")) launch.code.optimization_level = code["optimization-level"].number();
  if (code.has("source")) launch.code.source = code["source"].hash();
  if (file.has("cluster")) launch.shape.cluster = file["cluster"].size();
  launch.shape.shared_bytes = static_cast<std::uint32_t>(file["shared-bytes"].number());
  launch.shape.cooperative = file.has("cooperative") && file["cooperative"].flag();
  if (file.has("error")) launch.error = static_cast<int>(file["error"].number(0, INT32_MAX));
  for (const Field& argument : file["arguments"].items()) launch.arguments.push_back(argument.bytes());
  launch.memory = parse_memory(file["memory"]);
  return launch;
}

}  // namespace ptxact::recordings
