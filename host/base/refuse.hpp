#pragma once

#include <fmt/format.h>

#include <utility>

#include "host/base/input_error.hpp"

namespace tercet {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace tercet
