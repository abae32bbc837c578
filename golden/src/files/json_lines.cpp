// JSON Lines: an object of metadata, then an object for each row.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "column_plan.hpp"
#include "headers.hpp"
#include "readers.hpp"
#include "row_layout.hpp"
#include "text.hpp"
#include "words.hpp"

namespace ptxact::golden::detail {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_primitive() ? value.dump() : value.type_name();
}

bool could_be_result(const Json& cell) {
  return cell.is_string() ? looks_like_value(trim(cell.get_ref<const std::string&>()))
                          : cell.is_number() || cell.is_structured();
}

class JsonLinesReader {
 public:
  explicit JsonLinesReader(SectionBuilder& builder) : builder_(builder), input_(builder.input()) {}

  void read() {
    while (const auto whole_line = input_.next_line()) {
      const std::string_view line = line_content(*whole_line);
      if (is_comment(line)) read_comment(builder_, line);
      if (line.empty() || is_comment(line)) continue;
      const Json object = parse(line);
      if (!read_row(object)) read_metadata(object);
      const ReadOptions& options = builder_.options();
      if (!builder_.has_form() || !options.result_column.empty()) continue;
      builder_.use_result_columns({"d"});
      row_layout(builder_.form(), VectorFormat::jsonl).read(builder_);
    }
  }

 private:
  [[nodiscard]] Json parse(std::string_view line) const {
    std::size_t keys = 0;
    const auto count_keys = [&](int depth, Json::parse_event_t event, const Json&) {
      if (depth == 1 && event == Json::parse_event_t::key) ++keys;
      return true;
    };
    Json object = Json::parse(line.begin(), line.end(), count_keys, false);
    if (!object.is_object())
      input_.fail(fmt::format("{} is not a whole JSON object, as each line must be", quote(line)));
    if (keys != object.size()) input_.fail("the object has a key twice, and one of the two values would be lost");
    return object;
  }

  void open_section(const Json& spelling) {
    spelling_ = text_of(spelling);
    builder_.add_metadata("instruction", spelling_);
  }

  void read_metadata(const Json& object) {
    if (const auto spelling = object.find("instruction"); spelling != object.end()) {
      open_section(*spelling);
    } else if (!object.contains("count") && !object.contains("format-version")) {
      input_.fail(R"(the object is neither a row, with "a" and "d", nor a header, with "instruction" or "count")");
    }
    for (const auto& item : object.items()) {
      if (item.key() != "instruction") builder_.add_metadata(item.key(), text_of(item.value()));
    }
  }

  /// False for an object without columns.
  bool read_row(const Json& object) {
    Words keys;
    std::vector<const Json*> cells;
    for (auto item = object.begin(); item != object.end(); ++item) {
      keys.emplace_back(item.key());
      cells.push_back(&*item);
    }
    // In a header, `reference` and the like are metadata.
    const bool may_be_header =
        object.contains("instruction") || object.contains("count") || object.contains("format-version");
    const auto is_column = [&](std::string_view key) {
      if (names_source(key, 3) || lower_case(key) == "d" || lower_case(key) == "result") return true;
      return !may_be_header && (names_result(key) || key == builder_.options().result_column);
    };
    if (std::ranges::none_of(keys, is_column)) return false;
    const auto spelling = object.find("instruction");
    if (spelling != object.end() && (!builder_.file_names_form() || text_of(*spelling) != spelling_)) {
      open_section(*spelling);
    }
    if (const auto chip = object.find("chip"); chip != object.end()) builder_.add_metadata("chip", text_of(*chip));
    const RowForm& form = builder_.form();
    const auto plan = plan_by_name(builder_, keys);
    if (!plan) {
      const std::string& chosen = builder_.options().result_column;
      input_.fail(fmt::format("a row of {} has the keys {}; --result-column NAME gives the result's{}", form.name(),
                              column_letters(roles_of(form)), chosen.empty() ? "" : ", and none is " + quote(chosen)));
    }
    adopt(builder_, *plan);
    RowValues values{};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Role role = plan->roles[i];
      if (role < ignored_role) values[role] = read_cell(role, *cells[i]);
      if (role > ignored_role && could_be_result(*cells[i])) refuse_suspect(builder_, *plan, i);
    }
    builder_.add_row(values);
    return true;
  }

  std::uint64_t read_cell(Role role, const Json& cell) {
    if (cell.is_string()) return read_value(builder_, role, without_prefix(trim(cell.get_ref<const std::string&>())));
    if (!cell.is_number_unsigned()) {
      input_.fail(fmt::format("column {}: {} is not a register's bits, as a hex string or an unsigned integer",
                              letter_of(role), quote(text_of(cell))));
    }
    const auto value = cell.get<std::uint64_t>();
    if (is_wide(builder_.form(), role)) return read_value(builder_, role, fmt::format("{:x}", value));
    if (value > low_bits(shape_of(builder_.form(), role).bits())) fail_too_wide(builder_, role, text_of(cell));
    return value;
  }

  SectionBuilder& builder_;
  Input& input_;
  std::string spelling_;
};

}  // namespace

void read_json_lines(SectionBuilder& builder) {
  if (!builder.options().columns.empty())
    builder.input().fail("JSON names its own columns, so --columns does not apply");
  JsonLinesReader(builder).read();
}

std::string json_header(const RowForm& form, const Metadata& metadata, std::uint64_t count) {
  std::string text = fmt::format(R"({{"instruction":"{}","format-version":{})", form.name(), vector_format_version);
  for (const auto& [key, value] : metadata) text += fmt::format(",{}:{}", Json(key).dump(), Json(value).dump());
  return text + fmt::format(",\"count\":{}}}\n", count);
}

}  // namespace ptxact::golden::detail
