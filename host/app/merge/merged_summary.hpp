#pragma once

#include "host/app/merge/constituent.hpp"

namespace tercet {

// Completes a run that has its pooled estimates with the parts' fit and costs, and summarises it.
Json summarize_merged(std::span<const Constituent> parts, std::span<const std::string> names,
                      Run& run);

}  // namespace tercet
