// Names and rows as other tools' files hold them.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

namespace tercet {

// Distinct names of letters, digits and inner underscores, none of them in `taken`.
std::vector<std::string> identifiers(std::span<const std::string> names,
                                     std::set<std::string> taken = {});

// A .paramnames file: each identifier, and its name as a TeX label.
std::string paramnames(std::span<const std::string> identifiers,
                       std::span<const std::string> names);

// Some rows of the columns, with digits enough to reload exactly.
std::string rows_text(std::span<const std::span<const double>> columns, std::size_t first,
                      std::size_t count, char separator);

}  // namespace tercet
