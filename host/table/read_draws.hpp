// Reads a table of Markov chain draws with `chain` and `draw` columns.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tercet {

struct DrawTable {
  int chains = 0;
  std::vector<std::string> names;
  std::vector<std::vector<double>> values;  // For each name: chain after chain, in draw order.
};

// Throws InputError.
DrawTable read_draws(const std::filesystem::path& file);

// The same for text in memory, which messages call `source`.
DrawTable parse_draws(std::string_view text, std::string_view source);

}  // namespace tercet
