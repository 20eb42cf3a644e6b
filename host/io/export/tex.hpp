// Names and labels in TeX and Markdown. A label is text, with mathematics between dollar signs.
#pragma once

#include <string>
#include <string_view>

namespace tercet {

// What is wrong with a label and how to mend it, or nothing.
std::string_view label_fault(std::string_view label);

// The label or, if it is empty, the name, which is all text. One form is for the mathematical mode
// in which GetDist and anesthetic set a .paramnames file.
std::string as_paramnames_math(std::string_view name, std::string_view label = "");
std::string as_latex(std::string_view name, std::string_view label = "");
std::string as_markdown(std::string_view name, std::string_view label = "");

}  // namespace tercet
