// A copy of the data that a built-in model fitted, so that a run's folder is complete in itself.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/columns.hpp"
#include "host/io/results/run_directory.hpp"

namespace tercet {

inline constexpr std::string_view fitted_data_file_name = "fitted_data.csv";
inline constexpr std::string_view fitted_covariance_file_name = "fitted_covariance.bin";

// The files of the copy. There are none for the reference data, or for other kinds of model.
std::vector<RunText> fitted_data_files(const Data* fitted);

// Throws InputError if the copy is damaged.
std::optional<Data> read_fitted_data(const std::filesystem::path& folder);

inline std::string_view bytes_of(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace tercet
