// Has Python draw a bundle, with the program's own copy of python/tercet/figures/.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace tercet {

class Painter {
 public:
  // Throws InputError, which says what to install, if there is no Python with matplotlib.
  Painter();
  ~Painter();
  Painter(const Painter&) = delete;
  Painter& operator=(const Painter&) = delete;

  // A temporary folder, for gather_figures to fill.
  const std::filesystem::path& bundle() const { return bundle_; }

  // The request has the fields of Request in overlay.py, and "file": the name for a corner plot
  // alone, or "" for a report. Returns temporary files. Throws InputError if Python refuses.
  std::vector<std::filesystem::path> draw(const nlohmann::ordered_json& request) const;

 private:
  std::string python_;
  std::filesystem::path bundle_;
};

}  // namespace tercet
