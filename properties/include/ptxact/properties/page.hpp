// A self-contained HTML page, in the style of ptxact's reports. Text that is added stays text.
#pragma once

#include <functional>
#include <pugixml.hpp>
#include <string>
#include <vector>

namespace ptxact::properties::page {

using Node = pugi::xml_node;

Node add(Node parent, const char* tag, const std::string& text = "", const char* css_class = nullptr);
Node add_table(Node parent, const std::vector<std::string>& headings);

/// `more_style` must be free of the characters that XML escapes, which a browser would not undo there.
std::string write(const std::string& title, const char* more_style, const std::function<void(Node body)>& fill);

}  // namespace ptxact::properties::page
