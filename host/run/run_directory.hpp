// The folder that --out names.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "host/cpu/thread_pool.hpp"
#include "host/samplers/draws.hpp"

namespace tercet {

inline constexpr std::string_view summary_file_name = "summary.json";
inline constexpr std::string_view draws_file_name = "draws.csv";

class RunDirectory {
 public:
  // Throws InputError, before any work is lost, if a run could not be saved there.
  RunDirectory(std::filesystem::path path, bool overwrite);

  // The draws have equal weights. An earlier run stays whole until both new files are written.
  void save(std::string_view summary, std::span<const std::string> names, const Draws& draws,
            ThreadPool& pool) const;

 private:
  void require_vacant() const;

  std::filesystem::path path_;
  bool overwrite_;
};

}  // namespace tercet
