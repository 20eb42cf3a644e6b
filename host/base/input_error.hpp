#pragma once

#include <stdexcept>

namespace tercet {

// A fault in the user's files or options. The message names the place and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tercet
