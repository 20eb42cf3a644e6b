// What to do about the compile errors that newcomers meet.
#pragma once

#include <string>
#include <string_view>

namespace tercet {

// A line of advice, or nothing. `error` is as first_error() gives it, from GCC or Clang.
std::string remedy_for(std::string_view error);

}  // namespace tercet
