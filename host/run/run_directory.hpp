// The folder that --out names.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "host/cpu/thread_pool.hpp"
#include "host/samplers/draws.hpp"

namespace tercet {

inline constexpr std::string_view summary_file_name = "summary.json";
inline constexpr std::string_view draws_file_name = "draws.csv";
inline constexpr std::string_view pointwise_file_name = "log_likelihood.csv";

// Values for each of some equal-weight draws.
struct DrawColumns {
  std::vector<std::string> names;
  int chains;
  i64 length;
  std::function<void(i64 draw, double* values)> fill;  // Thread-safe.
};

// The draws must outlive the result.
DrawColumns columns_of(std::vector<std::string> names, const Draws& draws);

class RunDirectory {
 public:
  // Throws InputError, before any work is lost, if a run could not be saved there.
  RunDirectory(std::filesystem::path path, bool overwrite);

  // An earlier run stays whole until all new files are written.
  void save(std::string_view summary, const DrawColumns& draws,
            const std::optional<DrawColumns>& pointwise, ThreadPool& pool) const;

 private:
  void require_vacant() const;

  std::filesystem::path path_;
  bool overwrite_;
};

}  // namespace tercet
