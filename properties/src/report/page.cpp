#include <ptxact/golden/printable.hpp>
#include <ptxact/properties/page.hpp>
#include <sstream>

namespace ptxact::properties::page {
namespace {

constexpr const char* style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; max-width: 78rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: .5rem 0 1rem }
th, td { border: 1px solid #d0d7de; padding: .2rem .6rem; text-align: left; vertical-align: top }
th { background: #f6f8fa }
pre { background: #f6f8fa; padding: .7rem; overflow-x: auto }
summary { cursor: pointer; font-weight: 600; padding: .2rem 0 }
.beside { display: inline-table; vertical-align: top; margin-right: 1rem }
.number { text-align: right; font-variant-numeric: tabular-nums }
.form { font-family: ui-monospace, monospace; white-space: nowrap }
.outcome { padding: .7rem 1rem; font-weight: 600; border-radius: 6px }
.passed { background: #dafbe1 } .failed { background: #ffd8d3 } .skipped { background: #fff3c4 }
)";

}  // namespace

Node add(Node parent, const char* tag, const std::string& text, const char* css_class) {
  Node node = parent.append_child(tag);
  if (!text.empty()) node.text() = golden::printable(text).c_str();
  if (css_class != nullptr) node.append_attribute("class") = css_class;
  return node;
}

Node add_table(Node parent, const std::vector<std::string>& headings) {
  const Node table = add(parent, "table");
  const Node row = add(table, "tr");
  for (const std::string& heading : headings) add(row, "th", heading);
  return table;
}

std::string write(const std::string& title, const char* more_style, const std::function<void(Node body)>& fill) {
  pugi::xml_document document;
  Node html = add(document, "html");
  html.append_attribute("lang") = "en";
  const Node head = add(html, "head");
  add(head, "title", title);
  add(head, "style", std::string(style) + more_style);
  const Node body = add(html, "body");
  add(body, "h1", title);
  fill(body);

  std::ostringstream text;
  text << "\xef\xbb\xbf<!DOCTYPE html>\n";  // The byte-order mark declares UTF-8.
  document.save(text, "", pugi::format_indent | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return text.str();
}

}  // namespace ptxact::properties::page
