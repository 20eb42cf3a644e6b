// Names and rows as other tools' files hold them.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "host/io/results/run_record.hpp"

namespace tercet {

// Distinct names of letters, digits and inner underscores, none of them in `taken`.
std::vector<std::string> identifiers(std::span<const std::string> names,
                                     std::set<std::string> taken = {});

// A .paramnames file: each identifier, with a star if it is derived, and its label.
std::string paramnames(std::span<const std::string> identifiers, const RunRecord& run);

// Some rows of the columns, with digits enough to reload exactly.
std::string rows_text(std::span<const std::span<const double>> columns, std::size_t first,
                      std::size_t count, char separator);

}  // namespace tercet
