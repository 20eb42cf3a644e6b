// The labels of categories, data sets and chains.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tercet::table {

// Sorts labels, in numerical order if they are numbers. Different texts never compare equal.
std::pair<double, std::string> label_order(std::string_view label);

struct Lookalikes {
  std::size_t first;  // Indices of the labels.
  std::size_t second;
  std::string fault;  // With the remedy.
};

// Among distinct labels, those that were probably meant as one: they differ only in case, spacing,
// Unicode form or a comment. Case counts in single letters, such as the filters r and R, and, in a
// column that is declared to hold labels, in pairs of letters and genotypes such as AaBb.
std::vector<Lookalikes> find_lookalikes(std::span<const std::string> labels, bool is_declared);

// Throws InputError if the column `name`, whose labels may repeat, has any.
void refuse_lookalikes(std::span<const std::string> labels, std::string_view source,
                       std::string_view name, bool is_declared = true);

}  // namespace tercet::table
