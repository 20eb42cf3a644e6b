#pragma once

#include <stop_token>

#include "host/base/watch.hpp"

namespace tercet {

// Waits until the stop is requested, or else returns true: the run should have ended, by its flag
// or its deadline, but one call of the model goes on for far longer than any before it.
bool finds_hang(const Watch& watch, const std::stop_token& stop);

}  // namespace tercet
