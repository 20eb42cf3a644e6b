// Reads a table of Markov chain draws with `chain` and `draw` columns.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/io/table/options.hpp"

namespace tercet {

struct DrawTable {
  int chains = 0;
  std::vector<std::string> names;
  std::vector<std::vector<double>> values;  // For each name: chain after chain, in draw order.
};

// Throws InputError.
DrawTable read_draws(const std::filesystem::path& file, const table::Options& options = {});

// The same for text in memory, which messages call `source`.
DrawTable parse_draws(std::string text, const std::string& source, table::Options options = {});

}  // namespace tercet
