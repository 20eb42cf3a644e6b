#pragma once

#include <string_view>

#include "host/models/header/model_data.hpp"

namespace tercet {

// An object of numbers, arrays and arrays of rows, as Stan reads.
std::unique_ptr<ModelData> json_data(std::string_view text, const std::string& source,
                                     std::map<std::string, std::string> renames,
                                     const table::Options& options = {});

}  // namespace tercet
