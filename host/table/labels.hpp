// Labels that were probably meant to be one, and would silently split a category or a data set.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tercet::table {

struct Lookalikes {
  std::size_t first;  // Indices of the labels.
  std::size_t second;
  std::string fault;  // With the remedy.
};

// Among distinct labels, those that differ only in case, in spacing, or in how the accents of Latin
// letters are encoded. Single letters, such as the filters r and R, may differ in case.
std::vector<Lookalikes> find_lookalikes(std::span<const std::string> labels);

// The same for labels with repeats, of the column `name`. Throws InputError.
void refuse_lookalikes(std::span<const std::string> labels, std::string_view source,
                       std::string_view name);

}  // namespace tercet::table
