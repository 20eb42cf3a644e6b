// Has Python draw a bundle, with the program's own copy of python/tercet/figures/.
#pragma once

#include <filesystem>
#include <string>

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

  // Prints the files' paths.
  void draw(const std::filesystem::path& folder) const;

 private:
  std::string python_;
  std::filesystem::path bundle_;
};

}  // namespace tercet
