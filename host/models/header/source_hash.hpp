// What tells whether two runs had the same model. It leaves out the compiler and its own headers.
#pragma once

#include <string>

namespace tercet {

struct SourceHash {
  // The hash of the header and what it includes from beside it, -I and $CPATH. Release 0.1.0 stored
  // only this.
  std::string header;
  // The hash of the user's other files, from -isystem and the like or linked. It is empty if there
  // are none.
  std::string others;

  // A summary's model_hash. Empty for a model without a header.
  std::string text() const {
    return header + (others.empty() ? std::string(header.size(), '0') : others);
  }

  // Compares two texts of hashes, as far as the shorter goes.
  static bool agree(const std::string& one, const std::string& other) {
    return one.starts_with(other) || other.starts_with(one);
  }
};

}  // namespace tercet
